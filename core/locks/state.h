/* What the files behind tracker.h share. Threads and locks are numbered within the process. */
#pragma once
#include "core/locks/tracker.h"

/* Keeps the work for one event small. */
#define SD_MOST_HELD 64
/* Every thread's clocks have an entry for every other. */
#define SD_MOST_CHECKED_THREADS 2000

/* A vector clock: for each thread, the last of its epochs that is known to be over. */
typedef sd_rows sd_vector_clock;

struct sd_hold {
    uint32_t lock, holder; /* a row of the results' holders */
    uint32_t depth;
    int64_t since_ns;
    bool shared;
    bool timed; /* its time is counted already, since another thread has the lock */
};

struct sd_thread_state {
    int32_t tid;
    SD_VEC(struct sd_hold) holds;
    uint32_t wanted; /* a lock, or SD_NONE */
    int64_t wanted_since_ns;
    struct sd_place wanted_at;
    bool contended;

    uint32_t epoch;
    sd_vector_clock ordered; /* by starts, joins, semaphores and barriers: true of every run */
    sd_vector_clock handed;  /* by those and by locks: true of this run */
    uint32_t barrier_round;
};

struct sd_lock_state {
    uint32_t row;             /* of the results */
    sd_rows holders, waiters; /* threads */
    sd_vector_clock handed;
};

struct sd_lock_tracker {
    struct sd_locks *result;
    struct sd_incident *incident;
    int32_t pid;
    SD_VEC(struct sd_thread_state) threads;
    SD_VEC(struct sd_lock_state) locks;
    SD_VEC(struct sd_lock_step) order; /* the first step between each pair of locks */
    struct sd_map thread_rows, lock_rows, holder_rows, order_rows, channel_rows;
    SD_VEC(struct sd_sync_channel) channels;
    struct sd_variables *variables;
};

/* NULL if the thread does not hold the lock. */
static inline struct sd_hold *sd_hold_of(const struct sd_thread_state *thread, uint32_t lock)
{
    for (size_t i = thread->holds.count; i--;)
        if (thread->holds.at[i].lock == lock)
            return &thread->holds.at[i];
    return NULL;
}

/* The first of the holds that count for lock order and locksets: the latest SD_MOST_HELD. */
static inline size_t sd_first_hold(const struct sd_thread_state *thread)
{
    return thread->holds.count - SD_MIN(thread->holds.count, SD_MOST_HELD);
}

static inline bool sd_checks_races(const struct sd_lock_tracker *tracker)
{
    return tracker->threads.count <= SD_MOST_CHECKED_THREADS;
}

static inline bool sd_clock_covers(const sd_vector_clock *clock, uint32_t thread, uint32_t epoch)
{
    return thread < clock->count && clock->at[thread] >= epoch;
}

/* order.c */
void sd_note_lock_order(struct sd_lock_tracker *tracker, const struct sd_thread_state *thread);
void sd_find_lock_cycles(struct sd_lock_tracker *tracker);

/* clocks.c */
void sd_clock_merge(sd_vector_clock *into, const sd_vector_clock *from);
void sd_clock_hand_over(struct sd_lock_tracker *tracker, uint32_t row, uint32_t lock);
void sd_synchronise(struct sd_lock_tracker *tracker, uint32_t row,
                    const struct sd_sync_event *event);
void sd_channels_free(struct sd_lock_tracker *tracker);

/* lockset.c */
void sd_check_access(struct sd_lock_tracker *tracker, uint32_t row,
                     const struct sd_sync_event *event);
void sd_forget_memory(struct sd_lock_tracker *tracker, const struct sd_sync_event *event);
void sd_variables_free(struct sd_variables *variables);
