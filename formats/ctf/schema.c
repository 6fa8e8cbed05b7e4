#include "formats/ctf/schema.h"
#include "core/base/timestamp.h"
#include "core/trace/spans.h"
#include <inttypes.h>
#include <string.h>

struct sd_ctf_field *sd_ctf_field_new(struct sd_ctf_schema *schema, enum sd_ctf_kind kind)
{
    if (schema->fields.count >= SD_CTF_MAX_FIELDS)
        return NULL;
    struct sd_ctf_field *field = SD_NEW(struct sd_ctf_field, 1);
    field->kind = kind;
    field->align = kind == SD_CTF_STRING || kind == SD_CTF_VARINT ? 8 : 1;
    field->base = 10;
    SD_PUSH(schema->fields, field);
    return field;
}

static struct sd_ctf_field *copy_field(struct sd_ctf_schema *schema,
                                       const struct sd_ctf_field *field, int depth)
{
    struct sd_ctf_field *copy = sd_ctf_field_new(schema, field->kind);
    if (!copy || depth > SD_CTF_MAX_DEPTH)
        return NULL;
    *copy = *field;
    copy->next = NULL;
    struct sd_ctf_field **link = &copy->child;
    for (const struct sd_ctf_field *child = field->child; child; child = child->next) {
        *link = copy_field(schema, child, depth + 1);
        if (!*link)
            return NULL;
        link = &(*link)->next;
    }
    return copy;
}

struct sd_ctf_field *sd_ctf_field_copy(struct sd_ctf_schema *schema,
                                       const struct sd_ctf_field *field)
{
    return copy_field(schema, field, 0);
}

bool sd_ctf_valid_align(uint64_t bits)
{
    return bits && bits <= SD_CTF_MAX_ALIGN && !(bits & (bits - 1));
}

int64_t sd_ctf_clock_ns(const struct sd_ctf_clock *clock, uint64_t cycles)
{
    /* Whole seconds apart from the rest, which keeps every usual clock exact. */
    int64_t frequency = (int64_t)clock->frequency;
    int64_t rest = (int64_t)(cycles % clock->frequency) + clock->offset_cycles % frequency;
    int64_t seconds, ns;
    if (__builtin_add_overflow(cycles / clock->frequency, clock->offset_seconds, &seconds) ||
        __builtin_add_overflow(seconds, clock->offset_cycles / frequency, &seconds))
        return SD_MAX_TIME;
    if (__builtin_mul_overflow(rest, SD_SECOND, &ns))
        ns = (int64_t)((double)rest / (double)frequency * 1e9);
    else
        ns /= frequency;
    const int64_t limit = SD_MAX_TIME / SD_SECOND - 2;
    if (seconds > limit || seconds < -limit)
        return seconds < 0 ? -SD_MAX_TIME : SD_MAX_TIME;
    return seconds * SD_SECOND + ns;
}

/* Real metadata needs a few steps a field; this bounds what made-up metadata can ask for. */
#define MAX_STEPS 20000000

struct resolver {
    struct sd_ctf_schema *schema;
    struct sd_ctf_field *roots[SD_CTF_SCOPES];
    enum sd_ctf_scope scope;
    struct sd_ctf_field *enclosing[SD_CTF_MAX_DEPTH + 1]; /* structures, outermost first */
    uint32_t enclosing_count;
    uint64_t steps;
    struct sd_error *err;
};

/* Makes what `names` leads to from `at` the source of `user`. A path through a variant leads to a
 * field in each option, and these share a slot. */
