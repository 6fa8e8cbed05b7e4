/* Request types by structure. A request's shape is the set of its operations. Shapes, the commonest
 * first, join the most similar type of their root's name, or found a new one. */
#pragma once
#include "core/compare/naming.h"

struct sd_structures;

struct sd_structures *sd_structures_new(struct sd_naming *naming);
/* Show it every table before asking for a label. */
void sd_structures_learn(struct sd_structures *structures, const struct sd_spans *spans);
/* An operation that sets the request's type apart; 0 if its root's name has one type only. */
sd_str sd_structure_label(struct sd_structures *structures, const struct sd_spans *spans,
                          uint32_t root);
void sd_structures_free(struct sd_structures *structures);
