#include "core/base/stats.h"
#include "core/base/map.h"
#include "core/base/order.h"
#include <math.h>
#include <string.h>

static int by_value(const void *a, const void *b, void *context)
{
    (void)context;
    return SD_ORDER(*(const double *)a, *(const double *)b);
}

void sd_sort_numbers(double *values, size_t count)
{
    enum { FEW = 500 }; /* below this, clearing a radix sort's counts costs more than it saves */
    if (count < FEW) {
        sd_sort(values, count, sizeof *values, by_value, NULL);
        return;
    }
    SD_SCOPED uint32_t *rows = SD_NEW(uint32_t, count);
    SD_SCOPED double *keys = memcpy(SD_NEW(double, count), values, count * sizeof *values);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = i;
    sd_order_by_number(rows, keys, count, false);
    for (size_t i = 0; i < count; i++)
        values[i] = keys[rows[i]];
}

double sd_quantile(const double *sorted, size_t count, double q)
{
    if (!count)
        return 0;
    double rank = SD_CLAMP(q, 0, 1) * (double)(count - 1);
    size_t below = (size_t)rank, above = SD_MIN(below + 1, count - 1);
    return sorted[below] + (rank - (double)below) * (sorted[above] - sorted[below]);
}

/* Hoare's selection: leaves no larger value before `rank`, and no smaller one after it. */
static void select_rank(double *values, int64_t count, int64_t rank)
{
    for (int64_t low = 0, high = count - 1; low < high;) {
        double pivot =
            values[low + (int64_t)(sd_mix((uint64_t)(low + high)) % (uint64_t)(high - low))];
        int64_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
}

double sd_select_quantile(double *values, size_t count, double q)
{
    int64_t below = (int64_t)(SD_CLAMP(q, 0, 1) * ((double)count - 1));
    select_rank(values, (int64_t)count, below);
    if (count > 1)
        select_rank(values + below + 1, (int64_t)count - below - 1, 0);
    return sd_quantile(values, count, q);
}

double sd_median(double *values, size_t count)
{
    sd_sort_numbers(values, count);
    return sd_quantile(values, count, 0.5);
}

double sd_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return count ? sum / (double)count : 0;
}

double sd_variance(const double *values, size_t count)
{
    double mean = sd_mean(values, count), squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return count > 1 ? squares / (double)(count - 1) : 0;
}

double sd_normal_p(double z)
{
    return erfc(fabs(z) / M_SQRT2);
}

static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign); /* lgamma itself writes a global */
}

/* The regularised incomplete beta function by its continued fraction, which converges fast for
 * x below (a + 1) / (a + b + 2). */
static double beta_fraction(double x, double a, double b)
{
    const double tiny = 1e-300;
    double c = 1, d = 0, product = 1;
    for (int step = 1; step < 2000; step++) {
        int half = step / 2;
        double m = half;
        double term = step % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                               : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        d = 1 + term * d;
        d = 1 / (fabs(d) < tiny ? tiny : d);
        c = 1 + term / c;
        c = fabs(c) < tiny ? tiny : c;
        product *= c * d;
        if (fabs(c * d - 1) < 1e-14)
            break;
    }
    double front = log_gamma(a + b) - log_gamma(a) - log_gamma(b) + a * log(x) + b * log1p(-x);
    return exp(front) / (a * product);
}

double sd_student_p(double t, double freedom)
{
    if (isnan(t) || !(freedom > 0))
        return 1;
    if (freedom > 1e5)
        return sd_normal_p(t);
    double x = freedom / (freedom + t * t), a = freedom / 2, b = 0.5;
    if (x <= 0 || x >= 1)
        return x >= 1;
    return x < (a + 1) / (a + b + 2) ? beta_fraction(x, a, b) : 1 - beta_fraction(1 - x, b, a);
}

double sd_student_limit(double p, double freedom)
{
    double low = 0, high = 1e6;
    for (int step = 0; step < 60; step++) {
        double middle = (low + high) / 2;
        *(sd_student_p(middle, freedom) > p ? &low : &high) = middle;
    }
    return high;
}

static double log_choose(double n, double k)
{
    return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1);
}

double sd_share_p(uint64_t hits_a, uint64_t count_a, uint64_t hits_b, uint64_t count_b)
{
    if (!count_a || !count_b || hits_a > count_a || hits_b > count_b)
        return 1;
    bool b_higher = (double)hits_b * (double)count_a > (double)hits_a * (double)count_b;
    double high = (double)(b_higher ? hits_b : hits_a), low = (double)(b_higher ? hits_a : hits_b);
    double high_count = (double)(b_higher ? count_b : count_a);
    double low_count = (double)(b_higher ? count_a : count_b);
    /* The hypergeometric tail: each step moves one more hit to the side that has too many. */
    double term = exp(log_choose(high_count, high) + log_choose(low_count, low) -
                      log_choose(high_count + low_count, high + low));
    double tail = term;
    while (low > 0 && high < high_count && term > tail * 1e-12) {
        term *= (high_count - high) * low / ((high + 1) * (low_count - low + 1));
        tail += term;
        high++;
        low--;
    }
    return fmin(1, 2 * tail);
}

double sd_discovery_limit(const double *p, size_t count, double q)
{
    SD_SCOPED sd_numbers small = {0};
    size_t made = 0;
    for (size_t i = 0; i < count; i++) {
        made += isnan(p[i]) ? 0 : 1;
        if (p[i] <= q)
            SD_PUSH(small, p[i]);
    }
    sd_sort_numbers(small.at, small.count);
    double limit = -1;
    for (size_t i = 0; i < small.count; i++)
        if (small.at[i] <= q * (double)(i + 1) / (double)made)
            limit = small.at[i];
    return limit;
}
