#include "core/trace/spans.h"
#include "core/base/bisect.h"
#include "core/base/parallel.h"
#include <inttypes.h>
#include <string.h>

static void reserve_rows(struct sd_spans *spans, uint32_t more)
{
    if (spans->count + more <= spans->capacity)
        return;
    spans->capacity = SD_MAX(spans->count + more, spans->capacity + spans->capacity / 2 + 64);
#define GROW(type, column) spans->column = sd_resize(spans->column, spans->capacity, sizeof(type));
    SD_READ_COLUMNS(GROW)
#undef GROW
    if (!spans->resources.count)
        SD_PUSH(spans->resources, (struct sd_resource){0});
}

void sd_spans_add_attribute(struct sd_spans *spans, sd_str key, sd_str value)
{
    if (spans->attributes.count == UINT32_MAX)
        sd_out_of_memory();
    SD_PUSH(spans->attributes, (struct sd_attribute){key, value});
}

void sd_spans_add_event(struct sd_spans *spans, int64_t time_ns, sd_str text)
{
    SD_PUSH(spans->events, (struct sd_span_event){spans->count, text, time_ns});
}

void sd_spans_discard_pending(struct sd_spans *spans)
{
    spans->attributes.count = spans->taken_attributes;
    while (spans->events.count && SD_LAST(spans->events).span == spans->count)
        spans->events.count--;
}

uint32_t sd_spans_trace(struct sd_spans *spans, struct sd_trace_id id)
{
    if (spans->count) { /* a trace's spans mostly come together */
        uint32_t last = spans->trace[spans->count - 1];
        if (spans->trace_ids.at[last].low == id.low && spans->trace_ids.at[last].high == id.high)
            return last;
    }
    if (spans->trace_ids.count && SD_LAST(spans->trace_ids).low == id.low &&
        SD_LAST(spans->trace_ids).high == id.high)
        return (uint32_t)spans->trace_ids.count - 1;
    return SD_ROW_OF(spans->trace_ids, &spans->trace_rows, id.high, id.low, id);
}

/* Ends the pending list of attributes, which has `count` of them. Returns where it is kept. */
static uint32_t end_list(struct sd_spans *spans, uint16_t count)
{
    uint32_t first = spans->taken_attributes;
    spans->attributes_of_rows += count;
    /* An empty value without a key is a place that the reader fills in later. */
    if (count && (SD_LAST(spans->attributes).key || SD_LAST(spans->attributes).value))
        first = sd_attribute_lists_find(&spans->lists, spans->attributes.at, first, count);
    if (first == spans->taken_attributes)
        spans->taken_attributes += count;
    spans->attributes.count = spans->taken_attributes;
    return first;
}

static uint32_t copy_list(struct sd_spans *spans, const struct sd_attribute *from, uint32_t first,
                          uint16_t count)
{
    for (uint32_t i = first; i < first + count; i++)
        sd_spans_add_attribute(spans, from[i].key, from[i].value);
    return end_list(spans, count);
}

void sd_spans_pack_attributes(struct sd_spans *spans)
{
    struct sd_attribute *old = spans->attributes.at;
    spans->attributes.at = NULL;
    spans->attributes.count = spans->attributes.capacity = spans->taken_attributes = 0;
    spans->attributes_of_rows = 0;
    sd_attribute_lists_free(&spans->lists);
    for (uint32_t row = 0; row < spans->count; row++)
        spans->first_attribute[row] =
            copy_list(spans, old, spans->first_attribute[row], spans->attribute_count[row]);
    free(old);
}

uint32_t sd_spans_add(struct sd_spans *spans, const struct sd_span_record *record)
{
    if (spans->count >= SD_MAX_SPANS)
        return SD_NONE;
    reserve_rows(spans, 1);
    uint32_t row = spans->count;
    size_t attributes = spans->attributes.count - spans->taken_attributes;
    spans->trace[row] = sd_spans_trace(spans, record->trace);
    spans->id[row] = record->id;
    spans->parent_id[row] = record->parent_id;
    spans->start_ns[row] = record->start_ns;
    spans->duration_ns[row] = record->duration_ns;
    spans->name[row] = record->name;
    spans->resource[row] = record->resource;
    spans->tid[row] = record->tid;
    spans->end_tid[row] = record->end_tid;
    spans->attribute_count[row] = (uint16_t)SD_MIN(attributes, UINT16_MAX);
    spans->first_attribute[row] = end_list(spans, spans->attribute_count[row]);
    spans->flags[row] = record->flags;
    spans->kind[row] = record->kind;
    return spans->count++;
}

