/* The state machine: turns a recording's events into each thread's timeline. */
#include "core/base/letters.h"
#include "core/kernel/wakers.h"

enum {
    MAX_ERRNO = 4095,
    CLONE_MAKES_THREAD = 0x10000,
};

/* ---- Threads and their open pieces ---- */

static struct sd_task *replace_task(struct sd_recording *recording, int32_t tid)
{
    struct sd_task *task = sd_task_new(recording->kernel, recording, tid, recording->last_ns);
    uint32_t *row = sd_map_slot(&recording->rows, (uint64_t)tid, 0);
    task->earlier = *row;
    *row = task->row;
    return recording->task_cache[tid % SD_TASK_CACHE] = task;
}

/* NULL for the idle task. */
static inline struct sd_task *task_of(struct sd_recording *recording, int32_t tid)
{
    if (tid <= 0)
        return NULL;
    struct sd_task **cached = &recording->task_cache[tid % SD_TASK_CACHE];
    if (*cached && (*cached)->thread.tid == tid)
        return *cached;
    uint32_t row = sd_map_get(&recording->rows, (uint64_t)tid, 0);
    return row == SD_NONE ? replace_task(recording, tid)
                          : (*cached = recording->kernel->tasks.at[row]);
}

/* For a tid that is about to run: if its thread has ended, this is another. */
static struct sd_task *living_task_of(struct sd_recording *recording, int32_t tid)
{
    struct sd_task *task = task_of(recording, tid);
    return task && task->ended ? replace_task(recording, tid) : task;
}

/* Ends the open piece and opens one in `state`. */
static inline void change(struct sd_kernel *kernel, struct sd_task *task, int64_t time_ns,
                          enum sd_state state)
{
    sd_timeline_add(&task->timeline, &kernel->pool, time_ns, task->state, task->flags, task->call);
    if (task->state == SD_BLOCKED)
        sd_describe_wait(task, time_ns);
    task->flags = 0;
    task->state = state;
}

static inline void leave_call(struct sd_kernel *kernel, struct sd_task *task, int64_t time_ns,
                              enum sd_state state)
{
    task->flags |= SD_PIECE_LEAVES;
    change(kernel, task, time_ns, state);
    task->call = 0;
}

static enum sd_state running_state(const struct sd_task *task)
{
    return task->call || task->exiting ? SD_SYSCALL : SD_USER;
}

/* ---- CPUs ---- */

static struct sd_cpu *first_sight_of_cpu(struct sd_recording *recording, uint32_t number)
{
    while (recording->cpus.count <= number)
        SD_PUSH(recording->cpus, (struct sd_cpu){.sender = SD_NONE});
    struct sd_cpu *cpu = &recording->cpus.at[number];
    cpu->seen = true;
    cpu->first_ns = cpu->switched_ns = recording->last_ns;
    cpu->earlier_contradictions = recording->contradictions;
    return cpu;
}

static void give_cpu(struct sd_cpu *cpu, struct sd_task *task, int64_t time_ns)
{
    cpu->task = task;
    SD_PUSH(cpu->turn_ns, time_ns);
    SD_PUSH(cpu->turn_thread, task ? task->row : SD_NONE);
}

/* A thread that was thought to be running is not: what it did since its last event is unknown. */
static void lose_track(struct sd_recording *recording, struct sd_cpu *cpu)
{
    if (cpu->task)
        cpu->task->state = SD_UNKNOWN;
    give_cpu(cpu, NULL, recording->last_ns);
    cpu->depth = 0;
}

static void start_running(struct sd_recording *recording, struct sd_cpu *cpu, struct sd_task *task)
{
    struct sd_kernel *kernel = recording->kernel;
    struct sd_timeline *timeline = &task->timeline;
    if (task->ran && recording->cpus.at[timeline->cpu].task == task)
        lose_track(recording, &recording->cpus.at[timeline->cpu]);
    uint16_t number = (uint16_t)(cpu - recording->cpus.at);
    if (timeline->cpu != number)
        sd_timeline_mark(timeline, &kernel->pool, SD_MARK_CPU, number);
    /* Its call may have ended among the lost events. */
    if (task->call && timeline->end_ns < recording->lost_until_ns)
        leave_call(kernel, task, recording->last_ns, SD_USER);
    else
        change(kernel, task, recording->last_ns, running_state(task));
    task->waking.pending = false;
    task->ran = true;
    give_cpu(cpu, task, recording->last_ns);
}

