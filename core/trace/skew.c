#include "core/trace/link.h"
#include "core/trace/timing.h"

/* How far a span of another process must move to lie within its caller. */
static int64_t correction(const struct sd_spans *spans, uint32_t row, uint32_t parent)
{
    int64_t early = spans->start_ns[parent] - spans->start_ns[row];
    int64_t slack = spans->duration_ns[parent] - spans->duration_ns[row];
    /* Nobody waits for these, so they may end late; but nothing starts before its cause. */
    bool detached = (spans->flags[row] & (SD_SPAN_FOLLOWS | SD_SPAN_UNFINISHED)) ||
                    spans->kind[row] == SD_KIND_CONSUMER || spans->kind[parent] == SD_KIND_PRODUCER;
    if (detached || slack < 0)
        return SD_MAX(early, 0);
    if (early <= 0 && sd_span_end(spans, row) <= sd_span_end(spans, parent))
        return 0;
    return early + slack / 2; /* the way there is taken to be as long as the way back */
}

static bool same_clock(const struct sd_spans *spans, uint32_t a, uint32_t b)
{
    const struct sd_resource *left = sd_span_resource(spans, a),
                             *right = sd_span_resource(spans, b);
    return left->host == right->host && left->service == right->service;
}

void sd_fix_skew(struct sd_spans *spans, struct sd_repairs *repairs)
{
    int64_t *shift = SD_NEW(int64_t, spans->count);
    for (uint32_t row = 0; row < spans->count; row++) {
        uint32_t parent = spans->parent[row];
        if (parent == SD_NONE || (spans->flags[row] & SD_SPAN_ORPHAN))
            continue;
        int64_t start = spans->start_ns[row];
        int64_t wanted =
            same_clock(spans, row, parent) ? shift[parent] : correction(spans, row, parent);
        if (!wanted || __builtin_add_overflow(start, wanted, &start) || start < -SD_MAX_TIME ||
            start > SD_MAX_TIME - spans->duration_ns[row])
            continue;
        shift[row] = wanted;
        spans->start_ns[row] = start;
        spans->flags[row] |= SD_SPAN_SHIFTED;
        repairs->shifted++;
    }
    SD_EACH (event, spans->events)
        event->time_ns = (int64_t)((uint64_t)event->time_ns + (uint64_t)shift[event->span]);
    free(shift);
    repairs->outside = sd_spans_measure(spans);
}
