/* With one group there is no rate of failures to compare with, but they must not go unsaid. */
#include "core/base/timestamp.h"
#include "core/cause/analysis.h"

/* Follows the failure down, through the last call of each span that failed. */
static uint32_t origin_of(const struct sd_spans *spans, uint32_t row)
{
    for (uint32_t last = SD_NONE; last != row;) {
        last = row;
        SD_EACH_CHILD (child, spans, last)
            row = spans->flags[child] & SD_SPAN_ERROR ? child : row;
    }
    return row;
}

void sd_note_failed_requests(struct sd_analysis *a)
{
    const struct sd_spans *spans = sd_side_spans(a, SD_B);
    SD_SCOPED_BY(sd_map_free) struct sd_map counts = {0};
    uint32_t commonest = SD_NONE, most = 0;
    int64_t first_ns = INT64_MAX;
    for (int side = 0; side < SD_SIDES; side++)
        SD_EACH (request, a->group[side].requests) {
            if (!sd_request_failed(spans, *request))
                continue;
            uint32_t root = spans->requests.at[*request].root, row = origin_of(spans, root);
            uint32_t count = sd_map_count(&counts, sd_span_service(spans, row), spans->name[row]);
            commonest = count > most ? row : commonest;
            most = SD_MAX(most, count);
            first_ns = SD_MIN(first_ns, spans->start_ns[root]);
            a->failed++;
        }
    if (!a->failed)
        return;
    const struct sd_tree_node *node = sd_node_at(a, a->group[SD_B].node[commonest]);
    sd_str message = sd_span_error_text(spans, commonest);
    sd_note(&a->why->findings, "%s of the failures begin%s in %s%s%s; the first was at %s; see %s",
            sd_count(most).text, most == 1 ? "s" : "", sd_text(sd_place(node->service, node->name)),
            message ? ", with " : "", message ? sd_quoted(message) : "", sd_clock(first_ns, 0).text,
            sd_span_trace_text(spans, commonest).text);
}
