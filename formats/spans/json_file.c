#include "formats/spans/json_file.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "formats/spans/json_split.h"

/* Of lists and wrappers around a record. It bounds the recursion. */
#define MAX_NESTING 32
/* Enough to see the first token of a document past any usual indentation. */
#define LOOK_AHEAD 256
#define LONGEST_PREAMBLE 5 /* lines */

/* Tells a document from the "[INFO]" of a log or the "[me@box ~]$" of a prompt. */
static bool starts_document(const char *at)
{
    if (*at != '{' && *at != '[')
        return false;
    const char *inside = sd_after_white(at + 1);
    if (*at == '[' && *inside == ',') /* from a program that puts a comma before each event */
        return *sd_after_white(inside + 1) == '{';
    char next = *inside;
    return !next || strchr(*at == '{' ? "\"}" : "{[]", next);
}

const char *sd_json_after_preamble(const struct sd_head *head)
{
    const char *at = sd_after_white(head->bytes);
    for (int line = 0; *at && line <= LONGEST_PREAMBLE; line++) {
        if (starts_document(at))
            return at;
        at = sd_after_white(at + strcspn(at, "\n"));
    }
    return NULL;
}

bool sd_head_has_key(const struct sd_head *head, const char *quoted)
{
    size_t length = strlen(quoted);
    struct sd_label escaped;
    if (sd_is_docker_log(head->bytes)) {
        escaped = sd_label_of("%.*s\\\"", (int)length++ - 1, quoted);
        quoted = escaped.text;
    }
    for (const char *at = head->bytes; (at = strstr(at, quoted)); at += length)
        if (*sd_after_white(at + length) == ':')
            return true;
    return false;
}

bool sd_head_has_any_key(const struct sd_head *head, const char *const *keys)
{
    while (*keys && !sd_head_has_key(head, *keys))
        keys++;
    return *keys;
}

bool sd_head_is_empty_list(const struct sd_head *head, const char *opening)
{
    const char *at = sd_after_white(head->bytes);
    for (; *opening && *at == *opening; opening++)
        at = sd_after_white(at + 1);
    return !*opening && *at == ']' && head->length < LOOK_AHEAD;
}

int sd_json_fit(const struct sd_head *head)
{
    return starts_document(sd_after_white(head->bytes)) ? SD_CERTAIN : SD_AMID_TEXT;
}

void sd_span_json_trim(struct sd_span_json *in)
{
    if (!sd_sample_is_due(in->draft.spans))
        return;
    if (in->format->before_trim)
        in->format->before_trim(in);
    sd_sample_trim(in->draft.spans, &in->first_row);
}

void sd_span_json_give_trace(struct sd_span_json *in, struct sd_trace_id trace)
{
    struct sd_spans *spans = in->draft.spans;
    if (sd_same_trace(trace, (struct sd_trace_id){0}))
        return;
    for (uint32_t row = spans->count; row-- > in->first_row;) {
        if (!sd_same_trace(spans->trace_ids.at[spans->trace[row]], (struct sd_trace_id){0}))
            break;
        spans->trace[row] = sd_spans_trace(spans, trace);
    }
}

static void pull_next_records(struct sd_span_json *in, enum sd_record_run run)
{
    if (!in->split || !sd_split_take(in, run))
        sd_pull_records(in);
    sd_span_json_trim(in);
    if (in->draft.spans->count > SD_MAX_SPANS)
        sd_pull_fail(&in->json, SD_TOO_MANY_SPANS);
}

void sd_pull_records(struct sd_span_json *in)
{
    struct sd_json_in *json = &in->json;
    if (++in->nesting > MAX_NESTING) {
        sd_pull_fail(json, "spans are nested beyond the limit of %d lists and wrappers",
                     MAX_NESTING);
    } else if (*json->at == '{' || sd_pull_peek(json) == SD_PULL_OBJECT) {
        if (sd_pull_object(json))
            in->format->read_object(in);
    } else {
        SD_EACH_ELEMENT (json)
            pull_next_records(in, SD_IN_LIST);
    }
    in->nesting--;
}

