/* TSDL's types and declarations. */
#include "formats/ctf/tsdl.h"
#include <string.h>
#include <strings.h>

enum space { PLAIN, STRUCTS, VARIANTS, ENUMS };

static struct sd_ctf_field *within_limits(struct sd_tsdl *parser, struct sd_ctf_field *field)
{
    if (!field)
        sd_tsdl_fail(parser, "the types are too deep or too many");
    return field;
}

static struct sd_ctf_field *new_field(struct sd_tsdl *parser, enum sd_ctf_kind kind)
{
    return within_limits(parser, sd_ctf_field_new(parser->schema, kind));
}

static struct sd_ctf_field *copy_of(struct sd_tsdl *parser, const struct sd_ctf_field *type)
{
    return type ? within_limits(parser, sd_ctf_field_copy(parser->schema, type)) : NULL;
}

static void define(struct sd_tsdl *parser, enum space space, sd_str name,
                   const struct sd_ctf_field *type)
{
    struct sd_ctf_field *copy = name ? copy_of(parser, type) : NULL;
    if (!copy)
        return;
    uint32_t *row = sd_map_slot(&parser->alias_rows, name, space);
    SD_PUSH(parser->aliases, (struct sd_tsdl_alias){name, space, *row, copy});
    *row = (uint32_t)parser->aliases.count - 1;
}

static struct sd_ctf_field *look_up(struct sd_tsdl *parser, enum space space, sd_str name)
{
    uint32_t row = sd_map_get(&parser->alias_rows, name, space);
    if (row != SD_NONE)
        return copy_of(parser, parser->aliases.at[row].type);
    sd_tsdl_fail(parser, "the type \"%s\" is not declared", sd_text(name));
    return NULL;
}

void sd_tsdl_leave_block(struct sd_tsdl *parser, size_t count)
{
    for (; parser->aliases.count > count; parser->aliases.count--) {
        const struct sd_tsdl_alias *alias = &SD_LAST(parser->aliases);
        *sd_map_slot(&parser->alias_rows, alias->name, alias->space) = alias->hidden;
    }
}

/* A leading underscore only keeps a name apart from the keywords. */
static sd_str field_name(const char *text, size_t length)
{
    size_t skip = length && text[0] == '_';
    return sd_intern(text + skip, length - skip);
}

static struct sd_ctf_path parse_path(struct sd_tsdl *parser)
{
    static const char *const origins[SD_CTF_SCOPES] = {
        "trace.packet.header.",  "stream.packet.context.", "stream.event.header.",
        "stream.event.context.", "event.context.",         "event.fields.",
    };
    const char *text = sd_text(sd_tsdl_dotted(parser));
    struct sd_ctf_path path = {SD_CTF_RELATIVE, .first = (uint32_t)parser->schema->names.count};
    for (unsigned scope = 0; scope < SD_CTF_SCOPES && path.origin == SD_CTF_RELATIVE; scope++) {
        if (!strncmp(text, origins[scope], strlen(origins[scope]))) {
            path.origin = scope;
            text += strlen(origins[scope]);
        }
    }
    for (; *text; path.count++) {
        size_t length = strcspn(text, ".");
        SD_PUSH(parser->schema->names, field_name(text, length));
        text += length + (text[length] == '.');
    }
    return path;
}

static uint32_t checked_align(struct sd_tsdl *parser, uint64_t bits)
{
    if (sd_ctf_valid_align(bits))
        return (uint32_t)bits;
    sd_tsdl_fail(parser, "an alignment must be a power of two up to %d", SD_CTF_MAX_ALIGN);
    return 1;
}

enum sd_ctf_order sd_tsdl_order(struct sd_tsdl *parser, struct sd_tsdl_value value)
{
    if (sd_tsdl_named(value.text, "le"))
        return SD_CTF_LITTLE;
    if (sd_tsdl_named(value.text, "be") || sd_tsdl_named(value.text, "network"))
        return SD_CTF_BIG;
    if (!sd_tsdl_named(value.text, "native"))
        sd_tsdl_fail(parser, "\"%s\" is no byte order", sd_text(value.text));
    return SD_CTF_TRACE_ORDER;
}

static uint8_t base_of(struct sd_tsdl_value value)
{
    char letter = sd_text(value.text)[0];
    if (value.number == 16 || (letter && strchr("hxXp", letter)))
        return 16;
    return value.number == 8 || letter == 'o' ? 8 : 10;
}

