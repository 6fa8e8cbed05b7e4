/* The words and figures that commands and screens both show for stacks and timelines. */
#include "core/base/text.h"
#include "core/profile/sliced_map.h"
#include "core/profile/stacks.h"
#include <inttypes.h>
#include <string.h>

static const char *const time_units[] = {"ns", "us", "ms", "s"};

char *sd_stacks_heading(const struct sd_stacks *stacks, enum sd_side side)
{
    const struct sd_stack_group *group = &stacks->group[side];
    const char *unit = sd_text(group->profile->unit), *event = sd_text(group->profile->event);
    sd_buffer text = {0};
    sd_append_text(&text, group->incident->name);
    if (!sd_range_is_any(group->time))
        sd_append_format(&text, " at %s", sd_stretch_text(group->time).text);
    struct sd_label amount = sd_amount(group->sum.weight, unit);
    sd_append_format(&text, ": %s", amount.text);
    if (!strchr(amount.text, ' ') && strncmp(unit, event, strlen(unit)) != 0)
        sd_append_format(&text, " %s of", unit);
    else if (strchr(amount.text, ' '))
        sd_append_text(&text, " of");
    sd_append_format(&text, " %s", event);
    uint64_t samples = (uint64_t)SD_MIN(group->sum.samples + 0.5, 1e18);
    if (samples && group->sum.samples != group->sum.weight)
        sd_append_format(&text, " in %s sample%s", sd_count(samples).text, sd_plural(samples));
    return sd_buffer_text(&text);
}

struct sd_label sd_fine_percent(double share)
{
    return sd_label_of("%.1f%%", 100 * share);
}

struct sd_label sd_stacks_text(const struct sd_stacks *stacks, enum sd_side side, double weight)
{
    return stacks->absolute ? sd_amount(weight, sd_stacks_unit(stacks))
                            : sd_fine_percent(sd_stacks_share(stacks, side, weight));
}

struct sd_label sd_stacks_pair_text(const struct sd_stacks *stacks, double a, double b)
{
    if (sd_stacks_compared(stacks))
        return sd_label_of("%s → %s", sd_stacks_text(stacks, SD_A, a).text,
                           sd_stacks_text(stacks, SD_B, b).text);
    return sd_label_of("%s (%s)", sd_amount(a, sd_stacks_unit(stacks)).text,
                       sd_fine_percent(sd_stacks_share(stacks, SD_A, a)).text);
}

struct sd_label sd_sliced_map_shape_text(const struct sd_sliced_map_row *row)
{
    if (row->shape == SD_PERIODIC)
        return sd_label_of("periodic, %s", sd_duration((double)row->period_ns).text);
    return sd_label_of("%s", sd_shape_names[row->shape]);
}

struct sd_label sd_sliced_map_heading(const struct sd_sliced_map *timeline)
{
    return sd_label_of("%s %.24s in slices of %s", timeline->totals ? "total" : "self",
                       timeline->profile ? sd_text(timeline->profile->event) : "time",
                       sd_duration((double)timeline->slice_ns).text);
}

struct sd_label sd_sliced_map_tick(const struct sd_sliced_map *timeline, uint32_t slice)
{
    double time = (double)timeline->start_ns + (double)slice * (double)timeline->slice_ns;
    size_t unit = 0;
    for (int64_t end = timeline->end_ns; end >= 1000 && unit + 1 < SD_LENGTH(time_units);
         end /= 1000) {
        time /= 1000;
        unit++;
    }
    if (!(time > 0))
        return sd_label_of("0");
    return sd_label_of("%.6g %s", time, unit == 1 ? "µs" : time_units[unit]);
}

struct sd_label sd_exact_time_text(int64_t ns)
{
    size_t unit = 0;
    for (; ns % 1000 == 0 && unit + 1 < SD_LENGTH(time_units); unit++)
        ns /= 1000;
    return sd_label_of("%" PRId64 "%s", ns, time_units[unit]);
}

struct sd_label sd_stretch_text(struct sd_range range)
{
    return sd_label_of("%s..%s", range.low == INT64_MIN ? "" : sd_exact_time_text(range.low).text,
                       range.high == INT64_MAX ? "" : sd_exact_time_text(range.high).text);
}
