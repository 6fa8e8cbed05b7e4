#include "formats/logs/sink.h"
#include "core/base/text.h"
#include "io/system/scratch.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct spill_file {
    struct sd_spill spill;
    int descriptor;
    uint64_t length;
    bool unusable;
};

/* The file has no name once it is open, so it goes with the process, however that ends. */
static int open_nameless_file(void)
{
    SD_SCOPED char *path = sd_scratch_path(SD_UNREPORTED);
    int descriptor = path ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

static bool spill_write(struct sd_spill *self, const void *bytes, size_t length, uint64_t *place)
{
    struct spill_file *file = (struct spill_file *)self;
    if (!file->unusable && file->descriptor < 0)
        file->descriptor = open_nameless_file();
    file->unusable =
        file->unusable || file->descriptor < 0 ||
        pwrite(file->descriptor, bytes, length, (off_t)file->length) != (ssize_t)length;
    *place = file->length;
    file->length += length;
    return !file->unusable;
}

static void spill_read(struct sd_spill *self, uint64_t place, void *bytes, size_t length)
{
    const struct spill_file *file = (const struct spill_file *)self;
    ssize_t got = TEMP_FAILURE_RETRY(pread(file->descriptor, bytes, length, (off_t)place));
    if (got != (ssize_t)length)
        sd_out_of_memory(); /* the file stands in for memory, and there is no going on without it */
}

static void release_spill(void *object)
{
    struct spill_file *file = object;
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file);
}

static void release_logs(void *logs)
{
    sd_logs_free(logs);
}

static bool finish(struct sd_load *load, struct sd_error *err)
{
    struct sd_logs *logs = load->incident->logs;
    (void)err;
    sd_logs_finish(logs);
    load->incident->logged = (struct sd_range){logs->first_ns, logs->last_ns};
    if (logs->shapes.coarse)
        sd_note(&load->incident->warnings,
                "the logs have over %s kinds of message: %s records are grouped by their first "
                "words alone",
                sd_count(SD_MAX_SHAPES).text, sd_count(logs->shapes.coarse).text);
    return true;
}

struct sd_logs *sd_log_sink(struct sd_load *load, const char *file_name)
{
    struct sd_incident *incident = load->incident;
    if (!incident->logs) {
        struct spill_file *file = SD_NEW(struct spill_file, 1);
        *file = (struct spill_file){.spill = {spill_write, spill_read}, .descriptor = -1};
        incident->logs = sd_logs_new(&file->spill);
        sd_incident_own(incident, file, release_spill);
        sd_incident_own(incident, incident->logs, release_logs);
        sd_load_finally(load, finish);
    }
    sd_logs_begin_file(incident->logs, file_name);
    return incident->logs;
}

void sd_warn_of_cut_log(struct sd_load *load, const struct sd_source *source, uint64_t kept)
{
    sd_load_warn(load, source, "the file is cut short; kept the %s log record%s before that",
                 sd_count(kept).text, sd_plural(kept));
}
