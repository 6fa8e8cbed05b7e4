#include "core/logs/join.h"
#include "core/base/letters.h"
#include "core/base/stats.h"
#include "core/base/timestamp.h"
#include "core/compare/in_view.h"
#include <string.h>

/* A line is often written just after its span ends, and its stamp is often cut to milliseconds. */
#define SLACK_NS SD_MS
#define MAX_REQUEST_LINES 10000

void sd_comparison_logs(const struct sd_comparison *comparison,
                        const struct sd_logs *logs[SD_SIDES])
{
    struct sd_incident *const *incident = comparison->incident;
    logs[SD_A] = incident[SD_A]->logs;
    logs[SD_B] = incident[SD_B] != incident[SD_A] ? incident[SD_B]->logs : NULL;
}

/* The names that a record's service may go by: its header's, its first word, and its file's. */
enum { SERVICE_GUESSES = 3 };

static void guess_service(const struct sd_logs *logs, const struct sd_log_record *record,
                          sd_str guesses[SERVICE_GUESSES])
{
    const struct sd_line_shape *shape = &logs->shapes.all.at[record->shape];
    const struct sd_token *first = shape->tokens;
    bool fixed = shape->token_count > 0 && !(shape->varying_values & 1);
    guesses[0] = record->service;
    guesses[1] = fixed ? sd_intern(shape->example + first->start, first->end - first->start) : 0;
    guesses[2] = logs->files.at[record->file].stem;
}

static bool is_among(sd_str service, const sd_str guesses[SERVICE_GUESSES])
{
    return service && (service == guesses[0] || service == guesses[1] || service == guesses[2]);
}

static bool runs_at(const struct sd_spans *spans, uint32_t row, int64_t time_ns, int64_t slack_ns)
{
    return spans->start_ns[row] - slack_ns <= time_ns &&
           time_ns <= sd_span_end(spans, row) + slack_ns;
}

/* The request's span with the record's id, else its innermost of that service at that time. */
static uint32_t span_of(const struct sd_incident *incident, uint32_t root,
                        const struct sd_log_record *record)
{
    const struct sd_spans *spans = &incident->spans;
    uint32_t running = SD_NONE, nearly = SD_NONE;
    sd_str guesses[SERVICE_GUESSES];
    guess_service(incident->logs, record, guesses);
    for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
        if (record->span_id && spans->id[row] == record->span_id)
            return row;
        if (!is_among(sd_span_service(spans, row), guesses))
            continue;
        if (runs_at(spans, row, record->time_ns, 0))
            running = row;
        else if (nearly == SD_NONE && runs_at(spans, row, record->time_ns, SLACK_NS))
            nearly = row;
    }
    return running != SD_NONE ? running : nearly;
}

static bool shares_trace(const struct sd_spans *spans, uint32_t request)
{
    uint32_t trace = spans->trace[spans->requests.at[request].root];
    for (uint32_t other = 0; other < spans->requests.count; other++)
        if (other != request && spans->trace[spans->requests.at[other].root] == trace)
            return true;
    return false;
}

void sd_request_log_lines(const struct sd_incident *incident, uint32_t request, sd_log_lines *lines)
{
    const struct sd_spans *spans = &incident->spans;
    if (!incident->logs)
        return;
    uint32_t root = spans->requests.at[request].root;
    struct sd_trace_id trace = spans->trace_ids.at[spans->trace[root]];
    bool part_of_trace = shares_trace(spans, request); /* as after --root */
    SD_SCOPED_BY(sd_log_cursor_free) struct sd_log_cursor cursor = {.logs = incident->logs};
    const struct sd_log_record *record = &cursor.record;
    for (size_t added = 0; added < MAX_REQUEST_LINES && sd_log_next(&cursor);) {
        bool traced = sd_log_is_traced(record);
        if (traced && (record->trace.low != trace.low || record->trace.high != trace.high))
            continue;
        if ((!traced || part_of_trace) && !runs_at(spans, root, record->time_ns, SLACK_NS))
            continue;
        uint32_t span = span_of(incident, root, record);
        if (span == SD_NONE && !traced)
            continue;
        sd_log_lines_add(lines, &cursor);
        SD_LAST(*lines).span = span == SD_NONE ? root : span;
        SD_LAST(*lines).by_time = !traced;
        added++;
    }
}

