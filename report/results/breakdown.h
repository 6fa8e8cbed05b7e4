/* The rows of `spandiff breakdown`, and of its screen. */
#pragma once
#include "core/compare/breakdown.h"
#include "core/compare/comparison.h"
#include "report/columns.h"

struct sd_value_row {
    sd_str key;
    struct sd_share share;
    double part_ns; /* of the change in the mean call */
};

/* One attribute's rows, which follow each other. */
struct sd_attribute_rows {
    sd_str key;
    uint32_t first, count;
    enum sd_key_meaning meaning;
};

struct sd_node_breakdown {
    SD_VEC(struct sd_value_row) rows;
    SD_VEC(struct sd_attribute_rows) attributes; /* those that may tell most come first */
};

/* Of a node's calls in the selected requests: their time in a metric, or how often they fail. */
#define SD_BY_FAILURES SD_METRICS
void sd_break_node_down(const struct sd_comparison *comparison, uint32_t node,
                        enum sd_metric metric, struct sd_node_breakdown *out);
void sd_node_breakdown_free(struct sd_node_breakdown *breakdown);
/* Traits that the caller may add. */
enum { SD_OF_ONE_ATTRIBUTE = 1, SD_OF_FAILURES = 2 };
/* `order` picks rows, or is NULL for all. */
struct sd_listing sd_breakdown_listing(const struct sd_node_breakdown *breakdown,
                                       const sd_rows *order);
/* "(none)" for the calls that lack the attribute. */
const char *sd_value_text(const struct sd_value_row *row);
