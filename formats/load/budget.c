#include "formats/load/budget.h"
#include "core/base/fold.h"
#include "core/trace/link.h"
#include "core/trace/sample.h"
#include "formats/load/state.h"
#include "io/system/memory_limit.h"

/* What a comparison takes for each node of its call tree: see "span names" in bench/growth.py. */
enum { NODE_BYTES = 1280 };

/* Each side gets half of what the program itself leaves. */
bool sd_set_budget(struct sd_load *load, struct sd_error *err)
{
    const uint64_t own_bytes = (uint64_t)32 << 20;
    uint64_t limit = sd_setting(load->settings, "max-memory") ? 0 : sd_memory_limit();
    if (!sd_setting_size(load->settings, "max-memory", &limit, err))
        return false;
    load->state->memory_limit = limit;
    load->incident->spans.sampling.budget = (limit - SD_MIN(limit / 2, own_bytes)) / 2 + 1;
    return true;
}

/* For each row, a hash of the names from its root down to it. Rows of one node get one hash. */
static uint64_t *hash_paths(const struct sd_spans *spans, bool fold)
{
    uint64_t *paths = SD_NEW(uint64_t, spans->count);
    SD_SCOPED sd_buffer folded = {0};
    for (uint32_t row = 0; row < spans->count; row++) {
        uint64_t name = spans->name[row];
        if (fold) {
            folded.count = 0;
            sd_fold_ids(&folded, sd_text(spans->name[row]), sd_text_length(spans->name[row]));
            name = sd_hash(folded.at, folded.count);
        }
        uint64_t above = spans->parent[row] == SD_NONE ? 1 : paths[spans->parent[row]];
        paths[row] = sd_mix(sd_mix(above + sd_span_service(spans, row)) + name);
    }
    return paths;
}

enum fit { FITS, TOO_LARGE, EMPTY };

static enum fit fit_of_sample(const struct sd_spans *spans, const uint64_t *paths)
{
    uint64_t row_bytes = sd_spans_cost(spans) / spans->count, cost = 0;
    SD_SCOPED_BY(sd_map_free) struct sd_map nodes = {0};
    for (uint32_t row = 0; row < spans->count && cost <= spans->sampling.budget; row++) {
        if (!sd_sample_keeps(spans, spans->trace_ids.at[spans->trace[row]]))
            continue;
        cost += row_bytes + (sd_map_is_new(&nodes, paths[row], 0) ? NODE_BYTES : 0);
    }
    if (!cost)
        return EMPTY;
    return cost > spans->sampling.budget ? TOO_LARGE : FITS;
}

/* Where few spans share a name, the call tree takes ten times the room of the spans. Its size is
 * known only once they are linked. */
static void make_room_for_tree(struct sd_spans *spans, bool fold)
{
    if (sd_spans_cost(spans) + (uint64_t)spans->count * NODE_BYTES <= spans->sampling.budget)
        return;
    SD_SCOPED uint64_t *paths = hash_paths(spans, fold);
    unsigned before = spans->sampling.halvings;
    enum fit fit;
    while ((fit = fit_of_sample(spans, paths)) == TOO_LARGE)
        spans->sampling.halvings++;
    if (fit == EMPTY) /* the cost is an estimate, so a few large requests get their chance */
        spans->sampling.halvings = before;
    if (spans->sampling.halvings == before)
        return;
    sd_sample_trim(spans, NULL);
    sd_link(spans, &(struct sd_repairs){0});
}

bool sd_link_within_budget(struct sd_load *load, struct sd_error *err)
{
    struct sd_spans *spans = &load->incident->spans;
    struct sd_label limit = sd_bytes((double)load->state->memory_limit);
    if (spans->sampling.halvings || sd_sample_is_due(spans))
        sd_sample_trim(spans, NULL);
    sd_link(spans, &load->incident->repairs);
    if (spans->count && !(load->wanted & SD_EXACT)) /* a listing or a copy builds no tree */
        make_room_for_tree(spans, !sd_setting(load->settings, "no-fold"));
    if (!spans->sampling.halvings)
        return true;
    if (!spans->count)
        return sd_fail(err, "no sample of whole requests fits in %s of memory; see --max-memory",
                       limit.text) ||
               sd_fail_in(err, load->incident->name);
    sd_load_warn(load, NULL,
                 "sampled 1 request in %s, whole and by trace id, to stay within %s of memory; see "
                 "--max-memory",
                 sd_count((uint64_t)1 << spans->sampling.halvings).text, limit.text);
    return true;
}
