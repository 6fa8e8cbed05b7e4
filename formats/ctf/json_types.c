#include "formats/ctf/json_types.h"
#include <string.h>

/* One field class being read. */
struct reading {
    struct sd_ctf_json *parser;
    json_t *type;
    struct sd_ctf_field *field;
    int depth;
};

sd_str sd_ctf_json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? sd_intern_text(text) : 0;
}

static const char *text_in(const struct reading *reading, const char *key)
{
    return sd_text(sd_ctf_json_text(reading->type, key));
}

static uint64_t number_in(const struct reading *reading, const char *key, uint64_t otherwise)
{
    const json_t *value = json_object_get(reading->type, key);
    return value ? (uint64_t)json_integer_value(value) : otherwise;
}

/* The place of a string among `names`, or `count`. */
static unsigned place_of(const json_t *string, const char *const *names, unsigned count)
{
    const char *text = json_is_string(string) ? json_string_value(string) : "";
    unsigned place = 0;
    while (place < count && (!names[place] || strcmp(names[place], text) != 0))
        place++;
    return place;
}

static struct sd_ctf_field *within_limits(struct sd_ctf_json *parser, struct sd_ctf_field *field)
{
    if (!field)
        sd_fail(parser->err, "the types are too deep or too many");
    return field;
}

static bool read_align(const struct reading *reading, const char *key)
{
    uint64_t bits = number_in(reading, key, 1);
    reading->field->align = (uint32_t)bits;
    return sd_ctf_valid_align(bits) ||
           sd_fail(reading->parser->err, "an alignment must be a power of two up to %d",
                   SD_CTF_MAX_ALIGN);
}

/* {"origin": scope, "path": [null, name, ...]}, or in the release candidates [scope, name, ...]. */
static bool read_location(const struct reading *reading, const char *key)
{
    static const char *const origins[SD_CTF_SCOPES] = {
        "packet-header",
        "packet-context",
        "event-record-header",
        "event-record-common-context",
        "event-record-specific-context",
        "event-record-payload",
    };
    struct sd_ctf_schema *schema = reading->parser->schema;
    const json_t *location = json_object_get(reading->type, key);
    bool is_list = json_is_array(location);
    const json_t *origin =
        is_list ? json_array_get(location, 0) : json_object_get(location, "origin");
    const json_t *steps = is_list ? location : json_object_get(location, "path");
    struct sd_ctf_path *path = &reading->field->path;
    path->origin = place_of(origin, origins, SD_CTF_SCOPES);
    path->first = (uint32_t)schema->names.count;
    for (size_t i = is_list; i < json_array_size(steps); i++) {
        const char *name = json_string_value(json_array_get(steps, i));
        if (name) {
            SD_PUSH(schema->names, sd_intern_text(name));
            path->count++;
        } else if (path->count) {
            schema->names.count--;
            path->count--;
        } else {
            path->up++;
        }
    }
    return path->count || sd_fail(reading->parser->err, "\"%s\" names no field", key);
}

static void add_range(const struct reading *reading, struct sd_ctf_range range)
{
    struct sd_ctf_schema *schema = reading->parser->schema;
    SD_PUSH(schema->ranges, range);
    reading->field->range_count++;
    reading->field->first_range = (uint32_t)schema->ranges.count - reading->field->range_count;
}

static void add_ranges(const struct reading *reading, const json_t *set, sd_str label,
                       uint32_t option)
{
    for (size_t i = 0; i < json_array_size(set); i++) {
        const json_t *ends = json_array_get(set, i);
        add_range(reading,
                  (struct sd_ctf_range){(uint64_t)json_integer_value(json_array_get(ends, 0)),
                                        (uint64_t)json_integer_value(json_array_get(ends, 1)),
                                        label, option});
    }
}

static bool read_meaning(const struct reading *reading)
{
    static const char *const roles[SD_CTF_ROLES] = {
        [SD_CTF_MAGIC] = "packet-magic-number",
        [SD_CTF_STREAM_CLASS] = "data-stream-class-id",
        [SD_CTF_STREAM_ID] = "data-stream-id",
        [SD_CTF_PACKET_BITS] = "packet-total-length",
        [SD_CTF_CONTENT_BITS] = "packet-content-length",
        [SD_CTF_CLOCK] = "default-clock-timestamp",
        [SD_CTF_END_CLOCK] = "packet-end-default-clock-timestamp",
        [SD_CTF_DISCARDED] = "discarded-event-record-counter-snapshot",
        [SD_CTF_SEQUENCE] = "packet-sequence-number",
        [SD_CTF_EVENT_ID] = "event-record-class-id",
    };
    struct sd_ctf_field *field = reading->field;
    const json_t *role = json_array_get(json_object_get(reading->type, "roles"), 0);
    field->role = place_of(role, roles, SD_CTF_ROLES) % SD_CTF_ROLES;
    field->is_signed = strstr(text_in(reading, "type"), "-signed-") != NULL;
    uint64_t base = number_in(reading, "preferred-display-base", 10);
    field->base = base == 8 || base == 16 ? (uint8_t)base : 10;
    const char *label;
    json_t *set;
    json_object_foreach (json_object_get(reading->type, "mappings"), label, set)
        add_ranges(reading, set, sd_intern_text(label), 0);
    return true;
}

