/* The lens for a change that lies in some calls only: how many they are, and when they came. */
#include "core/base/stats.h"
#include "core/cause/analysis.h"

/* Twice what nearly all of A's calls stay under; and the mean of those below that. */
static double slow_limit(const struct sd_spans *spans, const sd_rows *calls, double *usual)
{
    SD_SCOPED sd_numbers times = {0};
    SD_EACH (row, *calls)
        SD_PUSH(times, (double)spans->self_ns[*row]);
    sd_sort_numbers(times.at, times.count);
    double limit = 2 * sd_quantile(times.at, times.count, 0.9);
    while (SD_LAST(times) > limit)
        times.count--;
    *usual = sd_mean(times.at, times.count);
    return limit;
}

/* By chance, the slow calls would be spread over all the calls. A few at each end may be strays. */
static void add_stretch(const struct sd_spans *spans, const sd_rows *calls, const sd_rows *slow,
                        struct sd_cause *cause)
{
    size_t strays = slow->count / SD_LASTING_REQUESTS;
    if (!strays)
        return;
    uint32_t first = slow->at[strays], last = slow->at[slow->count - 1 - strays];
    double from = (double)spans->start_ns[calls->at[first]];
    double to = (double)spans->start_ns[calls->at[last]];
    if (last - first < calls->count / 2 && from <= to)
        SD_PUSH(cause->clues, (struct sd_clue){SD_CLUE_STRETCH, .a = from, .b = to});
}

void sd_look_for_slow_few(const struct sd_analysis *a, struct sd_suspect *s,
                          const sd_rows calls[SD_SIDES])
{
    if (!sd_suspect_operation(a, s) || calls[SD_A].count < SD_LASTING_REQUESTS ||
        a->comparison->diff.picked_slow)
        return;
    const struct sd_spans *spans = sd_side_spans(a, SD_B);
    double usual, limit = slow_limit(sd_side_spans(a, SD_A), &calls[SD_A], &usual), sums[2] = {0};
    SD_SCOPED sd_rows slow = {0}; /* places in the calls */
    for (uint32_t i = 0; i < calls[SD_B].count; i++) {
        double time = (double)spans->self_ns[calls[SD_B].at[i]];
        sums[time > limit] += time;
        if (time > limit)
            SD_PUSH(slow, i);
    }
    double count = (double)calls[SD_B].count, few = (double)slow.count;
    struct sd_clue clue = {SD_CLUE_SLOW_FEW, .a = sums[0] / (count - few), .b = sums[1] / few,
                           .other = few / count};
    if (!slow.count || few > count / 2 ||
        clue.a - usual > SD_PART_WORTH_A_WORD * (s->change->after - s->change->before) ||
        clue.a > (1 + SD_FELT_CHANGE) * usual)
        return;
    if (!SD_FIND(told, s->cause.clues,
                 told->kind == SD_CLUE_SLOW_VALUE || told->kind == SD_CLUE_MORE_OF))
        SD_PUSH(s->cause.clues, clue);
    add_stretch(spans, &calls[SD_B], &slow, &s->cause);
}
