/* Joins exchanges into trees: a call to the request that it became at the other end, and to the
 * request that it was made for. Where a trace names no sockets, this goes by times and sizes. */
#include "core/base/bisect.h"
#include "core/base/order.h"
#include "core/kernel/connections.h"

/* Candidates that are looked at for one link, which keeps the cost linear. */
enum { MOST_CANDIDATES = 128 };

/* ---- The two ends of an exchange ---- */

static sd_rows rows_by_answer(const struct sd_exchanges *exchanges, bool served)
{
    const struct sd_exchange *list = exchanges->list.at;
    sd_rows rows = {0};
    SD_SCOPED sd_numbers times = {0};
    for (uint32_t row = 0; row < exchanges->list.count; row++)
        if (list[row].served == served) {
            SD_PUSH(rows, row);
            SD_PUSH(times, (double)(list[row].answered_ns - list[0].answered_ns));
        }
    sd_order_by_number(rows.at, times.at, rows.count, false);
    return rows;
}

enum { ENOUGH_LIKENESS = 4, FULL_LIKENESS = 8 };

static bool names_both_ends(int64_t socket)
{
    return (uint32_t)socket && (uint32_t)sd_peer_socket(socket);
}

/* `partners` has the pairs of connections that were matched before. */
static int likeness(const struct sd_exchanges *exchanges, const struct sd_exchange *request,
                    const struct sd_exchange *call, const struct sd_map *partners)
{
    if (call->other != SD_NONE || call->asked_ns > request->asked_ns)
        return 0;
    if (names_both_ends(call->socket) && names_both_ends(request->socket)) {
        if (call->socket == sd_peer_socket(request->socket))
            return FULL_LIKENESS;
        /* A container's port may be translated on the way, but the caller's stays. */
        if ((uint32_t)sd_peer_socket(call->socket) != (uint32_t)request->socket)
            return 0;
    }
    int sizes = (call->request_bytes == request->request_bytes) +
                (call->answer_bytes == request->answer_bytes);
    if (!sizes)
        return 0;
    if (exchanges->processes.at[request->process].moves_tasks ||
        exchanges->processes.at[call->process].moves_tasks)
        return sizes == 2 ? FULL_LIKENESS : 0; /* its threads say nothing */
    return 2 * sizes + (call->peer == request->answer_thread) +
           (request->peer == call->answer_thread || request->peer == call->thread) +
           2 * (sd_map_get(partners, request->connection, 0) == call->connection);
}

/* The calls on each socket whose ports are known, as lists in the order of their answers. */
struct calls_by_socket {
    struct sd_map first;
    uint32_t *next; /* by row */
};

static struct calls_by_socket list_by_socket(const struct sd_exchanges *exchanges,
                                             const sd_rows *calls)
{
    struct calls_by_socket lists = {.next = SD_NEW(uint32_t, exchanges->list.count)};
    for (size_t i = calls->count; i--;) {
        int64_t socket = exchanges->list.at[calls->at[i]].socket;
        if (!names_both_ends(socket))
            continue;
        uint32_t *first = sd_map_slot(&lists.first, (uint64_t)socket, 0);
        lists.next[calls->at[i]] = *first;
        *first = calls->at[i];
    }
    return lists;
}

/* Ports join the two ends however many other calls are under way. Requests must come in the order
 * of their answers. */
static uint32_t call_by_ports(const struct sd_exchange *list, struct calls_by_socket *lists,
                              const struct sd_exchange *request)
{
    if (!names_both_ends(request->socket))
        return SD_NONE;
    uint32_t *first = sd_map_slot(&lists->first, (uint64_t)sd_peer_socket(request->socket), 0);
    while (*first != SD_NONE &&
           (list[*first].answered_ns < request->answered_ns || list[*first].other != SD_NONE))
        *first = lists->next[*first];
    return *first != SD_NONE && list[*first].asked_ns <= request->asked_ns ? *first : SD_NONE;
}

/* Of calls that look alike, it is the one that fits most tightly around the request. */
static uint32_t likest_call(const struct sd_exchanges *exchanges, const sd_rows *calls,
                            const struct sd_exchange *request, const struct sd_map *partners)
{
    const struct sd_exchange *list = exchanges->list.at;
    SD_BISECT(first, calls->count, list[calls->at[first]].answered_ns < request->answered_ns);
    size_t end = SD_MIN(calls->count, first + MOST_CANDIDATES);
    uint32_t found = SD_NONE;
    int best = ENOUGH_LIKENESS;
    int64_t least_slack_ns = INT64_MAX;
    for (size_t i = first; i < end; i++) {
        const struct sd_exchange *call = &list[calls->at[i]];
        int64_t late_ns = call->answered_ns - request->answered_ns;
        if (best == FULL_LIKENESS && late_ns >= least_slack_ns)
            break;
        int like = likeness(exchanges, request, call, partners);
        int64_t slack_ns = late_ns + request->asked_ns - call->asked_ns;
        if (like > best || (like == best && slack_ns < least_slack_ns)) {
            best = like;
            least_slack_ns = slack_ns;
            found = calls->at[i];
        }
    }
    return found;
}

