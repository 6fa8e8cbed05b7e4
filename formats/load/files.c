#include "core/base/letters.h"
#include "core/base/text.h"
#include "formats/load/detect.h"
#include "formats/load/state.h"
#include "formats/stored/own_files.h"
#include "io/http/url.h"
#include "io/source/archive.h"
#include "io/system/atomic_file.h"
#include "io/system/progress.h"
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { DEEPEST_ARCHIVE = 8, LAST_TURN = 2 };

struct listing {
    SD_VEC(struct sd_listed_file) files;
    uint64_t bytes;
};

static const char *kept(const char *text)
{
    return sd_text(sd_intern_text(text));
}

static void put_off(struct sd_load *load, const struct sd_reader *reader, const char *path,
                    const char *name, bool doubtful)
{
    SD_PUSH(load->state->pending,
            (struct sd_pending){reader, kept(path), kept(name), load->named, doubtful});
}

static const struct sd_reader *claimant_of(const char *place)
{
    const struct sd_reader *const *reader = sd_readers;
    while (*reader && !((*reader)->claims && (*reader)->claims(place)))
        reader++;
    return *reader;
}

static const struct sd_reader *claim(struct sd_load *load, const char *place, const char *name)
{
    const struct sd_reader *reader = claimant_of(place);
    if (reader) {
        put_off(load, reader, place, name, false);
        load->state->recognised++;
    }
    return reader;
}

/* The folder that a file stands for, as trace/metadata does for its trace, or NULL. */
static const char *whole_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    SD_SCOPED char *folder = slash ? sd_strndup(path, (size_t)(slash - path)) : sd_strdup(".");
    const struct sd_reader *reader = claimant_of(folder);
    return reader && reader->is_part && reader->is_part(path) ? kept(folder) : NULL;
}

static bool first_visit(struct sd_load *load, const struct stat *status)
{
    return sd_map_is_new(&load->state->visited, status->st_dev, status->st_ino);
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strverscmp((*a)->d_name, (*b)->d_name);
}

static int is_content(const struct dirent *entry)
{
    static const char *const never[] = {".", "..", ".git", "__MACOSX", NULL};
    return !sd_is_one_of(entry->d_name, never) && strncmp(entry->d_name, "._", 2) != 0;
}

static char *joined(const char *folder, const char *name)
{
    return sd_format("%s%s%s", folder, sd_last_of(sd_chars_of(folder)) == '/' ? "" : "/", name);
}

