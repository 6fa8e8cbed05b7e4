#include "formats/load/load.h"
#include "core/base/secrets.h"
#include "core/kernel/kernel.h"
#include "core/trace/mask.h"
#include "formats/load/budget.h"
#include "formats/load/detect.h"
#include "formats/load/state.h"
#include "formats/times.h"
#include "io/http/url.h"
#include "io/system/progress.h"
#include <string.h>

const struct sd_flag sd_load_options[] = {
    {"input-format", "NAME", "read files as this format, rather than tell it from their content",
     0},
    {"root", "NAME", "make each span of this name, or pattern, the root of a request", 0},
    {"max-memory", "SIZE", "keep only a sample of whole requests rather than take more memory", 0},
    {"encoding", "NAME", "the encoding of text that is not UTF-8, such as latin1 or cp932", 0},
    {"date-order", "ORDER", "how files write a date such as 01/02/03: dmy, mdy or ymd", 0},
    {"start-date", "DATE", "the year or day on which a file starts, if its times lack one", 0},
    {"fix-skew", NULL, "move spans that clock skew put outside their callers", 0},
    {"infer", "WHAT",
     "with no spans, find requests in sockets, or take processes' runs (default auto)", 0},
    {"clock-offset", "[NAME=]TIME",
     "add this to kernel times to reach the spans' clock, for one host or input, or all"},
    {0},
};

void sd_load_warn(struct sd_load *load, const struct sd_source *source, const char *format, ...)
{
    SD_SCOPED char *text = SD_FORMATTED(format);
    sd_note(&load->incident->warnings, "%s: %s",
            source ? sd_source_name(source) : load->incident->name, text);
}

char *sd_load_display_name(const struct sd_load *load, const char *path)
{
    SD_EACH (folder, load->state->unpacked) {
        size_t length = strlen(folder->path);
        if (!strncmp(path, folder->path, length) && (!path[length] || path[length] == '/'))
            return sd_format("%s%s", folder->name, path + length);
    }
    return sd_url_shown(path);
}

const char *sd_load_find_file(const struct sd_load *load, const char *base_name)
{
    SD_EACH (path, load->state->other_files)
        if (!strcmp(basename(*path), base_name))
            return *path;
    return NULL;
}

void sd_load_finally(struct sd_load *load, bool (*finish)(struct sd_load *, struct sd_error *))
{
    if (!SD_FIND(known, load->state->finishers, *known == finish))
        SD_PUSH(load->state->finishers, finish);
}

static bool finish_kernel(struct sd_load *load, struct sd_error *err)
{
    static const char *const sources[] = {"auto", "sockets", "runs", NULL};
    int source = SD_FROM_EITHER;
    if (!sd_setting_choice(load->settings, "infer", sources, &source, err))
        return false;
    SD_SCOPED sd_clock_offsets offsets = {0};
    const char *given;
    for (size_t cursor = 0; (given = sd_setting_next(load->settings, "clock-offset", &cursor));) {
        const char *equals = strrchr(given, '='), *time = equals ? equals + 1 : given;
        struct sd_clock_offset offset = {equals ? sd_intern(given, (size_t)(equals - given)) : 0};
        if (!sd_parse_duration(time, strlen(time), &offset.ns))
            return sd_fail(err, "--clock-offset takes a time such as 1.5s or HOST=-20ms, not '%s'",
                           given);
        SD_PUSH(offsets, offset);
    }
    sd_kernel_finish(load->incident, &offsets, (enum sd_request_source)source);
    return true;
}

static void mask_secrets(struct sd_incident *incident)
{
    sd_mask_spans(&incident->spans);
    SD_EACH (warning, incident->warnings) { /* they may quote the input */
        char *masked = sd_masked_text(sd_chars_of(*warning));
        free(*warning);
        *warning = masked;
    }
}

static bool finish(struct sd_load *load, struct sd_error *err)
{
    struct sd_incident *incident = load->incident;
    if (!sd_load_pending(load, err) || !finish_kernel(load, err) ||
        !sd_link_within_budget(load, err))
        return false;
    const char *root = sd_setting(load->settings, "root");
    if (root && !sd_reroot(&incident->spans, root, &incident->repairs, err))
        return sd_fail_in(err, incident->name);
    sd_kernel_join(incident);
    if (sd_setting(load->settings, "fix-skew"))
        sd_fix_skew(&incident->spans, &incident->repairs);
    sd_find_skew(&incident->spans, &incident->repairs);
    sd_repairs_describe(&incident->repairs, incident->name, &incident->warnings);
    for (size_t i = 0; i < load->state->finishers.count; i++)
        if (!load->state->finishers.at[i](load, err))
            return false;
    if (!(load->wanted & SD_EXACT))
        mask_secrets(incident);
    return true;
}

