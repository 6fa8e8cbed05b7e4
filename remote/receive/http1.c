#include "remote/receive/http1.h"

#ifdef HAVE_LIBMICROHTTPD
#include "io/system/library.h"
#include <microhttpd.h>

#define FUNCTIONS(X)                   \
    X(MHD_add_connection)              \
    X(MHD_add_response_header)         \
    X(MHD_create_response_from_buffer) \
    X(MHD_destroy_response)            \
    X(MHD_get_daemon_info)             \
    X(MHD_get_timeout)                 \
    X(MHD_lookup_connection_value)     \
    X(MHD_queue_response)              \
    X(MHD_run)                         \
    X(MHD_start_daemon)                \
    X(MHD_stop_daemon)
SD_LIBRARY(SD_LIBMICROHTTPD_FILE, FUNCTIONS);

#define MAX_CONNECTIONS 512U

struct sd_http1 {
    struct MHD_Daemon *daemon;
    struct sd_uploads *uploads;
};

static const char *header(struct MHD_Connection *connection, const char *name)
{
    const char *value = lib.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

static enum MHD_Result reply(struct sd_http1 *server, struct MHD_Connection *connection,
                             struct sd_posting *posting)
{
    struct sd_posting_reply answer = {0};
    posting->content_type = header(connection, MHD_HTTP_HEADER_CONTENT_TYPE);
    posting->content_encoding = header(connection, MHD_HTTP_HEADER_CONTENT_ENCODING);
    server->uploads->answer(server->uploads->context, posting, &answer);
    sd_posting_drop(server->uploads, posting);
    char *bytes = sd_buffer_text(&answer.body);
    struct MHD_Response *response =
        lib.MHD_create_response_from_buffer(answer.body.count, bytes, MHD_RESPMEM_MUST_COPY);
    if (!response)
        sd_out_of_memory();
    lib.MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, answer.content_type);
    if (answer.status == MHD_HTTP_METHOD_NOT_ALLOWED)
        lib.MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, MHD_HTTP_METHOD_POST);
    enum MHD_Result result = lib.MHD_queue_response(connection, answer.status, response);
    lib.MHD_destroy_response(response);
    SD_FREE(answer.body);
    return result;
}

/* Called for the headers, then for each part of the body, then once more. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *bytes,
                              size_t *length, void **state)
{
    (void)version;
    struct sd_http1 *server = context;
    struct sd_posting *posting = *state;
    if (!posting) {
        *state = SD_NEW(struct sd_posting, 1);
        return MHD_YES;
    }
    if (*length) {
        sd_posting_add(server->uploads, posting, bytes, *length);
        *length = 0;
        return MHD_YES;
    }
    posting->method = method;
    posting->path = path;
    return reply(server, connection, posting);
}

static void complete(void *context, struct MHD_Connection *connection, void **state,
                     enum MHD_RequestTerminationCode code)
{
    (void)connection;
    (void)code;
    if (*state)
        sd_posting_drop(context, *state);
    free(*state);
    *state = NULL;
}

struct sd_http1 *sd_http1_open(struct sd_uploads *uploads, int *descriptor, struct sd_error *err)
{
    if (!sd_library_load(&lib.library, "receiving OTLP", err))
        return NULL;
    struct sd_http1 *server = SD_NEW(struct sd_http1, 1);
    server->uploads = uploads;
    server->daemon = lib.MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, handle, server,
        MHD_OPTION_NOTIFY_COMPLETED, complete, uploads, MHD_OPTION_CONNECTION_LIMIT,
        MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, SD_IDLE_CONNECTION_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)128 << 10, MHD_OPTION_END);
    if (server->daemon) {
        *descriptor = lib.MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
        return server;
    }
    free(server);
    sd_fail(err, "cannot start the HTTP server");
    return NULL;
}

void sd_http1_add(struct sd_http1 *server, int connection)
{
    struct sockaddr_storage peer = {0};
    socklen_t length = sizeof peer;
    getpeername(connection, (struct sockaddr *)&peer, &length);
    lib.MHD_add_connection(server->daemon, connection, (struct sockaddr *)&peer, length);
}

bool sd_http1_run(struct sd_http1 *server)
{
    MHD_UNSIGNED_LONG_LONG idle_ms;
    lib.MHD_run(server->daemon);
    return lib.MHD_get_timeout(server->daemon, &idle_ms) == MHD_YES && idle_ms == 0;
}

void sd_http1_close(struct sd_http1 *server)
{
    lib.MHD_stop_daemon(server->daemon);
    free(server);
}
#else
struct sd_http1 *sd_http1_open(struct sd_uploads *uploads, int *descriptor, struct sd_error *err)
{
    (void)uploads;
    *descriptor = -1;
    sd_fail(err, "receiving OTLP needs libmicrohttpd, and this spandiff was built without it");
    return NULL;
}

void sd_http1_add(struct sd_http1 *server, int connection)
{
    (void)server, (void)connection;
}

bool sd_http1_run(struct sd_http1 *server)
{
    (void)server;
    return false;
}

void sd_http1_close(struct sd_http1 *server)
{
    (void)server;
}
#endif
