/* The keys that change what is compared, on every screen about spans. */
#include "report/layout/requests.h"
#include "tui/shell/shell.h"
#include <string.h>

static void step_metric(struct sd_press press)
{
    struct sd_comparison *comparison = press.state;
    comparison->metric = (comparison->metric + 1) % SD_METRICS;
    sd_shell_renew_diff(press.tui); /* the causes do not depend on the metric */
}

static void step_stat(struct sd_press press)
{
    struct sd_comparison *comparison = press.state;
    comparison->stat = (comparison->stat + 1) % SD_STATS;
    sd_shell_renew_diff(press.tui);
}

static void swap_sides(struct sd_press press)
{
    sd_comparison_swap(press.state);
    press.tui->side = press.tui->side == SD_A ? SD_B : SD_A;
    sd_tui_reselect(press.tui);
}

static char *type_item(const struct sd_comparison *comparison, const struct sd_type_count *type)
{
    sd_buffer item = {0};
    sd_append_format(&item, "A %-9s B %-9s ", sd_count(type->requests[SD_A]).text,
                     sd_count(type->requests[SD_B]).text);
    if (type->type == SD_NONE)
        sd_append_text(&item, "all types");
    else
        sd_append_node_name(&item, comparison->tree.nodes.at[type->type].service,
                            comparison->tree.nodes.at[type->type].name);
    return sd_buffer_text(&item);
}

static void pick_type(struct sd_press press)
{
    struct sd_comparison *comparison = press.state;
    SD_SCOPED sd_type_counts types = {0};
    SD_SCOPED_BY(sd_notes_free) sd_notes items = {0};
    uint32_t place = 0;
    sd_count_types(comparison, &types);
    SD_EACH (type, types) {
        if (type->type == comparison->type)
            place = (uint32_t)items.count;
        SD_PUSH(items, type_item(comparison, type));
    }
    place =
        sd_tui_pick(press.tui, "Request type", (const char *const *)items.at, items.count, place);
    if (place != SD_NONE) {
        comparison->type = types.at[place].type;
        if (comparison->focus != SD_NONE && comparison->type != SD_NONE &&
            comparison->tree.nodes.at[comparison->focus].root != comparison->type)
            sd_set_focus(comparison, SD_NONE);
        sd_tui_reselect(press.tui);
    }
}

/* Copies the texts, of which NULL and "" are no filter. A bad one leaves the old ones. */
static bool set_filters(struct sd_tui *tui, const char *const wanted[SD_SIDES])
{
    struct sd_selection *selection = tui->comparison->selection;
    char *old[SD_SIDES];
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        old[side] = selection[side].filter;
        selection[side].filter = wanted[side] && *wanted[side] ? sd_strdup(wanted[side]) : NULL;
    }
    bool accepted = sd_tui_reselect(tui);
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        free(accepted ? old[side] : selection[side].filter);
        if (!accepted)
            selection[side].filter = old[side];
    }
    if (!accepted)
        sd_tui_reselect(tui);
    return accepted;
}

bool sd_tui_add_to_filter(struct sd_tui *tui, const char *const terms[SD_SIDES])
{
    const char *wanted[SD_SIDES];
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        const char *old = tui->comparison->selection[side].filter;
        wanted[side] = old ? old : terms[side];
        if (old && terms[side])
            wanted[side] = sd_lasting("%s %s", old, terms[side]);
    }
    return set_filters(tui, wanted);
}

/* The argument is 0 for both sides, else 1 for the side in view. */
static void ask_filter(struct sd_press press)
{
    struct sd_selection *selection = ((struct sd_comparison *)press.state)->selection;
    enum sd_side in_view = press.tui->side;
    SD_SCOPED char *label =
        sd_format("Filter %s (text service:X key=value error after:T)", !press.argument   ? "both"
                                                                        : in_view == SD_A ? "A"
                                                                                          : "B");
    SD_SCOPED char *text = sd_tui_ask(press.tui, label, selection[in_view].filter);
    const char *wanted[] = {text, text};
    if (press.argument)
        wanted[!in_view] = selection[!in_view].filter;
    if (text)
        set_filters(press.tui, wanted);
}

static bool has_more_values(struct sd_press press)
{
    return ((struct sd_comparison *)press.state)->split_values.count > 2;
}

static void step_value(struct sd_press press)
{
    struct sd_comparison *comparison = press.state;
    size_t others = comparison->split_values.count - 1;
    size_t step = press.argument > 0 ? 1 : others - 1;
    sd_comparison_choose_value(comparison, 1 + (comparison->split_choice - 1 + step) % others);
    sd_tui_reselect(press.tui);
}

/* Breakdown and Pair lead to each other, and not to themselves. */
static bool leads_elsewhere(struct sd_press press)
{
    return sd_can_go_to(press) && strcmp(press.tui->shell->current->view->name, press.screen) != 0;
}

static bool can_regroup(struct sd_press press)
{
    return sd_tui_can_regroup(press.tui);
}

const struct sd_key sd_comparison_keys[] = {
    {"next-value", "v", "next value", "Compare the next value of --split with the first",
     .run = step_value, .argument = 1, .when = has_more_values},
    {"previous-value", "V", NULL, "Compare the value before", .run = step_value, .argument = -1,
     .when = has_more_values},
    {"breakdown", "D", "values",
     "Break the node's calls down by statement, instance or any attribute", .run = sd_go_to,
     .screen = "breakdown", .when = leads_elsewhere},
    {"pair", "=", "pair", "Set a request beside the most similar one of the other side",
     .run = sd_go_to, .screen = "pair", .when = leads_elsewhere},
    {"metric", "m", "metric", "Switch between duration, self time and critical time",
     .run = step_metric},
    {"stat", "%", "tail", "Switch between the mean, p50, p95 and p99", .run = step_stat},
    {"type", "t", "type", "Choose the request type", .run = pick_type},
    {"filter", "f", "filter",
     "Filter both sides: PATTERN, service:NAME, KEY=VALUE, KEY~PATTERN, error, after:TIME or "
     "before:TIME; ! negates a term",
     .run = ask_filter},
    {"filter-side", "F", NULL, "Filter only the side in view", .run = ask_filter, .argument = 1},
    {"swap", "x", "swap", "Swap A and B", .run = swap_sides},
    {"why", "w", NULL, "Go to the causes", .run = sd_go_to, .screen = "why", .when = sd_can_go_to},
    {"regroup", "R", "regroup",
     "Open another input as A or B, split one, or choose how types are told apart",
     .run = sd_shell_ask_regrouping, .when = can_regroup},
    {0},
};
