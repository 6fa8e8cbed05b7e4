/* What monitoring costs, from benchmark scores with and without it. */
#pragma once
#include "core/base/memory.h"

struct sd_overhead {
    double unmonitored, monitored; /* mean scores */
    double percent;                /* 100 - 100 * monitored / unmonitored */
    double low, high;              /* its 95% confidence interval; NAN without two runs of each */
};

/* Scores are above 0, and higher is better. */
struct sd_overhead sd_overhead_of(const sd_numbers *unmonitored, const sd_numbers *monitored);
