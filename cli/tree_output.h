/* Any call tree on standard output: spans, stacks or log sequences. */
#pragma once
#include "cli/command.h"
#include "core/compare/comparison.h"

/* The icicle as lines of text, as wide as the terminal. */
void sd_print_icicle(const struct sd_arguments *arguments, const struct sd_diff *diff);
/* In arguments->format, which is text or one of SD_TREE_FORMATS. */
void sd_print_tree(const struct sd_arguments *arguments, const struct sd_diff *diff,
                   const char *title);
/* The same for a comparison of requests, whose page also has causes, histograms and states. */
bool sd_print_comparison_tree(const struct sd_arguments *arguments, const struct sd_comparison *c,
                              const struct sd_diff *diff, struct sd_error *err);
