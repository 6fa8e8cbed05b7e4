#include "formats/spans/otlp_write.h"
#include "core/trace/weight.h"
#include "formats/spans/draft.h"
#include <inttypes.h>

enum { STATUS_OK = 1, STATUS_ERROR = 2 };

struct writer {
    FILE *out;
    const struct sd_spans *spans;
    sd_notes quoted; /* each string as JSON, made once */
    struct sd_map quoted_rows;
    int64_t shift_ns;
    bool outlasts_spans; /* the recording does */
    bool list_begun;
};

/* The attributes of a span or a resource, with the pieces of original.h among them. */
struct attributes {
    const struct sd_attribute *at;
    uint32_t count;
};

static const char *quoted(struct writer *writer, sd_str text)
{
    uint32_t *row = sd_map_slot(&writer->quoted_rows, text, 0);
    if (*row == SD_NONE) {
        SD_SCOPED sd_buffer string = {0};
        sd_append_quoted(&string, (struct sd_chars){sd_text(text), sd_text_length(text)});
        *row = (uint32_t)writer->quoted.count;
        SD_PUSH(writer->quoted, sd_strdup(sd_buffer_text(&string)));
    }
    return writer->quoted.at[*row];
}

static struct attributes attributes_of(const struct sd_spans *spans, uint32_t row)
{
    uint32_t count = spans->attribute_count[row];
    return (struct attributes){count ? spans->attributes.at + spans->first_attribute[row] : NULL,
                               count};
}

/* The JSON of this kind of piece, if that is what lies at this place; else NULL. */
static const char *piece_at(struct attributes list, uint32_t place, enum sd_original_piece letter)
{
    const char *text =
        place < list.count && !list.at[place].key ? sd_text(list.at[place].value) : "";
    return *text == (char)letter ? text + 1 : NULL;
}

/* The place of the last attribute with this key, or SD_NONE. */
static uint32_t place_of(struct attributes list, const char *key)
{
    sd_str wanted = sd_intern_text(key);
    for (uint32_t place = list.count; place-- > 0;)
        if (list.at[place].key == wanted)
            return place;
    return SD_NONE;
}

static sd_str value_of(struct attributes list, const char *key)
{
    uint32_t place = place_of(list, key);
    return place == SD_NONE ? 0 : list.at[place].value;
}

static void begin_attribute(struct writer *writer, sd_str key)
{
    fprintf(writer->out, "%s{\"key\":%s,\"value\":", writer->list_begun ? "," : "",
            quoted(writer, key));
    writer->list_begun = true;
}

static void write_text(struct writer *writer, sd_str key, sd_str value)
{
    begin_attribute(writer, key);
    fprintf(writer->out, "{\"stringValue\":%s}}", quoted(writer, value));
}

static void write_integer(struct writer *writer, const char *key, int64_t value)
{
    if (!value)
        return;
    begin_attribute(writer, sd_intern_text(key));
    fprintf(writer->out, "{\"intValue\":\"%" PRId64 "\"}}", value);
}

static void write_mark(struct writer *writer, const char *key, bool set)
{
    if (!set)
        return;
    begin_attribute(writer, sd_intern_text(key));
    fputs("{\"boolValue\":true}}", writer->out);
}

/* These keys are integers in OpenTelemetry's conventions. */
static bool is_integer_key(const char *key)
{
    static const char *const endings[] = {".status_code",    ".port",         ".size",
                                          "_content_length", ".resend_count", ".message_count",
                                          ".returned_rows",  ".lineno",       ".line.number",
                                          ".parent_pid",     ".kafka.offset", ".exit.code"};
    size_t length = strlen(key);
    for (size_t i = 0; i < SD_LENGTH(endings); i++)
        if (length > strlen(endings[i]) && !strcmp(key + length - strlen(endings[i]), endings[i]))
            return true;
    return false;
}

