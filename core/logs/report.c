#include "core/logs/report.h"
#include "core/base/stats.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include <math.h>
#include <string.h>

/* Lines come in bursts, which a test of counts takes for a change: ask for a clear ratio too. */
#define SMALLEST_RATIO 1.5
/* Trials for each line, so that a test of shares becomes one of rates. */
#define RATE_TRIALS 100

const char *const sd_frequency_names[] = {"same", "more", "less", "new", "gone", NULL};

static size_t slice_of(const struct sd_log_scan *scan)
{
    const struct sd_logs *logs = scan->cursor.logs;
    int64_t from = SD_MAX(logs->first_ns, scan->time.low),
            to = SD_MIN(logs->last_ns, scan->time.high);
    int64_t time_ns = scan->cursor.record.time_ns;
    if (logs->first_ns == logs->last_ns)
        return (size_t)((scan->cursor.next - 1) * SD_LOG_SLICES / logs->count);
    if (time_ns <= from)
        return 0;
    size_t slice = (size_t)((double)(time_ns - from) / (double)(to - from) * SD_LOG_SLICES);
    return SD_MIN(slice, SD_LOG_SLICES - 1U);
}

static void count_in_template(struct sd_template_figures *figures, enum sd_side side,
                              const struct sd_log_scan *scan)
{
    const struct sd_log_record *record = &scan->cursor.record;
    struct sd_template_side *counts = &figures->side[side];
    if (figures->side[SD_A].count + figures->side[SD_B].count == 0)
        figures->service = record->service;
    else if (figures->service != record->service)
        figures->service = 0;
    if (counts->count++ == 0) {
        counts->first_ns = record->time_ns;
        counts->file = scan->cursor.logs->files.at[record->file].name;
        counts->line = record->line;
    }
    counts->last_ns = record->time_ns;
    counts->slices[slice_of(scan)]++;
    figures->level = SD_MAX(figures->level, (enum sd_level)record->level);
}

static void count_in_totals(struct sd_log_totals *totals, const struct sd_log_record *record)
{
    totals->records++;
    totals->bytes += (record->raw_length ? record->raw_length : record->message_length) + 1U;
    totals->by_level[record->level]++;
    if (totals->first_ns == SD_NO_TIME)
        totals->first_ns = record->time_ns;
    totals->last_ns = record->time_ns;
}

static double length_of(const struct sd_log_totals *totals)
{
    return totals->first_ns == SD_NO_TIME ? 0 : (double)(totals->last_ns - totals->first_ns);
}

/* The errors alone, say, are no measure of how busy a side was. */
static double ratio_of_all_lines(const struct sd_log_groups *groups, struct sd_log_filter filter)
{
    struct sd_log_report all;
    struct sd_error unused; /* its times were read already */
    filter.level = SD_LEVEL_NONE;
    filter.pattern = NULL;
    filter.template_id = 0;
    if (!sd_log_report_build(&all, groups, &filter, SD_DIGEST_WINDOW_NS, &unused))
        return NAN;
    sd_log_report_free(&all);
    return all.expected_ratio;
}

/* How many times as much B should log if nothing changed: by requests if both have them, else by
 * the typical template, with the logs' lengths as one more vote. A flood of one template moves
 * neither. */
