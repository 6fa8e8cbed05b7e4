#include "core/cause/remembered.h"
#include "core/trace/weight.h"
#include "formats/reader.h"
#include "formats/stored/baseline.h"
#include <errno.h>
#include <jansson.h>
#include <string.h>

struct operation {
    uint32_t resource;
    sd_str name;
    SD_VEC(struct sd_attribute) attributes;
    sd_rows events;
};

struct reading {
    struct sd_incident *incident;
    struct sd_lines lines;
    json_int_t unit_ns, operation_count, request_count;
    SD_VEC(struct operation) operations;
    SD_VEC(int64_t) starts; /* of the spans of the request at hand */
};

static int sniff(const struct sd_head *head)
{
    return strncmp(head->bytes, SD_BASELINE_MARK, strlen(SD_BASELINE_MARK)) ? SD_NO_FIT
                                                                            : SD_CERTAIN;
}

/* Half a baseline would pass for a whole one, so a cut is an error here. */
static bool next_line(struct reading *r, struct sd_error *err)
{
    if (sd_lines_next(&r->lines, err) && !r->lines.unterminated)
        return true;
    return !r->lines.failed && sd_fail_line(err, r->lines.number, "the baseline is cut short here");
}

static json_t *next_object(struct reading *r, struct sd_error *err)
{
    json_error_t fault;
    if (!next_line(r, err))
        return NULL;
    json_t *object = json_loadb(r->lines.text, r->lines.length, JSON_ALLOW_NUL, &fault);
    if (!object)
        sd_fail_line(err, r->lines.number, "%s", fault.text);
    return object;
}

static bool read_heading(struct reading *r, struct sd_error *err)
{
    json_auto_t *heading = next_object(r, err);
    if (!heading)
        return false;
    json_int_t version = json_integer_value(json_object_get(heading, "version"));
    bool whole = !json_unpack(heading, "{s:I,s:I,s:I}", "unit_ns", &r->unit_ns, "operations",
                              &r->operation_count, "requests", &r->request_count);
    /* The first version says neither, and has no weights to give a rate by. */
    r->incident->capped |= !json_is_false(json_object_get(heading, "capped"));
    r->incident->lacks_attributes |= !json_is_true(json_object_get(heading, "attributes"));
    if (version < 1 || version > SD_BASELINE_VERSION)
        return sd_fail_line(err, 1,
                            "is a baseline of version %lld, and this spandiff reads up to %d",
                            version, SD_BASELINE_VERSION);
    return (whole && r->unit_ns > 0) ||
           sd_fail_line(err, 1, "lacks unit_ns, operations or requests");
}

static void read_parts(json_t *object, sd_parts *parts)
{
    const char *name;
    json_t *pair;
    json_object_foreach (object, name, pair)
        sd_add_part(parts, sd_intern_text(name), 0, json_number_value(json_array_get(pair, 0)))
            ->count += json_number_value(json_array_get(pair, 1));
}

static void read_waits(json_t *object, struct sd_waits *waits)
{
    waits->calls += json_number_value(json_object_get(object, "calls"));
    waits->page_faults += json_number_value(json_object_get(object, "page_faults"));
    waits->reclaim_ns += json_number_value(json_object_get(object, "reclaim_ns"));
    read_parts(json_object_get(object, "syscalls"), &waits->syscalls);
    for (int kind = 0; kind < SD_WAIT_KINDS; kind++) {
        json_t *pair = json_object_get(json_object_get(object, "kinds"), sd_cause_kind_names[kind]);
        waits->ns[kind] += json_number_value(json_array_get(pair, 0));
        read_parts(json_array_get(pair, 1), &waits->syscalls_of[kind]);
    }
}

static void read_pairs(json_t *object, struct operation *into)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (json_is_string(value))
            SD_PUSH(into->attributes,
                    (struct sd_attribute){sd_intern_text(key),
                                          sd_intern_text(json_string_value(value))});
}

static void add_operation(struct reading *r, json_t *object, sd_str service, sd_str name)
{
    struct operation operation = {.name = name};
    json_t *event;
    size_t i;
    read_pairs(json_object_get(object, "resource"), &operation);
    operation.resource = sd_spans_resource(&r->incident->spans, service, 0, 0,
                                           operation.attributes.at, operation.attributes.count);
    operation.attributes.count = 0;
    read_pairs(json_object_get(object, "attributes"), &operation);
    json_array_foreach (json_object_get(object, "events"), i, event)
        if (json_is_string(event))
            SD_PUSH(operation.events, sd_intern_text(json_string_value(event)));
    SD_PUSH(r->operations, operation);
}

