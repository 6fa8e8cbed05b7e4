/* The Heap screen: bytes by call path, as a tree and as a list, and the bad frees. */
#include "report/results/heap.h"
#include "core/profile/stacks.h"
#include "tui/screens/profile/common.h"
#include "tui/widgets/icicle.h"

enum { FEWEST_LIST_LINES = 5 };
enum { PATHS, BAD_FREES };

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    const struct sd_incident *incident;
    struct sd_heap_paths heap;
    struct sd_stacks stacks;
    enum sd_heap_figure figure;
    struct sd_icicle icicle;
    struct sd_table table;
    struct sd_page bad_frees;
};

static void close_screen(void *state)
{
    struct screen *screen = state;
    SD_FREE(screen->heap.paths);
    sd_stacks_free(&screen->stacks);
    sd_icicle_free(&screen->icicle);
    sd_table_free(&screen->table);
    sd_page_free(&screen->bad_frees);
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
    const struct sd_incident *incident = screen->tui->comparison->incident[screen->tui->side];
    struct sd_error impossible;
    SD_SCOPED sd_findings findings = {0};
    if (incident == screen->incident)
        return;
    screen->incident = incident;
    screen->table.empty = "Nothing was allocated.";
    SD_FREE(screen->heap.paths);
    sd_heap_paths_of(incident, &screen->heap, &impossible);
    sd_table_show(&screen->table, sd_heap_listing(&screen->heap));
    screen->table.columns[SD_LIVE].title = screen->heap.live_is_leaked ? "Leaked" : "Live";
    for (int figure = 0; figure < SD_HEAP_FIGURES; figure++)
        screen->table.columns[figure].hidden = !screen->heap.events[figure];
    show_figure(screen, (int)screen->figure);
    sd_bad_free_findings(&screen->heap, SIZE_MAX, &findings);
    sd_page_of_findings(&screen->bad_frees, &findings);
    screen->panes = (struct sd_panes){
        {&screen->table, findings.count ? &screen->bad_frees.table : NULL}, &screen->icicle, PATHS};
}

static void draw_tree(struct screen *screen, struct sd_area *area)
{
    static const char *const titles[SD_HEAP_FIGURES] = {"Bytes allocated", "Allocations",
                                                        "Bytes at the peak", "Bytes never freed",
                                                        "Blocks never freed"};
    bool focused = screen->panes.focus == SD_ICICLE_PANE;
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
    sd_draw_pane(&screen->panes, PATHS, area, "By call path");
    sd_draw_rule(&below, screen->panes.focus == BAD_FREES, "Bad frees");
    sd_page_draw(&screen->bad_frees, below);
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

static void next_figure(struct sd_press press)
{
    struct screen *screen = press.state;
    show_figure(screen, (int)screen->figure + 1);
}

static bool on_path(struct sd_press press)
{
    struct screen *screen = press.state;
    return screen->panes.focus == PATHS && screen->table.rows.count;
}

static void show_path(struct sd_press press)
{
    SD_SCOPED sd_buffer path = {0};
    identify(press.state, &path);
    sd_tui_page(press.tui, "The whole call path", sd_buffer_text(&path));
}

static const struct sd_key keys[] = {
    {"open", "Enter", "path", "Show the whole call path", .run = show_path, .when = on_path},
    {"metric", "m", "metric", "Weigh by bytes allocated, calls, the peak, or what is live",
     .run = next_figure},
    SD_PANE_KEYS(sd_step_pane),
    {"side", "s", "A/B", "Show the other side", .run = sd_switch_side, .when = sd_has_other_side},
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
    .shortcut = 12,
    .keys = keys,
    .terms = terms,
    .command = "heap",
    .one_side = true,
    .reads = sd_has_heap,
    SD_STATE(struct screen),
    .close = close_screen,
    .draw = draw,
    .update = update,
    .describe = describe,
    .identify = identify,
};
