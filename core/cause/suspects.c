/* The judgement's changes, as suspects with examples. */
#include "core/cause/analysis.h"
#include "core/compare/operation_text.h"
#include "core/trace/conventions.h"
#include <math.h>

enum { EXAMPLES = 3, MOST_SUSPECTS = 1000, MOST_SEARCHED_FOR = 48, MOST_CALLS = 4000 };

sd_str sd_place(sd_str service, sd_str name)
{
    SD_SCOPED char *text = sd_operation_text(service, name);
    return sd_intern_text(text);
}

static int by_falling_excess(const void *left, const void *right, void *context)
{
    const struct sd_visit *a = left, *b = right;
    (void)context;
    return a->excess != b->excess ? SD_ORDER(b->excess, a->excess) : SD_ORDER(a->row, b->row);
}

/* The typical one has half of the growth in calls that grew more, and half in those that grew less.
 */
static void pick_typical(sd_visits *visits, sd_rows *examples)
{
    double total = 0, passed = 0;
    size_t typical = 0;
    SD_EACH (visit, *visits)
        total += fmax(visit->excess, 0);
    SD_SORT(*visits, by_falling_excess, NULL);
    while (typical + 1 < visits->count && (passed += visits->at[typical].excess) < total / 2)
        typical++;
    for (size_t i = 0; i < SD_MIN(visits->count, EXAMPLES); i++)
        SD_PUSH(*examples, visits->at[i <= typical ? typical - i : i].row);
    SD_FREE(*visits);
}

static void pick_by_time(const struct sd_analysis *a, uint32_t operation, uint32_t type,
                         sd_rows *examples)
{
    sd_visits visits = {0};
    SD_EACH (visit, a->operations.list.at[operation].visits[SD_B])
        if (type == SD_NONE || sd_node_at(a, a->group[SD_B].node[visit->row])->root == type)
            SD_PUSH(visits, *visit);
    pick_typical(&visits, examples);
}

/* The requests with more of a node's calls than A's have, or with any if their number is as before.
 */
static void pick_by_count(const struct sd_analysis *a, const struct sd_change *change,
                          sd_rows *examples)
{
    const struct sd_group *group = &a->group[SD_B];
    const struct sd_spans *spans = &group->incident->spans;
    const struct sd_tree_node *named = sd_node_at(a, change->node);
    sd_visits visits = {0};
    SD_EACH (request, group->requests) {
        uint32_t root = spans->requests.at[*request].root;
        struct sd_visit visit = {*request, SD_NONE};
        if (group->node[root] != named->root)
            continue;
        for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
            visit.row = group->node[row] == change->node ? SD_MIN(visit.row, row) : visit.row;
            visit.excess += (float)(group->node[row] == change->node);
            if (group->node[row] == named->parent && change->kind == SD_CALL_COUNT)
                visit.excess -= (float)change->before;
        }
        if (visit.row != SD_NONE)
            SD_PUSH(visits, visit);
    }
    pick_typical(&visits, examples);
}

static struct sd_suspect suspect_of(const struct sd_analysis *a, const struct sd_change *change)
{
    const struct sd_tree_node *named = sd_node_at(a, change->node);
    struct sd_suspect s = {
        .cause = {named->service, named->name, change->node, .places = 1,
                  .overall_ns = change->overall_ns},
        .change = change,
        .type = change->type,
        .growth = change->before > 0 ? change->after / change->before - 1 : INFINITY,
        .reach_ns = change->reach_ns,
    };
    struct sd_clue clue = {SD_CLUE_SELF_TIME, .a = change->before, .b = change->after,
                           .p = change->proven ? change->p : NAN, .by_tail = change->by_tail};
    if (change->kind == SD_OWN_TIME) {
        clue.object = a->operations.list.at[change->operation].callee;
    } else {
        const struct sd_tree_node *caller = sd_node_at(a, named->parent);
        clue.kind = change->kind == SD_CALL_OVERLAP ? SD_CLUE_OVERLAP : SD_CLUE_CALLS;
        clue.subject = sd_place(caller->service, caller->name);
        s.cause.kind = change->kind == SD_CALL_OVERLAP ? SD_CAUSE_PARALLELISM
                       : change->before > 0            ? SD_CAUSE_MORE_CALLS
                                                       : SD_CAUSE_NEW_CALL;
    }
    SD_PUSH(s.cause.clues, clue);
    if (change->sign > 0 && change->kind == SD_OWN_TIME)
        pick_by_time(a, change->operation, change->type, &s.cause.examples);
    else if (change->sign > 0)
        pick_by_count(a, change, &s.cause.examples);
    if (s.cause.examples.count && !clue.object)
        s.peer = sd_span_peer(sd_side_spans(a, SD_B), s.cause.examples.at[0]);
    return s;
}

