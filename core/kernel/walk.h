/* Reads a thread's timeline as everyone else sees it: on the spans' clock, with no end in either
 * direction, and unknown wherever the recording cannot vouch for it. */
#pragma once
#include "core/kernel/model.h"

struct sd_walk {
    /* The present step. Steps follow each other without a break, and may be empty. */
    int64_t start_ns, end_ns;
    enum sd_state state;
    uint16_t call;
    bool recorded; /* `piece` describes it */
    struct sd_piece piece;

    const struct sd_task *task;
    int64_t shift_ns;
    bool plain; /* no drift, no gaps, and the scheduler was traced */
};

/* Starts at or before the first step that reaches `time_ns`. */
void sd_walk_begin(struct sd_walk *walk, const struct sd_task *task, int64_t time_ns);
void sd_walk_qualify(struct sd_walk *walk);
/* The present step in full. */
struct sd_interval sd_walk_interval(const struct sd_walk *walk, const struct sd_kernel *kernel);

/* The last step ends at INT64_MAX. */
static inline void sd_walk_next(struct sd_walk *walk)
{
    walk->start_ns = walk->end_ns;
    walk->recorded = sd_piece_next(&walk->piece);
    if (!walk->recorded) {
        walk->end_ns = INT64_MAX;
        walk->state = SD_UNKNOWN;
        walk->call = 0;
        return;
    }
    walk->state = walk->piece.state;
    walk->call = walk->piece.call;
    if (walk->plain)
        walk->end_ns = walk->piece.end_ns + walk->shift_ns;
    else
        sd_walk_qualify(walk);
}
