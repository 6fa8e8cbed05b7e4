#include "formats/counters/builder.h"
#include "core/base/order.h"
#include "core/base/secrets.h"
#include "core/counters/merge.h"
#include <math.h>

#define FURTHEST_NS (INT64_MAX / 3) /* the year 2067; sums and differences of times then fit */
#define LEAST_EPOCH 1e8

struct sd_counter_builder sd_builder_begin(struct sd_load *load, struct sd_source *source)
{
    return (struct sd_counter_builder){load, source, .times = sd_times_of(load, source)};
}

uint32_t sd_builder_new_sample(struct sd_counter_builder *builder, struct sd_sample_time time)
{
    builder->table.clock = SD_MAX(builder->table.clock, time.clock);
    SD_PUSH(builder->table.samples, (struct sd_counter_sample){time.ns, false});
    SD_PUSH(builder->filled, 0);
    return (uint32_t)builder->table.samples.count - 1;
}

uint32_t sd_builder_untimed_sample(struct sd_counter_builder *builder)
{
    int64_t number = builder->table.samples.count ? SD_LAST(builder->table.samples).time_ns + 1 : 0;
    return sd_builder_new_sample(builder, (struct sd_sample_time){number, SD_UNTIMED});
}

uint32_t sd_builder_sample_at(struct sd_counter_builder *builder, struct sd_sample_time time)
{
    uint32_t *row = sd_map_slot(&builder->sample_by_time, (uint64_t)time.ns, 0);
    if (*row == SD_NONE)
        *row = sd_builder_new_sample(builder, time);
    return *row;
}

uint32_t sd_builder_series(struct sd_counter_builder *builder, uint64_t scope,
                           struct sd_chars metric, struct sd_chars instance)
{
    sd_buffer *text = &builder->name;
    text->count = 0;
    sd_append_chars(text, metric);
    if (instance.length) {
        sd_append_text(text, "[");
        sd_append_chars(text, instance);
        sd_append_text(text, "]");
    }
    sd_str name = sd_intern_chars(sd_chars_in(text));
    /* With an odd key the map holds a series' row, and with an even one the uses of a name. */
    uint32_t row = sd_map_get(&builder->series_by_name, name, scope * 2 + 1);
    if (row != SD_NONE)
        return row;
    row = *sd_map_slot(&builder->series_by_name, name, scope * 2 + 1) =
        (uint32_t)builder->table.series.count;
    for (uint32_t *uses; ++*(uses = sd_map_slot(&builder->series_by_name, name, 0));) {
        sd_append_format(text, " #%u", *uses + 1);
        name = sd_intern_chars(sd_chars_in(text));
    }
    SD_PUSH(builder->table.series, (struct sd_series){.name = name});
    return row;
}

void sd_builder_put(struct sd_counter_builder *builder, uint32_t series, uint32_t sample,
                    double value)
{
    struct sd_series *all = builder->table.series.at;
    /* A row of a wide table touches a page of each series in turn. */
    const sd_numbers *ahead =
        &all[SD_MIN(series + (size_t)16, builder->table.series.count - 1)].values;
    if (ahead->at)
        __builtin_prefetch(ahead->at + ahead->count, 1);
    sd_series_add(&all[series], sample, isfinite(value) ? value : NAN);
    builder->filled.at[sample] += isfinite(value) != 0;
    builder->cells += isfinite(value) != 0;
}

void sd_builder_skip(struct sd_counter_builder *builder, uint64_t line)
{
    if (!builder->skipped++)
        builder->first_skipped = line;
}

/* Half a sample would put a gap in most counters, and cleaning would drop them all. */
static bool ends_partly(const struct sd_counter_builder *builder, const sd_rows *order)
{
    if (order->count < 2)
        return false;
    uint32_t last = builder->filled.at[SD_LAST(*order)];
    uint32_t before = builder->filled.at[order->at[order->count - 2]];
    return builder->cut ? last < before : last * 2 < before;
}

static void sort_samples(struct sd_counter_builder *builder)
{
    struct sd_counter_table *table = &builder->table;
    __typeof__(table->samples) sorted = {0};
    SD_SCOPED sd_rows order = {0};
    SD_SCOPED uint32_t *new_numbers = SD_NEW(uint32_t, table->samples.count);
    uint64_t clashes = 0;
    for (uint32_t i = 0; i < table->samples.count; i++)
        SD_PUSH(order, i);
    SD_SORT_ROWS_BY(order, table->samples.at, SD_RISING(time_ns));
    if (ends_partly(builder, &order)) {
        sd_load_warn(builder->load, builder->source,
                     "the last sample is incomplete, and was left out");
        new_numbers[order.at[--order.count]] = SD_NONE;
    }
    SD_EACH (row, order) {
        new_numbers[*row] = (uint32_t)sorted.count;
        SD_PUSH(sorted, table->samples.at[*row]);
    }
    SD_EACH (series, table->series)
        clashes += sd_series_sort(series, new_numbers);
    if (clashes)
        sd_load_warn(
            builder->load, builder->source,
            "%s values are for a counter and time that has one already; the first was kept",
            sd_count(clashes).text);
    SD_FREE(table->samples);
    table->samples = sorted;
}

static void release(void *counters)
{
    sd_counters_free(counters);
}

static bool merge(struct sd_load *load, struct sd_error *err)
{
    (void)err;
    sd_counters_merge(load->incident->counters, &load->incident->warnings);
    SD_EACH (table, load->incident->counters->tables)
        SD_EACH (series, table->series) /* a label may be a URL */
            series->name = sd_masked_value(series->name, false);
    return true;
}

