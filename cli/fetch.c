#include "cli/inputs.h"
#include "core/base/text.h"
#include "formats/spans/otlp_write.h"
#include "formats/stored/own_files.h"
#include <unistd.h>

static const struct sd_flag options[] = {
    {"output", "FILE", "write to this file, or - for standard output", 'o'},
    {"split-at", "TIME", "fetch a sample from each side of this time", 0},
    {0},
};

static bool save(const struct sd_spans *spans, const char *path, struct sd_error *err)
{
    struct sd_atomic_file file;
    if (!sd_atomic_open(&file, path, &sd_fetched_file, err))
        return false;
    int64_t shift_ns = sd_write_otlp(file.out, spans);
    if (!sd_atomic_commit(&file, err))
        return false;
    if (shift_ns)
        sd_print(stderr, "All times were moved %s later: in OTLP they must be above 0.\n",
                 sd_duration((double)shift_ns).text);
    sd_print(stderr, "Wrote %s request%s, %s span%s.\n", sd_count(spans->requests.count).text,
             sd_plural(spans->requests.count), sd_count(spans->count).text,
             sd_plural(spans->count));
    return true;
}

static enum sd_exit run(struct sd_arguments *arguments, struct sd_error *err)
{
    const char *path = sd_setting(&arguments->settings, "output");
    if (!path && isatty(STDOUT_FILENO))
        return sd_exit_of(sd_fail(err, "name the file to write with -o FILE"));
    if (sd_has_flag(arguments, "pushdown"))
        return sd_exit_of(sd_fail(err, "fetch saves spans, and --pushdown leaves them on the "
                                       "server; --sample says how many requests to save"));
    if (path && !sd_atomic_check(path, &sd_fetched_file, err))
        return SD_EXIT_ERROR;
    unsigned wanted = SD_SPANS | SD_ATTRIBUTES | SD_EXACT | SD_ORIGINALS;
    SD_OWNED(sd_incident) *incident = sd_open_incident(arguments, wanted, err);
    if (!incident)
        return SD_EXIT_ERROR;
    return sd_exit_of(save(&incident->spans, path ? path : "-", err));
}

const struct sd_command sd_fetch_command = {
    .name = "fetch",
    .operands = "IN...",
    .summary = "Save spans from a server, or convert those of files, as OTLP JSON",
    .examples =
        "spandiff fetch jaeger+http://localhost:16686 --service frontend --since -2h -o now.json\n"
        "spandiff fetch zipkin-export.json -o otlp.json\n",
    .reads = true,
    .flags = {options},
    .run = run,
};
