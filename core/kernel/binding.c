/* A span's thread id may be the kernel's, one from a pid namespace, or only a runtime's number, so
 * each process's spans are tested against the trace: a thread is on a CPU when it starts a span. */
#include "core/kernel/binding.h"
#include "core/base/timestamp.h"

enum { SAMPLES = 32, COMM_LENGTH = 15 };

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

static void bind_resources(struct join *join)
{
    const struct sd_spans *spans = join->spans;
    sd_str host = join->recording->host;
    for (uint32_t row = 0; row < spans->resources.count; row++) {
        sd_str claimed = spans->resources.at[row].host;
        bool same = sd_same_host(claimed, host) ||
                    ((!claimed || !host) && join->kernel->recordings.count == 1);
        /* A container has a host name of its own, so any name may be on this host. */
        bool has_own =
            SD_FIND(each, join->kernel->recordings, sd_same_host((*each)->host, claimed));
        join->bindings[row] = (struct binding){.same_host = same, .possible = same || !has_own};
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
    SD_SCOPED_BY(sd_map_free) struct sd_map claims = {0};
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
    return adopted;
}

void sd_bind_resources(struct join *join)
{
    bind_resources(join);
    if (adopt_by_name(join)) {
        sd_name_processes(join->kernel);
        sd_map_clear(&join->votes);
        bind_resources(join);
    }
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
