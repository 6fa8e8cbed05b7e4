/* What k6 writes with --out json or --out csv: a row for each metric of each request. A request's
 * rows are adjacent, and those of its steps follow that of its duration. */
#include "formats/requests/request_log.h"
#include "io/text/csv.h"
#include "io/text/json.h"

enum field { METRIC, TIME, VALUE, NAME, URL, METHOD, STATUS, EXPECTED, FIELDS };

static const char *const keys[FIELDS][2] = {
    {"metric", "metric_name"},
    {"time", "timestamp"},
    {"value", "metric_value"},
    {"name", "name"},
    {"url", "url"},
    {"method", "method"},
    {"status", "status"},
    {"expected_response", "expected_response"},
};

struct reading {
    struct sd_request_log log;
    sd_buffer fields[FIELDS];
    SD_VEC(struct sd_attribute) tags;
    struct sd_logged_span request; /* the last */
};

static void set_field(struct reading *reading, struct sd_chars key, struct sd_chars value)
{
    for (int field = 0; field < FIELDS; field++) {
        if (sd_chars_equal(key, sd_chars_of(keys[field][0])) ||
            sd_chars_equal(key, sd_chars_of(keys[field][1]))) {
            reading->fields[field].count = 0;
            sd_append_chars(&reading->fields[field], value);
            return;
        }
    }
    if (reading->log.details && value.length && !SD_IS(key, "type"))
        SD_PUSH(reading->tags, (struct sd_attribute){sd_intern_chars(key), sd_intern_chars(value)});
}

static struct sd_chars field_of(struct reading *reading, enum field field)
{
    return sd_chars_in(&reading->fields[field]);
}

static bool add_request(struct reading *reading, int64_t duration_ns, bool is_http)
{
    struct sd_request_log *log = &reading->log;
    struct sd_span_record span = {.duration_ns = duration_ns, .kind = SD_KIND_CLIENT};
    struct sd_chars name = field_of(reading, NAME), status = field_of(reading, STATUS);
    int64_t end_ns;
    if (!sd_request_time(&log->clock, field_of(reading, TIME), &end_ns))
        return false;
    span.start_ns = end_ns - duration_ns;
    if (is_http) {
        span.name = sd_request_log_http(log, field_of(reading, METHOD),
                                        name.length ? name : field_of(reading, URL));
        span.flags = sd_request_log_status(log, status);
    } else {
        span.name = sd_intern_chars(name);
        span.flags = status.length && !SD_IS(status, "0") ? SD_SPAN_ERROR : 0;
        sd_request_log_attribute(log, "rpc.grpc.status_code", status);
    }
    if (reading->fields[EXPECTED].count)
        span.flags =
            sd_chars_equal_any_case(field_of(reading, EXPECTED), "false") ? SD_SPAN_ERROR : 0;
    SD_EACH (tag, reading->tags)
        sd_spans_add_attribute(log->spans, tag->key, tag->value);
    reading->request = sd_request_log_root(log, &span);
    return true;
}

static void forget_row(struct reading *reading)
{
    for (int field = 0; field < FIELDS; field++)
        reading->fields[field].count = 0;
    reading->tags.count = 0;
}

static void read_row(struct reading *reading, uint64_t line)
{
    struct sd_chars metric = field_of(reading, METRIC);
    int64_t ns;
    bool has_length = sd_request_length(field_of(reading, VALUE), 6, &ns);
    bool is_http = SD_IS(metric, "http_req_duration");
    const char *step = SD_IS(metric, "http_req_sending")     ? "send"
                       : SD_IS(metric, "http_req_waiting")   ? "wait"
                       : SD_IS(metric, "http_req_receiving") ? "receive"
                                                             : NULL;
    if (is_http || SD_IS(metric, "grpc_req_duration")) {
        reading->request.id = 0;
        if (!has_length || !add_request(reading, ns, is_http))
            sd_request_log_leave_out(&reading->log, line);
    } else if (step && has_length && reading->request.id) {
        sd_request_log_part(&reading->log, &reading->request, step, ns);
    }
    forget_row(reading);
}

static void read_members(struct reading *reading, struct sd_json_in *json)
{
    if (!sd_pull_object(json))
        return;
    for (struct sd_chars key; sd_pull_member(json, &key);) {
        if (json->depth < 3 && (SD_IS(key, "data") || SD_IS(key, "tags")))
            read_members(reading, json);
        else
            set_field(reading, key, sd_pull_text(json));
    }
}

static bool read_json(struct reading *reading, struct sd_source *source, struct sd_error *err)
{
    struct sd_lines lines = {.source = source};
    struct sd_json_in json = {0};
    while (sd_lines_next(&lines, err)) {
        sd_json_in_reopen_memory(&json, lines.text, lines.length);
        if (sd_pull_document(&json))
            read_members(reading, &json);
        if (json.failed)
            sd_request_log_leave_out(&reading->log, lines.number);
        if (json.failed || !reading->fields[VALUE].count) /* a metric's definition has none */
            forget_row(reading);
        else
            read_row(reading, lines.number);
    }
    struct sd_error counted_already;
    sd_json_in_close(&json, &counted_already);
    SD_FREE(lines.buffer);
    return !lines.failed;
}

static bool read_csv(struct reading *reading, struct sd_source *source, struct sd_error *err)
{
    struct sd_csv_in csv;
    SD_SCOPED sd_rows header = {0};
    sd_csv_in_open(&csv, source);
    if (sd_csv_in_next(&csv, err))
        SD_EACH (name, csv.fields)
            SD_PUSH(header, sd_intern_chars(*name));
    while (!csv.failed && sd_csv_in_next(&csv, err)) {
        for (size_t column = 0; column < SD_MIN(header.count, csv.fields.count); column++) {
            struct sd_chars key = sd_chars_of(sd_text(header.at[column]));
            struct sd_chars value = csv.fields.at[column];
            char plain[SD_CSV_NUMBER_BYTES];
            if (SD_IS(key, "metric_value") && sd_csv_plain_number(&csv, value, plain))
                value = sd_chars_of(plain);
            set_field(reading, key, value);
        }
        if (csv.unterminated && csv.fields.count < header.count)
            sd_request_log_leave_out(&reading->log, csv.line);
        else
            read_row(reading, csv.line);
    }
    sd_csv_in_close(&csv);
    return !csv.failed;
}

static bool is_json(const char *head)
{
    return head[strspn(head, " \t\r\n")] == '{';
}

static int sniff(const struct sd_head *head)
{
    const char *text = head->bytes;
    bool fits = strstr(text, "_req_duration") &&
                (is_json(text) ? strstr(text, "\"Point\"") && strstr(text, "\"metric\"")
                               : strstr(text, "metric_name") && strstr(text, "metric_value"));
    return fits ? SD_CERTAIN : SD_NO_FIT;
}

static bool read_results(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct reading reading = {0};
    size_t length;
    bool ok =
        sd_request_log_open(&reading.log, load, source, "", err) &&
        (is_json(sd_source_head(source, &length)) ? read_json : read_csv)(&reading, source, err);
    for (int field = 0; field < FIELDS; field++)
        SD_FREE(reading.fields[field]);
    SD_FREE(reading.tags);
    return sd_request_log_close(&reading.log, ok, "a metric with a time and a value", err);
}

const struct sd_reader sd_k6_reader = {
    .name = "k6",
    .summary = "k6's results, from --out json or --out csv",
    .yields = SD_SPANS,
    .turn = 2,
    .is_request_log = true,
    .shares_only_with = "",
    .sniff = sniff,
    .read = read_results,
};
