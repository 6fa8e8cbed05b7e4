#include "core/trace/layout.h"
#include "core/trace/weight.h"

/* The rows of one request in the layout. */
struct run {
    int64_t start_ns;
    uint32_t first, trace;
};

static int by_start(const void *left, const void *right, void *context)
{
    const struct run *a = left, *b = right;
    if (a->start_ns != b->start_ns)
        return SD_ORDER(a->start_ns, b->start_ns);
    const struct sd_trace_id *ids = context, *x = &ids[a->trace], *y = &ids[b->trace];
    return x->high != y->high ? SD_ORDER(x->high, y->high)
           : x->low != y->low ? SD_ORDER(x->low, y->low)
                              : SD_ORDER(a->first, b->first);
}

/* Logs come nearly in order, so each stretch that is in its place as a whole is sorted alone. */
static void sort_runs(struct run *runs, size_t count, struct sd_trace_id *ids)
{
    SD_SCOPED int64_t *earliest_after = sd_resize(NULL, count, sizeof *earliest_after);
    int64_t earliest = INT64_MAX, latest = INT64_MIN;
    for (size_t i = count; i-- > 0;) {
        earliest_after[i] = earliest;
        earliest = SD_MIN(earliest, runs[i].start_ns);
    }
    for (size_t first = 0, i = 0; i < count; i++) {
        latest = SD_MAX(latest, runs[i].start_ns);
        if (latest < earliest_after[i]) {
            sd_sort(runs + first, i + 1 - first, sizeof *runs, by_start, ids);
            first = i + 1;
        }
    }
}

static void find_subtrees(struct sd_spans *spans)
{
    spans->subtree_end = SD_NEW(uint32_t, spans->count);
    for (uint32_t row = spans->count; row-- > 0;) {
        uint32_t parent = spans->parent[row];
        if (!spans->subtree_end[row])
            spans->subtree_end[row] = row + 1;
        if (parent != SD_NONE && !spans->subtree_end[parent])
            spans->subtree_end[parent] = spans->subtree_end[row];
    }
    for (uint32_t root = 0; root < spans->count; root = spans->subtree_end[root])
        SD_PUSH(spans->requests, (struct sd_request){.root = root});
}

void sd_layout_apply(struct sd_layout *layout, struct sd_spans *spans)
{
    uint32_t count = (uint32_t)layout->rows.count, placed = 0;
    SD_VEC(struct run) runs = {0};
    const uint32_t *distance = layout->parent_distance.at;
    SD_RESERVE(runs, spans->trace_ids.count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = layout->rows.at[i];
        if (!i || !distance[i])
            SD_PUSH(runs, (struct run){spans->start_ns[row], i, spans->trace[row]});
    }
    sort_runs(runs.at, runs.count, spans->trace_ids.at);

    uint32_t *order = sd_resize(NULL, count, sizeof *order);
    uint32_t *parent = sd_resize(NULL, count, sizeof *parent);
    SD_EACH (run, runs)
        for (uint32_t i = run->first; i == run->first || (i < count && distance[i]);
             i++, placed++) {
            order[placed] = layout->rows.at[i];
            parent[placed] = i == run->first ? SD_NONE : placed - distance[i];
        }
    SD_FREE(runs);
    SD_FREE(layout->rows);
    SD_FREE(layout->parent_distance);
    sd_spans_reorder(spans, order, count);
    free(order);
    spans->parent = parent;
    find_subtrees(spans);
    sd_weigh_requests(spans);
}