static bool read_fixed(const struct reading *reading)
{
    struct sd_ctf_field *field = reading->field;
    uint64_t bits = number_in(reading, "length", 0);
    if (bits < 1 || bits > 64)
        return sd_fail(reading->parser->err, "a number must have 1 to 64 bits");
    field->bits = (uint32_t)bits;
    bool big_endian = !strcmp(text_in(reading, "byte-order"), "big-endian");
    field->order = big_endian ? SD_CTF_BIG : SD_CTF_LITTLE;
    /* Later fields may be in the network's order. */
    if (!reading->parser->knows_order)
        reading->parser->schema->big_endian = big_endian;
    reading->parser->knows_order = true;
    if (!strcmp(text_in(reading, "bit-order"), big_endian ? "first-to-last" : "last-to-first"))
        return sd_fail(reading->parser->err, "numbers with their bits reversed are not read");
    return read_align(reading, "alignment") && read_meaning(reading);
}

static bool read_encoding(const struct reading *reading)
{
    const char *encoding = text_in(reading, "encoding");
    reading->field->unit_bytes = strstr(encoding, "utf-16")   ? 2
                                 : strstr(encoding, "utf-32") ? 4
                                                              : 1;
    reading->field->order = strstr(encoding, "be") ? SD_CTF_BIG : SD_CTF_LITTLE;
    return true;
}

static bool read_length(const struct reading *reading)
{
    reading->field->length = number_in(reading, "length", 0);
    return !strstr(text_in(reading, "type"), "dynamic") ||
           read_location(reading, "length-field-location");
}

static bool read_blob(const struct reading *reading)
{
    struct sd_ctf_field *byte =
        within_limits(reading->parser, sd_ctf_field_new(reading->parser->schema, SD_CTF_INTEGER));
    if (!byte)
        return false;
    byte->bits = byte->align = 8;
    byte->base = 16;
    reading->field->child = byte;
    return read_length(reading);
}

static bool read_counted_text(const struct reading *reading)
{
    return read_blob(reading) && read_encoding(reading);
}

static struct sd_ctf_field *inner_type(const struct reading *reading, const json_t *holder,
                                       const char *key)
{
    return sd_ctf_json_type(reading->parser, json_object_get(holder, key), reading->depth + 1);
}

static bool read_array(const struct reading *reading)
{
    reading->field->child = inner_type(reading, reading->type, "element-field-class");
    return reading->field->child && read_length(reading) &&
           read_align(reading, "minimum-alignment");
}

static bool read_children(const struct reading *reading, const json_t *list)
{
    struct sd_ctf_field **link = &reading->field->child;
    for (size_t i = 0; i < json_array_size(list); i++) {
        *link = inner_type(reading, json_array_get(list, i), "field-class");
        if (!*link)
            return false;
        (*link)->name = sd_ctf_json_text(json_array_get(list, i), "name");
        link = &(*link)->next;
    }
    return true;
}

static bool read_structure(const struct reading *reading)
{
    return read_children(reading, json_object_get(reading->type, "member-classes")) &&
           read_align(reading, "minimum-alignment");
}

static bool read_variant(const struct reading *reading)
{
    const json_t *options = json_object_get(reading->type, "options");
    if (!read_children(reading, options))
        return false;
    for (uint32_t i = 0; i < json_array_size(options); i++)
        add_ranges(reading, json_object_get(json_array_get(options, i), "selector-field-ranges"), 0,
                   i);
    return read_location(reading, "selector-field-location");
}

static bool read_optional(const struct reading *reading)
{
    reading->field->optional = true;
    reading->field->child = inner_type(reading, reading->type, "field-class");
    add_ranges(reading, json_object_get(reading->type, "selector-field-ranges"), 0, 0);
    if (!reading->field->range_count) /* the selector is a boolean */
        add_range(reading, (struct sd_ctf_range){.low = 1, .high = UINT64_MAX});
    return reading->field->child && read_location(reading, "selector-field-location");
}

/* The first row whose word is in the type's name counts. */
static const struct {
    const char *word;
    enum sd_ctf_kind kind;
    bool (*read)(const struct reading *reading);
} kinds[] = {
    {"floating-point", SD_CTF_FLOAT, read_fixed},
    {"fixed-length-", SD_CTF_INTEGER, read_fixed},
    {"variable-length-", SD_CTF_VARINT, read_meaning},
    {"null-terminated-string", SD_CTF_STRING, read_encoding},
    {"-length-string", SD_CTF_ARRAY, read_counted_text},
    {"-length-blob", SD_CTF_ARRAY, read_blob},
    {"-length-array", SD_CTF_ARRAY, read_array},
    {"structure", SD_CTF_STRUCT, read_structure},
    {"variant", SD_CTF_VARIANT, read_variant},
    {"optional", SD_CTF_VARIANT, read_optional},
};

static struct sd_ctf_field *copy_of_alias(struct sd_ctf_json *parser, const char *name)
{
    uint32_t row = sd_map_get(&parser->alias_rows, sd_intern_text(name), 0);
    if (row != SD_NONE)
        return within_limits(parser, sd_ctf_field_copy(parser->schema, parser->aliases.at[row]));
    sd_fail(parser->err, "the type \"%s\" is not declared", name);
    return NULL;
}

struct sd_ctf_field *sd_ctf_json_type(struct sd_ctf_json *parser, json_t *type, int depth)
{
    if (json_is_string(type))
        return copy_of_alias(parser, json_string_value(type));
    if (depth > SD_CTF_MAX_DEPTH)
        return within_limits(parser, NULL);
    const char *name = sd_text(sd_ctf_json_text(type, "type"));
    for (size_t i = 0; i < SD_LENGTH(kinds); i++) {
        if (!strstr(name, kinds[i].word))
            continue;
        struct reading reading = {
            parser, type, within_limits(parser, sd_ctf_field_new(parser->schema, kinds[i].kind)),
            depth};
        return reading.field && kinds[i].read(&reading) ? reading.field : NULL;
    }
    sd_fail(parser->err, "\"%s\" is no type of field", name);
    return NULL;
}
