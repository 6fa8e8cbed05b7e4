/* The events lens: what slow calls say that the others do not, and the time that follows it. */
#include "core/base/stats.h"
#include "core/cause/analysis.h"
#include <math.h>
#include <string.h>

struct saying {
    sd_str text;
    uint64_t calls[SD_SIDES];
    uint32_t last_call[SD_SIDES]; /* plus one */
    double after_ns[SD_SIDES];    /* until the next remark, or the end */
    double excess_ns;             /* of the calls in B that say it */
};

struct sayings {
    SD_VEC(struct saying) list;
    struct sd_map rows;
};

static void count_call(const struct sd_analysis *a, struct sayings *all, int side, uint32_t row,
                       double usual_ns)
{
    const struct sd_spans *spans = sd_side_spans(a, side);
    const struct sd_remark *remarks;
    size_t count = sd_span_remarks(&a->remarks, side, row, &remarks);
    for (size_t i = 0; i < count; i++) {
        struct saying *saying = SD_ITEM_OF(all->list, &all->rows, remarks[i].text, 0,
                                           (struct saying){.text = remarks[i].text});
        int64_t next = i + 1 < count ? remarks[i + 1].time_ns : sd_span_end(spans, row);
        saying->after_ns[side] += fmax((double)next - (double)remarks[i].time_ns, 0);
        if (saying->last_call[side] == row + 1)
            continue;
        saying->last_call[side] = row + 1;
        saying->calls[side]++;
        saying->excess_ns += side == SD_B ? (double)spans->self_ns[row] - usual_ns : 0;
    }
}

static bool speaks_of_a_lock(sd_str text)
{
    const char *words = sd_text(text), *lock = strcasestr(words, "lock");
    bool whole_word = lock && (lock == words || lock[-1] == ' ');
    return strcasestr(words, "wait") && (whole_word || strcasestr(words, "mutex"));
}

void sd_look_at_events(const struct sd_analysis *a, struct sd_suspect *s,
                       const sd_rows calls[SD_SIDES])
{
    if (!sd_suspect_operation(a, s))
        return;
    struct sayings all = {0};
    struct sd_clue best = {SD_CLUE_EVENT};
    double count[] = {(double)calls[SD_A].count, (double)calls[SD_B].count}, least_miss = INFINITY;
    bool a_has_times = !a->group[SD_A].incident->baseline_starts.count;
    double growth_ns = s->change->after - s->change->before;
    for (int side = 0; side < SD_SIDES; side++)
        SD_EACH (row, calls[side])
            count_call(a, &all, side, *row, s->change->before);
    SD_EACH (saying, all.list) {
        struct sd_clue clue = {SD_CLUE_EVENT, saying->text,
                               .a = (double)saying->calls[SD_A] / count[SD_A],
                               .b = (double)saying->calls[SD_B] / count[SD_B]};
        double grown = saying->after_ns[SD_B] / count[SD_B] - saying->after_ns[SD_A] / count[SD_A];
        clue.p = sd_share_p(saying->calls[SD_A], calls[SD_A].count, saying->calls[SD_B],
                            calls[SD_B].count);
        bool is_new = clue.b > clue.a && clue.p * (double)all.list.count <= SD_FALSE_ALARM_RATE &&
                      saying->excess_ns > SD_MOST_OF_IT * growth_ns * count[SD_B];
        /* With several remarks, the one that the time follows tells the step that is slow. */
        bool holds_time = grown > SD_MOST_OF_IT * growth_ns;
        clue.other = holds_time ? saying->after_ns[SD_B] / (double)saying->calls[SD_B] : 0;
        if ((is_new || (holds_time && all.list.count > 1 && a_has_times)) &&
            fabs(grown - growth_ns) < least_miss) {
            best = clue;
            least_miss = fabs(grown - growth_ns);
        }
    }
    if (best.subject)
        SD_PUSH(s->cause.clues, best);
    if (best.subject && s->cause.kind == SD_CAUSE_UNKNOWN && speaks_of_a_lock(best.subject))
        s->cause.kind = SD_CAUSE_LOCK;
    SD_FREE(all.list);
    sd_map_free(&all.rows);
}
