/* perf stat -x -I: time, [CPU, core or thread, [CPUs in it,]] value, unit, event, and more. */
#include "core/base/letters.h"
#include "formats/counters/builder.h"
#include <ctype.h>
#include <math.h>

struct row {
    struct sd_sample_time time;
    double value;
    sd_buffer event, instance;
};

static bool is_count(const struct sd_csv_in *csv, struct sd_chars text)
{
    return SD_STARTS(text, "<not ") || !isnan(sd_counter_value(csv, text));
}

static bool has_open_terms(const sd_buffer *event)
{
    bool open = false;
    SD_EACH (c, *event)
        open ^= *c == '/';
    return open;
}

/* perf quotes nothing, so with -x, a decimal comma and "cpu/event=1,umask=2/" fall apart. */
static bool parse_row(const struct sd_csv_in *csv, struct row *row)
{
    size_t at = 1;
    row->event.count = row->instance.count = 0;
    if (!sd_parse_sample_time(&SD_SPARE_TIMES, csv, csv->fields.at[0], &row->time) ||
        row->time.clock != SD_RELATIVE_TIME)
        return false;
    struct sd_chars place = sd_csv_in_field(csv, at);
    if (place.length && !is_count(csv, place)) {
        sd_append_chars(&row->instance, place);
        at += strchr("SN", place.at[0]) && isdigit((unsigned char)place.at[1]) ? 2 : 1;
    }
    struct sd_chars value = sd_csv_in_field(csv, at++);
    if (!value.length) /* a further metric of the event above */
        return csv->fields.count > at + 2;
    row->value = sd_counter_value(csv, value);
    if (sd_is_digits(value) && sd_is_digits(sd_csv_in_field(csv, at))) {
        struct sd_label whole = sd_label_of("%s.%s", value.at, csv->fields.at[at++].at);
        row->value = strtod(whole.text, NULL);
    }
    if (!is_count(csv, value) || is_count(csv, sd_csv_in_field(csv, at++)))
        return false;
    sd_append_chars(&row->event, sd_csv_in_field(csv, at++));
    while (has_open_terms(&row->event) && at < csv->fields.count)
        sd_append_format(&row->event, ",%s", csv->fields.at[at++].at);
    struct sd_chars cgroup = sd_csv_in_field(csv, at);
    if (cgroup.length && !is_count(csv, cgroup))
        sd_append_format(&row->instance, "%s%s", row->instance.count ? " " : "", cgroup.at);
    return row->event.count && (!csv->unterminated || at < csv->fields.count);
}

/* The time has nine decimals, and the separator follows it. */
static char separator_in(const char *head)
{
    while (*(head += strspn(head, " \t\r\n\"")) == '#' || !strncmp(head, "sep=", 4))
        head += strcspn(head, "\r\n");
    size_t whole = strspn(head, "0123456789");
    if (!whole || whole > 7 || !head[whole] || !strchr(".,", head[whole]) ||
        strspn(head + whole + 1, "0123456789") != 9)
        return 0;
    head += whole + 10;
    return head[*head == '"'];
}

static bool is_remark(const struct sd_csv_in *csv)
{
    struct sd_chars first = csv->fields.at[0];
    return SD_STARTS(first, "#") || SD_STARTS(first, "sep=") || SD_IS(first, "summary");
}

static int sniff(const struct sd_head *head)
{
    char separator = separator_in(head->bytes);
    if (head->binary || !separator || strchr(" \r\n", separator))
        return SD_NO_FIT;
    struct sd_csv_in csv;
    struct row row = {0};
    sd_csv_in_open_memory(&csv, head->bytes, head->length);
    csv.separator = separator;
    csv.title_rows = 0;
    bool found = false;
    while (!found && sd_csv_in_next(&csv, SD_UNREPORTED))
        found = !is_remark(&csv);
    bool fits = found && parse_row(&csv, &row);
    sd_csv_in_close(&csv);
    SD_FREE(row.event);
    SD_FREE(row.instance);
    return fits ? SD_LIKELY + 10 : SD_NO_FIT;
}

/* With -o, each run begins "# started on Fri Dec 25 15:04:05 2026". */
static void read_start(struct sd_times *times, struct sd_chars remark, struct sd_sample_time *start)
{
    struct sd_date date;
    struct sd_sample_time time;
    if (!SD_STARTS(remark, "# started on "))
        return;
    remark = sd_chars_from(remark, strlen("# started on "));
    if (sd_scan_date(remark.at, remark.length, &date) && sd_sample_time_of(times, date, &time))
        *start = time;
}

static bool read_counts(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct sd_counter_builder builder = sd_builder_begin(load, source);
    struct sd_sample_time start = {.clock = SD_RELATIVE_TIME};
    struct sd_csv_in csv;
    struct row row = {0};
    char separator = separator_in(sd_source_head(source, NULL));
    sd_csv_in_open(&csv, source);
    csv.separator = separator ? separator : csv.separator;
    csv.title_rows = 0;
    while (sd_csv_in_next(&csv, err)) {
        builder.cut = csv.unterminated;
        if (is_remark(&csv)) {
            read_start(&builder.times, csv.fields.at[0], &start);
        } else if (!parse_row(&csv, &row)) {
            sd_builder_skip(&builder, csv.line);
        } else if (row.event.count) {
            int64_t ns = start.ns + row.time.ns;
            uint32_t sample =
                sd_builder_sample_at(&builder, (struct sd_sample_time){ns, start.clock});
            uint32_t series =
                sd_builder_series(&builder, 0, sd_chars_in(&row.event), sd_chars_in(&row.instance));
            sd_builder_put(&builder, series, sample, row.value);
        }
    }
    sd_csv_in_close(&csv);
    SD_FREE(row.event);
    SD_FREE(row.instance);
    return sd_builder_end(&builder, !csv.failed, err);
}

const struct sd_reader sd_perf_stat_reader = {
    .name = "perf-stat",
    .summary = "counts at intervals, from perf stat -x -I",
    .yields = SD_COUNTERS,
    .sniff = sniff,
    .read = read_counts,
};
