#include "record/session.h"
#include "io/system/guard.h"
#include "io/system/scratch.h"
#include "io/system/waiting.h"
#include "record/archive.h"
#include "record/pids.h"
#include "record/tracers.h"
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <time.h>

#define DEFAULT_BUFFER_BYTES ((uint64_t)8 << 20)
#define SMALLEST_BUFFER_BYTES ((uint64_t)32 << 10)
#define SURVEY_PERIOD (2 * SD_SECOND)

const struct sd_flag sd_session_options[] = {
    {"pid", "PID|NAME", "trace only this process or cgroup, and its descendants; repeats", 'p'},
    {"tracer", "NAME", "auto, bpf, lttng, ftrace, perf, strace (slows its target badly) or none",
     0},
    {"level", "LEVEL", "sched, or syscalls (the default) for system calls too", 0},
    {"max-size", "SIZE", "the most disk space to use (default: 1G)", 0},
    {"buffer-size", "SIZE", "the tracer's memory for each CPU (default: 8M)", 0},
    {"tracefs", "DIR", "where tracefs is mounted, if not in the usual place", 0},
    {0},
};

enum tracer { BPF, LTTNG, FTRACE, PERF, STRACE, NO_TRACER, AUTO };
static const char *const tracer_names[] = {"bpf",    "lttng", "ftrace", "perf",
                                           "strace", "none",  "auto",   NULL};
static const struct sd_collector *const tracers[] = {&sd_bpf_collector, &sd_lttng_collector,
                                                     &sd_ftrace_collector, &sd_perf_collector,
                                                     &sd_strace_collector};
static const char *const level_names[] = {"sched", "syscalls", NULL};

static bool read_pids(struct sd_capture *capture, struct sd_error *err)
{
    size_t cursor = 0;
    for (const char *list; (list = sd_setting_next(capture->settings, "pid", &cursor));) {
        struct sd_error refusal = {0};
        if (!sd_choose_processes(list, &capture->pids, &refusal))
            return sd_fail(err, "--pid: %s", refusal.cause);
    }
    return true;
}

/* Beside the output, since the temporary folder is often memory or a small file system. */
static char *workshop_template(const char *output, struct sd_error *err)
{
    struct stat info;
    bool exists = stat(output, &info) == 0;
    if (exists && S_ISDIR(info.st_mode)) {
        sd_fail(err, "%s is a folder: name the archive to write", output);
        return NULL;
    }
    if (strcmp(output, "-") == 0 || (exists && !S_ISREG(info.st_mode))) {
        SD_SCOPED char *scratch = sd_scratch_path(err);
        return scratch ? sd_format("%s-XXXXXX", scratch) : NULL;
    }
    SD_SCOPED char *copy = sd_strdup(output), *parent = realpath(dirname(copy), NULL);
    if (parent)
        return sd_format("%s/.spandiff-XXXXXX", parent);
    sd_fail(err, "cannot write %s: %s", output, strerror(errno));
    return NULL;
}

static bool make_folders(struct sd_session *session, const char *output, struct sd_error *err)
{
    struct sd_capture *capture = &session->capture;
    capture->workshop = workshop_template(output, err);
    if (!capture->workshop)
        return false;
    if (!mkdtemp(capture->workshop))
        return sd_fail(err, "cannot write %s: %s", output, strerror(errno));
    capture->folder = sd_format("%s/data", capture->workshop);
    return sd_guard(sd_remove_folder, capture->workshop, &session->guard, err) &&
           (mkdir(capture->folder, 0700) == 0 ||
            sd_fail(err, "cannot write %s: %s", output, strerror(errno)));
}

/* Recording ends at half of the cap. The rest is for what the buffers still hold, which as text
 * takes some three times the space, and for the archive. */
static bool divide_space(struct sd_session *session, uint64_t spent_bytes, struct sd_error *err)
{
    struct sd_capture *capture = &session->capture;
    uint64_t cap = SD_DEFAULT_MAX_SIZE, buffer = DEFAULT_BUFFER_BYTES;
    if (!sd_setting_size(capture->settings, "max-size", &cap, err) ||
        !sd_setting_size(capture->settings, "buffer-size", &buffer, err))
        return false;
    if (cap < SD_SMALLEST_MAX_SIZE)
        return sd_fail(err, "--max-size must be 1M or more");
    cap -= SD_MIN(cap, spent_bytes);
    struct statvfs disk;
    if (statvfs(capture->folder, &disk) == 0)
        cap = SD_MIN(cap, (uint64_t)disk.f_bavail * disk.f_frsize / 2);
    if (cap < SD_SMALLEST_MAX_SIZE)
        return sd_fail(err, "there is no room to record in: the disk or --max-size is used up");
    session->cap_bytes = cap;
    capture->max_bytes = cap / 2;

    uint64_t fitting = cap / 8 / (uint64_t)get_nprocs();
    for (capture->buffer_bytes = SMALLEST_BUFFER_BYTES;
         capture->buffer_bytes * 2 <= SD_MIN(buffer, fitting);)
        capture->buffer_bytes *= 2;
    if (buffer > fitting && sd_setting(capture->settings, "buffer-size"))
        sd_note(&capture->warnings, "each CPU's buffer was cut to %s, to keep within --max-size",
                sd_bytes((double)capture->buffer_bytes).text);
    return true;
}

