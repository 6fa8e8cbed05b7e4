/* The mean may move only because other requests are made, or other tenants make them. */
#include "core/cause/analysis.h"
#include "core/compare/tenants.h"
#include <math.h>

enum { EXAMPLES = 3 };

/* A request type, or a tenant. */
struct part {
    sd_str name;
    uint32_t node;
    double share[SD_SIDES], ns[SD_SIDES]; /* the time is for each request of the whole side */
    sd_rows examples;
};
typedef SD_VEC(struct part) parts;

static parts parts_by(const struct sd_analysis *a, sd_str key)
{
    parts list = {0};
    SD_SCOPED_BY(sd_map_free) struct sd_map rows = {0};
    for (int side = SD_B; side >= SD_A; side--) {
        const struct sd_group *group = &a->group[side];
        const struct sd_spans *spans = sd_side_spans(a, side);
        double whole = 0;
        SD_EACH (request, group->requests)
            whole += sd_request_weight(group, *request);
        SD_EACH (request, group->requests) {
            uint32_t root = spans->requests.at[*request].root, node = group->node[root];
            sd_str name = key ? sd_stratum_value(spans, *request, key) : sd_node_at(a, node)->name;
            struct part *part =
                SD_ITEM_OF(list, &rows, name, key ? 0 : node, (struct part){name, .node = node});
            part->share[side] += sd_request_weight(group, *request) / whole;
            part->ns[side] +=
                sd_request_weight(group, *request) / whole * (double)spans->duration_ns[root];
            if (side == SD_B && part->examples.count < EXAMPLES)
                SD_PUSH(part->examples, root);
        }
    }
    return list;
}

static double mean_of(const struct part *part, int side)
{
    return part->share[side] > 0 ? part->ns[side] / part->share[side] : NAN;
}

static double cost_of(const struct part *part)
{
    return mean_of(part, part->share[SD_A] > 0 ? SD_A : SD_B);
}

static void add_cause(struct sd_analysis *a, sd_str key, struct part *part)
{
    struct sd_cause cause = sd_cause_at(a, part->examples.at[0], SD_CAUSE_MIX);
    cause.delta_ns = a->judgement->mix_ns; /* which is in why->mix_ns, and so not in overall_ns */
    cause.examples = part->examples;
    part->examples = (sd_rows){0};
    SD_PUSH(cause.clues, (struct sd_clue){SD_CLUE_TRAFFIC, part->name, key, part->share[SD_A],
                                          part->share[SD_B], .other = cost_of(part)});
    if (key)
        SD_PUSH(cause.details,
                (struct sd_detail){key, part->name, {mean_of(part, SD_A), mean_of(part, SD_B)}});
    SD_PUSH(a->why->causes, cause);
}

void sd_find_mix(struct sd_analysis *a)
{
    const struct sd_judgement *judgement = a->judgement;
    double mean = a->comparison->diff.group[SD_A].mean_ns, most = 0;
    if (fabs(judgement->mix_ns) <= SD_SAME_WITHIN * mean || a->comparison->diff.picked_slow ||
        sd_shared_traffic(judgement, SD_B) < 0.5)
        return;
    SD_SCOPED parts list = parts_by(a, judgement->mix_key);
    struct part *chief = NULL;
    SD_EACH (part, list) {
        double effect =
            (part->share[SD_B] - part->share[SD_A]) * (cost_of(part) - mean) / judgement->mix_ns;
        bool is_news =
            judgement->mix_key != sd_outcome_key() || part->share[SD_B] > part->share[SD_A];
        if (effect > most && is_news && part->name && part->examples.count &&
            (judgement->mix_key || sd_verdict_of_type(judgement, part->node)->presence_proven)) {
            most = effect;
            chief = part;
        }
    }
    if (chief)
        add_cause(a, judgement->mix_key, chief);
    SD_EACH (part, list)
        SD_FREE(part->examples);
}
