/* What the columns of a table of counters are, told from its header and its first rows. */
#pragma once
#include "formats/counters/builder.h"

enum sd_column_use {
    SD_USE_VALUE,
    SD_USE_TIME,   /* the date, the time of day or both: there may be two */
    SD_USE_METRIC, /* in a long table, names the counter */
    SD_USE_LABEL,  /* in a long table, names its instance */
    SD_USE_NONE,
};

struct sd_table_row {
    SD_VEC(struct sd_chars) cells;
    uint64_t line;
    char *text; /* holds the cells of a copy */
};

struct sd_counter_layout {
    struct sd_csv_in *csv;
    SD_VEC(struct sd_table_row) rows; /* those that were read for it; the header is the first */
    uint8_t *use;                     /* by column */
    size_t columns, values, texts;
    size_t time[2], times;
    struct sd_label doubtful; /* a number such as 1.234, if nothing tells what its mark is */
    bool is_perfmon;
    bool is_long;   /* a row holds one instance's values, and not a whole sample */
    bool has_value; /* a column is called so */
    bool is_other;  /* its headings are those of spans or of a log */
};

/* Reads at most `rows` rows, and sets the reader's decimal mark if they prove one. False if there
 * is no time column, or on a fault of the reader's. Free the survey either way. */
bool sd_survey_table(struct sd_counter_layout *survey, struct sd_csv_in *csv, size_t rows,
                     struct sd_error *err);
void sd_counter_layout_free(struct sd_counter_layout *survey);

static inline struct sd_chars sd_row_cell(const struct sd_table_row *row, size_t column)
{
    return column < row->cells.count ? row->cells.at[column] : SD_CHARS("");
}
bool sd_row_time(struct sd_times *times, const struct sd_counter_layout *survey,
                 const struct sd_table_row *row, struct sd_sample_time *time);
