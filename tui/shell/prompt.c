/* The line editor, on the bottom line. */
#include "core/base/text.h"
#include "tui/shell/shell.h"
#include <string.h>

enum { LONGEST_LINE = 8192 };

struct line {
    sd_buffer text;
    size_t cursor; /* a byte offset */
};

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t character_before(const struct line *line, size_t at)
{
    while (at > 0 && continues_character(line->text.at[--at]))
        continue;
    return at;
}

static size_t character_after(const struct line *line, size_t at)
{
    while (at < line->text.count && ++at < line->text.count &&
           continues_character(line->text.at[at]))
        continue;
    return at;
}

static size_t word_before(const struct line *line)
{
    size_t at = line->cursor;
    while (at > 0 && line->text.at[at - 1] == ' ')
        at--;
    while (at > 0 && line->text.at[at - 1] != ' ')
        at--;
    return at;
}

static void replace(struct line *line, size_t from, size_t to, const char *with)
{
    sd_buffer text = {0};
    sd_append_format(&text, "%.*s%s", (int)from, sd_buffer_text(&line->text), with);
    line->cursor = text.count;
    sd_append_text(&text, line->text.at + to);
    SD_FREE(line->text);
    line->text = text;
}

static void edit(struct line *line, struct sd_input input)
{
    size_t at = line->cursor, end = line->text.count;
    if (input.printable && end < LONGEST_LINE)
        replace(line, at, at, strcmp(input.key, "Space") == 0 ? " " : input.key);
    else if (sd_keys_include("Left Ctrl-B", input.key))
        line->cursor = character_before(line, at);
    else if (sd_keys_include("Right Ctrl-F", input.key))
        line->cursor = character_after(line, at);
    else if (sd_keys_include("Home Ctrl-A", input.key))
        line->cursor = 0;
    else if (sd_keys_include("End Ctrl-E", input.key))
        line->cursor = end;
    else if (sd_keys_include("Backspace", input.key))
        replace(line, character_before(line, at), at, "");
    else if (sd_keys_include("Delete Ctrl-D", input.key))
        replace(line, at, character_after(line, at), "");
    else if (sd_keys_include("Ctrl-W", input.key))
        replace(line, word_before(line), at, "");
    else if (sd_keys_include("Ctrl-U", input.key))
        replace(line, 0, at, "");
    else if (sd_keys_include("Ctrl-K", input.key))
        replace(line, at, end, "");
}

/* Where to start showing the line, so that the cursor stays within `room` columns. */
static size_t first_shown(const struct line *line, int room)
{
    size_t at = line->cursor;
    while (at > 0) {
        size_t before = character_before(line, at);
        SD_SCOPED char *character = sd_strndup(line->text.at + before, at - before);
        room -= sd_text_width(character);
        if (room < 2)
            break;
        at = before;
    }
    return at;
}

static void draw_line(struct line *line, const char *label)
{
    struct sd_pen pen = sd_shell_bottom_line(), heading = pen;
    heading.end -= sd_pen_room(&pen) / 4;
    sd_put(&heading, SD_ACCENT, "%s: ", label);
    pen.x = heading.x;
    const char *text = sd_buffer_text(&line->text);
    size_t from = first_shown(line, sd_pen_room(&pen)), at = line->cursor;
    size_t next = character_after(line, at);
    sd_put(&pen, SD_PLAIN, "%.*s", (int)(at - from), text + from);
    sd_put(&pen, SD_REVERSE, "%.*s%s", (int)(next - at), text + at, next == at ? " " : "");
    sd_put_text(&pen, SD_PLAIN, text + next);
}

struct prompt {
    struct sd_tui *tui;
    const char *label;
    struct line line;
    size_t recalled; /* a place in the history; its end for none */
    sd_finder *find; /* NULL unless it asks for a pattern */
    void *context;
    bool missed; /* the pattern matches nothing */
};

static size_t kind_length(const struct prompt *prompt)
{
    return strcspn(prompt->label, " ");
}

