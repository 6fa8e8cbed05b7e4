#include "record/watch/watcher.h"
#include "core/base/text.h"
#include "core/watch/report.h"
#include "io/system/guard.h"
#include "io/system/waiting.h"
#include "record/pids.h"
#include "record/watch/take.h"
#include <stdio.h>
#include <string.h>

#define BASELINE_LIFE (3600 * SD_SECOND)
#define BASELINE_SPACING (300 * SD_SECOND)
#define COMPLAINT_PERIOD (10 * SD_SECOND)
/* SDKs send every five seconds, so with the default window this is three batches. */
#define QUIET_WINDOWS 15
#define UNTRACED_REQUESTS 2000

const struct sd_flag sd_watcher_options[] = {
    {"output", "DIR", "the folder for incidents (default: spandiff-incidents)", 'o'},
    {"duration", "TIME", "end after this long", 'd'},
    {"incidents", "N", "end after this many incidents", 0},
    {"learn", "TIME", "only observe a new operation for this long (default: 30s)", 0},
    {"window", "TIME", "weigh evidence in windows this long; an alarm takes three (default: 1s)",
     0},
    {"slower", "PERCENT", "how far over normal a span must be to count as slow (default: 20)", 0},
    {"record", "TIME",
     "record kernel events this long, for a baseline or an incident (default: 5s)", 0},
    {"linger", "TIME", "then wait this long for exporters to send their spans (default: 6s)", 0},
    {"rest", "TIME", "the least time from one incident to the next recording (default: 1m)", 0},
    {0},
};

/* Of the operation that raised an alarm, as it was then. */
struct alarm {
    bool raised;
    int64_t calm_ns, onset_ns, time_ns;
};

struct watcher {
    struct sd_channel *channel;
    struct sd_watch_rules rules;
    int64_t duration_ns, rest_ns, most_incidents;
    struct sd_feed feed;
    struct sd_store store;
    struct sd_take take; /* for an incident if the alarm is raised, else for a baseline */
    struct alarm alarm;
    int64_t covered_ns; /* trouble that began by this time belongs to the last incident */
    int64_t began_ns, next_baseline_ns, next_incident_ns, next_complaint_ns;
    uint32_t incidents;
    bool quiet;
};

static bool read_limits(struct watcher *self, const sd_settings *settings, struct sd_error *err)
{
    double percent = 20;
    self->rules = (struct sd_watch_rules){.window_ns = SD_SECOND, .learn_ns = 30 * SD_SECOND};
    self->take.record_ns = 5 * SD_SECOND;
    self->take.linger_ns = 6 * SD_SECOND;
    self->rest_ns = 60 * SD_SECOND;
    bool good =
        sd_setting_period(settings, "duration", &self->duration_ns, err) &&
        sd_setting_integer(settings, "incidents", 1, INT32_MAX, &self->most_incidents, err) &&
        sd_setting_period(settings, "learn", &self->rules.learn_ns, err) &&
        sd_setting_period(settings, "window", &self->rules.window_ns, err) &&
        sd_setting_number(settings, "slower", 0, 100000, &percent, err) &&
        sd_setting_period(settings, "record", &self->take.record_ns, err) &&
        sd_setting_period(settings, "linger", &self->take.linger_ns, err) &&
        sd_setting_period(settings, "rest", &self->rest_ns, err);
    self->rules.change = percent / 100;
    return good;
}

/* Only the BPF tracer can tell of requests as they happen. */
static bool open_feed(struct watcher *self, const char *path, const sd_settings *settings,
                      struct sd_error *err)
{
    SD_SCOPED sd_pids servers = {0};
    size_t cursor = 0;
    for (const char *name;
         !strcmp(self->take.tracer, "bpf") && (name = sd_setting_next(settings, "pid", &cursor));)
        if (!sd_choose_processes(name, &servers, err))
            return false;
    return sd_feed_open(&self->feed, path, settings, &servers, &self->rules, err);
}

static bool open_watcher(struct watcher *self, const char *path, const sd_settings *settings,
                         struct sd_error *err)
{
    const char *output = sd_setting(settings, "output");
    self->take = (struct sd_take){.settings = settings, .store = &self->store, .feed = &self->feed};
    SD_SCOPED sd_buffer why = {0};
    if (!read_limits(self, settings, err) ||
        !sd_store_open(&self->store, output ? output : "spandiff-incidents", err) ||
        !sd_take_choose_tracer(&self->take, &why, err) || !open_feed(self, path, settings, err))
        return false;
    sd_say(self->channel, SD_SAID_NOTE, "Tracer: %s (%s).", self->take.tracer,
           sd_buffer_text(&why));
    if (path)
        sd_say(self->channel, SD_SAID_NOTE, "Following %s.",
               strcmp(path, "-") ? path : "standard input");
    if (self->feed.hearing)
        sd_say(self->channel, SD_SAID_NOTE, "Following requests on sockets%s.",
               self->feed.receiver ? ", unless spans come" : "");
    if (self->feed.receiver) {
        SD_SCOPED char *greeting = sd_receiver_greeting(self->feed.receiver);
        sd_say(self->channel, SD_SAID_NOTE, "%s", greeting);
    }
    sd_send(self->channel, SD_SAID_READY, "", 0);
    self->began_ns = sd_monotonic_ns();
    return true;
}

