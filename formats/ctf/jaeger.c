/* The events of Jaeger clients that are instrumented with LTTng-UST. */
#include "core/base/timestamp.h"
#include "formats/ctf/pairs.h"
#include "formats/spans/ids.h"

enum { START, END };
enum { TRACE_HIGH, TRACE_LOW, ID, PARENT, NAME, START_TIME, SERVICE, DURATION = PARENT };

static const struct sd_ctf_subscription subscriptions[] = {
    [START] = {"jaeger*:start_span",
               .fields = {"trace_id_high", "trace_id_low|trace_id", "span_id",
                          "parent_span_id|parent_id", "op_name", "start_time", "service_name"}},
    [END] = {"jaeger*:end_span",
             .fields = {"trace_id_high", "trace_id_low|trace_id", "span_id", "duration"}},
    {.event = NULL},
};

struct jaeger {
    struct sd_ctf_pairs pairs;
    struct sd_map open; /* rows of spans, by trace and id */
    struct sd_ctf_name_cache names;
};

static struct sd_trace_id id_of(struct sd_ctf_value value)
{
    return value.bytes ? sd_parse_trace_id(sd_ctf_chars(value))
                       : (struct sd_trace_id){.low = value.number};
}

/* The span's own start comes just before its event. Any other is of a clock that the kernel trace
 * does not share. */
static int64_t start_of(const struct sd_ctf_event *event)
{
    struct sd_ctf_value given = event->fields[START_TIME];
    bool close = !given.bytes && given.number && event->time_ns > 0 &&
                 (uint64_t)event->time_ns - given.number < SD_SECOND;
    return close ? (int64_t)given.number : event->time_ns;
}

static void receive(void *state, const struct sd_ctf_event *event)
{
    struct jaeger *jaeger = state;
    const struct sd_ctf_value *field = event->fields;
    struct sd_span_record span = {.trace = id_of(field[TRACE_LOW]), .id = id_of(field[ID]).low};
    span.trace.high |= id_of(field[TRACE_HIGH]).low;
    uint64_t trace = sd_mix(span.trace.high) ^ span.trace.low;
    if (event->subscription == START) {
        span.parent_id = id_of(field[PARENT]).low;
        span.name = sd_ctf_intern_cached(&jaeger->names, field[NAME]);
        span.start_ns = start_of(event);
        *sd_map_slot(&jaeger->open, trace, span.id) = sd_ctf_begin_span(
            &jaeger->pairs, event, &span, sd_ctf_intern_cached(&jaeger->names, field[SERVICE]));
        return;
    }
    uint32_t row = sd_map_get(&jaeger->open, trace, span.id);
    sd_map_remove(&jaeger->open, trace, span.id);
    uint64_t duration = field[DURATION].bytes ? 0 : field[DURATION].number;
    if (row != SD_NONE && duration && duration <= SD_MAX_TIME)
        jaeger->pairs.open.at[row].record.duration_ns = (int64_t)duration;
    sd_ctf_end_span(&jaeger->pairs, event, row);
}

static void end(void *state, struct sd_load *load, int64_t end_ns)
{
    struct jaeger *jaeger = state;
    sd_ctf_pairs_finish(&jaeger->pairs, load, end_ns);
    sd_map_free(&jaeger->open);
}

const struct sd_ctf_listener sd_ctf_jaeger_listener = {
    .yields = SD_SPANS,
    .subscriptions = subscriptions,
    .state_size = sizeof(struct jaeger),
    .receive = receive,
    .end = end,
};
