#include "formats/spans/table_times.h"
#include <ctype.h>
#include <math.h>

/* A smaller number, in seconds, is before 1973: it counts from the start of a recording. */
#define LEAST_EPOCH 1e8
#define EVIDENCE_SPANS 100000
/* The rest may be work that outlives its caller, or clock skew. */
#define CHILDREN_THAT_FIT 0.8
#define SCALES 4

static const char *const unit_names[SCALES] = {"nanoseconds", "microseconds", "milliseconds",
                                               "seconds"};

static bool fail_cell(const struct sd_columns *columns, enum sd_column_role role,
                      struct sd_chars text, struct sd_error *err)
{
    return sd_fail(err, "'%.*s' in column %.60s is not a %s, or is out of range", SD_SHOWN(text),
                   sd_column_name(columns, role), role == SD_COLUMN_DURATION ? "duration" : "time");
}

/* A time of day alone counts from the start of a recording. */
static bool read_date(struct sd_table_times *times, struct sd_chars text, int64_t *ns)
{
    struct sd_date date;
    if (!sd_parse_date(text, &date) ||
        !(date.day < 0 ? sd_date_ns(&date, ns) : sd_time_of_date(&times->dates, date, ns)))
        return false;
    const char *point = memrchr(text.at, '.', text.length);
    size_t digits = point ? strspn(point + 1, "0123456789") : 0;
    times->start_scale = digits > 6 ? 0 : digits > 3 ? 3 : 6;
    return true;
}

/* Few numbers but a spreadsheet's days are whole milliseconds to ten places. */
static bool read_spreadsheet_days(struct sd_table_times *times, const char *plain, int64_t *ns)
{
    const char *point = strchr(plain, '.');
    bool proven = times->dates.read_spreadsheet_days;
    if (!proven && (times->borrowed_unit || !point || strlen(point + 1) < 9))
        return false;
    double days = strtod(plain, NULL), ms = days * 864e5;
    if ((!proven && fabs(ms - round(ms)) > 0.05) ||
        !sd_time_of_spreadsheet_days(&times->dates, days, ns))
        return false;
    times->absolute = true;
    times->start_scale = 6;
    return true;
}

/* An interval as databases and pandas write it: "00:00:01.5", "0 days 00:00:01.5" or "PT1.5S". */
static bool read_interval(struct sd_chars text, int64_t *ns)
{
    char units[SD_CSV_NUMBER_BYTES];
    if (SD_STARTS(text, "PT") && text.length - 2 < sizeof units) {
        for (size_t i = 2; i < text.length; i++)
            units[i - 2] = (char)tolower((unsigned char)text.at[i]);
        return sd_parse_duration(units, text.length - 2, ns);
    }
    struct sd_date date;
    text = SD_STARTS(text, "0 days ") ? sd_chars_from(text, strlen("0 days ")) : text;
    /* With one colon it could be minutes and seconds, or hours and minutes. */
    if (memchr(text.at, ':', text.length) == memrchr(text.at, ':', text.length) ||
        sd_scan_date(text.at, text.length, &date) != text.length || date.day > 0 || date.has_zone)
        return false;
    *ns = date.time_ns;
    return true;
}

static int any_named_scale(const struct sd_columns *columns)
{
    for (enum sd_column_role role = SD_COLUMN_START; role <= SD_COLUMN_DURATION; role++)
        if (columns->of[role].found && columns->of[role].scale != SD_UNKNOWN_SCALE)
            return columns->of[role].scale;
    return SD_UNKNOWN_SCALE;
}

