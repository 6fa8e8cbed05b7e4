#include "formats/logs/stamp.h"
#include "core/logs/letters.h"
#include <time.h>

#define HOUR_NS (3600 * SD_SECOND)
#define YEAR_NS (INT64_C(31556952) * SD_SECOND)
#define EPOCH_YEAR 1970

struct scanner {
    const char *at, *end;
};

static bool at_digit(const struct scanner *in, size_t ahead)
{
    return (size_t)(in->end - in->at) > ahead && sd_is_digit(in->at[ahead]);
}

static bool take(struct scanner *in, const char *choices)
{
    for (; in->at < in->end && *choices; choices++)
        if (*in->at == *choices) {
            in->at++;
            return true;
        }
    return false;
}

/* Returns how many digits it took. */
static int take_number(struct scanner *in, int most, int *value)
{
    int digits = 0;
    for (*value = 0; digits < most && at_digit(in, 0); digits++)
        *value = *value * 10 + (*in->at++ - '0');
    return digits;
}

static bool take_month(struct scanner *in, int *month)
{
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    for (int i = 0; in->end - in->at > 3 && sd_is_upper(*in->at) && i < 12; i++)
        if (memcmp(in->at, names + 3 * i, 3) == 0) {
            in->at += 3;
            *month = i + 1;
            return true;
        }
    return false;
}

static int64_t take_fraction(struct scanner *in)
{
    bool milliseconds = in->at < in->end && *in->at == ':';
    int value = 0, digits = 0;
    if (at_digit(in, 1) && take(in, ".,:"))
        digits = take_number(in, 9, &value);
    while (digits == 9 && at_digit(in, 0))
        in->at++;
    if (milliseconds && digits <= 3)
        return value * SD_MS;
    int64_t ns = value;
    for (; digits < 9; digits++)
        ns *= 10;
    return ns;
}

static void take_zone(struct scanner *in, struct sd_date *date)
{
    struct scanner zone = *in;
    int hours, minutes = 0;
    if (take(in, "Z")) {
        date->has_zone = true;
        return;
    }
    bool apart = take(&zone, " ");
    bool west = take(&zone, "-");
    if ((!west && !take(&zone, "+")) || take_number(&zone, 2, &hours) != 2 || hours > 14)
        return;
    /* Hours alone are a zone in "09+03" and "09 +03 [pid]", but not in "09 -12 items left". */
    struct sd_chars rest = {zone.at, (size_t)(zone.end - zone.at)};
    if (!SD_STARTS(rest, " [") && (apart || (rest.length && *rest.at != ' '))) {
        take(&zone, ":");
        if (take_number(&zone, 2, &minutes) != 2 || at_digit(&zone, 0))
            return;
    }
    date->has_zone = true;
    date->zone_seconds = (west ? -60 : 60) * (hours * 60 + minutes);
    *in = zone;
}

/* 14:05:09.123; after a date also 14.05.09 and 140509. */
static bool take_time(struct scanner *in, struct sd_date *date)
{
    int hour, minute, second;
    bool compact = date->day > 0 && at_digit(in, 1) && at_digit(in, 2);
    const char *colon = date->day > 0 ? ":." : ":";
    if (!take_number(in, 2, &hour) || !(compact || take(in, colon)) ||
        !take_number(in, 2, &minute) || !(compact || take(in, colon)) ||
        take_number(in, 2, &second) < 1 + compact || at_digit(in, 0))
        return false;
    if (hour > 23 || minute > 59 || second > 60)
        return false;
    date->time_ns = ((hour * 60 + minute) * 60 + second) * SD_SECOND + take_fraction(in);
    take_zone(in, date);
    return true;
}

static void order_short_date(const struct sd_log_clock *clock, const int part[3],
                             struct sd_date *date)
{
    enum sd_date_order order = clock->order;
    if (order == SD_ORDER_UNKNOWN) {
        order = part[1] > 12 ? SD_MONTH_FIRST : SD_YEAR_FIRST;
        date->ambiguous = order == SD_YEAR_FIRST && part[0] <= 31;
    }
    date->year = 2000 + part[order == SD_YEAR_FIRST ? 0 : 2];
    date->month = part[order == SD_MONTH_FIRST ? 0 : 1];
    date->day = part[order == SD_YEAR_FIRST ? 2 : order == SD_DAY_FIRST ? 0 : 1];
}

