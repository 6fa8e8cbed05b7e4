#include "core/counters/overhead.h"
#include "core/base/stats.h"
#include <math.h>

/* The squared standard error of the mean's logarithm. */
static double squared_log_error(const sd_numbers *scores, double mean)
{
    return sd_variance(scores->at, scores->count) / (double)scores->count / (mean * mean);
}

struct sd_overhead sd_overhead_of(const sd_numbers *unmonitored, const sd_numbers *monitored)
{
    struct sd_overhead result = {.unmonitored = sd_mean(unmonitored->at, unmonitored->count),
                                 .monitored = sd_mean(monitored->at, monitored->count),
                                 .low = NAN,
                                 .high = NAN};
    double ratio = result.monitored / result.unmonitored;
    result.percent = 100 - 100 * ratio;
    if (unmonitored->count < 2 || monitored->count < 2)
        return result;
    /* Welch's interval, for the logarithm of the ratio. */
    double a = squared_log_error(unmonitored, result.unmonitored);
    double b = squared_log_error(monitored, result.monitored);
    double freedom =
        (a + b) * (a + b) /
        (a * a / (double)(unmonitored->count - 1) + b * b / (double)(monitored->count - 1));
    double reach = freedom > 0 ? sd_student_limit(0.05, freedom) * sqrt(a + b) : 0;
    result.low = 100 - 100 * ratio * exp(reach);
    result.high = 100 - 100 * ratio * exp(-reach);
    return result;
}
