/* Who holds and who waits, and for how long. */
#include "core/locks/state.h"
#include <inttypes.h>
#include <string.h>

struct sd_lock_tracker *sd_locks_track(struct sd_incident *incident, int32_t pid)
{
    struct sd_lock_tracker *tracker = SD_NEW(struct sd_lock_tracker, 1);
    tracker->result = sd_incident_locks(incident);
    tracker->incident = incident;
    tracker->pid = pid;
    return tracker;
}

static uint32_t thread_of(struct sd_lock_tracker *tracker, int32_t tid)
{
    return SD_ROW_OF(tracker->threads, &tracker->thread_rows, (uint32_t)tid, 0,
                     (struct sd_thread_state){.tid = tid, .wanted = SD_NONE, .epoch = 1});
}

static uint32_t lock_of(struct sd_lock_tracker *tracker, const struct sd_sync_event *event)
{
    uint32_t *lock = sd_map_slot(&tracker->lock_rows, event->address, 0);
    if (*lock == SD_NONE) {
        sd_str name = event->name;
        if (!name)
            name = sd_intern_text(sd_label_of("0x%" PRIx64, event->address).text);
        *lock = (uint32_t)tracker->locks.count;
        SD_PUSH(tracker->locks,
                (struct sd_lock_state){.row = (uint32_t)tracker->result->locks.count});
        SD_PUSH(tracker->result->locks, (struct sd_lock){.name = name, .pid = tracker->pid});
    }
    return *lock;
}

static uint32_t holder_of(struct sd_lock_tracker *tracker, uint32_t lock, uint32_t thread,
                          struct sd_place place)
{
    return SD_ROW_OF(tracker->result->holders, &tracker->holder_rows, (uint64_t)lock << 32 | thread,
                     sd_place_key(place),
                     (struct sd_lock_holder){.lock = tracker->locks.at[lock].row,
                                             .tid = tracker->threads.at[thread].tid,
                                             .place = place});
}

static void add_times(struct sd_lock_tracker *tracker, uint32_t row, struct sd_lock_times more)
{
    struct sd_lock_holder *holder = &tracker->result->holders.at[row];
    struct sd_lock_times *both[] = {&holder->times, &tracker->result->locks.at[holder->lock].times};
    for (size_t i = 0; i < SD_LENGTH(both); i++) {
        both[i]->acquisitions += more.acquisitions;
        both[i]->contended += more.contended;
        both[i]->wait_ns += more.wait_ns;
        both[i]->hold_ns += more.hold_ns;
        both[i]->caused_ns += more.caused_ns;
        both[i]->longest_wait_ns = SD_MAX(both[i]->longest_wait_ns, more.wait_ns);
        both[i]->longest_hold_ns = SD_MAX(both[i]->longest_hold_ns, more.hold_ns);
    }
}

static double elapsed(int64_t since_ns, int64_t now_ns)
{
    return now_ns > since_ns ? (double)((uint64_t)now_ns - (uint64_t)since_ns) : 0;
}

static void remove_thread(sd_rows *threads, uint32_t thread)
{
    for (size_t i = threads->count; i--;)
        if (threads->at[i] == thread) {
            threads->at[i] = threads->at[--threads->count];
            return;
        }
}

static void stop_waiting(struct sd_lock_tracker *tracker, uint32_t row, int64_t now_ns)
{
    struct sd_thread_state *thread = &tracker->threads.at[row];
    if (thread->wanted == SD_NONE)
        return;
    if (thread->contended)
        add_times(tracker, holder_of(tracker, thread->wanted, row, thread->wanted_at),
                  (struct sd_lock_times){.contended = 1,
                                         .wait_ns = elapsed(thread->wanted_since_ns, now_ns)});
    remove_thread(&tracker->locks.at[thread->wanted].waiters, row);
    thread->wanted = SD_NONE;
}

static void stop_timing(struct sd_lock_tracker *tracker, uint32_t thread, struct sd_hold *hold,
                        int64_t now_ns)
{
    if (hold->timed)
        return;
    struct sd_lock_state *lock = &tracker->locks.at[hold->lock];
    struct sd_lock_times times = {.hold_ns = elapsed(hold->since_ns, now_ns)};
    SD_EACH (waiter, lock->waiters) {
        int64_t since_ns = SD_MAX(hold->since_ns, tracker->threads.at[*waiter].wanted_since_ns);
        times.caused_ns += *waiter == thread ? 0 : elapsed(since_ns, now_ns);
    }
    add_times(tracker, hold->holder, times);
    remove_thread(&lock->holders, thread);
    hold->timed = true;
}

static void request(struct sd_lock_tracker *tracker, uint32_t row,
                    const struct sd_sync_event *event)
{
    uint32_t lock = lock_of(tracker, event);
    struct sd_thread_state *thread = &tracker->threads.at[row];
    stop_waiting(tracker, row, event->time_ns);
    thread->wanted = lock;
    thread->wanted_since_ns = event->time_ns;
    thread->wanted_at = event->place;
    thread->contended = false;
    SD_EACH (holder, tracker->locks.at[lock].holders)
        thread->contended |= *holder != row;
    SD_PUSH(tracker->locks.at[lock].waiters, row);
    sd_note_lock_order(tracker, thread);
}

