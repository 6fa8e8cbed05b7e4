#include "formats/ctf/listing.h"
#include "core/base/order.h"
#include "core/kernel/event.h"
#include "formats/ctf/cursor.h"
#include <stdatomic.h>

enum tag { PLAIN, SWITCH, OPEN_FILE };
enum { TID, PID, THREAD_NAME, CPU, PREVIOUS_TID, PREVIOUS_NAME, NEXT_TID, NEXT_NAME, FIELDS };

struct source {
    struct sd_event_source base;
    struct sd_ctf_trace *trace;
    bool with_paths;
    _Atomic(struct scan *) parked; /* where the last scan stopped, since the next often goes on */
};

struct scan {
    const struct source *source;
    SD_VEC(struct sd_ctf_running) cpus;
    struct sd_ctf_name_cache names;
    struct sd_ctf_merge merge;
    struct sd_event event; /* the one at hand */
    int64_t previous_ns;
};

static void bind(void *context, struct sd_ctf_binding *binding)
{
    static const char *const fields[FIELDS] = {
        "$tid|perf_tid",     "$pid|perf_pid", "$procname",         "perf_cpu",
        "prev_tid|prev_pid", "prev_comm",     "next_tid|next_pid", "next_comm",
    };
    const struct source *source = ((const struct scan *)context)->source;
    const char *name = sd_text(binding->name);
    if (!strcmp(name, "sched_switch") || !strcmp(name, "sched:sched_switch"))
        binding->tag = SWITCH;
    else if (!source->with_paths && !strcmp(name, "lttng_statedump_file_descriptor"))
        binding->tag = OPEN_FILE;
    memcpy(binding->fields, fields, sizeof fields);
    if (!source->trace->is_kernel) {
        binding->fields[TID] = "$vtid|$tid";
        binding->fields[PID] = "$vpid|$pid";
    }
    binding->field_count = binding->tag == SWITCH ? FIELDS : PREVIOUS_TID;
    binding->as_text = true;
}

/* NULL if the CPU is unknown. */
static struct sd_ctf_running *running_on(struct scan *scan, uint32_t cpu)
{
    if (cpu >= SD_MAX_CPUS)
        return NULL;
    while (scan->cpus.count <= cpu)
        SD_PUSH(scan->cpus, (struct sd_ctf_running){.tid = -1});
    return &scan->cpus.at[cpu];
}

static struct sd_ctf_running thread_in(struct scan *scan, const struct sd_ctf_value *fields)
{
    return (struct sd_ctf_running){(int32_t)fields[0].number,
                                   sd_ctf_intern_cached(&scan->names, fields[1])};
}

/* Also follows the switches, so it is called for every event. */
static struct sd_ctf_running thread_of(struct scan *scan, const struct sd_ctf_cursor *cursor,
                                       uint32_t cpu)
{
    const struct sd_ctf_value *field = cursor->values;
    struct sd_ctf_running *running = running_on(scan, cpu);
    struct sd_ctf_running thread = running ? *running : (struct sd_ctf_running){.tid = -1};
    if (cursor->binding->tag == SWITCH) {
        if (running)
            *running = thread_in(scan, field + NEXT_TID);
        return thread_in(scan, field + PREVIOUS_TID);
    }
    if ((cursor->binding->present >> TID & 1) && (int32_t)field[TID].number != thread.tid)
        thread = (struct sd_ctf_running){(int32_t)field[TID].number, 0};
    if (field[THREAD_NAME].bytes)
        thread.name = sd_ctf_intern_cached(&scan->names, field[THREAD_NAME]);
    if (!thread.name)
        thread.name = cursor->trace->process;
    return thread;
}

/* The file's name is the event's last field. */
static void hide_path(sd_buffer *text)
{
    const char *field = strstr(sd_buffer_text(text), "filename=");
    if (field) {
        text->count = (size_t)(field - text->at);
        sd_append_text(text, "filename=(hidden)");
    }
}

