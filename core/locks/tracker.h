/* Follows the threads of one process through their locks, their other synchronisation and their
 * memory accesses, given in the order in which they happened. */
#pragma once
#include "core/locks/locks.h"

enum sd_sync_kind {
    /* The address is a lock's. */
    SD_LOCK_REQUEST,
    SD_LOCK_REFUSED, /* the request timed out or failed */
    SD_LOCK_ACQUIRE, /* without a request, it was tried and could not have blocked */
    SD_LOCK_ACQUIRE_SHARED,
    SD_LOCK_RELEASE,
    SD_LOCK_FORGET, /* made or destroyed: the address is another lock from now on */
    /* What a thread did before it sends is over for a thread that then receives. The address is a
     * semaphore's, or stands for a thread that starts or is joined. */
    SD_SYNC_SEND,
    SD_SYNC_RECEIVE,
    SD_BARRIER_ARRIVE,
    SD_BARRIER_LEAVE,
    /* These have a size. */
    SD_MEMORY_READ,
    SD_MEMORY_WRITE,
    SD_MEMORY_ATOMIC_READ,
    SD_MEMORY_ATOMIC_WRITE,
    SD_MEMORY_FRESH, /* allocated, or a new stack: its past does not count */
};

struct sd_sync_event {
    enum sd_sync_kind kind;
    int32_t tid;
    int64_t time_ns;
    uint64_t address, size;
    sd_str name; /* of the variable at the address, or 0 */
    struct sd_place place;
};

struct sd_lock_tracker;

struct sd_lock_tracker *sd_locks_track(struct sd_incident *incident, int32_t pid);
void sd_locks_add(struct sd_lock_tracker *tracker, const struct sd_sync_event *event);
/* Adds the results to the incident, and frees the tracker. Holds and waits run until `end_ns`. */
void sd_locks_finish(struct sd_lock_tracker *tracker, int64_t end_ns);
