#include "tui/widgets/table.h"
#include "core/base/order.h"
#include "core/base/text.h"
#include "tui/widgets/names.h"
#include "tui/widgets/tree.h"
#include <math.h>

enum { GAP = 1, WHEEL_LINES = 3 };

/* Fills `field` afresh, reusing its buffer. */
static void read_cell(const struct sd_table *table, uint32_t row, int column,
                      struct sd_field *field)
{
    field->face = SD_ON_SCREEN;
    if (!table->cell) {
        sd_fill_field(field, &table->listing, &table->columns[column],
                      sd_listing_item(&table->listing, row));
        if (table->columns[column].is_bar && field->pen)
            sd_put_bar(field->pen, field->style, field->number, sd_pen_room(field->pen));
        return;
    }
    field->style = SD_PLAIN;
    field->number = NAN;
    field->text.count = 0;
    table->cell(table->owner, row, column, field);
}

void sd_table_init(struct sd_table *table, const struct sd_column *columns, sd_cell_source *cell,
                   void *owner)
{
    *table = (struct sd_table){.sort_column = SD_UNSORTED, .cell = cell, .owner = owner};
    for (; columns->title && table->column_count < SD_MAX_COLUMNS; columns++)
        table->columns[table->column_count++] = *columns;
}

void sd_table_show(struct sd_table *table, struct sd_listing listing)
{
    if (!table->listing.columns || table->listing.traits != listing.traits)
        table->sort_column = SD_UNSORTED; /* it would be another column */
    table->listing = listing;
    table->column_count = 0;
    SD_EACH_COLUMN (column, listing.columns)
        if (sd_column_shows(column, listing.traits, SD_ON_SCREEN))
            table->columns[table->column_count++] = *column;
    sd_table_set_rows(table, listing.order ? listing.order->at : NULL, sd_listing_count(&listing));
}

void sd_table_free(struct sd_table *table)
{
    SD_FREE(table->rows);
    SD_FREE(table->given);
    SD_FREE(table->folding.items);
}

static void sort_rows(struct sd_table *table)
{
    size_t count = table->rows.count, *starts = SD_NEW(size_t, count);
    SD_SCOPED double *numbers = SD_NEW(double, count);
    struct sd_field field = {.sorting = true};
    SD_SCOPED sd_buffer texts = {0};
    bool numeric = false;
    for (size_t i = 0; i < count; i++) {
        read_cell(table, table->rows.at[i], table->sort_column, &field);
        numbers[i] = field.number;
        numeric |= !isnan(field.number);
        if (!numeric) {
            const char *text = sd_buffer_text(&field.text);
            starts[i] = texts.count;
            sd_append(&texts, text, field.text.count + 1);
        }
    }
    if (numeric) {
        sd_order_by_number(table->rows.at, numbers, count, table->falling);
    } else {
        SD_SCOPED const char **keys = SD_NEW(const char *, count);
        for (size_t i = 0; i < count; i++)
            keys[i] = texts.at + starts[i];
        sd_order_by_text(table->rows.at, keys, count, table->falling);
    }
    SD_FREE(field.text);
    free(starts);
}

void sd_table_sort(struct sd_table *table)
{
    uint32_t row = sd_table_row(table);
    table->rows.count = 0;
    SD_EACH (given, table->given)
        SD_PUSH(table->rows, *given);
    if (table->sort_column != SD_UNSORTED)
        sort_rows(table);
    if (table->arrange)
        table->arrange(table->owner, &table->rows);
    if (table->is_tree)
        sd_tree_list_arrange(table);
    if (!sd_table_go_to(table, row))
        sd_table_move(table, 0);
}

void sd_table_set_rows(struct sd_table *table, const uint32_t *rows, size_t count)
{
    table->given.count = 0;
    for (size_t i = 0; i < count; i++)
        SD_PUSH(table->given, rows ? rows[i] : (uint32_t)i);
    sd_table_sort(table);
}

uint32_t sd_table_row(const struct sd_table *table)
{
    return table->cursor < table->rows.count ? table->rows.at[table->cursor] : SD_NONE;
}

