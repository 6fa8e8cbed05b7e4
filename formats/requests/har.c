/* HTTP archives, as browsers and proxies save them. Headers, cookies and bodies are passed over. */
#include "formats/requests/request_log.h"
#include "formats/spans/json_file.h"

enum field {
    STARTED,
    TOTAL,
    METHOD,
    URL,
    STATUS,
    SIZE,
    ADDRESS,
    PAGE,
    TYPE,
    FAILURE,
    BLOCKED,
    DNS,
    CONNECT,
    SEND,
    WAIT,
    RECEIVE,
    SSL,
    FIELDS
};

static const struct {
    const char *object, *key, *attribute;
} places[FIELDS] = {
    {"", "startedDateTime", NULL},
    {"", "time", NULL},
    {"request", "method", NULL},
    {"request", "url", NULL},
    {"response", "status", NULL},
    {"response", "bodySize", "http.response.body.size"},
    {"", "serverIPAddress", "server.address"},
    {"", "pageref", "har.page"},
    {"", "_resourceType", "har.resource_type"},
    {"response", "_error", "error.type"},
    {"timings", "blocked", NULL},
    {"timings", "dns", NULL},
    {"timings", "connect", NULL},
    {"timings", "send", NULL},
    {"timings", "wait", NULL},
    {"timings", "receive", NULL},
    {"timings", "ssl", NULL},
};

struct reading {
    struct sd_request_log log;
    struct sd_json_in json;
    sd_buffer fields[FIELDS];
};

static void read_members(struct reading *reading, const char *object)
{
    struct sd_json_in *json = &reading->json;
    if (!sd_pull_object(json))
        return;
    for (struct sd_chars key; sd_pull_member(json, &key);) {
        int field = 0;
        for (; field < FIELDS; field++) {
            if (!*object && key.length && sd_chars_equal(key, sd_chars_of(places[field].object))) {
                read_members(reading, places[field].object);
                break;
            }
            if (!strcmp(object, places[field].object) &&
                sd_chars_equal(key, sd_chars_of(places[field].key))) {
                sd_append_chars(&reading->fields[field], sd_pull_text(json));
                break;
            }
        }
        if (field == FIELDS)
            sd_pull_skip(json);
    }
}

/* The format counts ssl within connect, but Firefox counts it beside, as the total then shows. */
static void add_steps(struct sd_request_log *log, struct sd_logged_span *root,
                      const struct sd_chars *fields)
{
    int64_t ns[FIELDS], rest_ns = root->end_ns - root->filled_ns;
    for (int step = BLOCKED; step < FIELDS; step++) {
        if (!sd_request_length(fields[step], 6, &ns[step]))
            ns[step] = -1;
        rest_ns -= SD_MAX(ns[step], 0);
    }
    if (ns[SSL] > 0 && llabs(rest_ns) < ns[SSL] / 2)
        ns[CONNECT] = SD_MAX(ns[CONNECT], 0) + ns[SSL];
    for (int step = BLOCKED; step < SSL; step++)
        sd_request_log_part(log, root, places[step].key, ns[step]);
}

static bool add_entry(struct reading *reading)
{
    struct sd_request_log *log = &reading->log;
    struct sd_chars fields[FIELDS];
    for (int field = 0; field < FIELDS; field++)
        fields[field] = sd_chars_in(&reading->fields[field]);
    struct sd_span_record span = {.kind = SD_KIND_CLIENT};
    if (!sd_request_time(&log->clock, fields[STARTED], &span.start_ns) ||
        !sd_request_length(fields[TOTAL], 6, &span.duration_ns))
        return false;
    if (SD_STARTS(fields[URL], "data:")) /* the rest is the content */
        fields[URL] = SD_CHARS("data:");
    fields[URL].length = strcspn(fields[URL].at, "#"); /* a fragment is never sent */
    span.name = sd_request_log_http(log, fields[METHOD], fields[URL]);
    span.flags = sd_request_log_status(log, fields[STATUS]);
    if (fields[FAILURE].length || SD_IS(fields[STATUS], "0"))
        span.flags = SD_SPAN_ERROR;
    for (int field = 0; field < FIELDS; field++)
        if (places[field].attribute && !SD_IS(fields[field], "-1"))
            sd_request_log_attribute(log, places[field].attribute, fields[field]);
    struct sd_logged_span root = sd_request_log_root(log, &span);
    add_steps(log, &root, fields);
    return true;
}

static void read_entries(struct reading *reading)
{
    struct sd_json_in *json = &reading->json;
    if (!sd_pull_array(json))
        return;
    while (sd_pull_element(json)) {
        uint64_t line = json->line;
        for (int field = 0; field < FIELDS; field++)
            reading->fields[field].count = 0;
        read_members(reading, "");
        if (!json->failed && !add_entry(reading))
            sd_request_log_leave_out(&reading->log, line);
    }
}

static void read_archive(struct reading *reading)
{
    struct sd_json_in *json = &reading->json;
    if (!sd_pull_object(json))
        return;
    for (struct sd_chars key; sd_pull_member(json, &key);) {
        if (json->depth == 1 && SD_IS(key, "log"))
            read_archive(reading);
        else if (SD_IS(key, "entries"))
            read_entries(reading);
        else
            sd_pull_skip(json);
    }
}

static bool read_har(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct reading reading = {0};
    bool ok = sd_request_log_open(&reading.log, load, source, "", err);
    if (ok) {
        sd_json_in_open(&reading.json, source);
        while (sd_pull_document(&reading.json))
            read_archive(&reading);
        ok = sd_span_json_close(&reading.json, load, reading.log.requests, err);
    }
    for (int field = 0; field < FIELDS; field++)
        SD_FREE(reading.fields[field]);
    return sd_request_log_close(&reading.log, ok, "an entry with a startedDateTime and a time",
                                err);
}

static int sniff(const struct sd_head *head)
{
    bool fits = head->bytes[strspn(head->bytes, " \t\r\n")] == '{' &&
                sd_head_has_key(head, "\"entries\"") &&
                (sd_head_has_key(head, "\"startedDateTime\"") ||
                 (sd_head_has_key(head, "\"log\"") && sd_head_has_key(head, "\"creator\"")));
    return fits ? SD_CERTAIN : SD_NO_FIT;
}

const struct sd_reader sd_har_reader = {
    .name = "har",
    .summary = "HTTP archives, from a browser's network panel",
    .yields = SD_SPANS,
    .turn = 2,
    .is_request_log = true,
    .shares_only_with = "",
    .sniff = sniff,
    .read = read_har,
};
