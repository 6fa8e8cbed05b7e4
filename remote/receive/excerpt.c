#include "remote/receive/excerpt.h"
#include "formats/load/load.h"
#include "formats/spans/otlp_write.h"
#include <errno.h>
#include <string.h>

static void choose_requests(const struct sd_spans *spans, const struct sd_excerpt *excerpt,
                            int64_t from_ns, sd_rows *roots)
{
    SD_EACH (request, spans->requests)
        if (spans->start_ns[request->root] >= from_ns &&
            sd_span_end(spans, request->root) <= excerpt->to_ns)
            SD_PUSH(*roots, request->root);
    if (excerpt->most && roots->count > excerpt->most) {
        memmove(roots->at, roots->at + roots->count - excerpt->most,
                excerpt->most * sizeof *roots->at);
        roots->count = excerpt->most;
    }
}

static bool write_requests(struct sd_spans *spans, const sd_rows *roots, const char *folder,
                           struct sd_error *err)
{
    SD_SCOPED sd_rows rows = {0};
    SD_EACH (root, *roots)
        for (uint32_t row = *root; row < spans->subtree_end[*root]; row++)
            SD_PUSH(rows, row);
    sd_spans_reorder(spans, rows.at, (uint32_t)rows.count);
    spans->recording_end_ns = 0; /* that of the batches, which go on beyond the excerpt */
    SD_SCOPED char *path = sd_format("%s/spans.jsonl", folder);
    FILE *out = fopen(path, "we");
    if (out)
        sd_write_otlp(out, spans);
    bool failed = !out || ferror(out);
    return (out && fclose(out) == 0 && !failed) ||
           sd_fail(err, "cannot write the spans: %s", strerror(errno));
}

static bool any_reaches(const struct sd_batches *batches, int64_t from_ns)
{
    for (size_t i = batches->first; i < batches->queue.count; i++)
        if (batches->queue.at[i].latest_ns >= from_ns)
            return true;
    return false;
}

bool sd_write_excerpt(const struct sd_batches *batches, struct sd_excerpt *excerpt,
                      const char *folder, struct sd_error *err)
{
    int64_t from_ns = SD_MAX(excerpt->from_ns, batches->forgotten_ns);
    excerpt->requests = 0;
    if (!any_reaches(batches, from_ns))
        return true;
    if (!sd_batches_write(batches, from_ns, excerpt->scratch, err))
        return false;
    SD_OWNED(sd_incident) *incident =
        sd_load(&excerpt->scratch, 1, SD_SPANS | SD_ATTRIBUTES | SD_EXACT, NULL, err);
    if (!incident)
        return false;
    SD_SCOPED sd_rows roots = {0};
    choose_requests(&incident->spans, excerpt, from_ns, &roots);
    excerpt->requests = roots.count;
    return !roots.count || write_requests(&incident->spans, &roots, folder, err);
}
