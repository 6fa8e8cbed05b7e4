#include "report/layout/requests.h"
#include "tui/screens/select/select.h"

enum { LEAP = 8 };

static uint32_t request_in_view(struct sd_select *screen)
{
    return sd_checklist_request(&screen->list[screen->tui->side]);
}

static struct sd_selection *selection_in_view(const struct sd_select *screen)
{
    return &screen->tui->comparison->selection[screen->tui->side];
}

static struct sd_range *range_in_view(const struct sd_select *screen)
{
    struct sd_selection *selection = selection_in_view(screen);
    return screen->plots.pane == SD_PANE_SELF ? &selection->self : &selection->duration;
}

static void apply_ranges(struct sd_select *screen)
{
    sd_comparison_regroup(screen->tui->comparison);
    sd_tui_reselect(screen->tui);
}

static void mark_to_cursor(struct sd_select *screen)
{
    const struct sd_plots *plots = &screen->plots;
    struct sd_spot from = screen->anchor, to = plots->cursor;
    if (plots->as_map) {
        selection_in_view(screen)->time =
            sd_scale_range(&plots->map.time[screen->tui->side], from.x, to.x);
        selection_in_view(screen)->duration = sd_scale_range(&plots->map.duration, from.y, to.y);
    } else {
        *range_in_view(screen) = sd_scale_range(&plots->histogram[plots->pane].scale, from.x, to.x);
    }
    apply_ranges(screen);
}

static void move_cursor(struct sd_select *screen, struct sd_spot to)
{
    screen->plots.cursor = sd_plots_clamp(&screen->plots, to);
    if (screen->marking)
        mark_to_cursor(screen);
}

static void focus_on(struct sd_select *screen, enum sd_select_pane pane, enum sd_side side)
{
    if (side != screen->tui->side)
        screen->tui->span = SD_NONE;
    screen->plots.pane = pane;
    screen->panes.table[0] = pane == SD_PANE_LIST ? &screen->list[side].table : NULL;
    screen->tui->side = side;
    screen->marking = false;
}

static void focus_under_mouse(struct sd_select *screen, struct sd_mouse mouse)
{
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        if (sd_area_holds(screen->list[side].table.area, mouse.x, mouse.y))
            focus_on(screen, SD_PANE_LIST, side);
        for (enum sd_select_pane pane = 0; pane < SD_HISTOGRAMS; pane++) {
            if (sd_area_holds(screen->plots.area[pane][side], mouse.x, mouse.y)) {
                focus_on(screen, pane, side);
                screen->dragging = mouse.action == SD_PRESS;
            }
        }
    }
}

static void toggle_tick(struct sd_select *screen)
{
    uint32_t request = request_in_view(screen);
    if (request == SD_NONE)
        return;
    sd_tick(selection_in_view(screen), request, SD_INVERT_TICK);
    sd_tui_reselect(screen->tui);
}

static bool click_tick(struct sd_select *screen, struct sd_mouse mouse)
{
    struct sd_table *table = screen->panes.table[0];
    int line = mouse.y - table->area.y - 1;
    if (mouse.action != SD_PRESS || mouse.x > table->area.x + table->widths[0] || line < 0 ||
        !sd_area_holds(table->area, mouse.x, mouse.y) ||
        table->top + (size_t)line >= table->rows.count)
        return false;
    sd_table_mouse(table, mouse);
    toggle_tick(screen);
    return true;
}

bool sd_select_mouse(void *state, struct sd_mouse mouse)
{
    struct sd_select *screen = state;
    if (mouse.action != SD_DRAG && mouse.action != SD_RELEASE) {
        screen->dragging = false;
        focus_under_mouse(screen, mouse);
    }
    if (screen->plots.pane == SD_PANE_LIST)
        return click_tick(screen, mouse);
    if (!screen->dragging)
        return true;
    struct sd_area area = screen->plots.area[screen->plots.pane][screen->tui->side];
    screen->marking = mouse.action == SD_DRAG;
    screen->dragging = mouse.action != SD_RELEASE;
    move_cursor(screen, (struct sd_spot){mouse.x - area.x, area.y + area.height - 1 - mouse.y});
    if (mouse.action == SD_PRESS)
        screen->anchor = screen->plots.cursor;
    return true;
}

