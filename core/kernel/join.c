/* Finds each span's thread. A span's thread id may be the kernel's, one from a pid namespace, or
 * only a runtime's number, so each process's spans are first tested against the trace: a thread
 * is on a CPU at the moment it starts a span. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/kernel/model.h"

enum { SAMPLES = 32, COMM_LENGTH = 15 };

/* How one resource's spans relate to the recording at hand. */
struct binding {
    uint32_t spans, seen, checked;
    uint32_t direct_hits;
    bool has_own_threads;           /* some of its spans found theirs */
    int32_t inner_pid, process_pid; /* the leaders of the two other polls */
    uint32_t inner_hits, process_hits;
    enum { UNBOUND, BY_TID, BY_VTID, BY_PROCESS } way;
    bool same_host, possible;
};

struct join {
    struct sd_kernel *kernel;
    const struct sd_spans *spans;
    struct sd_recording *recording;
    struct binding *bindings;
    struct sd_map votes;     /* (resource and poll, pid): hits */
    struct sd_map inner;     /* (pid, vtid): a thread */
    struct sd_map processes; /* pid: a row of `members` */
    SD_VEC(struct members {
        sd_rows threads;
        uint32_t whole;
    })
    members;
};

/* ---- Testing ---- */

static void vote(struct join *join, uint32_t resource, bool inner, int32_t pid)
{
    struct binding *binding = &join->bindings[resource];
    uint32_t *slot = sd_map_slot(&join->votes, (uint64_t)resource << 1 | inner, (uint64_t)pid);
    /* The high half remembers the sample, which votes once for each process. */
    if (*slot != SD_NONE && *slot >> 16 == binding->checked)
        return;
    uint32_t hits = *slot == SD_NONE ? 1 : (*slot & 0xffff) + 1;
    *slot = binding->checked << 16 | hits;
    uint32_t *most = inner ? &binding->inner_hits : &binding->process_hits;
    if (hits > *most) {
        *most = hits;
        *(inner ? &binding->inner_pid : &binding->process_pid) = pid;
    }
}

static bool pids_differ(const struct sd_task *task, const struct sd_resource *resource)
{
    return task->thread.pid && resource->pid && task->thread.pid != resource->pid;
}

static bool could_be_process(const struct join *join, const struct sd_task *task,
                             const struct sd_resource *resource)
{
    if (!resource->pid)
        return resource->service &&
               !strncmp(sd_text(task->thread.process), sd_text(resource->service), COMM_LENGTH);
    const struct sd_task *leader = sd_task_at(join->recording, task->thread.pid, task->first_ns);
    return task->thread.pid == resource->pid || (leader && leader->vtid == resource->pid);
}

static void test_span(struct join *join, uint32_t row, int64_t time_ns)
{
    const struct sd_spans *spans = join->spans;
    const struct sd_resource *resource = sd_span_resource(spans, row);
    int64_t slack_ns = spans->start_ns[row] % SD_MS ? 100 * SD_US : SD_MS;
    bool direct = false;
    join->bindings[spans->resource[row]].checked++;
    SD_EACH (cpu, join->recording->cpus)
        for (size_t turn = sd_cpu_turn_at(cpu, time_ns - slack_ns);
             turn < cpu->turn_ns.count && cpu->turn_ns.at[turn] <= time_ns + slack_ns; turn++) {
            if (cpu->turn_thread.at[turn] == SD_NONE)
                continue;
            const struct sd_task *task = join->kernel->tasks.at[cpu->turn_thread.at[turn]];
            direct |= task->thread.tid == spans->tid[row] && !pids_differ(task, resource);
            if (task->vtid && task->vtid == spans->tid[row] && task->vtid != task->thread.tid)
                vote(join, spans->resource[row], true, task->thread.pid);
            if (task->thread.pid && could_be_process(join, task, resource))
                vote(join, spans->resource[row], false, task->thread.pid);
        }
    join->bindings[spans->resource[row]].direct_hits += direct;
}

static bool covers(const struct sd_recording *recording, int64_t time_ns)
{
    return time_ns >= recording->first_ns && time_ns <= recording->last_ns;
}

