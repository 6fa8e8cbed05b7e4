/* What is missing from an answer, and how to get it. */
#include "core/cause/analysis.h"
#include "core/kernel/kernel.h"

/* Whether nothing but the place is known of the first cause. */
static bool is_bare(const struct sd_analysis *a)
{
    const struct sd_cause *first = a->why->causes.at;
    return a->why->causes.count && first->kind == SD_CAUSE_UNKNOWN &&
           !SD_FIND(clue, first->clues,
                    clue->kind != SD_CLUE_SELF_TIME && clue->kind != SD_CLUE_AROUND &&
                        clue->kind != SD_CLUE_SAME_SERVICE && clue->kind != SD_CLUE_SLOW_FEW &&
                        clue->kind != SD_CLUE_STRETCH);
}

static void advise_on_kernel(struct sd_analysis *a)
{
    const struct sd_incident *b = a->group[SD_B].incident;
    bool unknown = is_bare(a);
    if (unknown && !b->kernel)
        sd_note(&a->why->advice,
                "Spans cannot tell a lock from a disk or a busy CPU. To see which, "
                "run 'spandiff record --otlp 127.0.0.1:4318' on that host while it is slow.");
    else if (unknown && sd_kernel_matched(b) < b->spans.count / 2)
        sd_note(&a->why->advice,
                "Only %s of the spans matched a thread in the kernel trace; see "
                "'spandiff info' and --clock-offset.",
                sd_percent((double)sd_kernel_matched(b) / b->spans.count).text);
    else if (a->why->causes.count && b->kernel && !a->group[SD_A].incident->kernel &&
             !a->group[SD_A].incident->remembered)
        sd_note(&a->why->advice, "A has no kernel trace, so the states are B's alone.");
}

static bool lies_outside_caller(const struct sd_analysis *a, const struct sd_cause *cause)
{
    const struct sd_spans *spans = sd_side_spans(a, SD_B);
    for (uint32_t row = cause->examples.at[0]; spans->parent[row] != SD_NONE;
         row = spans->parent[row]) {
        uint32_t parent = spans->parent[row];
        bool outside = spans->start_ns[row] < spans->start_ns[parent] ||
                       sd_span_end(spans, row) > sd_span_end(spans, parent);
        if (outside && spans->kind[row] != SD_KIND_CONSUMER &&
            !(spans->flags[row] & (SD_SPAN_FOLLOWS | SD_SPAN_SHIFTED)) &&
            sd_span_service(spans, row) != sd_span_service(spans, parent))
            return true;
    }
    return false;
}

void sd_write_advice(struct sd_analysis *a)
{
    const struct sd_comparison *c = a->comparison;
    if (c->split_values.count > 2)
        sd_note(&a->why->advice,
                "Of %zu values, this is %s against %s. --split %s=A,B picks others.",
                c->split_values.count, c->label[SD_B], c->label[SD_A], sd_text(c->split_key));
    if (a->why->off_path.count && lies_outside_caller(a, a->why->off_path.at))
        sd_note(&a->why->advice, "What is off the critical path lies outside its caller. If the "
                                 "hosts' clocks differ, it may be the cause: try --fix-skew.");
    advise_on_kernel(a);
    if (a->why->verdict == SD_IS_UNPROVEN && a->why->causes.count &&
        a->why->causes.at->kind != SD_CAUSE_MIX)
        sd_note(&a->why->advice, "There are too few requests to test: this goes by size alone.");
    if (c->grouping == SD_SLOW_AND_REST && !c->abnormal.found && !a->hung)
        sd_note(&a->why->advice, "If all of them are slow, compare with a good time: "
                                 "'spandiff why BEFORE AFTER'.");
    if (a->why->causes.count && c->incident[SD_A]->lacks_attributes &&
        sd_side_spans(a, SD_B)->attributes.count)
        sd_note(&a->why->advice, "A is a baseline without attributes, so statements and peers are "
                                 "not told apart. Save it again to have them.");
    if (c->incident[SD_B]->is_sample)
        sd_note(&a->why->advice, "These causes are from the sample of requests that was fetched.");
}
