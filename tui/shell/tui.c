/* Starting, the main loop, and stopping. */
#include "report/write/table.h"
#include "tui/screens/spans.h"
#include "tui/shell/shell.h"
#include "tui/widgets/names.h"
#include <string.h>

enum { LIVE_POLL_MS = 250 };

const struct sd_flag sd_tui_options[] = {
    {"screen", "NAME", "open on this screen: select, icicle, table, why and so on", 0},
    {"cursor", "PATTERN", "open with the cursor on this node: PARENT;NAME, or a pattern", 0},
    {"cursor-span", "ID", "open with this span chosen: a:TRACE:SPAN or b:TRACE:SPAN", 0},
    {"theme", "default|classic", "blue and orange, or green and red", 0},
    {"key", "ACTION=KEYS", "bind an action to other keys; may be repeated", 0},
    {"list-keys", NULL, "print every action with its keys, and stop", 0},
    {"no-mouse", NULL, "leave the mouse to the terminal, for selecting text", 0},
    {"no-why", NULL, "hide the Why screen and its headline, for teaching", 0},
    {0},
};

bool sd_tui_is_possible(void)
{
    return sd_terminal_is_usable();
}

static bool check_screen_name(const sd_settings *settings, struct sd_error *err)
{
    SD_SCOPED SD_VEC(const char *) names = {0};
    int choice;
    for (const struct sd_view *const *view = sd_views; *view; view++)
        SD_PUSH(names, (*view)->name);
    SD_PUSH(names, NULL);
    return sd_setting_choice(settings, "screen", names.at, &choice, err);
}

bool sd_tui_check_settings(const sd_settings *settings, struct sd_error *err)
{
    SD_SCOPED sd_key_lists lists = {0};
    int palette;
    sd_all_key_lists(&lists);
    return sd_check_bindings(settings, lists.at, lists.count, err) &&
           sd_setting_choice(settings, "theme", sd_palette_names, &palette, err) &&
           check_screen_name(settings, err);
}

static bool open_terminal(const struct sd_tui_setup *setup, struct sd_error *err)
{
    int palette = SD_PALETTE_DEFAULT;
    if (!sd_setting_choice(setup->settings, "theme", sd_palette_names, &palette, err) ||
        !sd_terminal_open((enum sd_palette)palette, setup->colour, err))
        return false;
    sd_terminal_use_mouse(!sd_setting(setup->settings, "no-mouse"));
    return true;
}

static void close_screens(struct sd_tui *tui, bool live_too)
{
    SD_EACH (screen, tui->shell->screens) {
        if (!screen->state || !(live_too || screen->view->reads))
            continue;
        if (screen->view->close)
            screen->view->close(screen->state);
        free(screen->state);
        screen->state = NULL;
    }
}

static void drop_comparison(struct sd_tui *tui)
{
    close_screens(tui, false);
    if (tui->comparison)
        sd_comparison_free(tui->comparison);
    tui->comparison = NULL;
    sd_learn_services(NULL);
    sd_shell_renew_why(tui);
}

static bool has_data(const struct sd_tui *tui, const struct sd_view *view)
{
    const struct sd_comparison *comparison = tui->comparison;
    if (view->is_offered && !view->is_offered(tui))
        return false;
    return !view->reads || (comparison && (view->reads(comparison->incident[SD_A]) ||
                                           view->reads(comparison->incident[SD_B])));
}

static void take_comparison(struct sd_tui *tui, struct sd_comparison *comparison)
{
    struct sd_shell *shell = tui->shell;
    drop_comparison(tui);
    tui->comparison = comparison;
    sd_learn_services(comparison ? &comparison->tree : NULL);
    shell->cursor_placed = false;
    tui->node = tui->span = shell->fetched_node = SD_NONE;
    tui->side = comparison && comparison->diff.one_sided ? SD_A : SD_B;
    tui->moment_ns = 0;
    tui->generation++;
    shell->due[SD_CHORE_DIFF] = shell->stopped = false;
    shell->current = NULL;
    shell->trail.count = 0;
    SD_EACH (screen, shell->screens) {
        screen->available = has_data(tui, screen->view);
        if (screen->available && !shell->current)
            sd_shell_switch_to(tui, screen);
    }
    sd_shell_renew_why(tui);
    sd_tui_show(tui, "icicle");
    shell->home = shell->current;
    shell->trail.count = 0;
}

static bool place_cursor(struct sd_tui *tui, const char *source, struct sd_error *err)
{
    tui->node = sd_comparison_find_path(tui->comparison, source);
    if (tui->node != SD_NONE)
        return true;
    struct sd_pattern *pattern = sd_pattern_new(source, true, err);
    if (!pattern)
        return false;
    SD_EACH (node, tui->comparison->diff.nodes) {
        SD_SCOPED char *name = sd_format("%s %s", sd_text(node->service), sd_text(node->name));
        if (tui->node == SD_NONE && sd_pattern_matches(pattern, name + !node->service))
            tui->node = node->tree_node;
    }
    sd_pattern_free(pattern);
    if (tui->node == SD_NONE)
        sd_tui_say(tui, "No node matches --cursor %s.", source);
    return true;
}

static void place_span(struct sd_tui *tui, const char *text)
{
    enum sd_side side = *text == 'a' ? SD_A : SD_B;
    const struct sd_spans *spans = &tui->comparison->incident[side]->spans;
    const char *last = strrchr(text, ':');
    uint64_t id = last ? strtoull(last + 1, NULL, 16) : 0;
    for (uint32_t row = 0; row < spans->count; row++) {
        if (spans->id[row] == id && !strcmp(sd_shell_span_text(tui, side, row).text, text)) {
            sd_choose_span(tui, side, row);
            return;
        }
    }
    sd_tui_say(tui, "No span is --cursor-span %s.", text);
}

