/* OTLP as JSON: the specification's form and the dialects of Tempo, Jaeger and protobuf libraries.
 */
#include "formats/otlp/envelope.h"
#include "formats/spans/json_file.h"
#include "formats/spans/otlp.h"

#define NANOSECONDS 0

/* One object of the envelope. */
struct batch {
    struct sd_span_json *in;
    uint32_t first_row, first_row_of_scope; /* SD_NONE before the first span */
    uint32_t resource;
    sd_str scope;
};

static void read_flags(struct sd_span_json *in)
{
    int64_t flags;
    if (sd_pull_integer(&in->json, 0, &flags))
        sd_draft_otlp_flags(&in->draft, (uint64_t)flags);
}

static void read_dropped_count(struct sd_span_json *in, struct sd_chars key)
{
    int64_t count;
    const char *name = sd_chars_hold(key, "ttributes") ? "droppedAttributesCount"
                       : sd_chars_hold(key, "vents")   ? "droppedEventsCount"
                                                       : "droppedLinksCount";
    if (sd_pull_integer(&in->json, 0, &count))
        sd_draft_otlp_number(&in->draft, name, (uint64_t)count);
}

static void read_kind(struct sd_span_json *in)
{
    int64_t kind;
    if (!sd_pull_plain_integer(&in->json, 0, &kind))
        sd_draft_kind(&in->draft, sd_pull_text(&in->json));
    else if (kind <= SD_KIND_CONSUMER)
        in->draft.span.kind = (uint8_t)kind;
}

SD_PULL_INLINE void read_span_member(struct sd_span_json *in, struct sd_chars key)
{
    struct sd_json_in *json = &in->json;
    if (SD_IS(key, "traceId") || SD_IS(key, "trace_id") || SD_IS(key, "traceID"))
        sd_pull_trace_id(in);
    else if (SD_IS(key, "spanId") || SD_IS(key, "span_id") || SD_IS(key, "spanID"))
        sd_pull_span_id(in);
    else if (SD_IS(key, "parentSpanId") || SD_IS(key, "parent_span_id") ||
             SD_IS(key, "parentSpanID"))
        sd_pull_parent_id(in);
    else if (SD_IS(key, "name"))
        sd_pull_name(in);
    else if (SD_IS(key, "startTimeUnixNano") || SD_IS(key, "start_time_unix_nano"))
        sd_pull_start(in, NANOSECONDS);
    else if (SD_IS(key, "endTimeUnixNano") || SD_IS(key, "end_time_unix_nano"))
        sd_pull_end(in, NANOSECONDS);
    else if (SD_IS(key, "kind"))
        read_kind(in);
    else if (SD_IS(key, "attributes"))
        sd_pull_attributes(in, SD_OF_SPAN);
    else if (SD_IS(key, "events"))
        sd_pull_events(in, NANOSECONDS);
    else if (SD_IS(key, "links"))
        sd_pull_links(in);
    else if (SD_IS(key, "status"))
        sd_pull_status(in);
    else if (SD_IS(key, "flags"))
        read_flags(in);
    else if (SD_IS(key, "traceState") || SD_IS(key, "trace_state"))
        sd_draft_trace_state(&in->draft, sd_pull_text(json));
    else if (in->draft.originals && SD_STARTS(key, "dropped"))
        read_dropped_count(in, key);
    else
        sd_pull_skip(json);
}

/* A short cut for compact JSON, in the order in which the SDKs and the Collector write. */
static void read_usual_members(struct sd_span_json *in)
{
#define USUAL(name)                             \
    if (sd_pull_key(&in->json, SD_CHARS(name))) \
    read_span_member(in, SD_CHARS(name))
    USUAL("traceId");
    USUAL("spanId");
    USUAL("parentSpanId");
    USUAL("flags");
    USUAL("name");
    USUAL("kind");
    USUAL("startTimeUnixNano");
    USUAL("endTimeUnixNano");
    USUAL("attributes");
    /* JavaScript's exporter writes what is empty, too. */
    if (!in->json.first) {
        sd_pull_exactly(&in->json, SD_CHARS(",\"droppedAttributesCount\":0,\"events\":[]"));
        sd_pull_exactly(&in->json, SD_CHARS(",\"droppedEventsCount\":0,\"status\":{\"code\":0}"));
        sd_pull_exactly(&in->json, SD_CHARS(",\"links\":[]"));
    }
    USUAL("events");
    USUAL("status");
    USUAL("droppedLinksCount");
    USUAL("flags");
#undef USUAL
}

