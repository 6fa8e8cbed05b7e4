/* Questions about threads: what they did, who kept them waiting, and whom they set going. */
#include "core/base/bisect.h"
#include "core/kernel/walk.h"

const struct sd_thread *sd_kernel_thread(const struct sd_kernel *kernel, uint32_t thread)
{
    return &kernel->tasks.at[thread]->thread;
}

uint32_t sd_kernel_threads(const struct sd_kernel *kernel)
{
    return (uint32_t)kernel->tasks.count;
}

void sd_kernel_cpu_limits(const struct sd_kernel *kernel, double *throttled, double *stolen)
{
    *throttled = kernel ? kernel->throttled : 0;
    *stolen = kernel ? kernel->stolen : 0;
}

static bool continues(const struct sd_interval *earlier, const struct sd_interval *later)
{
    return earlier->state == later->state && earlier->state != SD_BLOCKED &&
           earlier->syscall == later->syscall && earlier->cpu == later->cpu;
}

void sd_thread_intervals(const struct sd_kernel *kernel, uint32_t thread, int64_t start_ns,
                         int64_t end_ns, sd_intervals *out)
{
    size_t first = out->count;
    struct sd_walk walk;
    sd_walk_begin(&walk, kernel->tasks.at[thread], start_ns);
    for (int64_t done_ns = start_ns; done_ns < end_ns; sd_walk_next(&walk)) {
        if (walk.end_ns <= done_ns)
            continue;
        struct sd_interval interval = sd_walk_interval(&walk, kernel);
        interval.start_ns = done_ns;
        interval.end_ns = done_ns = SD_MIN(walk.end_ns, end_ns);
        if (out->count > first && continues(&SD_LAST(*out), &interval))
            SD_LAST(*out).end_ns = done_ns;
        else
            SD_PUSH(*out, interval);
    }
}

void sd_kernel_rivals(const struct sd_kernel *kernel, const struct sd_interval *wait,
                      sd_intervals *out)
{
    const struct sd_recording *recording =
        sd_real_task(kernel, kernel->tasks.at[wait->thread])->recording;
    if (wait->cpu >= recording->cpus.count)
        return;
    const struct sd_cpu *cpu = &recording->cpus.at[wait->cpu];
    size_t turn = sd_cpu_turn_at(cpu, sd_recording_from_spans(recording, wait->start_ns));
    for (; turn < cpu->turn_ns.count; turn++) {
        int64_t next_ns =
            turn + 1 < cpu->turn_ns.count ? cpu->turn_ns.at[turn + 1] : recording->last_ns;
        int64_t start_ns = sd_recording_to_spans(recording, cpu->turn_ns.at[turn]);
        int64_t end_ns = sd_recording_to_spans(recording, next_ns);
        uint32_t rival = cpu->turn_thread.at[turn];
        if (start_ns >= wait->end_ns)
            break;
        if (rival != SD_NONE && rival != wait->thread)
            sd_thread_intervals(kernel, rival, SD_MAX(start_ns, wait->start_ns),
                                SD_MIN(end_ns, wait->end_ns), out);
    }
}

/* ---- The wake path ---- */

/* An interval of the path that may still be a wait to look into. */
struct lead {
    struct sd_interval interval;
    unsigned depth;
};
typedef SD_VEC(struct lead) lead_stack;

enum { MAX_WAKE_DEPTH = 64 };

static struct lead part_of_wait(struct sd_interval wait, int64_t start_ns, int64_t end_ns)
{
    wait.start_ns = start_ns;
    wait.end_ns = end_ns;
    return (struct lead){wait, MAX_WAKE_DEPTH};
}

/* Stacks what the waker did, the earliest on top. The wait itself remains for the time on the wire,
 * and where nothing is known of the waker. */
