#include "report/results/spans.h"
#include "core/base/parallel.h"
#include "io/text/json_line.h"
#include "report/layout/node_states.h"
#include <inttypes.h>

enum { DEEPEST_INDENT = 20, SYSCALLS_IN_TEXT = 3 };
/* JSON rows are written on several threads, a part each, and printed in order. */
enum { PART_SPANS = 512, PARTS_A_JOB = 8 };
enum trait { HAS_KERNEL = 1, HAS_STATES = 2, WITH_ATTRIBUTES = 4 };

/* It owns the listing: its room and its ready-made JSON serve row after row. */
struct part {
    const struct sd_span_listing *chosen;
    struct sd_listing_writer writer;
    sd_rows rows;
    struct sd_kernel_time time;
    struct sd_json_piece states[SD_STATES], reasons[SD_REASONS]; /* their keys */
    SD_VEC(struct sd_json_piece) families;
    struct sd_map family_rows; /* by system call */
};

/* A span with what the kernel knows of it. */
struct entry {
    const struct sd_spans *spans;
    uint32_t row;
    sd_str service, host;
    const char *name;
    int64_t start_ns, duration_ns, self_ns, critical_ns;
    int32_t pid, tid;
    const struct sd_kernel_time *time; /* NULL if unknown */
    const char *states_of;
    size_t depth;
};

static struct entry entry_of(struct part *part, uint32_t row)
{
    const struct sd_incident *incident = part->chosen->incident;
    const struct sd_spans *s = &incident->spans;
    const struct sd_resource *resource = sd_span_resource(s, row);
    struct entry e = {s,
                      row,
                      resource->service,
                      resource->host,
                      sd_text(s->name[row]),
                      s->start_ns[row],
                      s->duration_ns[row],
                      s->self_ns[row],
                      s->critical_ns[row],
                      resource->pid,
                      .tid = s->tid[row]};
    part->time = (struct sd_kernel_time){.syscalls = part->time.syscalls};
    part->time.syscalls.count = 0;
    part->writer.listing.traits &= ~(unsigned)HAS_STATES;
    if (!sd_span_kernel_time(incident, row, part->chosen->self_only, &part->time))
        return e;
    const struct sd_thread *thread =
        sd_kernel_thread(incident->kernel, sd_span_thread(incident, row));
    part->writer.listing.traits |= HAS_STATES;
    sd_sort_syscalls(&part->time);
    e.time = &part->time;
    e.states_of = thread->whole_process ? "process" : "thread";
    e.host = e.host ? e.host : thread->host;
    e.pid = thread->pid > 0 ? thread->pid : e.pid;
    e.tid = thread->whole_process ? e.tid : thread->tid;
    return e;
}

static void put_hex(struct sd_field *field, uint64_t id)
{
    field->has_text = true;
    sd_emit_hex(&field->text, id);
}

static void fill_trace(struct sd_field *field)
{
    const struct entry *e = field->item;
    struct sd_trace_id trace = e->spans->trace_ids.at[e->spans->trace[e->row]];
    if (field->face == SD_IN_TEXT && e->depth)
        return;
    if (trace.high)
        put_hex(field, trace.high);
    put_hex(field, trace.low);
}

static void fill_span_id(struct sd_field *field)
{
    const struct entry *e = field->item;
    put_hex(field, e->spans->id[e->row]);
}

static void fill_parent_id(struct sd_field *field)
{
    const struct entry *e = field->item;
    if (sd_span_names_parent(e->spans, e->row))
        put_hex(field, e->spans->parent_id[e->row]);
}

static void fill_flag(struct sd_field *field)
{
    const struct entry *e = field->item;
    sd_field_boolean(field, e->spans->flags[e->row] & field->column->argument);
}

static void fill_label(struct sd_field *field)
{
    const struct entry *e = field->item;
    uint16_t flags = e->spans->flags[e->row];
    sd_field_text(field, "%*s%s%s%s%s%s%s", 2 * (int)SD_MIN(e->depth, DEEPEST_INDENT), "",
                  sd_text(e->service), e->service ? " " : "", e->name,
                  flags & SD_SPAN_ERROR ? " (failed)" : "",
                  flags & SD_SPAN_UNFINISHED ? " (unfinished)" : "",
                  flags & SD_SPAN_ORPHAN ? " (orphan)" : "");
}