static int by_falling_size(const void *left, const void *right, void *context)
{
    const struct sd_change *changes = context;
    const struct sd_change *a = &changes[*(const uint32_t *)left];
    const struct sd_change *b = &changes[*(const uint32_t *)right];
    int order = SD_ORDER(fabs(b->overall_ns), fabs(a->overall_ns));
    order = order ? order : SD_ORDER(fabs(b->self_ns), fabs(a->self_ns));
    return order ? order : SD_ORDER(a, b);
}

void sd_list_suspects(struct sd_analysis *a)
{
    const struct sd_judgement *judgement = a->judgement;
    SD_SCOPED sd_rows order = {0};
    SD_EACH (change, judgement->changes)
        if (change->matters && (change->proven || judgement->verdict == SD_IS_UNPROVEN))
            SD_PUSH(order, (uint32_t)(change - judgement->changes.at));
    SD_SORT(order, by_falling_size, judgement->changes.at);
    /* Changes in calls, kernel states and samples each take a search through all the spans. */
    const struct sd_incident *b = a->group[SD_B].incident;
    for (size_t i = 0; i < SD_MIN(order.count, MOST_SUSPECTS) && !a->comparison->cancel; i++) {
        const struct sd_change *change = &judgement->changes.at[order.at[i]];
        if (i < MOST_SEARCHED_FOR || (change->kind == SD_OWN_TIME && !b->kernel && !b->profiles))
            SD_PUSH(a->suspects, suspect_of(a, change));
    }
}

static bool is_about(const struct sd_analysis *a, const struct sd_suspect *s, int side,
                     uint32_t row)
{
    if (!sd_suspect_operation(a, s))
        return a->group[side].node[row] == s->cause.tree_node;
    return a->judgement->site_change[a->operations.site[side][row]] ==
           (uint32_t)(s->change - a->judgement->changes.at);
}

sd_rows sd_suspect_calls(const struct sd_analysis *a, const struct sd_suspect *s, int side)
{
    const struct sd_spans *spans = sd_side_spans(a, side);
    sd_rows rows = {0};
    SD_EACH (request, a->group[side].requests) {
        uint32_t root = spans->requests.at[*request].root;
        if (s->change && s->change->type != SD_NONE && a->group[side].node[root] != s->change->type)
            continue;
        for (uint32_t row = root; row < spans->subtree_end[root]; row++)
            if (is_about(a, s, side, row))
                SD_PUSH(rows, row);
    }
    size_t step = rows.count / MOST_CALLS + 1;
    SD_KEEP(row, rows, sd_mix((uint64_t)(row - rows.at)) % step == 0);
    return rows;
}

void sd_absorb(struct sd_suspect *into, struct sd_suspect *other, bool same_place)
{
    struct sd_cause *sum = &into->cause, *part = &other->cause;
    sum->overall_ns += part->overall_ns;
    /* One fault's parts rise and fall together, so their intervals add up. */
    into->reach_ns += isnan(other->reach_ns) ? fabs(part->overall_ns) : other->reach_ns;
    sum->places += same_place ? 0 : part->places;
    SD_EACH (clue, part->clues) {
        SD_PUSH(sum->clues, *clue);
        if (!clue->place &&
            (sd_is_kernel_clue(clue) || part->name != sum->name || part->service != sum->service))
            SD_LAST(sum->clues).place = sd_place(part->service, part->name);
    }
    into->type = into->type == other->type ? into->type : SD_NONE;
    other->absorbed = true;
}
