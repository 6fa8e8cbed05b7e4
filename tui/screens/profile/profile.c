/* The Profile screen: a call tree over the flat view, or the calls around one function. */
#include "core/profile/flat.h"
#include "report/results/profile_columns.h"
#include "tui/screens/profile/common.h"

enum { FEWEST_LIST_LINES = 6 };
enum { FLAT, CALLERS, CALLEES };

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes; /* the icicle and the flat view, or else the callers and the callees */
    struct sd_stacks stacks;
    struct sd_diff bottom_up;
    struct sd_icicle icicle;
    struct sd_table flat, callers, callees;
    sd_calls calls;
    uint32_t centre;                  /* the function whose calls are listed */
    int focus_before;                 /* they were */
    const struct sd_incident *opened; /* A, when the stacks were opened */
    struct sd_error fault;            /* why they could not be */
    bool ready, upward;
};

static bool in_graph(const struct screen *screen)
{
    return screen->panes.table[CALLERS];
}

static bool is_on_icicle(const struct screen *screen)
{
    return screen->panes.focus == SD_ICICLE_PANE;
}

static void open_screen(void *state)
{
    struct screen *screen = state;
    screen->flat.empty = "No samples.";
    screen->callers.empty = "None: it is outermost.";
    screen->callees.empty = "None.";
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_icicle_free(&screen->icicle);
    sd_table_free(&screen->flat);
    sd_table_free(&screen->callers);
    sd_table_free(&screen->callees);
    SD_FREE(screen->calls);
    sd_diff_free(&screen->bottom_up);
    sd_stacks_free(&screen->stacks);
}

static uint32_t function_under_cursor(const struct screen *screen)
{
    const struct sd_table *table = screen->panes.table[screen->panes.focus];
    const struct sd_icicle *icicle = &screen->icicle;
    if (is_on_icicle(screen) && icicle->cursor != SD_NONE)
        return sd_stacks_function_named(&screen->stacks,
                                        icicle->diff->nodes.at[icicle->cursor].name);
    uint32_t row = table ? sd_table_row(table) : SD_NONE;
    if (row == SD_NONE || !in_graph(screen))
        return row;
    const struct sd_call_arc *call = &screen->calls.at[row];
    return call->caller == screen->centre ? call->callee : call->caller;
}

/* The tree follows the list. */
static void moved(void *state)
{
    struct screen *screen = state;
    uint32_t function = function_under_cursor(screen);
    if (function == SD_NONE || in_graph(screen))
        return;
    if (is_on_icicle(screen)) {
        sd_table_go_to(&screen->flat, function);
        return;
    }
    const struct sd_diff *tree = screen->icicle.diff;
    sd_str name = screen->stacks.functions.at[function].name;
    uint32_t row = sd_heaviest_node(tree, name);
    if (row != SD_NONE && tree->nodes.at[screen->icicle.cursor].name != name)
        sd_icicle_jump_to(&screen->icicle, row);
}

static void show_flat_view(struct screen *screen)
{
    int focus = in_graph(screen) ? screen->focus_before : screen->panes.focus;
    screen->panes = (struct sd_panes){{[FLAT] = &screen->flat}, &screen->icicle, focus};
}

static void show_tree(struct screen *screen)
{
    if (screen->upward)
        sd_stacks_bottom_up(&screen->stacks, &screen->bottom_up);
    sd_icicle_set_diff(&screen->icicle, screen->tui,
                       screen->upward ? &screen->bottom_up : &screen->stacks.top_down);
}

static void show_stacks(struct screen *screen)
{
    sd_stacks_update(&screen->stacks);
    sd_table_show(&screen->flat, sd_function_listing(&screen->stacks));
    screen->flat.cursor = 0;
    show_flat_view(screen);
    show_tree(screen);
    moved(screen);
}

static void open_stacks(struct screen *screen)
{
    struct sd_incident *const *incident = screen->tui->comparison->incident;
    const struct sd_incident *a = incident[sd_has_stacks(incident[SD_A]) ? SD_A : SD_B];
    const struct sd_incident *b =
        sd_has_other_side((struct sd_press){.tui = screen->tui}) ? incident[SD_B] : NULL;
    sd_stacks_free(&screen->stacks);
    screen->opened = incident[SD_A];
    screen->ready =
        sd_stacks_open(&screen->stacks, a, b, &screen->tui->options->stacks, &screen->fault);
    if (screen->ready)
        show_stacks(screen);
    else
        screen->panes = (struct sd_panes){0};
}

static void update(void *state)
{
    struct screen *screen = state;
    const struct sd_stack_group *stretches = screen->tui->stretches;
    if (screen->opened != screen->tui->comparison->incident[SD_A])
        open_stacks(screen);
    if (stretches) {
        screen->stacks.group[SD_A] = stretches[SD_A];
        screen->stacks.group[SD_B] = stretches[SD_B];
        screen->tui->stretches = NULL;
        screen->ready = true;
        show_stacks(screen);
    }
}

