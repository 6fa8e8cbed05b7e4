#include "record/ftrace/instance.h"
#include "core/base/buffer.h"
#include "io/system/guard.h"
#include "io/system/waiting.h"
#include "record/descriptor.h"
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool sd_instance_set(const struct sd_ftrace_instance *instance, const char *file,
                     const char *format, ...)
{
    SD_SCOPED sd_buffer line = {0};
    SD_APPEND_FORMATTED(&line, format);
    sd_append_text(&line, "\n");
    SD_SCOPED char *path = sd_format("%s/%s", instance->path, file);
    /* Truncating set_event would clear it. */
    SD_CLOSING int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return fd >= 0 && write(fd, line.at, line.count) == (ssize_t)line.count;
}

bool sd_ftrace_refused(const char *what, struct sd_error *err)
{
    return sd_fail(err, "ftrace refused %s: %s", what, strerror(errno));
}

static void remove_folder(const char *path)
{
    sd_instance_set(&(struct sd_ftrace_instance){(char *)path}, "tracing_on", "0");
    /* It stays busy until a killed recorder's files are closed. */
    for (int tries = 0; tries < 50 && remove(path) < 0 && errno == EBUSY; tries++)
        sd_pause(-1, SD_TICK);
}

static bool configure(const struct sd_ftrace_instance *instance, uint64_t buffer_bytes,
                      struct sd_error *err)
{
    /* An instance inherits its options from the top level, where anyone may have changed them.
     * Only when overwriting does the kernel say where events were lost. */
    static const char *const options[] = {
        "overwrite",
        "record-tgid",
        "context-info",
        "irq-info",
        "markers",
        "noraw",
        "nohex",
        "nobin",
        "nolatency-format",
        "nostacktrace",
        "nouserstacktrace",
        "nofields",
    };
    if (!sd_instance_set(instance, "tracing_on", "0"))
        return sd_ftrace_refused("to pause", err);
    for (size_t i = 0; i < SD_LENGTH(options); i++) /* not every kernel has each */
        sd_instance_set(instance, "trace_options", "%s", options[i]);
    if (!sd_instance_set(instance, "trace_clock", "mono"))
        return sd_ftrace_refused("the monotonic clock", err);
    return sd_instance_set(instance, "buffer_size_kb", "%" PRIu64, buffer_bytes >> 10) ||
           sd_ftrace_refused("the buffer size", err);
}

bool sd_instance_make(struct sd_ftrace_instance *instance, const char *tracefs, const char *suffix,
                      uint64_t buffer_bytes, struct sd_error *err)
{
    SD_SCOPED char *name = sd_tracing_name();
    instance->path = sd_format("%s/instances/%s%s", tracefs, name, suffix);
    if (!sd_guard(remove_folder, instance->path, &instance->guard, err))
        return false;
    /* One that has our name already was left by a process that is gone. */
    if (mkdir(instance->path, 0700) == 0 || errno == EEXIST)
        return configure(instance, buffer_bytes, err);
    if (errno == EACCES || errno == EPERM)
        return sd_fail(err, "making an instance in %s needs root", tracefs);
    return sd_ftrace_refused("a new instance", err);
}

bool sd_instance_enable(const struct sd_ftrace_instance *instance,
                        const struct sd_tracepoint *point, struct sd_error *err)
{
    SD_SCOPED char *file = sd_format("events/%s/%s/filter", point->system, point->name);
    if (point->filter && !sd_instance_set(instance, file, "%s", point->filter))
        return true; /* it is optional, and would say too much */
    return sd_instance_set(instance, "set_event", "%s:%s", point->system, point->name) ||
           !point->required || sd_ftrace_refused(point->name, err);
}

uint64_t sd_instance_overwritten(const struct sd_ftrace_instance *instance)
{
    SD_SCOPED char *pattern = sd_format("%s/per_cpu/cpu*/stats", instance->path);
    glob_t found = {0};
    glob(pattern, GLOB_NOSORT, NULL, &found);
    uint64_t total = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        SD_SCOPED char *stats = sd_read_small_file("%s", found.gl_pathv[i]);
        int64_t overrun = sd_keyed_number(stats, "overrun:");
        total += (uint64_t)SD_MAX(overrun, 0);
    }
    globfree(&found);
    return total;
}

void sd_instance_remove(struct sd_ftrace_instance *instance)
{
    sd_guard_undo(&instance->guard);
    free(instance->path);
    instance->path = NULL;
}
