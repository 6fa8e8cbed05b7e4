/* Chrome's Trace Event Format, as DevTools, clang, Bazel, PyTorch and Node.js write it. Slices nest
 * on their thread, or under their id if they are async. One whose arguments carry a trace id and a
 * span id is a span of that trace instead. */
#include "core/base/text.h"
#include "formats/spans/json_file.h"
#include "formats/spans/slices.h"

#define MICROSECONDS 3

/* A pid or a tid, which may be a word. */
struct task {
    uint64_t key;
    int32_t number;
    sd_str word;
};

struct event {
    char phase;
    struct task process, thread;
    uint64_t category, id; /* hashes; the id includes its scope */
    bool global_id;
};

/* Names arrive at any point, so rows hold the index of one of these until the file is read. */
struct thread {
    uint32_t process; /* a row of the same list; SD_NONE if this is one */
    uint64_t key;
    int32_t pid;
    sd_str word, name, label;
};

struct chrome {
    struct sd_slices slices;
    SD_VEC(struct thread) threads;
    struct sd_map thread_rows;
    sd_buffer arguments; /* the event's, as JSON */
    sd_buffer argument_name;
    bool has_average;
    uint64_t totals;
    int64_t base_ns; /* what times count from */
    bool cut_within_object;
};

static void release(void *state)
{
    struct chrome *chrome = state;
    sd_slices_free(&chrome->slices);
    SD_FREE(chrome->threads);
    sd_map_free(&chrome->thread_rows);
    SD_FREE(chrome->arguments);
    SD_FREE(chrome->argument_name);
}

static uint64_t hash_of(struct sd_chars text)
{
    return sd_hash(text.at, text.length);
}

static struct task read_task(struct sd_json_in *json)
{
    int64_t number;
    if (!sd_pull_plain_integer(json, 0, &number)) {
        struct sd_chars text = sd_pull_text(json);
        if (!sd_parse_decimal(text.at, text.length, 0, &number))
            return (struct task){.key = hash_of(text), .word = sd_intern_chars(text)};
    }
    return (struct task){(uint64_t)number, number > 0 && number <= INT32_MAX ? (int32_t)number : 0,
                         0};
}

static uint32_t row_for(struct chrome *chrome, struct thread fresh)
{
    return SD_ROW_OF(chrome->threads, &chrome->thread_rows, fresh.process, fresh.key, fresh);
}

static uint32_t process_row(struct chrome *chrome, const struct event *event)
{
    const struct task *task = &event->process;
    return row_for(chrome, (struct thread){SD_NONE, task->key, task->number, .word = task->word});
}

static uint32_t thread_row(struct chrome *chrome, const struct event *event)
{
    const struct task *task = &event->thread;
    return row_for(chrome,
                   (struct thread){process_row(chrome, event), task->key, .word = task->word});
}

/* Picks out the arguments that count even when attributes are not wanted. */
static void scan_arguments(struct sd_span_json *in)
{
    struct chrome *chrome = in->state;
    SD_EACH_MEMBER (key, &in->json) {
        if (SD_IS(key, "trace_id") || SD_IS(key, "traceId")) {
            sd_pull_trace_id(in);
        } else if (SD_IS(key, "span_id") || SD_IS(key, "spanId")) {
            sd_pull_span_id(in);
        } else if (SD_IS(key, "parent_span_id") || SD_IS(key, "parentSpanId") ||
                   SD_IS(key, "parent_id")) {
            sd_pull_parent_id(in);
        } else if (SD_IS(key, "name") || SD_IS(key, "labels")) {
            chrome->argument_name.count = 0;
            sd_append_chars(&chrome->argument_name, sd_pull_text(&in->json));
        } else if (!in->draft.details && sd_draft_wants(&in->draft, SD_OF_SPAN, key) &&
                   sd_pull_peek(&in->json) != SD_PULL_NULL) {
            sd_draft_attribute(&in->draft, SD_OF_SPAN, key, sd_pull_text(&in->json));
        } else {
            chrome->has_average |= SD_IS(key, "avg ms");
            sd_pull_skip(&in->json);
        }
    }
}

