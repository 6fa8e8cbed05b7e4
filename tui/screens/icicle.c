/* The Icicle screen: where the time went, what the cursor's node did, and the largest changes. */
#include "tui/widgets/icicle.h"
#include "core/base/text.h"
#include "core/cause/lines.h"
#include "report/layout/figures.h"
#include "report/layout/names.h"
#include "report/layout/outline.h"
#include "report/layout/requests.h"
#include "tui/screens/spans.h"
#include "tui/screens/states.h"
#include <math.h>
#include <string.h>

enum { NAME, TYPE, TIMES, DELTA, BAR, SHARE, VERDICT };
enum { LEAST_LIST_LINES = 2, LINES_FOR_CAUSES = 8, ROOM_TO_SHARE = 15 };

static const struct sd_column columns[] = {
    [NAME] = {"Operation", 32, .grows = true}, [TYPE] = {"Type", 12, .grows = true, .drop = 1},
    [TIMES] = {"A → B", 18, .right = true},    [DELTA] = {"B - A", 9, .right = true},
    [BAR] = {"", 5, .grows = true, .drop = 2}, [SHARE] = {"Share", 5, .right = true, .drop = 3},
    [VERDICT] = {"Verdict", 34, .drop = 4},    {0},
};

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_icicle icicle;
    struct sd_table changes;
    double largest;                  /* of them */
    uint32_t zoom_node, cursor_node; /* of the tree, which outlasts a diff */
    int tallest; /* that the icicle has been, so that what is below it stays put */
    struct sd_state_panel states;
};

static void fill_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    const struct screen *screen = owner;
    const struct sd_diff *diff = screen->icicle.diff;
    const struct sd_diff_node *node = &diff->nodes.at[row];
    enum sd_metric metric = sd_own_metric(diff);
    if (column == NAME) {
        if (field->pen)
            sd_put_text(field->pen, SD_ACCENT,
                        row == screen->icicle.cursor ? sd_glyph("▶ ", "* ") : "  ");
        sd_field_name(field, node->service, node->name);
    } else if (column == TYPE) {
        if (field->pen)
            sd_put_name(field->pen, SD_DIM,
                        sd_text(diff->nodes.at[sd_diff_root_of(diff, row)].name));
    } else if (column == TIMES) {
        sd_field_text(
            field, "%s",
            sd_duration_pair(node->side[SD_A].mean[metric], node->side[SD_B].mean[metric]).text);
    } else if (column == DELTA) {
        sd_field_number(field, sd_own_change(diff, row), sd_duration_delta);
        field->style = field->number > 0 ? SD_WORSE : SD_BETTER;
    } else if (column == BAR && field->pen) {
        double change = sd_own_change(diff, row);
        sd_put_bar(field->pen, change > 0 ? SD_WORSE : SD_BETTER, fabs(change) / screen->largest,
                   sd_pen_room(field->pen));
    } else if (column == SHARE) {
        sd_field_number(field, node->share, sd_percent);
    } else if (column == VERDICT) {
        sd_field_text(field, " %s", sd_node_verdict(diff, node).text);
        field->style = SD_DIM;
    }
}

static void open_screen(void *state)
{
    struct screen *screen = state;
    screen->panes = (struct sd_panes){.icicle = &screen->icicle, .focus = SD_ICICLE_PANE};
    screen->zoom_node = SD_NONE;
    sd_table_init(&screen->changes, columns, fill_cell, screen);
    screen->changes.headless = screen->changes.unfocused = screen->changes.fixed_order = true;
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_icicle_free(&screen->icicle);
    sd_table_free(&screen->changes);
    sd_state_panel_free(&screen->states);
}

static void remember_zoom(struct screen *screen)
{
    uint32_t zoom = screen->icicle.zoom;
    screen->zoom_node = zoom == SD_NONE ? SD_NONE : screen->icicle.diff->nodes.at[zoom].tree_node;
}

static void moved(void *state)
{
    struct screen *screen = state;
    const struct sd_icicle *icicle = &screen->icicle;
    if (icicle->cursor == SD_NONE)
        return;
    const struct sd_diff_node *nodes = icicle->diff->nodes.at;
    remember_zoom(screen);
    screen->cursor_node = nodes[icicle->cursor].tree_node;
    sd_choose_node(screen->tui, screen->cursor_node);
    sd_table_go_to(&screen->changes, icicle->cursor);
    sd_state_panel_show(&screen->states, screen->tui, screen->tui->node,
                        icicle->diff->metric != SD_DURATION);
}

