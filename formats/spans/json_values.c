#include "formats/spans/json_values.h"
#include "core/base/timestamp.h"

/* Deeper values are shown as "...", which also bounds the recursion. */
#define MAX_VALUE_DEPTH 16

static bool is_container(enum sd_pull_type type)
{
    return type == SD_PULL_OBJECT || type == SD_PULL_ARRAY;
}

static void append_value(struct sd_json_in *json, sd_buffer *out, int depth);

static void append_list(struct sd_json_in *json, sd_buffer *out, const char *brackets, int depth)
{
    sd_append(out, brackets, 1);
    if (sd_pull_array(json))
        for (const char *comma = ""; sd_pull_element(json); comma = ", ") {
            sd_append_text(out, comma);
            append_value(json, out, depth + 1);
        }
    sd_append(out, brackets + 1, 1);
}

/* The {"values": [...]} of an arrayValue or a kvlistValue. */
static void append_values(struct sd_json_in *json, sd_buffer *out, const char *brackets, int depth)
{
    size_t before = out->count;
    SD_EACH_MEMBER (key, json)
        append_list(json, out, brackets, depth);
    if (out->count == before)
        sd_append_text(out, brackets);
}

static void append_value(struct sd_json_in *json, sd_buffer *out, int depth)
{
    enum sd_pull_type type = *json->at == '"' ? SD_PULL_STRING : sd_pull_peek(json);
    if (!is_container(type)) {
        sd_append_chars(out, sd_pull_text(json));
    } else if (depth > MAX_VALUE_DEPTH) {
        sd_pull_skip(json);
        sd_append_text(out, "...");
    } else if (type == SD_PULL_ARRAY) {
        append_list(json, out, "[]", depth);
    } else {
        SD_EACH_MEMBER (key, json) {
            if (SD_IS(key, "Type") || SD_IS(key, "type")) {
                sd_pull_skip(json);
            } else if (SD_STARTS(key, "array")) {
                append_values(json, out, "[]", depth);
            } else if (SD_STARTS(key, "kvlist")) {
                append_values(json, out, "{}", depth);
            } else {
                bool names_pair = SD_IS(key, "key");
                append_value(json, out, depth + 1);
                sd_append_text(out, names_pair ? "=" : "");
            }
        }
    }
}

void sd_pull_any_value(struct sd_json_in *json, sd_buffer *out)
{
    append_value(json, out, 0);
}

static bool pull_halves(struct sd_json_in *json, int64_t *ns)
{
    uint64_t whole = 0;
    SD_EACH_MEMBER (key, json) {
        int shift = SD_IS(key, "low") ? 0 : SD_IS(key, "high") ? 32 : -1;
        int64_t half;
        if (sd_pull_integer(json, 0, &half) && shift >= 0)
            whole |= (uint64_t)(uint32_t)half << shift;
    }
    *ns = (int64_t)whole;
    return whole;
}

/* JavaScript's [seconds, nanoseconds]. */
static bool pull_seconds_and_rest(struct sd_json_in *json, int64_t *ns)
{
    int64_t part, sum = 0;
    sd_pull_array(json);
    for (int scale = 9; sd_pull_element(json); scale = 0)
        if (!sd_pull_integer(json, scale, &part) || __builtin_add_overflow(sum, part, &sum))
            return sd_pull_fail(json, "a time as a list must be seconds and nanoseconds");
    *ns = sum;
    return sum;
}

bool sd_pull_time(struct sd_json_in *json, int scale, int64_t *ns)
{
    if (sd_pull_plain_integer(json, scale, ns))
        return true;
    if (sd_pull_peek(json) == SD_PULL_OBJECT)
        return pull_halves(json, ns);
    if (sd_pull_peek(json) == SD_PULL_ARRAY)
        return pull_seconds_and_rest(json, ns);
    struct sd_chars text = sd_pull_text(json);
    if (!text.length || SD_STARTS(text, "0001-01-01")) /* Go's unset time */
        return false;
    return sd_parse_decimal(text.at, text.length, scale, ns) ||
           sd_parse_timestamp(text.at, text.length, ns) ||
           sd_pull_fail(json, "'%.*s' is not a time, or is out of range", SD_SHOWN(text));
}