/* LTTng logs an unlock after the fact, and does not see the one within pthread_cond_wait. */
static void displace_holders(struct sd_lock_tracker *tracker, uint32_t lock, int64_t now_ns)
{
    sd_rows *holders = &tracker->locks.at[lock].holders;
    while (holders->count) {
        uint32_t other = SD_LAST(*holders);
        stop_timing(tracker, other, sd_hold_of(&tracker->threads.at[other], lock), now_ns);
    }
}

static void acquire(struct sd_lock_tracker *tracker, uint32_t row,
                    const struct sd_sync_event *event)
{
    uint32_t lock = lock_of(tracker, event);
    struct sd_lock_state *state = &tracker->locks.at[lock];
    struct sd_thread_state *thread = &tracker->threads.at[row];
    struct sd_hold *again = sd_hold_of(thread, lock);
    bool shared = event->kind == SD_LOCK_ACQUIRE_SHARED;
    if (!shared && !again)
        displace_holders(tracker, lock, event->time_ns);
    else if (thread->wanted == lock && state->holders.count)
        thread->contended = false; /* it came in beside those who hold it */
    uint32_t holder =
        holder_of(tracker, lock, row, thread->wanted == lock ? thread->wanted_at : event->place);
    stop_waiting(tracker, row, event->time_ns);
    add_times(tracker, holder, (struct sd_lock_times){.acquisitions = 1});
    SD_EACH (waiter, state->waiters)
        tracker->threads.at[*waiter].contended = true;
    sd_clock_merge(&thread->handed, &state->handed);
    if (again) {
        again->depth++;
        return;
    }
    SD_PUSH(thread->holds, (struct sd_hold){lock, holder, 1, event->time_ns, shared, false});
    SD_PUSH(state->holders, row);
}

static void drop_hold(struct sd_lock_tracker *tracker, uint32_t row, struct sd_hold *hold,
                      int64_t now_ns)
{
    struct sd_thread_state *thread = &tracker->threads.at[row];
    stop_timing(tracker, row, hold, now_ns);
    memmove(hold, hold + 1, (size_t)(&SD_LAST(thread->holds) - hold) * sizeof *hold);
    thread->holds.count--;
}

static void release(struct sd_lock_tracker *tracker, uint32_t row,
                    const struct sd_sync_event *event)
{
    uint32_t lock = sd_map_get(&tracker->lock_rows, event->address, 0);
    if (lock == SD_NONE)
        return;
    sd_clock_hand_over(tracker, row, lock);
    struct sd_hold *hold = sd_hold_of(&tracker->threads.at[row], lock);
    if (hold && !--hold->depth)
        drop_hold(tracker, row, hold, event->time_ns);
}

void sd_locks_add(struct sd_lock_tracker *tracker, const struct sd_sync_event *event)
{
    uint32_t thread = thread_of(tracker, event->tid);
    if (event->kind >= SD_SYNC_SEND && !sd_checks_races(tracker))
        return;
    switch (event->kind) {
    case SD_LOCK_REQUEST:
        request(tracker, thread, event);
        break;
    case SD_LOCK_REFUSED:
        stop_waiting(tracker, thread, event->time_ns);
        break;
    case SD_LOCK_ACQUIRE:
    case SD_LOCK_ACQUIRE_SHARED:
        acquire(tracker, thread, event);
        break;
    case SD_LOCK_RELEASE:
        release(tracker, thread, event);
        break;
    case SD_LOCK_FORGET:
        sd_map_remove(&tracker->lock_rows, event->address, 0);
        break;
    case SD_SYNC_SEND:
    case SD_SYNC_RECEIVE:
    case SD_BARRIER_ARRIVE:
    case SD_BARRIER_LEAVE:
        sd_synchronise(tracker, thread, event);
        break;
    case SD_MEMORY_FRESH:
        sd_forget_memory(tracker, event);
        break;
    default:
        sd_check_access(tracker, thread, event);
    }
}

static void free_tracker(struct sd_lock_tracker *tracker)
{
    SD_EACH (thread, tracker->threads) {
        SD_FREE(thread->holds);
        SD_FREE(thread->ordered);
        SD_FREE(thread->handed);
    }
    SD_EACH (lock, tracker->locks) {
        SD_FREE(lock->holders);
        SD_FREE(lock->waiters);
        SD_FREE(lock->handed);
    }
    SD_FREE(tracker->threads);
    SD_FREE(tracker->locks);
    SD_FREE(tracker->order);
    sd_map_free(&tracker->thread_rows);
    sd_map_free(&tracker->lock_rows);
    sd_map_free(&tracker->holder_rows);
    sd_map_free(&tracker->order_rows);
    sd_channels_free(tracker);
    sd_variables_free(tracker->variables);
    free(tracker);
}

void sd_locks_finish(struct sd_lock_tracker *tracker, int64_t end_ns)
{
    if (tracker->variables && !sd_checks_races(tracker))
        sd_note(&tracker->incident->warnings, "the race check ended after %d threads",
                SD_MOST_CHECKED_THREADS);
    sd_find_lock_cycles(tracker);
    for (uint32_t row = 0; row < tracker->threads.count; row++)
        SD_EACH (hold, tracker->threads.at[row].holds)
            stop_timing(tracker, row, hold, end_ns);
    for (uint32_t row = 0; row < tracker->threads.count; row++)
        stop_waiting(tracker, row, end_ns);
    free_tracker(tracker);
}
