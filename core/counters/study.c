#include "core/counters/study.h"
#include "core/base/order.h"
#include "core/base/stats.h"
#include "core/base/units.h"
#include "core/compare/in_view.h"
#include <math.h>

#define MOST_USABLE 40000 /* their distances take 3 GiB */

const char *const sd_fate_names[SD_FATES] = {"absent", "gaps", "constant", "usable"};

static bool is_trimmed(const struct sd_counter_rules *rules, const struct sd_counter_table *table,
                       size_t row)
{
    int64_t time_ns = table->samples.at[row].time_ns;
    return row < (size_t)rules->warm_up.samples ||
           table->samples.count - row <= (size_t)rules->cool_down.samples ||
           time_ns - table->samples.at[0].time_ns < rules->warm_up.ns ||
           SD_LAST(table->samples).time_ns - time_ns < rules->cool_down.ns;
}

void sd_study_add(struct sd_counter_study *study, const struct sd_counters *counters,
                  const char *label, enum sd_side side, struct sd_range range)
{
    for (size_t i = 0; counters && i < counters->tables.count; i++) {
        const struct sd_counter_table *table = &counters->tables.at[i];
        struct sd_workload workload = {.table = table, .side = side};
        workload.label = sd_strdup(counters->tables.count > 1 ? sd_text(table->source) : label);
        for (uint32_t row = 0; row < table->samples.count; row++) {
            if (!sd_range_holds(range, table->samples.at[row].time_ns))
                continue;
            if (table->samples.at[row].opening)
                workload.openings++;
            else if (is_trimmed(&study->rules, table, row))
                workload.trimmed++;
            else
                SD_PUSH(workload.samples, row);
        }
        SD_PUSH(study->workloads, workload);
    }
}

void sd_study_add_comparison(struct sd_counter_study *study, const struct sd_comparison *comparison)
{
    struct sd_range time[SD_SIDES];
    study->two_sided = sd_times_of_sides(comparison, time);
    for (enum sd_side side = SD_A; side <= (study->two_sided ? SD_B : SD_A); side++) {
        const struct sd_incident *incident = comparison->incident[side];
        struct sd_range range = time[side];
        /* A sample covers the time up to just before its own. */
        range.low += range.low != INT64_MIN && range.low != INT64_MAX;
        range.high += range.high != INT64_MAX;
        sd_study_add(study, incident->counters,
                     study->two_sided ? comparison->label[side] : incident->name, side, range);
    }
}

static void list_counters(struct sd_counter_study *study)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map rows = {0};
    for (uint32_t w = 0; w < study->workloads.count; w++) {
        struct sd_workload *workload = &study->workloads.at[w];
        SD_EACH (series, workload->table->series) {
            uint32_t row = SD_ROW_OF(study->counters, &rows, series->name, 0,
                                     (struct sd_counter){series->name, .group = SD_NONE});
            SD_PUSH(study->counters.at[row].workloads, w);
            *sd_map_slot(&workload->series_rows, row, 0) = (uint32_t)workload->counters.count;
            SD_PUSH(workload->counters, row);
        }
    }
}

static enum sd_fate judge(const sd_numbers *values, size_t samples)
{
    if (values->count < samples)
        return SD_HAS_GAPS;
    return SD_FIND(value, *values, *value != values->at[0]) ? SD_USABLE : SD_CONSTANT;
}

/* Returns the usable counters, rising. */
static sd_rows clean(struct sd_workload *workload)
{
    sd_rows usable = {0};
    SD_SCOPED sd_numbers values = {0};
    workload->series_fates = SD_NEW(uint8_t, workload->counters.count);
    for (size_t row = 0; row < workload->counters.count; row++) {
        sd_workload_values(workload, workload->counters.at[row], &values);
        enum sd_fate fate = judge(&values, workload->samples.count);
        workload->series_fates[row] = (uint8_t)fate;
        workload->fates[fate]++;
        if (fate == SD_USABLE)
            SD_PUSH(usable, workload->counters.at[row]);
    }
    sd_sort_rows(&usable);
    return usable;
}

