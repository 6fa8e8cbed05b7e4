/* The templates and the digest of logs. */
#pragma once
#include "core/logs/report.h"
#include "report/write/listing.h"

struct sd_log_output {
    const struct sd_log_groups *groups;
    const struct sd_log_report *report;
    int64_t window_ns;
    size_t top; /* rows of text; SIZE_MAX for all */
    int columns;
};

struct sd_listing sd_template_listing(const struct sd_log_output *output);
struct sd_listing sd_sequence_listing(const struct sd_log_output *output);
/* A log record, for `logs --lines` as CSV. */
struct sd_record_row {
    const char *group, *file, *time, *level, *trace_id, *message;
    sd_str service;
    uint32_t line, template_id;
};
extern const struct sd_column sd_record_columns[];

void sd_print_log_totals(const struct sd_log_output *output);
void sd_print_templates(const struct sd_log_output *output);
void sd_print_sequences(const struct sd_log_output *output, size_t most);
void sd_print_sequences_csv(const struct sd_log_output *output);
json_t *sd_log_report_json(const struct sd_log_output *output);
