#include "report/results/events.h"

enum trait { SEVERAL_HOSTS = 1 };

static void fill_domain(struct sd_field *field)
{
    const struct sd_event *event = field->item;
    sd_field_string(field, event->user_space ? "user" : "kernel");
}

/* The column's argument is the least id that is known. */
static void fill_id(struct sd_field *field)
{
    const int32_t *id = sd_field_member(field);
    if (*id >= field->column->argument)
        sd_field_integer(field, *id);
}

#define ID(member, least)                                                               \
    .right = true, .key = #member, SD_MEMBER(struct sd_event, member), .fill = fill_id, \
    .argument = (least)

static const struct sd_column event_columns[] = {
    {"time", .key = "time", SD_FILL_FROM(struct sd_event, time_ns, sd_fill_moment), .argument = 9},
    {.key = "domain", .fill = fill_domain},
    {"host", .needs = SEVERAL_HOSTS, SD_STR_IN(struct sd_event, host)},
    {.key = "host", SD_STR_IN(struct sd_event, host)},
    {"cpu", ID(cpu, 0)},
    {ID(pid, 1)},
    {"tid", ID(tid, 0)},
    {"thread", .key = "thread", SD_STR_IN(struct sd_event, thread_name)},
    {"name", .key = "name", SD_STR_IN(struct sd_event, name)},
    {"fields", .key = "fields", SD_MEMBER(struct sd_event, fields)},
    {0},
};

static const struct sd_column count_columns[] = {
    {"count", .right = true, .key = "count", SD_MEMBER(struct sd_event_count, count)},
    {"name", .key = "name", SD_STR_IN(struct sd_event_count, name)},
    {0},
};

static bool add_event(void *writer, const struct sd_event *event)
{
    sd_listing_add(writer, event);
    return !ferror(stdout);
}

bool sd_print_events(const struct sd_event_choice *choice, enum sd_output_format format,
                     struct sd_error *err)
{
    const struct sd_incident *incident = choice->incident;
    struct sd_listing listing = {event_columns,
                                 .traits = sd_events_span_hosts(incident) ? SEVERAL_HOSTS : 0};
    struct sd_listing_writer writer =
        sd_report_begin(listing, format, &incident->warnings, NULL, "events");
    bool ok = sd_event_choice_scan(choice, add_event, &writer, err);
    sd_listing_end(&writer);
    return ok;
}

bool sd_print_event_counts(const struct sd_event_choice *choice, enum sd_output_format format,
                           struct sd_error *err)
{
    SD_SCOPED sd_event_counts counts = {0};
    if (!sd_event_choice_count(choice, &counts, err))
        return false;
    sd_report_listing((struct sd_listing){count_columns, SD_ITEMS(counts)}, format,
                      &choice->incident->warnings, NULL, "counts");
    return true;
}
