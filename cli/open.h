/* Opening the terminal interface from a command. */
#pragma once
#include "cli/command.h"
#include "tui/shell/tui.h"

extern const struct sd_command sd_open_command;

/* What the screens need of every command. It borrows the arguments. */
struct sd_tui_setup sd_screens_setup(const struct sd_arguments *arguments);
