/* The Events screen. It holds a window of a few thousand events, which follows the cursor. */
#include "core/base/timestamp.h"
#include "core/compare/in_view.h"
#include "core/events/choice.h"
#include "core/events/window.h"
#include "tui/screens/spans.h"

enum { MARK, TIME, OFFSET, HOST, CPU, THREAD, NAME, FIELDS };
enum { EACH_WAY = 1000, MARGIN = 250, DETAIL_LINES = 3 };

static const struct sd_column columns[] = {
    [MARK] = {"", .width = 1},
    [TIME] = {"Time", .width = 15},
    [OFFSET] = {"In span", 9, .right = true, .drop = 3},
    [HOST] = {"Host", 8, .drop = 2},
    [CPU] = {"CPU", 3, .right = true, .drop = 1},
    [THREAD] = {"Thread", .width = 14},
    [NAME] = {"Event", .width = 23},
    [FIELDS] = {"Fields", 22, .grows = true},
    {0},
};

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_table table; /* its rows are the window's */
    struct sd_event_window window;
    struct sd_event_query query, of_span;
    const char *filter;       /* the text of query.filter */
    struct sd_range selected; /* the time in which the selected requests run */
    bool only_span, none_selected;
    uint32_t span; /* that `of_span` is for, or SD_NONE */
};

static bool holds_events(const struct sd_incident *incident)
{
    return incident->events;
}

static bool has_two_sides(const struct sd_tui *tui)
{
    return tui->comparison->grouping == SD_TWO_INPUTS;
}

static void fill_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    const struct screen *screen = owner;
    const struct sd_event *event = &screen->window.events.at[row];
    bool marked = screen->span != SD_NONE && sd_event_is_within(&screen->of_span, event);
    int hidden_digits = columns[TIME].width - screen->table.columns[TIME].width;
    field->style = marked ? SD_MARKED : column == FIELDS || column == OFFSET ? SD_DIM : SD_PLAIN;
    if (column == MARK && marked)
        sd_field_text(field, "%s", sd_glyph("┃", "*"));
    else if (column == TIME)
        sd_field_text(field, "%s", sd_clock(event->time_ns, 6).text + hidden_digits);
    else if (column == OFFSET)
        sd_field_number(field, (double)(event->time_ns - screen->of_span.time.low),
                        sd_duration_delta);
    else if (column == HOST)
        sd_field_text(field, "%s", sd_text(event->host));
    else if (column == CPU && event->cpu >= 0)
        sd_field_text(field, "%d", event->cpu);
    else if (column == THREAD && event->tid >= 0)
        sd_field_text(field, "%d %s", event->tid, sd_text(event->thread_name));
    else if (column == NAME)
        sd_field_text(field, "%s", sd_text(event->name));
    else if (column == FIELDS)
        sd_field_text(field, "%s", event->fields);
}

static void open_screen(void *state)
{
    struct screen *screen = state;
    sd_table_init(&screen->table, columns, fill_cell, screen);
    screen->table.fixed_order = true;
    screen->panes.table[0] = &screen->table;
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_table_free(&screen->table);
    sd_event_window_free(&screen->window);
    sd_pattern_free(screen->query.filter);
}

static const struct sd_event *event_in_view(const struct screen *screen)
{
    uint32_t row = sd_table_row(&screen->table);
    return row == SD_NONE ? NULL : &screen->window.events.at[row];
}

static int64_t time_in_view(const struct screen *screen)
{
    return event_in_view(screen) ? event_in_view(screen)->time_ns : screen->of_span.time.low;
}

struct seeking {
    struct screen *screen;
    int64_t time_ns;
    int direction; /* to search in from there; 0 to go there */
    bool found, failed;
    struct sd_error err;
};

static void seek(void *context, const atomic_bool *cancel)
{
    struct seeking *seeking = context;
    struct screen *screen = seeking->screen;
    screen->query.cancel = cancel;
    seeking->found = true;
    seeking->failed =
        (seeking->direction &&
         !sd_event_search(&screen->query, screen->tui->search, seeking->time_ns, seeking->direction,
                          &seeking->found, &seeking->time_ns, &seeking->err)) ||
        (seeking->found && !sd_event_window_load(&screen->window, &screen->query, seeking->time_ns,
                                                 EACH_WAY, EACH_WAY, &seeking->err));
}