static void list_changes(struct screen *screen)
{
    const struct sd_diff *diff = screen->icicle.diff;
    SD_SCOPED sd_rows rows = {0};
    screen->largest = 0;
    SD_EACH (row, screen->icicle.changes) {
        bool heads_list = *sd_hidden_cause_text(screen->tui, diff, &diff->nodes.at[*row]).text &&
                          screen->tui->why->causes.at->tree_node == diff->nodes.at[*row].tree_node;
        if (sd_change_matters(diff, *row) && !heads_list) {
            SD_PUSH(rows, *row);
            screen->largest = fmax(screen->largest, fabs(sd_own_change(diff, *row)));
        }
    }
    screen->changes.columns[TYPE].hidden = !sd_diff_has_several_roots(diff);
    sd_table_set_rows(&screen->changes, rows.at, rows.count);
}

static void update(void *state)
{
    struct screen *screen = state;
    struct sd_icicle *icicle = &screen->icicle;
    const struct sd_diff *diff = &screen->tui->comparison->diff;
    uint32_t row = sd_current_row(screen->tui);
    bool first = !icicle->diff;
    uint32_t was = first ? SD_NONE : sd_diff_find(diff, screen->cursor_node);
    sd_icicle_set_diff(icicle, screen->tui, diff);
    icicle->zoom = row == was ? sd_diff_find(diff, screen->zoom_node) : SD_NONE;
    /* Side by side, request types leave no room for names. */
    if (icicle->zoom == SD_NONE && sd_diff_has_several_roots(diff) &&
        (first || row != was || screen->zoom_node != SD_NONE))
        icicle->zoom = sd_diff_root_of(diff, row);
    sd_icicle_go_to(icicle, row);
    icicle->jumped = icicle->cursor != was;
    list_changes(screen);
    screen->tallest = 0;
    moved(screen);
}

/* The figures in brackets are elsewhere on the screen too, so they go first when room is short.
 * The tail is not: "(2 → 9 ms, 50 requests against 50; p95 4 → 90 ms)" keeps its last part. */
static void append_headline(sd_buffer *out, const char *headline, int width)
{
    const char *rest = headline;
    bool crowded = sd_text_width(headline) > width;
    for (const char *open = headline; crowded && (open = strstr(open, " (")); open++) {
        const char *close = strchr(open, ')'), *tail = strstr(open, "; p");
        const char *counts = strstr(open, " against ");
        if (open < rest || !close || !counts || counts > close)
            continue;
        sd_append(out, rest, (size_t)(open - rest));
        if (tail && tail < close)
            sd_append_format(out, " (%.*s)", (int)(close - tail - 2), tail + 2);
        rest = close + 1;
    }
    sd_append_text(out, rest);
}

/* One line if that ends with a sentence, and else two: a sentence cut short may read as another. */
static void draw_short_headline(struct sd_area *area, const char *headline)
{
    SD_SCOPED sd_buffer shorter = {0};
    struct sd_pen pen = sd_next_line(area);
    append_headline(&shorter, headline, sd_pen_room(&pen));
    const char *rest, *text = sd_buffer_text(&shorter);
    size_t length = sd_wrap(text, sd_pen_room(&pen), &rest), sentences = length;
    while (*rest && sentences && strncmp(text + sentences - 1, ". ", 2) != 0)
        sentences--;
    sd_put(&pen, SD_BOLD, "%.*s", (int)(sentences ? sentences : length), text);
    if (*rest && !sentences) {
        pen = sd_next_line(area);
        sd_put_text(&pen, SD_BOLD, rest);
    }
}

/* A long name gives way to what is said of it, and if that is not enough they take a line each. */
static void put_brief(struct sd_pen *pen, struct sd_area *area, const struct sd_why *why)
{
    const struct sd_cause *cause = why->causes.at;
    if (sd_text_width(why->brief) <= sd_pen_room(pen)) {
        sd_put_text(pen, SD_WORSE, why->brief);
        return;
    }
    struct sd_label others =
        cause->places > 1 ? sd_label_of(" and %u more: ", cause->places - 1) : sd_label_of(": ");
    struct sd_pen name = *pen;
    name.end -= sd_text_width(others.text);
    int spare = sd_pen_room(&name) - sd_text_width(cause->summary);
    bool one_line = spare >= sd_least_name_width(sd_text(cause->name));
    if (one_line)
        name.end = name.x + spare;
    else if (cause->service)
        sd_put(&name, SD_WORSE, "%s ", sd_text(sd_service_label(cause->service)));
    sd_put_name(&name, SD_WORSE, sd_text(cause->name));
    pen->x = name.x;
    sd_put_text(pen, SD_WORSE, others.text);
    if (!one_line)
        *pen = sd_next_line(area);
    sd_put_text(pen, SD_WORSE, cause->summary);
}