bool sd_pull_length(struct sd_json_in *json, int scale, int64_t *ns)
{
    if (sd_pull_plain_integer(json, scale, ns))
        return true;
    struct sd_chars text = sd_pull_text(json);
    return text.length &&
           (sd_parse_span_length(text, scale, ns) || sd_parse_duration(text.at, text.length, ns) ||
            sd_pull_fail(json, "'%.*s' is not a duration, or is out of range", SD_SHOWN(text)));
}

/* "value", "Value", or one of Jaeger's "vStr", "v_int64" and so on. */
static bool names_value(struct sd_chars key)
{
    return key.length && (*key.at | 0x20) == 'v' && !SD_IS(key, "vType") && !SD_IS(key, "v_type");
}

/* False if the pair is not wanted, and has been passed over. */
SD_PULL_INLINE bool pull_pair_key(struct sd_span_json *in, enum sd_attribute_owner owner)
{
    struct sd_chars name = sd_pull_text(&in->json);
    bool wanted = sd_draft_wants(&in->draft, owner, name);
    if (wanted)
        sd_append_chars(&in->key, name);
    else
        sd_pull_leave(&in->json);
    return wanted;
}

static void pull_pair(struct sd_span_json *in, enum sd_attribute_owner owner)
{
    struct sd_json_in *json = &in->json;
    struct sd_chars key;
    const char *unset = ""; /* protobuf's JSON leaves out a value that is its type's default */
    in->key.count = in->value.count = 0;
    if (sd_pull_key(json, SD_CHARS("key"))) {
        if (!pull_pair_key(in, owner))
            return;
        sd_pull_exactly(json, SD_CHARS(",\"type\":\"string\""));
        if (sd_pull_key(json, SD_CHARS("value")))
            sd_pull_any_value(json, &in->value);
    }
    while (sd_pull_member(json, &key)) {
        if (SD_IS(key, "key") || SD_IS(key, "Key")) {
            if (!pull_pair_key(in, owner))
                return;
        } else if (names_value(key)) {
            sd_pull_any_value(json, &in->value);
        } else {
            struct sd_chars type = sd_pull_text(json);
            unset = SD_IS(type, "BOOL") ? "false" : SD_IS(type, "INT64") ? "0" : unset;
        }
    }
    if (!in->value.count)
        sd_append_text(&in->value, unset);
    if (in->key.count)
        sd_draft_attribute(&in->draft, owner, sd_chars_in(&in->key), sd_chars_in(&in->value));
}

static void swap_tokenizers(struct sd_span_json *in)
{
    struct sd_json_in other = in->again;
    in->again = in->json;
    in->json = other;
}

/* Takes the original of the next value. Until end_original, the input is that value once more. */
static void begin_original(struct sd_span_json *in)
{
    struct sd_chars raw = sd_pull_raw(&in->json);
    sd_original_from_json(&in->draft.original, raw);
    sd_json_in_reopen_memory(&in->again, raw.at, raw.length);
    swap_tokenizers(in);
}

static void end_original(struct sd_span_json *in)
{
    swap_tokenizers(in);
    in->draft.original.value.count = 0;
    if (in->again.failed)
        sd_pull_fail(&in->json, "bad JSON in the attribute that ends here");
}

/* A string in a map says nothing of its type: Zipkin and ClickHouse have no others. */
static void pull_map_value(struct sd_span_json *in, enum sd_attribute_owner owner)
{
    bool typed = in->draft.originals && sd_pull_peek(&in->json) != SD_PULL_STRING;
    if (typed)
        begin_original(in);
    in->value.count = 0;
    sd_pull_any_value(&in->json, &in->value);
    sd_draft_attribute(&in->draft, owner, sd_chars_in(&in->key), sd_chars_in(&in->value));
    if (typed)
        end_original(in);
}

static void pull_listed_pair(struct sd_span_json *in, enum sd_attribute_owner owner)
{
    if (in->draft.originals)
        begin_original(in);
    if (sd_pull_object(&in->json))
        pull_pair(in, owner);
    if (in->draft.originals)
        end_original(in);
}

static bool uses_memo(const struct sd_span_json *in)
{
    return in->draft.details && !in->draft.originals;
}

