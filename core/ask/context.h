/* The text that answers a question without a model, and that a model answers from: counts, the
 * lines that match, and the digest of the question's scope, each with its file and line. */
#pragma once
#include "core/ask/scope.h"
#include "core/ask/search.h"
#include "core/logs/aliases.h"

#define SD_CHUNKS_AT_A_TIME 3

struct sd_context_request {
    const struct sd_log_groups *groups;
    const struct sd_scope *scope;
    const struct sd_search *search;
    size_t first_chunk;         /* SD_SCOPE_RELEVANT shows the search's chunks from this one on */
    struct sd_aliases *aliases; /* set when it is for a model; NULL when it is for the user */
    size_t most_bytes;          /* for a model: lines are shortened, then dropped, to fit */
};

struct sd_context {
    sd_buffer heading; /* scope and totals */
    sd_buffer body;    /* whole lines; for a model, with nothing that could act on a terminal */
};

/* Free the context after a failure too. */
bool sd_context_build(struct sd_context *context, const struct sd_context_request *request,
                      struct sd_error *err);
void sd_context_free(struct sd_context *context);
/* Appends a chunk's templates, aliased and short, to be embedded. */
void sd_append_chunk_gist(sd_buffer *out, const struct sd_context_request *request,
                          const struct sd_chunk *chunk);
/* Appends text from the logs or the user as it may be sent: aliased, and cut to `columns` a line.
 */
void sd_append_private(sd_buffer *out, struct sd_aliases *aliases, struct sd_chars text,
                       int columns);
