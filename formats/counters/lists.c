#include "formats/counters/lists.h"
#include "formats/counters/builder.h"
#include <math.h>

static size_t score_column(const struct sd_csv_in *csv)
{
    size_t column = 0;
    while (column + 1 < csv->fields.count &&
           !sd_chars_equal_any_case(csv->fields.at[column], "score"))
        column++;
    return column;
}

static bool read_score_rows(struct sd_csv_in *csv, sd_numbers *scores, struct sd_error *err)
{
    size_t column = SIZE_MAX;
    while (sd_csv_in_next(csv, err)) {
        if (SD_STARTS(csv->fields.at[0], "#"))
            continue;
        bool first = column == SIZE_MAX;
        column = first ? score_column(csv) : column;
        struct sd_chars cell = sd_csv_in_field(csv, column);
        double score = sd_counter_value(csv, cell);
        if (score > 0)
            SD_PUSH(*scores, score);
        else if (!first || !isnan(score))
            return sd_fail_line(err, csv->line, "a score must be a number above 0, not '%.*s'",
                                SD_SHOWN(cell));
    }
    return !csv->failed && (scores->count || sd_fail(err, "holds no scores"));
}

/* Lines such as "101,5" are one column, unless a header has two. */
static bool has_decimal_commas(const struct sd_csv_in *csv, const char *head)
{
    size_t length = strcspn(head, "\r\n");
    return csv->separator == ',' && csv->columns == 2 &&
           (!memchr(head, ',', length) || strspn(head, "0123456789,") == length);
}

bool sd_read_scores(const char *path, sd_numbers *scores, struct sd_error *err)
{
    SD_OWNED(sd_source) *source = sd_source_open(path, path, err);
    struct sd_csv_in csv;
    if (!source)
        return false;
    sd_csv_in_open(&csv, source);
    if (has_decimal_commas(&csv, sd_source_head(source, NULL))) {
        csv.separator = ';';
        csv.title_rows = 0;
    }
    bool ok = read_score_rows(&csv, scores, err);
    sd_csv_in_close(&csv);
    return ok || sd_fail_in(err, path);
}

bool sd_read_selection(const char *path, sd_notes *names, struct sd_error *err)
{
    SD_OWNED(sd_source) *source = sd_source_open(path, path, err);
    SD_SCOPED_BY(sd_lines_free) struct sd_lines lines = {.source = source};
    if (!source)
        return false;
    while (sd_lines_next(&lines, err)) {
        struct sd_chars name = sd_chars_trimmed((struct sd_chars){lines.text, lines.length});
        if (name.length && *name.at != '#')
            SD_PUSH(*names, sd_strndup(name.at, name.length));
    }
    return (!lines.failed && (names->count || sd_fail(err, "names no counters"))) ||
           sd_fail_in(err, path);
}
