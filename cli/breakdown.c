/* spandiff breakdown: one node's calls, by the values of each attribute. */
#include "report/results/breakdown.h"
#include "cli/focus.h"
#include "cli/inputs.h"
#include "core/compare/operation_text.h"
#include <string.h>

static const struct sd_flag flags[] = {
    {"node", "PATH", "whose calls: NAME, or PARENT;NAME (default: the first cause's)", 0},
    {"by", "KEY", "only this attribute", 0},
    {"top", "N", "rows of text for each attribute; 0 for all (default: 10)", SD_ROWS_IN(most_rows),
     .initial = "10"},
    {0},
};

static void print_rows(const struct sd_arguments *arguments, const struct sd_comparison *c,
                       uint32_t node, struct sd_listing listing, size_t left_out)
{
    const struct sd_tree_node *place = &c->tree.nodes.at[node];
    SD_SCOPED char *name = sd_operation_text(place->service, place->name);
    if (arguments->format == SD_TEXT)
        sd_print(stdout, "The calls of %s, by %s\n\n", name, sd_metric_names[c->metric]);
    json_t *body = json_pack("{so ss}", "node", sd_json_text(sd_comparison_path(c, node)), "metric",
                             sd_metric_names[c->metric]);
    sd_report_listing(listing, arguments->format, &c->warnings, body, "values");
    if (left_out)
        sd_print(stdout, "%s more values; --top 0 lists all.\n", sd_count(left_out).text);
}

static bool report(const struct sd_arguments *arguments, const struct sd_comparison *c,
                   uint32_t node, struct sd_error *err)
{
    const char *key = sd_setting(&arguments->settings, "by");
    size_t most = arguments->format == SD_TEXT ? arguments->options.most_rows : SIZE_MAX;
    size_t left_out = 0;
    SD_SCOPED_BY(sd_node_breakdown_free) struct sd_node_breakdown breakdown = {0};
    SD_SCOPED sd_rows order = {0};
    sd_break_node_down(c, node, c->metric, &breakdown);
    SD_EACH (attribute, breakdown.attributes) {
        if (key && strcmp(key, sd_text(attribute->key)) != 0)
            continue;
        for (uint32_t i = 0; i < SD_MIN(attribute->count, most); i++)
            SD_PUSH(order, attribute->first + i);
        left_out += attribute->count - SD_MIN(attribute->count, most);
    }
    if (key && !order.count)
        return sd_fail(err, "--by: these calls have no '%s' whose values repeat", key);
    print_rows(arguments, c, node, sd_breakdown_listing(&breakdown, &order), left_out);
    return true;
}

static enum sd_exit run_breakdown(struct sd_arguments *arguments, struct sd_error *err)
{
    SD_OWNED(sd_comparison) *c = sd_open_comparison(arguments, SD_EVERYTHING & ~SD_EVENTS, err);
    struct sd_focus focus;
    return sd_exit_of(c && sd_check_has_spans(c, err) && sd_find_focus(arguments, c, &focus, err) &&
                      report(arguments, c, focus.node, err));
}

const struct sd_command sd_breakdown_command = {
    .name = "breakdown",
    .operands = "A [B]",
    .summary = "Split one operation's calls by statement, instance or any attribute",
    .examples = "spandiff breakdown before.json after.json\n"
                "spandiff breakdown a.json b.json --node 'GET /items' --by service.version\n",
    .formats = SD_TABLE_FORMATS,
    .reads = true,
    .compares = true,
    .flags = {flags},
    .run = run_breakdown,
};
