#include "core/profile/flat.h"
#include "core/base/pattern.h"
#include "core/profile/noise.h"
#include <math.h>

static bool is_estimated(const struct sd_stacks *stacks, enum sd_side side)
{
    return stacks->group[side].profile && stacks->group[side].profile->functions.count;
}

/* The sides whose figures come from real stacks. */
static bool has_stacks(const struct sd_stacks *stacks, enum sd_side side)
{
    return stacks->group[side].profile && !is_estimated(stacks, side);
}

static bool is_process(const struct sd_stacks *stacks, const struct sd_diff_node *node)
{
    return stacks->tree.nodes.at[node->tree_node].service != 0;
}

/* As measured: summed again, since undoing the diff's scale would round. */
static double *measured_totals(const struct sd_stacks *stacks, enum sd_side side)
{
    double *total = SD_NEW(double, stacks->tree.nodes.count);
    for (size_t node = stacks->tree.nodes.count; has_stacks(stacks, side) && node--;) {
        total[node] += stacks->self[side][node].weight;
        if (stacks->tree.nodes.at[node].parent != SD_NONE)
            total[stacks->tree.nodes.at[node].parent] += total[node];
    }
    return total;
}

/* Under recursion only the outermost of equal frames counts. In pre-order, that is one which lies
 * beyond the subtree of the last that counted. */
static bool is_outermost(sd_rows *counted_until, uint32_t key, uint32_t row, uint32_t subtree_end)
{
    while (counted_until->count <= key)
        SD_PUSH(*counted_until, 0);
    if (row < counted_until->at[key])
        return false;
    counted_until->at[key] = subtree_end;
    return true;
}

static uint32_t function_row(struct sd_stacks *stacks, struct sd_map *rows, sd_str name)
{
    return SD_ROW_OF(stacks->functions, rows, name, 0, (struct sd_function){.name = name});
}

static void add_stacks(struct sd_stacks *stacks, enum sd_side side, struct sd_map *rows)
{
    SD_SCOPED double *total = measured_totals(stacks, side);
    SD_SCOPED sd_rows counted_until = {0};
    for (uint32_t row = 0; row < stacks->top_down.nodes.count; row++) {
        const struct sd_diff_node *node = &stacks->top_down.nodes.at[row];
        if (is_process(stacks, node) || !node->side[side].present)
            continue;
        uint32_t function = function_row(stacks, rows, node->name);
        struct sd_function_side *figures = &stacks->functions.at[function].side[side];
        figures->self += stacks->self[side][node->tree_node].weight;
        if (is_outermost(&counted_until, function, row, node->subtree_end))
            figures->total += total[node->tree_node];
    }
}

static void add_counted(struct sd_stacks *stacks, enum sd_side side, struct sd_map *rows)
{
    SD_EACH (counted, stacks->group[side].profile->functions) {
        uint32_t function = function_row(stacks, rows, counted->name);
        struct sd_function_side *figures = &stacks->functions.at[function].side[side];
        figures->self += counted->self;
        figures->total += counted->total;
        figures->calls += counted->calls;
    }
}

static void judge_self(struct sd_stacks *stacks)
{
    SD_SCOPED struct sd_diff_node *nodes = SD_NEW(struct sd_diff_node, stacks->functions.count);
    for (size_t i = 0; i < stacks->functions.count; i++)
        for (enum sd_side side = SD_A; side < SD_SIDES; side++) {
            double self = stacks->functions.at[i].side[side].self;
            nodes[i].side[side].mean[SD_DURATION] = side == SD_B ? self * stacks->scale : self;
            nodes[i].side[side].present = self > 0;
            nodes[i].side[side].requests = 1;
        }
    sd_stacks_judge(stacks, nodes, stacks->functions.count);
    for (size_t i = 0; i < stacks->functions.count; i++) {
        stacks->functions.at[i].status = nodes[i].status;
        stacks->functions.at[i].change = nodes[i].change;
    }
}

static double importance(const struct sd_function *function, double scale)
{
    double a = function->side[SD_A].self, b = function->side[SD_B].self * scale;
    return function->status == SD_SAME ? SD_MAX(a, b) : fabs(b - a);
}

static int by_importance(const void *left, const void *right, void *context)
{
    const struct sd_function *a = left, *b = right;
    double scale = *(double *)context;
    double total_a = a->side[SD_A].total + a->side[SD_B].total;
    double total_b = b->side[SD_A].total + b->side[SD_B].total;
    int order = SD_ORDER(a->status == SD_SAME, b->status == SD_SAME);
    if (!order)
        order = SD_ORDER(importance(b, scale), importance(a, scale));
    if (!order)
        order = SD_ORDER(total_b, total_a);
    if (!order)
        order = SD_ORDER(b->side[SD_A].calls, a->side[SD_A].calls);
    return order ? order : sd_str_order(a->name, b->name);
}

