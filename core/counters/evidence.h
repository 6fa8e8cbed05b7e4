/* Counters that go with a slowdown. Each list has at most one counter of a group, only those beyond
 * noise, and the strongest first. */
#pragma once
#include "core/counters/resources.h"

struct sd_counter_clue {
    uint32_t counter;
    double p;
    double rank;           /* the higher, the earlier */
    double mean[SD_SIDES]; /* of a difference */
    double r;              /* with latency */
    size_t intervals;      /* in which there were requests */
};
typedef SD_VEC(struct sd_counter_clue) sd_counter_clues;

/* Between the sides of a two-sided study. Those that show more load in B come first. */
sd_counter_clues sd_find_counter_differences(const struct sd_counter_study *study);
/* With the latency of the selected requests, in B's input. */
sd_counter_clues sd_find_latency_counters(const struct sd_counter_study *study,
                                          const struct sd_comparison *comparison);
/* The clue about this counter, or NULL. */
const struct sd_counter_clue *sd_clue_about(const sd_counter_clues *clues, uint32_t counter);
/* Appends a sentence for each of the best clues and for B's saturated resources. */
void sd_cite_counters(const struct sd_comparison *comparison, sd_notes *findings);
