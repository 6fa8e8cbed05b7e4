/* The time stamps of logs, which often lack a zone, a year or the whole date. */
#pragma once
#include "core/base/timestamp.h"
#include "core/logs/logs.h"

enum sd_date_order { SD_ORDER_UNKNOWN, SD_YEAR_FIRST, SD_DAY_FIRST, SD_MONTH_FIRST };

/* What one file's stamps are completed from. */
struct sd_log_clock {
    enum sd_date_order order; /* of a date such as 01/02/03 */
    bool guessed_order;       /* it was unknown, and mattered */
    const char *unclear_zone; /* a name that several zones share, if one was met */
    bool fixed_zone;          /* else the local one */
    int zone_seconds;
    int64_t written_ns;    /* when the file was last written: no stamp is much later */
    int64_t previous_ns;   /* or SD_NO_TIME */
    uint64_t unread_times; /* fields that should hold a time, and do not */
    int64_t cached_hour, cached_offset_ns;
};

void sd_log_clock_init(struct sd_log_clock *clock, int64_t written_ns);
/* Reads the stamp at the start of `text`; returns the bytes used, or 0. Beyond the forms of
 * sd_scan_date it knows those of syslog, klog, Android, Spark, Redis and Tomcat, compact ones
 * (20261225-14:05:09:123, 261225 140509) and epoch numbers. */
size_t sd_scan_log_stamp(struct sd_log_clock *clock, struct sd_chars text, int64_t *ns);
/* The value of a field that is known to be a time, so that any number is an epoch. */
bool sd_parse_log_time(struct sd_log_clock *clock, struct sd_chars text, int64_t *ns);
