/* Grafana Tempo: a TraceQL search gives ids, and each trace is then looked up. */
#include "core/base/timestamp.h"
#include "io/system/progress.h"
#include "io/system/waiting.h"
#include "remote/servers/api.h"
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* From version 3 on it does not search its newest 30 s (query_end_cutoff), since traces are still
 * arriving. It counts in whole seconds. */
#define HIDDEN_NS (31 * SD_SECOND)

static bool services(struct sd_trace_server *server, sd_texts *names, struct sd_error *err)
{
    /* Without times, only the last minutes' services are listed. */
    struct sd_window window = sd_search_extent(&server->search);
    int64_t end = window.to_ns / SD_SECOND + 1;
    SD_SCOPED char *path =
        sd_format("/api/search/tag/service.name/values?start=%" PRId64 "&end=%" PRId64,
                  SD_MAX(window.from_ns / SD_SECOND, end - SD_DAY / SD_SECOND), end);
    return sd_server_names(server, path, "tagValues", names, err);
}

static const char *quoted(sd_str text)
{
    SD_SCOPED sd_buffer escaped = {0};
    for (const char *c = sd_text(text); *c; c++) {
        if ((unsigned char)*c < ' ')
            sd_append_format(&escaped, "\\x%02x", (unsigned)*c);
        else
            sd_append_format(&escaped, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    }
    return sd_lasting("\"%s\"", sd_buffer_text(&escaped));
}

static const char *key_of(struct sd_attribute attribute)
{
    for (const char *c = sd_text(attribute.key); *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '.' && *c != '_')
            return quoted(attribute.key);
    return sd_text(attribute.key);
}

static bool is_literal(const char *text)
{
    const char *digits = text + (*text == '-');
    size_t whole = strspn(digits, "0123456789");
    size_t fraction = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;
    return (whole && whole < 19 && !digits[whole + fraction + (fraction > 0)]) ||
           !strcmp(text, "true") || !strcmp(text, "false");
}

/* TraceQL is typed, and 200 on a command line may be a number or a string. */
static void append_attribute(sd_buffer *query, struct sd_attribute attribute)
{
    const char *key = key_of(attribute), *value = sd_text(attribute.value);
    if (sd_is_error_attribute(attribute))
        sd_append_text(query, " && status = error");
    else if (is_literal(value))
        sd_append_format(query, " && (.%s = %s || .%s = %s)", key, quoted(attribute.value), key,
                         value);
    else
        sd_append_format(query, " && (.%s = %s)", key, quoted(attribute.value));
}

static void search_url(const struct sd_trace_search *search, struct sd_window slice, size_t limit,
                       sd_buffer *url)
{
    SD_SCOPED sd_buffer query = {0};
    sd_append_format(&query, "{ resource.service.name = %s", quoted(search->service));
    if (search->operation)
        sd_append_format(&query, " && name = %s", quoted(search->operation));
    for (size_t i = 0; i < search->attributes.count; i++)
        append_attribute(&query, search->attributes.at[i]);
    if (search->min_duration_ns)
        sd_append_format(&query, " && duration >= %" PRId64 "ns", search->min_duration_ns);
    if (search->max_duration_ns)
        sd_append_format(&query, " && duration <= %" PRId64 "ns", search->max_duration_ns);

    sd_append_text(url, "/api/search");
    sd_url_add(url, "q", "%s }", sd_buffer_text(&query));
    sd_url_add(url, "start", "%" PRId64, slice.from_ns / SD_SECOND);
    sd_url_add(url, "end", "%" PRId64, slice.to_ns / SD_SECOND);
    sd_url_add(url, "limit", "%zu", limit);
    sd_url_add(url, "spss", "1");
}

#define NOT_TEMPO "the reply is not one of Tempo's: is this its query port?"

static bool add_find(struct sd_harvest *harvest, const json_t *summary, struct sd_error *err)
{
    const char *id_text = json_string_value(json_object_get(summary, "traceID"));
    const json_t *start = json_object_get(summary, "startTimeUnixNano");
    int64_t start_ns = json_integer_value(start);
    struct sd_trace_id id;
    if (!id_text || !sd_parse_hex_trace_id(id_text, strlen(id_text), &id) ||
        (json_is_string(start) &&
         !sd_parse_decimal(json_string_value(start), json_string_length(start), 0, &start_ns)))
        return sd_fail(err, NOT_TEMPO);
    /* It answers a search of what it hides with its last 15 minutes. */
    const json_t *length_ms = json_object_get(summary, "durationMs");
    double ago_ns = (double)harvest->searched.from_ns - (double)start_ns;
    if (start_ns && ago_ns > json_number_value(length_ms) * SD_MS + (double)HIDDEN_NS)
        return sd_fail(err, "Tempo answered for an earlier time, as it does when that is too "
                            "recent for its query_end_cutoff");
    harvest->began_earlier += ago_ns > 0;
    sd_harvest_find(harvest, id, start_ns);
    return true;
}

static bool take_search(struct sd_trace_server *server, struct sd_http_reply *reply,
                        struct sd_harvest *harvest, size_t *count, struct sd_error *err)
{
    (void)server;
    if (!sd_http_succeeded(reply))
        return sd_fail(err, "%s", reply->error.cause);
    json_auto_t *document = json_loadb(reply->body.at, reply->body.count, 0, NULL);
    const json_t *traces = json_object_get(document, "traces");
    bool ok = json_is_object(document) || sd_fail(err, NOT_TEMPO);
    *count = json_array_size(traces);
    for (size_t i = 0; ok && i < *count; i++)
        ok = add_find(harvest, json_array_get(traces, i), err);
    return ok;
}

static void trace_url_v1(struct sd_trace_id id, sd_buffer *url)
{
    sd_append_format(url, "/api/traces/%s", sd_trace_id_text(id).text);
}

static void trace_url_v2(struct sd_trace_id id, sd_buffer *url)
{
    sd_append_format(url, "/api/v2/traces/%s?span_pruning=false", sd_trace_id_text(id).text);
}

static bool take_trace(struct sd_trace_server *server, struct sd_http_reply *reply,
                       struct sd_harvest *harvest, size_t *count, struct sd_error *err)
{
    uint32_t first = harvest->spans.count;
    if (!sd_take_spans(server, reply, harvest, count, err))
        return false;
    json_auto_t *status = sd_reply_member(&reply->body, "status");
    if (json_integer_value(status) == 1 ||
        (json_is_string(status) && !strcasecmp(json_string_value(status), "PARTIAL"))) {
        for (uint32_t row = first; row < harvest->spans.count; row++)
            harvest->spans.flags[row] |= SD_SPAN_PARTIAL;
    }
    return true;
}

static void wait_until(int64_t time_ns)
{
    sd_progress_begin("Waiting until Tempo shows the newest traces", 0, "seconds");
    while (sd_realtime_ns() < time_ns && !sd_stop_requested()) {
        sd_pause(-1, SD_MIN(SD_SECOND, time_ns - sd_realtime_ns()));
        sd_progress_add(1);
    }
    sd_progress_end();
}

/* A window that has only a length moves back. Any other is waited for if much of it is hidden, and
 * else ends sooner. */
static void avoid_hidden_time(struct sd_trace_server *server)
{
    struct sd_window *window = &server->search.windows[server->search.window_count - 1];
    int64_t now = sd_realtime_ns(), end = SD_MIN(window->to_ns, now);
    int64_t hidden = end - (now - HIDDEN_NS);
    if (hidden <= 0 || window->from_ns >= now)
        return;
    if (server->search.only_length) {
        *window = (struct sd_window){SD_MAX(window->from_ns - HIDDEN_NS, 0), end - HIDDEN_NS};
    } else if (hidden * 4 >= end - window->from_ns) {
        wait_until(end + HIDDEN_NS);
        window->to_ns = end;
    } else {
        window->to_ns = end - hidden;
        sd_server_warn(server, "searched %s, since Tempo does not show its last 30 s yet",
                       sd_window_text(sd_search_extent(&server->search)).text);
    }
}

/* Where v2 exists, an unknown id is an empty trace; a 404 means an older server. */
static bool negotiate(struct sd_trace_server *server, struct sd_api *api, struct sd_error *err)
{
    SD_SCOPED sd_buffer url = {0};
    trace_url_v2((struct sd_trace_id){1, 1}, &url);
    /* Without times, the miss would cost a look into every block. */
    int64_t second = sd_search_extent(&server->search).to_ns / SD_SECOND;
    sd_url_add(&url, "start", "%" PRId64, second);
    sd_url_add(&url, "end", "%" PRId64, second + 1);
    struct sd_http_reply reply;
    sd_server_get(server, sd_buffer_text(&url), &reply, err);
    api->trace_url = reply.status == 404 ? trace_url_v1 : trace_url_v2;
    SD_FREE(reply.body);
    if (!reply.status || reply.status == 401)
        return false;
    if (!server->search.trace_ids.count)
        avoid_hidden_time(server);
    return true;
}

const struct sd_api sd_tempo_api = {
    .name = "tempo",
    .resolution_ns = SD_SECOND,
    .negotiate = negotiate,
    .services = services,
    .search_url = search_url,
    .trace_url = trace_url_v2,
    .take_search = take_search,
    .take_trace = take_trace,
};
