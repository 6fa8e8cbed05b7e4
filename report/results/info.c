#include "report/results/info.h"
#include "core/base/timestamp.h"
#include "core/kernel/kernel.h"
#include "core/trace/census.h"

enum { SERVICES_NAMED = 12, HOSTS_NAMED = 8 };

static char *join_names(const sd_str *names, size_t count, size_t most)
{
    sd_buffer text = {0};
    for (size_t i = 0; i < SD_MIN(count, most); i++)
        sd_append_format(&text, "%s%s", i ? ", " : "", sd_text(names[i]));
    if (count > most)
        sd_append_format(&text, " and %zu more", count - most);
    return sd_buffer_text(&text);
}

static void print_hosts(const struct sd_incident *incident)
{
    const struct sd_host *hosts = NULL;
    size_t count = sd_kernel_hosts(incident, &hosts);
    for (size_t i = 0; i < count; i++) {
        const struct sd_host *host = &hosts[i];
        if (i == HOSTS_NAMED) {
            sd_print(stdout, "%-10sand %zu more; --format json lists all\n", "", count - i);
            return;
        }
        if (!host->name && count == 1)
            return;
        sd_print(stdout, "%-10s%s", i ? "" : count > 1 ? "hosts" : "host", sd_text(host->name));
        if (count > 1)
            sd_print(stdout, ": offset %s, drift %+.2f ppm, error bound %s (%s)",
                     sd_duration_delta((double)host->offset_ns).text, host->drift * 1e6,
                     host->bound_ns < 0 ? "unknown" : sd_duration((double)host->bound_ns).text,
                     host->method);
        sd_print(stdout, "\n");
    }
}

static void print_spans(const struct sd_incident *incident, const struct sd_census *census)
{
    const struct sd_spans *spans = &incident->spans;
    SD_SCOPED char *services =
        join_names(census->services.at, census->services.count, SERVICES_NAMED);
    sd_print(stdout, "requests  %s\nspans     %s (%s failed, %s unfinished)\n",
             sd_count(spans->requests.count).text, sd_count(spans->count).text,
             sd_count(census->errors).text, sd_count(census->unfinished).text);
    sd_print(stdout, "services  %zu%s%s\n", census->service_count, *services ? ": " : "", services);
    sd_print(stdout, "time      %s from %s\n",
             sd_duration((double)census->end_ns - (double)census->start_ns).text,
             sd_rfc3339(census->start_ns).text);
    if (incident->kernel)
        sd_print(stdout, "kernel    %s of the spans matched a thread\n",
                 sd_percent((double)sd_kernel_matched(incident) / spans->count).text);
}

static void print_text(const struct sd_incident *incident, const struct sd_census *census)
{
    SD_SCOPED char *formats = join_names(incident->formats.at, incident->formats.count, SIZE_MAX);
    sd_print(stdout, "input     %s\nformats   %s\n", incident->name, formats);
    if (incident->files_skipped || incident->files_read > 1)
        sd_print(stdout, "files     %s read, %s skipped\n", sd_count(incident->files_read).text,
                 sd_count(incident->files_skipped).text);
    if (incident->spans.count)
        print_spans(incident, census);
    else
        sd_print(stdout, "spans     none\n");
    if (incident->event_count || incident->lost_events)
        sd_print(stdout, "events    %s (%s lost)\n", sd_count(incident->event_count).text,
                 sd_count(incident->lost_events).text);
    print_hosts(incident);
    const void *parts[] = {incident->profiles, incident->logs, incident->counters};
    const char *commands[] = {"profile", "logs", "counters"};
    for (size_t i = 0; i < SD_LENGTH(parts); i++)
        if (parts[i])
            sd_print(stdout, "%-10ssee 'spandiff %s'\n", commands[i], commands[i]);
}

static json_t *names_json(const sd_str *names, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, sd_json_str(names[i]));
    return list;
}

/* The one row. */
struct facts {
    struct sd_incident incident;
    struct sd_census census;
};

