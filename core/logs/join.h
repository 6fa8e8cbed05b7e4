/* Log lines and requests. A line with a trace id belongs to that trace. One without belongs to the
 * spans of its service that were running at its time. */
#pragma once
#include "core/compare/comparison.h"
#include "core/logs/templates.h"

/* Appends a request's lines in time order, each with its span. None if the incident has no logs. */
void sd_request_log_lines(const struct sd_incident *incident, uint32_t request,
                          sd_log_lines *lines);

/* The row of the span that wrote a record; SD_NONE if none did, or if several requests could have.
 */
uint32_t sd_span_of_log_record(const struct sd_incident *incident,
                               const struct sd_log_record *record);

/* Adds the records that requests outside the selection wrote, by their text_offset and line. */
void sd_find_unselected_lines(const struct sd_comparison *comparison, enum sd_side side,
                              struct sd_map *lines);

/* Hands on each record whose span is known, in time order, until `take` returns false. */
typedef bool sd_line_taker(void *context, const struct sd_log_record *record, uint32_t span);
void sd_each_line_of_a_span(const struct sd_incident *incident, sd_line_taker *take, void *context);

/* A template that B's requests, or the failed ones, log more often than the others do. */
struct sd_log_clue {
    const char *text; /* in the pool: "waited for cache lock: <*> us" */
    uint32_t template_row;
    bool of_failures;            /* failed requests (as SD_B) against the rest, not B against A */
    uint64_t with[SD_SIDES];     /* requests that logged it */
    uint64_t requests[SD_SIDES]; /* out of these */
    double p;
    /* Its first line in such a request. */
    const char *file; /* borrowed from the logs */
    uint32_t line;
    sd_str service;
    enum sd_level level;
};
typedef SD_VEC(struct sd_log_clue) sd_log_clues;

/* Appends the clues beyond noise among the selected requests, the strongest first. */
void sd_find_log_clues(const struct sd_comparison *comparison, sd_log_clues *clues);
/* "15 of 100 requests in B and 0 of 100 in A log "waited ..." (app.log:1, p < 0.001)"; free it. */
char *sd_log_clue_text(const struct sd_comparison *comparison, const struct sd_log_clue *clue);

/* Each side's logs. With one input, they are A's and B has none. */
void sd_comparison_logs(const struct sd_comparison *comparison,
                        const struct sd_logs *logs[SD_SIDES]);
