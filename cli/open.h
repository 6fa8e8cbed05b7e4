/* Opening the terminal interface from a command. */
#pragma once
#include "cli/command.h"

extern const struct sd_command sd_open_command;
