/* spandiff watch: starts the watcher, and shows what it reports as text or on the live screens. */
#include "cli/arguments.h"
#include "cli/inputs.h"
#include "cli/open.h"
#include "cli/recorder_process.h"
#include "cli/why_report.h"
#include "core/base/text.h"
#include "core/watch/report.h"
#include "io/system/waiting.h"
#include "record/watch/store.h"
#include "record/watch/watcher.h"
#include "remote/receive/receiver.h"
#include <string.h>
#include <unistd.h>

struct display {
    const struct sd_arguments *arguments;
    struct sd_channel channel;
    struct sd_watch_message message;
    struct sd_live *live; /* while the screens are up */
    struct sd_watch_report report;
    sd_notes commands; /* that open the incidents which the screens showed */
    size_t unprinted;  /* events that only the screens showed */
    sd_buffer status;
    bool ready, asked, failed;
    struct sd_error failure;
};

static void print_event(const struct sd_watch_event *event)
{
    sd_print(stderr, "%s%s\n", event->warning ? "spandiff: warning: " : "", event->text);
}

static void tell(struct display *self, const char *text, bool warning)
{
    sd_watch_report_event(&self->report, sd_realtime_ns(), text, warning);
    if (self->live)
        self->unprinted++;
    else
        print_event(&SD_LAST(self->report.events));
}

/* Without a baseline there is one group. */
static void show_incident(struct display *self, const char *folder)
{
    /* The watch's own flags mean nothing to `why`. */
    SD_SCOPED_BY(sd_arguments_free)
    struct sd_arguments plain = {self->arguments->command, .format = self->arguments->format};
    const char *baseline = sd_lasting("%s/%s", folder, SD_BASELINE_FILE);
    if (access(baseline, F_OK) == 0)
        SD_PUSH(plain.operands, baseline);
    SD_PUSH(plain.operands, sd_lasting("%s/%s", folder, SD_INCIDENT_FILE));
    SD_SCOPED sd_buffer words = {0};
    SD_EACH (path, plain.operands) {
        sd_append_text(&words, " ");
        sd_append_shell_word(&words, *path);
    }
    sd_note(&self->commands, "spandiff%s", sd_buffer_text(&words));

    struct sd_error err = {0};
    struct sd_comparison *comparison =
        (self->live ? sd_compare_inputs : sd_open_comparison)(&plain, SD_EVERYTHING, &err);
    bool shown = comparison && (self->live || sd_report_why(&plain, comparison, &err));
    fflush(stdout);
    if (!shown) {
        SD_SCOPED char *text = sd_error_text(&err);
        tell(self, text, true);
    }
    if (self->live && comparison) {
        struct sd_comparison *unseen = self->live->fresh;
        self->live->fresh = comparison;
        comparison = unseen;
    }
    sd_comparison_free(comparison);
}

/* Returns whether there is something new to see. */
static bool take_message(struct display *self)
{
    const sd_buffer *body = &self->message.body;
    switch (self->message.kind) {
    case SD_SAID_NOTE:
    case SD_SAID_WARNING:
        tell(self, body->at, self->message.kind == SD_SAID_WARNING);
        break;
    case SD_SAID_READY:
        self->ready = true;
        break;
    case SD_SAID_SUMMARY:
        self->asked = false;
        if (memcmp(body->at, (const char *)&self->report.summary, body->count) == 0)
            return false;
        memcpy(&self->report.summary, body->at, sizeof self->report.summary);
        break;
    case SD_SAID_INCIDENT:
        show_incident(self, body->at);
        break;
    case SD_SAID_FAILURE:
        self->failed = true;
        memcpy(&self->failure, body->at, sizeof self->failure);
        break;
    default:
        break;
    }
    return true;
}

/* Until the watcher has ended, or only until it is ready. */
static void listen_to_watcher(struct display *self, bool until_ready)
{
    while (!self->channel.closed && !(until_ready && self->ready)) {
        if (sd_stop_requested() || ferror(stdout))
            sd_channel_hang_up(&self->channel);
        if (sd_receive(&self->channel, &self->message))
            take_message(self);
        else
            sd_pause(self->channel.socket, SD_SECOND);
    }
}

