#include "remote/servers/server.h"
#include "core/base/timestamp.h"
#include "formats/load/detect.h"
#include "io/text/json.h"
#include <stdio.h>
#include <string.h>

#define RETRIES 4
#define DEFAULT_CONNECTIONS 4
#define MAX_CONNECTIONS 32

/* A URL with its own times replaces those of the flags as a whole, except around --split-at. */
static void merge_settings(struct sd_trace_server *server, const sd_settings *flags)
{
    const sd_settings *own = &server->address.settings;
    bool has_times = sd_setting(own, "since") || sd_setting(own, "until");
    bool has_range = sd_setting(own, "since") && sd_setting(own, "until");
    bool splits = sd_setting(flags, "split-at") && sd_setting(flags, "window");
    for (size_t i = 0; flags && i < flags->count; i++) {
        const char *name = flags->at[i].name;
        bool is_time = !strcmp(name, "since") || !strcmp(name, "until");
        if (!(has_times && is_time) && !(has_range && !splits && !strcmp(name, "window")))
            sd_settings_add(&server->settings, name, flags->at[i].value);
    }
    SD_EACH (setting, *own)
        if (!splits || strcmp(setting->name, "window") != 0)
            sd_settings_add(&server->settings, setting->name, setting->value);
}

static bool start_client(struct sd_trace_server *server, struct sd_error *err)
{
    const sd_settings *settings = &server->settings;
    int64_t connections = DEFAULT_CONNECTIONS;
    int64_t timeout_ns = (server->address.kind == SD_CLICKHOUSE ? 1800 : 30) * SD_SECOND;
    if (!sd_setting_integer(settings, "connections", 1, MAX_CONNECTIONS, &connections, err) ||
        !sd_setting_duration(settings, "http-timeout", &timeout_ns, err) ||
        !sd_credentials_find(&server->address.url, sd_setting(settings, "credentials"),
                             &server->credentials, err))
        return false;
    server->http = sd_http_new(&(struct sd_http_options){.credentials = &server->credentials,
                                                         .netrc = true,
                                                         .timeout_ns = timeout_ns,
                                                         .retries = RETRIES,
                                                         .parallel = (unsigned)connections},
                               err);
    return server->http;
}

static void release(void *object)
{
    struct sd_trace_server *server = object;
    sd_http_free(server->http);
    sd_credentials_free(&server->credentials);
    sd_trace_search_free(&server->search);
    sd_settings_free(&server->settings);
    sd_address_free(&server->address);
    free(server->name);
    free(server);
}

struct sd_trace_server *sd_server_new(struct sd_load *load, const char *url, struct sd_error *err)
{
    struct sd_trace_server *server = SD_NEW(struct sd_trace_server, 1);
    sd_incident_own(load->incident, server, release);
    server->load = load;
    server->wanted = SD_SPANS | (load->wanted & (SD_ATTRIBUTES | SD_ORIGINALS));
    server->name = sd_url_shown(url);
    bool ok = sd_address_parse(&server->address, url, err);
    if (ok && server->address.kind != SD_PLAIN_FILE)
        *strchrnul(server->name, '?') = '\0'; /* a link's query would swamp each message */
    merge_settings(server, load->settings);
    if (ok && start_client(server, err) &&
        (server->address.kind == SD_PLAIN_FILE ||
         sd_trace_search_read(&server->search, &server->settings, err)))
        return server;
    sd_fail_in(err, server->name);
    return NULL;
}

void sd_server_warn(struct sd_trace_server *server, const char *format, ...)
{
    SD_SCOPED sd_buffer text = {0};
    SD_APPEND_FORMATTED(&text, format);
    sd_credentials_hide(&server->credentials, &text);
    sd_note(&server->load->incident->warnings, "%s: %s", server->name, sd_buffer_text(&text));
}

void sd_server_hide_secrets(const struct sd_trace_server *server, struct sd_error *err)
{
    SD_SCOPED sd_buffer cause = {0};
    sd_append_text(&cause, err->cause);
    sd_credentials_hide(&server->credentials, &cause);
    snprintf(err->cause, sizeof err->cause, "%s", sd_buffer_text(&cause));
}

