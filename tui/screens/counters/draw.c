#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/base/units.h"
#include "core/compare/in_view.h"
#include "report/results/counters.h"
#include "tui/screens/counters/screen.h"
#include <math.h>
#include <string.h>

enum {
    NAME,
    MEMBERS,
    PART,
    MEAN_A,
    MEAN_B,
    LATENCY,
    FATE,
    MEAN,
    MOST,
    SAMPLES,
    TREE,
    MAP,
    COLUMNS
};
enum { MAP_CELL = 2, MOST_SATURATIONS = 3 };

static const struct sd_column columns[] = {
    [NAME] = {"Counter", 30, .grows = true},
    [MEMBERS] = {"Members", 8, .right = true, .drop = 2},
    [PART] = {" Resource", 10, .drop = 4},
    [MEAN_A] = {"Mean A", 9, .right = true},
    [MEAN_B] = {"Mean B", 9, .right = true},
    [LATENCY] = {"Latency r", 10, .right = true},
    [FATE] = {"Why", 9, .right = false},
    [MEAN] = {"Mean", 9, .right = true, .drop = 1},
    [MOST] = {"Max", 9, .right = true, .drop = 5},
    [SAMPLES] = {" Samples", 16, .grows = true, .drop = 3},
    [TREE] = {"Distance from 0 to 1", 30, .grows = true},
    [MAP] = {"|r| with each row, in order", 40, .grows = true},
    {0},
};

static const struct {
    const char *title, *empty;
    unsigned columns;
} pages[] = {
    [SD_PAGE_CLUES] = {"Moved", "Nothing moved beyond noise.",
                       1 << PART | 1 << MEAN_A | 1 << MEAN_B | 1 << LATENCY | 1 << SAMPLES},
    [SD_PAGE_GROUPS] = {"Groups", "No counter is usable.",
                        1 << MEMBERS | 1 << PART | 1 << MEAN | 1 << MOST | 1 << SAMPLES},
    [SD_PAGE_DENDROGRAM] = {"Dendrogram", "No counter is usable.", 1 << SAMPLES | 1 << TREE},
    [SD_PAGE_HEAT_MAP] = {"Heat map", "No counter is usable.", 1 << MAP},
    [SD_PAGE_DROPPED] = {"Dropped", "No counter was dropped.",
                         1 << FATE | 1 << MEAN | 1 << SAMPLES},
};

static struct sd_label short_number(double value)
{
    int thousands = fabs(value) < 1e6 ? 0 : (int)(log10(fabs(value)) / 3);
    if (thousands > 4)
        return sd_label_of("%.2g", value);
    return thousands ? sd_label_of("%s%c", sd_number(value / pow(1e3, thousands)).text,
                                   "MGT"[thousands - 2])
                     : sd_number(value);
}

/* Heights are drawn by their square root, which leaves room for the small ones that matter. */
static int column_of(double height, int width)
{
    return height > 1 ? width : (int)lround(sqrt(height) * (width - 2));
}

double sd_counters_height_at(const struct sd_pen *axis, int x)
{
    return pow((double)(x - axis->x) / SD_MAX(sd_pen_room(axis) - 2, 1), 2);
}

/* A leaf's line runs right, and turns up where it joins the leaves above. Lines from below pass it,
 * or end in it. */
static void draw_branch(struct sd_counters_screen *screen, uint32_t counter, struct sd_pen *pen)
{
    const sd_dendrogram *leaves = &sd_shown_workload(screen)->dendrogram;
    int width = sd_pen_room(pen), cut = column_of(screen->study.rules.cut, width);
    if (width < 3)
        return;
    screen->axis = *pen;
    size_t leaf = 0;
    while (leaves->at[leaf].item != counter)
        leaf++;
    int own = column_of(leaves->at[leaf].height, width);
    SD_SCOPED bool *from_below = SD_NEW(bool, (size_t)width);
    float highest = 0;
    for (size_t i = leaf + 1; i < leaves->count; i++) {
        if (leaves->at[i].height >= highest) {
            highest = leaves->at[i].height;
            from_below[column_of(highest, width)] = true;
        }
    }
    for (int x = 0; x < width; x++) {
        const char *glyph = x < own ? (from_below[x] ? sd_glyph("┬", "+") : sd_glyph("─", "-"))
                            : x == own ? (from_below[x] ? sd_glyph("┤", "+") : sd_glyph("┘", "'"))
                            : from_below[x] ? sd_glyph("│", "|")
                                            : " ";
        if (x == cut + 1 && !from_below[x] && x != own)
            sd_put_text(pen, SD_WARNING, sd_glyph("┊", ":"));
        else
            sd_put_text(pen, x <= cut ? SD_ACCENT : SD_DIM, glyph);
    }
}

static void draw_map_row(struct sd_counters_screen *screen, uint32_t counter, struct sd_pen *pen)
{
    const struct sd_workload *workload = sd_shown_workload(screen);
    size_t count = workload->dendrogram.count, shown = (size_t)(sd_pen_room(pen) / MAP_CELL);
    /* The diagonal stays in sight. */
    size_t left = SD_MIN(screen->table.top, count - SD_MIN(shown, count));
    if (screen->table.cursor >= left + shown)
        left = screen->table.cursor + 1 - shown;
    for (size_t i = left; i < SD_MIN(left + shown, count); i++)
        sd_put_heat(pen, fabs(sd_workload_r(workload, counter, workload->dendrogram.at[i].item)), 0,
                    MAP_CELL);
}

