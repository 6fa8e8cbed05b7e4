/* spandiff spans: a row for each span, with its kernel states and system calls. */
#include "cli/inputs.h"
#include "cli/kernel_json.h"
#include "core/base/timestamp.h"
#include "core/compare/filter.h"
#include "core/compare/node_kernel.h"
#include <inttypes.h>

enum { DEEPEST_INDENT = 20, SYSCALLS_IN_TEXT = 3 };

static const struct sd_option spans_options[] = {
    {"filter", "TERMS", "only requests that fit: PATTERN service:S KEY=VALUE error after:TIME", 0},
    {"self", NULL, "give states and system calls for each span's self time", 0},
    {"attributes", NULL, "add each span's attributes and events to the JSON", 0},
    {0},
};

struct listing {
    const struct sd_incident *incident;
    const struct sd_spans *spans;
    bool self_only, attributes;
    struct sd_json_rows json;
    struct sd_table_writer *table;
};

/* A span with what the kernel knows of it. */
struct entry {
    uint32_t row, depth;
    sd_str host;
    int32_t pid, tid;
    const struct sd_thread *thread;
    struct sd_kernel_time *time; /* NULL if unknown */
};

static json_t *known_integer(int32_t value)
{
    return value ? json_integer(value) : json_null();
}

static void add_attributes(json_t *object, const struct sd_spans *spans, uint32_t row)
{
    const struct sd_resource *resource = sd_span_resource(spans, row);
    json_t *attributes = json_object(), *events = json_array();
    for (uint32_t i = 0; i < resource->attribute_count; i++) {
        struct sd_attribute pair = spans->resource_attributes.at[resource->first_attribute + i];
        sd_json_set(attributes, sd_text(pair.key), sd_json_text(sd_text(pair.value)));
    }
    for (uint32_t i = 0; i < spans->attribute_count[row]; i++) {
        struct sd_attribute pair = spans->attributes.at[spans->first_attribute[row] + i];
        sd_json_set(attributes, sd_text(pair.key), sd_json_text(sd_text(pair.value)));
    }
    const struct sd_span_event *event = NULL;
    for (size_t left = sd_span_events(spans, row, &event); left--; event++)
        json_array_append_new(events, json_pack("{s:o,s:o}", "time", sd_json_epoch(event->time_ns),
                                                "text", sd_json_str(event->text)));
    json_object_set_new(object, "attributes", attributes);
    json_object_set_new(object, "events", events);
}

static void print_json_row(struct listing *l, const struct entry *e)
{
    const struct sd_spans *s = l->spans;
    uint32_t row = e->row;
    uint64_t parent = s->parent_id[row];
    json_t *object = json_pack(
        "{s:s,s:s,s:o,s:o,s:o,s:o,s:I,s:I,s:I,s:b,s:b,s:b,s:o,s:o,s:o}", "trace_id",
        sd_span_trace_text(s, row).text, "span_id", sd_span_id_text(s->id[row]).text, "parent_id",
        parent ? json_string(sd_span_id_text(parent).text) : json_null(), "service",
        sd_json_str(sd_span_service(s, row)), "name", sd_json_text(sd_text(s->name[row])), "start",
        sd_json_epoch(s->start_ns[row]), "duration_ns", (json_int_t)s->duration_ns[row], "self_ns",
        (json_int_t)s->self_ns[row], "critical_ns", (json_int_t)s->critical_ns[row], "unfinished",
        s->flags[row] & SD_SPAN_UNFINISHED, "error", s->flags[row] & SD_SPAN_ERROR, "orphan",
        s->flags[row] & SD_SPAN_ORPHAN, "host", sd_json_str(e->host), "pid", known_integer(e->pid),
        "tid", known_integer(e->tid));
    sd_json_add_kernel_time(object, "", e->time, 1);
    if (e->time)
        json_object_set_new(object, "states_of",
                            json_string(e->thread->whole_process ? "process" : "thread"));
    if (l->attributes)
        add_attributes(object, s, row);
    sd_json_row(&l->json, object);
}

static void add_known_cell(struct sd_table_writer *table, bool known, int64_t value)
{
    if (known)
        sd_cell_format(table, "%" PRId64, value);
    else
        sd_cell(table, "");
}

