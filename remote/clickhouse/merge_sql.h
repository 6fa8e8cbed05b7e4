/* The query that merges requests by call path inside ClickHouse. It follows core/trace/link.c and
 * timing.c: copies count once, orphans hang from the root, and self time is the duration less the
 * union of the children. docs/servers.md explains how. */
#pragma once
#include "core/compare/population.h"
#include "remote/clickhouse/survey.h"

/* The reply has a row for each node (and shard), whose figures add up over shards and passes:
 *   node            its parent's node (0 for a root) times SD_PATH_BASE, plus its name
 *   name            its sd_step_key
 *   calls, errors   counts
 *   duration, self  sums as text, and lag: that of the offsets from the requests' starts
 *   bins, counts    the histogram of the metric, which has a value for each request with the node
 * Two more nodes hold the histograms of all roots; the first one's errors count requests. A third
 * has the spans that lie too deep, or in a cycle. */
enum { SD_ALL_ROOT_DURATION = 1, SD_ALL_ROOT_SELF = 2, SD_UNPLACED = 3 };
#define SD_PATH_BASE UINT64_C(0x9e3779b97f4a7c15)
#define SD_DEEPEST_MERGE 256U

struct sd_merge {
    const struct sd_table_survey *survey;
    const char *step;      /* from sd_sql_step */
    unsigned depth;        /* of the deepest call that can be placed */
    unsigned pass, passes; /* takes this share of the traces */
    const struct sd_tree *tree;
    const struct sd_population *population;
    enum sd_metric metric; /* that goes into bins */
};

/* Free each result. The second is a query for the id, as `trace`, of about `count` of those
 * requests that have this tree node. */
char *sd_sql_merge(const struct sd_merge *merge);
char *sd_sql_examples(const struct sd_merge *merge, uint32_t node, size_t count);