static void start_at(struct scan *scan, struct sd_ctf_cursor *cursor, int64_t from_ns)
{
    cursor->text_from_ns = from_ns;
    sd_ctf_cursor_seek(cursor, from_ns);
    struct sd_ctf_running *running = running_on(scan, cursor->cpu);
    if (running && cursor->running.tid >= 0)
        *running = cursor->running;
}

static bool advance(struct scan *scan)
{
    struct sd_ctf_cursor *cursor = sd_ctf_merge_next(&scan->merge);
    if (!cursor)
        return false;
    const struct sd_ctf_trace *trace = cursor->trace;
    const struct sd_ctf_value *field = cursor->values;
    uint32_t cpu = cursor->binding->present >> CPU & 1 ? (uint32_t)field[CPU].number : cursor->cpu;
    struct sd_ctf_running thread = thread_of(scan, cursor, cpu);
    if (cursor->binding->tag == OPEN_FILE)
        hide_path(&cursor->text);
    scan->previous_ns = scan->event.time_ns;
    scan->event = (struct sd_event){
        .time_ns = cursor->time_ns,
        .name = cursor->binding->name,
        .host = trace->host,
        .thread_name = thread.name,
        .cpu = (int32_t)cpu,
        .tid = thread.tid,
        .pid = field[PID].number ? (int32_t)field[PID].number : trace->pid,
        .user_space = !trace->is_kernel,
        .fields = sd_buffer_text(&cursor->text),
    };
    return true;
}

static void free_scan(struct scan *scan)
{
    if (!scan)
        return;
    sd_ctf_merge_close(&scan->merge);
    SD_FREE(scan->cpus);
    free(scan);
}

/* Sets *found unless no event lies at or after that time. */
static struct scan *scan_from(struct source *source, int64_t from_ns, bool *found)
{
    struct scan *scan = atomic_exchange(&source->parked, NULL);
    *found = true;
    if (scan && scan->previous_ns < from_ns && from_ns == scan->event.time_ns)
        return scan;
    free_scan(scan);
    scan = SD_NEW(struct scan, 1);
    *scan = (struct scan){source, .event.time_ns = INT64_MIN};
    sd_ctf_merge_add(&scan->merge, source->trace, bind, scan);
    SD_EACH (cursor, scan->merge.cursors)
        start_at(scan, cursor, from_ns);
    do
        *found = advance(scan);
    while (*found && scan->event.time_ns < from_ns);
    return scan;
}

static bool scan_events(struct sd_event_source *self, int64_t from_ns, sd_event_visitor *visit,
                        void *context, struct sd_error *err)
{
    struct source *source = (struct source *)self;
    bool more;
    struct scan *scan = scan_from(source, from_ns, &more);
    while (more && visit(context, &scan->event))
        more = advance(scan);
    /* What was wrong at first has been reported. Anything more is a change to the files. */
    bool ok = true;
    SD_EACH (cursor, scan->merge.cursors)
        if (ok && cursor->problems.count && !source->trace->problems.count)
            ok = sd_fail(err, "%s", cursor->problems.at[0]);
    free_scan(more && ok ? atomic_exchange(&source->parked, scan) : scan);
    return ok;
}

static void release(struct sd_event_source *self)
{
    struct source *source = (struct source *)self;
    free_scan(source->parked);
    sd_ctf_trace_free(source->trace);
    free(source);
}

struct sd_event_source *sd_ctf_event_source(struct sd_ctf_trace *trace, bool with_paths)
{
    struct source *source = SD_NEW(struct source, 1);
    source->trace = trace;
    source->with_paths = with_paths;
    source->base = (struct sd_event_source){
        .scan = scan_events,
        .release = release,
        .end_ns = trace->last_ns,
        .count = trace->event_count,
        .host = trace->host,
        .recording = trace->recording,
    };
    SD_PUSH(source->base.marks, trace->first_ns);
    SD_EACH (stream, trace->streams)
        SD_EACH (checkpoint, stream->checkpoints)
            SD_PUSH(source->base.marks, checkpoint->time_ns);
    SD_SORT_BY(source->base.marks, SD_BY_VALUE);
    return &source->base;
}
