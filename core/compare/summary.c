#include "core/compare/summary.h"
#include "core/base/order.h"
#include "core/base/stats.h"
#include <math.h>

/* A node's running figures for the request at hand. */
struct visit {
    uint32_t request; /* plus one */
    uint32_t covered_until;
    int64_t value;
    bool critical;
};

struct pass {
    const struct sd_spans *spans;
    const uint32_t *node, *operation;
    enum sd_metric metric;
    struct sd_node_summary *sums;
    struct visit *visits;
    sd_rows owners; /* the node of each value */
    SD_VEC(uint16_t) values;
};

static void add_request(struct pass *pass, uint32_t request)
{
    const struct sd_spans *spans = pass->spans;
    uint32_t root = spans->requests.at[request].root, end = spans->subtree_end[root];
    size_t first = pass->owners.count;
    double weight = spans->requests.at[request].weight;
    SD_RESERVE(pass->owners, end - root);
    SD_RESERVE(pass->values, end - root);
    for (uint32_t row = root; row < end; row++) {
        uint32_t node = pass->operation ? pass->operation[pass->node[row]] : pass->node[row];
        struct sd_node_summary *sum = &pass->sums[node];
        struct visit *visit = &pass->visits[node];
        if (visit->request != request + 1) {
            *visit = (struct visit){.request = request + 1};
            pass->owners.at[pass->owners.count++] = node;
        }
        int64_t times[SD_METRICS] = {row < visit->covered_until ? 0 : spans->duration_ns[row],
                                     spans->self_ns[row], spans->critical_ns[row]};
        visit->covered_until = SD_MAX(visit->covered_until, spans->subtree_end[row]);
        if (__builtin_add_overflow(visit->value, times[pass->metric], &visit->value))
            visit->value = INT64_MAX;
        visit->critical |= (spans->flags[row] & SD_SPAN_CRITICAL) != 0;
        for (int metric = 0; metric < SD_METRICS; metric++)
            sum->total[metric] += weight * (double)times[metric];
        sum->start_offset += (double)(spans->start_ns[row] - spans->start_ns[root]);
        sum->errors += spans->flags[row] & SD_SPAN_ERROR;
        sum->calls++;
    }
    for (size_t i = first; i < pass->owners.count; i++) {
        uint32_t node = pass->owners.at[i];
        pass->sums[node].present++;
        pass->sums[node].weight += weight;
        pass->sums[node].on_critical += pass->visits[node].critical;
        pass->values.at[pass->values.count++] = sd_bin_of(pass->visits[node].value);
    }
}

static void count_bins(const struct pass *pass, struct sd_summary *summary)
{
    size_t *next = SD_NEW(size_t, summary->nodes.count), placed = 0;
    uint16_t *by_node = sd_resize(NULL, pass->values.count, sizeof *by_node);
    for (size_t node = 0; node < summary->nodes.count; node++) {
        next[node] = placed;
        placed += summary->nodes.at[node].present;
    }
    for (size_t i = 0; i < pass->values.count; i++)
        by_node[next[pass->owners.at[i]]++] = pass->values.at[i];
    placed = 0;
    SD_EACH (sum, summary->nodes) {
        sum->first_bin = summary->bins.count;
        sd_bins_count(&summary->bins, by_node + placed, sum->present);
        sum->bin_count = summary->bins.count - sum->first_bin;
        placed += sum->present;
    }
    free(by_node);
    free(next);
}

bool sd_request_failed(const struct sd_spans *spans, uint32_t request)
{
    return spans->flags[spans->requests.at[request].root] & SD_SPAN_ERROR;
}

