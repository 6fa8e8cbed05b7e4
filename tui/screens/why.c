/* The Why screen: the report of `spandiff why`, with each line leading to its evidence. */
#include "core/cause/lines.h"
#include "report/layout/outline.h"
#include "tui/screens/spans.h"
#include "tui/screens/states.h"
#include "tui/widgets/icicle.h"
#include "tui/widgets/page.h"
#include <string.h>

enum { INDENT = 3 };

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    sd_why_lines lines;
    struct sd_page page; /* a paragraph for each of them */
    struct sd_state_panel states;
};

static bool is_offered(const struct sd_tui *tui)
{
    return !sd_setting(tui->settings, "no-why");
}

static void open_screen(void *state)
{
    struct screen *screen = state;
    screen->page.has_cursor = true;
    screen->panes.table[0] = &screen->page.table;
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    SD_FREE(screen->lines);
    sd_page_free(&screen->page);
    sd_state_panel_free(&screen->states);
}

static const struct sd_why_line *line_in_view(const struct screen *screen)
{
    uint32_t line = sd_page_paragraph(&screen->page);
    return screen->tui->why && line < screen->lines.count ? &screen->lines.at[line] : NULL;
}

/* The cause under the cursor; on other lines, the first. */
static const struct sd_cause *cause_in_view(const struct screen *screen)
{
    const struct sd_why_line *line = line_in_view(screen);
    if (!line || line->cause)
        return line ? line->cause : NULL;
    return screen->tui->why->causes.count ? screen->tui->why->causes.at : NULL;
}

static uint32_t row_in_view(const struct screen *screen)
{
    const struct sd_cause *cause = cause_in_view(screen);
    return cause ? sd_diff_find(&screen->tui->comparison->diff, cause->tree_node) : SD_NONE;
}

static void moved(void *state)
{
    struct screen *screen = state;
    if (row_in_view(screen) == SD_NONE)
        return;
    sd_choose_node(screen->tui, cause_in_view(screen)->tree_node);
    sd_state_panel_show(&screen->states, screen->tui, screen->tui->node, true);
}

static void fill_page(struct screen *screen)
{
    static const sd_style styles[] = {
        [SD_WHY_HEADLINE] = SD_BOLD,   [SD_WHY_CAUSE] = SD_WORSE, [SD_WHY_EXAMPLES] = SD_ACCENT,
        [SD_WHY_HEADING] = SD_HEADING, [SD_WHY_ADVICE] = SD_DIM,
    };
    SD_EACH (line, screen->lines) {
        bool under = line->role == SD_WHY_EVIDENCE || line->role == SD_WHY_EXAMPLES;
        size_t number = line->role == SD_WHY_CAUSE ? strspn(line->text, "0123456789. ") : 0;
        number = number == INDENT ? number : 0; /* "1. " goes in the margin */
        sd_page_add(&screen->page, under || number ? INDENT : 0,
                    sd_label_of("%.*s", (int)number, line->text).text, styles[line->role],
                    line->text + number);
    }
    sd_page_wrap(&screen->page, sd_terminal_width());
}

static void update(void *state)
{
    struct screen *screen = state;
    uint32_t was = sd_page_paragraph(&screen->page);
    SD_FREE(screen->lines);
    sd_page_clear(&screen->page);
    if (!sd_tui_settle(screen->tui, true) || !screen->tui->why)
        return;
    sd_why_to_lines(screen->tui->why, screen->tui->comparison, &screen->lines);
    fill_page(screen);
    sd_page_go_to(&screen->page, was < screen->lines.count         ? was
                                 : !screen->tui->why->causes.count ? 0
                                 : screen->tui->why->context       ? 2
                                                                   : 1);
    moved(screen);
}

