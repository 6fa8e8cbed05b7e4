/* What `counters` found, and printing it. */
#pragma once
#include "core/counters/evidence.h"
#include "core/counters/prediction.h"
#include "report/write/listing.h"

struct sd_counter_report {
    struct sd_counter_study study;
    struct sd_prediction prediction;
    sd_counter_clues differences, with_latency;
    bool has_requests;
    sd_saturations saturations;
};

/* At most `top` rows of each table. */
void sd_print_counter_report(const struct sd_counter_report *report, size_t top);
/* A row a counter, with its fate, group and figures. */
void sd_print_counter_list(const struct sd_counter_study *study, enum sd_output_format format);
struct sd_listing sd_counter_differences_listing(const struct sd_counter_report *report);
void sd_print_counter_json(const struct sd_counter_report *report, const sd_notes *warnings);
/* What monitoring costs, by the scores without it and with it. */
void sd_print_overhead(const sd_numbers scores[SD_SIDES], enum sd_output_format format);

/* The representatives' names, one a line. */
void sd_write_selection(FILE *out, const struct sd_counter_study *study);
/* The representatives' values in all samples, as a wide table. With several workloads, a column
 * names each row's. */
void sd_write_reduced_table(FILE *out, const struct sd_counter_study *study);

struct sd_label sd_signed_r(double r); /* "+0.93" */