static void draw_heading(const struct screen *screen, struct sd_area *area)
{
    const struct sd_stacks *stacks = &screen->stacks;
    for (enum sd_side side = SD_A; side < SD_SIDES && stacks->group[side].profile; side++) {
        struct sd_pen pen = sd_next_line(area);
        SD_SCOPED char *heading = sd_stacks_heading(stacks, side);
        if (sd_stacks_compared(stacks))
            sd_put_text(&pen, (SD_INK_A + side) | SD_BOLD, side == SD_A ? "A " : "B ");
        if (side == SD_B)
            sd_put_right(&pen, SD_DIM, stacks->absolute ? " by amount" : " by share");
        sd_put_text(&pen, SD_PLAIN, heading);
    }
}

static void put_figure(struct sd_pen *pen, const struct sd_stacks *stacks, const char *label,
                       double a, double b)
{
    sd_put(pen, SD_DIM, "%s ", label);
    sd_put(pen, SD_PLAIN, "%s   ", sd_stacks_pair_text(stacks, a, b).text);
}

static void draw_centre(const struct sd_stacks *stacks, uint32_t function, struct sd_area *area)
{
    const struct sd_function_side *side = stacks->functions.at[function].side;
    sd_draw_rule(area, false, sd_text(stacks->functions.at[function].name));
    struct sd_pen pen = sd_next_line(area);
    put_figure(&pen, stacks, "self", side[SD_A].self, side[SD_B].self);
    put_figure(&pen, stacks, stacks->estimated ? "estimated total" : "total", side[SD_A].total,
               side[SD_B].total);
    uint64_t calls = side[sd_stacks_compared(stacks)].calls;
    if (calls) {
        sd_put_text(&pen, SD_DIM, "calls ");
        sd_put_text(&pen, SD_PLAIN, sd_count(calls).text);
    }
}

static void draw_graph(struct screen *screen, struct sd_area area)
{
    int wanted[] = {2 + (int)SD_MAX(screen->callers.rows.count, 1), area.height}, given[2];
    sd_share_lines(area.height - 2, wanted, given, 2);
    sd_draw_pane(&screen->panes, CALLERS, sd_cut_top(&area, given[0]), "Called by");
    draw_centre(&screen->stacks, screen->centre, &area);
    sd_draw_pane(&screen->panes, CALLEES, area, "Calls");
}

/* Bottom-up, a node's self weight is only what its path could not be followed for. */
static void draw_node(const struct screen *screen, struct sd_area *area)
{
    struct sd_area detail = sd_cut_top(area, SD_ICICLE_DETAIL_LINES - screen->upward);
    sd_icicle_draw_detail(&screen->icicle, &detail);
}

static void draw_tree(struct screen *screen, struct sd_area *area)
{
    int lines = is_on_icicle(screen) ? area->height - FEWEST_LIST_LINES - SD_ICICLE_DETAIL_LINES - 1
                                     : area->height * 2 / 5;
    struct sd_pen rule =
        sd_draw_rule(area, is_on_icicle(screen), screen->upward ? "Bottom-up" : "Top-down");
    if (screen->stacks.estimated)
        sd_put_right(&rule, SD_WARNING, " estimated from a call graph ");
    if (screen->stacks.scale != 1)
        sd_put_right(&rule, SD_DIM, " B scaled to A's weight ");
    sd_icicle_settle_zoom(&screen->icicle, area->width, lines);
    if (screen->icicle.zoom != SD_NONE)
        sd_icicle_put_trail(&screen->icicle, sd_next_line(area));
    sd_icicle_draw(&screen->icicle, area, lines);
    if (is_on_icicle(screen) && screen->icicle.cursor != SD_NONE)
        draw_node(screen, area);
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    if (!screen->ready) {
        sd_draw_notice(area, screen->fault.cause);
        return;
    }
    draw_heading(screen, &area);
    if (in_graph(screen)) {
        draw_graph(screen, area);
        return;
    }
    draw_tree(screen, &area);
    sd_draw_pane(&screen->panes, FLAT, area, "Flat");
}

static void describe(void *state, sd_settings *flags)
{
    const struct screen *screen = state;
    const struct sd_stacks *stacks = &screen->stacks;
    if (!screen->ready)
        return;
    if (stacks->group[SD_A].incident->profiles->events.count > 1)
        sd_settings_add(flags, "event", sd_text(stacks->group[SD_A].profile->event));
    if (stacks->absolute && sd_stacks_compared(stacks))
        sd_settings_add(flags, "absolute", "");
    for (int side = 0; side < SD_SIDES; side++)
        if (!sd_range_is_any(stacks->group[side].time))
            sd_settings_add(flags, side == SD_A ? "a-range" : "b-range",
                            sd_stretch_text(stacks->group[side].time).text);
    if (in_graph(screen))
        sd_settings_add(flags, "function", sd_text(stacks->functions.at[screen->centre].name));
    else if (is_on_icicle(screen))
        sd_settings_add(flags, "view", screen->upward ? "bottom-up" : "top-down");
}

