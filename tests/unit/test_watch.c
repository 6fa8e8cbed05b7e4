#include "core/base/random.h"
#include "core/base/timestamp.h"
#include "core/watch/report.h"
#include "tests/unit/unit.h"
#include <string.h>

static const struct sd_watch_rules rules = {
    .window_ns = SD_SECOND, .learn_ns = 30 * SD_SECOND, .change = 0.2};

/* Log-normal durations around 10 ms, of which a share takes `factor` times as long. */
struct stream {
    struct sd_normal normal;
    uint64_t seed;
    int64_t now_ns, gap_ns;
    double spread;
};

/* Returns the seconds until the operation was first suspect, or -1. */
static double run(struct stream *stream, int64_t seconds, double share, double factor)
{
    double first = -1;
    for (int64_t start_ns = stream->now_ns; stream->now_ns < start_ns + seconds * SD_SECOND;) {
        double radius = sqrt(-2 * log(1 - sd_random_unit(&stream->seed)));
        double ns =
            10e6 * exp(stream->spread * radius * cos(2 * M_PI * sd_random_unit(&stream->seed)));
        stream->now_ns += stream->gap_ns;
        sd_normal_add(&stream->normal, &rules, stream->now_ns,
                      (int64_t)(sd_random_unit(&stream->seed) < share ? ns * factor : ns));
        if (first < 0 && stream->normal.health == SD_SUSPECT)
            first = (double)(stream->now_ns - start_ns) / 1e9;
    }
    return first;
}

static struct stream healthy(uint64_t seed, int64_t per_second, double spread)
{
    struct stream stream = {.seed = seed, .gap_ns = SD_SECOND / per_second, .spread = spread};
    run(&stream, 120, 0, 1);
    assert_int_equal(stream.normal.health, SD_NORMAL);
    return stream;
}

SD_TEST(learns_the_quantiles)
{
    struct stream stream = healthy(1, 100, 0.5);
    assert_near(sd_normal_quantile(&stream.normal, 0.5), 10e6, 0.07 * 10e6);
    assert_near(sd_normal_quantile(&stream.normal, 0.95), 10e6 * exp(1.645 * 0.5), 0.07 * 22.8e6);
}

SD_TEST(steady_noise_raises_no_alarm_in_an_hour)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        struct stream stream = healthy(seed, (int64_t[]){1, 10, 100}[seed % 3], 0.02 + 0.1 * seed);
        assert_true(run(&stream, 3600, 0, 1) < 0);
    }
}

SD_TEST(a_doubling_is_seen_within_five_windows_and_dated)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct stream stream = healthy(seed, 50, 0.3);
        int64_t fault_ns = stream.now_ns;
        assert_near(run(&stream, 10, 1, 2), 3.5, 1.5);
        assert_near(stream.normal.onset_ns, fault_ns, 1.1e9);
    }
}

SD_TEST(a_slow_tenth_is_seen)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct stream stream = healthy(seed, 50, 0.3);
        assert_true(run(&stream, 20, 0.1, 5) > 0);
    }
}

SD_TEST(a_hiccup_a_small_change_and_a_speed_up_are_no_alarm)
{
    struct stream stream = healthy(7, 200, 0.1);
    assert_true(run(&stream, 1, 1, 50) < 0 && run(&stream, 60, 0, 1) < 0);
    assert_true(run(&stream, 60, 1, 1.1) < 0);
    assert_true(run(&stream, 60, 1, 0.5) < 0);
}

SD_TEST(a_fault_is_not_learnt_until_it_has_lasted_ten_minutes)
{
    struct stream stream = healthy(3, 20, 0.1);
    run(&stream, 300, 1, 3);
    assert_int_equal(stream.normal.health, SD_SUSPECT);
    run(&stream, 30, 0, 1);
    assert_int_equal(stream.normal.health, SD_NORMAL);
    assert_near(sd_normal_quantile(&stream.normal, 0.95), 10e6 * exp(0.1645), 1e6);
    run(&stream, 700, 1, 3);
    assert_int_equal(stream.normal.health, SD_NORMAL);
    assert_near(sd_normal_quantile(&stream.normal, 0.5), 30e6, 2e6);
}

static void add(struct sd_watch *watch, const char *name, uint64_t trace, int32_t pid, int64_t ms)
{
    sd_watch_add(watch, &(struct sd_watched_span){"s", name, trace, (int64_t)trace * 10 * SD_MS,
                                                  ms * SD_MS, pid});
}

SD_TEST(endless_names_take_bounded_room_and_push_out_nothing_learnt)
{
    struct sd_watch *watch = sd_watch_new(&rules);
    for (uint64_t i = 1; i <= 20000; i++) {
        add(watch, "steady", i, 1, i > 19000 ? 30 : 10);
        add(watch, sd_label_of("once %d", (int)i).text, i, 1, 10);
    }
    struct sd_watch_totals totals = sd_watch_totals(watch);
    assert_int_equal(totals.operations[SD_LEARNING], SD_WATCHED_OPERATIONS - 1);
    struct sd_watch_row row = sd_watch_row_of(sd_watch_alarm(watch));
    assert_string_equal(row.name, "steady");
    assert_near(row.change, 2, 0.2);
    sd_watch_take_alarms(watch, 100 * SD_SECOND);
    assert_non_null(sd_watch_alarm(watch));
    sd_watch_take_alarms(watch, 200 * SD_SECOND);
    assert_null(sd_watch_alarm(watch));
    sd_watch_free(watch);
}

SD_TEST(an_operation_involves_the_processes_that_share_its_requests)
{
    struct sd_watch *watch = sd_watch_new(&rules);
    add(watch, "a", 1, 10, 1);
    add(watch, "b", 1, 20, 1);
    add(watch, "c", 2, 30, 1);
    add(watch, "b", 2, 20, 1);
    add(watch, "stranger", 3, 40, 1);
    sd_operations operations = {0};
    sd_watch_list(watch, &operations);
    SD_EACH (operation, operations) {
        sd_process_ids pids = {0};
        sd_watch_processes(watch, *operation, &pids);
        int32_t sum = 0;
        SD_EACH (pid, pids)
            sum += *pid;
        assert_int_equal(sum, strcmp((*operation)->name, "stranger") ? 10 + 20 + 30 : 40);
        SD_FREE(pids);
    }
    assert_int_equal(operations.count, 4);
    SD_FREE(operations);
    sd_watch_free(watch);
}

SD_SUITE(watch, cmocka_unit_test(learns_the_quantiles),
         cmocka_unit_test(steady_noise_raises_no_alarm_in_an_hour),
         cmocka_unit_test(a_doubling_is_seen_within_five_windows_and_dated),
         cmocka_unit_test(a_slow_tenth_is_seen),
         cmocka_unit_test(a_hiccup_a_small_change_and_a_speed_up_are_no_alarm),
         cmocka_unit_test(a_fault_is_not_learnt_until_it_has_lasted_ten_minutes),
         cmocka_unit_test(endless_names_take_bounded_room_and_push_out_nothing_learnt),
         cmocka_unit_test(an_operation_involves_the_processes_that_share_its_requests))
