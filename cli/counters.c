#include "report/results/counters.h"
#include "cli/log_inputs.h"
#include "formats/counters/lists.h"
#include "formats/load/load.h"
#include <string.h>

/* A count of samples, or a time. */
static bool read_trim(struct sd_flag_value value)
{
    struct sd_trim *trim = value.field;
    bool is_count = !value.text[strspn(value.text, "0123456789")];
    *trim = (struct sd_trim){0};
    value.field = is_count ? &trim->samples : &trim->ns;
    return (is_count ? sd_integer_flag : sd_duration_flag).read(value);
}

static const struct sd_flag_type trim_flag = {read_trim};
#define TRIM_IN(field) SD_FIELD(field, struct sd_trim, trim_flag), .most = INT32_MAX

static const struct sd_flag options[] = {
    {"list", NULL, "list every counter with its group and figures, or why it was dropped", 0},
    {"names", NULL, "print only the representatives' names, for record --counters=FILE", 0},
    {"reduced", NULL, "print the representatives' samples as CSV", 0},
    {"top", "N", "rows of a text table; 0 for all (default: 20)", SD_ROWS_IN(most_rows),
     .initial = "20"},
    {"overhead", NULL, "take two files of scores, unmonitored and monitored, and give the cost", 0},
    {"times", NULL, "with --overhead: the files hold times, of which lower is better", 0},
    {"cut", "DISTANCE", "the largest 1 - |r| within a group of counters (default: 0.1)",
     SD_NUMBER_IN(counters.cut, 0, 1)},
    {"warm-up", "N|TIME", "leave out this many samples, or this much time, at the start",
     TRIM_IN(counters.warm_up)},
    {"cool-down", "N|TIME", "the same at the end", TRIM_IN(counters.cool_down)},
    {"hold-out", "PERCENT", "test predictions on this last part; 0 for no test (default: 30)",
     SD_NUMBER_IN(counters.held_out_percent, 0, 90)},
    {0},
};

static bool report_overhead(const struct sd_arguments *arguments, struct sd_error *err)
{
    sd_numbers scores[SD_SIDES] = {0};
    bool ok = arguments->operands.count == SD_SIDES ||
              sd_fail(err, "--overhead needs two files of scores: UNMONITORED MONITORED");
    for (int side = 0; ok && side < SD_SIDES; side++) {
        ok = sd_read_scores(arguments->operands.at[side], &scores[side], err);
        if (sd_has_flag(arguments, "times"))
            SD_EACH (score, scores[side])
                *score = 1 / *score;
    }
    if (ok)
        sd_print_overhead(scores, arguments->format);
    SD_FREE(scores[SD_A]);
    SD_FREE(scores[SD_B]);
    return ok;
}

/* Either a comparison, or several workloads. */
struct inputs {
    struct sd_comparison *comparison;
    SD_VEC(struct sd_incident *) incidents;
    sd_notes warnings;
};

static bool check_has_counters(const struct sd_incident *incident, struct sd_error *err)
{
    if (incident->counters)
        return true;
    sd_fail(err, "holds no counters; spandiff-formats(7) lists the files that are read");
    return sd_fail_in(err, incident->name);
}

static bool open_workloads(const struct sd_arguments *arguments, struct inputs *inputs,
                           struct sd_counter_study *study, struct sd_error *err)
{
    SD_EACH (operand, arguments->operands) {
        struct sd_incident *incident = sd_load(operand, 1, SD_COUNTERS, &arguments->settings, err);
        if (!incident)
            return false;
        SD_PUSH(inputs->incidents, incident);
        sd_add_warnings(&inputs->warnings, &incident->warnings);
        if (!check_has_counters(incident, err))
            return false;
        sd_study_add(study, incident->counters, incident->name, SD_A, SD_ANY_RANGE);
    }
    return true;
}

static bool open_inputs(struct sd_arguments *arguments, struct inputs *inputs,
                        struct sd_counter_study *study, struct sd_error *err)
{
    if (!sd_has_two_groups(arguments) && !sd_has_flag(arguments, "a") &&
        arguments->operands.count > 1)
        return open_workloads(arguments, inputs, study, err);
    inputs->comparison = sd_open_comparison(arguments, SD_COUNTERS | SD_SPANS, err);
    if (!inputs->comparison || !check_has_counters(inputs->comparison->incident[SD_A], err) ||
        !check_has_counters(inputs->comparison->incident[SD_B], err))
        return false;
    SD_EACH (warning, inputs->comparison->warnings)
        sd_note(&inputs->warnings, "%s", *warning);
    sd_study_add_comparison(study, inputs->comparison);
    return study->two_sided || !sd_has_flag(arguments, "compare") ||
           sd_fail(err, "--compare needs two inputs");
}