/* 2026-12-25, 20261225, 261225, 1225 (klog), 12-25, 26/12/25 and 25 Dec 2026. */
static bool take_numeric_date(struct sd_log_clock *clock, struct scanner *in, struct sd_date *date)
{
    int part[3], digits = take_number(in, 8, &part[0]);
    if (digits >= 6 || (digits == 4 && in->at < in->end && *in->at == ' ')) {
        date->year = digits == 8 ? part[0] / 10000 : digits == 6 ? 2000 + part[0] / 10000 : -1;
        date->month = part[0] / 100 % 100;
        date->day = part[0] % 100;
        return digits != 7;
    }
    if (!digits || !take(in, "-/. "))
        return false;
    if (take_month(in, &date->month)) {
        date->day = part[0];
        return take(in, "-/ ") && take_number(in, 4, &date->year) == 4;
    }
    if (in->at[-1] == ' ' || !take_number(in, 2, &part[1]))
        return false;
    if (!take(in, "-/.")) {
        date->month = part[0];
        date->day = part[1];
        return digits <= 2;
    }
    if (!take_number(in, 2, &part[2]) || at_digit(in, 0))
        return false;
    if (digits == 4) {
        date->year = part[0];
        date->month = part[1];
        date->day = part[2];
    } else {
        order_short_date(clock, part, date);
    }
    return digits == 4 || digits <= 2;
}

static bool take_date(struct sd_log_clock *clock, struct scanner *in, struct sd_date *date)
{
    if (!take_month(in, &date->month))
        return take_numeric_date(clock, in, date) && take(in, " T-_:");
    if (!take(in, " "))
        return false;
    take(in, " ");
    if (!take_number(in, 2, &date->day))
        return false;
    take(in, ",");
    if (!take(in, " "))
        return false;
    return !at_digit(in, 3) || !at_digit(in, 2) ||
           (take_number(in, 4, &date->year) && take(in, " "));
}

static void take_half_day(struct scanner *in, struct sd_date *date)
{
    struct sd_chars rest = {in->at, (size_t)(in->end - in->at)};
    if ((SD_STARTS(rest, " AM") || SD_STARTS(rest, " PM")) &&
        (rest.length == 3 || rest.at[3] < 'A')) {
        date->time_ns = date->time_ns % (12 * HOUR_NS) + (rest.at[1] == 'P' ? 12 * HOUR_NS : 0);
        in->at += 3;
    }
}

static void take_zone_name(struct sd_log_clock *clock, struct scanner *in, struct sd_date *date)
{
    enum { SEVERAL = -1 }; /* Chicago or China; India, Ireland or Israel */
    static const struct {
        char name[6];
        int minutes;
    } zones[] = {{"UTC", 0},    {"GMT", 0},    {"WET", 0},       {"WEST", 60},    {"BST", 60},
                 {"CET", 60},   {"CEST", 120}, {"EET", 120},     {"EEST", 180},   {"SAST", 120},
                 {"MSK", 180},  {"HKT", 480},  {"SGT", 480},     {"AWST", 480},   {"JST", 540},
                 {"KST", 540},  {"AEST", 600}, {"AEDT", 660},    {"NZST", 720},   {"NZDT", 780},
                 {"EST", -300}, {"EDT", -240}, {"CDT", -300},    {"MST", -420},   {"MDT", -360},
                 {"PST", -480}, {"PDT", -420}, {"CST", SEVERAL}, {"IST", SEVERAL}};
    char name[sizeof zones->name] = "";
    struct scanner ahead = *in;
    size_t length = 0;
    if (!take(&ahead, " "))
        return;
    while (length < sizeof name - 1 && ahead.at < ahead.end && sd_is_letter(*ahead.at))
        name[length++] = *ahead.at++;
    bool likely = length >= 3 && (name[length - 1] == 'T' || name[2] == 'C' || name[2] == 'K');
    for (size_t i = 0; likely && i < SD_LENGTH(zones); i++) {
        if (memcmp(name, zones[i].name, sizeof name) != 0)
            continue;
        *in = ahead;
        if (zones[i].minutes == SEVERAL) {
            clock->unclear_zone = zones[i].name;
        } else if (!date->has_zone) {
            date->has_zone = true;
            date->zone_seconds = 60 * zones[i].minutes;
            if (!zones[i].minutes && ahead.at < ahead.end && sd_is_among(*ahead.at, "+-"))
                take_zone(in, date); /* GMT+0100 */
        }
    }
}

static size_t scan_parts(struct sd_log_clock *clock, struct sd_chars text, struct sd_date *date)
{
    const struct sd_date unknown = {.year = -1, .month = -1, .day = -1, .time_ns = -1};
    const struct scanner start = {text.at, text.at + text.length};
    struct scanner in = start;
    *date = unknown;
    bool found = take_date(clock, &in, date) && date->day > 0 && take_time(&in, date);
    if (!found) {
        size_t used = sd_scan_date(text.at, text.length, date);
        found = used && date->year >= 0 && date->time_ns >= 0;
        in.at = start.at + (found ? used : 0);
        if (!found)
            *date = unknown;
    }
    if (!found && !take_time(&in, date))
        return 0;
    take_half_day(&in, date);
    take_zone_name(clock, &in, date);
    return (size_t)(in.at - text.at);
}

void sd_log_clock_init(struct sd_log_clock *clock, int64_t written_ns)
{
    *clock = (struct sd_log_clock){
        .written_ns = written_ns, .previous_ns = SD_NO_TIME, .cached_hour = INT64_MIN};
}