/* An event names a thread that no switch has put on its CPU. */
static struct sd_task *discover_running(struct sd_recording *recording, struct sd_cpu *cpu,
                                        int32_t tid)
{
    struct sd_task *task = living_task_of(recording, tid);
    if (task && task->state != SD_UNKNOWN)
        recording->contradictions++;
    if (cpu->task)
        lose_track(recording, cpu);
    if (task) {
        task->state = SD_UNKNOWN;
        start_running(recording, cpu, task);
        if (cpu->depth)
            task->state = SD_INTERRUPTED;
    }
    return task;
}

static inline struct sd_task *running_task(struct sd_recording *recording, struct sd_cpu *cpu,
                                           int32_t tid)
{
    if (tid < 0 || tid == (cpu->task ? cpu->task->thread.tid : 0))
        return cpu->task;
    return discover_running(recording, cpu, tid);
}

/* ---- Scheduling ---- */

static void switch_out(struct sd_recording *recording, struct sd_task *task, int64_t prev_state)
{
    enum sd_departure departure = sd_departure_of(prev_state, recording->version, task->exiting);
    if (departure == SD_DIES) {
        leave_call(recording->kernel, task, recording->last_ns, SD_UNKNOWN);
        task->ended = true;
        return;
    }
    task->uninterruptible = departure == SD_SLEEPS_DEEPLY;
    change(recording->kernel, task, recording->last_ns,
           departure == SD_PREEMPTED ? SD_WAIT_CPU : SD_BLOCKED);
}

static void on_switch(struct sd_recording *recording, struct sd_cpu *cpu,
                      const struct sd_kernel_event *event)
{
    struct sd_task *previous = cpu->task;
    recording->has_switches = true;
    cpu->switched_ns = recording->last_ns;
    cpu->depth = 0;
    cpu->task = NULL;
    if (previous) {
        if (event->name)
            previous->thread.name = event->name;
        switch_out(recording, previous, event->value);
    }
    struct sd_task *next = living_task_of(recording, event->other_tid);
    if (!next) {
        give_cpu(cpu, NULL, recording->last_ns);
        return;
    }
    if (event->other_name)
        next->thread.name = event->other_name;
    if (next->state == SD_BLOCKED && next->waking.pending) /* only sched_waking was traced */
        change(recording->kernel, next, SD_MAX(next->waking.time_ns, next->timeline.end_ns),
               SD_WAIT_CPU);
    else if (next->state == SD_BLOCKED && recording->has_wakeups)
        recording->contradictions++;
    start_running(recording, cpu, next);
}

static void on_wake(struct sd_recording *recording, const struct sd_cpu *cpu,
                    const struct sd_kernel_event *event)
{
    struct sd_task *task = living_task_of(recording, event->other_tid);
    if (!task)
        return;
    if (event->other_name)
        task->thread.name = event->other_name;
    if (event->type == SD_EVENT_WAKING || (!task->waking.pending && task->state != SD_WAIT_FORK))
        sd_note_waker(recording, cpu, task, event);
    if (event->type == SD_EVENT_WAKING)
        return;
    recording->has_wakeups |= task->state == SD_BLOCKED;
    if (task->state == SD_BLOCKED || task->state == SD_WAIT_FORK || task->state == SD_UNKNOWN)
        change(recording->kernel, task, recording->last_ns, SD_WAIT_CPU);
    task->waking.pending = false;
}

/* ---- Interrupts ---- */