/* A value is given a type only if it reads back as the same text. */
static void write_untyped(struct writer *writer, struct sd_attribute attribute)
{
    const char *key = sd_text(attribute.key), *value = sd_text(attribute.value);
    int64_t number;
    if (is_integer_key(key) && sd_parse_decimal(value, strlen(value), 0, &number) &&
        !strcmp(sd_label_of("%" PRId64, number).text, value)) {
        begin_attribute(writer, attribute.key);
        fprintf(writer->out, "{\"intValue\":\"%s\"}}", value);
    } else if (!strcmp(key, "error") && !strcmp(value, "true")) {
        write_mark(writer, key, true);
    } else {
        write_text(writer, attribute.key, attribute.value);
    }
}

/* Readers keep a link as the attribute link=TRACE:SPAN. Returns the trace id's length, or 0. */
static size_t link_trace_length(struct sd_attribute attribute)
{
    static const char hex[] = "0123456789abcdef";
    const char *value = sd_text(attribute.value);
    size_t length = strcmp(sd_text(attribute.key), "link") ? 0 : strspn(value, hex);
    bool is_link = (length == 16 || length == 32) && value[length] == ':' &&
                   strspn(value + length + 1, hex) == 16 && !value[length + 17];
    return is_link ? length : 0;
}

/* Opens a list with these attributes, less links and those at the places left out. */
static void begin_attributes(struct writer *writer, struct attributes list,
                             const uint32_t left_out[3])
{
    fputs("\"attributes\":[", writer->out);
    writer->list_begun = false;
    for (uint32_t i = 0; i < list.count; i++) {
        const char *typed = piece_at(list, i + 1, SD_ORIGINAL_VALUE);
        if (!list.at[i].key || i == left_out[0] || i == left_out[1] || i == left_out[2])
            continue;
        if (typed) {
            begin_attribute(writer, list.at[i].key);
            fprintf(writer->out, "%s}", typed);
        } else if (!link_trace_length(list.at[i])) {
            write_untyped(writer, list.at[i]);
        }
    }
}

static sd_str number_text(int32_t number)
{
    return number ? sd_intern_text(sd_label_of("%" PRId32, number).text) : 0;
}

/* The model may know better than the attributes, as when a tracer saw the process. */
static void write_resource(struct writer *writer, const struct sd_resource *resource)
{
    static const char *const keys[] = {"service.name", "host.name", "process.pid"};
    const sd_str known[] = {resource->service, resource->host, number_text(resource->pid)};
    uint32_t count = resource->attribute_count, outdated[3];
    struct attributes list = {
        count ? writer->spans->resource_attributes.at + resource->first_attribute : NULL, count};
    bool to_write[3];
    for (size_t i = 0; i < 3; i++) {
        to_write[i] = known[i] && known[i] != value_of(list, keys[i]);
        outdated[i] = to_write[i] ? place_of(list, keys[i]) : SD_NONE;
    }
    fputs("\"resource\":{", writer->out);
    begin_attributes(writer, list, outdated);
    for (size_t i = 0; i < 2; i++)
        if (to_write[i])
            write_text(writer, sd_intern_text(keys[i]), known[i]);
    write_integer(writer, keys[2], to_write[2] ? resource->pid : 0);
    fputs("]}", writer->out);
}

static void write_events(struct writer *writer, uint32_t row)
{
    const struct sd_span_event *events;
    size_t count = sd_span_events(writer->spans, row, &events);
    for (size_t i = 0; i < count; i++) {
        sd_str original = sd_map_get(&writer->spans->event_originals, events[i].text, 0);
        fprintf(writer->out, "%s{\"timeUnixNano\":\"%" PRId64 "\"", i ? "," : ",\"events\":[",
                events[i].time_ns + writer->shift_ns);
        if (original == SD_NONE)
            fprintf(writer->out, ",\"name\":%s}", quoted(writer, events[i].text));
        else
            fprintf(writer->out, "%s}", sd_text(original));
    }
    if (count)
        fputc(']', writer->out);
}

