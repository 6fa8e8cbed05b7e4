#include "core/view/histogram.h"
#include <math.h>
#include <string.h>

/* What decides the axes: ranges and ticks must not move them. */
#define NOT_IN_VIEW (SD_OUT_OF_GROUP | SD_FILTERED)

struct extent {
    struct sd_range range;
    int64_t least_positive;
};
#define NO_EXTENT ((struct extent){{INT64_MAX, 0}, INT64_MAX})

static void extend(struct extent *extent, int64_t value)
{
    extent->range.low = SD_MIN(extent->range.low, value);
    extent->range.high = SD_MAX(extent->range.high, value);
    if (value > 0)
        extent->least_positive = SD_MIN(extent->least_positive, value);
}

static void fit(struct sd_scale *scale, struct extent extent, int steps, bool logarithmic)
{
    extent.range.low = SD_MIN(extent.range.low, extent.range.high);
    sd_scale_fit(scale, extent.range, extent.least_positive, steps, logarithmic);
}

static const int64_t *values_of(const struct sd_selection *selection, enum sd_metric metric)
{
    return metric == SD_SELF ? selection->focus_self_ns : selection->focus_duration_ns;
}

static struct extent extent_of(const struct sd_comparison *comparison, enum sd_metric metric)
{
    struct extent extent = NO_EXTENT;
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        const struct sd_selection *selection = &comparison->selection[side];
        const int64_t *values = values_of(selection, metric);
        for (size_t i = 0; i < comparison->incident[side]->spans.requests.count; i++)
            if (!(selection->excluded[i] & NOT_IN_VIEW) && values[i] >= 0)
                extend(&extent, values[i]);
    }
    return extent;
}

static double *zeroed(sd_numbers *counts, size_t count)
{
    counts->count = 0;
    SD_RESERVE(*counts, count);
    counts->count = count;
    return memset(counts->at, 0, count * sizeof *counts->at);
}

static double largest(const sd_numbers *counts)
{
    double most = 0;
    for (size_t i = 0; i < counts->count; i++)
        most = fmax(most, counts->at[i]);
    return most;
}

static int64_t value_of_bin(const struct sd_bin *bin)
{
    return (int64_t)fmin(sd_bin_value(bin->bin), (double)SD_MAX_TIME);
}

void sd_histogram_count(struct sd_histogram *histogram, const struct sd_comparison *comparison,
                        enum sd_metric metric, const sd_bins population[SD_SIDES], int steps,
                        bool logarithmic)
{
    struct sd_scale *scale = &histogram->scale;
    struct extent extent = extent_of(comparison, metric);
    unsigned own_range = metric == SD_SELF ? SD_OUT_OF_SELF : SD_OUT_OF_DURATION;
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        for (size_t i = 0; i < population[side].count; i++)
            extend(&extent, value_of_bin(&population[side].at[i]));
    fit(scale, extent, steps, logarithmic);
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        const struct sd_selection *selection = &comparison->selection[side];
        const sd_bins *bins = &population[side];
        const int64_t *values = values_of(selection, metric);
        double *counts = zeroed(&histogram->counts[side], (size_t)scale->steps);
        size_t requests = bins->count ? 0 : comparison->incident[side]->spans.requests.count;
        for (size_t i = 0; i < bins->count; i++)
            counts[sd_scale_step(scale, value_of_bin(&bins->at[i]))] += (double)bins->at[i].count;
        for (size_t i = 0; i < requests; i++)
            if (!(selection->excluded[i] & ~own_range) && values[i] >= 0)
                counts[sd_scale_step(scale, values[i])]++;
        histogram->tallest[side] = largest(&histogram->counts[side]);
    }
}

void sd_histogram_free(struct sd_histogram *histogram)
{
    sd_scale_free(&histogram->scale);
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        SD_FREE(histogram->counts[side]);
}

static void count_side(struct sd_latency_map *map, const struct sd_comparison *comparison,
                       enum sd_side side, int time_steps)
{
    const struct sd_selection *selection = &comparison->selection[side];
    const struct sd_spans *spans = &comparison->incident[side]->spans;
    struct sd_scale *time = &map->time[side];
    struct extent extent = NO_EXTENT;
    for (size_t i = 0; i < spans->requests.count; i++)
        if (!(selection->excluded[i] & NOT_IN_VIEW))
            extend(&extent, SD_MAX(spans->start_ns[spans->requests.at[i].root], 0));
    fit(time, extent, time_steps, false);
    double *counts = zeroed(&map->counts[side], (size_t)time->steps * (size_t)map->duration.steps);
    for (size_t i = 0; i < spans->requests.count; i++) {
        int64_t duration = selection->focus_duration_ns[i];
        if (!(selection->excluded[i] & ~(SD_OUT_OF_DURATION | SD_OUT_OF_TIME)) && duration >= 0)
            counts[sd_scale_step(&map->duration, duration) * time->steps +
                   sd_scale_step(time, spans->start_ns[spans->requests.at[i].root])]++;
    }
}

void sd_latency_map_count(struct sd_latency_map *map, const struct sd_comparison *comparison,
                          int time_steps, int duration_steps, bool logarithmic)
{
    fit(&map->duration, extent_of(comparison, SD_DURATION), duration_steps, logarithmic);
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        count_side(map, comparison, side, time_steps);
    map->most = fmax(largest(&map->counts[SD_A]), largest(&map->counts[SD_B]));
}

void sd_latency_map_free(struct sd_latency_map *map)
{
    sd_scale_free(&map->duration);
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        sd_scale_free(&map->time[side]);
        SD_FREE(map->counts[side]);
    }
}
