/* The reader of URLs: hands each to its kind of server, or downloads it as a file. */
#include "io/system/progress.h"
#include "io/system/scratch.h"
#include "remote/clickhouse/fetch.h"
#include "remote/servers/api.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>

struct download {
    FILE *out;
    bool begun;
};

static bool is_web_page(const char *bytes, size_t length)
{
    SD_SCOPED char *start = sd_strndup(bytes, SD_MIN(length, 64));
    const char *tag = start + strspn(start, " \t\r\n");
    return !strncasecmp(tag, "<!doctype html", 14) || !strncasecmp(tag, "<html", 5);
}

static bool save_bytes(void *context, const char *bytes, size_t length, struct sd_error *err)
{
    struct download *download = context;
    if (!download->begun && is_web_page(bytes, length))
        return sd_fail(err, "this is a web page; to search a server, put jaeger+, tempo+, zipkin+ "
                            "or clickhouse+ before its URL");
    download->begun = true;
    sd_progress_add(length);
    return fwrite(bytes, 1, length, download->out) == length ||
           sd_fail(err, "cannot save the download: %s", strerror(errno));
}

static bool download_to(struct sd_trace_server *server, const char *path, struct sd_error *err)
{
    struct download download = {.out = fopen(path, "wbe")};
    if (!download.out)
        return sd_fail(err, "cannot save the download: %s", strerror(errno));
    struct sd_http_reply reply;
    struct sd_http_request request = {
        .url = server->address.base, .receive = save_bytes, .context = &download};
    sd_progress_begin(server->name, 0, "bytes");
    bool ok = sd_http_send(server->http, &request, &reply, err);
    SD_FREE(reply.body);
    if (fclose(download.out) != 0 && ok)
        ok = sd_fail(err, "cannot save the download: %s", strerror(errno));
    return ok;
}

static bool read_file(struct sd_trace_server *server, struct sd_error *err)
{
    SD_SCOPED char *path = sd_scratch_path(err);
    return path && download_to(server, path, err) &&
           sd_load_path(server->load, path, server->name, err);
}

/* Tempo has no pages of its own. With several servers, a trace could be on any of them. */
static void name_trace_page(struct sd_trace_server *server)
{
    static const char *const paths[] = {
        [SD_JAEGER] = "/trace/", [SD_TEMPO] = "/api/traces/", [SD_ZIPKIN] = "/zipkin/traces/"};
    struct sd_incident *incident = server->load->incident;
    const char *base = server->address.base,
               *page = sd_lasting("%s%s", base, paths[server->address.kind]);
    bool fits_any_markup = !base[strcspn(base, " <>\"'()\\`|")];
    incident->trace_page =
        fits_any_markup && (!incident->spans.count || incident->trace_page == page) ? page : NULL;
}

static bool read_server(struct sd_trace_server *server, struct sd_error *err)
{
    static const struct sd_api *const apis[] = {
        [SD_JAEGER] = &sd_jaeger_api, [SD_TEMPO] = &sd_tempo_api, [SD_ZIPKIN] = &sd_zipkin_api};
    enum sd_server_kind kind = server->address.kind;
    if (kind == SD_PLAIN_FILE)
        return read_file(server, err);
    if (!(server->load->wanted & SD_SPANS))
        return sd_fail(err, "a trace server has only spans, which this command does not read");
    if (server->search.window_count > 1)
        server->load->incident->split_ns = server->search.windows[1].from_ns;
    if (kind == SD_CLICKHOUSE)
        return sd_clickhouse_read(server, err);
    if (sd_setting(&server->settings, "pushdown"))
        sd_server_warn(server, "only ClickHouse takes --pushdown: these figures are of a sample");
    name_trace_page(server);
    return sd_sample_server(server, apis[kind], err);
}

static bool read_places(struct sd_load *load, const char *const *places, size_t count,
                        struct sd_error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct sd_trace_server *server = sd_server_new(load, places[i], err);
        if (!server)
            return false;
        bool ok = read_server(server, err);
        server->load = NULL;
        if (!ok) {
            sd_server_hide_secrets(server, err);
            return sd_fail_in(err, server->name);
        }
        *err = (struct sd_error){0}; /* of tries that were made good */
    }
    return true;
}

const struct sd_reader sd_server_reader = {
    .name = "url",
    .summary = "Jaeger, Tempo, Zipkin and ClickHouse servers, links to their pages, and files",
    .yields = SD_SPANS | SD_ATTRIBUTES,
    .options = sd_search_options,
    .claims = sd_is_url,
    .read_places = read_places,
};
