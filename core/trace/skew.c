/* Tells clock skew from the other reasons for which a span sticks out of its parent: a coarse
 * clock, or a server that ends its span a little after it has answered. */
#include "core/base/timestamp.h"
#include "core/trace/link.h"
#include "core/trace/timing.h"

/* The coarsest clock in common use: Node's SDK starts its spans on whole milliseconds. */
#define COARSEST_TICK SD_MS

/* The calls from one process to another. */
struct route {
    uint32_t calls, sticking_out;
    bool impossible; /* one of them cannot have happened as its times say */
};

struct routes {
    struct sd_map rows; /* by the two resources */
    SD_VEC(struct route) list;
};

/* The largest power of ten that a time is a multiple of. */
static int64_t tick_of(int64_t ns)
{
    int64_t tick = COARSEST_TICK;
    while (ns % tick)
        tick /= 10;
    return tick;
}

/* Clocks mostly round down, which only makes the child look early; some round to the nearest. */
static bool starts_early(const struct sd_spans *spans, uint32_t row, uint32_t parent)
{
    int64_t early = spans->start_ns[parent] - spans->start_ns[row];
    return early > 0 &&
           early >= SD_MAX(tick_of(spans->start_ns[row]), tick_of(spans->start_ns[parent]) / 2);
}

/* An end is a start plus a length, and each of those may have been rounded. */
static int64_t doubt_of_end(const struct sd_spans *spans, uint32_t row)
{
    int64_t tick = tick_of(spans->start_ns[row]);
    return SD_MIN(tick + SD_MIN(tick, tick_of(spans->duration_ns[row])), COARSEST_TICK);
}

static bool ends_late(const struct sd_spans *spans, uint32_t row, uint32_t parent)
{
    int64_t late = sd_span_end(spans, row) - sd_span_end(spans, parent);
    return late > 0 && late >= SD_MAX(doubt_of_end(spans, row), doubt_of_end(spans, parent));
}

/* Nobody waits for these, so they may end late. A caller that failed may have given up. */
static bool is_detached(const struct sd_spans *spans, uint32_t row, uint32_t parent)
{
    return (spans->flags[row] & (SD_SPAN_FOLLOWS | SD_SPAN_UNFINISHED)) ||
           (spans->flags[parent] & SD_SPAN_ERROR) || spans->kind[row] == SD_KIND_CONSUMER ||
           spans->kind[parent] == SD_KIND_PRODUCER;
}

static bool sticks_out(const struct sd_spans *spans, uint32_t row, uint32_t parent)
{
    return starts_early(spans, row, parent) ||
           (ends_late(spans, row, parent) && !is_detached(spans, row, parent));
}

/* Of a span that sticks out: nothing starts before its cause, or is served after its answer. */
static bool is_impossible(const struct sd_spans *spans, uint32_t row, uint32_t parent)
{
    bool is_call = spans->kind[parent] == SD_KIND_CLIENT && spans->kind[row] == SD_KIND_SERVER;
    int64_t after_answer = spans->start_ns[row] - sd_span_end(spans, parent);
    return starts_early(spans, row, parent) ||
           (is_call && after_answer >= doubt_of_end(spans, parent));
}

static bool has_caller(const struct sd_spans *spans, uint32_t row)
{
    return spans->parent[row] != SD_NONE && !(spans->flags[row] & SD_SPAN_ORPHAN);
}

static struct route *route_to(struct routes *routes, const struct sd_spans *spans, uint32_t row)
{
    return SD_ITEM_OF(routes->list, &routes->rows, spans->resource[spans->parent[row]],
                      spans->resource[row], (struct route){0});
}

static struct routes survey_routes(const struct sd_spans *spans)
{
    struct routes routes = {0};
    for (uint32_t row = 0; row < spans->count; row++) {
        if (!has_caller(spans, row))
            continue;
        struct route *route = route_to(&routes, spans, row);
        route->calls++;
        if (sticks_out(spans, row, spans->parent[row])) {
            route->sticking_out++;
            route->impossible |= is_impossible(spans, row, spans->parent[row]);
        }
    }
    return routes;
}

static void free_routes(struct routes *routes)
{
    sd_map_free(&routes->rows);
    SD_FREE(routes->list);
}

/* A clock that is ahead makes most calls end late, where a busy machine makes a few do so. */
static bool is_skewed(const struct route *route)
{
    return route->impossible || route->sticking_out > route->calls / 2;
}

void sd_find_skew(const struct sd_spans *spans, struct sd_repairs *repairs)
{
    repairs->skewed = 0;
    if (!repairs->outside)
        return;
    SD_SCOPED_BY(free_routes) struct routes routes = survey_routes(spans);
    SD_EACH (route, routes.list)
        if (is_skewed(route))
            repairs->skewed += route->sticking_out;
}

/* How far a span that sticks out must move to lie within its caller. */
static int64_t correction(const struct sd_spans *spans, uint32_t row, uint32_t parent)
{
    int64_t early = spans->start_ns[parent] - spans->start_ns[row];
    int64_t slack = spans->duration_ns[parent] - spans->duration_ns[row];
    bool awaited = !(spans->flags[row] & (SD_SPAN_FOLLOWS | SD_SPAN_UNFINISHED)) &&
                   spans->kind[row] != SD_KIND_CONSUMER && spans->kind[parent] != SD_KIND_PRODUCER;
    if (!awaited || slack < 0)
        return SD_MAX(early, 0);
    return early + slack / 2; /* the way there is taken to be as long as the way back */
}

static bool same_clock(const struct sd_spans *spans, uint32_t a, uint32_t b)
{
    const struct sd_resource *left = sd_span_resource(spans, a),
                             *right = sd_span_resource(spans, b);
    return left->host == right->host && left->service == right->service;
}

/* `shift` has how far each earlier row has moved. */
static int64_t shift_wanted(const struct sd_spans *spans, uint32_t row, const int64_t *shift,
                            struct routes *routes)
{
    uint32_t parent = spans->parent[row];
    if (same_clock(spans, row, parent))
        return shift[parent];
    bool out = starts_early(spans, row, parent) || ends_late(spans, row, parent);
    if (out && (shift[parent] || is_skewed(route_to(routes, spans, row))))
        return correction(spans, row, parent);
    return 0;
}

void sd_fix_skew(struct sd_spans *spans, struct sd_repairs *repairs)
{
    SD_SCOPED_BY(free_routes) struct routes routes = survey_routes(spans);
    SD_SCOPED int64_t *shift = SD_NEW(int64_t, spans->count);
    for (uint32_t row = 0; row < spans->count; row++) {
        int64_t start = spans->start_ns[row];
        int64_t wanted = has_caller(spans, row) ? shift_wanted(spans, row, shift, &routes) : 0;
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
    repairs->outside = sd_spans_measure(spans);
}
