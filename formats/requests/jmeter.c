/* JMeter's result files, as CSV or XML. */
#include "core/base/text.h"
#include "formats/requests/request_log.h"
#include "io/text/csv.h"

enum field {
    TIME,
    ELAPSED,
    LABEL,
    STATUS,
    SUCCESS,
    LATENCY,
    CONNECT,
    FIRST_ATTRIBUTE,
    FIELDS = 13
};

static const struct {
    const char *column, *xml, *attribute;
} names[FIELDS] = {
    {"timeStamp", "ts", NULL},
    {"elapsed", "t", NULL},
    {"label", "lb", NULL},
    {"responseCode", "rc", NULL},
    {"success", "s", NULL},
    {"Latency", "lt", NULL},
    {"Connect", "ct", NULL},
    {"responseMessage", "rm", "jmeter.response_message"},
    {"threadName", "tn", "thread.name"},
    {"bytes", "by", "http.response.size"},
    {"sentBytes", "sby", "http.request.size"},
    {"allThreads", "na", "jmeter.active_threads"},
    {"Hostname", "hn", "host.name"},
};

struct sample {
    struct sd_chars fields[FIELDS];
};

/* Adds it as a request, or within `parent`. Gives an id of 0 if it cannot be read. */
static struct sd_logged_span add_sample(struct sd_request_log *log, const struct sample *sample,
                                        struct sd_logged_span *parent)
{
    const struct sd_chars *fields = sample->fields;
    struct sd_span_record span = {.name = sd_intern_chars(fields[LABEL]), .kind = SD_KIND_CLIENT};
    if (!sd_request_time(&log->clock, fields[TIME], &span.start_ns) ||
        !sd_request_length(fields[ELAPSED], 6, &span.duration_ns))
        return (struct sd_logged_span){0};
    span.flags = sd_request_log_status(log, fields[STATUS]);
    if (fields[SUCCESS].length) /* the plan's assertions have the last word */
        span.flags = sd_chars_equal_any_case(fields[SUCCESS], "false") ? SD_SPAN_ERROR : 0;
    for (int field = FIRST_ATTRIBUTE; field < FIELDS; field++)
        sd_request_log_attribute(log, names[field].attribute, fields[field]);
    struct sd_logged_span added =
        parent ? sd_request_log_child(log, parent, &span) : sd_request_log_root(log, &span);
    added.filled_ns = SD_MIN(span.start_ns, added.end_ns);
    return added;
}

struct steps {
    int64_t connect_ns, latency_ns; /* both from the start; -1 if not given */
};

static struct steps steps_of(const struct sample *sample)
{
    struct steps steps;
    if (!sd_request_length(sample->fields[CONNECT], 6, &steps.connect_ns))
        steps.connect_ns = -1;
    if (!sd_request_length(sample->fields[LATENCY], 6, &steps.latency_ns))
        steps.latency_ns = -1;
    return steps;
}

static void add_steps(struct sd_request_log *log, struct sd_logged_span *span, struct steps steps)
{
    /* Samplers that measure no latency write 0. A real 0 leaves a millisecond at most. */
    if (steps.latency_ns < 0 || (!steps.latency_ns && span->end_ns - span->filled_ns > SD_MS))
        return;
    sd_request_log_part(log, span, "connect", steps.connect_ns);
    sd_request_log_part(log, span, "wait", steps.latency_ns - SD_MAX(steps.connect_ns, 0));
    sd_request_log_part(log, span, "receive", span->end_ns - span->filled_ns);
}

static bool find_header(const struct sd_csv_in *csv, size_t columns[FIELDS])
{
    size_t found[FIELDS];
    for (int field = 0; field < FIELDS; field++) {
        found[field] = SIZE_MAX;
        for (size_t column = 0; column < csv->fields.count; column++)
            if (sd_chars_equal_any_case(csv->fields.at[column], names[field].column))
                found[field] = column;
    }
    if (found[TIME] == SIZE_MAX || found[ELAPSED] == SIZE_MAX || found[LABEL] == SIZE_MAX)
        return false;
    memcpy(columns, found, sizeof found);
    return true;
}

