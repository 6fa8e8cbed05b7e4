#include "report/results/breakdown.h"

static void add_attribute(struct sd_node_breakdown *out, const struct sd_dimension *dimension)
{
    SD_PUSH(out->attributes,
            (struct sd_attribute_rows){dimension->key, (uint32_t)out->rows.count,
                                       (uint32_t)dimension->shares.count, dimension->meaning});
    SD_EACH (share, dimension->shares)
        SD_PUSH(out->rows,
                (struct sd_value_row){dimension->key, *share, share->rate_ns + share->mix_ns});
}

/* Ports and process ids differ between any two runs, and would crowd out what tells something. */
enum { VARIES, HAS_ONE_VALUE, INCIDENTAL, RANKS };

static int rank_of(const struct sd_dimension *dimension)
{
    if (dimension->meaning == SD_KEY_INCIDENTAL)
        return INCIDENTAL;
    return dimension->shares.count > 1 ? VARIES : HAS_ONE_VALUE;
}

void sd_break_node_down(const struct sd_comparison *c, uint32_t node, enum sd_metric metric,
                        struct sd_node_breakdown *out)
{
    SD_SCOPED_BY(sd_breakdown_free) struct sd_breakdown breakdown = {0};
    sd_rows calls[SD_SIDES] = {0};
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        sd_comparison_instances(c, side, node, &calls[side]);
    const struct sd_group *groups[] = {&c->selection[SD_A].group, &c->selection[SD_B].group};
    if (metric == SD_BY_FAILURES)
        sd_break_failures_down(groups, calls, &breakdown);
    else
        sd_break_down(groups, calls, metric, &breakdown);
    out->rows.count = out->attributes.count = 0;
    for (int rank = 0; rank < RANKS; rank++)
        SD_EACH (dimension, breakdown.dimensions)
            if (rank_of(dimension) == rank)
                add_attribute(out, dimension);
    SD_FREE(calls[SD_A]);
    SD_FREE(calls[SD_B]);
}

void sd_node_breakdown_free(struct sd_node_breakdown *breakdown)
{
    SD_FREE(breakdown->rows);
    SD_FREE(breakdown->attributes);
}

const char *sd_value_text(const struct sd_value_row *row)
{
    return row->share.value ? sd_text(row->share.value) : "(none)";
}

static void fill_value(struct sd_field *field)
{
    sd_field_string(field, sd_value_text(field->item));
}

static struct sd_label failure_rate(double ns)
{
    return sd_percent(ns / SD_FAILURE_NS);
}

#define ROW(member) .right = true, SD_MEMBER(struct sd_value_row, member)
#define TIME(member, how) .unless = SD_OF_FAILURES, ROW(member), .format = (how)
#define FAILED(side) .needs = SD_OF_FAILURES, ROW(share.mean_ns[side]), .format = failure_rate

static const struct sd_column columns[] = {
    {"Attribute", .key = "key", .only = SD_IN_PRINT, .unless = SD_OF_ONE_ATTRIBUTE,
     SD_STR_IN(struct sd_value_row, key)},
    {"Value", 20, .grows = true, .fill = fill_value},
    {.key = "value", SD_STR_IN(struct sd_value_row, share.value)},
    {"Calls A", 7, .drop = 2, .key = "a.calls", ROW(share.calls[SD_A])},
    {"Mean A", 8, .key = "a.mean_ns", TIME(share.mean_ns[SD_A], sd_duration)},
    {"Failed A", FAILED(SD_A)},
    {"Calls B", 8, .drop = 2, .key = "b.calls", ROW(share.calls[SD_B])},
    {"Mean B", 8, .key = "b.mean_ns", TIME(share.mean_ns[SD_B], sd_duration)},
    {"Failed B", FAILED(SD_B)},
    {"Adds", 9, .drop = 1, .key = "part_ns", TIME(part_ns, sd_duration_delta)},
    {0},
};

struct sd_listing sd_breakdown_listing(const struct sd_node_breakdown *breakdown,
                                       const sd_rows *order)
{
    return (struct sd_listing){columns, SD_ITEMS(breakdown->rows), .order = order};
}
