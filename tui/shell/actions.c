/* The keys that work on every screen. */
#include "core/base/text.h"
#include "tui/screens/spans.h"
#include "tui/shell/shell.h"
#include "tui/widgets/page.h"
#include <string.h>

static void show_help(struct sd_press press)
{
    sd_shell_help(press.tui);
}

static void quit(struct sd_press press)
{
    press.tui->shell->leaving = true;
}

static bool can_go_back(struct sd_press press)
{
    const struct sd_shell *shell = press.state;
    return shell->trail.count || shell->current != shell->home;
}

static void go_back(struct sd_press press)
{
    struct sd_shell *shell = press.state;
    sd_shell_switch_to(press.tui,
                       shell->trail.count ? shell->trail.at[--shell->trail.count] : shell->home);
}

static void go_to_numbered(struct sd_press press)
{
    struct sd_shell *shell = press.state;
    SD_EACH (screen, shell->screens) {
        if (screen->view->shortcut != press.nth + 1)
            continue;
        if (!screen->available) {
            sd_tui_say(press.tui, "There is no %s screen for these inputs.", screen->view->title);
            return;
        }
        shell->trail.count = 0;
        sd_shell_switch_to(press.tui, screen);
    }
}

const char *sd_shell_keys_of(const struct sd_tui *tui, const char *action)
{
    const struct sd_key *row = sd_general_keys;
    while (strcmp(row->action, action) != 0)
        row++;
    return sd_bound_keys(tui->settings, row);
}

/* It takes the pattern all the same, whose letters would otherwise run as keys. */
static void search_nothing(struct sd_press press)
{
    if (sd_tui_ask_search(press.tui))
        sd_tui_say(press.tui, "There is nothing to search here.");
}

static void step_screen(struct sd_press press)
{
    struct sd_shell *shell = press.state;
    size_t count = shell->screens.count, place = (size_t)(shell->current - shell->screens.at);
    do
        place = (place + (press.argument > 0 ? 1 : count - 1)) % count;
    while (!shell->screens.at[place].available || shell->screens.at[place].view->untabbed);
    shell->trail.count = 0;
    sd_shell_switch_to(press.tui, &shell->screens.at[place]);
}

static bool has_comparison(struct sd_press press)
{
    return press.tui->comparison != NULL;
}

static void show_warnings(struct sd_press press)
{
    const sd_notes *warnings = &press.tui->comparison->warnings;
    SD_SCOPED_BY(sd_page_free) struct sd_page page = {0};
    if (!warnings->count) {
        sd_tui_say(press.tui, "There are no warnings.");
        return;
    }
    for (size_t i = 0; i < warnings->count; i++)
        sd_page_add(&page, 2, "!", SD_PLAIN, warnings->at[i]);
    sd_tui_show_page(press.tui, "Warnings", &page);
}

static bool has_command(struct sd_press press)
{
    return ((struct sd_shell *)press.state)->current->view->command && !press.tui->live;
}

static void show_command(struct sd_press press)
{
    struct sd_shell *shell = press.state;
    SD_SCOPED_BY(sd_page_free) struct sd_page page = {0};
    free(shell->last_command);
    shell->last_command = sd_shell_command(press.tui);
    sd_terminal_copy(shell->last_command);
    sd_page_add(&page, 0, "", SD_BOLD, shell->last_command);
    sd_page_add(&page, 0, "", SD_DIM,
                "\nIt was sent to the clipboard, and will be printed when you quit. To come back "
                "to this very place:\n ");
    SD_SCOPED char *again = sd_shell_reopening_command(press.tui);
    sd_page_add(&page, 0, "", SD_PLAIN, again);
    sd_tui_show_page(press.tui, "The command for this screen", &page);
}

static bool can_save(struct sd_press press)
{
    return press.tui->comparison && press.tui->shell->setup->save;
}

