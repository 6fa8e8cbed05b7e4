/* Everything that a user can ask for, typed. The rows of flags fill it (cli/flags/flag.h), and each
 * module is handed its own part. What it points to lasts as long as the process. */
#pragma once
#include "core/cause/why.h"
#include "core/compare/gate.h"
#include "core/counters/study.h"
#include "core/events/choice.h"
#include "core/logs/aliases.h"
#include "core/logs/scan.h"
#include "core/profile/sliced_map.h"
#include "core/profile/stacks.h"
#include "report/layout/palette.h"

struct sd_options {
    int64_t jobs; /* 0 for one for each processor */
    enum { SD_COLOUR_AUTO, SD_COLOUR_ALWAYS, SD_COLOUR_NEVER } colour;
    enum sd_palette theme;
    enum { SD_SIDE_A, SD_SIDE_B, SD_BOTH_SIDES } side; /* the first two as in enum sd_side */
    size_t most_requests;                              /* in a baseline */
    size_t most_rows;                                  /* of a table for people */
    struct sd_compare_options compare;
    struct sd_why_options why;
    bool flat; /* of a diff */
    sd_limits gate;
    struct sd_stack_options stacks;
    struct sd_sliced_map_options sliced_map;
    struct sd_event_options events;
    struct sd_log_filter log_filter;
    int64_t digest_window_ns;
    struct sd_alias_options aliases;
    struct sd_counter_rules counters;
};