/* Attributes wait until the phase is known, since most events with arguments are no spans. */
static void read_arguments(struct sd_span_json *in)
{
    struct chrome *chrome = in->state;
    if (!in->draft.details) {
        scan_arguments(in);
        return;
    }
    chrome->arguments.count = 0;
    sd_append_chars(&chrome->arguments, sd_pull_raw(&in->json));
    if (chrome->arguments.count > strlen("{}"))
        sd_pull_within(in, sd_chars_in(&chrome->arguments), scan_arguments);
}

static void add_metadata(struct sd_span_json *in, const struct event *event)
{
    struct chrome *chrome = in->state;
    const char *what = sd_text(in->draft.span.name);
    struct sd_chars text = sd_chars_in(&chrome->argument_name);
    if (!text.length)
        return;
    uint32_t row =
        strcmp(what, "thread_name") ? process_row(chrome, event) : thread_row(chrome, event);
    if (!strcmp(what, "process_name") || !strcmp(what, "thread_name"))
        chrome->threads.at[row].name = sd_intern_chars(text);
    /* PyTorch names every device after the program; a browser's labels are page titles. */
    else if (!strcmp(what, "process_labels") && SD_STARTS(text, "GPU"))
        chrome->threads.at[row].label = sd_intern_chars(text);
}

static uint64_t track_of(const struct sd_draft *draft, const struct event *event)
{
    bool async = !strchr("BEX", event->phase);
    /* clang writes the reading of headers as async events, but they nest on its one thread. */
    if (!async || (event->category == hash_of(SD_CHARS("Source")) &&
                   !strcmp(sd_text(draft->span.name), "Source")))
        return sd_mix(event->process.key) + event->thread.key;
    uint64_t track = sd_mix(sd_mix(event->category) + event->id);
    if (event->phase == 'S' || event->phase == 'F') /* these match by name, and do not nest */
        track += hash_of(sd_chars_of(sd_text(draft->span.name)));
    return sd_mix(track + (event->global_id ? 0 : sd_mix(event->process.key)));
}

static void add_slice(struct sd_span_json *in, const struct event *event, uint32_t thread)
{
    struct chrome *chrome = in->state;
    const struct sd_draft *draft = &in->draft;
    struct sd_slice slice = {
        .track = track_of(draft, event),
        .time_ns = draft->span.start_ns,
        .duration_ns = draft->span.duration_ns,
        .name = draft->span.name,
        .resource = thread,
        .tid = event->thread.number,
        .flags = draft->span.flags,
        .by_name = event->phase == 'e' && draft->span.name,
    };
    for (size_t i = draft->spans->taken_attributes; i < draft->spans->attributes.count; i++)
        sd_slices_attribute(&chrome->slices, draft->spans->attributes.at[i].key,
                            draft->spans->attributes.at[i].value);
    if (event->phase == 'X' && !(draft->given & SD_GIVEN_DURATION))
        slice.flags |= SD_SPAN_UNFINISHED;
    enum sd_slice_part part = strchr("BbS", event->phase) ? SD_SLICE_BEGIN : SD_SLICE_END;
    sd_slices_add(&chrome->slices, event->phase == 'X' ? SD_WHOLE_SLICE : part, &slice);
}

/* clang ends its file with a sum for each kind of work, drawn on threads that do not exist. */
static bool is_total(struct sd_span_json *in)
{
    struct chrome *chrome = in->state;
    return chrome->has_average && !in->draft.span.start_ns &&
           !strncmp(sd_text(in->draft.span.name), "Total ", 6);
}

static bool makes_slices(char phase)
{
    return phase && strchr("XBEbeSF", phase);
}

static void add_timed_event(struct sd_span_json *in, const struct event *event)
{
    struct chrome *chrome = in->state;
    struct sd_draft *draft = &in->draft;
    const unsigned ids = SD_GIVEN_TRACE | SD_GIVEN_ID;
    uint32_t thread = thread_row(chrome, event), row = draft->spans->count;
    if (chrome->arguments.count > strlen("{}"))
        sd_pull_within(in, sd_chars_in(&chrome->arguments), sd_pull_span_attributes);
    draft->resource = (struct sd_resource){0}; /* the event's own pid and tid count */
    if (event->phase != 'X' || (draft->given & ids) != ids) {
        add_slice(in, event, thread);
        return;
    }
    draft->span.tid = event->thread.number;
    sd_span_json_add(in);
    if (draft->spans->count > row)
        draft->spans->resource[row] = thread;
}

