#include "io/source/archive.h"
#include "io/source/layer.h"
#include "io/system/scratch.h"
#include <string.h>

static bool has_magic(const struct sd_source *source, size_t offset, const char *magic)
{
    size_t length;
    const char *head = sd_source_head(source, &length);
    return length >= offset + strlen(magic) && !memcmp(head + offset, magic, strlen(magic));
}

static bool is_tar(const struct sd_source *source)
{
    size_t length;
    const char *head = sd_source_head(source, &length);
    return has_magic(source, 257, "ustar") && memchr(head, 0, SD_MIN(length, (size_t)512));
}

bool sd_is_archive(const struct sd_source *source)
{
    return is_tar(source) || has_magic(source, 0, "PK\3\4") || has_magic(source, 0, "PK\5\6") ||
           has_magic(source, 0, "7z\xbc\xaf\x27\x1c");
}

#ifdef HAVE_LIBARCHIVE
#include "io/source/libarchive.h"
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_MEMBER = 100, MOST_MEMBERS = 2000000, CHUNK_BYTES = 256 << 10 };

struct unpacking {
    struct sd_source *source;
    struct archive *archive;
    const char *folder;
    sd_notes *warnings;
    struct sd_error *err;
    bool input_ended, input_failed, cut;
    char input[CHUNK_BYTES], output[CHUNK_BYTES];
};

/* Over all archives, so that nesting them does not multiply the limit. */
static _Atomic uint64_t unpacked_bytes;

static la_ssize_t feed(struct archive *archive, void *context, const void **bytes)
{
    struct unpacking *u = context;
    size_t got;
    (void)archive;
    *bytes = u->input;
    u->input_failed = !sd_source_read(u->source, u->input, sizeof u->input, &got, u->err);
    u->input_ended = !got;
    return u->input_failed ? -1 : (la_ssize_t)got;
}

/* Always false; `cut` tells whether the archive merely ended early. */
static bool stop(struct unpacking *u)
{
    const char *why = lib.archive_error_string(u->archive);
    if (u->input_failed)
        return false;
    if (lib.archive_errno(u->archive) == ENOMEM || errno == ENOMEM)
        sd_out_of_memory();
    u->cut = u->input_ended || (why && strcasestr(why, "truncated"));
    return sd_fail_byte(u->err, (uint64_t)lib.archive_filter_bytes(u->archive, 0),
                        "the archive cannot be read (%s)", why ? why : "unknown cause");
}

/* Where a member goes, with its folders made; NULL if its name would leave ours. */
static char *place_of(const struct unpacking *u, const char *name)
{
    SD_SCOPED sd_buffer path = {0};
    sd_append_text(&path, u->folder);
    for (int depth = 0; *(name += strspn(name, "/\\")); depth++) {
        size_t length = strcspn(name, "/\\");
        if ((length == 2 && !strncmp(name, "..", 2)) || depth == DEEPEST_MEMBER)
            return NULL;
        if (depth)
            mkdir(sd_buffer_text(&path), 0700);
        if (length > 1 || *name != '.')
            sd_append_format(&path, "/%.*s", (int)length, name);
        name += length;
    }
    return sd_strdup(sd_buffer_text(&path));
}

static bool within_limits(struct unpacking *u, uint64_t more)
{
    uint64_t total = SD_MIN(more, SD_MAX_UNPACKED_BYTES + 1) + unpacked_bytes;
    return sd_check_unpacked(UINT64_MAX, total, u->err) && sd_scratch_has_room(more, u->err);
}

