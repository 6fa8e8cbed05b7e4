#include "core/counters/evidence.h"
#include "core/base/bisect.h"
#include "core/base/order.h"
#include "core/base/stats.h"
#include "core/base/units.h"
#include <math.h>

enum { LEAST_SAMPLES = 4, LEAST_INTERVALS = 8, CITED = 2 };

/* The correlation of each value with the next. Short series understate it, by about (1 + 4r) / n.
 */
static double persistence(const sd_numbers *values)
{
    double mean = sd_mean(values->at, values->count), lagged = 0, squares = 0;
    for (size_t i = 0; i < values->count; i++) {
        squares += (values->at[i] - mean) * (values->at[i] - mean);
        lagged += i ? (values->at[i] - mean) * (values->at[i - 1] - mean) : 0;
    }
    double r = squares > 0 ? lagged / squares : 0;
    r += squares > 0 ? (1 + 4 * r) / (double)values->count : 0;
    return SD_CLAMP(r, 0, 1);
}

/* How many independent samples these are worth. */
static double effective_count(size_t count, double persistence)
{
    return fmax((double)count * (1 - persistence) / (1 + persistence), 1);
}

static void keep_discoveries(const struct sd_counter_study *study, sd_counter_clues *clues)
{
    SD_SCOPED sd_numbers p = {0};
    SD_EACH (clue, *clues)
        SD_PUSH(p, clue->p);
    double limit = sd_discovery_limit(p.at, p.count, SD_DISCOVERY_RATE);
    SD_SCOPED bool *shown = SD_NEW(bool, study->groups.count);
    size_t kept = 0;
    SD_SORT_BY(*clues, SD_FALLING(rank), SD_RISING(counter));
    SD_EACH (clue, *clues) {
        uint32_t group = study->counters.at[clue->counter].group;
        if (clue->p > limit || (group != SD_NONE && shown[group]))
            continue;
        if (group != SD_NONE)
            shown[group] = true;
        clues->at[kept++] = *clue;
    }
    clues->count = kept;
}

static void side_values(const struct sd_counter_study *study, enum sd_side side, uint32_t counter,
                        sd_numbers *values)
{
    SD_SCOPED sd_numbers part = {0};
    values->count = 0;
    SD_EACH (row, study->counters.at[counter].workloads) {
        if (study->workloads.at[*row].side != side)
            continue;
        sd_workload_values(&study->workloads.at[*row], counter, &part);
        SD_PUSH_ALL(*values, part);
    }
}

/* Welch's test, on the effective counts. False if there is nothing to test. */
static bool test_difference(const sd_numbers values[SD_SIDES], const char *name,
                            struct sd_counter_clue *clue)
{
    double squared_error = 0, freedom_part = 0, variances = 0;
    for (int side = 0; side < SD_SIDES; side++) {
        const sd_numbers *v = &values[side];
        if (v->count < LEAST_SAMPLES)
            return false;
        double variance = sd_variance(v->at, v->count);
        double count = effective_count(v->count, persistence(v)), part = variance / count;
        clue->mean[side] = sd_mean(v->at, v->count);
        squared_error += part;
        freedom_part += part * part / fmax(count - 1, 1);
        variances += variance;
    }
    double delta = clue->mean[SD_B] - clue->mean[SD_A];
    double size = fabs(clue->mean[SD_A]) + fabs(clue->mean[SD_B]);
    if (!isfinite(freedom_part) || !isfinite(size) ||
        (freedom_part <= 0 && fabs(delta) <= size * 1e-12))
        return false;
    clue->p = freedom_part > 0 ? sd_student_p(delta / sqrt(squared_error),
                                              squared_error * squared_error / freedom_part)
                               : 0;
    /* Large against the counter's level and against its scatter; each factor is at most 1. */
    double strength =
        delta != 0 ? fabs(delta) / size * fabs(delta) / (fabs(delta) + sqrt(variances / 2)) : 0;
    /* Without any scatter it is a setting more than a measure: one step, seen once. */
    strength /= variances > 0 ? 1 : 2;
    bool more_load = (delta > 0) != sd_measures_spare(name);
    clue->rank = strength + more_load;
    return true;
}

