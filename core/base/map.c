#include "core/base/map.h"
#include <string.h>

static size_t home_of(const struct sd_map *map, uint64_t a, uint64_t b)
{
    return sd_mix(a * 0x9e3779b97f4a7c15U + b) & (map->capacity - 1);
}

/* The key's entry, or the free one where it belongs. */
static struct sd_map_entry *probe(const struct sd_map *map, uint64_t a, uint64_t b)
{
    for (size_t i = home_of(map, a, b);; i = (i + 1) & (map->capacity - 1)) {
        struct sd_map_entry *entry = &map->entries[i];
        if (!entry->used || (entry->a == a && entry->b == b))
            return entry;
    }
}

static void grow(struct sd_map *map)
{
    struct sd_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = SD_NEW(struct sd_map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].used)
            *probe(map, old.entries[i].a, old.entries[i].b) = old.entries[i];
    free(old.entries);
}

uint32_t sd_map_get(const struct sd_map *map, uint64_t a, uint64_t b)
{
    if (!map->count)
        return SD_NONE;
    const struct sd_map_entry *entry = probe(map, a, b);
    return entry->used ? entry->value : SD_NONE;
}

uint32_t *sd_map_slot(struct sd_map *map, uint64_t a, uint64_t b)
{
    if (map->count * 3 >= map->capacity * 2)
        grow(map);
    struct sd_map_entry *entry = probe(map, a, b);
    if (!entry->used) {
        *entry = (struct sd_map_entry){a, b, SD_NONE, true};
        map->count++;
    }
    return &entry->value;
}

bool sd_map_is_new(struct sd_map *map, uint64_t a, uint64_t b)
{
    uint32_t *slot = sd_map_slot(map, a, b);
    bool is_new = *slot == SD_NONE;
    *slot = 0;
    return is_new;
}

uint32_t sd_map_count(struct sd_map *map, uint64_t a, uint64_t b)
{
    uint32_t *count = sd_map_slot(map, a, b);
    return *count = *count == SD_NONE ? 1 : *count + 1;
}

void sd_map_remove(struct sd_map *map, uint64_t a, uint64_t b)
{
    if (!map->count || !probe(map, a, b)->used)
        return;
    size_t mask = map->capacity - 1, hole = (size_t)(probe(map, a, b) - map->entries);
    /* Later entries of the run move back, so that no probe stops at the hole too early. */
    for (size_t i = (hole + 1) & mask; map->entries[i].used; i = (i + 1) & mask) {
        size_t home = home_of(map, map->entries[i].a, map->entries[i].b);
        if (((i - home) & mask) >= ((i - hole) & mask)) {
            map->entries[hole] = map->entries[i];
            hole = i;
        }
    }
    map->entries[hole].used = false;
    map->count--;
}

void sd_map_clear(struct sd_map *map)
{
    /* Wiping a table that one large use left behind would slow every small use after it. */
    if (map->capacity > 64 && map->count * 16 < map->capacity)
        sd_map_free(map);
    else if (map->count)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

void sd_map_free(struct sd_map *map)
{
    free(map->entries);
    *map = (struct sd_map){0};
}

static uint64_t word_at(const unsigned char *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

uint64_t sd_hash(const void *bytes, size_t length)
{
    const unsigned char *at = bytes;
    uint64_t hash = length * 0x9e3779b97f4a7c15U, last = 0;
    if (length >= 8) {
        for (size_t i = 0; i + 8 < length; i += 8) {
            hash = (hash ^ word_at(at + i, 8)) * 0xff51afd7ed558ccdU;
            hash ^= hash >> 32;
        }
        last = word_at(at + length - 8, 8);
    } else if (length >= 4) {
        last = word_at(at, 4) << 32 ^ word_at(at + length - 4, 4);
    } else if (length) {
        last = (uint64_t)at[0] << 16 | (uint64_t)at[length / 2] << 8 | at[length - 1];
    }
    return sd_mix(hash ^ last);
}
