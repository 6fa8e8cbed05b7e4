#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tui/screens/logs/screen.h"

#define FEWEST_LINES_FOR_TWO_PANES 9

enum { LINE_SIDE, LINE_TIME, LINE_PLACE, LINE_SERVICE, LINE_MESSAGE };
static const struct sd_column line_columns[] = {
    [LINE_SIDE] = {"", .width = 1},
    [LINE_TIME] = {"Time", .width = 12},
    [LINE_PLACE] = {"Line", 18, .drop = 2},
    [LINE_SERVICE] = {"Service", 12, .drop = 1},
    [LINE_MESSAGE] = {"Message", 46, .grows = true},
    {0},
};

static void line_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    const struct sd_logs_screen *screen = owner;
    const struct sd_log_line *line = &screen->lines.at[row];
    const char *slash = strrchr(line->file, '/');
    field->style = column == LINE_MESSAGE ? SD_PLAIN : SD_DIM;
    if (column == LINE_SIDE) {
        field->style = SD_INK_A + sd_side_of_log_line(screen, row);
        sd_field_text(field, "%c", 'A' + sd_side_of_log_line(screen, row));
    } else if (column == LINE_TIME && line->record.time_ns != SD_NO_TIME) {
        sd_field_text(field, "%s", sd_clock(line->record.time_ns, 3).text);
    } else if (column == LINE_PLACE) {
        sd_field_text(field, "%.11s:%u", slash ? slash + 1 : line->file, line->record.line);
    } else if (column == LINE_SERVICE) {
        sd_field_text(field, "%s", sd_text(line->record.service));
    } else if (column == LINE_MESSAGE) {
        size_t length = strcspn(line->message, "\n");
        sd_field_text(field, "%.*s%s", (int)length, line->message,
                      line->message[length] ? " …" : "");
    }
}

void sd_logs_screen_init_tables(struct sd_logs_screen *screen)
{
    screen->output = (struct sd_log_output){&screen->groups, &screen->report};
    screen->templates.empty = screen->sequences.empty = "No line passes the filters.";
    sd_table_init(&screen->line_table, line_columns, line_cell, screen);
    screen->line_table.fixed_order = screen->line_table.headless = true;
    screen->line_table.columns[LINE_SIDE].hidden = !screen->groups.two_sided;
}

const struct sd_template_figures *sd_chosen_template(const struct sd_logs_screen *screen)
{
    uint32_t row = sd_table_row(&screen->templates);
    return row == SD_NONE ? NULL : &screen->report.templates.at[row];
}

static void draw_filters(const struct sd_log_filter *choices, struct sd_area *area)
{
    const char *const names[] = {"from", "to", "level", "pattern"};
    const char *const values[] = {choices->from, choices->to,
                                  choices->level ? sd_level_names[choices->level] : NULL,
                                  choices->pattern};
    struct sd_pen pen = {0};
    for (size_t i = 0, shown = 0; i < SD_LENGTH(names); i++) {
        if (!values[i])
            continue;
        if (shown++ == 0)
            pen = sd_next_line(area);
        sd_put(&pen, SD_DIM, "%s ", names[i]);
        sd_put(&pen, SD_ACCENT, "%s  ", values[i]);
    }
}

static void draw_heading(const struct sd_logs_screen *screen, struct sd_area *area)
{
    for (int side = SD_A; side <= (int)screen->report.two_sided; side++) {
        struct sd_pen pen = sd_next_line(area);
        SD_SCOPED sd_buffer totals = {0};
        if (screen->report.two_sided)
            sd_put(&pen, (sd_style)(SD_INK_A + side) | SD_BOLD, "%c ", 'A' + side);
        sd_append_log_totals(&totals, &screen->report.totals[side]);
        if (screen->groups.unselected[side].count)
            sd_put_right(&pen, SD_MARKED, " %s not selected",
                         sd_count(screen->groups.unselected[side].count).text);
        sd_put_text(&pen, SD_PLAIN, sd_buffer_text(&totals));
    }
    draw_filters(&screen->choices, area);
    if (screen->clue && area->height > 2 * FEWEST_LINES_FOR_TWO_PANES - 4)
        sd_draw_paragraph(area, SD_WARNING, screen->clue);
}

