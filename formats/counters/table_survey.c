#include "formats/counters/table_survey.h"
#include <ctype.h>
#include <math.h>

#define MOST_CELLS 200000

#define TIMES \
    "time timestamp date datetime ts t epoch elapsed seconds second unixtime utc zeit datum"
#define METRICS                                                                                 \
    "metric metricname name counter countername measurement field kpi kpiname variable series " \
    "event path"
#define INSTANCES "cpu core pid tid id node gpu index instance device disk host"
#define REMARKS "remark remarks note notes comment comments description unit units"
#define OF_OTHERS "message msg content body traceid spanid parentid parentspanid level severity"

/* Its letters in lower case, up to any unit in brackets: "Time (s)" gives "time". */
static struct sd_label plain_heading(struct sd_chars heading)
{
    struct sd_label plain = {{0}};
    size_t length = 0;
    for (size_t i = 0; i < heading.length && length + 1 < sizeof plain.text; i++) {
        if (length && (heading.at[i] == '(' || heading.at[i] == '['))
            break;
        if (isalnum((unsigned char)heading.at[i]))
            plain.text[length++] = (char)tolower((unsigned char)heading.at[i]);
    }
    return plain;
}

static bool is_called(const struct sd_counter_layout *survey, size_t column, const char *names)
{
    struct sd_label plain = plain_heading(survey->rows.at[0].cells.at[column]);
    return sd_is_word_in(sd_chars_of(plain.text), names);
}

/* Also "time_ms" and "timestamp_utc", but not "timeouts". */
static bool is_called_time(const struct sd_counter_layout *survey, size_t column)
{
    struct sd_label plain = plain_heading(survey->rows.at[0].cells.at[column]);
    struct sd_chars name = sd_chars_of(plain.text);
    for (size_t stem = 1; stem <= name.length; stem++)
        if (sd_is_word_in((struct sd_chars){name.at, stem}, TIMES) &&
            (stem == name.length || (stem > 3 && sd_is_word_in(sd_chars_from(name, stem),
                                                               "s sec ms us ns utc unix seconds"))))
            return true;
    return false;
}

static void keep_row(struct sd_counter_layout *survey)
{
    size_t size = 0;
    SD_EACH (field, survey->csv->fields)
        size += field->length + 1;
    struct sd_table_row row = {.line = survey->csv->line, .text = SD_NEW(char, size)};
    char *at = row.text;
    SD_EACH (field, survey->csv->fields) {
        SD_PUSH(row.cells, (struct sd_chars){memcpy(at, field->at, field->length), field->length});
        at += field->length + 1;
    }
    SD_PUSH(survey->rows, row);
}

static bool holds_dates(const struct sd_counter_layout *survey, size_t column)
{
    struct sd_sample_time time;
    struct sd_chars cell =
        survey->rows.count > 1 ? sd_row_cell(&survey->rows.at[1], column) : SD_CHARS("");
    return isnan(sd_counter_value(survey->csv, cell)) &&
           sd_parse_sample_time(&SD_SPARE_TIMES, survey->csv, cell, &time);
}

static bool holds_colon(const struct sd_counter_layout *survey, size_t column)
{
    return sd_chars_hold(sd_row_cell(&survey->rows.at[1], column), ":");
}

static bool find_time(struct sd_counter_layout *survey)
{
    size_t column = 0;
    survey->is_perfmon = SD_STARTS(survey->rows.at[0].cells.at[0], "(PDH-");
    while (!survey->is_perfmon && column < survey->columns && !is_called_time(survey, column) &&
           !holds_dates(survey, column))
        column++;
    if (column == survey->columns)
        return false;
    survey->time[survey->times++] = column;
    if (column + 1 < survey->columns && holds_dates(survey, column) &&
        holds_dates(survey, column + 1) &&
        holds_colon(survey, column) != holds_colon(survey, column + 1)) {
        bool date_first = holds_colon(survey, column + 1);
        survey->time[0] = column + !date_first;
        survey->time[survey->times++] = column + date_first;
    }
    return true;
}

bool sd_row_time(struct sd_times *times, const struct sd_counter_layout *survey,
                 const struct sd_table_row *row, struct sd_sample_time *time)
{
    struct sd_chars first = sd_row_cell(row, survey->time[0]);
    if (survey->times == 1)
        return sd_parse_sample_time(times, survey->csv, sd_chars_trimmed(first), time);
    struct sd_chars second = sd_row_cell(row, survey->time[1]);
    struct sd_label both = sd_label_of("%.*s %.*s", SD_SHOWN(first), SD_SHOWN(second));
    return sd_parse_sample_time(times, survey->csv, sd_chars_of(both.text), time);
}

/* Blanks and the usual words for a missing value count neither way. */
static bool holds_text(const struct sd_counter_layout *survey, size_t column)
{
    size_t numbers = 0, texts = 0;
    for (size_t i = 1; i < survey->rows.count; i++) {
        struct sd_chars cell = sd_chars_trimmed(sd_row_cell(&survey->rows.at[i], column));
        if (!isnan(sd_counter_value(survey->csv, cell)))
            numbers++;
        else
            texts +=
                cell.length && !sd_is_word_in(cell, "- NA N/A n/a #N/A NaN nan null NULL None");
    }
    return texts > numbers;
}