static void draw_headline(const struct sd_tui *tui, struct sd_area *area)
{
    if (tui->why && tui->why->brief) {
        draw_short_headline(area, tui->why->headline);
        struct sd_pen pen = sd_next_line(area);
        sd_tui_put_hint(tui, &pen, "why", "why");
        put_brief(&pen, area, tui->why);
        return;
    }
    struct sd_pen first = sd_next_line(area), second = sd_next_line(area);
    if (!tui->why)
        return;
    if (tui->why->changed || tui->why->findings.count)
        sd_tui_put_hint(tui, &second, "why", "why");
    const char *rest, *headline = tui->why->headline;
    int length = (int)sd_wrap(headline, sd_pen_room(&first), &rest);
    sd_put(&first, SD_BOLD, "%.*s", length, headline);
    sd_put_text(&second, SD_BOLD, rest);
}

/* The first cause heads the list, even if no node's own time shows it. */
static void draw_hidden_cause(const struct screen *screen, struct sd_area *area)
{
    const struct sd_diff *diff = screen->icicle.diff;
    const struct sd_why *why = screen->tui->why;
    uint32_t row =
        why && why->causes.count ? sd_diff_find(diff, why->causes.at->tree_node) : SD_NONE;
    if (row == SD_NONE)
        return;
    const struct sd_diff_node *node = &diff->nodes.at[row];
    struct sd_label caused = sd_hidden_cause_text(screen->tui, diff, node);
    if (!*caused.text)
        return;
    struct sd_pen pen = sd_next_line(area);
    sd_put_text(&pen, SD_ACCENT, row == screen->icicle.cursor ? sd_glyph("▶ ", "* ") : "  ");
    struct sd_pen name = sd_pen_take(
        &pen, SD_MIN(sd_node_name_width(node->service, node->name), sd_pen_room(&pen) / 2));
    sd_put_node_name(&name, node->service, node->name);
    sd_put(&pen, SD_WORSE, " %s", caused.text);
    sd_put_text(&pen, SD_PLAIN, " outside its own time");
}

/* Cuts off the lines that it takes. */
static void draw_changes(struct screen *screen, struct sd_area *area, bool with_legend)
{
    const struct sd_diff *diff = screen->icicle.diff;
    screen->changes.area = (struct sd_area){0};
    if (area->height < LEAST_LIST_LINES || diff->one_sided ||
        sd_setting(screen->tui->settings, "no-why"))
        return;
    struct sd_pen rule = sd_draw_rule(area, false,
                                      sd_label_of("Where the change arises, in %s%s time",
                                                  diff->stat == SD_MEAN ? "" : "mean ",
                                                  sd_metric_names[sd_own_metric(diff)])
                                          .text);
    int height = area->height;
    draw_hidden_cause(screen, area);
    screen->changes.empty = sd_no_change_text(diff);
    int lines = (int)SD_MAX(screen->changes.rows.count, area->height == height ? 1U : 0U);
    sd_table_draw(&screen->changes, sd_cut_top(area, lines));
    if (screen->changes.rows.count > (size_t)screen->changes.area.height)
        sd_put_right(&rule, SD_DIM, " %s in all ", sd_count(screen->changes.rows.count).text);
    if (with_legend)
        sd_icicle_put_legend(&screen->icicle, &rule);
}

static void draw_causes(const struct sd_tui *tui, struct sd_area area)
{
    SD_SCOPED sd_why_lines lines = {0};
    if (!tui->why || !tui->why->causes.count || !area.height)
        return;
    sd_draw_rule(&area, false, "Why");
    sd_why_to_lines(tui->why, tui->comparison, &lines);
    SD_EACH (line, lines) {
        struct sd_area rest = area;
        sd_cut_left(&rest, line->role == SD_WHY_CAUSE ? 0 : 3);
        if (line->cause && line->role != SD_WHY_EXAMPLES)
            sd_draw_paragraph(&rest, line->role == SD_WHY_CAUSE ? SD_WORSE : SD_PLAIN, line->text);
        sd_cut_top(&area, area.height - rest.height);
    }
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    struct sd_icicle *icicle = &screen->icicle;
    if (icicle->cursor == SD_NONE) {
        sd_draw_no_requests(screen->tui, area);
        return;
    }
    if (sd_tui_can_show(screen->tui, "why") && area.height > 12)
        draw_headline(screen->tui, &area);
    int state_lines = sd_has_kernel(screen->tui) && area.height > 10 ? SD_STATE_PANEL_LINES : 0;
    int room = area.height - SD_ICICLE_DETAIL_LINES - state_lines;
    if (room > ROOM_TO_SHARE)
        room -= LEAST_LIST_LINES + 1;
    sd_icicle_settle_zoom(icicle, area.width, room - 1);
    remember_zoom(screen);
    if (sd_diff_has_several_roots(icicle->diff) || icicle->zoom != SD_NONE) {
        sd_icicle_put_trail(icicle, sd_next_line(&area));
        room--;
    }
    struct sd_area picture = area;
    sd_icicle_draw(icicle, &picture, room);
    screen->tallest = SD_CLAMP(screen->tallest, icicle->area.height, room);
    sd_cut_top(&area, screen->tallest);
    bool has_legend = sd_icicle_draw_detail(icicle, &area);
    sd_state_panel_draw(&screen->states, sd_cut_top(&area, state_lines));
    bool spare = area.height > (int)screen->changes.rows.count + LINES_FOR_CAUSES;
    draw_changes(screen, &area, !has_legend);
    if (spare)
        draw_causes(screen->tui, area);
}