uint32_t sd_spans_resource(struct sd_spans *spans, sd_str service, sd_str host, int32_t pid,
                           const struct sd_attribute *attributes, size_t count)
{
    if (!spans->resources.count)
        SD_PUSH(spans->resources, (struct sd_resource){0});
    if (!service && !host && !pid && !count)
        return 0;
    uint64_t details = sd_hash(attributes, count * sizeof *attributes) + (uint32_t)pid;
    uint32_t *row = sd_map_slot(&spans->resource_rows, (uint64_t)service << 32 | host, details);
    if (*row == SD_NONE) {
        *row = (uint32_t)spans->resources.count;
        SD_PUSH(spans->resources,
                (struct sd_resource){service, host, pid, (uint32_t)spans->resource_attributes.count,
                                     (uint32_t)count});
        for (size_t i = 0; i < count; i++)
            SD_PUSH(spans->resource_attributes, attributes[i]);
    }
    return *row;
}

/* Rewrites the rows' references to traces, resources and attributes as `spans` numbers them. */
static void adopt_references(struct sd_spans *spans, struct sd_spans *from)
{
    SD_SCOPED uint32_t *trace = SD_NEW(uint32_t, from->trace_ids.count);
    SD_SCOPED uint32_t *resource = SD_NEW(uint32_t, from->resources.count);
    for (size_t i = 0; i < from->trace_ids.count; i++)
        trace[i] = sd_spans_trace(spans, from->trace_ids.at[i]);
    for (size_t i = 0; i < from->resources.count; i++) {
        const struct sd_resource *r = &from->resources.at[i];
        resource[i] = sd_spans_resource(
            spans, r->service, r->host, r->pid,
            r->attribute_count ? from->resource_attributes.at + r->first_attribute : NULL,
            r->attribute_count);
    }
    for (uint32_t row = 0; row < from->count; row++) {
        from->trace[row] = trace[from->trace[row]];
        from->resource[row] = resource[from->resource[row]];
        from->first_attribute[row] = copy_list(
            spans, from->attributes.at, from->first_attribute[row], from->attribute_count[row]);
    }
}

static void take_event_originals(struct sd_spans *spans, const struct sd_spans *from)
{
    for (size_t i = 0; i < from->event_originals.capacity; i++) {
        const struct sd_map_entry *entry = &from->event_originals.entries[i];
        if (entry->used && sd_map_get(&spans->event_originals, entry->a, 0) == SD_NONE)
            *sd_map_slot(&spans->event_originals, entry->a, 0) = entry->value;
    }
}

void sd_spans_take(struct sd_spans *spans, struct sd_spans *from)
{
    spans->recording_end_ns = SD_MAX(spans->recording_end_ns, from->recording_end_ns);
    spans->stopped_ns = SD_MAX(spans->stopped_ns, from->stopped_ns);
    spans->sampling.halvings = SD_MAX(spans->sampling.halvings, from->sampling.halvings);
    if (from->count) {
        sd_spans_discard_pending(spans);
        sd_spans_discard_pending(from);
        adopt_references(spans, from);
        SD_EACH (event, from->events) {
            event->span += spans->count;
            SD_PUSH(spans->events, *event);
        }
        take_event_originals(spans, from);
        reserve_rows(spans, from->count);
        /* Freeing as we go keeps the peak at one column more than the two tables. */
#define MOVE(type, column)                                                          \
    memcpy(spans->column + spans->count, from->column, from->count * sizeof(type)); \
    free(from->column);                                                             \
    from->column = NULL;
        SD_READ_COLUMNS(MOVE)
#undef MOVE
        spans->count += from->count;
    }
    sd_spans_free(from);
}

static int by_time(const void *left, const void *right, void *context)
{
    const struct sd_span_event *a = left, *b = right;
    (void)context;
    return a->time_ns != b->time_ns ? SD_ORDER(a->time_ns, b->time_ns)
                                    : sd_str_order(a->text, b->text);
}

/* Each span's events are chained together, and then copied in the order of the spans. */
static void reorder_events(struct sd_spans *spans, const uint32_t *order, uint32_t count)
{
    if (!spans->events.count)
        return;
    if (spans->events.count >= SD_NONE)
        sd_out_of_memory();
    struct sd_span_event *old = spans->events.at;
    SD_SCOPED uint32_t *first = sd_resize(NULL, spans->count + 1, sizeof *first);
    memset(first, 0xff, (spans->count + 1) * sizeof *first);
    for (uint32_t i = (uint32_t)spans->events.count; i-- > 0;) {
        uint32_t row = old[i].span;
        old[i].span = first[row]; /* from here on, the span's next event */
        first[row] = i;
    }
    struct sd_span_event *events = sd_resize(NULL, spans->events.count, sizeof *events);
    size_t kept = 0;
    for (uint32_t row = 0; row < count; row++) {
        size_t start = kept;
        for (uint32_t i = first[order[row]]; i != SD_NONE; i = old[i].span)
            events[kept++] = (struct sd_span_event){row, old[i].text, old[i].time_ns};
        sd_sort(events + start, kept - start, sizeof *events, by_time, NULL);
    }
    free(old);
    spans->events.at = events;
    spans->events.count = spans->events.capacity = kept;
}

