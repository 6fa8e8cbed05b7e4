/* Replays each process's table of descriptors. */
#include "core/kernel/connections.h"
#include "core/base/timestamp.h"

/* Without the scheduler's events, a call that takes this long is taken to have waited. */
#define LONG_CALL_NS SD_MS

/* What a thread's last wait says about the data that it reads next. */
struct readiness {
    int64_t round_ns, earliest_ns, arrived_ns;
    uint32_t sender;
    int64_t descriptors_left;
    int32_t last_descriptor;
    bool awaited, by_network, in_event_loop, began_in_a_read;
};

struct replay {
    const struct sd_kernel *kernel;
    const struct sd_recording *recording;
    struct sd_exchanges *exchanges;
    struct sd_connections *connections;
    struct readiness *threads;
    struct sd_map table;   /* (process, descriptor): its latest connection */
    struct sd_map pollers; /* (process, epoll descriptor): the first thread that waited on it */
};

static void find_processes(const struct sd_kernel *kernel, struct sd_exchanges *exchanges)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map rows = {0};
    exchanges->process_of = SD_NEW(uint32_t, kernel->tasks.count);
    SD_EACH (each, kernel->tasks) {
        const struct sd_task *task = *each, *real = sd_real_task(kernel, task);
        int32_t pid = real->thread.pid;
        /* Where no pid is known, a thread is in the process of the one that started it. */
        if (!pid && real->parent != SD_NONE) {
            exchanges->process_of[task->row] = exchanges->process_of[real->parent];
            continue;
        }
        uint32_t *row = sd_map_slot(&rows, (uintptr_t)real->recording,
                                    (uint64_t)(pid ? pid : real->thread.tid));
        bool pid_is_reused = task == real && pid == real->thread.tid && real->earlier != SD_NONE;
        if (*row == SD_NONE || pid_is_reused) {
            *row = (uint32_t)exchanges->processes.count;
            SD_PUSH(exchanges->processes, (struct sd_socket_process){.first_thread = real->row});
        }
        exchanges->process_of[task->row] = *row;
    }
}

static struct sd_connection *add_connection(struct replay *r, uint32_t process, int64_t descriptor,
                                            struct sd_connection connection)
{
    uint32_t *row = sd_map_slot(&r->table, process, (uint64_t)descriptor);
    connection.process = process;
    connection.earlier = *row;
    *row = (uint32_t)r->connections->list.count;
    SD_PUSH(r->connections->list, connection);
    return &SD_LAST(r->connections->list);
}

/* What a forked worker got from the process that accepted for it; else a blank. */
static struct sd_connection inherited(const struct replay *r, uint32_t process, int32_t descriptor)
{
    enum { MOST_REUSES = 64 };
    const struct sd_task *child =
        r->kernel->tasks.at[r->exchanges->processes.at[process].first_thread];
    uint32_t row =
        child->parent == SD_NONE
            ? SD_NONE
            : sd_map_get(&r->table, r->exchanges->process_of[child->parent], (uint64_t)descriptor);
    int64_t forked_ns = sd_recording_to_spans(r->recording, child->first_ns);
    for (int reuses = 0; row != SD_NONE && reuses < MOST_REUSES; reuses++) {
        const struct sd_connection *its = &r->connections->list.at[row];
        if (its->opened_ns <= forked_ns && (!its->closed_ns || its->closed_ns >= forked_ns))
            return (struct sd_connection){
                .origin = its->origin, .is_socket = its->is_socket, .opened_ns = its->opened_ns};
        row = its->opened_ns > forked_ns ? its->earlier : SD_NONE;
    }
    return (struct sd_connection){0};
}

static struct sd_connection *connection_of(struct replay *r, uint32_t process, int32_t descriptor)
{
    uint32_t row = sd_map_get(&r->table, process, (uint64_t)descriptor);
    if (row == SD_NONE)
        return add_connection(r, process, descriptor, inherited(r, process, descriptor));
    if (r->connections->list.at[row].closed_ns)
        return add_connection(r, process, descriptor, (struct sd_connection){0});
    return &r->connections->list.at[row];
}

static bool has_waited(const struct replay *r, const struct sd_transfer *t)
{
    return r->recording->has_switches ? t->woken_ns >= t->start_ns
                                      : t->end_ns - t->start_ns > LONG_CALL_NS;
}

static void note_wake(const struct replay *r, const struct sd_transfer *t)
{
    struct readiness *ready = &r->threads[t->thread];
    ready->earliest_ns = ready->arrived_ns = t->woken_ns;
    ready->awaited = has_waited(r, t);
    ready->by_network = ready->awaited && t->by_network;
    ready->sender = ready->awaited ? t->waker : SD_NONE;
    if (ready->sender != SD_NONE && ready->sender & SD_FROM_PACKET)
        ready->sender = r->recording->received.at[t->waker & ~SD_FROM_PACKET].sender;
    ready->descriptors_left = 1;
    ready->last_descriptor = -1;
}