static bool begin_load(struct sd_load *load, const char *name, struct sd_error *err)
{
    const char *format = sd_setting(load->settings, "input-format");
    load->incident = sd_incident_new(name);
    load->state = SD_NEW(struct sd_load_state, 1);
    return sd_set_budget(load, err) && sd_check_time_flags(load->settings, err) &&
           (!format || (load->state->forced = sd_reader_named(format, err)));
}

void sd_load_state_clear(struct sd_load_state *state)
{
    SD_FREE(state->copies);
    SD_FREE(state->pending);
    SD_FREE(state->unpacked);
    SD_FREE(state->other_files);
    SD_FREE(state->untimed);
    SD_FREE(state->finishers);
    sd_map_free(&state->visited);
    sd_map_free(&state->counted);
}

static struct sd_incident *end_load(struct sd_load *load, bool ok, struct sd_error *err)
{
    ok = ok && finish(load, err);
    sd_progress_end();
    sd_load_state_clear(load->state);
    free(load->state);
    sd_map_free(&load->request_logs);
    if (ok)
        return load->incident;
    sd_incident_free(load->incident);
    return NULL;
}

static char *name_of_input(const char *input)
{
    return strcmp(input, "-") ? sd_url_shown(input) : sd_strdup("standard input");
}

static char *heading_of(const char *const *inputs, size_t count)
{
    SD_SCOPED char *name = name_of_input(count ? inputs[0] : "");
    for (size_t length = strlen(name); length > 1 && name[length - 1] == '/';)
        name[--length] = 0;
    const char *brief = sd_is_url(name) || !*basename(name) ? name : basename(name);
    return count > 1 ? sd_format("%s and %zu more", brief, count - 1) : sd_strdup(brief);
}

/* A URL copied from a heading or a printed command must not send our word as its secret. */
static bool check_not_hidden(const char *input, struct sd_error *err)
{
    SD_SCOPED char *lacking = sd_url_hidden_parameter(input, false);
    return !lacking ||
           sd_fail(err, "put the real value of '%s' in the URL, in place of \"hidden\"", lacking);
}

static bool load_input(struct sd_load *load, const char *input, struct sd_error *err)
{
    SD_SCOPED char *name = name_of_input(input);
    size_t recognised = load->state->recognised, warned = load->incident->warnings.count;
    uint32_t skipped = load->incident->files_skipped;
    if (!check_not_hidden(input, err))
        return sd_fail_in(err, name);
    if (!sd_load_path(load, input, name, err))
        return false;
    if (load->state->recognised != recognised)
        return true;
    const sd_notes *warnings = &load->incident->warnings;
    unsigned others = load->state->unwanted;
    skipped = load->incident->files_skipped - skipped;
    sd_fail(err, "has no %s in its %u file%s%s%s%s%s", sd_content_text(load->wanted).text, skipped,
            skipped == 1 ? "" : "s", others ? ", only " : "",
            others ? sd_content_text(others).text : "", warnings->count > warned ? "; " : "",
            warnings->count > warned ? warnings->at[warned] : "");
    return sd_fail_in(err, name);
}

struct sd_incident *sd_load(const char *const *inputs, size_t count, unsigned wanted,
                            const sd_settings *settings, struct sd_error *err)
{
    struct sd_load load = {.settings = settings, .wanted = wanted};
    SD_SCOPED char *heading = heading_of(inputs, count);
    bool ok = begin_load(&load, heading, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = load_input(&load, inputs[i], err);
    return end_load(&load, ok, err);
}

struct sd_incident *sd_load_bytes(const void *bytes, size_t length, const char *name,
                                  unsigned wanted, const sd_settings *settings,
                                  struct sd_error *err)
{
    struct sd_load load = {.settings = settings, .wanted = wanted};
    struct sd_source *source = NULL;
    bool ok = begin_load(&load, name, err) &&
              (source = sd_source_memory(bytes, length, name, err)) &&
              sd_load_source(&load, source, true, err);
    return end_load(&load, ok, err);
}