static bool read_operation(struct reading *r, struct sd_error *err)
{
    struct sd_incident *incident = r->incident;
    json_auto_t *object = next_object(r, err);
    json_t *kernel = NULL;
    const char *service, *name;
    if (!object)
        return false;
    if (json_unpack(object, "{s:s,s:s,s?o}", "service", &service, "name", &name, "kernel", &kernel))
        return sd_fail_line(err, r->lines.number, "an operation needs a service and a name");
    add_operation(r, object, sd_intern_text(service), sd_intern_text(name));
    if (kernel && !incident->remembered)
        sd_incident_own(incident, incident->remembered = SD_NEW(struct sd_remembered, 1),
                        sd_remembered_free);
    if (kernel)
        read_waits(kernel, sd_remembered_waits(incident->remembered, sd_intern_text(service),
                                               sd_intern_text(name)));
    return true;
}

static bool read_fields(char **text, int64_t fields[SD_BASELINE_FIELDS])
{
    for (int i = 0; i < SD_BASELINE_FIELDS; i++) {
        char *start = *text;
        errno = 0;
        fields[i] = strtoll(start, text, 10);
        if (*text == start || errno)
            return false;
    }
    return true;
}

static bool to_ns(const struct reading *r, int64_t units, int64_t from_ns, int64_t *ns)
{
    return !__builtin_mul_overflow(units, r->unit_ns, ns) &&
           !__builtin_add_overflow(*ns, from_ns, ns) && *ns >= -SD_MAX_TIME && *ns <= SD_MAX_TIME;
}

static bool add_span(struct reading *r, struct sd_trace_id trace,
                     const int64_t fields[SD_BASELINE_FIELDS])
{
    int64_t place = (int64_t)r->starts.count, operation = fields[0], back = fields[1],
            marks = fields[4];
    struct sd_span_record span = {.trace = trace, .id = (uint64_t)place + 1};
    if (operation < 0 || operation >= r->operation_count || back < (place > 0) || back > place ||
        marks < 0 || marks / SD_BASELINE_KIND > SD_KIND_CONSUMER ||
        !to_ns(r, fields[2], back ? r->starts.at[place - back] : 0, &span.start_ns) ||
        !to_ns(r, fields[3], 0, &span.duration_ns))
        return false;
    span.parent_id = marks & SD_BASELINE_ORPHAN ? UINT64_MAX : back ? span.id - (uint64_t)back : 0;
    span.name = r->operations.at[operation].name;
    span.resource = r->operations.at[operation].resource;
    span.kind = (uint8_t)(marks / SD_BASELINE_KIND);
    span.flags = (uint16_t)((marks & SD_BASELINE_ERROR ? SD_SPAN_ERROR : 0) |
                            (marks & SD_BASELINE_FOLLOWS ? SD_SPAN_FOLLOWS : 0));
    SD_EACH (pair, r->operations.at[operation].attributes)
        sd_spans_add_attribute(&r->incident->spans, pair->key, pair->value);
    SD_EACH (event, r->operations.at[operation].events)
        sd_spans_add_event(&r->incident->spans, span.start_ns, *event);
    SD_PUSH(r->starts, span.start_ns);
    return sd_spans_add(&r->incident->spans, &span) != SD_NONE;
}

static bool read_request(struct reading *r, struct sd_error *err)
{
    if (!next_line(r, err))
        return false;
    /* Made from the content, so that several baselines can be one group. */
    struct sd_trace_id trace = {sd_hash(r->lines.text, r->lines.length), r->lines.number};
    char *text = r->lines.text;
    size_t weight = strspn(text, "0123456789.e+-");
    if (weight && text[weight] == '*') {
        sd_spans_add_attribute(&r->incident->spans, sd_intern_text(SD_WEIGHT_KEY),
                               sd_intern(text, weight));
        text += weight + 1;
    }
    r->starts.count = 0;
    do {
        int64_t fields[SD_BASELINE_FIELDS];
        if (!read_fields(&text, fields) || !add_span(r, trace, fields))
            return sd_fail_line(err, r->lines.number, "span %zu is not five numbers in range",
                                r->starts.count + 1);
    } while (text[strspn(text, " ")]);
    return true;
}

static bool read_baseline(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct reading r = {.incident = load->incident, .lines = {.source = source}};
    bool ok = read_heading(&r, err);
    for (json_int_t i = 0; ok && i < r.operation_count; i++)
        ok = read_operation(&r, err);
    for (json_int_t i = 0; ok && i < r.request_count; i++)
        if ((ok = read_request(&r, err)) && !i)
            SD_PUSH(r.incident->baseline_starts, r.starts.at[0]);
    while (ok && sd_lines_next(&r.lines, err))
        ok = !r.lines.length ||
             sd_fail_line(err, r.lines.number,
                          "goes on after its last request; give each baseline with -a");
    sd_lines_free(&r.lines);
    SD_EACH (operation, r.operations) {
        SD_FREE(operation->attributes);
        SD_FREE(operation->events);
    }
    SD_FREE(r.operations);
    SD_FREE(r.starts);
    return ok && !r.lines.failed;
}

const struct sd_reader sd_baseline_reader = {
    .name = "baseline",
    .summary = "a baseline that spandiff saved",
    .yields = SD_SPANS,
    .sniff = sniff,
    .read = read_baseline,
};
