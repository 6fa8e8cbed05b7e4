/* Values counted in fine logarithmic bins, and the tests that compare two such samples. Bins make
 * the tests linear in time, and let a database do the counting. */
#pragma once
#include "core/base/memory.h"

/* Below 256 a value is its own bin. Above, with e = floor(log2(v)) - 7, it is e * 128 + (v >> e):
 * 128 bins to each doubling. */
#define SD_BIN_LIMIT (57 * 128)
static inline uint16_t sd_bin_of(int64_t value)
{
    if (value < 256)
        return value < 0 ? 0 : (uint16_t)value;
    int shift = 56 - __builtin_clzll((uint64_t)value);
    return (uint16_t)((int64_t)shift * 128 + (value >> shift));
}
/* The middle of a bin. */
double sd_bin_value(uint16_t bin);

struct sd_bin {
    uint64_t count;
    uint16_t bin;
};
typedef SD_VEC(struct sd_bin) sd_bins;

/* Rising bins, and `zeros` more values of 0. */
struct sd_distribution {
    const struct sd_bin *bins;
    size_t count;
    uint64_t zeros;
};

struct sd_test {
    double p;                   /* of both tests together; 1 when not testable */
    double p_larger, p_smaller; /* the same, counting only evidence that B is so */
    double shift;               /* the chance that a B value exceeds an A value, less a half */
    int sign;                   /* 1 if the stronger test says B is larger, -1 if smaller */
    bool tail;                  /* the tail test was the stronger */
    bool testable;              /* false: too few values for any result to pass */
    /* A gap may set the slowest values apart. Few samples have one, whichever side they are on, so
     * this test is corrected among those alone. */
    double p_apart; /* that they are of one side; NAN with no gap */
    int apart_sign; /* 1 if that is B, -1 if A */
};

/* Appends the bins of `binned[0..count)`, which it may reorder. */
void sd_bins_count(sd_bins *bins, uint16_t *binned, size_t count);
double sd_distribution_quantile(struct sd_distribution sample, double q);
/* The evidence from a gap that B is larger (`sign` 1) or smaller (-1); NAN with no gap. */
double sd_apart_p(const struct sd_test *test, int sign);
/* A rank test for a shift, and tests for a slow tail. */
struct sd_test sd_test_distributions(struct sd_distribution a, struct sd_distribution b);
/* The same for plain values, which are rounded to whole numbers: scale small ones up. */
struct sd_test sd_test_values(const double *a, size_t count_a, const double *b, size_t count_b);
