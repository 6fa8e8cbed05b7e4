/* Screens that cover the current one until they are answered: a list to pick from, and a page. */
#include "tui/shell/shell.h"
#include "tui/widgets/page.h"

struct dialogue {
    const char *title;
    struct sd_table *table;
    struct sd_page *page; /* or NULL, for a list */
    const char *const *items;
    uint32_t choice;
};

static void close_dialogue(struct sd_press press)
{
    press.tui->shell->dialogue_done = true;
    press.tui->shell->leaving |= press.argument;
}

const struct sd_key sd_dialogue_keys[] = {
    {"close", "q Esc ? F1", "close", "Close the help or the list", .run = close_dialogue},
    {"quit", "Q", NULL, "Quit at once", .run = close_dialogue, .argument = true},
    {0},
};

static void draw_dialogue(void *state, struct sd_area area)
{
    struct dialogue *dialogue = state;
    struct sd_pen rule = sd_draw_rule(&area, true, dialogue->title);
    if (dialogue->page)
        sd_page_draw(dialogue->page, area);
    else
        sd_table_draw(dialogue->table, area);
    sd_table_put_place(dialogue->table, &rule);
}

static void run_dialogue(struct sd_tui *tui, struct dialogue *dialogue, const struct sd_key *keys)
{
    struct sd_shell *shell = tui->shell;
    const struct sd_view view = {.keys = keys, .draw = draw_dialogue};
    struct sd_screen screen = {&view, dialogue, &(struct sd_panes){.table = {dialogue->table}},
                               .available = true};
    shell->dialogue = &screen;
    shell->dialogue_done = false;
    while (!shell->dialogue_done && !shell->leaving) {
        sd_shell_draw(tui);
        sd_terminal_flush();
        sd_shell_handle(tui, sd_shell_read(tui, -1));
    }
    shell->dialogue = NULL;
}

static void accept_item(struct sd_press press)
{
    struct dialogue *dialogue = press.state;
    dialogue->choice = sd_table_row(dialogue->table);
    close_dialogue(press);
}

/* The key that closes the help must not throw a question away. */
static void explain_list(struct sd_press press)
{
    sd_tui_say(press.tui, "Move to an item, or search with %s, and press %s. %s picks none.",
               sd_tui_key(press.tui, "search").text, sd_tui_key(press.tui, "pick").text,
               sd_tui_key(press.tui, "close").text);
}

const struct sd_key sd_picker_keys[] = {
    {"pick", "Enter", "pick", "Pick the item under the cursor", .run = accept_item},
    {"help", "? F1", NULL, "Say how to pick", .run = explain_list},
    {0},
};

static void item_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    (void)column;
    sd_field_text(field, "%s", ((struct dialogue *)owner)->items[row]);
}

uint32_t sd_tui_pick(struct sd_tui *tui, const char *title, const char *const *items, size_t count,
                     uint32_t initial)
{
    static const struct sd_column columns[] = {{"", .width = 1, .grows = true}, {0}};
    struct sd_table table;
    struct dialogue dialogue = {.title = title, .table = &table, .items = items, .choice = SD_NONE};
    sd_table_init(&table, columns, item_cell, &dialogue);
    table.headless = table.fixed_order = true;
    table.empty = "There is nothing to pick from.";
    sd_table_set_rows(&table, NULL, count);
    sd_table_go_to(&table, initial);
    run_dialogue(tui, &dialogue, sd_picker_keys);
    sd_table_free(&table);
    return dialogue.choice;
}

static void next_part(struct sd_press press)
{
    sd_page_next_part(((struct dialogue *)press.state)->page);
}

static bool has_parts(struct sd_press press)
{
    return ((struct dialogue *)press.state)->page->has_headings;
}

const struct sd_key sd_page_keys[] = {
    {"next-pane", "Tab", "next part", "Go to the next part of the help", .run = next_part,
     .when = has_parts},
    {0},
};

void sd_tui_show_page(struct sd_tui *tui, const char *title, struct sd_page *page)
{
    struct dialogue dialogue = {.title = title, .table = &page->table, .page = page};
    run_dialogue(tui, &dialogue, sd_page_keys);
}

void sd_tui_page(struct sd_tui *tui, const char *title, const char *text)
{
    SD_SCOPED_BY(sd_page_free) struct sd_page page = {0};
    sd_page_add(&page, 0, "", SD_PLAIN, text);
    sd_tui_show_page(tui, title, &page);
}
