/* The groups of a comparison, and the nodes of its diff. */
#pragma once
#include "core/compare/columns.h"
#include "core/compare/node_kernel.h"
#include "report/write/listing.h"

/* As text, Markdown or HTML. `split` may be NULL, and must be for dates. */
void sd_print_groups(FILE *out, enum sd_output_format format,
                     const struct sd_comparison *comparison, const struct sd_split_table *split,
                     bool dated);
json_t *sd_group_json(const struct sd_group_figures *figures, const char *label);

struct sd_node_listing {
    const struct sd_diff *diff;
    const struct sd_split_table *split; /* NULL unless there are more than two groups */
    struct sd_nodes_kernel kernel[SD_SIDES];
    int name_room;
    const char *indent; /* for each level */
    SD_VEC(struct sd_column) columns;
};

/* The listing borrows `nodes`, whose columns it makes; free those afterwards. */
struct sd_listing sd_list_nodes(struct sd_node_listing *nodes);