static void save_comparison(struct sd_press press)
{
    struct sd_tui *tui = press.tui;
    SD_SCOPED char *path = sd_tui_ask_path(tui, "Save as", "comparison.spandiff");
    SD_SCOPED_BY(sd_settings_free) sd_settings view = {0};
    struct sd_error err = {0};
    if (path && *path && strcmp(path, "-") != 0) {
        sd_shell_describe(tui, &view);
        if (tui->shell->setup->save(tui->shell->setup->save_context, &view, path, &err))
            sd_tui_say(tui, "Saved; 'spandiff %s' opens it again.", path);
        else
            sd_tui_complain(tui, &err);
    }
}

static bool can_record_again(struct sd_press press)
{
    const struct sd_live *live = press.tui->live;
    return live && live->record_again && !live->recording;
}

static void record_again(struct sd_press press)
{
    press.tui->live->record_again(press.tui->live);
    press.tui->live->poll(press.tui->live);
    sd_tui_show(press.tui, "live");
}

static void copy_id(struct sd_press press)
{
    const struct sd_screen *screen = ((struct sd_shell *)press.state)->current;
    SD_SCOPED sd_buffer id = {0}, safe = {0};
    if (screen->view->identify)
        screen->view->identify(screen->state, &id);
    else if (screen->view->compares_spans)
        sd_identify_request(press.tui, &id);
    if (id.count) {
        sd_append_safe(&safe, id.at, id.count); /* it may well be pasted into a shell */
        sd_terminal_copy(sd_buffer_text(&safe));
        sd_tui_say(press.tui, "Copied %s", safe.at);
    } else {
        sd_tui_say(press.tui, "There is nothing to copy here.");
    }
}

static void toggle_mouse(struct sd_press press)
{
    sd_terminal_use_mouse(!sd_terminal_has_mouse());
    sd_tui_say(press.tui, sd_terminal_has_mouse() ? "The mouse is on."
                                                  : "The mouse is off: it selects text again.");
}

static void repaint(struct sd_press press)
{
    (void)press;
    sd_terminal_repaint();
}

static void resume(struct sd_press press)
{
    ((struct sd_shell *)press.state)->stopped = false;
}

const struct sd_key sd_general_keys[] = {
    {"help", "? F1", "help", "Show this help", .run = show_help},
    {"back", "q Esc", "back", "Go back to the screen before", .run = go_back, .when = can_go_back},
    {"leave", "q", "quit", "Quit, from the first screen", .run = quit},
    {"record-again", "O F5", "record again", "In spandiff live: record once more, as B",
     .run = record_again, .when = can_record_again},
    {"quit", "Q", NULL, "Quit at once", .run = quit},
    {"next-screen", "]", NULL, "Go to the next screen", .run = step_screen, .argument = 1},
    {"previous-screen", "[", NULL, "Go to the screen on the left", .run = step_screen,
     .argument = -1},
    {"screens", "1 2 3 4 5 6 7 8 9 0 P Y K U J", NULL,
     "Go to Select, Icicle, Table, Span, Request, Events, Why, Timeline, Logs, Ask, Profile, Heap, "
     "Locks, Counters or Watch",
     .run = go_to_numbered},
    {"search", "/", NULL, "Search, on a screen with names or rows", .run = search_nothing},
    {"warnings", "!", NULL, "Show what was wrong with the inputs", .run = show_warnings,
     .when = has_comparison},
    {"command", "p", NULL, "Show and copy the command that prints this screen", .run = show_command,
     .when = has_command},
    {"save", "W", NULL, "Save the inputs, choices and cursor, to open later",
     .run = save_comparison, .when = can_save},
    {"copy", "y", NULL, "Copy the id or name under the cursor, also over SSH", .run = copy_id},
    {"mouse", "M F2", NULL, "Turn the mouse off or on", .run = toggle_mouse},
    {"redraw", "Ctrl-L", NULL, "Draw the screen again", .run = repaint},
    {"resume", "Ctrl-R", NULL, "Resume work that Esc stopped", .run = resume},
    {0},
};