static void read_span(void *context)
{
    struct batch *batch = context;
    struct sd_span_json *in = batch->in;
    struct sd_chars key;
    batch->first_row = SD_MIN(batch->first_row, in->draft.spans->count);
    batch->first_row_of_scope = SD_MIN(batch->first_row_of_scope, in->draft.spans->count);
    read_usual_members(in);
    while (sd_pull_member(&in->json, &key))
        read_span_member(in, key);
    if (in->draft.given & SD_GIVEN_END) /* a start of zero is left out */
        in->draft.given |= SD_GIVEN_START;
    sd_draft_await_scope(&in->draft);
    sd_span_json_add(in);
}

static void read_scope(void *context)
{
    struct batch *batch = context;
    struct sd_span_json *in = batch->in;
    sd_str name = 0, version = 0;
    if (!in->draft.originals) {
        sd_pull_skip(&in->json);
    } else if (sd_pull_object(&in->json)) {
        for (struct sd_chars key; sd_pull_member(&in->json, &key);)
            if (SD_IS(key, "name") || SD_IS(key, "version"))
                *(*key.at == 'n' ? &name : &version) = sd_intern_chars(sd_pull_text(&in->json));
            else if (SD_IS(key, "attributes"))
                sd_pull_attributes(in, SD_OF_SCOPE);
            else
                sd_pull_skip(&in->json);
        batch->scope = sd_original_scope(&in->draft.original, sd_chars_of(sd_text(name)),
                                         sd_chars_of(sd_text(version)));
    }
}

static void end_scope(void *context)
{
    struct batch *batch = context;
    sd_draft_assign_scope(&batch->in->draft, batch->first_row_of_scope, batch->scope);
    batch->first_row_of_scope = SD_NONE;
    batch->scope = 0;
}

static void read_resource(void *context)
{
    struct batch *batch = context;
    batch->resource = sd_pull_shared_resource(batch->in);
}

static void end_batch(void *context)
{
    const struct batch *batch = context;
    for (uint32_t row = batch->first_row; row < batch->in->draft.spans->count; row++)
        sd_draft_assign_resource(&batch->in->draft, row, batch->resource);
}

static void read_batches(void *context)
{
    const struct batch *batch = context;
    sd_pull_records(batch->in);
}

static void read_other(void *context, struct sd_chars key)
{
    struct sd_span_json *in = ((struct batch *)context)->in;
    if (SD_IS(key, "status"))
        in->partial |= sd_chars_equal_any_case(sd_pull_text(&in->json), "PARTIAL");
    else
        sd_pull_other(in, key);
}

static void read_object(struct sd_span_json *in)
{
    static const struct sd_otlp_json_reader reader = {
        .signal = SD_OTLP_TRACES,
        .batches = read_batches,
        .resource = read_resource,
        .record = read_span,
        .scope = read_scope,
        .other = read_other,
        .end = {end_scope, end_batch},
    };
    struct batch batch = {.in = in, .first_row = SD_NONE, .first_row_of_scope = SD_NONE};
    sd_otlp_pull_members(&in->json, &reader, &batch);
}

static const struct sd_span_json_format format = {.read_object = read_object};

bool sd_otlp_add_json(struct sd_spans *spans, unsigned wanted, struct sd_chars bytes,
                      uint64_t *incomplete, struct sd_error *err)
{
    return sd_span_json_read_memory(&format, spans, wanted, bytes, incomplete, err);
}

static int sniff(const struct sd_head *head)
{
    if (SD_HEAD_HAS_ANY(head, "\"resourceSpans\"", "\"scopeSpans\"", "\"resource_spans\"",
                        "\"scope_spans\"", "\"instrumentationLibrarySpans\"",
                        "\"instrumentation_library_spans\""))
        return sd_json_fit(head);
    /* The Collector writes every signal to one file, so spans may come much later. */
    if (!head->whole && SD_HEAD_HAS_ANY(head, "\"resourceLogs\"", "\"resourceMetrics\"",
                                        "\"resource_logs\"", "\"resource_metrics\""))
        return sd_json_fit(head);
    if (sd_head_is_empty_list(head, "{\"batches\":["))
        return SD_LIKELY;
    return sd_head_has_key(head, "\"batches\"") && sd_head_has_key(head, "\"resource\"")
               ? SD_LIKELY
               : SD_NO_FIT;
}

static bool read_file(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    return sd_span_json_read(&format, load, source, err);
}

const struct sd_reader sd_otlp_reader = {
    .name = "otlp",
    .summary = "OTLP JSON: the Collector's file exporter, Tempo, Jaeger's v3 API",
    .yields = SD_SPANS | SD_ATTRIBUTES,
    .standalone = true,
    .shares_only_with = "otlp-logs",
    .sniff = sniff,
    .read = read_file,
};