static bool begin_take(struct watcher *self, const struct sd_watched_operation *suspect,
                       struct sd_error *err)
{
    SD_SCOPED sd_pids pids = {0};
    sd_feed_processes(&self->feed, suspect, &pids);
    bool begun = sd_take_begin(&self->take, &pids, err);
    const struct sd_session *session = &self->take.session;
    if (!begun || !session->traces)
        return begun;
    size_t count = session->capture.pids.count;
    struct sd_label scope =
        session->capture.level == SD_DETAIL_SCHED ? sd_label_of("no system calls")
        : count ? sd_label_of("the system calls of %zu process%s", count, count == 1 ? "" : "es")
                : sd_label_of("the system calls of every process");
    sd_say(self->channel, SD_SAID_NOTE, "Recording %s for %s, with %s.",
           suspect ? "the incident" : "a baseline", sd_duration((double)self->take.record_ns).text,
           scope.text);
    return true;
}

static bool begin_baseline(struct watcher *self, struct sd_error *err)
{
    if (strcmp(self->take.tracer, "none") != 0) {
        self->feed.muted_from_ns = sd_realtime_ns();
        self->feed.muted_to_ns = INT64_MAX;
    }
    return begin_take(self, NULL, err);
}

static void unmute(struct watcher *self)
{
    if (self->take.phase != SD_TAKE_TRACING && self->feed.muted_to_ns == INT64_MAX)
        self->feed.muted_to_ns = sd_realtime_ns();
}

static bool save_baseline(struct watcher *self, struct sd_error *err)
{
    struct sd_take *take = &self->take;
    uint64_t requests;
    if (!sd_take_add_requests(take, take->from_ns, take->to_ns, 0, &requests, err))
        return false;
    self->next_baseline_ns = sd_monotonic_ns() + (requests ? BASELINE_SPACING : self->rest_ns);
    if (!requests)
        return true;
    if (!sd_store_add_baseline(&self->store, &take->session, take->to_ns, err))
        return false;
    SD_EACH (warning, take->session.capture.warnings)
        sd_say(self->channel, SD_SAID_WARNING, "%s", *warning);
    sd_say(self->channel, SD_SAID_NOTE, "The baseline has %s request%s.", sd_count(requests).text,
           sd_plural(requests));
    return true;
}

/* An onset is known only to within a window. */
static int64_t last_well_ns(const struct watcher *self, int64_t onset_ns)
{
    return onset_ns - self->rules.window_ns;
}

static bool begin_incident(struct watcher *self, const struct sd_watched_operation *suspect,
                           struct sd_error *err)
{
    const struct sd_normal *normal = &suspect->normal;
    struct sd_watch_row row = sd_watch_row_of(suspect);
    self->alarm = (struct alarm){true, normal->calm_ns, normal->onset_ns, normal->alarm_ns};
    sd_say(self->channel, SD_SAID_NOTE, "Suspect since %s: %s%s%s, %s %s.",
           sd_clock(normal->onset_ns, 0).text, row.service, *row.service ? " " : "", row.name,
           row.tail ? "p95" : "median",
           row.tail ? sd_duration_pair(row.normal.p95_ns, row.recent.p95_ns).text
                    : sd_duration_pair(row.normal.p50_ns, row.recent.p50_ns).text);
    return begin_take(self, suspect, err);
}

/* For a fault that came before any baseline was recorded: the spans from before it. */
static bool add_untraced_baseline(struct watcher *self, struct sd_error *err)
{
    struct sd_take take;
    uint64_t requests;
    int64_t end_ns = last_well_ns(self, self->alarm.onset_ns);
    if (end_ns < self->feed.muted_to_ns && self->feed.muted_from_ns)
        end_ns = SD_MIN(end_ns, self->feed.muted_from_ns); /* it may have begun unjudged */
    bool done =
        sd_take_untraced(&self->take, &take, err) &&
        sd_take_add_requests(&take, self->alarm.calm_ns, end_ns, UNTRACED_REQUESTS, &requests, err);
    if (done && requests && self->take.session.traces)
        sd_note(&take.session.capture.warnings,
                "the fault began before kernel events were recorded for a baseline");
    done = done && (!requests || sd_store_add_baseline(&self->store, &take.session, end_ns, err));
    sd_take_discard(&take);
    return done;
}