/* Loads the window, with the cursor on the first event from a time on, or on the next match. */
static bool go_to_time(struct screen *screen, int64_t time_ns, int direction)
{
    struct seeking seeking = {screen, time_ns, direction, .found = false};
    struct sd_table *table = &screen->table;
    size_t line = table->cursor - SD_MIN(table->top, table->cursor);
    bool done = sd_tui_wait(screen->tui, direction ? "Searching" : "Reading", seek, &seeking);
    if (seeking.failed)
        sd_tui_complain(screen->tui, &seeking.err);
    else if (done && !seeking.found)
        sd_tui_say(screen->tui, "No %s event matches.", direction > 0 ? "later" : "earlier");
    sd_table_set_rows(table, NULL, screen->window.events.count);
    if (!done || seeking.failed || !seeking.found)
        return false;
    table->cursor = sd_event_window_find(&screen->window, seeking.time_ns);
    sd_table_move(table, 0);
    table->top = table->cursor - SD_MIN(line, table->cursor);
    return true;
}

static void moved(void *state)
{
    struct screen *screen = state;
    const struct sd_event_window *window = &screen->window;
    size_t cursor = screen->table.cursor;
    if (!event_in_view(screen) || ((window->at_start || cursor >= MARGIN) &&
                                   (window->at_end || cursor + MARGIN < window->events.count)))
        return;
    size_t among_equals = cursor - sd_event_window_find(window, time_in_view(screen));
    if (go_to_time(screen, time_in_view(screen), 0))
        sd_table_move(&screen->table, (int64_t)among_equals);
}

static void narrow_query(struct screen *screen)
{
    struct sd_pattern *filter = screen->query.filter;
    screen->query = (struct sd_event_query){screen->of_span.incident, .time = screen->selected};
    if (screen->only_span && screen->span != SD_NONE)
        screen->query = screen->of_span;
    screen->query.filter = filter;
}

/* From the first selected request to the last, if any is left out. */
static void follow_selection(struct screen *screen)
{
    const struct sd_tui *tui = screen->tui;
    const struct sd_spans *spans = &tui->comparison->incident[tui->side]->spans;
    struct sd_range time = {INT64_MAX, INT64_MIN};
    SD_SCOPED sd_rows requests = {0};
    bool narrowed = sd_requests_in_view(tui->comparison, tui->side, &requests);
    screen->none_selected = narrowed && !requests.count;
    screen->selected = SD_ANY_RANGE;
    if (!narrowed || !requests.count)
        return;
    SD_EACH (request, requests) {
        uint32_t root = spans->requests.at[*request].root;
        for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
            time.low = SD_MIN(time.low, spans->start_ns[row]);
            time.high = SD_MAX(time.high, sd_span_end(spans, row));
        }
    }
    screen->selected = time;
}

static void update(void *state)
{
    struct screen *screen = state;
    struct sd_tui *tui = screen->tui;
    struct sd_incident *const *incidents = tui->comparison->incident;
    enum sd_side side = tui->side;
    uint32_t span = sd_settle_span(tui) && tui->side == side ? tui->span : SD_NONE;
    tui->side = side;
    tui->span = span;
    struct sd_range was = screen->selected;
    follow_selection(screen);
    if (incidents[side] == screen->of_span.incident && span == screen->span && !tui->moment_ns &&
        was.low == screen->selected.low && was.high == screen->selected.high)
        return;
    screen->span = span;
    screen->of_span = (struct sd_event_query){incidents[side], .time = SD_ANY_RANGE};
    if (span != SD_NONE)
        sd_event_query_span(&screen->of_span, span);
    narrow_query(screen);
    screen->table.columns[OFFSET].hidden = span == SD_NONE;
    screen->table.columns[HOST].hidden = !sd_events_span_hosts(incidents[side]);
    sd_event_window_free(&screen->window);
    sd_table_set_rows(&screen->table, NULL, 0);
    go_to_time(screen, tui->moment_ns ? tui->moment_ns : screen->of_span.time.low, 0);
    screen->table.top -= SD_MIN(screen->table.top, 3);
}

