/* The metadata of CTF 2: JSON fragments, each after a record separator. The spellings of the
 * release candidates are read too, since converters wrote them. */
#include "core/base/timestamp.h"
#include "formats/ctf/json_types.h"
#include <inttypes.h>
#include <string.h>

static uint64_t number_in(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static bool read_scope(struct sd_ctf_json *parser, const json_t *fragment, const char *key,
                       struct sd_ctf_field **root)
{
    json_t *type = json_object_get(fragment, key);
    return !type || (*root = sd_ctf_json_type(parser, type, 0));
}

static bool read_preamble(struct sd_ctf_json *parser, json_t *fragment)
{
    if (number_in(fragment, "version") != 2)
        return sd_fail(parser->err, "this is not version 2 of CTF");
    void *extension = json_object_iter(json_object_get(fragment, "extensions"));
    if (extension)
        return sd_fail(parser->err, "the trace needs the extension \"%s\"",
                       json_object_iter_key(extension));
    const json_t *uuid = json_object_get(fragment, "uuid");
    SD_SCOPED sd_buffer text = {0};
    for (size_t i = 0; i < json_array_size(uuid); i++)
        sd_append_format(&text, "%02x", (uint8_t)json_integer_value(json_array_get(uuid, i)));
    parser->schema->uuid = sd_intern_text(sd_buffer_text(&text));
    return true;
}

static bool read_alias(struct sd_ctf_json *parser, json_t *fragment)
{
    struct sd_ctf_field *type =
        sd_ctf_json_type(parser, json_object_get(fragment, "field-class"), 0);
    if (!type)
        return false;
    *sd_map_slot(&parser->alias_rows, sd_ctf_json_text(fragment, "name"), 0) =
        (uint32_t)parser->aliases.count;
    SD_PUSH(parser->aliases, type);
    return true;
}

static bool read_trace(struct sd_ctf_json *parser, json_t *fragment)
{
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(fragment, "environment"), key, value) {
        struct sd_label number = sd_label_of("%" PRId64, (int64_t)json_integer_value(value));
        const char *text = json_is_string(value) ? json_string_value(value) : number.text;
        SD_PUSH(parser->schema->environment,
                (struct sd_ctf_variable){sd_intern_text(key), sd_intern_text(text)});
    }
    return read_scope(parser, fragment, "packet-header-field-class",
                      &parser->schema->packet_header);
}

static bool read_clock(struct sd_ctf_json *parser, json_t *fragment)
{
    const json_t *offset = json_object_get(fragment, "offset-from-origin");
    if (!offset)
        offset = json_object_get(fragment, "offset");
    sd_str id = sd_ctf_json_text(fragment, "id");
    struct sd_ctf_clock clock = {
        .name = id ? id : sd_ctf_json_text(fragment, "name"),
        .frequency = number_in(fragment, "frequency"),
        .offset_seconds = (int64_t)number_in(offset, "seconds"),
        .offset_cycles = (int64_t)number_in(offset, "cycles"),
    };
    SD_PUSH(parser->schema->clocks, clock);
    return true;
}

static bool read_stream(struct sd_ctf_json *parser, json_t *fragment)
{
    struct sd_ctf_stream_class stream = {
        .id = number_in(fragment, "id"),
        .clock_name = sd_ctf_json_text(fragment, "default-clock-class-id"),
    };
    if (!stream.clock_name)
        stream.clock_name = sd_ctf_json_text(fragment, "default-clock-class-name");
    if (!read_scope(parser, fragment, "packet-context-field-class", &stream.packet_context) ||
        !read_scope(parser, fragment, "event-record-header-field-class", &stream.event_header) ||
        !read_scope(parser, fragment, "event-record-common-context-field-class",
                    &stream.common_context))
        return false;
    /* CTF 2 has no role for the CPU, but LTTng keeps the name. */
    struct sd_ctf_field *member = stream.packet_context ? stream.packet_context->child : NULL;
    for (; member; member = member->next)
        if (member->kind == SD_CTF_INTEGER && !strcmp(sd_text(member->name), "cpu_id"))
            member->role = SD_CTF_CPU;
    SD_PUSH(parser->schema->streams, stream);
    return true;
}

