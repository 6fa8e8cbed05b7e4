#include "core/compare/gate.h"
#include "core/base/stats.h"

static bool is_gated(const struct sd_comparison *c, const struct sd_diff_node *node)
{
    return c->focus != SD_NONE ? node->tree_node == c->focus : node->parent == SD_NONE;
}

uint32_t sd_worst_regression(const struct sd_comparison *c, double share)
{
    const struct sd_diff *diff = &c->diff;
    uint32_t worst = SD_NONE, gated = 0;
    SD_EACH (node, diff->nodes)
        gated += is_gated(c, node);
    for (uint32_t row = 0; !diff->picked_slow && row < diff->nodes.count; row++) {
        const struct sd_diff_node *node = &diff->nodes.at[row];
        /* A gate below 5% asks for changes that the diff leaves grey. */
        bool significant = node->status == SD_SLOWER || node->p * gated <= SD_DISCOVERY_RATE;
        if (is_gated(c, node) && significant && node->change > share &&
            (worst == SD_NONE || node->change > diff->nodes.at[worst].change))
            worst = row;
    }
    return worst;
}
