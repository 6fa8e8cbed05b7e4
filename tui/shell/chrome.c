/* What surrounds every screen: the tabs and the bottom line. */
#include "core/base/text.h"
#include "tui/shell/shell.h"
#include <string.h>

enum { LEAST_WIDTH = 30, LEAST_HEIGHT = 8, MOST_MESSAGE_LINES = 4 };

static struct sd_area whole_terminal(void)
{
    return (struct sd_area){0, 0, sd_terminal_width(), sd_terminal_height()};
}

bool sd_shell_is_too_small(void)
{
    return sd_terminal_width() < LEAST_WIDTH || sd_terminal_height() < LEAST_HEIGHT;
}

struct sd_pen sd_shell_bottom_line(void)
{
    struct sd_area area = whole_terminal();
    struct sd_pen whole = {0, area.height - 1, area.width, false};
    sd_pad(&whole, SD_PLAIN);
    return sd_pen_at(area, area.height - 1);
}

static void add_hot_spot(struct sd_shell *shell, int from, const struct sd_pen *pen,
                         struct sd_screen *screen, struct sd_key_name key)
{
    SD_PUSH(shell->hot_spots, (struct sd_hot_spot){{from, pen->y, pen->x - from, 1}, screen, key});
}

/* As the tabs crowd they move closer, and then the titles of the others are cut. */
struct tab_style {
    int gap, space, letters; /* between tabs, after a key, and of a title */
};

static struct sd_label tab_key(const struct sd_tui *tui, const struct sd_screen *screen, int space)
{
    struct sd_key_name key =
        sd_nth_key(sd_shell_keys_of(tui, "screens"), screen->view->shortcut - 1);
    return sd_label_of("%s%*s", key.text, *key.text ? space : 0, "");
}

static struct sd_label tab_title(const struct sd_tui *tui, const struct sd_screen *screen,
                                 int letters)
{
    return sd_label_of("%.*s", screen == tui->shell->current ? INT16_MAX : letters,
                       screen->view->title);
}

static bool has_tab(const struct sd_shell *shell, const struct sd_screen *screen)
{
    return screen->available && (!screen->view->untabbed || screen == shell->current);
}

static int bar_width(const struct sd_tui *tui, struct tab_style style)
{
    int width = -style.gap;
    SD_EACH (screen, tui->shell->screens)
        if (has_tab(tui->shell, screen))
            width += sd_text_width(tab_key(tui, screen, style.space).text) + style.gap +
                     sd_text_width(tab_title(tui, screen, style.letters).text);
    return width;
}

static struct tab_style fit_tabs(const struct sd_tui *tui, int room)
{
    enum { LONGEST_TITLE = 10 };
    struct tab_style style = {2, 1, LONGEST_TITLE};
    style.gap -= bar_width(tui, style) > room;
    style.space -= bar_width(tui, style) > room;
    while (style.letters && bar_width(tui, style) > room)
        style.letters--;
    return style;
}

static void draw_tabs(struct sd_tui *tui, struct sd_pen *pen)
{
    struct tab_style style = fit_tabs(tui, sd_pen_room(pen));
    SD_EACH (screen, tui->shell->screens) {
        if (!has_tab(tui->shell, screen))
            continue;
        struct sd_label key = tab_key(tui, screen, style.space);
        struct sd_label title = tab_title(tui, screen, style.letters);
        int from = pen->x;
        if (screen == tui->shell->current) {
            struct sd_pen lit = {from - 1, pen->y, pen->end + 1, false};
            sd_put(&lit, SD_ACCENT | SD_REVERSE, " %s%s ", key.text, title.text);
            pen->x = lit.x - 1;
        } else {
            sd_put_text(pen, SD_ACCENT, key.text);
            sd_put_text(pen, SD_PLAIN, title.text);
        }
        add_hot_spot(tui->shell, from, pen, screen, (struct sd_key_name){""});
        sd_pen_take(pen, style.gap);
    }
    pen->x -= style.gap - 1;
}

/* Returns false if there is no room for it. */
static bool put_metric(const struct sd_tui *tui, struct sd_pen *pen)
{
    const char *metric = sd_metric_names[tui->comparison->metric];
    if (sd_pen_room(pen) <= (int)(strlen("by ") + strlen(metric)))
        return false;
    sd_put_right(pen, tui->comparison->metric == SD_DURATION ? SD_PLAIN : SD_ACCENT, "%s", metric);
    sd_put_right(pen, SD_DIM, " by ");
    return true;
}

