/* The parts of a digest's lines, for context.c. For a model, all text from the logs passes through
 * here, and so through the aliases. */
#pragma once
#include "core/ask/context.h"
#include "core/logs/report.h"

struct sd_digest_detail {
    int columns; /* of a message, for a model */
    bool times;
};

struct sd_digest_writer {
    const struct sd_context_request *request;
    const struct sd_log_report *report;
    sd_buffer *out;
    size_t limit; /* of out->count */
    struct sd_digest_detail detail;
    bool many_days;
};

void sd_digest_put_text(struct sd_digest_writer *writer, struct sd_chars text);
void sd_digest_put_place(struct sd_digest_writer *writer, const char *file, uint32_t line);
void sd_digest_put_time(struct sd_digest_writer *writer, const char *before, int64_t ns);
void sd_digest_put_origin(struct sd_digest_writer *writer, enum sd_level level, sd_str service);
void sd_digest_put_counts(struct sd_digest_writer *writer, uint64_t a, uint64_t b);
/* Ends the line that began at `start`, or takes it back if it does not fit. */
bool sd_digest_end_line(struct sd_digest_writer *writer, size_t start);
void sd_digest_put_record(struct sd_digest_writer *writer, struct sd_log_cursor *cursor, int lines);
