/* Linking, self time and the critical path, on random forests with every kind of damage. */
#include "core/base/random.h"
#include "core/trace/link.h"
#include "core/trace/timing.h"
#include "tests/unit/unit.h"

enum { TRIALS = 300, HORIZON = 60 };

/* Parents are drawn freely, which gives orphans, cycles, and children outside their parents. */
static struct sd_spans random_spans(uint64_t *seed, uint32_t *added)
{
    struct sd_spans spans = {0};
    struct sd_repairs repairs = {0};
    *added = 1 + sd_random_below(seed, 40);
    for (uint32_t id = 1; id <= *added; id++)
        sd_spans_add(&spans, &(struct sd_span_record){
                                 .trace = {0, 1 + (id > 25)},
                                 .id = id,
                                 .parent_id = sd_random_below(seed, id % 7 ? id : 45),
                                 .start_ns = sd_random_below(seed, HORIZON / 2),
                                 .duration_ns = (int64_t)sd_random_below(seed, HORIZON / 2) - 2,
                                 .name = sd_intern_text("span"),
                             });
    sd_link(&spans, &repairs);
    return spans;
}

static int64_t self_by_counting(const struct sd_spans *spans, uint32_t row)
{
    int64_t self = 0;
    for (int64_t ns = spans->start_ns[row]; ns < sd_span_end(spans, row); ns++) {
        bool covered = false;
        SD_EACH_CHILD (child, spans, row)
            covered |= !(spans->flags[child] & SD_SPAN_ORPHAN) && spans->start_ns[child] <= ns &&
                       ns < sd_span_end(spans, child);
        self += !covered;
    }
    return self;
}

SD_TEST(no_span_is_lost_and_self_time_is_what_no_child_covers)
{
    for (uint64_t trial = 0, seed = 1; trial < TRIALS; trial++) {
        uint32_t added, covered = 0;
        struct sd_spans spans = random_spans(&seed, &added);
        SD_EACH (request, spans.requests)
            covered += spans.subtree_end[request->root] - request->root;
        assert_int_equal(covered, added);
        for (uint32_t row = 0; row < spans.count; row++) {
            assert_true(spans.parent[row] == SD_NONE || spans.parent[row] < row);
            assert_int_equal(spans.self_ns[row], self_by_counting(&spans, row));
        }
        sd_spans_free(&spans);
    }
}

SD_TEST(the_critical_path_covers_the_root_exactly)
{
    sd_stretches path = {0};
    for (uint64_t trial = 0, seed = 2; trial < TRIALS; trial++) {
        uint32_t added;
        struct sd_spans spans = random_spans(&seed, &added);
        SD_EACH (request, spans.requests) {
            int64_t reached = spans.start_ns[request->root];
            sd_critical_stretches(&spans, request->root, &path);
            SD_EACH (stretch, path) {
                assert_int_equal(stretch->start_ns, reached);
                reached = stretch->end_ns;
                spans.critical_ns[stretch->span] -= stretch->end_ns - stretch->start_ns;
            }
            assert_int_equal(reached, sd_span_end(&spans, request->root));
        }
        for (uint32_t row = 0; row < spans.count; row++)
            assert_int_equal(spans.critical_ns[row], 0);
        sd_spans_free(&spans);
    }
    SD_FREE(path);
}

/* Rising ids, as readers make them up. Only some of these trees are written in pre-order. */
SD_TEST(spans_keep_their_parents_and_know_how_many_siblings_were_running)
{
    enum { LENGTH = 8 };
    for (uint64_t trial = 0, seed = 3; trial < TRIALS; trial++) {
        SD_SCOPED_BY(sd_spans_free) struct sd_spans spans = {0};
        uint32_t added = 1 + sd_random_below(&seed, 8);
        for (uint32_t id = 1; id <= added; id++)
            sd_spans_add(&spans, &(struct sd_span_record){
                                     .id = id,
                                     .parent_id = id > 1 ? 1 + sd_random_below(&seed, id - 1) : 0,
                                     .start_ns = (int64_t)id * 2,
                                     .duration_ns = LENGTH,
                                 });
        sd_link(&spans, &(struct sd_repairs){0});
        assert_int_equal(spans.subtree_end[0], added);
        for (uint32_t row = 1; row < added; row++) {
            uint32_t parent = spans.parent[row], running = 0;
            assert_int_equal(spans.id[parent], spans.parent_id[row]);
            assert_true(parent < row && spans.subtree_end[row] <= spans.subtree_end[parent]);
            for (uint32_t other = 1; other < row; other++)
                running += spans.parent[other] == parent &&
                           sd_span_end(&spans, other) - spans.start_ns[row] > LENGTH / 4;
            assert_int_equal(spans.running[row], running);
        }
    }
}

SD_SUITE(timing, cmocka_unit_test(spans_keep_their_parents_and_know_how_many_siblings_were_running),
         cmocka_unit_test(no_span_is_lost_and_self_time_is_what_no_child_covers),
         cmocka_unit_test(the_critical_path_covers_the_root_exactly))