/* Finds the request of each record in turn, in time order. */
struct sweep {
    const struct sd_incident *incident;
    struct sd_map by_trace; /* to the trace's request that began last */
    struct sd_map services; /* that have spans */
    uint32_t started;       /* requests so far */
    sd_rows running;
};

static struct sweep sweep_of(const struct sd_incident *incident)
{
    const struct sd_spans *spans = &incident->spans;
    struct sweep sweep = {.incident = incident};
    SD_EACH (resource, spans->resources)
        *sd_map_slot(&sweep.services, resource->service, 0) = 1;
    for (uint32_t request = (uint32_t)spans->requests.count; request-- > 0;) {
        struct sd_trace_id id = spans->trace_ids.at[spans->trace[spans->requests.at[request].root]];
        *sd_map_slot(&sweep.by_trace, id.high, id.low) = request;
    }
    return sweep;
}

static void sweep_advance(struct sweep *sweep, int64_t time_ns)
{
    const struct sd_spans *spans = &sweep->incident->spans;
    for (; sweep->started < spans->requests.count; sweep->started++) {
        uint32_t root = spans->requests.at[sweep->started].root;
        if (spans->start_ns[root] > time_ns)
            break;
        struct sd_trace_id id = spans->trace_ids.at[spans->trace[root]];
        *sd_map_slot(&sweep->by_trace, id.high, id.low) = sweep->started;
        SD_PUSH(sweep->running, sweep->started);
    }
}

static bool names_a_service(const struct sweep *sweep, const struct sd_log_record *record)
{
    sd_str guesses[SERVICE_GUESSES];
    guess_service(sweep->incident->logs, record, guesses);
    for (int i = 0; i < SERVICE_GUESSES; i++)
        if (guesses[i] && sd_map_get(&sweep->services, guesses[i], 0) != SD_NONE)
            return true;
    return false;
}

/* SD_NONE also when several requests could have written the line: slow requests overlap more
 * lines, so sharing it out would make every template look like a cause. */
static uint32_t sweep_request(struct sweep *sweep, const struct sd_log_record *record)
{
    const struct sd_spans *spans = &sweep->incident->spans;
    uint32_t found = SD_NONE;
    sweep_advance(sweep, record->time_ns);
    if (sd_log_is_traced(record))
        return sd_map_get(&sweep->by_trace, record->trace.high, record->trace.low);
    if (!names_a_service(sweep, record))
        return SD_NONE;
    for (size_t i = sweep->running.count; i-- > 0;) {
        uint32_t request = sweep->running.at[i], root = spans->requests.at[request].root;
        if (!runs_at(spans, root, record->time_ns, SLACK_NS)) {
            sweep->running.at[i] = sweep->running.at[--sweep->running.count];
        } else if (span_of(sweep->incident, root, record) != SD_NONE) {
            if (found != SD_NONE)
                return SD_NONE;
            found = request;
        }
    }
    return found;
}

static void sweep_end(struct sweep *sweep)
{
    sd_map_free(&sweep->by_trace);
    sd_map_free(&sweep->services);
    SD_FREE(sweep->running);
}

uint32_t sd_span_of_log_record(const struct sd_incident *incident,
                               const struct sd_log_record *record)
{
    SD_SCOPED_BY(sweep_end) struct sweep sweep = sweep_of(incident);
    uint32_t request = sweep_request(&sweep, record);
    if (request == SD_NONE)
        return SD_NONE;
    uint32_t root = incident->spans.requests.at[request].root,
             span = span_of(incident, root, record);
    return span == SD_NONE ? root : span;
}

void sd_find_unselected_lines(const struct sd_comparison *comparison, enum sd_side side,
                              struct sd_map *lines)
{
    const struct sd_incident *incident = comparison->incident[side];
    SD_SCOPED_BY(sd_log_cursor_free) struct sd_log_cursor cursor = {.logs = incident->logs};
    SD_SCOPED sd_rows selected = {0};
    if (!sd_requests_in_view(comparison, side, &selected))
        return;
    SD_SCOPED_BY(sweep_end) struct sweep sweep = sweep_of(incident);
    while (sd_log_next(&cursor)) {
        uint32_t request = sweep_request(&sweep, &cursor.record);
        if (request != SD_NONE && !sd_request_in_view(comparison, side, request))
            *sd_map_slot(lines, cursor.record.text_offset, cursor.record.line) = request;
    }
}

