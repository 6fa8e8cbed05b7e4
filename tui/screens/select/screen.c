/* The Select screen: which requests are compared. */
#include "tui/screens/select/select.h"
#include <string.h>

enum { WIDTH_FOR_TWO_LISTS = 150, MOST_PLOT_LINES = 24 };

static void open_screen(void *state)
{
    struct sd_select *screen = state;
    screen->plots.tui = screen->tui;
    screen->plots.cursor.x = sd_terminal_width() / 4;
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        sd_checklist_init(&screen->list[side], screen->tui->comparison, side);
}

static void close_screen(void *state)
{
    struct sd_select *screen = state;
    sd_plots_free(&screen->plots);
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        sd_table_free(&screen->list[side].table);
}

/* The choices that a server's histograms depend on. Never 0. */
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

static void ask_server(void *state, const atomic_bool *cancel)
{
    struct sd_select *screen = state;
    struct sd_comparison *comparison = screen->tui->comparison;
    for (int pane = 0; pane < SD_HISTOGRAMS; pane++) {
        for (enum sd_side side = 0; side < SD_SIDES; side++) {
            sd_bins *bins = &screen->plots.population[pane][side];
            bins->count = 0;
            if (!*cancel && !*screen->err.cause)
                sd_comparison_fetch_distribution(comparison, side, (enum sd_metric)pane, bins,
                                                 &screen->err);
        }
    }
}

static void update(void *state)
{
    struct sd_select *screen = state;
    const struct sd_comparison *comparison = screen->tui->comparison;
    screen->plots.stale = screen->list[SD_A].stale = screen->list[SD_B].stale = true;
    if (screen->plots.pane == SD_PANE_LIST) /* the side may be another by now */
        screen->panes.table[0] = &screen->list[screen->tui->side].table;
    if (!sd_comparison_asks_a_server(comparison) ||
        screen->population_key == population_key(comparison))
        return;
    screen->population_key = population_key(comparison);
    screen->err = (struct sd_error){0};
    if (sd_tui_wait(screen->tui, "Asking the server", ask_server, screen) && *screen->err.cause)
        sd_tui_complain(screen->tui, &screen->err);
}

static void draw(void *state, struct sd_area area)
{
    struct sd_select *screen = state;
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

static void identify(void *state, sd_buffer *out)
{
    struct sd_select *screen = state;
    const struct sd_spans *spans = &screen->tui->comparison->incident[screen->tui->side]->spans;
    uint32_t request = sd_checklist_request(&screen->list[screen->tui->side]);
    if (request != SD_NONE)
        sd_append_text(out, sd_span_trace_text(spans, spans->requests.at[request].root).text);
}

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
    .shortcut = 1,
    .compares_spans = true,
    .keys = sd_select_keys,
    .terms = terms,
    .command = "diff",
    .reads = sd_holds_spans,
    SD_STATE(struct sd_select),
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .mouse = sd_select_mouse,
    .identify = identify,
};