static void recall(struct prompt *prompt, int direction)
{
    const sd_notes *history = &prompt->tui->shell->history;
    size_t length = kind_length(prompt), at = prompt->recalled;
    do
        at += (size_t)direction;
    while (at < history->count && (strncmp(history->at[at], prompt->label, length) != 0 ||
                                   history->at[at][length] != ' '));
    if (at > history->count)
        return;
    prompt->recalled = at;
    replace(&prompt->line, 0, prompt->line.text.count,
            at < history->count ? history->at[at] + length + 1 : "");
}

static void remember(struct prompt *prompt)
{
    if (prompt->line.text.count)
        sd_note(&prompt->tui->shell->history, "%.*s %s", (int)kind_length(prompt), prompt->label,
                sd_buffer_text(&prompt->line.text));
}

static void set_search(struct sd_tui *tui, const char *source)
{
    struct sd_error err = {0};
    sd_pattern_free(tui->search);
    tui->search = *source ? sd_pattern_new(source, true, &err) : NULL;
    if (*source && !tui->search) {
        SD_SCOPED char *literal = sd_format("\\Q%s", source);
        tui->search = sd_pattern_new(literal, true, &err);
        if (!tui->search)
            sd_tui_complain(tui, &err);
    }
}

static void show_match(struct prompt *prompt, const char *source)
{
    struct sd_tui *tui = prompt->tui;
    const struct sd_screen *screen = tui->shell->dialogue ? NULL : tui->shell->current;
    set_search(tui, source);
    prompt->missed = !prompt->find(tui, prompt->context) && tui->search;
    if (screen && screen->view->moved)
        screen->view->moved(screen->state);
}

/* The next input. What was typed is acted on only when no more keys are waiting. */
static struct sd_input next_input(struct prompt *prompt, bool *is_stale)
{
    struct sd_input input = sd_shell_read(prompt->tui, 0);
    if (input.kind != SD_INPUT_NONE)
        return input;
    if (*is_stale && prompt->find)
        show_match(prompt, sd_buffer_text(&prompt->line.text));
    *is_stale = false;
    sd_shell_draw(prompt->tui);
    draw_line(&prompt->line, prompt->missed ? "No match" : prompt->label);
    sd_terminal_flush();
    return prompt->tui->shell->leaving ? input : sd_shell_read(prompt->tui, -1);
}

static char *run_prompt(struct prompt *prompt, const char *initial)
{
    bool is_stale = false;
    replace(&prompt->line, 0, 0, initial ? initial : "");
    prompt->recalled = prompt->tui->shell->history.count;
    while (!prompt->tui->shell->leaving) {
        struct sd_input input = next_input(prompt, &is_stale);
        if (input.kind != SD_INPUT_KEY)
            continue;
        if (sd_keys_include("Enter", input.key)) {
            remember(prompt);
            return sd_buffer_text(&prompt->line.text);
        }
        if (sd_keys_include("Esc Ctrl-G", input.key))
            break;
        if (sd_keys_include("Up Ctrl-P Down Ctrl-N", input.key))
            recall(prompt, sd_keys_include("Up Ctrl-P", input.key) ? -1 : 1);
        edit(&prompt->line, input);
        is_stale = true;
    }
    SD_FREE(prompt->line.text);
    return NULL;
}

char *sd_tui_ask(struct sd_tui *tui, const char *label, const char *initial)
{
    return run_prompt(&(struct prompt){tui, label, .find = NULL}, initial);
}

char *sd_tui_ask_path(struct sd_tui *tui, const char *label, const char *initial)
{
    SD_SCOPED char *path = sd_tui_ask(tui, label, initial);
    const char *home = getenv("HOME");
    if (!path)
        return NULL;
    return home && !strncmp(path, "~/", 2) ? sd_format("%s%s", home, path + 1) : sd_strdup(path);
}

bool sd_tui_ask_search(struct sd_tui *tui)
{
    SD_SCOPED char *source = sd_tui_ask(tui, "Search", "");
    if (source)
        set_search(tui, source);
    return source && tui->search;
}

void sd_tui_search(struct sd_tui *tui, sd_finder *find, void *context)
{
    struct prompt prompt = {tui, "Search", .find = find, .context = context};
    SD_SCOPED char *source = run_prompt(&prompt, "");
    show_match(&prompt, source ? source : "");
    if (prompt.missed)
        sd_tui_say(tui, "Nothing matches.");
}
