/* What `counters` found, and printing it. */
#pragma once
#include "core/counters/evidence.h"
#include "core/counters/prediction.h"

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
void sd_print_counter_list(const struct sd_counter_report *report, bool csv);
void sd_print_counter_differences(const struct sd_counter_report *report, bool csv, size_t top);
void sd_print_counter_json(const struct sd_counter_report *report, const sd_notes *warnings);
