#include "report/results/profile.h"
#include "core/base/text.h"
#include "report/results/profile_columns.h"
#include <math.h>

static void print_table(const struct sd_profile_report *report, struct sd_listing listing,
                        size_t count, const char *noun)
{
    size_t left_out = count - SD_MIN(sd_listing_count(&listing), report->most_rows);
    putchar('\n');
    sd_print_listing(stdout, listing, report->format, report->most_rows);
    if (left_out)
        sd_print(stdout, "\n… and %s more %s%s; --top 0 lists all.\n", sd_count(left_out).text,
                 noun, sd_plural(left_out));
}

static void print_calls(const struct sd_profile_report *report, const sd_calls *calls,
                        unsigned ends, const char *nouns)
{
    SD_SCOPED sd_rows rows = {0};
    struct sd_listing listing =
        sd_call_listing(report->stacks, calls, ends, report->function, &rows);
    if (rows.count)
        print_table(report, listing, rows.count, "call");
    else
        sd_print(stdout, "\nNo %s.\n", nouns);
}

static void print_graph(const struct sd_profile_report *report)
{
    SD_SCOPED sd_calls calls = {0};
    sd_stacks_calls(report->stacks, report->function, &calls);
    if (report->function == SD_NONE) {
        print_calls(report, &calls, SD_CALLERS | SD_CALLEES, "calls");
    } else {
        uint32_t function = report->function;
        struct sd_listing centre = sd_function_listing(report->stacks);
        centre.order = &(sd_rows){&function, 1};
        print_calls(report, &calls, SD_CALLERS, "callers");
        print_table(report, centre, 1, "function");
        print_calls(report, &calls, SD_CALLEES, "callees");
    }
}

void sd_print_profile_tables(const struct sd_profile_report *report)
{
    if (report->graph) {
        print_graph(report);
    } else if (report->tree) {
        SD_SCOPED sd_rows rows = {0};
        struct sd_listing nodes =
            sd_stack_tree_listing(report->stacks, report->tree, report->bottom_up);
        sd_heaviest_paths(report->tree, report->most_rows, &rows);
        nodes.order = &rows;
        print_table(report, nodes, nodes.item_count, "node");
    } else {
        print_table(report, sd_function_listing(report->stacks), report->stacks->functions.count,
                    "function");
    }
}

static void print_line(const struct sd_profile_report *report, const char *lead, const char *text)
{
    SD_SCOPED sd_buffer line = {0};
    bool markdown = report->format == SD_MARKDOWN;
    (markdown ? sd_append_markdown : sd_append_text)(&line, text);
    sd_print(stdout, "%s%s%s\n", markdown ? "- " : "", lead, sd_buffer_text(&line));
}

void sd_print_profile_heading(const struct sd_profile_report *report)
{
    const struct sd_stacks *stacks = report->stacks;
    const struct sd_profiles *profiles = stacks->group[SD_A].incident->profiles;
    bool compared = sd_stacks_compared(stacks);
    for (enum sd_side side = SD_A; side < SD_SIDES && stacks->group[side].profile; side++) {
        SD_SCOPED char *heading = sd_stacks_heading(stacks, side);
        print_line(report, !compared ? "" : side == SD_A ? "A  " : "B  ", heading);
    }
    if (profiles->events.count > 1) {
        SD_SCOPED char *names = sd_profiles_event_names(profiles);
        print_line(report, "For --event: ", names);
    }
    if (compared && !stacks->absolute)
        print_line(report, "", "Shares of each whole are compared; --absolute compares amounts.");
    if (stacks->estimated)
        print_line(report, "",
                   "Totals and trees are estimated from a call graph, which has no stacks.");
}

/* The table of the view that was asked for. Free `calls` and `rows` afterwards. */
static struct sd_listing whole_view(const struct sd_profile_report *report, sd_calls *calls,
                                    sd_rows *rows)
{
    if (report->tree)
        return sd_stack_tree_listing(report->stacks, report->tree, report->bottom_up);
    if (!report->graph)
        return sd_function_listing(report->stacks);
    sd_stacks_calls(report->stacks, report->function, calls);
    return sd_call_listing(report->stacks, calls, SD_CALLERS | SD_CALLEES, SD_NONE, rows);
}

static json_t *group_json(const struct sd_stack_group *group)
{
    return json_pack("{sosososo}", "event", sd_json_str(group->profile->event), "unit",
                     sd_json_str(group->profile->unit), "weight", sd_json_number(group->sum.weight),
                     "samples",
                     sd_json_number(group->sum.samples > 0 ? round(group->sum.samples) : NAN));
}

static json_t *heading_json(const struct sd_stacks *stacks)
{
    json_t *body = group_json(&stacks->group[SD_A]), *events = json_array();
    SD_EACH (event, stacks->group[SD_A].incident->profiles->events)
        json_array_append_new(events, sd_json_str((*event)->event));
    sd_json_set(body, "events", events);
    sd_json_set(body, "estimated", json_boolean(stacks->estimated));
    if (sd_stacks_compared(stacks)) {
        sd_json_set(body, "a", group_json(&stacks->group[SD_A]));
        sd_json_set(body, "b", group_json(&stacks->group[SD_B]));
        sd_json_set(body, "scale", sd_json_number(stacks->scale));
    }
    return body;
}

void sd_print_profile_data(const struct sd_profile_report *report)
{
    SD_SCOPED sd_calls calls = {0};
    SD_SCOPED sd_rows rows = {0};
    struct sd_listing view = whole_view(report, &calls, &rows);
    if (report->format == SD_CSV) {
        sd_print_listing(stdout, view, SD_CSV, SIZE_MAX);
    } else {
        json_t *body = heading_json(report->stacks);
        if (report->graph || report->tree)
            sd_json_set(body, report->graph ? "calls" : "nodes", sd_listing_json(view));
        sd_report_listing(sd_function_listing(report->stacks), SD_JSON, report->warnings, body,
                          "functions");
    }
}
