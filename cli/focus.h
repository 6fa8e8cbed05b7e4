/* The part of a comparison that a command is about, for those that print what a screen shows. */
#pragma once
#include "cli/command.h"
#include "core/compare/comparison.h"

struct sd_focus {
    uint32_t node;
    uint32_t example; /* if it is a cause's: a call of B that shows it; else SD_NONE */
};

/* The node that --node names; else that of the first cause, the biggest change or the first type.
 */
bool sd_find_focus(const struct sd_arguments *arguments, const struct sd_comparison *comparison,
                   struct sd_focus *focus, struct sd_error *err);

/* For a command that reads one incident. Its operands are that incident's inputs; with --side they
 * are A [B], and the incident is that side's, narrowed to the selected requests. */
extern const struct sd_flag sd_side_flags[];
struct sd_side_input {
    struct sd_incident *incident;
    sd_rows requests;
    struct sd_range time;
    struct sd_comparison *comparison; /* NULL without --side */
    enum sd_side side;
};
/* Close it either way. */
bool sd_open_side(struct sd_arguments *arguments, unsigned wanted, struct sd_side_input *input,
                  struct sd_error *err);
void sd_close_side(struct sd_side_input *input);
