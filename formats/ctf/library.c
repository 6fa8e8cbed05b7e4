#include "formats/ctf/library.h"
#include "core/trace/spans.h"
#include "formats/ctf/library_fields.h"
#include "formats/ctf/library_graph.h"
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct sd_ctf_library {
    struct sd_ctf_graph graph;
    SD_VEC(struct sd_ctf_binding *) bindings;
    struct sd_map binding_rows; /* by event class */
    struct sd_ctf_library_fields fields;
};

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* The library aborts on some broken traces, so a child process reads each through first. */
static bool survives(const struct sd_ctf_file *folder)
{
    pid_t child = fork();
    if (child == 0) {
        for (int number = 1; number < NSIG; number++)
            signal(number, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        struct sd_ctf_graph graph;
        sd_ctf_graph_open(&graph, folder, 1);
        bool any = false;
        while (sd_ctf_graph_next(&graph))
            any = true;
        _exit(!any);
    }
    int status = 1;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0 && status == 0;
}

static void copy_environment(const bt_trace *trace, sd_ctf_environment *environment)
{
    for (uint64_t i = 0; i < bt_trace_get_environment_entry_count(trace); i++) {
        const char *key;
        const bt_value *value;
        bt_trace_borrow_environment_entry_by_index_const(trace, i, &key, &value);
        sd_str text =
            bt_value_is_string(value)
                ? sd_intern_text(bt_value_string_get(value))
                : sd_intern_text(sd_label_of("%" PRId64, bt_value_integer_signed_get(value)).text);
        SD_PUSH(*environment, (struct sd_ctf_variable){sd_intern_text(key), text});
    }
}

bool sd_ctf_library_describe(const char *folder, sd_ctf_environment *environment)
{
    struct sd_ctf_file file = {.path = folder};
    pthread_mutex_lock(&library_lock);
    bool readable = survives(&file);
    if (readable) {
        struct sd_ctf_graph graph;
        sd_ctf_graph_open(&graph, &file, 1);
        const bt_message *first = sd_ctf_graph_next(&graph);
        if (first && bt_message_get_type(first) == BT_MESSAGE_TYPE_STREAM_BEGINNING)
            copy_environment(bt_stream_borrow_trace_const(
                                 bt_message_stream_beginning_borrow_stream_const(first)),
                             environment);
        sd_ctf_graph_close(&graph);
    }
    pthread_mutex_unlock(&library_lock);
    return readable;
}

static int64_t time_of(const bt_clock_snapshot *snapshot)
{
    int64_t ns;
    if (bt_clock_snapshot_get_ns_from_origin(snapshot, &ns) == 0)
        return SD_CLAMP(ns, -SD_MAX_TIME, SD_MAX_TIME);
    bt_current_thread_clear_error();
    return SD_MAX_TIME;
}

static uint32_t cpu_of(const bt_event *event)
{
    if (!bt_stream_class_supports_packets(
            bt_stream_borrow_class_const(bt_event_borrow_stream_const(event))))
        return SD_NONE;
    const bt_field *context =
        bt_packet_borrow_context_field_const(bt_event_borrow_packet_const(event));
    const bt_field *cpu =
        context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id") : NULL;
    return cpu ? (uint32_t)sd_ctf_library_integer(cpu) : SD_NONE;
}

static struct sd_ctf_binding *binding_of(struct sd_ctf_cursor *cursor, const bt_event_class *class)
{
    struct sd_ctf_library *library = cursor->library;
    uint32_t *row = sd_map_slot(&library->binding_rows, (uintptr_t)(const void *)class, 0);
    if (*row == SD_NONE) {
        *row = (uint32_t)library->bindings.count;
        struct sd_ctf_binding *binding = SD_NEW(struct sd_ctf_binding, 1);
        const char *name = bt_event_class_get_name(class);
        binding->name = name ? sd_intern_text(name) : 0;
        cursor->bind(cursor->bind_context, binding);
        SD_PUSH(library->bindings, binding);
    }
    return library->bindings.at[*row];
}

static void take_event(struct sd_ctf_cursor *cursor, const bt_message *message)
{
    const bt_event *event = bt_message_event_borrow_event_const(message);
    struct sd_ctf_binding *binding = binding_of(cursor, bt_event_borrow_class_const(event));
    bool timed = bt_message_event_borrow_stream_class_default_clock_class_const(message) != NULL;
    sd_ctf_cursor_advance(
        cursor, timed ? time_of(bt_message_event_borrow_default_clock_snapshot_const(message)) : 0);
    cursor->text.count = 0;
    bool shown = binding->as_text && cursor->time_ns >= cursor->text_from_ns;
    sd_ctf_library_fields_take(&cursor->library->fields, event, binding,
                               shown ? &cursor->text : NULL);
    cursor->binding = binding;
    cursor->values = cursor->library->fields.values;
    cursor->cpu = cpu_of(event);
}

/* True if it leaves the cursor at a hole. */
static bool take_loss(struct sd_ctf_cursor *cursor, const bt_message *message)
{
    uint64_t count = 0;
    if (bt_message_discarded_events_get_count(message, &count))
        cursor->lost_events += count;
    if (!bt_stream_class_discarded_events_have_default_clock_snapshots(
            bt_stream_borrow_class_const(bt_message_discarded_events_borrow_stream_const(message))))
        return false;
    cursor->binding = NULL;
    cursor->until_ns =
        time_of(bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message));
    return cursor->count && cursor->until_ns > cursor->time_ns;
}

static bool read_next(struct sd_ctf_cursor *cursor)
{
    struct sd_ctf_graph *graph = &cursor->library->graph;
    for (const bt_message *message; (message = sd_ctf_graph_next(graph));) {
        bt_message_type type = bt_message_get_type(message);
        if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS && take_loss(cursor, message))
            return true;
        if (type == BT_MESSAGE_TYPE_EVENT) {
            take_event(cursor, message);
            return true;
        }
    }
    if (graph->fault.cause[0])
        sd_note(&cursor->problems, "%s: after event %" PRIu64 ": %s",
                cursor->trace->folders.at[0].name, cursor->count, graph->fault.cause);
    return false;
}

bool sd_ctf_library_next(struct sd_ctf_cursor *cursor)
{
    pthread_mutex_lock(&library_lock);
    if (!cursor->library) {
        cursor->library = SD_NEW(struct sd_ctf_library, 1);
        sd_ctf_graph_open(&cursor->library->graph, cursor->trace->folders.at,
                          cursor->trace->folders.count);
    }
    bool found = read_next(cursor);
    pthread_mutex_unlock(&library_lock);
    return found;
}

void sd_ctf_library_close(struct sd_ctf_library *library)
{
    if (!library)
        return;
    pthread_mutex_lock(&library_lock);
    sd_ctf_graph_close(&library->graph);
    pthread_mutex_unlock(&library_lock);
    SD_EACH (binding, library->bindings)
        free(*binding);
    SD_FREE(library->bindings);
    sd_map_free(&library->binding_rows);
    sd_ctf_library_fields_free(&library->fields);
    free(library);
}
