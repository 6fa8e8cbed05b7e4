/* The Logs screen: templates over their lines, or the digest, behind filters. */
#include "tui/screens/logs/screen.h"
#include "tui/screens/spans.h"

bool sd_holds_logs(const struct sd_incident *incident)
{
    return incident->logs;
}

static void list_lines(void *state, const atomic_bool *cancel)
{
    struct sd_logs_screen *screen = state;
    const struct sd_template_figures *chosen = sd_chosen_template(screen);
    struct sd_log_filter filter = screen->choices;
    struct sd_error unused; /* the report passed this filter already */
    if (!chosen)
        return;
    filter.cancel = cancel;
    filter.template_id = chosen->template_row + 1;
    sd_log_lines_free(&screen->lines);
    for (int side = SD_B; side >= SD_A; side--) {
        screen->lines_of_b = screen->lines.count;
        size_t limit = (size_t)SD_MIN(chosen->side[side].count, SD_MOST_LOG_LINES);
        sd_log_scan_lines(&screen->groups, (enum sd_side)side, &filter, limit, &screen->lines,
                          &unused);
    }
    screen->listed_template = *cancel ? SD_NONE : chosen->template_row;
    sd_table_set_rows(&screen->line_table, NULL, screen->lines.count);
    sd_table_go_to(&screen->line_table, 0);
}

static void follow_cursor(void *state)
{
    struct sd_logs_screen *screen = state;
    const struct sd_template_figures *chosen = sd_chosen_template(screen);
    if (chosen && chosen->template_row != screen->listed_template)
        sd_tui_later(screen->tui, "Finding its lines", list_lines, screen);
}

struct counting {
    const struct sd_log_groups *groups;
    struct sd_log_filter filter;
    struct sd_log_report report;
    struct sd_error err;
    bool done;
};

static void count(void *context, const atomic_bool *cancel)
{
    struct counting *job = context;
    job->filter.cancel = cancel;
    job->done = sd_log_report_build(&job->report, job->groups, &job->filter, SD_DIGEST_WINDOW_NS,
                                    &job->err);
}

static void arrange_panes(struct sd_logs_screen *screen)
{
    struct sd_panes *panes = &screen->panes;
    panes->table[SD_UPPER_LOG_PANE] = screen->digest ? NULL : &screen->templates;
    panes->table[SD_LOWER_LOG_PANE] = screen->digest ? &screen->sequences : &screen->line_table;
    panes->icicle = screen->digest && screen->sequence_tree.nodes.count ? &screen->icicle : NULL;
}

static void show_report(struct sd_logs_screen *screen, const struct sd_log_report *report)
{
    sd_log_report_free(&screen->report);
    sd_diff_free(&screen->sequence_tree);
    screen->report = *report;
    screen->built = true;
    screen->listed_template = SD_NONE;
    sd_digest_diff(&report->digest, &screen->groups.templates, report->two_sided,
                   &screen->sequence_tree);
    sd_icicle_set_diff(&screen->icicle, screen->tui, &screen->sequence_tree);
    sd_table_show(&screen->sequences, sd_sequence_listing(&screen->output));
    sd_table_show(&screen->templates, sd_template_listing(&screen->output));
    sd_table_move(&screen->templates, -(int64_t)report->templates.count);
    arrange_panes(screen);
    follow_cursor(screen);
}

/* On a bad filter, or when stopped, the screen stays as it was. */
static void recount(struct sd_logs_screen *screen, struct sd_log_filter choices)
{
    struct counting job = {.groups = &screen->groups, .filter = choices};
    bool finished = sd_tui_wait(screen->tui, "Counting lines", count, &job);
    if (!job.done) {
        sd_tui_complain(screen->tui, &job.err);
    } else if (!finished) {
        sd_log_report_free(&job.report);
    } else {
        screen->choices = choices;
        show_report(screen, &job.report);
    }
}

static void mine(void *state, const atomic_bool *cancel)
{
    struct sd_logs_screen *screen = state;
    const struct sd_comparison *comparison = screen->tui->comparison;
    SD_SCOPED sd_log_clues clues = {0};
    sd_log_groups_init(&screen->groups, comparison);
    if (!*cancel)
        sd_find_log_clues(comparison, &clues);
    screen->clue = clues.count ? sd_log_clue_text(comparison, clues.at) : NULL;
}

