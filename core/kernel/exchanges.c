/* Cuts each connection's reads and writes into exchanges. */
#include "core/base/bisect.h"
#include "core/base/timestamp.h"
#include "core/kernel/connections.h"
#include <pthread.h>

/* What a server sends after this long a silence is no part of its last answer: a push, a ping or a
 * farewell. */
#define LONGEST_PAUSE_NS SD_SECOND

struct cutter {
    struct sd_exchanges *exchanges;
    const struct sd_connection *connection;
    /* The exchanges from `unanswered` on await an answer. Only calls overlap so. */
    size_t first, unanswered;
    bool is_over; /* the last one takes no more of an answer */
    uint32_t peer;
    uint64_t stray_messages, unanswered_messages;
};

static struct sd_exchange *last_exchange(const struct cutter *c)
{
    return c->exchanges->list.count > c->first ? &SD_LAST(c->exchanges->list) : NULL;
}

static int64_t arrival_of(const struct cutter *c, const struct sd_socket_message *m)
{
    const struct sd_exchange *previous = last_exchange(c);
    if (m->is_timed)
        return m->arrived_ns;
    if (previous) /* a wake-up from before the last answer was for the last request */
        return m->arrived_ns >= previous->answered_ns ? m->arrived_ns : m->end_ns;
    /* The request was there when its connection was accepted, and then queued for a worker. */
    if (c->connection->origin == SD_IO_ACCEPT && !m->awaited)
        return SD_MIN(c->connection->opened_ns, m->arrived_ns);
    return m->arrived_ns;
}

static void begin_exchange(struct cutter *c, const struct sd_socket_message *m)
{
    struct sd_exchange exchange = {.served = !m->is_write,
                                   .start_ns = m->is_write ? m->start_ns : arrival_of(c, m),
                                   .asked_ns = sd_message_time(m),
                                   .round_ns = m->round_ns,
                                   .socket = c->connection->socket,
                                   .name = m->request,
                                   .is_timed = m->is_timed,
                                   .is_visit = c->connection->over_network ||
                                               c->connection->origin == SD_IO_ACCEPT,
                                   .connection = m->connection,
                                   .process = c->connection->process,
                                   .thread = m->thread,
                                   .peer = m->other,
                                   .other = SD_NONE,
                                   .parent = SD_NONE,
                                   .first_call = SD_NONE,
                                   .next_call = SD_NONE};
    if (c->connection->origin == SD_IO_CONNECT && !last_exchange(c) &&
        m->start_ns - c->connection->opened_ns < LONGEST_PAUSE_NS) {
        exchange.start_ns = SD_MIN(c->connection->opened_ns, m->start_ns);
        exchange.round_ns = c->connection->round_ns;
    }
    SD_PUSH(c->exchanges->list, exchange);
    c->is_over = false;
}

static void add_to_request(struct cutter *c, const struct sd_socket_message *m,
                           const struct sd_socket_message *before)
{
    bool is_open = c->unanswered < c->exchanges->list.count;
    /* An event loop may send a second call before the first is answered. */
    bool is_another = is_open && m->is_write && m->in_event_loop && m->round_ns != before->round_ns;
    if (!is_open || is_another)
        begin_exchange(c, m);
    SD_LAST(c->exchanges->list).request_bytes += m->bytes;
    c->unanswered_messages++;
}

static void add_to_answer(struct cutter *c, const struct sd_socket_message *m)
{
    struct sd_exchange *last = last_exchange(c);
    bool is_open = c->unanswered < c->exchanges->list.count;
    if (!last ||
        (!is_open && (c->is_over || sd_message_time(m) - last->end_ns > LONGEST_PAUSE_NS))) {
        c->stray_messages++;
        return;
    }
    for (; c->unanswered < c->exchanges->list.count; c->unanswered++) {
        struct sd_exchange *exchange = &c->exchanges->list.at[c->unanswered];
        /* A new connection wakes every worker, so it is the one that answers that counts. */
        if (m->other != SD_NONE)
            exchange->peer = m->other;
        if (exchange->peer == SD_NONE)
            exchange->peer = c->peer;
        c->peer = exchange->peer;
        exchange->answered_ns = sd_message_time(m);
        exchange->answer_thread = m->thread;
        exchange->status = m->status;
        exchange->name = exchange->name ? exchange->name : m->request;
        exchange->end_ns = m->end_ns;
        exchange->pending_ns = SD_CLAMP(m->earliest_ns, exchange->asked_ns, m->end_ns);
    }
    c->unanswered_messages = 0;
    last->end_ns = SD_MAX(last->end_ns, m->end_ns);
    last->pending_ns = SD_CLAMP(m->earliest_ns, last->pending_ns, last->end_ns);
    last->answer_bytes += m->bytes;
}