static bool choose_first_screen(struct sd_tui *tui, struct sd_error *err)
{
    const char *name = sd_setting(tui->settings, "screen");
    const char *cursor = sd_setting(tui->settings, "cursor");
    if (!tui->shell->current)
        return sd_fail(err, "the inputs hold nothing that a screen can show");
    if (name && tui->comparison && !sd_tui_show(tui, name))
        return sd_fail(err, "--screen %s: the inputs hold nothing for that screen", name);
    tui->shell->home = tui->shell->current;
    tui->shell->trail.count = 0;
    if (!tui->comparison)
        return true;
    tui->shell->cursor_placed = cursor || sd_setting(tui->settings, "cursor-span");
    if (cursor && !place_cursor(tui, cursor, err))
        return false;
    if (sd_setting(tui->settings, "cursor-span"))
        place_span(tui, sd_setting(tui->settings, "cursor-span"));
    return true;
}

/* A new comparison waits while the user is following the evidence of the last one. */
static bool poll_live(struct sd_tui *tui)
{
    struct sd_live *live = tui->live;
    struct sd_shell *shell = tui->shell;
    bool changed = live->poll(live);
    shell->leaving |= live->ended;
    bool is_awaited = live->tally && !shell->current->view->reads;
    if (!live->fresh || (shell->trail.count && !is_awaited))
        return changed;
    const char *was = tui->comparison && !is_awaited ? shell->current->view->name : "why";
    take_comparison(tui, live->fresh);
    live->fresh = NULL;
    sd_tui_show(tui, was);
    shell->trail.count = 0;
    return true;
}

static struct sd_input await_input(struct sd_tui *tui)
{
    struct sd_shell *shell = tui->shell;
    enum sd_chore chore = sd_shell_next_chore(shell);
    if (chore != SD_CHORES)
        return sd_shell_do_chore(tui, chore);
    sd_terminal_flush();
    struct sd_input input;
    do
        input = sd_shell_read(tui, tui->live ? LIVE_POLL_MS : -1);
    while (input.kind == SD_INPUT_NONE && !(tui->live && poll_live(tui)) && !shell->leaving);
    return input;
}

static void prepare_screen(struct sd_tui *tui)
{
    struct sd_screen *screen = tui->shell->current;
    const struct sd_view *view = screen->view;
    if (!screen->state) {
        char *state = screen->state = sd_alloc(1, view->size);
        *(struct sd_tui **)(state + view->tui_offset) = tui;
        screen->panes = (struct sd_panes *)(state + view->panes_offset);
        if (view->open)
            view->open(state);
    }
    if (view->one_side && !view->reads(tui->comparison->incident[tui->side]))
        sd_switch_side((struct sd_press){.tui = tui});
    if (screen->seen != tui->generation && view->update)
        view->update(screen->state);
    screen->seen = tui->generation;
    tui->moment_ns = 0;
}

static void free_shell(struct sd_tui *tui)
{
    struct sd_shell *shell = tui->shell;
    close_screens(tui, true);
    drop_comparison(tui);
    sd_pattern_free(tui->search);
    SD_FREE(shell->screens);
    SD_FREE(shell->trail);
    SD_FREE(shell->hot_spots);
    SD_FREE(shell->typed_ahead);
    sd_notes_free(&shell->history);
    free(shell->first_choices);
    free(shell->message);
    free(shell->last_command);
}

/* Ranges, ticks and filters take time to set up, and must not be lost to one key. */
static void print_way_back(const struct sd_tui *tui)
{
    SD_SCOPED char *choices = sd_shell_choices_text(tui);
    if (tui->shell->was_regrouped || strcmp(choices, tui->shell->first_choices) != 0) {
        SD_SCOPED char *command = sd_shell_reopening_command(tui);
        sd_print(stdout, "To open this selection again:\n%s\n", command);
    }
}

bool sd_tui_run(const struct sd_tui_setup *setup, struct sd_error *err)
{
    struct sd_shell shell = {.setup = setup};
    struct sd_tui tui = {.settings = setup->settings,
                         .options = setup->options,
                         .live = setup->live,
                         .shell = &shell};
    for (const struct sd_view *const *view = sd_views; *view; view++)
        SD_PUSH(shell.screens, (struct sd_screen){.view = *view});
    take_comparison(&tui, setup->comparison);
    bool opened = sd_tui_check_settings(setup->settings, err) && choose_first_screen(&tui, err) &&
                  open_terminal(setup, err);
    if (opened && !tui.live)
        shell.first_choices = sd_shell_choices_text(&tui);
    while (opened && !shell.leaving) {
        prepare_screen(&tui);
        sd_shell_draw(&tui);
        sd_shell_handle(&tui, await_input(&tui));
        if (shell.regrouped) {
            take_comparison(&tui, shell.regrouped);
            shell.regrouped = NULL;
            shell.was_regrouped = true;
        }
    }
    if (opened)
        sd_terminal_close();
    if (shell.first_choices)
        print_way_back(&tui);
    if (shell.last_command)
        sd_print(stdout, "%s\n", shell.last_command);
    free_shell(&tui);
    return opened;
}

uint32_t sd_tui_choose(const struct sd_tui_setup *setup, const char *title,
                       const char *const *items, size_t count)
{
    struct sd_shell shell = {.setup = setup};
    struct sd_tui tui = {.settings = setup->settings, .options = setup->options, .shell = &shell};
    struct sd_error err = {0};
    if (!open_terminal(setup, &err))
        return SD_NONE;
    uint32_t choice = sd_tui_pick(&tui, title, items, count, 0);
    sd_terminal_close();
    free_shell(&tui);
    return choice;
}