static bool in_list(struct sd_press press)
{
    return ((struct sd_select *)press.state)->plots.pane == SD_PANE_LIST;
}

static bool in_plot(struct sd_press press)
{
    return !in_list(press);
}

static bool in_map(struct sd_press press)
{
    return in_plot(press) && ((struct sd_select *)press.state)->plots.as_map;
}

static bool is_marking(struct sd_press press)
{
    return ((struct sd_select *)press.state)->marking;
}

static bool has_ranges(struct sd_press press)
{
    const struct sd_selection *selection = selection_in_view(press.state);
    return !sd_range_is_any(selection->duration) || !sd_range_is_any(selection->self) ||
           !sd_range_is_any(selection->time);
}

static bool has_focus_node(struct sd_press press)
{
    return press.tui->comparison->focus != SD_NONE;
}

static void step_pane(struct sd_press press)
{
    struct sd_select *screen = press.state;
    int pane = (int)screen->plots.pane;
    do
        pane = (pane + SD_SELECT_PANES + press.argument) % SD_SELECT_PANES;
    while (pane == SD_PANE_SELF && screen->plots.as_map);
    focus_on(screen, (enum sd_select_pane)pane, press.tui->side);
}

static void switch_side(struct sd_press press)
{
    struct sd_select *screen = press.state;
    focus_on(screen, screen->plots.pane, press.tui->side == SD_A ? SD_B : SD_A);
}

static void move_across(struct sd_press press)
{
    struct sd_spot at = ((struct sd_select *)press.state)->plots.cursor;
    move_cursor(press.state, (struct sd_spot){at.x + press.argument, at.y});
}

/* On the map to a longer or shorter duration; else from A's histogram to B's and on to the list. */
static void move_upright(struct sd_press press)
{
    struct sd_select *screen = press.state;
    struct sd_spot at = screen->plots.cursor;
    if (in_map(press))
        move_cursor(screen, (struct sd_spot){at.x, at.y + press.argument});
    else if (press.argument < 0 && press.tui->side == SD_B)
        focus_on(screen, SD_PANE_LIST, SD_B);
    else
        focus_on(screen, screen->plots.pane, press.argument > 0 ? SD_A : SD_B);
}

static void toggle_marking(struct sd_press press)
{
    struct sd_select *screen = press.state;
    screen->marking = !screen->marking;
    screen->anchor = screen->plots.cursor;
    if (screen->marking)
        mark_to_cursor(screen);
}

static void extend_range(struct sd_press press)
{
    if (!is_marking(press))
        toggle_marking(press);
    move_across(press);
}

static void type_range(struct sd_press press)
{
    struct sd_select *screen = press.state;
    struct sd_range *range = range_in_view(screen), typed = SD_ANY_RANGE;
    struct sd_label label =
        sd_label_of("%s of %s (2ms..5ms, 2ms.., ..5ms)",
                    screen->plots.pane == SD_PANE_SELF ? "Self time" : "Duration",
                    sd_side_letter(press.tui->side));
    SD_SCOPED char *text = sd_tui_ask(
        press.tui, label.text, sd_range_is_any(*range) ? "" : sd_duration_range_text(*range).text);
    if (text && *text && !sd_parse_duration_range(text, &typed)) {
        sd_tui_say(press.tui, "\"%s\" is no range. Write it as 2ms..5ms, 2ms.. or ..5ms.", text);
    } else if (text) {
        *range = typed;
        screen->marking = false;
        apply_ranges(screen);
    }
}

static void clear_ranges(struct sd_press press)
{
    struct sd_select *screen = press.state;
    struct sd_selection *selection = selection_in_view(screen);
    selection->duration = selection->self = selection->time = SD_ANY_RANGE;
    screen->marking = false;
    apply_ranges(screen);
}

static void measure_roots(struct sd_press press)
{
    sd_set_focus(press.tui->comparison, SD_NONE);
    apply_ranges(press.state);
}

static void toggle_scale(struct sd_press press)
{
    struct sd_select *screen = press.state;
    screen->plots.linear = !screen->plots.linear;
    screen->plots.stale = true;
    screen->marking = false;
}

static void toggle_map(struct sd_press press)
{
    struct sd_select *screen = press.state;
    screen->plots.as_map = !screen->plots.as_map;
    screen->plots.stale = true;
    focus_on(screen, SD_PANE_DURATION, press.tui->side);
}