static void note_poll(struct replay *r, uint32_t process, const struct sd_transfer *t)
{
    struct readiness *ready = &r->threads[t->thread];
    if (t->woken_ns < t->start_ns) {
        /* What it finds at once came since the poll before it returned. */
        ready->earliest_ns = has_waited(r, t) ? t->end_ns : ready->round_ns;
        ready->arrived_ns = t->end_ns;
        ready->sender = SD_NONE;
    }
    if (t->result != 1) /* the waker may have been any of them */
        ready->sender = SD_NONE;
    ready->by_network &= t->result == 1 && t->woken_ns >= t->start_ns;
    ready->awaited = has_waited(r, t) || t->io == SD_IO_EPOLL;
    ready->round_ns = t->end_ns;
    ready->in_event_loop = t->io == SD_IO_EPOLL;
    ready->descriptors_left = t->result;
    ready->last_descriptor = -1;
    if (t->io != SD_IO_EPOLL || t->descriptor < 0)
        return;
    uint32_t *first = sd_map_slot(&r->pollers, process, (uint64_t)t->descriptor);
    if (*first == SD_NONE)
        *first = t->thread;
    r->exchanges->processes.at[process].shares_poller |= *first != t->thread;
}

/* A wait speaks only for as many descriptors as it reported. */
static void describe_arrival(struct replay *r, const struct sd_transfer *t,
                             struct sd_socket_message *message)
{
    struct readiness *ready = &r->threads[t->thread];
    ready->descriptors_left -= t->descriptor != ready->last_descriptor;
    ready->last_descriptor = t->descriptor;
    bool reported = ready->descriptors_left >= 0 && ready->arrived_ns;
    bool waited = has_waited(r, t);
    if (waited && !t->woken_ns)
        reported = false;
    message->arrived_ns = reported ? ready->arrived_ns : t->end_ns;
    message->earliest_ns = reported ? ready->earliest_ns : waited ? t->end_ns : ready->round_ns;
    message->other = reported ? ready->sender : SD_NONE;
    message->awaited = waited || (reported && ready->awaited);
}

static void identify(struct sd_connection *connection, const struct sd_transfer *t)
{
    if (t->end)
        connection->end = (enum sd_socket_end)t->end;
    if (!t->socket)
        return;
    connection->socket = t->socket;
    connection->is_socket = true;
    connection->over_network |= !((uint64_t)t->socket >> 32 & SD_UNIX_END);
    if (connection->origin == SD_IO_OPEN) /* its close and its accept were not traced */
        connection->origin = SD_IO_NONE;
}

static void add_message(struct replay *r, uint32_t process, const struct sd_transfer *t)
{
    struct readiness *ready = &r->threads[t->thread];
    struct sd_socket_message message = {.start_ns = t->start_ns,
                                        .end_ns = t->end_ns,
                                        .round_ns = ready->round_ns,
                                        .in_event_loop = ready->in_event_loop,
                                        .thread = t->thread,
                                        .other = t->woke,
                                        .bytes = (uint32_t)t->result,
                                        .request = t->request,
                                        .status = t->status,
                                        .is_write = t->io == SD_IO_WRITE || t->io == SD_IO_SEND};
    if (t->descriptor < 0) {
        ready->began_in_a_read |= !message.is_write;
        return;
    }
    struct sd_connection *connection = connection_of(r, process, t->descriptor);
    if (t->end && connection->socket && connection->socket != t->socket) /* closed unseen */
        connection = add_connection(r, process, t->descriptor, (struct sd_connection){0});
    identify(connection, t);
    if (!message.is_write)
        describe_arrival(r, t, &message);
    if (connection->origin == SD_IO_OPEN || (message.is_write && !message.bytes))
        return;
    connection->is_socket |= t->io == SD_IO_RECEIVE || t->io == SD_IO_SEND ||
                             (message.is_write && t->sent_packet && t->woke != SD_NONE);
    connection->over_network |=
        message.is_write ? t->sent_packet : ready->by_network && ready->descriptors_left == 0;
    connection->may_miss_a_read |= !connection->messages && ready->began_in_a_read;
    *(message.is_write ? &connection->was_written : &connection->was_read) = true;
    connection->messages++;
    message.connection = (uint32_t)(connection - r->connections->list.at);
    SD_PUSH(r->connections->messages, message);
}

