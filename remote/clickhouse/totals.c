#include "remote/clickhouse/totals.h"
#include "io/system/progress.h"
#include <string.h>

#define MOST_PASSES 256

const struct sd_node_totals *sd_totals_find(const struct sd_totals *totals, uint64_t key)
{
    uint32_t row = sd_map_get(&totals->rows, key, 0);
    return row == SD_NONE ? NULL : &totals->nodes.at[row];
}

static int by_bin(const void *a, const void *b, void *context)
{
    (void)context;
    return SD_ORDER(((const struct sd_bin *)a)->bin, ((const struct sd_bin *)b)->bin);
}

static void add_bins(sd_bins *bins, const json_t *numbers, const json_t *counts)
{
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        json_int_t bin = json_integer_value(json_array_get(numbers, i));
        double count = json_number_value(json_array_get(counts, i));
        if (count >= 1 && count < 0x1p53)
            SD_PUSH(*bins,
                    (struct sd_bin){(uint64_t)count, (uint16_t)SD_CLAMP(bin, 0, SD_BIN_LIMIT - 1)});
    }
    SD_SORT(*bins, by_bin, NULL);
    size_t kept = 0;
    SD_EACH (bin, *bins) {
        if (kept && bins->at[kept - 1].bin == bin->bin)
            bins->at[kept - 1].count += bin->count;
        else
            bins->at[kept++] = *bin;
    }
    bins->count = kept;
}

static double number_in(const json_t *row, const char *column)
{
    return strtod(sd_row_text(row, column), NULL);
}

static void add_row(void *context, json_t *row)
{
    struct sd_totals *totals = context;
    uint64_t key = (uint64_t)sd_row_integer(row, "node");
    struct sd_node_totals *node = SD_ITEM_OF(
        totals->nodes, &totals->rows, key, 0,
        (struct sd_node_totals){.key = key, .step_key = (uint64_t)sd_row_integer(row, "name")});
    node->calls += (uint64_t)sd_row_integer(row, "calls");
    node->errors += (uint64_t)sd_row_integer(row, "errors");
    node->duration += number_in(row, "duration");
    node->self += number_in(row, "self");
    node->lag += number_in(row, "lag");
    add_bins(&node->bins, json_object_get(row, "bins"), json_object_get(row, "counts"));
}

static bool is_too_shallow(const struct sd_totals *totals, const struct sd_merge *merge)
{
    return merge->depth < SD_DEEPEST_MERGE && sd_totals_find(totals, SD_UNPLACED);
}

static bool run_passes(struct sd_totals *totals, struct sd_merge merge, struct sd_error *err)
{
    bool ok = true;
    sd_progress_begin("Merging in ClickHouse", merge.passes, "passes");
    for (merge.pass = 0; ok && merge.pass < merge.passes; merge.pass++) {
        SD_SCOPED char *sql = sd_sql_merge(&merge);
        ok = sd_clickhouse_each(merge.survey->database, sql, add_row, totals, err);
        if (is_too_shallow(totals, &merge))
            break;
        sd_progress_add(1);
    }
    sd_progress_end();
    return ok;
}

bool sd_totals_ask(struct sd_totals *totals, struct sd_merge *merge, struct sd_error *err)
{
    for (;; sd_totals_free(totals)) {
        if (!run_passes(totals, *merge, err)) {
            if (!strcasestr(err->cause, "memory limit") || merge->passes >= MOST_PASSES)
                return false;
            merge->passes *= 4;
        } else if (is_too_shallow(totals, merge)) {
            merge->depth = SD_MIN(merge->depth * 4, SD_DEEPEST_MERGE);
        } else {
            return true;
        }
    }
}

void sd_totals_free(struct sd_totals *totals)
{
    SD_EACH (node, totals->nodes)
        SD_FREE(node->bins);
    SD_FREE(totals->nodes);
    sd_map_free(&totals->rows);
}
