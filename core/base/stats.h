/* Order statistics and two-sample tests. Every p is two-sided. */
#pragma once
#include "core/base/memory.h"

void sd_sort_numbers(double *values, size_t count);
/* Interpolated between ranks; 0 for no values. */
double sd_quantile(const double *sorted, size_t count, double q);
/* The same of values in any order, which it shuffles: far quicker than sorting them. */
double sd_select_quantile(double *values, size_t count, double q);
/* Sorts `values`. */
double sd_median(double *values, size_t count);
double sd_mean(const double *values, size_t count);
double sd_variance(const double *values, size_t count); /* of a sample: divides by count - 1 */

double sd_normal_p(double z);
double sd_student_p(double t, double freedom);
/* The t that |T| exceeds with probability p. */
double sd_student_limit(double p, double freedom);
/* Fisher's test that hits_a of count_a and hits_b of count_b are the same share. */
double sd_share_p(uint64_t hits_a, uint64_t count_a, uint64_t hits_b, uint64_t count_b);
/* Benjamini-Hochberg: the largest p that counts as a discovery at rate q, or -1 for none.
 * A NAN stands for a test that was not made. */
double sd_discovery_limit(const double *p, size_t count, double q);
#define SD_DISCOVERY_RATE 0.01
