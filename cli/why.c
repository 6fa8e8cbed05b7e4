/* spandiff why: ranked causes. */
#include "cli/gate.h"
#include "cli/inputs.h"
#include "cli/stored.h"
#include "cli/tree_output.h"
#include "cli/why_report.h"
#include "core/compare/columns.h"

static enum sd_exit run_why(struct sd_arguments *arguments, struct sd_error *err)
{
    if (!sd_check_gate(&arguments->settings, err))
        return SD_EXIT_ERROR;
    struct sd_comparison *c = sd_open_comparison(arguments, SD_EVERYTHING & ~SD_EVENTS, err);
    enum sd_exit status = SD_EXIT_ERROR;
    if (c && sd_check_has_spans(c, err) && sd_choose_slowest_value(c, err) &&
        (arguments->format == SD_HTML ? sd_print_comparison_tree(arguments, c, &c->diff, err)
                                      : sd_report_why(arguments, c, err)))
        status = sd_apply_gate(c, &arguments->settings, err);
    sd_comparison_free(c);
    return status;
}

const struct sd_command sd_why_command = {
    .name = "why",
    .operands = "A [B]",
    .summary = "Name the causes of a slowdown, with their evidence",
    .examples = "spandiff why before.tar.zst after.tar.zst\n"
                "spandiff why incident/            # finds the slow requests itself\n"
                "spandiff why old.json new.json --fail-over 10 --format markdown\n",
    .formats = SD_TABLE_FORMATS | SD_MARKDOWN | SD_HTML,
    .reads = true,
    .compares = true,
    .options = {sd_why_options, sd_gate_options, sd_save_options},
    .run = run_why,
};
