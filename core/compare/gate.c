#include "core/compare/gate.h"
#include <math.h>
#include <string.h>

static bool is_gated(const struct sd_comparison *c, const struct sd_diff_node *node)
{
    return c->focus != SD_NONE ? node->tree_node == c->focus : node->parent == SD_NONE;
}

static bool is_on_both_sides(const struct sd_diff_node *node)
{
    return node->side[SD_A].present && node->side[SD_B].present;
}

static bool is_for(const struct sd_limit *limit, const struct sd_diff_node *node)
{
    return limit->type &&
           (!strcmp(limit->type, sd_text(node->name)) ||
            !strcmp(limit->type, sd_lasting("%s %s", sd_text(node->service), sd_text(node->name))));
}

/* The last one given for the node, else the last general one. */
static const struct sd_limit *limit_for(const sd_limits *limits, enum sd_stat stat,
                                        const struct sd_diff_node *node)
{
    const struct sd_limit *found = NULL;
    SD_EACH (limit, *limits)
        if (limit->stat == stat &&
            (limit->type ? node && is_for(limit, node) : !found || !found->type))
            found = limit;
    return found;
}

static bool exceeds(const struct sd_limit *limit, double before, double rise)
{
    return rise > limit->share * before && rise > (double)limit->floor_ns;
}

static void judge_node(const struct sd_comparison *c, const struct sd_diff_node *node,
                       const struct sd_limit *limit, sd_gate_findings *findings)
{
    const struct sd_type_verdict *type = sd_verdict_of_type(&c->judgement, node->tree_node);
    bool by_type = type && c->stat == SD_MEAN;
    struct sd_gate_finding finding = {SD_TOO_SLOW, node->name,
                                      by_type ? type->mean_ns[SD_A] : node->side[SD_A].stat,
                                      by_type ? type->mean_ns[SD_B] : node->side[SD_B].stat, limit};
    double rise = finding.after - finding.before;
    double proven = by_type ? type->proven_ns : node->status == SD_SLOWER ? rise : 0;
    if (!is_on_both_sides(node)) {
        if (node->side[SD_B].present)
            SD_PUSH(*findings, (struct sd_gate_finding){SD_NOT_JUDGED, node->name, NAN,
                                                        .after = finding.after});
        return;
    }
    finding.outcome = exceeds(limit, finding.before, proven) ? SD_TOO_SLOW : SD_NOT_JUDGED;
    if (exceeds(limit, finding.before, rise))
        SD_PUSH(*findings, finding);
}

static bool has(const sd_gate_findings *findings, enum sd_gate_outcome outcome)
{
    return SD_FIND(finding, *findings, finding->outcome == outcome);
}

/* A fault may be too thin in each type to be proven there. */
static void judge_all(const struct sd_comparison *c, const sd_limits *limits,
                      sd_gate_findings *findings)
{
    const struct sd_type_verdict *all = &c->judgement.all;
    const struct sd_limit *limit = limit_for(limits, SD_MEAN, NULL);
    if (limit && !SD_FIND(other, *limits, other->type) && c->focus == SD_NONE &&
        c->judgement.operations.types_shared && !has(findings, SD_TOO_SLOW) &&
        exceeds(limit, all->mean_ns[SD_A], all->proven_ns))
        SD_PUSH(*findings, (struct sd_gate_finding){SD_TOO_SLOW, 0, all->mean_ns[SD_A],
                                                    all->mean_ns[SD_B], limit});
}

static void judge_failures(const struct sd_comparison *c, const struct sd_type_verdict *type,
                           sd_gate_findings *findings)
{
    if (type->verdict == SD_IS_FAILING)
        SD_PUSH(*findings,
                (struct sd_gate_finding){
                    SD_FAILS_MORE, type->node == SD_NONE ? 0 : c->tree.nodes.at[type->node].name,
                    (double)type->failed[SD_A] / (double)type->requests[SD_A],
                    .after = (double)type->failed[SD_B] / (double)type->requests[SD_B]});
}

static bool can_judge(const struct sd_comparison *c, const sd_limits *limits, struct sd_error *err)
{
    if (!c->diff.group[SD_A].requests || !c->diff.group[SD_B].requests)
        return sd_fail(err, "cannot judge a group with no requests");
    if (!SD_FIND(node, c->diff.nodes, is_gated(c, node) && is_on_both_sides(node)))
        return sd_fail(err, "has nothing to judge: %s",
                       c->focus == SD_NONE ? "no request type is in both groups; see --rename"
                                           : "the --focus span is not in both groups");
    double shared = sd_shared_traffic(&c->judgement, SD_B);
    if (c->focus == SD_NONE && shared < 0.5)
        return sd_fail(
            err,
            "cannot judge: %s of B's requests are of types that A lacks; see --rename and --type",
            sd_percent(1 - shared).text);
    SD_EACH (limit, *limits)
        if (limit->type && !SD_FIND(node, c->diff.nodes, is_gated(c, node) && is_for(limit, node)))
            return sd_fail(err, "%s names no request type of these groups", limit->text);
    return true;
}

bool sd_run_gate(struct sd_comparison *c, const sd_limits *limits, sd_gate_findings *findings,
                 struct sd_error *err)
{
    c->metric = SD_DURATION;
    for (c->stat = SD_STATS; c->stat-- > 0;) {
        if (c->stat != SD_MEAN && !SD_FIND(limit, *limits, limit->stat == c->stat))
            continue;
        if (!sd_comparison_update(c, err))
            return false;
        SD_EACH (node, c->diff.nodes)
            if (is_gated(c, node) && limit_for(limits, c->stat, node))
                judge_node(c, node, limit_for(limits, c->stat, node), findings);
    }
    c->stat = SD_MEAN;
    judge_all(c, limits, findings);
    SD_EACH (type, c->judgement.types)
        judge_failures(c, type, findings);
    if (!has(findings, SD_FAILS_MORE))
        judge_failures(c, &c->judgement.all, findings);
    return has(findings, SD_TOO_SLOW) || has(findings, SD_FAILS_MORE) || can_judge(c, limits, err);
}
