/* A borrowed run of bytes, with no NUL after it. */
#pragma once
#include "core/base/buffer.h"
#include "core/base/strings.h"
#include <string.h>
#include <strings.h>

struct sd_chars {
    const char *at; /* never NULL */
    size_t length;
};

#define SD_CHARS(literal) ((struct sd_chars){"" literal, sizeof(literal) - 1})
#define SD_STARTS(chars, literal) \
    ((chars).length >= sizeof(literal) - 1 && !memcmp((chars).at, "" literal, sizeof(literal) - 1))
#define SD_IS(chars, literal) \
    ((chars).length == sizeof(literal) - 1 && !memcmp((chars).at, "" literal, sizeof(literal) - 1))
/* For printf's "%.*s", in messages: at most 60 bytes. */
#define SD_SHOWN(chars) (int)SD_MIN((chars).length, 60), (chars).at

static inline struct sd_chars sd_chars_of(const char *text)
{
    return (struct sd_chars){text, strlen(text)};
}

static inline struct sd_chars sd_chars_from(struct sd_chars chars, size_t start)
{
    return (struct sd_chars){chars.at + start, chars.length - start};
}

static inline struct sd_chars sd_chars_in(sd_buffer *buffer)
{
    return (struct sd_chars){sd_buffer_text(buffer), buffer->count};
}

static inline void sd_append_chars(sd_buffer *buffer, struct sd_chars chars)
{
    sd_append(buffer, chars.at, chars.length);
}

static inline bool sd_chars_hold(struct sd_chars chars, const char *text)
{
    return memmem(chars.at, chars.length, text, strlen(text));
}

static inline sd_str sd_intern_chars(struct sd_chars chars)
{
    return sd_intern(chars.at, chars.length);
}

static inline bool sd_chars_equal(struct sd_chars a, struct sd_chars b)
{
    return a.length == b.length && !memcmp(a.at, b.at, a.length);
}

static inline bool sd_chars_equal_any_case(struct sd_chars chars, const char *text)
{
    return chars.length == strlen(text) && !strncasecmp(chars.at, text, chars.length);
}

/* Without spaces and tabs at either end. */
static inline struct sd_chars sd_chars_trimmed(struct sd_chars chars)
{
    while (chars.length && (*chars.at == ' ' || *chars.at == '\t'))
        chars = sd_chars_from(chars, 1);
    while (chars.length &&
           (chars.at[chars.length - 1] == ' ' || chars.at[chars.length - 1] == '\t'))
        chars.length--;
    return chars;
}

/* 0 to 15, or -1. */
static inline int sd_hex_digit(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    int letter = (c | 0x20) - 'a';
    return letter >= 0 && letter < 6 ? letter + 10 : -1;
}
