/* Records system calls with strace, which needs no root for one's own command. */
#include "io/system/process.h"
#include "io/system/waiting.h"
#include "record/tracers.h"
#include <signal.h>

#define PATIENCE (30 * SD_SECOND)

struct strace {
    struct sd_process tool;
    char *log;
};

static bool prepare(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct strace *self = state;
    if (!sd_is_installed("strace"))
        return sd_fail(err, "it is not installed");
    if (!capture->command && !capture->pids.count)
        return sd_fail(err, "it needs --pid or a command");
    if (capture->snapshot)
        return sd_fail(err, "it has no ring in memory for --snapshot");
    if (capture->level != SD_DETAIL_SYSCALLS)
        return sd_fail(err, "it sees only system calls, so --level sched leaves nothing");
    self->log = sd_format("%s/strace.log", capture->workshop);
    return true;
}

static bool await_attachment(struct strace *self, pid_t pid, struct sd_error *err)
{
    int64_t deadline_ns = sd_monotonic_ns() + PATIENCE;
    /* A strace that is installed as a wrapper attaches from a child, so any tracer counts. */
    for (struct sd_proc_thread task; sd_read_task(pid, pid, &task) && task.tracer <= 0;) {
        if (!sd_process_runs(&self->tool) || sd_monotonic_ns() > deadline_ns)
            return sd_tool_failed("strace", self->log, err);
        sd_pause(-1, 5 * SD_MS);
    }
    return true;
}

static bool start(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct strace *self = state;
    SD_SCOPED_BY(sd_notes_free) sd_words words = {0};
    /* -s 0 keeps the data that is read and written out of the archive. */
    sd_add_words(&words, "strace -f -ttt -T -q -s 0 -o");
    sd_add_word(&words, "%s/strace.txt", capture->folder);
    SD_EACH (pid, capture->pids)
        sd_add_word(&words, "-p%d", *pid);
    bool started = sd_start_tool(&self->tool, &words, self->log, -1, err);
    SD_EACH (pid, capture->pids)
        started = started && await_attachment(self, *pid, err);
    return started;
}

static bool tick(struct sd_capture *capture, void *state, struct sd_error *err)
{
    (void)capture;
    struct strace *self = state;
    return sd_process_runs(&self->tool) || self->tool.status == 0 ||
           sd_tool_failed("strace", self->log, err);
}

static bool stop(struct sd_capture *capture, void *state, struct sd_error *err)
{
    (void)capture;
    (void)err;
    struct strace *self = state;
    sd_process_end(&self->tool, SIGINT, PATIENCE);
    return true;
}

static void release(void *state)
{
    struct strace *self = state;
    sd_process_end(&self->tool, SIGINT, PATIENCE);
    free(self->log);
}

const struct sd_collector sd_strace_collector = {
    .name = "strace",
    .state_size = sizeof(struct strace),
    .prepare = prepare,
    .start = start,
    .tick = tick,
    .stop = stop,
    .release = release,
};
