#include "record/archive.h"
#include "core/base/units.h"
#include "io/source/archive.h"
#include "io/system/atomic_file.h"
#include "io/system/guard.h"
#include "io/system/user.h"
#include "record/descriptor.h"
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns false to stop. */
typedef bool visitor(const FTSENT *entry, void *context);

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Visits each file, and each folder after what it holds. */
static bool walk(const char *folder, visitor *visit, void *context)
{
    char *roots[] = {(char *)folder, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, by_name);
    if (!tree)
        sd_out_of_memory();
    bool going = true;
    for (FTSENT *entry; going && (entry = fts_read(tree));)
        going = entry->fts_info == FTS_D || visit(entry, context);
    fts_close(tree);
    return going;
}

static bool add_size(const FTSENT *entry, void *total)
{
    if (entry->fts_info == FTS_F)
        *(uint64_t *)total += (uint64_t)entry->fts_statp->st_size;
    return true;
}

uint64_t sd_folder_bytes(const char *folder)
{
    uint64_t total = 0;
    walk(folder, add_size, &total);
    return total;
}

static bool remove_entry(const FTSENT *entry, void *context)
{
    (void)context;
    remove(entry->fts_path);
    return true;
}

void sd_remove_folder(const char *folder)
{
    walk(folder, remove_entry, NULL);
}

