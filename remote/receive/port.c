#include "remote/receive/port.h"
#include "core/base/timestamp.h"
#include "remote/receive/http1.h"
#include "remote/receive/http2.h"
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

/* With those of HTTP/1, this stays below the usual limit of 1,024 descriptors. */
#define MOST_CONNECTIONS 384
enum { LISTENING = MOST_CONNECTIONS, HTTP1 }; /* in epoll's data, beside rows of connections */
#define TLS_HANDSHAKE 0x16

/* One that has yet to speak, or that speaks HTTP/2. */
struct connection {
    int socket;
    int64_t active_ns; /* 0 for a free row */
    struct sd_http2 *http2;
};

struct sd_port {
    int socket, epoll;
    struct sd_uploads *uploads;
    struct sd_http1 *http1;
    struct connection connections[MOST_CONNECTIONS];
};

static bool watch(const struct sd_port *port, int change, int fd, uint32_t events, size_t row)
{
    struct epoll_event event = {.events = events, .data.u64 = row};
    return epoll_ctl(port->epoll, change, fd, &event) == 0;
}

/* Returns its socket. */
static int forget(const struct sd_port *port, struct connection *connection)
{
    int socket = connection->socket;
    watch(port, EPOLL_CTL_DEL, socket, 0, 0);
    if (connection->http2)
        sd_http2_close(connection->http2);
    *connection = (struct connection){0};
    return socket;
}

/* When all rows are taken, the connection that has been silent longest gives way. */
static void admit(struct sd_port *port)
{
    int socket = accept4(port->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK), on = 1;
    if (socket < 0)
        return;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    size_t row = 0;
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        if (port->connections[i].active_ns < port->connections[row].active_ns)
            row = i;
    if (port->connections[row].active_ns)
        close(forget(port, &port->connections[row]));
    port->connections[row] = (struct connection){.socket = socket, .active_ns = sd_monotonic_ns()};
    /* By edge, since a look at a part of the greeting leaves that part unread. */
    watch(port, EPOLL_CTL_ADD, socket, EPOLLIN | EPOLLET, row);
}

static void hear_greeting(struct sd_port *port, struct connection *connection)
{
    char first[sizeof SD_HTTP2_GREETING - 1];
    struct sd_error why = {0};
    ssize_t got = recv(connection->socket, first, sizeof first, MSG_PEEK);
    if (got < 0 && errno == EAGAIN)
        return;
    if (got <= 0) {
        close(forget(port, connection));
    } else if (first[0] == TLS_HANDSHAKE) {
        sd_fail(&why,
                "an exporter began TLS, which the receiver lacks: give it an http:// address");
    } else if (memcmp(first, SD_HTTP2_GREETING, (size_t)got) != 0) {
        sd_http1_add(port->http1, forget(port, connection));
    } else if (got == sizeof first) {
        connection->http2 = sd_http2_open(connection->socket, port->uploads, &why);
    }
    if (*why.cause) {
        sd_count_refusal(port->uploads, &why);
        close(forget(port, connection));
    }
}

static void serve(struct sd_port *port, size_t row)
{
    struct connection *connection = &port->connections[row];
    if (connection->active_ns && !connection->http2)
        hear_greeting(port, connection);
    if (!connection->http2)
        return;
    connection->active_ns = sd_monotonic_ns();
    uint32_t events = sd_http2_run(connection->http2);
    if (!events || !watch(port, EPOLL_CTL_MOD, connection->socket, events, row))
        close(forget(port, connection));
}

static void close_idle(struct sd_port *port, int64_t since_ns)
{
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        if (port->connections[i].active_ns && port->connections[i].active_ns < since_ns)
            close(forget(port, &port->connections[i]));
}

struct sd_port *sd_port_open(int socket, struct sd_uploads *uploads, struct sd_error *err)
{
    struct sd_port *port = SD_NEW(struct sd_port, 1);
    port->socket = socket;
    port->uploads = uploads;
    int http1_work;
    port->http1 = sd_http1_open(uploads, &http1_work, err);
    port->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (port->http1 && port->epoll >= 0 && watch(port, EPOLL_CTL_ADD, socket, EPOLLIN, LISTENING) &&
        watch(port, EPOLL_CTL_ADD, http1_work, EPOLLIN, HTTP1))
        return port;
    if (port->http1)
        sd_fail(err, "cannot start the receiver: %s", strerror(errno));
    sd_port_close(port);
    return NULL;
}

int sd_port_descriptor(const struct sd_port *port)
{
    return port->epoll;
}

bool sd_port_run(struct sd_port *port)
{
    struct epoll_event events[64];
    int count = epoll_wait(port->epoll, events, SD_LENGTH(events), 0);
    for (int i = 0; i < count; i++) {
        if (events[i].data.u64 == LISTENING)
            admit(port);
        else if (events[i].data.u64 != HTTP1)
            serve(port, events[i].data.u64);
    }
    close_idle(port, sd_monotonic_ns() - SD_IDLE_CONNECTION_SECONDS * SD_SECOND);
    return sd_http1_run(port->http1) || count > 0;
}

void sd_port_close(struct sd_port *port)
{
    close_idle(port, INT64_MAX);
    if (port->http1)
        sd_http1_close(port->http1);
    if (port->epoll >= 0)
        close(port->epoll);
    close(port->socket);
    free(port);
}