static void set_attribute(struct sd_tsdl *parser, struct sd_ctf_field *field, const char *key,
                          struct sd_tsdl_value value)
{
    const char *text = sd_text(value.text);
    if (!strcmp(key, "size") || !strcmp(key, "exp_dig") || !strcmp(key, "mant_dig"))
        field->bits = (uint32_t)SD_MIN(field->bits + SD_MIN(value.number, 65), 65);
    else if (!strcmp(key, "align"))
        field->align = checked_align(parser, value.number);
    else if (!strcmp(key, "signed"))
        field->is_signed = value.number || !strcasecmp(text, "true");
    else if (!strcmp(key, "encoding"))
        field->unit_bytes = strcasecmp(text, "none") != 0;
    else if (!strcmp(key, "base"))
        field->base = base_of(value);
    else if (!strcmp(key, "byte_order"))
        field->order = sd_tsdl_order(parser, value);
    else if (!strcmp(key, "map") && !strncmp(text, "clock.", 6))
        field->clock = sd_intern(text + 6, strcspn(text + 6, "."));
}

static struct sd_ctf_field *parse_scalar(struct sd_tsdl *parser, enum sd_ctf_kind kind)
{
    struct sd_ctf_field *field = new_field(parser, kind);
    if (!field)
        return NULL;
    field->align = 0;
    for (bool braces = sd_tsdl_accept(parser, "{"); braces && sd_tsdl_in_block(parser);) {
        const char *key = sd_text(sd_tsdl_word(parser));
        sd_tsdl_expect(parser, "=");
        set_attribute(parser, field, key, sd_tsdl_value(parser));
        sd_tsdl_expect(parser, ";");
    }
    if (kind == SD_CTF_STRING) {
        field->align = 8;
        field->unit_bytes = 1;
    } else if (field->bits < 1 || field->bits > 64) {
        sd_tsdl_fail(parser, "a number must have 1 to 64 bits");
    } else if (!field->align) {
        field->align = field->bits % 8 ? 1 : 8;
    }
    return field;
}

static sd_str optional_name(struct sd_tsdl *parser)
{
    return parser->token == SD_TSDL_WORD ? sd_tsdl_word(parser) : 0;
}

static void parse_labels(struct sd_tsdl *parser, struct sd_ctf_field *field)
{
    field->first_range = (uint32_t)parser->schema->ranges.count;
    field->range_count = 0;
    for (uint64_t next = 0; sd_tsdl_in_block(parser); field->range_count++) {
        struct sd_ctf_range range = {next, next, .label = sd_tsdl_value(parser).text};
        if (sd_tsdl_accept(parser, "=")) {
            range.low = sd_tsdl_number(parser);
            range.high = sd_tsdl_accept(parser, "...") ? sd_tsdl_number(parser) : range.low;
        }
        SD_PUSH(parser->schema->ranges, range);
        next = range.high + 1;
        if (!sd_tsdl_is(parser, "}"))
            sd_tsdl_expect(parser, ",");
    }
}

static struct sd_ctf_field *parse_enum(struct sd_tsdl *parser)
{
    sd_str name = optional_name(parser);
    struct sd_ctf_field *field;
    if (sd_tsdl_accept(parser, ":"))
        field = sd_tsdl_type(parser);
    else if (sd_tsdl_is(parser, "{"))
        field = look_up(parser, PLAIN, sd_intern_text("int"));
    else
        return look_up(parser, ENUMS, name);
    if (!field || field->kind != SD_CTF_INTEGER) {
        sd_tsdl_fail(parser, "an enumeration must be of integers");
        return NULL;
    }
    sd_tsdl_expect(parser, "{");
    parse_labels(parser, field);
    define(parser, ENUMS, name, field);
    return field;
}

/* Wraps `type` in an array for each [length] that follows, the first one outermost. */
static struct sd_ctf_field *parse_dimensions(struct sd_tsdl *parser, struct sd_ctf_field *type)
{
    struct sd_ctf_field *outermost = type, **link = &outermost;
    while (type && sd_tsdl_accept(parser, "[")) {
        struct sd_ctf_field *array = new_field(parser, SD_CTF_ARRAY);
        if (!array)
            return NULL;
        if (parser->token == SD_TSDL_WORD)
            array->path = parse_path(parser);
        else
            array->length = sd_tsdl_number(parser);
        sd_tsdl_expect(parser, "]");
        if (!sd_tsdl_is(parser, "[") && type->kind == SD_CTF_INTEGER && type->bits == 8)
            array->unit_bytes = type->unit_bytes;
        array->child = type;
        *link = array;
        link = &array->child;
    }
    return outermost;
}

static struct sd_ctf_field **parse_declarators(struct sd_tsdl *parser, struct sd_ctf_field *type,
                                               struct sd_ctf_field **link)
{
    for (bool first = true; first || sd_tsdl_accept(parser, ","); first = false) {
        sd_str word = sd_tsdl_word(parser);
        *link = parse_dimensions(parser, first ? type : copy_of(parser, type));
        if (!*link)
            break;
        (*link)->name = field_name(sd_text(word), sd_text_length(word));
        link = &(*link)->next;
    }
    return link;
}