static bool write_member(struct unpacking *u, struct archive_entry *entry, const char *path)
{
    uint64_t stated = (uint64_t)SD_MAX(lib.archive_entry_size(entry), 0), written = 0;
    int fd = within_limits(u, stated) ? sd_scratch_create(path, u->err) : -1;
    bool ok = fd >= 0;
    for (la_ssize_t got; ok && (got = lib.archive_read_data(u->archive, u->output, CHUNK_BYTES));) {
        size_t size = got < 0 ? 0 : (size_t)got;
        written += size;
        ok = (got > 0 || stop(u)) && (written <= stated || within_limits(u, size)) &&
             sd_check_unpacked((uint64_t)lib.archive_filter_bytes(u->archive, -1), written,
                               u->err) &&
             sd_scratch_write(fd, u->output, size, u->err);
        unpacked_bytes += size;
    }
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool unpack_member(struct unpacking *u, struct archive_entry *entry)
{
    const char *name = lib.archive_entry_pathname(entry);
    name = name ? name : lib.archive_entry_pathname_utf8(entry);
    /* A link's content is in the archive under its other name, if it is there at all. */
    if (lib.archive_entry_filetype(entry) != AE_IFREG || lib.archive_entry_hardlink(entry))
        return true;
    SD_SCOPED char *path =
        name ? place_of(u, name)
             : sd_format("%s/unnamed-%d", u->folder, lib.archive_file_count(u->archive));
    if (!path) {
        sd_note(u->warnings,
                "%s: skipped the member %s, whose path leaves the archive or is over "
                "%d folders deep",
                sd_source_name(u->source), name, DEEPEST_MEMBER);
        return true;
    }
    if (!access(path, F_OK)) { /* archives were joined or added to, or a folder has the name */
        SD_SCOPED char *taken = path;
        path = sd_format("%s~%d", taken, lib.archive_file_count(u->archive));
    }
    return write_member(u, entry, path);
}

static bool unpack_members(struct unpacking *u)
{
    lib.archive_read_support_format_tar(u->archive);
    lib.archive_read_support_format_zip(u->archive);
    lib.archive_read_support_format_7zip(u->archive);
    if (errno == ENOMEM)
        sd_out_of_memory();
    int status;
    if (is_tar(u->source)) {
        lib.archive_read_set_options(u->archive, "tar:read_concatenated_archives");
        status = lib.archive_read_open(u->archive, u, NULL, feed, NULL);
    } else { /* the others have their index at the end */
        SD_SCOPED char *file = sd_source_file(u->source, u->err);
        if (!file)
            return false;
        status = lib.archive_read_open_filename(u->archive, file, CHUNK_BYTES);
    }
    for (struct archive_entry *entry; status >= ARCHIVE_WARN;) {
        status = lib.archive_read_next_header(u->archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (lib.archive_file_count(u->archive) > MOST_MEMBERS)
            return sd_fail(u->err, "has more than the limit of %d members", MOST_MEMBERS);
        if (status == ARCHIVE_RETRY)
            break;
        if (status >= ARCHIVE_WARN && !unpack_member(u, entry))
            return false;
    }
    return stop(u);
}

char *sd_unpack(struct sd_source *source, sd_notes *warnings, struct sd_error *err)
{
    if (!sd_library_load(&lib.library, "reading an archive", err))
        return NULL;
    char *folder = sd_scratch_path(err);
    if (!folder)
        return NULL;
    mkdir(folder, 0700);
    SD_SCOPED struct unpacking *u = SD_NEW(struct unpacking, 1);
    u->source = source;
    u->folder = folder;
    u->warnings = warnings;
    u->err = err;
    sd_guard_library(true);
    if (!(u->archive = lib.archive_read_new()))
        sd_out_of_memory();
    bool ok = unpack_members(u);
    if (u->cut || (ok && sd_source_cut(source)))
        sd_note(warnings, "%s: the archive is cut short; what precedes the cut was kept",
                sd_source_name(source));
    if (!ok && !u->cut) {
        free(folder);
        folder = NULL;
    }
    lib.archive_read_free(u->archive);
    sd_guard_library(false);
    return folder;
}
#else
char *sd_unpack(struct sd_source *source, sd_notes *warnings, struct sd_error *err)
{
    (void)source, (void)warnings;
    sd_fail(err, "reading an archive needs libarchive, which this build lacks: unpack it first");
    return NULL;
}
#endif
