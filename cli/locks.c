/* spandiff locks: waits and holds, cycles in lock order, and races. */
#include "report/results/locks.h"
#include "cli/inputs.h"
#include "record/hook_library.h"

static const struct sd_flag options[] = {
    {"top", "N", "at most this many rows of each kind as text (default 15; 0 for all)",
     SD_ROWS_IN(most_rows), .initial = "15"},
    {"library", NULL, "print the library to link for the race check, and stop", 0},
    {0},
};

static bool print_library(struct sd_error *err)
{
    SD_SCOPED char *path = sd_preload_library(err);
    if (!path)
        return false;
    puts(path);
    return true;
}

static enum sd_exit run_locks(struct sd_arguments *arguments, struct sd_error *err)
{
    if (sd_has_flag(arguments, "library"))
        return sd_exit_of(print_library(err));
    SD_OWNED(sd_incident) *incident = sd_open_incident(arguments, SD_PROFILES, err);
    bool ok = sd_locks_of(incident);
    if (incident && !ok)
        sd_fail(err,
                "%s holds no lock events: they come from 'spandiff record --locks' and LTTng's "
                "pthread wrapper",
                incident->name);
    else if (ok)
        sd_print_locks(incident, arguments->format, arguments->options.most_rows);
    return sd_exit_of(ok);
}

const struct sd_command sd_locks_command = {
    .name = "locks",
    .operands = "IN...",
    .summary = "Print who waits for whose lock, cycles in lock order, and races",
    .examples = "cc -g -fsanitize=thread -c program.c\n"
                "cc program.o \"$(spandiff locks --library)\" -pthread -o program\n"
                "spandiff record --locks -o run.tar.zst -- ./program\n"
                "spandiff locks run.tar.zst\n",
    .formats = SD_TABLE_FORMATS,
    .reads = true,
    .flags = {options},
    .run = run_locks,
};
