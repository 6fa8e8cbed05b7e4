/* The graph of which lock was asked for while which was held, and its cycles. */
#include "core/locks/state.h"
#include "core/profile/graph.h"

void sd_note_lock_order(struct sd_lock_tracker *tracker, const struct sd_thread_state *thread)
{
    if (sd_hold_of(thread, thread->wanted))
        return;
    for (size_t i = sd_first_hold(thread); i < thread->holds.count; i++) {
        uint32_t held = thread->holds.at[i].lock;
        if (sd_map_is_new(&tracker->order_rows, held, thread->wanted))
            SD_PUSH(tracker->order,
                    (struct sd_lock_step){held, thread->wanted, thread->tid, thread->wanted_at});
    }
}

static struct sd_lock_step in_results(const struct sd_lock_tracker *tracker,
                                      struct sd_lock_step step)
{
    if (step.held != SD_NONE)
        step.held = tracker->locks.at[step.held].row;
    step.wanted = tracker->locks.at[step.wanted].row;
    return step;
}

struct search {
    struct sd_lock_tracker *tracker;
    const struct sd_lock_step *steps;
    struct sd_graph graph;
    uint32_t *component;
    uint32_t *reached_by; /* by lock: one more than a row of the steps */
    bool deadlocked;
};

static void add_cycle(const struct search *search, uint32_t start)
{
    struct sd_locks *result = search->tracker->result;
    SD_SCOPED sd_rows backwards = {0};
    uint32_t lock = start;
    do {
        SD_PUSH(backwards, search->reached_by[lock] - 1);
        lock = search->steps[SD_LAST(backwards)].held;
    } while (lock != start);
    SD_PUSH(result->cycles, (struct sd_lock_cycle){(uint32_t)result->steps.count,
                                                   (uint32_t)backwards.count, search->deadlocked});
    while (backwards.count) {
        uint32_t step = backwards.at[--backwards.count];
        SD_PUSH(result->steps, in_results(search->tracker, search->steps[step]));
    }
}

/* The shortest way from a lock back to itself, if there is one. */
static bool find_way_back(const struct search *search, uint32_t start)
{
    SD_SCOPED sd_rows queue = {0};
    SD_PUSH(queue, start);
    for (size_t i = 0; i < queue.count && !search->reached_by[start]; i++)
        for (uint32_t at = search->graph.first[queue.at[i]];
             at < search->graph.first[queue.at[i] + 1]; at++) {
            uint32_t step = search->graph.leaving[at], next = search->steps[step].wanted;
            if (search->reached_by[next] || search->component[next] != search->component[start])
                continue;
            search->reached_by[next] = step + 1;
            SD_PUSH(queue, next);
        }
    return search->reached_by[start];
}

/* Reports one cycle for each set of locks that all lead to each other, unless one of them is
 * `reported` already. */
static void find_cycles(struct sd_lock_tracker *tracker, const struct sd_lock_step *steps,
                        size_t count, bool deadlocked, bool *reported)
{
    uint32_t locks = (uint32_t)tracker->locks.count, components;
    SD_SCOPED struct sd_graph_edge *edges = SD_NEW(struct sd_graph_edge, count);
    for (size_t i = 0; i < count; i++)
        edges[i] = (struct sd_graph_edge){steps[i].held, steps[i].wanted};
    struct search search = {.tracker = tracker,
                            .steps = steps,
                            .graph = sd_graph_of(locks, edges, count),
                            .reached_by = SD_NEW(uint32_t, locks),
                            .deadlocked = deadlocked};
    search.component = sd_graph_components(&search.graph, &components);
    SD_SCOPED bool *done = SD_NEW(bool, components);
    for (uint32_t lock = 0; lock < locks; lock++)
        done[search.component[lock]] |= reported[lock];
    for (uint32_t lock = 0; lock < locks; lock++) {
        if (done[search.component[lock]])
            continue;
        done[search.component[lock]] = true;
        reported[lock] = find_way_back(&search, lock);
        if (reported[lock])
            add_cycle(&search, lock);
    }
    free(search.component);
    free(search.reached_by);
    sd_graph_free(&search.graph);
}

void sd_find_lock_cycles(struct sd_lock_tracker *tracker)
{
    SD_SCOPED SD_VEC(struct sd_lock_step) stuck = {0};
    SD_EACH (thread, tracker->threads) {
        if (thread->wanted == SD_NONE)
            continue;
        struct sd_lock_step step = {SD_NONE, thread->wanted, thread->tid, thread->wanted_at};
        SD_EACH (hold, thread->holds) {
            step.held = hold->lock;
            if (!hold->timed)
                SD_PUSH(stuck, step);
        }
        SD_PUSH(tracker->result->waiting, in_results(tracker, step));
    }
    SD_SCOPED bool *reported = SD_NEW(bool, tracker->locks.count);
    find_cycles(tracker, stuck.at, stuck.count, true, reported);
    find_cycles(tracker, tracker->order.at, tracker->order.count, false, reported);
}
