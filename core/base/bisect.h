/* Binary search, with the comparison written in place. */
#pragma once
#include <stddef.h>

/* Declares `index` as the first in [0, count) for which `is_before`, an expression of `index`, is
 * false; or as `count` if there is none. It must be true of all earlier ones, and of no later. */
#define SD_BISECT(index, count, is_before)                                                 \
    size_t index;                                                                          \
    for (size_t low_ = 0, high_ = (count); ((index) = low_ + (high_ - low_) / 2) < high_;) \
        if (is_before)                                                                     \
            low_ = (index) + 1;                                                            \
        else                                                                               \
            high_ = (index)
