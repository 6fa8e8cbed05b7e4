#include "cli/stored.h"
#include "cli/options.h"
#include "core/base/letters.h"
#include "core/base/nearest.h"
#include "core/base/timestamp.h"
#include "formats/stored/own_files.h"
#include "formats/stored/saved.h"
#include "formats/stored/settings_file.h"
#include "io/http/url.h"
#include "io/system/user.h"
#include <string.h>
#include <unistd.h>

const struct sd_flag sd_save_options[] = {
    {"save", "FILE", "save the inputs and choices; 'spandiff FILE' opens them again", 0},
    {0},
};

static const char *const side_flags[] = {"a", "b", NULL};
static const char *const of_the_view[] = {"screen", "cursor", "cursor-span", NULL};

/* Puts `earlier`, which it takes, before the flags that are there. */
static void prepend(struct sd_arguments *arguments, sd_settings *earlier)
{
    SD_EACH (flag, arguments->settings)
        sd_settings_add(earlier, flag->name, flag->value);
    sd_settings_free(&arguments->settings);
    arguments->settings = *earlier;
}

static const struct sd_flag *any_option_named(const char *name, struct sd_nearest *nearest)
{
    const struct sd_flag *found = NULL;
    for (const struct sd_command *const *command = sd_commands; *command; command++) {
        SD_SCOPED sd_option_uses uses = sd_command_options(*command);
        SD_EACH (use, uses) {
            found = strcmp(use->option->name, name) ? found : use->option;
            sd_nearest_offer(nearest, use->option->name);
        }
    }
    return found;
}

/* A setting is out of sight, and differs from one machine to the next. So it may say how results
 * look, and how servers, models and tracers are reached, but not what is compared. */
static bool is_preference(const char *name)
{
    static const char *const preferences[] = {"ascii",
                                              "color",
                                              "key",
                                              "no-mouse",
                                              "no-why",
                                              "screen",
                                              "theme",
                                              "top",
                                              "view",
                                              "sort",
                                              "scale",
                                              "by",
                                              "hide",
                                              "keep",
                                              "jobs",
                                              "symbols",
                                              "ctf-decoder",
                                              "credentials",
                                              "connections",
                                              "http-timeout",
                                              "endpoint",
                                              "model",
                                              "embedding-model",
                                              "api-key-env",
                                              "model-timeout",
                                              "model-retries",
                                              "token-budget",
                                              "no-check",
                                              "prompts",
                                              "examples",
                                              "tracer",
                                              "tracefs",
                                              "buffer-size",
                                              "max-size",
                                              "max-body",
                                              "otlp",
                                              "linger",
                                              NULL};
    return sd_is_one_of(name, preferences);
}

/* These describe a site's files and names. They can move a verdict, so a gate does without them. */
static bool is_habit(const char *name)
{
    static const char *const habits[] = {
        "rename",      "type-rule",        "types",    "no-fold",    "columns",
        "log-pattern", "log-dates",        "log-zone", "span-begin", "span-end",
        "span-label",  "counter-interval", "machine",  "max-memory", NULL};
    return sd_is_one_of(name, habits);
}

static bool may_be_set(const struct sd_arguments *arguments, const struct sd_settings_line *line,
                       const char *path)
{
    bool gated = sd_setting(&arguments->settings, "fail-over"), habit = is_habit(line->name);
    if (is_preference(line->name) || (habit && !gated))
        return true;
    sd_print(stderr,
             "spandiff: warning: %s: line %s: '%s' is not used, since %s; give --%s on "
             "the command line\n",
             path, sd_count(line->number).text, line->name,
             habit ? "it could change what --fail-over says" : "it would change the results",
             line->name);
    return false;
}