static void cut_connection(struct sd_exchanges *exchanges, const struct sd_connections *all,
                           const struct sd_connection *connection)
{
    const struct sd_socket_message *messages = &all->messages.at[connection->first_message];
    bool serves = connection->role == SD_SERVES;
    struct cutter c = {.exchanges = exchanges,
                       .connection = connection,
                       .first = exchanges->list.count,
                       .unanswered = exchanges->list.count,
                       .peer = SD_NONE};
    for (size_t i = 0; i < connection->messages; i++) {
        const struct sd_socket_message *m = &messages[i];
        if (!m->bytes)
            c.is_over = true;
        else if (m->is_write == serves)
            add_to_answer(&c, m);
        else
            add_to_request(&c, m, &messages[i ? i - 1 : 0]);
        exchanges->messages += serves && m->bytes;
    }
    exchanges->list.count = c.unanswered;
    if (serves)
        exchanges->stray_messages += c.stray_messages + c.unanswered_messages;
}

/* Across a pause in the trace, one request's start may meet another's answer. */
static bool is_broken(const struct sd_kernel *kernel, const struct sd_exchange *exchange)
{
    const struct sd_recording *recording = kernel->tasks.at[exchange->thread]->recording;
    return sd_has_gap(&recording->pauses, sd_recording_from_spans(recording, exchange->start_ns),
                      sd_recording_from_spans(recording, exchange->end_ns));
}

static int by_process_and_time(const void *left, const void *right, void *context)
{
    const struct sd_exchange *a = left, *b = right;
    (void)context;
    if (a->process != b->process)
        return SD_ORDER(a->process, b->process);
    if (sd_exchange_taken_ns(a) != sd_exchange_taken_ns(b))
        return SD_ORDER(sd_exchange_taken_ns(a), sd_exchange_taken_ns(b));
    return a->served != b->served ? SD_ORDER(b->served, a->served)
                                  : SD_ORDER(a->connection, b->connection);
}

static void index_processes(struct sd_exchanges *exchanges)
{
    enum { ONE_IN = 20 };
    SD_SORT(exchanges->list, by_process_and_time, NULL);
    size_t row = 0;
    for (uint32_t number = 0; number < exchanges->processes.count; number++) {
        struct sd_socket_process *process = &exchanges->processes.at[number];
        size_t moved = 0;
        process->first_exchange = row;
        for (; row < exchanges->list.count && exchanges->list.at[row].process == number; row++)
            moved += exchanges->list.at[row].thread != exchanges->list.at[row].answer_thread;
        process->exchanges = row - process->first_exchange;
        process->moves_tasks = process->shares_poller && moved * ONE_IN > process->exchanges;
    }
}

static struct sd_exchanges *find_exchanges(const struct sd_kernel *kernel)
{
    struct sd_exchanges *exchanges = SD_NEW(struct sd_exchanges, 1);
    struct sd_connections connections = {0};
    sd_find_connections(kernel, exchanges, &connections);
    SD_EACH (connection, connections.list)
        if (connection->role != SD_NO_SOCKET)
            cut_connection(exchanges, &connections, connection);
    free(connections.activities);
    SD_FREE(connections.list);
    SD_FREE(connections.messages);
    SD_KEEP(exchange, exchanges->list, !is_broken(kernel, exchange));
    index_processes(exchanges);
    sd_link_exchanges(exchanges);
    return exchanges;
}

const struct sd_exchanges *sd_kernel_exchanges(const struct sd_kernel *kernel)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct sd_kernel *owner = kernel->recordings.at[0]->kernel;
    pthread_mutex_lock(&lock);
    if (!owner->exchanges)
        owner->exchanges = find_exchanges(kernel);
    pthread_mutex_unlock(&lock);
    return owner->exchanges;
}

const struct sd_socket_process *sd_process_of_thread(const struct sd_kernel *kernel,
                                                     uint32_t thread)
{
    const struct sd_exchanges *exchanges = sd_kernel_exchanges(kernel);
    uint32_t real = sd_real_task(kernel, kernel->tasks.at[thread])->row;
    return &exchanges->processes.at[exchanges->process_of[real]];
}

const struct sd_exchange *sd_request_in_hand(const struct sd_kernel *kernel, uint32_t thread,
                                             int64_t time_ns)
{
    enum { MOST_LOOKED_AT = 64 };
    const struct sd_socket_process *process = sd_process_of_thread(kernel, thread);
    const struct sd_exchange *list = kernel->exchanges->list.at;
    size_t first = process->first_exchange;
    SD_BISECT(later, process->exchanges, sd_exchange_taken_ns(&list[first + later]) <= time_ns);
    for (size_t back = 1; back <= SD_MIN(later, MOST_LOOKED_AT); back++) {
        const struct sd_exchange *exchange = &list[first + later - back];
        if (exchange->served && exchange->thread == thread)
            return exchange->end_ns > time_ns ? exchange : NULL;
    }
    return NULL;
}

void sd_exchanges_free(struct sd_exchanges *exchanges)
{
    if (!exchanges)
        return;
    SD_FREE(exchanges->list);
    SD_FREE(exchanges->processes);
    free(exchanges->process_of);
    free(exchanges);
}