static struct sd_ctf_field *parse_members(struct sd_tsdl *parser, enum sd_ctf_kind kind)
{
    struct sd_ctf_field *field = new_field(parser, kind);
    if (!field)
        return NULL;
    size_t outer_aliases = parser->aliases.count;
    for (struct sd_ctf_field **link = &field->child; sd_tsdl_in_block(parser);) {
        if (!sd_tsdl_alias(parser)) {
            struct sd_ctf_field *type = sd_tsdl_type(parser);
            if (!sd_tsdl_is(parser, ";"))
                link = parse_declarators(parser, type, link);
        }
        sd_tsdl_expect(parser, ";");
    }
    sd_tsdl_leave_block(parser, outer_aliases);
    return field;
}

static struct sd_ctf_field *parse_struct(struct sd_tsdl *parser)
{
    sd_str name = optional_name(parser);
    if (!sd_tsdl_accept(parser, "{"))
        return look_up(parser, STRUCTS, name);
    struct sd_ctf_field *field = parse_members(parser, SD_CTF_STRUCT);
    if (field && sd_tsdl_accept(parser, "align")) {
        sd_tsdl_expect(parser, "(");
        field->align = checked_align(parser, sd_tsdl_number(parser));
        sd_tsdl_expect(parser, ")");
    }
    define(parser, STRUCTS, name, field);
    return field;
}

static struct sd_ctf_field *parse_variant(struct sd_tsdl *parser)
{
    sd_str name = optional_name(parser);
    struct sd_ctf_path selector = {0};
    if (sd_tsdl_accept(parser, "<")) {
        selector = parse_path(parser);
        sd_tsdl_expect(parser, ">");
    }
    bool defines = sd_tsdl_accept(parser, "{");
    struct sd_ctf_field *field =
        defines ? parse_members(parser, SD_CTF_VARIANT) : look_up(parser, VARIANTS, name);
    if (field && selector.count)
        field->path = selector;
    if (defines)
        define(parser, VARIANTS, name, field);
    return field;
}

static bool at_c_type_word(const struct sd_tsdl *parser)
{
    static const char *const words[] = {"unsigned", "signed", "long",  "short", "int",   "char",
                                        "float",    "double", "_Bool", "void",  "const", "*"};
    for (size_t i = 0; i < SD_LENGTH(words); i++)
        if (sd_tsdl_is(parser, words[i]))
            return true;
    return false;
}

/* One word, or several of C's: "unsigned long". */
static sd_str parse_type_name(struct sd_tsdl *parser)
{
    if (!at_c_type_word(parser))
        return sd_tsdl_word(parser);
    for (parser->scratch.count = 0; at_c_type_word(parser); sd_tsdl_advance(parser))
        sd_append_format(&parser->scratch, " %.*s", (int)parser->length, parser->start);
    return sd_intern(parser->scratch.at + 1, parser->scratch.count - 1);
}

struct sd_ctf_field *sd_tsdl_type(struct sd_tsdl *parser)
{
    struct sd_ctf_field *field = NULL;
    if (++parser->depth > SD_CTF_MAX_DEPTH)
        sd_tsdl_fail(parser, "the types are too deep");
    else if (sd_tsdl_accept(parser, "integer"))
        field = parse_scalar(parser, SD_CTF_INTEGER);
    else if (sd_tsdl_accept(parser, "floating_point"))
        field = parse_scalar(parser, SD_CTF_FLOAT);
    else if (sd_tsdl_accept(parser, "string"))
        field = parse_scalar(parser, SD_CTF_STRING);
    else if (sd_tsdl_accept(parser, "enum"))
        field = parse_enum(parser);
    else if (sd_tsdl_accept(parser, "struct"))
        field = parse_struct(parser);
    else if (sd_tsdl_accept(parser, "variant"))
        field = parse_variant(parser);
    else
        field = look_up(parser, PLAIN, parse_type_name(parser));
    parser->depth--;
    return parser->failed ? NULL : field;
}

bool sd_tsdl_alias(struct sd_tsdl *parser)
{
    if (sd_tsdl_accept(parser, "typealias")) {
        struct sd_ctf_field *type = parse_dimensions(parser, sd_tsdl_type(parser));
        sd_tsdl_expect(parser, ":=");
        define(parser, PLAIN, parse_type_name(parser), type);
        return true;
    }
    if (!sd_tsdl_accept(parser, "typedef"))
        return false;
    struct sd_ctf_field *type = sd_tsdl_type(parser);
    do {
        sd_str name = sd_tsdl_word(parser);
        define(parser, PLAIN, name, parse_dimensions(parser, type));
    } while (sd_tsdl_accept(parser, ","));
    return true;
}
