/* What the HTTP servers under the receiver share: whole requests of limited size in, replies out.
 */
#pragma once
#include "core/base/buffer.h"
#include "core/base/error.h"

#define SD_IDLE_CONNECTION_SECONDS 60U

enum sd_http_intake {
    SD_BODY_WHOLE,
    SD_BODY_TOO_LARGE,
    SD_BODY_NO_ROOM, /* other uploads hold all the memory that is allowed */
};

/* A header that is absent is the empty string. */
struct sd_posting {
    const char *method, *path, *content_type, *content_encoding;
    bool is_grpc; /* the body is framed, and the encoding is that of grpc-encoding */
    enum sd_http_intake intake;
    sd_buffer body;
};

/* The server frees the buffers. */
struct sd_posting_reply {
    unsigned status;
    const char *content_type;
    sd_buffer body;
    unsigned grpc_status;
    sd_buffer grpc_message;
};

struct sd_uploads {
    size_t body_limit, held_bytes;
    void (*answer)(void *context, const struct sd_posting *posting, struct sd_posting_reply *reply);
    void *context;
    uint64_t refused; /* requests and connections */
    struct sd_error first_refusal;
};

/* A refused body is still read to its end, unkept, so that the client hears why. */
void sd_posting_add(struct sd_uploads *uploads, struct sd_posting *posting, const void *bytes,
                    size_t length);
void sd_posting_drop(struct sd_uploads *uploads, struct sd_posting *posting);
void sd_count_refusal(struct sd_uploads *uploads, const struct sd_error *why);
/* Whether a header's value is this, whatever its case and its parameters. */
bool sd_header_is(const char *given, const char *value);
