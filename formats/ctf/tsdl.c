/* TSDL's top-level blocks: trace, env, clock, stream and event. */
#include "formats/ctf/tsdl.h"
#include "core/base/timestamp.h"
#include <inttypes.h>

/* `key = value;` or `key := type;` */
struct entry {
    sd_str key;
    struct sd_tsdl_value value;
    struct sd_ctf_field *type;
};

/* CTF 1.8 tells a field's meaning by its name and scope. */
static const struct {
    const char *name;
    enum sd_ctf_scope scope;
    enum sd_ctf_role role;
} roles[] = {
    {"magic", SD_CTF_PACKET_HEADER, SD_CTF_MAGIC},
    {"stream_id", SD_CTF_PACKET_HEADER, SD_CTF_STREAM_CLASS},
    {"stream_instance_id", SD_CTF_PACKET_HEADER, SD_CTF_STREAM_ID},
    {"packet_size", SD_CTF_PACKET_CONTEXT, SD_CTF_PACKET_BITS},
    {"content_size", SD_CTF_PACKET_CONTEXT, SD_CTF_CONTENT_BITS},
    {"timestamp_begin", SD_CTF_PACKET_CONTEXT, SD_CTF_CLOCK},
    {"timestamp_end", SD_CTF_PACKET_CONTEXT, SD_CTF_END_CLOCK},
    {"events_discarded", SD_CTF_PACKET_CONTEXT, SD_CTF_DISCARDED},
    {"packet_seq_num", SD_CTF_PACKET_CONTEXT, SD_CTF_SEQUENCE},
    {"cpu_id", SD_CTF_PACKET_CONTEXT, SD_CTF_CPU},
    {"id", SD_CTF_EVENT_HEADER, SD_CTF_EVENT_ID},
    {"timestamp", SD_CTF_EVENT_HEADER, SD_CTF_CLOCK},
};

/* Returns the name of the clock that the fields use, if any. */
static sd_str assign_roles(struct sd_ctf_field *field, enum sd_ctf_scope scope, int depth)
{
    if (field->kind == SD_CTF_INTEGER) {
        if (field->clock && scope == SD_CTF_EVENT_HEADER)
            field->role = SD_CTF_CLOCK;
        for (size_t i = 0; i < SD_LENGTH(roles); i++)
            if (roles[i].scope == scope && sd_tsdl_named(field->name, roles[i].name))
                field->role = roles[i].role;
    }
    sd_str clock = field->clock;
    if (field->kind == SD_CTF_ARRAY || depth > SD_CTF_MAX_DEPTH)
        return clock;
    for (struct sd_ctf_field *child = field->child; child; child = child->next) {
        sd_str inner = assign_roles(child, scope, depth + 1);
        clock = clock ? clock : inner;
    }
    return clock;
}

static void set_in_trace(struct sd_tsdl *parser, const struct entry *entry)
{
    struct sd_ctf_schema *schema = parser->schema;
    if (sd_tsdl_named(entry->key, "uuid")) {
        schema->uuid = entry->value.text;
    } else if (sd_tsdl_named(entry->key, "byte_order")) {
        schema->big_endian = sd_tsdl_order(parser, entry->value) == SD_CTF_BIG;
    } else if (entry->type && sd_tsdl_named(entry->key, "packet.header")) {
        schema->packet_header = entry->type;
        assign_roles(entry->type, SD_CTF_PACKET_HEADER, 0);
    }
}

static void set_in_environment(struct sd_tsdl *parser, const struct entry *entry)
{
    struct sd_ctf_variable variable = {entry->key, entry->value.text};
    if (entry->value.is_number)
        variable.value = sd_intern_text(sd_lasting("%" PRId64, (int64_t)entry->value.number));
    SD_PUSH(parser->schema->environment, variable);
}

static void set_in_clock(struct sd_tsdl *parser, const struct entry *entry)
{
    struct sd_ctf_clock *clock = &SD_LAST(parser->schema->clocks);
    if (sd_tsdl_named(entry->key, "name"))
        clock->name = entry->value.text;
    else if (sd_tsdl_named(entry->key, "freq"))
        clock->frequency = entry->value.number;
    else if (sd_tsdl_named(entry->key, "offset_s"))
        clock->offset_seconds = (int64_t)entry->value.number;
    else if (sd_tsdl_named(entry->key, "offset"))
        clock->offset_cycles = (int64_t)entry->value.number;
}