static bool cluster(struct sd_workload *workload, struct sd_error *err)
{
    SD_SCOPED sd_rows usable = clean(workload);
    bool ok = usable.count <= MOST_USABLE ||
              sd_fail(err, "%s counters vary, and at most %s can be grouped",
                      sd_count(usable.count).text, sd_count(MOST_USABLE).text);
    if (ok && usable.count) {
        struct sd_distances distances = sd_workload_distances(workload, &usable);
        workload->dendrogram = sd_link_completely(&distances);
        SD_EACH (leaf, workload->dendrogram)
            leaf->item = usable.at[leaf->item];
        free(distances.at);
    }
    return ok;
}

bool sd_study_build(struct sd_counter_study *study, struct sd_error *err)
{
    bool by_time = study->rules.warm_up.ns || study->rules.cool_down.ns;
    list_counters(study);
    SD_EACH (workload, study->workloads) {
        if (by_time && workload->table->clock == SD_UNTIMED) {
            sd_fail(err, "has no times; give --warm-up and --cool-down as numbers of samples");
            return sd_fail_in(err, workload->label);
        }
        if (!cluster(workload, err))
            return sd_fail_in(err, workload->label);
    }
    sd_study_regroup(study);
    return true;
}

void sd_study_free(struct sd_counter_study *study)
{
    SD_EACH (workload, study->workloads) {
        free(workload->label);
        SD_FREE(workload->counters);
        free(workload->series_fates);
        sd_map_free(&workload->series_rows);
        SD_FREE(workload->samples);
        SD_FREE(workload->dendrogram);
    }
    SD_EACH (group, study->groups)
        SD_FREE(group->members);
    SD_EACH (counter, study->counters)
        SD_FREE(counter->workloads);
    SD_FREE(study->workloads);
    SD_FREE(study->counters);
    SD_FREE(study->groups);
}

enum sd_fate sd_counter_fate(const struct sd_counter_study *study, uint32_t counter)
{
    enum sd_fate best = SD_ABSENT;
    SD_EACH (row, study->counters.at[counter].workloads)
        best = SD_MAX(best, sd_workload_fate(&study->workloads.at[*row], counter));
    return best;
}

enum sd_fate sd_workload_fate(const struct sd_workload *workload, uint32_t counter)
{
    uint32_t row = sd_map_get(&workload->series_rows, counter, 0);
    return row == SD_NONE ? SD_ABSENT : workload->series_fates[row];
}

const struct sd_series *sd_workload_series(const struct sd_workload *workload, uint32_t counter)
{
    static const struct sd_series absent = {0};
    uint32_t row = sd_map_get(&workload->series_rows, counter, 0);
    return row == SD_NONE ? &absent : &workload->table->series.at[row];
}

void sd_workload_values(const struct sd_workload *workload, uint32_t counter, sd_numbers *values)
{
    sd_series_pick(sd_workload_series(workload, counter), &workload->samples, values, NULL);
}

struct sd_distances sd_workload_distances(const struct sd_workload *workload,
                                          const sd_rows *counters)
{
    SD_SCOPED const struct sd_series **series = SD_NEW(const struct sd_series *, counters->count);
    for (size_t i = 0; i < counters->count; i++)
        series[i] = sd_workload_series(workload, counters->at[i]);
    return sd_distances_of(series, counters->count, &workload->samples);
}

double sd_workload_r(const struct sd_workload *workload, uint32_t a, uint32_t b)
{
    if (sd_workload_fate(workload, a) != SD_USABLE || sd_workload_fate(workload, b) != SD_USABLE)
        return NAN;
    SD_SCOPED sd_numbers x = {0}, y = {0};
    sd_workload_values(workload, a, &x);
    sd_workload_values(workload, b, &y);
    sd_standardise(x.at, x.count);
    sd_standardise(y.at, y.count);
    double r = sd_dot(x.at, y.at, x.count);
    return SD_CLAMP(r, -1, 1);
}

struct sd_counter_figures sd_workload_figures(const struct sd_workload *workload, uint32_t counter)
{
    SD_SCOPED sd_numbers values = {0};
    sd_workload_values(workload, counter, &values);
    struct sd_counter_figures figures = {NAN, NAN, NAN, NAN, values.count};
    SD_EACH (value, values) {
        figures.least = fmin(figures.least, *value);
        figures.most = fmax(figures.most, *value);
    }
    if (values.count) {
        figures.mean = sd_mean(values.at, values.count);
        figures.deviation = sqrt(sd_variance(values.at, values.count));
    }
    return figures;
}
