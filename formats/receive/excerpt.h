/* Cuts the whole requests of one stretch of time out of a stream of batches, which mix requests
 * freely and so would leave halves of them at both ends. */
#pragma once
#include "formats/receive/batches.h"

/* The batches' spans, linked. `scratch` is a folder to use meanwhile. */
struct sd_incident *sd_batches_load(const struct sd_batches *batches, const char *scratch,
                                    struct sd_error *err);
/* Writes the requests that lie within [from_ns, to_ns] to spans.jsonl in the folder, as OTLP, and
 * counts them. With no such request it makes no file. */
bool sd_write_excerpt(const struct sd_spans *spans, int64_t from_ns, int64_t to_ns,
                      const char *folder, uint64_t *requests, struct sd_error *err);
