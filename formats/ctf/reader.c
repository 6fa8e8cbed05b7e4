/* LTTng and other CTF traces: every folder that has a `metadata` file. */
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "formats/ctf/cursor.h"
#include "formats/ctf/listing.h"
#include "formats/ctf/rules.h"
#include "formats/ctf/user_pass.h"
#include "io/system/progress.h"

/* A clock that counts from the boot cannot be this far on: 1990. */
#define EARLIEST_WALL_TIME (SD_DAY * 365 * 20)

static const struct sd_flag options[] = {
    {"span-begin", "PATTERN", "an LTTng user-space event that begins a span (may repeat)", 0},
    {"span-end", "PATTERN", "the event that ends it", 0},
    {"span-label", "PATTERN", "an event that gives the name for a key of --span-begin", 0},
    {"dump-paths", NULL, "show the paths of the open files that a state dump lists", 0},
    {"ctf-decoder", "NAME", "auto, own or babeltrace", 0},
    {NULL, NULL, NULL, 0},
};

static bool claims(const char *place)
{
    SD_SCOPED char *path = sd_format("%s/metadata", place);
    char head[1024];
    return sd_ctf_is_metadata(head, sd_ctf_read_head(path, head, sizeof head));
}

static bool open_traces(const struct sd_load *load, sd_ctf_traces *traces,
                        const char *const *places, size_t count, struct sd_error *err)
{
    static const char *const decoders[] = {"auto", "own", "babeltrace", NULL};
    int decoder = SD_CTF_EITHER;
    bool ok = sd_setting_choice(load->settings, "ctf-decoder", decoders, &decoder, err) &&
              sd_ctf_rules_check(load->settings, err);
    for (size_t i = 0; ok && i < count; i++) {
        SD_SCOPED char *name = sd_load_display_name(load, places[i]);
        ok = sd_ctf_traces_add(traces, places[i], name, (enum sd_ctf_decoder)decoder, err);
    }
    const char *machine = sd_setting(load->settings, "machine");
    SD_EACH (trace, *traces) {
        ok = ok && sd_ctf_trace_open(*trace, err);
        if (machine)
            (*trace)->machine = sd_intern_text(machine);
    }
    return ok;
}

static void bind_nothing(void *context, struct sd_ctf_binding *binding)
{
    (void)context;
    (void)binding;
}

/* False for a trace without events. */
static bool find_start(struct sd_ctf_trace *trace, int64_t *start_ns)
{
    SD_SCOPED_BY(sd_ctf_merge_close) struct sd_ctf_merge merge = {0};
    sd_ctf_merge_add(&merge, trace, bind_nothing, NULL);
    const struct sd_ctf_cursor *first = sd_ctf_merge_next(&merge);
    *start_ns = first ? first->time_ns : 0;
    return first != NULL;
}

static struct sd_recording *begin_recording(struct sd_load *load, struct sd_ctf_trace *trace)
{
    int64_t start_ns;
    if (!(load->wanted & SD_KERNEL) || !find_start(trace, &start_ns))
        return NULL;
    sd_str release = sd_ctf_variable(trace, "kernel_release");
    if (!release)
        release = sd_ctf_variable(trace, "release");
    struct sd_recording_info info = {
        .host = trace->host ? sd_text(trace->host) : NULL,
        .kernel_release = release ? sd_text(release) : NULL,
        .wall_clock = start_ns > EARLIEST_WALL_TIME,
    };
    return sd_recording_begin(load->incident, &info);
}

/* User-space events are read beside the kernel's, unless they need its schedule first. */
static void read_events(struct sd_load *load, const sd_ctf_traces *traces)
{
    SD_SCOPED sd_ctf_schedules schedules = {0};
    bool schedules_first = sd_ctf_needs_schedules(traces);
    struct sd_ctf_user_pass *user_pass = sd_ctf_user_pass_begin(load, traces, &schedules);
    for (size_t i = 0; i < traces->count; i++) {
        struct sd_ctf_trace *trace = traces->at[i];
        if (!trace->is_kernel || !(schedules_first || load->wanted & (SD_KERNEL | SD_EVENTS)))
            continue;
        trace->recording = begin_recording(load, trace);
        if (schedules_first) {
            SD_PUSH(schedules, (struct sd_ctf_schedule){.host = trace->host});
            sd_ctf_kernel_pass(trace, &SD_LAST(schedules), NULL);
        } else {
            sd_ctf_kernel_pass(trace, NULL, user_pass);
        }
    }
    sd_ctf_user_pass_end(user_pass);
    SD_EACH (schedule, schedules)
        sd_ctf_schedule_free(schedule);
}

