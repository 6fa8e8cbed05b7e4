/* Splits a line of a plain-text log into its header and its message, by the shapes that headers
 * have rather than by a list of products: a time stamp among the first fields, then a host and a
 * tag (syslog), fields between bars, or a level with thread and logger names around it. */
#pragma once
#include "formats/logs/stamp.h"

/* Fills what the line tells of `entry`, whose time must be SD_NO_TIME. The message is the whole
 * line if it has no header. Returns whether it has one. */
bool sd_read_log_header(struct sd_log_clock *clock, struct sd_chars line,
                        struct sd_log_entry *entry);
/* "WARN", "warning", "E", "Information" and so on; SD_LEVEL_NONE for other text. */
enum sd_level sd_level_of_word(struct sd_chars word);
/* Syslog's severities, 0 to 7. */
enum sd_level sd_level_of_priority(int64_t priority);

/* Hex ids, with or without dashes. False, changing nothing, for other text. */
bool sd_read_trace_id(struct sd_chars text, struct sd_trace_id *id);
bool sd_read_span_id(struct sd_chars text, uint64_t *id);
/* Looks for trace_id=..., TraceID: ..., traceparent and the like anywhere in a text. */
void sd_find_trace_ids(struct sd_chars text, struct sd_log_entry *entry);
