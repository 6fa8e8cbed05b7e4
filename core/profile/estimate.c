#include "core/profile/estimate.h"
#include "core/base/units.h"
#include "core/profile/graph.h"

/* The paths through a call graph can be exponentially many, so slight ones are not followed. */
#define SLIGHTEST_PATH 1e-4
#define MOST_PATHS 1000000

/* A function, or a cycle of them. */
struct group {
    double total;
    double calls_in; /* from other groups: their number, or their cost */
    uint32_t size;
    sd_str cycle_name;
};

struct estimate {
    struct sd_call_counts *counts;
    struct sd_graph calls, members; /* function -> function, and group -> function */
    uint32_t *group_of, group_count;
    struct group *groups;
};

/* A share of a group's total that was reached through one path. */
struct path {
    uint32_t group, caller_node;
    double share;
};
typedef SD_VEC(struct path) paths;

uint32_t sd_counted_function(struct sd_call_counts *counts, sd_str name)
{
    return SD_ROW_OF(counts->functions, &counts->function_rows, name, 0,
                     (struct sd_counted_function){.name = name});
}

struct sd_counted_call *sd_count_calls(struct sd_call_counts *counts, uint32_t caller,
                                       uint32_t callee, uint64_t calls)
{
    uint32_t row = SD_ROW_OF(counts->calls, &counts->call_rows, caller, callee,
                             (struct sd_counted_call){.caller = caller, .callee = callee});
    counts->calls.at[row].calls += calls;
    return &counts->calls.at[row];
}

/* What a callee's total is shared by. */
static double part_of(const struct sd_call_counts *counts, const struct sd_counted_call *call)
{
    return counts->has_costs ? call->cost : (double)call->calls;
}

static void count_callers(struct estimate *estimate)
{
    struct sd_call_counts *counts = estimate->counts;
    SD_SCOPED uint64_t *calls = SD_NEW(uint64_t, counts->functions.count);
    SD_EACH (call, counts->calls) {
        if (call->caller != call->callee)
            calls[call->callee] += call->calls;
        if (estimate->group_of[call->caller] != estimate->group_of[call->callee])
            estimate->groups[estimate->group_of[call->callee]].calls_in += part_of(counts, call);
    }
    for (size_t i = 0; i < counts->functions.count; i++)
        counts->functions.at[i].calls = SD_MAX(counts->functions.at[i].calls, calls[i]);
}

static double share_of_callee(const struct estimate *estimate, const struct sd_counted_call *call)
{
    uint32_t group = estimate->group_of[call->callee];
    double part = part_of(estimate->counts, call);
    if (group == estimate->group_of[call->caller] || part <= 0)
        return 0;
    return part / estimate->groups[group].calls_in;
}

/* Callees have the lower numbers, so their totals are known in time. */
static void propagate(struct estimate *estimate)
{
    unsigned cycles = 0;
    for (uint32_t number = 0; number < estimate->group_count; number++) {
        struct group *group = &estimate->groups[number];
        SD_EACH_LEAVING(member, &estimate->members, number)
        {
            struct sd_counted_function *function = &estimate->counts->functions.at[*member];
            function->total = function->self;
            SD_EACH_LEAVING(row, &estimate->calls, *member)
            {
                struct sd_counted_call *call = &estimate->counts->calls.at[*row];
                call->weight = share_of_callee(estimate, call) *
                               estimate->groups[estimate->group_of[call->callee]].total;
                function->total += call->weight;
            }
            group->total += function->total;
            group->size++;
        }
        if (group->size > 1)
            group->cycle_name = sd_intern_text(sd_label_of("<cycle %u>", ++cycles).text);
    }
}

struct output {
    struct sd_profiles *profiles;
    struct sd_profile *profile;
    double samples_per_weight, slightest;
};

static void add_weight(const struct output *out, uint32_t node, double weight)
{
    if (weight > 0)
        sd_profile_add(out->profile, node,
                       (struct sd_weight){weight, weight * out->samples_per_weight});
}