static void fill_id(struct sd_field *field)
{
    const int32_t *id = sd_field_member(field);
    if (*id)
        sd_field_integer(field, *id);
}

static void fill_kernel_words(struct sd_field *field)
{
    const struct entry *e = field->item;
    if (!e->time)
        return;
    for (int state = 0; state < SD_STATES; state++)
        if (e->time->state_ns[state])
            sd_field_text(field, "%s%s %s", field->text.count ? ", " : "", sd_state_names[state],
                          sd_duration((double)e->time->state_ns[state]).text);
    if (!strcmp(e->states_of, "process"))
        sd_field_string(field, " (of the whole process)");
    for (size_t i = 0; i < SD_MIN(e->time->syscalls.count, SYSCALLS_IN_TEXT); i++) {
        const struct sd_syscall_time *call = &e->time->syscalls.at[i];
        sd_field_text(field, "%s%s×%" PRIu64 " %s", i ? ", " : "; ", sd_text(call->name),
                      call->count, sd_duration((double)call->ns).text);
    }
    if (e->time->syscalls.count > SYSCALLS_IN_TEXT)
        sd_field_text(field, " and %zu more", e->time->syscalls.count - SYSCALLS_IN_TEXT);
}

static void put_times(sd_buffer *line, const struct sd_json_piece *keys, const int64_t *ns,
                      int count)
{
    for (int i = 0; i < count; i++) {
        sd_emit_piece(line, &keys[i]);
        sd_emit_integer(line, ns[i]);
    }
    SD_EMIT(line, "}");
}

/* The column's argument says whether it has the reasons for being blocked, or the states. */
static void fill_times(struct sd_field *field)
{
    const struct part *part = field->listing->owner;
    const struct sd_kernel_time *time = ((const struct entry *)field->item)->time;
    field->is_literal = time;
    if (time && field->column->argument)
        put_times(&field->text, part->reasons, time->blocked_ns, SD_REASONS);
    else if (time)
        put_times(&field->text, part->states, time->state_ns, SD_STATES);
}

/* The argument counts the states, and then the reasons. */
static void fill_one_time(struct sd_field *field)
{
    const struct sd_kernel_time *time = ((const struct entry *)field->item)->time;
    int i = field->column->argument;
    if (time)
        field->number =
            (double)(i < SD_STATES ? time->state_ns[i] : time->blocked_ns[i - SD_STATES]);
}

static void put_syscall(struct part *part, sd_buffer *line, const struct sd_syscall_time *call)
{
    const struct sd_json_piece *family = SD_ITEM_OF(
        part->families, &part->family_rows, call->name, 0,
        sd_json_piece_of(sd_label_of(", \"family\": \"%s\"}", sd_syscall_family(call->name)).text));
    sd_emit_text(line, sd_text(call->name));
    SD_EMIT(line, ": {\"count\": ");
    sd_emit_integer(line, (int64_t)call->count);
    SD_EMIT(line, ", \"ns\": ");
    sd_emit_integer(line, call->ns);
    SD_EMIT(line, ", \"errors\": ");
    sd_emit_integer(line, (int64_t)call->errors);
    sd_emit_piece(line, family);
}

static void fill_syscalls_json(struct sd_field *field)
{
    const struct sd_kernel_time *time = ((const struct entry *)field->item)->time;
    if (!time)
        return;
    field->is_literal = true;
    SD_EMIT(&field->text, "{");
    SD_EACH (call, time->syscalls) {
        if (call != time->syscalls.at)
            SD_EMIT(&field->text, ", ");
        put_syscall((struct part *)field->listing->owner, &field->text, call);
    }
    SD_EMIT(&field->text, "}");
}

static void fill_syscalls_csv(struct sd_field *field)
{
    const struct sd_kernel_time *time = ((const struct entry *)field->item)->time;
    for (size_t i = 0; time && i < time->syscalls.count; i++)
        sd_field_text(field, "%s%s:%" PRIu64 ":%" PRId64, i ? " " : "",
                      sd_text(time->syscalls.at[i].name), time->syscalls.at[i].count,
                      time->syscalls.at[i].ns);
}

static void set_attributes(json_t *object, const struct sd_attribute *all, uint32_t first,
                           uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++)
        sd_json_set(object, sd_text(all[i].key), sd_json_text(sd_text(all[i].value)));
}

