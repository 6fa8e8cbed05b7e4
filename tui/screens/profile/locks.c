/* The Locks screen: cycles and races, the locks, and the holders of the one under the cursor. */
#include "report/results/locks.h"
#include "tui/screens/profile/common.h"

enum { FINDINGS, LOCKS, HOLDERS, PANES };

struct screen {
    struct sd_tui *tui;
    const struct sd_profiles *profiles;
    struct sd_page findings;
    struct sd_table locks, holders;
    struct sd_panes panes;
    sd_rows ranked_holders;
    uint32_t lock; /* whose holders are listed */
};

static bool has_locks(const struct sd_incident *incident)
{
    return sd_locks_of(incident);
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_page_free(&screen->findings);
    sd_table_free(&screen->locks);
    sd_table_free(&screen->holders);
    SD_FREE(screen->ranked_holders);
}

static void list_holders(struct screen *screen)
{
    SD_SCOPED sd_rows rows = {0};
    screen->lock = sd_table_row(&screen->locks);
    SD_EACH (row, screen->ranked_holders)
        if (screen->profiles->locks->holders.at[*row].lock == screen->lock)
            SD_PUSH(rows, *row);
    sd_table_show(&screen->holders, sd_holder_listing(screen->profiles, &rows));
    screen->holders.cursor = 0;
}

static void moved(void *state)
{
    struct screen *screen = state;
    if (screen->lock != sd_table_row(&screen->locks))
        list_holders(screen);
}

static void update(void *state)
{
    struct screen *screen = state;
    const struct sd_profiles *profiles =
        screen->tui->comparison->incident[screen->tui->side]->profiles;
    SD_SCOPED sd_findings findings = {0};
    SD_SCOPED sd_rows rows = {0};
    if (profiles == screen->profiles)
        return;
    screen->profiles = profiles;
    sd_lock_findings(profiles, SIZE_MAX, &findings);
    sd_page_of_findings(&screen->findings, &findings);
    sd_rank_locks(profiles->locks, &rows);
    sd_rank_holders(profiles->locks, &screen->ranked_holders);
    sd_table_show(&screen->locks, sd_lock_listing(profiles, &rows));
    list_holders(screen);
    screen->panes = (struct sd_panes){{findings.count ? &screen->findings.table : NULL,
                                       rows.count ? &screen->locks : NULL,
                                       rows.count ? &screen->holders : NULL},
                                      .focus = LOCKS};
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    const struct sd_locks *locks = screen->profiles->locks;
    SD_SCOPED char *summary = sd_locks_summary(locks);
    struct sd_pen pen = sd_next_line(&area);
    sd_put(&pen, SD_PLAIN, "%s%s", sd_side_prefix(screen->tui), summary);
    int paragraphs = (int)SD_MIN(screen->findings.paragraphs.count, INT16_MAX);
    int wanted[PANES] = {paragraphs ? 2 * paragraphs + 1 : 0}, given[PANES];
    if (locks->locks.count) {
        wanted[LOCKS] = 2 + (int)SD_MIN(locks->locks.count, INT16_MAX);
        wanted[HOLDERS] = area.height;
    }
    sd_share_lines(area.height, wanted, given, PANES);
    struct sd_area top = sd_cut_top(&area, given[FINDINGS]);
    sd_draw_rule(&top, screen->panes.focus == FINDINGS, "Cycles and races");
    sd_page_draw(&screen->findings, top);
    if (!locks->locks.count)
        return;
    sd_draw_pane(&screen->panes, LOCKS, sd_cut_top(&area, given[LOCKS]), "Locks");
    SD_SCOPED char *title = sd_format("Holders of %s", sd_text(locks->locks.at[screen->lock].name));
    sd_draw_pane(&screen->panes, HOLDERS, area, title);
}

static void identify(void *state, sd_buffer *out)
{
    const struct screen *screen = state;
    if (screen->lock != SD_NONE)
        sd_append_text(out, sd_text(screen->profiles->locks->locks.at[screen->lock].name));
}

static bool has_holder(struct sd_press press)
{
    const struct screen *screen = press.state;
    return screen->panes.focus == press.argument && screen->holders.rows.count;
}

static void go_to_holders(struct sd_press press)
{
    ((struct screen *)press.state)->panes.focus = HOLDERS;
}

static void show_path(struct sd_press press)
{
    const struct screen *screen = press.state;
    uint32_t row = sd_table_row(&screen->holders);
    sd_str path =
        sd_place_text(screen->profiles, screen->profiles->locks->holders.at[row].place, SIZE_MAX);
    sd_tui_page(press.tui, "The whole call path", sd_text(path));
}

static const struct sd_key keys[] = {
    {"open", "Enter", "holders", "On a lock: go down to its holders", .run = go_to_holders,
     .argument = LOCKS, .when = has_holder},
    {"open", "Enter", "path", "On a holder: show the whole call path", .run = show_path,
     .argument = HOLDERS, .when = has_holder},
    SD_PANE_KEYS(sd_step_pane),
    {"side", "s", "A/B", "Show the other side", .run = sd_switch_side, .when = sd_has_other_side},
    {0},
};

static const struct sd_term terms[] = {
    {"Contended", "Requests during which another thread held the lock. Only these count as waits."},
    {"Others waited", "How long other threads waited while this one held the lock."},
    {"Possible deadlock", "Locks were taken in an order that leads back to the first."},
    {"Race", "A variable was shared and written, and no one lock was held at every access."},
    {0},
};

const struct sd_view sd_locks_view = {
    .name = "locks",
    .title = "Locks",
    .summary = "Who waits for whose lock, cycles in lock order, and races.",
    .shortcut = 13,
    .keys = keys,
    .terms = terms,
    .command = "locks",
    .one_side = true,
    .reads = has_locks,
    SD_STATE(struct screen),
    .close = close_screen,
    .draw = draw,
    .update = update,
    .moved = moved,
    .identify = identify,
};