static bool read_moment(struct sd_table_times *times, const struct sd_columns *columns,
                        enum sd_column_role role, struct sd_chars text, int64_t *ns,
                        struct sd_error *err)
{
    char plain[SD_CSV_NUMBER_BYTES];
    int scale = columns->of[role].scale;
    int64_t whole;
    if (!sd_csv_plain_number(times->dialect, text, plain))
        return read_date(times, text, ns) || sd_parse_duration(text.at, text.length, ns) ||
               fail_cell(columns, role, text, err);
    if (scale == SD_UNKNOWN_SCALE && read_spreadsheet_days(times, plain, ns))
        return true;
    if (!sd_parse_decimal(plain, strlen(plain), 0, &whole))
        return fail_cell(columns, role, text, err);
    if (scale == SD_UNKNOWN_SCALE && (double)whole >= LEAST_EPOCH) {
        scale = sd_epoch_scale((double)whole);
    } else if (scale == SD_UNKNOWN_SCALE && (whole || role == SD_COLUMN_START) &&
               !times->absolute) {
        scale = any_named_scale(columns);
        times->borrowed_unit = true;
        if (scale == SD_UNKNOWN_SCALE)
            return sd_fail(err,
                           "the unit of column %.60s is ambiguous, since %s is no epoch time: say "
                           "--columns %s=%.60s:ms (or ns, us, s)",
                           sd_column_name(columns, role), plain, sd_column_role_name(role),
                           sd_column_name(columns, role));
    }
    times->absolute |= (double)whole >= LEAST_EPOCH && !times->borrowed_unit;
    times->start_scale = scale = SD_MAX(scale, 0);
    times->rounded |= strchr(plain, 'E') && strlen(plain) < 16;
    return sd_parse_decimal(plain, strlen(plain), scale, ns) || fail_cell(columns, role, text, err);
}

/* The OpenTelemetry Collector's table in ClickHouse has nanoseconds. */
static bool is_clickhouse(const struct sd_columns *columns)
{
    return !strcasecmp(sd_column_name(columns, SD_COLUMN_START), "Timestamp") &&
           !strcasecmp(sd_column_name(columns, SD_COLUMN_NAME), "SpanName") &&
           !strcasecmp(sd_column_name(columns, SD_COLUMN_DURATION), "Duration");
}

/* Application Insights has milliseconds. */
static bool is_azure(const struct sd_columns *columns)
{
    return !strcmp(sd_column_name(columns, SD_COLUMN_TRACE), "operation_Id");
}

static bool read_length(struct sd_table_times *times, const struct sd_columns *columns,
                        struct sd_chars text, struct sd_draft *draft, struct sd_error *err)
{
    char plain[SD_CSV_NUMBER_BYTES];
    int64_t *ns = &draft->span.duration_ns;
    int scale = times->settled ? times->length_scale : columns->of[SD_COLUMN_DURATION].scale;
    draft->given |= SD_GIVEN_DURATION;
    if (!sd_csv_plain_number(times->dialect, text, plain))
        return sd_parse_duration(text.at, text.length, ns) || read_interval(text, ns) ||
               fail_cell(columns, SD_COLUMN_DURATION, text, err);
    if (scale == SD_UNKNOWN_SCALE && is_azure(columns))
        scale = 6;
    if (scale != SD_UNKNOWN_SCALE || is_clickhouse(columns))
        return sd_parse_span_length(sd_chars_of(plain), SD_MAX(scale, 0), ns) ||
               fail_cell(columns, SD_COLUMN_DURATION, text, err);
    SD_PUSH(times->bare_lengths, (struct sd_bare_length){draft->spans->count, strtod(plain, NULL)});
    return true;
}

bool sd_table_times_read(struct sd_table_times *times, const struct sd_columns *columns,
                         struct sd_time_cells cells, struct sd_draft *draft, struct sd_error *err)
{
    const struct sd_column_choice *end = &columns->of[SD_COLUMN_END];
    const struct sd_column_choice *duration = &columns->of[SD_COLUMN_DURATION];
    if (times->bare_lengths.count == EVIDENCE_SPANS)
        sd_table_times_settle(times, draft->spans);
    if (!cells.start.length)
        return true;
    if (!read_moment(times, columns, SD_COLUMN_START, cells.start, &draft->span.start_ns, err))
        return false;
    draft->given |= SD_GIVEN_START;
    /* An end is exact unless it has fewer digits than a duration whose unit is known. */
    bool finer = duration->scale != SD_UNKNOWN_SCALE && duration->scale <= times->start_scale;
    if (cells.duration.length && (!cells.end.length || (end->rank && (finer || !duration->rank))))
        return read_length(times, columns, cells.duration, draft, err);
    if (!cells.end.length)
        return true;
    draft->given |= SD_GIVEN_END;
    return read_moment(times, columns, SD_COLUMN_END, cells.end, &draft->end_ns, err);
}