bool sd_table_go_to(struct sd_table *table, uint32_t row)
{
    for (size_t i = 0; row != SD_NONE && i < table->rows.count; i++) {
        if (table->rows.at[i] == row) {
            table->cursor = i;
            return true;
        }
    }
    return false;
}

void sd_table_move(struct sd_table *table, int64_t lines)
{
    int64_t last = (int64_t)table->rows.count - 1;
    table->cursor = (size_t)SD_CLAMP((int64_t)table->cursor + lines, 0, last);
}

static int page_height(const struct sd_table *table)
{
    return SD_MAX(table->area.height - !table->headless, 1);
}

static void fit_columns(struct sd_table *table, int room)
{
    int growing = 0;
    room += GAP;
    for (int i = 0; i < table->column_count; i++) {
        table->widths[i] = table->columns[i].hidden ? 0 : table->columns[i].width + GAP;
        room -= table->widths[i];
    }
    while (room < 0) {
        int victim = -1, highest = 1;
        for (int i = 0; i < table->column_count; i++) {
            if (table->widths[i] && table->columns[i].drop >= highest && i != table->sort_column) {
                highest = table->columns[i].drop;
                victim = i;
            }
        }
        if (victim < 0)
            break;
        room += table->widths[victim];
        table->widths[victim] = 0;
    }
    for (int i = 0; i < table->column_count; i++)
        growing += table->widths[i] && table->columns[i].grows;
    for (int i = 0; i < table->column_count; i++) {
        if (table->widths[i] && table->columns[i].grows) {
            int share = SD_MAX(room / growing, -table->widths[i] / 2);
            table->widths[i] += share;
            room -= share;
            growing--;
        }
    }
}

static void draw_titles(const struct sd_table *table, struct sd_pen pen)
{
    const char *arrow = table->falling ? sd_glyph("▾", "v") : sd_glyph("▴", "^");
    for (int i = 0; i < table->column_count; i++) {
        const struct sd_column *column = &table->columns[i];
        bool sorted = i == table->sort_column;
        sd_style style = sorted ? SD_ACCENT : SD_DIM | SD_BOLD;
        struct sd_pen cell = sd_pen_take(&pen, table->widths[i]);
        bool has_room = sd_pen_room(&cell) > 0;
        const char *mark = sorted ? arrow : "";
        if (column->right) {
            cell.end -= GAP * (sd_pen_room(&cell) == table->widths[i]);
            sd_put_right(&cell, style, "%s", column->title);
            cell.x -= has_room; /* the arrow may use the gap */
            sd_put_right(&cell, style, "%s", mark);
        } else {
            sd_put(&cell, style, "%s%s", column->title, mark);
        }
    }
}

static void draw_row(const struct sd_table *table, size_t place, struct sd_pen pen)
{
    struct sd_field field = {0};
    pen.cursor = place == table->cursor && !table->unfocused && !table->scrolls;
    if (pen.cursor) {
        struct sd_pen whole = {pen.x - 1, pen.y, pen.end + 1, true};
        sd_pad(&whole, SD_PLAIN);
    }
    for (int i = 0; i < table->column_count; i++) {
        if (!table->widths[i])
            continue;
        struct sd_pen cell = sd_pen_take(&pen, table->widths[i] - GAP);
        sd_pen_take(&pen, GAP);
        field.pen = &cell;
        read_cell(table, table->rows.at[place], i, &field);
        if (field.text.count && table->columns[i].is_name)
            sd_put_name(&cell, field.style, sd_buffer_text(&field.text));
        else if (field.text.count)
            sd_put_cell(&cell, field.style, sd_pen_room(&cell) * (table->columns[i].right ? 1 : -1),
                        sd_buffer_text(&field.text));
        else if (pen.cursor && !*table->columns[i].title && !sd_pen_room(&pen) && i > 0)
            sd_pad(&(struct sd_pen){cell.x, pen.y, pen.end + 1, false}, SD_PLAIN); /* a picture */
    }
    SD_FREE(field.text);
}

