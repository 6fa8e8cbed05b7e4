#include "report/write/table.h"
#include "core/base/text.h"
#include "report/write/markup.h"
#include <string.h>

enum { ROWS_HELD = 1000, WIDEST_PADDED = 64 };

struct column {
    bool right;
    int width;
};

struct sd_table_writer {
    FILE *out;
    enum sd_output_format format;
    SD_VEC(struct column) columns;
    SD_VEC(char *) held; /* cells not yet printed, from the start of a row */
    bool started;
    sd_buffer line;
};

static bool is_number(const char *text)
{
    char *end;
    return !text[strspn(text, "+-.0123456789e")] && (strtod(text, &end), !*end);
}

static void append_csv(sd_buffer *line, const char *text)
{
    bool formula = *text && strchr("=+-@\t\r", *text) && text[1] && !is_number(text);
    bool quoted = strpbrk(text, ",\"\n") != NULL;
    sd_append_text(line, quoted ? (formula ? "\"'" : "\"") : formula ? "'" : "");
    for (size_t i = 0, length = strlen(text), size; i < length; i += size) {
        uint32_t code = 0;
        size = sd_utf8_decode(text + i, length - i, &code);
        /* Among the punctuation from U+2000 are marks that reverse the text around them. */
        bool plain = size && (code == '\n' || code == '\t' || (code >= 0x20 && code < 0x7f) ||
                              (code >= 0xa0 && code >> 8 != 0x20));
        size = size ? size : 1;
        if (code == '"')
            sd_append_text(line, "\"\"");
        else if (plain)
            sd_append(line, text + i, size);
        else
            sd_append_safe(line, text + i, size);
    }
    sd_append_text(line, quoted ? "\"" : "");
}

static void append_aligned(sd_buffer *line, const char *text, const struct column *column)
{
    int padding = SD_MAX(column->width - sd_text_width(text), 0);
    sd_append_format(line, "%*s", column->right ? padding : 0, "");
    sd_append_safe(line, text, strlen(text));
    sd_append_format(line, "%*s  ", column->right ? 0 : padding, "");
}

static void print_row(struct sd_table_writer *table, char **cells)
{
    sd_buffer *line = &table->line;
    line->count = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->format == SD_CSV) {
            sd_append_text(line, i ? "," : "");
            append_csv(line, cells[i]);
        } else if (table->format == SD_MARKDOWN) {
            sd_append_text(line, i ? " " : "| ");
            sd_append_markdown(line, cells[i]);
            sd_append_text(line, " |");
        } else if (table->format == SD_HTML) {
            fputs(i ? "" : table->started ? "<tr>" : "<table><tr>", table->out);
            sd_write_element(table->out, table->started ? "<td>" : "<th>", cells[i], "");
        } else {
            append_aligned(line, cells[i], &table->columns.at[i]);
        }
        free(cells[i]);
    }
    while (table->format == SD_TEXT && line->count && SD_LAST(*line) == ' ')
        line->count--;
    if (table->format == SD_MARKDOWN && !table->started) {
        sd_append_text(line, "\n|");
        SD_EACH (column, table->columns)
            sd_append_text(line, column->right ? " ---: |" : " --- |");
    }
    sd_append_text(line, "\n");
    fwrite(line->at, 1, line->count, table->out);
    table->started = true;
}

static void print_held(struct sd_table_writer *table)
{
    size_t columns = table->columns.count;
    for (size_t i = 0; !table->started && i < table->held.count; i++) {
        int width = sd_text_width(table->held.at[i]),
            *widest = &table->columns.at[i % columns].width;
        *widest = SD_MAX(*widest, SD_MIN(width, WIDEST_PADDED));
    }
    for (size_t i = 0; i < table->held.count; i += columns)
        print_row(table, table->held.at + i);
    table->held.count = 0;
}

struct sd_table_writer *sd_table_begin(FILE *out, enum sd_output_format format)
{
    struct sd_table_writer *table = SD_NEW(struct sd_table_writer, 1);
    *table = (struct sd_table_writer){out, format};
    return table;
}

void sd_table_heading(struct sd_table_writer *table, const char *text, bool right)
{
    SD_PUSH(table->columns, (struct column){.right = right});
    sd_cell(table, text);
}

void sd_cell(struct sd_table_writer *table, const char *text)
{
    SD_PUSH(table->held, sd_strdup(text));
    if (table->held.count == table->columns.count * ROWS_HELD)
        print_held(table);
}

void sd_table_end(struct sd_table_writer *table)
{
    print_held(table);
    if (table->format == SD_HTML)
        fputs("</table>\n", table->out);
    SD_FREE(table->held);
    SD_FREE(table->columns);
    SD_FREE(table->line);
    free(table);
}

void sd_print(FILE *out, const char *format, ...)
{
    /* Formatting ever longer prefixes shows where the format's own line ends fall. */
    SD_SCOPED sd_buffer raw = {0}, safe = {0};
    size_t done = 0;
    for (const char *end = format;; end++) {
        end += strcspn(end, "\n");
        SD_SCOPED char *prefix = sd_strndup(format, (size_t)(end - format));
        va_list values;
        va_start(values, format);
        raw.count = 0;
        sd_append_vformat(&raw, prefix, values);
        va_end(values);
        sd_append_safe(&safe, raw.at + done, raw.count - done);
        done = raw.count + 1;
        if (*end)
            sd_append_text(&safe, "\n");
        if (!*end || !end[1])
            break;
    }
    fputs(sd_buffer_text(&safe), out);
}

void sd_append_markdown(sd_buffer *out, const char *text)
{
    SD_SCOPED sd_buffer safe = {0};
    sd_append_safe(&safe, text, strlen(text));
    SD_EACH (c, safe) {
        bool before_space = c + 1 == safe.at + safe.count || c[1] == ' ';
        if (strchr("\\`*_[]|&#!@$", *c) || (strchr("<~", *c) && !before_space))
            sd_append_text(out, "\\");
        sd_append(out, c, 1);
    }
}

void sd_append_shell_word(sd_buffer *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
    if (*word && !word[strspn(word, plain)]) {
        sd_append_text(out, word);
        return;
    }
    sd_append_text(out, "'");
    for (; *word; word++) {
        if (*word == '\'')
            sd_append_text(out, "'\\''");
        else
            sd_append(out, word, 1);
    }
    sd_append_text(out, "'");
}
