#include "formats/spans/ids.h"
#include <endian.h>

static void shift_in(struct sd_trace_id *id, int bits, uint64_t value)
{
    id->high = id->high << bits | id->low >> (64 - bits);
    id->low = id->low << bits | value;
}

/* Eight digits at a time: each test sets the top bit of the bytes that pass it. */
static inline bool read_eight_digits(const char *text, uint64_t *value)
{
    const uint64_t ones = UINT64_MAX / 255, tops = ones * 0x80;
    uint64_t word;
    memcpy(&word, text, 8);
    word = be64toh(word);
    uint64_t lower = word | ones * 0x20;
    uint64_t digits = (word + ones * (0x80 - '0')) & ~(word + ones * (0x7f - '9')) & tops;
    uint64_t letters = (lower + ones * (0x80 - 'a')) & ~(lower + ones * (0x7f - 'f')) & tops;
    uint64_t nibbles = (word & ones * 0x0f) + (letters >> 7) * 9;
    nibbles = (nibbles | nibbles >> 4) & 0x00ff00ff00ff00ffU;
    nibbles = (nibbles | nibbles >> 8) & 0x0000ffff0000ffffU;
    *value = *value << 32 | (uint32_t)(nibbles | nibbles >> 16);
    return ((digits | letters) & ~word) == tops;
}

static bool read_sixteen_digits(const char *text, uint64_t *value)
{
    *value = 0;
    return read_eight_digits(text, value) && read_eight_digits(text + 8, value);
}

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
    if ((text.length == 32 && read_sixteen_digits(text.at, &id.high) &&
         read_sixteen_digits(text.at + 16, &id.low)) ||
        read_hex(text, &id) || read_base64(text, &id))
        return id;
    return (struct sd_trace_id){.low = sd_hash(text.at, text.length)};
}

uint64_t sd_parse_span_id(struct sd_chars text)
{
    uint64_t id;
    if (text.length == 16 && read_sixteen_digits(text.at, &id))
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