static void tick_one(struct sd_press press)
{
    struct sd_select *screen = press.state;
    toggle_tick(screen);
    sd_table_move(screen->panes.table[0], 1);
}

static void tick_all(struct sd_press press)
{
    struct sd_checklist *list = &((struct sd_select *)press.state)->list[press.tui->side];
    sd_checklist_refresh(list);
    SD_EACH (request, list->table.rows)
        sd_tick(selection_in_view(press.state), *request, (enum sd_ticking)press.argument);
    sd_tui_reselect(press.tui);
}

static void search_list(struct sd_press press)
{
    struct sd_select *screen = press.state;
    focus_on(screen, SD_PANE_LIST, press.tui->side);
    sd_checklist_refresh(&screen->list[press.tui->side]);
    sd_table_search(press.tui, screen->panes.table[0]);
}

static void open_request(struct sd_press press)
{
    uint32_t request = request_in_view(press.state);
    if (request == SD_NONE)
        return;
    sd_choose_span(press.tui, press.tui->side,
                   sd_focus_call(press.tui->comparison, press.tui->side, request));
    sd_tui_show(press.tui, "request");
}

const struct sd_key sd_select_keys[] = {
    {"end-range", "Space Enter Esc", "end range", "End the range here", .run = toggle_marking,
     .when = is_marking},
    {"begin-range", "Space", "range", "Begin a range at the cursor; or drag the mouse",
     .run = toggle_marking, .when = in_plot},
    {"tick", "Space", "tick", "In the list: tick or untick the request", .run = tick_one,
     .when = in_list},
    {"open", "Enter", "request", "In the list: open the request", .run = open_request,
     .when = in_list},
    {"compare", "Enter", NULL, "On a plot: go to the icicle", .run = sd_go_to, .screen = "icicle"},
    {"reset", "r", "clear", "Clear the ranges of this side", .run = clear_ranges,
     .when = has_ranges},
    SD_PANE_KEYS(step_pane),
    {"side", "s", "A/B", "Go to the other side", .run = switch_side},
    {"left", "Left h", NULL, "Move left", .run = move_across, .argument = -1, .when = in_plot},
    {"right", "Right l", NULL, "Move right", .run = move_across, .argument = 1, .when = in_plot},
    {"up", "Up k", NULL, "Move up", .run = move_upright, .argument = 1, .when = in_plot},
    {"down", "Down j", NULL, "Move down", .run = move_upright, .argument = -1, .when = in_plot},
    {"page-up", "PgUp b Ctrl-B", NULL, "Move far to the left", .run = move_across,
     .argument = -LEAP, .when = in_plot},
    {"page-down", "PgDn Ctrl-F", NULL, "Move far to the right", .run = move_across,
     .argument = LEAP, .when = in_plot},
    {"first", "g Home", NULL, "Move to the left end", .run = move_across, .argument = -INT16_MAX,
     .when = in_plot},
    {"last", "G End", NULL, "Move to the right end", .run = move_across, .argument = INT16_MAX,
     .when = in_plot},
    {"extend-left", "Shift-Left", NULL, "Draw a range to the left", .run = extend_range,
     .argument = -1, .when = in_plot},
    {"extend-right", "Shift-Right", NULL, "Draw a range to the right", .run = extend_range,
     .argument = 1, .when = in_plot},
    {"search", "/", NULL, "On a plot: search the list", .run = search_list, .when = in_plot},
    {"edit-range", "e", NULL, "Type a range", .run = type_range},
    {"tick-all", "a", "all", "Tick every request in the list", .run = tick_all, .argument = SD_TICK,
     .when = in_list},
    {"tick-none", "u", "none", "Untick them all", .run = tick_all, .argument = SD_UNTICK,
     .when = in_list},
    {"tick-invert", "i", "invert", "Invert the ticks", .run = tick_all, .argument = SD_INVERT_TICK,
     .when = in_list},
    {"whole-requests", "d", "root", "Measure whole requests again, not the span from the icicle",
     .run = measure_roots, .when = has_focus_node},
    {"heat-map", "H", "map", "Switch between the histograms and the map of duration over time",
     .run = toggle_map},
    {"scale", "L", "log", "Switch between a logarithmic and a linear axis", .run = toggle_scale},
    {0},
};
