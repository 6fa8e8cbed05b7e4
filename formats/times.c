#include "formats/times.h"
#include "formats/date_order.h"
#include <math.h>
#include <sys/stat.h>
#include <time.h>

#define YEAR_NS (INT64_C(31556952) * SD_SECOND)
#define ZONE_STEP_NS (900 * SD_SECOND) /* zones change their offsets on a quarter of an hour */

static bool read_order(const sd_settings *settings, const char *flag, struct sd_times *times,
                       struct sd_error *err)
{
    static const char *const orders[] = {"guess", "ymd", "dmy", "mdy", NULL};
    int order = (int)times->order;
    bool ok = sd_setting_choice(settings, flag, orders, &order, err);
    times->order = (enum sd_date_order)order;
    return ok;
}

static bool read_zone(const char *zone, struct sd_times *times, struct sd_error *err)
{
    struct sd_date date;
    struct sd_label stamp = sd_label_of("00:00:00 %s", zone);
    times->fixed_zone =
        sd_scan_date(stamp.text, strlen(stamp.text), &date) == strlen(stamp.text) && date.has_zone;
    times->zone_seconds = date.zone_seconds;
    return times->fixed_zone ||
           sd_fail(err, "--log-zone takes UTC or an offset such as +02:00, not \"%s\"", zone);
}

static bool read_start(const char *text, struct sd_times *times, struct sd_error *err)
{
    struct sd_date *start = &times->start;
    int64_t ns;
    if (strlen(text) == 4 && strspn(text, "0123456789") == 4) {
        *start = SD_NO_DATE;
        start->year = (int)strtol(text, NULL, 10);
    } else if (!sd_parse_date(sd_chars_of(text), start) || start->ambiguous) {
        start->year = -1;
    }
    return (start->year >= 1970 && sd_date_ns(start, &ns) && ns < SD_MAX_TIME) ||
           sd_fail(err, "--start-date takes a year or a day such as 2026-12-25, not \"%s\"", text);
}

static bool read_flags(const sd_settings *settings, struct sd_times *times, struct sd_error *err)
{
    const char *start = sd_setting(settings, "start-date"),
               *zone = sd_setting(settings, "log-zone");
    if (!read_order(settings, "date-order", times, err) ||
        (start && !read_start(start, times, err)))
        return false;
    return !times->of_log || (read_order(settings, "log-dates", times, err) &&
                              (!zone || read_zone(zone, times, err)));
}

bool sd_check_time_flags(const sd_settings *settings, struct sd_error *err)
{
    return read_flags(settings, &(struct sd_times){.of_log = true}, err);
}

static struct sd_times times_of(const struct sd_load *load, const struct sd_source *source,
                                bool of_log)
{
    const char *path = sd_source_path(source);
    struct stat status;
    time_t written = sd_realtime_ns() / SD_SECOND;
    /* Reproducible archives date their files at the epoch. */
    if (path && stat(path, &status) == 0 && status.st_mtime > written / 2)
        written = SD_MIN(written, status.st_mtime);
    struct sd_times times = {.source = source, .written_ns = written * SD_SECOND, .of_log = of_log};
    read_flags(load->settings, &times, SD_UNREPORTED); /* they are checked already */
    return times;
}

struct sd_times sd_times_of(const struct sd_load *load, const struct sd_source *source)
{
    return times_of(load, source, false);
}

struct sd_times sd_log_times_of(const struct sd_load *load, const struct sd_source *source)
{
    return times_of(load, source, true);
}

void sd_times_note_heading(struct sd_times *times, struct sd_chars heading)
{
    const char *last = memrchr(heading.at, '(', heading.length);
    int64_t minutes_west;
    /* perfmon's "(PDH-CSV 4.0) (Pacific Daylight Time)(420)" */
    if (SD_STARTS(heading, "(PDH-") && heading.at[heading.length - 1] == ')' &&
        sd_parse_decimal(last + 1, (size_t)(heading.at + heading.length - last - 2), 0,
                         &minutes_west) &&
        llabs(minutes_west) <= 840) {
        times->fixed_zone = true;
        times->zone_seconds = (int)minutes_west * -60;
    }
    struct sd_label name = sd_label_of("%.*s", SD_SHOWN(heading));
    const char *zone = strcasestr(name.text, "utc");
    zone = zone ? zone : strstr(name.text, "GMT");
    if (zone && !times->fixed_zone)
        read_zone(sd_label_of("UTC%.*s", (int)strcspn(zone + 3, "]) _"), zone + 3).text, times,
                  SD_UNREPORTED);
}

