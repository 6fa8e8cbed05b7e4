/* Recordings and their threads, from the first event until the spans are joined. */
#include "core/base/bisect.h"
#include "core/base/order.h"
#include "core/kernel/exchanges.h"
#include "core/kernel/model.h"

static void free_recording(struct sd_recording *recording)
{
    SD_EACH (cpu, recording->cpus) {
        SD_FREE(cpu->doubts);
        SD_FREE(cpu->turn_ns);
        SD_FREE(cpu->turn_thread);
    }
    SD_FREE(recording->cpus);
    SD_FREE(recording->gaps);
    SD_FREE(recording->pauses);
    SD_FREE(recording->sent);
    SD_FREE(recording->received);
    SD_FREE(recording->transfers.bytes);
    SD_FREE(recording->arrivals);
    sd_map_free(&recording->rows);
    sd_map_free(&recording->process_names);
    free(recording);
}

static void free_kernel(void *object)
{
    struct sd_kernel *kernel = object;
    SD_EACH (recording, kernel->recordings)
        free_recording(*recording);
    SD_EACH (task, kernel->tasks) {
        SD_FREE((*task)->timeline.blocks);
        SD_FREE((*task)->handoffs);
        SD_EACH (milestone, (*task)->milestones)
            SD_FREE(milestone->sum.syscalls);
        SD_FREE((*task)->milestones);
        free(*task);
    }
    SD_FREE(kernel->recordings);
    SD_FREE(kernel->tasks);
    SD_FREE(kernel->calls);
    SD_FREE(kernel->notes);
    sd_block_pool_free(&kernel->pool);
    sd_exchanges_free(kernel->exchanges);
    sd_map_free(&kernel->call_rows);
    free(kernel->span_thread);
    free(kernel->span_end_thread);
    free(kernel->first_span);
    free(kernel->spans_by_thread);
    free(kernel->enclosing);
    free(kernel);
}

static struct sd_kernel *kernel_of(struct sd_incident *incident)
{
    if (!incident->kernel) {
        incident->kernel = SD_NEW(struct sd_kernel, 1);
        SD_PUSH(incident->kernel->calls, (struct sd_open_syscall){0, SD_CALL_NONE, SD_IO_NONE});
        sd_incident_own(incident, incident->kernel, free_kernel);
    }
    return incident->kernel;
}

static int version_of(const char *release)
{
    if (!release)
        return 0;
    char *dot;
    long major = strtol(release, &dot, 10), minor = *dot == '.' ? strtol(dot + 1, NULL, 10) : -1;
    return major > 0 && major < 1000 && minor >= 0 && minor < 1000 ? (int)(major * 1000 + minor)
                                                                   : 0;
}

struct sd_recording *sd_recording_begin(struct sd_incident *incident,
                                        const struct sd_recording_info *info)
{
    struct sd_recording *recording = SD_NEW(struct sd_recording, 1);
    recording->kernel = kernel_of(incident);
    recording->host = sd_intern_text(info->host);
    recording->version = version_of(info->kernel_release);
    recording->has_wall_clock = info->wall_clock;
    SD_PUSH(recording->kernel->recordings, recording);
    return recording;
}

bool sd_recording_exists(const struct sd_incident *incident, int64_t first_ns)
{
    enum { ROUNDING_NS = 1000 }; /* text forms have microseconds */
    if (!incident->kernel)
        return false;
    SD_EACH (each, incident->kernel->recordings) {
        int64_t own_ns = (*each)->first_ns, wall_ns = own_ns + (*each)->wall_offset_ns;
        if ((*each)->started && (llabs(first_ns - own_ns) <= ROUNDING_NS ||
                                 llabs(first_ns - SD_MAX(wall_ns, 0)) <= ROUNDING_NS))
            return true;
    }
    return false;
}

int64_t sd_segment_key(uint16_t source_port, uint16_t destination_port, uint32_t sequence,
                       uint32_t acknowledged, uint32_t payload_bytes, uint16_t flags)
{
    /* Offloading splits and joins segments on the way, which changes their length and PSH. */
    enum { SYN_AND_RESET = 0x06 };
    uint64_t kind = (uint64_t)(flags & SYN_AND_RESET) | (payload_bytes != 0);
    uint64_t ends = (uint64_t)source_port << 32 | (uint64_t)destination_port << 16 | kind;
    return (int64_t)(sd_mix(sd_mix(ends) ^ ((uint64_t)sequence << 32 | acknowledged)) >> 2) + 1;
}

