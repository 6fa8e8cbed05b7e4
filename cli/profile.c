/* spandiff profile: the flat view, the call trees and the call graph. */
#include "cli/profile.h"
#include "cli/flags/lists.h"
#include "cli/inputs.h"
#include "cli/tree_output.h"
#include "core/profile/flat.h"
#include "report/results/profile.h"
#include "report/write/dot.h"
#include "report/write/folded.h"

enum view { FLAT, TOP_DOWN, BOTTOM_UP, GRAPH };
static const char *const views[] = {"flat", "top-down", "bottom-up", "graph", NULL};

const struct sd_flag sd_stacks_options[] = {
    {"event", "NAME", "which of a profile's events to show (default: its first)",
     SD_TEXT_IN(stacks.event)},
    {"absolute", NULL, "compare profiles' weights as they are, not their shares",
     SD_SWITCH_IN(stacks.absolute)},
    {"a-range", "FROM..TO", "only A's samples in this range, from its first on: 2s..5s",
     SD_RANGE_IN(stacks.time[SD_A])},
    {"b-range", "FROM..TO", "the same for B, which may be the same input",
     SD_RANGE_IN(stacks.time[SD_B])},
    {0},
};

static const struct sd_flag options[] = {
    {"view", "NAME", "flat (default), top-down, bottom-up or graph", 0},
    {"function", "PATTERN", "show the call graph around this function", 0},
    {"top", "N", "at most this many rows as text or Graphviz (default 30; 0 for all)",
     SD_ROWS_IN(most_rows), .initial = "30"},
    {"a", "IN", "an input of profile A; may be repeated", 'a'},
    {"b", "IN", "an input of profile B; may be repeated", 'b'},
    {0},
};

static bool choose_view(const struct sd_arguments *arguments, int *view, struct sd_error *err)
{
    bool has_function = sd_setting(&arguments->settings, "function");
    bool of_tree = arguments->format & SD_TREE_FORMATS;
    *view = has_function || arguments->format == SD_DOT ? GRAPH : of_tree ? TOP_DOWN : FLAT;
    if (!sd_setting_choice(&arguments->settings, "view", views, view, err))
        return false;
    if (of_tree && *view != TOP_DOWN && *view != BOTTOM_UP)
        return sd_fail(err, "that --format draws a tree: use --view top-down or bottom-up");
    return *view == GRAPH || (!has_function && arguments->format != SD_DOT) ||
           sd_fail(err, "--function and --format dot go with --view graph");
}

static void print_tree(const struct sd_arguments *arguments, const struct sd_profile_report *report)
{
    const struct sd_stacks *stacks = report->stacks;
    SD_SCOPED char *title = sd_stacks_compared(stacks)
                                ? sd_format("%s against %s", stacks->group[SD_B].incident->name,
                                            stacks->group[SD_A].incident->name)
                                : sd_stacks_heading(stacks, SD_A);
    sd_print_tree(arguments, report->tree, title);
}

static void print_text(const struct sd_arguments *arguments, const struct sd_profile_report *report)
{
    sd_print_profile_heading(report);
    if (report->format == SD_TEXT && !report->graph &&
        (report->tree || sd_stacks_compared(report->stacks))) {
        putchar('\n');
        sd_print_icicle(arguments, report->tree ? report->tree : &report->stacks->top_down);
    }
    sd_print_profile_tables(report);
}

static void print_report(const struct sd_arguments *arguments,
                         const struct sd_profile_report *report)
{
    if (report->format & (SD_JSON | SD_CSV))
        sd_print_profile_data(report);
    else if (report->format == SD_DOT)
        sd_write_call_graph(stdout, report->stacks, report->function, report->most_rows);
    else if (report->format & SD_TREE_FORMATS)
        print_tree(arguments, report);
    else
        print_text(arguments, report);
}

bool sd_report_profiles(const struct sd_arguments *arguments,
                        struct sd_incident *const incident[SD_SIDES], const sd_notes *warnings,
                        struct sd_error *err)
{
    SD_SCOPED_BY(sd_stacks_free) struct sd_stacks stacks = {0};
    SD_SCOPED_BY(sd_diff_free) struct sd_diff bottom_up = {0};
    const struct sd_stack_group *a = &stacks.group[SD_A];
    const char *function = sd_setting(&arguments->settings, "function");
    int view = FLAT;
    if (!choose_view(arguments, &view, err) ||
        !sd_stacks_open(&stacks, incident[SD_A], incident[SD_B], &arguments->options.stacks, err))
        return false;
    if (arguments->format == SD_FOLDED && view == TOP_DOWN && !sd_stacks_compared(&stacks) &&
        sd_range_is_any(a->time)) {
        sd_write_folded_profile(stdout, &a->incident->profiles->tree, a->profile);
        return true;
    }
    struct sd_profile_report report = {
        .format = arguments->format,
        .warnings = warnings,
        .stacks = &stacks,
        .tree = view == TOP_DOWN    ? &stacks.top_down
                : view == BOTTOM_UP ? &bottom_up
                                    : NULL,
        .bottom_up = view == BOTTOM_UP,
        .graph = view == GRAPH,
        .function = SD_NONE,
        .most_rows = arguments->options.most_rows,
    };
    sd_stacks_update(&stacks);
    if (function && !sd_stacks_find_function(&stacks, function, &report.function, err))
        return false;
    if (view == BOTTOM_UP)
        sd_stacks_bottom_up(&stacks, &bottom_up);
    print_report(arguments, &report);
    return true;
}

static enum sd_exit run_profile(struct sd_arguments *arguments, struct sd_error *err)
{
    struct sd_incident *incident[SD_SIDES];
    SD_SCOPED_BY(sd_notes_free) sd_notes warnings = {0};
    if (!sd_open_groups(arguments, SD_PROFILES, incident, err))
        return SD_EXIT_ERROR;
    for (int side = 0; side < SD_SIDES && incident[side]; side++)
        sd_add_warnings(&warnings, &incident[side]->warnings);
    bool ok = sd_report_profiles(arguments, incident, &warnings, err);
    sd_incident_free(incident[SD_A]);
    sd_incident_free(incident[SD_B]);
    return sd_exit_of(ok);
}

const struct sd_command sd_profile_command = {
    .name = "profile",
    .operands = "A [B]",
    .summary = "Print where a profile's time went, or how two differ",
    .examples = "spandiff profile perf.data\n"
                "spandiff profile before.folded after.folded\n"
                "spandiff profile gmon.out --function parse --format dot | dot -Tsvg > calls.svg\n",
    .formats = SD_TABLE_FORMATS | SD_MARKDOWN | SD_TREE_FORMATS | SD_DOT,
    .reads = true,
    .flags = {options, sd_stacks_options, sd_naming_flags},
    .run = run_profile,
};