static void on_interrupt_in(struct sd_recording *recording, struct sd_cpu *cpu,
                            const struct sd_kernel_event *event)
{
    enum sd_wake_source source = event->detail == SD_TIMER_IRQ  ? SD_BY_TIMER
                                 : event->detail == SD_SOFT_IRQ ? sd_soft_irq_source(event->value)
                                                                : SD_BY_UNKNOWN;
    if (source == SD_BY_NETWORK) {
        cpu->sender = sd_cpu_is_sending(cpu, recording->last_ns) ? cpu->task->row : SD_NONE;
        cpu->sent_ns = recording->last_ns;
        if (cpu->sender != SD_NONE)
            cpu->task->transfer.sent_packet = true;
    }
    if (cpu->depth == SD_MAX_NESTING) /* exits are missing */
        cpu->depth--;
    cpu->interrupts[cpu->depth].kind = event->detail;
    cpu->interrupts[cpu->depth].source = (uint8_t)source;
    cpu->interrupts[cpu->depth].handler = event->name;
    if (!cpu->depth++ && cpu->task)
        change(recording->kernel, cpu->task, recording->last_ns, SD_INTERRUPTED);
}

static void on_interrupt_out(struct sd_recording *recording, struct sd_cpu *cpu, uint8_t kind)
{
    unsigned depth = cpu->depth;
    while (depth && cpu->interrupts[depth - 1].kind != kind)
        depth--;
    if (!depth)
        return;
    if (kind != SD_SOFT_IRQ)
        cpu->interrupt_end_ns = recording->last_ns;
    cpu->depth = depth - 1;
    if (!cpu->depth && cpu->task)
        change(recording->kernel, cpu->task, recording->last_ns, running_state(cpu->task));
}

/* ---- System calls and the lives of threads ---- */

static uint16_t add_call(struct sd_kernel *kernel, sd_str name)
{
    if (kernel->calls.count == UINT16_MAX)
        return (uint16_t)SD_MIN(sd_map_get(&kernel->call_rows, name, 0), UINT16_MAX - 1);
    uint32_t row = SD_ROW_OF(kernel->calls, &kernel->call_rows, name, 0,
                             (struct sd_open_syscall){name ? name : sd_intern_text("unknown"),
                                                      sd_call_kind_of(sd_text(name)),
                                                      sd_io_of(sd_text(name))});
    return (uint16_t)row;
}

static inline uint16_t call_of(struct sd_kernel *kernel, sd_str name)
{
    uint16_t *cached = &kernel->call_cache[(name * 0x9e3779b1U >> 16) % SD_CALL_CACHE];
    if (!*cached || kernel->calls.at[*cached].name != name)
        *cached = add_call(kernel, name);
    return *cached;
}

static inline void begin_transfer(struct sd_task *task, int64_t time_ns)
{
    task->transfer.start_ns = time_ns;
    task->transfer.woke = SD_NONE;
    task->transfer.sent_packet = false;
    task->transfer.socket = 0;
    task->transfer.request = 0;
    task->transfer.status = 0;
    task->transfer.end = SD_END_UNKNOWN;
}

static inline void on_syscall_in(struct sd_kernel *kernel, struct sd_task *task, int64_t time_ns,
                                 const struct sd_kernel_event *event)
{
    if (task->call)
        task->flags |= SD_PIECE_LEAVES;
    change(kernel, task, time_ns, SD_SYSCALL);
    task->call = call_of(kernel, event->name);
    task->flags = SD_PIECE_ENTERS;
    task->argument = (uint64_t)event->value;
    task->splice_target = event->other_tid;
    task->made_calls = true;
    begin_transfer(task, time_ns);
}

static inline void on_syscall_out(struct sd_kernel *kernel, struct sd_task *task, int64_t time_ns,
                                  const struct sd_kernel_event *event)
{
    if (!task->call) { /* it was entered before the recording, or by the thread's parent */
        task->state = SD_SYSCALL;
        if (event->name && task->parent == SD_NONE) {
            task->call = call_of(kernel, event->name);
            task->flags = SD_PIECE_ENTERS;
            task->argument = 0;
            begin_transfer(task, task->first_ns);
            task->entry_unseen = true;
        }
    }
    if (kernel->calls.at[task->call].io)
        sd_note_transfer(task, kernel->calls.at[task->call].io, event->value);
    task->entry_unseen = false;
    if (event->value < 0 && event->value >= -MAX_ERRNO)
        sd_timeline_mark(&task->timeline, &kernel->pool, SD_MARK_FAILED, 0);
    leave_call(kernel, task, time_ns, SD_USER);
}

