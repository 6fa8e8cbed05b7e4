/* Two span files side by side. A compressed stream cannot be read in parts, and on two threads even
 * plain files go faster so, since nothing has to be joined and linking overlaps too. */
#include "core/base/parallel.h"
#include "formats/load/detect.h"
#include "formats/load/load.h"
#include "io/source/archive.h"
#include "io/system/progress.h"
#include <string.h>
#include <sys/stat.h>

struct pair {
    const char *const *inputs;
    unsigned wanted;
    const sd_settings *settings;
    struct sd_incident **incidents;
    struct sd_error errors[2];
};

/* Its size, if it is a file that only a standalone reader reads; else 0. */
static uint64_t spans_size(const struct pair *pair, const char *path, bool *plain)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode) || !strcmp(path, "-"))
        return 0;
    SD_OWNED(sd_source) *source = sd_source_open(path, path, SD_UNREPORTED);
    struct sd_load load = {.settings = pair->settings, .wanted = pair->wanted};
    struct sd_detection found = {0};
    *plain |= source && sd_source_is_plain(source, NULL);
    if (source && !sd_is_archive(source))
        found = sd_detect(&load, source, NULL);
    bool fits = found.count == 1 && found.fit >= SD_CERTAIN && found.readers[0]->standalone;
    return fits ? (uint64_t)status.st_size : 0;
}

static void load_one(void *context, size_t side)
{
    struct pair *pair = context;
    pair->incidents[side] =
        sd_load(&pair->inputs[side], 1, pair->wanted, pair->settings, &pair->errors[side]);
}

/* The sizes together, if they are worth reading at once; else 0. */
static uint64_t size_at_once(const struct pair *pair)
{
    if (sd_free_jobs() < 2 || sd_setting(pair->settings, "input-format"))
        return 0;
    bool plain = false;
    uint64_t a = spans_size(pair, pair->inputs[0], &plain);
    uint64_t b = a ? spans_size(pair, pair->inputs[1], &plain) : 0;
    double unevenness = (double)SD_MAX(a, b) / (double)SD_MIN(a, b);
    return b && (plain ? sd_free_jobs() == 2 && unevenness < 1.2 : unevenness < 3) ? a + b : 0;
}

bool sd_load_pair(const char *const inputs[2], unsigned wanted, const sd_settings *settings,
                  struct sd_incident *incidents[2], struct sd_error *err)
{
    struct pair pair = {inputs, wanted, settings, .incidents = incidents};
    uint64_t size = size_at_once(&pair);
    incidents[0] = incidents[1] = NULL;
    if (size) {
        sd_progress_begin("both inputs", size, "bytes");
        sd_progress_hold(true);
        sd_parallel(2, load_one, &pair);
        sd_progress_hold(false);
        sd_progress_end();
    }
    for (size_t side = 0; side < 2; side++) {
        if (!size)
            load_one(&pair, side);
        if (!incidents[side]) {
            *err = pair.errors[side];
            sd_incident_free(incidents[!side]);
            incidents[!side] = NULL;
            return false;
        }
    }
    return true;
}
