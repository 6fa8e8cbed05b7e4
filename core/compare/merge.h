/* Merging spans into a call tree whose roots are the request types. */
#pragma once
#include "core/compare/naming.h"
#include "core/compare/tree.h"

struct sd_merged {
    const struct sd_spans *spans;
    uint32_t *node; /* set to a new array: each span's tree node */
};

/* All of a comparison's tables go together, so that they agree on names and types. Types follow
 * --types and --type-rule. */
bool sd_merge(struct sd_tree *tree, struct sd_naming *naming, struct sd_merged *tables,
              size_t count, const sd_settings *settings, struct sd_error *err);
