#include "core/base/timestamp.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* Each step below either moves past what it read, or fails. Callers try steps on a copy. */
struct cursor {
    const char *at, *end;
};

static bool digit_ahead(const struct cursor *c)
{
    return c->at < c->end && *c->at >= '0' && *c->at <= '9';
}

static bool letter_ahead(const struct cursor *c)
{
    return c->at < c->end && isalpha((unsigned char)*c->at);
}

static bool take(struct cursor *c, const char *any_of)
{
    for (; c->at < c->end && *any_of; any_of++) {
        if (*c->at == *any_of) {
            c->at++;
            return true;
        }
    }
    return false;
}

static bool take_word(struct cursor *c, const char *word)
{
    size_t length = strlen(word);
    if (length > (size_t)(c->end - c->at) || strncasecmp(c->at, word, length) != 0)
        return false;
    struct cursor after = {c->at + length, c->end};
    if (letter_ahead(&after))
        return false;
    *c = after;
    return true;
}

static bool take_spaces(struct cursor *c)
{
    const char *start = c->at;
    while (take(c, " ")) {
    }
    return c->at > start;
}

/* A whole run of `fewest` to `most` digits. */
static bool take_number(struct cursor *c, int fewest, int most, int *value)
{
    struct cursor next = *c;
    int digits = 0, number = 0;
    for (; digit_ahead(&next) && digits < most; digits++)
        number = number * 10 + (*next.at++ - '0');
    if (digits < fewest || digit_ahead(&next))
        return false;
    *c = next;
    *value = number;
    return true;
}

/* One of `names`, whole or by its first three letters; returns its number from 1, or 0. */
static int take_name(struct cursor *c, const char *const *names, int count)
{
    for (int i = 0; letter_ahead(c) && i < count; i++) {
        if (tolower((unsigned char)*c->at) != names[i][0])
            continue;
        char brief[] = {names[i][0], names[i][1], names[i][2], 0};
        if (take_word(c, brief) || take_word(c, names[i]))
            return i + 1;
    }
    return 0;
}

static bool take_month(struct cursor *c, int *month)
{
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    *month = take_name(c, names, 12);
    return *month;
}

static void skip_weekday(struct cursor *c)
{
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};
    if (take_name(c, names, 7)) {
        take(c, ",");
        take_spaces(c);
    }
}

static bool take_year(struct cursor *c, int *year)
{
    if (take_number(c, 4, 4, year))
        return true;
    if (!take_number(c, 2, 2, year))
        return false;
    *year += *year < 70 ? 2000 : 1900;
    return true;
}

static bool year_first(struct cursor *c, struct sd_date *date)
{
    return take_number(c, 4, 4, &date->year) && take(c, "-/.") &&
           (take_number(c, 1, 2, &date->month) || take_month(c, &date->month)) && take(c, "-/.") &&
           take_number(c, 1, 2, &date->day);
}

static bool year_last(struct cursor *c, struct sd_date *date)
{
    int first, second;
    if (!take_number(c, 1, 2, &first) || !take(c, "-/."))
        return false;
    char separator[] = {c->at[-1], 0};
    if (!take_number(c, 1, 2, &second) || !take(c, separator) || !take_year(c, &date->year))
        return false;
    bool day_first = *separator == '.' || first > 12;
    date->day = day_first ? first : second;
    date->month = day_first ? second : first;
    date->ambiguous = !day_first && second <= 12 && first != second;
    return true;
}

static bool day_then_month_name(struct cursor *c, struct sd_date *date)
{
    return take_number(c, 1, 2, &date->day) && take(c, "-/ ") && take_month(c, &date->month) &&
           take(c, "-/ ") && take_year(c, &date->year);
}

static bool month_name_first(struct cursor *c, struct sd_date *date)
{
    if (!take_month(c, &date->month) || !take_spaces(c) || !take_number(c, 1, 2, &date->day))
        return false;
    struct cursor next = *c;
    take(&next, ",");
    if (take_spaces(&next) && take_number(&next, 4, 4, &date->year))
        *c = next;
    return true;
}

