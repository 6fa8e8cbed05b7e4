/* The release gate: whether requests became significantly slower, by more than a given share. */
#pragma once
#include "core/compare/comparison.h"

/* The diff's row of the worst such request type, or of the focus if one is set; else SD_NONE. The
 * diff must be of durations. A root that was picked for being slow never trips the gate. */
uint32_t sd_worst_regression(const struct sd_comparison *comparison, double share);
/* False if nothing that the gate looks at is on both sides. */
bool sd_gate_can_judge(const struct sd_comparison *comparison);