static void add_event(struct sd_span_json *in, const struct event *event)
{
    struct chrome *chrome = in->state;
    const struct sd_span_record *span = &in->draft.span;
    bool timed = in->draft.given & SD_GIVEN_START;
    if (event->phase == 'M')
        add_metadata(in, event);
    else if (!sd_is_time(span->start_ns) || !sd_is_time(span->duration_ns) ||
             !sd_is_time(span->start_ns + span->duration_ns))
        sd_pull_fail(&in->json, "an event's time is out of range (beyond the year 2116)");
    else if (!makes_slices(event->phase))
        chrome->slices.end_ns = SD_MAX(chrome->slices.end_ns, timed ? span->start_ns : INT64_MIN);
    else if (!timed)
        in->draft.incomplete++;
    else if (is_total(in))
        chrome->totals++;
    else
        add_timed_event(in, event);
}

static void read_object(struct sd_span_json *in)
{
    struct chrome *chrome = in->state;
    struct sd_json_in *json = &in->json;
    struct event event = {0};
    struct sd_chars key;
    chrome->arguments.count = chrome->argument_name.count = 0;
    chrome->has_average = false;
    while (sd_pull_member(json, &key)) {
        if (SD_IS(key, "ph")) {
            struct sd_chars phase = sd_pull_text(json);
            event.phase = phase.length == 1 ? *phase.at : '?';
        } else if (SD_IS(key, "name")) {
            sd_pull_name(in);
        } else if (SD_IS(key, "ts")) {
            sd_pull_start(in, MICROSECONDS);
        } else if (SD_IS(key, "dur")) {
            sd_pull_duration(in, MICROSECONDS);
        } else if (SD_IS(key, "pid")) {
            event.process = read_task(json);
        } else if (SD_IS(key, "tid")) {
            event.thread = read_task(json);
        } else if (SD_IS(key, "cat")) {
            event.category = hash_of(sd_pull_text(json));
        } else if (SD_IS(key, "id") || SD_IS(key, "scope")) {
            event.id += hash_of(sd_pull_text(json));
        } else if (SD_IS(key, "id2")) {
            SD_EACH_MEMBER (scope, json) {
                event.global_id = SD_IS(scope, "global");
                event.id += hash_of(sd_pull_text(json));
            }
        } else if (SD_IS(key, "args")) {
            read_arguments(in);
        } else if (SD_IS(key, "baseTimeNanoseconds")) {
            sd_pull_time(json, 0, &chrome->base_ns);
        } else if (SD_IS(key, "traceEvents")) {
            sd_draft_discard(&in->draft);
            sd_pull_records(in);
        } else {
            sd_pull_skip(json);
        }
    }
    chrome->cut_within_object = json->failed;
    if (event.phase && !json->failed)
        add_event(in, &event);
    sd_draft_discard(&in->draft);
}

/* Returns the row here of each of the part's threads. */
static uint32_t *take_threads(struct chrome *chrome, const struct chrome *part)
{
    uint32_t *rows = SD_NEW(uint32_t, part->threads.count);
    for (size_t i = 0; i < part->threads.count; i++) {
        struct thread thread = part->threads.at[i];
        thread.process = thread.process == SD_NONE ? SD_NONE : rows[thread.process];
        rows[i] = row_for(chrome, thread);
        struct thread *known = &chrome->threads.at[rows[i]];
        known->name = thread.name ? thread.name : known->name;
        known->label = thread.label ? thread.label : known->label;
    }
    return rows;
}

static void take_part(struct sd_span_json *in, struct sd_span_json *from)
{
    struct chrome *chrome = in->state, *part = from->state;
    struct sd_spans *spans = in->draft.spans, *added = from->draft.spans;
    uint32_t *threads = take_threads(chrome, part), first = spans->count;
    SD_SCOPED sd_rows of_rows = {0};
    for (uint32_t row = 0; row < added->count; row++) {
        SD_PUSH(of_rows, threads[added->resource[row]]);
        added->resource[row] = 0;
    }
    sd_spans_take(spans, added);
    SD_EACH (thread, of_rows)
        spans->resource[first++] = *thread;
    sd_slices_take(&chrome->slices, &part->slices, threads);
    chrome->totals += part->totals;
    chrome->base_ns = part->base_ns ? part->base_ns : chrome->base_ns;
    free(threads);
}