static void open_descriptor(struct replay *r, uint32_t process, const struct sd_transfer *t)
{
    struct sd_socket_message arrival = {.arrived_ns = t->start_ns};
    if (t->io == SD_IO_ACCEPT)
        describe_arrival(r, t, &arrival);
    struct sd_connection made = {
        .origin = t->io, .is_socket = t->io != SD_IO_OPEN, .opened_ns = arrival.arrived_ns};
    if (t->io == SD_IO_DUPLICATE) {
        const struct sd_connection *old = connection_of(r, process, t->descriptor);
        made = (struct sd_connection){
            .origin = old->origin, .is_socket = old->is_socket, .opened_ns = old->opened_ns};
    }
    identify(add_connection(r, process, t->result, made), t);
}

static void replay_transfer(struct replay *r, const struct sd_transfer *t)
{
    uint32_t process = r->exchanges->process_of[t->thread];
    struct sd_connection *connection;
    if (t->woken_ns)
        note_wake(r, t);
    switch (t->io) {
    case SD_IO_POLL:
    case SD_IO_EPOLL:
        note_poll(r, process, t);
        break;
    case SD_IO_ACCEPT:
    case SD_IO_SOCKET:
    case SD_IO_OPEN:
    case SD_IO_DUPLICATE:
        open_descriptor(r, process, t);
        break;
    case SD_IO_CONNECT:
        connection = connection_of(r, process, t->descriptor);
        connection->origin = SD_IO_CONNECT;
        connection->is_socket = true;
        connection->opened_ns = t->start_ns;
        connection->round_ns = r->threads[t->thread].round_ns;
        identify(connection, t);
        break;
    case SD_IO_SEEK:
        connection = connection_of(r, process, t->descriptor);
        if (!connection->is_socket)
            connection->origin = SD_IO_OPEN;
        break;
    case SD_IO_CLOSE:
        connection_of(r, process, t->descriptor)->closed_ns = t->end_ns;
        break;
    default:
        add_message(r, process, t);
    }
}

static void replay_recording(struct replay *r)
{
    struct sd_transfer own = {0};
    for (size_t offset = 0; sd_transfer_next(&r->recording->transfers, &offset, &own);) {
        struct sd_transfer t = own;
        t.start_ns = sd_recording_to_spans(r->recording, own.start_ns);
        t.end_ns = sd_recording_to_spans(r->recording, own.end_ns);
        t.woken_ns = own.woken_ns ? sd_recording_to_spans(r->recording, own.woken_ns) : 0;
        if (t.start_ns >= 0 && t.end_ns <= SD_MAX_TIME)
            replay_transfer(r, &t);
    }
}

static int by_time(const void *left, const void *right, void *context)
{
    const struct sd_socket_message *a = left, *b = right;
    (void)context;
    if (sd_message_time(a) != sd_message_time(b))
        return SD_ORDER(sd_message_time(a), sd_message_time(b));
    return a->end_ns != b->end_ns ? SD_ORDER(a->end_ns, b->end_ns)
                                  : SD_ORDER(a->start_ns, b->start_ns);
}

static void group_messages(struct sd_connections *all)
{
    struct sd_socket_message *messages = all->messages.at;
    SD_SCOPED uint32_t *places = SD_NEW(uint32_t, all->messages.count);
    size_t placed = 0;
    SD_EACH (connection, all->list) {
        connection->first_message = placed;
        placed += connection->messages;
        connection->messages = 0;
    }
    SD_EACH (message, all->messages) {
        struct sd_connection *connection = &all->list.at[message->connection];
        if (connection->was_read && connection->was_written &&
            message->bytes != SD_EVENT_COUNTER_BYTES)
            sd_add_activity(&all->activities[connection->process], message->end_ns);
        places[message - messages] = (uint32_t)(connection->first_message + connection->messages++);
    }
    /* In place, since they are the most memory that inference takes. */
    for (size_t i = 0; i < all->messages.count; i++)
        while (places[i] != i) {
            uint32_t place = places[i];
            struct sd_socket_message displaced = messages[place];
            messages[place] = messages[i];
            messages[i] = displaced;
            places[i] = places[place];
            places[place] = place;
        }
    /* Only the calls of several threads can be out of order. */
    SD_EACH (connection, all->list)
        if (connection->messages)
            sd_sort(messages + connection->first_message, connection->messages, sizeof *messages,
                    by_time, NULL);
}

void sd_find_connections(const struct sd_kernel *kernel, struct sd_exchanges *exchanges,
                         struct sd_connections *connections)
{
    struct replay r = {.kernel = kernel,
                       .exchanges = exchanges,
                       .connections = connections,
                       .threads = SD_NEW(struct readiness, kernel->tasks.count)};
    find_processes(kernel, exchanges);
    SD_EACH (recording, kernel->recordings) {
        r.recording = *recording;
        replay_recording(&r);
    }
    connections->activities = SD_NEW(struct sd_activity, exchanges->processes.count);
    group_messages(connections);
    sd_time_arrivals(kernel, connections);
    sd_find_roles(kernel, connections);
    free(r.threads);
    sd_map_free(&r.table);
    sd_map_free(&r.pollers);
}
