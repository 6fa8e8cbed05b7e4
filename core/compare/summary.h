/* One group's figures for each node of a call tree: all that a comparison needs of it. */
#pragma once
#include "core/compare/diff.h"
#include "core/compare/distribution.h"
#include "core/trace/incident.h"
#include <stdatomic.h>

/* Some requests of an incident whose spans were merged into a tree. */
struct sd_group {
    const struct sd_incident *incident;
    const uint32_t *node;      /* each span's tree node; a root's is its request type */
    sd_rows requests;          /* rising rows of spans.requests */
    const atomic_bool *cancel; /* or NULL; once set, sd_judge stops short */
    const float *factor;       /* or NULL; by request, on top of its own weight */
};

static inline double sd_request_weight(const struct sd_group *group, uint32_t request)
{
    return (double)group->incident->spans.requests.at[request].weight *
           (group->factor ? group->factor[request] : 1);
}

static inline bool sd_group_is_cancelled(const struct sd_group *group)
{
    return group->cancel && *group->cancel;
}

/* By its outcome: an error that it got over does not count. */
bool sd_request_failed(const struct sd_spans *spans, uint32_t request);

struct sd_node_summary {
    uint64_t calls, present, errors, on_critical;
    double weight;               /* of the requests that have it */
    double total[SD_METRICS];    /* weighted */
    double start_offset;         /* summed over calls, from the request's start: orders siblings */
    size_t first_bin, bin_count; /* the chosen metric, a value for each request that has the node */
};

struct sd_summary {
    struct sd_group_figures figures;
    double weight;                        /* of all its requests */
    SD_VEC(struct sd_node_summary) nodes; /* by tree node; may stop short of the tree's end */
    sd_bins bins;
};

/* False if `cancel`, which may be NULL, was set meanwhile. */
bool sd_summarise(const struct sd_group *group, const struct sd_tree *tree, enum sd_metric metric,
                  const atomic_bool *cancel, struct sd_summary *summary);
/* The same with each tree node counted as operation[node], of which there are `count`. Time in an
 * operation that calls itself counts once. */
void sd_summarise_operations(const struct sd_group *group, const uint32_t *operation, size_t count,
                             enum sd_metric metric, struct sd_summary *summary);
void sd_summary_free(struct sd_summary *summary);

/* A store that summarises its whole population, of which the incident holds only examples. */
struct sd_comparison;
struct sd_aggregator {
    /* For the side's selection and the comparison's metric. May add nodes to the tree. */
    bool (*summarise)(struct sd_aggregator *self, struct sd_comparison *comparison,
                      enum sd_side side, struct sd_summary *summary, struct sd_error *err);
    /* Appends the root's `metric` over the side's whole population. */
    bool (*distribution)(struct sd_aggregator *self, struct sd_comparison *comparison,
                         enum sd_side side, enum sd_metric metric, sd_bins *bins,
                         struct sd_error *err);
    /* Adds to `spans`, unlinked, about `count` of the side's selected requests with this node. */
    bool (*examples)(struct sd_aggregator *self, struct sd_comparison *comparison,
                     enum sd_side side, uint32_t tree_node, size_t count, struct sd_spans *spans,
                     struct sd_error *err);
    SD_VEC(sd_str) names; /* of the population's spans: they decide which ids are folded */
};
