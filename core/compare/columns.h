/* More than two groups: each later value of --split against the first, over one list of nodes. */
#pragma once
#include "core/compare/comparison.h"

struct sd_split_column {
    char *label;
    struct sd_group_figures figures;
    struct sd_diff_node *by_node; /* by tree node; all zeros where neither group has it */
};

struct sd_split_table {
    SD_VEC(struct sd_split_column) columns;
    struct sd_diff rows; /* every node of any column, as in the column where it changed most */
};

/* For a comparison that is split by value and not swapped. Leaves it as it found it. */
bool sd_compare_columns(struct sd_comparison *comparison, struct sd_split_table *result,
                        struct sd_error *err);
void sd_split_table_free(struct sd_split_table *result);
/* Makes B the value that lost most time against the first, if any did. */
bool sd_choose_slowest_value(struct sd_comparison *comparison, struct sd_error *err);