static void compose_status(struct display *self)
{
    const struct sd_watch_summary *summary = &self->report.summary;
    uint32_t suspects = summary->totals.operations[SD_SUSPECT];
    self->status.count = 0;
    if (!*summary->activity)
        sd_append_text(&self->status, "Starting");
    else
        sd_append_format(&self->status, "%s. %s %s%s, %u suspect%s, %u incident%s.",
                         self->channel.closed ? "Ended" : summary->activity,
                         sd_count(summary->totals.spans).text,
                         summary->on_sockets ? "request" : "span", sd_plural(summary->totals.spans),
                         suspects, sd_plural(suspects), summary->incidents,
                         sd_plural(summary->incidents));
    self->live->status = sd_buffer_text(&self->status);
}

static bool poll_watcher(struct sd_live *live)
{
    struct display *self = live->context;
    bool was_closed = self->channel.closed, changed = false;
    while (!self->channel.closed && sd_receive(&self->channel, &self->message))
        changed |= take_message(self);
    if (!self->asked && !self->channel.closed)
        sd_send(&self->channel, SD_ASKED_SUMMARY, "", 0);
    self->asked = true;
    compose_status(self);
    /* An incident stays on screen after the watch has ended. */
    live->ended =
        sd_stop_requested() || self->failed || (self->channel.closed && !self->commands.count);
    return changed || self->channel.closed != was_closed;
}

static bool show_screens(struct display *self, struct sd_error *err)
{
    struct sd_live live = {.poll = poll_watcher, .context = self, .report = &self->report};
    struct sd_tui_setup setup = sd_screens_setup(self->arguments);
    setup.live = &live;
    self->live = &live;
    poll_watcher(&live);
    bool shown = sd_tui_run(&setup, err);
    self->live = NULL;
    size_t count = self->report.events.count;
    for (size_t i = count - SD_MIN(count, self->unprinted); i < count; i++)
        print_event(&self->report.events.at[i]);
    sd_comparison_free(live.fresh);
    sd_channel_hang_up(&self->channel);
    return shown;
}

static void run_watcher(const void *context, struct sd_channel *channel)
{
    const struct sd_arguments *arguments = context;
    sd_run_watcher(arguments->operands.count ? arguments->operands.at[0] : NULL,
                   &arguments->settings, channel);
}

static bool watch(struct display *self, struct sd_error *err)
{
    bool screens = sd_tui_is_possible() && !sd_has_flag(self->arguments, "format"), shown = true;
    pid_t pid = sd_start_recorder(run_watcher, self->arguments, &self->channel, err);
    if (pid < 0)
        return false;
    listen_to_watcher(self, true);
    if (screens && self->ready)
        shown = show_screens(self, err);
    listen_to_watcher(self, false);
    sd_channel_close(&self->channel);
    SD_EACH (command, self->commands)
        sd_print(stderr, "To open: %s\n", *command);
    bool ended_well = sd_await_recorder(pid, err);
    if (self->failed)
        *err = self->failure;
    return ended_well && !self->failed && shown;
}

static enum sd_exit run(struct sd_arguments *arguments, struct sd_error *err)
{
    if (arguments->operands.count > 1)
        return sd_exit_of(
            sd_fail(err, "watch follows one file, and was given %zu", arguments->operands.count));
    SD_SCOPED struct display *self = SD_NEW(struct display, 1);
    self->arguments = arguments;
    bool done = watch(self, err);
    sd_watch_report_free(&self->report);
    sd_notes_free(&self->commands);
    SD_FREE(self->message.body);
    SD_FREE(self->status);
    return sd_exit_of(done);
}

const struct sd_command sd_watch_command = {
    .name = "watch",
    .operands = "[FILE]",
    .summary = "Follow requests, record kernel events when they turn slow, and say why",
    .examples = "spandiff watch --otlp 4318\n"
                "spandiff watch --pid nginx        # needs no spans\n"
                "spandiff watch /var/log/otel/traces.jsonl -o incidents --incidents 1\n",
    .formats = SD_TEXT | SD_JSON | SD_MARKDOWN,
    .flags = {sd_watcher_options, sd_receiver_options, sd_session_options, sd_tui_options},
    .run = run,
};
