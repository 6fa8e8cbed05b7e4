/* Records in an LTTng session of our own. Every command names that session. */
#include "io/system/process.h"
#include "io/system/waiting.h"
#include "record/tracers.h"
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SUB_BUFFERS 8
#define DAEMON_PATIENCE (60 * SD_SECOND)

/* Of the state dump only the threads: the rest lists every open file and address on the machine. */
#define KERNEL_EVENTS                                                               \
    "sched_switch,sched_waking,sched_wakeup,sched_wakeup_new,sched_process_fork,"   \
    "sched_process_exec,sched_process_exit,irq_handler_entry,irq_handler_exit,"     \
    "irq_softirq_entry,irq_softirq_exit,timer_hrtimer_expire_entry,"                \
    "timer_hrtimer_expire_exit,x86_irq_vectors_*,block_rq_issue,block_rq_complete," \
    "net_dev_queue,net_if_receive_skb,lttng_statedump_process_state,"               \
    "lttng_statedump_process_pid_ns,mm_vmscan_direct_reclaim_*,mm_vmscan_memcg_reclaim_*"
#define SPAN_EVENTS "jaeger_ust:*,opentelemetry:*"

struct lttng {
    char *session;
    unsigned guard;
};

/* Runs the words of `format`, and then `last`, which may hold spaces or be NULL. */
SD_PRINTF(3, 4) static bool lttng(struct sd_error *err, const char *last, const char *format, ...)
{
    SD_SCOPED char *line = SD_FORMATTED(format);
    SD_SCOPED_BY(sd_notes_free) sd_words words = {0};
    sd_add_words(&words, "lttng --no-sessiond");
    sd_add_words(&words, line);
    if (last)
        sd_add_word(&words, "%s", last);
    return sd_run_tool(&words, NULL, err);
}

static bool daemon_answers(void)
{
    struct sd_error ignored = {0};
    return lttng(&ignored, NULL, "list");
}

/* Someone may have begun a session in the daemon that we started. It is theirs then. */
static void stop_idle_daemon(const char *number)
{
    struct sd_error ignored = {0};
    SD_SCOPED_BY(sd_notes_free) sd_words words = {0};
    SD_SCOPED sd_buffer sessions = {0};
    sd_add_words(&words, "lttng --no-sessiond --mi xml list");
    sd_run_tool(&words, &sessions, &ignored);
    pid_t pid = atoi(number);
    if (!strstr(sd_buffer_text(&sessions), "<session>") && kill(pid, SIGTERM) == 0) {
        int64_t deadline_ns = sd_monotonic_ns() + DAEMON_PATIENCE;
        while (waitpid(pid, NULL, WNOHANG) == 0 && sd_monotonic_ns() < deadline_ns)
            sd_pause(-1, 10 * SD_MS);
    }
}

/* The daemon serves all of this program's recordings, and is stopped by sd_guard_finish. */
static bool start_daemon(const struct sd_capture *capture, struct sd_error *err)
{
    if (geteuid() != 0)
        return sd_fail(err, "no session daemon answers, and starting one needs root");
    struct sd_process daemon = {0};
    SD_SCOPED_BY(sd_notes_free) sd_words words = {0};
    sd_add_words(&words, "lttng-sessiond");
    SD_SCOPED char *log = sd_format("%s/lttng-sessiond.log", capture->workshop);
    bool started = sd_start_tool(&daemon, &words, log, -1, err);
    int64_t deadline_ns = sd_monotonic_ns() + DAEMON_PATIENCE;
    while (started && !daemon_answers()) {
        if (!sd_process_runs(&daemon) || sd_monotonic_ns() > deadline_ns)
            started = sd_tool_failed("lttng-sessiond", log, err);
        sd_pause(-1, SD_TICK);
    }
    if (started) {
        unsigned guard;
        SD_SCOPED char *pid = sd_format("%d", daemon.pid);
        sd_guard_drop(&daemon.guard);
        started = sd_guard(stop_idle_daemon, pid, &guard, err);
    }
    if (!started)
        sd_process_end(&daemon, SIGTERM, DAEMON_PATIENCE);
    return started;
}

static void destroy_session(const char *session)
{
    struct sd_error ignored = {0};
    lttng(&ignored, NULL, "destroy %s", session);
}

