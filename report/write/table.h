/* Tables and lines for standard output. Text from an input stays text in every format. */
#pragma once
#include "core/base/buffer.h"
#include <stdio.h>

enum sd_output_format {
    SD_TEXT = 1 << 0,
    SD_JSON = 1 << 1,
    SD_CSV = 1 << 2,
    SD_MARKDOWN = 1 << 3,
    SD_FOLDED = 1 << 4,
    SD_SVG = 1 << 5,
    SD_HTML = 1 << 6,
    SD_DOT = 1 << 7,
    SD_CHROME = 1 << 8,
};
extern const char *const sd_output_format_names[]; /* by bit; ends with NULL */
#define SD_TABLE_FORMATS (SD_TEXT | SD_JSON | SD_CSV)
#define SD_TREE_FORMATS (SD_FOLDED | SD_SVG | SD_HTML)

/* As text, CSV, Markdown or HTML. Results go through listing.h instead, unless their headings come
 * from an input. */
struct sd_table_writer *sd_table_begin(FILE *out, enum sd_output_format format);
/* Adds a column. They all come before the first cell. */
void sd_table_heading(struct sd_table_writer *table, const char *text, bool right);
/* Cells fill row after row. In CSV, text that a spreadsheet would run gets a leading quote. */
void sd_cell(struct sd_table_writer *table, const char *text);
/* Prints what is held back, and frees. Text columns are sized by the first thousand rows. */
void sd_table_end(struct sd_table_writer *table);

/* printf for people, through sd_append_safe. Line ends in `format` stay; those in values do not. */
SD_PRINTF(2, 3) void sd_print(FILE *out, const char *format, ...);
void sd_append_markdown(sd_buffer *out, const char *text);
/* One word for a POSIX shell, quoted if it needs to be. */
void sd_append_shell_word(sd_buffer *out, const char *word);
