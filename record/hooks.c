/* Runs the command with libspandiff-preload.so, which logs its allocations and locks. */
#include "record/collector.h"
#include "record/hook_library.h"
#include "record/hook_seal.h"
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPARSEST_SAMPLE 1000000000

static const struct sd_flag options[] = {
    {"heap", NULL, "log the command's allocations, for spandiff heap", 0},
    {"sample", "N", "with --heap: log one allocation in N, and every large one", 0},
    {"locks", NULL, "log the command's locks, for spandiff locks", 0},
    {0},
};

struct hooks {
    char *folder;
};

/* LD_PRELOAD has no way to quote a space or a colon, so such a path goes through a link. */
static bool preload(struct sd_capture *capture, struct sd_error *err)
{
    SD_SCOPED char *library = sd_preload_library(err);
    if (!library)
        return false;
    SD_SCOPED char *link = sd_format("%s/%s", capture->workshop, basename(library));
    const char *path = strpbrk(library, " :") && symlink(library, link) == 0 ? link : library;
    const char *others = getenv("LD_PRELOAD");
    if (strpbrk(path, " :"))
        return sd_fail(err, "%s cannot be preloaded: its path has a space or a colon", library);
    sd_note(&capture->environment, "LD_PRELOAD=%s%s%s", path, others ? ":" : "",
            others ? others : "");
    return true;
}

static bool prepare(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct hooks *self = state;
    bool heap = sd_setting(capture->settings, "heap");
    int64_t one_in = 1;
    if (!heap && sd_setting(capture->settings, "sample"))
        return sd_fail(err, "--sample goes with --heap");
    if (!capture->command)
        return sd_fail(err, "--heap and --locks need a program to run: put it after --");
    if (capture->snapshot)
        return sd_fail(err, "--heap and --locks need the whole run, not a --snapshot");
    if (!sd_setting_integer(capture->settings, "sample", 1, SPARSEST_SAMPLE, &one_in, err))
        return false;
    /* Another user's command may pass through the workshop to this folder, and to no other. */
    self->folder =
        sd_format("%s/hooks", capture->user.is_another ? capture->workshop : capture->folder);
    if (mkdir(self->folder, 0700) != 0 ||
        (capture->user.is_another && chmod(capture->workshop, 0711) != 0))
        return sd_fail(err, "cannot make %s: %s", self->folder, strerror(errno));
    sd_give_file(self->folder, capture->user);
    SD_SCOPED char *absolute = realpath(self->folder, NULL);
    sd_note(&capture->environment, "SPANDIFF_HOOKS_FOLDER=%s", absolute ? absolute : self->folder);
    if (heap)
        sd_note(&capture->environment, "SPANDIFF_HOOKS_HEAP=%" PRId64, one_in);
    if (sd_setting(capture->settings, "locks"))
        sd_note(&capture->environment, "SPANDIFF_HOOKS_LOCKS=1");
    return preload(capture, err);
}

static int is_log(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_type != DT_LNK;
}

static bool take_back(const struct sd_capture *capture, struct hooks *self, struct sd_error *err)
{
    SD_SCOPED char *lent = self->folder;
    self->folder = sd_format("%s/hooks", capture->folder);
    return (chown(lent, geteuid(), getegid()) == 0 && chmod(lent, 0700) == 0 &&
            rename(lent, self->folder) == 0) ||
           sd_fail(err, "cannot move %s: %s", lent, strerror(errno));
}

static bool finish(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct hooks *self = state;
    if (capture->user.is_another && !take_back(capture, self, err))
        return false;
    struct dirent **entries = NULL;
    int count = scandir(self->folder, &entries, is_log, alphasort);
    int64_t end_ns = sd_realtime_ns();
    bool ok = true;
    for (int i = 0; i < count; i++) {
        SD_SCOPED char *path = sd_format("%s/%s", self->folder, entries[i]->d_name);
        ok = ok && sd_seal_hook_log(path, path, end_ns, &capture->warnings, err);
        free(entries[i]);
    }
    free(entries);
    if (count <= 0)
        sd_note(&capture->warnings,
                "%s logged no allocations or locks: a static or set-user-id program cannot",
                capture->command[0]);
    return ok;
}

static void release(void *state)
{
    free(((struct hooks *)state)->folder);
}

const struct sd_collector sd_hooks_collector = {
    .name = "the preloaded library",
    .options = options,
    .replaces_tracer = true,
    .state_size = sizeof(struct hooks),
    .prepare = prepare,
    .finish = finish,
    .release = release,
};
