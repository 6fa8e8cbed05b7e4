/* spandiff A [B]: the terminal interface, or `diff` when there is no terminal. */
#include "cli/open.h"
#include "cli/gate.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "cli/regrouping.h"
#include "cli/stored.h"
#include "io/system/progress.h"
#include "remote/model/assistant.h"
#include <string.h>

extern const struct sd_command sd_diff_command;

struct sd_tui_setup sd_screens_setup(const struct sd_arguments *arguments)
{
    return (struct sd_tui_setup){
        .settings = &arguments->settings,
        .options = &arguments->options,
        .spell_choices = sd_spell_choices,
        .is_choice = sd_is_choice,
        .colour = sd_output_has_colour(arguments),
    };
}

/* Lets the user pick one of the services that an error lists, as if --service had been given. */
static bool pick_service(struct sd_arguments *arguments, const struct sd_tui_setup *setup,
                         struct sd_error *err)
{
    if (!err->services || sd_has_flag(arguments, "service"))
        return false;
    SD_SCOPED char *lines = sd_strdup(err->services),
                   *title = sd_format("Services of %s", err->file);
    SD_SCOPED sd_texts services = {0};
    for (char *rest = lines; rest;)
        SD_PUSH(services, strsep(&rest, "\n"));
    uint32_t choice = sd_tui_choose(setup, title, services.at, services.count);
    if (choice != SD_NONE)
        sd_settings_add(&arguments->settings, "service", services.at[choice]);
    return choice != SD_NONE || sd_fail(err, "no service was chosen");
}

static bool command_takes(const char *name, const char *flag)
{
    return sd_command_option(sd_command_named(name), flag);
}

static bool save(const void *arguments, const sd_settings *choices, const char *path,
                 struct sd_error *err)
{
    return sd_save_choices(arguments, choices, path, err);
}

static enum sd_exit run_open(struct sd_arguments *arguments, struct sd_error *err)
{
    if (!sd_tui_is_possible() || sd_has_flag(arguments, "format"))
        return sd_diff_command.run(arguments, err);
    struct sd_incident *incident[SD_SIDES];
    struct sd_tui_setup setup = sd_screens_setup(arguments);
    setup.operands = arguments->operands.at;
    setup.operand_count = arguments->operands.count;
    setup.takes = command_takes;
    setup.save = save;
    setup.save_context = arguments;
    while (!sd_open_groups(arguments, SD_EVERYTHING, incident, err))
        if (!pick_service(arguments, &setup, err))
            return SD_EXIT_ERROR;
    sd_progress_show_with(NULL); /* a later load must not write over the screens */
    SD_SCOPED_BY(sd_holdings_free) struct sd_holdings holdings = {arguments, .setup = &setup};
    setup.regroup = sd_regroup;
    setup.regroup_context = &holdings;
    setup.comparison = sd_hold_inputs(&holdings, incident, err);
    if (setup.comparison && !sd_save_if_asked(arguments, setup.comparison, err)) {
        sd_comparison_free(setup.comparison);
        return SD_EXIT_ERROR;
    }
    return sd_exit_of(setup.comparison && sd_tui_run(&setup, err));
}

const struct sd_command sd_open_command = {
    .name = "open",
    .operands = "A [B]",
    .summary = "Compare A with B on the terminal's screens; the word \"open\" may be left out",
    .examples = "spandiff before.json after.json\n"
                "spandiff incident/ --split-at 14:05\n"
                "spandiff traces.json --split service.version --screen why\n",
    .formats = SD_TABLE_FORMATS | SD_MARKDOWN | SD_TREE_FORMATS,
    .reads = true,
    .compares = true,
    .flags = {sd_diff_flags, sd_gate_flags, sd_tui_options, sd_model_options, sd_alias_flags,
              sd_stacks_options, sd_save_options},
    .run = run_open,
};
