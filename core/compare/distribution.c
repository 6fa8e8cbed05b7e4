#include "core/compare/distribution.h"
#include "core/base/stats.h"
#include <math.h>
#include <string.h>

/* With fewer ways to deal the values to the two sides (nine against nine), not even a complete
 * separation would survive the correction for a tree's many tests. */
#define FEWEST_DEALS 40000.0
#define NARROWEST_GAP 1.5
enum { MOST_EXACT_PAIRS = 2500, FEW_VALUES = 48, FEWEST_APART = 6 };

double sd_bin_value(uint16_t bin)
{
    if (bin < 256)
        return bin;
    int shift = bin / 128 - 1;
    return ldexp(bin - shift * 128 + 0.5, shift) - 0.5;
}

static void count_few(sd_bins *bins, uint16_t *binned, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint16_t moved = binned[i], *place = &binned[i];
        for (; place > binned && place[-1] > moved; place--)
            place[0] = place[-1];
        *place = moved;
    }
    for (size_t i = 0; i < count; i++) {
        if (!i || binned[i] != binned[i - 1])
            SD_PUSH(*bins, (struct sd_bin){0, binned[i]});
        SD_LAST(*bins).count++;
    }
}

void sd_bins_count(sd_bins *bins, uint16_t *binned, size_t count)
{
    if (count <= FEW_VALUES) {
        count_few(bins, binned, count);
        return;
    }
    uint32_t counts[SD_BIN_LIMIT];
    uint16_t low = UINT16_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = SD_MIN(low, binned[i]);
        high = SD_MAX(high, binned[i]);
    }
    for (uint32_t bin = low; bin <= high; bin++)
        counts[bin] = 0;
    for (size_t i = 0; i < count; i++)
        counts[binned[i]]++;
    for (uint16_t bin = low; bin <= high; bin++)
        if (counts[bin])
            SD_PUSH(*bins, (struct sd_bin){counts[bin], bin});
}

/* From here on the bulk has moved, whichever test says so more strongly. */
#define PLAIN_SHIFT 0.1

static uint64_t size_of(struct sd_distribution sample)
{
    uint64_t size = sample.zeros;
    for (size_t i = 0; i < sample.count; i++)
        size += sample.bins[i].count;
    return size;
}

double sd_distribution_quantile(struct sd_distribution sample, double q)
{
    double rank = q * ((double)size_of(sample) - 1), below = (double)sample.zeros;
    for (size_t i = 0; i < sample.count && rank >= (double)sample.zeros; i++) {
        below += (double)sample.bins[i].count;
        if (rank < below)
            return sd_bin_value(sample.bins[i].bin);
    }
    return 0;
}

static uint16_t largest_bin(const struct sd_distribution sides[2])
{
    uint16_t top = 0;
    for (int i = 0; i < 2; i++)
        if (sides[i].count)
            top = SD_MAX(top, sides[i].bins[sides[i].count - 1].bin);
    return top;
}

/* Takes the largest value left in either sample, and tells how many of it each has. */
static bool take_largest(struct sd_distribution sides[2], uint64_t taken[2])
{
    uint16_t top = largest_bin(sides);
    for (int i = 0; i < 2; i++) {
        struct sd_distribution *side = &sides[i];
        bool has = side->count && side->bins[side->count - 1].bin == top;
        taken[i] = (has ? side->bins[--side->count].count : 0) + (top ? 0 : side->zeros);
        side->zeros = top ? side->zeros : 0;
    }
    return top || taken[0] || taken[1];
}

static double deals(uint64_t a, uint64_t b)
{
    double ways = 1;
    for (uint64_t i = 1; i <= SD_MIN(a, b) && ways < 1e200; i++)
        ways *= (double)(SD_MAX(a, b) + i) / (double)i;
    return ways;
}

/* The normal curve is far too cautious in the tails of small samples. The ways to get each U are
 * the coefficients of a Gaussian binomial. */
static double exact_rank_p(uint64_t a, uint64_t b, double u)
{
    double ways[MOST_EXACT_PAIRS / 2 + 2] = {1}, sum = 0;
    size_t last = (size_t)ceil(u), small = SD_MIN(a, b), large = SD_MAX(a, b);
    for (size_t i = 1; i <= small; i++) {
        for (size_t k = last; k >= large + i; k--)
            ways[k] -= ways[k - large - i];
        for (size_t k = i; k <= last; k++)
            ways[k] += ways[k - i];
    }
    for (size_t k = 0; k <= last; k++)
        sum += ways[k];
    return 2 * sum / deals(a, b);
}

/* Mann-Whitney, corrected for ties. */
static double rank_p(struct sd_distribution a, struct sd_distribution b, double *shift)
{
    struct sd_distribution sides[] = {a, b};
    uint64_t size_a = size_of(a), size_b = size_of(b), taken[2];
    double pairs = (double)size_a * (double)size_b, total = (double)(size_a + size_b);
    double a_left = (double)size_a, wins = 0, ties = 0;
    while (take_largest(sides, taken)) {
        double tied = (double)(taken[0] + taken[1]);
        a_left -= (double)taken[0];
        wins += (double)taken[1] * (a_left + (double)taken[0] / 2);
        ties += tied * tied * tied - tied;
    }
    *shift = wins / pairs - 0.5;
    double variance = pairs / 12 * (total + 1 - ties / (total * (total - 1)));
    if (!(variance > 1e-9))
        return 1;
    double p = sd_normal_p(fmax(fabs(wins - pairs / 2) - 0.5, 0) / sqrt(variance));
    /* Nearly all tied, as when a node is rare, U is nothing like normal: count the untied. */
    if (a.zeros + b.zeros > (size_a + size_b) * 9 / 10)
        return fmax(p, sd_share_p(size_a - a.zeros, size_a, size_b - b.zeros, size_b));
    if (p < 0.01 && pairs <= MOST_EXACT_PAIRS)
        p = fmin(p, exact_rank_p(size_a, size_b, fmin(wins, pairs - wins)));
    return p;
}