static void identify(void *state, sd_buffer *out)
{
    struct screen *screen = state;
    uint32_t function = function_under_cursor(screen);
    if (function != SD_NONE)
        sd_append_text(out, sd_text(screen->stacks.functions.at[function].name));
}

static bool shows_graph(struct sd_press press)
{
    return in_graph(press.state);
}

static bool shows_tree(struct sd_press press)
{
    return ((struct screen *)press.state)->ready && !in_graph(press.state);
}

static bool on_list(struct sd_press press)
{
    return ((struct screen *)press.state)->ready && !is_on_icicle(press.state);
}

static bool on_icicle(struct sd_press press)
{
    return is_on_icicle(press.state);
}

static bool compares(struct sd_press press)
{
    struct screen *screen = press.state;
    const struct sd_stack_group *group = screen->stacks.group;
    return screen->ready && group[SD_B].profile &&
           group[SD_B].profile->unit == group[SD_A].profile->unit;
}

static bool has_events(struct sd_press press)
{
    struct screen *screen = press.state;
    return screen->ready && screen->stacks.group[SD_A].incident->profiles->events.count > 1;
}

static bool has_stretches(struct sd_press press)
{
    return on_list(press) &&
           !sd_range_is_any(((struct screen *)press.state)->stacks.group[SD_B].time);
}

static void open_graph(struct sd_press press)
{
    struct screen *screen = press.state;
    const struct sd_stacks *stacks = &screen->stacks;
    SD_SCOPED sd_rows rows = {0};
    uint32_t function = function_under_cursor(screen);
    if (function == SD_NONE)
        return;
    if (!in_graph(screen)) {
        screen->focus_before = screen->panes.focus;
        screen->panes =
            (struct sd_panes){{NULL, &screen->callers, &screen->callees}, .focus = CALLERS};
    }
    screen->centre = function;
    sd_stacks_calls(stacks, function, &screen->calls);
    sd_table_show(&screen->callers,
                  sd_call_listing(stacks, &screen->calls, SD_CALLERS, function, &rows));
    sd_table_show(&screen->callees,
                  sd_call_listing(stacks, &screen->calls, SD_CALLEES, function, &rows));
    screen->callers.cursor = screen->callees.cursor = 0;
    sd_table_go_to(&screen->flat, function);
    if (!screen->panes.table[screen->panes.focus]->rows.count)
        sd_panes_step(&screen->panes, 1);
}

static void close_graph(struct sd_press press)
{
    show_flat_view(press.state);
}

static void turn_tree(struct sd_press press)
{
    struct screen *screen = press.state;
    screen->upward = !screen->upward;
    show_tree(screen);
}

static void toggle_absolute(struct sd_press press)
{
    struct screen *screen = press.state;
    screen->stacks.absolute = !screen->stacks.absolute;
    show_stacks(screen);
}

static void choose_event(struct sd_press press)
{
    struct screen *screen = press.state;
    const struct sd_stack_group *a = &screen->stacks.group[SD_A];
    const struct sd_profile *event =
        sd_pick_event(press.tui, a->incident->profiles, a->profile, false);
    struct sd_error err = {0};
    if (!event)
        return;
    if (!sd_stacks_choose(&screen->stacks, sd_text(event->event), &err)) {
        sd_tui_complain(press.tui, &err);
        return;
    }
    show_stacks(screen);
}

static void reset(struct sd_press press)
{
    open_stacks(press.state);
}

static const struct sd_key keys[] = {
    {"open", "Enter", "calls", "Show the function's callers and callees", .run = open_graph,
     .when = on_list},
    {"calls", "d", "calls", "Show the callers and callees of the box's function", .run = open_graph,
     .when = on_icicle},
    {"close-calls", "Esc q Backspace", "flat", "Go back to the flat view", .run = close_graph,
     .when = shows_graph},
    SD_PANE_KEYS(sd_step_pane),
    {"turn-tree", "u", "turn", "Turn the tree: top-down or bottom-up", .run = turn_tree,
     .when = shows_tree},
    {"event", "e", "event", "Choose the event", .run = choose_event, .when = has_events},
    {"absolute", "a", "amounts", "Compare amounts, or shares of each whole", .run = toggle_absolute,
     .when = compares},
    {"reset", "r", "whole", "Drop the two ranges of time", .run = reset, .when = has_stretches},
    {0},
};

static const struct sd_term terms[] = {
    {"Self", "The weight of the samples in which the function itself was running."},
    {"Total", "With what it calls. Under recursion a sample counts once."},
    {"Est.", "Estimated: gprof has call counts and no stacks, and shares a function's total among "
             "its callers as if every call cost the same."},
    {"~", "No change beyond 5% and the noise of sampling."},
    {0},
};

const struct sd_view sd_profile_view = {
    .name = "profile",
    .title = "Profile",
    .summary = "Where the samples fell: by call path above, by function below.",
    .shortcut = 11,
    .keys = keys,
    .terms = terms,
    .command = "profile",
    .reads = sd_has_stacks,
    SD_STATE(struct screen),
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .moved = moved,
    .describe = describe,
    .identify = identify,
};