/* A pid changes from run to run, so a process with no name has no service. */
static uint32_t resource_of(const struct chrome *chrome, const struct thread *thread,
                            struct sd_spans *spans)
{
    const struct thread *process = &chrome->threads.at[thread->process];
    struct sd_attribute name = {sd_intern_text("thread.name"),
                                thread->name ? thread->name : thread->word};
    sd_str service = process->label  ? process->label
                     : process->name ? process->name
                                     : process->word;
    return sd_spans_resource(spans, service, 0, process->pid, &name, name.value != 0);
}

static void assign_resources(struct chrome *chrome, struct sd_spans *spans, uint32_t first_row)
{
    SD_SCOPED uint32_t *resources = SD_NEW(uint32_t, chrome->threads.count);
    for (uint32_t row = first_row; row < spans->count; row++) {
        uint32_t thread = spans->resource[row];
        if (!resources[thread])
            resources[thread] = resource_of(chrome, &chrome->threads.at[thread], spans);
        spans->resource[row] = resources[thread];
    }
}

/* PyTorch may give the base after the events. False if that takes a time out of range. */
static bool add_base_time(const struct chrome *chrome, struct sd_spans *spans, uint32_t first_row)
{
    if (!sd_is_time(chrome->base_ns) || !sd_is_time(chrome->slices.end_ns + chrome->base_ns))
        return false;
    for (uint32_t row = first_row; chrome->base_ns && row < spans->count; row++) {
        spans->start_ns[row] += chrome->base_ns;
        if (!sd_is_time(spans->start_ns[row]) || !sd_is_time(sd_span_end(spans, row)))
            return false;
    }
    return true;
}

static void report(const struct chrome *chrome, struct sd_load *load, struct sd_source *source)
{
    if (chrome->totals)
        sd_load_warn(load, source, "left out clang's \"Total ...\" events, which are sums");
    if (chrome->slices.stray_ends)
        sd_load_warn(load, source, "left out %s end event%s with no beginning",
                     sd_count(chrome->slices.stray_ends).text,
                     sd_plural(chrome->slices.stray_ends));
}

static bool read_file(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    static const struct sd_span_json_format format = {
        .read_object = read_object,
        .state_size = sizeof(struct chrome),
        .release = release,
        .take = take_part,
    };
    struct sd_spans *spans = &load->incident->spans;
    struct sd_span_json in;
    sd_span_json_begin(&in, &format, spans, load->wanted);
    sd_json_in_open(&in.json, source);
    in.json.trailing_commas = true;
    sd_span_json_documents(&in, load);
    struct chrome *chrome = in.state;
    /* The format lets a bare list stay open, for programs that may die while they write it. */
    if (in.json.cut && !chrome->cut_within_object)
        in.json.failed = false;
    if (!sd_slices_finish(&chrome->slices, spans))
        sd_pull_fail(&in.json, SD_TOO_MANY_SPANS);
    if (!add_base_time(chrome, spans, in.first_row))
        sd_pull_fail(&in.json, "baseTimeNanoseconds takes times out of range");
    assign_resources(chrome, spans, in.first_row);
    report(chrome, load, source);
    sd_span_json_end(&in);
    return sd_span_json_close(&in.json, load, spans->count - in.first_row, err);
}

static int sniff(const struct sd_head *head)
{
    if (sd_head_has_key(head, "\"traceEvents\"") ||
        (sd_head_has_key(head, "\"ph\"") && SD_HEAD_HAS_ANY(head, "\"ts\"", "\"pid\"")))
        return sd_json_fit(head);
    /* DevTools and PyTorch put metadata first, which may fill the head. */
    bool announced = strstr(head->bytes, "\"DevTools\"") ||
                     SD_HEAD_HAS_ANY(head, "\"deviceProperties\"", "\"displayTimeUnit\"");
    return announced && !head->whole ? SD_LIKELY : SD_NO_FIT;
}

const struct sd_reader sd_chrome_reader = {
    .name = "chrome",
    .summary = "Chrome trace events: DevTools, clang -ftime-trace, Bazel, PyTorch, Node.js",
    .yields = SD_SPANS | SD_ATTRIBUTES,
    .standalone = true,
    .shares_only_with = "",
    .sniff = sniff,
    .read = read_file,
};
