/* The Request screen: one request as a waterfall, and what is known of the span under the cursor.
 */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tui/screens/request/request.h"
#include "tui/widgets/icicle.h"

enum { SPANS, THREADS, FACTS, LOG, PANES };

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_request_bars bars;
    struct sd_page facts, log;
    sd_log_lines lines;
    uint32_t described; /* the span that the lower panes are about, or SD_NONE */
};

static void open_screen(void *state)
{
    struct screen *screen = state;
    sd_request_bars_init(&screen->bars);
    screen->panes =
        (struct sd_panes){.table = {[SPANS] = &screen->bars.spans, [FACTS] = &screen->facts.table}};
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_request_bars_free(&screen->bars);
    sd_page_free(&screen->facts);
    sd_page_free(&screen->log);
    sd_log_lines_free(&screen->lines);
}

static void moved(void *state)
{
    struct screen *screen = state;
    struct sd_request_bars *bars = &screen->bars;
    uint32_t span = sd_table_row(&bars->spans);
    if (span == SD_NONE || span == screen->described)
        return;
    screen->described = span;
    sd_choose_span(screen->tui, screen->tui->side, span);
    sd_write_span_facts(&screen->facts, &bars->waterfall, span);
    sd_write_log_lines(&screen->log, &bars->waterfall, &screen->lines, span);
    sd_wake_path_set(&bars->path, bars->waterfall.incident, span);
    sd_table_set_rows(&bars->threads, NULL, bars->path.threads.count);
    screen->facts.table.cursor = bars->threads.cursor = 0;
    screen->panes.table[THREADS] = bars->path.threads.count > 1 ? &bars->threads : NULL;
    screen->panes.table[LOG] = screen->lines.count ? &screen->log.table : NULL;
    sd_panes_step(&screen->panes, 0);
}

static void load_request(struct screen *screen)
{
    struct sd_request_bars *bars = &screen->bars;
    const struct sd_incident *incident = screen->tui->comparison->incident[screen->tui->side];
    uint32_t span = screen->tui->span;
    struct sd_range was = bars->waterfall.extent;
    sd_waterfall_set(&bars->waterfall, incident, span);
    if (was.low != bars->waterfall.extent.low || was.high != bars->waterfall.extent.high)
        bars->window = bars->waterfall.extent;
    sd_request_bars_list(bars, screen->tui);
    sd_log_lines_free(&screen->lines);
    sd_request_log_lines(incident, sd_span_request(&incident->spans, span), &screen->lines);
}

static void update(void *state)
{
    struct screen *screen = state;
    screen->described = SD_NONE;
    if (sd_settle_span(screen->tui))
        load_request(screen);
    else
        sd_table_set_rows(&screen->bars.spans, NULL, 0);
    moved(screen);
}

static void draw_spans(struct screen *screen, struct sd_area area)
{
    const struct sd_waterfall *waterfall = &screen->bars.waterfall;
    const struct sd_spans *spans = &waterfall->incident->spans;
    struct sd_label title = sd_label_of("%s %s", sd_side_letter(screen->tui->side),
                                        sd_span_trace_text(spans, waterfall->root).text);
    struct sd_pen rule = sd_draw_pane(&screen->panes, SPANS, area, title.text);
    sd_request_bars_draw_axis(&screen->bars);
    sd_put(&rule, SD_DIM, " at %s ", sd_clock(spans->start_ns[waterfall->root], 3).text);
    if (screen->bars.window.high - screen->bars.window.low <
        waterfall->extent.high - waterfall->extent.low)
        sd_put_right(&rule, SD_ACCENT, " zoomed ");
}

/* The spans get up to half, the pane in focus what it wants, and the others share the rest. */
static void share_height(struct screen *screen, struct sd_area area, int *given)
{
    int wanted[PANES] = {0}, more[PANES], left = area.height;
    sd_page_wrap(&screen->facts, area.width);
    sd_page_wrap(&screen->log, area.width);
    for (int pane = 0; pane < PANES; pane++) {
        const struct sd_table *table = screen->panes.table[pane];
        if (table)
            wanted[pane] = (int)SD_MIN(table->rows.count, INT16_MAX) + 1 + !table->headless;
        given[pane] = table != NULL;
        left -= given[pane];
    }
    const int first[] = {screen->panes.focus, SPANS};
    for (size_t i = 0; i < SD_LENGTH(first); i++) {
        int pane = first[i], most = i && screen->panes.focus == SPANS ? 0 : area.height * 3 / 5;
        int taken = SD_CLAMP(SD_MIN(wanted[pane], most) - given[pane], 0, left);
        given[pane] += taken;
        left -= taken;
    }
    for (int pane = 0; pane < PANES; pane++)
        wanted[pane] -= given[pane];
    sd_share_lines(left, wanted, more, PANES);
    for (int pane = 0; pane < PANES; pane++)
        given[pane] += more[pane];
}