/* The finest unit in which children start before their parents end. */
static int scale_by_nesting(const struct sd_table_times *times, const struct sd_spans *spans)
{
    const struct sd_bare_length *lengths = times->bare_lengths.at;
    uint32_t count = (uint32_t)times->bare_lengths.count;
    uint32_t children = 0, fitting[SCALES] = {0};
    SD_SCOPED_BY(sd_map_free) struct sd_map places = {0};
    for (uint32_t i = 0; i < count; i++)
        *sd_map_slot(&places, spans->trace[lengths[i].row], spans->id[lengths[i].row]) = i;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = lengths[i].row;
        uint32_t parent = sd_map_get(&places, spans->trace[row], spans->parent_id[row]);
        if (parent == SD_NONE || spans->start_ns[row] <= spans->start_ns[lengths[parent].row])
            continue;
        double offset = (double)(spans->start_ns[row] - spans->start_ns[lengths[parent].row]);
        children++;
        for (int k = 0; k < SCALES; k++)
            fitting[k] += lengths[parent].value * pow(10, 3 * k) >= offset;
    }
    for (int k = 0; children && k < SCALES; k++)
        if (fitting[k] >= CHILDREN_THAT_FIT * children)
            return 3 * k;
    return SD_UNKNOWN_SCALE;
}

void sd_table_times_settle(struct sd_table_times *times, struct sd_spans *spans)
{
    if (times->settled || !times->bare_lengths.count)
        return;
    int nesting = times->nesting_scale = scale_by_nesting(times, spans);
    times->length_scale = nesting == SD_UNKNOWN_SCALE ? times->start_scale : nesting;
    times->settled = true;
    double unit = pow(10, times->length_scale);
    SD_EACH (length, times->bare_lengths) {
        double ns = round(length->value * unit);
        times->too_long |=
            fabs(ns) + fabs((double)spans->start_ns[length->row]) >= (double)SD_MAX_TIME;
        spans->duration_ns[length->row] = times->too_long ? 0 : (int64_t)ns;
    }
    SD_FREE(times->bare_lengths);
}

static bool report_lengths(const struct sd_table_times *times, const char *name,
                           struct sd_load *load, const struct sd_source *source,
                           struct sd_error *err)
{
    const char *unit = unit_names[times->length_scale / 3];
    if (times->too_long)
        return sd_fail(err, "column %.60s has durations that are out of range as %s", name, unit);
    if (times->nesting_scale != times->start_scale)
        sd_load_warn(load, source,
                     "the unit of column %s is ambiguous: read as %s, %s; if that is wrong, say "
                     "--columns duration=%s:UNIT (ns, us, ms or s)",
                     name, unit,
                     times->nesting_scale == SD_UNKNOWN_SCALE
                         ? "like the starts"
                         : "in which children fit their parents",
                     name);
    return true;
}

bool sd_table_times_finish(struct sd_table_times *times, const struct sd_columns *columns,
                           struct sd_load *load, const struct sd_source *source,
                           struct sd_error *err)
{
    const char *start = sd_column_name(columns, SD_COLUMN_START);
    sd_times_report(&times->dates, load);
    if (times->rounded)
        sd_load_warn(load, source,
                     "column %s has times such as 1.7E+18, which a spreadsheet has rounded", start);
    if (times->borrowed_unit)
        sd_load_warn(load, source,
                     "a time column names no unit: read as %s, like the one that does; if that is "
                     "wrong, say --columns start=%s:UNIT",
                     unit_names[times->start_scale / 3], start);
    sd_table_times_settle(times, &load->incident->spans);
    return !times->settled ||
           report_lengths(times, sd_column_name(columns, SD_COLUMN_DURATION), load, source, err);
}