static void follow(struct resolver *resolver, struct sd_ctf_field *user, struct sd_ctf_field *at,
                   const sd_str *names, uint32_t count, int depth)
{
    if (!at || depth > SD_CTF_MAX_DEPTH)
        return;
    if (at->kind == SD_CTF_INTEGER || at->kind == SD_CTF_VARINT) {
        if (count)
            return;
        if (!at->slot)
            at->slot = user->source ? user->source->slot : resolver->schema->slot_count++;
        if (!user->source)
            user->source = at;
        return;
    }
    for (struct sd_ctf_field *child = at->child; child && child != user; child = child->next) {
        if (++resolver->steps > MAX_STEPS)
            return;
        if (count && at->kind != SD_CTF_ARRAY && child->name == names[0])
            follow(resolver, user, child, names + 1, count - 1, depth + 1);
        else if (at->kind != SD_CTF_STRUCT)
            follow(resolver, user, child, names, count, depth + 1);
    }
}

static bool find_source(struct resolver *resolver, struct sd_ctf_field *field)
{
    const struct sd_ctf_path *path = &field->path;
    const sd_str *names = resolver->schema->names.at + path->first;
    if (path->origin <= resolver->scope) {
        follow(resolver, field, resolver->roots[path->origin], names, path->count, 0);
    } else if (path->origin == SD_CTF_RELATIVE && path->up <= resolver->enclosing_count) {
        for (uint32_t i = resolver->enclosing_count - path->up; i-- && !field->source;)
            follow(resolver, field, resolver->enclosing[i], names, path->count, 0);
        for (uint32_t scope = resolver->scope; scope-- && !field->source;)
            follow(resolver, field, resolver->roots[scope], names, path->count, 0);
    }
    return field->source ||
           sd_fail(resolver->err, "\"%s\" depends on \"%s\", which is no earlier integer",
                   sd_text(field->name), sd_text(names[path->count - 1]));
}

static bool label_names(sd_str label, sd_str option)
{
    const char *text = sd_text(label);
    return label == option || (text[0] == '_' && !strcmp(text + 1, sd_text(option)));
}

/* In TSDL, the selector's labels name the options. */
static void choose_by_label(struct resolver *resolver, struct sd_ctf_field *variant)
{
    struct sd_ctf_schema *schema = resolver->schema;
    variant->first_range = (uint32_t)schema->ranges.count;
    for (uint32_t i = 0; i < variant->source->range_count; i++) {
        struct sd_ctf_range range = schema->ranges.at[variant->source->first_range + i];
        const struct sd_ctf_field *option = variant->child;
        for (range.option = 0; option && !label_names(range.label, option->name); range.option++)
            option = option->next;
        resolver->steps += range.option + 16;
        if (resolver->steps > MAX_STEPS)
            return;
        if (option) {
            SD_PUSH(schema->ranges, range);
            variant->range_count++;
        }
    }
}

static bool resolve(struct resolver *resolver, struct sd_ctf_field *field, int depth)
{
    if (depth > SD_CTF_MAX_DEPTH || resolver->steps > MAX_STEPS)
        return sd_fail(resolver->err, "the types are too deep or too many");
    if (field->order == SD_CTF_TRACE_ORDER)
        field->order = resolver->schema->big_endian ? SD_CTF_BIG : SD_CTF_LITTLE;
    if (field->path.count && !find_source(resolver, field))
        return false;
    if (field->kind == SD_CTF_VARIANT && !field->source)
        return sd_fail(resolver->err, "the variant \"%s\" has no selector", sd_text(field->name));
    if (field->kind == SD_CTF_VARIANT && !field->range_count)
        choose_by_label(resolver, field);
    if (field->kind == SD_CTF_STRUCT)
        resolver->enclosing[resolver->enclosing_count++] = field;
    for (struct sd_ctf_field *child = field->child; child; child = child->next) {
        if (!resolve(resolver, child, depth + 1))
            return false;
        if (field->kind != SD_CTF_VARIANT)
            field->align = SD_MAX(field->align, child->align);
    }
    if (field->kind == SD_CTF_STRUCT)
        resolver->enclosing_count--;
    return true;
}

static bool resolve_scope(struct resolver *resolver, enum sd_ctf_scope scope,
                          struct sd_ctf_field *root)
{
    resolver->scope = scope;
    resolver->roots[scope] = root;
    return !root || resolve(resolver, root, 0);
}

