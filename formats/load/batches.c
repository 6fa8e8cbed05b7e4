/* Reads the small span files of a folder on several threads. Each batch of neighbours goes into an
 * incident of its own, and those are joined in order, so the result does not depend on threads. */
#include "core/base/parallel.h"
#include "core/trace/sample.h"
#include "formats/load/state.h"

/* A larger file is split among the threads by its reader. */
#define SMALL_FILE_BYTES ((uint64_t)4 << 20)
#define BATCH_BYTES ((uint64_t)512 << 10)
enum { BATCH_FILES = 64, BATCHES_PER_JOB = 16 };

struct batch {
    const struct sd_listed_file *files;
    size_t count;
    struct sd_load load;
    struct sd_load_state state;
    sd_rows left; /* the files that need the real incident */
    struct sd_error error;
    bool failed;
};

static void read_batch(void *context, size_t index)
{
    struct batch *batch = (struct batch *)context + index;
    for (uint32_t i = 0; i < batch->count && !batch->failed; i++) {
        bool left = batch->files[i].size >= SMALL_FILE_BYTES;
        batch->failed =
            !left && !sd_load_standalone(&batch->load, &batch->files[i], &left, &batch->error);
        if (left)
            SD_PUSH(batch->left, i);
    }
}

/* Returns how many of the files it has. */
static size_t begin_batch(struct batch *batch, const struct sd_load *load,
                          const struct sd_listed_file *files, size_t count)
{
    *batch = (struct batch){.files = files, .load = *load, .state.forced = load->state->forced};
    batch->load.state = &batch->state;
    batch->load.incident = sd_incident_new(load->incident->name);
    batch->load.incident->spans.sampling = load->incident->spans.sampling;
    for (uint64_t bytes = 0; batch->count < SD_MIN(count, BATCH_FILES) && bytes < BATCH_BYTES;)
        bytes += files[batch->count++].size;
    return batch->count;
}

static bool join_batch(struct sd_load *load, struct batch *batch, struct sd_error *err)
{
    struct sd_incident *incident = load->incident, *own = batch->load.incident;
    if ((uint64_t)incident->spans.count + own->spans.count > SD_MAX_SPANS)
        return sd_fail(err, SD_TOO_MANY_SPANS) || sd_fail_in(err, batch->files->name);
    sd_spans_take(&incident->spans, &own->spans);
    if (sd_sample_is_due(&incident->spans))
        sd_sample_trim(&incident->spans, NULL);
    SD_EACH (format, own->formats)
        sd_incident_add_format(incident, sd_text(*format));
    SD_EACH (warning, own->warnings)
        sd_note(&incident->warnings, "%s", *warning);
    SD_PUSH_ALL(load->state->other_files, batch->state.other_files);
    SD_PUSH_ALL(load->state->untimed, batch->state.untimed);
    incident->files_read += own->files_read;
    incident->files_skipped += own->files_skipped;
    load->state->recognised += batch->state.recognised;
    load->state->unwanted |= batch->state.unwanted;
    SD_EACH (i, batch->left)
        if (!sd_load_file(load, batch->files[*i].path, batch->files[*i].name, false, err))
            return false;
    if (batch->failed)
        *err = batch->error;
    return !batch->failed;
}

static void end_batch(struct batch *batch)
{
    sd_incident_free(batch->load.incident);
    sd_load_state_clear(&batch->state);
    SD_FREE(batch->left);
}

bool sd_load_files(struct sd_load *load, const struct sd_listed_file *files, size_t count,
                   struct sd_error *err)
{
    size_t most = (size_t)sd_jobs() * BATCHES_PER_JOB;
    SD_SCOPED struct batch *batches = SD_NEW(struct batch, most);
    bool ok = true;
    for (size_t next = 0; ok && next < count;) {
        size_t begun = 0;
        while (begun < most && next < count)
            next += begin_batch(&batches[begun++], load, files + next, count - next);
        sd_parallel(begun, read_batch, batches);
        for (size_t i = 0; i < begun; i++) {
            ok = ok && join_batch(load, &batches[i], err);
            end_batch(&batches[i]);
        }
    }
    return ok;
}
