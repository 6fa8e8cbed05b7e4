/* Calls that are new, gone, made more or less often by their caller, or no longer side by side. */
#include "core/base/parallel.h"
#include "core/base/stats.h"
#include "core/compare/judging.h"
#include <math.h>

/* Counts follow the data that requests ask for, which wanders more than code's speed does. */
#define COUNT_DRIFT (2 * SD_LEAST_DRIFT)

/* A figure of a node in each request: its calls for each of its caller's, or its running siblings.
 */
struct figure {
    struct sd_moments series[SD_SIDES];
    uint64_t above[SD_SIDES]; /* requests in which it is above the middle of the two means */
    double mean[SD_SIDES];
};

struct node_calls {
    double children_running[SD_SIDES];
    struct figure *count, *overlap;
    struct figure *as_caller; /* only its requests count, for those of its children that lack one */
};

struct counting {
    struct sd_judging *j;
    struct node_calls *nodes;
    struct sd_map totals; /* by type, service and name, into `gained` */
    sd_numbers gained;    /* calls for each request */
    size_t tests;
};

static void add_value(struct figure *figure, int side, struct sd_standing standing, double value)
{
    if (!figure)
        return;
    sd_moments_add(&figure->series[side], standing, value);
    figure->above[side] += value > (figure->mean[SD_A] + figure->mean[SD_B]) / 2;
}

static void count_side(void *context, size_t index)
{
    const struct counting *c = context;
    int side = (int)index;
    const struct sd_group *group = c->j->group[side];
    const struct sd_spans *spans = &group->incident->spans;
    SD_SCOPED struct {
        uint32_t calls, running;
    } *in_request = sd_alloc(c->j->tree->nodes.count, sizeof *in_request);
    SD_SCOPED sd_rows touched = {0};
    SD_EACH (request, group->requests) {
        if (sd_group_is_cancelled(group))
            return;
        struct sd_standing standing = c->j->out->operations.standing[side][*request];
        touched.count = 0;
        SD_EACH_SPAN (row, spans, *request) {
            uint32_t node = group->node[row];
            if (!c->nodes[node].count && !c->nodes[node].overlap && !c->nodes[node].as_caller)
                continue;
            if (!in_request[node].calls++)
                SD_PUSH(touched, node);
            in_request[node].running += spans->running[row];
        }
        SD_EACH (node, touched) {
            const struct node_calls *figures = &c->nodes[*node];
            double calls = in_request[*node].calls;
            add_value(figures->as_caller, side, standing, 0);
            add_value(figures->overlap, side, standing, in_request[*node].running / calls);
            if (figures->count)
                add_value(figures->count, side, standing,
                          calls / in_request[c->j->tree->nodes.at[*node].parent].calls);
        }
        SD_EACH (node, touched)
            in_request[*node].calls = in_request[*node].running = 0;
    }
}

static struct figure *new_figure(double a, double b)
{
    struct figure *figure = SD_NEW(struct figure, 1);
    figure->mean[SD_A] = a;
    figure->mean[SD_B] = b;
    return figure;
}

static double *gained_by(struct counting *c, uint32_t node)
{
    const struct sd_tree_node *named = &c->j->tree->nodes.at[node];
    return SD_ITEM_OF(c->gained, &c->totals, named->root,
                      (uint64_t)named->service << 32 | named->name, 0);
}

/* When calls that run side by side begin in another order, one finds under way what another lost.
 */
static bool only_changes_order(const struct counting *c, uint32_t node, uint32_t parent)
{
    double own = 0, all = 0;
    for (int side = 0; side < SD_SIDES; side++) {
        double weight = (side == SD_B ? 1 : -1) / c->j->nodes[parent][side].calls;
        own += weight * c->j->nodes[node][side].running;
        all += weight * c->nodes[parent].children_running[side];
    }
    return fabs(all) < fabs(own) / 2;
}

