#include "formats/spans/table_rows.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "formats/pod_name.h"
#include <ctype.h>

void sd_span_table_free(void *state)
{
    struct sd_span_table *table = state;
    sd_columns_free(&table->columns);
    SD_FREE(table->times.bare_lengths);
    SD_FREE(table->json);
    SD_FREE(table->items[0]);
    SD_FREE(table->items[1]);
}

static bool is_any_of(struct sd_chars text, const char *const *words)
{
    while (*words && !sd_chars_equal_any_case(text, *words))
        words++;
    return *words;
}

static struct sd_chars written_cell(const struct sd_span_table *table, enum sd_column_role role)
{
    const struct sd_column_choice *choice = &table->columns.of[role];
    return choice->found && choice->column < table->cell_count ? table->cells[choice->column]
                                                               : SD_CHARS("");
}

/* Empty also for the ways in which databases and spreadsheets write "nothing". */
static struct sd_chars cell(const struct sd_span_table *table, enum sd_column_role role)
{
    static const char *const nothing[] = {"\\N", "null", "none", "nan", "nat",
                                          "n/a", "#n/a", "<na>", "-",   NULL};
    struct sd_chars text = written_cell(table, role);
    bool empty = text.length <= 4 && role != SD_COLUMN_NAME && is_any_of(text, nothing);
    return empty ? SD_CHARS("") : text;
}

/* Rewrites the 'strings' of ClickHouse and Python as JSON's. */
static struct sd_chars as_json(struct sd_chars text, sd_buffer *out)
{
    char quote = 0;
    out->count = 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.at[i];
        if (quote && c == '\\' && i + 1 < text.length) {
            c = text.at[++i];
            if (c && strchr("\"\\bfnrtu", c))
                SD_PUSH(*out, '\\');
        } else if (quote ? c == quote : c == '\'' || c == '"') {
            quote = quote ? 0 : c;
            c = '"';
        } else if (quote && c == '"') {
            SD_PUSH(*out, '\\');
        } else if (!quote) {
            c = (char)tolower((unsigned char)c); /* Python's True */
        }
        SD_PUSH(*out, (unsigned char)c < ' ' ? ' ' : c);
    }
    return sd_chars_in(out);
}

static void read_nested(struct sd_span_json *in, enum sd_column_role role,
                        void (*read)(struct sd_span_json *))
{
    struct sd_span_table *table = in->state;
    struct sd_chars text = cell(table, role);
    if (text.length <= 2)
        return;
    bool nested = *text.at == '{' || *text.at == '[';
    if (!nested || !sd_pull_within(in, as_json(text, &table->json), read))
        sd_draft_attribute(&in->draft, SD_OF_SPAN,
                           sd_chars_of(sd_column_name(&table->columns, role)), text);
}

static void read_resource_attributes(struct sd_span_json *in)
{
    sd_pull_attributes(in, SD_OF_RESOURCE);
}

/* {"name": "shop", "version": "2"} */
static void read_service(struct sd_span_json *in)
{
    SD_EACH_MEMBER (key, &in->json)
        if (SD_IS(key, "name"))
            in->draft.resource.service = sd_intern_chars(sd_pull_text(&in->json));
        else
            sd_pull_skip(&in->json);
}

static void read_items(struct sd_span_json *in)
{
    struct sd_span_table *table = in->state;
    SD_EACH_ELEMENT (&in->json)
        SD_PUSH(table->items[1], sd_intern_chars(sd_pull_text(&in->json)));
}

/* Reads two parallel lists into `items`, and returns their length. */
static size_t read_pairs(struct sd_span_json *in, enum sd_column_role first,
                         enum sd_column_role second)
{
    struct sd_span_table *table = in->state;
    table->items[0].count = table->items[1].count = 0;
    read_nested(in, first, read_items);
    SD_PUSH_ALL(table->items[0], table->items[1]);
    table->items[1].count = 0;
    read_nested(in, second, read_items);
    return SD_MIN(table->items[0].count, table->items[1].count);
}

static void read_events(struct sd_span_json *in)
{
    struct sd_span_table *table = in->state;
    bool listed = sd_pull_array(&in->json);
    for (size_t i = 0; i < SD_MIN(table->items[0].count, table->items[1].count); i++) {
        struct sd_chars time = sd_chars_of(sd_text(table->items[0].at[i]));
        int64_t time_ns;
        if (!sd_parse_decimal(time.at, time.length, 0, &time_ns) &&
            !sd_parse_timestamp(time.at, time.length, &time_ns))
            time_ns = in->draft.span.start_ns;
        sd_draft_event_name(&in->draft, sd_chars_of(sd_text(table->items[1].at[i])));
        listed = listed && sd_pull_element(&in->json);
        if (listed)
            sd_pull_attributes(in, SD_OF_EVENT);
        sd_draft_end_event(&in->draft, time_ns);
    }
}

