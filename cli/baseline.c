/* spandiff baseline: keep what a later comparison needs of today's traces. */
#include "formats/stored/baseline.h"
#include "cli/inputs.h"
#include "core/base/text.h"
#include "core/compare/filter.h"
#include "core/compare/type_sample.h"
#include "formats/stored/own_files.h"

static const struct sd_flag options[] = {
    {"output", "FILE", "write to this file, or - for standard output", 'o'},
    {"filter", "TERMS", "only requests that fit: PATTERN service:S KEY=VALUE error after:TIME", 0},
    {"most", "N", "keep at most this many requests, rare types whole (default 20,000; 0 for all)",
     SD_ROWS_IN(most_requests), .initial = "20000"},
    {0},
};

static bool save(const struct sd_incident *incident, const sd_rows *roots, const char *path,
                 struct sd_error *err)
{
    struct sd_atomic_file file;
    if (!roots->count)
        return sd_fail(err, "there is no request to keep");
    if (!sd_atomic_open(&file, path, &sd_baseline_file, err))
        return false;
    sd_write_baseline(file.out, incident, roots);
    if (!sd_atomic_commit(&file, err))
        return false;
    sd_print(stderr, "Kept %s of %s request%s.\n", sd_count(roots->count).text,
             sd_count(incident->spans.requests.count).text,
             sd_plural(incident->spans.requests.count));
    return true;
}

static enum sd_exit run_baseline(struct sd_arguments *arguments, struct sd_error *err)
{
    const char *path = sd_setting(&arguments->settings, "output");
    const char *terms = sd_setting(&arguments->settings, "filter");
    size_t most = arguments->options.most_requests;
    if (!path)
        return sd_exit_of(sd_fail(err, "say where to write it: -o FILE"));
    if (!sd_atomic_check(path, &sd_baseline_file, err))
        return SD_EXIT_ERROR;
    SD_OWNED(sd_incident) *incident = sd_open_incident(arguments, SD_SPANS | SD_ATTRIBUTES, err);
    SD_SCOPED sd_rows roots = {0};
    bool ok = incident && sd_filter_roots(terms, &incident->spans, &roots, err);
    if (ok && most < SIZE_MAX)
        sd_sample_by_type(&incident->spans, &roots, most);
    return sd_exit_of(ok && save(incident, &roots, path, err));
}

const struct sd_command sd_baseline_command = {
    .name = "baseline",
    .operands = "IN...",
    .summary = "Save a compact baseline, which diff and why take as A",
    .examples = "spandiff baseline release-1.4/ -o good.baseline\n"
                "spandiff why good.baseline today/ --fail-over 10\n",
    .reads = true,
    .flags = {options},
    .run = run_baseline,
};
