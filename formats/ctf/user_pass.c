#include "formats/ctf/user_pass.h"
#include "formats/ctf/cursor.h"
#include "formats/ctf/programs.h"
#include <fnmatch.h>

#define X(name) extern const struct sd_ctf_listener sd_ctf_##name##_listener;
#include "formats/ctf/listeners.def"
#undef X

static const struct sd_ctf_listener *const listeners[] = {
#define X(name) &sd_ctf_##name##_listener,
#include "formats/ctf/listeners.def"
#undef X
};

/* The first fields of every event that anything is wanted of. */
enum { TID, PID, THREAD_NAME, IP, PROCESS_NAME, COMMON_FIELDS };

struct route {
    uint32_t listener, first_field;
    size_t subscription;
};

struct process {
    sd_str name;
    bool certain; /* not just the name of one of its threads */
};

struct sd_ctf_user_pass {
    struct sd_load *load;
    const sd_ctf_schedules *schedules;
    struct sd_ctf_merge merge;
    struct sd_ctf_programs programs;
    const struct sd_ctf_subscription *subscriptions[SD_LENGTH(listeners)];
    void *states[SD_LENGTH(listeners)];
    SD_VEC(struct route) routes; /* a binding's tag is its first; each list ends with SD_NONE */
    SD_VEC(struct process) processes;
    struct sd_map process_rows;
    int64_t time_ns;
};

static bool has_thread_context(const struct sd_ctf_stream_class *class)
{
    const struct sd_ctf_field *field = class->common_context ? class->common_context->child : NULL;
    while (field && strcmp(sd_text(field->name), "vtid") != 0)
        field = field->next;
    return field != NULL;
}

bool sd_ctf_needs_schedules(const sd_ctf_traces *traces)
{
    SD_EACH (trace, *traces) {
        if ((*trace)->is_kernel)
            continue;
        if (!(*trace)->schema.streams.count)
            return true;
        SD_EACH (class, (*trace)->schema.streams)
            if (!has_thread_context(class))
                return true;
    }
    return false;
}

static void subscribe(struct sd_ctf_user_pass *pass, uint32_t listener,
                      struct sd_ctf_binding *binding)
{
    const struct sd_ctf_subscription *first = pass->subscriptions[listener], *row = first;
    while (row && row->event && fnmatch(row->event, sd_text(binding->name), 0) != 0)
        row++;
    if (!row || !row->event || binding->field_count + SD_LENGTH(row->fields) > SD_CTF_MAX_WANTED)
        return;
    SD_PUSH(pass->routes,
            (struct route){listener, (uint32_t)binding->field_count, (size_t)(row - first)});
    memcpy(binding->fields + binding->field_count, row->fields, sizeof row->fields);
    binding->field_count += SD_LENGTH(row->fields);
    binding->as_text |= row->as_text;
}

static void bind(void *context, struct sd_ctf_binding *binding)
{
    struct sd_ctf_user_pass *pass = context;
    binding->tag = (uint32_t)pass->routes.count;
    binding->field_count = COMMON_FIELDS;
    for (uint32_t listener = 0; listener < SD_LENGTH(listeners); listener++)
        subscribe(pass, listener, binding);
    SD_PUSH(pass->routes, (struct route){.listener = SD_NONE});
    if (!strcmp(sd_text(binding->name), "lttng_ust_statedump:procname"))
        binding->fields[PROCESS_NAME] = "procname";
    else if (binding->field_count == COMMON_FIELDS)
        return;
    binding->fields[TID] = "$vtid|$tid";
    binding->fields[PID] = "$vpid|$pid";
    binding->fields[THREAD_NAME] = "$procname";
    binding->fields[IP] = "$ip";
}

/* The `procname` context is the thread's name, which is the process's only in its first thread. */
static sd_str process_name(struct sd_ctf_user_pass *pass, const struct sd_ctf_cursor *cursor,
                           const struct sd_ctf_event *event)
{
    const struct sd_ctf_value *values = cursor->values;
    if (cursor->trace->process || !event->pid)
        return cursor->trace->process ? cursor->trace->process : sd_ctf_intern(values[THREAD_NAME]);
    struct process *process =
        SD_ITEM_OF(pass->processes, &pass->process_rows, event->host, (uint32_t)event->pid,
                   (struct process){sd_ctf_intern(values[THREAD_NAME]), false});
    if (values[PROCESS_NAME].bytes)
        *process = (struct process){sd_ctf_intern(values[PROCESS_NAME]), true};
    else if (!process->certain && event->tid == event->pid)
        *process = (struct process){sd_ctf_intern(values[THREAD_NAME]), true};
    return process->name;
}