static void read_details(struct sd_span_json *in)
{
    struct sd_span_table *table = in->state;
    if (read_pairs(in, SD_COLUMN_EVENT_TIMES, SD_COLUMN_EVENT_NAMES)) {
        struct sd_chars attributes = cell(table, SD_COLUMN_EVENT_ATTRIBUTES);
        sd_pull_within(in, as_json(attributes, &table->json), read_events);
    }
    size_t links = read_pairs(in, SD_COLUMN_LINK_TRACES, SD_COLUMN_LINK_SPANS);
    for (size_t i = 0; i < links; i++)
        sd_draft_link(&in->draft, sd_parse_trace_id(sd_chars_of(sd_text(table->items[0].at[i]))),
                      sd_parse_span_id(sd_chars_of(sd_text(table->items[1].at[i]))));
}

static void read_other_columns(struct sd_span_json *in)
{
    const struct sd_span_table *table = in->state;
    for (uint32_t i = 0; i < SD_MIN(table->cell_count, table->columns.names.count); i++) {
        struct sd_chars key = sd_chars_of(sd_text(table->columns.names.at[i]));
        struct sd_chars value = table->cells[i];
        bool empty = !value.length || SD_IS(value, "[]") || SD_IS(value, "{}");
        if (key.length && !empty && sd_draft_wants(&in->draft, SD_OF_SPAN, key) &&
            !sd_columns_has_role(&table->columns, i))
            sd_draft_attribute(&in->draft, SD_OF_SPAN, key, value);
    }
}

static void read_resource(struct sd_span_json *in)
{
    const struct sd_span_table *table = in->state;
    struct sd_draft *draft = &in->draft;
    struct sd_chars service = cell(table, SD_COLUMN_SERVICE), pod = cell(table, SD_COLUMN_POD);
    struct sd_chars host = cell(table, SD_COLUMN_HOST), pid = cell(table, SD_COLUMN_PID);
    draft->resource.service = sd_intern_chars(service.length ? service : sd_service_of_pod(pod));
    draft->resource.host = sd_intern_chars(host.length ? host : pod);
    if (pod.length)
        sd_draft_attribute(draft, SD_OF_RESOURCE,
                           sd_chars_of(sd_column_name(&table->columns, SD_COLUMN_POD)), pod);
    if (pid.length)
        sd_draft_attribute(draft, SD_OF_RESOURCE, SD_CHARS("process.pid"), pid);
    if (SD_STARTS(service, "{"))
        read_nested(in, SD_COLUMN_SERVICE, read_service);
    bool is_whole = sd_chars_hold(cell(table, SD_COLUMN_RESOURCE), "\"attributes\":");
    read_nested(in, SD_COLUMN_RESOURCE, is_whole ? sd_pull_resource : read_resource_attributes);
}

/* A column of numbers with an empty cell comes back from pandas as 12.0. */
static struct sd_chars id_cell(const struct sd_span_table *table, enum sd_column_role role)
{
    struct sd_chars text = cell(table, role);
    if (text.length > 2 && !memcmp(text.at + text.length - 2, ".0", 2) &&
        strspn(text.at, "-0123456789") == text.length - 2)
        text.length -= 2;
    return text;
}

struct sd_trace_id sd_span_table_trace(const struct sd_span_table *table)
{
    return sd_parse_trace_id(id_cell(table, SD_COLUMN_TRACE));
}

/* Where the table has no ids, each row is a request. */
static void read_ids(const struct sd_span_table *table, struct sd_draft *draft)
{
    static const char *const no_parent[] = {"root", "-1", NULL};
    const struct sd_column_choice *of = table->columns.of;
    struct sd_chars id = id_cell(table, SD_COLUMN_SPAN), parent = id_cell(table, SD_COLUMN_PARENT);
    struct sd_chars trace = id_cell(table, SD_COLUMN_TRACE);
    uint64_t made_up = table->rows;
    if (!of[SD_COLUMN_SPAN].found || !of[SD_COLUMN_TRACE].found)
        for (size_t i = 0; i < table->cell_count; i++)
            made_up = sd_mix(made_up) + sd_hash(table->cells[i].at, table->cells[i].length);
    bool traced = of[SD_COLUMN_TRACE].found || (table->is_listed && of[SD_COLUMN_SPAN].found);
    sd_draft_trace(draft, traced ? sd_parse_trace_id(trace) : (struct sd_trace_id){.low = made_up});
    draft->span.id = of[SD_COLUMN_SPAN].found ? sd_parse_span_id(id) : made_up;
    /* Azure gives a root its trace as a parent. */
    bool of_trace = parent.length == 32 && id.length == 16 && sd_chars_equal(parent, trace);
    draft->span.parent_id = of_trace || is_any_of(parent, no_parent) ? 0 : sd_parse_span_id(parent);
    draft->given |= id.length || !of[SD_COLUMN_SPAN].found ? SD_GIVEN_ID : 0;
}

