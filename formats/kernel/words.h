/* The words and numbers of tracers' text. A scan moves `text` past what it has read. */
#pragma once
#include "core/base/letters.h"

static inline bool sd_skip_char(struct sd_chars *text, char c)
{
    bool found = text->length && *text->at == c;
    *text = sd_chars_from(*text, found);
    return found;
}

/* Empty at the end. */
static inline struct sd_chars sd_next_word(struct sd_chars *text)
{
    *text = sd_after_blanks(*text);
    struct sd_chars word = {text->at, 0};
    while (word.length < text->length && !sd_is_blank(word.at[word.length]))
        word.length++;
    *text = sd_chars_from(*text, word.length);
    return word;
}

static inline struct sd_chars sd_peek_word(struct sd_chars text)
{
    return sd_next_word(&text);
}

/* A process's or thread's id, or -1 for a number that cannot be one. */
static inline int32_t sd_as_id(int64_t number)
{
    return number >= 0 && number <= INT32_MAX ? (int32_t)number : -1;
}

/* Moves past the first `mark`. False, without moving, if there is none. */
bool sd_skip_past(struct sd_chars *text, const char *mark);
/* Decimal with an optional minus, or hexadecimal after 0x. Both wrap around, as registers do. */
bool sd_scan_integer(struct sd_chars *text, int64_t *value);
/* With or without 0x. */
bool sd_scan_hex(struct sd_chars *text, int64_t *value);
/* Seconds with a fraction: "12.000345". */
bool sd_scan_seconds(struct sd_chars *text, int64_t *ns);
/* A whole word such as "12.000345:". */
bool sd_parse_stamp(struct sd_chars word, int64_t *ns);
/* A whole word such as "[003]". */
bool sd_parse_cpu(struct sd_chars word, int32_t *cpu);