/* Most inputs name no threads, and fresh zeros take no memory until they are written. */
static void release_if_zeros(const struct sd_spans *spans, int32_t **column)
{
    for (uint32_t row = 0; row < spans->count; row++)
        if ((*column)[row])
            return;
    free(*column);
    *column = SD_NEW(int32_t, spans->capacity);
}

static void drop_links(struct sd_spans *spans)
{
#define DROP(type, column) \
    free(spans->column);   \
    spans->column = NULL;
    SD_LINKED_COLUMNS(DROP)
#undef DROP
    SD_FREE(spans->requests);
}

struct reordering {
    struct sd_spans *spans;
    const uint32_t *order;
    uint32_t count;
    size_t threads;
};

static bool all_equal(const void *values, size_t count, size_t size)
{
    return !memcmp(values, (const char *)values + size, (count - 1) * size);
}

/* Each thread takes its share of the columns. Many inputs have one value throughout some. */
static void reorder_columns(void *context, size_t thread)
{
    const struct reordering *r = context;
    const uint32_t *order = r->order, count = r->count;
    void *scratch = sd_resize(NULL, count, sizeof(uint64_t));
    size_t place = 0;
#define GATHER(type, column)                                           \
    if (count && place++ % r->threads == thread &&                     \
        !all_equal(r->spans->column, r->spans->count, sizeof(type))) { \
        type *values = r->spans->column;                               \
        for (uint32_t i = 0; i < count; i++)                           \
            ((type *)scratch)[i] = values[order[i]];                   \
        memcpy(values, scratch, count * sizeof(type));                 \
    }
    SD_READ_COLUMNS(GATHER)
#undef GATHER
    free(scratch);
}

void sd_spans_reorder(struct sd_spans *spans, const uint32_t *order, uint32_t count)
{
    drop_links(spans);
    reorder_events(spans, order, count);
    /* More than two would raise the peak of memory. */
    struct reordering r = {spans, order, count,
                           count > SD_ROWS_PER_THREAD && sd_free_jobs() > 1 ? 2 : 1};
    sd_parallel(r.threads, reorder_columns, &r);
    spans->count = count;
    release_if_zeros(spans, &spans->tid);
    release_if_zeros(spans, &spans->end_tid);
}

void sd_spans_free(struct sd_spans *spans)
{
    drop_links(spans);
#define FREE(type, column) free(spans->column);
    SD_READ_COLUMNS(FREE)
#undef FREE
    SD_FREE(spans->trace_ids);
    SD_FREE(spans->resources);
    SD_FREE(spans->attributes);
    sd_attribute_lists_free(&spans->lists);
    SD_FREE(spans->resource_attributes);
    SD_FREE(spans->events);
    sd_map_free(&spans->event_originals);
    sd_map_free(&spans->trace_rows);
    sd_map_free(&spans->resource_rows);
    *spans = (struct sd_spans){0};
}

sd_str sd_span_attribute(const struct sd_spans *spans, uint32_t row, sd_str key)
{
    for (uint32_t i = 0; i < spans->attribute_count[row]; i++)
        if (spans->attributes.at[spans->first_attribute[row] + i].key == key)
            return spans->attributes.at[spans->first_attribute[row] + i].value;
    const struct sd_resource *resource = sd_span_resource(spans, row);
    for (uint32_t i = 0; i < resource->attribute_count; i++)
        if (spans->resource_attributes.at[resource->first_attribute + i].key == key)
            return spans->resource_attributes.at[resource->first_attribute + i].value;
    return 0;
}

size_t sd_span_events(const struct sd_spans *spans, uint32_t row,
                      const struct sd_span_event **events)
{
    SD_BISECT(first, spans->events.count, spans->events.at[first].span < row);
    size_t end = first;
    while (end < spans->events.count && spans->events.at[end].span == row)
        end++;
    *events = end > first ? spans->events.at + first : NULL;
    return end - first;
}

uint32_t sd_span_request(const struct sd_spans *spans, uint32_t row)
{
    SD_BISECT(later, spans->requests.count, spans->requests.at[later].root <= row);
    return later ? (uint32_t)later - 1 : 0;
}

struct sd_label sd_trace_id_text(struct sd_trace_id id)
{
    return id.high ? sd_label_of("%016" PRIx64 "%016" PRIx64, id.high, id.low)
                   : sd_span_id_text(id.low);
}

struct sd_label sd_span_trace_text(const struct sd_spans *spans, uint32_t row)
{
    return sd_trace_id_text(spans->trace_ids.at[spans->trace[row]]);
}

struct sd_label sd_span_id_text(uint64_t id)
{
    return sd_label_of("%016" PRIx64, id);
}
