#include "cli/focus.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "core/compare/filter.h"
#include "core/compare/in_view.h"
#include <string.h>

bool sd_find_focus(const struct sd_arguments *arguments, const struct sd_comparison *c,
                   struct sd_focus *focus, struct sd_error *err)
{
    const char *path = sd_setting(&arguments->settings, "node");
    SD_SCOPED_BY(sd_why_free) struct sd_why why = {0};
    if (!c->diff.nodes.count)
        return sd_fail(err, "no request is selected");
    if (!path && !sd_explain(c, &arguments->options.why, &why, err))
        return false;
    focus->node = path               ? sd_comparison_find_path(c, path)
                  : why.causes.count ? why.causes.at->tree_node
                                     : SD_NONE;
    if (path && focus->node == SD_NONE)
        return sd_fail(err, "--node: no span has the path '%s'", path);
    if (focus->node == SD_NONE) {
        uint32_t row = sd_diff_biggest_change(&c->diff);
        focus->node = c->diff.nodes.at[row == SD_NONE ? 0 : row].tree_node;
    }
    bool has_example = why.causes.count && why.causes.at->examples.count;
    focus->example = has_example ? why.causes.at->examples.at[0] : SD_NONE;
    return true;
}

static const char *const sides[] = {"a", "b", "both", NULL};

const struct sd_flag sd_side_flags[] = {
    {"side", "a|b|both", "take the inputs as A [B], and keep the requests selected for this side",
     SD_CHOICE_IN(side, sides)},
    {0},
};

static bool chooses_groups(const char *flag)
{
    return !strcmp(flag, "a") || !strcmp(flag, "b") || !strcmp(flag, "node") ||
           (sd_is_choice(flag) && strcmp(flag, "filter") != 0);
}

static bool open_whole(struct sd_arguments *arguments, unsigned wanted, struct sd_side_input *input,
                       struct sd_error *err)
{
    const char *terms = arguments->options.compare.choices.filter;
    SD_EACH (flag, arguments->settings)
        if (chooses_groups(flag->name))
            return sd_fail(err, "%s%s needs --side", flag->name[1] ? "--" : "-", flag->name);
    input->incident = sd_open_incident(arguments, wanted | (terms ? SD_ATTRIBUTES : 0), err);
    if (!input->incident || !sd_filter_roots(terms, &input->incident->spans, &input->requests, err))
        return false;
    SD_EACH (row, input->requests)
        *row = sd_span_request(&input->incident->spans, *row);
    return true;
}

bool sd_open_side(struct sd_arguments *arguments, unsigned wanted, struct sd_side_input *input,
                  struct sd_error *err)
{
    bool both = arguments->options.side == SD_BOTH_SIDES;
    *input = (struct sd_side_input){.time = SD_ANY_RANGE};
    if (!sd_has_flag(arguments, "side"))
        return open_whole(arguments, wanted, input, err);
    struct sd_comparison *c = input->comparison = sd_open_comparison(arguments, wanted, err);
    if (!c)
        return false;
    if (both && c->grouping == SD_TWO_INPUTS)
        return sd_fail(err, "--side both is for one input; of two, give a or b");
    input->side = both ? SD_B : (enum sd_side)arguments->options.side;
    input->incident = c->incident[input->side];
    input->time = sd_time_in_view(c, input->side);
    if (both)
        sd_requests_in_view(c, input->side, &input->requests);
    else
        SD_PUSH_ALL(input->requests, c->selection[input->side].group.requests);
    return true;
}

void sd_close_side(struct sd_side_input *input)
{
    if (input->comparison)
        sd_comparison_free(input->comparison);
    else
        sd_incident_free(input->incident);
    SD_FREE(input->requests);
}