static void read_outcome(struct sd_span_json *in)
{
    const struct sd_span_table *table = in->state;
    struct sd_draft *draft = &in->draft;
    static const char *const fine[] = {"", "no", "n", "f", "ok", NULL};
    static const char *const failed[] = {"false", "no", "n", "f", "0", NULL};
    struct sd_chars error = cell(table, SD_COLUMN_ERROR), status = cell(table, SD_COLUMN_STATUS);
    if (!is_any_of(error, fine))
        sd_draft_attribute(draft, SD_OF_SPAN, SD_CHARS("error"), error);
    else if (is_any_of(cell(table, SD_COLUMN_SUCCESS), failed))
        sd_draft_attribute(draft, SD_OF_SPAN, SD_CHARS("error"), SD_CHARS("true"));
    if (SD_STARTS(status, "{"))
        read_nested(in, SD_COLUMN_STATUS, sd_pull_status);
    else
        sd_draft_status(draft, status);
    if (status.length && isdigit((unsigned char)*status.at)) /* such as HTTP's */
        sd_draft_attribute(draft, SD_OF_SPAN,
                           sd_chars_of(sd_column_name(&table->columns, SD_COLUMN_STATUS)), status);
    sd_draft_status_message(draft, cell(table, SD_COLUMN_MESSAGE));
}

/* A span with no end is still running, but a duration that is missing could be any. */
static bool has_length(const struct sd_span_table *table, struct sd_time_cells times,
                       struct sd_error *err)
{
    return times.end.length || times.duration.length || !times.start.length ||
           table->columns.of[SD_COLUMN_END].found ||
           sd_fail(err, "'%.*s' in column %.60s is not a duration",
                   SD_SHOWN(written_cell(table, SD_COLUMN_DURATION)),
                   sd_column_name(&table->columns, SD_COLUMN_DURATION));
}

bool sd_span_table_finish(struct sd_span_table *table, struct sd_load *load,
                          const struct sd_source *source, struct sd_error *err)
{
    if (table->untimed_rows && table->untimed_rows * 2 >= table->rows)
        return sd_fail_line(err, table->first_untimed_line, "%s", table->first_fault.cause);
    if (table->untimed_rows)
        sd_load_warn(load, source, "left out %s row%s, from line %s on: %s",
                     sd_count(table->untimed_rows).text, sd_plural(table->untimed_rows),
                     sd_count(table->first_untimed_line).text, table->first_fault.cause);
    return sd_table_times_finish(&table->times, &table->columns, load, source, err);
}

bool sd_span_table_add(struct sd_span_json *in, uint64_t line, struct sd_error *err)
{
    struct sd_span_table *table = in->state;
    struct sd_draft *draft = &in->draft;
    struct sd_time_cells times = {cell(table, SD_COLUMN_START), cell(table, SD_COLUMN_END),
                                  cell(table, SD_COLUMN_DURATION)};
    table->rows++;
    read_ids(table, draft);
    if (draft->given & SD_GIVEN_ID &&
        (!has_length(table, times, err) ||
         !sd_table_times_read(&table->times, &table->columns, times, draft, err))) {
        if (!table->untimed_rows++) {
            table->first_untimed_line = line;
            table->first_fault = *err;
        }
        sd_draft_discard(draft);
        return true;
    }
    draft->span.name = sd_intern_chars(cell(table, SD_COLUMN_NAME));
    sd_draft_kind(draft, cell(table, SD_COLUMN_KIND));
    if (cell(table, SD_COLUMN_TID).length)
        sd_draft_attribute(draft, SD_OF_SPAN, SD_CHARS("thread.id"), cell(table, SD_COLUMN_TID));
    read_outcome(in);
    sd_draft_trace_state(draft, cell(table, SD_COLUMN_TRACE_STATE));
    read_resource(in);
    read_nested(in, SD_COLUMN_ATTRIBUTES, sd_pull_span_attributes);
    read_other_columns(in);
    if (draft->details)
        read_details(in);
    const char *fault = sd_draft_add(draft);
    return !fault || sd_fail(err, "%s", fault);
}