static void test_samples(struct join *join)
{
    const struct sd_spans *spans = join->spans;
    const struct sd_recording *recording = join->recording;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t row = 0; row < spans->count; row++) {
            struct binding *binding = &join->bindings[spans->resource[row]];
            int64_t time_ns = sd_recording_from_spans(recording, spans->start_ns[row]);
            if (!binding->possible || !covers(recording, time_ns) ||
                sd_has_gap(&recording->gaps, time_ns, time_ns + 1))
                continue;
            if (pass == 0)
                binding->spans++;
            else if (binding->seen++ % (binding->spans / SAMPLES + 1) == 0)
                test_span(join, row, time_ns);
        }
}

static bool convinces(const struct binding *binding, uint32_t hits)
{
    return hits && hits * 2 >= binding->checked;
}

static void choose_way(struct join *join, uint32_t resource)
{
    struct binding *binding = &join->bindings[resource];
    if (binding->inner_hits > binding->direct_hits && convinces(binding, binding->inner_hits))
        binding->way = BY_VTID;
    else if (convinces(binding, binding->direct_hits))
        binding->way = BY_TID;
    else if (convinces(binding, binding->process_hits))
        binding->way = BY_PROCESS;
}

static bool has_own_recording(const struct sd_kernel *kernel, sd_str host)
{
    SD_EACH (recording, kernel->recordings)
        if (sd_same_host((*recording)->host, host))
            return true;
    return false;
}

static void bind_resources(struct join *join)
{
    const struct sd_spans *spans = join->spans;
    sd_str host = join->recording->host;
    for (uint32_t row = 0; row < spans->resources.count; row++) {
        sd_str claimed = spans->resources.at[row].host;
        bool same = sd_same_host(claimed, host) ||
                    ((!claimed || !host) && join->kernel->recordings.count == 1);
        /* A container has a host name of its own, so any name may be on this host. */
        join->bindings[row] = (struct binding){
            .same_host = same, .possible = same || !has_own_recording(join->kernel, claimed)};
    }
    if (join->recording->has_switches)
        test_samples(join);
    for (uint32_t row = 0; row < spans->resources.count; row++)
        choose_way(join, row);
}

/* The name that a resource's threads should have: its first thread's, else its service's. */
static sd_str thread_name_of(const struct join *join, const struct sd_resource *resource)
{
    sd_str name = sd_recording_thread_name(join->recording, resource->pid, INT64_MAX);
    return name ? name
                : sd_intern(sd_text(resource->service),
                            SD_MIN(sd_text_length(resource->service), COMM_LENGTH));
}

/* ftrace and perf script give no pids. For spans that name only their process, its threads are
 * taken to be those of its name, unless two processes share the name or, in containers, the pid. */
static bool adopt_by_name(struct join *join)
{
    enum { BY_NAME, BY_PID, AMBIGUOUS = 0 };
    struct sd_map claims = {0};
    for (size_t row = 0; row < join->spans->resources.count; row++) {
        const struct sd_resource *resource = &join->spans->resources.at[row];
        if (!join->bindings[row].checked || resource->pid <= 1)
            continue;
        uint32_t name = thread_name_of(join, resource), pid = (uint32_t)resource->pid;
        uint32_t *claim = sd_map_slot(&claims, name, BY_NAME);
        bool free_to_claim = *claim == SD_NONE || *claim == pid;
        *claim = free_to_claim && join->bindings[row].way == UNBOUND ? pid : AMBIGUOUS;
        claim = sd_map_slot(&claims, pid, BY_PID);
        *claim = *claim == SD_NONE || *claim == name ? name : AMBIGUOUS;
    }
    bool adopted = false;
    SD_EACH (each, join->kernel->tasks) {
        struct sd_thread *thread = &(*each)->thread;
        uint32_t pid = sd_map_get(&claims, thread->name, BY_NAME);
        if ((*each)->recording == join->recording && !thread->pid && thread->name &&
            sd_map_get(&claims, pid, BY_PID) == thread->name) {
            thread->pid = (int32_t)pid;
            adopted = true;
        }
    }
    sd_map_free(&claims);
    return adopted;
}

void sd_name_recording(struct sd_incident *incident, struct sd_recording *recording)
{
    const struct sd_spans *spans = &incident->spans;
    struct join join = {.kernel = incident->kernel,
                        .spans = spans,
                        .recording = recording,
                        .bindings = SD_NEW(struct binding, spans->resources.count)};
    bind_resources(&join);
    uint32_t most = 0;
    for (size_t row = 0; row < spans->resources.count; row++)
        if (join.bindings[row].way == BY_TID && join.bindings[row].direct_hits > most) {
            most = join.bindings[row].direct_hits;
            recording->host = spans->resources.at[row].host;
        }
    sd_map_free(&join.votes);
    free(join.bindings);
}

