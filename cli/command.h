/* What a command provides. A new one is one file with an sd_command, and a row in commands.def. */
#pragma once
#include "cli/flags/lists.h"
#include "io/text/settings.h"
#include "report/write/listing.h"

enum sd_exit { SD_EXIT_DONE = 0, SD_EXIT_GATE = 1, SD_EXIT_ERROR = 2 };

struct sd_arguments {
    const struct sd_command *command;
    sd_settings settings; /* the flags as they were typed */
    struct sd_options options;
    SD_VEC(const char *) operands;
    char **after_dashes; /* what follows "--", ending with NULL, for a command that runs one */
    enum sd_output_format format;
    sd_settings servers; /* from the settings file, by name */
    int64_t began_ns;
};

struct sd_command {
    const char *name;
    const char *operands;            /* "A [B]" */
    const char *summary;             /* one line */
    const char *examples;            /* whole lines, for --help */
    unsigned formats;                /* what --format takes; 0 for no such flag */
    bool reads;                      /* takes the flags of the loader and every reader */
    bool compares;                   /* takes -a, -b and the flags of comparing.c */
    bool runs_program;               /* what follows "--" is a program, not operands */
    const struct sd_flag *flags[12]; /* more lists of flags */
    /* On SD_EXIT_ERROR, main prints `err`. It also checks that the output was written. */
    enum sd_exit (*run)(struct sd_arguments *arguments, struct sd_error *err);
};

/* Ends with NULL. */
extern const struct sd_command *const sd_commands[];
const struct sd_command *sd_command_named(const char *name); /* or NULL */

static inline bool sd_has_flag(const struct sd_arguments *arguments, const char *name)
{
    return sd_setting(&arguments->settings, name);
}

static inline enum sd_exit sd_exit_of(bool done)
{
    return done ? SD_EXIT_DONE : SD_EXIT_ERROR;
}