static void fill_attributes(struct sd_field *field)
{
    const struct entry *e = field->item;
    const struct sd_resource *resource = sd_span_resource(e->spans, e->row);
    field->json = json_object();
    set_attributes(field->json, e->spans->resource_attributes.at, resource->first_attribute,
                   resource->attribute_count);
    set_attributes(field->json, e->spans->attributes.at, e->spans->first_attribute[e->row],
                   e->spans->attribute_count[e->row]);
}

static void fill_events(struct sd_field *field)
{
    const struct entry *e = field->item;
    const struct sd_span_event *event = NULL;
    field->json = json_array();
    for (size_t left = sd_span_events(e->spans, e->row, &event); left--; event++)
        json_array_append_new(field->json,
                              json_pack("{s:o,s:o}", "time", sd_json_epoch(event->time_ns), "text",
                                        sd_json_str(event->text)));
}

/* The threads that the span set going, with their states while it lasted. */
static void fill_helpers(struct sd_field *field)
{
    const struct part *part = field->listing->owner;
    uint32_t row = ((const struct entry *)field->item)->row;
    const struct sd_incident *incident = part->chosen->incident;
    sd_buffer *line = &field->text;
    SD_SCOPED sd_rows helpers = {0};
    sd_span_helpers(incident, row, &helpers);
    field->is_literal = true;
    SD_EMIT(line, "[");
    SD_EACH (helper, helpers) {
        const struct sd_thread *thread = sd_kernel_thread(incident->kernel, *helper);
        struct sd_kernel_time time = sd_states_during(incident, *helper, row);
        sd_append_format(line, "%s{\"tid\": %d, \"thread\": ", helper == helpers.at ? "" : ", ",
                         thread->tid);
        sd_emit_str(line, thread->name);
        SD_EMIT(line, ", \"states_ns\": ");
        put_times(line, part->states, time.state_ns, SD_STATES);
        SD_EMIT(line, "}");
    }
    SD_EMIT(line, "]");
}

#define TIME(member) \
    .right = true, .key = #member, SD_MEMBER(struct entry, member), .format = sd_duration
#define JSON_ONLY(name, how) .key = (name), .only = SD_IN_JSON, .fill = (how)

static const struct sd_column span_columns[] = {
    {"Trace", .key = "trace_id", .fill = fill_trace},
    {.key = "span_id", .fill = fill_span_id},
    {.key = "parent_id", .fill = fill_parent_id},
    {.key = "service", SD_STR_IN(struct entry, service)},
    {.key = "name", SD_MEMBER(struct entry, name)},
    {"Start", .key = "start", SD_FILL_FROM(struct entry, start_ns, sd_fill_moment), .argument = 6},
    {"Duration", TIME(duration_ns)},
    {"Self", TIME(self_ns)},
    {"Critical", TIME(critical_ns)},
    {"Span", .fill = fill_label},
    {.key = "unfinished", .fill = fill_flag, .argument = SD_SPAN_UNFINISHED},
    {.key = "error", .fill = fill_flag, .argument = SD_SPAN_ERROR},
    {JSON_ONLY("orphan", fill_flag), .argument = SD_SPAN_ORPHAN},
    {.key = "host", SD_STR_IN(struct entry, host)},
    {.key = "pid", SD_FILL_FROM(struct entry, pid, fill_id)},
    {.key = "tid", SD_FILL_FROM(struct entry, tid, fill_id)},
    {"Tid", .right = true, .needs = HAS_KERNEL, SD_FILL_FROM(struct entry, tid, fill_id)},
    {"States; system calls", .needs = HAS_KERNEL, .fill = fill_kernel_words},
    {JSON_ONLY("states_ns", fill_times)},
    {JSON_ONLY("blocked_ns", fill_times), .argument = true},
    {JSON_ONLY("syscalls", fill_syscalls_json)},
    {.key = "states_of",
     .only = SD_IN_JSON,
     .needs = HAS_STATES,
     SD_MEMBER(struct entry, states_of)},
    {JSON_ONLY("attributes", fill_attributes), .needs = WITH_ATTRIBUTES},
    {JSON_ONLY("events", fill_events), .needs = WITH_ATTRIBUTES},
    {JSON_ONLY("helpers", fill_helpers), .needs = WITH_ATTRIBUTES},
    {0},
};

