/* With no spans, the requests that servers answered become spans, with their calls as children. */
#include "core/kernel/exchanges.h"
#include "core/kernel/model.h"

enum {
    FEWEST_REQUESTS = 5, /* fewer are the chatter of a machine that does something else */
    LARGE_REQUEST_BYTES = 4096,
    LOWEST_SERVER_ERROR = 500,
    DEEPEST_TREE = 64,
};

/* Each exchange has two ids: its own, and that of the time for which it queued. */
static uint64_t id_of(uint32_t row, bool queued)
{
    return 2 * (uint64_t)row + 1 + queued;
}

const struct sd_exchange *sd_span_exchange(const struct sd_incident *incident, uint32_t row,
                                           bool *queued)
{
    *queued = false;
    if (!sd_kernel_infers_requests(incident))
        return NULL;
    uint64_t id = incident->spans.id[row] - 1;
    *queued = id % 2;
    return &incident->kernel->exchanges->list.at[id / 2];
}

bool sd_kernel_infers_requests(const struct sd_incident *incident)
{
    return incident->kernel && incident->kernel->infers_requests;
}

/* A call that was made for no request is a client's, and has no span. */
static uint32_t parent_of(const struct sd_exchange *list, uint32_t row)
{
    if (!list[row].served)
        return list[row].parent;
    uint32_t call = list[row].other;
    return call != SD_NONE && list[call].parent != SD_NONE ? call : SD_NONE;
}

static uint32_t root_of(const struct sd_exchange *list, uint32_t row)
{
    for (int depth = 0; depth < DEEPEST_TREE && parent_of(list, row) != SD_NONE; depth++)
        row = parent_of(list, row);
    return row;
}

static struct sd_trace_id trace_of(const struct sd_exchange *list, uint32_t row)
{
    row = root_of(list, row);
    return (struct sd_trace_id){0, sd_mix((uint64_t)list[row].asked_ns) ^ sd_mix(row + 1U)};
}

static sd_str process_name(const struct sd_kernel *kernel, uint32_t thread)
{
    const struct sd_thread *about = sd_kernel_thread(kernel, thread);
    if (about->process || about->name)
        return about->process ? about->process : about->name;
    return sd_intern_text("server");
}

/* The same few texts are needed for every span. */
struct writer {
    struct sd_incident *incident;
    const struct sd_exchanges *exchanges;
    sd_str request, large_request, call, queued;
    sd_str request_bytes, response_bytes, status, client, peer_service;
    struct sd_map numbers, call_names;
};

static sd_str name_of(struct writer *w, const struct sd_exchange *exchange)
{
    /* A call whose other end is seen leaves the name to that, so that a tree says it once. */
    if (exchange->name && (exchange->served || exchange->other == SD_NONE))
        return exchange->name;
    if (exchange->served)
        return exchange->request_bytes < LARGE_REQUEST_BYTES ? w->request : w->large_request;
    if (exchange->peer == SD_NONE)
        return w->call;
    sd_str peer = process_name(w->incident->kernel, exchange->peer);
    sd_str *name = sd_map_slot(&w->call_names, peer, 0);
    if (*name == SD_NONE)
        *name = sd_intern_text(sd_label_of("call to %s", sd_text(peer)).text);
    return *name;
}

static void add_number(struct writer *w, sd_str key, uint64_t number)
{
    sd_str *text = sd_map_slot(&w->numbers, number, 0);
    if (*text == SD_NONE)
        *text = sd_intern_text(sd_label_of("%llu", (unsigned long long)number).text);
    sd_spans_add_attribute(&w->incident->spans, key, *text);
}

static void add_attributes(struct writer *w, const struct sd_exchange *exchange)
{
    add_number(w, w->request_bytes, exchange->request_bytes);
    add_number(w, w->response_bytes, exchange->answer_bytes);
    if (exchange->status && exchange->status != SD_STATUS_FAILED)
        add_number(w, w->status, exchange->status);
    if (exchange->peer != SD_NONE && (exchange->served || name_of(w, exchange) == exchange->name))
        sd_spans_add_attribute(&w->incident->spans, exchange->served ? w->client : w->peer_service,
                               process_name(w->incident->kernel, exchange->peer));
}

