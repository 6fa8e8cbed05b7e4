/* A heap's figures by call path, from tracked allocations or from a pprof heap profile. */
#pragma once
#include "core/heap/heap.h"
#include "core/profile/findings.h"

/* "allocated", "allocations", "peak", "live", "blocks"; ends with NULL */
extern const char *const sd_heap_figure_names[];

struct sd_heap_path {
    struct sd_place place;
    double figure[SD_HEAP_FIGURES]; /* NAN where the input does not have it */
};

struct sd_heap_paths {
    const struct sd_profiles *profiles;
    const struct sd_heap *heap;                       /* all zeros for pprof */
    const struct sd_profile *events[SD_HEAP_FIGURES]; /* NULL where the input does not have it */
    double sum[SD_HEAP_FIGURES];
    SD_VEC(struct sd_heap_path) paths; /* by falling bytes allocated */
    bool live_is_leaked;               /* every process was seen to exit */
};

bool sd_has_heap(const struct sd_incident *incident);
/* On success, SD_FREE the paths. */
bool sd_heap_paths_of(const struct sd_incident *incident, struct sd_heap_paths *result,
                      struct sd_error *err);
void sd_heap_paths_sort(struct sd_heap_paths *result, enum sd_heap_figure by);
/* "1.2 MiB allocated in 300 calls, 800 KiB at the peak, 64 B leaked in 2 blocks"; free it. */
char *sd_heap_summary(const struct sd_heap_paths *result);
/* Adds what a reader of the figures should know about how they were recorded. */
void sd_heap_caveats(const struct sd_heap_paths *result, sd_notes *notes);
/* A figure as a size or a count. */
struct sd_label sd_heap_figure_text(double value, enum sd_heap_figure figure);
/* Appends the first `most` bad frees. */
void sd_bad_free_findings(const struct sd_heap_paths *result, size_t most, sd_findings *findings);
