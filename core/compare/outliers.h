/* Which values of a series stand above the rest. The values are logarithms of times. */
#pragma once
#include "core/base/memory.h"

struct sd_outliers {
    bool found;
    double normal;     /* the middle of the others */
    double limit;      /* those above it stand out... */
    size_t first, end; /* ...among these */
};

/* A second cluster, parted from the first by a valley. A long tail is none. */
struct sd_outliers sd_find_upper_cluster(const double *values, size_t count);
/* Single values far beyond the spread of the others, and at least three times their middle. */
struct sd_outliers sd_find_far_values(const double *values, size_t count);
/* One stretch of the series that is at least `least_shift` higher throughout. */
struct sd_outliers sd_find_raised_stretch(const double *values, size_t count, double least_shift);
