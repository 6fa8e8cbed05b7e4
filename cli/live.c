/* spandiff live: records a server for some seconds, and opens on what is slow in it. */
#include "cli/inputs.h"
#include "cli/open.h"
#include "cli/options.h"
#include "cli/recorder_process.h"
#include "cli/server_choice.h"
#include "cli/stored.h"
#include "cli/why_report.h"
#include "core/base/text.h"
#include "core/watch/tally.h"
#include "io/system/scratch.h"
#include "io/system/waiting.h"
#include "record/archive.h"
#include "record/live/rounds.h"
#include "record/pids.h"
#include "record/session.h"
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct sd_flag live_options[] = {
    {"duration", "TIME", "record for this long (default: 10s)", 'd'},
    {"save", "FILE", "save the comparison, with its recordings beside it", 0},
    {0},
};

struct live_run {
    struct sd_arguments *arguments; /* its operands are the recordings so far: A, and perhaps B */
    int64_t duration_ns;
    sd_buffer servers, status;
    const char *paths[SD_SIDES], *next_path;
    sd_notes saved_paths; /* these may be replaced */

    struct sd_channel channel;
    struct sd_watch_message message;
    struct sd_tally_summary tally;
    struct sd_live live;
    struct sd_label tracer; /* empty until the round has begun */
    bool asked, failed;
    struct sd_error failure;
};

/* ---- Saving ---- */

static bool save_recording(struct live_run *self, const char *from, const char *to,
                           struct sd_error *err)
{
    if (SD_FIND(path, self->saved_paths, !strcmp(*path, to)))
        unlink(to);
    else if (access(to, F_OK) == 0)
        return sd_fail(err, "%s exists: choose another name", to);
    if (!sd_copy_file(from, to, UINT64_MAX, err))
        return sd_fail_in(err, to);
    sd_give_file(to, sd_invoking_user());
    sd_note(&self->saved_paths, "%s", to);
    return true;
}

/* "slow.spandiff" gets slow-a.tar.zst and slow-b.tar.zst beside it. */
static bool save(const void *context, const sd_settings *choices, const char *path,
                 struct sd_error *err)
{
    struct live_run *self = (struct live_run *)context;
    const char *suffix = strrchr(basename(path), '.');
    int stem = (int)(suffix ? (size_t)(suffix - path) : strlen(path));
    SD_SCOPED char *a = sd_format("%.*s-a.tar.zst", stem, path);
    SD_SCOPED char *b = sd_format("%.*s-b.tar.zst", stem, path);
    struct sd_arguments saved = *self->arguments;
    saved.operands.at = (const char *[]){a, b};
    bool existed = access(path, F_OK) == 0;
    for (size_t side = 0; side < saved.operands.count; side++)
        if (!save_recording(self, self->paths[side], saved.operands.at[side], err))
            return false;
    if (!sd_save_choices(&saved, choices, path, err))
        return false;
    if (!existed)
        sd_give_file(path, sd_invoking_user());
    return true;
}

/* ---- Rounds ---- */

static void fail_round(struct live_run *self)
{
    self->live.recording = false;
    self->failed = true;
}

static void begin_round(struct sd_live *live)
{
    struct live_run *self = live->context;
    SD_SCOPED char *folder = sd_scratch_path(&self->failure);
    self->failed = false;
    if (!folder || (mkdir(folder, 0700) != 0 &&
                    !sd_fail(&self->failure, "cannot write %s: %s", folder, strerror(errno)))) {
        fail_round(self);
        return;
    }
    self->next_path = sd_lasting("%s/%s", folder, self->paths[SD_A] ? "again" : "first");
    memset(&self->tally, 0, sizeof self->tally);
    self->tracer = (struct sd_label){""};
    self->asked = false;
    live->recording = true;
    sd_say(&self->channel, SD_ASKED_RECORDING, "%s", self->next_path);
}

static void end_round(struct sd_live *live)
{
    sd_send(&((struct live_run *)live->context)->channel, SD_ASKED_TO_END, "", 0);
}

