/* System counters as they were read: tables of samples by series. */
#pragma once
#include "core/base/error.h"
#include "core/base/strings.h"

enum sd_counter_clock {
    SD_UNTIMED,       /* a sample's time is its number */
    SD_RELATIVE_TIME, /* from an unknown start */
    SD_EPOCH_TIME,
};

struct sd_counter_sample {
    int64_t time_ns; /* the end of the interval that it covers */
    bool opening;    /* a tool's first: averages since boot, or rates with nothing to go by */
};

struct sd_series {
    sd_str name;       /* unique in its table; "tps[sda]" is tps of the instance sda */
    sd_numbers values; /* one a sample; NAN where missing */
};

struct sd_counter_table {
    sd_str source; /* the first file that it came from */
    sd_str host;   /* or 0 */
    uint32_t cpus; /* or 0 */
    enum sd_counter_clock clock;
    SD_VEC(struct sd_counter_sample) samples; /* by time; at least one */
    SD_VEC(struct sd_series) series;
};

/* An incident's: a table for each file until they are merged. */
struct sd_counters {
    SD_VEC(struct sd_counter_table) tables;
};

/* Keeps one form of each recording, appends those that follow each other, and joins those that ran
 * at the same time. Tables with neither counters nor time in common stay apart. */
void sd_counters_merge(struct sd_counters *counters, sd_notes *warnings);
void sd_counters_free(struct sd_counters *counters);

/* Gives each series NAN for the samples that it lacks at its end. */
void sd_counter_table_pad(struct sd_counter_table *table);
/* The median time between samples; 0 for a single one. */
int64_t sd_counter_step_ns(const struct sd_counter_table *table);
void sd_counter_table_free(struct sd_counter_table *table);
