/* The state machine against a simulated kernel, and against noise; and the fitting of clocks. */
#include "core/base/random.h"
#include "core/kernel/hull.h"
#include "core/kernel/reasons.h"
#include "kernel_script.h"
#include <string.h>

enum { CPUS = 3, THREADS = 7, FIRST_TID = 100, TICKS = 6000 };

/* Acts once a microsecond, and notes every thread's true state in each. */
struct simulation {
    struct sd_recording *trace;
    uint64_t seed;
    int running[CPUS]; /* a thread, or -1 */
    bool interrupted[CPUS], in_call[THREADS];
    enum sd_state now[THREADS];
    uint8_t states[TICKS][THREADS];
    bool entered[TICKS][THREADS], calling[TICKS][THREADS];
};

static int below(uint64_t *seed, int limit)
{
    return (int)sd_random_below(seed, (uint32_t)limit);
}

static void reschedule(struct simulation *s, int tick, int cpu, int next)
{
    int last = s->running[cpu];
    bool sleeps = last >= 0 && s->in_call[last] && below(&s->seed, 2);
    next = s->now[next] == SD_WAIT_CPU ? next : -1;
    SWITCH(s->trace, tick, cpu, sleeps ? 1 + below(&s->seed, 2) : 256 * below(&s->seed, 2),
           next < 0 ? 0 : FIRST_TID + next);
    if (last >= 0)
        s->now[last] = sleeps ? SD_BLOCKED : SD_WAIT_CPU;
    s->running[cpu] = next;
}

static void act(struct simulation *s, int tick)
{
    static const char *const calls[] = {"read", "futex", "fsync", "getpid"};
    int cpu = below(&s->seed, CPUS), other = below(&s->seed, THREADS), self = s->running[cpu];
    int choice = below(&s->seed, 10);
    if (choice < 3 && (s->now[other] == SD_BLOCKED || s->now[other] == SD_UNKNOWN)) {
        WAKE(s->trace, tick, cpu, FIRST_TID + other);
        s->now[other] = SD_WAIT_CPU;
    } else if (s->interrupted[cpu] || choice == 3) {
        s->interrupted[cpu] ^= true;
        EMIT(s->trace, tick, cpu,
             s->interrupted[cpu] ? SD_EVENT_INTERRUPT_IN : SD_EVENT_INTERRUPT_OUT);
    } else if (self < 0 || choice == 4) {
        reschedule(s, tick, cpu, other);
    } else if ((s->entered[tick][self] = s->in_call[self] ^= true)) {
        ENTER(s->trace, tick, cpu, calls[below(&s->seed, 4)]);
    } else {
        LEAVE(s->trace, tick, cpu);
    }
    if ((self = s->running[cpu]) >= 0)
        s->now[self] = s->interrupted[cpu] ? SD_INTERRUPTED
                       : s->in_call[self]  ? SD_SYSCALL
                                           : SD_USER;
}

static void simulate(struct simulation *s)
{
    memset(s->running, -1, sizeof s->running);
    for (int thread = 0; thread < THREADS; thread++)
        s->now[thread] = SD_UNKNOWN;
    for (int tick = 0; tick < TICKS; tick++) {
        act(s, tick);
        for (int thread = 0; thread < THREADS; thread++) {
            s->states[tick][thread] = (uint8_t)s->now[thread];
            s->calling[tick][thread] = s->in_call[thread];
        }
    }
}

static void add_random_spans(struct sd_incident *incident, uint64_t *seed)
{
    for (int i = 0; i < 60; i++) {
        int start = below(seed, TICKS - 1), end = start + 1 + below(seed, TICKS - 1 - start);
        uint32_t row = add_span(incident, "box", 0, FIRST_TID + below(seed, THREADS), start, end);
        incident->spans.flags[row] |= SD_SPAN_TRACER;
    }
}