/* The recorder's own warnings name a temporary file, which means nothing to the user. */
static void drop_paths(sd_notes *warnings)
{
    static const char file[] = "/manifest.json: ";
    SD_EACH (warning, *warnings) {
        const char *found = strstr(*warning, file);
        if (found)
            memmove(*warning, found + strlen(file), strlen(found + strlen(file)) + 1);
    }
}

/* The first recording stays A, and each later one is B. */
static void open_round(struct live_run *self)
{
    struct sd_arguments *arguments = self->arguments;
    enum sd_side side = self->paths[SD_A] ? SD_B : SD_A;
    if (self->paths[side])
        unlink(self->paths[side]);
    self->paths[side] = self->next_path;
    arguments->operands.count = side;
    SD_PUSH(arguments->operands, self->paths[side]);
    self->live.recording = false;

    sd_comparison_free(self->live.fresh);
    self->live.fresh = sd_compare_inputs(arguments, SD_EVERYTHING, &self->failure);
    self->failed = !self->live.fresh;
    if (self->live.fresh)
        drop_paths(&self->live.fresh->warnings);
}

/* A server that nobody asked has nothing to compare. That must not become A. */
static bool heard_nothing(struct live_run *self)
{
    if (!self->tally.counts || self->tally.requests)
        return false;
    sd_fail(&self->failure, "%s answered no request in %s", sd_buffer_text(&self->servers),
            sd_duration((double)self->tally.elapsed_ns).text);
    return true;
}

static void take_messages(struct live_run *self)
{
    const sd_buffer *body = &self->message.body;
    while (self->live.recording && sd_receive(&self->channel, &self->message)) {
        if (self->message.kind == SD_SAID_READY) {
            self->tracer = sd_label_of("%.*s", (int)strcspn(body->at, " "), body->at);
            if (!self->live.poll)
                sd_print(stderr, "Tracer: %s.\nRecording %s for %s. Ctrl-C ends it sooner.\n",
                         body->at, sd_buffer_text(&self->servers),
                         sd_duration((double)self->duration_ns).text);
        } else if (self->message.kind == SD_SAID_SUMMARY) {
            memcpy(&self->tally, body->at, sizeof self->tally);
            self->asked = false;
        } else if (self->message.kind == SD_SAID_FAILURE) {
            memcpy(&self->failure, body->at, sizeof self->failure);
            fail_round(self);
        } else if (heard_nothing(self)) {
            fail_round(self);
        } else {
            open_round(self);
        }
    }
    if (self->live.recording && self->channel.closed) {
        sd_fail(&self->failure, "the recording process has ended");
        fail_round(self);
    }
}

/* Until the round has ended, or only until it has begun. */
static void await_round(struct live_run *self, bool until_begun)
{
    while (self->live.recording && !(until_begun && *self->tracer.text)) {
        if (sd_stop_requested())
            end_round(&self->live);
        sd_pause(self->channel.socket, SD_TICK);
        take_messages(self);
    }
}

/* ---- Showing ---- */

static void compose_status(struct live_run *self)
{
    const struct sd_tally_summary *tally = &self->tally;
    int64_t left_ns = self->duration_ns - tally->elapsed_ns;
    self->status.count = 0;
    if (self->failed) {
        sd_append_format(&self->status, "Not recorded: %s.", self->failure.cause);
    } else if (self->live.recording && left_ns > 0) {
        sd_append_format(&self->status, "Recording %s%s: %lld s left",
                         sd_buffer_text(&self->servers), self->paths[SD_A] ? " again, as B" : "",
                         (long long)((left_ns + SD_SECOND - 1) / SD_SECOND));
        if (tally->counts)
            sd_append_format(&self->status, ", %s request%s", sd_count(tally->requests).text,
                             sd_plural(tally->requests));
    } else if (self->live.recording) {
        sd_append_text(&self->status, "Reading the recording");
    }
    self->live.status = self->status.count ? sd_buffer_text(&self->status) : NULL;
}

static bool poll_round(struct sd_live *live)
{
    struct live_run *self = live->context;
    bool was_recording = live->recording;
    take_messages(self);
    if (live->recording && !self->asked)
        sd_send(&self->channel, SD_ASKED_SUMMARY, "", 0);
    self->asked = true;
    compose_status(self);
    live->ended = sd_stop_requested();
    return was_recording;
}