static void look_into(const struct sd_kernel *kernel, struct lead wait, sd_intervals *scratch,
                      lead_stack *stack)
{
    int64_t woken_ns = SD_MIN(wait.interval.woken_ns, wait.interval.end_ns);
    if (woken_ns < wait.interval.end_ns)
        SD_PUSH(*stack, part_of_wait(wait.interval, woken_ns, wait.interval.end_ns));
    scratch->count = 0;
    sd_thread_intervals(kernel, wait.interval.waker, wait.interval.start_ns, woken_ns, scratch);
    for (size_t i = scratch->count; i--;) {
        struct sd_interval part = scratch->at[i];
        SD_PUSH(*stack, part.state == SD_UNKNOWN
                            ? part_of_wait(wait.interval, part.start_ns, part.end_ns)
                            : (struct lead){part, wait.depth + 1});
    }
}

void sd_kernel_wake_path(const struct sd_kernel *kernel, uint32_t thread, int64_t start_ns,
                         int64_t end_ns, sd_intervals *out)
{
    SD_SCOPED sd_intervals scratch = {0};
    SD_SCOPED lead_stack stack = {0};
    sd_thread_intervals(kernel, thread, start_ns, end_ns, &scratch);
    for (size_t i = scratch.count; i--;)
        SD_PUSH(stack, (struct lead){scratch.at[i], 0});
    while (stack.count) {
        struct lead lead = stack.at[--stack.count];
        if (lead.interval.waker != SD_NONE && lead.depth < MAX_WAKE_DEPTH &&
            lead.interval.woken_ns > lead.interval.start_ns)
            look_into(kernel, lead, &scratch, &stack);
        else
            SD_PUSH(*out, lead.interval);
    }
}

/* ---- Handoffs ---- */

/* How many of a thread's handoffs came by a time of the spans' clock. */
static size_t handoffs_until(const struct sd_task *task, int64_t time_ns)
{
    SD_BISECT(place, task->handoffs.count,
              sd_recording_to_spans(task->recording, task->handoffs.at[place].time_ns) <= time_ns);
    return place;
}

uint32_t sd_kernel_woken_by(const struct sd_kernel *kernel, uint32_t thread, int64_t time_ns,
                            size_t back, int64_t *woken_ns)
{
    const struct sd_task *task = kernel->tasks.at[thread];
    size_t count = handoffs_until(task, time_ns);
    if (back >= count)
        return SD_NONE;
    const struct sd_handoff *handoff = &task->handoffs.at[count - 1 - back];
    *woken_ns = sd_recording_to_spans(task->recording, handoff->time_ns);
    return handoff->thread;
}

uint32_t sd_kernel_child_behind(const struct sd_kernel *kernel, uint32_t thread,
                                uint32_t descendant, int64_t *forked_ns)
{
    enum { MOST_GENERATIONS = 16 };
    for (int i = 0; descendant != SD_NONE && i < MOST_GENERATIONS; i++) {
        const struct sd_task *task = kernel->tasks.at[descendant];
        if (task->parent == thread && task->recording && task->thread.pid == task->thread.tid) {
            *forked_ns = sd_recording_to_spans(task->recording, task->first_ns);
            return descendant;
        }
        descendant = task->parent;
    }
    return SD_NONE;
}

void sd_span_helpers(const struct sd_incident *incident, uint32_t row, sd_rows *threads)
{
    uint32_t thread = sd_span_thread(incident, row);
    if (thread == SD_NONE)
        return;
    const struct sd_kernel *kernel = incident->kernel;
    const struct sd_task *task = kernel->tasks.at[thread];
    size_t end = handoffs_until(task, sd_span_end(&incident->spans, row));
    SD_SCOPED_BY(sd_map_free) struct sd_map listed = {0};
    for (size_t i = handoffs_until(task, incident->spans.start_ns[row]); i < end; i++) {
        uint32_t helper = task->handoffs.at[i].thread;
        if (!sd_thread_has_spans(incident, helper) && sd_map_is_new(&listed, helper, 0))
            SD_PUSH(*threads, helper);
    }
}
