/* Clustering with complete linkage. */
#pragma once
#include "core/counters/correlate.h"

/* A dendrogram is its leaves in order. Cut at any height, it falls into runs of leaves: one starts
 * at each leaf that joins the leaves before it above the cut. */
struct sd_leaf {
    uint32_t item;
    float height; /* INFINITY for the first */
};
typedef SD_VEC(struct sd_leaf) sd_dendrogram;

/* By the nearest-neighbour chain, in quadratic time. Overwrites the distances. */
sd_dendrogram sd_link_completely(struct sd_distances *distances);

static inline bool sd_leaf_starts_group(const struct sd_leaf *leaf, double cut)
{
    return leaf->height > (float)cut;
}