static void pair_ends(struct sd_exchanges *exchanges)
{
    struct sd_exchange *list = exchanges->list.at;
    SD_SCOPED sd_rows calls = rows_by_answer(exchanges, false),
                      requests = rows_by_answer(exchanges, true);
    SD_SCOPED_BY(sd_map_free) struct sd_map partners = {0};
    struct calls_by_socket lists = list_by_socket(exchanges, &calls);
    SD_EACH (row, requests) {
        struct sd_exchange *request = &list[*row];
        request->other = call_by_ports(list, &lists, request);
        if (request->other == SD_NONE)
            request->other = likest_call(exchanges, &calls, request, &partners);
        if (request->other == SD_NONE)
            continue;
        struct sd_exchange *call = &list[request->other];
        *sd_map_slot(&partners, request->connection, 0) = call->connection;
        call->other = *row;
        call->name = request->name = request->name ? request->name : call->name;
        call->peer = request->answer_thread;
        request->peer = call->thread;
        /* The caller saw what the server cannot: when the request was sent, and when it was over.
         */
        request->start_ns =
            request->is_timed ? SD_MAX(request->start_ns, call->asked_ns) : call->asked_ns;
        request->end_ns = SD_MIN(request->end_ns, call->end_ns);
        call->pending_ns = request->end_ns;
    }
    sd_map_free(&lists.first);
    free(lists.next);
}

/* ---- The request behind a call ---- */

struct open_request {
    uint32_t row, last_call;
    /* When it was last read or had a call answered, which may lie ahead; and on which thread. */
    int64_t resumed_ns;
    uint32_t thread;
};

/* From the least likely to the most. */
enum claim {
    NO_CLAIM,
    BUSY_ELSEWHERE,   /* other threads make its calls side by side */
    IDLE_ELSEWHERE,   /* it was handed over, or the runtime moved it */
    BUSY_HERE,        /* it makes calls side by side */
    IDLE_HERE,        /* the thread had it last, or will answer it */
    CALLED_JUST_NOW,  /* it made a call since the thread last polled */
    RESUMED_JUST_NOW, /* the thread read for it since it last polled */
};

static enum claim claim_of(const struct sd_exchange *list, const struct open_request *open,
                           const struct sd_exchange *call)
{
    if (list[open->row].end_ns < call->answered_ns || list[open->row].other == call - list)
        return NO_CLAIM;
    bool here = open->thread == call->thread;
    if (open->resumed_ns > call->start_ns) {
        const struct sd_exchange *last = &list[open->last_call];
        if (last->thread != call->thread)
            return BUSY_ELSEWHERE;
        return last->start_ns >= call->round_ns ? CALLED_JUST_NOW : BUSY_HERE;
    }
    if (here && open->resumed_ns >= call->round_ns)
        return RESUMED_JUST_NOW;
    return here || list[open->row].answer_thread == call->thread ? IDLE_HERE : IDLE_ELSEWHERE;
}

/* A loop that reads several requests at once handles the oldest first. Otherwise the latest is the
 * likeliest: the others wait for something that we cannot see. */
static struct open_request *likeliest(const struct sd_exchange *list, struct open_request *open,
                                      size_t count, const struct sd_exchange *call)
{
    struct open_request *best = NULL;
    enum claim strongest = NO_CLAIM;
    for (size_t i = count - SD_MIN(count, MOST_CANDIDATES); i < count; i++) {
        enum claim claim = claim_of(list, &open[i], call);
        bool oldest_first = claim == RESUMED_JUST_NOW || claim == IDLE_ELSEWHERE;
        if (claim > strongest || (best && claim == strongest &&
                                  (open[i].resumed_ns < best->resumed_ns) == oldest_first)) {
            strongest = claim;
            best = &open[i];
        }
    }
    return best;
}

static void find_parents(struct sd_exchange *list, const struct sd_socket_process *process)
{
    SD_SCOPED SD_VEC(struct open_request) open = {0};
    size_t swept = 0;
    for (size_t i = 0; i < process->exchanges; i++) {
        uint32_t row = (uint32_t)(process->first_exchange + i);
        struct sd_exchange *exchange = &list[row];
        if (open.count > 2 * swept) {
            SD_KEEP(each, open, list[each->row].end_ns >= sd_exchange_taken_ns(exchange));
            swept = open.count;
        }
        if (exchange->served) {
            SD_PUSH(open,
                    (struct open_request){row, SD_NONE, exchange->asked_ns, exchange->thread});
            continue;
        }
        struct open_request *parent = likeliest(list, open.at, open.count, exchange);
        if (!parent)
            continue;
        exchange->parent = parent->row;
        *(parent->last_call == SD_NONE ? &list[parent->row].first_call
                                       : &list[parent->last_call].next_call) = row;
        parent->last_call = row;
        parent->resumed_ns = SD_MAX(parent->resumed_ns, exchange->answered_ns);
        parent->thread = exchange->answer_thread;
    }
}

void sd_link_exchanges(struct sd_exchanges *exchanges)
{
    pair_ends(exchanges);
    SD_EACH (process, exchanges->processes)
        find_parents(exchanges->list.at, process);
}
