/* From two groups' summaries to the verdict on each node. */
#include "core/base/parallel.h"
#include "core/base/stats.h"
#include "core/compare/summary.h"
#include <math.h>

enum { NODES_A_BATCH = 256 };

struct judging {
    const struct sd_tree *tree;
    const struct sd_summary *summary;
    enum sd_metric metric;
    bool flat;
    struct sd_diff_node *nodes;
    double *order, *p_apart;
};

static const struct sd_node_summary *sum_of(const struct sd_summary *summary, uint32_t node)
{
    static const struct sd_node_summary absent;
    return node < summary->nodes.count ? &summary->nodes.at[node] : &absent;
}

static struct sd_node_side side_of(const struct judging *j, const struct sd_summary *summary,
                                   uint32_t node)
{
    const struct sd_node_summary *sum = sum_of(summary, node);
    uint64_t requests = j->flat ? summary->figures.requests
                                : sum_of(summary, j->tree->nodes.at[node].root)->present;
    struct sd_node_side side = {sum->calls,  sum->present,     requests,
                                sum->errors, sum->on_critical, {0}};
    for (int metric = 0; requests && metric < SD_METRICS; metric++)
        side.mean[metric] = sum->total[metric] / (double)requests;
    return side;
}

/* A request that lacks the node counts as 0, so that more calls are seen too. */
static struct sd_distribution distribution_of(const struct sd_summary *summary, uint32_t node,
                                              const struct sd_node_side *side)
{
    const struct sd_node_summary *sum = sum_of(summary, node);
    struct sd_distribution values = {sum->bin_count ? summary->bins.at + sum->first_bin : NULL,
                                     sum->bin_count,
                                     side->requests - SD_MIN(side->present, side->requests)};
    if (values.count && !values.bins->bin) {
        values.zeros += values.bins++->count;
        values.count--;
    }
    return values;
}

static void test_node(const struct judging *j, uint32_t index)
{
    struct sd_diff_node *node = &j->nodes[index];
    const struct sd_node_side *a = &node->side[SD_A], *b = &node->side[SD_B];
    for (int side = 0; side < SD_SIDES; side++)
        node->side[side] = side_of(j, &j->summary[side], index);
    node->p = node->share = j->p_apart[index] = NAN;
    if (!a->present || !b->present)
        return;
    struct sd_test test = sd_test_distributions(distribution_of(&j->summary[SD_A], index, a),
                                                distribution_of(&j->summary[SD_B], index, b));
    bool grew = b->mean[j->metric] > a->mean[j->metric];
    if (test.testable)
        node->p = grew ? test.p_larger : test.p_smaller;
    node->by_tail = test.tail;
    j->p_apart[index] = sd_apart_p(&test, grew ? 1 : -1);
    double calls =
        log((double)b->calls / (double)b->requests * (double)a->requests / (double)a->calls);
    if (a->mean[j->metric] > 0 && b->mean[j->metric] > 0 &&
        a->mean[j->metric] != b->mean[j->metric])
        node->by_calls = calls / log(b->mean[j->metric] / a->mean[j->metric]) > 0.5;
}

/* Calls go in the order they are made; request types and operations by their total time. */
static double order_of(const struct judging *j, uint32_t node)
{
    const struct sd_node_summary *a = sum_of(&j->summary[SD_A], node);
    const struct sd_node_summary *b = sum_of(&j->summary[SD_B], node);
    if (j->tree->nodes.at[node].parent == SD_NONE)
        return -(a->total[SD_DURATION] + b->total[SD_DURATION]);
    return (a->start_offset + b->start_offset) / (double)SD_MAX(a->calls + b->calls, 1);
}

static void test_batch(void *context, size_t batch)
{
    const struct judging *j = context;
    size_t end = SD_MIN((batch + 1) * NODES_A_BATCH, j->tree->nodes.count);
    for (uint32_t node = (uint32_t)batch * NODES_A_BATCH; node < end; node++) {
        test_node(j, node);
        j->order[node] = order_of(j, node);
    }
}

static void judge_gaps(const struct judging *j)
{
    double limit = sd_discovery_limit(j->p_apart, j->tree->nodes.count, SD_DISCOVERY_RATE);
    for (size_t i = 0; i < j->tree->nodes.count; i++) {
        struct sd_diff_node *node = &j->nodes[i];
        if (node->status == SD_SAME && j->p_apart[i] <= limit &&
            fabs(node->change) > SD_SMALLEST_CHANGE) {
            node->status = node->change > 0 ? SD_SLOWER : SD_FASTER;
            node->p = j->p_apart[i];
            node->by_tail = true;
        }
    }
}

static void share_out_change(const struct judging *j, uint32_t index)
{
    struct sd_diff_node *node = &j->nodes[index];
    const struct sd_diff_node *root = &j->nodes[j->tree->nodes.at[index].root];
    double a = j->flat ? j->summary[SD_A].figures.mean_ns : root->side[SD_A].mean[SD_DURATION];
    double b = j->flat ? j->summary[SD_B].figures.mean_ns : root->side[SD_B].mean[SD_DURATION];
    bool noise = !j->flat && j->metric == SD_DURATION && root->status == SD_SAME;
    if (!noise && a > 0 && b > 0 && fabs(b - a) > SD_SMALLEST_CHANGE * a)
        node->share =
            (node->side[SD_B].mean[SD_CRITICAL] - node->side[SD_A].mean[SD_CRITICAL]) / (b - a);
}

void sd_diff_summaries(struct sd_diff *diff, const struct sd_tree *tree,
                       const struct sd_summary summary[SD_SIDES], enum sd_metric metric, bool flat)
{
    size_t count = tree->nodes.count;
    struct judging j = {tree,
                        summary,
                        metric,
                        flat,
                        SD_NEW(struct sd_diff_node, count),
                        SD_NEW(double, count),
                        SD_NEW(double, count)};
    sd_parallel((count + NODES_A_BATCH - 1) / NODES_A_BATCH, test_batch, &j);
    sd_diff_judge(j.nodes, count, metric);
    judge_gaps(&j);
    *diff = (struct sd_diff){.nodes = diff->nodes,
                             .group = {summary[SD_A].figures, summary[SD_B].figures},
                             .metric = metric,
                             .unit = "ns",
                             .of_spans = true};
    for (uint32_t node = 0; node < count; node++) {
        const struct sd_node_side *side = j.nodes[node].side;
        share_out_change(&j, node);
        diff->untested |= side[SD_A].present && side[SD_B].present && isnan(j.nodes[node].p);
    }
    sd_diff_arrange(diff, tree, j.nodes, j.order);
    free(j.nodes);
    free(j.order);
    free(j.p_apart);
}
