/* Any table with a time column, wide or long: perfmon's logs and our own recordings among them. */
#include "formats/counters/recorded.h"
#include "formats/counters/table_survey.h"
#include <math.h>

enum { SNIFFED_ROWS = 40, SURVEYED_ROWS = 20000 };

struct reading {
    struct sd_counter_builder builder;
    struct sd_counter_layout survey;
    struct sd_csv_in csv;
    uint32_t *series; /* of a wide table, by column */
    bool untimed;     /* its times cannot be read, so rows count in their order */
    struct sd_day_counter days;
    size_t last_blanks;
    bool after_header;
    uint64_t unreadable, first_unreadable;
    sd_buffer instance;
};

static double value_at(struct reading *r, const struct sd_table_row *row, size_t column)
{
    struct sd_chars cell = sd_row_cell(row, column);
    double value = sd_counter_value(&r->csv, cell);
    if (isnan(value) && sd_chars_trimmed(cell).length && !r->unreadable++)
        r->first_unreadable = row->line;
    return value;
}

static void add_wide_row(struct reading *r, const struct sd_table_row *row, uint32_t sample)
{
    size_t blanks = 0;
    for (size_t i = 0; i < r->survey.columns; i++) {
        if (r->survey.use[i] == SD_USE_VALUE) {
            double value = value_at(r, row, i);
            if (isnan(value))
                blanks++;
            sd_builder_put(&r->builder, r->series[i], sample, value);
        }
    }
    /* Where logs were joined, each one's first row lacks the rates. */
    r->builder.table.samples.at[sample].opening = r->after_header && blanks > r->last_blanks;
    r->last_blanks = blanks;
}

static void add_long_row(struct reading *r, const struct sd_table_row *row, uint32_t sample)
{
    const struct sd_counter_layout *survey = &r->survey;
    struct sd_chars metric = SD_CHARS("");
    r->instance.count = 0;
    for (size_t i = 0; i < survey->columns; i++) {
        struct sd_chars cell = sd_row_cell(row, i);
        bool only_name = survey->values == 1 && survey->texts == 1 && survey->has_value;
        if ((survey->use[i] == SD_USE_METRIC && survey->values == 1) ||
            (survey->use[i] == SD_USE_LABEL && only_name)) {
            metric = cell;
        } else if ((survey->use[i] == SD_USE_METRIC || survey->use[i] == SD_USE_LABEL) &&
                   cell.length) {
            sd_append_text(&r->instance, r->instance.count ? " " : "");
            sd_append_chars(&r->instance, cell);
        }
    }
    for (size_t i = 0; i < survey->columns; i++) {
        if (survey->use[i] == SD_USE_VALUE) {
            uint32_t series = sd_builder_series(
                &r->builder, i, metric.length ? metric : survey->rows.at[0].cells.at[i],
                sd_chars_in(&r->instance));
            sd_builder_put(&r->builder, series, sample, value_at(r, row, i));
        }
    }
}

/* Cells beyond the header mean that the others may have shifted. */
static bool is_too_wide(const struct sd_counter_layout *survey, const struct sd_table_row *row)
{
    for (size_t i = survey->columns; i < row->cells.count; i++)
        if (row->cells.at[i].length)
            return true;
    return false;
}

/* A time that was cut short can read as one of another kind. */
static bool read_time(struct reading *r, const struct sd_table_row *row,
                      struct sd_sample_time *time)
{
    const struct sd_counter_table *table = &r->builder.table;
    return sd_row_time(&r->builder.times, &r->survey, row, time) &&
           row->cells.count > r->survey.times &&
           (!table->samples.count || time->clock == table->clock);
}