static struct sd_icicle *icicle_of(void *state)
{
    return &((struct screen *)state)->icicle;
}

static bool use_mouse(void *state, struct sd_mouse mouse)
{
    struct screen *screen = state;
    if (!sd_area_holds(screen->changes.area, mouse.x, mouse.y))
        return false;
    uint32_t was = screen->icicle.cursor;
    sd_table_mouse(&screen->changes, mouse);
    sd_icicle_jump_to(&screen->icicle, sd_table_row(&screen->changes));
    size_t place = screen->changes.top + (size_t)(mouse.y - screen->changes.area.y);
    if (mouse.action == SD_PRESS && place == screen->changes.cursor && was == screen->icicle.cursor)
        sd_tui_show(screen->tui, "span");
    return true;
}

static void identify(void *state, sd_buffer *out)
{
    const struct sd_icicle *icicle = icicle_of(state);
    if (icicle->cursor != SD_NONE)
        sd_append_text(out, sd_text(icicle->diff->nodes.at[icicle->cursor].name));
}

static bool has_cursor(struct sd_press press)
{
    return icicle_of(press.state)->cursor != SD_NONE;
}

static bool zooming_shows_no_more(struct sd_press press)
{
    const struct sd_icicle *icicle = icicle_of(press.state);
    uint32_t row = icicle->cursor;
    return has_cursor(press) &&
           (row == icicle->zoom || icicle->diff->nodes.at[row].subtree_end == row + 1 ||
            (row == 0 && !sd_diff_has_several_roots(icicle->diff)));
}

static void show_histograms(struct sd_press press)
{
    struct sd_comparison *comparison = press.tui->comparison;
    if (comparison->focus != press.tui->node) {
        sd_set_focus(comparison, press.tui->node);
        sd_tui_reselect(press.tui);
    }
    sd_tui_show(press.tui, "select");
}

static const struct sd_key keys[] = {
    {"open", "Enter", "span", "Open the node on the Span screen, if zooming would show no more",
     .run = sd_go_to, .screen = "span", .when = zooming_shows_no_more},
    {"breakdown", "D", "values", "Break the node's calls down by attribute", .run = sd_go_to,
     .screen = "breakdown", .when = has_cursor},
    {"histograms", "d", NULL, "Show the distribution of this node's times on the Select screen",
     .run = show_histograms, .when = has_cursor},
    {0},
};

static const struct sd_term terms[] = {
    {"box", "A node, under its caller. It is as wide as the mean of A and B. The rule below "
            "the picture says what its colour means; a deeper one is a larger change."},
    {"?", "Unproven: the change is within the noise, but so is one that would matter."},
    {"causes", "The request takes that much longer because of this node, though the node itself "
               "does not: its calls overlap less, say, or are retried after a pause."},
    {"!", "Some of its calls fail."},
    {"parallel", "A box that ends in two bars has callees that overlap, and are scaled to fit."},
    {"dots and a number", "Before a name: that many callers, which only pass the time on, are left "
                          "out. Moving up shows them."},
    {"dotted box", "Several nodes too narrow to draw. The arrow keys reach each of them."},
    {0},
};

const struct sd_view sd_icicle_view = {
    .name = "icicle",
    .title = "Icicle",
    .summary = "The call trees of A and B, merged. The cursor starts on the first cause.",
    .shortcut = 2,
    .compares_spans = true,
    .keys = keys,
    .terms = terms,
    .more_terms = sd_state_terms,
    .command = "diff",
    .reads = sd_holds_spans,
    SD_STATE(struct screen),
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .moved = moved,
    .mouse = use_mouse,
    .identify = identify,
};
