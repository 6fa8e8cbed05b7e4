/* Copies files that the service writes itself, such as spans or logs, into the archive. */
#include "cli/record/archive.h"
#include "cli/record/collector.h"
#include "core/base/units.h"
#include "formats/write/atomic_file.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct sd_option options[] = {
    {"include", "FILE",
     "put this file of spans or logs in the archive, as it is at the end; repeats", 0},
    {0},
};

static bool prepare(struct sd_capture *capture, void *state, struct sd_error *err)
{
    (void)state;
    size_t cursor = 0;
    for (const char *path; (path = sd_setting_next(capture->settings, "include", &cursor));) {
        sd_protect_input(path);
        struct stat info;
        bool exists = stat(path, &info) == 0;
        /* A command may have yet to write it. */
        if (exists ? !S_ISREG(info.st_mode) : !capture->command)
            return sd_fail(err, "--include %s: %s", path, exists ? "not a file" : strerror(errno));
    }
    return true;
}

static bool copy(const char *from, const char *to, uint64_t room, struct sd_error *err)
{
    struct stat info;
    int in = open(from, O_RDONLY | O_NONBLOCK | O_CLOEXEC), out = -1;
    bool done = (in >= 0 && fstat(in, &info) == 0) || sd_fail(err, "%s", strerror(errno));
    if (done && (uint64_t)info.st_size > room)
        done = sd_fail(err, "its %s do not fit within --max-size",
                       sd_bytes((double)info.st_size).text);
    if (done) {
        out = open(to, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        ssize_t sent = out < 0 ? -1 : 1;
        for (off_t at = 0; sent > 0 && at < info.st_size;)
            sent = sendfile(out, in, &at, (size_t)(info.st_size - at));
        done = sent >= 0 || sd_fail(err, "%s", strerror(errno));
    }
    if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    return done;
}

static bool finish(struct sd_capture *capture, void *state, struct sd_error *err)
{
    (void)state;
    (void)err;
    size_t cursor = 0, number = 0;
    for (const char *path; (path = sd_setting_next(capture->settings, "include", &cursor));) {
        uint64_t used = sd_folder_bytes(capture->folder);
        char *target = sd_format("%s/%zu-%s", capture->folder, ++number, basename(path));
        struct sd_error fault = {0};
        if (!copy(path, target, capture->max_bytes - SD_MIN(used, capture->max_bytes), &fault))
            sd_note(&capture->warnings, "%s was left out: %s", path, fault.cause);
        free(target);
    }
    return true;
}

const struct sd_collector sd_include_collector = {
    .name = "include",
    .options = options,
    .prepare = prepare,
    .finish = finish,
};
