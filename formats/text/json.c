#include "formats/text/json.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

/* Small enough to stay in the processor's second cache between the read and the parse. */
#define CHUNK_BYTES ((size_t)128 << 10)
#define REPLACEMENT_CHARACTER 0xfffdU

static void start(struct sd_json_in *json)
{
    json->line = 1;
    json->chunk = CHUNK_BYTES;
    json->scanner = *sd_json_scanners();
    SD_RESERVE(json->window, SD_JSON_PADDING);
    json->at = json->end = memset(json->window.at, 0, SD_JSON_PADDING);
}

void sd_json_in_open(struct sd_json_in *json, struct sd_source *source)
{
    *json = (struct sd_json_in){.source = source};
    start(json);
}

void sd_json_in_open_memory(struct sd_json_in *json, const void *bytes, size_t length)
{
    *json = (struct sd_json_in){.memory = {length ? bytes : "", length}};
    start(json);
}

void sd_json_in_reopen_memory(struct sd_json_in *json, const void *bytes, size_t length)
{
    sd_buffer window = json->window, spare = json->spare;
    memset(json, 0,
           offsetof(struct sd_json_in, error)); /* which is large, and set when it counts */
    json->memory = (struct sd_chars){length ? bytes : "", length};
    json->window = window;
    json->spare = spare;
    start(json);
}

bool sd_json_in_close(struct sd_json_in *json, struct sd_error *err)
{
    SD_FREE(json->window);
    SD_FREE(json->spare);
    if (json->failed)
        *err = json->error;
    return !json->failed;
}

/* With nothing left to read, no inline path matches, so only the slow ones check for a fault. */
static bool stop(struct sd_json_in *json)
{
    json->failed = json->ended = true;
    json->at = json->end;
    return false;
}

bool sd_pull_fail(struct sd_json_in *json, const char *format, ...)
{
    if (json->failed)
        return false;
    va_list values;
    va_start(values, format);
    vsnprintf(json->error.cause, sizeof json->error.cause, format, values);
    va_end(values);
    snprintf(json->error.place, sizeof json->error.place, "line %" PRIu64 ", column %" PRIu64,
             json->line, sd_pull_offset(json) - json->line_offset + 1);
    return stop(json);
}

static bool fail_cut(struct sd_json_in *json)
{
    json->cut |= !json->failed;
    json->at = json->end;
    return sd_pull_fail(json, "the JSON is cut short");
}

static bool fail_expecting(struct sd_json_in *json, const char *expected)
{
    if (json->at == json->end)
        return fail_cut(json);
    unsigned char found = (unsigned char)*json->at;
    if (found < ' ' || found > '~')
        return sd_pull_fail(json, "bad JSON: expected %s, found byte 0x%02x", expected, found);
    return sd_pull_fail(json, "bad JSON: expected %s, found '%c'", expected, found);
}

static bool fail_depth(struct sd_json_in *json)
{
    return sd_pull_fail(json, "JSON nested beyond the limit of %s levels",
                        sd_count(SD_JSON_MAX_DEPTH).text);
}

static bool fail_line_break(struct sd_json_in *json)
{
    return sd_pull_fail(json, "bad JSON: the line ends within a string");
}

/* Moves the unread bytes to the start of a window with room for `more`. */
static void make_room(struct sd_json_in *json, size_t more)
{
    size_t kept = (size_t)(json->end - json->at);
    json->window_offset = sd_pull_offset(json);
    if (json->lent) {
        sd_buffer lent = json->window;
        json->window = json->spare;
        json->spare = lent;
        json->lent = false;
        SD_RESERVE(json->window, kept);
    }
    if (json->window.at != json->at)
        memmove(json->window.at, json->at, kept);
    SD_RESERVE(json->window, kept + more + SD_JSON_PADDING);
    json->at = json->window.at;
    json->end = json->at + kept;
}

/* Reads on, keeping the unread bytes but moving them. False at the end and on a fault. */
static bool refill(struct sd_json_in *json)
{
    if (json->ended)
        return false;
    if ((size_t)(json->end - json->at) > SD_JSON_MAX_TOKEN)
        return sd_pull_fail(json, "a JSON value is longer than the limit of %zu MiB",
                            SD_JSON_MAX_TOKEN >> 20);
    size_t got = json->source ? json->chunk : SD_MIN(json->chunk, json->memory.length);
    bool readable = true;
    make_room(json, got);
    if (json->source) {
        readable = sd_source_read(json->source, json->end, json->chunk, &got, &json->error);
    } else {
        memcpy(json->end, json->memory.at, got);
        json->memory = sd_chars_from(json->memory, got);
    }
    json->end += readable ? got : 0;
    memset(json->end, 0, SD_JSON_PADDING);
    json->ended = !got;
    return readable ? got > 0 : stop(json);
}