static void check_against_truth(const struct simulation *s, const struct sd_incident *incident,
                                uint32_t row)
{
    const struct sd_spans *spans = &incident->spans;
    int64_t expected[SD_STATES] = {0}, calls = 0, call_ns = 0;
    int64_t thread = spans->tid[row] - FIRST_TID, first = spans->start_ns[row] / US(1);
    for (int64_t tick = first; US(tick) < sd_span_end(spans, row); tick++) {
        expected[s->states[tick][thread]] += US(1);
        calls += tick == first ? s->calling[tick][thread] : s->entered[tick][thread];
        call_ns += US(s->calling[tick][thread]);
    }
    struct sd_kernel_time time = {0};
    assert_true(sd_span_kernel_time(incident, row, false, &time));
    assert_memory_equal(time.state_ns, expected, sizeof expected);
    SD_EACH (call, time.syscalls) {
        calls -= (int64_t)call->count;
        call_ns -= call->ns;
    }
    assert_int_equal(calls, 0);
    assert_int_equal(call_ns, 0);
    SD_FREE(time.syscalls);
}

SD_TEST(states_and_calls_are_those_of_a_simulated_kernel)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct sd_incident *incident = sd_incident_new("simulated");
        struct simulation *s = SD_NEW(struct simulation, 1);
        s->trace = record_on(incident, "box");
        s->seed = seed << 32;
        simulate(s);
        add_random_spans(incident, &s->seed);
        finish(incident);
        for (uint32_t row = 0; row < incident->spans.count; row++)
            check_against_truth(s, incident, row);
        sd_incident_free(incident);
        free(s);
    }
}

static void check_cover(const struct sd_incident *incident, uint32_t row)
{
    const struct sd_spans *spans = &incident->spans;
    struct sd_kernel_time time = time_of(incident, row);
    int64_t left_ns = spans->duration_ns[row], reached_ns = spans->start_ns[row];
    for (int kind = 0; kind < SD_STATES; kind++) {
        assert_true(time.state_ns[kind] >= 0);
        left_ns -= time.state_ns[kind];
    }
    for (int reason = 0; reason < SD_REASONS; reason++)
        time.state_ns[SD_BLOCKED] -= time.blocked_ns[reason];
    assert_int_equal(left_ns, 0);
    assert_int_equal(time.state_ns[SD_BLOCKED], 0);
    sd_intervals path = {0}, rivals = {0};
    sd_kernel_wake_path(incident->kernel, sd_span_thread(incident, row), reached_ns,
                        sd_span_end(spans, row), &path);
    SD_EACH (step, path) {
        assert_int_equal(step->start_ns, reached_ns);
        reached_ns = step->end_ns;
        if (step->state == SD_WAIT_CPU)
            sd_kernel_rivals(incident->kernel, step, &rivals);
    }
    assert_int_equal(reached_ns, sd_span_end(spans, row));
    SD_FREE(path);
    SD_FREE(rivals);
}

SD_TEST(whatever_the_events_states_and_wake_paths_cover_a_span_exactly)
{
    for (uint64_t round = 1; round <= 40; round++) {
        uint64_t seed = round << 32;
        struct sd_incident *incident = sd_incident_new("noise");
        struct sd_recording *trace = record_on(incident, "box");
        for (int tick = 0; tick < TICKS; tick += below(&seed, 4)) {
            struct sd_kernel_event event = {.time_ns = US(tick - below(&seed, 2))};
            event.type = (uint8_t)below(&seed, SD_EVENT_RECLAIM_OUT + 1);
            event.cpu = (uint32_t)below(&seed, CPUS);
            event.tid = below(&seed, 9) ? SD_TID_OF_CPU : FIRST_TID + below(&seed, THREADS);
            event.other_tid = FIRST_TID + below(&seed, THREADS);
            event.value = event.type == SD_EVENT_LOST ? US(tick + 5) : below(&seed, 4);
            event.detail = (uint8_t)below(&seed, 3);
            if ((event.type != SD_EVENT_LOST && event.type != SD_EVENT_FORK) || round % 2)
                sd_recording_feed(trace, &event, 1);
        }
        add_random_spans(incident, &seed);
        finish(incident);
        for (uint32_t row = 0; row < incident->spans.count; row++)
            check_cover(incident, row);
        sd_incident_free(incident);
    }
}

