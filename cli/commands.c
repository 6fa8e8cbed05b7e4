#include "cli/command.h"
#include <string.h>

#define SD_COMMAND(name) extern const struct sd_command sd_##name##_command;
#include "cli/commands.def"
#undef SD_COMMAND

const struct sd_command *const sd_commands[] = {
#define SD_COMMAND(name) &sd_##name##_command,
#include "cli/commands.def"
#undef SD_COMMAND
    NULL,
};

const char *const sd_output_format_names[] = {"text", "json", "csv", "markdown", "folded",
                                              "svg",  "html", "dot", "chrome",   NULL};

const struct sd_command *sd_command_named(const char *name)
{
    for (const struct sd_command *const *command = sd_commands; *command; command++)
        if (!strcmp((*command)->name, name))
            return *command;
    return NULL;
}