/* How far ahead of UTC the file's clocks were when they showed `wall_ns`. */
static int64_t zone_offset(struct sd_times *times, int64_t wall_ns)
{
    int64_t step = wall_ns / ZONE_STEP_NS + INT32_MAX; /* never 0, which stands for none */
    if (times->fixed_zone)
        return times->zone_seconds * SD_SECOND;
    if (step != times->cached_step) {
        times->cached_step = step;
        times->cached_offset_ns = sd_local_offset(wall_ns);
    }
    return times->cached_offset_ns;
}

static bool time_of_whole_date(struct sd_times *times, const struct sd_date *date, int64_t *ns)
{
    if (!sd_date_ns(date, ns) || *ns < -SD_DAY || *ns > SD_MAX_TIME)
        return false;
    if (!date->has_zone)
        *ns -= zone_offset(times, *ns);
    return true;
}

/* A time that lacks its year or its day is taken as the one nearest the time before, and the first
 * as the last one before the file was written. `period_ns` is a year or a day. */
static int64_t latest_allowed(const struct sd_times *times, int64_t period_ns)
{
    if (times->previous_ns)
        return times->previous_ns + period_ns / 2;
    return (times->written_ns ? times->written_ns : SD_MAX_TIME / 2) + period_ns / 365;
}

static bool complete_year(struct sd_times *times, struct sd_date *date, int64_t *ns)
{
    if (!times->previous_ns && times->start.year) {
        date->year = times->start.year;
        return time_of_whole_date(times, date, ns);
    }
    int64_t latest_ns = latest_allowed(times, YEAR_NS);
    int last_year = 1970 + (int)((latest_ns + SD_DAY) / YEAR_NS);
    for (date->year = last_year; date->year >= last_year - 4; date->year--) { /* 29 February */
        if (time_of_whole_date(times, date, ns) && *ns <= latest_ns) {
            times->guessed_year |= !times->previous_ns;
            return true;
        }
    }
    return false;
}

static bool complete_day(struct sd_times *times, struct sd_date *date, int64_t *ns)
{
    if (!times->previous_ns && times->start.day > 0) {
        date->year = times->start.year;
        date->month = times->start.month;
        date->day = times->start.day;
        return time_of_whole_date(times, date, ns);
    }
    int64_t latest_ns = latest_allowed(times, SD_DAY);
    int64_t offset_ns =
        date->has_zone ? date->zone_seconds * SD_SECOND : zone_offset(times, latest_ns);
    *ns = ((latest_ns + offset_ns) / SD_DAY) * SD_DAY + date->time_ns - offset_ns;
    if (*ns > latest_ns)
        *ns -= SD_DAY;
    times->guessed_day |= !times->previous_ns;
    return *ns <= SD_MAX_TIME;
}

bool sd_time_of_date(struct sd_times *times, struct sd_date date, int64_t *ns)
{
    if (date.ambiguous && !times->order)
        times->order = sd_find_date_order(times, &date, &times->guessed_order);
    if (date.numbers.separator && times->order)
        sd_reorder_date(&date, times->order);
    bool known;
    if (date.day < 0)
        known = complete_day(times, &date, ns);
    else if (date.year < 0)
        known = complete_year(times, &date, ns);
    else
        known = time_of_whole_date(times, &date, ns);
    if (known && *date.unclear_zone)
        memcpy(times->unclear_zone, date.unclear_zone, sizeof date.unclear_zone);
    if (known)
        times->previous_ns = *ns;
    return known;
}

bool sd_time_of_spreadsheet_days(struct sd_times *times, double days, int64_t *ns)
{
    const double year_2000 = 36526, year_2070 = 62094, year_1970 = 25569, ms_a_day = 864e5;
    if (!(days >= year_2000 && days < year_2070))
        return false;
    int64_t wall_ns = llround((days - year_1970) * ms_a_day) * SD_MS; /* it keeps milliseconds */
    *ns = wall_ns - zone_offset(times, wall_ns);
    times->read_spreadsheet_days = true;
    return true;
}