sd_counter_clues sd_find_counter_differences(const struct sd_counter_study *study)
{
    sd_counter_clues clues = {0};
    sd_numbers values[SD_SIDES] = {0};
    for (uint32_t i = 0; study->two_sided && i < study->counters.count; i++) {
        struct sd_counter_clue clue = {.counter = i};
        side_values(study, SD_A, i, &values[SD_A]);
        side_values(study, SD_B, i, &values[SD_B]);
        if (!sd_is_clock_or_id(sd_counter_name(study, i)) &&
            test_difference(values, sd_counter_name(study, i), &clue))
            SD_PUSH(clues, clue);
    }
    keep_discoveries(study, &clues);
    SD_FREE(values[SD_A]);
    SD_FREE(values[SD_B]);
    return clues;
}

/* A request: its middle, and the logarithm of its latency against its type's geometric mean, so
 * that a change in the mix of types is no change. */
struct point {
    int64_t time_ns;
    uint32_t type;
    double slowness;
};
typedef SD_VEC(struct point) points;

/* By time. */
static points list_requests(const struct sd_comparison *comparison)
{
    const struct sd_incident *incident = comparison->incident[SD_B];
    const struct sd_spans *spans = &incident->spans;
    SD_SCOPED bool *listed = SD_NEW(bool, spans->requests.count);
    points list = {0};
    uint32_t types = 0;
    for (int side = 0; side < SD_SIDES; side++) {
        const struct sd_group *group = &comparison->selection[side].group;
        for (size_t i = 0; comparison->incident[side] == incident && i < group->requests.count;
             i++) {
            uint32_t request = group->requests.at[i], root = spans->requests.at[request].root;
            int64_t duration_ns = spans->duration_ns[root];
            if (!listed[request] && duration_ns > 0)
                SD_PUSH(list, (struct point){spans->start_ns[root] + duration_ns / 2,
                                             group->node[root], log((double)duration_ns)});
            listed[request] = true;
            types = SD_MAX(types, group->node[root] + 1);
        }
    }
    SD_SCOPED double *sums = SD_NEW(double, types), *counts = SD_NEW(double, types);
    SD_EACH (point, list) {
        sums[point->type] += point->slowness;
        counts[point->type]++;
    }
    SD_EACH (point, list)
        point->slowness -= sums[point->type] / counts[point->type];
    SD_SORT_BY(list, SD_RISING(time_ns), SD_RISING(slowness));
    return list;
}

/* Narrows `samples` to those with requests, and returns the mean slowness in each. A sample covers
 * the time since the one before, but not a break in the recording. */
static sd_numbers latency_by_sample(const struct sd_counter_table *table, const points *requests,
                                    sd_rows *samples)
{
    sd_numbers latency = {0};
    int64_t step_ns = sd_counter_step_ns(table);
    SD_EACH (row, *samples) {
        int64_t to_ns = table->samples.at[*row].time_ns, from_ns = to_ns - 2 * step_ns - 1;
        if (*row)
            from_ns = SD_MAX(from_ns, table->samples.at[*row - 1].time_ns);
        SD_BISECT(first, requests->count, requests->at[first].time_ns <= from_ns);
        SD_BISECT(end, requests->count, requests->at[end].time_ns <= to_ns);
        double sum = 0;
        for (size_t i = first; i < end; i++)
            sum += requests->at[i].slowness;
        if (end > first) {
            samples->at[latency.count] = *row;
            SD_PUSH(latency, sum / (double)(end - first));
        }
    }
    samples->count = latency.count;
    return latency;
}

/* False if there is nothing to test. It standardises both. */
static bool test_correlation(sd_numbers *values, sd_numbers *latency, struct sd_counter_clue *clue)
{
    if (values->count < LEAST_INTERVALS)
        return false;
    sd_standardise(values->at, values->count);
    sd_standardise(latency->at, latency->count);
    double r = sd_dot(values->at, latency->at, values->count);
    /* Bartlett: two series lose samples by the product of their persistences. */
    double freedom = effective_count(values->count, persistence(values) * persistence(latency)) - 2;
    double t = r * sqrt(fmax(freedom, 0) / fmax(1 - r * r, 1e-15));
    clue->p = freedom < 1 ? 1 : sd_student_p(t, freedom);
    clue->rank = fabs(r);
    clue->r = r;
    clue->intervals = values->count;
    return r != 0 && !isnan(r);
}

