#include "remote/servers/harvest.h"
#include "core/base/chars.h"

struct sd_find *sd_harvest_find(struct sd_harvest *harvest, struct sd_trace_id id, int64_t start_ns)
{
    return SD_ITEM_OF(harvest->finds, &harvest->rows, id.high, id.low,
                      (struct sd_find){.id = id, .start_ns = start_ns, .fits = true});
}

static bool has_in_event(const struct sd_spans *spans, uint32_t row, struct sd_attribute wanted)
{
    SD_SCOPED char *pair = sd_format(" %s=%s ", sd_text(wanted.key), sd_text(wanted.value));
    bool found = false;
    /* Before linking, the events are in the order of their rows. */
    const struct sd_span_event *events;
    for (size_t i = sd_span_events(spans, row, &events); !found && i-- > 0;) {
        SD_SCOPED char *text = sd_format(" %s ", sd_text(events[i].text));
        found = strstr(text, pair);
    }
    return found;
}

/* As Jaeger's own stores match. */
static bool has_attribute(const struct sd_spans *spans, uint32_t row, struct sd_attribute wanted)
{
    static const char *const kinds[] = {"unspecified", "internal", "server",
                                        "client",      "producer", "consumer"};
    const char *key = sd_text(wanted.key), *value = sd_text(wanted.value);
    bool failed = spans->flags[row] & SD_SPAN_ERROR, ok = spans->flags[row] & SD_SPAN_OK;
    if (sd_is_error_attribute(wanted) || (!strcmp(key, "error") && !strcmp(value, "false")))
        return failed == sd_is_error_attribute(wanted);
    if (!strcmp(key, "span.kind"))
        return !strcasecmp(value, kinds[spans->kind[row]]);
    if (!strcmp(key, "span.status") || !strcmp(key, "otel.status_code")) {
        const char *status = ok ? "ok" : "unset";
        return !strcasecmp(value, failed ? "error" : status);
    }
    if (SD_STARTS(sd_chars_of(key), "resource.") &&
        sd_span_attribute(spans, row, sd_intern_text(key + strlen("resource."))) == wanted.value)
        return true;
    return sd_span_attribute(spans, row, wanted.key) == wanted.value ||
           has_in_event(spans, row, wanted);
}

static bool span_fits(const struct sd_spans *spans, uint32_t row,
                      const struct sd_trace_search *search)
{
    bool fits = sd_span_service(spans, row) == search->service;
    for (size_t i = 0; fits && i < search->attributes.count; i++)
        fits = has_attribute(spans, row, search->attributes.at[i]);
    return fits;
}

struct trace_facts {
    uint32_t first; /* the earliest span without a parent, else the earliest of all */
    bool seen, fits;
};

static bool comes_first(const struct sd_spans *spans, uint32_t row, uint32_t other)
{
    if (!spans->parent_id[row] != !spans->parent_id[other])
        return !spans->parent_id[row];
    return spans->start_ns[row] < spans->start_ns[other];
}

static void keep_traces(struct sd_spans *spans, const bool *kept)
{
    SD_SCOPED sd_rows rows = {0};
    for (uint32_t row = 0; row < spans->count; row++)
        if (kept[spans->trace[row]])
            SD_PUSH(rows, row);
    sd_spans_reorder(spans, rows.at, (uint32_t)rows.count);
}

size_t sd_harvest_take(struct sd_harvest *harvest, struct sd_spans *spans,
                       const struct sd_trace_search *required)
{
    SD_SCOPED struct trace_facts *facts = SD_NEW(struct trace_facts, spans->trace_ids.count);
    for (uint32_t row = 0; row < spans->count; row++) {
        struct trace_facts *trace = &facts[spans->trace[row]];
        if (!trace->seen || comes_first(spans, row, trace->first))
            trace->first = row;
        trace->seen = true;
        trace->fits = trace->fits || !required || span_fits(spans, row, required);
    }
    SD_SCOPED bool *kept = SD_NEW(bool, spans->trace_ids.count);
    size_t count = 0;
    for (size_t i = 0; i < spans->trace_ids.count; i++) {
        if (!facts[i].seen)
            continue;
        count++;
        harvest->began_earlier += spans->start_ns[facts[i].first] < harvest->searched.from_ns;
        struct sd_find *find = sd_harvest_find(harvest, spans->trace_ids.at[i], 0);
        if (find->has_spans)
            continue;
        find->start_ns = spans->start_ns[facts[i].first];
        find->has_spans = true;
        kept[i] = find->fits = facts[i].fits;
    }
    keep_traces(spans, kept);
    sd_spans_take(&harvest->spans, spans);
    return count;
}

size_t sd_harvest_count(const struct sd_harvest *harvest, struct sd_window window)
{
    size_t count = 0;
    for (size_t i = 0; i < harvest->finds.count; i++)
        count +=
            harvest->finds.at[i].fits && sd_window_holds(window, harvest->finds.at[i].start_ns);
    return count;
}

static int by_lot(const void *a, const void *b, void *context)
{
    const struct sd_find *finds = context;
    struct sd_trace_id x = finds[*(const uint32_t *)a].id, y = finds[*(const uint32_t *)b].id;
    return SD_ORDER(sd_mix(x.low ^ sd_mix(x.high)), sd_mix(y.low ^ sd_mix(y.high)));
}

void sd_harvest_choose(struct sd_harvest *harvest, struct sd_window window, size_t count)
{
    SD_SCOPED sd_rows rows = {0};
    for (uint32_t row = 0; row < harvest->finds.count; row++)
        if (harvest->finds.at[row].fits && sd_window_holds(window, harvest->finds.at[row].start_ns))
            SD_PUSH(rows, row);
    SD_SORT(rows, by_lot, harvest->finds.at);
    for (size_t i = 0; i < SD_MIN(count, rows.count); i++)
        harvest->finds.at[rows.at[i]].chosen = true;
}

size_t sd_harvest_deliver(struct sd_harvest *harvest, struct sd_trace_server *server)
{
    const struct sd_trace_search *search = &server->search;
    struct sd_spans *spans = &harvest->spans;
    SD_SCOPED bool *kept = SD_NEW(bool, spans->trace_ids.count);
    size_t total = 0, counts[SD_LENGTH(search->windows)] = {0};
    for (size_t i = 0; i < spans->trace_ids.count; i++) {
        const struct sd_find *find = sd_harvest_find(harvest, spans->trace_ids.at[i], 0);
        kept[i] = find->chosen && (search->trace_ids.count ||
                                   sd_window_holds(sd_search_extent(search), find->start_ns));
        total += kept[i];
        counts[!sd_window_holds(search->windows[0], find->start_ns)] += kept[i];
    }
    for (size_t i = 0; total && !search->trace_ids.count && i < search->window_count; i++)
        if (!counts[i])
            sd_server_warn(server, "no request began from %s",
                           sd_window_text(search->windows[i]).text);
    keep_traces(spans, kept);
    sd_spans_take(&server->load->incident->spans, spans);
    return total;
}

void sd_harvest_free(struct sd_harvest *harvest)
{
    SD_FREE(harvest->finds);
    sd_map_free(&harvest->rows);
    sd_spans_free(&harvest->spans);
}
