/* Opening what a command was given. `wanted` is of enum sd_content; with spans, a kernel trace is
 * always read too. Warnings go to standard error here, and stay in the result for JSON. */
#pragma once
#include "cli/command.h"
#include "core/compare/comparison.h"

/* The operands, as one incident. */
struct sd_incident *sd_open_incident(struct sd_arguments *arguments, unsigned wanted,
                                     struct sd_error *err);
/* A [B], or -a and -b. incident[SD_B] is NULL for one group. Prints no warnings. */
bool sd_open_groups(const struct sd_arguments *arguments, unsigned wanted,
                    struct sd_incident *incident[SD_SIDES], struct sd_error *err);
/* Those, compared. It works without spans too: the diff is then empty. The first only reads; the
 * second also prints the warnings, and does what --save asks. */
struct sd_comparison *sd_compare_inputs(const struct sd_arguments *arguments, unsigned wanted,
                                        struct sd_error *err);
struct sd_comparison *sd_open_comparison(const struct sd_arguments *arguments, unsigned wanted,
                                         struct sd_error *err);
/* Fails, naming the input, if a side has no spans but something else. */
bool sd_check_has_spans(const struct sd_comparison *comparison, struct sd_error *err);
void sd_print_warnings(const sd_notes *warnings);
/* Prints those that are new, and keeps them for JSON. */
void sd_add_warnings(sd_notes *kept, const sd_notes *more);

/* Whether standard output takes colour, by --color, NO_COLOR and the terminal. */
bool sd_output_has_colour(const struct sd_arguments *arguments);
/* The terminal's width, or COLUMNS, or 100. */
int sd_output_columns(void);
