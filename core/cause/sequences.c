/* A fault that need not cost time: sequences of calls that stop early. */
#include "core/base/order.h"
#include "core/base/stats.h"
#include "core/cause/analysis.h"
#include <math.h>

enum { MOST_FINDINGS = 3 };

/* How often something went wrong, out of how many chances. */
struct mishap {
    uint32_t operation;
    uint32_t after; /* of a sequence: the last call's operation, or SD_NONE for no call at all */
    uint64_t count[SD_SIDES], chances[SD_SIDES];
    uint32_t example, example_after; /* rows in B */
    double
        spans[SD_SIDES]; /* under the calls: in A, all that had the chance; in B, those that stop */
    uint32_t last_span[SD_SIDES]; /* plus one: a span is one chance however often it calls */
    double p, rise;
};
typedef SD_VEC(struct mishap) mishap_list;

struct survey {
    struct sd_analysis *analysis;
    mishap_list endings;
    struct sd_map ending_rows;
};

static struct mishap *ending_of(struct survey *s, uint32_t operation, uint32_t after)
{
    return SD_ITEM_OF(s->endings, &s->ending_rows, operation, after,
                      (struct mishap){.operation = operation, .after = after});
}

static void survey_span(struct survey *s, int side, uint32_t row)
{
    const struct sd_spans *spans = sd_side_spans(s->analysis, side);
    const struct sd_operations *operations = &s->analysis->operations;
    uint32_t operation = sd_span_operation(operations, side, row), last = SD_NONE;
    struct mishap *ending = ending_of(s, operation, SD_NONE);
    double size = spans->subtree_end[row] - row;
    ending->chances[side]++;
    ending->spans[SD_A] += side == SD_A ? size : 0;
    SD_EACH_CHILD (child, spans, row) {
        ending = ending_of(s, operation, sd_span_operation(operations, side, child));
        bool first = ending->last_span[side] != row + 1;
        ending->chances[side] += first;
        ending->spans[SD_A] += first && side == SD_A ? size : 0;
        ending->last_span[side] = row + 1;
        last = child;
    }
    if (!(spans->flags[row] & SD_SPAN_UNFINISHED) && !ending->count[side]++ && side == SD_B) {
        ending->example = row;
        ending->example_after = last;
    }
    ending->spans[SD_B] += side == SD_B && !(spans->flags[row] & SD_SPAN_UNFINISHED) ? size : 0;
}

static double rate_of(const struct mishap *mishap, int side)
{
    return (double)mishap->count[side] / (double)mishap->chances[side];
}

/* Those that rose markedly, the surest first; *limit is the p up to which they are beyond noise. */
static mishap_list risen(const mishap_list *all, double *limit)
{
    mishap_list list = {0};
    SD_SCOPED sd_numbers tests = {0};
    SD_EACH (each, *all) {
        struct mishap m = *each;
        if (!m.chances[SD_A] || !m.chances[SD_B] || !(m.count[SD_A] + m.count[SD_B]) ||
            m.count[SD_A] == m.chances[SD_A])
            continue;
        m.p = sd_share_p(m.count[SD_A], m.chances[SD_A], m.count[SD_B], m.chances[SD_B]);
        m.rise = rate_of(&m, SD_B) - rate_of(&m, SD_A);
        SD_PUSH(tests, m.p);
        if (m.p <= SD_DISCOVERY_RATE && m.rise >= SD_SMALLEST_CHANGE &&
            rate_of(&m, SD_B) >= SD_MISHAP_FACTOR * rate_of(&m, SD_A))
            SD_PUSH(list, m);
    }
    *limit = sd_discovery_limit(tests.at, tests.count, SD_DISCOVERY_RATE);
    SD_SORT_BY(list, SD_RISING(p), SD_RISING(example));
    return list;
}

void sd_note_mishap(struct sd_analysis *a, uint32_t operation, const char *what,
                    const uint64_t count[SD_SIDES], const uint64_t chances[SD_SIDES], double p,
                    uint32_t example)
{
    const struct sd_operation *named = &a->operations.list.at[operation];
    sd_note(&a->why->findings, "%s %s in %s of %s calls, against %s of %s in A (%s); see %s",
            sd_text(sd_place(named->service, named->name)), what, sd_count(count[SD_B]).text,
            sd_count(chances[SD_B]).text, sd_count(count[SD_A]).text, sd_count(chances[SD_A]).text,
            sd_p_value(p).text, sd_span_trace_text(sd_side_spans(a, SD_B), example).text);
    a->behaves_otherwise = true;
}