/* Without a header, only the columns up to "success" have the same places in every version. */
static bool find_usual_columns(const struct sd_csv_in *csv, size_t columns[FIELDS])
{
    static const size_t usual[] = {
        [TIME] = 0, [ELAPSED] = 1, [LABEL] = 2, [STATUS] = 3, [SUCCESS] = 7};
    struct sd_chars time = sd_csv_in_field(csv, 0), success = sd_csv_in_field(csv, usual[SUCCESS]);
    if (time.length != strlen("1700000000000") || strspn(time.at, "0123456789") != time.length ||
        !(SD_IS(success, "true") || SD_IS(success, "false")) ||
        !sd_chars_hold(sd_csv_in_field(csv, 5), "-")) /* a thread, such as "Users 1-1" */
        return false;
    for (size_t field = 0; field < FIELDS; field++)
        columns[field] = field < SD_LENGTH(usual) ? usual[field] : SIZE_MAX;
    return true;
}

static bool read_csv(struct sd_request_log *log, struct sd_source *source, struct sd_error *err)
{
    struct sd_csv_in csv;
    size_t columns[FIELDS], width = 0;
    sd_csv_in_open(&csv, source);
    while (sd_csv_in_next(&csv, err)) {
        /* A run that is appended to a file brings its header again. */
        bool may_be_header = !width || !strchr("0123456789", *csv.fields.at[0].at);
        if (may_be_header && find_header(&csv, columns)) {
            width = csv.fields.count;
            continue;
        }
        if (!width && find_usual_columns(&csv, columns))
            width = csv.fields.count;
        struct sample sample;
        struct sd_logged_span span = {0};
        char plain[FIRST_ATTRIBUTE][SD_CSV_NUMBER_BYTES];
        for (int field = 0; width && field < FIELDS; field++) {
            sample.fields[field] = sd_csv_in_field(&csv, columns[field]);
            if ((field == ELAPSED || field == LATENCY || field == CONNECT) &&
                sd_csv_plain_number(&csv, sample.fields[field], plain[field]))
                sample.fields[field] = sd_chars_of(plain[field]);
        }
        if (width && !(csv.unterminated && csv.fields.count < width))
            span = add_sample(log, &sample, NULL);
        if (span.id)
            add_steps(log, &span, steps_of(&sample));
        else
            sd_request_log_leave_out(log, csv.line);
    }
    sd_csv_in_close(&csv);
    return !csv.failed;
}

/* JMeter's XML holds responses with characters that XML forbids, and stays unclosed until the run
 * ends, so a conforming parser refuses real files. Only tags are looked at here. */
struct open_sample {
    struct sd_logged_span span;
    struct steps steps;
    bool has_children;
};

struct xml_reading {
    struct sd_request_log *log;
    SD_VEC(struct open_sample) open;
    sd_buffer tag, values[FIELDS];
    bool in_tag;
};

static void append_unescaped(sd_buffer *out, const char *at, const char *end)
{
    static const char *const entities[][2] = {
        {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}};
    while (at < end) {
        size_t i = 0;
        while (i < SD_LENGTH(entities) && strncmp(at, entities[i][0], strlen(entities[i][0])) != 0)
            i++;
        if (i < SD_LENGTH(entities)) {
            sd_append_text(out, entities[i][1]);
            at += strlen(entities[i][0]);
        } else if (at[0] == '&' && at[1] == '#') {
            char *after;
            unsigned long code =
                at[2] == 'x' ? strtoul(at + 3, &after, 16) : strtoul(at + 2, &after, 10);
            sd_append_utf8(out, code && code <= 0x10ffff ? (uint32_t)code : 0xfffd);
            at = after + (*after == ';');
        } else {
            sd_append(out, at++, 1);
        }
    }
}

