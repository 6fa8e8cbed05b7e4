#include "core/counters/counters.h"
#include "core/base/map.h"
#include "core/base/stats.h"
#include <math.h>

void sd_counter_table_pad(struct sd_counter_table *table)
{
    SD_EACH (series, table->series)
        while (series->values.count < table->samples.count)
            SD_PUSH(series->values, NAN);
}

int64_t sd_counter_step_ns(const struct sd_counter_table *table)
{
    sd_numbers steps = {0};
    for (size_t i = 1; i < table->samples.count; i++)
        SD_PUSH(steps, (double)(table->samples.at[i].time_ns - table->samples.at[i - 1].time_ns));
    int64_t step_ns = (int64_t)sd_median(steps.at, steps.count);
    SD_FREE(steps);
    return step_ns;
}

void sd_counter_table_free(struct sd_counter_table *table)
{
    SD_EACH (series, table->series)
        SD_FREE(series->values);
    SD_FREE(table->series);
    SD_FREE(table->samples);
}

void sd_counters_free(struct sd_counters *counters)
{
    SD_EACH (table, counters->tables)
        sd_counter_table_free(table);
    SD_FREE(counters->tables);
    free(counters);
}

/* Two tables that may become one, `later` going into `kept`. */
struct pair {
    struct sd_counter_table *kept, *later;
    uint32_t *match; /* for each series of `later`, the one of that name in `kept`, or SD_NONE */
    size_t matches;
};

static struct pair pair_of(struct sd_counter_table *kept, struct sd_counter_table *later)
{
    struct pair pair = {kept, later, SD_NEW(uint32_t, later->series.count), 0};
    struct sd_map rows = {0};
    for (uint32_t i = 0; i < kept->series.count; i++)
        *sd_map_slot(&rows, kept->series.at[i].name, 0) = i;
    for (size_t i = 0; i < later->series.count; i++) {
        pair.match[i] = sd_map_get(&rows, later->series.at[i].name, 0);
        pair.matches += pair.match[i] != SD_NONE;
    }
    sd_map_free(&rows);
    return pair;
}

static int64_t first_ns(const struct sd_counter_table *table)
{
    return table->samples.at[0].time_ns;
}

static int64_t last_ns(const struct sd_counter_table *table)
{
    return SD_LAST(table->samples).time_ns;
}

static bool same_values(const sd_numbers *a, const sd_numbers *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (a->at[i] != b->at[i] && !(isnan(a->at[i]) && isnan(b->at[i])))
            return false;
    return true;
}

/* By values, since forms differ in time zone, and in the names of devices. Two idle recordings
 * agree in most columns too, so all must. */
static bool is_same_recording(const struct pair *pair)
{
    const struct sd_counter_table *kept = pair->kept, *later = pair->later;
    if (kept->samples.count != later->samples.count ||
        pair->matches * 2 <= SD_MAX(kept->series.count, later->series.count))
        return false;
    for (size_t i = 0; i < later->series.count; i++)
        if (pair->match[i] != SD_NONE &&
            !same_values(&later->series.at[i].values, &kept->series.at[pair->match[i]].values))
            return false;
    return true;
}

static bool overlap(const struct sd_counter_table *a, const struct sd_counter_table *b)
{
    return a->clock == SD_EPOCH_TIME && b->clock == SD_EPOCH_TIME &&
           SD_MAX(first_ns(a), first_ns(b)) < SD_MIN(last_ns(a), last_ns(b));
}

static bool continues(const struct pair *pair)
{
    const struct sd_counter_table *kept = pair->kept, *later = pair->later;
    return kept->clock == later->clock && kept->host == later->host &&
           pair->matches * 2 > SD_MAX(kept->series.count, later->series.count) &&
           (kept->clock == SD_UNTIMED || first_ns(later) >= last_ns(kept));
}

static void append(const struct pair *pair)
{
    struct sd_counter_table *kept = pair->kept, *later = pair->later;
    int64_t shift = kept->clock == SD_UNTIMED ? last_ns(kept) + 1 : 0;
    for (size_t i = 0; i < later->series.count; i++) {
        if (pair->match[i] == SD_NONE) {
            pair->match[i] = (uint32_t)kept->series.count;
            SD_PUSH(kept->series, (struct sd_series){.name = later->series.at[i].name});
        }
    }
    sd_counter_table_pad(kept);
    for (size_t i = 0; i < later->series.count; i++)
        SD_EACH (value, later->series.at[i].values)
            SD_PUSH(kept->series.at[pair->match[i]].values, *value);
    SD_EACH (sample, later->samples)
        SD_PUSH(kept->samples,
                (struct sd_counter_sample){sample->time_ns + shift, sample->opening});
    sd_counter_table_pad(kept);
}

/* The rows [first, end) of a table that make up a sample of the joined one. */
struct stretch {
    size_t first, end;
};
typedef SD_VEC(struct stretch) stretches;

/* The samples within (from_ns, to_ns]. Jitter can leave none, and then the nearest stands in. */
static struct stretch find_stretch(const struct sd_counter_table *table, struct stretch previous,
                                   int64_t from_ns, int64_t to_ns)
{
    const struct sd_counter_sample *at = table->samples.at;
    struct stretch found = {previous.first, 0};
    while (found.first < table->samples.count &&
           (at[found.first].time_ns <= from_ns || at[found.first].opening))
        found.first++;
    for (found.end = found.first; found.end < table->samples.count; found.end++)
        if (at[found.end].time_ns > to_ns)
            break;
    if (found.end == found.first && found.end < table->samples.count &&
        at[found.end].time_ns - to_ns < (to_ns - from_ns) / 2)
        found.end++;
    return found;
}