static void identify(struct sd_task *task, const struct sd_kernel_event *event)
{
    if (event->other_pid > 0)
        task->thread.pid = event->other_pid;
    if (event->other_name)
        task->thread.name = event->other_name;
    if (event->value > 0 && event->value <= INT32_MAX)
        task->vtid = (int32_t)event->value;
}

static void on_fork(struct sd_recording *recording, struct sd_task *parent,
                    const struct sd_kernel_event *event)
{
    struct sd_task *child = task_of(recording, event->other_tid);
    if (!child)
        return;
    if (child->ran || child->state != SD_UNKNOWN)
        child = replace_task(recording, event->other_tid);
    child->first_ns = child->timeline.end_ns = recording->last_ns;
    child->state = SD_WAIT_FORK;
    if (parent) {
        enum sd_call_kind call = sd_open_call_kind(parent);
        if (call == SD_CALL_FORK ||
            (call == SD_CALL_CLONE && parent->argument && !(parent->argument & CLONE_MAKES_THREAD)))
            child->thread.pid = child->thread.tid;
        child->parent = parent->row;
        child->thread.name = parent->thread.name;
        sd_hand_off(parent, child, recording->last_ns, SD_HANDOFF_FORK);
    }
    identify(child, event);
}

static void on_exec(struct sd_task *task, int64_t time_ns, sd_str path)
{
    task->program = sd_intern_text(sd_base_name(sd_text(path)));
    if (task->program)
        task->thread.name = task->program;
    task->thread.pid = task->thread.tid;
    task->exec_ns = time_ns;
}

static void on_lost(struct sd_recording *recording, struct sd_cpu *cpu, int64_t until_ns)
{
    until_ns = SD_CLAMP(until_ns, recording->last_ns, SD_MAX_TIME);
    if (cpu->task) {
        cpu->task->state = SD_UNKNOWN; /* some tracers tell of a loss only when it is over */
        leave_call(recording->kernel, cpu->task, recording->last_ns, SD_UNKNOWN);
    }
    lose_track(recording, cpu);
    recording->lost_until_ns = SD_MAX(recording->lost_until_ns, until_ns);
    /* A buffer that is nearly full still takes small events while it drops switches. */
    int64_t from_ns = until_ns > recording->last_ns ? SD_MIN(cpu->switched_ns, until_ns) : until_ns;
    SD_PUSH(cpu->doubts, (struct sd_gap){from_ns, until_ns});
    sd_recording_add_gap(recording, from_ns, until_ns);
    cpu->switched_ns = until_ns;
}

static void on_thread_event(struct sd_kernel *kernel, struct sd_task *task, int64_t time_ns,
                            const struct sd_kernel_event *event)
{
    if (event->type == SD_EVENT_EXEC) {
        on_exec(task, time_ns, event->name);
    } else if (event->type == SD_EVENT_EXIT) {
        task->exiting = true;
        task->exit_ns = time_ns;
    } else {
        change(kernel, task, time_ns, task->state);
        sd_timeline_mark(&task->timeline, &kernel->pool,
                         event->type == SD_EVENT_PAGE_FAULT ? SD_MARK_FAULT : SD_MARK_RECLAIM,
                         event->type == SD_EVENT_RECLAIM_IN);
    }
}

static void describe_transfer(struct sd_transfer *transfer, const struct sd_kernel_event *event)
{
    if (event->type == SD_EVENT_REQUEST) {
        transfer->request = event->name;
    } else if (event->type == SD_EVENT_STATUS) {
        transfer->status = (uint16_t)SD_CLAMP(event->value, 0, UINT16_MAX);
    } else {
        transfer->socket = event->value;
        transfer->end = event->detail;
    }
}

