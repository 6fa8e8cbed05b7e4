/* What a program's locks cost, the cycles in their order, and its races. tracker.h fills this. */
#pragma once
#include "core/profile/findings.h"
#include "core/profile/profile.h"

struct sd_lock_times {
    uint64_t acquisitions, contended;
    double wait_ns, hold_ns; /* a wait counts when another thread held the lock during it */
    double longest_wait_ns, longest_hold_ns;
    double caused_ns; /* how long other threads waited meanwhile */
};

struct sd_lock {
    sd_str name; /* its variable, or its address */
    int32_t pid;
    struct sd_lock_times times;
};

/* One thread's use of one lock from one place. */
struct sd_lock_holder {
    uint32_t lock;
    int32_t tid;
    struct sd_place place;
    struct sd_lock_times times;
};

/* A thread asked for one lock while it held another. */
struct sd_lock_step {
    uint32_t held, wanted; /* `held` is SD_NONE in a wait that never ended, if it held none */
    int32_t tid;
    struct sd_place place;
};

/* Steps that lead back to their first lock, so that threads can wait on each other for ever. */
struct sd_lock_cycle {
    uint32_t first_step, step_count;
    bool deadlocked; /* they did: each step was still waiting at the end */
};

struct sd_access {
    int32_t tid;
    struct sd_place place;
    bool writes, atomic;
    sd_str locks; /* the names of those held, or 0 */
};

/* Variables that no one lock protected, with the two accesses that showed it. */
struct sd_race {
    sd_str variable; /* of the first */
    uint64_t addresses;
    struct sd_access earlier, later;
};

struct sd_locks {
    SD_VEC(struct sd_lock) locks;
    SD_VEC(struct sd_lock_holder) holders;
    SD_VEC(struct sd_lock_cycle) cycles;
    SD_VEC(struct sd_lock_step) steps;   /* of the cycles */
    SD_VEC(struct sd_lock_step) waiting; /* requests that were not granted by the end */
    SD_VEC(struct sd_race) races;
    uint64_t accesses; /* 0: races were not looked for */
};

/* The incident's, made on first use. */
SD_NONNULL struct sd_locks *sd_incident_locks(struct sd_incident *incident);
/* NULL if it has none. */
static inline const struct sd_locks *sd_locks_of(const struct sd_incident *incident)
{
    return incident && incident->profiles ? incident->profiles->locks : NULL;
}

/* Replace `rows` with all locks, or with all holders by lock; the costliest come first. */
void sd_rank_locks(const struct sd_locks *locks, sd_rows *rows);
void sd_rank_holders(const struct sd_locks *locks, sd_rows *rows);

/* "3 locks taken 2,000 times, 1.2 s waiting, no cycles, 1 race"; free it. */
char *sd_locks_summary(const struct sd_locks *locks);

/* Appends cycles, waits that never ended, and races: at most `most` of each. */
void sd_lock_findings(const struct sd_profiles *profiles, size_t most, sd_findings *findings);
