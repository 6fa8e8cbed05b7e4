#include "formats/kernel/words.h"
#include "core/base/timestamp.h"
#include "core/trace/spans.h"

bool sd_skip_past(struct sd_chars *text, const char *mark)
{
    size_t length = strlen(mark);
    const char *found = memmem(text->at, text->length, mark, length);
    if (found)
        *text = sd_chars_from(*text, (size_t)(found - text->at) + length);
    return found;
}

/* Returns how many digits there were. */
static size_t scan_digits(struct sd_chars *text, int base, uint64_t *value)
{
    size_t count = 0;
    *value = 0;
    for (int digit;
         count < text->length && (digit = sd_hex_digit(text->at[count])) >= 0 && digit < base;
         count++)
        *value = *value * (uint64_t)base + (uint64_t)digit;
    *text = sd_chars_from(*text, count);
    return count;
}

bool sd_scan_hex(struct sd_chars *text, int64_t *value)
{
    struct sd_chars rest = sd_chars_from(*text, SD_STARTS(*text, "0x") ? 2 : 0);
    uint64_t bits;
    if (!scan_digits(&rest, 16, &bits))
        return false;
    *text = rest;
    *value = (int64_t)bits;
    return true;
}

bool sd_scan_integer(struct sd_chars *text, int64_t *value)
{
    if (SD_STARTS(*text, "0x"))
        return sd_scan_hex(text, value);
    struct sd_chars rest = *text;
    bool negative = sd_skip_char(&rest, '-');
    uint64_t size;
    if (!scan_digits(&rest, 10, &size))
        return false;
    *text = rest;
    *value = (int64_t)(negative ? 0 - size : size);
    return true;
}

bool sd_scan_seconds(struct sd_chars *text, int64_t *ns)
{
    enum { WHOLE_DIGITS = 10, FRACTION_DIGITS = 9 };
    struct sd_chars rest = *text;
    uint64_t whole, fraction;
    size_t digits = scan_digits(&rest, 10, &whole);
    if (!digits || digits > WHOLE_DIGITS || whole >= SD_MAX_TIME / SD_SECOND ||
        !sd_skip_char(&rest, '.'))
        return false;
    digits = scan_digits(&rest, 10, &fraction);
    if (!digits || digits > FRACTION_DIGITS)
        return false;
    for (; digits < FRACTION_DIGITS; digits++)
        fraction *= 10;
    *text = rest;
    *ns = (int64_t)whole * SD_SECOND + (int64_t)fraction;
    return true;
}

bool sd_parse_stamp(struct sd_chars word, int64_t *ns)
{
    int64_t value;
    if (!sd_scan_seconds(&word, &value) || !SD_IS(word, ":"))
        return false;
    *ns = value;
    return true;
}

bool sd_parse_cpu(struct sd_chars word, int32_t *cpu)
{
    int64_t number;
    if (!sd_skip_char(&word, '[') || !sd_scan_integer(&word, &number) || !SD_IS(word, "]"))
        return false;
    *cpu = sd_as_id(number);
    return true;
}