/* The format whose own key this is. */
static const char *format_with(struct sd_chars key)
{
    if (SD_IS(key, "resourceSpans") || SD_IS(key, "resource_spans") || SD_IS(key, "batches"))
        return "OTLP";
    return SD_IS(key, "operationName")   ? "Jaeger"
           : SD_IS(key, "localEndpoint") ? "Zipkin"
           : SD_IS(key, "traceEvents")   ? "Chrome"
                                         : NULL;
}

void sd_pull_other(struct sd_span_json *in, struct sd_chars key)
{
    bool wraps = SD_IS(key, "data") || SD_IS(key, "result") || SD_IS(key, "results") ||
                 SD_IS(key, "trace") || SD_IS(key, "traces") || SD_IS(key, "spans") ||
                 SD_IS(key, "hits") || SD_IS(key, "_source") || SD_IS(key, "responses");
    if (wraps && !(in->draft.given & SD_GIVEN_ID)) {
        sd_draft_discard(&in->draft);
        sd_pull_records(in);
    } else {
        in->foreign = format_with(key) ? format_with(key) : in->foreign;
        sd_pull_skip(&in->json);
    }
}

/* Moves on to the next document, or past the end of the line. True in the first case. */
static bool pass_text(struct sd_json_in *json)
{
    for (;;) {
        struct sd_chars ahead = sd_pull_ahead(json, LOOK_AHEAD);
        if (!ahead.length || starts_document(ahead.at))
            return ahead.length;
        bool ends_line = *ahead.at == '\n';
        sd_pull_pass(json, ends_line ? 1 : 1 + strcspn(ahead.at + 1, "{[\n"));
        if (ends_line)
            return false;
    }
}

bool sd_pass_text(struct sd_json_in *json, struct sd_passed_text *passed)
{
    uint64_t line = json->line;
    if (pass_text(json))
        return true;
    passed->first_line = passed->lines++ ? passed->first_line : line;
    return false;
}

void sd_warn_of_passed_text(struct sd_load *load, const struct sd_source *source,
                            struct sd_passed_text passed)
{
    if (passed.lines)
        sd_load_warn(load, source, "skipped %s line%s of text that is not JSON, from line %s",
                     sd_count(passed.lines).text, sd_plural(passed.lines),
                     sd_count(passed.first_line).text);
}

/* A document followed by more of JSON's punctuation has lost a bracket or gained one. */
static void check_after_document(struct sd_json_in *json)
{
    struct sd_chars ahead = sd_pull_ahead(json, LOOK_AHEAD);
    char next = *ahead.at;
    const char *following = next == ',' ? sd_after_white(ahead.at + 1) : ahead.at;
    if (next == ',' && (!*following || starts_document(following)))
        sd_pull_pass(json, 1);
    else if (next && strchr(",:]}", next))
        sd_pull_fail(json, "bad JSON: '%c' follows the end of the document", next);
}

static void read_documents(struct sd_span_json *in, void *context)
{
    struct sd_load *load = context;
    struct sd_json_in *json = &in->json;
    struct sd_passed_text passed = {0};
    while (sd_pull_document(json)) {
        uint64_t offset = sd_pull_offset(json);
        if (!sd_pass_text(json, &passed))
            continue;
        /* After other text, this may be a scrap of a line whose start was lost. */
        bool trusted = sd_pull_offset(json) == offset;
        uint64_t before = in->draft.added;
        pull_next_records(in, SD_BACK_TO_BACK);
        if (sd_pull_document(json) && (trusted || in->draft.added > before))
            check_after_document(json);
    }
    if (in->foreign)
        sd_load_warn(load, json->source,
                     "skipped records in the format of %s: give each format a file of its own",
                     in->foreign);
    if (in->partial)
        sd_load_warn(load, json->source, "the server that gave this said that it is incomplete");
    sd_warn_of_passed_text(load, json->source, passed);
    sd_draft_report(&in->draft, load, json->source);
}

