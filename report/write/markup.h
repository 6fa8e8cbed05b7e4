/* Text within SVG and HTML. */
#pragma once
#include "core/compare/diff.h"
#include <stdio.h>

/* Writes `text` between two pieces of markup. It is safe in an element and in a quoted attribute.
 */
void sd_write_element(FILE *out, const char *opening, const char *text, const char *closing);
/* "auth session-lookup: 0.21 → 5.49 ms, +2500%, slower (p < 0.001)", as such text. */
void sd_write_node_summary(FILE *out, const struct sd_diff *diff, const struct sd_diff_node *node);
