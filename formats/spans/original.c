#include "formats/spans/original.h"
#include "io/text/json_line.h"
#include <inttypes.h>

void sd_original_free(struct sd_original *original)
{
    SD_FREE(original->value);
    SD_FREE(original->pairs);
    SD_FREE(original->piece);
}

void sd_append_quoted(sd_buffer *out, struct sd_chars text)
{
    json_t *string = json_stringn(text.at, text.length); /* NULL unless it is UTF-8 */
    sd_emit_json(out, string ? string : sd_json_text(sd_text(sd_intern_chars(text))));
}

static sd_buffer *begin_piece(struct sd_original *original, enum sd_original_piece letter)
{
    original->piece.count = 0;
    SD_PUSH(original->piece, (char)letter);
    return &original->piece;
}

static struct sd_attribute as_attribute(sd_buffer *piece)
{
    return (struct sd_attribute){0, piece->count > 1 ? sd_intern_chars(sd_chars_in(piece)) : 0};
}

static void append_member(sd_buffer *out, const char *key, struct sd_chars text)
{
    if (!text.length)
        return;
    sd_append_format(out, ",\"%s\":", key);
    sd_append_quoted(out, text);
}

static void take_pairs(struct sd_original *original, sd_buffer *out)
{
    if (original->pairs.count)
        sd_append_format(out, ",\"attributes\":[%s]", sd_buffer_text(&original->pairs));
    original->pairs.count = 0;
}

struct sd_attribute sd_original_value(struct sd_original *original)
{
    sd_buffer *piece = begin_piece(original, SD_ORIGINAL_VALUE);
    sd_append_chars(piece, sd_chars_in(&original->value));
    return as_attribute(piece);
}

void sd_original_pair(struct sd_original *original, struct sd_chars key, struct sd_chars text)
{
    sd_buffer *out = &original->pairs;
    sd_append_text(out, out->count ? ",{\"key\":" : "{\"key\":");
    sd_append_quoted(out, key);
    if (original->value.count) {
        sd_append_format(out, ",\"value\":%s}", sd_buffer_text(&original->value));
        return;
    }
    sd_append_text(out, ",\"value\":{\"stringValue\":");
    sd_append_quoted(out, text);
    sd_append_text(out, "}}");
}

sd_str sd_original_event(struct sd_original *original, struct sd_chars name)
{
    sd_buffer *piece = &original->piece;
    piece->count = 0;
    append_member(piece, "name", name);
    take_pairs(original, piece);
    return sd_intern_chars(sd_chars_in(piece));
}

struct sd_attribute sd_original_link(struct sd_original *original, struct sd_chars trace_state)
{
    sd_buffer *piece = begin_piece(original, SD_ORIGINAL_LINK);
    append_member(piece, "traceState", trace_state);
    take_pairs(original, piece);
    return as_attribute(piece);
}

sd_str sd_original_scope(struct sd_original *original, struct sd_chars name,
                         struct sd_chars version)
{
    sd_buffer *piece = begin_piece(original, SD_ORIGINAL_SCOPE);
    append_member(piece, "name", name);
    append_member(piece, "version", version);
    take_pairs(original, piece);
    return as_attribute(piece).value;
}

struct sd_attribute sd_original_number(struct sd_original *original, const char *key,
                                       uint32_t number)
{
    sd_buffer *piece = begin_piece(original, SD_ORIGINAL_MEMBERS);
    sd_append_format(piece, ",\"%s\":%" PRIu32, key, number);
    return as_attribute(piece);
}
