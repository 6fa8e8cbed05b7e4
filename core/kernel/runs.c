/* With no spans, each process's run is a request. What it starts hangs below it. */
#include "core/kernel/walk.h"

struct run {
    struct sd_trace_id trace;
    uint64_t span; /* 0 if the thread has none */
    bool started;  /* within the recording */
};

static bool is_leader(const struct sd_task *task)
{
    return !task->thread.pid || task->thread.pid == task->thread.tid;
}

static bool is_kernel_thread(const struct sd_task *task)
{
    static const char *const prefixes[] = {
        "kworker/", "ksoftirqd/", "migration/", "watchdog/", "cpuhp/",     "irq/",    "jbd2/",
        "rcu_",     "rcuo",       "kswapd",     "kcompactd", "khugepaged", "kthreadd"};
    for (size_t i = 0; !task->made_calls && i < SD_LENGTH(prefixes); i++)
        if (!strncmp(sd_text(task->thread.name), prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

/* A program's run starts at its exec, so that it does not depend on what launched it. */
static struct sd_gap extent_of(const struct sd_task *task)
{
    struct sd_gap extent = {task->first_ns, task->exiting ? task->exit_ns : task->timeline.end_ns};
    if (task->program) {
        extent.from_ns = task->exec_ns;
    } else if (task->parent == SD_NONE) {
        struct sd_piece piece;
        sd_timeline_seek(&task->timeline, INT64_MIN, &piece);
        if (sd_piece_next(&piece) && piece.state == SD_UNKNOWN && !piece.call)
            extent.from_ns = piece.end_ns;
    }
    extent.to_ns = SD_MAX(extent.from_ns, extent.to_ns);
    return extent;
}

/* The run that a thread's own belongs under, or NULL. */
static const struct run *enclosing_run(const struct sd_task *task, const struct run *runs)
{
    if (!is_leader(task)) {
        const struct sd_task *leader =
            sd_task_at(task->recording, task->thread.pid, task->first_ns);
        return leader && runs[leader->row].span ? &runs[leader->row] : NULL;
    }
    return task->parent != SD_NONE && runs[task->parent].started ? &runs[task->parent] : NULL;
}

static void add_run(struct sd_spans *spans, const struct sd_task *task, struct run *runs)
{
    const struct run *above = enclosing_run(task, runs);
    struct run *run = &runs[task->row];
    run->span = task->row + 1U;
    run->trace = above ? above->trace : (struct sd_trace_id){0, run->span};
    run->started =
        above ? above->started : task->program || (task->parent != SD_NONE && is_leader(task));

    struct sd_gap extent = extent_of(task);
    int64_t start_ns = sd_recording_to_spans(task->recording, extent.from_ns);
    int64_t end_ns = sd_recording_to_spans(task->recording, extent.to_ns);
    if (start_ns < -SD_MAX_TIME || end_ns > SD_MAX_TIME)
        return;
    const char *service = above && !is_leader(task) ? "thread"
                          : run->started            ? "process"
                                                    : "background";
    sd_str name = task->program ? task->program : task->thread.name;
    uint32_t resource = sd_spans_resource(spans, sd_intern_text(service), task->thread.host,
                                          task->thread.pid, NULL, 0);
    sd_spans_add(spans, &(struct sd_span_record){.trace = run->trace,
                                                 .id = run->span,
                                                 .parent_id = above ? above->span : 0,
                                                 .start_ns = start_ns,
                                                 .duration_ns = end_ns - start_ns,
                                                 .name = name ? name : sd_intern_text("unnamed"),
                                                 .resource = resource,
                                                 .tid = task->thread.tid,
                                                 .flags = SD_SPAN_TRACER});
}

void sd_add_process_runs(struct sd_incident *incident)
{
    const struct sd_kernel *kernel = incident->kernel;
    struct run *runs = SD_NEW(struct run, kernel->tasks.count);
    /* Those that were there from the start come in any order, so their leaders go first. */
    for (int pass = 0; pass < 2; pass++)
        SD_EACH (each, kernel->tasks) {
            const struct sd_task *task = *each;
            bool goes_first = task->parent == SD_NONE && is_leader(task);
            if (goes_first == (pass == 0) && task->ran && !is_kernel_thread(task))
                add_run(&incident->spans, task, runs);
        }
    free(runs);
}
