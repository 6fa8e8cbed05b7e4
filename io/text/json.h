/* A streaming pull tokenizer for bulk JSON. Its memory does not grow with the input.
 *
 *     struct sd_json_in json;
 *     sd_json_in_open(&json, source);
 *     while (sd_pull_document(&json))
 *         SD_EACH_MEMBER (key, &json)
 *             if (SD_IS(key, "name"))
 *                 name = sd_intern_chars(sd_pull_text(&json));
 *             else
 *                 sd_pull_skip(&json);
 *     return sd_json_in_close(&json, err);
 *
 * Each document, member and element must be consumed by exactly one of the calls under "Values".
 * The first fault sticks: every loop ends and every value is empty from then on, so check once,
 * at the end, and check `failed` before keeping a record. A text (a key or a value) is valid
 * until the call after the one that returns the next text: a key outlives the reading of its value.
 *
 * Beyond RFC 8259 it accepts NaN and Infinity, tabs in strings, and invalid UTF-8; half a
 * surrogate pair becomes U+FFFD. In what is skipped, only strings and nesting are checked. */
#pragma once
#include "core/base/chars.h"
#include "io/source/source.h"
#include "io/text/json_scan.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Of a string that is read, or a raw value. Nesting is limited to SD_JSON_MAX_DEPTH. */
#define SD_JSON_MAX_TOKEN ((size_t)64 << 20)

enum sd_pull_type {
    SD_PULL_NOTHING, /* the end, or a fault */
    SD_PULL_OBJECT,
    SD_PULL_ARRAY,
    SD_PULL_STRING,
    SD_PULL_NUMBER,
    SD_PULL_BOOLEAN,
    SD_PULL_NULL,
};

struct sd_json_in {
    char *at, *end; /* the unread part of the window, with zeros after it */
    uint32_t depth;
    bool first;           /* nothing of the open container has been read */
    bool lent;            /* the caller may hold a text that lies in the window */
    bool trailing_commas; /* set it to accept [1,] and [,1] */
    bool failed;
    bool cut; /* the fault is that the input ended within a document */
    bool ended;
    uint64_t line, line_offset; /* from 1; of its first byte */
    uint64_t window_offset;
    size_t chunk; /* how much to read at a time */
    const struct sd_json_scanner *scanner;
    struct sd_source *source;
    struct sd_chars memory;
    sd_buffer window, spare;
    struct sd_error error;
};

void sd_json_in_open(struct sd_json_in *json, struct sd_source *source);
/* The bytes must outlive the tokenizer. */
void sd_json_in_open_memory(struct sd_json_in *json, const void *bytes, size_t length);
/* The same for one that is open or all zeros, keeping its buffers: for many small documents. */
void sd_json_in_reopen_memory(struct sd_json_in *json, const void *bytes, size_t length);
/* Releases it. After a fault, sets *err and returns false; `cut` and `line` can still be read. */
bool sd_json_in_close(struct sd_json_in *json, struct sd_error *err);
/* Records a fault of the caller's at the present line and column. Returns false. */
SD_PRINTF(2, 3) bool sd_pull_fail(struct sd_json_in *json, const char *format, ...);

static inline uint64_t sd_pull_offset(const struct sd_json_in *json)
{
    return json->window_offset + (uint64_t)(json->at - json->window.at);
}

/* Loops. Each is false when nothing more follows, having consumed the closing bracket. */

/* Documents follow each other, with or without white space between them. */
bool sd_pull_document(struct sd_json_in *json);
static inline bool sd_pull_member(struct sd_json_in *json, struct sd_chars *key);
static inline bool sd_pull_element(struct sd_json_in *json);
/* A short cut before the loop over members, for keys in their usual order: true if this one comes
 * next in compact JSON. When false it has consumed nothing. */
static inline bool sd_pull_key(struct sd_json_in *json, struct sd_chars key);
/* Skips the rest of the open object or array, in place of its loop. */
void sd_pull_leave(struct sd_json_in *json);

/* Each of these loops opens the next value too, or skips it if it is of another type. */
#define SD_EACH_MEMBER(key, json)                                       \
    for (bool sd_open = sd_pull_object(json); sd_open; sd_open = false) \
        for (struct sd_chars key; sd_pull_member(json, &(key));)
#define SD_EACH_ELEMENT(json) \
    for (bool sd_open = sd_pull_array(json); sd_open && sd_pull_element(json);)
/* The elements that are objects, each of them open. */
#define SD_EACH_OBJECT(json) \
    for (bool sd_open = sd_pull_array(json); sd_open && sd_pull_next_object(json);)

/* Values. A value of another type than the one asked for is skipped, and gives false or "". */

static inline bool sd_pull_object(struct sd_json_in *json);
static inline bool sd_pull_array(struct sd_json_in *json);
/* A string's content, a number as written, "true" or "false". */
static inline struct sd_chars sd_pull_text(struct sd_json_in *json);
/* Short cuts: a string of exactly this many bytes, which the caller must find free of quotes and
 * escapes before it passes over them; and whole strings or empty containers that are written just
 * so. */
static inline const char *sd_pull_string_ahead(const struct sd_json_in *json, size_t length);
static inline bool sd_pull_exactly(struct sd_json_in *json, struct sd_chars text);
/* A number, or a string that holds one, times 10^scale: exact, and rounded to an integer. */
bool sd_pull_integer(struct sd_json_in *json, int scale, int64_t *value);
/* A short cut for the commonest of those, plain digits. When false it has consumed nothing. */
bool sd_pull_plain_integer(struct sd_json_in *json, int scale, int64_t *value);
bool sd_pull_double(struct sd_json_in *json, double *value);
/* Any value, as written. */
struct sd_chars sd_pull_raw(struct sd_json_in *json);
void sd_pull_skip(struct sd_json_in *json);

