/* Jaeger's API v3, and v1 where that is missing or falls short. */
#include "core/base/timestamp.h"
#include "io/text/json_out.h"
#include "remote/servers/api.h"
#include <inttypes.h>
#include <string.h>

static bool services(struct sd_trace_server *server, sd_texts *names, struct sd_error *err)
{
    return sd_server_names(server, "/api/v3/services", "services", names, err) ||
           sd_server_names(server, "/api/services", "data", names, err);
}

static void add_attributes(sd_buffer *url, const char *parameter,
                           const struct sd_trace_search *search)
{
    json_auto_t *object = json_object();
    for (size_t i = 0; i < search->attributes.count; i++)
        sd_json_set(object, sd_text(search->attributes.at[i].key),
                    sd_json_text(sd_text(search->attributes.at[i].value)));
    SD_SCOPED char *text = json_dumps(object, JSON_COMPACT);
    if (search->attributes.count)
        sd_url_add(url, parameter, "%s", text);
}

static void add_duration(sd_buffer *url, const char *parameter, int64_t ns)
{
    if (ns)
        sd_url_add(url, parameter, "%" PRId64 "ns", ns);
}

static void search_url_v1(const struct sd_trace_search *search, struct sd_window slice,
                          size_t limit, sd_buffer *url)
{
    sd_append_text(url, "/api/traces");
    sd_url_add(url, "service", "%s", sd_text(search->service));
    if (search->operation)
        sd_url_add(url, "operation", "%s", sd_text(search->operation));
    add_attributes(url, "tags", search);
    add_duration(url, "minDuration", search->min_duration_ns);
    add_duration(url, "maxDuration", search->max_duration_ns);
    sd_url_add(url, "start", "%" PRId64, slice.from_ns / SD_US);
    sd_url_add(url, "end", "%" PRId64, slice.to_ns / SD_US);
    sd_url_add(url, "limit", "%zu", limit);
}

/* Servers before 2.19 know only the first spelling, which later ones mean to drop. Each ignores the
 * one that it does not know. */
static void search_url_v3(const struct sd_trace_search *search, struct sd_window slice,
                          size_t limit, sd_buffer *url)
{
    static const struct spelling {
        const char *service, *operation, *shortest, *longest, *from, *to, *limit;
    } spellings[] = {
        {"query.service_name", "query.operation_name", "query.duration_min", "query.duration_max",
         "query.start_time_min", "query.start_time_max", "query.num_traces"},
        {"query.serviceName", "query.operationName", "query.durationMin", "query.durationMax",
         "query.startTimeMin", "query.startTimeMax", "query.searchDepth"},
    };
    sd_append_text(url, "/api/v3/traces");
    for (const struct spelling *key = spellings; key < spellings + SD_LENGTH(spellings); key++) {
        sd_url_add(url, key->service, "%s", sd_text(search->service));
        if (search->operation)
            sd_url_add(url, key->operation, "%s", sd_text(search->operation));
        add_duration(url, key->shortest, search->min_duration_ns);
        add_duration(url, key->longest, search->max_duration_ns);
        sd_url_add(url, key->from, "%s", sd_rfc3339(slice.from_ns).text);
        sd_url_add(url, key->to, "%s", sd_rfc3339(slice.to_ns).text);
        sd_url_add(url, key->limit, "%zu", limit);
    }
    add_attributes(url, "query.attributes", search);
}

static void trace_url_v1(struct sd_trace_id id, sd_buffer *url)
{
    sd_append_format(url, "/api/traces/%s", sd_trace_id_text(id).text);
}

static void trace_url_v3(struct sd_trace_id id, sd_buffer *url)
{
    sd_append_format(url, "/api/v3/traces/%016" PRIx64 "%016" PRIx64, id.high, id.low);
}

/* Both versions can put an error in a reply of status 200. */
static bool check_reply(const struct sd_http_reply *reply, const char *key, struct sd_error *err)
{
    json_auto_t *member = sd_reply_member(&reply->body, key);
    const json_t *error = json_is_array(member) ? json_array_get(member, 0) : member;
    const char *message = json_string_value(json_object_get(error, "msg"));
    message = message ? message : json_string_value(json_object_get(error, "message"));
    return message ? sd_fail(err, "Jaeger says: %s", message)
                   : sd_http_succeeded(reply) || sd_fail(err, "%s", reply->error.cause);
}

