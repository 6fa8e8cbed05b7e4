/* What surrounds every screen: the tabs and the bottom line. */
#include "core/base/text.h"
#include "tui/shell.h"
#include <string.h>

enum { LEAST_WIDTH = 30, LEAST_HEIGHT = 8, NUMBERED_TABS = 10, FULL_PADDING = 2 };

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

/* As the tabs crowd, the others lose their padding and then the ends of their titles. */
struct tab_form {
    int padding;
    int letters;
};

static void append_tab(sd_buffer *out, const struct sd_screen *screen, int number, bool current,
                       struct tab_form form)
{
    int padding = current ? FULL_PADDING : form.padding;
    sd_append_text(out, padding == FULL_PADDING || number == 1 ? " " : "");
    if (number <= NUMBERED_TABS)
        sd_append_format(out, "%d%s", number % NUMBERED_TABS, padding ? " " : "");
    sd_append_format(out, "%.*s ", current ? INT16_MAX : form.letters, screen->view->title);
}

static int tabs_width(struct sd_shell *shell, struct tab_form form)
{
    sd_buffer text = {0};
    int number = 0;
    SD_EACH (screen, shell->screens)
        if (screen->available)
            append_tab(&text, screen, ++number, screen == shell->current, form);
    int width = (int)text.count + (form.padding < FULL_PADDING);
    SD_FREE(text);
    return width;
}

static void draw_tabs(struct sd_tui *tui, struct sd_pen *pen)
{
    struct sd_shell *shell = tui->shell;
    struct tab_form form = {FULL_PADDING, 12};
    pen->x--;
    while (form.padding && tabs_width(shell, form) > sd_pen_room(pen))
        form.padding--;
    while (form.letters > 1 && tabs_width(shell, form) > sd_pen_room(pen))
        form.letters--;
    int number = 0;
    SD_EACH (screen, shell->screens) {
        if (!screen->available)
            continue;
        sd_buffer tab = {0};
        int from = pen->x;
        append_tab(&tab, screen, ++number, screen == shell->current, form);
        const char *text = sd_buffer_text(&tab);
        if (screen == shell->current) {
            sd_put_text(pen, SD_ACCENT | SD_REVERSE, text);
            sd_pen_take(pen, form.padding < FULL_PADDING);
        } else {
            int digits = (int)strspn(text, " 0123456789");
            sd_put(pen, SD_ACCENT, "%.*s", digits, text);
            sd_put_text(pen, SD_PLAIN, text + digits);
        }
        add_hot_spot(shell, from, pen, screen, (struct sd_key_name){""});
        SD_FREE(tab);
    }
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

static void draw_bottom_line(struct sd_tui *tui, struct sd_screen *screen, struct sd_pen pen)
{
    struct sd_shell *shell = tui->shell;
    struct sd_key_layers layers;
    if (shell->message) {
        sd_put_text(&pen, shell->message_is_error ? SD_WARNING : SD_BOLD, shell->message);
        return;
    }
    if (shell->stopped && !shell->dialogue)
        sd_put(&pen, SD_WARNING, "Out of date: %s resumes  ", sd_tui_key(tui, "resume").text);
    sd_shell_key_layers(tui, screen, &layers);
    put_key_hints(&layers, layers.at[layers.count - 1].keys, &pen, true);
    for (size_t i = 0; i + 1 < layers.count; i++)
        put_key_hints(&layers, layers.at[i].keys, &pen, false);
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
    screen->view->draw(screen->state, area);
}