/* ---- Assigning ---- */

static void index_threads(struct join *join)
{
    SD_EACH (each, join->kernel->tasks) {
        const struct sd_task *task = *each;
        if (task->recording != join->recording)
            continue;
        if (task->vtid && task->vtid != task->thread.tid)
            *sd_map_slot(&join->inner, (uint64_t)task->thread.pid, (uint64_t)task->vtid) =
                task->row;
        if (!task->thread.pid || !task->ran)
            continue;
        uint32_t *row = sd_map_slot(&join->processes, (uint64_t)task->thread.pid, 0);
        if (*row == SD_NONE) {
            *row = (uint32_t)join->members.count;
            SD_PUSH(join->members, (struct members){.whole = SD_NONE});
        }
        SD_PUSH(join->members.at[*row].threads, task->row);
    }
}

static uint32_t whole_process(struct join *join, int32_t pid)
{
    uint32_t row = sd_map_get(&join->processes, (uint64_t)pid, 0);
    if (row == SD_NONE)
        return SD_NONE;
    struct members *members = &join->members.at[row];
    if (members->whole == SD_NONE)
        members->whole =
            sd_merge_threads(join->kernel, members->threads.at, members->threads.count);
    return members->whole;
}

/* When the test could not decide, a tid still counts if its source or its process vouches. */
static bool is_vouched_for(const struct join *join, uint32_t row, const struct sd_task *task)
{
    const struct sd_resource *resource = sd_span_resource(join->spans, row);
    if (!join->bindings[join->spans->resource[row]].same_host)
        return false;
    return join->spans->flags[row] & SD_SPAN_TRACER || !join->recording->has_switches ||
           (resource->pid > 1 && task->thread.pid == resource->pid);
}

static uint32_t own_thread(struct join *join, uint32_t row, int32_t tid, int64_t time_ns)
{
    const struct binding *binding = &join->bindings[join->spans->resource[row]];
    const struct sd_resource *resource = sd_span_resource(join->spans, row);
    if (binding->way == BY_VTID)
        return sd_map_get(&join->inner, (uint64_t)binding->inner_pid, (uint64_t)tid);
    struct sd_task *task = sd_task_at(join->recording, tid, time_ns);
    if (!task || pids_differ(task, resource) ||
        (binding->way != BY_TID && !is_vouched_for(join, row, task)))
        return SD_NONE;
    if (!task->thread.pid)
        task->thread.pid = resource->pid;
    return task->row;
}

/* The process to show for a span that has no thread of its own, or 0. */
static int32_t fallback_pid(const struct join *join, uint32_t row)
{
    const struct binding *binding = &join->bindings[join->spans->resource[row]];
    int32_t pid = sd_span_resource(join->spans, row)->pid;
    if (binding->way == BY_VTID)
        return binding->inner_pid;
    if (join->spans->tid[row] &&
        (binding->has_own_threads || join->spans->flags[row] & SD_SPAN_TRACER))
        return 0; /* its id is good, but its thread is not in the trace */
    if (convinces(binding, binding->process_hits))
        return binding->process_pid;
    return binding->same_host && pid > 1 ? pid : 0;
}

static void assign_threads(struct join *join)
{
    const struct sd_spans *spans = join->spans;
    struct sd_kernel *kernel = join->kernel;
    for (uint32_t row = 0; row < spans->count; row++) {
        int64_t time_ns = sd_recording_from_spans(join->recording, spans->start_ns[row]);
        bool better = join->recording->has_switches && covers(join->recording, time_ns);
        if (!join->bindings[spans->resource[row]].possible ||
            (kernel->span_thread[row] != SD_NONE && !better))
            continue;
        uint32_t thread = own_thread(join, row, spans->tid[row], time_ns);
        if (thread == SD_NONE)
            continue;
        join->bindings[spans->resource[row]].has_own_threads = true;
        kernel->span_thread[row] = kernel->span_end_thread[row] = thread;
        if (spans->end_tid[row])
            kernel->span_end_thread[row] =
                own_thread(join, row, spans->end_tid[row],
                           sd_recording_from_spans(join->recording, sd_span_end(spans, row)));
    }
}

