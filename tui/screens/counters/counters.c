/* The Counters screen: groups, their dendrogram and heat map, and what moved. */
#include "report/results/counters.h"
#include "core/base/units.h"
#include "io/system/atomic_file.h"
#include "tui/screens/counters/screen.h"
#include <math.h>
#include <string.h>

static bool holds_counters(const struct sd_incident *incident)
{
    return incident->counters;
}

static void open_screen(void *state)
{
    struct sd_counters_screen *screen = state;
    screen->study.rules = screen->tui->options->counters;
    sd_counters_init_table(screen);
}

static void close_screen(void *state)
{
    struct sd_counters_screen *screen = state;
    sd_study_free(&screen->study);
    sd_table_free(&screen->table);
    SD_FREE(screen->differences);
    SD_FREE(screen->with_latency);
    SD_FREE(screen->saturations);
}

static void list_clues(const struct sd_counters_screen *screen, sd_rows *rows)
{
    SD_EACH (clue, screen->differences)
        SD_PUSH(*rows, clue->counter);
    SD_EACH (clue, screen->with_latency)
        if (!sd_clue_about(&screen->differences, clue->counter))
            SD_PUSH(*rows, clue->counter);
}

static sd_rows rows_of_page(const struct sd_counters_screen *screen)
{
    const struct sd_counter_study *study = &screen->study;
    sd_rows rows = {0};
    if (screen->page == SD_PAGE_CLUES) {
        list_clues(screen, &rows);
    } else if (screen->page == SD_PAGE_GROUPS) {
        SD_EACH (group, study->groups)
            SD_PUSH(rows, group->representative);
    } else if (screen->page == SD_PAGE_DROPPED) {
        for (uint32_t i = 0; i < study->counters.count; i++)
            if (sd_workload_fate(sd_shown_workload(screen), i) != SD_USABLE)
                SD_PUSH(rows, i);
    } else {
        SD_EACH (leaf, sd_shown_workload(screen)->dendrogram)
            SD_PUSH(rows, leaf->item);
    }
    return rows;
}

/* The cursor keeps its counter, or goes to that one's representative. */
static void show_page(struct sd_counters_screen *screen, enum sd_counter_page page)
{
    const struct sd_counter_study *study = &screen->study;
    uint32_t counter = sd_table_row(&screen->table);
    if (page == SD_PAGE_CLUES && !sd_has_clues_page(screen))
        page = SD_PAGE_GROUPS;
    if (page != screen->page) {
        screen->page = page;
        sd_table_free(&screen->table);
        sd_counters_init_table(screen);
    }
    SD_SCOPED sd_rows rows = rows_of_page(screen);
    sd_table_set_rows(&screen->table, rows.at, rows.count);
    if (counter < study->counters.count && !sd_table_go_to(&screen->table, counter) &&
        study->counters.at[counter].group != SD_NONE)
        sd_table_go_to(&screen->table,
                       study->groups.at[study->counters.at[counter].group].representative);
}

static void find_evidence(struct sd_counters_screen *screen)
{
    SD_FREE(screen->differences);
    SD_FREE(screen->with_latency);
    screen->differences = sd_find_counter_differences(&screen->study);
    screen->with_latency = sd_find_latency_counters(&screen->study, screen->tui->comparison);
    screen->prediction = sd_test_prediction(&screen->study);
}

static void build(void *state, const atomic_bool *cancel)
{
    (void)cancel;
    struct sd_counters_screen *screen = state;
    sd_study_free(&screen->study);
    sd_study_add_comparison(&screen->study, screen->tui->comparison);
    screen->built = sd_study_build(&screen->study, &screen->problem);
    if (!screen->built)
        return;
    SD_FREE(screen->saturations);
    screen->saturations = sd_find_saturations(&screen->study);
    find_evidence(screen);
}

static void regroup(void *state, const atomic_bool *cancel)
{
    (void)cancel;
    struct sd_counters_screen *screen = state;
    sd_study_regroup(&screen->study);
    find_evidence(screen);
}

static void update(void *state)
{
    struct sd_counters_screen *screen = state;
    bool first = !screen->built;
    if (screen->generation == screen->tui->generation)
        return;
    screen->generation = screen->tui->generation;
    sd_tui_wait(screen->tui, "Grouping counters", build, screen);
    screen->panes.table[0] = screen->built ? &screen->table : NULL;
    if (!screen->built)
        return;
    size_t last = screen->study.workloads.count - 1;
    screen->workload = first && screen->study.two_sided ? last : SD_MIN(screen->workload, last);
    show_page(screen, screen->page);
}

static void set_cut(struct sd_counters_screen *screen, double cut)
{
    screen->study.rules.cut = SD_CLAMP(round(cut * 100) / 100, 0, 1);
    sd_tui_wait(screen->tui, "Grouping counters", regroup, screen);
    show_page(screen, screen->page);
}

static void move_cut(struct sd_press press)
{
    struct sd_counters_screen *screen = press.state;
    double cut = screen->study.rules.cut, step = cut + press.argument * 0.001 < 0.2 ? 0.01 : 0.05;
    set_cut(screen, cut + press.argument * step);
}

