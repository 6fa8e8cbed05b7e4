#include "formats/spans/ids.h"
#include <endian.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

static void shift_in(struct sd_trace_id *id, int bits, uint64_t value)
{
    id->high = id->high << bits | id->low >> (64 - bits);
    id->low = id->low << bits | value;
}

#ifdef __SSE2__
bool sd_parse_sixteen_digits(const char *text, uint64_t *value)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)text);
    __m128i digits = _mm_sub_epi8(bytes, _mm_set1_epi8('0'));
    __m128i letters = _mm_sub_epi8(_mm_or_si128(bytes, _mm_set1_epi8(' ')), _mm_set1_epi8('a'));
    __m128i valid = _mm_or_si128(_mm_cmpeq_epi8(_mm_min_epu8(digits, _mm_set1_epi8(9)), digits),
                                 _mm_cmpeq_epi8(_mm_min_epu8(letters, _mm_set1_epi8(5)), letters));
    __m128i nibbles = _mm_min_epu8(digits, _mm_add_epi8(letters, _mm_set1_epi8(10)));
    __m128i pairs = _mm_or_si128(_mm_slli_epi16(nibbles, 4), _mm_srli_epi16(nibbles, 8));
    pairs = _mm_and_si128(pairs, _mm_set1_epi16(0xff));
    _mm_storel_epi64((__m128i *)value, _mm_packus_epi16(pairs, pairs));
    *value = be64toh(*value);
    return _mm_movemask_epi8(valid) == 0xffff;
}
#else
bool sd_parse_sixteen_digits(const char *text, uint64_t *value)
{
    int faults = 0;
    for (int i = 0; i < 16; i++) {
        int digit = sd_hex_digit(text[i]);
        faults |= digit;
        *value = (i ? *value << 4 : 0) | (uint64_t)(digit & 15);
    }
    return faults >= 0;
}
#endif

static bool read_hex(struct sd_chars text, struct sd_trace_id *id)
{
    bool is_uuid = text.length == 36;
    int digits = 0;
    *id = (struct sd_trace_id){0};
    if (SD_STARTS(text, "0x") || SD_STARTS(text, "0X"))
        text = sd_chars_from(text, 2);
    for (size_t i = 0; i < text.length; i++) {
        if (is_uuid && text.at[i] == '-')
            continue;
        int digit = sd_hex_digit(text.at[i]);
        if (digit < 0 || ++digits > 32)
            return false;
        shift_in(id, 4, (uint64_t)digit);
    }
    return true;
}

static int base64_digit(char c)
{
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (c >= '0' && c <= '9')
        return c - '0' + 52;
    return c == '+' || c == '-' ? 62 : c == '/' || c == '_' ? 63 : -1;
}

/* Of 8 or 16 bytes, in either alphabet, padded or not. */
static bool read_base64(struct sd_chars text, struct sd_trace_id *id)
{
    while (text.length && text.at[text.length - 1] == '=')
        text.length--;
    if (text.length != 11 && text.length != 22)
        return false;
    *id = (struct sd_trace_id){0};
    for (size_t i = 0; i < text.length; i++) {
        int digit = base64_digit(text.at[i]);
        int spare_bits = i + 1 < text.length ? 0 : (int)(text.length * 6 % 8);
        if (digit < 0 || digit & ((1 << spare_bits) - 1))
            return false;
        shift_in(id, 6 - spare_bits, (uint64_t)digit >> spare_bits);
    }
    return true;
}

struct sd_trace_id sd_parse_trace_id(struct sd_chars text)
{
    struct sd_trace_id id;
    if ((text.length == 32 && sd_parse_sixteen_digits(text.at, &id.high) &&
         sd_parse_sixteen_digits(text.at + 16, &id.low)) ||
        read_hex(text, &id) || read_base64(text, &id))
        return id;
    return (struct sd_trace_id){.low = sd_hash(text.at, text.length)};
}

uint64_t sd_parse_span_id(struct sd_chars text)
{
    uint64_t id;
    if (text.length == 16 && sd_parse_sixteen_digits(text.at, &id))
        return id;
    struct sd_trace_id wide = sd_parse_trace_id(text);
    return wide.high ? sd_mix(wide.high) ^ wide.low : wide.low;
}

struct sd_trace_id sd_id_from_bytes(struct sd_chars bytes)
{
    if (bytes.length > 16)
        return sd_parse_trace_id(bytes);
    struct sd_trace_id id = {0};
    for (size_t i = 0; i < bytes.length; i++)
        shift_in(&id, 8, (unsigned char)bytes.at[i]);
    return id;
}
