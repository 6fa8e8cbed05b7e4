#include "core/profile/stacks.h"
#include "core/base/order.h"
#include "core/profile/flat.h"
#include "core/profile/noise.h"

#define SLIGHTEST_PATH 1e-4
#define DEEPEST_CALLER 256

/* The weights of a group's stacks, by the nodes of its own tree; free them. */
static struct sd_weight *select_samples(struct sd_stack_group *group)
{
    const struct sd_profile *profile = group->profile;
    struct sd_weight *weights =
        SD_NEW(struct sd_weight, group->incident->profiles->tree.nodes.count);
    double squares = 0;
    group->sum = (struct sd_weight){0};
    if (sd_range_is_any(group->time)) {
        for (size_t node = 0; node < profile->stacks.count; node++)
            weights[node] = profile->stacks.at[node];
        group->sum = profile->sum;
        squares = profile->squares;
    } else {
        SD_EACH (sample, profile->samples) {
            int64_t time_ns = sample->time_ns - profile->samples.at[0].time_ns;
            if (time_ns < group->time.low || time_ns >= group->time.high)
                continue;
            weights[sample->stack].weight += sample->weight;
            weights[sample->stack].samples++;
            group->sum.weight += sample->weight;
            group->sum.samples++;
            squares += sample->weight * sample->weight;
        }
    }
    /* Kish's effective size: perf varies its period, and a few heavy samples are noisier. */
    double independent = squares > 0 ? group->sum.weight * group->sum.weight / squares : 0;
    group->independent = SD_MIN(independent, group->sum.samples);
    return weights;
}

static sd_str heaviest_process(const struct sd_tree *tree, const struct sd_weight *weights)
{
    double *sums = SD_NEW(double, tree->nodes.count), heaviest = 0;
    sd_str name = 0;
    for (size_t node = 0; node < tree->nodes.count; node++) {
        uint32_t root = tree->nodes.at[node].root;
        sums[root] += weights[node].weight;
        if (sums[root] > heaviest) {
            heaviest = sums[root];
            name = tree->nodes.at[root].service;
        }
    }
    free(sums);
    return name;
}

static bool has_process(const struct sd_tree *tree, sd_str name)
{
    return SD_FIND(node, tree->nodes, node->service == name);
}

/* Two builds of a program often differ in name, and then still belong side by side. */
struct renaming {
    sd_str from[SD_SIDES], to;
};

static struct renaming match_programs(const struct sd_stacks *stacks,
                                      struct sd_weight *const weights[SD_SIDES])
{
    if (!sd_stacks_compared(stacks))
        return (struct renaming){0};
    const struct sd_tree *a = &stacks->group[SD_A].incident->profiles->tree;
    const struct sd_tree *b = &stacks->group[SD_B].incident->profiles->tree;
    sd_str name_a = heaviest_process(a, weights[SD_A]), name_b = heaviest_process(b, weights[SD_B]);
    if (!name_a || !name_b || has_process(b, name_a) || has_process(a, name_b))
        return (struct renaming){0};
    SD_SCOPED char *both = sd_format("%s → %s", sd_text(name_a), sd_text(name_b));
    return (struct renaming){{name_a, name_b}, sd_intern_text(both)};
}

/* Each of a side's nodes in the common tree; free them. */
static uint32_t *merge_tree(struct sd_stacks *stacks, enum sd_side side, struct renaming renaming)
{
    const struct sd_tree *own = &stacks->group[side].incident->profiles->tree;
    uint32_t *merged = SD_NEW(uint32_t, own->nodes.count);
    bool alone = !sd_stacks_compared(stacks); /* nothing will be looked up, so a copy will do */
    for (uint32_t i = 0; i < own->nodes.count; i++) {
        struct sd_tree_node node = own->nodes.at[i];
        if (alone) {
            SD_PUSH(stacks->tree.nodes, node);
            merged[i] = i;
            continue;
        }
        if (node.service && node.service == renaming.from[side])
            node.service = node.name = renaming.to;
        uint32_t parent = node.parent == SD_NONE ? SD_NONE : merged[node.parent];
        merged[i] = sd_tree_child(&stacks->tree, parent, node.service, node.name);
    }
    return merged;
}

static void merge_sides(struct sd_stacks *stacks)
{
    enum sd_side sides = sd_stacks_compared(stacks) ? SD_SIDES : SD_B;
    struct sd_weight *weights[SD_SIDES] = {0};
    uint32_t *merged[SD_SIDES] = {0};
    for (enum sd_side side = SD_A; side < sides; side++)
        weights[side] = select_samples(&stacks->group[side]);
    struct renaming renaming = match_programs(stacks, weights);
    for (enum sd_side side = SD_A; side < sides; side++)
        merged[side] = merge_tree(stacks, side, renaming);
    for (enum sd_side side = SD_A; side < SD_SIDES; side++) {
        stacks->self[side] = SD_NEW(struct sd_weight, stacks->tree.nodes.count);
        size_t count = side < sides ? stacks->group[side].incident->profiles->tree.nodes.count : 0;
        for (size_t node = 0; node < count; node++)
            stacks->self[side][merged[side][node]] = weights[side][node];
        free(weights[side]);
        free(merged[side]);
    }
}

