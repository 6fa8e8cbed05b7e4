#include "cli/log_inputs.h"
#include <string.h>

const struct sd_flag sd_log_input_options[] = {
    {"compare", NULL, "take two inputs as groups A and B, as -a and -b do, and not merged", 0},
    {0},
};

static bool read_template(struct sd_flag_value value)
{
    const char *digits = value.text + (*value.text == 'T' || *value.text == 't');
    int64_t number = 0;
    bool ok =
        sd_parse_decimal(digits, strlen(digits), 0, &number) && number >= 1 && number <= INT32_MAX;
    *(uint32_t *)value.field = (uint32_t)number;
    return ok || sd_fail_value(value, "an id such as T3");
}

static const struct sd_flag_type template_flag = {read_template};

const struct sd_flag sd_log_filter_flags[] = {
    {"from", "TIME", "only lines at or after this time (14:05, a date, or -5m from the end)",
     SD_TEXT_IN(log_filter.from)},
    {"to", "TIME", "only lines up to this time", SD_TEXT_IN(log_filter.to)},
    {"level", "LEVEL", "only lines this bad or worse: trace, debug, info, warn, error, fatal",
     SD_CHOICE_IN(log_filter.level, sd_level_names)},
    {"grep", "PATTERN", "only lines in which this PCRE2 pattern is found",
     SD_TEXT_IN(log_filter.pattern)},
    {"template", "ID", "only lines of this template, such as T3",
     SD_FIELD(log_filter.template_id, uint32_t, template_flag)},
    {0},
};

const struct sd_flag sd_alias_flags[] = {
    {"hide", "PATTERN", "also give aliases to what this PCRE2 pattern matches (repeats)",
     SD_TEXTS_IN(aliases.hide)},
    {"keep", "PATTERN", "give no alias to a name that this pattern matches (repeats)",
     SD_TEXTS_IN(aliases.keep)},
    {0},
};

bool sd_has_two_groups(const struct sd_arguments *arguments)
{
    return sd_has_flag(arguments, "compare") || sd_has_flag(arguments, "b");
}

struct sd_comparison *sd_open_logs(struct sd_arguments *arguments, unsigned wanted,
                                   struct sd_error *err)
{
    if (sd_has_flag(arguments, "compare") && arguments->operands.count == 1 &&
        !sd_has_flag(arguments, "a") && !sd_has_flag(arguments, "b")) {
        sd_fail(err, "--compare needs two inputs");
        return NULL;
    }
    if (!sd_has_two_groups(arguments)) {
        SD_EACH (operand, arguments->operands)
            sd_settings_add(&arguments->settings, "a", *operand);
        arguments->operands.count = 0;
    }
    return sd_open_comparison(arguments, wanted | SD_LOGS | SD_ANY_TEXT, err);
}