static bool any_names_service(const sd_log_lines *lines)
{
    SD_EACH (line, *lines)
        if (line->record.service)
            return true;
    return false;
}

static void draw_templates(struct sd_logs_screen *screen, struct sd_area area)
{
    const struct sd_template_figures *chosen = sd_chosen_template(screen);
    bool on_lines = screen->panes.focus == SD_LOWER_LOG_PANE;
    int upper = SD_MIN((int)screen->templates.rows.count + 2, area.height * 3 / 5);
    if (!chosen || area.height < FEWEST_LINES_FOR_TWO_PANES)
        upper = on_lines && chosen ? 0 : area.height;
    screen->templates.unfocused = false; /* its cursor says whose lines are below */
    sd_table_draw(&screen->templates, sd_cut_top(&area, upper));
    if (!chosen)
        return;
    uint64_t count = chosen->side[SD_A].count + chosen->side[SD_B].count;
    bool listed = screen->listed_template == chosen->template_row;
    struct sd_label title = sd_label_of(
        "%s: %s line%s%s", sd_template_name(chosen->template_row).text, sd_count(count).text,
        sd_plural(count), listed && screen->lines.count < count ? ", the first ones" : "");
    struct sd_pen rule = sd_draw_rule(&area, on_lines, title.text);
    sd_table_put_place(on_lines ? &screen->line_table : &screen->templates, &rule);
    screen->line_table.columns[LINE_SERVICE].hidden = !any_names_service(&screen->lines);
    if (listed)
        sd_table_draw(&screen->line_table, area);
}

static void draw_step(const struct sd_logs_screen *screen, struct sd_area *area)
{
    const struct sd_diff *tree = &screen->sequence_tree;
    const struct sd_diff_node *node = &tree->nodes.at[screen->icicle.cursor];
    struct sd_label title = node->depth
                                ? sd_label_of("Step %u: %s", node->depth, sd_text(node->service))
                                : sd_label_of("Each box is a step; below it, what came next");
    sd_draw_rule(area, screen->panes.focus == SD_ICICLE_PANE, title.text);
    struct sd_pen pen = sd_next_line(area);
    if (!tree->one_sided)
        sd_put_right(&pen, sd_status_style(node->status), " %s", sd_node_change_text(node).text);
    for (int side = tree->one_sided ? SD_A : SD_B; side >= SD_A; side--)
        sd_put_right(&pen, SD_DIM, "  %s%s of %s",
                     tree->one_sided ? ""
                     : side == SD_A  ? "A "
                                     : "B ",
                     sd_count(node->side[side].present).text,
                     sd_count(tree->group[side].requests).text);
    sd_put_text(&pen, SD_PLAIN, sd_text(node->name));
}

static void draw_digest(struct sd_logs_screen *screen, struct sd_area area)
{
    if (screen->sequence_tree.nodes.count) {
        sd_icicle_draw(&screen->icicle, &area, area.height * 2 / 5);
        draw_step(screen, &area);
    }
    struct sd_label title =
        sd_label_of("Sequences within %s", sd_duration((double)SD_DIGEST_WINDOW_NS).text);
    sd_draw_pane(&screen->panes, SD_LOWER_LOG_PANE, area, title.text);
}

void sd_logs_screen_draw(void *state, struct sd_area area)
{
    struct sd_logs_screen *screen = state;
    if (!screen->built) {
        sd_draw_notice(area,
                       "The logs have not been counted. Come back to this screen to start again.");
        return;
    }
    draw_heading(screen, &area);
    if (screen->digest)
        draw_digest(screen, area);
    else
        draw_templates(screen, area);
}