static bool create_session(const struct sd_capture *capture, const char *session,
                           struct sd_error *err)
{
    SD_SCOPED char *folder = realpath(capture->folder, NULL);
    SD_SCOPED_BY(sd_notes_free) sd_words words = {0};
    /* `create` makes its session the current one of the user's own lttng commands, in a file in
     * this folder. */
    sd_add_word(&words, "env");
    sd_add_word(&words, "LTTNG_HOME=%s", capture->workshop);
    sd_add_words(&words, "lttng --no-sessiond create");
    sd_add_word(&words, "%s", session);
    sd_add_word(&words, "--output=%s/lttng", folder ? folder : capture->folder);
    if (capture->snapshot)
        sd_add_word(&words, "--snapshot");
    return sd_run_tool(&words, NULL, err);
}

static void add_span_events(struct sd_capture *capture, const char *session)
{
    struct sd_error err = {0};
    if (!lttng(&err, NULL,
               "enable-channel -s %s --userspace --subbuf-size %" PRIu64 " --num-subbuf 2 spans",
               session, capture->buffer_bytes / SUB_BUFFERS) ||
        !lttng(&err, NULL, "add-context -s %s --userspace -c spans -t vpid -t vtid -t procname",
               session) ||
        !lttng(&err, SPAN_EVENTS, "enable-event -s %s --userspace -c spans", session))
        sd_note(&capture->warnings, "spans are not taken from LTTng-UST: %s", err.cause);
}

static bool prepare(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct lttng *self = state;
    if (!sd_is_installed("lttng"))
        return sd_fail(err, "it is not installed");
    if (!daemon_answers() && !start_daemon(capture, err))
        return false;
    self->session = sd_tracing_name();
    if (!sd_guard(destroy_session, self->session, &self->guard, err) ||
        !create_session(capture, self->session, err) ||
        !lttng(err, NULL,
               "enable-channel -s %s --kernel --subbuf-size %" PRIu64 " --num-subbuf %d kernel",
               self->session, capture->buffer_bytes / SUB_BUFFERS, SUB_BUFFERS) ||
        !lttng(err, KERNEL_EVENTS, "enable-event -s %s --kernel -c kernel", self->session))
        return false;
    if (!capture->kernel_only)
        add_span_events(capture, self->session);
    return true;
}

static bool add_syscalls(const struct sd_capture *capture, const char *session,
                         struct sd_error *err)
{
    SD_SCOPED char *filter = sd_syscall_filter(capture, "$ctx.tid");
    static const char *const events[] = {"--syscall --all", "x86_exceptions_page_fault_user"};
    bool done = true;
    for (size_t i = 0; done && i < SD_LENGTH(events); i++)
        done = lttng(err, filter, "enable-event -s %s --kernel -c kernel %s%s", session, events[i],
                     filter ? " --filter" : "");
    return done;
}

static bool start(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct lttng *self = state;
    return (capture->level != SD_DETAIL_SYSCALLS || add_syscalls(capture, self->session, err)) &&
           lttng(err, NULL, "start %s", self->session);
}

static bool stop(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct lttng *self = state;
    return lttng(err, NULL, "stop %s", self->session) &&
           (!capture->snapshot || lttng(err, NULL, "snapshot record -s %s", self->session));
}

static uint64_t count_discarded(const char *session)
{
    static const char tag[] = "<discarded_events>";
    struct sd_error ignored = {0};
    SD_SCOPED_BY(sd_notes_free) sd_words words = {0};
    SD_SCOPED sd_buffer channels = {0};
    sd_add_words(&words, "lttng --no-sessiond --mi xml list");
    sd_add_word(&words, "%s", session);
    sd_run_tool(&words, &channels, &ignored);
    uint64_t total = 0;
    for (char *at = sd_buffer_text(&channels); (at = strstr(at, tag));)
        total += strtoull(at + strlen(tag), &at, 10);
    return total;
}

static bool finish(struct sd_capture *capture, void *state, struct sd_error *err)
{
    struct lttng *self = state;
    capture->lost_events = count_discarded(self->session);
    if (!lttng(err, NULL, "destroy %s", self->session))
        return false;
    sd_guard_drop(&self->guard);
    return true;
}

static void release(void *state)
{
    struct lttng *self = state;
    sd_guard_undo(&self->guard);
    free(self->session);
}

const struct sd_collector sd_lttng_collector = {
    .name = "lttng",
    .state_size = sizeof(struct lttng),
    .prepare = prepare,
    .start = start,
    .stop = stop,
    .finish = finish,
    .release = release,
};