/* ---- Threads ---- */

struct sd_task *sd_task_new(struct sd_kernel *kernel, struct sd_recording *recording, int32_t tid,
                            int64_t time_ns)
{
    struct sd_task *task = SD_NEW(struct sd_task, 1);
    task->thread.tid = tid;
    task->recording = recording;
    task->row = (uint32_t)kernel->tasks.count;
    task->parent = task->earlier = SD_NONE;
    task->state = SD_UNKNOWN;
    task->first_ns = task->timeline.end_ns = time_ns;
    SD_PUSH(kernel->tasks, task);
    return task;
}

struct sd_task *sd_task_at(const struct sd_recording *recording, int32_t tid, int64_t time_ns)
{
    uint32_t row = sd_map_get(&recording->rows, (uint64_t)tid, 0);
    if (row == SD_NONE)
        return NULL;
    struct sd_task *task = recording->kernel->tasks.at[row];
    while (task->first_ns > time_ns && task->earlier != SD_NONE)
        task = recording->kernel->tasks.at[task->earlier];
    return task;
}

bool sd_is_kernel_thread(const struct sd_task *task)
{
    return !task->made_calls &&
           sd_is_listed(
               "kworker/* ksoftirqd/* migration/* watchdog/* cpuhp/* irq/* jbd2/* xfsaild/* "
               "rcu_* rcuo* kswapd* kcompactd* khugepaged kthreadd",
               sd_text(task->thread.name));
}

bool sd_is_tracer(sd_str program)
{
    return sd_is_listed("lttng* spandiff perf trace-cmd", sd_text(program));
}

static bool began_in_recording(const struct sd_kernel *kernel, const struct sd_task *task)
{
    enum { MOST_ANCESTORS = 64 };
    for (int i = 0; !task->program && task->parent != SD_NONE && i < MOST_ANCESTORS; i++)
        task = kernel->tasks.at[task->parent];
    return task->program;
}

sd_str sd_recording_thread_name(const struct sd_recording *recording, int32_t tid, int64_t time_ns)
{
    const struct sd_task *task = sd_task_at(recording, tid, time_ns);
    return task ? task->thread.name : 0;
}

size_t sd_cpu_turn_at(const struct sd_cpu *cpu, int64_t time_ns)
{
    SD_BISECT(later, cpu->turn_ns.count, cpu->turn_ns.at[later] <= time_ns);
    return later ? later - 1 : 0;
}

/* ftrace gives no pids. A child that made no process of its own is in its parent's, and so,
 * nearly always, are the two sides of a futex. */
static void infer_pid(const struct sd_kernel *kernel, struct sd_task *task)
{
    if (!task->thread.pid && task->parent != SD_NONE)
        task->thread.pid = kernel->tasks.at[task->parent]->thread.pid;
    for (size_t i = 0; !task->thread.pid && i < task->handoffs.count; i++)
        if (task->handoffs.at[i].kind == SD_HANDOFF_FUTEX)
            task->thread.pid = kernel->tasks.at[task->handoffs.at[i].thread]->thread.pid;
}

static uint64_t process_key(const struct sd_task *task)
{
    return sd_mix((uintptr_t)task->recording) ^ (uint64_t)task->thread.pid;
}

/* Threads inherit their name, so the commonest among them is probably the process's. */
static void find_common_names(const struct sd_kernel *kernel, struct sd_map *common)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map counts = {0};
    SD_EACH (each, kernel->tasks) {
        const struct sd_task *task = *each;
        if (!task->thread.name)
            continue;
        uint32_t count = sd_map_count(&counts, process_key(task), task->thread.name);
        uint32_t *name = sd_map_slot(common, process_key(task), 0);
        if (*name == SD_NONE || count > sd_map_get(&counts, process_key(task), *name))
            *name = task->thread.name;
    }
}

void sd_name_processes(struct sd_kernel *kernel)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map common = {0};
    SD_EACH (task, kernel->tasks)
        infer_pid(kernel, *task);
    find_common_names(kernel, &common);
    SD_EACH (each, kernel->tasks) {
        struct sd_task *task = *each, *leader = task;
        if (!task->recording)
            continue;
        if (task->thread.pid && task->thread.pid != task->thread.tid)
            leader = sd_task_at(task->recording, task->thread.pid, task->first_ns);
        sd_str name = leader ? leader->thread.name : 0;
        if (!name && task->thread.pid)
            name = sd_map_get(&task->recording->process_names, (uint64_t)task->thread.pid, 0);
        if (name == SD_NONE)
            name = sd_map_get(&common, process_key(task), 0);
        task->thread.process = name == SD_NONE ? 0 : name;
        task->thread.host = task->recording->host;
        task->thread.in_kernel = sd_is_kernel_thread(task);
        task->thread.in_command = began_in_recording(kernel, task);
        task->thread.in_tracer = sd_is_tracer(task->thread.process);
    }
}