static int32_t thread_by_schedule(const struct sd_ctf_user_pass *pass,
                                  const struct sd_ctf_cursor *cursor)
{
    SD_EACH (schedule, *pass->schedules)
        if (schedule->host == cursor->trace->host || !schedule->host || !cursor->trace->host)
            return sd_ctf_thread_at(schedule, cursor->cpu, cursor->time_ns);
    return 0;
}

static void dispatch(struct sd_ctf_user_pass *pass, struct sd_ctf_cursor *cursor)
{
    const struct sd_ctf_binding *binding = cursor->binding;
    const struct sd_ctf_value *values = cursor->values;
    if (!binding->fields[TID])
        return;
    struct sd_ctf_event event = {
        .load = pass->load,
        .name = binding->name,
        .time_ns = cursor->time_ns,
        .host = cursor->trace->host,
        .pid = values[PID].number ? (int32_t)values[PID].number : cursor->trace->pid,
        .tid = values[TID].number ? (int32_t)values[TID].number : thread_by_schedule(pass, cursor),
        .ip = values[IP].number,
        .text = binding->as_text ? sd_buffer_text(&cursor->text) : "",
        .programs = &pass->programs,
    };
    event.process = process_name(pass, cursor, &event);
    for (const struct route *route = &pass->routes.at[binding->tag]; route->listener != SD_NONE;
         route++) {
        const struct sd_ctf_listener *listener = listeners[route->listener];
        void **state = &pass->states[route->listener];
        if (!*state) {
            *state = sd_alloc(1, listener->state_size);
            if (listener->begin)
                listener->begin(*state, pass->load);
        }
        event.subscription = route->subscription;
        event.fields = values + route->first_field;
        event.present =
            binding->present >> route->first_field & ((1U << SD_CTF_LISTENER_FIELDS) - 1);
        listener->receive(*state, &event);
    }
}

struct sd_ctf_user_pass *sd_ctf_user_pass_begin(struct sd_load *load, const sd_ctf_traces *traces,
                                                const sd_ctf_schedules *schedules)
{
    struct sd_ctf_user_pass *pass = SD_NEW(struct sd_ctf_user_pass, 1);
    pass->load = load;
    pass->schedules = schedules;
    pass->programs.traces = traces;
    pass->time_ns = INT64_MIN;
    for (size_t i = 0; i < SD_LENGTH(listeners); i++) {
        const struct sd_ctf_listener *listener = listeners[i];
        if (listener->yields & load->wanted)
            pass->subscriptions[i] =
                listener->subscribe ? listener->subscribe(load) : listener->subscriptions;
    }
    SD_EACH (trace, *traces)
        if (!(*trace)->is_kernel)
            sd_ctf_merge_add(&pass->merge, *trace, bind, pass);
    SD_EACH (cursor, pass->merge.cursors)
        cursor->indexing = true;
    return pass;
}

void sd_ctf_user_pass_advance(struct sd_ctf_user_pass *pass, int64_t until_ns)
{
    struct sd_ctf_cursor *cursor;
    while (pass->time_ns < until_ns && (cursor = sd_ctf_merge_next(&pass->merge))) {
        pass->time_ns = cursor->time_ns;
        dispatch(pass, cursor);
    }
}

void sd_ctf_user_pass_end(struct sd_ctf_user_pass *pass)
{
    sd_ctf_user_pass_advance(pass, INT64_MAX);
    for (size_t i = 0; i < SD_LENGTH(listeners); i++) {
        if (pass->states[i] && listeners[i]->end)
            listeners[i]->end(pass->states[i], pass->load, pass->time_ns);
        free(pass->states[i]);
    }
    sd_ctf_merge_close(&pass->merge);
    sd_ctf_programs_free(&pass->programs);
    SD_FREE(pass->routes);
    SD_FREE(pass->processes);
    sd_map_free(&pass->process_rows);
    free(pass);
}
