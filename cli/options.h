/* The flags that a command takes, gathered from the modules that declare them. */
#pragma once
#include "cli/command.h"
#include "core/base/units.h"

struct sd_option_use {
    const struct sd_option *option;
    const char *heading; /* of its section in --help */
};
typedef SD_VEC(struct sd_option_use) sd_option_uses;

/* Each name once, the command's own first. SD_FREE the result. */
sd_option_uses sd_command_options(const struct sd_command *command);
const struct sd_option *sd_command_option(const struct sd_command *command,
                                          const char *name); /* or NULL */
/* "text, json or csv". */
struct sd_label sd_formats_text(unsigned formats);
