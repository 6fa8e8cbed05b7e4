/* spandiff events: a row an event. */
#include "report/results/events.h"
#include "cli/inputs.h"

static const struct sd_flag flags[] = {
    {"after", "TIME", "only events from this time on: 14:05:09.123, or +2s from the first",
     SD_TEXT_IN(events.after)},
    {"before", "TIME", "only events up to this time", SD_TEXT_IN(events.before)},
    {"span", "ID", "only events of this span's thread, during the span", SD_TEXT_IN(events.span)},
    {"tid", "N", "only events of this thread", SD_INTEGER_IN(events.tid, 0, INT32_MAX)},
    {"cpu", "N", "only events on this CPU", SD_INTEGER_IN(events.cpu, 0, INT32_MAX)},
    {"grep", "PATTERN", "only events whose name, thread or fields match",
     SD_TEXT_IN(events.pattern)},
    {"limit", "N", "stop after this many", 'n', SD_INTEGER_IN(events.limit, 1, INT64_MAX / 2)},
    {"count", NULL, "how many there are of each name, instead of the events", 0},
    {0},
};

static enum sd_exit run(struct sd_arguments *arguments, struct sd_error *err)
{
    /* Spans and states too, since they tie the clocks together. */
    SD_OWNED(sd_incident) *incident = sd_open_incident(arguments, SD_EVENTS | SD_SPANS, err);
    if (!incident)
        return SD_EXIT_ERROR;
    struct sd_event_choice choice = {0};
    bool counting = sd_has_flag(arguments, "count");
    bool ok = (incident->events ||
               sd_fail(err, "%s has no events: they come from LTTng, perf, ftrace or strace",
                       incident->name)) &&
              sd_event_choice_read(&choice, incident, &arguments->options.events, err) &&
              (counting ? sd_print_event_counts : sd_print_events)(&choice, arguments->format, err);
    sd_pattern_free(choice.pattern);
    return sd_exit_of(ok);
}

const struct sd_command sd_events_command = {
    .name = "events",
    .operands = "IN...",
    .summary = "List kernel and user-space events in time order",
    .examples = "spandiff events trace/ --count\n"
                "spandiff events trace/ --span 632d1b0fa6e7c7db\n"
                "spandiff events trace/ --after +2s --grep 'futex|sched_wak' --limit 50\n",
    .formats = SD_TABLE_FORMATS,
    .reads = true,
    .flags = {flags},
    .run = run,
};
