/* The Span screen: one node, A beside B, down to thread states and system calls. */
#include "tui/screens/span/span.h"
#include "tui/widgets/icicle.h"

enum { CALLS, STATES, SYSCALLS, FUNCTIONS, SPREAD };
enum { LEAST_PANE_WIDTH = 38, NARROW_PANE_WIDTH = 34, RULE_AND_TITLES = 2 };

static const char *const titles[] = {"", "States per request", "System calls per request",
                                     "Functions sampled, per call", "Time per call"};

#define NO_KERNEL_TRACE                                                                            \
    "Only a kernel trace tells whether this time went to computing, a lock, the disk or the wait " \
    "for a CPU. To record one:"
#define HOW_TO_RECORD "spandiff record --otlp 127.0.0.1:4318"

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_span_figures figures;
    struct sd_call_list calls;
    uint32_t row; /* of the diff */
    bool self_only, worked_out;
};

static void open_screen(void *state)
{
    struct screen *screen = state;
    sd_span_figures_init(&screen->figures);
    sd_call_list_init(&screen->calls);
    screen->panes.table[CALLS] = &screen->calls.table;
    screen->self_only = screen->tui->comparison->metric != SD_DURATION;
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_span_figures_free(&screen->figures);
    sd_table_free(&screen->calls.table);
}

static void work_out(void *state, const atomic_bool *cancel)
{
    struct screen *screen = state;
    struct sd_span_figures *figures = &screen->figures;
    struct sd_table *tables[] = {NULL, &figures->state_table, &figures->syscall_table,
                                 &figures->function_table, &figures->spread_table};
    screen->worked_out = sd_span_figures_work_out(figures, screen->tui->comparison,
                                                  screen->tui->node, screen->self_only, cancel);
    for (int pane = STATES; pane <= SPREAD; pane++)
        screen->panes.table[pane] = tables[pane]->rows.count ? tables[pane] : NULL;
    sd_panes_step(&screen->panes, 0);
}

static void moved(void *state)
{
    struct screen *screen = state;
    struct sd_tui *tui = screen->tui;
    tui->span = screen->row == SD_NONE ? SD_NONE : sd_table_row(&screen->calls.table);
    if (screen->calls.of_all_nodes && tui->span != SD_NONE)
        sd_choose_span(tui, tui->side, tui->span);
}

static void update(void *state)
{
    struct screen *screen = state;
    struct sd_tui *tui = screen->tui;
    screen->worked_out = false;
    screen->row = sd_settle_row(tui);
    if (screen->row == SD_NONE) {
        sd_table_set_rows(&screen->calls.table, NULL, 0);
        return;
    }
    const struct sd_diff_node *node = &tui->comparison->diff.nodes.at[screen->row];
    if (!node->side[tui->side].present)
        sd_switch_side((struct sd_press){.tui = tui});
    if (tui->span == SD_NONE)
        tui->span = sd_example_of_node(tui);
    sd_call_list_fill(&screen->calls, tui, screen->self_only);
    if (screen->calls.of_all_nodes)
        screen->panes = (struct sd_panes){.table = {[CALLS] = &screen->calls.table}};
    else
        sd_tui_later(tui, "Adding up states", work_out, screen);
    moved(screen);
}

/* The panes of figures that fit side by side, always with the one in focus. Returns how many. */
static int choose_panes(const struct screen *screen, int width, int *shown)
{
    int count = 0, most = SD_MAX(width / LEAST_PANE_WIDTH, 1);
    for (int pane = STATES; pane <= SPREAD; pane++) {
        if (screen->panes.table[pane] && count < most)
            shown[count++] = pane;
        else if (screen->panes.table[pane] && pane == screen->panes.focus)
            shown[count - 1] = pane;
    }
    return count;
}

static int lines_for_figures(const struct screen *screen, int width)
{
    int shown[SD_MOST_PANES], count = choose_panes(screen, width, shown), lines = 0;
    for (int i = 0; i < count; i++)
        lines = SD_MAX(lines, (int)screen->panes.table[shown[i]]->rows.count + RULE_AND_TITLES);
    return lines;
}

static void draw_figures(struct screen *screen, struct sd_area area)
{
    int shown[SD_MOST_PANES], count = choose_panes(screen, area.width, shown);
    if (!sd_has_kernel(screen->tui) && count * LEAST_PANE_WIDTH + LEAST_PANE_WIDTH <= area.width) {
        struct sd_area advice =
            sd_cut_right(&area, SD_MAX(area.width / (count + 1), (int)sizeof HOW_TO_RECORD + 1));
        sd_draw_rule(&advice, false, "No kernel trace");
        sd_draw_paragraph(&advice, SD_DIM, NO_KERNEL_TRACE);
        sd_draw_paragraph(&advice, SD_ACCENT, HOW_TO_RECORD);
    }
    for (int i = 0; i < count; i++) {
        int width = area.width / (count - i);
        if (shown[i] != SYSCALLS && i + 1 < count) /* system calls have more columns */
            width = SD_MAX(width * 5 / 6, NARROW_PANE_WIDTH);
        sd_draw_pane(&screen->panes, shown[i], sd_cut_left(&area, width), titles[shown[i]]);
    }
}

static void draw_calls(struct screen *screen, struct sd_area area)
{
    const struct sd_incident *incident = screen->calls.incident;
    uint32_t span = sd_table_row(&screen->calls.table);
    struct sd_area last = sd_cut_bottom(&area, area.height > 4 && area.width < 160);
    const char *what = screen->calls.of_all_nodes
                           ? incident->is_sample ? "Sampled spans" : "All spans"
                       : incident->is_sample ? "Sampled calls"
                                             : "Calls";
    struct sd_label title = sd_label_of("%s in %s", what, sd_side_letter(screen->tui->side));
    struct sd_pen rule = sd_draw_pane(&screen->panes, CALLS, area, title.text);
    if (span != SD_NONE && sd_thread_of_span(incident, span).whole_process)
        sd_put_text(&rule, SD_WARNING, " no thread id: states are of the whole process ");
    sd_call_list_put_rest(&screen->calls, sd_pen_at(last, 0));
}

