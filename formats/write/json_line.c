#include "formats/write/json_line.h"

void sd_emit_integer(sd_buffer *line, int64_t value)
{
    enum { ROOM = 24 };
    char digits[2 * ROOM], *end = digits + ROOM, *at = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    for (; rest >= 100; rest /= 100) {
        unsigned pair = (unsigned)(rest % 100);
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    at[-1] = (char)('0' + rest % 10);
    at[-2] = (char)('0' + rest / 10);
    at -= 1 + (rest >= 10);
    if (value < 0)
        *--at = '-';
    SD_RESERVE(*line, ROOM);
    memcpy(line->at + line->count, at, ROOM); /* a fixed size needs no call */
    line->count += (size_t)(end - at);
}

void sd_emit_integer_or_null(sd_buffer *line, bool known, int64_t value)
{
    if (known)
        sd_emit_integer(line, value);
    else
        SD_EMIT(line, "null");
}

void sd_emit_boolean(sd_buffer *line, bool value)
{
    if (value)
        SD_EMIT(line, "true");
    else
        SD_EMIT(line, "false");
}

void sd_emit_hex(sd_buffer *line, uint64_t value)
{
    char digits[16];
    for (size_t i = sizeof digits; i--; value >>= 4)
        digits[i] = "0123456789abcdef"[value & 15];
    sd_emit_bytes(line, digits, sizeof digits);
}

static int collect(const char *bytes, size_t length, void *line)
{
    sd_append(line, bytes, length);
    return 0;
}

void sd_emit_json(sd_buffer *line, json_t *value)
{
    json_dump_callback(value, collect, line, SD_JSON_DUMP_FLAGS);
    json_decref(value);
}

void sd_emit_text(sd_buffer *line, const char *text)
{
    size_t length = strlen(text);
    SD_RESERVE(*line, 2 * length + 2);
    char *out = line->at + line->count;
    *out++ = '"';
    for (const char *at = text; *at; at++) {
        if ((unsigned char)*at < ' ' || (unsigned char)*at > '~') {
            sd_emit_json(line, sd_json_text(text));
            return;
        }
        if (*at == '"' || *at == '\\')
            *out++ = '\\';
        *out++ = *at;
    }
    *out++ = '"';
    line->count = (size_t)(out - line->at);
}

void sd_emit_str(sd_buffer *line, sd_str text)
{
    if (text)
        sd_emit_text(line, sd_text(text));
    else
        SD_EMIT(line, "null");
}

void sd_json_rows_flush(struct sd_json_rows *rows, sd_buffer *lines)
{
    if (!lines->count)
        return;
    size_t first_comma = !rows->any;
    fwrite(lines->at + first_comma, 1, lines->count - first_comma, rows->out);
    rows->any = true;
    lines->count = 0;
}