static void forget_results(void *state)
{
    struct sd_logs_screen *screen = state;
    sd_table_free(&screen->templates);
    sd_table_free(&screen->line_table);
    sd_table_free(&screen->sequences);
    sd_icicle_free(&screen->icicle);
    sd_diff_free(&screen->sequence_tree);
    sd_log_lines_free(&screen->lines);
    sd_log_report_free(&screen->report);
    sd_log_groups_free(&screen->groups);
    free(screen->clue);
    *screen = (struct sd_logs_screen){.tui = screen->tui, .choices = screen->choices};
}

static void update(void *state)
{
    struct sd_logs_screen *screen = state;
    if (!screen->built || !sd_log_groups_are_of(&screen->groups, screen->tui->comparison)) {
        forget_results(screen);
        sd_tui_wait(screen->tui, "Finding templates", mine, screen);
        sd_logs_screen_init_tables(screen);
        recount(screen, screen->choices);
    }
    follow_cursor(screen);
}

static const struct sd_log_line *chosen_line(const struct sd_logs_screen *screen)
{
    bool focused = !screen->digest && screen->panes.focus == SD_LOWER_LOG_PANE &&
                   screen->listed_template != SD_NONE;
    uint32_t row = focused ? sd_table_row(&screen->line_table) : SD_NONE;
    return row == SD_NONE ? NULL : &screen->lines.at[row];
}

static void describe(void *state, sd_settings *flags)
{
    const struct sd_logs_screen *screen = state;
    const struct sd_log_filter *choices = &screen->choices;
    struct sd_incident *const *incident = screen->tui->comparison->incident;
    bool lines = chosen_line(screen);
    const struct {
        const char *name, *value;
    } given[] = {
        {"compare", incident[SD_A] != incident[SD_B] ? "" : NULL},
        {"from", choices->from},
        {"to", choices->to},
        {"level", choices->level ? sd_level_names[choices->level] : NULL},
        {"grep", choices->pattern},
        {"digest", screen->digest ? "" : NULL},
        {"lines", lines ? "" : NULL},
    };
    for (size_t i = 0; i < SD_LENGTH(given); i++)
        if (given[i].value)
            sd_settings_add(flags, given[i].name, given[i].value);
    if (lines)
        sd_settings_add(flags, "template", sd_template_name(screen->listed_template).text);
}

static void identify(void *state, sd_buffer *out)
{
    const struct sd_log_line *line = chosen_line(state);
    const struct sd_template_figures *chosen = sd_chosen_template(state);
    sd_append_text(out, line ? line->message : chosen ? chosen->text : "");
}

static void toggle_digest(struct sd_press press)
{
    struct sd_logs_screen *screen = press.state;
    screen->digest = !screen->digest;
    screen->panes.focus = screen->digest ? SD_ICICLE_PANE : SD_UPPER_LOG_PANE;
    arrange_panes(screen);
}

static void show_line(struct sd_press press)
{
    const struct sd_log_line *line = chosen_line(press.state);
    SD_SCOPED char *text = sd_format("%s:%u  %s\n\n%s", line->file, line->record.line,
                                     sd_log_time_text(line->record.time_ns).text, line->message);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    sd_tui_page(press.tui, "The whole record", text);
}

static void show_sequence(struct sd_press press)
{
    const struct sd_logs_screen *screen = press.state;
    const struct sd_digest *digest = &screen->report.digest;
    SD_SCOPED sd_buffer text = {0};
    sd_append_steps(&text, digest, &digest->sequences.at[sd_table_row(&screen->sequences)],
                    &screen->groups.templates);
    sd_tui_page(press.tui, "Its first occurrence", sd_buffer_text(&text));
}

static void open_request(struct sd_press press)
{
    const struct sd_logs_screen *screen = press.state;
    enum sd_side side = sd_side_of_log_line(screen, sd_table_row(&screen->line_table));
    uint32_t span =
        sd_span_of_log_record(press.tui->comparison->incident[side], &chosen_line(screen)->record);
    if (span == SD_NONE) {
        sd_tui_say(press.tui, "No one request wrote this line.");
        return;
    }
    sd_choose_span(press.tui, side, span);
    sd_tui_show(press.tui, "request");
}

enum { CHOOSE_FROM, CHOOSE_TO, CHOOSE_PATTERN };