static bool finish_stream(struct resolver *resolver, uint32_t row)
{
    struct sd_ctf_schema *schema = resolver->schema;
    struct sd_ctf_stream_class *stream = &schema->streams.at[row];
    *sd_map_slot(&schema->stream_rows, stream->id, 0) = row;
    stream->clock = (struct sd_ctf_clock){.frequency = SD_SECOND};
    SD_EACH (clock, schema->clocks)
        if (clock->name == stream->clock_name || schema->clocks.count == 1)
            stream->clock = *clock;
    resolver->steps += schema->clocks.count;
    if (!stream->clock.frequency || stream->clock.frequency > (uint64_t)SD_MAX_TIME)
        return sd_fail(resolver->err, "the frequency of the clock \"%s\" is out of range",
                       sd_text(stream->clock.name));
    if (llabs(sd_ctf_clock_ns(&stream->clock, 0)) >= SD_MAX_TIME) {
        stream->clock.offset_seconds = stream->clock.offset_cycles = 0;
        schema->lost_origin = true;
    }
    return resolve_scope(resolver, SD_CTF_PACKET_CONTEXT, stream->packet_context) &&
           resolve_scope(resolver, SD_CTF_EVENT_HEADER, stream->event_header) &&
           resolve_scope(resolver, SD_CTF_COMMON_CONTEXT, stream->common_context);
}

static bool finish_event(struct resolver *resolver, uint32_t row)
{
    struct sd_ctf_schema *schema = resolver->schema;
    struct sd_ctf_event_class *event = &schema->events.at[row];
    if (!event->names_stream)
        event->stream_id = schema->streams.at[0].id;
    uint32_t stream_row = sd_map_get(&schema->stream_rows, event->stream_id, 0);
    if (stream_row == SD_NONE)
        return sd_fail(resolver->err, "the event \"%s\" is of stream %" PRIu64 ", which is unknown",
                       sd_text(event->name), event->stream_id);
    const struct sd_ctf_stream_class *stream = &schema->streams.at[stream_row];
    *sd_map_slot(&schema->event_rows, event->stream_id, event->id) = row;
    resolver->roots[SD_CTF_PACKET_CONTEXT] = stream->packet_context;
    resolver->roots[SD_CTF_EVENT_HEADER] = stream->event_header;
    resolver->roots[SD_CTF_COMMON_CONTEXT] = stream->common_context;
    return resolve_scope(resolver, SD_CTF_EVENT_CONTEXT, event->context) &&
           resolve_scope(resolver, SD_CTF_PAYLOAD, event->payload);
}

bool sd_ctf_schema_finish(struct sd_ctf_schema *schema, struct sd_error *err)
{
    struct resolver resolver = {.schema = schema, .err = err};
    schema->slot_count = SD_CTF_ROLES;
    if (!schema->streams.count)
        SD_PUSH(schema->streams, (struct sd_ctf_stream_class){0});
    bool ok = resolve_scope(&resolver, SD_CTF_PACKET_HEADER, schema->packet_header);
    for (uint32_t row = 0; ok && row < schema->streams.count; row++)
        ok = finish_stream(&resolver, row);
    for (uint32_t row = 0; ok && row < schema->events.count; row++)
        ok = finish_event(&resolver, row);
    return ok;
}

void sd_ctf_schema_free(struct sd_ctf_schema *schema)
{
    SD_EACH (field, schema->fields)
        free(*field);
    SD_FREE(schema->fields);
    SD_FREE(schema->environment);
    SD_FREE(schema->clocks);
    SD_FREE(schema->streams);
    SD_FREE(schema->events);
    SD_FREE(schema->ranges);
    SD_FREE(schema->names);
    sd_map_free(&schema->stream_rows);
    sd_map_free(&schema->event_rows);
    *schema = (struct sd_ctf_schema){0};
}
