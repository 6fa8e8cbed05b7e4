/* Expected values are from SciPy, or from the arithmetic given. */
#include "core/base/random.h"
#include "core/base/stats.h"
#include "core/cause/spectrum.h"
#include "core/compare/distribution.h"
#include "core/compare/noise.h"
#include "core/compare/outliers.h"
#include "tests/unit/unit.h"

static double gaussian(uint64_t *seed)
{
    double radius = sqrt(-2 * log(1 - sd_random_unit(seed)));
    return radius * cos(2 * M_PI * sd_random_unit(seed));
}

SD_TEST(tails_of_distributions)
{
    assert_near(sd_normal_p(1.959964), 0.05, 1e-7);
    assert_near(sd_student_p(2.5, 7), 0.0409922186, 1e-9);
    assert_near(sd_student_limit(0.05, 10), 2.2281388520, 1e-6);
    assert_near(sd_share_p(0, 5, 5, 5), 2.0 / 252, 1e-12);
}

SD_TEST(discoveries_step_up)
{
    /* The limits are 0.0125, 0.025, 0.0375 and 0.05: the second fails, but the third passes. */
    assert_near(sd_discovery_limit((double[]){0.2, 0.03, 0.001, 0.035}, 4, 0.05), 0.035, 0);
    assert_true(sd_discovery_limit((double[]){0.2, 0.03}, 2, 0.05) < 0);
}

SD_TEST(a_bin_is_within_half_a_percent_of_its_values)
{
    uint64_t seed = 1;
    for (int i = 0; i < 10000; i++) {
        int64_t value = (int64_t)(sd_random(&seed) >> (1 + sd_random_below(&seed, 63)));
        assert_true(sd_bin_of(value) < SD_BIN_LIMIT);
        assert_near(sd_bin_value(sd_bin_of(value)), value, (double)value / 256);
    }
}

static struct sd_standing standing_of(int place, int count)
{
    return (struct sd_standing){1, (uint8_t)(place * SD_SLICES / count)};
}

SD_TEST(the_shift_of_a_mean_has_students_error)
{
    /* In one run nothing is known of time. Both variances are 2.5, so the error is sqrt(2.5 / 5 *
     * 2). */
    struct sd_moments a = {0}, b = {0};
    for (int i = 0; i < 5; i++) {
        sd_moments_add(&a, standing_of(0, 5), i);
        sd_moments_add(&b, standing_of(0, 5), i + 3);
    }
    struct sd_estimate shift = sd_mean_shift(&a, &b, 0);
    assert_near(shift.value, 3, 1e-12);
    assert_near(shift.error, 1, 1e-12);
    assert_near(sd_estimate_p(shift), 0.0170716812, 1e-9);
}

/* Of 300 trials on 200 values a side, of which every `every`th in B is `factor` times larger. Each
 * value keeps `memory` of the one before it. */
static int discoveries(double factor, int every, double memory)
{
    uint64_t seed = 7;
    int found = 0;
    for (int trial = 0; trial < 300; trial++) {
        struct sd_log_times times[2] = {0};
        for (int side = 0; side < 2; side++) {
            double noise = gaussian(&seed);
            for (int i = 0; i < 200; i++) {
                noise = memory * noise + sqrt(1 - memory * memory) * gaussian(&seed);
                sd_log_times_add(&times[side], standing_of(i, 200),
                                 (float)(0.3 * noise + (side && i % every == 0 ? log(factor) : 0)));
            }
        }
        found += fmin(sd_estimate_p(sd_log_shift(&times[0].series, &times[1].series, 0)),
                      sd_far_tail_p(&times[0], &times[1], 0.01)) <= 0.01;
    }
    return found;
}

SD_TEST(tests_keep_their_level_and_see_shifts_and_tails)
{
    assert_in_range(discoveries(1, 1, 0), 0, 8);
    /* A test that takes these values for independent cries wolf in 117 of 300. */
    assert_in_range(discoveries(1, 1, 0.8), 0, 12);
    assert_in_range(discoveries(1.15, 1, 0), 260, 300);
    assert_in_range(discoveries(12, 10, 0), 297, 300);
}