bool sd_copy_file(const char *from, const char *to, uint64_t room, struct sd_error *err)
{
    struct stat info;
    SD_CLOSING int in = open(from, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (in < 0 || fstat(in, &info) != 0)
        return sd_fail(err, "%s", strerror(errno));
    if ((uint64_t)info.st_size > room)
        return sd_fail(err, "its %s do not fit within --max-size",
                       sd_bytes((double)info.st_size).text);
    SD_CLOSING int out = open(to, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    ssize_t sent = out < 0 ? -1 : 1;
    for (off_t at = 0; sent > 0 && at < info.st_size;)
        sent = sendfile(out, in, &at, (size_t)(info.st_size - at));
    return sent >= 0 || sd_fail(err, "%s", strerror(errno));
}

static bool is_archive(const char *path)
{
    struct sd_error unreported;
    SD_OWNED(sd_source) *source = sd_source_open(path, path, &unreported);
    return source && sd_is_archive(source);
}

static const struct sd_file_kind recording_file = {"a recording", is_archive, .is_private = true};

static bool holds_data(const char *output)
{
    struct stat info;
    bool is_stream = strcmp(output, "-") == 0 || strcmp(output, "/dev/stdout") == 0;
    return !is_stream && stat(output, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0;
}

bool sd_check_output(const char *output, bool force, struct sd_error *err)
{
    return sd_atomic_check(output, &recording_file, err) &&
           (force || !holds_data(output) ||
            sd_fail(err, "%s is a recording already: choose another name, or add --force", output));
}

#ifdef HAVE_LIBARCHIVE
#include "io/system/library.h"
#include <archive.h>
#include <archive_entry.h>

#define FUNCTIONS(X)                         \
    X(archive_entry_free)                    \
    X(archive_entry_new)                     \
    X(archive_entry_set_filetype)            \
    X(archive_entry_set_mtime)               \
    X(archive_entry_set_pathname)            \
    X(archive_entry_set_perm)                \
    X(archive_entry_set_size)                \
    X(archive_errno)                         \
    X(archive_error_string)                  \
    X(archive_filter_bytes)                  \
    X(archive_write_add_filter_zstd)         \
    X(archive_write_close)                   \
    X(archive_write_data)                    \
    X(archive_write_free)                    \
    X(archive_write_header)                  \
    X(archive_write_new)                     \
    X(archive_write_open_FILE)               \
    X(archive_write_set_bytes_in_last_block) \
    X(archive_write_set_format_pax_restricted)
SD_LIBRARY(SD_LIBARCHIVE_FILE, FUNCTIONS);

struct packing {
    struct archive *archive;
    size_t prefix; /* of each path, which is left out */
    struct sd_error *err;
};

bool sd_can_pack(struct sd_error *err)
{
    return sd_library_load(&lib.library, "recording", err);
}

static bool cannot_write(const struct packing *packing)
{
    int cause = lib.archive_errno(packing->archive);
    return sd_fail(packing->err, "cannot write the archive: %s",
                   cause > 0 ? strerror(cause) : lib.archive_error_string(packing->archive));
}

static bool pack_content(const struct packing *packing, const char *path)
{
    char chunk[65536];
    SD_CLOSING int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = -1;
    while (fd >= 0 && (got = read(fd, chunk, sizeof chunk)) > 0)
        if (lib.archive_write_data(packing->archive, chunk, (size_t)got) < 0)
            return cannot_write(packing);
    return got == 0 || sd_fail(packing->err, "cannot read %s: %s", path, strerror(errno));
}

static bool pack_entry(const FTSENT *file, void *context)
{
    const struct packing *packing = context;
    if (file->fts_info == FTS_DNR || file->fts_info == FTS_NS || file->fts_info == FTS_ERR)
        return sd_fail(packing->err, "cannot read %s: %s", file->fts_path,
                       strerror(file->fts_errno));
    if (file->fts_info != FTS_F)
        return true;
    struct archive_entry *entry = lib.archive_entry_new();
    if (!entry)
        sd_out_of_memory();
    lib.archive_entry_set_pathname(entry, file->fts_path + packing->prefix);
    lib.archive_entry_set_filetype(entry, AE_IFREG);
    lib.archive_entry_set_perm(entry, 0600);
    lib.archive_entry_set_size(entry, file->fts_statp->st_size);
    lib.archive_entry_set_mtime(entry, file->fts_statp->st_mtime, 0);
    bool begun = lib.archive_write_header(packing->archive, entry) >= ARCHIVE_WARN;
    lib.archive_entry_free(entry);
    return begun ? pack_content(packing, file->fts_path) : cannot_write(packing);
}

static bool pack(const char *folder, FILE *out, uint64_t *bytes, struct sd_error *err)
{
    struct packing packing = {lib.archive_write_new(), strlen(folder) + 1, err};
    if (!packing.archive)
        sd_out_of_memory();
    lib.archive_write_set_format_pax_restricted(packing.archive);
    lib.archive_write_set_bytes_in_last_block(packing.archive, 1);
    bool done = (lib.archive_write_add_filter_zstd(packing.archive) >= ARCHIVE_WARN &&
                 lib.archive_write_open_FILE(packing.archive, out) == ARCHIVE_OK) ||
                cannot_write(&packing);
    done = done && walk(folder, pack_entry, &packing) &&
           (lib.archive_write_close(packing.archive) == ARCHIVE_OK || cannot_write(&packing));
    *bytes = (uint64_t)lib.archive_filter_bytes(packing.archive, -1);
    lib.archive_write_free(packing.archive);
    return done;
}

static void remove_file(const char *path)
{
    unlink(path);
}

bool sd_pack_folder(const char *folder, const char *output, uint64_t *bytes, struct sd_error *err)
{
    struct sd_atomic_file file;
    if (!sd_can_pack(err) || !sd_atomic_open(&file, output, &recording_file, err))
        return false;
    unsigned guard = 0;
    bool done = !file.temporary || sd_guard(remove_file, file.temporary, &guard, err);
    if (file.temporary)
        sd_give_file(file.temporary, sd_invoking_user());
    done = done && pack(folder, file.out, bytes, err);
    if (done)
        done = sd_atomic_commit(&file, err);
    else
        sd_atomic_abandon(&file);
    sd_guard_drop(&guard);
    return done;
}
#else
bool sd_can_pack(struct sd_error *err)
{
    return sd_fail(err, "recording needs libarchive, and this spandiff was built without it");
}

bool sd_pack_folder(const char *folder, const char *output, uint64_t *bytes, struct sd_error *err)
{
    (void)folder;
    (void)output;
    *bytes = 0;
    return sd_can_pack(err);
}
#endif
