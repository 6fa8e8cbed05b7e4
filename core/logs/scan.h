/* The records of one group that pass the user's filters, each with its template. */
#pragma once
#include "core/compare/comparison.h"
#include "core/logs/templates.h"

/* The logs under analysis, mined once. */
struct sd_log_groups {
    const struct sd_comparison *comparison; /* borrowed; NULL for logs on their own */
    const struct sd_logs *logs[SD_SIDES];   /* NULL for a side without any */
    struct sd_range time[SD_SIDES];         /* that a side covers */
    struct sd_map unselected[SD_SIDES];     /* records of requests that are left out */
    uint64_t selection;                     /* its key */
    bool two_sided;
    size_t folder_length; /* of the start that all files' names share, which references leave out */
    struct sd_templates templates;
};

/* Two inputs, or one split by time, are two groups; otherwise every record is A's. The lines
 * of requests outside the selection are left out, and those of no request stay. */
void sd_log_groups_init(struct sd_log_groups *groups, const struct sd_comparison *comparison);
void sd_log_groups_init_one(struct sd_log_groups *groups, const struct sd_logs *logs);
/* Whether they still stand for the comparison, whose selection may have changed since. */
bool sd_log_groups_are_of(const struct sd_log_groups *groups,
                          const struct sd_comparison *comparison);
void sd_log_groups_free(struct sd_log_groups *groups);

/* All zeros keeps everything. The texts are borrowed. */
struct sd_log_filter {
    const char *from, *to; /* times as users type them; a time of day is sought within the log */
    const char *pattern;   /* PCRE2, found in the whole line */
    enum sd_level level;   /* and worse */
    uint32_t template_id;  /* a template's row plus 1 */
    bool has_range;
    struct sd_range range;
    const atomic_bool *cancel; /* if not NULL, setting it ends a scan early */
};

struct sd_log_scan {
    struct sd_log_cursor cursor; /* its record is the present one; file_order may be set */
    uint32_t template_row;
    struct sd_range time;

    struct sd_log_filter filter;
    struct sd_pattern *pattern;
    const uint32_t *template_of_shape;
    const struct sd_map *unselected;
};

/* Fails on a bad time or pattern, leaving nothing to end. */
bool sd_log_scan_begin(struct sd_log_scan *scan, const struct sd_log_groups *groups,
                       enum sd_side side, const struct sd_log_filter *filter, struct sd_error *err);
bool sd_log_scan_next(struct sd_log_scan *scan);
void sd_log_scan_end(struct sd_log_scan *scan);

/* Appends a side's first `limit` lines that pass. */
bool sd_log_scan_lines(const struct sd_log_groups *groups, enum sd_side side,
                       const struct sd_log_filter *filter, size_t limit, sd_log_lines *lines,
                       struct sd_error *err);
