/* A side's requests as conditions rather than as a list, for a store that holds more requests than
 * the incident does (sd_aggregator). */
#pragma once
#include "core/compare/comparison.h"

/* As in sd_selection. */
struct sd_ranges {
    struct sd_range time, duration, self;
};

/* Requests of this type are slow from this duration on. */
struct sd_slow_limit {
    uint32_t type;
    int64_t duration_ns;
};

struct sd_population {
    uint32_t type, focus; /* as in sd_comparison */
    struct sd_ranges within;
    bool has_exception; /* the requests within `exception` are left out */
    struct sd_ranges exception;
    enum { SD_ANY_SPEED, SD_ONLY_SLOW, SD_ONLY_NORMAL } speed;
    SD_VEC(struct sd_slow_limit) limits; /* to be freed */
};

/* The side's whole group, before its ranges. */
void sd_group_population(const struct sd_comparison *comparison, enum sd_side side,
                         struct sd_population *population);
/* Its selection. Fails, with nothing to free, on choices that are no such conditions. */
bool sd_selected_population(const struct sd_comparison *comparison, enum sd_side side,
                            struct sd_population *population, struct sd_error *err);
