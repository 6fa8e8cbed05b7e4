#include "report/layout/outline.h"
#include "core/base/order.h"
#include <math.h>

#define FAIR_PART 0.1
#define LEAST_SHARE_OF_ROOT 0.005

void sd_order_as_tree(const struct sd_diff *diff, sd_rows *rows)
{
    const struct sd_diff_node *nodes = diff->nodes.at;
    size_t count = diff->nodes.count;
    /* First each row's place after its parent's, then, parents first, its place in the list. */
    SD_SCOPED uint32_t *place = SD_NEW(uint32_t, count), *taken = SD_NEW(uint32_t, count + 1);
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t row = rows->at[i], parent = nodes[row].parent;
        uint32_t *among_siblings = &taken[parent == SD_NONE ? count : parent];
        place[row] = *among_siblings;
        *among_siblings += nodes[row].subtree_end - row;
    }
    for (uint32_t row = 0; row < count; row++) {
        if (nodes[row].parent != SD_NONE)
            place[row] += place[nodes[row].parent] + 1;
        rows->at[place[row]] = row;
    }
}

static double change_size(const struct sd_diff_node *node, enum sd_metric metric)
{
    return fabs(node->side[SD_B].mean[metric] - node->side[SD_A].mean[metric]);
}

bool sd_changed_more(const struct sd_diff *diff, uint32_t row, uint32_t other)
{
    const struct sd_diff_node *a = &diff->nodes.at[row], *b = &diff->nodes.at[other];
    if ((a->status == SD_SAME) != (b->status == SD_SAME))
        return a->status != SD_SAME;
    return change_size(a, diff->metric) > change_size(b, diff->metric);
}

uint32_t sd_find_operation(const struct sd_diff *diff, const struct sd_diff_node *like)
{
    uint32_t best = SD_NONE;
    for (uint32_t row = 0; row < diff->nodes.count; row++) {
        const struct sd_diff_node *node = &diff->nodes.at[row];
        if (node->service == like->service && node->name == like->name &&
            (best == SD_NONE || sd_changed_more(diff, row, best)))
            best = row;
    }
    return best;
}

bool sd_holds_change(const struct sd_diff *diff, uint32_t row)
{
    for (uint32_t below = row; below < diff->nodes.at[row].subtree_end; below++)
        if (diff->nodes.at[below].status != SD_SAME)
            return true;
    return false;
}

static double both_sides(const struct sd_diff_node *node, enum sd_metric metric)
{
    return node->side[SD_A].mean[metric] + node->side[SD_B].mean[metric];
}

bool sd_is_shadow(const struct sd_diff *diff, uint32_t row)
{
    const struct sd_diff_node *nodes = diff->nodes.at, *node = &nodes[row];
    double length = both_sides(node, SD_DURATION), beside = 0;
    if (!diff->of_spans || node->parent == SD_NONE || node->subtree_end > row + 1 ||
        length <= both_sides(&nodes[node->parent], SD_DURATION) / 2 ||
        both_sides(node, SD_CRITICAL) > FAIR_PART * length)
        return false;
    for (uint32_t at = node->parent + 1; at < nodes[node->parent].subtree_end;
         at = nodes[at].subtree_end)
        beside += nodes[at].subtree_end > at + 1 ? both_sides(&nodes[at], SD_DURATION) : 0;
    return fabs(beside - length) <= FAIR_PART * length;
}

enum sd_metric sd_own_metric(const struct sd_diff *diff)
{
    return diff->metric == SD_CRITICAL ? SD_CRITICAL : SD_SELF;
}

double sd_own_change(const struct sd_diff *diff, uint32_t row)
{
    const struct sd_node_side *side = diff->nodes.at[row].side;
    enum sd_metric metric = sd_is_shadow(diff, row) ? SD_CRITICAL : sd_own_metric(diff);
    return side[SD_B].mean[metric] - side[SD_A].mean[metric];
}

bool sd_change_is_own(const struct sd_diff *diff, uint32_t row)
{
    const struct sd_node_side *side = diff->nodes.at[row].side;
    double whole = side[SD_B].mean[diff->metric] - side[SD_A].mean[diff->metric];
    return whole == 0 || sd_own_change(diff, row) / whole >= FAIR_PART;
}

bool sd_change_matters(const struct sd_diff *diff, uint32_t row)
{
    double root = both_sides(&diff->nodes.at[sd_diff_root_of(diff, row)], SD_DURATION) / 2;
    return diff->nodes.at[row].status != SD_SAME && sd_change_is_own(diff, row) &&
           fabs(sd_own_change(diff, row)) >= LEAST_SHARE_OF_ROOT * root;
}

void sd_rank_changes(const struct sd_diff *diff, sd_rows *rows)
{
    uint32_t biggest = sd_diff_biggest_change(diff);
    SD_SCOPED sd_numbers keys = {0};
    rows->count = 0;
    for (uint32_t row = 0; row < diff->nodes.count; row++) {
        if (diff->nodes.at[row].status == SD_SAME)
            continue;
        SD_PUSH(*rows, row);
        SD_PUSH(keys, row == biggest ? INFINITY : fabs(sd_own_change(diff, row)));
    }
    sd_order_by_number(rows->at, keys.at, rows->count, true);
}

uint32_t sd_next_change(const sd_rows *changes, uint32_t row, int direction)
{
    size_t count = changes->count;
    if (!count)
        return SD_NONE;
    for (size_t i = 0; i < count; i++)
        if (changes->at[i] == row)
            return changes->at[(i + (direction > 0 ? 1 : count - 1)) % count];
    return changes->at[direction > 0 ? 0 : count - 1];
}

uint32_t sd_diff_root_of(const struct sd_diff *diff, uint32_t row)
{
    while (diff->nodes.at[row].parent != SD_NONE)
        row = diff->nodes.at[row].parent;
    return row;
}

bool sd_diff_has_several_roots(const struct sd_diff *diff)
{
    return diff->nodes.count && diff->nodes.at[0].subtree_end < diff->nodes.count;
}