static void release_last(struct sd_session *session)
{
    struct sd_running *running = &session->running.at[--session->running.count];
    if (running->collector->release)
        running->collector->release(running->state);
    free(running->state);
}

static bool add_collector(struct sd_session *session, const struct sd_collector *collector,
                          struct sd_error *err)
{
    void *state = sd_alloc(1, SD_MAX(collector->state_size, 1));
    SD_PUSH(session->running, (struct sd_running){.collector = collector, .state = state});
    if (!collector->prepare || collector->prepare(&session->capture, state, err))
        return true;
    release_last(session);
    return false;
}

static bool find_tracer(struct sd_session *session, bool optional, struct sd_error *err)
{
    sd_buffer *choice = &session->choice;
    for (enum tracer tracer = BPF; tracer <= PERF; tracer++) {
        struct sd_error refusal = {0};
        if (add_collector(session, tracers[tracer], &refusal)) {
            session->tracer = tracer_names[tracer];
            if (!choice->count)
                sd_append_text(choice, "the first choice");
            return true;
        }
        sd_append_format(choice, "%snot %s: %s", choice->count ? "; " : "", tracer_names[tracer],
                         refusal.cause);
    }
    if (!optional)
        return sd_fail(err,
                       "no kernel tracer can be used (%s). Without root, --tracer strace "
                       "records the system calls of your own command",
                       sd_buffer_text(choice));
    sd_note(&session->capture.warnings, "no kernel events were recorded: no tracer could be used");
    return true;
}

static bool add_tracer(struct sd_session *session, const struct sd_session_plan *plan,
                       struct sd_error *err)
{
    int tracer = AUTO;
    if (!sd_setting_choice(plan->settings, "tracer", tracer_names, &tracer, err))
        return false;
    for (int i = 0; plan->tracer && tracer_names[i]; i++)
        tracer = strcmp(plan->tracer, tracer_names[i]) == 0 ? i : tracer;
    SD_EACH (running, session->running) {
        if (tracer == AUTO && running->collector->replaces_tracer) {
            sd_append_format(&session->choice, "%s needs none", running->collector->name);
            return true;
        }
    }
    if (tracer == AUTO)
        return find_tracer(session, plan->tracer_optional, err);
    session->tracer = tracer_names[tracer];
    sd_append_text(&session->choice, "as asked");
    struct sd_error refusal = {0};
    return tracer == NO_TRACER || add_collector(session, tracers[tracer], &refusal) ||
           sd_fail(err, "cannot record with %s: %s", session->tracer, refusal.cause);
}

bool sd_session_open(struct sd_session *session, const struct sd_session_plan *plan,
                     struct sd_error *err)
{
    *session = (struct sd_session){
        .capture = {.settings = plan->settings,
                    .command = plan->command,
                    .user = plan->user,
                    .snapshot = plan->snapshot,
                    .kernel_only = plan->kernel_only,
                    .listener = plan->listener,
                    .wake = -1},
        .tracer = tracer_names[NO_TRACER],
    };
    int level = SD_DETAIL_SYSCALLS;
    if (!sd_can_pack(err) ||
        !sd_setting_choice(plan->settings, "level", level_names, &level, err) ||
        !read_pids(&session->capture, err) || !make_folders(session, plan->output, err) ||
        !divide_space(session, plan->spent_bytes, err))
        return false;
    session->capture.level = (enum sd_trace_detail)level;
    session->manifest.level = level_names[level];
    session->manifest.snapshot = plan->snapshot;
    if (plan->pids && !session->capture.pids.count)
        SD_PUSH_ALL(session->capture.pids, *plan->pids);
    for (size_t i = 0; plan->collectors && plan->collectors[i]; i++)
        if (!add_collector(session, plan->collectors[i], err))
            return false;
    size_t others = session->running.count;
    if (!add_tracer(session, plan, err))
        return false;
    sd_buffer_text(&session->choice);
    session->traces = session->running.count > others;
    if (session->traces && SD_LAST(session->running).collector != tracers[STRACE] &&
        !sd_sees_kernel_pids())
        sd_note(
            &session->capture.warnings,
            "recorded inside a pid namespace, whose thread ids are not the kernel's: system "
            "calls were not narrowed, and spans may not find their threads. Record on the host");
    return true;
}

static void survey(struct sd_session *session)
{
    int64_t began_ns = sd_monotonic_ns();
    SD_SCOPED sd_pids pids = {0};
    SD_PUSH_ALL(pids, session->capture.pids);
    SD_PUSH_ALL(pids, session->capture.peers);
    sd_manifest_survey(&session->manifest, &pids);
    /* However many processes there are, this takes at most a fiftieth of the time. */
    int64_t now_ns = sd_monotonic_ns();
    session->next_survey_ns = now_ns + SD_MAX(SURVEY_PERIOD, 50 * (now_ns - began_ns));
}