static void close_inputs(struct inputs *inputs)
{
    sd_comparison_free(inputs->comparison);
    SD_EACH (incident, inputs->incidents)
        sd_incident_free(*incident);
    SD_FREE(inputs->incidents);
    sd_notes_free(&inputs->warnings);
}

static void warn_of_short_workloads(const struct sd_counter_study *study, struct inputs *inputs)
{
    enum { FEW_SAMPLES = 10 };
    SD_SCOPED_BY(sd_notes_free) sd_notes warnings = {0};
    SD_EACH (workload, study->workloads)
        if (workload->samples.count < FEW_SAMPLES)
            sd_note(&warnings,
                    "%s: with only %zu of its samples left, counters correlate by chance",
                    workload->label, workload->samples.count);
    sd_add_warnings(&inputs->warnings, &warnings);
}

static void print_findings(const struct sd_arguments *arguments, const struct inputs *inputs,
                           struct sd_counter_report *report)
{
    const struct sd_counter_study *study = &report->study;
    report->differences = sd_find_counter_differences(study);
    if (arguments->format == SD_CSV) {
        sd_print_listing(stdout, sd_counter_differences_listing(report), SD_CSV, SIZE_MAX);
        return;
    }
    report->prediction = sd_test_prediction(study);
    report->saturations = sd_find_saturations(study);
    report->has_requests = inputs->comparison && inputs->comparison->incident[SD_B]->spans.count;
    if (report->has_requests)
        report->with_latency = sd_find_latency_counters(study, inputs->comparison);
    if (arguments->format == SD_JSON)
        sd_print_counter_json(report, &inputs->warnings);
    else
        sd_print_counter_report(report, arguments->options.most_rows);
}

static void print_report(const struct sd_arguments *arguments, const struct inputs *inputs,
                         struct sd_counter_report *report)
{
    bool csv = arguments->format == SD_CSV;
    if (sd_has_flag(arguments, "names"))
        sd_write_selection(stdout, &report->study);
    else if (sd_has_flag(arguments, "reduced"))
        sd_write_reduced_table(stdout, &report->study);
    else if ((sd_has_flag(arguments, "list") && arguments->format != SD_JSON) ||
             (csv && !report->study.two_sided))
        sd_print_counter_list(&report->study, arguments->format);
    else
        print_findings(arguments, inputs, report);
}

static bool check_flags(const struct sd_arguments *arguments, struct sd_error *err)
{
    bool exports = sd_has_flag(arguments, "names") || sd_has_flag(arguments, "reduced");
    if (sd_has_flag(arguments, "names") + sd_has_flag(arguments, "reduced") +
            sd_has_flag(arguments, "list") + sd_has_flag(arguments, "overhead") >
        1)
        return sd_fail(err, "give only one of --list, --names, --reduced and --overhead");
    if (exports && arguments->format == SD_JSON)
        return sd_fail(err, "--names and --reduced have no JSON form");
    return !sd_has_flag(arguments, "times") || sd_has_flag(arguments, "overhead") ||
           sd_fail(err, "--times goes with --overhead");
}

static enum sd_exit run(struct sd_arguments *arguments, struct sd_error *err)
{
    struct sd_counter_report report = {.study.rules = arguments->options.counters};
    struct inputs inputs = {0};
    if (!check_flags(arguments, err))
        return SD_EXIT_ERROR;
    if (sd_has_flag(arguments, "overhead"))
        return sd_exit_of(report_overhead(arguments, err));
    bool ok =
        open_inputs(arguments, &inputs, &report.study, err) && sd_study_build(&report.study, err);
    if (ok) {
        warn_of_short_workloads(&report.study, &inputs);
        print_report(arguments, &inputs, &report);
    }
    SD_FREE(report.differences);
    SD_FREE(report.with_latency);
    SD_FREE(report.saturations);
    sd_study_free(&report.study);
    close_inputs(&inputs);
    return sd_exit_of(ok);
}

const struct sd_command sd_counters_command = {
    .name = "counters",
    .operands = "IN...",
    .summary = "Find the few system counters that matter, and those that moved",
    .examples = "spandiff counters perfmon.csv                  # groups and representatives\n"
                "spandiff counters cpu.sa disk.sa net.sa --names > selection.txt\n"
                "spandiff counters --compare before.sa after.sa # what differs beyond noise\n"
                "spandiff counters --overhead unmonitored.txt monitored.txt\n",
    .formats = SD_TABLE_FORMATS,
    .reads = true,
    .compares = true,
    .flags = {options, sd_log_input_options},
    .run = run,
};
