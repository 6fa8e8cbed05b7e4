#include "core/compare/node_kernel.h"
#include "core/base/parallel.h"

/* A span that is all self time is walked once, for both sums. */
enum { WHOLE, SELF, BOTH, KINDS };

struct summing {
    const struct sd_group *group;
    size_t shares, nodes;
    struct sd_kernel_time *sums; /* by share of the requests, node and kind */
};

static void sum_share(void *context, size_t share)
{
    const struct summing *all = context;
    const struct sd_group *group = all->group;
    const struct sd_spans *spans = &group->incident->spans;
    size_t end = group->requests.count * (share + 1) / all->shares;
    for (size_t i = group->requests.count * share / all->shares; i < end; i++)
        SD_EACH_SPAN (row, spans, group->requests.at[i]) {
            struct sd_kernel_time *sums =
                &all->sums[(share * all->nodes + group->node[row]) * KINDS];
            bool all_self = spans->self_ns[row] == spans->duration_ns[row];
            sd_span_kernel_time(group->incident, row, false, &sums[all_self ? BOTH : WHOLE]);
            if (!all_self)
                sd_span_kernel_time(group->incident, row, true, &sums[SELF]);
        }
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
    all.sums = SD_NEW(struct sd_kernel_time, all.shares * all.nodes * KINDS);
    sd_parallel(all.shares, sum_share, &all);
    struct sd_nodes_kernel total = {SD_NEW(struct sd_kernel_time, all.nodes),
                                    SD_NEW(struct sd_kernel_time, all.nodes)};
    for (size_t i = 0; i < all.shares * all.nodes * KINDS; i++) {
        size_t node = i / KINDS % all.nodes;
        if (i % KINDS != SELF)
            sd_kernel_time_add(&total.whole[node], &all.sums[i]);
        if (i % KINDS != WHOLE)
            sd_kernel_time_add(&total.self[node], &all.sums[i]);
        SD_FREE(all.sums[i].syscalls);
    }
    for (size_t node = 0; node < all.nodes; node++) {
        sd_sort_syscalls(&total.whole[node]);
        sd_sort_syscalls(&total.self[node]);
    }
    free(all.sums);
    return total;
}

void sd_all_nodes_kernel_free(const struct sd_comparison *comparison, struct sd_nodes_kernel *nodes)
{
    for (size_t node = 0; nodes->whole && node < comparison->tree.nodes.count; node++) {
        SD_FREE(nodes->whole[node].syscalls);
        SD_FREE(nodes->self[node].syscalls);
    }
    free(nodes->whole);
    free(nodes->self);
}