static void put_legend(struct sd_pen pen, unsigned states)
{
    bool in_letters = states && !(sd_unicode() && sd_theme_has_colour());
    struct sd_label note =
        sd_label_of("* and %s: critical path", in_letters ? "capitals" : sd_glyph("thick", "#"));
    sd_put_state_legend(&pen, states);
    if (sd_text_width(note.text) <= sd_pen_room(&pen))
        sd_put_right(&pen, SD_DIM, "%s", note.text);
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    int lines[PANES];
    if (screen->described == SD_NONE) {
        sd_draw_no_requests(screen->tui, area);
        return;
    }
    const struct sd_incident *incident = screen->bars.waterfall.incident;
    struct sd_pen legend = sd_pen_at(sd_cut_bottom(&area, area.height > 12), 0);
    sd_request_bars_fit(&screen->bars, area.width);
    share_height(screen, area, lines);
    draw_spans(screen, sd_cut_top(&area, lines[SPANS]));
    if (lines[THREADS])
        sd_draw_pane(&screen->panes, THREADS, sd_cut_top(&area, lines[THREADS]),
                     "Wake-up path: whom this span waited for");
    SD_SCOPED sd_buffer name = {0};
    sd_append_node_name(&name, sd_span_service(&incident->spans, screen->described),
                        incident->spans.name[screen->described]);
    sd_draw_pane(&screen->panes, FACTS, sd_cut_top(&area, lines[FACTS]), sd_buffer_text(&name));
    if (lines[LOG])
        sd_draw_pane(&screen->panes, LOG, sd_cut_top(&area, lines[LOG]), "Log");
    put_legend(legend, screen->bars.states_drawn);
}

static void describe(void *state, sd_settings *flags)
{
    SD_SCOPED sd_buffer id = {0};
    sd_identify_request(((struct screen *)state)->tui, &id);
    if (id.count)
        sd_settings_add(flags, "filter", sd_buffer_text(&id));
}

static bool has_span(struct sd_press press)
{
    return ((struct screen *)press.state)->described != SD_NONE;
}

static bool can_open(struct sd_press press)
{
    return has_span(press) && sd_can_go_to(press);
}

static bool is_zoomed(struct sd_press press)
{
    const struct sd_request_bars *bars = &((struct screen *)press.state)->bars;
    return has_span(press) && (bars->window.low > bars->waterfall.extent.low ||
                               bars->window.high < bars->waterfall.extent.high);
}

static void zoom(struct sd_press press)
{
    struct sd_request_bars *bars = &((struct screen *)press.state)->bars;
    const struct sd_spans *spans = &bars->waterfall.incident->spans;
    uint32_t span = press.tui->span;
    int64_t around = spans->start_ns[span] + spans->duration_ns[span] / 2;
    bars->window = press.argument ? sd_window_zoom(bars->window, bars->waterfall.extent, around,
                                                   press.argument > 0 ? 0.5 : 2)
                                  : bars->waterfall.extent;
}

static void pan(struct sd_press press)
{
    struct sd_request_bars *bars = &((struct screen *)press.state)->bars;
    int64_t quarter = (bars->window.high - bars->window.low) / 4;
    bars->window = sd_window_zoom(bars->window, bars->waterfall.extent,
                                  bars->window.low + (2 + press.argument) * quarter, 1);
}

static void step_call(struct sd_press press)
{
    if (sd_step_request(press))
        update(press.state);
}

static void step_critical(struct sd_press press)
{
    struct sd_request_bars *bars = &((struct screen *)press.state)->bars;
    sd_tree_list_go_to(&bars->spans,
                       sd_next_critical_span(&bars->waterfall, press.tui->span, press.argument));
}

static const struct sd_key keys[] = {
    {"open", "Enter", "events", "Open the span's events", .run = sd_go_to, .screen = "events",
     .when = can_open},
    SD_PANE_KEYS(sd_step_pane),
    {"next-request", ".", "next", "Go to this span in the next request", .run = step_call,
     .argument = 1, .when = has_span},
    {"previous-request", ",", NULL, "Go to it in the request before", .run = step_call,
     .argument = -1, .when = has_span},
    {"pair", "=", "pair", "Set it beside the most similar request of the other side",
     .run = sd_go_to, .screen = "pair", .when = has_span},
    {"side", "s", "A/B", "Show a typical request of the other side", .run = sd_switch_side},
    {"zoom-in", "+", "zoom", "Zoom in on the span", .run = zoom, .argument = 1, .when = has_span},
    {"zoom-out", "- Esc", NULL, "Zoom out", .run = zoom, .argument = -1, .when = is_zoomed},
    {"reset", "r", "reset", "Show the whole request", .run = zoom, .when = is_zoomed},
    {"left", "Left h", NULL, "Move back in time", .run = pan, .argument = -1, .when = is_zoomed},
    {"right", "Right l", NULL, "Move on in time", .run = pan, .argument = 1, .when = is_zoomed},
    {"next-critical", "c", NULL, "Go to the next span of the critical path", .run = step_critical,
     .argument = 1, .when = has_span},
    {"previous-critical", "C", NULL, "Go to the one before", .run = step_critical, .argument = -1,
     .when = has_span},
    {0},
};

static const struct sd_term terms[] = {
    {"*, !", "A span on the critical path, and one that failed. A bar is thick where the request "
             "was waiting for that span itself."},
    {"wake-up path", "The kernel's critical path: each wait is replaced by what the thread that "
                     "ended it did meanwhile, across threads, processes and hosts."},
    {"woke", "Threads that the span started or woke, and that have no span of their own."},
    {0},
};

const struct sd_view sd_request_view = {
    .name = "request",
    .title = "Request",
    .summary = "One request across time. Each bar is coloured by the state of its thread.",
    .shortcut = 5,
    .compares_spans = true,
    .keys = keys,
    .terms = terms,
    .more_terms = sd_state_terms,
    .command = "spans",
    .one_side = true,
    .reads = sd_holds_spans,
    SD_STATE(struct screen),
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .moved = moved,
    .describe = describe,
};
