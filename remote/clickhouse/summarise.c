#include "remote/clickhouse/summarise.h"
#include "core/base/text.h"
#include <math.h>

struct placing {
    const struct sd_table_survey *survey;
    struct sd_comparison *comparison;
    struct sd_map class_of_step;
    struct sd_map node_of_path; /* by key times SD_PATH_BASE, which children can tell */
};

static uint32_t tree_node_of(const struct placing *p, const struct sd_node_totals *node)
{
    return sd_map_get(&p->node_of_path, node->key * SD_PATH_BASE, 0);
}

/* Whether the node got its place in the tree now; its parent must have one first. */
static bool place(struct placing *p, const struct sd_node_totals *node)
{
    uint32_t parent = sd_map_get(&p->node_of_path, node->key - node->step_key, 0);
    if (node->key <= SD_UNPLACED || (node->key != node->step_key && parent == SD_NONE) ||
        tree_node_of(p, node) != SD_NONE)
        return false;
    uint32_t row = sd_map_get(&p->class_of_step, node->step_key, 0);
    const struct sd_name_class *class = row == SD_NONE ? NULL : &p->survey->classes.at[row];
    *sd_map_slot(&p->node_of_path, node->key * SD_PATH_BASE, 0) =
        sd_tree_child(&p->comparison->tree, parent, class ? class->service : 0,
                      class ? sd_naming_apply(p->comparison->naming, class->least)
                            : sd_intern_text("(names that arrived later)"));
    return true;
}

static void place_all(struct placing *p, const struct sd_totals *totals)
{
    for (uint32_t row = 0; row < p->survey->classes.count; row++) {
        const struct sd_name_class *class = &p->survey->classes.at[row];
        sd_str name = sd_naming_apply(p->comparison->naming, class->least);
        *sd_map_slot(&p->class_of_step, sd_step_key(class->service, name), 0) = row;
    }
    for (bool any = true; any;) {
        any = false;
        SD_EACH (node, totals->nodes)
            any |= place(p, node);
    }
}

static uint64_t size_of(const sd_bins *bins)
{
    uint64_t count = 0;
    SD_EACH (bin, *bins)
        count += bin->count;
    return count;
}

static struct sd_group_figures figures_of(const struct sd_totals *totals)
{
    const struct sd_node_totals *roots = sd_totals_find(totals, SD_ALL_ROOT_DURATION);
    if (!roots || !roots->bins.count)
        return (struct sd_group_figures){0, 0, NAN, NAN, NAN, NAN, NAN};
    double sum = 0;
    SD_EACH (node, totals->nodes)
        sum += node->key == node->step_key ? node->duration : 0;
    struct sd_distribution values = {roots->bins.at, roots->bins.count, 0};
    uint64_t requests = size_of(&roots->bins);
    return (struct sd_group_figures){requests,
                                     roots->errors,
                                     sum / (double)requests,
                                     sd_distribution_quantile(values, 0.5),
                                     sd_distribution_quantile(values, 0.95),
                                     sd_distribution_quantile(values, 0.99),
                                     NAN};
}

void sd_summarise_totals(const struct sd_totals *totals, const struct sd_table_survey *survey,
                         struct sd_comparison *comparison, struct sd_summary *summary)
{
    struct placing p = {.survey = survey, .comparison = comparison};
    place_all(&p, totals);
    size_t count = comparison->tree.nodes.count;
    *summary = (struct sd_summary){.figures = figures_of(totals),
                                   .nodes = {SD_NEW(struct sd_node_summary, count), count, count}};
    uint64_t unplaced = 0;
    summary->weight = (double)summary->figures.requests;
    SD_EACH (node, totals->nodes) {
        uint32_t row = tree_node_of(&p, node);
        if (row == SD_NONE) {
            unplaced += node->calls;
            continue;
        }
        summary->nodes.at[row] = (struct sd_node_summary){
            .calls = node->calls,
            .present = size_of(&node->bins),
            .weight = (double)size_of(&node->bins),
            .errors = node->errors,
            .total = {[SD_DURATION] = node->duration, [SD_SELF] = node->self},
            .start_offset = node->lag,
            .first_bin = summary->bins.count,
            .bin_count = node->bins.count};
        SD_PUSH_ALL(summary->bins, node->bins);
    }
    if (unplaced)
        sd_note(&comparison->warnings,
                "--pushdown left out %s span%s more than %u calls deep, or in a cycle of parents",
                sd_count(unplaced).text, sd_plural(unplaced), SD_DEEPEST_MERGE);
    sd_map_free(&p.class_of_step);
    sd_map_free(&p.node_of_path);
}

/* The random examples, and for a type without any, the others. */
static sd_rows fairest(const struct sd_group *examples, size_t random, size_t nodes)
{
    const struct sd_spans *spans = &examples->incident->spans;
    SD_SCOPED bool *has_random = SD_NEW(bool, nodes);
    sd_rows requests = {0};
    SD_EACH (request, examples->requests) {
        uint32_t root = spans->requests.at[*request].root;
        has_random[examples->node[root]] |= spans->trace[root] < random;
    }
    SD_EACH (request, examples->requests) {
        uint32_t root = spans->requests.at[*request].root;
        if (spans->trace[root] < random || !has_random[examples->node[root]])
            SD_PUSH(requests, *request);
    }
    return requests;
}

void sd_estimate_critical(const struct sd_group *examples, size_t random,
                          const struct sd_tree *tree, struct sd_summary *summary)
{
    size_t count = tree->nodes.count;
    struct sd_group group = {examples->incident, examples->node,
                             .requests = fairest(examples, random, count)};
    struct sd_summary sample;
    sd_summarise(&group, tree, SD_CRITICAL, NULL, &sample);
    SD_SCOPED double *weights = SD_NEW(double, count), *sums = SD_NEW(double, count);
    for (size_t node = 0; node < count; node++) {
        const double *seen = sample.nodes.at[node].total;
        weights[node] = summary->nodes.at[node].total[SD_SELF] *
                        (seen[SD_SELF] > 0 ? seen[SD_CRITICAL] / seen[SD_SELF] : 1);
        sums[tree->nodes.at[node].root] += weights[node];
    }
    for (size_t node = 0; node < count; node++) {
        uint32_t root = tree->nodes.at[node].root;
        const struct sd_node_summary *seen = &sample.nodes.at[node];
        struct sd_node_summary *sum = &summary->nodes.at[node];
        if (sums[root] > 0)
            sum->total[SD_CRITICAL] =
                summary->nodes.at[root].total[SD_DURATION] * weights[node] / sums[root];
        if (seen->present)
            sum->on_critical = sum->present * seen->on_critical / seen->present;
    }
    sd_summary_free(&sample);
    SD_FREE(group.requests);
}
