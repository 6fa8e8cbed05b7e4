#include "cli/arguments.h"
#include "cli/character_set.h"
#include "cli/help.h"
#include "cli/options.h"
#include "cli/progress_line.h"
#include "cli/stored.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "io/system/scratch.h"
#include "io/text/json_out.h"
#include "tui/shell/tui.h"
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void end_out_of_memory(void)
{
    static const char message[] = "spandiff: out of memory; --max-memory SIZE makes it sample "
                                  "requests to stay within a size\n";
    static atomic_flag ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&ending))
        pause();
    sd_undo_all();
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(SD_EXIT_ERROR);
}

static enum sd_exit run_command(struct sd_arguments *arguments, struct sd_error *err)
{
    bool has_screens = sd_command_option(arguments->command, "list-keys");
    if (!sd_add_stored_flags(arguments, err) || !sd_read_options(arguments, err) ||
        (has_screens && !sd_tui_check_settings(&arguments->settings, err)))
        return SD_EXIT_ERROR;
    /* A file for other programs does not follow the terminal's locale. */
    if (arguments->format != SD_TEXT || sd_has_flag(arguments, "ascii"))
        sd_set_unicode(!sd_has_flag(arguments, "ascii"));
    sd_set_jobs((unsigned)arguments->options.jobs);
    if (!sd_has_flag(arguments, "list-keys"))
        return arguments->command->run(arguments, err);
    sd_tui_list_keys(&arguments->settings, stdout);
    return SD_EXIT_DONE;
}

static enum sd_exit run(char **words, struct sd_arguments *arguments, struct sd_error *err)
{
    bool named;
    if (!*words) {
        sd_print_first_steps(stderr);
        return SD_EXIT_ERROR;
    }
    if (!sd_parse_arguments(words, arguments, &named, err))
        return SD_EXIT_ERROR;
    if (sd_has_flag(arguments, "version"))
        puts("spandiff " PACKAGE_VERSION);
    else if (!sd_has_flag(arguments, "help"))
        return run_command(arguments, err);
    else if (named)
        sd_print_command_help(stdout, arguments->command);
    else
        sd_print_overview(stdout);
    return SD_EXIT_DONE;
}

static bool output_was_written(struct sd_error *err)
{
    errno = 0;
    if (!fflush(stdout) && !ferror(stdout))
        return true;
    sd_fail(err, "cannot write: %s", errno ? strerror(errno) : "the output is incomplete");
    return sd_fail_in(err, "standard output");
}

static void tune_allocator(void)
{
#ifdef M_MMAP_THRESHOLD
    /* glibc reserves 64 MiB for each thread, and `ulimit -v` counts that as used. */
    struct rlimit limit;
    if (!getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
    /* It also keeps the large blocks that threads free, which adds a quarter to the peak. */
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
#endif
}

int main(int count, char **words)
{
    sd_use_character_set();
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and is reported */
    sd_on_out_of_memory(end_out_of_memory);
    tune_allocator();
    sd_json_init();
    sd_show_progress_line();

    static struct sd_arguments arguments; /* its options last as long as the process */
    struct sd_error err = {0};
    enum sd_exit status = run(words + (count > 0), &arguments, &err);
    if (status != SD_EXIT_ERROR && !output_was_written(&err))
        status = SD_EXIT_ERROR;
    if (status == SD_EXIT_ERROR && *err.cause) {
        SD_SCOPED char *text = sd_error_text(&err);
        sd_print(stderr, "spandiff: %s\n", text);
    }
    sd_arguments_free(&arguments);
    return (int)status;
}