static void print_csv_row(struct listing *l, const struct entry *e)
{
    const struct sd_spans *s = l->spans;
    uint32_t row = e->row;
    sd_cell(l->table, sd_span_trace_text(s, row).text);
    sd_cell(l->table, sd_span_id_text(s->id[row]).text);
    sd_cell(l->table, s->parent_id[row] ? sd_span_id_text(s->parent_id[row]).text : "");
    sd_cell(l->table, sd_text(sd_span_service(s, row)));
    sd_cell(l->table, sd_text(s->name[row]));
    int64_t times[] = {s->start_ns[row], s->duration_ns[row], s->self_ns[row], s->critical_ns[row]};
    for (size_t i = 0; i < SD_LENGTH(times); i++)
        add_known_cell(l->table, true, times[i]);
    sd_cell(l->table, s->flags[row] & SD_SPAN_UNFINISHED ? "true" : "false");
    sd_cell(l->table, s->flags[row] & SD_SPAN_ERROR ? "true" : "false");
    sd_cell(l->table, sd_text(e->host));
    add_known_cell(l->table, e->pid, e->pid);
    add_known_cell(l->table, e->tid, e->tid);
    for (int state = 0; state < SD_STATES; state++)
        add_known_cell(l->table, e->time, e->time ? e->time->state_ns[state] : 0);
    for (int reason = 0; reason < SD_REASONS; reason++)
        add_known_cell(l->table, e->time, e->time ? e->time->blocked_ns[reason] : 0);
    sd_buffer calls = {0};
    for (size_t i = 0; e->time && i < e->time->syscalls.count; i++)
        sd_append_format(&calls, "%s%s:%" PRIu64 ":%" PRId64, i ? " " : "",
                         sd_text(e->time->syscalls.at[i].name), e->time->syscalls.at[i].count,
                         e->time->syscalls.at[i].ns);
    sd_cell(l->table, sd_buffer_text(&calls));
    SD_FREE(calls);
}

static void add_kernel_cells(struct sd_table_writer *table, const struct entry *e)
{
    sd_buffer text = {0};
    add_known_cell(table, e->tid, e->tid);
    for (int state = 0; e->time && state < SD_STATES; state++)
        if (e->time->state_ns[state])
            sd_append_format(&text, "%s%s %s", text.count ? ", " : "", sd_state_names[state],
                             sd_duration((double)e->time->state_ns[state]).text);
    if (e->time && e->thread->whole_process)
        sd_append_text(&text, " (of the whole process)");
    for (size_t i = 0; e->time && i < SD_MIN(e->time->syscalls.count, SYSCALLS_IN_TEXT); i++) {
        const struct sd_syscall_time *call = &e->time->syscalls.at[i];
        sd_append_format(&text, "%s%s×%" PRIu64 " %s", i ? ", " : "; ", sd_text(call->name),
                         call->count, sd_duration((double)call->ns).text);
    }
    if (e->time && e->time->syscalls.count > SYSCALLS_IN_TEXT)
        sd_append_format(&text, " and %zu more", e->time->syscalls.count - SYSCALLS_IN_TEXT);
    sd_cell(table, sd_buffer_text(&text));
    SD_FREE(text);
}

static void print_text_row(struct listing *l, const struct entry *e)
{
    const struct sd_spans *s = l->spans;
    uint32_t row = e->row;
    const char *service = sd_text(sd_span_service(s, row));
    sd_cell(l->table, e->depth ? "" : sd_span_trace_text(s, row).text);
    sd_cell(l->table, sd_clock(s->start_ns[row], 6).text);
    sd_cell(l->table, sd_duration((double)s->duration_ns[row]).text);
    sd_cell(l->table, sd_duration((double)s->self_ns[row]).text);
    sd_cell(l->table, sd_duration((double)s->critical_ns[row]).text);
    sd_cell_format(l->table, "%*s%s%s%s%s%s%s", 2 * (int)SD_MIN(e->depth, DEEPEST_INDENT), "",
                   service, *service ? " " : "", sd_text(s->name[row]),
                   s->flags[row] & SD_SPAN_ERROR ? " (failed)" : "",
                   s->flags[row] & SD_SPAN_UNFINISHED ? " (unfinished)" : "",
                   s->flags[row] & SD_SPAN_ORPHAN ? " (orphan)" : "");
    if (l->incident->kernel)
        add_kernel_cells(l->table, e);
}

