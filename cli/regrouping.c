#include "cli/regrouping.h"
#include "cli/options.h"
#include "core/base/letters.h"
#include "formats/load/load.h"
#include <string.h>

static const char *const side_flags[] = {"a", "b"};

struct sd_comparison *sd_hold_inputs(struct sd_holdings *holdings, struct sd_incident *const *sides,
                                     struct sd_error *err)
{
    struct sd_arguments *arguments = holdings->arguments;
    const char *types = sd_setting(&arguments->settings, "types"), *path;
    size_t operand = 0;
    for (int side = 0; side < SD_SIDES && sides[side]; side++) {
        struct sd_held_input input = {sides[side], {0}};
        for (size_t at = 0; (path = sd_setting_next(&arguments->settings, side_flags[side], &at));)
            SD_PUSH(input.paths, sd_lasting("%s", path));
        if (!input.paths.count)
            SD_PUSH(input.paths, arguments->operands.at[operand++]);
        SD_PUSH(holdings->inputs, input);
    }
    arguments->options.compare.borrows = true;
    holdings->opened_count = holdings->inputs.count;
    holdings->opened_options = arguments->options.compare;
    holdings->opened_types = types ? sd_lasting("%s", types) : NULL;
    return sd_comparison_new(sides[SD_A], sides[SD_B], &arguments->options.compare, err);
}

static struct sd_incident *load(struct sd_holdings *holdings, const char *path,
                                const struct sd_incident *beside, struct sd_error *err)
{
    if (!strcmp(path, "-")) {
        sd_fail(err, "standard input cannot be read from here; name a file");
        return NULL;
    }
    struct sd_held_input input = {
        sd_load(&path, 1, SD_EVERYTHING | SD_ATTRIBUTES, &holdings->arguments->settings, err), {0}};
    if (!input.incident)
        return NULL;
    if (beside && !strcmp(input.incident->name, beside->name) && !strstr(path, "://")) {
        free(input.incident->name);
        input.incident->name = sd_strdup(path);
    }
    SD_PUSH(input.paths, sd_lasting("%s", path));
    SD_PUSH(holdings->inputs, input);
    return input.incident;
}

static void rewrite_arguments(struct sd_holdings *holdings,
                              const struct sd_held_input *const input[SD_SIDES], const char *types)
{
    struct sd_arguments *arguments = holdings->arguments;
    static const char *const outdated[] = {"a",      "b",           "types", "screen",
                                           "cursor", "cursor-span", NULL};
    bool by_flags = input[SD_A]->paths.count > 1 || (input[SD_B] && input[SD_B]->paths.count > 1);
    sd_settings now = {0};
    SD_EACH (flag, arguments->settings)
        if (!sd_is_one_of(flag->name, outdated) && !sd_is_choice(flag->name))
            sd_settings_add(&now, flag->name, flag->value);
    if (types)
        sd_settings_add(&now, "types", types);
    arguments->operands.count = 0;
    for (int side = 0; side < SD_SIDES && input[side]; side++) {
        SD_EACH (path, input[side]->paths) {
            if (by_flags)
                sd_settings_add(&now, side_flags[side], *path);
            else
                SD_PUSH(arguments->operands, *path);
        }
    }
    sd_settings_free(&arguments->settings);
    arguments->settings = now;
    holdings->setup->operands = arguments->operands.at;
    holdings->setup->operand_count = arguments->operands.count;
}

struct sd_comparison *sd_regroup(void *context, const struct sd_regrouping *wish,
                                 struct sd_error *err)
{
    struct sd_holdings *holdings = context;
    struct sd_arguments *arguments = holdings->arguments;
    struct sd_arguments asked = {arguments->command, .settings = wish->flags};
    struct sd_compare_options options = holdings->opened_options;
    const char *types = holdings->opened_types;
    const struct sd_incident *incident[] = {wish->incident[SD_A], wish->incident[SD_B]};
    if (wish->as_opened) {
        for (size_t side = 0; side < holdings->opened_count; side++)
            incident[side] = holdings->inputs.at[side].incident;
    } else {
        if (!sd_read_options(&asked, err))
            return NULL;
        types = sd_setting(&wish->flags, "types");
        options.choices = asked.options.compare.choices;
        options.typing.by = (types ? &asked : arguments)->options.compare.typing.by;
        types = types ? types : sd_setting(&arguments->settings, "types");
    }
    for (int side = 0; side < SD_SIDES; side++)
        if (wish->path[side] &&
            !(incident[side] = load(holdings, wish->path[side], incident[!side], err)))
            return NULL;
    const struct sd_held_input *input[SD_SIDES];
    for (int side = 0; side < SD_SIDES; side++)
        input[side] = SD_FIND(held, holdings->inputs, held->incident == incident[side]);
    if (!incident[SD_A]->spans.count && !(incident[SD_B] && incident[SD_B]->spans.count)) {
        sd_fail(err, "neither group would have spans");
        return NULL;
    }
    struct sd_comparison *comparison = sd_comparison_new(
        input[SD_A]->incident, input[SD_B] ? input[SD_B]->incident : NULL, &options, err);
    if (comparison) {
        arguments->options.compare = options;
        rewrite_arguments(holdings, input, types);
    }
    return comparison;
}

void sd_holdings_free(struct sd_holdings *holdings)
{
    SD_EACH (input, holdings->inputs) {
        sd_incident_free(input->incident);
        SD_FREE(input->paths);
    }
    SD_FREE(holdings->inputs);
}
