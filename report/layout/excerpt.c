#include "report/layout/excerpt.h"
#include "core/base/order.h"
#include "report/layout/outline.h"

static double total_of(const struct sd_diff *diff, const struct sd_node_side *side)
{
    return side->mean[diff->metric] * (double)SD_MAX(side->requests, 1);
}

void sd_excerpt_rows(const struct sd_diff *diff, size_t most, sd_rows *rows)
{
    SD_SCOPED bool *kept = SD_NEW(bool, diff->nodes.count);
    SD_SCOPED sd_rows wanted = {0}, by_size = {0};
    SD_SCOPED sd_numbers sizes = {0};
    SD_EACH (node, diff->nodes) {
        SD_PUSH(by_size, (uint32_t)by_size.count);
        SD_PUSH(sizes, total_of(diff, &node->side[SD_A]) + total_of(diff, &node->side[SD_B]));
    }
    sd_order_by_number(by_size.at, sizes.at, by_size.count, true);
    sd_rank_changes(diff, &wanted);
    SD_PUSH_ALL(wanted, by_size);
    SD_EACH (first, wanted)
        for (uint32_t row = *first; most && row != SD_NONE && !kept[row]; most--) {
            kept[row] = true;
            row = diff->nodes.at[row].parent;
        }
    for (uint32_t row = 0; row < diff->nodes.count; row++)
        if (kept[row])
            SD_PUSH(*rows, row);
}