static inline void step(struct sd_recording *recording, struct sd_cpu *cpu,
                        const struct sd_kernel_event *event)
{
    struct sd_kernel *kernel = recording->kernel;
    bool bystander = event->type == SD_EVENT_THREAD || event->type == SD_EVENT_LOST;
    struct sd_task *task = bystander ? NULL : running_task(recording, cpu, event->tid);
    switch ((enum sd_kernel_event_type)event->type) {
    case SD_EVENT_SYSCALL_IN:
        cpu->depth = 0;
        if (task)
            on_syscall_in(kernel, task, recording->last_ns, event);
        break;
    case SD_EVENT_SYSCALL_OUT:
        cpu->depth = 0;
        if (task)
            on_syscall_out(kernel, task, recording->last_ns, event);
        break;
    case SD_EVENT_SWITCH:
        on_switch(recording, cpu, event);
        break;
    case SD_EVENT_WAKING:
    case SD_EVENT_WAKEUP:
        on_wake(recording, cpu, event);
        break;
    case SD_EVENT_INTERRUPT_IN:
        on_interrupt_in(recording, cpu, event);
        break;
    case SD_EVENT_INTERRUPT_OUT:
        on_interrupt_out(recording, cpu, event->detail);
        break;
    case SD_EVENT_PACKET_OUT:
        sd_note_packet_out(recording, cpu, event->value);
        if (event->other_tid && task && !cpu->depth && !task->transfer.socket)
            task->transfer.socket =
                sd_socket_id((uint32_t)event->other_tid, (uint32_t)event->other_pid);
        break;
    case SD_EVENT_PACKET_IN:
        sd_note_packet_in(recording, cpu, event->value);
        if (event->other_tid)
            sd_note_arrival(recording, cpu,
                            sd_socket_id((uint32_t)event->other_pid, (uint32_t)event->other_tid));
        break;
    case SD_EVENT_SOCKET:
    case SD_EVENT_REQUEST:
    case SD_EVENT_STATUS:
        if (task && !cpu->depth)
            describe_transfer(&task->transfer, event);
        break;
    case SD_EVENT_ARRIVAL:
        sd_note_arrival(recording, cpu, event->value);
        break;
    case SD_EVENT_DISK_ISSUE:
        break;
    case SD_EVENT_DISK_COMPLETE:
        if (cpu->depth)
            cpu->interrupts[cpu->depth - 1].source = SD_BY_DISK;
        break;
    case SD_EVENT_FORK:
        on_fork(recording, task, event);
        break;
    case SD_EVENT_THREAD:
        if (event->other_tid > 0)
            identify(task_of(recording, event->other_tid), event);
        break;
    case SD_EVENT_LOST:
        on_lost(recording, cpu, event->value);
        break;
    case SD_EVENT_EXEC:
    case SD_EVENT_EXIT:
    case SD_EVENT_PAGE_FAULT:
    case SD_EVENT_RECLAIM_IN:
    case SD_EVENT_RECLAIM_OUT:
        if (task)
            on_thread_event(kernel, task, recording->last_ns, event);
        break;
    }
}

void sd_recording_feed(struct sd_recording *recording, const struct sd_kernel_event *events,
                       size_t count)
{
    if (count && !recording->started) {
        recording->started = true;
        recording->first_ns = recording->last_ns = SD_CLAMP(events->time_ns, 0, SD_MAX_TIME);
    }
    for (const struct sd_kernel_event *event = events; count; count--, event++) {
        if (event->cpu >= SD_MAX_CPUS || event->time_ns > SD_MAX_TIME)
            continue;
        /* Some tracers' clocks step back a little. */
        recording->last_ns = SD_MAX(recording->last_ns, event->time_ns);
        bool known = event->cpu < recording->cpus.count && recording->cpus.at[event->cpu].seen;
        step(recording,
             known ? &recording->cpus.at[event->cpu] : first_sight_of_cpu(recording, event->cpu),
             event);
    }
}

void sd_recording_end(struct sd_recording *recording)
{
    struct sd_kernel *kernel = recording->kernel;
    SD_EACH (each, kernel->tasks) {
        struct sd_task *task = *each;
        if (task->recording != recording)
            continue;
        if (task->state != SD_UNKNOWN || (task->call && !task->exiting))
            change(kernel, task, recording->last_ns, SD_UNKNOWN);
        sd_timeline_seal(&task->timeline);
    }
    for (size_t i = 0; i < SD_PACKETS_IN_FLIGHT; i++)
        if (recording->in_flight[i].key)
            SD_PUSH(recording->sent, recording->in_flight[i]);
}