static bool hand_in(struct sd_counter_builder *builder, struct sd_error *err)
{
    struct sd_incident *incident = builder->load->incident;
    struct sd_counter_table *table = &builder->table;
    if (!builder->cells && builder->skipped)
        return sd_fail_line(err, builder->first_skipped, "no sample of counters can be read");
    if (!builder->cells)
        return sd_fail(err, "holds no samples of counters");
    if (builder->skipped)
        sd_load_warn(builder->load, builder->source,
                     "skipped %s line%s with no time or not fitting the header, from line %s",
                     sd_count(builder->skipped).text, builder->skipped == 1 ? "" : "s",
                     sd_count(builder->first_skipped).text);
    sd_times_report(&builder->times, builder->load);
    sort_samples(builder);
    table->samples.at[0].opening = true;
    table->source = sd_intern_text(sd_source_name(builder->source));
    if (!incident->counters) {
        incident->counters = SD_NEW(struct sd_counters, 1);
        sd_incident_own(incident, incident->counters, release);
        sd_load_finally(builder->load, merge);
    }
    SD_PUSH(incident->counters->tables, *table);
    *table = (struct sd_counter_table){0};
    return true;
}

bool sd_builder_end(struct sd_counter_builder *builder, bool ok, struct sd_error *err)
{
    ok = ok && hand_in(builder, err);
    sd_counter_table_free(&builder->table);
    sd_map_free(&builder->sample_by_time);
    sd_map_free(&builder->series_by_name);
    SD_FREE(builder->filled);
    SD_FREE(builder->name);
    return ok;
}

bool sd_builder_end_json(struct sd_counter_builder *builder, struct sd_json_in *json,
                         struct sd_error *err)
{
    if (json->cut && builder->cells) {
        sd_load_warn(builder->load, builder->source, "is cut short at line %s",
                     sd_count(json->line).text);
        builder->cut = true;
        json->failed = false;
    }
    return sd_builder_end(builder, sd_json_in_close(json, err), err);
}

/* Up to 15 digits and their power of ten are exact as doubles, so the quotient is rounded right. */
static bool read_short_decimal(struct sd_chars text, double *value)
{
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    size_t start = *text.at == '-', point = text.length;
    int64_t digits = 0;
    if (text.length >= SD_LENGTH(powers))
        return false;
    for (size_t i = start; i < text.length; i++) {
        if (text.at[i] >= '0' && text.at[i] <= '9')
            digits = digits * 10 + (text.at[i] - '0');
        else if (text.at[i] == '.' && point == text.length)
            point = i;
        else
            return false;
    }
    bool has_point = point < text.length;
    *value = (double)(start ? -digits : digits) / powers[has_point ? text.length - point - 1 : 0];
    return text.length > start + has_point;
}

double sd_counter_value(const struct sd_csv_in *csv, struct sd_chars text)
{
    static const struct sd_csv_in columns = {.separator = ' '};
    double value;
    csv = csv ? csv : &columns;
    text.length -= text.length && text.at[text.length - 1] == '%';
    if (text.length && csv->decimal_mark != ',' && read_short_decimal(text, &value))
        return value;
    return sd_csv_double(csv, sd_chars_trimmed(text), &value) ? value : NAN;
}

bool sd_sample_time_of(struct sd_times *times, struct sd_date date, struct sd_sample_time *time)
{
    time->clock = date.day < 0 ? SD_RELATIVE_TIME : SD_EPOCH_TIME;
    bool known =
        date.day < 0 ? sd_date_ns(&date, &time->ns) : sd_time_of_date(times, date, &time->ns);
    return known && time->ns <= FURTHEST_NS;
}

bool sd_parse_sample_time(struct sd_times *times, const struct sd_csv_in *csv, struct sd_chars text,
                          struct sd_sample_time *time)
{
    struct sd_date date;
    char plain[SD_CSV_NUMBER_BYTES];
    /* A time's three decimals are no group of thousands. */
    struct sd_csv_in marks = {.separator = csv->separator,
                              .decimal_mark = memchr(text.at, ',', text.length) ? ',' : '.'};
    if (sd_parse_date(text, &date))
        return sd_sample_time_of(times, date, time);
    if (!sd_csv_plain_number(&marks, text, plain))
        return false;
    double number = strtod(plain, NULL);
    time->clock = SD_EPOCH_TIME;
    if (times->spreadsheet_days && sd_time_of_spreadsheet_days(times, number, &time->ns))
        return time->ns <= FURTHEST_NS;
    time->clock = number >= LEAST_EPOCH ? SD_EPOCH_TIME : SD_RELATIVE_TIME;
    int scale = number >= LEAST_EPOCH ? sd_epoch_scale(number) : 9;
    if (!sd_parse_decimal(plain, strlen(plain), scale, &time->ns))
        return false;
    return time->ns >= -FURTHEST_NS / 2 && time->ns <= FURTHEST_NS;
}

int64_t sd_count_days(struct sd_day_counter *counter, int64_t time_of_day_ns)
{
    enum { MOST_DAYS = 3650 };
    /* The end of summer time turns the clock back too, but by less. */
    if (time_of_day_ns < counter->last_ns - SD_DAY / 12 && counter->days < MOST_DAYS)
        counter->days++;
    counter->last_ns = time_of_day_ns;
    return counter->days * SD_DAY + time_of_day_ns;
}

bool sd_is_word_in(struct sd_chars word, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (sd_chars_equal(word, (struct sd_chars){words, length}))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}
