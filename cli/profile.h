/* The report of `spandiff profile`, which `diff` also gives for inputs without spans. */
#pragma once
#include "cli/command.h"
#include "core/profile/stacks.h"

/* incident[SD_B] is NULL, or the same as A's, for one input. Prints no warnings, but puts
 * `warnings` in JSON. */
bool sd_report_profiles(const struct sd_arguments *arguments,
                        struct sd_incident *const incident[SD_SIDES], const sd_notes *warnings,
                        struct sd_error *err);

/* What the files behind it share. */
struct sd_profile_report {
    const struct sd_arguments *arguments;
    const sd_notes *warnings;
    const struct sd_stacks *stacks;
    const struct sd_diff *tree; /* NULL unless a tree was asked for */
    bool bottom_up;
    bool graph;        /* the call graph was asked for */
    uint32_t function; /* the one that it is around, or SD_NONE for all */
    size_t most_rows;  /* of text */
};
void sd_print_profile_text(const struct sd_profile_report *report);
void sd_print_profile_json(const struct sd_profile_report *report);
void sd_print_profile_csv(const struct sd_profile_report *report);
