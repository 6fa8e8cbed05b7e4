/* Seeded random numbers, the same on every machine. The state is any integer. */
#pragma once
#include "core/base/map.h"

static inline uint64_t sd_random(uint64_t *state)
{
    return sd_mix(*state += 0x9e3779b97f4a7c15U);
}

static inline uint32_t sd_random_below(uint64_t *state, uint32_t limit)
{
    return (uint32_t)(((sd_random(state) >> 32) * limit) >> 32);
}

/* In [0, 1). */
static inline double sd_random_unit(uint64_t *state)
{
    return (double)(sd_random(state) >> 11) / 9007199254740992.0;
}

/* Keeps `most` of the rows, each as likely as another, in their order. */
static inline void sd_keep_random_rows(sd_rows *rows, size_t most)
{
    uint64_t state = rows->count;
    size_t kept = 0;
    for (size_t i = 0; i < rows->count && kept < most; i++)
        if (sd_random_below(&state, (uint32_t)(rows->count - i)) < most - kept)
            rows->at[kept++] = rows->at[i];
    rows->count = kept;
}