/* Requests of unequal weights have no ranks to interpolate between. */
static void weighted_quantiles(const struct sd_group *group, const double *durations, double total,
                               struct sd_group_figures *figures)
{
    size_t count = group->requests.count;
    uint32_t *order = SD_NEW(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    sd_order_by_number(order, durations, count, false);
    double below = 0;
    for (size_t i = 0; i < count; i++) {
        double duration = durations[order[i]];
        figures->p50_ns = below < 0.5 * total ? duration : figures->p50_ns;
        figures->p95_ns = below < 0.95 * total ? duration : figures->p95_ns;
        figures->p99_ns = below < 0.99 * total ? duration : figures->p99_ns;
        below += group->incident->spans.requests.at[group->requests.at[order[i]]].weight;
    }
    free(order);
}

/* Requests a second, by the gaps between their starts. A gap far beyond the usual lies between two
 * recordings. A sample of unknown share has no rate. */
static double rate_of(const struct sd_group *group, double weight)
{
    enum { LONGEST_GAP = 50 };
    const struct sd_spans *spans = &group->incident->spans;
    const uint32_t *rows = group->requests.at;
    double count = (double)group->requests.count, gaps = 0, lasted = 0;
    double whole = (double)spans->start_ns[spans->requests.at[SD_LAST(group->requests)].root] -
                   (double)spans->start_ns[spans->requests.at[rows[0]].root];
    for (size_t i = 1; i < group->requests.count; i++) {
        double gap = (double)(spans->start_ns[spans->requests.at[rows[i]].root] -
                              spans->start_ns[spans->requests.at[rows[i - 1]].root]);
        bool is_break = gap > LONGEST_GAP * whole / count && gap > whole / 4;
        gaps += !is_break;
        lasted += is_break ? 0 : gap;
    }
    if (lasted <= 0 || group->incident->capped || group->incident->aggregator ||
        group->incident->baseline_starts.count > 1)
        return NAN;
    return ldexp(weight * gaps / count, (int)spans->sampling.halvings) * 1e9 / lasted;
}

static void add_figures(const struct sd_group *group, struct sd_summary *summary)
{
    const struct sd_spans *spans = &group->incident->spans;
    size_t count = group->requests.count;
    struct sd_group_figures *figures = &summary->figures;
    *figures = (struct sd_group_figures){count, 0, NAN, NAN, NAN, NAN, NAN};
    if (!count)
        return;
    double *durations = SD_NEW(double, count), total = 0;
    bool even = true;
    for (size_t i = 0; i < count; i++) {
        const struct sd_request *request = &spans->requests.at[group->requests.at[i]];
        durations[i] = (double)spans->duration_ns[request->root];
        figures->errors += sd_request_failed(spans, group->requests.at[i]);
        summary->weight += request->weight;
        total += request->weight * durations[i];
        even &= request->weight == spans->requests.at[group->requests.at[0]].weight;
    }
    figures->mean_ns = total / summary->weight;
    figures->rate = rate_of(group, summary->weight);
    if (even) {
        figures->p50_ns = sd_select_quantile(durations, count, 0.5);
        figures->p95_ns = sd_select_quantile(durations, count, 0.95);
        figures->p99_ns = sd_select_quantile(durations, count, 0.99);
    } else {
        weighted_quantiles(group, durations, summary->weight, figures);
    }
    free(durations);
}

static bool summarise(const struct sd_group *group, const uint32_t *operation, size_t nodes,
                      enum sd_metric metric, const atomic_bool *cancel, struct sd_summary *summary)
{
    struct pass pass = {&group->incident->spans,
                        group->node,
                        operation,
                        metric,
                        .sums = SD_NEW(struct sd_node_summary, nodes),
                        .visits = SD_NEW(struct visit, nodes)};
    *summary = (struct sd_summary){.nodes = {pass.sums, nodes, nodes}};
    size_t done = 0;
    while (done < group->requests.count && !(cancel && *cancel))
        add_request(&pass, group->requests.at[done++]);
    bool whole = done == group->requests.count;
    if (whole) {
        count_bins(&pass, summary);
        add_figures(group, summary);
    }
    free(pass.visits);
    SD_FREE(pass.owners);
    SD_FREE(pass.values);
    return whole;
}

bool sd_summarise(const struct sd_group *group, const struct sd_tree *tree, enum sd_metric metric,
                  const atomic_bool *cancel, struct sd_summary *summary)
{
    return summarise(group, NULL, tree->nodes.count, metric, cancel, summary);
}

void sd_summarise_operations(const struct sd_group *group, const uint32_t *operation, size_t count,
                             enum sd_metric metric, struct sd_summary *summary)
{
    summarise(group, operation, count, metric, NULL, summary);
}

void sd_summary_free(struct sd_summary *summary)
{
    SD_FREE(summary->nodes);
    SD_FREE(summary->bins);
}
