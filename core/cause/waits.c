#include "core/cause/waits.h"
#include "core/cause/remembered.h"
#include "core/kernel/exchanges.h"

enum { LONGEST_CONVOY = 16 };

static double length_of(const struct sd_interval *interval)
{
    return (double)(interval->end_ns - interval->start_ns);
}

static enum sd_cause_kind kind_of(const struct sd_interval *interval)
{
    static const enum sd_cause_kind by_state[SD_STATES] = {
        [SD_USER] = SD_CAUSE_COMPUTE,          [SD_SYSCALL] = SD_CAUSE_SYSCALL,
        [SD_INTERRUPTED] = SD_CAUSE_INTERRUPT, [SD_WAIT_CPU] = SD_CAUSE_CPU_WAIT,
        [SD_WAIT_FORK] = SD_CAUSE_CPU_WAIT,
    };
    static const enum sd_cause_kind by_reason[SD_REASONS] = {
        [SD_FOR_LOCK] = SD_CAUSE_LOCK,
        [SD_FOR_DISK] = SD_CAUSE_DISK,
        [SD_FOR_NETWORK] = SD_CAUSE_NETWORK,
        [SD_FOR_TIMER] = SD_CAUSE_TIMER,
    };
    return interval->state == SD_BLOCKED ? by_reason[interval->reason] : by_state[interval->state];
}

static void add_time(struct sd_waits *waits, enum sd_cause_kind kind, sd_str syscall, double ns)
{
    waits->ns[kind] += ns;
    if (syscall)
        sd_add_part(&waits->syscalls_of[kind], syscall, 0, ns);
}

static void add_cpu_wait(struct sd_waits *waits, const struct sd_kernel *kernel,
                         const struct sd_interval *wait)
{
    SD_SCOPED sd_intervals rivals = {0};
    add_time(waits, SD_CAUSE_CPU_WAIT, 0, length_of(wait));
    sd_kernel_rivals(kernel, wait, &rivals);
    SD_EACH (rival, rivals)
        sd_add_thread_part(&waits->rivals, kernel, rival->thread, length_of(rival));
}

/* A thread that waits for another that waits for a CPU is short of CPU itself. Returns that time.
 */
static double add_passed_on_cpu_waits(struct sd_waits *waits, const struct sd_kernel *kernel,
                                      const struct sd_interval *wait)
{
    SD_SCOPED sd_intervals path = {0};
    double starved = 0;
    sd_kernel_wake_path(kernel, wait->thread, wait->start_ns, wait->end_ns, &path);
    SD_EACH (step, path)
        if (kind_of(step) == SD_CAUSE_CPU_WAIT) {
            starved += length_of(step);
            add_cpu_wait(waits, kernel, step);
        }
    return starved;
}

static void credit_holder(struct sd_waits *waits, const struct sd_incident *incident,
                          const struct sd_interval *held)
{
    uint32_t row = sd_thread_span_at(incident, held->thread, held->start_ns);
    sd_add_thread_part(&waits->holders, incident->kernel, held->thread, length_of(held));
    waits->holder_ns[kind_of(held)] += held->state == SD_UNKNOWN ? 0 : length_of(held);
    if (row != SD_NONE)
        sd_add_part(&waits->holder_spans, incident->spans.name[row],
                    sd_span_service(&incident->spans, row), length_of(held));
}

static bool queues_too(const struct sd_kernel *kernel, const struct sd_interval *step,
                       const struct sd_interval *wait)
{
    if (step->state != SD_BLOCKED || step->waker == SD_NONE || step->address != wait->address)
        return false;
    return step->reason == SD_FOR_LOCK || sd_is_signalled_by_sibling(kernel, step);
}

