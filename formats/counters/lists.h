/* Small files around counters: benchmark scores, and the selection. */
#pragma once
#include "core/counters/study.h"
#include <stdio.h>

/* Appends the scores of a file: one a line, or a table's column called "score", or else its last.
 * Each must be above 0. */
bool sd_read_scores(const char *path, sd_numbers *scores, struct sd_error *err);

/* The representatives' names, one a line. */
void sd_write_selection(FILE *out, const struct sd_counter_study *study);
/* Appends the names in such a file. Blank lines and those that start with # are passed over. */
bool sd_read_selection(const char *path, sd_notes *names, struct sd_error *err);
/* The representatives' values in all samples, as a wide table. With several workloads, a column
 * names each row's. */
void sd_write_reduced_table(FILE *out, const struct sd_counter_study *study);