/* Whether the slowest values of the two together fall mostly on one side, at several depths.
 * p[1] is the evidence that they are B's, p[0] that they are A's. */
static void tail_p(struct sd_distribution a, struct sd_distribution b, double p[2])
{
    static const double depths[] = {0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2};
    struct sd_distribution sides[] = {a, b};
    uint64_t size[] = {size_of(a), size_of(b)}, above[] = {0, 0}, taken[2];
    double total = (double)(size[0] + size[1]);
    size_t next = 0, tests = 0;
    p[0] = p[1] = 1;
    while (next < SD_LENGTH(depths) && take_largest(sides, taken)) {
        above[0] += taken[0];
        above[1] += taken[1];
        double reached = (double)(above[0] + above[1]);
        if (reached < fmax(depths[next] * total, 3))
            continue;
        while (next < SD_LENGTH(depths) && depths[next] * total <= reached)
            next++;
        bool b_more = (double)above[1] * (double)size[0] > (double)above[0] * (double)size[1];
        p[b_more] = fmin(p[b_more], sd_share_p(above[0], size[0], above[1], size[1]));
        tests++;
    }
    for (int i = 0; i < 2 && tests; i++)
        p[i] *= (double)tests;
}

/* The same at the widest gap among the slowest quarter. The sides have no say in where that is. */
static void test_beyond_gap(struct sd_distribution a, struct sd_distribution b,
                            struct sd_test *test)
{
    struct sd_distribution sides[] = {a, b};
    uint64_t size[] = {size_of(a), size_of(b)}, above[] = {0, 0}, apart[] = {0, 0}, taken[2];
    double widest = NARROWEST_GAP;
    for (uint16_t top = largest_bin(sides), next; top && take_largest(sides, taken); top = next) {
        above[0] += taken[0];
        above[1] += taken[1];
        next = largest_bin(sides);
        if (!next || above[0] + above[1] > (size[0] + size[1]) / 4)
            break;
        /* Between small whole numbers, a step of one is no gap. */
        double gap = sd_bin_value(top) / (sd_bin_value(next) + 1);
        if (above[0] + above[1] >= FEWEST_APART && gap > widest) {
            widest = gap;
            memcpy(apart, above, sizeof apart);
        }
    }
    if (!apart[0] && !apart[1])
        return;
    test->p_apart = sd_share_p(apart[0], size[0], apart[1], size[1]);
    test->apart_sign =
        (double)apart[1] * (double)size[0] > (double)apart[0] * (double)size[1] ? 1 : -1;
}

double sd_apart_p(const struct sd_test *test, int sign)
{
    return isnan(test->p_apart) || test->apart_sign == sign ? test->p_apart : 1;
}

struct sd_test sd_test_distributions(struct sd_distribution a, struct sd_distribution b)
{
    struct sd_test test = {.p = 1, .p_larger = 1, .p_smaller = 1, .p_apart = NAN};
    if (!size_of(a) || !size_of(b))
        return test;
    double rank = rank_p(a, b, &test.shift), tail[2];
    test.sign = test.shift < 0 ? -1 : 1;
    test.testable = deals(size_of(a), size_of(b)) >= FEWEST_DEALS;
    if (!test.testable)
        return test;
    tail_p(a, b, tail);
    test_beyond_gap(a, b, &test);
    test.p_larger = fmin(1, 2 * fmin(test.shift > 0 ? rank : 1, tail[1]));
    test.p_smaller = fmin(1, 2 * fmin(test.shift < 0 ? rank : 1, tail[0]));
    test.p = fmin(test.p_larger, test.p_smaller);
    if (test.p_larger != test.p_smaller)
        test.sign = test.p_larger < test.p_smaller ? 1 : -1;
    test.tail = test.p < 2 * rank && test.sign * test.shift < PLAIN_SHIFT;
    return test;
}

static struct sd_distribution bin_values(const double *values, size_t count, sd_bins *bins)
{
    uint16_t *binned = SD_NEW(uint16_t, count);
    for (size_t i = 0; i < count; i++)
        binned[i] = sd_bin_of(values[i] > 0 ? (int64_t)fmin(values[i] + 0.5, 9e18) : 0);
    sd_bins_count(bins, binned, count);
    free(binned);
    size_t skipped = bins->count && !bins->at[0].bin;
    return (struct sd_distribution){skipped ? bins->at + 1 : bins->at, bins->count - skipped,
                                    skipped ? bins->at[0].count : 0};
}

struct sd_test sd_test_values(const double *a, size_t count_a, const double *b, size_t count_b)
{
    sd_bins bins_a = {0}, bins_b = {0};
    struct sd_test test =
        sd_test_distributions(bin_values(a, count_a, &bins_a), bin_values(b, count_b, &bins_b));
    SD_FREE(bins_a);
    SD_FREE(bins_b);
    return test;
}