static void draw_title(const struct screen *screen, struct sd_area *area)
{
    const struct sd_incident *incident = screen->of_span.incident;
    int64_t first, last;
    uint64_t count;
    struct sd_pen rule =
        sd_draw_rule(area, false,
                     has_two_sides(screen->tui)
                         ? sd_label_of("Events of %s", sd_side_letter(screen->tui->side)).text
                         : "Events");
    if (event_in_view(screen) && sd_events_extent(incident, &first, &last, &count))
        sd_put_right(&rule, SD_DIM, " %.0f%% through %s ",
                     100.0 * (double)(time_in_view(screen) - first) /
                         (double)SD_MAX(last - first, 1),
                     sd_count(count).text);
    if (screen->filter)
        sd_put(&rule, SD_ACCENT, " filter: %s ", screen->filter);
    if (screen->span != SD_NONE)
        sd_put(&rule, SD_MARKED, " %s %s ", screen->only_span ? "only" : sd_glyph("┃", "*"),
               sd_text(incident->spans.name[screen->span]));
}

/* An event belongs to a thread and not to a request, so a selection only bounds the time. */
static void draw_scope(const struct screen *screen, struct sd_area *area)
{
    if (screen->only_span && screen->span != SD_NONE)
        return;
    if (!sd_range_is_any(screen->selected)) {
        struct sd_pen pen = sd_next_line(area);
        sd_put(&pen, SD_MARKED, "All threads' events during the selection, %s to %s",
               sd_clock(screen->selected.low, 3).text, sd_clock(screen->selected.high, 3).text);
    } else if (screen->none_selected) {
        sd_draw_paragraph(area, SD_MARKED,
                          "All events, though no request of this side is selected");
    }
}

static void fit_columns(struct sd_table *table, int width)
{
    bool wide = width >= 120;
    table->columns[TIME].width = wide ? columns[TIME].width : 9; /* the seconds */
    table->columns[THREAD].width = wide ? 22 : columns[THREAD].width;
    table->columns[NAME].width = wide ? 32 : columns[NAME].width;
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    const struct sd_event *event = event_in_view(screen);
    struct sd_area below = sd_cut_bottom(&area, area.height > 10 ? DETAIL_LINES : 0);
    fit_columns(&screen->table, area.width);
    draw_title(screen, &area);
    draw_scope(screen, &area);
    screen->table.empty = screen->filter ? "No event passes the filter." : "No events were read.";
    sd_table_draw(&screen->table, area);
    if (!event)
        return;
    struct sd_pen rule = sd_draw_rule(&below, false, sd_text(event->name));
    sd_put_right(&rule, SD_DIM, " %s %s ", event->user_space ? "user space" : "kernel",
                 sd_clock(event->time_ns, 9).text);
    if (!screen->table.columns[HOST].hidden)
        sd_put_right(&rule, SD_PLAIN, " %s", sd_text(event->host));
    sd_draw_paragraph(&below, SD_PLAIN, event->fields);
}

static void describe(void *state, sd_settings *flags)
{
    const struct screen *screen = state;
    if (screen->only_span && screen->span != SD_NONE) {
        sd_settings_add(flags, "span",
                        sd_span_id_text(screen->query.incident->spans.id[screen->span]).text);
    } else if (event_in_view(screen)) {
        sd_settings_add(flags, "after", sd_rfc3339(time_in_view(screen)).text);
        if (!sd_range_is_any(screen->selected))
            sd_settings_add(flags, "before", sd_rfc3339(screen->selected.high).text);
        sd_settings_add(flags, "limit", "100");
    }
    if (screen->filter)
        sd_settings_add(flags, "grep", screen->filter);
}

static void identify(void *state, sd_buffer *out)
{
    const struct sd_event *event = event_in_view(state);
    if (event)
        sd_append_format(out, "%s %s %s", sd_rfc3339(event->time_ns).text, sd_text(event->name),
                         event->fields);
}

static bool has_span(struct sd_press press)
{
    return ((struct screen *)press.state)->span != SD_NONE;
}

static bool is_narrowed(struct sd_press press)
{
    return has_span(press) && ((struct screen *)press.state)->only_span;
}

static bool has_other_side(struct sd_press press)
{
    struct sd_incident *const *incidents = press.tui->comparison->incident;
    return incidents[SD_A]->events && incidents[SD_B]->events &&
           (has_two_sides(press.tui) || has_span(press));
}

static void show_event(struct sd_press press)
{
    const struct sd_event *event = event_in_view(press.state);
    if (event)
        sd_tui_page(press.tui, sd_text(event->name), event->fields);
}

static void toggle_only_span(struct sd_press press)
{
    struct screen *screen = press.state;
    screen->only_span = !screen->only_span;
    narrow_query(screen);
    go_to_time(screen, time_in_view(screen), 0);
}