static void scroll_to_cursor(struct sd_table *table)
{
    size_t height = (size_t)page_height(table), count = table->rows.count;
    bool jumped = table->cursor + height < table->top || table->cursor > table->top + 2 * height;
    if (jumped)
        table->top = table->cursor - SD_MIN(table->cursor, height / 3);
    table->top = table->scrolls ? table->cursor : SD_MIN(table->top, table->cursor);
    if (table->cursor >= table->top + height)
        table->top = table->cursor - height + 1;
    table->top = SD_MIN(table->top, count - SD_MIN(count, height));
    if (table->scrolls)
        table->cursor = table->top;
}

void sd_table_draw(struct sd_table *table, struct sd_area area)
{
    table->area = area;
    fit_columns(table, area.width - 2);
    scroll_to_cursor(table);
    if (!table->headless)
        draw_titles(table, sd_next_line(&area));
    if (!table->rows.count && table->empty)
        sd_draw_paragraph(&area, SD_DIM, table->empty);
    for (size_t place = table->top; area.height > 0 && place < table->rows.count; place++)
        draw_row(table, place, sd_next_line(&area));
}

void sd_table_put_place(const struct sd_table *table, struct sd_pen *pen)
{
    size_t last = SD_MIN(table->top + (size_t)page_height(table), table->rows.count);
    bool has_cursor = !table->scrolls && !table->unfocused;
    if (!has_cursor && (table->top || last < table->rows.count))
        sd_put_right(pen, SD_DIM, " %s-%s of %s ", sd_count(table->top + 1).text,
                     sd_count(last).text, sd_count(table->rows.count).text);
    else if (has_cursor && table->rows.count)
        sd_put_right(pen, SD_DIM, " %s of %s ", sd_count(table->cursor + 1).text,
                     sd_count(table->rows.count).text);
}

static void resort(struct sd_table *table, int column, bool falling)
{
    table->sort_column = column;
    table->falling = falling;
    sd_table_sort(table);
    table->cursor = 0; /* one sorts to see what comes first */
}

static void click_title(struct sd_table *table, int x)
{
    int edge = table->area.x + 1;
    for (int i = 0; i < table->column_count && !table->fixed_order; i++) {
        edge += table->widths[i];
        if (x < edge && table->widths[i]) {
            resort(table, i, i == table->sort_column ? !table->falling : table->columns[i].right);
            return;
        }
    }
}

bool sd_table_mouse(struct sd_table *table, struct sd_mouse mouse)
{
    if (mouse.action == SD_WHEEL_UP || mouse.action == SD_WHEEL_DOWN)
        sd_table_move(table, mouse.action == SD_WHEEL_UP ? -WHEEL_LINES : WHEEL_LINES);
    if (mouse.action != SD_PRESS || !sd_area_holds(table->area, mouse.x, mouse.y))
        return false;
    int line = mouse.y - table->area.y - !table->headless;
    if (line < 0) {
        click_title(table, mouse.x);
        return false;
    }
    size_t place = table->top + (size_t)line;
    if (place >= table->rows.count || table->scrolls)
        return false;
    bool again = place == table->cursor && !table->unfocused;
    table->cursor = place;
    return again;
}

static void move_lines(struct sd_press press)
{
    sd_table_move(press.state, press.argument);
}

static void move_half_pages(struct sd_press press)
{
    struct sd_table *table = press.state;
    int64_t lines = (int64_t)SD_MAX(page_height(table) * abs(press.argument) / 2, 1);
    lines = press.argument < 0 ? -lines : lines;
    table->top = (size_t)SD_MAX((int64_t)table->top + lines, 0);
    sd_table_move(table, lines);
}

static void move_to_end(struct sd_press press)
{
    sd_table_move(press.state, press.argument * (int64_t)UINT32_MAX);
}

static bool can_sort(struct sd_press press)
{
    const struct sd_table *table = press.state;
    return table->column_count && !table->fixed_order;
}

static void step_sort_column(struct sd_press press)
{
    struct sd_table *table = press.state;
    int column = table->sort_column, choices = table->column_count + 1;
    do
        column = (column + 1 + press.argument + choices) % choices - 1;
    while (column >= 0 && (table->columns[column].hidden || !*table->columns[column].title));
    resort(table, column, column >= 0 && table->columns[column].right);
}

