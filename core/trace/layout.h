/* The last step of linking: rows listed request by request become the table's order. */
#pragma once
#include "core/trace/spans.h"

struct sd_layout {
    sd_rows rows;            /* each request in pre-order */
    sd_rows parent_distance; /* how many places back the parent is; 0 for a root */
};

static inline void sd_layout_add(struct sd_layout *layout, uint32_t row, uint32_t parent_distance)
{
    SD_PUSH(layout->rows, row);
    SD_PUSH(layout->parent_distance, parent_distance);
}

/* Orders the requests by start, fills `parent`, `subtree_end` and `requests`, and frees `layout`.
 */
void sd_layout_apply(struct sd_layout *layout, struct sd_spans *spans);
