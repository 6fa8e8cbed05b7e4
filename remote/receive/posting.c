#include "remote/receive/posting.h"
#include "remote/receive/grpc.h"
#include <string.h>

/* All uploads together may hold this many bodies of the largest size. */
#define LARGEST_BODIES 4

void sd_posting_drop(struct sd_uploads *uploads, struct sd_posting *posting)
{
    uploads->held_bytes -= posting->body.count;
    SD_FREE(posting->body);
}

void sd_posting_add(struct sd_uploads *uploads, struct sd_posting *posting, const void *bytes,
                    size_t length)
{
    size_t limit = uploads->body_limit + (posting->is_grpc ? SD_GRPC_PREFIX_BYTES : 0);
    if (posting->intake == SD_BODY_WHOLE && length > limit - posting->body.count)
        posting->intake = SD_BODY_TOO_LARGE;
    if (posting->intake == SD_BODY_WHOLE && (uploads->held_bytes + length) / LARGEST_BODIES > limit)
        posting->intake = SD_BODY_NO_ROOM;
    if (posting->intake != SD_BODY_WHOLE) {
        sd_posting_drop(uploads, posting);
        return;
    }
    sd_append(&posting->body, bytes, length);
    uploads->held_bytes += length;
}

void sd_count_refusal(struct sd_uploads *uploads, const struct sd_error *why)
{
    if (!uploads->refused++)
        uploads->first_refusal = *why;
}

bool sd_header_is(const char *given, const char *value)
{
    size_t length = strlen(value);
    return strncasecmp(given, value, length) == 0 && strchr("; ", given[length]);
}