static void write_links(struct writer *writer, struct attributes list)
{
    size_t written = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        const char *ids = sd_text(list.at[i].value),
                   *more = piece_at(list, i + 1, SD_ORIGINAL_LINK);
        int length = (int)link_trace_length(list.at[i]);
        if (length && !piece_at(list, i + 1, SD_ORIGINAL_VALUE))
            fprintf(writer->out, "%s{\"traceId\":\"%.*s%.*s\",\"spanId\":\"%s\"%s}",
                    written++ ? "," : ",\"links\":[", 32 - length, "0000000000000000", length, ids,
                    ids + length + 1, more ? more : "");
    }
    if (written)
        fputc(']', writer->out);
}

/* A thread.id that is not the span's thread is the runtime's own number. */
static void write_thread(struct writer *writer, struct attributes list, int32_t tid)
{
    sd_str stated = tid ? value_of(list, "thread.id") : 0, known = number_text(tid);
    if (stated != known && (!stated || value_of(list, "os.thread.id") != known))
        write_integer(writer, stated ? "os.thread.id" : "thread.id", tid);
}

/* What OTLP has no field for. draft.c reads these. */
static void write_marks(struct writer *writer, uint32_t row)
{
    const struct sd_spans *spans = writer->spans;
    uint16_t flags = spans->flags[row];
    write_mark(writer, "spandiff.partial", flags & SD_SPAN_PARTIAL);
    write_mark(writer, "spandiff.unfinished", flags & SD_SPAN_UNFINISHED);
    write_mark(writer, "spandiff.follows_from", flags & SD_SPAN_FOLLOWS);
    write_mark(writer, "spandiff.clock_corrected", flags & SD_SPAN_SHIFTED);
    if (row && !(flags & SD_SPAN_UNFINISHED))
        return;
    if (spans->stopped_ns)
        write_integer(writer, "spandiff.tracer_stopped", spans->stopped_ns + writer->shift_ns);
    if (writer->outlasts_spans)
        write_integer(writer, "spandiff.recording_end", spans->recording_end_ns + writer->shift_ns);
}

static void write_numbers(struct writer *writer, struct attributes list, uint16_t flags)
{
    bool has_flags = false;
    for (uint32_t i = 0; i < list.count; i++) {
        const char *members = piece_at(list, i, SD_ORIGINAL_MEMBERS);
        has_flags |= members && strstr(members, "flags");
        fputs(members ? members : "", writer->out);
    }
    if (!has_flags && flags & (SD_SPAN_REMOTE_PARENT | SD_SPAN_LOCAL_PARENT))
        fprintf(writer->out, ",\"flags\":%d",
                SD_OTLP_KNOWS_REMOTE | (flags & SD_SPAN_REMOTE_PARENT ? SD_OTLP_REMOTE : 0));
}

static void write_status(struct writer *writer, uint16_t flags, sd_str message)
{
    int code = flags & SD_SPAN_ERROR ? STATUS_ERROR : flags & SD_SPAN_OK ? STATUS_OK : 0;
    if (message)
        fprintf(writer->out, ",\"status\":{\"message\":%s,\"code\":%d}", quoted(writer, message),
                code);
    else if (code)
        fprintf(writer->out, ",\"status\":{\"code\":%d}", code);
}

static void write_span(struct writer *writer, uint32_t row)
{
    const struct sd_spans *spans = writer->spans;
    struct sd_trace_id trace = spans->trace_ids.at[spans->trace[row]];
    struct attributes list = attributes_of(spans, row);
    const uint32_t fields[] = {place_of(list, SD_TRACE_STATE_KEY),
                               place_of(list, "otel.status_description"), SD_NONE};
    FILE *out = writer->out;
    fprintf(out, "{\"traceId\":\"%016" PRIx64 "%016" PRIx64 "\",\"spanId\":\"%016" PRIx64 "\",",
            trace.high, trace.low, spans->id[row]);
    if (fields[0] != SD_NONE)
        fprintf(out, "\"traceState\":%s,", quoted(writer, list.at[fields[0]].value));
    if (spans->parent_id[row])
        fprintf(out, "\"parentSpanId\":\"%016" PRIx64 "\",", spans->parent_id[row]);
    fprintf(out,
            "\"name\":%s,\"kind\":%d,\"startTimeUnixNano\":\"%" PRId64
            "\",\"endTimeUnixNano\":\"%" PRId64 "\",",
            quoted(writer, spans->name[row]), spans->kind[row],
            spans->start_ns[row] + writer->shift_ns, sd_span_end(spans, row) + writer->shift_ns);
    begin_attributes(writer, list, fields);
    write_thread(writer, list, spans->tid[row]);
    write_marks(writer, row);
    fputc(']', out);
    write_numbers(writer, list, spans->flags[row]);
    write_events(writer, row);
    write_links(writer, list);
    write_status(writer, spans->flags[row], fields[1] == SD_NONE ? 0 : list.at[fields[1]].value);
    fputc('}', out);
}

