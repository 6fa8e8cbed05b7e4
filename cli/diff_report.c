#include "cli/diff_report.h"
#include "cli/inputs.h"
#include "cli/tree_output.h"
#include "report/layout/excerpt.h"
#include "report/results/nodes.h"

enum { FIGURES_WIDTH = 56, NARROWEST_NAME = 30, WIDEST_NAME = 200 };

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

static void print_text(const struct sd_diff_report *report, struct sd_node_listing *nodes)
{
    bool markdown = report->arguments->format == SD_MARKDOWN;
    const struct sd_diff *rows = report->columns ? &report->columns->rows : report->diff;
    sd_print_groups(stdout, report->arguments->format, report->comparison, report->columns, false);
    if (!rows->nodes.count)
        return;
    if (!markdown && report->diff == &report->comparison->diff) {
        sd_print(stdout, report->columns ? "\nB1 against A:\n" : "\n");
        sd_print_icicle(stdout, report->arguments, report->diff);
    }
    sd_print(stdout, "\n");
    SD_SCOPED sd_rows shown = {0};
    sd_excerpt_rows(rows, report->most_rows, &shown);
    nodes->indent = markdown ? ". " : " ";
    nodes->name_room =
        markdown ? WIDEST_NAME : SD_MAX(sd_output_columns() - FIGURES_WIDTH, NARROWEST_NAME);
    struct sd_listing listing = sd_list_nodes(nodes);
    listing.order = &shown;
    sd_print_listing(stdout, listing, report->arguments->format, SIZE_MAX);
    print_notes(rows, sd_comparison_verdict(report->comparison), shown.count, markdown);
}

static void print_json(const struct sd_diff_report *report, struct sd_node_listing *nodes)
{
    const struct sd_comparison *c = report->comparison;
    const struct sd_diff *diff = report->diff;
    json_t *body =
        json_pack("{s:s,s:b,s:b,s:o,s:o,s:s,s:s}", "metric", sd_metric_names[diff->metric],
                  "picked_slow", diff->picked_slow, "untested", diff->untested, "a",
                  sd_group_json(&diff->group[SD_A], c->label[SD_A]), "b",
                  sd_group_json(&diff->group[SD_B], c->label[SD_B]), "stat",
                  sd_stat_names[diff->stat], "verdict", sd_verdict_names[sd_comparison_verdict(c)]);
    if (report->columns) {
        json_t *list = json_array();
        SD_EACH (column, report->columns->columns)
            json_array_append_new(list, sd_group_json(&column->figures, column->label));
        json_object_set_new(body, "columns", list);
    }
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        nodes->kernel[side] = sd_all_nodes_kernel(c, side);
    sd_report_listing(sd_list_nodes(nodes), SD_JSON, &c->warnings, body, "nodes");
    for (int side = 0; side < SD_SIDES; side++)
        sd_all_nodes_kernel_free(c, &nodes->kernel[side]);
}

void sd_print_diff(const struct sd_diff_report *report)
{
    struct sd_node_listing nodes = {report->diff, .split = report->columns};
    if (report->arguments->format == SD_JSON)
        print_json(report, &nodes);
    else if (report->arguments->format == SD_CSV)
        sd_print_listing(stdout, sd_list_nodes(&nodes), SD_CSV, SIZE_MAX);
    else
        print_text(report, &nodes);
    SD_FREE(nodes.columns);
}
