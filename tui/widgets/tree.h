/* A table whose rows form a tree that folds. Searching looks at the folded rows too. */
#pragma once
#include "tui/widgets/table.h"

/* Call once the folding's items are given. Lists them, with the cursor on `row`. */
void sd_tree_list_fill(struct sd_table *list, uint32_t row);
void sd_tree_list_arrange(struct sd_table *list);
/* Puts the cursor on a row, unfolding what hides it. */
void sd_tree_list_go_to(struct sd_table *list, uint32_t row);
const struct sd_fold_item *sd_tree_list_item(const struct sd_table *list, uint32_t row);
/* A row's name, indented, with signs for what it stands for. */
void sd_tree_list_name(const struct sd_table *list, uint32_t row, sd_str name,
                       struct sd_field *field);

extern const struct sd_key sd_tree_keys[];
extern const struct sd_term sd_tree_terms[];