/* The requests that the tracer saw; failing that, those that raised the alarm. */
static bool add_incident_requests(struct watcher *self, uint64_t *requests, struct sd_error *err)
{
    struct sd_take *take = &self->take;
    *requests = 0;
    if (take->session.traces &&
        !sd_take_add_requests(take, take->from_ns, take->to_ns, 0, requests, err))
        return false;
    if (*requests)
        return true;
    if (take->session.traces)
        sd_note(
            &take->session.capture.warnings,
            "no request came while kernel events were recorded: try a longer --record or --linger");
    return sd_take_add_requests(take, self->alarm.onset_ns, self->alarm.time_ns + take->record_ns,
                                UNTRACED_REQUESTS, requests, err);
}

static bool save_incident(struct watcher *self, struct sd_error *err)
{
    struct sd_take *take = &self->take;
    int64_t well_ns = last_well_ns(self, self->alarm.onset_ns);
    uint64_t requests, kept_bytes = self->store.kept_bytes;
    if (!add_incident_requests(self, &requests, err) ||
        (!sd_store_baseline(&self->store, well_ns) && !add_untraced_baseline(self, err)))
        return false;
    SD_SCOPED char *folder = sd_store_add_incident(
        &self->store, &take->session, sd_store_baseline(&self->store, well_ns), take->from_ns, err);
    if (!folder)
        return false;
    sd_say(self->channel, SD_SAID_NOTE, "Saved %s (%s request%s, %s).", folder,
           sd_count(requests).text, sd_plural(requests),
           sd_bytes((double)(self->store.kept_bytes - kept_bytes)).text);
    sd_say(self->channel, SD_SAID_INCIDENT, "%s", folder);
    self->incidents++;
    /* Spans may lag far behind the wall clock, as when a file is replayed. */
    int64_t seen_ns = SD_MIN(take->to_ns, self->feed.latest_ns);
    self->covered_ns = SD_MAX(seen_ns, self->alarm.time_ns) + self->rules.window_ns;
    self->next_incident_ns = sd_monotonic_ns() + self->rest_ns;
    return true;
}

static bool advance_take(struct watcher *self, bool hurry, struct sd_error *err)
{
    sd_take_advance(&self->take, hurry);
    unmute(self);
    if (self->take.phase != SD_TAKE_COMPLETE)
        return true;
    bool saved = self->alarm.raised ? save_incident(self, err) : hurry || save_baseline(self, err);
    sd_take_discard(&self->take);
    self->alarm.raised = false;
    return saved;
}

static bool has_enough(const struct watcher *self)
{
    return self->most_incidents && self->incidents >= self->most_incidents;
}

static bool wants_baseline(const struct watcher *self)
{
    if (self->take.phase != SD_TAKE_IDLE || sd_monotonic_ns() < self->next_baseline_ns ||
        self->feed.ended)
        return false;
    struct sd_watch_totals totals = sd_watch_totals(self->feed.watch);
    const struct sd_baseline *latest = &self->store.baselines[0];
    bool lacks_events = !latest->traced && strcmp(self->take.tracer, "none") != 0;
    bool stale = lacks_events || totals.newest_ns > latest->end_ns ||
                 sd_realtime_ns() - latest->end_ns > BASELINE_LIFE;
    return stale && totals.operations[SD_NORMAL] && !totals.operations[SD_SUSPECT];
}

static bool decide(struct watcher *self, struct sd_error *err)
{
    struct sd_take *take = &self->take;
    int64_t now_ns = sd_monotonic_ns();
    if (self->feed.catching_up || self->alarm.raised || now_ns < self->next_incident_ns ||
        has_enough(self))
        return true;
    sd_watch_take_alarms(self->feed.watch, self->covered_ns);
    const struct sd_watched_operation *suspect = sd_watch_alarm(self->feed.watch);
    if (suspect) {
        if (take->phase == SD_TAKE_LINGERING &&
            take->to_ns <= last_well_ns(self, suspect->normal.onset_ns))
            return true; /* a good baseline is worth the short wait */
        sd_take_discard(take);
        unmute(self);
        return begin_incident(self, suspect, err);
    }
    return !wants_baseline(self) || begin_baseline(self, err);
}

static const char *input_name(const struct watcher *self)
{
    return self->feed.hearing ? "request" : "span";
}

/* What the last spans said is no longer the present state. */
static void notice_quiet(struct watcher *self)
{
    int64_t silence_ns = self->feed.fed_ns ? sd_monotonic_ns() - self->feed.fed_ns : 0;
    bool quiet = silence_ns / QUIET_WINDOWS > self->rules.window_ns;
    if (quiet && !self->quiet)
        sd_say(self->channel, SD_SAID_WARNING,
               "no %s has come for %s: the service is idle, stuck or gone", input_name(self),
               sd_duration((double)silence_ns).text);
    else if (self->quiet && !quiet)
        sd_say(self->channel, SD_SAID_NOTE, "The input has resumed.");
    self->quiet = quiet;
}