static void pull_pair_of_span(struct sd_span_json *in)
{
    const struct sd_memo_note *known = sd_memo_recall(&in->memo, &in->json, false, '}');
    if (known && known->plain) {
        sd_spans_add_attribute(in->draft.spans, known->key, known->value);
    } else if (known) {
        sd_draft_interned_attribute(&in->draft, (struct sd_attribute){known->key, known->value});
    } else if (sd_pull_object(&in->json)) {
        pull_pair(in, SD_OF_SPAN);
        if (!in->memo.learning || !in->key.count)
            return;
        struct sd_chars key = sd_chars_in(&in->key), value = sd_chars_in(&in->value);
        sd_memo_learn(&in->memo, &in->json,
                      (struct sd_memo_note){sd_intern_chars(key), sd_intern_chars(value),
                                            sd_is_plain_key(key)});
    }
}

/* Each key follows the prefix that is in in->key. */
static void pull_map(struct sd_span_json *in, enum sd_attribute_owner owner, int depth)
{
    struct sd_json_in *json = &in->json;
    size_t prefix = in->key.count;
    SD_EACH_MEMBER (key, json) {
        in->key.count = prefix;
        sd_append_chars(&in->key, key);
        key = sd_chars_in(&in->key);
        /* Elasticsearch cannot have dots in keys, so Jaeger writes them as '@'. */
        for (char *at = in->key.at + prefix; (at = strchr(at, '@'));)
            *at = '.';
        if (sd_pull_peek(json) == SD_PULL_OBJECT && depth < MAX_VALUE_DEPTH) {
            sd_append(&in->key, ".", 1);
            pull_map(in, owner, depth + 1);
        } else if (sd_draft_wants(&in->draft, owner, key) && sd_pull_peek(json) != SD_PULL_NULL) {
            pull_map_value(in, owner);
        } else {
            sd_pull_skip(json);
        }
    }
}

void sd_pull_attributes(struct sd_span_json *in, enum sd_attribute_owner owner)
{
    struct sd_json_in *json = &in->json;
    if (*json->at != '[' && sd_pull_peek(json) == SD_PULL_OBJECT) {
        in->key.count = 0;
        pull_map(in, owner, 0);
    } else {
        SD_EACH_ELEMENT (json)
            if (owner == SD_OF_SPAN && uses_memo(in))
                pull_pair_of_span(in);
            else
                pull_listed_pair(in, owner);
    }
}

void sd_pull_span_attributes(struct sd_span_json *in)
{
    sd_pull_attributes(in, SD_OF_SPAN);
}

static void pull_event(struct sd_span_json *in, int scale)
{
    struct sd_json_in *json = &in->json;
    struct sd_chars key;
    int64_t time_ns = in->draft.span.start_ns;
    /* Where the time comes first, the rest of the event may have been seen before. */
    bool memorable = uses_memo(in) && (sd_pull_key(json, SD_CHARS("timestamp")) ||
                                       sd_pull_key(json, SD_CHARS("timeUnixNano")));
    if (memorable) {
        sd_pull_time(json, scale, &time_ns);
        const struct sd_memo_note *known = sd_memo_recall(&in->memo, json, true, ']');
        if (known) {
            sd_draft_event(&in->draft, time_ns, known->value);
            return;
        }
    }
    while (sd_pull_member(json, &key)) {
        if (SD_STARTS(key, "time") || SD_IS(key, "Time")) {
            sd_pull_time(json, scale, &time_ns);
            memorable = false;
        } else if (SD_IS(key, "fields") || SD_IS(key, "attributes") || SD_IS(key, "Attributes")) {
            sd_pull_attributes(in, SD_OF_EVENT);
        } else if (SD_IS(key, "name") || SD_IS(key, "Name") || SD_IS(key, "value")) {
            sd_draft_event_name(&in->draft, sd_pull_text(json));
        } else {
            sd_pull_skip(json);
        }
    }
    sd_draft_end_event(&in->draft, time_ns);
    if (memorable)
        sd_memo_learn(&in->memo, json,
                      (struct sd_memo_note){.value = SD_LAST(in->draft.spans->events).text});
}

void sd_pull_events(struct sd_span_json *in, int scale)
{
    if (!in->draft.details)
        sd_pull_skip(&in->json);
    else
        SD_EACH_OBJECT (&in->json)
            pull_event(in, scale);
}

