#include "report/results/pair.h"
#include "core/base/order.h"
#include <math.h>

enum { DEEPEST_INDENT = 20 };
enum trait { IN_BRIEF = 1 };

bool sd_pair_with_counterpart(struct sd_request_pair *pair, const struct sd_comparison *comparison,
                              enum sd_side side, uint32_t span)
{
    pair->comparison = comparison;
    pair->calls.count = 0;
    pair->request[side] = sd_span_request(&comparison->incident[side]->spans, span);
    pair->request[!side] = sd_most_similar_request(comparison, side, pair->request[side]);
    if (pair->request[!side] != SD_NONE)
        sd_align_requests(comparison, pair->request, &pair->calls);
    return pair->calls.count > 0;
}

static const struct sd_spans *spans_of(const struct sd_request_pair *pair, enum sd_side side)
{
    return &pair->comparison->incident[side]->spans;
}

double sd_paired_ns(const struct sd_request_pair *pair, const struct sd_aligned_call *call,
                    enum sd_side side)
{
    uint32_t row = call->row[side];
    return row == SD_NONE ? 0 : (double)spans_of(pair, side)->duration_ns[row];
}

bool sd_paired_call_failed(const struct sd_request_pair *pair, const struct sd_aligned_call *call,
                           enum sd_side side)
{
    uint32_t row = call->row[side];
    return row != SD_NONE && spans_of(pair, side)->flags[row] & SD_SPAN_ERROR;
}

struct sd_label sd_paired_trace(const struct sd_request_pair *pair, enum sd_side side)
{
    return sd_span_trace_text(spans_of(pair, side), pair->calls.at->row[side]);
}

static const struct sd_tree_node *node_of(const struct sd_field *field)
{
    const struct sd_request_pair *pair = field->listing->owner;
    return &pair->comparison->tree.nodes.at[((const struct sd_aligned_call *)field->item)->node];
}

static void fill_service(struct sd_field *field)
{
    sd_field_str(field, node_of(field)->service);
}

static void fill_name(struct sd_field *field)
{
    sd_field_str(field, node_of(field)->name);
}

/* What one side has in a row. */
struct run {
    uint32_t calls;
    double ns;
    bool failed;
};

static struct run run_from(const struct sd_listing *listing, const struct sd_aligned_call *first,
                           enum sd_side side)
{
    const struct sd_request_pair *pair = listing->owner;
    const struct sd_aligned_call *last = listing->traits & IN_BRIEF ? &SD_LAST(pair->calls) : first;
    struct run run = {0};
    for (const struct sd_aligned_call *call = first; call <= last && call->node == first->node;
         call++) {
        run.calls += call->row[side] != SD_NONE;
        run.ns += sd_paired_ns(pair, call, side);
        run.failed |= sd_paired_call_failed(pair, call, side);
    }
    return run;
}

/* Markdown and HTML drop leading spaces, so in brief it is indented with dots. */
static void fill_label(struct sd_field *field)
{
    const struct sd_aligned_call *call = field->item;
    const struct sd_tree_node *node = node_of(field);
    for (uint32_t level = 0; level < SD_MIN(call->depth, DEEPEST_INDENT); level++)
        sd_field_string(field, field->listing->traits & IN_BRIEF ? ". " : "  ");
    sd_field_text(field, "%s%s%s", sd_text(node->service), node->service ? " " : "",
                  sd_text(node->name));
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        if (run_from(field->listing, call, side).failed)
            sd_field_text(field, " (failed in %c)", 'A' + side);
}

static void fill_time(struct sd_field *field)
{
    struct run run = run_from(field->listing, field->item, (enum sd_side)field->column->argument);
    if (run.calls)
        sd_field_number(field, run.ns, sd_duration);
    if (run.calls > 1)
        sd_field_text(field, " in %u calls", run.calls);
}

static void fill_error(struct sd_field *field)
{
    sd_field_boolean(field, sd_paired_call_failed(field->listing->owner, field->item,
                                                  (enum sd_side)field->column->argument));
}

static void fill_delta(struct sd_field *field)
{
    double a = run_from(field->listing, field->item, SD_A).ns;
    sd_field_number(field, run_from(field->listing, field->item, SD_B).ns - a, sd_duration_delta);
}

static const struct sd_column columns[] = {
    {"Call", .needs = IN_BRIEF, .fill = fill_label},
    {.key = "depth", SD_MEMBER(struct sd_aligned_call, depth)},
    {.key = "service", .fill = fill_service},
    {.key = "name", .fill = fill_name},
    {"A", .right = true, .key = "a.duration_ns", .fill = fill_time, .argument = SD_A},
    {.key = "a.error", .fill = fill_error, .argument = SD_A},
    {"B", .right = true, .key = "b.duration_ns", .fill = fill_time, .argument = SD_B},
    {.key = "b.error", .fill = fill_error, .argument = SD_B},
    {"B - A", .right = true, .fill = fill_delta},
    {"Call", .unless = IN_BRIEF, .fill = fill_label},
    {0},
};

struct sd_listing sd_pair_listing(const struct sd_request_pair *pair)
{
    return (struct sd_listing){columns, pair, SD_ITEMS(pair->calls)};
}

struct sd_listing sd_brief_pair_listing(const struct sd_request_pair *pair, sd_rows *rows)
{
    struct sd_listing listing = {columns, pair, IN_BRIEF, SD_ITEMS(pair->calls), .order = rows};
    SD_SCOPED sd_numbers lengths = {0};
    SD_EACH (call, pair->calls) {
        if (call > pair->calls.at && call[-1].node == call->node)
            continue;
        struct run a = run_from(&listing, call, SD_A), b = run_from(&listing, call, SD_B);
        SD_PUSH(*rows, (uint32_t)(call - pair->calls.at));
        SD_PUSH(lengths, b.failed ? INFINITY : fmax(a.ns, b.ns));
    }
    sd_order_by_number(rows->at, lengths.at, rows->count, true);
    return listing;
}
