/* What `spandiff logs` and the Logs screen show: templates counted and compared, and the digest. */
#pragma once
#include "core/logs/digest.h"
#include "core/logs/scan.h"

#define SD_LOG_SLICES 48

enum sd_frequency {
    SD_AS_FREQUENT,
    SD_MORE_FREQUENT,
    SD_LESS_FREQUENT,
    SD_NEW_TEMPLATE,
    SD_GONE_TEMPLATE,
};
extern const char *const sd_frequency_names[]; /* "same", "more", "less", "new", "gone" */

struct sd_template_side {
    uint64_t count;
    int64_t first_ns, last_ns;
    const char *file; /* of its first line; borrowed from the logs */
    uint32_t line;
    uint32_t slices[SD_LOG_SLICES]; /* counts over the side's time, or its lines if it has none */
};

struct sd_template_figures {
    uint32_t template_row;
    const char *text;    /* borrowed from the groups */
    enum sd_level level; /* its worst */
    sd_str service;      /* 0 if it has none, or several */
    struct sd_template_side side[SD_SIDES];
    enum sd_frequency status; /* SD_AS_FREQUENT unless beyond noise */
    double change, p;         /* of its rate; NAN when there is none */
};

struct sd_log_totals {
    uint64_t records, bytes, by_level[SD_LEVELS];
    int64_t first_ns, last_ns; /* SD_NO_TIME if none has a time */
};

struct sd_log_report {
    SD_VEC(struct sd_template_figures) templates; /* changed ones first, then by falling count */
    struct sd_log_totals totals[SD_SIDES];
    struct sd_digest digest;
    bool two_sided;
    double expected_ratio; /* of B's counts to A's, had nothing changed; NAN if a side is empty */
};

/* Fails on a bad filter, leaving nothing to free. */
bool sd_log_report_build(struct sd_log_report *report, const struct sd_log_groups *groups,
                         const struct sd_log_filter *filter, int64_t window_ns,
                         struct sd_error *err);
void sd_log_report_free(struct sd_log_report *report);

/* Appends a bar for each of `width` stretches of time; `width` divides SD_LOG_SLICES. Both sides of
 * a template have one scale. */
void sd_append_template_sparkline(sd_buffer *out, const struct sd_template_figures *figures,
                                  enum sd_side side, int width);
/* "new", "gone", "+250%", "only B" (within noise) or "~". */
struct sd_label sd_template_change_text(const struct sd_template_figures *figures);
/* Appends "2,000 records from ... to ...; 12 error, 40 warn". */
void sd_append_log_totals(sd_buffer *out, const struct sd_log_totals *totals);
