/* The lists of flags that several commands take. */
#pragma once
#include "cli/flags/flag.h"

/* comparing.c */
extern const struct sd_flag sd_choice_flags[], sd_typing_flags[], sd_naming_flags[];
/* cli/diff.c */
extern const struct sd_flag sd_diff_flags[];
/* cli/profile.c */
extern const struct sd_flag sd_stacks_options[];
/* cli/log_inputs.c */
extern const struct sd_flag sd_log_filter_flags[], sd_alias_flags[];