static struct sd_listing listing_for(struct part *part, const struct sd_column *columns)
{
    return (struct sd_listing){columns, part,
                               .traits = (part->chosen->incident->kernel ? HAS_KERNEL : 0U) |
                                         (part->chosen->attributes ? WITH_ATTRIBUTES : 0U)};
}

static void end_part(struct part *part)
{
    sd_listing_end(&part->writer);
    SD_FREE(part->rows);
    SD_FREE(part->families);
    sd_map_free(&part->family_rows);
    SD_FREE(part->time.syscalls);
}

/* CSV has no objects, so it ends with a column for each state and each reason. */
static struct sd_column *table_columns(void)
{
    SD_VEC(struct sd_column) columns = {0};
    SD_EACH_COLUMN (column, span_columns)
        SD_PUSH(columns, *column);
    for (int i = 0; i < SD_STATES + SD_REASONS; i++) {
        const char *key = i < SD_STATES
                              ? sd_lasting("%s_ns", sd_state_names[i])
                              : sd_lasting("blocked_%s_ns", sd_reason_names[i - SD_STATES]);
        SD_PUSH(columns, (struct sd_column){.key = key, .fill = fill_one_time, .argument = i});
    }
    SD_PUSH(columns, (struct sd_column){.key = "syscalls", .fill = fill_syscalls_csv});
    SD_PUSH(columns, (struct sd_column){0});
    return columns.at;
}

void sd_print_span_table(const struct sd_span_listing *chosen, enum sd_output_format format)
{
    const struct sd_spans *spans = &chosen->incident->spans;
    SD_SCOPED struct sd_column *columns = table_columns();
    SD_SCOPED sd_rows callers = {0};
    struct part part = {.chosen = chosen};
    part.writer = sd_listing_begin(stdout, listing_for(&part, columns), format);
    SD_EACH (root, chosen->roots) {
        for (uint32_t row = *root; row < spans->subtree_end[*root] && !ferror(stdout); row++) {
            struct entry entry = entry_of(&part, row);
            while (callers.count && SD_LAST(callers) != spans->parent[row])
                callers.count--;
            entry.depth = callers.count;
            SD_PUSH(callers, row);
            sd_listing_add(&part.writer, &entry);
        }
    }
    end_part(&part);
}

static void make_keys(struct sd_json_piece *keys, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        keys[i] = sd_json_piece_of(sd_label_of("%s\"%s\": ", i ? ", " : "{", names[i]).text);
}

static void write_part(void *parts, size_t index)
{
    struct part *part = (struct part *)parts + index;
    SD_EACH (row, part->rows) {
        struct entry entry = entry_of(part, *row);
        sd_listing_hold(&part->writer, &entry);
    }
    part->rows.count = 0;
}

static void print_parts(struct sd_json_rows *rows, struct part *parts, size_t count)
{
    sd_parallel(count, write_part, parts);
    for (size_t i = 0; i < count; i++)
        sd_json_rows_flush(rows, &parts[i].writer.line);
}

void sd_print_spans_json(const struct sd_span_listing *listing, FILE *out)
{
    const struct sd_spans *spans = &listing->incident->spans;
    struct sd_json_rows rows = sd_json_rows_begin(out, &listing->incident->warnings, NULL, "spans");
    size_t count = sd_jobs() > 1 ? sd_jobs() * PARTS_A_JOB : 1, filling = 0;
    SD_SCOPED struct part *parts = SD_NEW(struct part, count);
    for (size_t i = 0; i < count; i++) {
        parts[i].chosen = listing;
        parts[i].writer = sd_listing_begin(NULL, listing_for(&parts[i], span_columns), SD_JSON);
        make_keys(parts[i].states, sd_state_names, SD_STATES);
        make_keys(parts[i].reasons, sd_reason_names, SD_REASONS);
    }
    for (size_t i = 0; i < listing->roots.count && !ferror(out); i++) {
        for (uint32_t root = listing->roots.at[i], row = root; row < spans->subtree_end[root];
             row++) {
            SD_PUSH(parts[filling].rows, row);
            if (parts[filling].rows.count == PART_SPANS && ++filling == count) {
                print_parts(&rows, parts, count);
                filling = 0;
            }
        }
    }
    print_parts(&rows, parts, filling + 1);
    sd_json_rows_end(&rows);
    for (size_t i = 0; i < count; i++)
        end_part(&parts[i]);
}