void sd_each_line_of_a_span(const struct sd_incident *incident, sd_line_taker *take, void *context)
{
    SD_SCOPED_BY(sd_log_cursor_free) struct sd_log_cursor cursor = {.logs = incident->logs};
    SD_SCOPED_BY(sweep_end) struct sweep sweep = sweep_of(incident);
    for (bool more = true; more && sd_log_next(&cursor);) {
        uint32_t request = sweep_request(&sweep, &cursor.record);
        uint32_t span =
            request == SD_NONE
                ? SD_NONE
                : span_of(incident, incident->spans.requests.at[request].root, &cursor.record);
        more = span == SD_NONE || take(context, &cursor.record, span);
    }
}

/* Two questions are asked of each template: B against A, and failed against the rest. */
enum { BY_GROUP, BY_FAILURE, QUESTIONS };

struct tally {
    const struct sd_comparison *comparison;
    struct sd_templates templates;
    struct sd_log_clue *clues; /* QUESTIONS for each template */
    uint64_t requests[QUESTIONS][SD_SIDES];
};

static bool has_failed(const struct sd_spans *spans, uint32_t request)
{
    return spans->requests.at[request].flags & (SD_SPAN_ERROR | SD_SPAN_UNFINISHED);
}

/* For each request of the incident, the side that selects it, or SD_SIDES. */
static uint8_t *count_requests(struct tally *tally, const struct sd_incident *incident)
{
    uint8_t *sides = sd_alloc(incident->spans.requests.count + 1, 1);
    memset(sides, SD_SIDES, incident->spans.requests.count);
    for (int side = SD_A; side < SD_SIDES; side++) {
        if (tally->comparison->incident[side] != incident)
            continue;
        SD_EACH (request, tally->comparison->selection[side].group.requests) {
            sides[*request] = (uint8_t)side;
            tally->requests[BY_GROUP][side]++;
            tally->requests[BY_FAILURE][has_failed(&incident->spans, *request)]++;
        }
    }
    return sides;
}

/* Without its folders, unless another file is called the same. */
static const char *short_name(const struct sd_logs *logs, uint32_t file)
{
    const char *name = logs->files.at[file].name;
    SD_EACH (other, logs->files)
        if (other->name != name && strcmp(sd_base_name(other->name), sd_base_name(name)) == 0)
            return name;
    return sd_base_name(name);
}

static void count_line(struct sd_log_clue *clue, int side, const struct sd_log_cursor *cursor)
{
    if (clue->with[side]++ > 0 || side != SD_B)
        return;
    clue->file = short_name(cursor->logs, cursor->record.file);
    clue->line = cursor->record.line;
    clue->service = cursor->record.service;
    clue->level = cursor->record.level;
}

static void count_incident(struct tally *tally, enum sd_side input)
{
    const struct sd_incident *incident = tally->comparison->incident[input];
    SD_SCOPED uint8_t *sides = count_requests(tally, incident);
    SD_SCOPED_BY(sd_log_cursor_free) struct sd_log_cursor cursor = {.logs = incident->logs};
    SD_SCOPED_BY(sd_map_free) struct sd_map counted = {0};
    SD_SCOPED_BY(sweep_end) struct sweep sweep = sweep_of(incident);
    while (sd_log_next(&cursor)) {
        uint32_t request = sweep_request(&sweep, &cursor.record);
        if (request == SD_NONE || sides[request] == SD_SIDES)
            continue;
        uint32_t row = tally->templates.of_shape[input][cursor.record.shape];
        if (!sd_map_is_new(&counted, request, row))
            continue;
        struct sd_log_clue *clues = &tally->clues[(size_t)row * QUESTIONS];
        count_line(&clues[BY_GROUP], sides[request], &cursor);
        count_line(&clues[BY_FAILURE], has_failed(&incident->spans, request), &cursor);
    }
}

