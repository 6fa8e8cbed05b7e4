/* Finds each span's thread, or failing that its process. */
#include "core/base/text.h"
#include "core/kernel/binding.h"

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
        uint32_t row = SD_ROW_OF(join->members, &join->processes, (uint64_t)task->thread.pid, 0,
                                 (struct members){.whole = SD_NONE});
        SD_PUSH(join->members.at[row].threads, task->row);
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

/* Node runs all JavaScript on its main thread. */
static uint32_t event_loop_of(const struct join *join, uint32_t row, int32_t pid)
{
    struct sd_task *leader = sd_task_at(join->recording, pid, join->recording->last_ns);
    if (!leader || !leader->ran)
        return SD_NONE;
    if (!sd_is_listed("node nodejs", sd_text(leader->thread.name)) &&
        sd_span_attribute(join->spans, row, join->language_key) != join->node_language)
        return SD_NONE;
    leader->thread.event_loop = true;
    return leader->row;
}

static uint32_t thread_of_process(struct join *join, uint32_t row)
{
    int32_t pid = fallback_pid(join, row);
    uint32_t loop = event_loop_of(join, row, pid);
    return loop != SD_NONE ? loop : whole_process(join, pid);
}

static void assign_processes(struct join *join)
{
    struct sd_kernel *kernel = join->kernel;
    for (uint32_t row = 0; row < join->spans->count; row++)
        if (kernel->span_thread[row] == SD_NONE &&
            join->bindings[join->spans->resource[row]].possible &&
            overlaps(join->recording, join->spans, row))
            kernel->span_thread[row] = kernel->span_end_thread[row] = thread_of_process(join, row);
}

static void join_recording(struct sd_incident *incident, struct sd_recording *recording)
{
    struct join join = {.kernel = incident->kernel,
                        .spans = &incident->spans,
                        .recording = recording,
                        .language_key = sd_intern_text("telemetry.sdk.language"),
                        .node_language = sd_intern_text("nodejs"),
                        .bindings = SD_NEW(struct binding, incident->spans.resources.count)};
    sd_bind_resources(&join);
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

static void report(struct sd_incident *incident)
{
    struct sd_kernel *kernel = incident->kernel;
    uint32_t count = incident->spans.count, by_process = 0, wandering = 0, outside = 0;
    for (uint32_t row = 0; row < count; row++) {
        uint32_t thread = kernel->span_thread[row];
        bool covered = SD_FIND(each, kernel->recordings, overlaps(*each, &incident->spans, row));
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
    if (kernel->infers_requests) /* whose lack of thread ids is not the user's to mend */
        return;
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
