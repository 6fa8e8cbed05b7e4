/* The convoy lens: slow calls that began at different moments and go on together were waiting for
 * one thing, such as a lock or a server that stood still. */
#include "core/base/stats.h"
#include "core/cause/analysis.h"
#include "core/trace/timing.h"

/* The longest stretch of a call in which none of its own calls runs. */
static struct sd_range longest_wait(const struct sd_spans *spans, uint32_t row)
{
    SD_SCOPED sd_stretches own = {0};
    struct sd_range longest = {0};
    sd_self_stretches(spans, row, &own);
    SD_EACH (stretch, own)
        if (stretch->end_ns - stretch->start_ns > longest.high - longest.low)
            longest = (struct sd_range){stretch->start_ns, stretch->end_ns};
    return longest;
}

/* How many of the moments come within `reach` of the one before. */
static uint64_t count_crowded(sd_numbers *moments, double reach)
{
    uint64_t crowded = 0;
    sd_sort_numbers(moments->at, moments->count);
    for (size_t i = 1; i < moments->count; i++)
        crowded += moments->at[i] - moments->at[i - 1] <= reach;
    return crowded;
}

void sd_look_for_convoys(const struct sd_analysis *a, struct sd_suspect *s,
                         const sd_rows calls[SD_SIDES])
{
    if (!sd_suspect_operation(a, s) || s->cause.kind != SD_CAUSE_UNKNOWN)
        return;
    const struct sd_spans *spans = sd_side_spans(a, SD_B);
    SD_SCOPED sd_numbers starts = {0};
    SD_SCOPED sd_numbers ends = {0};
    double waited = 0;
    SD_EACH (row, calls[SD_B]) {
        struct sd_range wait = longest_wait(spans, *row);
        if ((double)(wait.high - wait.low) <= 2 * s->change->before)
            continue;
        SD_PUSH(starts, (double)(wait.low - spans->start_ns[calls[SD_B].at[0]]));
        SD_PUSH(ends, (double)(wait.high - spans->start_ns[calls[SD_B].at[0]]));
        waited += (double)(wait.high - wait.low);
    }
    if (starts.count < SD_FEW_REQUESTS)
        return;
    /* Calls that are slow each by itself end no closer together than they began. */
    double reach = SD_SMALLEST_CHANGE * waited / (double)starts.count;
    uint64_t began = count_crowded(&starts, reach), ended = count_crowded(&ends, reach);
    struct sd_clue clue = {SD_CLUE_CONVOY, .a = (double)began / (double)starts.count,
                           .b = (double)ended / (double)ends.count,
                           .p = sd_share_p(began, starts.count, ended, ends.count)};
    if (clue.b > clue.a + SD_PART_OF_IT && clue.p <= SD_FALSE_ALARM_RATE)
        SD_PUSH(s->cause.clues, clue);
}