static void pull_ids(struct sd_span_json *in, struct sd_span_context *context, bool inner)
{
    struct sd_json_in *json = &in->json;
    SD_EACH_MEMBER (key, json) {
        if (sd_chars_equal_any_case(key, "traceId") || SD_IS(key, "trace_id"))
            context->trace = sd_parse_trace_id(sd_pull_text(json));
        else if (sd_chars_equal_any_case(key, "spanId") || SD_IS(key, "span_id"))
            context->id = sd_parse_span_id(sd_pull_text(json));
        else if (sd_chars_equal_any_case(key, "traceState") || SD_IS(key, "trace_state"))
            context->state = sd_intern_chars(sd_pull_text(json));
        else if (SD_IS(key, "Remote"))
            context->remote = sd_chars_equal_any_case(sd_pull_text(json), "true");
        else if (sd_chars_equal_any_case(key, "attributes"))
            sd_pull_attributes(in, SD_OF_LINK);
        else if (!inner && (SD_IS(key, "context") || SD_IS(key, "SpanContext")))
            pull_ids(in, context, true);
        else
            sd_pull_skip(json);
    }
}

struct sd_span_context sd_pull_context(struct sd_span_json *in)
{
    struct sd_span_context context = {0};
    pull_ids(in, &context, false);
    return context;
}

void sd_pull_links(struct sd_span_json *in)
{
    SD_EACH_ELEMENT (&in->json) {
        struct sd_span_context link = sd_pull_context(in);
        in->draft.link_state = link.state;
        sd_draft_link(&in->draft, link.trace, link.id);
    }
}

void sd_pull_status(struct sd_span_json *in)
{
    struct sd_json_in *json = &in->json;
    if (sd_pull_peek(json) != SD_PULL_OBJECT) {
        sd_draft_status(&in->draft, sd_pull_text(json));
        return;
    }
    SD_EACH_MEMBER (key, json) {
        struct sd_chars text = sd_pull_text(json);
        if (SD_IS(key, "code") || SD_IS(key, "Code") || SD_IS(key, "status_code"))
            sd_draft_status(&in->draft, text);
        else if (SD_IS(key, "message") || sd_chars_equal_any_case(key, "description"))
            sd_draft_status_message(&in->draft, text);
    }
}

void sd_pull_resource(struct sd_span_json *in)
{
    struct sd_json_in *json = &in->json;
    if (sd_pull_peek(json) != SD_PULL_OBJECT) {
        sd_pull_attributes(in, SD_OF_RESOURCE);
        return;
    }
    SD_EACH_MEMBER (key, json) {
        if (SD_IS(key, "serviceName") || SD_IS(key, "service_name"))
            in->draft.resource.service = sd_intern_chars(sd_pull_text(json));
        else if (SD_IS(key, "attributes") || SD_IS(key, "tags") || SD_IS(key, "tag"))
            sd_pull_attributes(in, SD_OF_RESOURCE);
        else if (SD_IS(key, "ipv4") || SD_IS(key, "ipv6"))
            sd_draft_attribute(&in->draft, SD_OF_RESOURCE, SD_CHARS("ip"), sd_pull_text(json));
        else if (memchr(key.at, '.', key.length)) /* the Python SDK once had no wrapper */
            sd_draft_attribute(&in->draft, SD_OF_RESOURCE, key, sd_pull_text(json));
        else
            sd_pull_skip(json);
    }
}

bool sd_pull_within(struct sd_span_json *in, struct sd_chars text,
                    void (*read)(struct sd_span_json *))
{
    struct sd_json_in outer = in->json;
    sd_json_in_open_memory(&in->json, text.at, text.length);
    read(in);
    bool ok = sd_json_in_close(&in->json, SD_UNREPORTED);
    in->json = outer;
    return ok;
}

uint32_t sd_pull_shared_resource(struct sd_span_json *in)
{
    struct sd_chars raw = sd_pull_raw(&in->json);
    if (in->json.failed)
        return 0;
    uint32_t *row = sd_map_slot(&in->resources, sd_hash(raw.at, raw.length), raw.length);
    if (*row == SD_NONE) {
        if (!sd_pull_within(in, raw, sd_pull_resource))
            sd_pull_fail(&in->json, "bad JSON in the resource that ends here");
        *row = sd_draft_end_resource(&in->draft);
    }
    return *row;
}

void sd_span_json_add(struct sd_span_json *in)
{
    const char *fault = NULL;
    if (in->json.failed)
        sd_draft_discard(&in->draft);
    else
        fault = sd_draft_add(&in->draft);
    if (fault)
        sd_pull_fail(&in->json, "%s", fault);
}