void sd_span_json_documents(struct sd_span_json *in, struct sd_load *load)
{
    sd_split_read(in, read_documents, load);
}

void sd_span_json_begin(struct sd_span_json *in, const struct sd_span_json_format *format,
                        struct sd_spans *spans, unsigned wanted)
{
    *in = (struct sd_span_json){
        .draft = sd_draft_for(spans, wanted),
        .format = format,
        .first_row = spans->count,
        .state = format->state_size ? sd_alloc(1, format->state_size) : NULL,
    };
}

void sd_span_json_end(struct sd_span_json *in)
{
    if (in->format->release)
        in->format->release(in->state);
    free(in->state);
    sd_draft_free(&in->draft);
    sd_json_in_close(&in->again, SD_UNREPORTED);
    SD_FREE(in->key);
    SD_FREE(in->value);
    sd_map_free(&in->resources);
    sd_memo_free(&in->memo);
}

bool sd_span_json_close(struct sd_json_in *json, struct sd_load *load, uint64_t kept,
                        struct sd_error *err)
{
    if (json->failed && json->cut && (kept || !load->named)) {
        sd_load_warn(load, json->source,
                     "%s: the file is cut short; kept the %s span%s before that", json->error.place,
                     sd_count(kept).text, sd_plural(kept));
        json->failed = false;
    } else if (!json->failed && !kept && load->named && !(load->wanted & SD_ANY_TEXT)) {
        sd_load_warn(load, json->source, "holds no spans");
    }
    return sd_json_in_close(json, err);
}

/* A date in milliseconds, read as microseconds, falls in January 1970. */
static void check_unit_of_times(const struct sd_span_json *in, struct sd_load *load)
{
    const int64_t year = 365 * SD_DAY, earliest = 40 * year, latest = 70 * year;
    const struct sd_spans *spans = in->draft.spans;
    for (uint32_t row = in->first_row; row < spans->count; row++) {
        int64_t start = spans->start_ns[row];
        for (int64_t factor = 1000; start < year && factor <= 1000000; factor *= 1000) {
            if (start < earliest / factor || start > latest / factor)
                continue;
            sd_load_warn(load, in->json.source,
                         "has spans of January 1970: if they are of %.10s, they were written in "
                         "the wrong unit, and are shown %s times too short",
                         sd_rfc3339(start * factor).text, sd_count((uint64_t)factor).text);
            return;
        }
    }
}

bool sd_span_json_read(const struct sd_span_json_format *format, struct sd_load *load,
                       struct sd_source *source, struct sd_error *err)
{
    struct sd_span_json in;
    if (!sd_source_strip_prefix(source, err))
        return false;
    sd_span_json_begin(&in, format, &load->incident->spans, load->wanted);
    sd_json_in_open(&in.json, source);
    sd_span_json_documents(&in, load);
    check_unit_of_times(&in, load);
    sd_span_json_end(&in);
    return sd_span_json_close(&in.json, load, in.draft.added, err);
}

bool sd_span_json_read_memory(const struct sd_span_json_format *format, struct sd_spans *spans,
                              unsigned wanted, struct sd_chars bytes, uint64_t *incomplete,
                              struct sd_error *err)
{
    struct sd_span_json in;
    uint64_t budget = spans->sampling.budget;
    spans->sampling.budget = 0; /* the caller may hold rows */
    sd_span_json_begin(&in, format, spans, wanted);
    sd_json_in_open_memory(&in.json, bytes.at, bytes.length);
    while (sd_pull_document(&in.json)) {
        if (sd_pull_peek(&in.json) != SD_PULL_OBJECT)
            sd_pull_fail(&in.json, "expected a JSON object");
        sd_pull_records(&in);
    }
    spans->sampling.budget = budget;
    if (incomplete)
        *incomplete += in.draft.incomplete;
    sd_span_json_end(&in);
    return sd_json_in_close(&in.json, err);
}
