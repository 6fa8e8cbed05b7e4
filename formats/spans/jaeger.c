/* Jaeger's JSON: the query API and the UI's download, the protobuf JSON form, and the documents
 * that it stores in Elasticsearch. */
#include "formats/spans/json_file.h"

#define MICROSECONDS 3

struct reference {
    struct sd_trace_id trace;
    uint64_t id;
    bool follows, names_trace;
};

/* A span that waits for its trace's table of processes. */
struct waiting_span {
    uint32_t row;
    uint64_t process;
};

struct jaeger {
    SD_VEC(struct reference) references;
    SD_VEC(struct waiting_span) waiting;
    struct sd_map processes; /* of the present trace, by a hash of their names */
    struct sd_trace_id trace;
};

static void release(void *state)
{
    struct jaeger *jaeger = state;
    SD_FREE(jaeger->references);
    SD_FREE(jaeger->waiting);
    sd_map_free(&jaeger->processes);
}

SD_PULL_INLINE bool is_trace_id(struct sd_chars key)
{
    return SD_IS(key, "traceID") || SD_IS(key, "traceId") || SD_IS(key, "trace_id");
}

SD_PULL_INLINE bool is_span_id(struct sd_chars key)
{
    return SD_IS(key, "spanID") || SD_IS(key, "spanId") || SD_IS(key, "span_id");
}

SD_PULL_INLINE bool is_process_id(struct sd_chars key)
{
    return SD_IS(key, "processID") || SD_IS(key, "processId") || SD_IS(key, "process_id");
}

static uint64_t process_key(struct sd_chars name)
{
    return name.length ? sd_hash(name.at, name.length) : 0;
}

SD_PULL_INLINE void read_reference_member(struct sd_json_in *json, struct sd_chars key,
                                          struct reference *reference)
{
    if (is_trace_id(key)) {
        reference->names_trace = sd_pull_wide_id(json, &reference->trace);
    } else if (is_span_id(key)) {
        sd_pull_id(json, &reference->id);
    } else if (!SD_IS(key, "refType") && !SD_IS(key, "ref_type")) {
        sd_pull_skip(json);
    } else if (!sd_pull_exactly(json, SD_CHARS("\"CHILD_OF\""))) {
        struct sd_chars text = sd_pull_text(json);
        reference->follows = SD_IS(text, "FOLLOWS_FROM") || SD_IS(text, "1");
    }
}

static struct reference read_reference(struct sd_json_in *json)
{
    struct reference reference = {0};
    struct sd_chars key;
#define USUAL(name)                        \
    if (sd_pull_key(json, SD_CHARS(name))) \
    read_reference_member(json, SD_CHARS(name), &reference)
    USUAL("refType");
    USUAL("traceID");
    USUAL("spanID");
#undef USUAL
    while (sd_pull_member(json, &key))
        read_reference_member(json, key, &reference);
    return reference;
}

/* The parent is the first child-of reference within the trace, else the first follows-from. */
static void choose_parent(struct sd_draft *draft, struct jaeger *jaeger)
{
    struct sd_span_record *span = &draft->span;
    const struct reference *parent = NULL;
    SD_EACH (reference, jaeger->references) {
        bool within = !reference->names_trace || sd_same_trace(reference->trace, span->trace);
        bool fits = span->parent_id ? reference->id == span->parent_id : reference->id != 0;
        if (within && fits && (!parent || (parent->follows && !reference->follows)))
            parent = reference;
    }
    if (parent) {
        span->parent_id = parent->id;
        span->flags |= parent->follows ? SD_SPAN_FOLLOWS : 0;
    }
    SD_EACH (reference, jaeger->references)
        if (reference != parent && reference->id)
            sd_draft_link(draft, reference->trace, reference->id);
}

static void add_span(struct sd_span_json *in, uint64_t process)
{
    struct jaeger *jaeger = in->state;
    uint32_t row = in->draft.spans->count;
    if (!(in->draft.given & SD_GIVEN_TRACE))
        in->draft.span.trace = jaeger->trace;
    choose_parent(&in->draft, jaeger);
    sd_span_json_add(in);
    if (process && in->draft.spans->count > row)
        SD_PUSH(jaeger->waiting, (struct waiting_span){row, process});
}

