#include "core/compare/gate.h"
#include "core/base/stats.h"
#include <math.h>

static bool is_gated(const struct sd_comparison *c, const struct sd_diff_node *node)
{
    return c->focus != SD_NONE ? node->tree_node == c->focus : node->parent == SD_NONE;
}

/* A rise from zero has no percentage, and is beyond any. */
static double rise_of(const struct sd_diff_node *node)
{
    return node->status == SD_SLOWER && isnan(node->change) ? INFINITY : node->change;
}

bool sd_gate_can_judge(const struct sd_comparison *c)
{
    SD_EACH (node, c->diff.nodes)
        if (is_gated(c, node) && node->side[SD_A].present && node->side[SD_B].present)
            return true;
    return false;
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
        if (is_gated(c, node) && significant && rise_of(node) > share &&
            (worst == SD_NONE || rise_of(node) > rise_of(&diff->nodes.at[worst])))
            worst = row;
    }
    return worst;
}