static void add_exchange(struct writer *w, uint32_t row)
{
    const struct sd_kernel *kernel = w->incident->kernel;
    const struct sd_exchange *list = w->exchanges->list.at, *exchange = &list[row];
    const struct sd_thread *thread = sd_kernel_thread(kernel, exchange->answer_thread);
    bool has_thread = !w->exchanges->processes.at[exchange->process].moves_tasks || !thread->pid;
    uint32_t parent = parent_of(list, row);
    int64_t end_ns = exchange->end_ns;
    if (!exchange->served)
        end_ns = SD_MIN(end_ns, list[parent].end_ns);
    struct sd_spans *spans = &w->incident->spans;
    struct sd_span_record span = {
        .trace = trace_of(list, row),
        .id = id_of(row, false),
        .parent_id = parent == SD_NONE ? 0 : id_of(parent, false),
        .start_ns = exchange->start_ns,
        .duration_ns = end_ns - exchange->start_ns,
        .name = name_of(w, exchange),
        .resource = sd_spans_resource(spans, process_name(kernel, exchange->answer_thread),
                                      thread->host, thread->pid, NULL, 0),
        .tid = has_thread ? thread->tid : 0,
        .flags = SD_SPAN_TRACER,
        .kind = exchange->served ? SD_KIND_SERVER : SD_KIND_CLIENT,
    };
    if (exchange->status >= LOWEST_SERVER_ERROR)
        span.flags |= SD_SPAN_ERROR;
    add_attributes(w, exchange);
    sd_spans_add(spans, &span);
    if (!exchange->served)
        return;
    span.parent_id = span.id;
    span.id = id_of(row, true);
    span.duration_ns = exchange->asked_ns - exchange->start_ns;
    span.name = w->queued;
    span.tid = has_thread ? sd_kernel_thread(kernel, exchange->thread)->tid : 0;
    span.kind = SD_KIND_INTERNAL;
    span.flags = SD_SPAN_TRACER;
    sd_spans_add(spans, &span);
}

static bool is_root(const struct sd_kernel *kernel, uint32_t row)
{
    const struct sd_exchange *list = kernel->exchanges->list.at;
    return list[row].served && parent_of(list, row) == SD_NONE &&
           !kernel->tasks.at[list[row].thread]->is_backend;
}

static void add_spans(struct sd_incident *incident, const struct sd_exchanges *exchanges)
{
    struct writer w = {.incident = incident,
                       .exchanges = exchanges,
                       .request = sd_intern_text("request"),
                       .large_request = sd_intern_text("large request"),
                       .call = sd_intern_text("call"),
                       .queued = sd_intern_text("queued"),
                       .request_bytes = sd_intern_text("request.bytes"),
                       .response_bytes = sd_intern_text("response.bytes"),
                       .status = sd_intern_text("http.response.status_code"),
                       .client = sd_intern_text("client"),
                       .peer_service = sd_intern_text("peer.service")};
    for (uint32_t row = 0; row < exchanges->list.count; row++)
        if (is_root(incident->kernel, root_of(exchanges->list.at, row)))
            add_exchange(&w, row);
    sd_map_free(&w.numbers);
    sd_map_free(&w.call_names);
}

/* Beside a command, what a desktop's programs say to each other does not count. */
bool sd_shows_servers(const struct sd_kernel *kernel)
{
    const struct sd_exchanges *exchanges = sd_kernel_exchanges(kernel);
    bool has_command = SD_FIND(task, kernel->tasks, (*task)->program && (*task)->exiting);
    uint64_t requests = 0;
    for (uint32_t row = 0; row < exchanges->list.count; row++)
        requests += is_root(kernel, row) && (exchanges->list.at[row].is_visit || !has_command);
    return requests >= FEWEST_REQUESTS;
}

void sd_add_inferred_requests(struct sd_incident *incident)
{
    const struct sd_exchanges *exchanges = sd_kernel_exchanges(incident->kernel);
    uint64_t requests = 0;
    for (uint32_t row = 0; row < exchanges->list.count; row++)
        requests += is_root(incident->kernel, row);
    if (!requests) {
        sd_note(&incident->warnings,
                "%s has no spans, and its system calls show no request that was answered",
                incident->name);
        return;
    }
    add_spans(incident, exchanges);
    incident->kernel->infers_requests = true;
    sd_note(&incident->warnings,
            "%s has no spans, so its %s request%s inferred from system calls on sockets; %s of the "
            "servers' reads and writes fit no request",
            incident->name, sd_count(requests).text, requests == 1 ? " is" : "s are",
            sd_percent((double)exchanges->stray_messages / (double)exchanges->messages).text);
}
