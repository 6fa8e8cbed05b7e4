/* Follows allocations through a table of live addresses. The bytes by call path become events of
 * the incident's profiles, under the names that pprof uses, so every view of stacks shows them. */
#pragma once
#include "core/profile/profile.h"

enum sd_heap_figure { SD_ALLOCATED, SD_ALLOCATIONS, SD_AT_PEAK, SD_LIVE, SD_LIVE_BLOCKS };
#define SD_HEAP_FIGURES 5
/* "alloc_space", "alloc_objects", "peak_space", "inuse_space", "inuse_objects" */
extern const char *const sd_heap_events[SD_HEAP_FIGURES];

/* Frees from one place that went wrong in the same way. */
struct sd_bad_free {
    struct sd_place place;
    bool twice;                       /* else the address was never given out */
    struct sd_place allocated, freed; /* if twice */
    uint64_t address;                 /* the first */
    uint64_t count;
};

/* What stacks alone do not tell, over all of an incident's processes. */
struct sd_heap {
    SD_VEC(struct sd_bad_free) bad_frees;
    struct sd_map bad_free_rows;
    SD_VEC(sd_str) lines;  /* by tree node: where its first allocation was made, or 0 */
    uint64_t sampled_from; /* one in so many allocations was recorded; 0 for all */
    bool exit_unseen;      /* a process was killed or outlived the trace: live need not be leaked */
    bool start_unseen;     /* the trace may have begun late: an unknown address need not be bad */
    bool placeless;        /* some allocations have neither a stack nor a caller */
};

struct sd_heap_call {
    int64_t time_ns;
    int32_t tid;
    struct sd_place place; /* its stack must be known */
    uint64_t address;
};

/* One process. */
struct sd_heap_tracker;

/* One in `sampled_from` allocations will be given, with its free; 1 for all. */
struct sd_heap_tracker *sd_heap_track(struct sd_incident *incident, uint64_t sampled_from);
/* The block stands for `weight` like it. */
void sd_heap_allocate(struct sd_heap_tracker *tracker, const struct sd_heap_call *call,
                      uint64_t size, uint64_t weight);
void sd_heap_free(struct sd_heap_tracker *tracker, const struct sd_heap_call *call);
/* For a free that was logged after it took effect, as LTTng logs realloc: by then another thread
 * may have been given the address. */
void sd_heap_free_late(struct sd_heap_tracker *tracker, const struct sd_heap_call *call);
/* Adds the results to the incident, and frees the tracker. */
void sd_heap_finish(struct sd_heap_tracker *tracker, bool exited);
