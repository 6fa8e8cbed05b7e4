/* Tells a change between two profiles from the noise of sampling. */
#pragma once
#include "core/profile/stacks.h"

/* Sets p, change and status of nodes whose means are filled, B's being scaled. */
void sd_stacks_judge(const struct sd_stacks *stacks, struct sd_diff_node *nodes, size_t count);