/* The waker may itself have queued for the lock: the holder is whoever was not waiting for it. */
static void add_holders(struct sd_waits *waits, const struct sd_incident *incident,
                        const struct sd_interval *wait)
{
    SD_SCOPED sd_intervals queue = {0}, meanwhile = {0};
    SD_PUSH(queue, *wait);
    for (size_t next = 0; next < queue.count; next++) {
        struct sd_interval waiting = queue.at[next];
        meanwhile.count = 0;
        sd_thread_intervals(incident->kernel, waiting.waker, waiting.start_ns,
                            SD_MIN(waiting.woken_ns, waiting.end_ns), &meanwhile);
        SD_EACH (step, meanwhile) {
            if (queue.count < LONGEST_CONVOY && queues_too(incident->kernel, step, wait))
                SD_PUSH(queue, *step);
            else
                credit_holder(waits, incident, step);
        }
    }
}

static void add_trail(struct sd_waits *waits, const struct sd_kernel *kernel,
                      const struct sd_trail *trail, enum sd_cause_kind kind, double ns)
{
    uint64_t hash = sd_hash(trail->threads, trail->length * sizeof *trail->threads);
    SD_ITEM_OF(waits->trails, &waits->trail_rows, hash, kind,
               (struct sd_trail_time){*trail, kind, 0})
        ->ns += ns;
    if (trail->length > 1)
        sd_add_thread_part(&waits->far_ends[kind], kernel, trail->threads[trail->length - 1], ns);
}

/* On an event loop, the span that began last is the one that runs. */
static void add_other_work(struct sd_waits *waits, const struct sd_incident *incident, uint32_t row,
                           const struct sd_interval *run)
{
    const struct sd_spans *spans = &incident->spans;
    bool queued;
    sd_span_exchange(incident, row, &queued);
    if (queued) {
        const struct sd_exchange *other =
            sd_request_in_hand(incident->kernel, run->thread, run->start_ns);
        sd_str name = other ? other->name : 0;
        sd_str process = name ? sd_kernel_thread(incident->kernel, run->thread)->process : 0;
        sd_add_part(&waits->busy_with, name, process, length_of(run));
    }
    if (!sd_kernel_thread(incident->kernel, run->thread)->event_loop)
        return;
    uint32_t other = sd_thread_span_at(incident, run->thread, run->start_ns);
    if (other == SD_NONE || spans->trace[other] == spans->trace[row])
        return;
    uint32_t root = spans->requests.at[sd_span_request(spans, other)].root;
    sd_add_part(&waits->busy_with, spans->name[root], sd_span_service(spans, root), length_of(run));
}

static void add_leg(struct sd_waits *waits, const struct sd_incident *incident, uint32_t row,
                    const struct sd_leg *leg)
{
    const struct sd_interval *interval = &leg->interval;
    enum sd_cause_kind kind = kind_of(interval);
    double ns = length_of(interval);
    if (interval->state == SD_UNKNOWN) {
        waits->outside_calls_ns += interval->syscall ? 0 : ns;
        return;
    }
    add_trail(waits, incident->kernel, &leg->trail, kind, ns);
    if (kind == SD_CAUSE_CPU_WAIT) {
        add_cpu_wait(waits, incident->kernel, interval);
        return;
    }
    if (interval->waker != SD_NONE && kind == SD_CAUSE_LOCK) {
        ns -= add_passed_on_cpu_waits(waits, incident->kernel, interval);
        add_holders(waits, incident, interval);
    } else if (interval->waker != SD_NONE) {
        sd_add_thread_part(&waits->wakers, incident->kernel, interval->waker, ns);
        waits->on_spans_ns += leg->on_span ? ns : 0;
    } else if (interval->state != SD_BLOCKED && leg->trail.length == 1) {
        add_other_work(waits, incident, row, interval);
    }
    add_time(waits, kind, interval->syscall, ns);
}