/* ---- Missing events ---- */

void sd_recording_add_gap(struct sd_recording *recording, int64_t from_ns, int64_t to_ns)
{
    if (from_ns <= to_ns)
        SD_PUSH(recording->gaps, (struct sd_gap){from_ns, to_ns});
}

void sd_recording_add_pause(struct sd_recording *recording, int64_t from_ns, int64_t to_ns)
{
    sd_recording_add_gap(recording, from_ns, to_ns);
    SD_PUSH(recording->pauses, (struct sd_gap){from_ns, to_ns});
}

bool sd_has_gap(const sd_gaps *gaps, int64_t from_ns, int64_t to_ns)
{
    SD_BISECT(place, gaps->count, gaps->at[place].to_ns <= from_ns);
    return place < gaps->count && gaps->at[place].from_ns < to_ns;
}

/* A ring buffer overwrites a busy CPU's events first, and may not say so. It shows as threads that
 * run without being woken, until that CPU's first event. */
static void find_late_cpu(struct sd_recording *recording)
{
    enum { ENOUGH = 3 };
    int64_t complete_ns = INT64_MAX;
    SD_EACH (cpu, recording->cpus)
        if (cpu->earlier_contradictions >= ENOUGH &&
            cpu->earlier_contradictions * 10 >= recording->contradictions * 9)
            complete_ns = SD_MIN(complete_ns, cpu->first_ns);
    if (complete_ns != INT64_MAX && recording->has_switches)
        sd_recording_add_gap(recording, recording->first_ns, complete_ns);
}

int64_t sd_unite_gaps(sd_gaps *gaps)
{
    SD_SORT_BY(*gaps, SD_RISING(from_ns));
    size_t kept = 0;
    SD_EACH (gap, *gaps) {
        if (kept && gap->from_ns <= gaps->at[kept - 1].to_ns)
            gaps->at[kept - 1].to_ns = SD_MAX(gaps->at[kept - 1].to_ns, gap->to_ns);
        else
            gaps->at[kept++] = *gap;
    }
    gaps->count = kept;
    int64_t total = 0;
    SD_EACH (gap, *gaps)
        total += gap->to_ns - gap->from_ns;
    return total;
}

/* A trace of only some processes sees them leave a CPU, but seldom return to it. */
static bool seems_filtered(const struct sd_recording *recording)
{
    enum { ENOUGH = 5, ONE_TURN_IN = 10 };
    uint64_t turns = 0;
    SD_EACH (cpu, recording->cpus)
        turns += cpu->turn_ns.count;
    return recording->contradictions >= ENOUGH && recording->contradictions * ONE_TURN_IN > turns;
}

static void report_gaps(struct sd_incident *incident, struct sd_recording *recording)
{
    find_late_cpu(recording);
    SD_EACH (cpu, recording->cpus)
        sd_unite_gaps(&cpu->doubts);
    SD_EACH (gap, recording->gaps) {
        gap->from_ns = SD_CLAMP(gap->from_ns, recording->first_ns, recording->last_ns);
        gap->to_ns = SD_CLAMP(gap->to_ns, recording->first_ns, recording->last_ns);
    }
    int64_t hidden_ns = sd_unite_gaps(&recording->gaps);
    if (hidden_ns && !recording->pauses.count) /* the recorder tells of those */
        sd_note(&incident->warnings,
                "%s lacks a CPU's events for %s of its %s (lost or overwritten); "
                "the states they hide are unknown",
                sd_recording_label(recording).text, sd_duration((double)hidden_ns).text,
                sd_duration((double)(recording->last_ns - recording->first_ns)).text);
    if (!recording->has_switches)
        sd_note(&incident->warnings, "%s has no scheduler events, so thread states are unknown",
                sd_recording_label(recording).text);
    else if (!hidden_ns && seems_filtered(recording))
        sd_note(&incident->warnings,
                "%s has the scheduler's events of only some threads or CPUs, so waits are often "
                "unknown; trace all of them (perf record -a)",
                sd_recording_label(recording).text);
}

