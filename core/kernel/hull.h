/* Fits one clock to another from messages between them. Nothing arrives before it is sent, so a
 * message to the other clock limits its lead from above, and one from it, from below. The fit is a
 * line between the convex hulls of the two kinds of limit. */
#pragma once
#include "core/base/memory.h"

/* No working clock gains or loses more than this: NTP itself slews no faster. */
#define SD_MAX_DRIFT 500e-6

struct sd_clock_limit {
    int64_t time_ns, lead_ns;
};
typedef SD_VEC(struct sd_clock_limit) sd_clock_limits;

/* At time t the clock is offset_ns + drift * (t - origin_ns) ahead. All zeros is no lead. */
struct sd_clock_fit {
    int64_t origin_ns, offset_ns;
    double drift;
    int64_t bound_ns; /* how far any line within the limits strays from it while they last */
    bool violated;    /* no line meets every limit; this one misses them least */
};

/* False unless there are limits of both kinds. Reduces both lists to their hulls. */
bool sd_fit_clock(sd_clock_limits *at_most, sd_clock_limits *at_least, struct sd_clock_fit *fit);

static inline int64_t sd_saturating_add(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (b > 0 ? INT64_MAX : INT64_MIN) : sum;
}

static inline int64_t sd_saturating_subtract(int64_t a, int64_t b)
{
    int64_t rest;
    return __builtin_sub_overflow(a, b, &rest) ? (b < 0 ? INT64_MAX : INT64_MIN) : rest;
}

static inline int64_t sd_clock_lead(const struct sd_clock_fit *fit, int64_t time_ns)
{
    if (fit->drift == 0)
        return fit->offset_ns;
    double elapsed = (double)sd_saturating_subtract(time_ns, fit->origin_ns);
    return sd_saturating_add(fit->offset_ns, (int64_t)(fit->drift * elapsed));
}
