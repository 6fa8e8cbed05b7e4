#include "cli/options.h"
#include "core/compare/comparison.h"
#include "formats/load/load.h"
#include <string.h>

static const struct sd_flag format_options[] = {
    {"format", "NAME", "what to write", 0},
    {0},
};

static const struct sd_flag group_options[] = {
    {"a", "IN", "an input of group A; may be repeated", 'a'},
    {"b", "IN", "an input of group B; may be repeated", 'b'},
    {0},
};

static const char *const whens[] = {"auto", "always", "never", NULL};

static const struct sd_flag general_options[] = {
    {"jobs", "N", "use this many threads (default: one for each processor)", 'j',
     SD_INTEGER_IN(jobs, 1, 1024)},
    {"color", "auto|always|never", "auto heeds the terminal and NO_COLOR",
     SD_CHOICE_IN(colour, whens)},
    {"ascii", NULL, "draw with ASCII only, whatever the locale", 0},
    {"no-settings", NULL, "do not read the settings file", 0},
    {"help", NULL, "describe the command and its flags", 'h'},
    {"version", NULL, "print the version", 'V'},
    {0},
};

static void add_flags(sd_option_uses *uses, const struct sd_flag *options, const char *heading)
{
    for (; options && options->name; options++)
        if (!SD_FIND(use, *uses, !strcmp(use->option->name, options->name)))
            SD_PUSH(*uses, (struct sd_option_use){options, heading});
}

sd_option_uses sd_command_options(const struct sd_command *command)
{
    sd_option_uses uses = {0};
    for (size_t i = 0; i < SD_LENGTH(command->flags); i++)
        add_flags(&uses, command->flags[i], "Flags");
    if (command->formats)
        add_flags(&uses, format_options, "Flags");
    if (command->compares) {
        add_flags(&uses, group_options, "Choosing what to compare");
        add_flags(&uses, sd_choice_flags, "Choosing what to compare");
        add_flags(&uses, sd_typing_flags, "Choosing what to compare");
        add_flags(&uses, sd_naming_flags, "Choosing what to compare");
    }
    if (command->reads) {
        add_flags(&uses, sd_load_options, "Reading");
        for (const struct sd_reader *const *reader = sd_readers; *reader; reader++)
            add_flags(&uses, (*reader)->options, "Reading");
    }
    add_flags(&uses, general_options, "General");
    return uses;
}

const struct sd_flag *sd_command_option(const struct sd_command *command, const char *name)
{
    SD_SCOPED sd_option_uses uses = sd_command_options(command);
    const struct sd_option_use *found = SD_FIND(use, uses, !strcmp(use->option->name, name));
    return found ? found->option : NULL;
}

static struct sd_flag_value value_in(struct sd_options *options, const struct sd_flag *flag)
{
    return (struct sd_flag_value){.flag = flag, .field = (char *)options + flag->offset};
}

static bool read_value(struct sd_options *options, const struct sd_flag *flag, const char *text,
                       struct sd_error *err)
{
    struct sd_flag_value value = value_in(options, flag);
    value.text = sd_lasting("%s", text);
    value.err = err;
    return !flag->type || flag->type->read(value);
}

bool sd_read_options(struct sd_arguments *arguments, struct sd_error *err)
{
    SD_SCOPED sd_option_uses uses = sd_command_options(arguments->command);
    bool ok = true;
    arguments->options =
        (struct sd_options){.events = {.tid = -1, .cpu = -1}, .counters = SD_DEFAULT_COUNTER_RULES};
    SD_EACH (use, uses) {
        const struct sd_flag *flag = use->option;
        if (ok && flag->initial)
            ok = read_value(&arguments->options, flag, flag->initial, err);
        SD_EACH (given, arguments->settings)
            if (ok && !strcmp(given->name, flag->name))
                ok = read_value(&arguments->options, flag, given->value, err);
    }
    return ok;
}

void sd_spell_choices(const struct sd_comparison *comparison, sd_settings *flags)
{
    struct sd_options now = {.compare.choices = sd_comparison_choices(comparison)}, plain = {0};
    for (const struct sd_flag *flag = sd_choice_flags; flag->name; flag++) {
        const char *text = flag->type->spell(value_in(&now, flag));
        if (text != flag->type->spell(value_in(&plain, flag)))
            sd_settings_add(flags, flag->name, text);
    }
}

bool sd_is_choice(const char *name)
{
    for (const struct sd_flag *flag = sd_choice_flags; flag->name; flag++)
        if (!strcmp(flag->name, name))
            return true;
    return false;
}

struct sd_label sd_formats_text(unsigned formats)
{
    struct sd_label text = {""};
    for (unsigned bit = 0; sd_output_format_names[bit]; bit++) {
        const char *joint = !*text.text ? "" : formats >> bit == 1 ? " or " : ", ";
        if (formats >> bit & 1)
            text = sd_label_of("%s%s%s", text.text, joint, sd_output_format_names[bit]);
    }
    return text;
}
