#include "cli/inputs.h"
#include "cli/stored.h"
#include "core/profile/same_function.h"
#include "formats/load/load.h"
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

void sd_print_warnings(const sd_notes *warnings)
{
    SD_EACH (warning, *warnings)
        sd_print(stderr, "spandiff: warning: %s\n", *warning);
}

void sd_add_warnings(sd_notes *kept, const sd_notes *more)
{
    size_t printed = kept->count;
    SD_EACH (warning, *more)
        sd_note(kept, "%s", *warning);
    if (kept->count > printed)
        sd_print_warnings(&(sd_notes){kept->at + printed, kept->count - printed});
}

static bool fail_usage(const struct sd_command *command, const char *problem, struct sd_error *err)
{
    return sd_fail(err, "%s; usage: spandiff %s %s", problem, command->name, command->operands);
}

/* A kernel trace says when unfinished spans end, and how far hosts' clocks are apart. Without it,
 * commands would disagree about the same spans. */
static unsigned with_kernel_for_spans(unsigned wanted)
{
    return wanted & SD_SPANS ? wanted | SD_KERNEL : wanted;
}

static void name_functions(const struct sd_arguments *arguments, struct sd_incident *incident)
{
    if (incident && incident->profiles)
        sd_unify_functions(incident->profiles, &arguments->options.compare.naming);
}

struct sd_incident *sd_open_incident(struct sd_arguments *arguments, unsigned wanted,
                                     struct sd_error *err)
{
    if (!arguments->operands.count) {
        fail_usage(arguments->command, "no input given", err);
        return NULL;
    }
    struct sd_incident *incident =
        sd_load(arguments->operands.at, arguments->operands.count, with_kernel_for_spans(wanted),
                &arguments->settings, err);
    name_functions(arguments, incident);
    if (incident)
        sd_print_warnings(&incident->warnings);
    return incident;
}

/* Operands fill the sides that -a and -b left empty. */
static bool list_inputs(const struct sd_arguments *arguments, sd_texts inputs[SD_SIDES],
                        struct sd_error *err)
{
    size_t operand = 0, pipes = 0;
    for (int side = 0; side < SD_SIDES; side++) {
        size_t cursor = 0;
        for (const char *input;
             (input = sd_setting_next(&arguments->settings, side == SD_A ? "a" : "b", &cursor));)
            SD_PUSH(inputs[side], input);
        if (!inputs[side].count && operand < arguments->operands.count)
            SD_PUSH(inputs[side], arguments->operands.at[operand++]);
        SD_EACH (input, inputs[side])
            pipes += !strcmp(*input, "-");
    }
    if (operand < arguments->operands.count)
        return sd_fail(err,
                       "there are more inputs than the two groups; put each group's files in a "
                       "folder, or give every one with -a or -b");
    if (!inputs[SD_A].count)
        return fail_usage(arguments->command,
                          inputs[SD_B].count ? "group A has no input" : "no input given", err);
    return pipes < 2 || sd_fail(err, "standard input can be read only once");
}

/* "old/traces.json" and "new/traces.json" differ only in their folders. */
static void tell_names_apart(struct sd_incident *incident[SD_SIDES],
                             const sd_texts inputs[SD_SIDES])
{
    if (strcmp(incident[SD_A]->name, incident[SD_B]->name) != 0 ||
        strstr(inputs[SD_A].at[0], "://"))
        return;
    const char *a = inputs[SD_A].at[0], *b = inputs[SD_B].at[0];
    size_t common = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        common = a[i] == '/' ? i + 1 : common;
    for (int side = 0; side < SD_SIDES && strcmp(a, b) != 0 && !strstr(b, "://"); side++) {
        free(incident[side]->name);
        incident[side]->name = sd_strdup(inputs[side].at[0] + common);
    }
}

static bool load_sides(const sd_texts inputs[SD_SIDES], unsigned wanted,
                       const sd_settings *settings, struct sd_incident *incident[SD_SIDES],
                       struct sd_error *err)
{
    if (inputs[SD_A].count == 1 && inputs[SD_B].count == 1) {
        const char *pair[] = {inputs[SD_A].at[0], inputs[SD_B].at[0]};
        return sd_load_pair(pair, wanted, settings, incident, err);
    }
    for (int side = 0; side < SD_SIDES && inputs[side].count; side++)
        if (!(incident[side] = sd_load(inputs[side].at, inputs[side].count, wanted, settings, err)))
            return false;
    return true;
}

bool sd_open_groups(const struct sd_arguments *arguments, unsigned wanted,
                    struct sd_incident *incident[SD_SIDES], struct sd_error *err)
{
    sd_texts inputs[SD_SIDES] = {0};
    bool ok = list_inputs(arguments, inputs, err);
    incident[SD_A] = incident[SD_B] = NULL;
    if (wanted & SD_SPANS)
        wanted |= SD_ATTRIBUTES;
    ok = ok &&
         load_sides(inputs, with_kernel_for_spans(wanted), &arguments->settings, incident, err);
    if (ok && incident[SD_B])
        tell_names_apart(incident, inputs);
    for (int side = 0; ok && side < SD_SIDES; side++)
        name_functions(arguments, incident[side]);
    if (!ok) {
        sd_incident_free(incident[SD_A]);
        incident[SD_A] = NULL;
    }
    SD_FREE(inputs[SD_A]);
    SD_FREE(inputs[SD_B]);
    return ok;
}

struct sd_comparison *sd_compare_inputs(const struct sd_arguments *arguments, unsigned wanted,
                                        struct sd_error *err)
{
    struct sd_incident *incident[SD_SIDES];
    if (!sd_open_groups(arguments, wanted, incident, err))
        return NULL;
    return sd_comparison_new(incident[SD_A], incident[SD_B], &arguments->options.compare, err);
}

struct sd_comparison *sd_open_comparison(const struct sd_arguments *arguments, unsigned wanted,
                                         struct sd_error *err)
{
    struct sd_comparison *comparison = sd_compare_inputs(arguments, wanted, err);
    if (!comparison)
        return NULL;
    sd_print_warnings(&comparison->warnings);
    if (sd_save_if_asked(arguments, comparison, err))
        return comparison;
    sd_comparison_free(comparison);
    return NULL;
}

bool sd_check_has_spans(const struct sd_comparison *comparison, struct sd_error *err)
{
    for (int side = 0; side < SD_SIDES; side++) {
        const struct sd_incident *incident = comparison->incident[side];
        const char *other = incident->profiles   ? "profile"
                            : incident->counters ? "counters"
                                                 : "logs";
        if (!incident->spans.count && !incident->is_sample &&
            (incident->profiles || incident->counters || incident->logs)) {
            sd_fail(err, "has no spans; try 'spandiff %s'", other);
            return sd_fail_in(err, incident->name);
        }
    }
    return true;
}

bool sd_output_has_colour(const struct sd_arguments *arguments)
{
    const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");
    if (arguments->options.colour != SD_COLOUR_AUTO)
        return arguments->options.colour == SD_COLOUR_ALWAYS;
    return !(refused && *refused) && terminal && strcmp(terminal, "dumb") != 0 &&
           isatty(STDOUT_FILENO);
}

int sd_output_columns(void)
{
    struct winsize size;
    const char *columns = getenv("COLUMNS");
    if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col)
        return size.ws_col;
    long asked = columns ? strtol(columns, NULL, 10) : 0;
    return asked >= 20 && asked <= 1000 ? (int)asked : 100;
}