SD_TEST(one_peak_has_no_second_cluster_and_no_stretch)
{
    uint64_t seed = 3;
    int alarms = 0;
    for (int trial = 0; trial < 400; trial++) {
        double values[300];
        size_t count = 20 + sd_random_below(&seed, 280);
        for (size_t i = 0; i < count; i++) /* every other trial has a long tail */
            values[i] = 0.3 * gaussian(&seed) - trial % 2 * 0.3 * log(1 - sd_random_unit(&seed));
        alarms += sd_find_upper_cluster(values, count).found ||
                  sd_find_raised_stretch(values, count, log(1.2)).found;
    }
    assert_in_range(alarms, 0, 4);
}

SD_TEST(page_rank_of_a_small_graph)
{
    /* One request uses operations 0 and 1, and 0 calls 1. With d = 1/2 the ranks (x, y, r) add up
     * to 1 and are in proportion to (r/4, r/4 + x/2, x/2 + y/2 + 1/2). */
    struct sd_spectrum_edge calls[] = {{0, 1}}, uses[] = {{0, 0}, {0, 1}};
    struct sd_coverage coverage = {2, 1, {calls, 1, 1}, {uses, 2, 2}};
    double *rank = sd_page_rank(&coverage, 0.5, 0);
    assert_near(rank[0], 1.0 / 6, 1e-9); /* without the call, r = 2/3 */
    assert_near(rank[1], 1.0 / 6, 1e-9);
    free(rank);
    rank = sd_page_rank(&coverage, 0.5, 1);
    double x = rank[0], y = rank[1], r = rank[2], total = 1 + x / 2;
    assert_near(x + y + r, 1, 1e-9);
    assert_near(x * total, r / 4, 1e-9);
    assert_near(y * total, r / 4 + x / 2, 1e-9);
    free(rank);
}

SD_TEST(the_five_formulas)
{
    struct sd_spectrum s = {.ef = 6, .nf = 2, .ep = 3, .np = 9};
    assert_near(sd_spectrum_score(SD_TARANTULA, s), 0.75 / (0.75 + 0.25), 1e-12);
    assert_near(sd_spectrum_score(SD_OCHIAI, s), 6 / sqrt(8 * 9), 1e-12);
    assert_near(sd_spectrum_score(SD_OVERLAP, s), 6.0 / 2, 1e-12);
    assert_near(sd_spectrum_score(SD_WONG2, s), 3, 1e-12);
    assert_near(sd_spectrum_score(SD_GOODMAN, s), 7.0 / 17, 1e-12);
}

static void a_selected_quantile_is_that_of_the_sorted_values(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        double values[40], sorted[40], q = (double)(seed % 21) / 20;
        size_t count = seed % SD_LENGTH(values);
        for (size_t i = 0; i < count; i++)
            values[i] = sorted[i] = (double)(sd_mix(seed * 64 + i) % (1 + seed % 50));
        sd_sort_numbers(sorted, count);
        assert_near(sd_select_quantile(values, count, q), sd_quantile(sorted, count, q), 1e-12);
    }
}

SD_SUITE(statistics, cmocka_unit_test(a_selected_quantile_is_that_of_the_sorted_values),
         cmocka_unit_test(tails_of_distributions), cmocka_unit_test(discoveries_step_up),
         cmocka_unit_test(a_bin_is_within_half_a_percent_of_its_values),
         cmocka_unit_test(the_shift_of_a_mean_has_students_error),
         cmocka_unit_test(tests_keep_their_level_and_see_shifts_and_tails),
         cmocka_unit_test(one_peak_has_no_second_cluster_and_no_stretch),
         cmocka_unit_test(page_rank_of_a_small_graph), cmocka_unit_test(the_five_formulas))
