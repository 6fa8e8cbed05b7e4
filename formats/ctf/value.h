/* The value of one field of an LTTng event. */
#pragma once
#include "core/base/chars.h"

/* A field that the event lacks is all zeros. */
struct sd_ctf_value {
    uint64_t number;   /* an integer, its sign extended; or how many `bytes` there are */
    const char *bytes; /* of text or an array of bytes, with no NUL after them; else NULL */
};

/* The length of a text, which may be padded with NULs. */
static inline size_t sd_ctf_text_length(struct sd_ctf_value value)
{
    return value.bytes ? strnlen(value.bytes, (size_t)value.number) : 0;
}

static inline struct sd_chars sd_ctf_chars(struct sd_ctf_value value)
{
    return (struct sd_chars){value.bytes ? value.bytes : "", sd_ctf_text_length(value)};
}

static inline sd_str sd_ctf_intern(struct sd_ctf_value value)
{
    return value.bytes ? sd_intern(value.bytes, sd_ctf_text_length(value)) : 0;
}

/* Spares the shared pool the short names that recur in event after event. All zeros is empty. */
struct sd_ctf_name_cache {
    struct sd_ctf_cached_name {
        uint64_t words[2];
        sd_str name;
    } entries[256];
};

static inline sd_str sd_ctf_intern_cached(struct sd_ctf_name_cache *cache,
                                          struct sd_ctf_value value)
{
    uint64_t words[2] = {0};
    if (value.bytes && value.number >= sizeof words &&
        (value.number == sizeof words || !value.bytes[sizeof words - 1]))
        memcpy(words, value.bytes, sizeof words);
    else if (value.bytes && value.number < sizeof words)
        memcpy(words, value.bytes, (size_t)value.number);
    else
        return sd_ctf_intern(value);
    uint64_t hash = (words[0] ^ (words[1] * 31)) * 0x9e3779b97f4a7c15U;
    struct sd_ctf_cached_name *entry = &cache->entries[hash >> 56];
    if (entry->words[0] != words[0] || entry->words[1] != words[1])
        *entry = (struct sd_ctf_cached_name){{words[0], words[1]}, sd_ctf_intern(value)};
    return entry->name;
}
