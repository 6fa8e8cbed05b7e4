/* spandiff diff: the differential icicle and its table. */
#include "cli/gate.h"
#include "cli/inputs.h"
#include "cli/profile.h"
#include "cli/stored.h"
#include "cli/tree_output.h"
#include "report/layout/excerpt.h"
#include "report/results/nodes.h"

enum { FIGURES_WIDTH = 56, NARROWEST_NAME = 30, WIDEST_NAME = 200 };

const struct sd_flag sd_diff_flags[] = {
    {"flat", NULL, "a row for each operation, wherever it is called from", SD_SWITCH_IN(flat)},
    {"top", "N", "list at most this many nodes as text or Markdown (default 60; 0 for all)",
     SD_ROWS_IN(most_rows), .initial = "60"},
    {"theme", "default|classic", "blue and orange, or green and red",
     SD_CHOICE_IN(theme, sd_palette_names)},
    {0},
};

static void print_notes(const struct sd_diff *diff, enum sd_verdict verdict, size_t shown,
                        bool markdown)
{
    size_t changed = 0;
    SD_EACH (node, diff->nodes)
        changed += node->status != SD_SAME;
    sd_print(stdout, "\n");
    if (shown < diff->nodes.count)
        sd_print(stdout, "These are %s of %s nodes; --top 0 lists all.\n", sd_count(shown).text,
                 sd_count(diff->nodes.count).text);
    if (diff->one_sided)
        sd_print(stdout,
                 "There are too few requests to set slow ones apart; give a second input.\n");
    else if (verdict == SD_IS_FAILING)
        sd_print(stdout, "More requests fail or are refused; 'spandiff why' tells where.\n");
    else if (!changed && verdict <= SD_IS_UNPROVEN)
        sd_print(stdout, "%s.\n",
                 verdict == SD_IS_SAME ? "Nothing changed beyond noise" : "No change is proven");
    if (!diff->one_sided && (changed || verdict != SD_IS_SAME))
        sd_print(
            stdout,
            "%s~: the same. ?: unproven. share: the node's own part of its request's change.\n",
            markdown ? "\\" : "");
    if (diff->picked_slow && !diff->one_sided)
        sd_print(stdout, "B was picked for being slow, so a root's verdict means nothing.\n");
    if (diff->untested)
        sd_print(stdout, "Some nodes had too few requests to test.\n");
}

static void print_text(const struct sd_arguments *arguments, const struct sd_comparison *c,
                       struct sd_node_listing *nodes)
{
    bool markdown = arguments->format == SD_MARKDOWN;
    const struct sd_diff *rows = nodes->split ? &nodes->split->rows : nodes->diff;
    sd_print_groups(stdout, arguments->format, c, nodes->split, false);
    if (!rows->nodes.count)
        return;
    if (!markdown && nodes->diff == &c->diff) {
        sd_print(stdout, nodes->split ? "\nB1 against A:\n" : "\n");
        sd_print_icicle(arguments, nodes->diff);
    }
    sd_print(stdout, "\n");
    SD_SCOPED sd_rows shown = {0};
    sd_excerpt_rows(rows, arguments->options.most_rows, &shown);
    nodes->indent = markdown ? ". " : " ";
    nodes->name_room =
        markdown ? WIDEST_NAME : SD_MAX(sd_output_columns() - FIGURES_WIDTH, NARROWEST_NAME);
    struct sd_listing listing = sd_list_nodes(nodes);
    listing.order = &shown;
    sd_print_listing(stdout, listing, arguments->format, SIZE_MAX);
    print_notes(rows, sd_comparison_verdict(c), shown.count, markdown);
}

static void print_json(const struct sd_comparison *c, struct sd_node_listing *nodes)
{
    const struct sd_diff *diff = nodes->diff;
    json_t *body =
        json_pack("{s:s,s:b,s:b,s:o,s:o,s:s,s:s}", "metric", sd_metric_names[diff->metric],
                  "picked_slow", diff->picked_slow, "untested", diff->untested, "a",
                  sd_group_json(&diff->group[SD_A], c->label[SD_A]), "b",
                  sd_group_json(&diff->group[SD_B], c->label[SD_B]), "stat",
                  sd_stat_names[diff->stat], "verdict", sd_verdict_names[sd_comparison_verdict(c)]);
    if (nodes->split) {
        json_t *list = json_array();
        SD_EACH (column, nodes->split->columns)
            json_array_append_new(list, sd_group_json(&column->figures, column->label));
        json_object_set_new(body, "columns", list);
    }
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        nodes->kernel[side] = sd_all_nodes_kernel(c, side);
    sd_report_listing(sd_list_nodes(nodes), SD_JSON, &c->warnings, body, "nodes");
    for (int side = 0; side < SD_SIDES; side++)
        sd_all_nodes_kernel_free(c, &nodes->kernel[side]);
}

static bool report_comparison(const struct sd_arguments *arguments, struct sd_comparison *c,
                              struct sd_error *err)
{
    struct sd_node_listing nodes = {&c->diff};
    SD_SCOPED_BY(sd_diff_free) struct sd_diff flat = {0};
    SD_SCOPED_BY(sd_split_table_free) struct sd_split_table split = {0};
    if (arguments->options.flat) {
        sd_comparison_flat(c, &flat);
        nodes.diff = &flat;
    } else if (c->split_values.count > 2 && !c->swapped) {
        if (!sd_compare_columns(c, &split, err))
            return false;
        nodes.split = &split;
    }
    if (arguments->format & SD_TREE_FORMATS)
        return sd_print_comparison_tree(arguments, c, nodes.diff, err);
    if (arguments->format == SD_JSON)
        print_json(c, &nodes);
    else if (arguments->format == SD_CSV)
        sd_print_listing(stdout, sd_list_nodes(&nodes), SD_CSV, SIZE_MAX);
    else
        print_text(arguments, c, &nodes);
    SD_FREE(nodes.columns);
    return true;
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
    SD_OWNED(sd_comparison) *c = sd_open_comparison(arguments, content_for(arguments), err);
    if (c && has_profiles_only(c))
        return sd_exit_of(report_profiles(arguments, c, err));
    if (c && sd_check_has_spans(c, err) && report_comparison(arguments, c, err))
        return sd_apply_gate(c, &arguments->options.gate, err);
    return SD_EXIT_ERROR;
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
