#include "core/compare/node_kernel.h"
#include "core/base/parallel.h"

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

/* A span that is all self time is walked once, for both sums. */
enum { WHOLE, SELF, BOTH, KINDS };

struct summing {
    const struct sd_group *group;
    size_t shares, nodes;
    struct sd_node_kernel *sums; /* by share of the requests, node and kind */
};

static void sum_share(void *context, size_t share)
{
    const struct summing *all = context;
    const struct sd_group *group = all->group;
    const struct sd_spans *spans = &group->incident->spans;
    size_t end = group->requests.count * (share + 1) / all->shares;
    for (size_t i = group->requests.count * share / all->shares; i < end; i++) {
        uint32_t root = spans->requests.at[group->requests.at[i]].root;
        for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
            struct sd_node_kernel *sums =
                &all->sums[(share * all->nodes + group->node[row]) * KINDS];
            bool all_self = spans->self_ns[row] == spans->duration_ns[row];
            sd_node_kernel_add(&sums[all_self ? BOTH : WHOLE], group->incident, row, false);
            if (!all_self)
                sd_node_kernel_add(&sums[SELF], group->incident, row, true);
        }
    }
}

static void add_sum(struct sd_node_kernel *sum, const struct sd_node_kernel *more)
{
    sd_kernel_time_add(&sum->time, &more->time);
    sum->calls += more->calls;
    sum->matched += more->matched;
}

struct sd_nodes_kernel sd_all_nodes_kernel(const struct sd_comparison *comparison,
                                           enum sd_side side)
{
    enum { REQUESTS_A_SHARE = 256, MOST_SHARES = 8 };
    const struct sd_group *group = &comparison->selection[side].group;
    if (!group->incident->kernel)
        return (struct sd_nodes_kernel){0};
    size_t shares = SD_MIN(group->requests.count / REQUESTS_A_SHARE + 1, MOST_SHARES);
    struct summing all = {group, SD_MIN(shares, sd_free_jobs()), comparison->tree.nodes.count,
                          NULL};
    all.sums = SD_NEW(struct sd_node_kernel, all.shares * all.nodes * KINDS);
    sd_parallel(all.shares, sum_share, &all);
    struct sd_nodes_kernel total = {SD_NEW(struct sd_node_kernel, all.nodes),
                                    SD_NEW(struct sd_node_kernel, all.nodes)};
    for (size_t i = 0; i < all.shares * all.nodes * KINDS; i++) {
        size_t node = i / KINDS % all.nodes;
        if (i % KINDS != SELF)
            add_sum(&total.whole[node], &all.sums[i]);
        if (i % KINDS != WHOLE)
            add_sum(&total.self[node], &all.sums[i]);
        SD_FREE(all.sums[i].time.syscalls);
    }
    for (size_t node = 0; node < all.nodes; node++) {
        sd_sort_syscalls(&total.whole[node].time);
        sd_sort_syscalls(&total.self[node].time);
    }
    free(all.sums);
    return total;
}

void sd_all_nodes_kernel_free(const struct sd_comparison *comparison, struct sd_nodes_kernel *nodes)
{
    for (size_t node = 0; nodes->whole && node < comparison->tree.nodes.count; node++) {
        SD_FREE(nodes->whole[node].time.syscalls);
        SD_FREE(nodes->self[node].time.syscalls);
    }
    free(nodes->whole);
    free(nodes->self);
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