static void choose_candidates(struct counting *c)
{
    const struct sd_judging *j = c->j;
    for (uint32_t index = 0; index < j->tree->nodes.count; index++) {
        uint32_t parent = j->tree->nodes.at[index].parent;
        for (int side = 0; parent != SD_NONE && side < SD_SIDES; side++)
            c->nodes[parent].children_running[side] += j->nodes[index][side].running;
    }
    for (uint32_t index = 0; index < j->tree->nodes.count; index++) {
        const struct sd_call_sums *own = j->nodes[index];
        uint32_t parent = j->tree->nodes.at[index].parent;
        if (parent == SD_NONE || j->nodes[parent][SD_A].calls == 0 ||
            j->nodes[parent][SD_B].calls == 0 || own[SD_A].calls + own[SD_B].calls == 0)
            continue;
        struct node_calls *node = &c->nodes[index];
        double a = own[SD_A].calls / j->nodes[parent][SD_A].calls;
        double b = own[SD_B].calls / j->nodes[parent][SD_B].calls;
        c->tests++;
        /* A call that is made once or twice in all proves nothing, and names may be countless. */
        bool rare = fmax(a, b) * SD_FEW_REQUESTS < 1 && own[SD_A].calls + own[SD_B].calls < 3;
        if (fabs(b - a) > SD_SMALLEST_CHANGE * a && !rare) {
            node->count = new_figure(a, b);
            if (!c->nodes[parent].as_caller)
                c->nodes[parent].as_caller = new_figure(0, 0);
        }
        if (own[SD_A].calls > 0 && own[SD_B].calls > 0) {
            a = own[SD_A].running / own[SD_A].calls;
            b = own[SD_B].running / own[SD_B].calls;
            if (fabs(log((1 + b) / (1 + a))) > log(1.25) && !only_changes_order(c, index, parent))
                node->overlap = new_figure(a, b);
        }
    }
    for (uint32_t index = 0; index < j->tree->nodes.count; index++)
        for (int side = 0; side < SD_SIDES; side++)
            if (j->nodes[index][side].calls > 0)
                *gained_by(c, index) += (side == SD_B ? 1 : -1) * j->nodes[index][side].calls /
                                        j->nodes[j->tree->nodes.at[index].root][side].calls;
}

/* A few equal counts scatter by nothing, so they must also pass Fisher's test. */
static struct sd_change test_figure(const struct counting *c, uint32_t index,
                                    const struct figure *figure, enum sd_change_kind kind)
{
    const struct sd_moments *a = &figure->series[SD_A], *b = &figure->series[SD_B];
    const struct sd_call_sums *own = c->j->nodes[index];
    double drift =
        fmax(COUNT_DRIFT, c->j->out->drift) * fmin(figure->mean[SD_A], figure->mean[SD_B]);
    struct sd_estimate shift = sd_mean_shift(a, b, drift);
    struct sd_change change = {kind,
                               SD_NONE,
                               index,
                               c->j->tree->nodes.at[index].root,
                               .before = figure->mean[SD_A],
                               .after = figure->mean[SD_B]};
    change.sign = (change.after > change.before) == (kind == SD_CALL_COUNT) ? 1 : -1;
    change.p = shift.error == 0 ? 0 : sd_estimate_p(shift);
    if (!isnan(change.p))
        change.p = fmax(change.p, sd_share_p(figure->above[SD_A], (uint64_t)a->count,
                                             figure->above[SD_B], (uint64_t)b->count));
    double time = c->j->out->all.mean_ns[SD_A] * (double)c->j->group[SD_A]->requests.count +
                  c->j->out->all.mean_ns[SD_B] * (double)c->j->group[SD_B]->requests.count;
    double share = (own[SD_A].self + own[SD_B].self) / fmax(time, 1);
    change.proven = shift.value * (change.after - change.before) > 0 &&
                    change.p <= sd_test_level(fmin(share, 1), c->tests);
    /* For now as a part of the change; the accounts make a time of it. */
    change.reach_ns = !change.proven
                          ? NAN
                          : hypot(shift.error == 0 ? 0 : sd_estimate_reach(shift) / shift.value,
                                  2 * c->j->out->drift);
    return change;
}