struct sd_chars sd_pull_ahead(struct sd_json_in *json, size_t wanted)
{
    while ((size_t)(json->end - json->at) < wanted && refill(json))
        ;
    return (struct sd_chars){json->at, (size_t)(json->end - json->at)};
}

static void count_lines(struct sd_json_in *json, uint64_t lines, const char *line_start)
{
    json->line += lines;
    json->line_offset = json->window_offset + (uint64_t)(line_start - json->window.at);
}

void sd_pull_pass(struct sd_json_in *json, size_t length)
{
    const char *at = json->at;
    json->at += length;
    while ((at = memchr(at, '\n', (size_t)(json->at - at))))
        count_lines(json, 1, ++at);
}

void sd_pull_jump(struct sd_json_in *json, const struct sd_json_stretch *stretch)
{
    json->line += stretch->lines;
    json->line_offset = stretch->lines ? stretch->line_offset : json->line_offset;
    json->window_offset = stretch->end;
    json->at = json->end = memset(json->window.at, 0, SD_JSON_PADDING);
    json->ended = false;
    sd_source_seek(json->source, stretch->end);
}

/* Passes white space and returns the next byte, which is a NUL at the end. */
static char next_byte(struct sd_json_in *json)
{
    for (char *at = json->at;;) {
        if ((unsigned char)*at > ' ') {
            json->at = at;
            return *at;
        }
        if (*at == '\n') {
            count_lines(json, 1, ++at);
            while (!memcmp(at, "    ", 4))
                at += 4;
        } else if (*at == ' ' || *at == '\t' || *at == '\r') {
            at++;
        } else {
            json->at = at;
            if (at < json->end || !refill(json))
                return *json->at;
            at = json->at;
        }
    }
}

bool sd_pull_document(struct sd_json_in *json)
{
    next_byte(json);
    return json->at < json->end;
}

/* The length of the string at hand, quotes included, now wholly in the window; 0 on a fault. */
static size_t measure_string(struct sd_json_in *json, bool *escapes)
{
    for (size_t length = 1;;) {
        length += sd_pull_plain_length(json, json->at + length);
        char *found = json->at + length;
        if (*found == '"')
            return length + 1;
        if (found + (*found == '\\') >= json->end) {
            if (!refill(json))
                return fail_cut(json);
        } else if (*found == '\\') {
            *escapes = true;
            length += 2;
        } else if (*found == '\t') {
            length++;
        } else {
            json->at = found;
            return *found == '\n' || *found == '\r' ? fail_line_break(json)
                                                    : fail_expecting(json, "text in a string");
        }
    }
}

/* Reads \uXXXX. */
static bool read_code_unit(const char *at, uint32_t *unit)
{
    *unit = 0;
    if (at[0] != '\\' || at[1] != 'u')
        return false;
    for (int i = 2; i < 6; i++) {
        int digit = sd_hex_digit(at[i]);
        if (digit < 0)
            return false;
        *unit = *unit << 4 | (uint32_t)digit;
    }
    return true;
}

/* Reads one escape, or a surrogate pair, and returns its length, or 0 if it is none. */
static size_t read_escape(const char *at, uint32_t *code)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, at[1], sizeof letters - 1);
    if (letter) {
        *code = (uint32_t)meanings[letter - letters];
        return 2;
    }
    uint32_t low;
    if (!read_code_unit(at, code))
        return 0;
    if (*code >> 10 == 0xd800 >> 10 && read_code_unit(at + 6, &low) && low >> 10 == 0xdc00 >> 10) {
        *code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
        return 12;
    }
    if (*code >= 0xd800 && *code <= 0xdfff)
        *code = REPLACEMENT_CHARACTER;
    return 6;
}

/* In place, since no character is longer than its escape. */
static struct sd_chars unescape(struct sd_json_in *json, char *text, size_t length)
{
    sd_buffer out = {.at = text, .capacity = length + SD_JSON_PADDING};
    for (char *at = text; at < text + length;) {
        if (*at != '\\') {
            text[out.count++] = *at++;
            continue;
        }
        uint32_t code;
        size_t used = read_escape(at, &code);
        if (!used) {
            json->at = at;
            sd_pull_fail(json, "bad JSON: a backslash starts no valid escape");
            return SD_CHARS("");
        }
        sd_append_utf8(&out, code);
        at += used;
    }
    return (struct sd_chars){text, out.count};
}

static struct sd_chars take(struct sd_json_in *json, size_t length)
{
    json->at += length;
    json->lent = true;
    return (struct sd_chars){json->at - length, length};
}