static const char *activity(const struct watcher *self, const struct sd_watch_totals *totals)
{
    if (self->take.phase == SD_TAKE_TRACING)
        return self->alarm.raised ? "Recording the incident" : "Recording a baseline";
    if (self->take.phase == SD_TAKE_LINGERING)
        return self->alarm.raised ? "Awaiting the incident's spans"
                                  : "Awaiting the baseline's spans";
    if (!totals->spans)
        return self->feed.hearing ? "Waiting for requests" : "Waiting for spans";
    if (self->quiet)
        return "Watching: the input has gone quiet";
    if (totals->operations[SD_SUSPECT])
        return "Watching: slower than normal";
    return totals->operations[SD_NORMAL] ? "Watching: all is normal" : "Learning what is normal";
}

static void send_summary(struct watcher *self)
{
    SD_SCOPED struct sd_watch_summary *summary = SD_NEW(struct sd_watch_summary, 1);
    sd_watch_summarise(self->feed.watch, summary);
    summary->on_sockets = self->feed.hearing;
    summary->incidents = self->incidents;
    snprintf(summary->activity, sizeof summary->activity, "%s", activity(self, &summary->totals));
    sd_send(self->channel, SD_SAID_SUMMARY, summary, sizeof *summary);
}

static void complain(struct watcher *self)
{
    SD_SCOPED_BY(sd_notes_free) sd_notes notes = {0};
    sd_feed_complaints(&self->feed, &notes);
    SD_EACH (note, notes)
        sd_say(self->channel, SD_SAID_WARNING, "%s", *note);
    if (notes.count)
        self->next_complaint_ns = sd_monotonic_ns() + COMPLAINT_PERIOD;
}

static bool is_over(const struct watcher *self)
{
    return sd_stop_requested() || self->channel->closed || self->feed.ended || has_enough(self) ||
           (self->duration_ns && sd_monotonic_ns() - self->began_ns >= self->duration_ns);
}

static bool keep_watch(struct watcher *self, struct sd_error *err)
{
    struct sd_watch_message question = {0};
    bool well = true;
    while (well && !is_over(self)) {
        if (self->take.phase != SD_TAKE_TRACING || !self->take.session.capture.behind)
            sd_feed_pause(&self->feed, SD_TICK);
        well = sd_feed_run(&self->feed, err) && advance_take(self, false, err) && decide(self, err);
        notice_quiet(self);
        while (sd_receive(self->channel, &question))
            send_summary(self);
        if (sd_monotonic_ns() >= self->next_complaint_ns)
            complain(self);
    }
    SD_FREE(question.body);
    return well && advance_take(self, true, err);
}

static void sum_up(struct watcher *self)
{
    struct sd_watch_totals totals = sd_watch_totals(self->feed.watch);
    double watched_ns = (double)(sd_monotonic_ns() - self->began_ns);
    complain(self);
    send_summary(self);
    if (totals.unwatched)
        sd_say(self->channel, SD_SAID_WARNING,
               "%s span%s went unwatched: there were more than %s operations",
               sd_count(totals.unwatched).text, sd_plural(totals.unwatched),
               sd_count(SD_WATCHED_OPERATIONS).text);
    if (!totals.operations[SD_NORMAL] && !totals.operations[SD_SUSPECT])
        sd_say(self->channel, SD_SAID_WARNING, "%s",
               totals.spans ? "no operation was seen long enough to learn what is normal (--learn)"
               : self->feed.hearing ? "no request was answered"
                                    : "no spans arrived");
    sd_say(self->channel, SD_SAID_NOTE,
           "Watched %s %s%s in %s, tracing %s of the time. Kept %u incident%s in %s.",
           sd_count(totals.spans).text, input_name(self), sd_plural(totals.spans),
           sd_duration(watched_ns).text, sd_percent((double)self->take.traced_ns / watched_ns).text,
           self->incidents, sd_plural(self->incidents),
           sd_bytes((double)self->store.kept_bytes).text);
}

void sd_run_watcher(const char *path, const sd_settings *settings, struct sd_channel *channel)
{
    struct watcher self = {.channel = channel};
    struct sd_error err = {0};
    bool opened = open_watcher(&self, path, settings, &err);
    bool done = opened && keep_watch(&self, &err);
    sd_take_discard(&self.take);
    if (opened)
        sum_up(&self);
    if (!done)
        sd_send(channel, SD_SAID_FAILURE, &err, sizeof err);
    sd_feed_close(&self.feed);
    sd_store_close(&self.store);
    sd_guard_finish();
}
