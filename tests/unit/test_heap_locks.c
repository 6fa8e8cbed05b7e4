#include "core/base/random.h"
#include "core/heap/paths.h"
#include "core/locks/tracker.h"
#include "tests/unit/unit.h"
#include <string.h>

SD_TEST(bytes_at_the_peak_are_those_of_a_copy_made_at_each_new_peak)
{
    enum { PATHS = 5, ADDRESSES = 30 };
    for (uint64_t round = 0, seed = 1; round < 50; round++) {
        struct sd_incident *incident = sd_incident_new("heap");
        struct sd_heap_tracker *tracker = sd_heap_track(incident, 1);
        double live[PATHS] = {0}, at_peak[PATHS] = {0}, sum = 0, peak = 0;
        uint32_t size[ADDRESSES] = {0}, owner[ADDRESSES] = {0};
        for (uint32_t path = 0; path < PATHS; path++)
            sd_profiles_frame(incident->profiles, SD_NONE, sd_intern(&"abcde"[path], 1));
        for (int step = 0; step < 300; step++) {
            uint32_t at = sd_random_below(&seed, ADDRESSES), path = sd_random_below(&seed, PATHS);
            struct sd_heap_call call = {step, 1, {path, 0}, 16 + 16 * at};
            if (size[at]) {
                sd_heap_free(tracker, &call);
                live[owner[at]] -= size[at];
                sum -= size[at];
                size[at] = 0;
                continue;
            }
            size[at] = 1 + sd_random_below(&seed, 100);
            sd_heap_allocate(tracker, &call, size[at], 1);
            live[owner[at] = path] += size[at];
            if ((sum += size[at]) > peak) {
                peak = sum;
                memcpy(at_peak, live, sizeof live);
            }
        }
        sd_heap_finish(tracker, true);
        struct sd_heap_paths heap;
        struct sd_error err;
        assert_true(sd_heap_paths_of(incident, &heap, &err));
        assert_near(heap.sum[SD_AT_PEAK], peak, 0);
        assert_int_equal(heap.heap->bad_frees.count, 0);
        SD_EACH (path, heap.paths) {
            assert_near(path->figure[SD_AT_PEAK], at_peak[path->place.stack], 0);
            assert_near(path->figure[SD_LIVE], live[path->place.stack], 0);
        }
        SD_FREE(heap.paths);
        sd_incident_free(incident);
    }
}

SD_TEST(a_realloc_logged_after_its_address_was_reused_is_no_bad_free)
{
    struct sd_incident *incident = sd_incident_new("heap");
    struct sd_heap_tracker *tracker = sd_heap_track(incident, 1);
    struct sd_heap_call call = {
        .place.stack = sd_profiles_stack(incident->profiles, SD_NONE, NULL, 0), .address = 16};
    sd_heap_allocate(tracker, &call, 10, 1);
    sd_heap_allocate(tracker, &call, 20, 1);
    sd_heap_free_late(tracker, &call);
    sd_heap_free(tracker, &call);
    assert_int_equal(incident->profiles->heap->bad_frees.count, 0);
    sd_heap_finish(tracker, true);
    sd_incident_free(incident);
}

/* Steps of three characters, 10 ns apart: a thread, an action and an object, as in "1Lm 1wx 1Um".
 * The actions are those of `letters`, in the order of enum sd_sync_kind. */
static struct sd_incident *play(const char *script)
{
    static const char letters[] = "?!LSUF>^[]rwRWN";
    struct sd_incident *incident = sd_incident_new("locks");
    struct sd_lock_tracker *tracker = sd_locks_track(incident, 1);
    int64_t time_ns = 0;
    for (const char *step = script; *step; step += 3 + (step[3] == ' '), time_ns += 10)
        sd_locks_add(tracker, &(struct sd_sync_event){
                                  .kind = (enum sd_sync_kind)(strchr(letters, step[1]) - letters),
                                  .tid = step[0] - '0',
                                  .time_ns = time_ns,
                                  .address = (uint64_t)step[2] * 8,
                                  .size = 4,
                                  .name = sd_intern(step + 2, 1),
                                  .place = SD_NOWHERE});
    sd_locks_finish(tracker, time_ns);
    return incident;
}

SD_TEST(a_wait_is_charged_to_those_who_held_the_lock_meanwhile)
{
    struct sd_incident *incident = play("1?m 1Lm 2?m 3?m 1Um 2Lm 2Um 3Lm 3Um");
    const struct sd_locks *locks = sd_locks_of(incident);
    static const double wait[] = {0, 30, 40}, hold[] = {30, 10, 10}, caused[] = {20 + 10, 10, 0};
    assert_int_equal(locks->holders.count, 3);
    SD_EACH (holder, locks->holders) {
        assert_near(holder->times.wait_ns, wait[holder->tid - 1], 0);
        assert_near(holder->times.hold_ns, hold[holder->tid - 1], 0);
        assert_near(holder->times.caused_ns, caused[holder->tid - 1], 0);
    }
    assert_int_equal(locks->locks.at[0].times.contended, 2);
    sd_incident_free(incident);
}