static void put_scope(const struct screen *screen, struct sd_pen *rule)
{
    const struct sd_kernel_time *b = &screen->figures.states.side[SD_B];
    sd_put_right(rule, SD_ACCENT, screen->self_only ? " self time " : " whole span ");
    if (screen->tui->comparison->incident[SD_B]->is_sample)
        sd_put_right(rule, SD_WARNING, " figures below are of the sample ");
    else if (screen->worked_out && b->matched && b->matched < b->calls)
        sd_put_right(rule, SD_WARNING, " %s of B's calls found their thread ",
                     sd_percent((double)b->matched / (double)b->calls).text);
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    if (screen->row == SD_NONE) {
        sd_draw_no_requests(screen->tui, area);
        return;
    }
    if (screen->calls.of_all_nodes) {
        draw_calls(screen, area);
        return;
    }
    struct sd_pen rule =
        sd_draw_node_detail(screen->tui, &screen->tui->comparison->diff, screen->row, &area);
    put_scope(screen, &rule);
    struct sd_area bars = sd_cut_top(&area, sd_has_kernel(screen->tui) ? SD_SIDES : 0);
    int for_calls = (int)SD_MIN(screen->calls.table.rows.count + RULE_AND_TITLES + 1,
                                (size_t)(area.height - area.height * 9 / 16));
    int lines = SD_MIN(lines_for_figures(screen, area.width), area.height - for_calls);
    if (area.height < 10) /* one kind of pane at a time */
        lines = screen->panes.focus == CALLS ? 0 : area.height;
    struct sd_area figures = sd_cut_top(&area, lines);
    if (screen->worked_out) {
        sd_draw_state_bars(&screen->figures.states, &screen->tui->comparison->diff, &bars);
        draw_figures(screen, figures);
    }
    draw_calls(screen, area);
}

static void describe(void *state, sd_settings *flags)
{
    const struct screen *screen = state;
    const struct sd_tui *tui = screen->tui;
    sd_settings_add(flags, "side", tui->side == SD_A ? "a" : "b");
    if (screen->row != SD_NONE && !screen->calls.of_all_nodes)
        sd_settings_add(flags, "node", sd_comparison_path(tui->comparison, tui->node));
    if (screen->self_only)
        sd_settings_add(flags, "self", "");
}

static bool has_call(struct sd_press press)
{
    return press.tui->span != SD_NONE && sd_can_go_to(press);
}

static bool is_self(struct sd_press press)
{
    return ((struct screen *)press.state)->self_only;
}

static void toggle_self(struct sd_press press)
{
    ((struct screen *)press.state)->self_only = !is_self(press);
    update(press.state);
}

static bool lists_all(struct sd_press press)
{
    return ((struct screen *)press.state)->calls.of_all_nodes;
}

static void toggle_all(struct sd_press press)
{
    ((struct screen *)press.state)->calls.of_all_nodes = !lists_all(press);
    update(press.state);
}

static void go_to_row(struct screen *screen, uint32_t row)
{
    const struct sd_diff *diff = &screen->tui->comparison->diff;
    if (row >= diff->nodes.count)
        return;
    sd_choose_node(screen->tui, diff->nodes.at[row].tree_node);
    screen->calls.of_all_nodes = false;
    update(screen);
}

static void step_node(struct sd_press press)
{
    go_to_row(press.state, ((struct screen *)press.state)->row + (uint32_t)press.argument);
}

static void step_change(struct sd_press press)
{
    go_to_row(press.state, sd_step_change(press, &press.tui->comparison->diff,
                                          ((struct screen *)press.state)->row));
}

static const struct sd_key keys[] = {
    {"open", "Enter", "request", "Open the call's request", .run = sd_go_to, .screen = "request",
     .when = has_call},
    {"whole", "S", "whole", "Show the whole span again", .run = toggle_self, .when = is_self},
    {"self", "S", "self", "Count only the self time, without what children cover",
     .run = toggle_self},
    {"one-node", "a", "this node", "List only the calls of this span's node again",
     .run = toggle_all, .when = lists_all},
    {"all-spans", "a", "all spans", "List every span, with its states and system calls",
     .run = toggle_all},
    SD_PANE_KEYS(sd_step_pane),
    {"side", "s", "A/B", "List the calls of the other side", .run = sd_switch_side},
    {"events", "E", "events", "Open the call's events", .run = sd_go_to, .screen = "events",
     .when = has_call},
    {"next-node", ".", NULL, "Go to the next node of the tree", .run = step_node, .argument = 1},
    {"previous-node", ",", NULL, "Go to the node before", .run = step_node, .argument = -1},
    SD_CHANGE_KEYS(step_change),
    {0},
};

static const struct sd_term terms[] = {
    {"system call", "Its time runs from entry to exit, and so includes being blocked in it. Each "
                    "stands under its family."},
    {"Count", "Calls per request, in A and in B."},
    {"functions", "Where the profiler's samples fell during the span's self time."},
    {0},
};

const struct sd_view sd_span_view = {
    .name = "span",
    .title = "Span",
    .summary = "One node, A beside B: what its threads did, and each of its calls.",
    .shortcut = 4,
    .compares_spans = true,
    .keys = keys,
    .terms = terms,
    .more_terms = sd_state_terms,
    .command = "spans",
    .reads = sd_holds_spans,
    SD_STATE(struct screen),
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .moved = moved,
    .describe = describe,
};
