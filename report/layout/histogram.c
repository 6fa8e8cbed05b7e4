#include "report/layout/histogram.h"
#include <math.h>
#include <string.h>

bool sd_sides_share_requests(const struct sd_comparison *comparison)
{
    return comparison->grouping == SD_SLOW_AND_REST || comparison->grouping == SD_BY_CHOICE;
}

/* The exclusions that decide the axes: ranges and ticks must not move them. */
static unsigned out_of_view(const struct sd_comparison *comparison)
{
    return SD_FILTERED | (sd_sides_share_requests(comparison) ? 0 : SD_OUT_OF_GROUP);
}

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
            if (!(selection->excluded[i] & out_of_view(comparison)) && values[i] >= 0)
                extend(&extent, values[i]);
    }
    return extent;
}

static double *zero(sd_numbers *counts, size_t count)
{
    counts->count = 0;
    SD_RESERVE(*counts, count);
    counts->count = count;
    return memset(counts->at, 0, count * sizeof *counts->at);
}

static double largest(const sd_numbers *counts)
{
    double most = 0;
    SD_EACH (count, *counts)
        most = fmax(most, *count);
    return most;
}

static int64_t value_of_bin(const struct sd_bin *bin)
{
    return (int64_t)fmin(sd_bin_value(bin->bin), (double)SD_MAX_TIME);
}

static void count_requests(struct sd_histogram *histogram, const struct sd_comparison *comparison,
                           enum sd_side side, enum sd_metric metric)
{
    const struct sd_selection *selection = &comparison->selection[side];
    const int64_t *values = values_of(selection, metric);
    unsigned hidden = out_of_view(comparison);
    for (size_t i = 0; i < comparison->incident[side]->spans.requests.count; i++) {
        if (selection->excluded[i] & hidden || values[i] < 0)
            continue;
        int step = sd_scale_step(&histogram->scale, values[i]);
        histogram->all[side].at[step]++;
        histogram->selected[side].at[step] += !selection->excluded[i];
    }
}

static void count_bins(struct sd_histogram *histogram, const sd_bins *bins, enum sd_side side,
                       struct sd_range range)
{
    SD_EACH (bin, *bins) {
        int step = sd_scale_step(&histogram->scale, value_of_bin(bin));
        histogram->all[side].at[step] += (double)bin->count;
        if (sd_range_holds(range, value_of_bin(bin)))
            histogram->selected[side].at[step] += (double)bin->count;
    }
}

/* The same height is the same share of a side's requests. */
static void share_upright_axis(struct sd_histogram *histogram)
{
    double total[SD_SIDES] = {0}, top_share = 0;
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        SD_EACH (count, histogram->all[side])
            total[side] += *count;
        top_share = fmax(top_share, largest(&histogram->all[side]) / fmax(total[side], 1));
    }
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        histogram->tallest[side] = fmax(top_share * total[side], 1);
}

void sd_histogram_count(struct sd_histogram *histogram, const struct sd_comparison *comparison,
                        enum sd_metric metric, const sd_bins population[SD_SIDES], int steps,
                        bool logarithmic)
{
    struct extent extent = extent_of(comparison, metric);
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        SD_EACH (bin, population[side]) { /* to both its ends, or a range would miss requests */
            extend(&extent, value_of_bin(bin) - value_of_bin(bin) / 256);
            extend(&extent, value_of_bin(bin) + value_of_bin(bin) / 256);
        }
    fit(&histogram->scale, extent, steps, logarithmic);
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        const struct sd_selection *selection = &comparison->selection[side];
        zero(&histogram->all[side], (size_t)histogram->scale.steps);
        zero(&histogram->selected[side], (size_t)histogram->scale.steps);
        if (population[side].count)
            count_bins(histogram, &population[side], side,
                       metric == SD_SELF ? selection->self : selection->duration);
        else
            count_requests(histogram, comparison, side, metric);
    }
    share_upright_axis(histogram);
}

void sd_histogram_free(struct sd_histogram *histogram)
{
    sd_scale_free(&histogram->scale);
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        SD_FREE(histogram->selected[side]);
        SD_FREE(histogram->all[side]);
    }
}

static void count_side(struct sd_latency_map *map, const struct sd_comparison *comparison,
                       enum sd_side side, int time_steps)
{
    const struct sd_selection *selection = &comparison->selection[side];
    const struct sd_spans *spans = &comparison->incident[side]->spans;
    struct sd_scale *time = &map->time[side];
    struct extent extent = NO_EXTENT;
    for (size_t i = 0; i < spans->requests.count; i++)
        if (!(selection->excluded[i] & out_of_view(comparison)))
            extend(&extent, SD_MAX(spans->start_ns[spans->requests.at[i].root], 0));
    fit(time, extent, time_steps, false);
    double *counts = zero(&map->counts[side], (size_t)time->steps * (size_t)map->duration.steps);
    for (size_t i = 0; i < spans->requests.count; i++) {
        int64_t duration = selection->focus_duration_ns[i];
        if (!(selection->excluded[i] & out_of_view(comparison)) && duration >= 0)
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