static bool take_time_of_day(struct cursor *c, int64_t *time_ns)
{
    int hour, minute, second = 0;
    if (!take_number(c, 1, 2, &hour) || !take(c, ":") || !take_number(c, 2, 2, &minute))
        return false;
    int64_t fraction = 0;
    struct cursor next = *c;
    if (take(&next, ":") && take_number(&next, 2, 2, &second)) {
        *c = next;
        if (take(&next, ".,") && digit_ahead(&next)) {
            for (int64_t place = SD_SECOND / 10; digit_ahead(&next); place /= 10)
                fraction += (*next.at++ - '0') * place;
            *c = next;
        }
    }
    next = *c;
    take(&next, " ");
    bool afternoon = take_word(&next, "pm");
    if ((afternoon || take_word(&next, "am")) && hour >= 1 && hour <= 12) {
        hour = hour % 12 + (afternoon ? 12 : 0);
        *c = next;
    }
    *time_ns = ((hour * 60 + minute) * 60 + second) * SD_SECOND + fraction;
    return hour < 24 && minute < 60 && second <= 60;
}

static bool take_offset(struct cursor *c, bool attached, int *seconds)
{
    if (!take(c, "+-"))
        return false;
    int sign = c->at[-1] == '-' ? -1 : 1, hours, minutes = 0;
    if (take_number(c, 4, 4, &hours)) {
        minutes = hours % 100;
        hours /= 100;
    } else if (!take_number(c, 2, 2, &hours) ||
               !(take(c, ":") ? take_number(c, 2, 2, &minutes) : attached)) {
        return false;
    }
    *seconds = sign * (hours * 3600 + minutes * 60);
    return hours <= 14 && minutes < 60;
}

static void take_zone(struct cursor *c, struct sd_date *date)
{
    for (int part = 0; part < 2; part++) { /* Go writes both: +0000 UTC */
        struct cursor next = *c;
        bool attached = !take(&next, " ");
        int seconds = date->zone_seconds;
        if (!(attached && take_word(&next, "z")) && !take_word(&next, "utc") &&
            !take_word(&next, "gmt") && !take_offset(&next, attached, &seconds))
            return;
        date->has_zone = true;
        date->zone_seconds = seconds;
        *c = next;
    }
}

size_t sd_scan_date(const char *text, size_t length, struct sd_date *date)
{
    static bool (*const forms[])(struct cursor *, struct sd_date *) = {
        year_first, year_last, day_then_month_name, month_name_first};
    static const struct sd_date unknown = {-1, -1, -1, -1, 0, false, false};
    struct cursor start = {text, text + length}, c = start, next;
    skip_weekday(&start);
    *date = unknown;
    for (size_t i = 0; i < SD_LENGTH(forms) && date->day < 0; i++) {
        struct sd_date found = unknown;
        next = start;
        if (forms[i](&next, &found) && found.month >= 1 && found.month <= 12 && found.day >= 1 &&
            found.day <= 31) {
            *date = found;
            c = next;
        }
    }

    next = c;
    int64_t time_ns;
    if (date->day > 0) {
        take(&next, "Tt:_-,");
        take_spaces(&next);
        if (take(&next, "@")) /* Kibana */
            take_spaces(&next);
    }
    if (take_time_of_day(&next, &time_ns)) {
        date->time_ns = time_ns;
        take_zone(&next, date);
        c = next;
        int year;
        if (date->day > 0 && date->year < 0 && take(&next, " ") &&
            take_number(&next, 4, 4, &year) && year >= 1970 && year < 2200) {
            date->year = year;
            c = next;
        }
    }
    return (size_t)(c.at - text);
}