static void report(struct sd_incident *incident, const struct sd_ctf_trace *trace)
{
    const char *name = trace->folders.at[0].name;
    incident->event_count += trace->event_count;
    incident->lost_events += trace->lost_events;
    SD_EACH (stream, trace->streams)
        if (!trace->is_kernel && stream->packets.count)
            incident->spans.stopped_ns =
                SD_MAX(incident->spans.stopped_ns, SD_LAST(stream->packets).end_ns);
    SD_EACH (problem, trace->problems)
        sd_note(&incident->warnings, "%s", *problem);
    if (trace->lost_events)
        sd_note(&incident->warnings,
                "%s: the tracer discarded %s event%s; give it larger buffers (--subbuf-size)", name,
                sd_count(trace->lost_events).text, sd_plural(trace->lost_events));
    if (trace->schema.lost_origin)
        sd_note(&incident->warnings, "%s: its clock's offset is no date, so times count from zero",
                name);
    if (trace->steps_back)
        sd_note(&incident->warnings,
                "%s: time steps back by up to %s at %s event%s, which keep the time before", name,
                sd_duration((double)trace->longest_step_ns).text, sd_count(trace->steps_back).text,
                sd_plural(trace->steps_back));
}

/* Damage is a warning as long as some event could be read. */
static bool check_readable(const sd_ctf_traces *traces, struct sd_error *err)
{
    const char *problem = NULL;
    SD_EACH (trace, *traces) {
        if ((*trace)->event_count)
            return true;
        if (!problem && (*trace)->problems.count)
            problem = (*trace)->problems.at[0];
    }
    return !problem || sd_fail(err, "no event can be read: %s", problem);
}

/* A user-space trace has the clock of its host's kernel trace. */
static void share_clock(const sd_ctf_traces *traces, struct sd_ctf_trace *trace)
{
    SD_EACH (other, *traces)
        if (!trace->recording && (*other)->host == trace->host)
            trace->recording = (*other)->recording;
}

static bool explain_no_spans(struct sd_load *load, struct sd_error *err)
{
    (void)err;
    const struct sd_incident *incident = load->incident;
    if (!incident->spans.count && !incident->profiles && !incident->logs)
        sd_note(&load->incident->warnings,
                "no LTTng events are known as spans: see them with `spandiff events --count`, and "
                "pair them with --span-begin and --span-end");
    return true;
}

static bool read_places(struct sd_load *load, const char *const *places, size_t count,
                        struct sd_error *err)
{
    SD_SCOPED sd_ctf_traces traces = {0};
    bool ok = open_traces(load, &traces, places, count, err);
    if (ok) {
        uint64_t bytes = 0;
        SD_EACH (trace, traces)
            bytes += sd_ctf_trace_bytes(*trace);
        sd_progress_begin("Reading LTTng events", bytes, "bytes");
        read_events(load, &traces);
        sd_progress_end();
        ok = check_readable(&traces, err);
    }
    for (size_t i = 0; ok && i < traces.count; i++) {
        report(load->incident, traces.at[i]);
        share_clock(&traces, traces.at[i]);
    }
    if (ok && load->wanted & SD_SPANS && !(load->wanted & SD_EVENTS))
        sd_load_finally(load, explain_no_spans);
    bool with_paths = sd_setting(load->settings, "dump-paths") != NULL;
    SD_EACH (trace, traces)
        if (ok && load->wanted & SD_EVENTS && (*trace)->event_count)
            sd_events_add(load->incident, sd_ctf_event_source(*trace, with_paths));
        else
            sd_ctf_trace_free(*trace);
    return ok;
}

const struct sd_reader sd_ctf_reader = {
    .name = "ctf",
    .summary = "LTTng kernel and user-space traces, and other CTF 1.8 and CTF 2",
    .yields = SD_SPANS | SD_KERNEL | SD_EVENTS | SD_PROFILES | SD_LOGS,
    .options = options,
    .claims = claims,
    .is_part = sd_ctf_is_part,
    .read_places = read_places,
};
