/* Request filters. A filter is terms apart by spaces, all of which must hold; "..." keeps spaces
 * and a leading ! negates a term:
 *   service:NAME    a span of that service         error       a failed span
 *   KEY=VALUE       an attribute with that value   KEY~PATTERN one that matches
 *   after:TIME      began at or after              before:TIME began before
 *   anything else   a PCRE2 pattern, found in a span's "service name" or the trace id */
#pragma once
#include "core/base/error.h"
#include "core/trace/spans.h"

struct sd_filter;

struct sd_filter *sd_filter_new(const char *text, const struct sd_spans *spans,
                                struct sd_error *err);
bool sd_filter_keeps(struct sd_filter *filter, uint32_t request);
void sd_filter_free(struct sd_filter *filter);