static void add_row(struct reading *r, const struct sd_table_row *row)
{
    const struct sd_counter_layout *survey = &r->survey;
    struct sd_chars stamp = sd_row_cell(row, survey->time[survey->times - 1]);
    struct sd_sample_time time;
    if (sd_chars_equal(stamp, survey->rows.at[0].cells.at[survey->time[survey->times - 1]])) {
        r->after_header = true;
        return;
    }
    if (r->untimed && stamp.length && !is_too_wide(survey, row)) {
        add_wide_row(r, row, sd_builder_untimed_sample(&r->builder));
    } else if (is_too_wide(survey, row) || !read_time(r, row, &time)) {
        sd_builder_skip(&r->builder, row->line);
    } else if (survey->is_long) {
        add_long_row(r, row, sd_builder_sample_at(&r->builder, time));
    } else {
        if (time.clock == SD_RELATIVE_TIME && time.ns < SD_DAY && sd_chars_hold(stamp, ":"))
            time.ns = sd_count_days(&r->days, time.ns);
        add_wide_row(r, row, sd_builder_new_sample(&r->builder, time));
    }
    r->after_header = false;
}

static size_t count_timed_rows(const struct sd_counter_layout *survey)
{
    struct sd_sample_time time;
    size_t timed = 0;
    for (size_t i = 1; i < survey->rows.count; i++)
        timed += sd_row_time(&SD_SPARE_TIMES, survey, &survey->rows.at[i], &time);
    return timed;
}

/* Times near 45356.58 are a spreadsheet's days if they lie closer together than seconds would. */
static bool counts_days(const struct sd_counter_layout *survey)
{
    const int64_t longest_step_ns = 50 * SD_MS; /* as days, 72 minutes */
    struct sd_times unused = SD_SPARE_TIMES;
    struct sd_sample_time time;
    int64_t previous_ns = 0, steps = 0, short_steps = 0, ns;
    for (size_t i = 1; i < survey->rows.count; i++) {
        const struct sd_table_row *row = &survey->rows.at[i];
        if (!sd_row_time(&unused, survey, row, &time) || time.ns == previous_ns)
            continue;
        if (sd_chars_hold(sd_row_cell(row, survey->time[0]), ":") ||
            !sd_time_of_spreadsheet_days(&unused, (double)time.ns / 1e9, &ns))
            return false;
        steps++;
        short_steps += llabs(time.ns - previous_ns) < longest_step_ns;
        previous_ns = time.ns;
    }
    return short_steps * 2 >= steps;
}

/* Such as the name of the host that was measured. */
static bool is_constant(const struct sd_counter_layout *survey, size_t column)
{
    for (size_t i = 2; i < survey->rows.count; i++)
        if (!sd_chars_equal(sd_row_cell(&survey->rows.at[i], column),
                            sd_row_cell(&survey->rows.at[1], column)))
            return false;
    return true;
}

static void begin_wide_table(struct reading *r)
{
    const struct sd_counter_layout *survey = &r->survey;
    r->series = SD_NEW(uint32_t, survey->columns);
    for (size_t i = 0; i < survey->columns; i++) {
        struct sd_chars heading = survey->rows.at[0].cells.at[i];
        if (survey->use[i] == SD_USE_VALUE)
            r->series[i] = sd_builder_series(&r->builder, i, heading, SD_CHARS(""));
        else if ((survey->use[i] == SD_USE_LABEL || survey->use[i] == SD_USE_METRIC) &&
                 !is_constant(survey, i))
            sd_load_warn(r->builder.load, r->builder.source,
                         "the column '%.*s' holds text, and was left out", SD_SHOWN(heading));
    }
    r->untimed = count_timed_rows(survey) * 2 + 1 < survey->rows.count;
    if (r->untimed)
        sd_load_warn(r->builder.load, r->builder.source,
                     "times such as '%.*s' cannot be read, so the rows count in their order",
                     SD_SHOWN(sd_row_cell(&survey->rows.at[1], survey->time[0])));
}

