#include "core/base/stats.h"
#include "core/compare/judging.h"
#include "core/compare/tenants.h"
#include <math.h>
#include <string.h>

const char *const sd_verdict_names[] = {"same", "unproven", "faster", "slower", "failing", NULL};

static uint32_t *no_rows(size_t count)
{
    return memset(sd_resize(NULL, count + 1, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static void sum_nodes(struct sd_judging *j)
{
    j->nodes = sd_alloc(j->tree->nodes.count, sizeof *j->nodes);
    SD_EACH (site, j->out->operations.sites)
        for (int side = 0; side < SD_SIDES; side++) {
            struct sd_call_sums *sum = &j->nodes[side == SD_A ? site->node_in_a : site->node][side];
            sum->calls += site->side[side].calls;
            sum->self += site->side[side].self;
            sum->duration += site->side[side].duration;
            sum->running += site->side[side].running;
        }
}

static struct sd_type_verdict untested_type(uint32_t node)
{
    return (struct sd_type_verdict){node, .shift = {0, NAN, NAN}, .p = NAN, .failure_p = NAN};
}

/* What is counted of a type's requests, as series over all of a side's. */
struct type_counts {
    struct sd_moments presence[SD_SIDES];
    double failed[SD_SIDES]; /* weighted */
};

static void count_types(struct sd_judging *j, struct type_counts *counts)
{
    struct sd_judgement *out = j->out;
    for (int side = 0; side < SD_SIDES; side++) {
        const struct sd_spans *spans = &j->group[side]->incident->spans;
        struct sd_moments all = {0};
        SD_EACH (request, j->group[side]->requests) {
            uint32_t row = out->type_row[j->group[side]->node[spans->requests.at[*request].root]];
            struct sd_standing standing = out->operations.standing[side][*request];
            bool failed =
                sd_counts_as_failed(out, j->group[side], spans->requests.at[*request].root);
            out->types.at[row].requests[side]++;
            out->types.at[row].failed[side] += failed;
            counts[row].failed[side] += failed ? standing.weight : 0;
            sd_moments_add(&counts[row].presence[side], standing, 1);
            sd_moments_add(&all, standing, 0);
        }
        for (size_t row = 0; row < out->types.count; row++)
            sd_moments_fill(&counts[row].presence[side], &all);
    }
}

/* Samplers keep failures more often than the rest, so the counts are scaled to the true rates. */
static void test_failures(struct sd_type_verdict *type, const double rate[SD_SIDES], double level)
{
    uint64_t failed[SD_SIDES];
    for (int side = 0; side < SD_SIDES; side++)
        failed[side] = (uint64_t)llround(rate[side] * (double)type->requests[side]);
    type->failure_p =
        sd_share_p(failed[SD_A], type->requests[SD_A], failed[SD_B], type->requests[SD_B]);
    if (type->failure_p <= level && rate[SD_B] > (1 + SD_SAME_WITHIN) * rate[SD_A])
        type->verdict = SD_IS_FAILING;
}

static void test_types(struct sd_judging *j, const struct type_counts *counts)
{
    struct sd_judgement *out = j->out;
    double overall[SD_SIDES] = {0}, shared = 0;
    SD_EACH (type, out->types) {
        const struct type_counts *own = &counts[type - out->types.at];
        double level = sd_test_level((type->share[SD_A] + type->share[SD_B]) / 2, out->types.count);
        double rate[SD_SIDES];
        struct sd_estimate moved = sd_mean_shift(&own->presence[SD_A], &own->presence[SD_B], 0);
        type->presence_proven =
            (moved.error == 0 || sd_estimate_p(moved) <= level) &&
            sd_share_p(type->requests[SD_A], j->group[SD_A]->requests.count, type->requests[SD_B],
                       j->group[SD_B]->requests.count) <= level;
        if (!sd_type_is_shared(type))
            continue;
        for (int side = 0; side < SD_SIDES; side++) {
            rate[side] = own->failed[side] / j->nodes[type->node][side].calls;
            overall[side] += type->share[SD_B] * rate[side];
        }
        shared += type->share[SD_B];
        test_failures(type, rate, level);
    }
    for (int side = 0; side < SD_SIDES && shared > 0; side++)
        overall[side] /= shared;
    test_failures(&out->all, overall, SD_FALSE_ALARM_RATE / 2);
}

/* A type that only one side has is part of the mix: there is nothing to compare it with. */
static void measure_types(struct sd_judging *j)
{
    struct sd_judgement *out = j->out;
    struct sd_type_verdict *all = &out->all;
    SD_EACH (type, out->types) {
        bool counts = sd_type_is_shared(type) || !out->operations.types_shared;
        for (int side = 0; side < SD_SIDES; side++) {
            const struct sd_call_sums *sums = &j->nodes[type->node][side];
            type->share[side] = sums->calls / (double)j->group[side]->requests.count;
            type->mean_ns[side] = sums->calls > 0 ? sums->duration / sums->calls : 0;
            out->delta_ns += (side == SD_B ? 1 : -1) * type->share[side] * type->mean_ns[side];
            all->requests[side] += counts ? type->requests[side] : 0;
            all->failed[side] += counts ? type->failed[side] : 0;
            all->share[side] += counts ? type->share[side] : 0;
        }
        for (int side = 0; counts && side < SD_SIDES; side++)
            all->mean_ns[side] +=
                type->share[out->operations.types_shared ? SD_B : side] * type->mean_ns[side];
    }
    out->mix_ns = out->delta_ns - (all->mean_ns[SD_B] - all->mean_ns[SD_A]);
    for (int side = 0; side < SD_SIDES; side++)
        all->mean_ns[side] /= all->share[SD_B];
}

static void list_types(struct sd_judging *j)
{
    struct sd_judgement *out = j->out;
    for (uint32_t node = 0; node < out->node_count; node++)
        if (j->tree->nodes.at[node].parent == SD_NONE &&
            j->nodes[node][SD_A].calls + j->nodes[node][SD_B].calls > 0) {
            out->type_row[node] = (uint32_t)out->types.count;
            SD_PUSH(out->types, untested_type(node));
        }
    struct type_counts *counts = SD_NEW(struct type_counts, out->types.count);
    sd_find_refusals(j);
    count_types(j, counts);
    measure_types(j);
    test_types(j, counts);
    free(counts);
}

bool sd_is_likely_cause(const struct sd_type_verdict *type, double delta_ns)
{
    double rise = type->mean_ns[SD_B] - type->mean_ns[SD_A];
    return sd_type_has_few(type) && fabs(rise) > SD_SAME_WITHIN * type->mean_ns[SD_A] &&
           delta_ns / rise > SD_PART_OF_IT;
}

/* A type changed if its own times say so, or if what is proven within it adds up to enough. */
static void conclude_type(struct sd_type_verdict *type, double explained_ns, double sure_ns)
{
    double rise = type->mean_ns[SD_B] - type->mean_ns[SD_A];
    double least = SD_SMALLEST_CHANGE * type->mean_ns[SD_A];
    int sign = rise > 0 ? 1 : -1;
    bool by_own_test =
        type->p_sign == sign && (type->by_tail || fabs(type->shift.value) > SD_SMALLEST_CHANGE / 2);
    type->proven_ns = type->p_sign == sign ? rise : sign * SD_CLAMP(sign * sure_ns, 0, fabs(rise));
    type->sign = fabs(rise) > least && (by_own_test || sign * explained_ns > least) ? sign : 0;
    if (type->verdict == SD_IS_FAILING)
        return;
    bool ruled_out =
        fabs(rise) <= SD_SAME_WITHIN * type->mean_ns[SD_A] &&
        fabs(type->shift.value) + sd_estimate_reach(type->shift) <= log1p(SD_SAME_WITHIN);
    type->verdict = type->sign > 0   ? SD_IS_SLOWER
                    : type->sign < 0 ? SD_IS_FASTER
                    : ruled_out      ? SD_IS_SAME
                                     : SD_IS_UNPROVEN;
}

static void conclude(struct sd_judging *j)
{
    struct sd_judgement *out = j->out;
    double explained = 0, sure = 0;
    SD_EACH (type, out->types) {
        double own = out->proofs[type->node].ns[SD_DURATION];
        const struct sd_change *chief = out->proofs[type->node].change;
        double at_least = chief ? own * fmax(1 - chief->reach_ns / fabs(chief->overall_ns), 0) : 0;
        type->verdict = sd_type_is_shared(type) ? type->verdict : SD_IS_UNPROVEN;
        if (sd_type_is_shared(type))
            conclude_type(type, own, at_least);
        explained += own * type->share[SD_B] / out->all.share[SD_B];
        sure += at_least * type->share[SD_B] / out->all.share[SD_B];
    }
    conclude_type(&out->all, explained, sure);
    out->verdict = out->all.verdict;
    SD_EACH (type, out->types)
        if (type->verdict > SD_IS_UNPROVEN)
            out->verdict = SD_MAX(out->verdict, type->verdict);
    /* A part may be surely slower while the whole drowns in the noise of the others. */
    SD_EACH (change, out->changes)
        if (change->proven && change->matters && change->sign > 0 && out->verdict < SD_IS_FASTER)
            out->verdict = SD_IS_SLOWER;
    if (out->verdict == SD_IS_SAME && sd_shared_traffic(out, SD_B) < 0.5)
        out->verdict = SD_IS_UNPROVEN;
}

static void judge_as_weighed(const struct sd_group *const group[SD_SIDES],
                             const struct sd_tree *tree, struct sd_judgement *out)
{
    size_t count = tree->nodes.count;
    struct sd_judging j = {group, tree, out, NULL};
    *out = (struct sd_judgement){SD_IS_UNPROVEN,
                                 .all = untested_type(SD_NONE),
                                 .node_count = count,
                                 .type_row = no_rows(count),
                                 .count_change = no_rows(count),
                                 .overlap_change = no_rows(count),
                                 .proofs = SD_NEW(struct sd_node_proof, count)};
    sd_operations_gather(group, tree, &out->operations);
    out->site_change = no_rows(out->operations.sites.count);
    if (!group[SD_A]->requests.count || !group[SD_B]->requests.count)
        return;
    static void (*const steps[])(struct sd_judging *) = {
        sum_nodes, list_types, sd_test_times, sd_test_calls, sd_share_out_change, conclude};
    for (size_t i = 0; i < SD_LENGTH(steps) && !sd_group_is_cancelled(group[SD_A]); i++)
        steps[i](&j);
    free(j.nodes);
}

static bool is_a_change_in_time(const struct sd_judgement *judgement)
{
    return judgement->verdict == SD_IS_SLOWER || judgement->verdict == SD_IS_FASTER;
}

/* If other tenants are asking, and each is served as before, only the mix has changed. So it is
 * if requests that used to fail at once now get their answer. */
void sd_judge(const struct sd_group *const group[SD_SIDES], const struct sd_tree *tree,
              struct sd_judgement *judgement)
{
    judge_as_weighed(group, tree, judgement);
    sd_str key = 0;
    float *factor = is_a_change_in_time(judgement) ? sd_weigh_by_tenant(group, &key) : NULL;
    const struct sd_type_verdict *all = &judgement->all;
    if (!factor && judgement->verdict == SD_IS_SLOWER &&
        all->failed[SD_A] * all->requests[SD_B] > all->failed[SD_B] * all->requests[SD_A])
        factor = sd_weigh_by(group, key = sd_outcome_key());
    if (!factor)
        return;
    struct sd_group alike = *group[SD_A];
    struct sd_judgement second;
    alike.factor = factor;
    judge_as_weighed((const struct sd_group *[]){&alike, group[SD_B]}, tree, &second);
    free(factor);
    double rise = judgement->all.mean_ns[SD_B] - judgement->all.mean_ns[SD_A];
    double left = second.all.mean_ns[SD_B] - second.all.mean_ns[SD_A];
    if (fabs(left) > (1 - SD_MOST_OF_IT) * fabs(rise)) {
        sd_judgement_free(&second);
        return;
    }
    second.mix_key = key;
    second.mix_ns += judgement->delta_ns - second.delta_ns;
    second.delta_ns = judgement->delta_ns;
    sd_judgement_free(judgement);
    *judgement = second;
}

static void adopt_type(struct sd_type_verdict *type, const struct sd_diff_node *node, size_t types)
{
    double rate[SD_SIDES];
    for (int side = 0; side < SD_SIDES; side++) {
        type->requests[side] = node->side[side].present;
        type->failed[side] = node->side[side].errors;
        type->mean_ns[side] = node->side[side].mean[SD_DURATION];
        rate[side] = (double)type->failed[side] / (double)type->requests[side];
    }
    type->sign = node->status == SD_SLOWER ? 1 : node->status == SD_FASTER ? -1 : 0;
    type->proven_ns = type->sign ? type->mean_ns[SD_B] - type->mean_ns[SD_A] : 0;
    type->verdict = type->sign > 0   ? SD_IS_SLOWER
                    : type->sign < 0 ? SD_IS_FASTER
                    : node->unproven ? SD_IS_UNPROVEN
                                     : SD_IS_SAME;
    test_failures(type, rate, SD_FALSE_ALARM_RATE / (double)types);
}

void sd_adopt_whole_counts(struct sd_judgement *judgement, const struct sd_diff *diff)
{
    for (uint32_t row = 0; row < diff->nodes.count; row = diff->nodes.at[row].subtree_end) {
        const struct sd_type_verdict *type =
            sd_verdict_of_type(judgement, diff->nodes.at[row].tree_node);
        if (!type || !sd_type_is_shared(type))
            continue;
        adopt_type(&judgement->types.at[type - judgement->types.at], &diff->nodes.at[row],
                   judgement->types.count);
        if (type->verdict > SD_IS_UNPROVEN)
            judgement->verdict = SD_MAX(judgement->verdict, type->verdict);
        if (!judgement->all.sign &&
            type->sign * (judgement->all.mean_ns[SD_B] - judgement->all.mean_ns[SD_A]) > 0)
            judgement->all.sign = type->sign;
    }
    judgement->all.proven_ns = 0;
}

void sd_judgement_free(struct sd_judgement *judgement)
{
    sd_operations_free(&judgement->operations);
    SD_FREE(judgement->types);
    SD_FREE(judgement->changes);
    free(judgement->type_row);
    free(judgement->site_change);
    free(judgement->count_change);
    free(judgement->overlap_change);
    free(judgement->proofs);
    *judgement = (struct sd_judgement){0};
}

const struct sd_type_verdict *sd_verdict_of_type(const struct sd_judgement *judgement,
                                                 uint32_t node)
{
    uint32_t row = node < judgement->node_count ? judgement->type_row[node] : SD_NONE;
    return row == SD_NONE ? NULL : &judgement->types.at[row];
}

double sd_shared_traffic(const struct sd_judgement *judgement, enum sd_side side)
{
    return judgement->operations.types_shared ? judgement->all.share[side] : 0;
}