static double excess_of(const struct sd_log_clue *clue)
{
    return (double)clue->with[SD_B] / (double)clue->requests[SD_B] -
           (double)clue->with[SD_A] / (double)clue->requests[SD_A];
}

/* A warning says more than a routine line that the same requests happen to write. */
static int strongest_first(const void *left, const void *right, void *context)
{
    const struct sd_log_clue *a = left, *b = right;
    (void)context;
    int order = SD_ORDER(b->level >= SD_LEVEL_WARN, a->level >= SD_LEVEL_WARN);
    order = order ? order : SD_ORDER(a->p, b->p);
    order = order ? order : SD_ORDER(a->template_row, b->template_row);
    return order ? order : SD_ORDER(a->of_failures, b->of_failures);
}

/* When the slow requests are the failed ones, both questions get the same answer. */
static bool repeats(const struct sd_log_clue *clue, const struct sd_log_clue *before)
{
    return clue->template_row == before->template_row &&
           memcmp(clue->with, before->with, sizeof clue->with) == 0 &&
           memcmp(clue->requests, before->requests, sizeof clue->requests) == 0;
}

static void judge(struct tally *tally, sd_log_clues *found)
{
    size_t count = tally->templates.texts.count * QUESTIONS;
    SD_SCOPED sd_numbers tests = {0};
    for (size_t i = 0; i < count; i++) {
        struct sd_log_clue *clue = &tally->clues[i];
        clue->template_row = (uint32_t)(i / QUESTIONS);
        clue->of_failures = i % QUESTIONS == BY_FAILURE;
        memcpy(clue->requests, tally->requests[i % QUESTIONS], sizeof clue->requests);
        clue->p = 1;
        if (!clue->with[SD_B] || !clue->requests[SD_A])
            continue;
        clue->p = sd_share_p(clue->with[SD_A], clue->requests[SD_A], clue->with[SD_B],
                             clue->requests[SD_B]);
        SD_PUSH(tests, clue->p);
    }
    double limit = sd_discovery_limit(tests.at, tests.count, SD_DISCOVERY_RATE);
    for (struct sd_log_clue *clue = tally->clues; clue < tally->clues + count; clue++) {
        if (clue->p > limit || excess_of(clue) <= 0 ||
            (found->count && repeats(clue, &SD_LAST(*found))))
            continue;
        clue->text = sd_text(sd_intern_text(tally->templates.texts.at[clue->template_row]));
        SD_PUSH(*found, *clue);
    }
    SD_SORT(*found, strongest_first, NULL);
}

void sd_find_log_clues(const struct sd_comparison *comparison, sd_log_clues *clues)
{
    const struct sd_logs *logs[SD_SIDES];
    bool two_inputs = comparison->incident[SD_A] != comparison->incident[SD_B];
    sd_comparison_logs(comparison, logs);
    /* A side without logs would make every line of the other a clue. */
    if (!logs[SD_A] || (two_inputs && !logs[SD_B]) ||
        comparison->incident[SD_B]->spans.requests.count == 0)
        return;
    struct tally tally = {.comparison = comparison};
    sd_templates_mine(&tally.templates, logs);
    tally.clues = SD_NEW(struct sd_log_clue, tally.templates.texts.count * QUESTIONS + 1);
    count_incident(&tally, SD_A);
    if (two_inputs)
        count_incident(&tally, SD_B);
    judge(&tally, clues);
    free(tally.clues);
    sd_templates_free(&tally.templates);
}

char *sd_log_clue_text(const struct sd_comparison *comparison, const struct sd_log_clue *clue)
{
    bool slow = comparison->grouping == SD_SLOW_AND_REST && !comparison->swapped;
    const char *these = clue->of_failures ? "failed requests"
                        : slow            ? "slow requests"
                                          : "requests in B";
    return sd_format("%s of %s %s and %s of %s %s log \"%s\" (%s:%u, %s)",
                     sd_count(clue->with[SD_B]).text, sd_count(clue->requests[SD_B]).text, these,
                     sd_count(clue->with[SD_A]).text, sd_count(clue->requests[SD_A]).text,
                     clue->of_failures || slow ? "others" : "in A", clue->text, clue->file,
                     clue->line, sd_p_value(clue->p).text);
}