static void draw_samples(const struct sd_workload *workload, uint32_t counter, struct sd_pen *pen)
{
    double least = sd_workload_figures(workload, counter).least;
    SD_SCOPED sd_numbers values = {0};
    sd_workload_values(workload, counter, &values);
    /* Correlation is about the shape, which a large base would flatten. */
    SD_EACH (value, values)
        *value -= least;
    sd_put_text(pen, SD_PLAIN, " ");
    if (values.count)
        sd_put_sparkline(pen, SD_INK_A + workload->side, values.at, values.count, sd_pen_room(pen));
}

static void fill_name(const struct sd_counters_screen *screen, uint32_t counter,
                      struct sd_field *field)
{
    const struct sd_counter_study *study = &screen->study;
    const char *name = sd_counter_name(study, counter);
    uint32_t group = study->counters.at[counter].group;
    if (screen->page == SD_PAGE_DENDROGRAM || screen->page == SD_PAGE_HEAT_MAP) {
        bool represents = study->groups.at[group].representative == counter;
        sd_field_text(field, represents ? "* " : "  ");
        field->style = represents ? SD_PLAIN : SD_DIM;
    }
    /* The detail below has perfmon's \\HOST\ too. */
    const char *past_host = strncmp(name, "\\\\", 2) ? NULL : strchr(name + 2, '\\');
    sd_field_text(field, "%s", past_host ? past_host + 1 : name);
}

static void fill_cell(void *owner, uint32_t counter, int column, struct sd_field *field)
{
    struct sd_counters_screen *screen = owner;
    const struct sd_counter_study *study = &screen->study;
    const struct sd_workload *workload = sd_shown_workload(screen);
    const struct sd_counter_clue *clue =
        sd_clue_about(column == LATENCY ? &screen->with_latency : &screen->differences, counter);
    uint32_t group = study->counters.at[counter].group;
    if (column == NAME)
        fill_name(screen, counter, field);
    else if (column == MEMBERS && group != SD_NONE)
        sd_field_count(field, study->groups.at[group].members.count);
    else if (column == PART)
        sd_field_text(field, " %s",
                      sd_machine_part_names[sd_part_measured(sd_counter_name(study, counter))]);
    else if ((column == MEAN_A || column == MEAN_B) && clue)
        sd_field_number(field, clue->mean[column == MEAN_B], short_number);
    else if (column == LATENCY && clue)
        sd_field_number(field, clue->r, sd_signed_r);
    else if (column == FATE)
        sd_field_text(field, "%s", sd_fate_names[sd_workload_fate(workload, counter)]);
    else if (column == MEAN)
        sd_field_number(field, sd_workload_figures(workload, counter).mean, short_number);
    else if (column == MOST)
        sd_field_number(field, sd_workload_figures(workload, counter).most, short_number);
    else if (column == SAMPLES && field->pen)
        draw_samples(workload, counter, field->pen);
    else if (column == TREE && field->pen)
        draw_branch(screen, counter, field->pen);
    else if (column == MAP && field->pen)
        draw_map_row(screen, counter, field->pen);
}

void sd_counters_init_table(struct sd_counters_screen *screen)
{
    sd_table_init(&screen->table, columns, fill_cell, screen);
    for (int i = NAME + 1; i < COLUMNS; i++)
        screen->table.columns[i].hidden = !(pages[screen->page].columns & 1U << i);
    screen->table.empty = pages[screen->page].empty;
    screen->table.fixed_order =
        screen->page == SD_PAGE_DENDROGRAM || screen->page == SD_PAGE_HEAT_MAP;
}

static struct sd_label stretch_text(struct sd_range time)
{
    if (sd_range_is_any(time))
        return sd_label_of("all the time");
    if (time.low == INT64_MIN)
        return sd_label_of("up to %s", sd_clock(time.high, 0).text);
    if (time.high == INT64_MAX)
        return sd_label_of("from %s", sd_clock(time.low, 0).text);
    return sd_label_of("%s to %s", sd_clock(time.low, 0).text, sd_clock(time.high, 0).text);
}

/* A counter belongs to no request, so of the selection in the top line only its times count. */
static void draw_scope(const struct sd_comparison *comparison, struct sd_area *area)
{
    struct sd_range time[SD_SIDES];
    bool leaves_out = false;
    sd_times_of_sides(comparison, time);
    for (enum sd_side side = 0; side < (comparison->diff.one_sided ? SD_B : SD_SIDES); side++)
        leaves_out |= comparison->selection[side].group.requests.count <
                      comparison->incident[side]->spans.requests.count;
    if (!sd_range_is_any(time[SD_A]) || !sd_range_is_any(time[SD_B])) {
        struct sd_pen pen = sd_next_line(area);
        sd_put(&pen, SD_MARKED, "Samples by time alone. A: %s; B: %s",
               stretch_text(time[SD_A]).text, stretch_text(time[SD_B]).text);
    } else if (leaves_out) {
        sd_draw_paragraph(area, SD_MARKED,
                          "Samples of all the time, whichever requests are selected");
    }
}

