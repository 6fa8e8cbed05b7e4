/* Going from screen to screen, and passing input on. */
#include "tui/shell/shell.h"
#include "tui/widgets/tree.h"
#include <string.h>

#define SD_VIEW(name) extern const struct sd_view sd_##name##_view;
#include "tui/shell/views.def"
#undef SD_VIEW

const struct sd_view *const sd_views[] = {
#define SD_VIEW(name) &sd_##name##_view,
#include "tui/shell/views.def"
    NULL};

static struct sd_screen *find_screen(const struct sd_tui *tui, const char *name)
{
    SD_EACH (screen, tui->shell->screens)
        if (screen->available && strcmp(screen->view->name, name) == 0)
            return screen;
    return NULL;
}

bool sd_tui_can_show(const struct sd_tui *tui, const char *name)
{
    return find_screen(tui, name) != NULL;
}

void sd_shell_switch_to(struct sd_tui *tui, struct sd_screen *screen)
{
    tui->shell->current = screen;
    tui->shell->due[SD_CHORE_SCREEN] = false;
    screen->seen = 0;
}

bool sd_tui_show(struct sd_tui *tui, const char *name)
{
    struct sd_shell *shell = tui->shell;
    struct sd_screen *screen = find_screen(tui, name);
    if (!screen)
        return false;
    if (shell->current && shell->current != screen)
        SD_PUSH(shell->trail, shell->current);
    sd_shell_switch_to(tui, screen);
    return true;
}

void sd_tui_say(struct sd_tui *tui, const char *format, ...)
{
    char *text = SD_FORMATTED(format);
    free(tui->shell->message);
    tui->shell->message = text;
    tui->shell->message_is_error = false;
}

void sd_tui_complain(struct sd_tui *tui, const struct sd_error *err)
{
    free(tui->shell->message);
    tui->shell->message = sd_error_text(err);
    tui->shell->message_is_error = true;
}

void sd_shell_renew_diff(struct sd_tui *tui)
{
    tui->shell->due[SD_CHORE_DIFF] = true;
    tui->shell->stopped = false;
}

bool sd_tui_reselect(struct sd_tui *tui)
{
    struct sd_error err = {0};
    tui->generation++;
    sd_shell_renew_diff(tui);
    tui->shell->fetched_node = SD_NONE;
    sd_shell_renew_why(tui);
    if (!sd_comparison_select(tui->comparison, &err)) {
        sd_tui_complain(tui, &err);
        return false;
    }
    const struct sd_spans *spans = &tui->comparison->incident[tui->side]->spans;
    if (tui->span != SD_NONE &&
        tui->comparison->selection[tui->side].excluded[sd_span_request(spans, tui->span)])
        tui->span = SD_NONE;
    return true;
}

void sd_step_pane(struct sd_press press)
{
    sd_panes_step(press.tui->shell->current->panes, press.argument);
}

void sd_go_to(struct sd_press press)
{
    sd_tui_show(press.tui, press.screen);
}

bool sd_can_go_to(struct sd_press press)
{
    return sd_tui_can_show(press.tui, press.screen);
}

void sd_switch_side(struct sd_press press)
{
    struct sd_tui *tui = press.tui;
    tui->side = tui->side == SD_A ? SD_B : SD_A;
    tui->span = SD_NONE; /* it was a row of the other incident */
    tui->generation++;
}

bool sd_has_other_side(struct sd_press press)
{
    const struct sd_view *view = press.tui->shell->current->view;
    struct sd_incident *const *incident = press.tui->comparison->incident;
    return incident[SD_A] != incident[SD_B] && view->reads(incident[SD_A]) &&
           view->reads(incident[SD_B]);
}

static struct sd_table *focused_table(const struct sd_screen *screen)
{
    return screen->state ? screen->panes->table[screen->panes->focus] : NULL;
}

static struct sd_icicle *focused_icicle(const struct sd_screen *screen)
{
    return screen->state && screen->panes->focus == SD_ICICLE_PANE ? screen->panes->icicle : NULL;
}

static void add_layer(struct sd_key_layers *layers, const char *title, const struct sd_key *keys,
                      void *state)
{
    if (keys && state)
        layers->at[layers->count++] = (struct sd_key_layer){title, keys, state};
}

