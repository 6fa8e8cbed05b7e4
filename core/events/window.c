#include "core/events/window.h"
#include "core/base/bisect.h"
#include "core/kernel/kernel.h"

struct gathering {
    const struct sd_event_query *query;
    struct sd_pattern *also; /* a second filter, or NULL */
    sd_event_list events;
    size_t wanted;
    bool has_more;
    sd_buffer scratch;
};

bool sd_event_matches(const struct sd_event *event, struct sd_pattern *pattern, sd_buffer *scratch)
{
    scratch->count = 0;
    sd_append_format(scratch, "%s %s tid=%d cpu=%d %s %s", sd_text(event->name),
                     sd_text(event->thread_name), event->tid, event->cpu, sd_text(event->host),
                     event->fields ? event->fields : "");
    return sd_pattern_find(pattern, scratch->at, scratch->count);
}

bool sd_event_is_within(const struct sd_event_query *query, const struct sd_event *event)
{
    return sd_range_holds(query->time, event->time_ns) &&
           (!query->tid || event->tid == query->tid) &&
           (!query->host || !event->host || event->host == query->host);
}

void sd_event_query_span(struct sd_event_query *query, uint32_t span)
{
    const struct sd_incident *incident = query->incident;
    const struct sd_spans *spans = &incident->spans;
    uint32_t row = sd_span_thread(incident, span);
    query->time = (struct sd_range){spans->start_ns[span], sd_span_end(spans, span)};
    query->tid = spans->tid[span];
    if (row != SD_NONE) {
        const struct sd_thread *thread = sd_kernel_thread(incident->kernel, row);
        query->tid = thread->whole_process ? 0 : thread->tid;
        query->host = thread->host;
    }
}

static void free_events(sd_event_list *events)
{
    SD_EACH (event, *events)
        free((char *)event->fields);
    SD_FREE(*events);
}

static bool gather(void *context, const struct sd_event *event)
{
    struct gathering *gathering = context;
    const struct sd_event_query *query = gathering->query;
    sd_event_list *events = &gathering->events;
    if (*query->cancel)
        return false;
    if (events->count >= gathering->wanted &&
        (!events->count || event->time_ns != SD_LAST(*events).time_ns)) {
        gathering->has_more = true;
        return false;
    }
    if (!sd_event_is_within(query, event) ||
        (query->filter && !sd_event_matches(event, query->filter, &gathering->scratch)) ||
        (gathering->also && !sd_event_matches(event, gathering->also, &gathering->scratch)))
        return true;
    SD_PUSH(*events, *event);
    SD_LAST(*events).fields = sd_strdup(event->fields ? event->fields : "");
    return true;
}

static bool gather_from(struct gathering *gathering, int64_t time_ns, struct sd_error *err)
{
    const struct sd_event_query *query = gathering->query;
    time_ns = SD_MAX(time_ns, query->time.low);
    return time_ns > query->time.high ||
           sd_events_scan(query->incident, time_ns, query->time.high, gather, gathering, err);
}

/* Sources only read forwards, so this goes back a stretch at a time and reads each through. */
static bool gather_before(struct gathering *gathering, int64_t time_ns, struct sd_error *err)
{
    const struct sd_event_query *query = gathering->query;
    size_t wanted = gathering->wanted;
    int64_t from;
    bool fine = true;
    gathering->wanted = SIZE_MAX;
    if (time_ns > query->time.high)
        time_ns = query->time.high + 1;
    while (fine && !*query->cancel && time_ns > query->time.low &&
           sd_events_earlier(query->incident, time_ns, &from) && from < time_ns) {
        if (gathering->events.count >= wanted) {
            gathering->has_more = true;
            break;
        }
        SD_SCOPED sd_event_list later = gathering->events;
        gathering->events = (sd_event_list){0};
        from = SD_MAX(from, query->time.low);
        fine = sd_events_scan(query->incident, from, time_ns - 1, gather, gathering, err);
        SD_PUSH_ALL(gathering->events, later);
        time_ns = from;
    }
    return fine;
}

bool sd_event_window_load(struct sd_event_window *window, const struct sd_event_query *query,
                          int64_t time_ns, size_t before, size_t after, struct sd_error *err)
{
    struct gathering earlier = {.query = query, .wanted = before};
    struct gathering later = {.query = query, .wanted = after};
    bool fine = gather_before(&earlier, time_ns, err) && gather_from(&later, time_ns, err);
    SD_PUSH_ALL(earlier.events, later.events);
    SD_FREE(later.events);
    SD_FREE(earlier.scratch);
    SD_FREE(later.scratch);
    if (fine && !*query->cancel) {
        sd_event_window_free(window);
        *window = (struct sd_event_window){earlier.events, !earlier.has_more, !later.has_more};
    } else {
        free_events(&earlier.events);
    }
    return fine;
}

size_t sd_event_window_find(const struct sd_event_window *window, int64_t time_ns)
{
    SD_BISECT(place, window->events.count, window->events.at[place].time_ns < time_ns);
    return place;
}

bool sd_event_window_match(const struct sd_event_window *window, struct sd_pattern *pattern,
                           int64_t from, int direction, size_t *place)
{
    SD_SCOPED sd_buffer scratch = {0};
    bool found = false;
    for (; !found && from >= 0 && from < (int64_t)window->events.count; from += direction) {
        found = sd_event_matches(&window->events.at[from], pattern, &scratch);
        *place = found ? (size_t)from : *place;
    }
    return found;
}

void sd_event_window_free(struct sd_event_window *window)
{
    free_events(&window->events);
}

bool sd_event_search(const struct sd_event_query *query, struct sd_pattern *pattern,
                     int64_t time_ns, int direction, bool *found, int64_t *found_ns,
                     struct sd_error *err)
{
    struct gathering hits = {.query = query, .also = pattern, .wanted = 1};
    bool fine =
        direction < 0 ? gather_before(&hits, time_ns, err) : gather_from(&hits, time_ns + 1, err);
    *found = fine && hits.events.count;
    if (*found)
        *found_ns = SD_LAST(hits.events).time_ns;
    free_events(&hits.events);
    SD_FREE(hits.scratch);
    return fine;
}
