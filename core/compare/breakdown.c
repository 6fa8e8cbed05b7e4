#include "core/compare/breakdown.h"
#include "core/base/order.h"
#include <math.h>

enum { MOST_VALUES = 1000, MOST_KEYS = 256, MOST_CALLERS = 64 };

struct breaking {
    struct sd_breakdown *out;
    struct sd_map dimension_rows, share_rows, forms;
    uint64_t last_call[MOST_KEYS]; /* by dimension: the nearest span's value counts */
    bool has_forms[MOST_KEYS];
    bool without_callees;
    uint64_t call;
    const struct sd_spans *spans;
    int side;
    uint32_t row;
    double ns, logarithm;
};

static void count_pair(struct breaking *b, struct sd_attribute pair)
{
    uint32_t *index = sd_map_slot(&b->dimension_rows, pair.key, 0);
    if (*index == SD_NONE && b->out->dimensions.count < MOST_KEYS) {
        *index = (uint32_t)b->out->dimensions.count;
        b->has_forms[*index] = sd_key_has_forms(pair.key);
        SD_PUSH(b->out->dimensions,
                (struct sd_dimension){pair.key, .meaning = sd_meaning_of_key(pair.key)});
    }
    if (*index == SD_NONE || b->last_call[*index] == b->call || !pair.value)
        return;
    struct sd_dimension *dimension = &b->out->dimensions.at[*index];
    b->last_call[*index] = b->call;
    if (dimension->shares.count > MOST_VALUES)
        return;
    if (b->has_forms[*index]) {
        uint32_t *form = sd_map_slot(&b->forms, pair.value, pair.key);
        pair.value = *form = *form == SD_NONE ? sd_value_form(pair.key, pair.value) : *form;
    }
    struct sd_share *share = SD_ITEM_OF(dimension->shares, &b->share_rows, pair.key, pair.value,
                                        (struct sd_share){pair.value, .example = SD_NONE});
    dimension->known[b->side] = true;
    share->calls[b->side]++;
    share->mean_ns[b->side] += b->ns;
    share->log_sum += b->side == SD_B ? b->logarithm : 0;
    share->example = b->side == SD_B ? SD_MIN(share->example, b->row) : share->example;
}

static void count_resource(struct breaking *b, uint32_t row)
{
    const struct sd_resource *resource = sd_span_resource(b->spans, row);
    bool names_host = false;
    for (uint32_t i = 0; i < resource->attribute_count; i++) {
        struct sd_attribute pair = b->spans->resource_attributes.at[resource->first_attribute + i];
        names_host |= pair.value == resource->host;
        count_pair(b, pair);
    }
    if (resource->host && !names_host)
        count_pair(b, (struct sd_attribute){sd_intern_text("host"), resource->host});
}

uint32_t sd_answering_span(const struct sd_spans *spans, uint32_t row)
{
    uint32_t callee = row + 1;
    bool answers = spans->kind[row] != SD_KIND_SERVER && spans->kind[row] != SD_KIND_INTERNAL &&
                   callee < spans->subtree_end[row] &&
                   spans->subtree_end[callee] == spans->subtree_end[row] &&
                   sd_span_service(spans, callee) != sd_span_service(spans, row);
    return answers ? callee : SD_NONE;
}

static void count_call(struct breaking *b)
{
    const struct sd_spans *spans = b->spans;
    uint32_t row = b->row, callee = sd_answering_span(spans, row);
    b->call++;
    /* Which replica answered a call tells more than which one made it. */
    if (callee != SD_NONE && !b->without_callees)
        count_resource(b, callee);
    for (int level = 0; row != SD_NONE && level < MOST_CALLERS; row = spans->parent[row], level++) {
        for (uint32_t i = 0; i < spans->attribute_count[row]; i++)
            count_pair(b, spans->attributes.at[spans->first_attribute[row] + i]);
        if (!level)
            count_resource(b, row);
    }
}

static void add_rest(const struct sd_breakdown *out, struct sd_dimension *dimension)
{
    struct sd_share rest = {.log_sum = out->log_sum, .example = SD_NONE};
    for (int side = 0; side < SD_SIDES; side++) {
        rest.calls[side] = out->calls[side];
        rest.mean_ns[side] = out->calls[side] ? out->mean_ns[side] * (double)out->calls[side] : 0;
        SD_EACH (share, dimension->shares) {
            rest.calls[side] -= share->calls[side];
            rest.mean_ns[side] -= share->mean_ns[side];
            rest.log_sum -= side == SD_B ? share->log_sum : 0;
        }
    }
    if (rest.calls[SD_A] + rest.calls[SD_B])
        SD_PUSH(dimension->shares, rest);
}

