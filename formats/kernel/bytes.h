/* Takes little-endian fields from untrusted bytes. Past the end, every field is zero and `failed`
 * is set, so a caller checks once after many fields. */
#pragma once
#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct sd_bytes_in {
    const uint8_t *at;
    size_t left;
    bool failed;
};

/* NULL if there are not so many. */
static inline const uint8_t *sd_take_bytes(struct sd_bytes_in *in, uint64_t count)
{
    if (count > in->left) {
        in->left = 0;
        in->failed = true;
        return NULL;
    }
    const uint8_t *bytes = in->at;
    if (count) {
        in->at += count;
        in->left -= count;
    }
    return bytes;
}

static inline struct sd_bytes_in sd_take_part(struct sd_bytes_in *in, uint64_t count)
{
    const uint8_t *bytes = sd_take_bytes(in, count);
    return (struct sd_bytes_in){bytes, bytes ? count : 0, !bytes};
}

static inline uint64_t sd_take_integer(struct sd_bytes_in *in, size_t size)
{
    const uint8_t *bytes = sd_take_bytes(in, size);
    uint64_t value = 0;
    if (bytes)
        memcpy(&value, bytes, size);
    return le64toh(value);
}

static inline uint64_t sd_take_u64(struct sd_bytes_in *in)
{
    return sd_take_integer(in, sizeof(uint64_t));
}

static inline uint32_t sd_take_u32(struct sd_bytes_in *in)
{
    return (uint32_t)sd_take_integer(in, sizeof(uint32_t));
}

/* Text up to a NUL, or "" if there is none. */
static inline const char *sd_take_text(struct sd_bytes_in *in)
{
    const uint8_t *end = in->left ? memchr(in->at, 0, in->left) : NULL;
    const uint8_t *text = sd_take_bytes(in, end ? (size_t)(end - in->at) + 1 : SIZE_MAX);
    return text ? (const char *)text : "";
}
