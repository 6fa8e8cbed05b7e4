/* spandiff pair: a request of B beside the most similar one of A. */
#include "report/results/pair.h"
#include "cli/focus.h"
#include "cli/inputs.h"
#include "report/layout/requests.h"
#include <string.h>

static const char *const sides[] = {"a", "b", NULL};

static const struct sd_flag flags[] = {
    {"request", "ID", "the start of a trace id (default: an example of the first cause)", 0},
    {"side", "a|b", "the side that this request is of (default: b)", SD_CHOICE_IN(side, sides),
     .initial = "b"},
    {0},
};

static bool find_request(const struct sd_comparison *c, enum sd_side side, const char *id,
                         uint32_t *root, struct sd_error *err)
{
    const struct sd_spans *spans = &c->incident[side]->spans;
    SD_EACH (request, c->selection[side].group.requests) {
        *root = spans->requests.at[*request].root;
        struct sd_label key = sd_label_of("%s:%s", sd_span_trace_text(spans, *root).text,
                                          sd_span_id_text(spans->id[*root]).text);
        if (!strncmp(key.text, id, strlen(id)))
            return true;
    }
    return sd_fail(err, "--request: no selected request of %c has the id '%s'", 'A' + side, id);
}

static uint32_t example_in(const struct sd_comparison *c, enum sd_side side, struct sd_focus focus)
{
    return side == SD_B && focus.example != SD_NONE ? focus.example
                                                    : sd_typical_call(c, side, focus.node);
}

/* A call that is new or gone has an example on one side only, which then becomes *side. */
static bool find_example(const struct sd_arguments *arguments, const struct sd_comparison *c,
                         enum sd_side *side, uint32_t *call, struct sd_error *err)
{
    struct sd_focus focus;
    if (!sd_find_focus(arguments, c, &focus, err))
        return false;
    *call = example_in(c, *side, focus);
    if (*call == SD_NONE) {
        *side = *side == SD_A ? SD_B : SD_A;
        *call = example_in(c, *side, focus);
    }
    return true;
}

static void print_pair(const struct sd_request_pair *pair, enum sd_output_format format)
{
    struct sd_label a = sd_paired_trace(pair, SD_A), b = sd_paired_trace(pair, SD_B);
    if (format == SD_TEXT)
        sd_print(stdout, "A %s\nB %s\n\n", a.text, b.text);
    json_t *body = json_pack("{s{ss} s{ss}}", "a", "trace_id", a.text, "b", "trace_id", b.text);
    sd_report_listing(sd_pair_listing(pair), format, &pair->comparison->warnings, body, "calls");
}

static bool report(const struct sd_arguments *arguments, const struct sd_comparison *c,
                   struct sd_error *err)
{
    const char *id = sd_setting(&arguments->settings, "request");
    struct sd_request_pair pair = {0};
    enum sd_side side = (enum sd_side)arguments->options.side;
    uint32_t call = SD_NONE;
    if (!(id ? find_request(c, side, id, &call, err)
             : find_example(arguments, c, &side, &call, err)))
        return false;
    if (call == SD_NONE || !sd_pair_with_counterpart(&pair, c, side, call))
        return sd_fail(err, "A and B do not both have a selected request of this type");
    print_pair(&pair, arguments->format);
    SD_FREE(pair.calls);
    return true;
}

static enum sd_exit run_pair(struct sd_arguments *arguments, struct sd_error *err)
{
    SD_OWNED(sd_comparison) *c = sd_open_comparison(arguments, SD_EVERYTHING & ~SD_EVENTS, err);
    return sd_exit_of(c && sd_check_has_spans(c, err) && report(arguments, c, err));
}

const struct sd_command sd_pair_command = {
    .name = "pair",
    .operands = "A [B]",
    .summary = "Set a slow request beside the most similar normal one, call by call",
    .examples = "spandiff pair before.json after.json\n"
                "spandiff pair traces.json --request 36afc1b7\n",
    .formats = SD_TABLE_FORMATS,
    .reads = true,
    .compares = true,
    .flags = {flags},
    .run = run_pair,
};