static void test_count(struct counting *c, uint32_t index)
{
    const struct sd_judging *j = c->j;
    const struct sd_tree_node *named = &j->tree->nodes.at[index];
    const struct sd_call_sums *own = j->nodes[index];
    struct figure *figure = c->nodes[index].count;
    for (int side = 0; side < SD_SIDES; side++)
        sd_moments_fill(&figure->series[side], &c->nodes[named->parent].as_caller->series[side]);
    struct sd_change change = test_figure(c, index, figure, SD_CALL_COUNT);
    const struct sd_call_sums *priced = &own[own[SD_A].calls > 0 ? SD_A : SD_B];
    double extra = (change.after - change.before) * j->nodes[named->parent][SD_B].calls /
                   j->nodes[named->root][SD_B].calls;
    double delta = extra * priced->duration / priced->calls;
    const struct sd_type_verdict *type = sd_type_at(j, index);
    /* Calls that only moved to another caller cost nothing. */
    change.matters = *gained_by(c, index) / extra > 0.5 &&
                     fabs(delta) > SD_NOTABLE_PART * fmin(type->mean_ns[SD_A], type->mean_ns[SD_B]);
    if (change.proven || (change.matters && sd_is_likely_cause(type, delta))) {
        j->out->count_change[index] = (uint32_t)j->out->changes.count;
        SD_PUSH(j->out->changes, change);
    }
}

/* A caller has one such change: that of the node with most time. */
static void test_overlap(struct counting *c, uint32_t index)
{
    const struct sd_judging *j = c->j;
    struct sd_change change = test_figure(c, index, c->nodes[index].overlap, SD_CALL_OVERLAP);
    uint32_t *slot = &j->out->overlap_change[j->tree->nodes.at[index].parent];
    change.matters = true;
    if (!change.proven && !sd_type_has_few(sd_type_at(j, index)))
        return;
    if (*slot == SD_NONE) {
        *slot = (uint32_t)j->out->changes.count;
        SD_PUSH(j->out->changes, change);
    } else if (j->nodes[index][SD_B].duration >
               j->nodes[j->out->changes.at[*slot].node][SD_B].duration) {
        j->out->changes.at[*slot] = change;
    }
}

/* What a caller's calls that came and went take, for each of its own. */
struct turnover {
    double added, gone;
    bool only_telemetry;
};

/* A span that is no longer recorded turns into its caller's self time, and a renamed one into a new
 * span of the same length. Neither makes anything slower. */
static void set_telemetry_aside(struct sd_judging *j)
{
    struct turnover *turnover = SD_NEW(struct turnover, j->tree->nodes.count);
    SD_EACH (change, j->out->changes) {
        uint32_t parent = j->tree->nodes.at[change->node].parent;
        int side = change->sign > 0 ? SD_B : SD_A;
        if (change->kind == SD_CALL_COUNT && j->nodes[change->node][!side].calls == 0)
            *(side == SD_B ? &turnover[parent].added : &turnover[parent].gone) +=
                j->nodes[change->node][side].duration / j->nodes[parent][side].calls;
    }
    for (uint32_t node = 0; node < j->tree->nodes.count; node++) {
        const struct sd_call_sums *a = &j->nodes[node][SD_A], *b = &j->nodes[node][SD_B];
        struct turnover *t = &turnover[node];
        double size = fmax(t->added, t->gone), slack = SD_SAME_WITHIN * 2 * size;
        t->only_telemetry =
            size > 0 && fabs(b->self / b->calls - a->self / a->calls + t->added - t->gone) < slack;
    }
    SD_EACH (change, j->out->changes) {
        const struct sd_call_sums *own = j->nodes[change->node];
        if (change->kind == SD_OWN_TIME)
            change->only_telemetry = turnover[change->node].only_telemetry;
        else if (change->kind == SD_CALL_COUNT && (own[SD_A].calls == 0 || own[SD_B].calls == 0))
            change->only_telemetry =
                turnover[j->tree->nodes.at[change->node].parent].only_telemetry;
        change->matters &= !change->only_telemetry;
    }
    free(turnover);
}

void sd_test_calls(struct sd_judging *j)
{
    size_t count = j->tree->nodes.count;
    struct counting c = {j, SD_NEW(struct node_calls, count)};
    bool any = false;
    choose_candidates(&c);
    for (size_t i = 0; i < count; i++)
        any |= c.nodes[i].count || c.nodes[i].overlap;
    if (any)
        sd_parallel(SD_SIDES, count_side, &c);
    for (uint32_t i = 0; i < count; i++) {
        if (c.nodes[i].count)
            test_count(&c, i);
        if (c.nodes[i].overlap && j->out->count_change[i] == SD_NONE)
            test_overlap(&c, i);
    }
    set_telemetry_aside(j);
    for (size_t i = 0; i < count; i++) {
        free(c.nodes[i].count);
        free(c.nodes[i].overlap);
        free(c.nodes[i].as_caller);
    }
    free(c.nodes);
    sd_map_free(&c.totals);
    SD_FREE(c.gained);
}