static struct entry entry_of(const struct listing *l, uint32_t row, struct sd_kernel_time *time)
{
    const struct sd_resource *resource = sd_span_resource(l->spans, row);
    struct entry e = {row, 0, resource->host, resource->pid, l->spans->tid[row], NULL, NULL};
    *time = (struct sd_kernel_time){.syscalls = time->syscalls};
    time->syscalls.count = 0;
    if (!l->incident->kernel || !sd_span_kernel_time(l->incident, row, l->self_only, time))
        return e;
    sd_sort_syscalls(time);
    e.time = time;
    e.thread = sd_kernel_thread(l->incident->kernel, sd_span_thread(l->incident, row));
    e.host = e.host ? e.host : e.thread->host;
    e.pid = e.thread->pid > 0 ? e.thread->pid : e.pid;
    e.tid = e.thread->whole_process ? e.tid : e.thread->tid;
    return e;
}

static void print_request(struct listing *l, uint32_t root,
                          void (*print_row)(struct listing *, const struct entry *))
{
    struct sd_kernel_time time = {0};
    sd_rows open = {0};
    for (uint32_t row = root; row < l->spans->subtree_end[root] && !ferror(stdout); row++) {
        struct entry entry = entry_of(l, row, &time);
        while (open.count && SD_LAST(open) != l->spans->parent[row])
            open.count--;
        entry.depth = (uint32_t)open.count;
        SD_PUSH(open, row);
        print_row(l, &entry);
    }
    SD_FREE(open);
    SD_FREE(time.syscalls);
}

static struct sd_table_writer *begin_table(enum sd_output_format format, bool kernel)
{
    sd_buffer headings = {0};
    if (format == SD_CSV) {
        sd_append_text(&headings, "trace_id,span_id,parent_id,service,name,start,duration_ns,"
                                  "self_ns,critical_ns,unfinished,error,host,pid,tid");
        for (int state = 0; state < SD_STATES; state++)
            sd_append_format(&headings, ",%s_ns", sd_state_names[state]);
        for (int reason = 0; reason < SD_REASONS; reason++)
            sd_append_format(&headings, ",blocked_%s_ns", sd_reason_names[reason]);
        sd_append_text(&headings, ",syscalls");
    } else {
        sd_append_format(&headings, "trace,start,>duration,>self,>critical,span%s",
                         kernel ? ",>tid,states; system calls" : "");
    }
    struct sd_table_writer *table =
        sd_table_begin(stdout, sd_table_style_of(format), sd_buffer_text(&headings));
    SD_FREE(headings);
    return table;
}

static void print_listing(struct listing *l, struct sd_filter *filter, enum sd_output_format format)
{
    if (format == SD_JSON)
        l->json = sd_json_rows_begin(stdout, &l->incident->warnings, NULL, "spans");
    else
        l->table = begin_table(format, l->incident->kernel);
    for (uint32_t request = 0; request < l->spans->requests.count; request++)
        if (!filter || sd_filter_keeps(filter, request))
            print_request(l, l->spans->requests.at[request].root,
                          format == SD_JSON  ? print_json_row
                          : format == SD_CSV ? print_csv_row
                                             : print_text_row);
    if (format == SD_JSON)
        sd_json_rows_end(&l->json);
    else
        sd_table_end(l->table);
}

static enum sd_exit run_spans(struct sd_arguments *arguments, struct sd_error *err)
{
    const char *terms = sd_setting(&arguments->settings, "filter");
    struct listing listing = {.self_only = sd_setting(&arguments->settings, "self"),
                              .attributes = sd_setting(&arguments->settings, "attributes")};
    unsigned wanted = SD_SPANS | SD_KERNEL | (terms || listing.attributes ? SD_ATTRIBUTES : 0);
    struct sd_incident *incident = sd_open_incident(arguments, 0, wanted, err);
    if (!incident)
        return SD_EXIT_ERROR;
    listing.incident = incident;
    listing.spans = &incident->spans;
    struct sd_filter *filter = terms ? sd_filter_new(terms, listing.spans, err) : NULL;
    bool ok = filter || !terms;
    if (ok)
        print_listing(&listing, filter, arguments->format);
    sd_filter_free(filter);
    sd_incident_free(incident);
    return sd_exit_of(ok);
}

const struct sd_command sd_spans_command = {
    .name = "spans",
    .operands = "IN...",
    .summary = "List every span, with its kernel states and system calls",
    .examples = "spandiff spans incident.tar.zst --filter 36afc1b7\n"
                "spandiff spans traces.json --format csv > spans.csv\n",
    .formats = SD_TABLE_FORMATS,
    .reads = true,
    .options = {spans_options},
    .run = run_spans,
};