static double expected_ratio(const struct sd_log_report *report, const struct sd_log_groups *groups,
                             const struct sd_log_filter *filter)
{
    const struct sd_comparison *comparison = groups->comparison;
    if (filter->level || filter->pattern || filter->template_id)
        return ratio_of_all_lines(groups, *filter);
    if (!report->totals[SD_A].records || !report->totals[SD_B].records)
        return NAN;
    bool whole = !filter->from && !filter->to && !filter->has_range;
    for (int side = 0; side < SD_SIDES; side++)
        whole &= !groups->unselected[side].count && sd_range_is_any(groups->time[side]);
    if (whole && groups->logs[SD_A] != groups->logs[SD_B]) {
        size_t a = comparison->incident[SD_A]->spans.requests.count;
        size_t b = comparison->incident[SD_B]->spans.requests.count;
        if (a && b)
            return (double)b / (double)a;
    }
    SD_SCOPED sd_numbers logarithms = {0};
    SD_EACH (figures, report->templates)
        if (figures->side[SD_A].count && figures->side[SD_B].count)
            SD_PUSH(logarithms,
                    log((double)figures->side[SD_B].count / (double)figures->side[SD_A].count));
    if (length_of(&report->totals[SD_A]) > 0 && length_of(&report->totals[SD_B]) > 0)
        SD_PUSH(logarithms,
                log(length_of(&report->totals[SD_B]) / length_of(&report->totals[SD_A])));
    double ratio = logarithms.count ? exp(sd_median(logarithms.at, logarithms.count)) : 1;
    return SD_CLAMP(ratio, 1e-4, 1e4);
}

static enum sd_frequency status_of(const struct sd_template_figures *figures)
{
    if (!figures->side[SD_A].count)
        return SD_NEW_TEMPLATE;
    if (!figures->side[SD_B].count)
        return SD_GONE_TEMPLATE;
    if (figures->change + 1 >= SMALLEST_RATIO)
        return SD_MORE_FREQUENT;
    return figures->change + 1 <= 1 / SMALLEST_RATIO ? SD_LESS_FREQUENT : SD_AS_FREQUENT;
}

static void compare_rates(struct sd_log_report *report, double ratio)
{
    SD_SCOPED sd_numbers tests = {0};
    SD_EACH (figures, report->templates) {
        uint64_t a = figures->side[SD_A].count, b = figures->side[SD_B].count;
        double trials = (double)(a + b) * RATE_TRIALS / SD_MIN(ratio, 1);
        figures->p = sd_share_p(a, (uint64_t)trials, b, (uint64_t)(trials * ratio));
        if (a)
            figures->change = (double)b / ((double)a * ratio) - 1;
        SD_PUSH(tests, figures->p);
    }
    double limit = sd_discovery_limit(tests.at, tests.count, SD_DISCOVERY_RATE);
    SD_EACH (figures, report->templates)
        if (figures->p <= limit)
            figures->status = status_of(figures);
}

static int rank_of(const struct sd_template_figures *figures)
{
    static const int ranks[] = {[SD_NEW_TEMPLATE] = 0,
                                [SD_MORE_FREQUENT] = 1,
                                [SD_GONE_TEMPLATE] = 2,
                                [SD_LESS_FREQUENT] = 3,
                                [SD_AS_FREQUENT] = 5};
    bool only_in_b = !figures->side[SD_A].count;
    return ranks[figures->status] - (figures->status == SD_AS_FREQUENT && only_in_b);
}

static int changed_first(const void *left, const void *right, void *context)
{
    const struct sd_template_figures *a = left, *b = right;
    (void)context;
    int order = SD_ORDER(rank_of(a), rank_of(b));
    order = order ? order
                  : SD_ORDER(b->side[SD_A].count + b->side[SD_B].count,
                             a->side[SD_A].count + a->side[SD_B].count);
    return order ? order : SD_ORDER(a->template_row, b->template_row);
}