/* Its members, each after a comma; or "". */
static const char *scope_of(const struct sd_spans *spans, uint32_t row)
{
    struct attributes list = attributes_of(spans, row);
    const char *members = piece_at(list, list.count - 1, SD_ORIGINAL_SCOPE);
    return members ? members : "";
}

static int by_scope(const void *left, const void *right, void *spans)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = strcmp(scope_of(spans, a), scope_of(spans, b));
    return order ? order : SD_ORDER(a, b);
}

static void write_scopes(struct writer *writer, sd_rows *rows)
{
    const char *previous = NULL;
    SD_SORT(*rows, by_scope, (void *)writer->spans);
    fputs(",\"scopeSpans\":[", writer->out);
    SD_EACH (row, *rows) {
        const char *scope = scope_of(writer->spans, *row);
        if (previous && !strcmp(scope, previous)) {
            fputc(',', writer->out);
        } else {
            fputs(previous ? "]},{" : "{", writer->out);
            if (*scope)
                fprintf(writer->out, "\"scope\":{%s},", scope + 1);
            fputs("\"spans\":[", writer->out);
        }
        write_span(writer, *row);
        previous = scope;
    }
    fputs("]}]", writer->out);
}

/* Resources are numbered as they arrived, which varies; they are written as first used. */
static sd_rows *rows_by_resource(const struct sd_spans *spans, sd_rows *resources)
{
    sd_rows *rows = SD_NEW(sd_rows, spans->resources.count);
    for (uint32_t row = 0; row < spans->count; row++) {
        if (!rows[spans->resource[row]].count)
            SD_PUSH(*resources, spans->resource[row]);
        SD_PUSH(rows[spans->resource[row]], row);
    }
    return rows;
}

static bool outlasts_spans(const struct sd_spans *spans)
{
    for (uint32_t row = 0; row < spans->count; row++)
        if (sd_span_end(spans, row) >= spans->recording_end_ns)
            return false;
    return true;
}

/* OTLP's times are unsigned, and 0 means "not set". */
static int64_t shift_needed(const struct sd_spans *spans)
{
    int64_t earliest = 1;
    for (uint32_t row = 0; row < spans->count; row++)
        earliest = SD_MIN(earliest, spans->start_ns[row]);
    return 1 - earliest;
}

int64_t sd_write_otlp(FILE *out, const struct sd_spans *spans)
{
    struct writer writer = {.out = out,
                            .spans = spans,
                            .shift_ns = shift_needed(spans),
                            .outlasts_spans = outlasts_spans(spans)};
    SD_SCOPED sd_rows resources = {0}, *rows = rows_by_resource(spans, &resources);
    fputs(SD_OTLP_OPENING, out);
    SD_EACH (resource, resources) {
        fputs(resource == resources.at ? "{" : ",{", out);
        write_resource(&writer, &spans->resources.at[*resource]);
        write_scopes(&writer, &rows[*resource]);
        fputc('}', out);
        SD_FREE(rows[*resource]);
    }
    fputs("]}\n", out);
    sd_notes_free(&writer.quoted);
    sd_map_free(&writer.quoted_rows);
    return writer.shift_ns;
}
