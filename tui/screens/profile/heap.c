/* The Heap screen: bytes by call path, as a tree and as a list, and the bad frees. */
#include "report/results/heap.h"
#include "core/profile/stacks.h"
#include "tui/screens/profile/common.h"
#include "tui/widgets/icicle.h"
#include "tui/widgets/panes.h"

enum { FEWEST_LIST_LINES = 5 };
enum pane { PATHS, BAD_FREES, TREE, PANES };

struct screen {
    struct sd_tui *tui;
    const struct sd_incident *incident;
    struct sd_heap_paths heap;
    struct sd_stacks stacks;
    enum sd_heap_figure figure;
    struct sd_icicle icicle;
    struct sd_table table;
    struct sd_page bad_frees;
    enum pane focus;
};

static bool has_data(const struct sd_tui *tui)
{
    return sd_either_side(tui, sd_has_heap);
}

static void *open_screen(struct sd_tui *tui)
{
    struct screen *screen = SD_NEW(struct screen, 1);
    screen->tui = tui;
    screen->table.empty = "Nothing was allocated.";
    sd_page_init(&screen->bad_frees);
    return screen;
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    SD_FREE(screen->heap.paths);
    sd_stacks_free(&screen->stacks);
    sd_icicle_free(&screen->icicle);
    sd_table_free(&screen->table);
    sd_page_free(&screen->bad_frees);
    free(screen);
}

/* That figure, or the next that the input has. */
static void show_figure(struct screen *screen, int figure)
{
    while (!screen->heap.events[figure % SD_HEAP_FIGURES])
        figure++;
    screen->figure = (enum sd_heap_figure)(figure % SD_HEAP_FIGURES);
    screen->stacks.group[SD_A] = (struct sd_stack_group){
        screen->incident, screen->heap.events[screen->figure], .time = SD_ANY_RANGE};
    sd_stacks_update(&screen->stacks);
    sd_icicle_set_diff(&screen->icicle, screen->tui, &screen->stacks.top_down);
    screen->table.sort_column = (int)screen->figure;
    screen->table.falling = true;
    sd_table_sort(&screen->table);
    screen->table.cursor = 0;
}

static void update(void *state)
{
    struct screen *screen = state;
    const struct sd_incident *incident = sd_side_in_view(screen->tui, sd_has_heap);
    struct sd_error impossible;
    sd_findings findings = {0};
    if (incident == screen->incident)
        return;
    screen->incident = incident;
    screen->focus = PATHS;
    SD_FREE(screen->heap.paths);
    sd_heap_paths_of(incident, &screen->heap, &impossible);
    sd_table_show(&screen->table, sd_heap_listing(&screen->heap));
    screen->table.columns[SD_LIVE].title = screen->heap.live_is_leaked ? "Leaked" : "Live";
    for (int figure = 0; figure < SD_HEAP_FIGURES; figure++)
        screen->table.columns[figure].hidden = !screen->heap.events[figure];
    show_figure(screen, (int)screen->figure);
    sd_bad_free_findings(&screen->heap, SIZE_MAX, &findings);
    sd_page_of_findings(&screen->bad_frees, &findings);
    SD_FREE(findings);
}

static void draw_tree(struct screen *screen, struct sd_area *area)
{
    static const char *const titles[SD_HEAP_FIGURES] = {"Bytes allocated", "Allocations",
                                                        "Bytes at the peak", "Bytes never freed",
                                                        "Blocks never freed"};
    bool focused = screen->focus == TREE;
    sd_draw_rule(area, focused, titles[screen->figure]);
    sd_icicle_draw(&screen->icicle, area,
                   focused ? area->height - FEWEST_LIST_LINES - SD_ICICLE_DETAIL_LINES
                           : area->height / 3);
    if (focused && screen->icicle.cursor != SD_NONE)
        sd_icicle_draw_detail(&screen->icicle, area);
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    SD_SCOPED char *summary = sd_heap_summary(&screen->heap);
    SD_SCOPED char *heading = sd_format("%s%s", sd_side_prefix(screen->tui), summary);
    sd_draw_paragraph(&area, SD_PLAIN, heading);
    draw_tree(screen, &area);
    size_t lines = screen->bad_frees.paragraphs.count;
    struct sd_area below =
        sd_cut_bottom(&area, lines ? (int)SD_MIN(lines + 1, (size_t)area.height / 2) : 0);
    struct sd_pen rule = sd_draw_rule(&area, screen->focus == PATHS, "By call path");
    screen->table.unfocused = screen->focus != PATHS;
    sd_table_draw(&screen->table, area);
    sd_table_put_place(&screen->table, &rule);
    sd_draw_rule(&below, screen->focus == BAD_FREES, "Bad frees");
    sd_page_draw(&screen->bad_frees, below);
}

