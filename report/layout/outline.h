/* A diff as a list. */
#pragma once
#include "core/compare/diff.h"

uint32_t sd_diff_root_of(const struct sd_diff *diff, uint32_t row);
bool sd_diff_has_several_roots(const struct sd_diff *diff);

/* Reorders all of a diff's rows so that each follows its parent, siblings staying in order. */
void sd_order_as_tree(const struct sd_diff *diff, sd_rows *rows);
/* Of the rows with the service and name of `like`, the one that changed most; or SD_NONE. */
uint32_t sd_find_operation(const struct sd_diff *diff, const struct sd_diff_node *like);

/* Whether a node, or any under it, is slower, faster, new or gone. */
bool sd_holds_change(const struct sd_diff *diff, uint32_t row);

/* Some frameworks wrap a call in a span that they record beside it, with no callees. Such a shadow
 * grows with its siblings, and delays nobody. */
bool sd_is_shadow(const struct sd_diff *diff, uint32_t row);

/* A change in a node's duration is mostly its callees'. Its own is in self or critical time. */
enum sd_metric sd_own_metric(const struct sd_diff *diff);
double sd_own_change(const struct sd_diff *diff, uint32_t row);
/* Whether a fair part of a changed node's change is its own, and not handed up from callees. */
bool sd_change_is_own(const struct sd_diff *diff, uint32_t row);
/* That, for a changed node, and enough of its root's time to be worth a line in a short list. */
bool sd_change_matters(const struct sd_diff *diff, uint32_t row);
/* Replaces `rows` with the changed nodes, those whose own time moved most first. */
void sd_rank_changes(const struct sd_diff *diff, sd_rows *rows);
/* The row after `row` among them, or before it for a negative `direction`, going round. */
uint32_t sd_next_change(const sd_rows *changes, uint32_t row, int direction);
/* Whether a node has a verdict and the other none, or else moved further. */
bool sd_changed_more(const struct sd_diff *diff, uint32_t row, uint32_t other);
