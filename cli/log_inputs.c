#include "cli/log_inputs.h"

const struct sd_option sd_log_input_options[] = {
    {"compare", NULL, "take two inputs as groups A and B, as -a and -b do, and not merged", 0},
    {0},
};

bool sd_has_two_groups(const struct sd_arguments *arguments)
{
    return sd_setting(&arguments->settings, "compare") || sd_setting(&arguments->settings, "b");
}

struct sd_comparison *sd_open_logs(struct sd_arguments *arguments, unsigned wanted,
                                   struct sd_error *err)
{
    if (sd_setting(&arguments->settings, "compare") && arguments->operands.count == 1 &&
        !sd_setting(&arguments->settings, "a") && !sd_setting(&arguments->settings, "b")) {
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
