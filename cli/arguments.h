/* The command line. */
#pragma once
#include "cli/command.h"

/* `words` ends with NULL and lacks the program's name. `named` tells whether one of them was a
 * command; if none is, the command is "open". Free the arguments after a failure too. */
bool sd_parse_arguments(char **words, struct sd_arguments *arguments, bool *named,
                        struct sd_error *err);
void sd_arguments_free(struct sd_arguments *arguments);
