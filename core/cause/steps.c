/* A fault in code need not cost time, but it changes what a span says next. This lists each span's
 * remarks between a start and an end, and finds steps that were rare and have become the rule. */
#include "core/base/order.h"
#include "core/base/stats.h"
#include "core/cause/analysis.h"
#include <math.h>

/* A step must become the rule, which this many calls of an operation show as well as all do. */
enum { MOST_FINDINGS = 2, ENOUGH_CALLS = 1000 };
#define START SD_NONE
#define END (SD_NONE - 1)

/* Spans of an operation that say `from`, or that say `to` right after it. */
struct step {
    uint32_t operation;
    sd_str from, to;
    bool again;      /* `from` repeats what was said before it */
    uint32_t origin; /* the row of the spans that say `from` at all */
    uint64_t spans[SD_SIDES];
    uint32_t last_span[SD_SIDES]; /* plus one */
    double p;
};

struct steps {
    SD_VEC(struct step) list;
    struct sd_map rows;
    bool *speaks; /* by operation: some span of it says something */
    /* When each service was heard on each side. At other times its log may just be missing. */
    SD_VEC(struct sd_range) heard;
    struct sd_map heard_rows;
};

static uint32_t count_step(struct steps *all, int side, uint32_t row, struct step step)
{
    uint32_t index = SD_ROW_OF(all->list, &all->rows, (uint64_t)step.operation << 1 | step.again,
                               (uint64_t)step.from << 32 | step.to, step);
    struct step *known = &all->list.at[index];
    known->spans[side] += known->last_span[side] != row + 1;
    known->last_span[side] = row + 1;
    return index;
}

static void count_with_origin(struct steps *all, int side, uint32_t row, struct step step)
{
    step.origin =
        count_step(all, side, row,
                   (struct step){step.operation, step.from, START, step.again, .origin = SD_NONE});
    count_step(all, side, row, step);
}

static void note_heard(struct steps *all, int side, sd_str service, struct sd_range time)
{
    struct sd_range *heard =
        SD_ITEM_OF(all->heard, &all->heard_rows, service, (uint64_t)side, time);
    *heard = (struct sd_range){SD_MIN(heard->low, time.low), SD_MAX(heard->high, time.high)};
}

static void count_remarks(const struct sd_analysis *a, struct steps *all, int side, uint32_t row)
{
    const struct sd_remark *remarks;
    size_t count = sd_span_remarks(&a->remarks, side, row, &remarks);
    uint32_t operation = sd_span_operation(&a->operations, side, row);
    if (!count)
        return;
    all->speaks[operation] = true;
    note_heard(all, side, a->operations.list.at[operation].service,
               (struct sd_range){remarks[0].time_ns, remarks[count - 1].time_ns});
    for (size_t i = 0; i <= count; i++) {
        sd_str from = i ? remarks[i - 1].text : START, to = i < count ? remarks[i].text : END;
        bool again = i > 1 && remarks[i - 2].text == from;
        count_with_origin(all, side, row, (struct step){operation, from, to, .again = again});
    }
}

/* A span that fails before its first line goes straight from its start to its end. */
static void count_silence(const struct sd_analysis *a, struct steps *all, int side, uint32_t row)
{
    const struct sd_remark *remarks;
    uint32_t operation = sd_span_operation(&a->operations, side, row);
    if (!all->speaks[operation] || sd_span_remarks(&a->remarks, side, row, &remarks))
        return;
    uint32_t heard =
        sd_map_get(&all->heard_rows, a->operations.list.at[operation].service, (uint64_t)side);
    if (heard != SD_NONE &&
        sd_range_holds(all->heard.at[heard], sd_side_spans(a, side)->start_ns[row]))
        count_with_origin(all, side, row, (struct step){operation, START, .to = END});
}

static bool is_in_sample(const struct sd_analysis *a, int side, uint32_t row)
{
    uint32_t operation = sd_span_operation(&a->operations, side, row);
    return (double)(sd_mix(row) >> 32) * a->operations.list.at[operation].side[side].calls <=
           ENOUGH_CALLS * (double)UINT32_MAX;
}

static void count_spans(const struct sd_analysis *a, struct steps *all,
                        void (*count)(const struct sd_analysis *, struct steps *, int, uint32_t))
{
    for (int side = 0; side < SD_SIDES && sd_side_has_remarks(&a->remarks, side); side++)
        SD_EACH (request, a->group[side].requests)
            SD_EACH_SPAN (row, sd_side_spans(a, side), *request)
                if (!a->comparison->cancel && is_in_sample(a, side, row))
                    count(a, all, side, row);
}

static double p_of(const struct steps *all, const struct step *step)
{
    if (step->origin == SD_NONE)
        return 1;
    const uint64_t *of = all->list.at[step->origin].spans;
    if (!of[SD_A] || (double)step->spans[SD_A] > SD_SMALLEST_CHANGE * (double)of[SD_A] ||
        2 * step->spans[SD_B] < of[SD_B])
        return 1;
    return sd_share_p(step->spans[SD_A], of[SD_A], step->spans[SD_B], of[SD_B]);
}

static const char *step_text(const struct step *step)
{
    if (step->from == START && step->to == END)
        return "logs nothing";
    if (step->from == START)
        return sd_lasting("begins with \"%.100s\"", sd_text(step->to));
    if (step->to == END)
        return sd_lasting("ends after \"%.100s\"", sd_text(step->from));
    if (step->to == step->from)
        return sd_lasting("repeats \"%.100s\"", sd_text(step->from));
    return sd_lasting("goes from \"%.100s\" to \"%.100s\"", sd_text(step->from), sd_text(step->to));
}

/* Each service counts once, by its surest step. Where there are suspects, the events lens tells. */
static void report(struct sd_analysis *a, struct steps *all)
{
    SD_SCOPED sd_rows found = {0};
    SD_SCOPED_BY(sd_map_free) struct sd_map blamed = {0};
    size_t noted = 0;
    SD_EACH (step, all->list)
        if ((step->p = p_of(all, step)) <= SD_FALSE_ALARM_RATE)
            SD_PUSH(found, (uint32_t)(step - all->list.at));
    SD_SORT_ROWS_BY(found, all->list.at, SD_RISING(p));
    SD_EACH (index, found) {
        const struct step *step = &all->list.at[*index];
        sd_str service = a->operations.list.at[step->operation].service;
        if (!sd_map_is_new(&blamed, service, 0))
            continue;
        sd_blame_service(a, service, fmin(-log10(step->p), 2 * SD_MISHAP_WEIGHT));
        if (!a->suspects.count && noted++ < MOST_FINDINGS)
            sd_note_mishap(a, step->operation, step_text(step), step->spans,
                           all->list.at[step->origin].spans, step->p, step->last_span[SD_B] - 1);
    }
}

void sd_find_new_steps(struct sd_analysis *a)
{
    struct steps all = {.speaks = SD_NEW(bool, a->operations.list.count + 1)};
    count_spans(a, &all, count_remarks);
    count_spans(a, &all, count_silence);
    report(a, &all);
    SD_FREE(all.list);
    SD_FREE(all.heard);
    sd_map_free(&all.rows);
    sd_map_free(&all.heard_rows);
    free(all.speaks);
}
