/* --help, from the command and option tables. */
#pragma once
#include "cli/command.h"

void sd_print_overview(FILE *out);
void sd_print_command_help(FILE *out, const struct sd_command *command);