void sd_stacks_flatten(struct sd_stacks *stacks)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map rows = {0};
    stacks->functions.count = 0;
    for (enum sd_side side = SD_A; side < SD_SIDES && stacks->group[side].profile; side++) {
        if (is_estimated(stacks, side))
            add_counted(stacks, side, &rows);
        else
            add_stacks(stacks, side, &rows);
        SD_EACH (function, stacks->functions)
            if (!function->module)
                function->module =
                    sd_profiles_module(stacks->group[side].incident->profiles, function->name);
    }
    judge_self(stacks);
    SD_SORT(stacks->functions, by_importance, &stacks->scale);
}

uint32_t sd_stacks_function_named(const struct sd_stacks *stacks, sd_str name)
{
    for (uint32_t row = 0; row < stacks->functions.count; row++)
        if (stacks->functions.at[row].name == name)
            return row;
    return SD_NONE;
}

bool sd_stacks_find_function(const struct sd_stacks *stacks, const char *name, uint32_t *row,
                             struct sd_error *err)
{
    *row = sd_stacks_function_named(stacks, sd_intern_text(name));
    if (*row != SD_NONE)
        return true;
    SD_OWNED(sd_pattern) *pattern = sd_pattern_new(name, true, err);
    double heaviest = -1;
    for (uint32_t i = 0; pattern && i < stacks->functions.count; i++) {
        const struct sd_function *function = &stacks->functions.at[i];
        double total = function->side[SD_A].total + function->side[SD_B].total;
        if (total > heaviest && sd_pattern_matches(pattern, sd_text(function->name))) {
            heaviest = total;
            *row = i;
        }
    }
    return heaviest >= 0 || sd_fail(err, "the profile has no function like '%s'", name);
}

struct call_list {
    sd_calls *calls;
    struct sd_map function_rows, call_rows;
    uint32_t around;
};

/* SD_NONE when the call is not wanted. */
static uint32_t call_row(struct call_list *list, sd_str caller_name, sd_str callee_name)
{
    uint32_t caller = sd_map_get(&list->function_rows, caller_name, 0);
    uint32_t callee = sd_map_get(&list->function_rows, callee_name, 0);
    if (list->around != SD_NONE && caller != list->around && callee != list->around)
        return SD_NONE;
    return SD_ROW_OF(*list->calls, &list->call_rows, caller, callee,
                     (struct sd_call_arc){.caller = caller, .callee = callee});
}

static void list_stack_calls(const struct sd_stacks *stacks, enum sd_side side,
                             struct call_list *list)
{
    SD_SCOPED double *total = measured_totals(stacks, side);
    SD_SCOPED sd_rows counted_until = {0};
    const struct sd_diff_node *nodes = stacks->top_down.nodes.at;
    for (uint32_t row = 0; row < stacks->top_down.nodes.count; row++) {
        const struct sd_diff_node *node = &nodes[row];
        if (!node->side[side].present || node->parent == SD_NONE ||
            is_process(stacks, &nodes[node->parent]))
            continue;
        uint32_t call = call_row(list, nodes[node->parent].name, node->name);
        if (call != SD_NONE && is_outermost(&counted_until, call, row, node->subtree_end))
            list->calls->at[call].weight[side] += total[node->tree_node];
    }
}

static void list_counted_calls(const struct sd_profile *profile, enum sd_side side,
                               struct call_list *list)
{
    SD_EACH (counted, profile->calls) {
        uint32_t call = call_row(list, profile->functions.at[counted->caller].name,
                                 profile->functions.at[counted->callee].name);
        if (call != SD_NONE) {
            list->calls->at[call].weight[side] += counted->weight;
            list->calls->at[call].calls[side] += counted->calls;
        }
    }
}

static int by_weight(const void *left, const void *right, void *context)
{
    (void)context;
    const struct sd_call_arc *a = left, *b = right;
    int order = SD_ORDER(b->weight[SD_A] + b->weight[SD_B], a->weight[SD_A] + a->weight[SD_B]);
    if (!order)
        order = SD_ORDER(a->caller, b->caller);
    return order ? order : SD_ORDER(a->callee, b->callee);
}

void sd_stacks_calls(const struct sd_stacks *stacks, uint32_t function, sd_calls *calls)
{
    struct call_list list = {.calls = calls, .around = function};
    calls->count = 0;
    for (uint32_t row = 0; row < stacks->functions.count; row++)
        *sd_map_slot(&list.function_rows, stacks->functions.at[row].name, 0) = row;
    for (enum sd_side side = SD_A; side < SD_SIDES; side++) {
        if (is_estimated(stacks, side))
            list_counted_calls(stacks->group[side].profile, side, &list);
        else if (has_stacks(stacks, side))
            list_stack_calls(stacks, side, &list);
    }
    sd_map_free(&list.function_rows);
    sd_map_free(&list.call_rows);
    SD_SORT(*calls, by_weight, NULL);
}