SD_TEST(prev_state_is_read_by_kernel_version)
{
    static const struct {
        int version, state;
        enum sd_departure meaning;
    } cases[] = {
        {3010, 0, SD_PREEMPTED},       {3010, 1024, SD_PREEMPTED}, {3010, 64, SD_DIES},
        {3010, 130, SD_SLEEPS_DEEPLY}, {3010, 512, SD_SLEEPS},     {3002, 512, SD_PREEMPTED},
        {4015, 4096, SD_PREEMPTED},    {4015, 1026, SD_SLEEPS},    {4015, 258, SD_SLEEPS_DEEPLY},
        {6001, 256, SD_PREEMPTED},     {6001, 128, SD_SLEEPS},     {6001, 64, SD_SLEEPS},
        {6001, 32, SD_DIES},           {0, 1, SD_SLEEPS},
    };
    for (size_t i = 0; i < SD_LENGTH(cases); i++)
        assert_int_equal(sd_departure_of(cases[i].state, cases[i].version, false),
                         cases[i].meaning);
}

SD_TEST(reasons_come_from_the_call_and_the_waker)
{
    static const struct {
        const char *call, *waker_call;
        enum sd_wake_source source;
        enum sd_reason reason;
    } cases[] = {
        {"futex", "futex", SD_BY_THREAD, SD_FOR_LOCK},
        {"futex", "exit", SD_BY_THREAD, SD_FOR_CHILD},
        {"futex", "", SD_BY_TIMER, SD_FOR_TIMER},
        {"read", "write", SD_BY_THREAD, SD_FOR_PIPE},
        {"read", "", SD_BY_NETWORK, SD_FOR_NETWORK},
        {"read", "", SD_BY_DISK, SD_FOR_DISK},
        {"epoll_wait", "sendmsg", SD_BY_THREAD, SD_FOR_NETWORK},
        {"fsync", "", SD_BY_TIMER, SD_FOR_DISK},
        {"wait4", "exit_group", SD_BY_THREAD, SD_FOR_CHILD},
        {"flock", "close", SD_BY_THREAD, SD_FOR_LOCK},
        {"pause", "kill", SD_BY_THREAD, SD_FOR_OTHER},
    };
    for (size_t i = 0; i < SD_LENGTH(cases); i++)
        assert_int_equal(sd_wait_reason(&(struct sd_wake_facts){
                             .call = sd_call_kind_of(cases[i].call),
                             .waker_call = sd_call_kind_of(cases[i].waker_call),
                             .source = cases[i].source}),
                         cases[i].reason);
}

SD_TEST(a_fitted_clock_is_within_its_bound_and_no_message_arrives_before_it_is_sent)
{
    enum { MESSAGES = 200, APART_US = 300000 };
    const int64_t epoch_ns = INT64_C(1700000000) * 1000000000;
    for (uint64_t round = 1; round <= 100; round++) {
        uint64_t seed = round << 32;
        struct sd_clock_fit truth = {.origin_ns = epoch_ns}, fit;
        truth.offset_ns = US(below(&seed, 2000000) - 1000000);
        truth.drift = round % 4 ? (below(&seed, 400) - 200) * 1e-6 : 0;
        sd_clock_limits hulls[2] = {{0}};
        struct sd_clock_limit all[MESSAGES];
        for (int i = 0; i < MESSAGES; i++) {
            int64_t time_ns = epoch_ns + US(i) * APART_US, delay_ns = US(50 + below(&seed, 3000));
            all[i] = (struct sd_clock_limit){time_ns, sd_clock_lead(&truth, time_ns) +
                                                          (i % 2 ? -delay_ns : delay_ns)};
            SD_PUSH(hulls[i % 2], all[i]);
        }
        assert_true(sd_fit_clock(&hulls[0], &hulls[1], &fit));
        assert_true(fit.bound_ns < US(1500));
        for (int i = 0; i < MESSAGES; i++) {
            int64_t lead_ns = sd_clock_lead(&fit, all[i].time_ns);
            assert_near(lead_ns, sd_clock_lead(&truth, all[i].time_ns), fit.bound_ns);
            assert_true(i % 2 ? lead_ns >= all[i].lead_ns : lead_ns <= all[i].lead_ns);
        }
        SD_FREE(hulls[0]);
        SD_FREE(hulls[1]);
    }
}

SD_SUITE(
    kernel_states, cmocka_unit_test(states_and_calls_are_those_of_a_simulated_kernel),
    cmocka_unit_test(whatever_the_events_states_and_wake_paths_cover_a_span_exactly),
    cmocka_unit_test(prev_state_is_read_by_kernel_version),
    cmocka_unit_test(reasons_come_from_the_call_and_the_waker),
    cmocka_unit_test(a_fitted_clock_is_within_its_bound_and_no_message_arrives_before_it_is_sent))
