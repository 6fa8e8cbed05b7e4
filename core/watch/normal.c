#include "core/watch/normal.h"
#include "core/base/stats.h"
#include "core/base/timestamp.h"
#include <math.h>
#include <string.h>

#define FEWEST_SPANS 50
#define MEMORY_SPANS 20000
#define SMALLEST_DELAY_NS (100.0 * SD_US)
/* In nats: independent spans at the very limit of normal reach it once in e^18 runs of evidence. */
#define ALARM 18.0
#define FEWEST_WINDOWS 3
#define RECOVERY_WINDOWS 10
#define RESIGNATION_WINDOWS 600
/* The fault that each test looks for makes a slow span this many times likelier, in odds. */
#define FAULT_ODDS 6.0

/* The median sees a shift of all spans; the others see a slow minority. */
static const double quantiles[SD_NORMAL_LEVELS] = {0.5, 0.9, 0.99};

static uint16_t bin_of(int64_t ns)
{
    return (uint16_t)(sd_bin_of(ns) / 16);
}

static double count_from(const float *bins, size_t first)
{
    double count = 0;
    for (size_t bin = first; bin < SD_NORMAL_BINS; bin++)
        count += bins[bin];
    return count;
}

double sd_normal_quantile(const struct sd_normal *normal, double q)
{
    double below = 0, wanted = q * count_from(normal->reference, 0);
    for (size_t bin = 0; bin < SD_NORMAL_BINS; bin++) {
        below += normal->reference[bin];
        if (below > 0 && below >= wanted)
            return sd_bin_value((uint16_t)(bin * 16 + 8));
    }
    return 0;
}

double sd_recent_quantile(const struct sd_normal *normal, double q)
{
    double sorted[SD_RECENT_SPANS];
    size_t count = (size_t)SD_MIN(normal->spans, SD_RECENT_SPANS);
    memcpy(sorted, normal->recent_ns, sizeof sorted);
    sd_sort_numbers(sorted, count);
    return sd_quantile(sorted, count, q);
}

static void tune(struct sd_normal *normal, const struct sd_watch_rules *rules, size_t level)
{
    struct sd_level_test *test = &normal->levels[level];
    double limit_ns = sd_normal_quantile(normal, quantiles[level]) * (1 + rules->change);
    test->limit_bin = bin_of((int64_t)fmin(limit_ns + SMALLEST_DELAY_NS, (double)(INT64_MAX / 2)));
    /* A short acquaintance leaves the share of slow spans uncertain: assume the worst. */
    double slow = count_from(normal->reference, test->limit_bin + 1U);
    double worst = (slow + 3 * sqrt(slow + 1) + 3) / count_from(normal->reference, 0);
    double usual = SD_CLAMP(worst, 1 - quantiles[level], 0.9);
    double faulty = FAULT_ODDS * usual / (1 - usual + FAULT_ODDS * usual);
    test->if_slow = log(faulty / usual);
    test->if_not = log((1 - faulty) / (1 - usual));
}

static void learn_pending(struct sd_normal *normal, const struct sd_watch_rules *rules)
{
    double known = count_from(normal->reference, 0);
    float kept = known > MEMORY_SPANS ? (float)(MEMORY_SPANS / known) : 1;
    for (size_t bin = 0; bin < SD_NORMAL_BINS; bin++)
        normal->reference[bin] = normal->reference[bin] * kept + normal->pending[bin];
    memset(normal->pending, 0, sizeof normal->pending);
    for (size_t level = 0; level < SD_NORMAL_LEVELS; level++)
        tune(normal, rules, level);
}

/* Slow spans come in bursts, which are not independent evidence: no window counts for more than
 * its part of an alarm, however many it holds. Returns the strongest evidence. */
static double weigh_window(struct sd_normal *normal)
{
    double strongest = 0;
    for (size_t level = 0; level < SD_NORMAL_LEVELS; level++) {
        struct sd_level_test *test = &normal->levels[level];
        double evidence = test->evidence + fmin(test->gain, ALARM / FEWEST_WINDOWS);
        test->evidence = SD_CLAMP(evidence, 0.0, ALARM);
        test->gain = 0;
        strongest = fmax(strongest, test->evidence);
    }
    return strongest;
}

static void judge_suspect(struct sd_normal *normal, const struct sd_watch_rules *rules,
                          double evidence, int64_t now_ns)
{
    bool recovered =
        evidence == 0 && (now_ns - normal->alarm_ns) / RECOVERY_WINDOWS >= rules->window_ns;
    bool resigned = (now_ns - normal->onset_ns) / RESIGNATION_WINDOWS >= rules->window_ns;
    if (recovered) {
        memset(normal->pending, 0, sizeof normal->pending);
        normal->health = SD_NORMAL;
        normal->onset_ns = normal->calm_ns = now_ns;
    } else if (resigned) {
        *normal = (struct sd_normal){.first_ns = now_ns, .calm_ns = now_ns};
    }
}

static void close_window(struct sd_normal *normal, const struct sd_watch_rules *rules,
                         int64_t now_ns)
{
    double evidence = weigh_window(normal);
    if (evidence >= ALARM) {
        normal->health = SD_SUSPECT;
        normal->alarm_ns = now_ns;
    }
    if (normal->health == SD_SUSPECT) {
        judge_suspect(normal, rules, evidence, now_ns);
    } else if (evidence == 0) {
        learn_pending(normal, rules);
        normal->onset_ns = now_ns;
        if (normal->health == SD_LEARNING && normal->spans < FEWEST_SPANS)
            return;
        if (llabs(now_ns - normal->first_ns) >= rules->learn_ns)
            normal->health = SD_NORMAL;
    }
}

void sd_normal_add(struct sd_normal *normal, const struct sd_watch_rules *rules, int64_t end_ns,
                   int64_t duration_ns)
{
    end_ns = SD_MAX(end_ns, 0);
    if (!normal->spans)
        normal->first_ns = normal->window_start_ns = end_ns;
    /* In either direction: each process's batch goes over the same seconds again. */
    if (llabs(end_ns - normal->window_start_ns) >= rules->window_ns) {
        close_window(normal, rules, end_ns);
        normal->window_start_ns = end_ns;
    }
    uint16_t bin = bin_of(duration_ns);
    normal->pending[bin]++;
    normal->recent_ns[normal->spans++ % SD_RECENT_SPANS] = (double)SD_MAX(duration_ns, 0);
    for (size_t level = 0; level < SD_NORMAL_LEVELS && normal->health != SD_LEARNING; level++) {
        struct sd_level_test *test = &normal->levels[level];
        test->gain += bin > test->limit_bin ? test->if_slow : test->if_not;
    }
}