/* How far ahead of UTC the file's clocks were when they showed `wall_ns`. */
static int64_t zone_offset(struct sd_log_clock *clock, int64_t wall_ns)
{
    if (clock->fixed_zone)
        return clock->zone_seconds * SD_SECOND;
    if (wall_ns / HOUR_NS != clock->cached_hour) {
        time_t wall = (time_t)(wall_ns / SD_SECOND);
        struct tm parts;
        gmtime_r(&wall, &parts);
        parts.tm_isdst = -1;
        clock->cached_hour = wall_ns / HOUR_NS;
        clock->cached_offset_ns = (wall - mktime(&parts)) * SD_SECOND;
    }
    return clock->cached_offset_ns;
}

static bool time_of(struct sd_log_clock *clock, const struct sd_date *date, int64_t *ns)
{
    if (!sd_date_ns(date, ns) || *ns < -SD_DAY || *ns > SD_MAX_TIME)
        return false;
    if (!date->has_zone)
        *ns -= zone_offset(clock, *ns);
    return true;
}

/* A stamp that lacks its year or its day is taken as the one nearest the stamp before, and the
 * first as the last one before the file was written. `period_ns` is a year or a day. */
static int64_t latest_allowed(const struct sd_log_clock *clock, int64_t period_ns)
{
    return clock->previous_ns == SD_NO_TIME ? clock->written_ns + period_ns / 365
                                            : clock->previous_ns + period_ns / 2;
}

static bool complete_year(struct sd_log_clock *clock, struct sd_date *date, int64_t *ns)
{
    int64_t latest_ns = latest_allowed(clock, YEAR_NS);
    int last_year = EPOCH_YEAR + (int)((latest_ns + SD_DAY) / YEAR_NS);
    for (date->year = last_year; date->year >= last_year - 4; date->year--) /* 29 February */
        if (time_of(clock, date, ns) && *ns <= latest_ns)
            return true;
    return false;
}

static bool complete_day(struct sd_log_clock *clock, const struct sd_date *date, int64_t *ns)
{
    int64_t latest_ns = latest_allowed(clock, SD_DAY);
    int64_t offset_ns =
        date->has_zone ? date->zone_seconds * SD_SECOND : zone_offset(clock, latest_ns);
    *ns = ((latest_ns + offset_ns) / SD_DAY) * SD_DAY + date->time_ns - offset_ns;
    if (*ns > latest_ns)
        *ns -= SD_DAY;
    return *ns <= SD_MAX_TIME;
}

static bool parse_epoch(struct sd_chars text, int64_t *ns)
{
    int64_t whole;
    return sd_parse_decimal(text.at, text.length, 0, &whole) && whole > 0 &&
           sd_parse_decimal(text.at, text.length, sd_epoch_scale((double)whole), ns) &&
           *ns <= SD_MAX_TIME;
}

/* Seconds to nanoseconds since 1970, from 2001 to 2033: ten digits or more, of which the first
 * is 1. */
static size_t scan_epoch(struct sd_chars text, int64_t *ns)
{
    struct scanner in = {text.at, text.at + text.length};
    while (at_digit(&in, 0))
        in.at++;
    size_t digits = (size_t)(in.at - text.at);
    if (digits < 10 || digits % 3 != 1 || *text.at != '1')
        return 0;
    if (at_digit(&in, 1) && take(&in, "."))
        while (at_digit(&in, 0))
            in.at++;
    text.length = (size_t)(in.at - text.at);
    return (in.at == in.end || take(&in, " \t]:,|")) && parse_epoch(text, ns) ? text.length : 0;
}

size_t sd_scan_log_stamp(struct sd_log_clock *clock, struct sd_chars text, int64_t *ns)
{
    struct sd_date date;
    if (text.length < 8 || !(sd_is_digit(*text.at) || (*text.at >= 'A' && *text.at <= 'W')))
        return 0;
    size_t used = scan_epoch(text, ns);
    if (used)
        return used;
    if (!(used = scan_parts(clock, text, &date)))
        return 0;
    if (date.ambiguous && clock->order == SD_DAY_FIRST) {
        int day = date.month;
        date.month = date.day;
        date.day = day;
    }
    bool known = date.day < 0    ? complete_day(clock, &date, ns)
                 : date.year < 0 ? complete_year(clock, &date, ns)
                                 : time_of(clock, &date, ns);
    if (!known)
        return 0;
    clock->guessed_order |= date.ambiguous && clock->order == SD_ORDER_UNKNOWN;
    clock->previous_ns = *ns;
    return used;
}

bool sd_parse_log_time(struct sd_log_clock *clock, struct sd_chars text, int64_t *ns)
{
    int64_t found;
    if (!sd_scan_log_stamp(clock, text, &found) && !parse_epoch(text, &found))
        return false;
    *ns = found;
    return true;
}