/* The type of the value that comes next. Consumes only white space. */
enum sd_pull_type sd_pull_peek(struct sd_json_in *json);

/* For text between documents: the unread bytes, at least `wanted` unless the input ends first,
 * with a NUL after them; and passing over some of those. */
struct sd_chars sd_pull_ahead(struct sd_json_in *json, size_t wanted);
void sd_pull_pass(struct sd_json_in *json, size_t length);

/* Whole values that another tokenizer has read from the same file. */
struct sd_json_stretch {
    uint64_t start, end;
    uint64_t lines, line_offset; /* the line feeds within it, and the byte after the last */
};
/* Passes over a stretch that starts here. The source must be plain. */
void sd_pull_jump(struct sd_json_in *json, const struct sd_json_stretch *stretch);

/* The rest is implementation: compact JSON is handled in line, and all else by these. */

bool sd_pull_member_slowly(struct sd_json_in *json, struct sd_chars *key);
bool sd_pull_element_slowly(struct sd_json_in *json);
bool sd_pull_enter_slowly(struct sd_json_in *json, char bracket);
struct sd_chars sd_pull_text_slowly(struct sd_json_in *json);

#define SD_PULL_INLINE static inline __attribute__((always_inline))

/* The bytes before the first quote, backslash or control. */
SD_PULL_INLINE size_t sd_pull_plain_length(const struct sd_json_in *json, const char *text)
{
#ifdef __SSE2__
    /* Most strings are over before a call through the scanner would pay. */
    for (size_t length = 0; length < 48; length += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text + length));
        /* Flipping this bit puts the quote right above the controls. */
        __m128i flipped = _mm_xor_si128(bytes, _mm_set1_epi8('"' ^ ' '));
        __m128i low = _mm_cmpeq_epi8(_mm_min_epu8(flipped, _mm_set1_epi8(' ')), flipped);
        int stops =
            _mm_movemask_epi8(_mm_or_si128(low, _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
        if (stops)
            return length + (size_t)__builtin_ctz((unsigned)stops);
    }
#endif
    return (size_t)(json->scanner->string_stop(text) - text);
}

SD_PULL_INLINE bool sd_pull_close(struct sd_json_in *json)
{
    json->at++;
    json->depth--;
    json->first = false;
    return false;
}

SD_PULL_INLINE bool sd_pull_member(struct sd_json_in *json, struct sd_chars *key)
{
    char *at = json->at;
    if (*at == '}')
        return sd_pull_close(json);
    if ((json->first || *at++ == ',') && *at++ == '"') {
        size_t length = sd_pull_plain_length(json, at);
        if (!memcmp(at + length, "\":", 2)) {
            *key = (struct sd_chars){at, length};
            json->at = at + length + 2;
            json->first = false;
            json->lent = true;
            return true;
        }
    }
    struct sd_chars found = {"", 0}; /* keeps the caller's key in registers */
    bool more = sd_pull_member_slowly(json, &found);
    *key = found;
    return more;
}

SD_PULL_INLINE bool sd_pull_key(struct sd_json_in *json, struct sd_chars key)
{
    char *at = json->at;
    if ((!json->first && *at++ != ',') || *at != '"' || memcmp(at + 1, key.at, key.length) != 0 ||
        memcmp(at + 1 + key.length, "\":", 2) != 0)
        return false;
    json->at = at + key.length + 3;
    json->first = false;
    return true;
}

SD_PULL_INLINE bool sd_pull_element(struct sd_json_in *json)
{
    char *at = json->at;
    if (*at == ']')
        return sd_pull_close(json);
    if ((json->first || *at++ == ',') && *at == '{') {
        json->at = at;
        json->first = false;
        return true;
    }
    return sd_pull_element_slowly(json);
}

SD_PULL_INLINE bool sd_pull_enter(struct sd_json_in *json, char bracket)
{
    if (*json->at != bracket || json->depth == SD_JSON_MAX_DEPTH)
        return sd_pull_enter_slowly(json, bracket);
    json->at++;
    json->depth++;
    json->first = true;
    return true;
}

SD_PULL_INLINE bool sd_pull_object(struct sd_json_in *json)
{
    return sd_pull_enter(json, '{');
}

SD_PULL_INLINE bool sd_pull_array(struct sd_json_in *json)
{
    return sd_pull_enter(json, '[');
}

SD_PULL_INLINE bool sd_pull_next_object(struct sd_json_in *json)
{
    while (sd_pull_element(json))
        if (sd_pull_object(json))
            return true;
    return false;
}

SD_PULL_INLINE struct sd_chars sd_pull_text(struct sd_json_in *json)
{
    char *at = json->at;
    if (*at++ == '"') {
        size_t length = sd_pull_plain_length(json, at);
        if (at[length] == '"') {
            json->at = at + length + 1;
            json->lent = true;
            return (struct sd_chars){at, length};
        }
    }
    return sd_pull_text_slowly(json);
}

SD_PULL_INLINE const char *sd_pull_string_ahead(const struct sd_json_in *json, size_t length)
{
    return *json->at == '"' && json->at[length + 1] == '"' ? json->at + 1 : NULL;
}

SD_PULL_INLINE bool sd_pull_exactly(struct sd_json_in *json, struct sd_chars text)
{
    if (memcmp(json->at, text.at, text.length) != 0)
        return false;
    json->at += text.length;
    return true;
}