bool sd_log_report_build(struct sd_log_report *report, const struct sd_log_groups *groups,
                         const struct sd_log_filter *filter, int64_t window_ns,
                         struct sd_error *err)
{
    *report = (struct sd_log_report){.two_sided = groups->two_sided};
    struct sd_digester digester = {.digest = &report->digest, .window_ns = window_ns};
    bool done = true;
    SD_RESERVE(report->templates, groups->templates.texts.count + 1);
    for (uint32_t row = 0; row < groups->templates.texts.count; row++)
        SD_PUSH(report->templates,
                (struct sd_template_figures){row, groups->templates.texts.at[row], .change = NAN,
                                             .p = NAN});
    for (enum sd_side side = SD_A; done && side < SD_SIDES; side++) {
        struct sd_log_scan scan;
        report->totals[side].first_ns = report->totals[side].last_ns = SD_NO_TIME;
        done = sd_log_scan_begin(&scan, groups, side, filter, err);
        while (done && sd_log_scan_next(&scan)) {
            count_in_template(&report->templates.at[scan.template_row], side, &scan);
            count_in_totals(&report->totals[side], &scan.cursor.record);
            sd_digester_add(&digester, side, &scan.cursor, scan.template_row);
        }
        sd_digester_break(&digester);
        sd_log_scan_end(&scan);
    }
    sd_digester_end(&digester);
    if (!done) {
        sd_log_report_free(report);
        return false;
    }
    SD_KEEP(figures, report->templates, figures->side[SD_A].count || figures->side[SD_B].count);
    report->expected_ratio = report->two_sided ? expected_ratio(report, groups, filter) : NAN;
    if (!isnan(report->expected_ratio))
        compare_rates(report, report->expected_ratio);
    SD_SORT(report->templates, changed_first, NULL);
    return true;
}

void sd_log_report_free(struct sd_log_report *report)
{
    SD_FREE(report->templates);
    sd_digest_free(&report->digest);
}

static uint64_t bar_of(const struct sd_template_side *side, int bar, int width)
{
    uint64_t sum = 0;
    for (int i = bar * SD_LOG_SLICES / width; i < (bar + 1) * SD_LOG_SLICES / width; i++)
        sum += side->slices[i];
    return sum;
}

void sd_append_template_sparkline(sd_buffer *out, const struct sd_template_figures *figures,
                                  enum sd_side side, int width)
{
    static const char *const bars[2][9] = {{" ", ".", ":", "-", "=", "+", "*", "#", "@"},
                                           {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    uint64_t highest = 1;
    for (int bar = 0; bar < width; bar++) {
        highest = SD_MAX(highest, bar_of(&figures->side[SD_A], bar, width));
        highest = SD_MAX(highest, bar_of(&figures->side[SD_B], bar, width));
    }
    for (int bar = 0; bar < width; bar++) {
        uint64_t count = bar_of(&figures->side[side], bar, width);
        sd_append_text(out, bars[sd_unicode()][(count * 8 + highest - 1) / highest]);
    }
}

struct sd_label sd_template_change_text(const struct sd_template_figures *figures)
{
    switch (figures->status) {
    case SD_NEW_TEMPLATE:
        return (struct sd_label){"new"};
    case SD_GONE_TEMPLATE:
        return (struct sd_label){"gone"};
    case SD_AS_FREQUENT:
        return !figures->side[SD_A].count   ? (struct sd_label){"only B"}
               : !figures->side[SD_B].count ? (struct sd_label){"only A"}
                                            : (struct sd_label){"~"};
    default:
        return sd_change(figures->change);
    }
}

void sd_append_log_totals(sd_buffer *out, const struct sd_log_totals *totals)
{
    sd_append_format(out, "%s record%s", sd_count(totals->records).text,
                     sd_plural(totals->records));
    const char *separator = " (";
    for (int level = SD_LEVEL_FATAL; level >= SD_LEVEL_WARN; level--) {
        if (!totals->by_level[level])
            continue;
        sd_append_format(out, "%s%s %s", separator, sd_count(totals->by_level[level]).text,
                         sd_level_names[level]);
        separator = ", ";
    }
    if (*separator == ',')
        sd_append_text(out, ")");
    if (totals->first_ns == SD_NO_TIME)
        return;
    struct sd_label from = sd_log_time_text(totals->first_ns),
                    to = sd_log_time_text(totals->last_ns);
    size_t date = sizeof "2026-12-25", same_day = memcmp(from.text, to.text, date) == 0;
    sd_append_format(out, ", %.19s to %.*s", from.text, same_day ? 8 : 19,
                     to.text + same_day * date);
}