static struct sd_chars read_string(struct sd_json_in *json)
{
    bool escapes = false;
    size_t length = measure_string(json, &escapes);
    if (!length)
        return SD_CHARS("");
    char *text = json->at + 1;
    take(json, length);
    return escapes ? unescape(json, text, length - 2) : (struct sd_chars){text, length - 2};
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_in_word(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '.' || c == '-' ||
           c == '+';
}

/* NULL if there is none. */
static const char *after_digits(const char *at)
{
    if (!is_digit(*at))
        return NULL;
    while (is_digit(*at))
        at++;
    return at;
}

static const char *after_number(const char *at)
{
    at += *at == '-';
    at = *at == '0' ? at + 1 : after_digits(at);
    if (at && *at == '.')
        at = after_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = after_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

/* A number or a literal. */
static struct sd_chars read_word(struct sd_json_in *json)
{
    size_t length = 0;
    do {
        while (is_in_word(json->at[length]))
            length++;
    } while (json->at + length == json->end && refill(json));
    struct sd_chars word = {json->at, length};
    if (json->failed || (json->at + length == json->end && json->depth))
        fail_cut(json);
    else if (!length)
        fail_expecting(json, "a value");
    else if (SD_IS(word, "null") || after_number(word.at) == word.at + length ||
             SD_IS(word, "true") || SD_IS(word, "false") || SD_IS(word, "NaN") ||
             SD_IS(word, "Infinity") || SD_IS(word, "-Infinity"))
        return take(json, length);
    else
        sd_pull_fail(json, "bad JSON: expected a value, found '%.*s'", SD_SHOWN(word));
    return SD_CHARS("");
}

/* Finds the end of a container that is open from json->at + `length` on. With `keep` it returns
 * the length from json->at to there, all of it in the window; without, it moves there. */
static size_t pass_container(struct sd_json_in *json, size_t length, bool keep)
{
    struct sd_json_skip skip = {.depth = 1, .depth_limit = SD_JSON_MAX_DEPTH - json->depth};
    for (;;) {
        length = (size_t)(json->scanner->skip(&skip, json->at + length, json->end) - json->at);
        if (skip.lines)
            count_lines(json, skip.lines, skip.line_start);
        bool faulty = skip.broken || skip.depth > skip.depth_limit;
        if (!keep || faulty) {
            json->at += length;
            length = 0;
        }
        if (!skip.depth)
            return length;
        if (faulty)
            return skip.broken ? fail_line_break(json) : fail_depth(json);
        if (!refill(json))
            return fail_cut(json);
        skip.lines = 0;
    }
}

/* Most objects end within a few dozen bytes, with nothing nested and no escapes. */
static inline bool pass_flat_rest(struct sd_json_in *json)
{
#ifdef __SSE2__
    uint64_t quotes = 0, stops = 0;
#pragma GCC unroll 3
    for (int i = 0; i < 48; i += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(json->at + i));
        /* Controls, and the three bytes after each of 'Z' and 'z': brackets, backslash and bar. */
        __m128i after_z = _mm_sub_epi8(_mm_or_si128(bytes, _mm_set1_epi8(' ')), _mm_set1_epi8('{'));
        __m128i stop =
            _mm_or_si128(_mm_cmpeq_epi8(_mm_min_epu8(after_z, _mm_set1_epi8(2)), after_z),
                         _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')));
        stops |= (uint64_t)_mm_movemask_epi8(stop) << i;
        quotes |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"'))) << i;
    }
    char *stop = json->at + __builtin_ctzll(stops | (uint64_t)1 << 48);
    if (stops && *stop == '}' && !__builtin_parityll(quotes & (stops - 1) & ~stops)) {
        json->at = stop + 1;
        return true;
    }
#endif
    (void)json;
    return false;
}

void sd_pull_leave(struct sd_json_in *json)
{
    json->depth--;
    json->first = false;
    if (!json->failed && !pass_flat_rest(json))
        pass_container(json, 0, false);
}

/* A string that nobody reads may be of any length. */
static void pass_string(struct sd_json_in *json)
{
    for (json->at++;;) {
        json->at += sd_pull_plain_length(json, json->at);
        if (*json->at == '"') {
            json->at++;
            return;
        }
        if (*json->at == '\n') {
            fail_line_break(json);
            return;
        }
        size_t step = *json->at == '\\' ? 2 : 1;
        if (json->at + step <= json->end) {
            json->at += step;
        } else if (!refill(json)) {
            fail_cut(json);
            return;
        }
    }
}

void sd_pull_skip(struct sd_json_in *json)
{
    if (sd_pull_exactly(json, SD_CHARS("[]")) || sd_pull_exactly(json, SD_CHARS("{}")))
        return;
    if (!memcmp(json->at, "null}", 5) || (is_digit(*json->at) && json->at[1] == ',')) {
        json->at += *json->at == 'n' ? 4 : 1;
        return;
    }
    char c = next_byte(json);
    if (c == '"')
        pass_string(json);
    else if (c == '{' || c == '[')
        pass_container(json, 1, false);
    else
        read_word(json);
}

struct sd_chars sd_pull_raw(struct sd_json_in *json)
{
    bool escapes;
    char c = next_byte(json);
    if (c == '"')
        return take(json, measure_string(json, &escapes));
    if (c == '{' || c == '[')
        return take(json, pass_container(json, 1, true));
    return read_word(json);
}

enum sd_pull_type sd_pull_peek(struct sd_json_in *json)
{
    char c = next_byte(json);
    switch (c) {
    case '{':
        return SD_PULL_OBJECT;
    case '[':
        return SD_PULL_ARRAY;
    case '"':
        return SD_PULL_STRING;
    case 't':
    case 'f':
        return SD_PULL_BOOLEAN;
    case 'n':
        return SD_PULL_NULL;
    default:
        if (is_digit(c) || c == '-' || c == 'N' || c == 'I')
            return SD_PULL_NUMBER;
        fail_expecting(json, "a value");
        return SD_PULL_NOTHING;
    }
}

struct sd_chars sd_pull_text_slowly(struct sd_json_in *json)
{
    char c = next_byte(json);
    if (c == '"')
        return read_string(json);
    if (c != '{' && c != '[' && c != 'n')
        return read_word(json);
    sd_pull_skip(json);
    return SD_CHARS("");
}

bool sd_pull_enter_slowly(struct sd_json_in *json, char bracket)
{
    if (next_byte(json) != bracket) {
        sd_pull_skip(json);
        return false;
    }
    if (json->depth == SD_JSON_MAX_DEPTH)
        return fail_depth(json);
    json->at++;
    json->depth++;
    json->first = true;
    return true;
}

/* Moves to the container's next item, or past its closing bracket. */
static bool next_item(struct sd_json_in *json, char closing)
{
    char c = next_byte(json);
    if (c == closing)
        return sd_pull_close(json);
    if (!json->first) {
        if (c != ',')
            return fail_expecting(json, closing == '}' ? "',' or '}'" : "',' or ']'");
        json->at++;
        if (next_byte(json) == closing && json->trailing_commas)
            return sd_pull_close(json);
    }
    json->first = false;
    return json->at < json->end || fail_cut(json);
}

bool sd_pull_element_slowly(struct sd_json_in *json)
{
    return next_item(json, ']');
}

bool sd_pull_member_slowly(struct sd_json_in *json, struct sd_chars *key)
{
    if (!next_item(json, '}'))
        return false;
    if (*json->at != '"')
        return fail_expecting(json, "a key in double quotes");
    *key = read_string(json);
    if (next_byte(json) != ':')
        return fail_expecting(json, "':'");
    json->at++;
    return true;
}

/* Adds eight digits to *sum, if they are digits. */
static inline bool add_eight_digits(const char *at, uint64_t *sum)
{
    const uint64_t ones = UINT64_MAX / 255;
    uint64_t word;
    memcpy(&word, at, 8);
    word = le64toh(word) ^ ones * '0';
    if ((word | (word + ones * (0x80 - 10))) & ones * 0x80)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    *sum = *sum * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
    return true;
}

bool sd_pull_plain_integer(struct sd_json_in *json, int scale, int64_t *value)
{
    static const uint32_t powers[] = {1,      10,      100,      1000,      10000,
                                      100000, 1000000, 10000000, 100000000, 1000000000};
    bool quoted = (*json->at > ' ' ? *json->at : next_byte(json)) == '"';
    char *first = json->at + quoted, *at = first;
    uint64_t sum = 0;
    while (add_eight_digits(at, &sum))
        at += 8;
    for (; is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    bool ends = quoted ? *at == '"' : *at == ',' || *at == '}' || *at == '\n' || *at == '\r';
    int64_t product;
    if (!ends || at == first || at - first > 19 || (*first == '0' && at - first > 1) ||
        (size_t)scale >= SD_LENGTH(powers) || __builtin_mul_overflow(sum, powers[scale], &product))
        return false;
    json->at = at + quoted;
    *value = product;
    return true;
}

bool sd_pull_integer(struct sd_json_in *json, int scale, int64_t *value)
{
    if (sd_pull_plain_integer(json, scale, value))
        return true;
    struct sd_chars text = sd_pull_text(json);
    return sd_parse_decimal(text.at, text.length, scale, value);
}

bool sd_pull_double(struct sd_json_in *json, double *value)
{
    struct sd_chars text = sd_pull_text(json);
    char copy[400], *end;
    if (!text.length || text.length >= sizeof copy)
        return false;
    memcpy(copy, text.at, text.length);
    copy[text.length] = 0;
    *value = strtod(copy, &end);
    return end == copy + text.length;
}