/* A cause is summed over the request types, and the node below it belongs to one of them. */
static void put_type(const struct sd_diff *diff, uint32_t row, struct sd_pen *rule)
{
    if (sd_diff_has_several_roots(diff) && diff->nodes.at[row].parent != SD_NONE)
        sd_put(rule, SD_DIM, "in %s ", sd_text(diff->nodes.at[sd_diff_root_of(diff, row)].name));
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    if (!screen->lines.count && screen->tui->why) /* after being stopped and resumed */
        update(screen);
    if (!screen->lines.count) {
        sd_draw_notice(area, "The search for causes did not finish.");
        return;
    }
    uint32_t row = row_in_view(screen);
    int state_lines = sd_has_kernel(screen->tui) ? SD_STATE_PANEL_LINES : 0;
    if (row != SD_NONE && area.height > 14) {
        struct sd_area below = sd_cut_bottom(&area, SD_ICICLE_DETAIL_LINES + state_lines);
        struct sd_pen rule =
            sd_draw_node_detail(screen->tui, &screen->tui->comparison->diff, row, &below);
        if (screen->page.table.rows.count >= (size_t)area.height)
            sd_table_put_place(&screen->page.table, &rule);
        put_type(&screen->tui->comparison->diff, row, &rule);
        sd_state_panel_draw(&screen->states, below);
    }
    sd_draw_rule(&area, false, "");
    sd_page_draw(&screen->page, area);
}

static void identify(void *state, sd_buffer *out)
{
    const struct screen *screen = state;
    const struct sd_why_line *line = line_in_view(screen);
    const struct sd_spans *spans = &screen->tui->comparison->incident[SD_B]->spans;
    if (line && line->role == SD_WHY_EXAMPLES && line->cause->examples.count)
        sd_append_text(out, sd_span_trace_text(spans, line->cause->examples.at[0]).text);
    else if (line)
        sd_append_text(out, line->text);
}

static bool has_node(struct sd_press press)
{
    return row_in_view(press.state) != SD_NONE;
}

static bool has_example(struct sd_press press)
{
    const struct sd_cause *cause = cause_in_view(press.state);
    return cause && cause->examples.count && sd_can_go_to(press);
}

static bool is_on_evidence(struct sd_press press)
{
    return has_example(press) &&
           line_in_view(press.state)->role == (enum sd_why_role)press.argument;
}

static void open_evidence(struct sd_press press)
{
    const struct sd_cause *cause = cause_in_view(press.state);
    sd_choose_node(press.tui, cause->tree_node);
    if (cause->examples.count) {
        sd_choose_span(press.tui, SD_B, cause->examples.at[0]);
        press.tui->moment_ns = cause->from_ns;
    }
    sd_go_to(press);
}

static void step_cause(struct sd_press press)
{
    struct screen *screen = press.state;
    size_t count = screen->lines.count, line = sd_page_paragraph(&screen->page);
    for (size_t tried = 0; tried < count; tried++) {
        line = (line + (press.argument > 0 ? 1 : count - 1)) % count;
        if (screen->lines.at[line].role == SD_WHY_CAUSE) {
            sd_page_go_to(&screen->page, (uint32_t)line);
            return;
        }
    }
}

static const struct sd_key keys[] = {
    {"open", "Enter", "request", "On the examples: open a typical slow request",
     .run = open_evidence, .screen = "request", .argument = SD_WHY_EXAMPLES,
     .when = is_on_evidence},
    {"open", "Enter", "events", "On the evidence: open the very events", .run = open_evidence,
     .screen = "events", .argument = SD_WHY_EVIDENCE, .when = is_on_evidence},
    {"open", "Enter", "span", "On a cause: open its node on the Span screen", .run = open_evidence,
     .screen = "span", .when = has_node},
    {"example", "e", "example", "Open a typical slow request of this cause", .run = open_evidence,
     .screen = "request", .when = has_example},
    {"events", "E", "its events", "Open the events of that request", .run = open_evidence,
     .screen = "events", .when = has_example},
    {"next-change", "c", "next cause", "Go to the next cause", .run = step_cause, .argument = 1,
     .when = has_node},
    {"previous-change", "C", NULL, "Go to the cause before", .run = step_cause, .argument = -1,
     .when = has_node},
    {0},
};

static const struct sd_term terms[] = {
    {"cause", "An operation whose own time on the critical path grew. Those that only wait for "
              "it are not listed."},
    {"% of the change", "Its part of the growth in mean latency."},
    {0},
};

const struct sd_view sd_why_view = {
    .name = "why",
    .title = "Why",
    .summary = "What made B slower, the largest cause first, with the evidence for each.",
    .shortcut = 7,
    .compares_spans = true,
    .keys = keys,
    .terms = terms,
    .more_terms = sd_state_terms,
    .command = "why",
    .reads = sd_holds_spans,
    SD_STATE(struct screen),
    .is_offered = is_offered,
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .moved = moved,
    .identify = identify,
};