static bool mouse(void *state, struct sd_mouse mouse)
{
    struct sd_counters_screen *screen = state;
    if (!screen->built || screen->page != SD_PAGE_DENDROGRAM || mouse.action != SD_PRESS ||
        mouse.x < screen->axis.x || !sd_area_holds(screen->table.area, mouse.x, mouse.y))
        return false;
    set_cut(screen, sd_counters_height_at(&screen->axis, mouse.x));
    return true;
}

static void next_page(struct sd_press press)
{
    struct sd_counters_screen *screen = press.state;
    show_page(screen, (screen->page + 1) % SD_COUNTER_PAGES);
}

static void open_counter(struct sd_press press)
{
    struct sd_counters_screen *screen = press.state;
    show_page(screen, screen->page == SD_PAGE_DENDROGRAM ? SD_PAGE_HEAT_MAP : SD_PAGE_DENDROGRAM);
}

static void next_workload(struct sd_press press)
{
    struct sd_counters_screen *screen = press.state;
    screen->workload = (screen->workload + 1) % screen->study.workloads.count;
    show_page(screen, screen->page);
}

static void export(struct sd_press press)
{
    static const char *const forms[] = {"Their names, for record --counters=FILE",
                                        "Their samples, as CSV"};
    /* Nothing tells either form from a file of the user's own, so they replace none. */
    static const struct sd_file_kind unmarked = {0};
    struct sd_counters_screen *screen = press.state;
    uint32_t form =
        sd_tui_pick(press.tui, "Export the representatives", forms, SD_LENGTH(forms), 0);
    SD_SCOPED char *path =
        form == SD_NONE
            ? NULL
            : sd_tui_ask_path(press.tui, "Write to", form ? "reduced.csv" : "selection.txt");
    struct sd_atomic_file file;
    struct sd_error err = {0};
    if (!path)
        return;
    bool opened = sd_atomic_open(&file, path, &unmarked, &err);
    if (opened && file.out == stdout) {
        sd_atomic_abandon(&file);
        opened = sd_fail(&err, "%s is the screen; name a file", path);
    }
    if (opened)
        (form ? sd_write_reduced_table : sd_write_selection)(file.out, &screen->study);
    if (opened && sd_atomic_commit(&file, &err))
        sd_tui_say(press.tui, "Wrote %zu counters to %s", screen->study.groups.count, path);
    else
        sd_tui_complain(press.tui, &err);
}

static bool is_built(struct sd_press press)
{
    return ((struct sd_counters_screen *)press.state)->built;
}

static bool has_workloads(struct sd_press press)
{
    return is_built(press) && ((struct sd_counters_screen *)press.state)->study.workloads.count > 1;
}

static void describe(void *state, sd_settings *flags)
{
    struct sd_counters_screen *screen = state;
    if (screen->tui->comparison->grouping == SD_TWO_INPUTS)
        sd_settings_add(flags, "compare", "");
    if (screen->page == SD_PAGE_DROPPED)
        sd_settings_add(flags, "list", "");
    sd_settings_add(flags, "cut", sd_label_of("%g", screen->study.rules.cut).text);
}

static void identify(void *state, sd_buffer *out)
{
    struct sd_counters_screen *screen = state;
    uint32_t counter = sd_table_row(&screen->table);
    if (screen->built && counter != SD_NONE)
        sd_append_text(out, sd_counter_name(&screen->study, counter));
}

static const struct sd_key keys[] = {
    {"counter-view", "d", "view",
     "Show the next of: what moved, groups, dendrogram, heat map, dropped", .run = next_page,
     .when = is_built},
    {"open", "Enter", NULL, "Show the counter in the dendrogram, and from there in the heat map",
     .run = open_counter, .when = is_built},
    {"cut-lower", "- Left h", "tighter", "Lower the cut, for more and tighter groups",
     .run = move_cut, .argument = -1, .when = is_built},
    {"cut-higher", "+ Right l", "looser", "Raise the cut, for fewer groups", .run = move_cut,
     .argument = 1, .when = is_built},
    {"workload", "Tab", "workload", "Show the next workload's samples", .run = next_workload,
     .when = has_workloads},
    {"export-counters", "E", "export", "Write the representatives' names or samples to a file",
     .run = export, .when = is_built},
    {0},
};

static const struct sd_term terms[] = {
    {"Cut",
     "The largest distance, 1 - |r|, within a group. A click in the dendrogram moves it too."},
    {"Representative",
     "The member nearest to the others, marked *. Recording it stands for the group."},
    {"Heat map", "|r| of each pair. Its columns are the rows again, in the same order."},
    {"Latency r", "The correlation with the latency of the requests in each sample's interval."},
    {"R2", "The share of a counter's variance that its representative predicts, on later samples."},
    {0},
};

const struct sd_view sd_counters_view = {
    .name = "counters",
    .title = "Counters",
    .summary = "System counters in groups that move together, and those that go with the slowdown.",
    .shortcut = 14,
    .keys = keys,
    .terms = terms,
    .follows_selection = true,
    .command = "counters",
    .reads = holds_counters,
    SD_STATE(struct sd_counters_screen),
    .open = open_screen,
    .close = close_screen,
    .draw = sd_counters_draw,
    .update = update,
    .mouse = mouse,
    .describe = describe,
    .identify = identify,
};