/* Returns how many legs it followed. */
static size_t add_span(struct sd_waits *waits, const struct sd_incident *incident, uint32_t row)
{
    struct sd_kernel_time time = {0};
    size_t followed = 0;
    if (!incident->kernel && incident->remembered)
        sd_waits_add_remembered(waits, incident, row);
    if (!incident->kernel || !sd_span_kernel_time(incident, row, true, &time))
        return 0;
    /* With strace all states are unknown, and the system calls are all there is. */
    int64_t self = incident->spans.self_ns[row], unknown = time.state_ns[SD_UNKNOWN];
    if (unknown <= self / 4 || (unknown == self && time.syscalls.count)) {
        SD_SCOPED sd_legs legs = {0};
        sd_follow_span(incident, row, &legs);
        SD_EACH (leg, legs)
            add_leg(waits, incident, row, leg);
        followed = legs.count;
        SD_EACH (call, time.syscalls)
            sd_add_part(&waits->syscalls, call->name, 0, (double)call->ns)->count +=
                (double)call->count;
        waits->calls++;
        waits->task_runtime_calls += sd_is_task_runtime(incident, row);
        waits->whole_process_calls +=
            sd_kernel_thread(incident->kernel, sd_span_thread(incident, row))->whole_process;
        waits->page_faults += (double)time.page_faults;
        waits->reclaim_ns += (double)time.reclaim_ns;
    }
    SD_FREE(time.syscalls);
    return followed;
}

/* Each request in a queue waits through the work on all those before it, so following them all
 * would cost the square of the queue's length. Each pass takes spans from the whole list. */
void sd_waits_add_all(struct sd_waits *waits, const struct sd_incident *incident,
                      const sd_rows *rows)
{
    enum { SPANS_A_PASS = 256, FREE_LEGS = 1 << 21, LEGS_A_SPAN = 64 };
    size_t passes = rows->count / SPANS_A_PASS + 1, followed = 0;
    for (size_t pass = 0; pass < passes && followed < FREE_LEGS + LEGS_A_SPAN * rows->count; pass++)
        for (size_t first = 0; first < rows->count; first += passes) {
            /* Not the same place in each group, which could fall in step with a rhythm. */
            size_t place = first + (pass + sd_mix(first) % passes) % passes;
            followed += place < rows->count ? add_span(waits, incident, rows->at[place]) : 0;
        }
}

void sd_waits_add_rivals(struct sd_waits *waits, const struct sd_kernel *kernel, uint32_t thread)
{
    SD_SCOPED sd_intervals life = {0};
    sd_thread_intervals(kernel, thread, 0, SD_MAX_TIME, &life);
    SD_EACH (interval, life)
        if (interval->state == SD_WAIT_CPU)
            add_cpu_wait(waits, kernel, interval);
}

bool sd_longest_wait(const struct sd_incident *incident, uint32_t row, enum sd_cause_kind kind,
                     struct sd_interval *longest)
{
    SD_SCOPED sd_legs legs = {0};
    *longest = (struct sd_interval){0};
    sd_follow_span(incident, row, &legs);
    SD_EACH (leg, legs)
        if (kind_of(&leg->interval) == kind && length_of(&leg->interval) > length_of(longest))
            *longest = leg->interval;
    return length_of(longest) > 0;
}

enum sd_cause_kind sd_holders_activity(const struct sd_waits *waits)
{
    int most = 0;
    for (int kind = 0; kind < SD_WAIT_KINDS; kind++)
        most = waits->holder_ns[kind] > waits->holder_ns[most] ? kind : most;
    return (enum sd_cause_kind)most;
}

void sd_waits_free(struct sd_waits *waits)
{
    sd_parts_free(&waits->syscalls);
    for (int kind = 0; kind < SD_WAIT_KINDS; kind++) {
        sd_parts_free(&waits->syscalls_of[kind]);
        sd_parts_free(&waits->far_ends[kind]);
    }
    SD_FREE(waits->trails);
    sd_map_free(&waits->trail_rows);
    sd_parts_free(&waits->busy_with);
    sd_parts_free(&waits->rivals);
    sd_parts_free(&waits->holders);
    sd_parts_free(&waits->holder_spans);
    sd_parts_free(&waits->wakers);
}