static struct sample sample_in_tag(struct xml_reading *xml, const char *tag)
{
    struct sample sample;
    for (int field = 0; field < FIELDS; field++) {
        struct sd_label key = sd_label_of(" %s=\"", names[field].xml);
        const char *value = strstr(tag, key.text);
        xml->values[field].count = 0;
        if (value) {
            value += strlen(key.text);
            append_unescaped(&xml->values[field], value, value + strcspn(value, "\""));
        }
        sample.fields[field] = sd_chars_in(&xml->values[field]);
    }
    return sample;
}

static void close_sample(struct xml_reading *xml)
{
    if (!xml->open.count)
        return;
    struct open_sample *sample = &xml->open.at[--xml->open.count];
    if (sample->span.id && !sample->has_children)
        add_steps(xml->log, &sample->span, sample->steps);
}

static void read_tag(struct xml_reading *xml, uint64_t line)
{
    struct sd_chars tag = sd_chars_in(&xml->tag);
    if (SD_IS(tag, "/httpSample") || SD_IS(tag, "/sample"))
        close_sample(xml);
    if (!SD_STARTS(tag, "httpSample ") && !SD_STARTS(tag, "sample "))
        return;
    struct sample sample = sample_in_tag(xml, tag.at);
    struct open_sample *parent = xml->open.count ? &SD_LAST(xml->open) : NULL;
    struct open_sample opened = {.steps = steps_of(&sample)};
    if (!parent || parent->span.id)
        opened.span = add_sample(xml->log, &sample, parent ? &parent->span : NULL);
    if (!opened.span.id)
        sd_request_log_leave_out(xml->log, line);
    if (parent)
        parent->has_children = true;
    SD_PUSH(xml->open, opened);
    if (tag.at[tag.length - 1] == '/')
        close_sample(xml);
}

static bool read_xml(struct sd_request_log *log, struct sd_source *source, struct sd_error *err)
{
    struct xml_reading xml = {.log = log};
    struct sd_lines lines = {.source = source};
    while (sd_lines_next(&lines, err)) {
        for (const char *at = lines.text;; xml.in_tag = !xml.in_tag) {
            const char *mark = strchrnul(at, xml.in_tag ? '>' : '<');
            if (xml.in_tag) {
                sd_append(&xml.tag, at, (size_t)(mark - at));
                sd_append(&xml.tag, " ", !*mark);
            }
            if (!*mark)
                break;
            if (xml.in_tag)
                read_tag(&xml, lines.number);
            xml.tag.count = 0;
            at = mark + 1;
        }
    }
    if (xml.in_tag)
        sd_request_log_leave_out(log, lines.number);
    for (int field = 0; field < FIELDS; field++)
        SD_FREE(xml.values[field]);
    SD_FREE(xml.tag);
    SD_FREE(xml.open);
    SD_FREE(lines.buffer);
    return !lines.failed;
}

static bool is_xml(const char *head)
{
    return head[strspn(head, " \t\r\n")] == '<' && strstr(head, "<testResults");
}

static int sniff(const struct sd_head *head)
{
    if (is_xml(head->bytes))
        return SD_CERTAIN;
    if (head->binary || !(strcasestr(head->bytes, "elapsed") || *head->bytes == '1'))
        return SD_NO_FIT;
    struct sd_csv_in csv;
    struct sd_error err;
    size_t columns[FIELDS];
    sd_csv_in_open_memory(&csv, head->bytes, head->length);
    bool fits = sd_csv_in_next(&csv, &err) &&
                (find_header(&csv, columns) || find_usual_columns(&csv, columns));
    sd_csv_in_close(&csv);
    return fits ? SD_CERTAIN : SD_NO_FIT;
}

static bool read_results(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct sd_request_log log;
    size_t length;
    bool ok = sd_request_log_open(&log, load, source, "", err) &&
              (is_xml(sd_source_head(source, &length)) ? read_xml : read_csv)(&log, source, err);
    return sd_request_log_close(&log, ok, "a sample with a timeStamp and an elapsed time", err);
}

const struct sd_reader sd_jmeter_reader = {
    .name = "jmeter",
    .summary = "JMeter's results, as CSV or XML",
    .yields = SD_SPANS,
    .turn = 2,
    .is_request_log = true,
    .shares_only_with = "",
    .sniff = sniff,
    .read = read_results,
};
