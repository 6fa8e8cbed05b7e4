/* The Select screen: which requests are compared. */
#include "core/view/requests.h"
#include "tui/panes.h"
#include "tui/screens/select/select.h"
#include <string.h>

enum { WIDTH_FOR_TWO_LISTS = 150, MOST_PLOT_LINES = 24, LEAP = 8 };

struct screen {
    struct sd_tui *tui;
    struct sd_plots plots;
    struct sd_checklist list[SD_SIDES];
    bool marking; /* the range runs from `anchor` to the cursor */
    bool dragging;
    struct sd_spot anchor;
    uint64_t population_key; /* of the choices that the aggregator was last asked about */
    struct sd_error err;
};

static void *open_screen(struct sd_tui *tui)
{
    struct screen *screen = SD_NEW(struct screen, 1);
    screen->tui = tui;
    screen->plots.tui = tui;
    screen->plots.cursor.x = sd_terminal_width() / 4;
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        sd_checklist_init(&screen->list[side], tui->comparison, side);
    return screen;
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_plots_free(&screen->plots);
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        sd_table_free(&screen->list[side].table);
    free(screen);
}

/* The choices that an aggregator's histograms depend on. Never 0. */
static uint64_t population_key(const struct sd_comparison *comparison)
{
    uint64_t parts[] = {comparison->type,
                        comparison->focus,
                        comparison->swapped,
                        comparison->split_choice,
                        comparison->grouping,
                        0,
                        0};
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        const char *filter = comparison->selection[side].filter;
        parts[SD_LENGTH(parts) - 1 - side] = filter ? sd_hash(filter, strlen(filter)) : 0;
    }
    return sd_hash(parts, sizeof parts) | 1;
}

static void ask_aggregator(void *state, const atomic_bool *cancel)
{
    struct screen *screen = state;
    struct sd_comparison *comparison = screen->tui->comparison;
    for (int pane = 0; pane < SD_HISTOGRAMS; pane++) {
        for (enum sd_side side = 0; side < SD_SIDES; side++) {
            struct sd_aggregator *store = comparison->incident[side]->aggregator;
            sd_bins *bins = &screen->plots.population[pane][side];
            bins->count = 0;
            if (store && comparison->focus == SD_NONE && !*cancel && !*screen->err.cause &&
                !store->distribution(store, comparison, side, (enum sd_metric)pane, bins,
                                     &screen->err))
                bins->count = 0;
        }
    }
}

static void update(void *state)
{
    struct screen *screen = state;
    const struct sd_comparison *comparison = screen->tui->comparison;
    screen->plots.stale = screen->list[SD_A].stale = screen->list[SD_B].stale = true;
    if ((!comparison->incident[SD_A]->aggregator && !comparison->incident[SD_B]->aggregator) ||
        screen->population_key == population_key(comparison))
        return;
    screen->population_key = population_key(comparison);
    screen->err = (struct sd_error){0};
    if (sd_tui_wait(screen->tui, "Asking the server", ask_aggregator, screen) && *screen->err.cause)
        sd_tui_complain(screen->tui, &screen->err);
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    enum sd_side in_view = screen->tui->side;
    bool listing = screen->plots.pane == SD_PANE_LIST;
    int plot_lines = SD_MIN(area.height / 3 * 2, MOST_PLOT_LINES);
    if (area.height < 15) /* one pane at a time */
        plot_lines = listing ? 0 : area.height;
    sd_plots_draw(&screen->plots, sd_cut_top(&area, plot_lines / 2 * 2));
    bool both = area.width >= WIDTH_FOR_TWO_LISTS;
    int width = both ? area.width / 2 : area.width;
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        screen->list[side].table.area = (struct sd_area){0};
        if (both || side == in_view)
            sd_checklist_draw(&screen->list[side], sd_cut_left(&area, width),
                              listing && side == in_view);
    }
}

static struct sd_table *table_of(void *state)
{
    struct screen *screen = state;
    return screen->plots.pane == SD_PANE_LIST ? &screen->list[screen->tui->side].table : NULL;
}

static uint32_t request_in_view(struct screen *screen)
{
    struct sd_checklist *list = &screen->list[screen->tui->side];
    sd_checklist_refresh(list);
    return sd_table_row(&list->table);
}

static struct sd_selection *selection_in_view(const struct screen *screen)
{
    return &screen->tui->comparison->selection[screen->tui->side];
}

static struct sd_range *range_in_view(const struct screen *screen)
{
    struct sd_selection *selection = selection_in_view(screen);
    return screen->plots.pane == SD_PANE_SELF ? &selection->self : &selection->duration;
}

static void apply_ranges(struct screen *screen)
{
    sd_comparison_regroup(screen->tui->comparison);
    sd_tui_reselect(screen->tui);
}

static void mark_to_cursor(struct screen *screen)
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

static void move_cursor(struct screen *screen, struct sd_spot to)
{
    screen->plots.cursor = sd_plots_clamp(&screen->plots, to);
    if (screen->marking)
        mark_to_cursor(screen);
}

static void focus_on(struct screen *screen, enum sd_select_pane pane, enum sd_side side)
{
    if (side != screen->tui->side)
        screen->tui->span = SD_NONE;
    screen->plots.pane = pane;
    screen->tui->side = side;
    screen->marking = false;
}

static void focus_under_mouse(struct screen *screen, struct sd_mouse mouse)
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

static void tick_one(struct sd_press press);

static bool click_tick(struct screen *screen, struct sd_mouse mouse)
{
    struct sd_table *table = table_of(screen);
    int line = mouse.y - table->area.y - 1;
    if (mouse.action != SD_PRESS || mouse.x > table->area.x + table->widths[0] || line < 0 ||
        !sd_area_holds(table->area, mouse.x, mouse.y) ||
        table->top + (size_t)line >= table->rows.count)
        return false;
    sd_table_mouse(table, mouse);
    tick_one((struct sd_press){.tui = screen->tui, .state = screen});
    return true;
}

