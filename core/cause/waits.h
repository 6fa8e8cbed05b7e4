/* Where some calls' self time went, and who kept them waiting. */
#pragma once
#include "core/cause/why.h"
#include "core/waits/follow.h"
#include "core/waits/parts.h"

enum { SD_WAIT_KINDS = SD_CAUSE_SYSCALL + 1 };

struct sd_trail_time {
    struct sd_trail trail;
    enum sd_cause_kind kind;
    double ns;
};

/* A wait that can be followed into another thread counts as what that thread did.
 * All zeros is empty. Divide by `calls`. */
struct sd_waits {
    double calls, whole_process_calls, task_runtime_calls;
    double ns[SD_WAIT_KINDS]; /* by kind; under SD_CAUSE_UNKNOWN, blocked for another reason */
    double page_faults, reclaim_ns;
    double on_spans_ns;                  /* waiting for threads that were in spans of their own */
    sd_parts syscalls;                   /* entry to exit */
    sd_parts syscalls_of[SD_WAIT_KINDS]; /* the time of each kind, by the call that was open */
    sd_parts rivals;                     /* who ran while it waited for a CPU */
    sd_parts holders, holder_spans;      /* who kept a lock from it, and in which spans */
    sd_parts wakers;                     /* who ended its other waits */
    double holder_ns[SD_WAIT_KINDS];     /* what the holders did meanwhile */
    sd_parts far_ends[SD_WAIT_KINDS];    /* the other threads that spent the time of each kind */
    SD_VEC(struct sd_trail_time) trails;
    struct sd_map trail_rows;
    sd_parts busy_with;      /* its thread ran for these other requests; nameless if inferred */
    double outside_calls_ns; /* of unknown state, as with strace, and in no system call */
};

/* Leaves out spans whose time is mostly unknown. Where they are very costly to follow, this adds a
 * sample of a hundred or more. */
void sd_waits_add_all(struct sd_waits *waits, const struct sd_incident *incident,
                      const sd_rows *rows);
/* Adds only the waits for a CPU, of a thread's whole life. */
void sd_waits_add_rivals(struct sd_waits *waits, const struct sd_kernel *kernel, uint32_t thread);
void sd_waits_free(struct sd_waits *waits);
/* What the holders of its locks did most. */
enum sd_cause_kind sd_holders_activity(const struct sd_waits *waits);
/* The longest interval of a kind in a span's self time; false if it has none. */
bool sd_longest_wait(const struct sd_incident *incident, uint32_t row, enum sd_cause_kind kind,
                     struct sd_interval *longest);
