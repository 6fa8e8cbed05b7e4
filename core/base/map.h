/* A hash map from a pair of integers to a 32-bit index. All zeros is empty. */
#pragma once
#include "core/base/memory.h"

struct sd_map_entry {
    uint64_t a, b;
    uint32_t value;
    bool used;
};
struct sd_map {
    struct sd_map_entry *entries;
    size_t count, capacity;
};

/* SD_NONE when absent. */
uint32_t sd_map_get(const struct sd_map *map, uint64_t a, uint64_t b);
/* The value's place, added as SD_NONE when absent. Valid until the next addition. */
SD_NONNULL uint32_t *sd_map_slot(struct sd_map *map, uint64_t a, uint64_t b);
void sd_map_remove(struct sd_map *map, uint64_t a, uint64_t b);
void sd_map_clear(struct sd_map *map);
void sd_map_free(struct sd_map *map);

static inline uint64_t sd_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}
uint64_t sd_hash(const void *bytes, size_t length);