static void fill_side(const struct sd_stacks *stacks, enum sd_side side, const struct sd_tree *tree,
                      const struct sd_weight *self, struct sd_diff_node *by_node)
{
    double scale = side == SD_B ? stacks->scale : 1;
    SD_SCOPED struct sd_weight *totals = SD_NEW(struct sd_weight, tree->nodes.count);
    for (size_t node = tree->nodes.count; node--;) {
        struct sd_weight total = {totals[node].weight + self[node].weight,
                                  totals[node].samples + self[node].samples};
        by_node[node].side[side] = (struct sd_node_side){
            .present = total.weight > 0 ? (uint64_t)SD_CLAMP(total.samples + 0.5, 1, 1e18) : 0,
            .requests = (uint64_t)SD_CLAMP(stacks->group[side].sum.samples + 0.5, 1, 1e18),
            .mean = {[SD_DURATION] = total.weight * scale, [SD_SELF] = self[node].weight * scale},
        };
        by_node[node].estimated = stacks->estimated;
        uint32_t parent = tree->nodes.at[node].parent;
        if (parent != SD_NONE) {
            totals[parent].weight += total.weight;
            totals[parent].samples += total.samples;
        }
    }
}

static void make_diff(const struct sd_stacks *stacks, const struct sd_tree *tree,
                      struct sd_weight *const self[SD_SIDES], struct sd_diff *diff)
{
    SD_SCOPED struct sd_diff_node *by_node = SD_NEW(struct sd_diff_node, tree->nodes.count);
    diff->metric = SD_DURATION;
    diff->unit = sd_stacks_unit(stacks);
    diff->of_spans = false;
    diff->one_sided = !sd_stacks_compared(stacks);
    for (enum sd_side side = SD_A; side < SD_SIDES && stacks->group[side].profile; side++)
        fill_side(stacks, side, tree, self[side], by_node);
    sd_stacks_judge(stacks, by_node, tree->nodes.count);
    sd_diff_arrange(diff, tree, by_node, NULL);
    SD_EACH (node, diff->nodes)
        node->service = 0;
}

static void clear_results(struct sd_stacks *stacks)
{
    sd_tree_free(&stacks->tree);
    stacks->tree = (struct sd_tree){0};
    for (enum sd_side side = SD_A; side < SD_SIDES; side++) {
        free(stacks->self[side]);
        stacks->self[side] = NULL;
        stacks->group[side].sum = (struct sd_weight){0};
        stacks->group[side].independent = 0;
    }
}

void sd_stacks_update(struct sd_stacks *stacks)
{
    clear_results(stacks);
    merge_sides(stacks);
    const struct sd_stack_group *a = &stacks->group[SD_A], *b = &stacks->group[SD_B];
    bool scaled = !stacks->absolute && a->sum.weight > 0 && b->sum.weight > 0;
    stacks->scale = scaled ? a->sum.weight / b->sum.weight : 1;
    stacks->estimated = a->profile->functions.count || (b->profile && b->profile->functions.count);
    make_diff(stacks, &stacks->tree, stacks->self, &stacks->top_down);
    sd_stacks_flatten(stacks);
}

/* A stack on its way from the innermost frame outwards. */
struct climber {
    uint32_t stack, frame; /* nodes of the top-down tree */
    uint32_t reached;      /* a node of the bottom-up tree */
};

/* Moves each climber up by one frame, unless its path has become too slight. */
static bool climb(const struct sd_stacks *stacks, struct climber *climber, struct sd_tree *tree,
                  sd_numbers *shares)
{
    if (climber->frame == SD_NONE ||
        (climber->reached != SD_NONE && shares->at[climber->reached] < SLIGHTEST_PATH))
        return false;
    const struct sd_tree_node *frame = &stacks->tree.nodes.at[climber->frame];
    climber->reached = sd_tree_child(tree, climber->reached, frame->service, frame->name);
    climber->frame = frame->parent;
    if (climber->reached == shares->count)
        SD_PUSH(*shares, 0);
    for (enum sd_side side = SD_A; side < SD_SIDES; side++)
        shares->at[climber->reached] +=
            sd_stacks_share(stacks, side, stacks->self[side][climber->stack].weight);
    return true;
}