bool sd_session_start(struct sd_session *session, struct sd_error *err)
{
    SD_EACH (running, session->running) {
        const struct sd_collector *collector = running->collector;
        if (collector->start && !collector->start(&session->capture, running->state, err))
            return false;
    }
    survey(session);
    return true;
}

static void warn_of(struct sd_session *session, const char *consequence, const struct sd_error *err)
{
    SD_SCOPED char *text = sd_error_text(err);
    sd_note(&session->capture.warnings, "%s: %s", consequence, text);
}

bool sd_session_tick(struct sd_session *session)
{
    struct sd_capture *capture = &session->capture;
    capture->behind = false;
    SD_EACH (running, session->running) {
        struct sd_error err = {0};
        if (!running->stopped && running->collector->tick &&
            !running->collector->tick(capture, running->state, &err)) {
            warn_of(session, "the recording ended early", &err);
            return false;
        }
    }
    int64_t now_ns = sd_monotonic_ns();
    if (now_ns >= session->next_survey_ns)
        survey(session);
    if (now_ns - session->measured_ns < SD_TICK / 2)
        return true;
    session->measured_ns = now_ns;
    uint64_t bytes = sd_folder_bytes(capture->folder);
    uint64_t growth = bytes - SD_MIN(bytes, session->recorded_bytes);
    session->recorded_bytes = bytes;
    /* A fast tracer must not get past the cap before the next look and the stop that follows. */
    if (bytes < capture->max_bytes && bytes + 2 * growth < session->cap_bytes)
        return true;
    sd_note(&capture->warnings, "the recording ended early, to keep within %s of disk (--max-size)",
            sd_bytes((double)session->cap_bytes).text);
    return false;
}

static void stop(struct sd_session *session, struct sd_running *running)
{
    struct sd_error err = {0};
    if (!running->stopped && running->collector->stop &&
        !running->collector->stop(&session->capture, running->state, &err))
        warn_of(session, "the end of the recording may be missing", &err);
    running->stopped = true;
}

void sd_session_stop_tracer(struct sd_session *session)
{
    if (session->traces)
        stop(session, &SD_LAST(session->running));
}

void sd_session_stop(struct sd_session *session)
{
    sd_session_stop_tracer(session);
    SD_EACH (running, session->running)
        stop(session, running);
    survey(session);
}

bool sd_session_save(struct sd_session *session, const char *output, struct sd_error *err)
{
    struct sd_capture *capture = &session->capture;
    SD_EACH (running, session->running) {
        struct sd_error fault = {0};
        if (running->collector->finish &&
            !running->collector->finish(capture, running->state, &fault))
            warn_of(session, "part of the recording is missing", &fault);
    }
    if (capture->lost_events)
        sd_note(&capture->warnings,
                "%s fell behind, and %s event%s missing from the recording: raise --buffer-size, "
                "or record less with --pid or --level sched",
                session->tracer, sd_count(capture->lost_events).text,
                capture->lost_events == 1 ? " is" : "s are");
    SD_EACH (thread, capture->threads)
        if (thread->tid > 0 && thread->pid > 0 &&
            sd_map_get(&session->manifest.thread_rows, (uint64_t)thread->pid,
                       (uint64_t)thread->tid) == SD_NONE)
            SD_PUSH(session->manifest.threads,
                    (struct sd_noted_thread){{.tid = thread->tid,
                                              .pid = thread->pid,
                                              .inner_tid = thread->tid,
                                              .inner_pid = thread->pid}});
    session->manifest.tracer = session->tracer;
    if (!sd_manifest_write(&session->manifest, &capture->warnings, capture->folder, err))
        return false;
    session->recorded_bytes = sd_folder_bytes(capture->folder);
    return sd_pack_folder(capture->folder, output, &session->archive_bytes, err);
}

void sd_session_close(struct sd_session *session)
{
    while (session->running.count)
        release_last(session);
    sd_guard_undo(&session->guard);
    SD_FREE(session->running);
    SD_FREE(session->choice);
    sd_manifest_free(&session->manifest);
    free(session->capture.folder);
    free(session->capture.workshop);
    SD_FREE(session->capture.pids);
    SD_FREE(session->capture.peers);
    SD_FREE(session->capture.threads);
    sd_notes_free(&session->capture.environment);
    sd_notes_free(&session->capture.warnings);
    *session = (struct sd_session){0};
}

bool sd_setting_period(const sd_settings *settings, const char *name, int64_t *value,
                       struct sd_error *err)
{
    if (!sd_setting_duration(settings, name, value, err))
        return false;
    return !sd_setting(settings, name) || (*value > 0 && *value <= 3650 * SD_DAY) ||
           sd_fail(err, "--%s must be above 0, and at most ten years", name);
}

struct sd_label sd_file_time(int64_t ns)
{
    struct sd_label label = {0};
    struct tm local;
    time_t seconds = (time_t)(ns / SD_SECOND);
    if (localtime_r(&seconds, &local))
        strftime(label.text, sizeof label.text, "%Y%m%d-%H%M%S", &local);
    return label;
}