/* The two parts of an input that is split by time share their table; A's workloads come first. */
static sd_rows samples_of_table(const struct sd_counter_study *study,
                                const struct sd_workload *workload)
{
    sd_rows samples = {0};
    size_t half = study->workloads.count / 2, row = (size_t)(workload - study->workloads.at);
    if (half && row >= half && study->workloads.at[row - half].table == workload->table)
        SD_PUSH_ALL(samples, study->workloads.at[row - half].samples);
    SD_PUSH_ALL(samples, workload->samples);
    sd_sort_rows(&samples);
    return samples;
}

static void correlate_with_latency(const struct sd_counter_study *study,
                                   const struct sd_workload *workload, const points *requests,
                                   sd_counter_clues *clues)
{
    SD_SCOPED sd_rows samples = samples_of_table(study, workload), places = {0};
    SD_SCOPED sd_numbers latency = latency_by_sample(workload->table, requests, &samples);
    SD_SCOPED sd_numbers values = {0}, paired = {0};
    SD_EACH (counter, workload->counters) {
        struct sd_counter_clue clue = {.counter = *counter};
        sd_series_pick(sd_workload_series(workload, *counter), &samples, &values, &places);
        paired.count = 0;
        SD_EACH (place, places)
            SD_PUSH(paired, latency.at[*place]);
        if (!sd_is_clock_or_id(sd_counter_name(study, *counter)) &&
            test_correlation(&values, &paired, &clue))
            SD_PUSH(*clues, clue);
    }
}

static bool describes_b(const struct sd_counter_study *study, const struct sd_workload *workload)
{
    return !study->two_sided || workload->side == SD_B;
}

sd_counter_clues sd_find_latency_counters(const struct sd_counter_study *study,
                                          const struct sd_comparison *comparison)
{
    sd_counter_clues clues = {0};
    SD_SCOPED points requests = list_requests(comparison);
    SD_EACH (workload, study->workloads)
        if (describes_b(study, workload) && workload->table->clock == SD_EPOCH_TIME)
            correlate_with_latency(study, workload, &requests, &clues);
    keep_discoveries(study, &clues);
    return clues;
}

const struct sd_counter_clue *sd_clue_about(const sd_counter_clues *clues, uint32_t counter)
{
    return SD_FIND(clue, *clues, clue->counter == counter);
}

static void cite(const struct sd_counter_study *study, const struct sd_comparison *comparison,
                 sd_notes *findings)
{
    static const char opening[] = "Counters (support, not proof):";
    SD_SCOPED sd_counter_clues differences = sd_find_counter_differences(study);
    SD_SCOPED sd_counter_clues with_latency = sd_find_latency_counters(study, comparison);
    SD_SCOPED sd_saturations saturations = sd_find_saturations(study);
    for (size_t i = 0; i < SD_MIN(differences.count, (size_t)CITED); i++) {
        const struct sd_counter_clue *clue = &differences.at[i];
        sd_note(findings, "%s %s averages %s in A and %s in B (%s).", opening,
                sd_counter_name(study, clue->counter), sd_number(clue->mean[SD_A]).text,
                sd_number(clue->mean[SD_B]).text, sd_p_value(clue->p).text);
    }
    for (size_t i = 0; i < SD_MIN(with_latency.count, (size_t)CITED); i++) {
        const struct sd_counter_clue *clue = &with_latency.at[i];
        sd_note(findings, "%s %s %s as latency rises (r = %.2f over %s samples, %s).", opening,
                sd_counter_name(study, clue->counter), clue->r > 0 ? "rises" : "falls", clue->r,
                sd_count(clue->intervals).text, sd_p_value(clue->p).text);
    }
    SD_EACH (found, saturations) {
        SD_SCOPED char *text = sd_saturation_text(study, found);
        if (describes_b(study, &study->workloads.at[found->workload]))
            sd_note(findings, "%s by a rule of thumb, saturated in %s.", opening, text);
    }
}

void sd_cite_counters(const struct sd_comparison *comparison, sd_notes *findings)
{
    SD_SCOPED_BY(sd_study_free) struct sd_counter_study study = {SD_DEFAULT_COUNTER_RULES};
    struct sd_error err = {0};
    if (!comparison->incident[SD_B]->counters)
        return;
    sd_study_add_comparison(&study, comparison);
    if (sd_study_build(&study, &err))
        cite(&study, comparison, findings);
    else
        sd_note(findings, "Counters were not examined: %s.", err.cause);
}
