/* spandiff spans: a row for each span, with its kernel states and system calls. */
#include "report/results/spans.h"
#include "cli/focus.h"
#include "report/write/chrome.h"

static const struct sd_flag spans_options[] = {
    {"node", "PATH", "with --side: only the calls of this node, and what they call", 0},
    {"self", NULL, "give states and system calls for each span's self time", 0},
    {"attributes", NULL, "add each span's attributes, events and helper threads to the JSON", 0},
    {0},
};

static bool list_roots(const struct sd_arguments *arguments, const struct sd_side_input *input,
                       sd_rows *roots, struct sd_error *err)
{
    const struct sd_spans *spans = &input->incident->spans;
    struct sd_focus focus = {.node = SD_NONE};
    if (sd_has_flag(arguments, "node") && !sd_find_focus(arguments, input->comparison, &focus, err))
        return false;
    SD_EACH (request, input->requests) {
        uint32_t root = spans->requests.at[*request].root;
        if (focus.node == SD_NONE)
            SD_PUSH(*roots, root);
        for (uint32_t row = root; focus.node != SD_NONE && row < spans->subtree_end[root]; row++)
            if (input->comparison->selection[input->side].group.node[row] == focus.node)
                SD_PUSH(*roots, row);
    }
    return true;
}

static enum sd_exit run_spans(struct sd_arguments *arguments, struct sd_error *err)
{
    struct sd_span_listing chosen = {.self_only = sd_setting(&arguments->settings, "self"),
                                     .attributes = sd_setting(&arguments->settings, "attributes")};
    bool attributes = chosen.attributes || arguments->format == SD_CHROME;
    unsigned wanted = SD_SPANS | SD_EXACT | (attributes ? SD_ATTRIBUTES : 0);
    SD_SCOPED_BY(sd_close_side) struct sd_side_input input = {0};
    bool ok = sd_open_side(arguments, wanted, &input, err) &&
              list_roots(arguments, &input, &chosen.roots, err);
    chosen.incident = input.incident;
    if (ok && arguments->format == SD_JSON)
        sd_print_spans_json(&chosen, stdout);
    else if (ok && arguments->format == SD_CHROME)
        sd_write_chrome(stdout, input.incident, &chosen.roots);
    else if (ok)
        sd_print_span_table(&chosen, arguments->format);
    SD_FREE(chosen.roots);
    return sd_exit_of(ok);
}

const struct sd_command sd_spans_command = {
    .name = "spans",
    .operands = "IN...",
    .summary = "List every span, with its kernel states and system calls",
    .examples = "spandiff spans incident.tar.zst --filter 36afc1b7\n"
                "spandiff spans traces.json --format csv > spans.csv\n"
                "spandiff spans incident/ --filter 36afc1b7 --format chrome > perfetto.json\n",
    .formats = SD_TABLE_FORMATS | SD_CHROME,
    .reads = true,
    .compares = true,
    .flags = {spans_options, sd_side_flags},
    .run = run_spans,
};