static void invert_sort(struct sd_press press)
{
    struct sd_table *table = press.state;
    resort(table, SD_MAX(table->sort_column, 0), !table->falling);
}

struct hunt {
    struct sd_table *table;
    struct sd_pattern *pattern;
    int direction;
    bool found;
};

static bool row_matches(const struct hunt *hunt, uint32_t row, struct sd_field *field)
{
    for (int i = 0; i < hunt->table->column_count; i++) {
        if (hunt->table->columns[i].hidden)
            continue;
        read_cell(hunt->table, row, i, field);
        if (sd_pattern_matches(hunt->pattern, sd_buffer_text(&field->text)))
            return true;
    }
    return false;
}

static void hunt_rows(void *context, const atomic_bool *cancel)
{
    struct hunt *hunt = context;
    struct sd_table *table = hunt->table;
    const sd_rows *rows = table->is_tree ? &table->given : &table->rows;
    struct sd_field field = {0};
    size_t count = rows->count, place = table->cursor;
    if (table->is_tree && table->rows.count)
        place = sd_table_row(table) - table->first_row;
    for (size_t tried = 0; tried < count && !hunt->found && !*cancel; tried++) {
        place = (place + (hunt->direction > 0 ? 1 : count - 1)) % count;
        hunt->found = row_matches(hunt, rows->at[place], &field);
    }
    if (hunt->found && table->is_tree)
        sd_tree_list_go_to(table, rows->at[place]);
    else if (hunt->found)
        table->cursor = place;
    SD_FREE(field.text);
}

/* A hunt that is stopped counts as a match, of which nothing need be said. */
static bool find_next(struct sd_tui *tui, struct sd_table *table, int direction)
{
    struct hunt hunt = {table, tui->search, direction, false};
    return !sd_tui_wait(tui, "Searching", hunt_rows, &hunt) || hunt.found;
}

struct search_start {
    struct sd_table *table;
    uint32_t row;
};

static bool find_first(struct sd_tui *tui, void *context)
{
    const struct search_start *start = context;
    sd_table_go_to(start->table, start->row);
    return tui->search && find_next(tui, start->table, 1);
}

void sd_table_search(struct sd_tui *tui, struct sd_table *table)
{
    sd_tui_search(tui, find_first, &(struct search_start){table, sd_table_row(table)});
}

static void search(struct sd_press press)
{
    if (!press.argument || !press.tui->search)
        sd_table_search(press.tui, press.state);
    else if (!find_next(press.tui, press.state, press.argument))
        sd_tui_say(press.tui, "Nothing matches.");
}

const struct sd_key sd_table_keys[] = {
    {"down", "Down j", NULL, "Move down", .run = move_lines, .argument = 1},
    {"up", "Up k", NULL, "Move up", .run = move_lines, .argument = -1},
    {"page-down", "PgDn Ctrl-F", NULL, "Move a page down", .run = move_half_pages, .argument = 2},
    {"page-up", "PgUp b Ctrl-B", NULL, "Move a page up", .run = move_half_pages, .argument = -2},
    {"half-down", "Ctrl-D", NULL, "Move half a page down", .run = move_half_pages, .argument = 1},
    {"half-up", "Ctrl-U", NULL, "Move half a page up", .run = move_half_pages, .argument = -1},
    {"first", "g Home", NULL, "Go to the first row", .run = move_to_end, .argument = -1},
    {"last", "G End", NULL, "Go to the last row", .run = move_to_end, .argument = 1},
    {"sort-next", ">", "sort", "Sort by the next column", .run = step_sort_column, .argument = 1,
     .when = can_sort},
    {"sort-previous", "<", NULL, "Sort by the column before", .run = step_sort_column,
     .argument = -1, .when = can_sort},
    {"sort-invert", "I", NULL, "Invert the order", .run = invert_sort, .when = can_sort},
    {"search", "/", "search", "Search for a pattern", .run = search},
    {"next-match", "n", NULL, "Go to the next match", .run = search, .argument = 1},
    {"previous-match", "N", NULL, "Go to the match before", .run = search, .argument = -1},
    {0},
};