static void read_warnings(struct sd_span_json *in)
{
    if (!sd_pull_exactly(&in->json, SD_CHARS("null")) && sd_pull_array(&in->json))
        while (sd_pull_element(&in->json))
            sd_draft_jaeger_warning(&in->draft, sd_pull_text(&in->json));
}

/* Consumes the value if the key is one of a span's. */
SD_PULL_INLINE bool read_span_member(struct sd_span_json *in, struct sd_chars key,
                                     uint64_t *process)
{
    struct jaeger *jaeger = in->state;
    if (is_trace_id(key))
        sd_pull_trace_id(in);
    else if (is_span_id(key))
        sd_pull_span_id(in);
    else if (SD_IS(key, "operationName") || SD_IS(key, "operation_name"))
        sd_pull_name(in);
    else if (SD_IS(key, "references"))
        SD_EACH_OBJECT (&in->json)
            SD_PUSH(jaeger->references, read_reference(&in->json));
    else if (SD_IS(key, "startTime") || SD_IS(key, "start_time"))
        sd_pull_start(in, MICROSECONDS);
    else if (SD_IS(key, "duration"))
        sd_pull_duration(in, MICROSECONDS);
    else if (SD_IS(key, "tags") || SD_IS(key, "tag"))
        sd_pull_attributes(in, SD_OF_SPAN);
    else if (SD_IS(key, "logs"))
        sd_pull_events(in, MICROSECONDS);
    else if (is_process_id(key))
        *process = process_key(sd_pull_text(&in->json));
    else if (SD_IS(key, "process"))
        sd_pull_resource(in);
    else if (SD_IS(key, "parentSpanID") || SD_IS(key, "parentSpanId"))
        sd_pull_parent_id(in);
    else if (SD_IS(key, "warnings"))
        read_warnings(in);
    else
        return false;
    return true;
}

static void read_span(struct sd_span_json *in)
{
    struct jaeger *jaeger = in->state;
    struct sd_chars key;
    uint64_t process = 0;
    jaeger->references.count = 0;
#define USUAL(name)                                                                                \
    if (sd_pull_key(&in->json, SD_CHARS(name)) && !read_span_member(in, SD_CHARS(name), &process)) \
    sd_pull_skip(&in->json)
    USUAL("traceID");
    USUAL("spanID");
    USUAL("flags");
    USUAL("operationName");
    USUAL("references");
    USUAL("startTime");
    USUAL("duration");
    USUAL("tags");
    USUAL("logs");
    USUAL("processID");
    USUAL("warnings");
#undef USUAL
    while (sd_pull_member(&in->json, &key))
        if (!read_span_member(in, key, &process))
            sd_pull_skip(&in->json);
    add_span(in, process);
}

static void read_process_map(struct sd_span_json *in)
{
    struct jaeger *jaeger = in->state;
    struct sd_chars key;
    SD_EACH_OBJECT (&in->json) {
        uint64_t name = 0;
        uint32_t row = 0;
        while (sd_pull_member(&in->json, &key))
            if (is_process_id(key))
                name = process_key(sd_pull_text(&in->json));
            else
                row = sd_pull_shared_resource(in);
        *sd_map_slot(&jaeger->processes, name, 0) = row;
    }
}

static void end_trace(struct sd_span_json *in, uint32_t first_row)
{
    struct jaeger *jaeger = in->state;
    struct sd_spans *spans = in->draft.spans;
    SD_EACH (span, jaeger->waiting) {
        uint32_t resource = sd_map_get(&jaeger->processes, span->process, 0);
        if (resource != SD_NONE)
            sd_draft_assign_resource(&in->draft, span->row, resource);
    }
    if (in->json.cut && spans->count > first_row)
        spans->flags[spans->count - 1] |= SD_SPAN_PARTIAL;
    jaeger->waiting.count = 0;
    jaeger->trace = (struct sd_trace_id){0};
    sd_map_clear(&jaeger->processes);
}

