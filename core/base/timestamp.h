/* Dates and times, as nanoseconds since the Unix epoch. */
#pragma once
#include "core/base/units.h"

#define SD_US INT64_C(1000)
#define SD_MS INT64_C(1000000)
#define SD_SECOND INT64_C(1000000000)
#define SD_DAY (86400 * SD_SECOND)

/* A date as written, before any guess. A part that the text lacks is -1. */
struct sd_date {
    int year, month, day;
    int64_t time_ns;  /* since midnight */
    int zone_seconds; /* east of UTC, if has_zone */
    bool has_zone;
    bool ambiguous; /* 01/02/2024, read as month first: the caller may swap, or ask */
};

/* Reads the date, the time of day or both at the start of `text`, and returns the bytes used, or
 * 0. Knows RFC 3339 and its variants (space, slashes, a decimal comma, UTC), 25.12.2026,
 * 12/25/2026 3:04:05 PM, 25/Dec/2026:15:04:05 +0000, 25-Dec-26, and Fri Dec 25 15:04:05 2026. */
size_t sd_scan_date(const char *text, size_t length, struct sd_date *date);
/* Missing parts count as 1970-01-01 00:00 UTC. False when the date does not exist or fit. */
bool sd_date_ns(const struct sd_date *date, int64_t *ns);
/* The whole of `text`, which must have a year. */
bool sd_parse_timestamp(const char *text, size_t length, int64_t *ns);
/* Digits of the unit (0 for ns, 3, 6, or 9 for s) in which an epoch time of this size is recent. */
int sd_epoch_scale(double value);
/* A time as users type it: "now", "-2h", "14:05", a date, or an epoch number in any unit. Without
 * a zone it is local. A time of day is the last one at or before `now_ns`. */
bool sd_parse_moment(const char *text, int64_t now_ns, int64_t *ns);

struct sd_label sd_rfc3339(int64_t ns);           /* UTC, nine digits */
struct sd_label sd_clock(int64_t ns, int digits); /* local "14:05:09.123" */
