/* Logs as a table whose header names a column of messages. */
#include "io/text/csv.h"
#include "formats/logs/fields.h"
#include "formats/logs/sink.h"

static int sniff(const struct sd_head *head)
{
    struct sd_csv_in csv;
    SD_SCOPED_BY(sd_fields_free) struct sd_log_fields fields = {0};
    bool has[SD_LOG_FIELDS] = {false};
    if (head->binary)
        return SD_NO_FIT;
    sd_csv_in_open_memory(&csv, head->bytes, head->length);
    if (sd_csv_in_next(&csv, SD_UNREPORTED))
        SD_EACH (heading, csv.fields)
            has[sd_role_of_key(&fields, *heading).field] = true;
    sd_csv_in_close(&csv);
    bool placed = has[SD_FIELD_TIME] || has[SD_FIELD_DATE] || has[SD_FIELD_LEVEL];
    return has[SD_FIELD_MESSAGE] && placed ? SD_PLAUSIBLE + 5 : SD_NO_FIT;
}

/* Cells beyond the header are parts of a message that held the separator and had no quotes. */
static void set_fields(struct sd_log_fields *fields, const struct sd_csv_in *csv,
                       const sd_texts *headings)
{
    size_t columns = headings->count;
    SD_SCOPED sd_buffer message = {0};
    size_t extra = csv->fields.count - SD_MIN(columns, csv->fields.count), next = 0;
    while (extra && !csv->fields.at[columns + extra - 1].length)
        extra--;
    for (size_t column = 0; column < columns; column++) {
        struct sd_chars heading = sd_chars_of(headings->at[column]);
        struct sd_chars cell = sd_csv_in_field(csv, next++);
        if (extra && sd_role_of_key(fields, heading).field == SD_FIELD_MESSAGE) {
            sd_append_chars(&message, cell);
            for (; extra; extra--)
                sd_append_format(&message, "%c %s", csv->separator, csv->fields.at[next++].at);
            cell = sd_chars_in(&message);
        }
        sd_fields_set(fields, heading, cell);
    }
}

/* It comes again where files were joined. */
static bool is_header(const struct sd_csv_in *csv, const sd_texts *headings)
{
    size_t same = 0;
    while (same < headings->count && !strcmp(sd_csv_in_field(csv, same).at, headings->at[same]))
        same++;
    return same == headings->count;
}

static bool read_table(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct sd_times times = sd_log_times_of(load, source);
    struct sd_csv_in csv;
    SD_SCOPED_BY(sd_fields_free) struct sd_log_fields fields = {0};
    SD_SCOPED sd_texts headings = {0};
    times.spreadsheet_days = true;
    struct sd_logs *logs = sd_log_sink(load, sd_source_name(source));
    sd_csv_in_open(&csv, source);
    if (sd_csv_in_next(&csv, err))
        SD_EACH (heading, csv.fields)
            SD_PUSH(headings, sd_text(sd_intern_chars(*heading)));
    SD_EACH (heading, headings)
        if (sd_role_of_key(&fields, sd_chars_of(*heading)).field == SD_FIELD_TIME)
            sd_times_note_heading(&times, sd_chars_of(*heading));
    while (sd_csv_in_next(&csv, err)) {
        struct sd_log_entry entry = sd_log_entry_at(csv.line);
        if (is_header(&csv, &headings))
            continue;
        sd_fields_clear(&fields);
        set_fields(&fields, &csv, &headings);
        sd_fields_to_entry(&fields, &times, &entry);
        sd_logs_add(logs, &entry);
        if (entry.time_ns != SD_NO_TIME && entry.time_ns < SD_DAY)
            sd_load_warn(load, source, "its times are small numbers, and were taken as seconds");
        if (csv.open_quote)
            sd_load_warn(load, source, "it is cut short within the record at line %s",
                         sd_count(csv.line).text);
    }
    sd_times_report(&times, load);
    sd_csv_in_close(&csv);
    return !csv.failed;
}

const struct sd_reader sd_log_csv_reader = {
    .name = "log-csv",
    .summary = "logs as CSV or TSV with a header",
    .yields = SD_LOGS,
    .sniff = sniff,
    .read = read_table,
};