/* The object is a span, a trace or a wrapper: only its keys tell which. */
static void read_object(struct sd_span_json *in)
{
    struct jaeger *jaeger = in->state;
    struct sd_chars key;
    uint64_t process = 0;
    uint32_t first_row = SD_NONE, batch_resource = 0;
    jaeger->references.count = 0;
    while (sd_pull_member(&in->json, &key)) {
        if (SD_IS(key, "spans")) {
            jaeger->trace = in->draft.span.trace;
            first_row = SD_MIN(first_row, in->draft.spans->count);
            batch_resource = sd_draft_end_resource(&in->draft);
            sd_draft_discard(&in->draft);
            SD_EACH_OBJECT (&in->json)
                read_span(in);
        } else if (SD_IS(key, "processes")) {
            SD_EACH_MEMBER (name, &in->json) {
                uint32_t *row = sd_map_slot(&jaeger->processes, process_key(name), 0);
                *row = sd_pull_shared_resource(in);
            }
        } else if (SD_IS(key, "processMap") || SD_IS(key, "process_map")) {
            read_process_map(in);
        } else if (SD_IS(key, "errors")) {
            in->partial |= sd_chars_hold(sd_pull_raw(&in->json), "\"msg\"");
        } else if (SD_IS(key, "process") && first_row != SD_NONE) {
            batch_resource = sd_pull_shared_resource(in);
        } else if (!read_span_member(in, key, &process)) {
            if (first_row == SD_NONE)
                sd_pull_other(in, key);
            else
                sd_pull_skip(&in->json);
        }
    }
    if (first_row == SD_NONE && in->draft.given & (SD_GIVEN_NAME | SD_GIVEN_START) &&
        in->draft.given & (SD_GIVEN_ID | SD_GIVEN_NAME))
        add_span(in, process);
    if (first_row != SD_NONE)
        sd_span_json_give_trace(in, in->draft.span.trace);
    sd_draft_discard(&in->draft);
    end_trace(in, first_row);
    for (uint32_t row = first_row; batch_resource && row < in->draft.spans->count; row++)
        if (!sd_span_service(in->draft.spans, row))
            sd_draft_assign_resource(&in->draft, row, batch_resource);
}

/* Other vendors' spans have an operation's name and an id too. */
static bool is_protobuf_form(const struct sd_head *head)
{
    return SD_HEAD_HAS_ANY(head, "\"spanId\"", "\"span_id\"") &&
           !sd_head_has_key(head, "\"resource_name\"") &&
           SD_HEAD_HAS_ANY(head, "\"process\"", "\"processId\"", "\"process_id\"", "\"processMap\"",
                           "\"process_map\"", "\"references\"");
}

static int sniff(const struct sd_head *head)
{
    if (sd_head_is_empty_list(head, "{\"data\":[") && !sd_head_has_key(head, "\"msg\""))
        return SD_LIKELY;
    bool named = SD_HEAD_HAS_ANY(head, "\"operationName\"", "\"operation_name\"");
    bool classic = sd_head_has_key(head, "\"spanID\"");
    if (classic && !named &&
        sd_head_has_key(head, "\"spanSet\"")) /* Tempo's search, which has no trees */
        return SD_NO_FIT;
    if (named && (classic || is_protobuf_form(head)))
        return sd_json_fit(head);
    /* The first span may be longer than the head, or come after a long table of processes. */
    bool traced = SD_HEAD_HAS_ANY(head, "\"processes\"", "\"spans\"");
    return traced && (classic || sd_head_has_key(head, "\"serviceName\"")) &&
                   sd_head_has_key(head, "\"traceID\"")
               ? SD_LIKELY
               : SD_NO_FIT;
}

static bool read_file(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    static const struct sd_span_json_format format = {
        .read_object = read_object,
        .state_size = sizeof(struct jaeger),
        .release = release,
    };
    return sd_span_json_read(&format, load, source, err);
}

const struct sd_reader sd_jaeger_reader = {
    .name = "jaeger",
    .summary = "Jaeger JSON: the UI's download, the API, protobuf JSON, Elasticsearch documents",
    .yields = SD_SPANS | SD_ATTRIBUTES,
    .standalone = true,
    .shares_only_with = "",
    .sniff = sniff,
    .read = read_file,
};