void sd_stacks_bottom_up(const struct sd_stacks *stacks, struct sd_diff *diff)
{
    SD_SCOPED SD_VEC(struct climber) climbers = {0};
    for (uint32_t node = 0; node < stacks->tree.nodes.count; node++)
        if (stacks->self[SD_A][node].weight > 0 || stacks->self[SD_B][node].weight > 0)
            SD_PUSH(climbers, (struct climber){node, node, SD_NONE});
    SD_SCOPED_BY(sd_tree_free) struct sd_tree tree = {0};
    SD_SCOPED sd_numbers shares = {0};
    bool moved = true;
    for (int depth = 0; moved && depth < DEEPEST_CALLER; depth++) {
        moved = false;
        SD_EACH (climber, climbers)
            moved |= climb(stacks, climber, &tree, &shares);
    }
    struct sd_weight *self[SD_SIDES];
    for (enum sd_side side = SD_A; side < SD_SIDES; side++) {
        self[side] = SD_NEW(struct sd_weight, tree.nodes.count);
        SD_EACH (climber, climbers) {
            self[side][climber->reached].weight += stacks->self[side][climber->stack].weight;
            self[side][climber->reached].samples += stacks->self[side][climber->stack].samples;
        }
    }
    make_diff(stacks, &tree, self, diff);
    free(self[SD_A]);
    free(self[SD_B]);
}

static const struct sd_profile *find_event(const struct sd_incident *incident, const char *event,
                                           struct sd_error *err)
{
    if (!sd_has_stacks(incident)) {
        sd_fail(err, "%s holds no stack samples", incident->name);
        return NULL;
    }
    const struct sd_profile *profile = sd_profiles_find(incident->profiles, event);
    if (!profile) {
        SD_SCOPED char *names = sd_profiles_event_names(incident->profiles);
        sd_fail(err, "%s has no event '%s'; it has %s", incident->name, event, names);
    }
    return profile;
}

/* Profiles of different tools or machines name their one event differently. */
static const struct sd_profile *counterpart(const struct sd_incident *incident,
                                            const struct sd_profile *of, bool named,
                                            struct sd_error *err)
{
    const char *event = sd_text(of->event);
    bool by_name = named || sd_profiles_find(incident->profiles, event);
    return find_event(incident, by_name ? event : NULL, err);
}

bool sd_stacks_choose(struct sd_stacks *stacks, const char *event, struct sd_error *err)
{
    const struct sd_profile *chosen[SD_SIDES] = {
        find_event(stacks->group[SD_A].incident, event, err)};
    if (!chosen[SD_A])
        return false;
    if (stacks->group[SD_B].incident) {
        chosen[SD_B] = counterpart(stacks->group[SD_B].incident, chosen[SD_A], event != NULL, err);
        if (!chosen[SD_B])
            return false;
        if (stacks->absolute && chosen[SD_B]->unit != chosen[SD_A]->unit)
            return sd_fail(err, "A is in %s and B in %s, so only their shares can be compared",
                           sd_text(chosen[SD_A]->unit), sd_text(chosen[SD_B]->unit));
    }
    for (enum sd_side side = SD_A; side < SD_SIDES && chosen[side]; side++)
        if (!sd_range_is_any(stacks->group[side].time) && !chosen[side]->samples.count)
            return sd_fail(err, "the samples of %s have no times to choose by",
                           stacks->group[side].incident->name);
    stacks->group[SD_A].profile = chosen[SD_A];
    stacks->group[SD_B].profile = chosen[SD_B];
    return true;
}

bool sd_stacks_open(struct sd_stacks *stacks, const struct sd_incident *a,
                    const struct sd_incident *b, const struct sd_stack_options *options,
                    struct sd_error *err)
{
    if (!b || b == a)
        b = options->time[SD_B].chosen ? a : NULL;
    *stacks =
        (struct sd_stacks){.group = {{.incident = a, .time = sd_range_or_any(options->time[SD_A])},
                                     {.incident = b, .time = sd_range_or_any(options->time[SD_B])}},
                           .absolute = options->absolute};
    if (!sd_stacks_choose(stacks, options->event, err))
        return false;
    const struct sd_profile *first = stacks->group[SD_A].profile;
    const struct sd_profile *second = stacks->group[SD_B].profile;
    stacks->absolute |= first->is_amount && (!second || second->unit == first->unit);
    return true;
}

void sd_stacks_free(struct sd_stacks *stacks)
{
    clear_results(stacks);
    sd_diff_free(&stacks->top_down);
    SD_FREE(stacks->functions);
}

static double total_of(const struct sd_diff *tree, uint32_t row)
{
    const struct sd_node_side *side = tree->nodes.at[row].side;
    return side[SD_A].mean[SD_DURATION] + side[SD_B].mean[SD_DURATION];
}

void sd_heaviest_paths(const struct sd_diff *tree, size_t most, sd_rows *rows)
{
    SD_SCOPED sd_numbers totals = {0};
    rows->count = 0;
    for (uint32_t row = 0; row < tree->nodes.count; row++) {
        SD_PUSH(*rows, row);
        SD_PUSH(totals, total_of(tree, row));
    }
    sd_order_by_number(rows->at, totals.at, rows->count, true);
    rows->count = SD_MIN(rows->count, most);
    SD_SORT_BY(*rows, SD_BY_VALUE);
}

uint32_t sd_heaviest_node(const struct sd_diff *tree, sd_str name)
{
    uint32_t best = SD_NONE;
    for (uint32_t row = 0; row < tree->nodes.count; row++)
        if (tree->nodes.at[row].name == name &&
            (best == SD_NONE || total_of(tree, row) > total_of(tree, best)))
            best = row;
    return best;
}
