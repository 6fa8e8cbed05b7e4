/* spandiff diff: the differential icicle and its table. */
#include "cli/diff_report.h"
#include "cli/gate.h"
#include "cli/inputs.h"
#include "cli/profile.h"
#include "cli/stored.h"
#include "cli/tree_output.h"
#include "report/layout/palette.h"

const struct sd_flag sd_diff_flags[] = {
    {"flat", NULL, "a row for each operation, wherever it is called from", SD_SWITCH_IN(diff.flat)},
    {"top", "N", "list at most this many nodes as text or Markdown (default 60; 0 for all)",
     SD_INTEGER_IN(diff.top, 0, UINT32_MAX), .initial = "60"},
    {"theme", "default|classic", "blue and orange, or green and red",
     SD_CHOICE_IN(theme, sd_palette_names)},
    {0},
};

static bool print_report(const struct sd_diff_report *report, struct sd_error *err)
{
    enum sd_output_format format = report->arguments->format;
    if (format & SD_TREE_FORMATS)
        return sd_print_comparison_tree(report->arguments, report->comparison, report->diff, err);
    sd_print_diff(report);
    return true;
}

static bool report_comparison(const struct sd_arguments *arguments, struct sd_comparison *c,
                              size_t most_rows, struct sd_error *err)
{
    struct sd_diff_report report = {arguments, c, &c->diff, NULL, most_rows};
    struct sd_diff flat = {0};
    struct sd_split_table columns = {0};
    if (arguments->options.diff.flat) {
        sd_comparison_flat(c, &flat);
        report.diff = &flat;
    } else if (c->split_values.count > 2 && !c->swapped) {
        if (!sd_compare_columns(c, &columns, err))
            return false;
        report.columns = &columns;
    }
    bool ok = print_report(&report, err);
    sd_split_table_free(&columns);
    sd_diff_free(&flat);
    return ok;
}

static bool has_profiles_only(const struct sd_comparison *c)
{
    return !c->incident[SD_A]->spans.count && !c->incident[SD_B]->spans.count &&
           sd_has_stacks(c->incident[SD_A]);
}

static bool report_profiles(const struct sd_arguments *arguments, const struct sd_comparison *c,
                            struct sd_error *err)
{
    if (arguments->options.gate.count)
        return sd_fail(err, "--fail-over judges the latency of requests, and profiles have none");
    return sd_report_profiles(arguments, c->incident, &c->warnings, err);
}

static unsigned content_for(const struct sd_arguments *arguments)
{
    static const char *const of_attributes[] = {"filter", "a-filter", "b-filter",
                                                "split",  "types",    "fail-over"};
    const unsigned compared = SD_SPANS | SD_PROFILES;
    if (arguments->format == SD_HTML)
        return SD_EVERYTHING & ~SD_EVENTS;
    for (size_t i = 0; i < SD_LENGTH(of_attributes); i++)
        if (sd_setting(&arguments->settings, of_attributes[i]))
            return compared;
    return compared | SD_FEW_ATTRIBUTES;
}

static enum sd_exit run_diff(struct sd_arguments *arguments, struct sd_error *err)
{
    int64_t top = arguments->options.diff.top;
    struct sd_comparison *c = sd_open_comparison(arguments, content_for(arguments), err);
    enum sd_exit status = SD_EXIT_ERROR;
    if (c && has_profiles_only(c))
        status = sd_exit_of(report_profiles(arguments, c, err));
    else if (c && sd_check_has_spans(c, err) &&
             report_comparison(arguments, c, top ? (size_t)top : SIZE_MAX, err))
        status = sd_apply_gate(c, &arguments->options.gate, err);
    sd_comparison_free(c);
    return status;
}

const struct sd_command sd_diff_command = {
    .name = "diff",
    .operands = "A [B]",
    .summary = "Print the differential icicle and its table",
    .examples = "spandiff diff before.json after.json --metric self\n"
                "spandiff diff traces.json --split service.version\n"
                "spandiff diff old/ new/ --fail-over 10 --format markdown\n",
    .formats = SD_TABLE_FORMATS | SD_MARKDOWN | SD_TREE_FORMATS,
    .reads = true,
    .compares = true,
    .flags = {sd_diff_flags, sd_gate_flags, sd_stacks_options, sd_save_options},
    .run = run_diff,
};