bool sd_date_ns(const struct sd_date *date, int64_t *ns)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int year = date->year < 0 ? 1970 : date->year, month = date->month < 0 ? 1 : date->month;
    int day = date->day < 0 ? 1 : date->day;
    bool leap = year % 4 == 0 && (year % 100 || year % 400 == 0);
    if (year < 1700 || year > 2250 || month < 1 || month > 12 || day < 1 ||
        day > days_before[month] - days_before[month - 1] + (leap && month == 2))
        return false;
    int past = year - 1, leap_days = past / 4 - past / 100 + past / 400 - 477; /* since 1970 */
    int64_t days = (year - 1970) * 365 + leap_days + days_before[month - 1] + (leap && month > 2);
    *ns = (days + day - 1) * SD_DAY + SD_MAX(date->time_ns, 0) - date->zone_seconds * SD_SECOND;
    return true;
}

bool sd_parse_timestamp(const char *text, size_t length, int64_t *ns)
{
    struct sd_date date;
    return length && sd_scan_date(text, length, &date) == length && date.year >= 0 &&
           sd_date_ns(&date, ns);
}

int sd_epoch_scale(double value)
{
    value = fabs(value);
    return value < 1e11 ? 9 : value < 1e14 ? 6 : value < 1e17 ? 3 : 0;
}

/* The calendar's reading of `ns`, and the nanoseconds beyond it. */
static int64_t split_time(int64_t ns, bool local, struct tm *parts)
{
    int64_t fraction = (ns % SD_SECOND + SD_SECOND) % SD_SECOND;
    time_t seconds = ns / SD_SECOND - (ns % SD_SECOND < 0);
    *parts = (struct tm){0};
    (local ? localtime_r : gmtime_r)(&seconds, parts);
    return fraction;
}

static bool moment_of(const struct sd_date *date, int64_t *ns)
{
    if (!sd_date_ns(date, ns))
        return false;
    if (!date->has_zone) {
        struct tm parts;
        int64_t fraction = split_time(*ns, false, &parts);
        parts.tm_isdst = -1;
        *ns = mktime(&parts) * SD_SECOND + fraction;
    }
    return true;
}

static void set_day(struct sd_date *date, int64_t ns)
{
    struct tm parts;
    split_time(ns + date->zone_seconds * SD_SECOND, !date->has_zone, &parts);
    date->year = parts.tm_year + 1900;
    date->month = parts.tm_mon + 1;
    date->day = parts.tm_mday;
}

bool sd_parse_moment(const char *text, int64_t now_ns, int64_t *ns)
{
    size_t length = strlen(text), prefix = strncasecmp(text, "now", 3) ? 0 : 3;
    int64_t ago = 0;
    if ((prefix && length == prefix) ||
        (text[prefix] == '-' && sd_parse_duration(text + prefix, length - prefix, &ago)))
        return !__builtin_add_overflow(now_ns, ago, ns);
    struct sd_date date;
    if (!length || sd_scan_date(text, length, &date) != length)
        return sd_parse_decimal(text, length, sd_epoch_scale(strtod(text, NULL)), ns);
    if (date.ambiguous)
        return false;
    if (date.day > 0) {
        struct sd_date today = date;
        set_day(&today, now_ns);
        date.year = date.year < 0 ? today.year : date.year;
        return moment_of(&date, ns);
    }
    set_day(&date, now_ns);
    if (moment_of(&date, ns) && *ns <= now_ns)
        return true;
    set_day(&date, now_ns - SD_DAY);
    return moment_of(&date, ns);
}

struct sd_label sd_rfc3339(int64_t ns)
{
    struct tm t;
    int64_t fraction = split_time(ns, false, &t);
    return sd_label_of("%04d-%02d-%02dT%02d:%02d:%02d.%09" PRId64 "Z", t.tm_year + 1900,
                       t.tm_mon + 1, t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec, fraction);
}

struct sd_label sd_clock(int64_t ns, int digits)
{
    struct tm t;
    int64_t fraction = split_time(ns, true, &t);
    struct sd_label label =
        sd_label_of("%02d:%02d:%02d.%09" PRId64, t.tm_hour, t.tm_min, t.tm_sec, fraction);
    label.text[digits > 0 ? 9 + SD_MIN(digits, 9) : 8] = 0;
    return label;
}