static int by_falling_rise(const void *left, const void *right, void *context)
{
    const struct sd_share *a = left, *b = right;
    (void)context;
    int order = SD_ORDER(b->rate_ns + b->mix_ns, a->rate_ns + a->mix_ns);
    return order ? order : sd_str_order(a->value, b->value);
}

/* A value that A lacks is held against A's mean. */
static void share_out(const struct sd_breakdown *out, struct sd_dimension *dimension)
{
    double usual = out->calls[SD_A] ? out->mean_ns[SD_A] : 0;
    add_rest(out, dimension);
    SD_EACH (share, dimension->shares) {
        double part[SD_SIDES];
        for (int side = 0; side < SD_SIDES; side++) {
            part[side] = (double)share->calls[side] / (double)SD_MAX(out->calls[side], 1);
            share->mean_ns[side] =
                share->calls[side] ? share->mean_ns[side] / (double)share->calls[side] : NAN;
        }
        double before = share->calls[SD_A] ? share->mean_ns[SD_A] : usual;
        share->rate_ns = share->calls[SD_B] ? part[SD_B] * (share->mean_ns[SD_B] - before) : 0;
        share->mix_ns = (part[SD_B] - part[SD_A]) * (before - usual);
    }
    SD_SORT(dimension->shares, by_falling_rise, NULL);
}

static void finish(struct sd_breakdown *out)
{
    size_t kept = 0, calls = out->calls[SD_A] + out->calls[SD_B];
    for (int side = 0; side < SD_SIDES; side++)
        out->mean_ns[side] = out->calls[side] ? out->mean_ns[side] / (double)out->calls[side] : NAN;
    SD_EACH (dimension, out->dimensions) {
        size_t values = dimension->shares.count;
        if (!values || values > MOST_VALUES || (values > SD_FEW_REQUESTS && 2 * values > calls)) {
            SD_FREE(dimension->shares);
            continue;
        }
        share_out(out, dimension);
        out->dimensions.at[kept++] = *dimension;
    }
    out->dimensions.count = kept;
    SD_SORT_BY(out->dimensions, SD_RISING(meaning), SD_BY_TEXT(key));
}

static void add_call(struct breaking *b, uint32_t row, double ns)
{
    b->row = row;
    b->ns = ns;
    b->logarithm = log(ns + 1000);
    b->out->calls[b->side]++;
    b->out->mean_ns[b->side] += ns;
    b->out->log_sum += b->side == SD_B ? b->logarithm : 0;
    b->out->log_squares += b->side == SD_B ? b->logarithm * b->logarithm : 0;
    count_call(b);
}

static void finish_breaking(struct breaking *b)
{
    finish(b->out);
    sd_map_free(&b->dimension_rows);
    sd_map_free(&b->share_rows);
    sd_map_free(&b->forms);
}

void sd_break_down(const struct sd_group *const group[SD_SIDES], const sd_rows calls[SD_SIDES],
                   enum sd_metric metric, struct sd_breakdown *breakdown)
{
    *breakdown = (struct sd_breakdown){0};
    struct breaking b = {.out = breakdown};
    for (b.side = 0; b.side < SD_SIDES; b.side++) {
        b.spans = &group[b.side]->incident->spans;
        const int64_t *times = metric == SD_SELF       ? b.spans->self_ns
                               : metric == SD_CRITICAL ? b.spans->critical_ns
                                                       : b.spans->duration_ns;
        SD_EACH (row, calls[b.side])
            add_call(&b, *row, (double)times[*row]);
    }
    finish_breaking(&b);
}

void sd_break_failures_down(const struct sd_group *const group[SD_SIDES],
                            const sd_rows calls[SD_SIDES], struct sd_breakdown *breakdown)
{
    *breakdown = (struct sd_breakdown){0};
    struct breaking b = {.out = breakdown};
    /* Calls that nobody answered would seem to fail wherever their caller runs. */
    SD_EACH (row, calls[SD_B])
        b.without_callees |= sd_answering_span(&group[SD_B]->incident->spans, *row) == SD_NONE;
    for (b.side = 0; b.side < SD_SIDES; b.side++) {
        b.spans = &group[b.side]->incident->spans;
        SD_EACH (row, calls[b.side]) {
            bool failed =
                b.spans->flags[*row] & SD_SPAN_ERROR || sd_status_of_span(b.spans, *row).refuses;
            add_call(&b, *row, failed ? SD_FAILURE_NS : 0);
        }
    }
    finish_breaking(&b);
}

void sd_breakdown_free(struct sd_breakdown *breakdown)
{
    SD_EACH (dimension, breakdown->dimensions)
        SD_FREE(dimension->shares);
    SD_FREE(breakdown->dimensions);
}