bool sd_server_get(struct sd_trace_server *server, const char *path, struct sd_http_reply *reply,
                   struct sd_error *err)
{
    SD_SCOPED char *url = sd_format("%s%s", server->address.base, path);
    return sd_http_send(server->http, &(struct sd_http_request){.url = url}, reply, err);
}

bool sd_server_names(struct sd_trace_server *server, const char *path, const char *key,
                     sd_texts *names, struct sd_error *err)
{
    struct sd_http_reply reply;
    json_auto_t *document = NULL;
    if (sd_server_get(server, path, &reply, err) &&
        !(document = json_loadb(reply.body.at, reply.body.count, 0, NULL)))
        sd_fail(err, "the reply to %s is not JSON: is this the server's query port?", path);
    SD_FREE(reply.body);
    const json_t *list = key ? json_object_get(document, key) : document;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (name && *name)
            SD_PUSH(*names, sd_lasting("%s", name));
    }
    return document;
}

json_t *sd_reply_member(const sd_buffer *reply, const char *key)
{
    struct sd_json_in json;
    struct sd_chars name;
    json_t *member = NULL;
    sd_json_in_open_memory(&json, reply->at, reply->count);
    while (!member && sd_pull_document(&json) && sd_pull_object(&json)) {
        while (!member && sd_pull_member(&json, &name)) {
            if (!sd_chars_equal(name, sd_chars_of(key))) {
                sd_pull_skip(&json);
                continue;
            }
            struct sd_chars raw = sd_pull_raw(&json);
            member = json_loadb(raw.at, raw.length, JSON_DECODE_ANY, NULL);
        }
    }
    sd_json_in_close(&json, &(struct sd_error){0});
    return member;
}

/* A reader of files would keep what precedes a cut; a reply must be whole. */
static bool check_json(const sd_buffer *reply, struct sd_error *err)
{
    struct sd_json_in json;
    struct sd_error fault = {0};
    sd_json_in_open_memory(&json, reply->at, reply->count);
    while (sd_pull_document(&json)) {
        if (sd_pull_peek(&json) == SD_PULL_OBJECT || sd_pull_peek(&json) == SD_PULL_ARRAY)
            sd_pull_skip(&json);
        else
            sd_pull_fail(&json, "expected an object or an array");
    }
    if (sd_json_in_close(&json, &fault))
        return true;
    return *reply->at == '<' ? sd_fail(err, "the reply is a web page, not JSON: is the address "
                                            "right, and are you logged in?")
                             : sd_fail(err, "the reply is not JSON: %s", fault.cause);
}

/* Into an incident of their own, since the sample is yet to be drawn. */
static bool read_apart(struct sd_trace_server *server, struct sd_source *source,
                       struct sd_spans *spans, struct sd_error *err)
{
    struct sd_load load = {.incident = sd_incident_new(server->name),
                           .wanted = server->wanted |
                                     (server->search.attributes.count ? SD_ATTRIBUTES : 0),
                           .named = true};
    struct sd_detection found = sd_detect(&load, source, NULL);
    bool ok = found.count ? found.readers[0]->read(&load, source, err)
                          : sd_fail(err, "the reply holds spans in no known format");
    sd_spans_take(spans, &load.incident->spans);
    for (size_t i = 0; server->load && i < load.incident->warnings.count; i++)
        sd_note(&server->load->incident->warnings, "%s", load.incident->warnings.at[i]);
    sd_incident_free(load.incident);
    return ok;
}

bool sd_reply_spans(struct sd_trace_server *server, const sd_buffer *reply, struct sd_spans *spans,
                    struct sd_error *err)
{
    if (!reply->count)
        return true;
    if (!check_json(reply, err))
        return false;
    if (!strcasestr(reply->at, "\"traceid\"") && !strstr(reply->at, "\"trace_id\""))
        return true;
    SD_OWNED(sd_source) *source = sd_source_memory(reply->at, reply->count, server->name, err);
    return source && read_apart(server, source, spans, err);
}