static void go_to_end(struct sd_press press)
{
    struct screen *screen = press.state;
    go_to_time(screen,
               press.argument > 0   ? INT64_MAX
               : press.argument < 0 ? INT64_MIN
                                    : screen->of_span.time.low,
               0);
}

static void ask_time(struct sd_press press)
{
    struct screen *screen = press.state;
    SD_SCOPED char *text = sd_tui_ask(press.tui, "Go to (14:05:09.123, or +2s from the first)", "");
    int64_t time_ns;
    if (text && sd_parse_event_time(text, screen->query.incident, &time_ns))
        go_to_time(screen, time_ns, 0);
    else if (text && *text)
        sd_tui_say(press.tui, "\"%s\" is no time. Write it as 14:05:09.123 or +2s.", text);
}

static void ask_filter(struct sd_press press)
{
    struct screen *screen = press.state;
    struct sd_error err = {0};
    SD_SCOPED char *text =
        sd_tui_ask(press.tui, "Filter (a pattern, as futex or tid=231)", screen->filter);
    struct sd_pattern *pattern = text && *text ? sd_pattern_new(text, true, &err) : NULL;
    if (text && *text && !pattern) {
        sd_tui_complain(press.tui, &err);
    } else if (text) {
        struct sd_pattern *old = screen->query.filter;
        screen->query.filter = pattern;
        bool taken = go_to_time(screen, time_in_view(screen), 0);
        sd_pattern_free(taken ? old : pattern);
        screen->query.filter = taken ? pattern : old;
        if (taken)
            screen->filter = pattern ? sd_lasting("%s", text) : NULL;
    }
}

static void search(struct sd_press press)
{
    struct screen *screen = press.state;
    int direction = press.argument < 0 ? -1 : 1;
    if ((!press.argument || !press.tui->search) && !sd_tui_ask_search(press.tui))
        return;
    const struct sd_event_window *window = &screen->window;
    if (!window->events.count ||
        sd_event_window_match(window, press.tui->search, (int64_t)screen->table.cursor + direction,
                              direction, &screen->table.cursor))
        return;
    int64_t edge = window->events.at[direction > 0 ? window->events.count - 1 : 0].time_ns;
    if (go_to_time(screen, edge, direction)) /* which of the events of that instant it was */
        sd_event_window_match(window, press.tui->search, (int64_t)screen->table.cursor, 1,
                              &screen->table.cursor);
}

static const struct sd_key keys[] = {
    {"all-events", "o", "all", "Show every thread's events again", .run = toggle_only_span,
     .when = is_narrowed},
    {"only-span", "o", "only span", "Show only the events of the chosen span",
     .run = toggle_only_span, .when = has_span},
    {"filter", "f", "filter", "Show only events whose name, thread or fields match a pattern",
     .run = ask_filter},
    {"search", "/", "search", "Search for a pattern", .run = search},
    {"next-match", "n", NULL, "Go to the next match", .run = search, .argument = 1},
    {"previous-match", "N", NULL, "Go to the match before", .run = search, .argument = -1},
    {"go-to-time", "@", "time", "Go to a time", .run = ask_time},
    {"side", "s", "A/B", "Show the other side", .run = sd_switch_side, .when = has_other_side},
    {"reset", "r", "to span", "Go back to the start of the span", .run = go_to_end,
     .when = has_span},
    {"first", "g Home", NULL, "Go to the first event", .run = go_to_end, .argument = -1},
    {"last", "G End", NULL, "Go to the last event", .run = go_to_end, .argument = 1},
    {"open", "Enter", NULL, "Show all of the event's fields", .run = show_event},
    {0},
};

static const struct sd_term terms[] = {
    {"marked", "An event of the chosen span's thread, while the span ran."},
    {"In span", "The time since the chosen span began."},
    {"sched_switch", "A CPU went from one thread to another."},
    {"sched_waking", "The thread of this event ended another's wait."},
    {0},
};

const struct sd_view sd_events_view = {
    .name = "events",
    .title = "Events",
    .summary = "Kernel and user-space events in time order, those of the chosen span marked.",
    .shortcut = 6,
    .keys = keys,
    .terms = terms,
    .command = "events",
    .one_side = true,
    .reads = holds_events,
    SD_STATE(struct screen),
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .moved = moved,
    .describe = describe,
    .identify = identify,
};