static bool overlaps(const struct sd_recording *recording, const struct sd_spans *spans,
                     uint32_t row)
{
    return sd_span_end(spans, row) >= sd_recording_to_spans(recording, recording->first_ns) &&
           spans->start_ns[row] <= sd_recording_to_spans(recording, recording->last_ns);
}

static void assign_processes(struct join *join)
{
    struct sd_kernel *kernel = join->kernel;
    for (uint32_t row = 0; row < join->spans->count; row++)
        if (kernel->span_thread[row] == SD_NONE &&
            join->bindings[join->spans->resource[row]].possible &&
            overlaps(join->recording, join->spans, row))
            kernel->span_thread[row] = kernel->span_end_thread[row] =
                whole_process(join, fallback_pid(join, row));
}

static void join_recording(struct sd_incident *incident, struct sd_recording *recording)
{
    struct join join = {.kernel = incident->kernel,
                        .spans = &incident->spans,
                        .recording = recording,
                        .bindings = SD_NEW(struct binding, incident->spans.resources.count)};
    bind_resources(&join);
    if (adopt_by_name(&join)) {
        sd_name_processes(join.kernel);
        sd_map_clear(&join.votes);
        bind_resources(&join);
    }
    index_threads(&join);
    assign_threads(&join);
    assign_processes(&join);
    SD_EACH (members, join.members)
        SD_FREE(members->threads);
    SD_FREE(join.members);
    sd_map_free(&join.votes);
    sd_map_free(&join.inner);
    sd_map_free(&join.processes);
    free(join.bindings);
}

/* ---- The result ---- */

static bool is_outside_trace(const struct sd_incident *incident, uint32_t row)
{
    SD_EACH (recording, incident->kernel->recordings)
        if (overlaps(*recording, &incident->spans, row))
            return false;
    return true;
}

static void report(struct sd_incident *incident)
{
    struct sd_kernel *kernel = incident->kernel;
    uint32_t count = incident->spans.count, by_process = 0, wandering = 0, outside = 0;
    for (uint32_t row = 0; row < count; row++) {
        uint32_t thread = kernel->span_thread[row];
        bool covered = !is_outside_trace(incident, row);
        outside += !covered;
        if (thread == SD_NONE || !covered)
            continue;
        *(kernel->tasks.at[thread]->thread.whole_process ? &by_process : &kernel->matched) += 1;
        wandering += kernel->span_end_thread[row] != thread;
    }
    if (outside)
        sd_note(&incident->warnings,
                "the kernel trace does not cover %s of %s spans; their states are unknown",
                sd_count(outside).text, sd_count(count).text);
    if (kernel->matched < count - outside)
        sd_note(&incident->warnings, "%s of %s spans (%s) found their thread in the kernel trace",
                sd_count(kernel->matched).text, sd_count(count).text,
                sd_percent((double)kernel->matched / count).text);
    if (by_process)
        sd_note(&incident->warnings,
                "for %s span%s with no usable thread id, the states are those of the whole "
                "process meanwhile (its most active thread); put the kernel's tid in thread.id",
                sd_count(by_process).text, sd_plural(by_process));
    if (wandering)
        sd_note(&incident->warnings,
                "%s span%s ended on another thread; the time between the two threads is unknown",
                sd_count(wandering).text, sd_plural(wandering));
}

void sd_join_spans(struct sd_incident *incident)
{
    struct sd_kernel *kernel = incident->kernel;
    size_t count = incident->spans.count;
    kernel->span_thread = SD_NEW(uint32_t, count);
    kernel->span_end_thread = SD_NEW(uint32_t, count);
    for (size_t row = 0; row < count; row++)
        kernel->span_thread[row] = SD_NONE;
    SD_EACH (recording, kernel->recordings)
        join_recording(incident, *recording);
    sd_name_processes(kernel);
    sd_index_thread_spans(incident);
    report(incident);
}

uint32_t sd_kernel_matched(const struct sd_incident *incident)
{
    return incident->kernel ? incident->kernel->matched : 0;
}

uint32_t sd_span_thread(const struct sd_incident *incident, uint32_t row)
{
    const struct sd_kernel *kernel = incident->kernel;
    return kernel && kernel->span_thread ? kernel->span_thread[row] : SD_NONE;
}