static bool parse_epoch(struct sd_chars text, int64_t *ns)
{
    int64_t whole;
    return sd_parse_decimal(text.at, text.length, 0, &whole) && whole > 0 &&
           sd_parse_decimal(text.at, text.length, sd_epoch_scale((double)whole), ns) &&
           *ns <= SD_MAX_TIME;
}

static size_t count_digits(struct sd_chars text)
{
    size_t digits = 0;
    while (digits < text.length && text.at[digits] >= '0' && text.at[digits] <= '9')
        digits++;
    return digits;
}

/* Seconds to nanoseconds since 1970, from 2001 to 2033: ten digits or more, of which the first
 * is 1. */
static size_t scan_epoch(struct sd_chars text, int64_t *ns)
{
    size_t length = *text.at == '1' ? count_digits(text) : 0;
    if (length < 10 || length % 3 != 1)
        return 0;
    if (length < text.length && text.at[length] == '.')
        length += 1 + count_digits(sd_chars_from(text, length + 1));
    bool ends = length == text.length || strchr(" \t]:,|", text.at[length]);
    return ends && parse_epoch((struct sd_chars){text.at, length}, ns) ? length : 0;
}

size_t sd_scan_stamp(struct sd_times *times, struct sd_chars text, int64_t *ns)
{
    struct sd_date date;
    if (text.length < strlen("14:05:09") || *text.at < '0' || *text.at > 'W')
        return 0;
    size_t used = scan_epoch(text, ns);
    if (used)
        return used;
    used = sd_scan_date(text.at, text.length, &date);
    bool is_stamp = used && (date.has_seconds || (date.year >= 0 && date.time_ns >= 0));
    return is_stamp && sd_time_of_date(times, date, ns) ? used : 0;
}

bool sd_read_time(struct sd_times *times, struct sd_chars text, int64_t *ns)
{
    struct sd_date date;
    int64_t found;
    if (SD_STARTS(text, "/Date(")) { /* .NET's JSON, as PowerShell writes it */
        text = sd_chars_from(text, strlen("/Date("));
        text.length = count_digits(text);
    }
    if (sd_parse_date(text, &date)) {
        if (!sd_time_of_date(times, date, &found))
            return false;
    } else if (!parse_epoch(text, &found) && !sd_scan_stamp(times, text, &found)) {
        return false;
    } else if (times->spreadsheet_days) {
        sd_time_of_spreadsheet_days(times, (double)found / 1e9, &found);
    }
    *ns = found;
    return true;
}

static bool is_local_zone(const char *name)
{
    const char *chosen = getenv("TZ");
    SD_SCOPED char *file = chosen ? NULL : realpath("/etc/localtime", NULL);
    tzset();
    if (strchr(name, '/'))
        return (chosen && strstr(chosen, name)) || (file && strstr(file, name));
    return !strcmp(name, tzname[0]) || !strcmp(name, tzname[1]);
}

void sd_times_report(const struct sd_times *times, struct sd_load *load)
{
    const struct sd_source *source = times->source;
    struct sd_label day = sd_rfc3339(times->previous_ns + sd_local_offset(times->previous_ns));
    /* A file that ends when it was last written is no copy, and its date can be trusted. */
    int64_t age_ns = llabs(times->written_ns - times->previous_ns);
    if (times->unread)
        sd_load_warn(load, source,
                     "%s time%s in no known form; such a record takes the time of the one before",
                     sd_count(times->unread).text, times->unread == 1 ? " is" : "s are");
    if (*times->unclear_zone && !times->fixed_zone && !is_local_zone(times->unclear_zone))
        sd_load_warn(load, source,
                     "%s does not give an offset from UTC, so its times were taken as local; %s "
                     "settles it",
                     times->unclear_zone, times->of_log ? "--log-zone" : "setting TZ");
    if (times->guessed_order)
        sd_load_warn(load, source,
                     "the order of day, month and year in its dates is ambiguous, and the last was "
                     "taken as %.10s; --date-order dmy, mdy or ymd settles it",
                     day.text);
    if ((times->guessed_year && age_ns > 2 * SD_DAY) ||
        (times->guessed_day && age_ns > SD_DAY / 24))
        sd_load_warn(load, source,
                     "its times have no %s; going by when the file was written or copied, the last "
                     "is on %.10s; --start-date settles it",
                     times->guessed_year ? "year" : "date", day.text);
    if (times->read_spreadsheet_days)
        sd_load_warn(load, source, "its times were read as a spreadsheet's days since 1900");
}