static bool take_setting(struct sd_arguments *arguments, const struct sd_settings_line *line,
                         const char *path, sd_settings *flags, struct sd_error *err)
{
    /* These would change what a script's command reads, writes or returns. */
    static const char *const of_one_run[] = {"a",    "b",         "format", "output",      "save",
                                             "help", "fail-over", "list",   "no-settings", NULL};
    if (*line->name == '@') {
        sd_settings_add(&arguments->servers, line->name + 1, line->value);
        return sd_is_url(line->value) ||
               sd_fail_line(err, line->number, "write a server as %s = URL", line->name);
    }
    const struct sd_flag *option = sd_command_option(arguments->command, line->name);
    struct sd_nearest nearest = {.typed = line->name};
    if (sd_is_one_of(line->name, of_one_run))
        return sd_fail_line(err, line->number, "'%s' belongs on the command line", line->name);
    if (!option)
        return any_option_named(line->name, &nearest) ||
               sd_fail_line(err, line->number, "there is no setting '%s'%s%s%s", line->name,
                            nearest.best ? "; did you mean '" : "",
                            nearest.best ? nearest.best : "", nearest.best ? "'?" : "");
    if (option->value && !*line->value)
        return sd_fail_line(err, line->number, "write it as %s = %s", line->name, option->value);
    if (!option->value &&
        sd_is_one_of(line->value, (const char *const[]){"no", "false", "off", NULL}))
        return true;
    if (!option->value &&
        !sd_is_one_of(line->value, (const char *const[]){"", "yes", "true", "on", NULL}))
        return sd_fail_line(err, line->number, "%s is yes or no, not '%s'", line->name,
                            line->value);
    bool is_typed = SD_FIND(flag, arguments->settings,
                            !strcmp(flag->name, line->name) && !strcmp(flag->value, line->value));
    if (!is_typed && may_be_set(arguments, line, path))
        sd_settings_add(flags, line->name, option->value ? line->value : "");
    return true;
}

static const char *server_for(const char *input, const sd_settings *servers)
{
    const char *url =
        *input == '@' && access(input, F_OK) != 0 ? sd_setting(servers, input + 1) : NULL;
    return url ? url : input;
}

static void name_servers(struct sd_arguments *arguments)
{
    SD_EACH (operand, arguments->operands)
        *operand = server_for(*operand, &arguments->servers);
    SD_EACH (flag, arguments->settings) {
        if (!sd_is_one_of(flag->name, side_flags))
            continue;
        char *input = sd_strdup(server_for(flag->value, &arguments->servers));
        free(flag->value);
        flag->value = input;
    }
}

static bool add_settings(struct sd_arguments *arguments, struct sd_error *err)
{
    SD_SCOPED char *path = sd_config_path("settings");
    SD_SCOPED sd_settings_lines lines = {0};
    sd_settings flags = {0};
    bool ok = sd_read_settings_file(path, &lines, err);
    SD_EACH (line, lines)
        ok = ok && take_setting(arguments, line, path, &flags, err);
    prepend(arguments, &flags);
    name_servers(arguments);
    return ok || sd_fail_in(err, path);
}

/* A saved comparison may come from someone else. It says what to read and how to compare it, and
 * cannot name a model, credentials or an output. */
static bool belongs_to_comparison(const char *name)
{
    static const char *const of_the_machine[] = {"credentials", "max-memory", "connections", "save",
                                                 NULL};
    const struct sd_command choosing = {
        .reads = true, .compares = true, .flags = {sd_stacks_options}};
    return sd_is_one_of(name, of_the_view) || !strcmp(name, "flat") ||
           (sd_command_option(&choosing, name) &&
            !sd_command_option(&(struct sd_command){0}, name) &&
            !sd_is_one_of(name, of_the_machine));
}