static void find_decimal_mark(struct sd_counter_layout *survey)
{
    SD_SCOPED struct sd_csv_column_marks *marks =
        SD_NEW(struct sd_csv_column_marks, survey->columns);
    for (size_t i = 1; i < survey->rows.count && !survey->csv->decimal_mark; i++) {
        const struct sd_table_row *row = &survey->rows.at[i];
        for (size_t column = 0; column < SD_MIN(survey->columns, row->cells.count); column++) {
            struct sd_chars cell = sd_chars_trimmed(row->cells.at[column]);
            if (survey->use[column] != SD_USE_TIME && !isnan(sd_counter_value(survey->csv, cell)))
                sd_csv_note_number(survey->csv, &marks[column], cell);
        }
    }
    for (size_t column = 0; column < survey->columns; column++)
        if (!sd_csv_settle_marks(survey->csv, &marks[column]))
            survey->doubtful = sd_label_of("%s", marks[column].example);
}

/* The time once more, as a number since 1970. */
static bool repeats_time(const struct sd_counter_layout *survey, size_t column)
{
    struct sd_sample_time time;
    return survey->rows.count > 1 && is_called_time(survey, column) &&
           sd_parse_sample_time(&SD_SPARE_TIMES, survey->csv,
                                sd_row_cell(&survey->rows.at[1], column), &time) &&
           time.clock == SD_EPOCH_TIME && time.ns > 30 * (365 * SD_DAY);
}

/* Whether two rows of one time differ in this column. */
static bool tells_rows_apart(const struct sd_counter_layout *survey, size_t column)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map first_row = {0};
    struct sd_sample_time time;
    size_t apart = 0;
    for (uint32_t i = 1; i < survey->rows.count; i++) {
        if (!sd_row_time(&SD_SPARE_TIMES, survey, &survey->rows.at[i], &time))
            continue;
        uint32_t *first = sd_map_slot(&first_row, (uint64_t)time.ns, 0);
        *first = SD_MIN(*first, i);
        apart += !sd_chars_equal(sd_row_cell(&survey->rows.at[*first], column),
                                 sd_row_cell(&survey->rows.at[i], column));
    }
    return apart * 4 >= survey->rows.count;
}

/* Numbers that name instances are few and whole, which a measure called "cpu" is not. */
static bool numbers_instances(const struct sd_counter_layout *survey, size_t column)
{
    if (!is_called(survey, column, INSTANCES) || !tells_rows_apart(survey, column))
        return false;
    SD_SCOPED_BY(sd_map_free) struct sd_map distinct = {0};
    bool whole = true;
    for (size_t i = 1; i < survey->rows.count; i++) {
        struct sd_chars cell = sd_row_cell(&survey->rows.at[i], column);
        whole &= !sd_csv_mark_shown(cell);
        *sd_map_slot(&distinct, sd_hash(cell.at, cell.length), 0) = 0;
    }
    return whole && distinct.count * 2 <= survey->rows.count;
}

static void classify(struct sd_counter_layout *survey)
{
    bool has_metric = false;
    for (size_t i = 0; i < survey->times; i++)
        survey->use[survey->time[i]] = SD_USE_TIME;
    find_decimal_mark(survey);
    for (size_t i = 0; i < survey->columns; i++) {
        if (survey->use[i] == SD_USE_TIME)
            continue;
        bool text = holds_text(survey, i) && !survey->is_perfmon;
        survey->is_other |= is_called(survey, i, text ? OF_OTHERS : "traceid spanid");
        if (!survey->rows.at[0].cells.at[i].length || repeats_time(survey, i) ||
            (text && (holds_dates(survey, i) || is_called(survey, i, REMARKS)))) {
            survey->use[i] = SD_USE_NONE;
        } else if (text || (!survey->is_long && numbers_instances(survey, i))) {
            bool is_metric = !has_metric && is_called(survey, i, METRICS);
            has_metric |= is_metric;
            survey->use[i] = is_metric ? SD_USE_METRIC : SD_USE_LABEL;
            survey->is_long |= tells_rows_apart(survey, i);
            survey->texts++;
        } else {
            survey->has_value |= is_called(survey, i, "value cookedvalue");
            survey->values++;
        }
    }
    survey->is_long |= survey->texts && (survey->has_value || (has_metric && survey->values == 1));
}

/* A row above the header may name groups of columns. */
static bool find_lower_header(struct sd_counter_layout *survey, struct sd_error *err)
{
    if (survey->rows.count < 2 || !sd_csv_in_next(survey->csv, err))
        return false;
    SD_FREE(survey->rows.at[0].cells);
    free(survey->rows.at[0].text);
    survey->rows.at[0] = survey->rows.at[--survey->rows.count];
    survey->columns = survey->rows.at[0].cells.count;
    keep_row(survey);
    return find_time(survey) && is_called_time(survey, survey->time[0]);
}

bool sd_survey_table(struct sd_counter_layout *survey, struct sd_csv_in *csv, size_t rows,
                     struct sd_error *err)
{
    *survey = (struct sd_counter_layout){.csv = csv};
    while (survey->rows.count < 2 && sd_csv_in_next(csv, err))
        keep_row(survey);
    if (csv->failed || !survey->rows.count)
        return false;
    survey->columns = survey->rows.at[0].cells.count;
    if (!find_time(survey) && !find_lower_header(survey, err))
        return false;
    for (size_t cells = 0;
         survey->rows.count < rows && cells < MOST_CELLS && sd_csv_in_next(csv, err);
         cells += SD_MAX(csv->fields.count, survey->columns))
        keep_row(survey);
    survey->use = SD_NEW(uint8_t, survey->columns);
    classify(survey);
    return !csv->failed;
}

void sd_counter_layout_free(struct sd_counter_layout *survey)
{
    SD_EACH (row, survey->rows) {
        SD_FREE(row->cells);
        free(row->text);
    }
    SD_FREE(survey->rows);
    free(survey->use);
}