struct sd_label sd_recording_label(const struct sd_recording *recording)
{
    if (recording->host && recording->kernel->recordings.count > 1)
        return sd_label_of("the kernel trace of %.40s", sd_text(recording->host));
    return sd_label_of("the kernel trace");
}

/* ---- What a recorder noted ---- */

void sd_recording_add_arrival(struct sd_recording *recording, int64_t socket, int64_t time_ns)
{
    SD_PUSH(recording->arrivals, (struct sd_arrival){socket, time_ns});
}

void sd_recording_note_backend(struct sd_recording *recording, int32_t tid)
{
    struct sd_task *task = sd_task_at(recording, tid, recording->last_ns);
    if (task)
        task->is_backend = true;
}

void sd_kernel_note_clock(struct sd_incident *incident, const char *host, int64_t monotonic_ns,
                          int64_t wall_ns)
{
    struct sd_kernel *kernel = kernel_of(incident);
    SD_PUSH(kernel->notes,
            (struct sd_host_note){.host = sd_intern_text(host),
                                  .wall_offset_ns = sd_saturating_subtract(wall_ns, monotonic_ns)});
}

void sd_kernel_note_thread(struct sd_incident *incident, const char *host, int32_t tid, int32_t pid,
                           int32_t vtid, const char *name)
{
    struct sd_kernel *kernel = kernel_of(incident);
    if (tid > 0)
        SD_PUSH(kernel->notes, (struct sd_host_note){.host = sd_intern_text(host),
                                                     .tid = tid,
                                                     .pid = pid,
                                                     .vtid = vtid,
                                                     .name = sd_intern_text(name)});
}

void sd_kernel_note_cpu_limits(struct sd_incident *incident, double throttled, double stolen)
{
    struct sd_kernel *kernel = kernel_of(incident);
    kernel->throttled = SD_MAX(kernel->throttled, throttled);
    kernel->stolen = SD_MAX(kernel->stolen, stolen);
}

static void apply_notes(struct sd_recording *recording)
{
    SD_EACH (note, recording->kernel->notes) {
        if (!recording->host)
            recording->host = note->host;
        if (note->host && !sd_same_host(note->host, recording->host))
            continue;
        if (!note->tid && !recording->has_wall_clock)
            sd_recording_set_clock(recording, 0, note->wall_offset_ns);
        struct sd_task *task = sd_task_at(recording, note->tid, recording->last_ns);
        if (task && note->pid > 0)
            task->thread.pid = note->pid;
        if (task && note->vtid > 0)
            task->vtid = note->vtid;
        if (note->name && note->tid == note->pid)
            *sd_map_slot(&recording->process_names, (uint64_t)note->pid, 0) = note->name;
    }
}

/* ---- The loader's steps ---- */

/* Spans that never end run until their threads were last seen. */
static void extend_recording_end(struct sd_spans *spans, const struct sd_recording *recording)
{
    int64_t end_ns = sd_recording_to_spans(recording, recording->last_ns);
    if (recording->started && end_ns <= SD_MAX_TIME)
        spans->recording_end_ns = SD_MAX(spans->recording_end_ns, end_ns);
}

static void add_requests(struct sd_incident *incident, enum sd_request_source source)
{
    if (source == SD_FROM_SOCKETS ||
        (source == SD_FROM_EITHER && sd_shows_servers(incident->kernel)))
        sd_add_inferred_requests(incident);
    else
        sd_add_process_runs(incident);
}

void sd_kernel_finish(struct sd_incident *incident, const sd_clock_offsets *offsets,
                      enum sd_request_source source)
{
    struct sd_kernel *kernel = incident->kernel;
    if (!kernel || !kernel->tasks.count) {
        incident->kernel = NULL;
        return;
    }
    SD_EACH (recording, kernel->recordings) {
        sd_recording_end(*recording);
        apply_notes(*recording);
        if ((*recording)->started)
            report_gaps(incident, *recording);
    }
    sd_name_processes(kernel);
    sd_set_wall_clocks(incident, offsets);
    SD_EACH (recording, kernel->recordings)
        if (!(*recording)->host)
            sd_name_recording(incident, *recording);
    sd_sync_by_packets(incident);
    if (!incident->spans.count)
        add_requests(incident, source);
    SD_EACH (recording, kernel->recordings)
        extend_recording_end(&incident->spans, *recording);
}

void sd_kernel_join(struct sd_incident *incident)
{
    sd_sync_by_spans(incident);
    if (incident->kernel)
        sd_join_spans(incident);
}