static bool read_event(struct sd_ctf_json *parser, json_t *fragment)
{
    struct sd_ctf_event_class event = {
        .id = number_in(fragment, "id"),
        .stream_id = number_in(fragment, "data-stream-class-id"),
        .names_stream = true,
        .name = sd_ctf_json_text(fragment, "name"),
    };
    if (!read_scope(parser, fragment, "specific-context-field-class", &event.context) ||
        !read_scope(parser, fragment, "payload-field-class", &event.payload))
        return false;
    SD_PUSH(parser->schema->events, event);
    return true;
}

static bool read_fragment(struct sd_ctf_json *parser, json_t *fragment)
{
    static const struct {
        const char *type;
        bool (*read)(struct sd_ctf_json *parser, json_t *fragment);
    } kinds[] = {
        {"preamble", read_preamble},        {"field-class-alias", read_alias},
        {"trace-class", read_trace},        {"clock-class", read_clock},
        {"data-stream-class", read_stream}, {"event-record-class", read_event},
    };
    const char *type = sd_text(sd_ctf_json_text(fragment, "type"));
    for (size_t i = 0; i < SD_LENGTH(kinds); i++)
        if (!strcmp(type, kinds[i].type))
            return kinds[i].read(parser, fragment);
    return sd_fail(parser->err, "\"%s\" is no type of fragment", type);
}

/* jansson refuses integers from 2^63 on, which ranges have. This copies a fragment with each of
 * them as the negative number of the same bits. */
static void wrap_large_numbers(const char *text, size_t length, sd_buffer *out)
{
    bool in_string = false;
    for (size_t at = 0, end; at < length; at = end) {
        uint64_t number = 0;
        bool fits = true;
        for (end = at; !in_string && end < length && text[end] >= '0' && text[end] <= '9'; end++)
            fits &= !__builtin_mul_overflow(number, 10, &number) &&
                    !__builtin_add_overflow(number, text[end] - '0', &number);
        if (end == at) {
            in_string ^= text[at] == '"';
            end = SD_MIN(at + (text[at] == '\\' ? 2 : 1), length);
        }
        if (fits && number > INT64_MAX && !(at && strchr("-.", text[at - 1])))
            sd_append_format(out, "%" PRId64, (int64_t)number);
        else
            sd_append(out, text + at, end - at);
    }
}

static bool parse_fragment(struct sd_ctf_json *parser, const char *text, size_t length,
                           uint64_t line)
{
    SD_SCOPED sd_buffer wrapped = {0};
    wrap_large_numbers(text, length, &wrapped);
    json_error_t fault;
    json_auto_t *fragment = json_loadb(sd_buffer_text(&wrapped), wrapped.count, 0, &fault);
    if (!fragment)
        return sd_fail_line(parser->err, line + (uint64_t)SD_MAX(fault.line, 1) - 1, "%s",
                            fault.text);
    if (read_fragment(parser, fragment))
        return true;
    struct sd_error placeless = *parser->err;
    return sd_fail_line(parser->err, line, "%s", placeless.cause);
}

bool sd_ctf_parse_json(struct sd_ctf_schema *schema, const char *text, size_t length,
                       struct sd_error *err)
{
    struct sd_ctf_json parser = {.schema = schema, .err = err};
    bool ok = true;
    uint64_t line = 1;
    for (size_t start = 1, end; ok && start < length; start = end + 1) {
        uint64_t first_line = line;
        bool blank = true;
        for (end = start; end < length && text[end] != SD_CTF_RECORD_SEPARATOR; end++) {
            line += text[end] == '\n';
            blank &= (unsigned char)text[end] <= ' ';
        }
        ok = blank || parse_fragment(&parser, text + start, end - start, first_line);
    }
    SD_FREE(parser.aliases);
    sd_map_free(&parser.alias_rows);
    return ok;
}