/* A URL that was saved without its secret gives way to the inputs that are typed for its side. */
static bool take_saved_flag(const struct sd_arguments *arguments, const struct sd_setting *flag,
                            sd_settings *flags, struct sd_error *err)
{
    if (!belongs_to_comparison(flag->name))
        return sd_fail(err, "has the flag '%s', which is no part of a comparison", flag->name);
    if (!sd_command_option(arguments->command, flag->name))
        return true;
    SD_SCOPED char *lacking =
        sd_is_one_of(flag->name, side_flags) ? sd_url_hidden_parameter(flag->value, true) : NULL;
    if (!lacking)
        sd_settings_add(flags, flag->name, flag->value);
    return !lacking || sd_has_flag(arguments, flag->name) ||
           sd_fail(err, "the value of '%s' was not saved; add -%s URL, with the whole of %s",
                   lacking, flag->name, flag->value);
}

static bool open_saved(struct sd_arguments *arguments, const char *path, struct sd_error *err)
{
    sd_settings saved = {0}, flags = {0};
    bool ok = sd_read_saved_comparison(path, &saved, err);
    SD_EACH (flag, saved)
        ok = ok && (take_saved_flag(arguments, flag, &flags, err) || sd_fail_in(err, path));
    prepend(arguments, &flags);
    arguments->operands.count = 0;
    sd_settings_free(&saved);
    return ok;
}

bool sd_add_stored_flags(struct sd_arguments *arguments, struct sd_error *err)
{
    const char *only = arguments->operands.count == 1 ? arguments->operands.at[0] : NULL;
    const char *save = sd_setting(&arguments->settings, "save");
    if (save && !sd_atomic_check(save, &sd_comparison_file, err))
        return false;
    if (only && arguments->command->compares && sd_is_saved_comparison(only) &&
        !open_saved(arguments, only, err))
        return false;
    return sd_has_flag(arguments, "no-settings") || add_settings(arguments, err);
}

/* "-2h" must mean the same hours tomorrow. */
static void pin_times(sd_settings *flags, int64_t now_ns)
{
    bool from_server = false;
    SD_EACH (flag, *flags) {
        int64_t ns;
        from_server |= sd_is_url(flag->value);
        if (sd_is_one_of(flag->name, (const char *const[]){"since", "until", NULL}) &&
            sd_parse_moment(flag->value, now_ns, &ns)) {
            free(flag->value);
            flag->value = sd_strdup(sd_rfc3339(ns).text);
        }
    }
    bool ends = sd_setting(flags, "until") || sd_setting(flags, "split-at") ||
                (sd_setting(flags, "since") && sd_setting(flags, "window"));
    if (from_server && !ends)
        sd_settings_add(flags, "until", sd_rfc3339(now_ns).text);
}

bool sd_save_choices(const struct sd_arguments *arguments, const sd_settings *choices,
                     const char *path, struct sd_error *err)
{
    SD_SCOPED_BY(sd_settings_free) sd_settings flags = {0};
    size_t operand = 0;
    for (const char *const *side = side_flags; *side; side++)
        if (!sd_setting(&arguments->settings, *side) && operand < arguments->operands.count)
            sd_settings_add(&flags, *side, arguments->operands.at[operand++]);
    SD_EACH (flag, arguments->settings)
        if (belongs_to_comparison(flag->name) && !sd_is_choice(flag->name) &&
            !(sd_is_one_of(flag->name, of_the_view) && sd_setting(choices, "screen")))
            sd_settings_add(&flags, flag->name, flag->value);
    SD_EACH (flag, *choices)
        sd_settings_add(&flags, flag->name, flag->value);
    pin_times(&flags, arguments->began_ns);
    return sd_write_saved_comparison(path, &flags, err);
}

bool sd_save_if_asked(const struct sd_arguments *arguments, const struct sd_comparison *comparison,
                      struct sd_error *err)
{
    const char *path = sd_setting(&arguments->settings, "save");
    SD_SCOPED_BY(sd_settings_free) sd_settings choices = {0};
    if (!path)
        return true;
    sd_spell_choices(comparison, &choices);
    return sd_save_choices(arguments, &choices, path, err);
}