/* A caller that stops because its last call stopped early, or failed, only passes that on. */
static bool is_passed_on(const struct sd_analysis *a, const struct mishap *cut,
                         const mishap_list *cuts)
{
    const struct sd_spans *spans = sd_side_spans(a, SD_B);
    if (cut->after == SD_NONE)
        return false;
    for (uint32_t row = cut->example_after; row < spans->subtree_end[cut->example_after]; row++) {
        uint32_t operation = sd_span_operation(&a->operations, SD_B, row);
        if (spans->flags[row] & SD_SPAN_ERROR ||
            SD_FIND(other, *cuts, other != cut && other->operation == operation))
            return true;
    }
    return false;
}

static sd_str callee_before(const struct sd_analysis *a, const struct mishap *cut)
{
    if (cut->after == SD_NONE)
        return 0;
    const struct sd_operation *last = &a->operations.list.at[cut->after];
    return last->callee ? last->callee : last->service;
}

/* When different callers all stop after calling one service, its answers are what changed. */
static sd_str service_to_blame(const struct sd_analysis *a, const struct mishap *cut,
                               const mishap_list *cuts)
{
    sd_str callee = callee_before(a, cut);
    SD_EACH (other, *cuts)
        if (callee && other->operation != cut->operation && callee_before(a, other) == callee)
            return callee;
    return a->operations.list.at[cut->operation].service;
}

/* A call that drops a last step, but does more before it, has more likely stopped failing. */
static bool does_less(const struct mishap *cut)
{
    return cut->spans[SD_B] / (double)cut->count[SD_B] <
           cut->spans[SD_A] / (double)cut->chances[SD_A];
}

/* What the service calls next, if it never did in A: most likely its handler of errors. */
static sd_str new_sequel(const struct survey *s, const struct mishap *cut)
{
    const struct sd_operations *operations = &s->analysis->operations;
    const struct sd_spans *spans = sd_side_spans(s->analysis, SD_B);
    sd_str service = sd_span_service(spans, cut->example);
    for (uint32_t row = cut->example, parent;
         (parent = spans->parent[row]) != SD_NONE && sd_span_service(spans, parent) == service;
         row = parent) {
        uint32_t next = spans->subtree_end[row];
        if (next == spans->subtree_end[parent])
            continue;
        uint32_t ending = sd_map_get(&s->ending_rows, sd_span_operation(operations, SD_B, parent),
                                     sd_span_operation(operations, SD_B, next));
        return s->endings.at[ending].chances[SD_A] ? 0 : spans->name[next];
    }
    return 0;
}

static void report_cut(const struct survey *s, const struct mishap *cut, sd_str service, bool sure)
{
    struct sd_analysis *a = s->analysis;
    sd_str sequel = new_sequel(s, cut);
    sd_blame_service(a, service, SD_MISHAP_WEIGHT * sqrt(cut->rise * (sequel ? 2 : 1)));
    SD_SCOPED char *how =
        sd_format("%s%s%s%s", cut->after == SD_NONE ? "makes no calls" : "stops short after ",
                  cut->after == SD_NONE ? "" : sd_text(a->operations.list.at[cut->after].name),
                  sequel ? ", followed by " : "", sd_text(sequel));
    if (sure)
        sd_note_mishap(a, cut->operation, how, cut->count, cut->chances, cut->p, cut->example);
}

/* Spans that are no longer recorded look like calls that are no longer made. */
static bool is_only_unrecorded(const struct sd_analysis *a, const struct mishap *cut)
{
    SD_EACH (change, a->judgement->changes)
        if (change->only_telemetry && change->kind == SD_CALL_COUNT && change->sign < 0 &&
            sd_node_at(a, change->node)->parent == a->group[SD_B].node[cut->example])
            return true;
    return false;
}

static void report(struct sd_analysis *a, const struct survey *s)
{
    double cut_limit;
    SD_SCOPED mishap_list cuts = risen(&s->endings, &cut_limit);
    size_t noted = 0;
    SD_KEEP(cut, cuts, does_less(cut) && !is_only_unrecorded(a, cut));
    SD_EACH (cut, cuts)
        if (!is_passed_on(a, cut, &cuts))
            report_cut(s, cut, service_to_blame(a, cut, &cuts),
                       cut->p <= cut_limit && noted++ < MOST_FINDINGS);
}

void sd_find_cut_sequences(struct sd_analysis *a)
{
    struct survey s = {.analysis = a};
    for (int side = 0; side < SD_SIDES; side++)
        SD_EACH (request, a->group[side].requests)
            SD_EACH_SPAN (row, sd_side_spans(a, side), *request)
                if (!a->comparison->cancel)
                    survey_span(&s, side, row);
    report(a, &s);
    SD_FREE(s.endings);
    sd_map_free(&s.ending_rows);
}
