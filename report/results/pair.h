/* The rows of `spandiff pair`, and of its screen: two requests, call by call. */
#pragma once
#include "core/compare/counterpart.h"
#include "report/columns.h"

struct sd_request_pair {
    const struct sd_comparison *comparison;
    uint32_t request[SD_SIDES];
    sd_aligned_calls calls; /* to be freed */
};

/* Sets a span's request beside the most similar one of the other side. False, with no calls, if
 * that side has none of its type. */
bool sd_pair_with_counterpart(struct sd_request_pair *pair, const struct sd_comparison *comparison,
                              enum sd_side side, uint32_t span);
/* 0 on a side that lacks the call. */
double sd_paired_ns(const struct sd_request_pair *pair, const struct sd_aligned_call *call,
                    enum sd_side side);
bool sd_paired_call_failed(const struct sd_request_pair *pair, const struct sd_aligned_call *call,
                           enum sd_side side);
struct sd_label sd_paired_trace(const struct sd_request_pair *pair, enum sd_side side);
struct sd_listing sd_pair_listing(const struct sd_request_pair *pair);
/* In brief, successive calls of one node share a row. `rows` gets the first of each such run: those
 * that failed in B, and then the longest. */
struct sd_listing sd_brief_pair_listing(const struct sd_request_pair *pair, sd_rows *rows);