static bool use_mouse(void *state, struct sd_mouse mouse)
{
    struct screen *screen = state;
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

static void identify(void *state, sd_buffer *out)
{
    const struct sd_spans *spans = &selection_in_view(state)->group.incident->spans;
    uint32_t request = request_in_view(state);
    if (request != SD_NONE)
        sd_append_text(out, sd_span_trace_text(spans, spans->requests.at[request].root).text);
}

static bool in_list(struct sd_press press)
{
    return table_of(press.state) != NULL;
}

static bool in_plot(struct sd_press press)
{
    return !in_list(press);
}

static bool in_map(struct sd_press press)
{
    return in_plot(press) && ((struct screen *)press.state)->plots.as_map;
}

static bool is_marking(struct sd_press press)
{
    return ((struct screen *)press.state)->marking;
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
    struct screen *screen = press.state;
    int pane = (int)screen->plots.pane;
    do
        pane = (pane + SD_SELECT_PANES + press.argument) % SD_SELECT_PANES;
    while (pane == SD_PANE_SELF && screen->plots.as_map);
    focus_on(screen, (enum sd_select_pane)pane, press.tui->side);
}

static void switch_side(struct sd_press press)
{
    struct screen *screen = press.state;
    focus_on(screen, screen->plots.pane, press.tui->side == SD_A ? SD_B : SD_A);
}

static void move_across(struct sd_press press)
{
    struct sd_spot at = ((struct screen *)press.state)->plots.cursor;
    move_cursor(press.state, (struct sd_spot){at.x + press.argument, at.y});
}

/* On the map to a longer or shorter duration; else from A's histogram to B's and on to the list. */
static void move_upright(struct sd_press press)
{
    struct screen *screen = press.state;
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
    struct screen *screen = press.state;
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
    struct screen *screen = press.state;
    struct sd_range *range = range_in_view(screen), typed = SD_ANY_RANGE;
    struct sd_label label =
        sd_label_of("%s of %s (2ms..5ms, 2ms.., ..5ms)",
                    screen->plots.pane == SD_PANE_SELF ? "Self time" : "Duration",
                    sd_side_letter(press.tui->side));
    char *text = sd_tui_ask(press.tui, label.text,
                            sd_range_is_any(*range) ? "" : sd_duration_range_text(*range).text);
    if (text && *text && !sd_parse_duration_range(text, &typed)) {
        sd_tui_say(press.tui, "\"%s\" is no range. Write it as 2ms..5ms, 2ms.. or ..5ms.", text);
    } else if (text) {
        *range = typed;
        screen->marking = false;
        apply_ranges(screen);
    }
    free(text);
}

static void clear_ranges(struct sd_press press)
{
    struct screen *screen = press.state;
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
    struct screen *screen = press.state;
    screen->plots.linear = !screen->plots.linear;
    screen->plots.stale = true;
    screen->marking = false;
}

static void toggle_map(struct sd_press press)
{
    struct screen *screen = press.state;
    screen->plots.as_map = !screen->plots.as_map;
    screen->plots.stale = true;
    focus_on(screen, SD_PANE_DURATION, press.tui->side);
}

/* The argument is how far the cursor then moves. */
static void tick_one(struct sd_press press)
{
    uint32_t request = request_in_view(press.state);
    if (request == SD_NONE)
        return;
    sd_tick(selection_in_view(press.state), request, SD_INVERT_TICK);
    sd_table_move(table_of(press.state), press.argument);
    sd_tui_reselect(press.tui);
}

static void tick_all(struct sd_press press)
{
    struct sd_checklist *list = &((struct screen *)press.state)->list[press.tui->side];
    sd_checklist_refresh(list);
    SD_EACH (request, list->table.rows)
        sd_tick(selection_in_view(press.state), *request, (enum sd_ticking)press.argument);
    sd_tui_reselect(press.tui);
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

static const struct sd_key keys[] = {
    {"end-range", "Space Enter Esc", "end range", "End the range here", .run = toggle_marking,
     .when = is_marking},
    {"begin-range", "Space", "range", "Begin a range at the cursor; or drag the mouse",
     .run = toggle_marking, .when = in_plot},
    {"tick", "Space", "tick", "In the list: tick or untick the request", .run = tick_one,
     .argument = 1, .when = in_list},
    {"open", "Enter", "request", "In the list: open the request", .run = open_request,
     .when = in_list},
    {"compare", "Enter", NULL, "On a plot: go to the icicle", .run = sd_go_to,
     .argument = SD_TO_ICICLE},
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

static const struct sd_term terms[] = {
    {"range", "Only requests within a side's ranges are compared; the bars of the others are "
              "faint. With one input, a side that has no range takes what the other leaves."},
    {"map", "Time runs across and duration up, and a cell's colour is its number of requests. A "
            "rectangle is a range of both."},
    {"p50, p95, p99", "The duration that 50, 95 and 99% of the selected requests stay within."},
    {"abnormal", "With one input: far slower than the other requests of its type."},
    {"sample", "With --pushdown: from the few requests that were fetched, not from all."},
    {0},
};

const struct sd_view sd_select_view = {
    .name = "select",
    .title = "Select",
    .summary = "Which requests are compared. Set ranges on the plots, or untick single requests.",
    .position = 10,
    .compares_spans = true,
    .keys = keys,
    .terms = terms,
    .command = "diff",
    .has_data = sd_has_spans,
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .table = table_of,
    .mouse = use_mouse,
    .identify = identify,
};