static void resample(struct sd_series *series, const stretches *parts)
{
    sd_numbers means = {0};
    SD_EACH (part, *parts)
        SD_PUSH(means, part->end > part->first
                           ? sd_mean(series->values.at + part->first, part->end - part->first)
                           : NAN);
    SD_FREE(series->values);
    series->values = means;
}

static sd_str qualified(sd_str name, const struct pair *pair)
{
    const struct sd_counter_table *later = pair->later;
    bool by_host = later->host && later->host != pair->kept->host;
    char *text = sd_format("%s @%s", sd_text(name), sd_text(by_host ? later->host : later->source));
    name = sd_intern_text(text);
    free(text);
    return name;
}

/* On the coarser table's samples, where both ran. False if that is under half of either. */
static bool join(const struct pair *pair, sd_notes *warnings)
{
    struct sd_counter_table *kept = pair->kept, *later = pair->later;
    int64_t steps[] = {sd_counter_step_ns(kept), sd_counter_step_ns(later)};
    const struct sd_counter_table *grid = steps[1] > steps[0] ? later : kept;
    int64_t step_ns = SD_MAX(steps[0], steps[1]), slack_ns = SD_MIN(steps[0], steps[1]) / 2;
    int64_t common_ns = SD_MIN(last_ns(kept), last_ns(later)) - first_ns(later);
    if (common_ns < SD_MAX(last_ns(kept) - first_ns(kept), last_ns(later) - first_ns(later)) / 2)
        return false;
    stretches of_kept = {0}, of_later = {0};
    struct stretch a = {0}, b = {0};
    __typeof__(kept->samples) samples = {0};
    SD_EACH (sample, grid->samples) {
        int64_t to_ns = sample->time_ns + slack_ns;
        a = find_stretch(kept, a, to_ns - step_ns, to_ns);
        b = find_stretch(later, b, to_ns - step_ns, to_ns);
        if (a.end > a.first && b.end > b.first) {
            SD_PUSH(of_kept, a);
            SD_PUSH(of_later, b);
            SD_PUSH(samples, (struct sd_counter_sample){sample->time_ns, false});
        }
    }
    if (!samples.count)
        return false;
    if (samples.count + 1 < SD_MAX(kept->samples.count, later->samples.count))
        sd_note(warnings, "%s and %s were joined on the %zu samples that they have in common",
                sd_text(kept->source), sd_text(later->source), samples.count);
    SD_EACH (series, kept->series)
        resample(series, &of_kept);
    for (size_t i = 0; i < later->series.count; i++) {
        struct sd_series series = later->series.at[i];
        resample(&series, &of_later);
        if (pair->match[i] != SD_NONE)
            series.name = qualified(series.name, pair);
        SD_PUSH(kept->series, series);
    }
    later->series.count = 0;
    SD_FREE(kept->samples);
    kept->samples = samples;
    SD_FREE(of_kept);
    SD_FREE(of_later);
    return true;
}

static void keep_fuller(struct sd_counter_table *kept, struct sd_counter_table *later)
{
    if (later->series.count > kept->series.count) {
        struct sd_counter_table smaller = *kept;
        *kept = *later;
        *later = smaller;
        kept->cpus = SD_MAX(kept->cpus, later->cpus);
    }
}

enum step { DROP_REPEATS, APPEND, JOIN, STEPS };

static bool absorb(enum step step, struct sd_counter_table *kept, struct sd_counter_table *later,
                   sd_notes *warnings)
{
    struct pair pair = pair_of(kept, later);
    bool absorbed = step == DROP_REPEATS ? is_same_recording(&pair)
                    : step == APPEND     ? continues(&pair)
                                         : overlap(kept, later) && join(&pair, warnings);
    if (absorbed && step == APPEND)
        append(&pair);
    if (absorbed && !kept->cpus)
        kept->cpus = later->cpus;
    if (absorbed && step == DROP_REPEATS)
        keep_fuller(kept, later);
    free(pair.match);
    return absorbed;
}

static int by_start(const void *left, const void *right, void *context)
{
    (void)context;
    const struct sd_counter_table *a = left, *b = right;
    if (a->clock != b->clock)
        return SD_ORDER(b->clock, a->clock);
    return first_ns(a) != first_ns(b) ? SD_ORDER(first_ns(a), first_ns(b))
                                      : sd_str_order(a->source, b->source);
}

void sd_counters_merge(struct sd_counters *counters, sd_notes *warnings)
{
    struct sd_counter_table *tables = counters->tables.at;
    for (enum step step = DROP_REPEATS; step < STEPS; step++) {
        size_t kept = 0;
        SD_SORT(counters->tables, by_start, NULL);
        for (size_t i = 0; i < counters->tables.count; i++) {
            size_t into = 0;
            while (into < kept && !absorb(step, &tables[into], &tables[i], warnings))
                into++;
            if (into < kept)
                sd_counter_table_free(&tables[i]);
            else
                tables[kept++] = tables[i];
        }
        counters->tables.count = kept;
    }
}
