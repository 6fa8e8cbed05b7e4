/* Kernel states and system calls, summed for the nodes of a comparison. */
#pragma once
#include "core/compare/comparison.h"
#include "core/kernel/kernel.h"

/* Divide by the node's side.requests for the mean per request. A call that joined no thread counts
 * as SD_UNKNOWN, so the states add up to the node's total. */
struct sd_node_kernel {
    struct sd_kernel_time time;
    uint64_t calls, matched;
};

void sd_node_kernel_add(struct sd_node_kernel *sum, const struct sd_incident *incident,
                        uint32_t row, bool self_only);
/* For one node; SD_FREE its time.syscalls. */
struct sd_node_kernel sd_node_kernel(const struct sd_comparison *comparison, enum sd_side side,
                                     uint32_t tree_node, bool self_only);
/* For every tree node; both NULL if the side has no kernel trace. */
struct sd_nodes_kernel {
    struct sd_node_kernel *whole, *self;
};
struct sd_nodes_kernel sd_all_nodes_kernel(const struct sd_comparison *comparison,
                                           enum sd_side side);
void sd_all_nodes_kernel_free(const struct sd_comparison *comparison,
                              struct sd_nodes_kernel *nodes);
/* Orders system calls by falling time, then by name. */
void sd_sort_syscalls(struct sd_kernel_time *time);