static void follow(const struct estimate *estimate, const struct output *out, struct path path,
                   paths *queue)
{
    const struct group *group = &estimate->groups[path.group];
    uint32_t above = path.caller_node;
    if (group->cycle_name)
        above = sd_profiles_frame(out->profiles, above, group->cycle_name);
    SD_EACH_LEAVING(member, &estimate->members, path.group)
    {
        const struct sd_counted_function *function = &estimate->counts->functions.at[*member];
        if (function->total <= 0)
            continue;
        uint32_t node = sd_profiles_frame(out->profiles, above, function->name);
        add_weight(out, node, path.share * function->self);
        SD_EACH_LEAVING(row, &estimate->calls, *member)
        {
            const struct sd_counted_call *call = &estimate->counts->calls.at[*row];
            double weight = path.share * call->weight;
            if (weight > out->slightest && queue->count < MOST_PATHS)
                SD_PUSH(*queue, (struct path){estimate->group_of[call->callee], node,
                                              path.share * share_of_callee(estimate, call)});
            else if (weight > 0)
                add_weight(out, sd_profiles_frame(out->profiles, node, sd_intern_text("[others]")),
                           weight);
        }
    }
}

static void unfold(const struct estimate *estimate, struct output *out)
{
    long double before = out->profile->sum.weight, sum = 0;
    SD_EACH (function, estimate->counts->functions)
        sum += function->self;
    out->slightest = (double)sum * SLIGHTEST_PATH;
    SD_SCOPED paths queue = {0};
    for (uint32_t group = 0; group < estimate->group_count; group++)
        if (estimate->groups[group].calls_in == 0 && estimate->groups[group].total > 0)
            SD_PUSH(queue, (struct path){group, SD_NONE, 1});
    for (size_t i = 0; i < queue.count; i++)
        follow(estimate, out, queue.at[i], &queue);
    out->profile->sum.weight = (double)(before + sum); /* free of the shares' rounding */
}

static void keep_counts(struct sd_profile *profile, const struct sd_call_counts *counts)
{
    uint32_t first = (uint32_t)profile->functions.count;
    SD_PUSH_ALL(profile->functions, counts->functions);
    SD_EACH (call, counts->calls)
        SD_PUSH(profile->calls, (struct sd_counted_call){first + call->caller, first + call->callee,
                                                         call->calls, call->weight});
}

void sd_profile_estimate(struct sd_profiles *profiles, struct sd_profile *profile,
                         struct sd_call_counts *counts, double sample_weight)
{
    uint32_t functions = (uint32_t)counts->functions.count;
    SD_SCOPED struct sd_graph_edge *calls = SD_NEW(struct sd_graph_edge, counts->calls.count);
    for (size_t i = 0; i < counts->calls.count; i++)
        calls[i] = (struct sd_graph_edge){counts->calls.at[i].caller, counts->calls.at[i].callee};
    struct estimate estimate = {.counts = counts,
                                .calls = sd_graph_of(functions, calls, counts->calls.count)};
    estimate.group_of = sd_graph_components(&estimate.calls, &estimate.group_count);
    estimate.groups = SD_NEW(struct group, estimate.group_count);
    SD_SCOPED struct sd_graph_edge *members = SD_NEW(struct sd_graph_edge, functions);
    for (uint32_t i = 0; i < functions; i++)
        members[i] = (struct sd_graph_edge){estimate.group_of[i], i};
    estimate.members = sd_graph_of(estimate.group_count, members, functions);

    count_callers(&estimate);
    propagate(&estimate);
    unfold(&estimate,
           &(struct output){profiles, profile, sample_weight > 0 ? 1 / sample_weight : 0, 0});
    keep_counts(profile, counts);

    sd_graph_free(&estimate.calls);
    sd_graph_free(&estimate.members);
    free(estimate.group_of);
    free(estimate.groups);
}

void sd_call_counts_free(struct sd_call_counts *counts)
{
    SD_FREE(counts->functions);
    SD_FREE(counts->calls);
    sd_map_free(&counts->function_rows);
    sd_map_free(&counts->call_rows);
}