static void set_in_stream(struct sd_tsdl *parser, const struct entry *entry)
{
    struct sd_ctf_stream_class *stream = &SD_LAST(parser->schema->streams);
    sd_str clock = 0;
    if (sd_tsdl_named(entry->key, "id")) {
        stream->id = entry->value.number;
    } else if (entry->type && sd_tsdl_named(entry->key, "packet.context")) {
        stream->packet_context = entry->type;
        clock = assign_roles(entry->type, SD_CTF_PACKET_CONTEXT, 0);
    } else if (entry->type && sd_tsdl_named(entry->key, "event.header")) {
        stream->event_header = entry->type;
        clock = assign_roles(entry->type, SD_CTF_EVENT_HEADER, 0);
    } else if (sd_tsdl_named(entry->key, "event.context")) {
        stream->common_context = entry->type;
    }
    if (clock)
        stream->clock_name = clock;
}

static void set_in_event(struct sd_tsdl *parser, const struct entry *entry)
{
    struct sd_ctf_event_class *event = &SD_LAST(parser->schema->events);
    if (sd_tsdl_named(entry->key, "name")) {
        event->name = entry->value.text;
    } else if (sd_tsdl_named(entry->key, "id")) {
        event->id = entry->value.number;
    } else if (sd_tsdl_named(entry->key, "stream_id")) {
        event->stream_id = entry->value.number;
        event->names_stream = true;
    } else if (sd_tsdl_named(entry->key, "context")) {
        event->context = entry->type;
    } else if (sd_tsdl_named(entry->key, "fields")) {
        event->payload = entry->type;
    }
}

/* `set` is NULL for a block that says nothing of use. */
static void parse_block(struct sd_tsdl *parser, void (*set)(struct sd_tsdl *, const struct entry *))
{
    size_t outer_aliases = parser->aliases.count;
    sd_tsdl_expect(parser, "{");
    for (; sd_tsdl_in_block(parser); sd_tsdl_expect(parser, ";")) {
        if (sd_tsdl_alias(parser))
            continue;
        if (sd_tsdl_is(parser, "struct") || sd_tsdl_is(parser, "variant") ||
            sd_tsdl_is(parser, "enum")) {
            sd_tsdl_type(parser);
            continue;
        }
        struct entry entry = {.key = sd_tsdl_dotted(parser)};
        if (sd_tsdl_accept(parser, ":=")) {
            entry.type = sd_tsdl_type(parser);
        } else {
            sd_tsdl_expect(parser, "=");
            entry.value = sd_tsdl_value(parser);
        }
        if (set && !parser->failed)
            set(parser, &entry);
    }
    sd_tsdl_leave_block(parser, outer_aliases);
}

static void parse_statement(struct sd_tsdl *parser)
{
    struct sd_ctf_schema *schema = parser->schema;
    if (sd_tsdl_accept(parser, "event")) {
        SD_PUSH(schema->events, (struct sd_ctf_event_class){0});
        parse_block(parser, set_in_event);
    } else if (sd_tsdl_accept(parser, "stream")) {
        SD_PUSH(schema->streams, (struct sd_ctf_stream_class){0});
        parse_block(parser, set_in_stream);
    } else if (sd_tsdl_accept(parser, "clock")) {
        SD_PUSH(schema->clocks, (struct sd_ctf_clock){.frequency = SD_SECOND});
        parse_block(parser, set_in_clock);
    } else if (sd_tsdl_accept(parser, "trace")) {
        parse_block(parser, set_in_trace);
    } else if (sd_tsdl_accept(parser, "env")) {
        parse_block(parser, set_in_environment);
    } else if (sd_tsdl_accept(parser, "callsite")) {
        parse_block(parser, NULL);
    } else if (!sd_tsdl_alias(parser)) {
        sd_tsdl_type(parser);
    }
    sd_tsdl_expect(parser, ";");
}

bool sd_ctf_parse_tsdl(struct sd_ctf_schema *schema, const char *text, size_t length,
                       struct sd_error *err)
{
    struct sd_tsdl parser = {
        .at = text, .end = text + length, .line = 1, .err = err, .schema = schema};
    sd_tsdl_advance(&parser);
    while (parser.token != SD_TSDL_END)
        parse_statement(&parser);
    SD_FREE(parser.aliases);
    SD_FREE(parser.scratch);
    sd_map_free(&parser.alias_rows);
    return !parser.failed;
}
