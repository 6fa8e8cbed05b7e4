/* A whole process that stands still. A slow call is silent too, so the sign is in other requests:
 * calls that were sent to the process at different times all go on when the silence ends. */
#include "core/base/bisect.h"
#include "core/base/stats.h"
#include "core/cause/analysis.h"
#include "core/trace/conventions.h"

enum { FEWEST_WITNESSES = 3, WITNESSES_LOOKED_AT = 256 };

/* A start or an end of one of the service's spans. */
struct sign_of_life {
    uint32_t resource, row;
    int64_t time_ns;
    bool is_start;
};
typedef SD_VEC(struct sign_of_life) signs;

static int by_resource_and_time(const void *left, const void *right, void *context)
{
    const struct sign_of_life *a = left, *b = right;
    (void)context;
    int order = SD_ORDER(a->resource, b->resource);
    order = order ? order : SD_ORDER(a->time_ns, b->time_ns);
    return order ? order : SD_ORDER(a->row, b->row);
}

static signs signs_of(const struct sd_spans *spans, sd_str service)
{
    signs list = {0};
    for (uint32_t row = 0; row < spans->count; row++) {
        if (sd_span_service(spans, row) != service)
            continue;
        SD_PUSH(list, (struct sign_of_life){spans->resource[row], row, spans->start_ns[row], true});
        SD_PUSH(list,
                (struct sign_of_life){spans->resource[row], row, sd_span_end(spans, row), false});
    }
    SD_SORT(list, by_resource_and_time, NULL);
    return list;
}

struct silence {
    int64_t from_ns, length_ns; /* within the call */
    size_t ended_by;            /* a sign */
};

static struct silence longest_silence(const signs *list, uint32_t resource, int64_t from_ns,
                                      int64_t to_ns)
{
    struct sign_of_life start = {resource, 0, from_ns, true};
    struct silence longest = {0};
    SD_BISECT(first, list->count, by_resource_and_time(&list->at[first], &start, NULL) < 0);
    for (size_t i = first; i < SD_MIN(list->count, first + WITNESSES_LOOKED_AT) &&
                           list->at[i].resource == resource && from_ns < to_ns;
         from_ns = list->at[i++].time_ns)
        if (list->at[i].time_ns - from_ns > longest.length_ns)
            longest = (struct silence){from_ns, list->at[i].time_ns - from_ns, i};
    return longest;
}

struct inquiry {
    const struct sd_analysis *a;
    const struct sd_spans *spans;
    signs signs;
    uint32_t operation;
    double *usual_ns;         /* by node: a call's self time in A */
    struct sd_map heard;      /* witnesses, so that each counts once */
    double waiting, together; /* witnesses */
    double excess, silent;    /* the slow calls' lost time, and that of those in a silence */
    sd_numbers pauses;
};

/* Since when the process owed this sign, if it is one that a working process gives at once: the
 * start of a call that was sent to it, or the end of a step of another kind that is usually short.
 * Calls of the slow operation itself may all wait for one lock, and those to its server for that.
 */
static int64_t owed_since(const struct inquiry *q, const struct sign_of_life *sign, sd_str peer,
                          int64_t length_ns)
{
    const struct sd_spans *spans = q->spans;
    const struct sd_operations *operations = &q->a->operations;
    uint32_t row = sign->row, parent = spans->parent[row];
    if (sign->is_start)
        return parent != SD_NONE && spans->resource[parent] != sign->resource &&
                       spans->subtree_end[parent] == spans->subtree_end[row] && parent + 1 == row
                   ? spans->start_ns[parent]
                   : INT64_MAX;
    uint32_t node = q->a->group[SD_B].node[row];
    bool is_other_step = row + 1 == spans->subtree_end[row] &&
                         sd_node_at(q->a, node)->name != operations->list.at[q->operation].name &&
                         (!peer || sd_span_peer(spans, row) != peer);
    return is_other_step && q->usual_ns[node] > 0 &&
                   q->usual_ns[node] < SD_TOGETHER * (double)length_ns
               ? spans->start_ns[row]
               : INT64_MAX;
}

static void hear_witnesses(struct inquiry *q, uint32_t call, struct silence silence)
{
    const struct sign_of_life *first = &q->signs.at[silence.ended_by];
    const struct sign_of_life *end =
        q->signs.at + SD_MIN(q->signs.count, silence.ended_by + WITNESSES_LOOKED_AT);
    int64_t margin = (int64_t)(SD_TOGETHER * (double)silence.length_ns),
            longest = silence.length_ns;
    double before = q->together;
    sd_str peer = sd_span_peer(q->spans, call);
    for (const struct sign_of_life *sign = first;
         sign < end && sign->resource == first->resource &&
         sign->time_ns < first->time_ns + 2 * silence.length_ns;
         sign++) {
        if (q->spans->trace[sign->row] == q->spans->trace[call])
            continue;
        int64_t since = owed_since(q, sign, peer, silence.length_ns);
        /* A fixed delay keeps calls that were sent together together. */
        if (since > first->time_ns - margin ||
            (sign->is_start && llabs(since - silence.from_ns) < 2 * margin) ||
            !sd_map_is_new(&q->heard, sign->row, 0))
            continue;
        q->waiting++;
        q->together += sign->time_ns - first->time_ns <= margin;
        longest = SD_MAX(longest, first->time_ns - since);
    }
    if (q->together > before)
        SD_PUSH(q->pauses, (double)longest);
}

static void examine_call(struct inquiry *q, uint32_t row, bool is_gap, double usual_ns)
{
    const struct sd_spans *spans = q->spans;
    double excess = (double)spans->self_ns[row] - usual_ns;
    if (excess < 2 * usual_ns)
        return;
    struct silence silence =
        longest_silence(&q->signs, spans->resource[row + is_gap], spans->start_ns[row],
                        is_gap ? spans->start_ns[row + 1] : sd_span_end(spans, row));
    q->excess += excess;
    if ((double)silence.length_ns < SD_MOST_OF_IT * excess)
        return;
    q->silent += excess;
    hear_witnesses(q, row, silence);
}

bool sd_find_pauses(const struct sd_analysis *a, const struct sd_suspect *s, sd_str service,
                    struct sd_clue *clue)
{
    const struct sd_spans *spans = sd_side_spans(a, SD_B);
    struct inquiry q = {a, spans, signs_of(spans, service), s->change->operation,
                        .usual_ns = SD_NEW(double, a->comparison->tree.nodes.count)};
    SD_EACH (site, a->operations.sites)
        if (site->side[SD_A].calls > 0)
            q.usual_ns[site->node] = site->side[SD_A].self / site->side[SD_A].calls;
    SD_SCOPED sd_rows calls = sd_suspect_calls(a, s, SD_B);
    SD_EACH (row, calls)
        examine_call(&q, *row, sd_suspect_operation(a, s)->callee, s->change->before);
    bool found = q.pauses.count >= FEWEST_WITNESSES && q.together >= SD_MOST_OF_IT * q.waiting &&
                 q.silent >= SD_MOST_OF_IT * q.excess;
    *clue = (struct sd_clue){SD_CLUE_PAUSES, service, .a = (double)q.pauses.count,
                             .b = sd_median(q.pauses.at, q.pauses.count)};
    free(q.usual_ns);
    SD_FREE(q.signs);
    SD_FREE(q.pauses);
    sd_map_free(&q.heard);
    return found;
}