/* The length of a path bounds the depth of this recursion. */
static bool list_folder(struct sd_load *load, const char *path, const char *name,
                        struct listing *listing, struct sd_error *err)
{
    const struct sd_reader *claimed = claim(load, path, name);
    bool ok = true;
    struct dirent **entries;
    int count = scandir(path, &entries, is_content, by_name);
    if (count < 0)
        return sd_fail(err, "cannot list: %s", strerror(errno)) || sd_fail_in(err, name);
    for (int i = 0; i < count; i++) {
        const char *base = entries[i]->d_name;
        struct sd_listed_file file = {joined(path, base), joined(name, base), 0};
        struct stat status;
        if (stat(file.path, &status) || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
            load->incident->files_skipped++;
        } else if (S_ISDIR(status.st_mode)) {
            if (ok && !(claimed && !strcmp(base, "index")) && first_visit(load, &status))
                ok = list_folder(load, file.path, file.name, listing, err);
        } else if (first_visit(load, &status)) {
            sd_protect_input(file.path);
            if (!claimed || (claimed->is_part && !claimed->is_part(file.path))) {
                file.size = (uint64_t)status.st_size;
                listing->bytes += file.size;
                SD_PUSH(listing->files, file);
                file = (struct sd_listed_file){0};
            }
        }
        free(file.path);
        free(file.name);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool sd_load_file(struct sd_load *load, const char *path, const char *name, bool named,
                  struct sd_error *err)
{
    struct sd_source *source = sd_source_open(path, name, err);
    return source && sd_load_source(load, source, named, err);
}

static bool load_folder(struct sd_load *load, const char *path, const char *name, bool unpacked,
                        struct sd_error *err)
{
    struct listing listing = {0};
    bool ok = list_folder(load, path, name, &listing, err), named = load->named;
    sd_progress_begin(name, listing.bytes, "bytes");
    /* An archive of one file stands for that file. */
    if (unpacked && named && listing.files.count == 1 && !load->state->pending.count)
        ok = ok && sd_load_file(load, listing.files.at->path, listing.files.at->name, true, err);
    else
        ok = ok && sd_load_files(load, listing.files.at, listing.files.count, err);
    SD_EACH (file, listing.files) {
        free(file->path);
        free(file->name);
    }
    SD_FREE(listing.files);
    return ok;
}

static bool load_archive(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct sd_load_state *state = load->state;
    const char *name = sd_source_name(source);
    if (state->archive_depth == DEEPEST_ARCHIVE)
        return sd_fail(err, "archives are nested more than %d deep", DEEPEST_ARCHIVE);
    SD_SCOPED char *folder = sd_unpack(source, &load->incident->warnings, err);
    if (!folder)
        return false;
    SD_PUSH(state->unpacked, (struct sd_named_path){kept(folder), kept(name)});
    state->archive_depth++;
    bool ok = load_folder(load, folder, name, true, err);
    state->archive_depth--;
    return ok;
}

static void warn_if_cut(struct sd_load *load, const struct sd_source *source)
{
    if (sd_source_cut(source))
        sd_load_warn(load, source, "%s; what precedes the cut was kept", sd_source_cut(source));
}

static bool decode(const struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    return sd_source_decode(source, sd_setting(load->settings, "encoding"), err);
}

/* In a folder, a file that only might be of a format may turn out not to be. */
static bool read_with(struct sd_load *load, const struct sd_reader *reader,
                      struct sd_source *source, bool doubtful, struct sd_error *err)
{
    struct sd_incident *incident = load->incident;
    uint32_t spans_before = incident->spans.count, skipped_before = incident->files_skipped;
    if (reader->read(load, source, err)) {
        warn_if_cut(load, source);
        if (sd_source_not_valid_in(source))
            sd_load_warn(load, source,
                         "some of its text is not %s; name its encoding, as in --encoding latin1",
                         sd_source_not_valid_in(source));
        if (incident->files_skipped == skipped_before) {
            sd_incident_add_format(incident, reader->name);
            incident->files_read++;
        }
        return true;
    }
    sd_fail_in(err, sd_source_name(source));
    if (!doubtful || incident->spans.count > spans_before)
        return false;
    SD_SCOPED char *why = sd_error_text(err);
    sd_note(&incident->warnings, "skipped %s", why);
    *err = (struct sd_error){0};
    sd_spans_discard_pending(&incident->spans);
    incident->files_skipped++;
    return true;
}

static bool load_detected(struct sd_load *load, struct sd_source *source, struct sd_detection found,
                          struct sd_error *err)
{
    struct sd_load_state *state = load->state;
    const char *path = sd_source_path(source);
    bool at_most_log = !found.count || (found.count == 1 && found.readers[0]->yields == SD_LOGS);
    if (at_most_log && !load->named && sd_is_untimed_access_log(load, source))
        SD_PUSH(state->untimed, kept(sd_source_name(source)));
    if (!found.count) {
        state->unwanted |= found.unwanted ? found.unwanted->yields : 0;
        load->incident->files_skipped++;
        if (path)
            SD_PUSH(state->other_files, kept(path));
        warn_if_cut(load, source);
        if (found.foreign && !load->named)
            sd_load_warn(load, source, "skipped, as it is %s", found.foreign);
        return !load->named || sd_fail_undetected(load, source, &found, err);
    }
    state->recognised++;
    if (at_most_log)
        sd_advise_on_log(load, source);
    bool doubtful = !load->named && found.fit < SD_LIKELY;
    if (found.count == 1 && (!found.readers[0]->turn || !path))
        return read_with(load, found.readers[0], source, doubtful, err);

    SD_SCOPED char *copy = path ? NULL : sd_source_file(source, err);
    if (!path && !copy)
        return false;
    warn_if_cut(load, source);
    for (size_t i = 0; i < found.count; i++)
        put_off(load, found.readers[i], path ? path : copy, sd_source_name(source), doubtful);
    return true;
}

static bool is_copy_in_folder(const struct sd_load *load, const struct sd_source *source)
{
    return !load->named && load->wanted & SD_SPANS && sd_source_path(source) &&
           sd_is_derived_copy(sd_source_head(source, NULL));
}

bool sd_load_source(struct sd_load *load, struct sd_source *source, bool named,
                    struct sd_error *err)
{
    SD_OWNED(sd_source) *owned = source;
    const char *name = sd_source_name(owned);
    load->named = named;
    if (is_copy_in_folder(load, source)) {
        SD_PUSH(load->state->copies,
                (struct sd_named_path){kept(sd_source_path(source)), kept(name)});
        load->state->recognised++;
        return true;
    }
    if (sd_is_archive(source))
        return load_archive(load, source, err) || sd_fail_in(err, name);
    return (decode(load, source, err) &&
            load_detected(load, source, sd_detect(load, source, load->state->forced), err)) ||
           sd_fail_in(err, name);
}

bool sd_load_standalone(struct sd_load *load, const struct sd_listed_file *file, bool *left,
                        struct sd_error *err)
{
    SD_OWNED(sd_source) *source = sd_source_open(file->path, file->name, err);
    struct sd_detection found = {0};
    if (!source)
        return false;
    load->named = false;
    *left = sd_is_archive(source) || is_copy_in_folder(load, source) ||
            sd_setting(load->settings, "encoding");
    if (!*left)
        found = sd_detect(load, source, load->state->forced);
    *left |= found.count > 1 || (found.count && !found.readers[0]->standalone);
    return *left || load_detected(load, source, found, err);
}

bool sd_load_path(struct sd_load *load, const char *path, const char *name, struct sd_error *err)
{
    struct stat status = {0};
    bool exists = strcmp(path, "-") != 0 && !stat(path, &status);
    load->named = true;
    if (!exists && sd_is_url(path) && claim(load, path, name))
        return true;
    const char *whole = S_ISREG(status.st_mode) ? whole_of(path) : NULL;
    if (whole)
        return sd_load_path(load, whole, whole, err);
    sd_protect_input(path);
    if (exists && !first_visit(load, &status)) {
        load->state->recognised++;
        return true;
    }
    if (S_ISDIR(status.st_mode))
        return load_folder(load, path, name, false, err);
    sd_progress_begin(name, (uint64_t)status.st_size, "bytes");
    return sd_load_file(load, path, name, true, err);
}

/* Reads all the places that share a reader with the one at `first`. */
static bool read_places(struct sd_load *load, size_t first, struct sd_error *err)
{
    struct sd_load_state *state = load->state;
    struct sd_pending leader = state->pending.at[first];
    SD_SCOPED sd_texts places = {0};
    size_t recognised = state->recognised;
    SD_EACH (place, state->pending)
        if (place->reader == leader.reader) {
            SD_PUSH(places, place->path);
            place->reader = NULL;
        }
    load->named = leader.named;
    sd_progress_begin(leader.name, 0, "bytes");
    bool ok = leader.reader->read_places(load, places.at, places.count, err) ||
              sd_fail_in(err, leader.name);
    if (state->recognised == recognised) { /* else they were files of other formats */
        sd_incident_add_format(load->incident, leader.reader->name);
        load->incident->files_read += (uint32_t)places.count;
    }
    return ok;
}

/* Whether the incident's requests come from traces, which a log of requests would repeat. */
static bool has_traces(const struct sd_incident *incident)
{
    SD_EACH (format, incident->formats) {
        const struct sd_reader *reader = sd_reader_named(sd_text(*format), SD_UNREPORTED);
        if (reader && reader->is_request_log)
            return false;
    }
    return incident->spans.count;
}

static bool read_put_off(struct sd_load *load, size_t index, struct sd_error *err)
{
    struct sd_pending pending = load->state->pending.at[index];
    load->state->pending.at[index].reader = NULL;
    if (pending.reader->is_request_log && has_traces(load->incident)) {
        if (pending.named && !(load->wanted & SD_ANY_TEXT))
            sd_note(&load->incident->warnings,
                    "%s: its requests were left out, so as not to count those of the traces twice",
                    pending.name);
        return true;
    }
    struct stat status = {0};
    stat(pending.path, &status);
    sd_progress_begin(pending.name, (uint64_t)status.st_size, "bytes");
    load->named = pending.named;
    SD_OWNED(sd_source) *source = sd_source_open(pending.path, pending.name, err);
    uint32_t files_before = load->incident->files_read;
    bool ok = source && decode(load, source, err) &&
              read_with(load, pending.reader, source, pending.doubtful, err);
    /* Several readers may share a file. */
    if (load->incident->files_read > files_before &&
        !sd_map_is_new(&load->state->counted, (uintptr_t)pending.path, 0))
        load->incident->files_read = files_before;
    return ok;
}

/* They stand for their source, and so are read only where that is absent. */
static bool load_copies(struct sd_load *load, struct sd_error *err)
{
    bool has_source = load->incident->spans.count;
    SD_EACH (copy, load->state->copies) {
        if (!has_source && !sd_load_file(load, copy->path, copy->name, true, err))
            return false;
        if (!has_source)
            continue;
        sd_note(&load->incident->warnings,
                "skipped %s, which spandiff made from other spans; name it to read it", copy->name);
        load->incident->files_skipped++;
        sd_release_input(copy->path); /* so that a baseline can be renewed in place */
    }
    return true;
}

/* Rotated logs may be from before the durations were added. Beside traces they are no loss. */
static void warn_of_untimed_logs(struct sd_load *load)
{
    const sd_texts *untimed = &load->state->untimed;
    if (untimed->count && load->incident->spans.count && !has_traces(load->incident))
        sd_note(&load->incident->warnings,
                "left out the requests of %s access log%s without durations, such as %s",
                sd_count(untimed->count).text, sd_plural(untimed->count), untimed->at[0]);
}

bool sd_load_pending(struct sd_load *load, struct sd_error *err)
{
    /* A download may add to the list as it goes. */
    for (int turn = 0; turn <= LAST_TURN; turn++) {
        for (size_t i = 0; i < load->state->pending.count; i++) {
            const struct sd_reader *reader = load->state->pending.at[i].reader;
            if (reader && reader->turn <= turn &&
                !(reader->read_places ? read_places : read_put_off)(load, i, err))
                return false;
        }
    }
    warn_of_untimed_logs(load);
    return load_copies(load, err);
}