static void fill_formats(struct sd_field *field)
{
    const struct sd_incident *incident = sd_field_member(field);
    SD_SCOPED char *text = join_names(incident->formats.at, incident->formats.count, SIZE_MAX);
    if (field->face == SD_IN_JSON)
        field->json = names_json(incident->formats.at, incident->formats.count);
    else
        sd_field_string(field, text);
}

static void fill_services(struct sd_field *field)
{
    const struct sd_census *census = sd_field_member(field);
    field->json = names_json(census->services.at, census->services.count);
}

static void fill_hosts(struct sd_field *field)
{
    const struct sd_host *hosts = NULL;
    size_t count = sd_kernel_hosts(sd_field_member(field), &hosts);
    if (field->face != SD_IN_JSON) {
        sd_field_count(field, count);
        return;
    }
    field->json = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            field->json,
            json_pack("{s:o,s:I,s:o,s:o,s:o}", "name", sd_json_str(hosts[i].name), "offset_ns",
                      (json_int_t)hosts[i].offset_ns, "bound_ns",
                      hosts[i].bound_ns < 0 ? json_null() : json_integer(hosts[i].bound_ns),
                      "drift", sd_json_number(hosts[i].drift), "method",
                      sd_json_text(hosts[i].method)));
}

static void fill_span_time(struct sd_field *field)
{
    if (((const struct facts *)field->item)->incident.spans.count)
        sd_fill_moment(field);
}

static void fill_matched(struct sd_field *field)
{
    const struct sd_incident *incident = sd_field_member(field);
    if (incident->kernel)
        sd_field_count(field, sd_kernel_matched(incident));
}

#define FACT(member) SD_MEMBER(struct facts, member)
#define FROM(member, how) SD_FILL_FROM(struct facts, member, how)
#define REPAIR(name, member) \
    .key = "repairs." name, .only = SD_IN_JSON, FACT(incident.repairs.member)

static const struct sd_column columns[] = {
    {.key = "formats", FROM(incident, fill_formats)},
    {.key = "requests", FACT(incident.spans.requests.count)},
    {.key = "spans", FACT(incident.spans.count)},
    {.key = "services", FACT(census.service_count)},
    {.key = "service_names", .only = SD_IN_JSON, FROM(census, fill_services)},
    {.key = "unfinished", FACT(census.unfinished)},
    {.key = "errors", .only = SD_IN_JSON, FACT(census.errors)},
    {.key = "events", FACT(incident.event_count)},
    {.key = "lost_events", FACT(incident.lost_events)},
    {.key = "hosts", FROM(incident, fill_hosts)},
    {.key = "start", .only = SD_IN_JSON, FROM(census.start_ns, fill_span_time)},
    {.key = "end", .only = SD_IN_JSON, FROM(census.end_ns, fill_span_time)},
    {.key = "matched_spans", .only = SD_IN_JSON, FROM(incident, fill_matched)},
    {.key = "files", .only = SD_IN_JSON, FACT(incident.files_read)},
    {.key = "skipped_files", .only = SD_IN_JSON, FACT(incident.files_skipped)},
    {REPAIR("duplicates", duplicates)},
    {REPAIR("joined", joined)},
    {REPAIR("reused_ids", reused_ids)},
    {REPAIR("orphans", orphans)},
    {REPAIR("cycles", cycles)},
    {REPAIR("negative", negative)},
    {REPAIR("outside_parent", outside)},
    {REPAIR("shifted", shifted)},
    {0},
};

void sd_print_info(const struct sd_incident *incident, enum sd_output_format format)
{
    struct facts facts = {*incident, sd_take_census(&incident->spans)};
    struct sd_listing listing = {columns, .items = &facts, .item_count = 1};
    if (format == SD_JSON)
        sd_json_report(stdout, &incident->warnings, sd_item_json(listing, &facts));
    else if (format == SD_CSV)
        sd_print_listing(stdout, listing, SD_CSV, 1);
    else
        print_text(incident, &facts.census);
    SD_FREE(facts.census.services);
}
