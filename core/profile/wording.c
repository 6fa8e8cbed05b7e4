/* The words and figures that commands and screens both show for stacks. */
#include "core/base/text.h"
#include "core/profile/stacks.h"
#include <math.h>
#include <string.h>

char *sd_stacks_heading(const struct sd_stacks *stacks, enum sd_side side)
{
    const struct sd_stack_group *group = &stacks->group[side];
    const char *unit = sd_text(group->profile->unit), *event = sd_text(group->profile->event);
    sd_buffer text = {0};
    sd_append_text(&text, group->incident->name);
    if (!sd_range_is_any(group->time))
        sd_append_format(&text, " at %s", sd_duration_range_text(group->time).text);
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

struct sd_label sd_function_change_text(const struct sd_function *function)
{
    return sd_node_change_text(
        &(struct sd_diff_node){.status = function->status, .change = function->change});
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