static void draw_summary(const struct sd_counters_screen *screen, struct sd_area *area)
{
    const struct sd_counter_study *study = &screen->study;
    const struct sd_prediction *prediction = &screen->prediction;
    struct sd_pen pen = sd_next_line(area);
    sd_put(&pen, SD_PLAIN, "%s counters, %s usable, ", sd_count(study->counters.count).text,
           sd_count(study->usable).text);
    sd_put(&pen, SD_BOLD, "%s group%s", sd_count(study->groups.count).text,
           sd_plural(study->groups.count));
    sd_put(&pen, SD_PLAIN, " at cut %.2f", study->rules.cut);
    if (prediction->tested && screen->page != SD_PAGE_HEAT_MAP)
        sd_put(&pen, SD_DIM, "; median R2 %.2f held out", prediction->median_r2);
    if (screen->page == SD_PAGE_HEAT_MAP)
        sd_put_heat_legend(&pen, "|r| 0", "1");
    draw_scope(screen->tui->comparison, area);
    for (size_t i = 0;
         area->height > 14 && i < SD_MIN(screen->saturations.count, (size_t)MOST_SATURATIONS);
         i++) {
        SD_SCOPED char *text = sd_saturation_text(study, &screen->saturations.at[i]);
        pen = sd_next_line(area);
        sd_put_text(&pen, SD_WARNING, text);
    }
    pen = sd_draw_rule(area, false, "");
    for (enum sd_counter_page page = 0; page < SD_COUNTER_PAGES; page++)
        if (page != SD_PAGE_CLUES || sd_has_clues_page(screen))
            sd_put(&pen, page == screen->page ? SD_ACCENT | SD_BOLD : SD_DIM,
                   page == screen->page ? "[%s]" : " %s ", pages[page].title);
    if (study->workloads.count > 1)
        sd_put_right(&pen, SD_INK_A + sd_shown_workload(screen)->side, " %s ",
                     sd_shown_workload(screen)->label);
}

static void draw_figures(struct sd_counters_screen *screen, const struct sd_workload *workload,
                         uint32_t counter, struct sd_pen pen)
{
    struct sd_counter_figures f = sd_workload_figures(workload, counter);
    struct sd_pen text = sd_pen_take(&pen, 52);
    if (screen->study.two_sided)
        sd_put_text(&text, SD_INK_A + workload->side, workload->side == SD_A ? "A " : "B ");
    if (isnan(f.mean))
        sd_put_text(&text, SD_DIM, "no samples");
    else
        sd_put(&text, SD_PLAIN, "min %s  mean %s  max %s  sd %s", short_number(f.least).text,
               short_number(f.mean).text, short_number(f.most).text,
               short_number(f.deviation).text);
    draw_samples(workload, counter, &pen);
}

static void draw_detail(struct sd_counters_screen *screen, struct sd_area area)
{
    const struct sd_counter_study *study = &screen->study;
    uint32_t counter = sd_table_row(&screen->table);
    if (counter == SD_NONE)
        return;
    struct sd_pen pen = sd_draw_rule(&area, false, sd_counter_name(study, counter));
    sd_table_put_place(&screen->table, &pen);
    SD_EACH (workload, study->workloads)
        if (workload == sd_shown_workload(screen) || study->workloads.count == 2)
            draw_figures(screen, workload, counter, sd_next_line(&area));
    pen = sd_next_line(&area);
    if (study->counters.at[counter].group == SD_NONE) {
        sd_put(&pen, SD_DIM, "In no group: %s", sd_fate_names[sd_counter_fate(study, counter)]);
        return;
    }
    const struct sd_counter_group *group = &study->groups.at[study->counters.at[counter].group];
    if (group->members.count == 1)
        sd_put_text(&pen, SD_DIM, "Alone in its group");
    else if (group->representative == counter)
        sd_put(&pen, SD_DIM, "Stands for %zu more, with |r| of %.2f or more",
               group->members.count - 1, group->least_r);
    else
        sd_put(&pen, SD_DIM, "Represented by %s", sd_counter_name(study, group->representative));
}

void sd_counters_draw(void *state, struct sd_area area)
{
    struct sd_counters_screen *screen = state;
    if (!screen->built) {
        sd_draw_notice(area, screen->problem.cause);
        return;
    }
    struct sd_column *shown = screen->table.columns;
    if (screen->page == SD_PAGE_CLUES) {
        shown[MEAN_A].hidden = shown[MEAN_B].hidden = !screen->differences.count;
        shown[LATENCY].hidden = !screen->with_latency.count;
    }
    draw_summary(screen, &area);
    struct sd_area below =
        sd_cut_bottom(&area, area.height < 10 ? 0 : 3 + (screen->study.workloads.count == 2));
    sd_table_draw(&screen->table, area);
    draw_detail(screen, below);
}
