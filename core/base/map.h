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
/* For a map that serves as a set: true the first time that it is given this key. */
bool sd_map_is_new(struct sd_map *map, uint64_t a, uint64_t b);
/* For a map of counts: adds one, and returns the sum. */
uint32_t sd_map_count(struct sd_map *map, uint64_t a, uint64_t b);

/* For a map that indexes an SD_VEC. Gives the row of the item with the key (a, b). If there is none
 * yet, the last argument is evaluated and added:
 *
 *     uint32_t row = SD_ROW_OF(threads, &thread_rows, tid, 0, (struct thread){.tid = tid});
 *
 * That may move the items, so never write it within `vec.at[]`: SD_ITEM_OF gives the address. */
#define SD_ROW_OF(vec, map, a, b, ...)                                 \
    ({                                                                 \
        uint32_t *sd_slot = sd_map_slot(map, a, b), sd_row = *sd_slot; \
        if (sd_row == SD_NONE) {                                       \
            sd_row = *sd_slot = (uint32_t)(vec).count;                 \
            SD_PUSH(vec, __VA_ARGS__);                                 \
        }                                                              \
        sd_row;                                                        \
    })
#define SD_ITEM_OF(vec, ...)                             \
    ({                                                   \
        uint32_t sd_found = SD_ROW_OF(vec, __VA_ARGS__); \
        &(vec).at[sd_found];                             \
    })

static inline uint64_t sd_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}
uint64_t sd_hash(const void *bytes, size_t length);