static void draw_top_lines(struct sd_tui *tui, struct sd_area *area)
{
    struct sd_pen heading = sd_next_line(area);
    if (!tui->shell->dialogue) {
        struct sd_pen tabs = sd_next_line(area);
        draw_tabs(tui, &tabs);
        if (tui->shell->current->view->compares_spans && !put_metric(tui, &tabs) &&
            tui->comparison->metric != SD_DURATION)
            put_metric(tui, &heading);
    }
    sd_shell_draw_heading(tui, heading);
}

static void put_key_hints(const struct sd_key_layers *layers, const struct sd_key *rows,
                          struct sd_pen *pen, bool from_right)
{
    size_t count = 0;
    while (rows[count].action)
        count++;
    for (size_t i = 0; i < count; i++) {
        const struct sd_key *row = &rows[from_right ? count - 1 - i : i];
        struct sd_key_name key = row->bar ? sd_live_key(layers, row) : (struct sd_key_name){""};
        int width = *key.text ? sd_text_width(key.text) + 1 + sd_text_width(row->bar) : 0;
        if (!width || width > sd_pen_room(pen))
            continue;
        struct sd_pen hint = *pen;
        if (from_right) {
            hint.x = pen->end - width;
            pen->end = hint.x - 2;
        } else {
            pen->x += width + 2;
        }
        int from = hint.x;
        sd_put_text(&hint, SD_ACCENT, key.text);
        sd_put(&hint, SD_PLAIN, " %s", row->bar);
        add_hot_spot(layers->tui->shell, from, &hint, NULL, key);
    }
}

void sd_tui_put_hint(const struct sd_tui *tui, struct sd_pen *pen, const char *action,
                     const char *word)
{
    struct sd_key_name key = sd_tui_key(tui, action);
    int end = pen->end;
    if (!*key.text)
        return;
    sd_put_right(pen, SD_PLAIN, " %s", word);
    sd_put_right(pen, SD_ACCENT, " %s", key.text);
    SD_PUSH(tui->shell->hot_spots,
            (struct sd_hot_spot){{pen->end, pen->y, end - pen->end, 1}, NULL, key});
}

static void draw_bottom_line(struct sd_tui *tui, struct sd_screen *screen, struct sd_pen pen)
{
    struct sd_shell *shell = tui->shell;
    struct sd_key_layers layers;
    if (shell->message)
        return;
    if (shell->stopped && !shell->dialogue)
        sd_put(&pen, SD_WARNING, "Out of date: %s resumes  ", sd_tui_key(tui, "resume").text);
    sd_shell_key_layers(tui, screen, &layers);
    put_key_hints(&layers, layers.at[layers.count - 1].keys, &pen, true);
    for (size_t i = 0; i + 1 < layers.count; i++)
        put_key_hints(&layers, layers.at[i].keys, &pen, false);
}

/* In place of the key bar. A long one covers the end of the screen too, so that none is cut. */
static void draw_message(const struct sd_shell *shell)
{
    struct sd_area whole = whole_terminal();
    int lines = sd_paragraph_lines(shell->message, whole.width - 2);
    struct sd_area area = sd_cut_bottom(&whole, SD_MIN(lines, MOST_MESSAGE_LINES));
    for (int y = area.y; y < area.y + area.height; y++)
        sd_pad(&(struct sd_pen){0, y, area.width, false}, SD_PLAIN);
    sd_draw_paragraph(&area, shell->message_is_error ? SD_WARNING : SD_BOLD, shell->message);
}

void sd_shell_draw(struct sd_tui *tui)
{
    struct sd_shell *shell = tui->shell;
    struct sd_screen *screen = shell->dialogue ? shell->dialogue : shell->current;
    struct sd_area area = whole_terminal();
    sd_terminal_erase();
    shell->hot_spots.count = 0;
    if (sd_shell_is_too_small()) {
        sd_draw_paragraph(&area, SD_PLAIN, "Too small. Enlarge the terminal, or press Q.");
        return;
    }
    draw_top_lines(tui, &area);
    draw_bottom_line(tui, screen, sd_pen_at(sd_cut_bottom(&area, 1), 0));
    if (tui->live && tui->live->status) {
        struct sd_pen pen = sd_pen_at(sd_cut_bottom(&area, 1), 0);
        if (tui->live->fresh)
            sd_put_right(&pen, SD_MARKED, " newer data waits");
        sd_put_text(&pen, SD_BOLD, tui->live->status);
    }
    sd_panes_begin(screen->panes);
    screen->view->draw(screen->state, area);
    if (shell->message)
        draw_message(shell);
}