void sd_shell_key_layers(const struct sd_tui *tui, struct sd_screen *screen,
                         struct sd_key_layers *layers)
{
    struct sd_shell *shell = tui->shell;
    *layers = (struct sd_key_layers){.tui = (struct sd_tui *)tui};
    add_layer(layers, "This screen", screen->view->keys, screen->state);
    add_layer(layers, "In an icicle", sd_icicle_keys, focused_icicle(screen));
    struct sd_table *table = focused_table(screen);
    add_layer(layers, "In a tree", sd_tree_keys, table && table->is_tree ? table : NULL);
    add_layer(layers, "In a list", sd_table_keys, table);
    if (screen->view->compares_spans)
        add_layer(layers, "The comparison", sd_comparison_keys, tui->comparison);
    add_layer(layers, "Everywhere", screen == shell->dialogue ? sd_dialogue_keys : sd_general_keys,
              shell);
}

static struct sd_screen *front_screen(const struct sd_tui *tui)
{
    return tui->shell->dialogue ? tui->shell->dialogue : tui->shell->current;
}

struct sd_key_name sd_tui_key(const struct sd_tui *tui, const char *action)
{
    struct sd_key_layers layers;
    struct sd_key_name name = {""};
    sd_shell_key_layers(tui, front_screen(tui), &layers);
    for (size_t i = 0; i < layers.count; i++)
        for (const struct sd_key *row = layers.at[i].keys; !*name.text && row->action; row++)
            if (strcmp(row->action, action) == 0)
                name = sd_live_key(&layers, row);
    return name;
}

struct sd_input sd_shell_read(struct sd_tui *tui, int milliseconds)
{
    struct sd_shell *shell = tui->shell;
    struct sd_input input;
    if (shell->typed_ahead.count) {
        input = shell->typed_ahead.at[0];
        memmove(shell->typed_ahead.at, shell->typed_ahead.at + 1,
                --shell->typed_ahead.count * sizeof input);
        return input;
    }
    input = sd_terminal_read(milliseconds);
    shell->leaving |= input.kind == SD_INPUT_HANG_UP;
    return input;
}

static void press_key(struct sd_tui *tui, const char *name)
{
    struct sd_key_layers layers;
    struct sd_press press;
    sd_shell_key_layers(tui, front_screen(tui), &layers);
    const struct sd_key *row = sd_find_key(&layers, name, &press);
    if (row && (!sd_shell_is_too_small() || strcmp(row->action, "quit") == 0))
        row->run(press);
    else if (!row && tui->shell->dialogue)
        sd_tui_say(tui, "%s does nothing here; %s closes this.", name,
                   sd_tui_key(tui, "close").text);
    else if (!row)
        sd_tui_say(tui, "%s does nothing here; %s lists the keys.", name,
                   sd_nth_key(sd_shell_keys_of(tui, "help"), 0).text);
}

static bool click_chrome(struct sd_tui *tui, struct sd_mouse mouse)
{
    SD_EACH (spot, tui->shell->hot_spots) {
        if (mouse.action != SD_PRESS || !sd_area_holds(spot->area, mouse.x, mouse.y))
            continue;
        struct sd_hot_spot hit = *spot; /* a dialogue would draw the spots anew */
        if (hit.screen) {
            tui->shell->trail.count = 0;
            sd_shell_switch_to(tui, hit.screen);
        } else {
            press_key(tui, hit.key.text);
        }
        return true;
    }
    return false;
}

static void use_mouse(struct sd_tui *tui, struct sd_screen *screen, struct sd_mouse mouse)
{
    if (click_chrome(tui, mouse) ||
        (screen->view->mouse && screen->view->mouse(screen->state, mouse)))
        return;
    sd_panes_follow_mouse(screen->panes, mouse);
    struct sd_icicle *icicle = focused_icicle(screen);
    struct sd_table *table = focused_table(screen);
    if (icicle ? sd_icicle_mouse(icicle, mouse) : table && sd_table_mouse(table, mouse))
        press_key(tui, "Enter");
}

void sd_shell_handle(struct sd_tui *tui, struct sd_input input)
{
    struct sd_screen *screen = front_screen(tui);
    uint64_t generation = tui->generation;
    if (input.kind != SD_INPUT_KEY && input.kind != SD_INPUT_MOUSE)
        return;
    tui->shell->cursor_placed = true;
    if (input.kind == SD_INPUT_KEY || input.mouse.action != SD_RELEASE) {
        free(tui->shell->message);
        tui->shell->message = NULL;
    }
    if (input.kind == SD_INPUT_KEY)
        press_key(tui, input.key);
    else if (!sd_shell_is_too_small())
        use_mouse(tui, screen, input.mouse);
    if (screen == front_screen(tui) && generation == tui->generation && screen->view->moved)
        screen->view->moved(screen->state);
}
