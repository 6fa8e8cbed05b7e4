#include "formats/stored/own_files.h"
#include "core/base/chars.h"
#include "formats/spans/otlp_write.h"
#include "formats/stored/baseline.h"
#include "formats/stored/saved.h"
#include "io/source/source.h"
#include <string.h>

static bool begins_with(const char *path, const char *mark)
{
    SD_OWNED(sd_source) *source = sd_source_open(path, path, SD_UNREPORTED);
    return source && !strncmp(sd_source_head(source, NULL), mark, strlen(mark));
}

static bool is_baseline(const char *path)
{
    return begins_with(path, SD_BASELINE_MARK);
}

static bool is_fetched(const char *path)
{
    return begins_with(path, SD_OTLP_OPENING);
}

const struct sd_file_kind sd_comparison_file = {.name = "a saved comparison",
                                                .may_replace = sd_is_saved_comparison};
const struct sd_file_kind sd_baseline_file = {.name = "a baseline", .may_replace = is_baseline};
const struct sd_file_kind sd_fetched_file = {.name = "a file that 'spandiff fetch' wrote",
                                             .may_replace = is_fetched};

bool sd_is_derived_copy(const char *head)
{
    struct sd_chars text = sd_chars_of(head);
    return SD_STARTS(text, SD_BASELINE_MARK) ||
           SD_STARTS(
               text,
               "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"tid\":0,\"name\":\"process_name\"");
}
