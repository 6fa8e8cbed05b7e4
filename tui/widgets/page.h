/* Wrapped text that scrolls: the help, the warnings, and screens that are mostly words. */
#pragma once
#include "tui/widgets/table.h"

/* All zeros is empty. */
struct sd_page {
    struct sd_table table; /* its rows are lines; give it the focus for keys and the mouse */
    SD_VEC(struct sd_paragraph) paragraphs;
    SD_VEC(struct sd_page_line) lines;
    bool has_cursor; /* set it before the first wrapping */
    bool has_headings;
    int width; /* that the lines were wrapped for */
};

void sd_page_clear(struct sd_page *page);
void sd_page_free(struct sd_page *page);
/* Adds a paragraph. Its `lead`, if `indent` is not 0, stands in a margin that wide. */
void sd_page_add(struct sd_page *page, int indent, const char *lead, sd_style style,
                 const char *text);
/* Drawing does this too. Afterwards the table has a row for each line. */
void sd_page_wrap(struct sd_page *page, int width);
void sd_page_draw(struct sd_page *page, struct sd_area area);
/* For a page that has a cursor: the paragraph under it, or SD_NONE; and going to one. */
uint32_t sd_page_paragraph(const struct sd_page *page);
void sd_page_go_to(struct sd_page *page, uint32_t paragraph);
/* Scrolls to the next paragraph in SD_HEADING; from the end, to the top. */
void sd_page_next_part(struct sd_page *page);
/* A dialogue that shows the page. */
void sd_tui_show_page(struct sd_tui *tui, const char *title, struct sd_page *page);
