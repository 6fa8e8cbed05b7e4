/* Records tracepoints with `perf record`, steered through its control channel (perf 5.9 on). */
#include "formats/perf/perf_file.h"
#include "io/system/process.h"
#include "io/system/waiting.h"
#include "record/archive.h"
#include "record/tracers.h"
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define PATIENCE (120 * SD_SECOND)

struct perf {
    struct sd_process tool;
    const char *tracefs;
    char *log;
    int control;
};

/* Whether the kernel lets us read raw tracepoints on every CPU. */
static bool is_allowed(void)
{
    SD_SCOPED char *paranoia = sd_read_small_file("/proc/sys/kernel/perf_event_paranoid");
    int level = paranoia ? atoi(paranoia) : 0; /* above 2, Debian and Ubuntu admit only root */
    return level < 0 || sd_has_capability(SD_CAP_SYS_ADMIN) ||
           (level <= 2 && sd_has_capability(SD_CAP_PERFMON));
}

static bool prepare(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct perf *self = state;
    self->control = -1;
    if (!sd_is_installed("perf"))
        return sd_fail(err, "it is not installed");
    self->log = sd_format("%s/perf.log", capture->workshop);
    self->tracefs = sd_find_tracefs(capture, err);
    return self->tracefs != NULL;
}

static bool kernel_has(const struct perf *self, const struct sd_tracepoint *point)
{
    SD_SCOPED char *path = sd_format("%s/events/%s/%s", self->tracefs, point->system, point->name);
    return eaccess(path, F_OK) == 0;
}

static void add_events(const struct sd_capture *capture, const struct perf *self, sd_words *words)
{
    SD_SCOPED char *filter = sd_syscall_filter(capture, "common_pid");
    for (const struct sd_tracepoint *point = sd_tracepoints; point->system; point++) {
        if (!sd_wants_tracepoint(capture, point) || !(point->required || kernel_has(self, point)))
            continue;
        sd_add_word(words, "--event=%s:%s", point->system, point->name);
        if (point->filter || (point->narrowed && filter))
            sd_add_word(words, "--filter=%s", point->filter ? point->filter : filter);
        /* Each write of perf's would make events for the next, and it would never rest. */
        if (point->narrowed)
            sd_add_word(words, "--exclude-perf");
    }
}

static bool failed(const struct perf *self, struct sd_error *err)
{
    sd_tool_failed("perf", self->log, err);
    if (!is_allowed()) {
        size_t length = strlen(err->cause);
        snprintf(err->cause + length, sizeof err->cause - length,
                 " (it needs root, or CAP_PERFMON with kernel.perf_event_paranoid at most 2)");
    }
    return false;
}

static bool tell(struct perf *self, const char *command, struct sd_error *err)
{
    char reply[16];
    send(self->control, command, strlen(command), MSG_NOSIGNAL);
    for (int64_t deadline_ns = sd_monotonic_ns() + PATIENCE; sd_monotonic_ns() < deadline_ns;)
        if (sd_pause(self->control, SD_TICK))
            return read(self->control, reply, sizeof reply) > 0 || failed(self, err);
    return sd_fail(err, "perf does not answer");
}

/* Without CAP_IPC_LOCK the kernel grants perf_event_mlock_kb for each CPU, and then RLIMIT_MEMLOCK.
 */
static uint64_t allowed_buffer_bytes(uint64_t wanted)
{
    SD_SCOPED char *grant = sd_read_small_file("/proc/sys/kernel/perf_event_mlock_kb");
    struct rlimit limit;
    if (!grant || sd_has_capability(SD_CAP_IPC_LOCK) || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 ||
        limit.rlim_cur == RLIM_INFINITY)
        return wanted;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t room = (strtoull(grant, NULL, 10) << 10) + limit.rlim_cur / (uint64_t)get_nprocs();
    while (wanted > page && wanted + page > room)
        wanted /= 2;
    return wanted;
}

static bool start(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct perf *self = state;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return sd_fail(err, "cannot run perf: %s", strerror(errno));
    self->control = ends[0];
    SD_SCOPED_BY(sd_notes_free) sd_words words = {0};
    sd_add_words(&words, "perf record --all-cpus --clockid=CLOCK_MONOTONIC --delay=-1 "
                         "--no-buildid --no-buildid-cache --no-bpf-event");
    sd_add_word(&words, "--control=fd:%d,%d", ends[1], ends[1]);
    sd_add_word(&words, "--mmap-pages=%" PRIu64 "K",
                allowed_buffer_bytes(capture->buffer_bytes) >> 10);
    sd_add_word(&words, "--output=%s/perf.data", capture->folder);
    /* It then ends by itself, however long we take to look. */
    sd_add_word(&words, "--max-size=%" PRIu64 "K", (capture->max_bytes >> 10) + 1);
    if (capture->snapshot)
        sd_add_word(&words, "--overwrite");
    add_events(capture, self, &words);
    bool started = sd_start_tool(&self->tool, &words, self->log, ends[1], err);
    close(ends[1]);
    return started && tell(self, "enable\n", err);
}

static bool tick(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct perf *self = state;
    return sd_process_runs(&self->tool) || sd_folder_bytes(capture->folder) >= capture->max_bytes ||
           failed(self, err);
}

static bool stop(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct perf *self = state;
    bool full = sd_folder_bytes(capture->folder) >= capture->max_bytes;
    bool stopped = full || !sd_process_runs(&self->tool) || tell(self, "disable\n", err);
    sd_process_end(&self->tool, SIGINT, PATIENCE);
    return stopped;
}

/* perf tells of losses only in its file. A file that cannot be read says so when it is opened. */
static bool finish(struct sd_capture *capture, void *state, struct sd_error *err)
{
    (void)state;
    (void)err;
    struct sd_error unreported = {0};
    SD_SCOPED char *path = sd_format("%s/perf.data", capture->folder);
    SD_OWNED(sd_source) *source =
        capture->snapshot ? NULL : sd_source_open(path, path, &unreported);
    struct sd_perf_file *file = source ? sd_perf_open(source, &unreported) : NULL;
    if (file) {
        struct sd_perf_cursor *cursor = sd_perf_cursor_new(file, INT64_MIN);
        for (struct sd_perf_record record; sd_perf_next(cursor, &record);)
            capture->lost_events += record.type == SD_PERF_LOST ? record.lost : 0;
        sd_perf_cursor_free(cursor);
        sd_perf_close(file);
    }
    return true;
}

static void release(void *state)
{
    struct perf *self = state;
    sd_process_end(&self->tool, SIGKILL, 0);
    if (self->control >= 0)
        close(self->control);
    free(self->log);
}

const struct sd_collector sd_perf_collector = {
    .name = "perf",
    .state_size = sizeof(struct perf),
    .prepare = prepare,
    .start = start,
    .tick = tick,
    .stop = stop,
    .finish = finish,
    .release = release,
};