static bool take_v1(struct sd_trace_server *server, struct sd_http_reply *reply,
                    struct sd_harvest *harvest, size_t *count, struct sd_error *err)
{
    return check_reply(reply, "errors", err) && sd_take_spans(server, reply, harvest, count, err);
}

/* A missing route is 404 too, but has no such body. */
static bool found_nothing(const struct sd_http_reply *reply)
{
    json_auto_t *error = reply->status == 404 ? sd_reply_member(&reply->body, "error") : NULL;
    return json_integer_value(json_object_get(error, "httpCode")) == 404;
}

static bool take_v3(struct sd_trace_server *server, struct sd_http_reply *reply,
                    struct sd_harvest *harvest, size_t *count, struct sd_error *err)
{
    return found_nothing(reply) ||
           (check_reply(reply, "error", err) && sd_take_spans(server, reply, harvest, count, err));
}

static const struct sd_api older_api = {
    .name = "jaeger",
    .resolution_ns = SD_MS,
    .services = services,
    .search_url = search_url_v1,
    .trace_url = trace_url_v1,
    .take_search = take_v1,
    .take_trace = take_v1,
};

enum answer { SPEAKS_IT, LACKS_IT, FAILS, UNREACHABLE };

static enum answer judge_answer(const struct sd_http_reply *reply)
{
    if (!reply->status || reply->status == 401)
        return UNREACHABLE;
    if (found_nothing(reply))
        return SPEAKS_IT;
    if (!sd_http_succeeded(reply))
        return reply->status == 404 ? LACKS_IT : FAILS;
    /* The web page answers for unknown paths. An early v3, which loses facts of spans, answers with
     * nothing or in these old terms. */
    return *reply->body.at == '{' && !strstr(reply->body.at, "instrumentationLibrarySpans")
               ? SPEAKS_IT
               : LACKS_IT;
}

/* A search of this costs the server little. */
static struct sd_window last_second(const struct sd_trace_search *search)
{
    struct sd_window whole = sd_search_extent(search);
    return (struct sd_window){SD_MAX(whole.from_ns, whole.to_ns - SD_SECOND), whole.to_ns};
}

static enum answer try_api(struct sd_trace_server *server, const struct sd_api *api,
                           struct sd_error *err)
{
    const struct sd_trace_search *search = &server->search;
    SD_SCOPED sd_buffer url = {0};
    if (search->trace_ids.count)
        api->trace_url(search->trace_ids.at[0], &url);
    else
        api->search_url(search, last_second(search), 1, &url);

    struct sd_http_reply reply;
    sd_server_get(server, sd_buffer_text(&url), &reply, err);
    enum answer answer = judge_answer(&reply);
    SD_FREE(reply.body);
    return answer;
}

/* Before 2.19, v3 ignores attributes, and so does not mind a malformed list of them. */
static bool ignores_attributes(struct sd_trace_server *server)
{
    struct sd_trace_search plain = server->search;
    plain.attributes.count = 0;
    SD_SCOPED sd_buffer url = {0};
    search_url_v3(&plain, last_second(&plain), 1, &url);
    sd_url_add(&url, "query.attributes", "none");
    struct sd_http_reply reply;
    sd_server_get(server, sd_buffer_text(&url), &reply, &(struct sd_error){0});
    SD_FREE(reply.body);
    return reply.status != 400;
}

/* Only v1 is sure to search by attribute, but the newest servers have dropped its search. */
static bool negotiate(struct sd_trace_server *server, struct sd_api *api, struct sd_error *err)
{
    bool older_first = server->search.attributes.count;
    const struct sd_api *first = older_first ? &older_api : &sd_jaeger_api;
    const struct sd_api *second = older_first ? &sd_jaeger_api : &older_api;
    enum answer answer = try_api(server, first, err);
    if (answer == UNREACHABLE)
        return false;
    /* Where neither works, the search goes ahead with the one that exists, to tell why. */
    bool turns =
        answer == LACKS_IT || (answer == FAILS && try_api(server, second, err) == SPEAKS_IT);
    *api = turns ? *second : *first;
    if (turns && older_first && !server->search.trace_ids.count)
        server->ignores_attributes = ignores_attributes(server);
    return true;
}

const struct sd_api sd_jaeger_api = {
    .name = "jaeger",
    .resolution_ns = SD_MS,
    .negotiate = negotiate,
    .services = services,
    .search_url = search_url_v3,
    .trace_url = trace_url_v3,
    .take_search = take_v3,
    .take_trace = take_v3,
};
