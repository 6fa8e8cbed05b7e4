#include "tui/widgets/page.h"
#include "core/base/text.h"

struct sd_paragraph {
    char *lead, *text;
    int indent;
    sd_style style;
};

struct sd_page_line {
    uint32_t paragraph;
    const char *text;
    int length;
};

static void line_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    (void)column;
    const struct sd_page *page = owner;
    const struct sd_page_line *line = &page->lines.at[row];
    const struct sd_paragraph *paragraph = &page->paragraphs.at[line->paragraph];
    const char *lead = line->text == paragraph->text ? paragraph->lead : "";
    if (field->pen)
        sd_put_cell(field->pen, SD_ACCENT, -paragraph->indent, lead);
    else
        sd_field_text(field, "%s ", lead);
    field->style = paragraph->style;
    sd_field_text(field, "%.*s", line->length, line->text);
}

void sd_page_clear(struct sd_page *page)
{
    SD_EACH (paragraph, page->paragraphs) {
        free(paragraph->lead);
        free(paragraph->text);
    }
    page->paragraphs.count = page->lines.count = page->table.rows.count = 0;
    page->width = 0;
}

void sd_page_free(struct sd_page *page)
{
    sd_page_clear(page);
    SD_FREE(page->paragraphs);
    SD_FREE(page->lines);
    sd_table_free(&page->table);
}

void sd_page_add(struct sd_page *page, int indent, const char *lead, sd_style style,
                 const char *text)
{
    SD_PUSH(page->paragraphs,
            (struct sd_paragraph){sd_strdup(lead), sd_strdup(text), indent, style});
    page->has_headings |= style == SD_HEADING;
    page->width = 0;
}

void sd_page_wrap(struct sd_page *page, int width)
{
    static const struct sd_column columns[] = {{"", .width = 1, .grows = true}, {0}};
    if (!page->table.cell) {
        sd_table_init(&page->table, columns, line_cell, page);
        page->table.fixed_order = page->table.headless = true;
        page->table.scrolls = !page->has_cursor;
    }
    if (page->width == width)
        return;
    uint32_t under_cursor = sd_page_paragraph(page);
    page->width = width;
    page->lines.count = 0;
    for (uint32_t i = 0; i < page->paragraphs.count; i++) {
        const char *next = page->paragraphs.at[i].text;
        do {
            const char *text = next;
            size_t length = sd_wrap(text, width - 2 - page->paragraphs.at[i].indent, &next);
            SD_PUSH(page->lines, (struct sd_page_line){i, text, (int)length});
        } while (*next);
    }
    sd_table_set_rows(&page->table, NULL, page->lines.count);
    if (!page->table.scrolls)
        sd_page_go_to(page, under_cursor);
}

void sd_page_draw(struct sd_page *page, struct sd_area area)
{
    sd_page_wrap(page, area.width);
    sd_table_draw(&page->table, area);
}

uint32_t sd_page_paragraph(const struct sd_page *page)
{
    uint32_t line = sd_table_row(&page->table);
    return line < page->lines.count ? page->lines.at[line].paragraph : SD_NONE;
}

void sd_page_go_to(struct sd_page *page, uint32_t paragraph)
{
    for (size_t line = page->lines.count; line-- > 0;)
        if (page->lines.at[line].paragraph == paragraph)
            page->table.cursor = line;
}

void sd_page_next_part(struct sd_page *page)
{
    struct sd_table *table = &page->table;
    size_t line = table->cursor + 1;
    while (line < page->lines.count &&
           page->paragraphs.at[page->lines.at[line].paragraph].style != SD_HEADING)
        line++;
    bool at_end = table->cursor + (size_t)table->area.height >= page->lines.count;
    table->cursor = line < page->lines.count && !at_end ? line : 0;
}