static bool read_rows(struct reading *r, struct sd_error *err)
{
    if (!sd_survey_table(&r->survey, &r->csv, SURVEYED_ROWS, err))
        return !r->csv.failed && sd_fail_line(err, 1, "the header has no time column");
    r->builder.times.spreadsheet_days = counts_days(&r->survey);
    for (size_t i = 0; i < r->survey.times; i++)
        sd_times_note_heading(&r->builder.times, r->survey.rows.at[0].cells.at[r->survey.time[i]]);
    if (*r->survey.doubtful.text && !r->csv.decimal_mark)
        sd_load_warn(r->builder.load, r->builder.source, SD_CSV_DOUBT, r->survey.doubtful.text);
    if (!r->survey.is_long)
        begin_wide_table(r);
    for (size_t i = 1; i < r->survey.rows.count; i++)
        add_row(r, &r->survey.rows.at[i]);
    r->builder.cut = r->csv.unterminated;
    while (sd_csv_in_next(&r->csv, err)) {
        add_row(r, &(struct sd_table_row){
                       {r->csv.fields.at, r->csv.fields.count, 0}, r->csv.line, NULL});
        r->builder.cut = r->csv.unterminated;
    }
    if (r->unreadable)
        sd_load_warn(r->builder.load, r->builder.source,
                     "cells that hold no number count as gaps: %s, from line %s",
                     sd_count(r->unreadable).text, sd_count(r->first_unreadable).text);
    return !r->csv.failed;
}

static bool is_ours(const char *head)
{
    return !strncmp(head, SD_COUNTERS_MAGIC, strlen(SD_COUNTERS_MAGIC));
}

static bool read_our_first_line(struct reading *r, const char *head, struct sd_error *err)
{
    char *rest;
    unsigned long version = strtoul(head + strlen(SD_COUNTERS_MAGIC), &rest, 10);
    if (version != SD_COUNTERS_VERSION)
        return sd_fail_line(err, 1, "these counters are of version %lu, and this spandiff reads %d",
                            version, SD_COUNTERS_VERSION);
    if (!strncmp(rest, " cpus=", strlen(" cpus=")))
        r->builder.table.cpus = (uint32_t)strtoul(rest + strlen(" cpus="), NULL, 10);
    r->csv.title_rows = 1;
    return true;
}

static bool read_table(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct reading r = {.builder = sd_builder_begin(load, source)};
    const char *head = sd_source_head(source, NULL);
    sd_csv_in_open(&r.csv, source);
    bool ok = (!is_ours(head) || read_our_first_line(&r, head, err)) && read_rows(&r, err);
    sd_csv_in_close(&r.csv);
    sd_counter_layout_free(&r.survey);
    SD_FREE(r.instance);
    free(r.series);
    return sd_builder_end(&r.builder, ok, err);
}

/* Tables of spans and of log records have a time and numbers too. This one yields to them, and
 * outranks only the readers that take any lines of text. */
static int fit_of(const struct sd_counter_layout *survey, bool named)
{
    if (survey->is_perfmon)
        return SD_CERTAIN;
    bool mostly_numbers = survey->values >= survey->texts || survey->has_value ||
                          (survey->is_long && survey->texts <= 2);
    bool timed = count_timed_rows(survey) * 2 + 1 >= survey->rows.count;
    struct sd_sample_time time;
    /* The lines of a log start with a time, and may have a comma in it. */
    bool headless = sd_row_time(&SD_SPARE_TIMES, survey, &survey->rows.at[0], &time);
    if (survey->is_other || !survey->values || !mostly_numbers || headless)
        return SD_NO_FIT;
    return timed ? SD_PLAUSIBLE - 2 : named ? SD_FALLBACK + 1 : SD_NO_FIT;
}

static int sniff(const struct sd_head *head)
{
    if (is_ours(head->bytes))
        return SD_CERTAIN;
    if (head->binary || strchr("{[<", *sd_after_white(head->bytes)))
        return SD_NO_FIT;
    struct sd_csv_in csv;
    struct sd_counter_layout survey;
    sd_csv_in_open_memory(&csv, head->bytes, head->length);
    int fit = sd_survey_table(&survey, &csv, SNIFFED_ROWS, SD_UNREPORTED)
                  ? fit_of(&survey, head->named)
                  : SD_NO_FIT;
    sd_counter_layout_free(&survey);
    sd_csv_in_close(&csv);
    return fit;
}

const struct sd_reader sd_counter_table_reader = {
    .name = "counters-csv",
    .summary = "counters in CSV or TSV with a time column, wide or long; Windows perfmon logs",
    .yields = SD_COUNTERS,
    .sniff = sniff,
    .read = read_table,
};
