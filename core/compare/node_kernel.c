#include "core/compare/node_kernel.h"

void sd_node_kernel_add(struct sd_node_kernel *sum, const struct sd_incident *incident,
                        uint32_t row, bool self_only)
{
    const struct sd_spans *spans = &incident->spans;
    int64_t *unknown = &sum->time.state_ns[SD_UNKNOWN];
    sum->calls++;
    if (incident->kernel && sd_span_kernel_time(incident, row, self_only, &sum->time))
        sum->matched++;
    else if (__builtin_add_overflow(
                 *unknown, self_only ? spans->self_ns[row] : spans->duration_ns[row], unknown))
        *unknown = INT64_MAX;
}

struct sd_node_kernel sd_node_kernel(const struct sd_comparison *comparison, enum sd_side side,
                                     uint32_t tree_node, bool self_only)
{
    struct sd_node_kernel sum = {0};
    sd_rows rows = {0};
    sd_comparison_instances(comparison, side, tree_node, &rows);
    SD_EACH (row, rows)
        sd_node_kernel_add(&sum, comparison->incident[side], *row, self_only);
    SD_FREE(rows);
    sd_sort_syscalls(&sum.time);
    return sum;
}

struct sd_node_kernel *sd_all_nodes_kernel(const struct sd_comparison *comparison,
                                           enum sd_side side, bool self_only)
{
    const struct sd_group *group = &comparison->selection[side].group;
    const struct sd_spans *spans = &group->incident->spans;
    if (!group->incident->kernel)
        return NULL;
    struct sd_node_kernel *nodes = SD_NEW(struct sd_node_kernel, comparison->tree.nodes.count);
    SD_EACH (request, group->requests) {
        uint32_t root = spans->requests.at[*request].root;
        for (uint32_t row = root; row < spans->subtree_end[root]; row++)
            sd_node_kernel_add(&nodes[group->node[row]], group->incident, row, self_only);
    }
    for (size_t node = 0; node < comparison->tree.nodes.count; node++)
        sd_sort_syscalls(&nodes[node].time);
    return nodes;
}

void sd_all_nodes_kernel_free(const struct sd_comparison *comparison, struct sd_node_kernel *nodes)
{
    for (size_t node = 0; nodes && node < comparison->tree.nodes.count; node++)
        SD_FREE(nodes[node].time.syscalls);
    free(nodes);
}

static int by_time(const void *left, const void *right, void *context)
{
    const struct sd_syscall_time *a = left, *b = right;
    (void)context;
    return a->ns != b->ns ? SD_ORDER(b->ns, a->ns) : sd_str_order(a->name, b->name);
}

void sd_sort_syscalls(struct sd_kernel_time *time)
{
    SD_SORT(time->syscalls, by_time, NULL);
}