SD_TEST(holds_do_not_overlap_when_an_unlock_is_logged_late_or_locks_nest)
{
    struct sd_incident *incident = play("1Lm 1Lm 1Um 2?m 2Lm 1Um 2Um");
    assert_near(sd_locks_of(incident)->locks.at[0].times.hold_ns, 60, 0);
    sd_incident_free(incident);
}

SD_TEST(cycles_in_lock_order)
{
    static const struct {
        const char *script;
        uint32_t steps;
        bool deadlocked;
    } cases[] = {
        {"1La 1?b 1Lb 1Ub 1Ua 2La 2?b 2Lb", 0, false},
        {"1La 1?b 1Lb 1Ub 1Ua 2Lb 2La", 0, false},         /* trying cannot block */
        {"1La 1?b 1Lb 1Ub 1Ua 1Fa 2Lb 2?a 2La", 0, false}, /* another lock by now */
        {"1La 1?b 1Lb 1Ub 1Ua 2Lb 2?a 2La", 2, false},
        {"1La 1?b 1!b 1Ua 2Lb 2?c 2!c 2Ub 3Lc 3?a 3La", 3, false},
        {"1La 2Lb 3Lc 1?b 2?c 3?a", 3, true},
        {"1La 1?a", 1, true},
    };
    for (size_t i = 0; i < SD_LENGTH(cases); i++) {
        struct sd_incident *incident = play(cases[i].script);
        const struct sd_locks *locks = sd_locks_of(incident);
        if (locks->steps.count != cases[i].steps || locks->cycles.count != (cases[i].steps > 0) ||
            (cases[i].steps && locks->cycles.at[0].deadlocked != cases[i].deadlocked))
            fail_msg("%s has %zu steps in cycles", cases[i].script, locks->steps.count);
        sd_incident_free(incident);
    }
}

static void expect_races(const char *const *scripts, size_t races)
{
    for (; *scripts; scripts++) {
        struct sd_incident *incident = play(*scripts);
        if (sd_locks_of(incident)->races.count != races)
            fail_msg("%s has %zu races", *scripts, sd_locks_of(incident)->races.count);
        sd_incident_free(incident);
    }
}

SD_TEST(what_the_lockset_check_reports)
{
    expect_races((const char *[]){"1wx 2wx", "1wx 2rx", "1rx 2rx 1wx", "1Wx 2rx",
                                  "1La 1wx 1Ua 2Lb 2wx 2Ub",
                                  "1Sa 1wx 1Ua 2Sa 2wx 2Ua",         /* written under a read lock */
                                  "1wx 1La 1Ua 2La 2Ua 2wx",         /* in order by luck only */
                                  "1wx 1Wp 2Rp 2rx",                 /* read-copy-update */
                                  "1ry 1>t 2^t 1wx 2rx",             /* written after the start */
                                  "1ry 1[b 2[b 1]b 1wx 1[b 2]b 2rx", /* in the same round */
                                  NULL},
                 1);
}

SD_TEST(what_the_lockset_check_allows)
{
    expect_races((const char *[]){"1wx 1rx 1wx", "1rx 2rx 3rx", "1Wx 2Wx 1Rx",
                                  "1La 1wx 1Ua 2La 2wx 2Ua", "1La 1wx 1Ua 2Sa 2rx 2Ua 1La 1wx",
                                  "1wx 1La 1Ua 2La 2Ua 2rx",     /* set up, then handed over */
                                  "1wx 1>t 2^t 2wx 2>u 1^u 1wx", /* start and join */
                                  "1wx 1[b 2[b 1]b 2]b 1rx 2rx", /* reading after a barrier */
                                  "1wx 2Nx 2wx",                 /* allocated anew */
                                  NULL},
                 0);
}

SD_SUITE(heap_locks, cmocka_unit_test(bytes_at_the_peak_are_those_of_a_copy_made_at_each_new_peak),
         cmocka_unit_test(a_realloc_logged_after_its_address_was_reused_is_no_bad_free),
         cmocka_unit_test(a_wait_is_charged_to_those_who_held_the_lock_meanwhile),
         cmocka_unit_test(holds_do_not_overlap_when_an_unlock_is_logged_late_or_locks_nest),
         cmocka_unit_test(cycles_in_lock_order), cmocka_unit_test(what_the_lockset_check_reports),
         cmocka_unit_test(what_the_lockset_check_allows))