static struct sd_table *table_of(void *state)
{
    struct screen *screen = state;
    return screen->focus == PATHS       ? &screen->table
           : screen->focus == BAD_FREES ? &screen->bad_frees.table
                                        : NULL;
}

static struct sd_icicle *icicle_of(void *state)
{
    struct screen *screen = state;
    return screen->focus == TREE ? &screen->icicle : NULL;
}

static bool follow_mouse(void *state, struct sd_mouse mouse)
{
    struct screen *screen = state;
    if (mouse.action != SD_PRESS)
        return false;
    screen->focus = mouse.y < screen->table.area.y - 1 ? TREE : PATHS;
    if (sd_area_holds(screen->bad_frees.table.area, mouse.x, mouse.y))
        screen->focus = BAD_FREES;
    return false;
}

static void describe(void *state, sd_settings *flags)
{
    const struct screen *screen = state;
    if (screen->figure != SD_ALLOCATED)
        sd_settings_add(flags, "by", sd_heap_figure_names[screen->figure]);
}

static void identify(void *state, sd_buffer *out)
{
    const struct screen *screen = state;
    uint32_t row = sd_table_row(&screen->table);
    if (row != SD_NONE)
        sd_append_text(out, sd_text(sd_place_text(screen->heap.profiles,
                                                  screen->heap.paths.at[row].place, SIZE_MAX)));
}

static void step_pane(struct sd_press press)
{
    struct screen *screen = press.state;
    do
        screen->focus = (enum pane)(((int)screen->focus + PANES + press.argument) % PANES);
    while (screen->focus == BAD_FREES && !screen->bad_frees.paragraphs.count);
}

static void next_figure(struct sd_press press)
{
    struct screen *screen = press.state;
    show_figure(screen, (int)screen->figure + 1);
}

static bool on_path(struct sd_press press)
{
    struct screen *screen = press.state;
    return screen->focus == PATHS && screen->table.rows.count;
}

static void show_path(struct sd_press press)
{
    SD_SCOPED sd_buffer path = {0};
    identify(press.state, &path);
    sd_tui_page(press.tui, "The whole call path", sd_buffer_text(&path));
}

static bool has_other_side(struct sd_press press)
{
    return sd_both_sides(press.tui, sd_has_heap);
}

static const struct sd_key keys[] = {
    {"open", "Enter", "path", "Show the whole call path", .run = show_path, .when = on_path},
    {"metric", "m", "metric", "Weigh by bytes allocated, calls, the peak, or what is live",
     .run = next_figure},
    SD_PANE_KEYS(step_pane),
    {"side", "s", "A/B", "Show the other side", .run = sd_turn_side, .when = has_other_side},
    {0},
};

static const struct sd_term terms[] = {
    {"At peak", "What the path held at the moment when its process held most."},
    {"Leaked", "Not freed when the process exited, whether or not it could still be reached."},
    {"Live", "Not freed by the end of the recording, which was not the process's exit."},
    {0},
};

const struct sd_view sd_heap_view = {
    .name = "heap",
    .title = "Heap",
    .summary = "Who allocates, what is never freed, and which frees are bad.",
    .position = 74,
    .shortcut = 12,
    .keys = keys,
    .terms = terms,
    .command = "heap",
    .one_side = true,
    .has_data = has_data,
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .table = table_of,
    .icicle = icicle_of,
    .mouse = follow_mouse,
    .describe = describe,
    .identify = identify,
};
