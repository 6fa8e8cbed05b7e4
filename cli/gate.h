/* --fail-over, for diff and why. */
#pragma once
#include "cli/command.h"
#include "core/compare/comparison.h"

extern const struct sd_option sd_gate_options[];

/* Checks the flag's value: call it before a long load. */
bool sd_check_gate(const sd_settings *settings, struct sd_error *err);
/* Says on standard error what tripped it. Changes the comparison, so it comes after the report. */
enum sd_exit sd_apply_gate(struct sd_comparison *comparison, const sd_settings *settings,
                           struct sd_error *err);