static bool show_screens(struct live_run *self, struct sd_error *err)
{
    struct sd_tui_setup setup = sd_screens_setup(self->arguments);
    setup.save = save;
    setup.save_context = self;
    setup.live = &self->live;
    self->live.poll = poll_round;
    poll_round(&self->live);
    return sd_tui_run(&setup, err);
}

static bool print_why(struct live_run *self, struct sd_error *err)
{
    struct sd_comparison *comparison = self->live.fresh;
    SD_SCOPED_BY(sd_settings_free) sd_settings choices = {0};
    const char *path = sd_setting(&self->arguments->settings, "save");
    sd_print_warnings(&comparison->warnings);
    sd_spell_choices(comparison, &choices);
    bool explained =
        sd_check_has_spans(comparison, err) && sd_report_why(self->arguments, comparison, err);
    return (!path || save(self, &choices, path, err)) && explained;
}

static void record_rounds(const void *context, struct sd_channel *channel)
{
    const struct live_run *self = context;
    sd_record_rounds(&self->arguments->settings, self->duration_ns, channel);
}

static bool record_and_show(struct live_run *self, bool screens, struct sd_error *err)
{
    pid_t pid = sd_start_recorder(record_rounds, self, &self->channel, err);
    if (pid < 0)
        return false;
    begin_round(&self->live);
    await_round(self, screens);
    if (self->failed)
        *err = self->failure;
    bool done = !self->failed && (screens ? show_screens(self, err) : print_why(self, err));
    sd_channel_close(&self->channel);
    struct sd_error ending = {0};
    return sd_await_recorder(pid, done ? err : &ending) && done;
}

/* The operands become --pid, and make room for the recordings. */
static bool choose_servers(struct live_run *self, struct sd_error *err)
{
    struct sd_arguments *arguments = self->arguments;
    SD_EACH (operand, arguments->operands)
        sd_settings_add(&arguments->settings, "pid", *operand);
    arguments->operands.count = 0;
    if (!sd_has_flag(arguments, "pid")) {
        SD_SCOPED char *picked = sd_pick_server(arguments, err);
        if (!picked)
            return false;
        sd_settings_add(&arguments->settings, "pid", picked);
    }
    SD_SCOPED sd_pids pids = {0};
    size_t cursor = 0;
    for (const char *name; (name = sd_setting_next(&arguments->settings, "pid", &cursor));) {
        if (!sd_choose_processes(name, &pids, err))
            return false;
        sd_append_format(&self->servers, "%s%s", self->servers.count ? ", " : "", name);
    }
    return true;
}

static enum sd_exit run(struct sd_arguments *arguments, struct sd_error *err)
{
    const sd_settings *settings = &arguments->settings;
    bool screens =
        sd_tui_is_possible() && !sd_setting(settings, "format") && !sd_setting(settings, "save");
    if (!arguments->operands.count && !sd_setting(settings, "pid") && !sd_tui_is_possible())
        return sd_exit_of(sd_print_servers(err));
    SD_SCOPED struct live_run *self = SD_NEW(struct live_run, 1);
    self->arguments = arguments;
    self->duration_ns = 10 * SD_SECOND;
    self->live = (struct sd_live){.context = self,
                                  .tally = &self->tally,
                                  .record_again = begin_round,
                                  .end_recording = end_round};
    bool done = sd_setting_period(settings, "duration", &self->duration_ns, err) &&
                choose_servers(self, err) && record_and_show(self, screens, err);
    sd_comparison_free(self->live.fresh);
    sd_notes_free(&self->saved_paths);
    SD_FREE(self->message.body);
    SD_FREE(self->servers);
    SD_FREE(self->status);
    return sd_exit_of(done);
}

const struct sd_command sd_live_command = {
    .name = "live",
    .operands = "[NAME or PID]...",
    .summary = "Record a running server for ten seconds, and say what is slow in it",
    .examples = "sudo spandiff live nginx\n"
                "sudo spandiff live                # pick among the servers that are listening\n"
                "sudo spandiff live redis --duration 30s --save slow.spandiff\n",
    .formats = SD_TEXT | SD_JSON | SD_MARKDOWN,
    .flags = {live_options, sd_session_options, sd_tui_options},
    .run = run,
};