static void choose_text(struct sd_press press)
{
    static const char *const labels[] = {"From (14:05, a date, or -5m)", "To",
                                         "Lines with pattern"};
    struct sd_logs_screen *screen = press.state;
    struct sd_log_filter wanted = screen->choices;
    const char **choices[] = {&wanted.from, &wanted.to, &wanted.pattern};
    SD_SCOPED char *typed = sd_tui_ask(press.tui, labels[press.argument], *choices[press.argument]);
    if (!typed)
        return;
    *choices[press.argument] = *typed ? sd_lasting("%s", typed) : NULL;
    recount(screen, wanted);
}

static void choose_level(struct sd_press press)
{
    static const char *const items[SD_LEVELS] = {
        "every line",     "trace and worse", "debug and worse",
        "info and worse", "warn and worse",  "error and worse",
        "fatal"};
    struct sd_logs_screen *screen = press.state;
    struct sd_log_filter wanted = screen->choices;
    uint32_t level = sd_tui_pick(press.tui, "Level", items, SD_LEVELS, wanted.level);
    wanted.level = (enum sd_level)level;
    if (level != SD_NONE)
        recount(screen, wanted);
}

static void clear_filters(struct sd_press press)
{
    recount(press.state, (struct sd_log_filter){0});
}

static bool is_filtered(struct sd_press press)
{
    const struct sd_log_filter *choices = &((struct sd_logs_screen *)press.state)->choices;
    return choices->from || choices->to || choices->pattern || choices->level;
}

static bool is_on_templates(struct sd_press press)
{
    const struct sd_logs_screen *screen = press.state;
    return screen->panes.focus == SD_UPPER_LOG_PANE;
}

static bool is_on_digest(struct sd_press press)
{
    return ((struct sd_logs_screen *)press.state)->digest;
}

static bool is_on_sequence(struct sd_press press)
{
    const struct sd_logs_screen *screen = press.state;
    return screen->digest && screen->panes.focus == SD_LOWER_LOG_PANE &&
           screen->sequences.rows.count;
}

static bool is_on_line(struct sd_press press)
{
    return chosen_line(press.state) != NULL;
}

static bool is_on_line_with_spans(struct sd_press press)
{
    return is_on_line(press) && sd_tui_can_show(press.tui, "request");
}

static const struct sd_key keys[] = {
    {"lines", "Enter", "lines", "Go down to the template's lines", .run = sd_step_pane,
     .argument = 1, .when = is_on_templates},
    {"record", "Enter", "record", "Show the whole record", .run = show_line, .when = is_on_line},
    {"steps", "Enter", "steps", "Spell the sequence out", .run = show_sequence,
     .when = is_on_sequence},
    {"request", "e", "request", "Open the request that wrote the line", .run = open_request,
     .when = is_on_line_with_spans},
    SD_PANE_KEYS(sd_step_pane),
    {"templates", "d", "templates", "Show the templates again", .run = toggle_digest,
     .when = is_on_digest},
    {"digest", "d", "digest", "Show the sequences of templates", .run = toggle_digest},
    {"grep", "f", "filter", "Keep the lines in which a pattern is found", .run = choose_text,
     .argument = CHOOSE_PATTERN},
    {"level", "L", "level", "Keep the lines of a level or worse", .run = choose_level},
    {"from", "@", "from", "Keep the lines from a time on", .run = choose_text,
     .argument = CHOOSE_FROM},
    {"to", "T", NULL, "Keep the lines up to a time", .run = choose_text, .argument = CHOOSE_TO},
    {"reset", "r", "reset", "Keep every line again", .run = clear_filters, .when = is_filtered},
    {0},
};

static const struct sd_term terms[] = {
    {"Template", "Messages that differ only in their values. <*> stands for what varies."},
    {"Change",
     "How much more often B logs it, beyond noise. \"only B\" is too rare to be sure of."},
    {"Sequence", "The templates within two seconds of its first line. T1×3 is three in a row."},
    {0},
};

const struct sd_view sd_logs_view = {
    .name = "logs",
    .title = "Logs",
    .summary = "The logs as templates with their lines, or as counted sequences of templates.",
    .shortcut = 9,
    .keys = keys,
    .terms = terms,
    .follows_selection = true,
    .command = "logs",
    .reads = sd_holds_logs,
    SD_STATE(struct sd_logs_screen),
    .close = forget_results,
    .draw = sd_logs_screen_draw,
    .update = update,
    .moved = follow_cursor,
    .describe = describe,
    .identify = identify,
};
