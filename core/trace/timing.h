/* Self time and the critical path of linked spans. docs/methods.md defines both. */
#pragma once
#include "core/trace/spans.h"

struct sd_stretch {
    int64_t start_ns, end_ns;
    uint32_t span;
};
typedef SD_VEC(struct sd_stretch) sd_stretches;

/* Fills self_ns, critical_ns, running and the flags that follow from times. Call again after moving
 * spans. Returns how many spans stick out of their parents. */
uint32_t sd_spans_measure(struct sd_spans *spans);
/* Replaces `out` with the parts of a span that no child covers, in time order. */
void sd_self_stretches(const struct sd_spans *spans, uint32_t row, sd_stretches *out);
/* Replaces `out` with a request's critical path, in time order. It covers the root exactly. */
void sd_critical_stretches(const struct sd_spans *spans, uint32_t root, sd_stretches *out);
