#include "remote/clickhouse/fetch.h"
#include "core/base/text.h"
#include "io/system/progress.h"
#include "remote/clickhouse/pushdown.h"
#include "remote/servers/chooser.h"
#include "remote/servers/harvest.h"
#include <inttypes.h>
#include <math.h>

#define IDS_PER_QUERY 4000 /* a query may be 256 KiB long */
#define PUSHDOWN_EXAMPLES 200
/* Salted, or it would pick one shard of a table that is spread by cityHash64(TraceId). */
#define LOT "cityHash64(TraceId, 'lot')"

static const char *const fetched_columns[] = {
    "TraceId",     "SpanId",     "ParentSpanId",  "SpanName",       "SpanKind",
    "ServiceName", "StatusCode", "StatusMessage", "SpanAttributes", "ResourceAttributes",
    "TraceState",
};

struct fetcher {
    struct sd_clickhouse *database;
    struct sd_harvest harvest;
    sd_texts ids; /* as the table spells them */
    size_t missing;
    struct sd_error failure;
};

static bool list_services(struct sd_clickhouse *database, sd_texts *names, struct sd_error *err)
{
    json_t *rows = sd_clickhouse_rows(
        database, err, "SELECT DISTINCT ServiceName FROM %s WHERE %s LIMIT 10000", database->table,
        sd_sql_within(database, sd_search_extent(&database->server->search)));
    return sd_take_column(rows, "ServiceName", names);
}

static bool ask_for_service(struct sd_clickhouse *database, struct sd_error *err)
{
    struct sd_trace_search *search = &database->server->search;
    SD_SCOPED sd_texts services = {0};
    return list_services(database, &services, err) &&
           (services.count ||
            sd_fail(err, "no span began from %s; try --since, or a longer --window",
                    sd_window_text(sd_search_extent(search)).text)) &&
           sd_settle_service(search, &services, err);
}

/* The lowest lots. A first cut by the estimate keeps the server from grouping every trace. */
static bool draw_ids(struct fetcher *fetcher, struct sd_window window, struct sd_error *err)
{
    struct sd_clickhouse *database = fetcher->database;
    uint32_t sample = database->server->search.sample;
    const char *fitting =
        sd_lasting("FROM %s WHERE %s", database->table, sd_sql_fits(database, window));
    json_auto_t *estimate =
        sd_clickhouse_rows(database, err, "SELECT uniq(TraceId) AS requests %s", fitting);
    if (!estimate)
        return false;
    int64_t requests = sd_row_integer(json_array_get(estimate, 0), "requests");
    double share = (2.0 * sample + 100) / (double)SD_MAX(requests, 1);
    const char *cut =
        share < 1 ? sd_lasting(" AND " LOT " < %" PRIu64, (uint64_t)ldexp(share, 64)) : "";
    json_t *rows = sd_clickhouse_rows(
        database, err, "SELECT TraceId %s%s GROUP BY TraceId ORDER BY " LOT " LIMIT %" PRIu32,
        fitting, cut, sample + 1);
    bool drawn = sd_take_column(rows, "TraceId", &fetcher->ids);
    if (fetcher->ids.count > sample && !database->server->load->incident->is_sample)
        sd_server_warn(database->server,
                       "took %s of about %s requests from %s, at random; --pushdown uses them all",
                       sd_count(sample).text, sd_count((uint64_t)SD_MAX(requests, sample + 1)).text,
                       sd_window_text(window).text);
    fetcher->ids.count = SD_MIN(fetcher->ids.count, sample);
    return drawn;
}

static void append_columns(const struct sd_clickhouse *database, sd_buffer *sql, bool outer)
{
    bool details = database->server->wanted & SD_ATTRIBUTES;
    for (size_t i = 0; i < SD_LENGTH(fetched_columns); i++)
        if (sd_setting(&database->columns, fetched_columns[i]))
            sd_append_format(sql, ", %s", fetched_columns[i]);
    if (!details || !sd_setting(&database->columns, "Events.Attributes"))
        return;
    sd_append_text(sql, ", `Events.Name`, `Events.Attributes`, ");
    sd_append_text(sql, outer ? "event_times AS `Events.Timestamp`"
                              : "arrayMap(t -> toUnixTimestamp64Nano(t), `Events.Timestamp`) "
                                "AS event_times");
}

/* Times leave as integers, since text would be in the server's zone. They get their columns' names
 * back outside the subquery, where those no longer hide the columns from WHERE. */
static void append_span_query(const struct sd_clickhouse *database, sd_buffer *sql,
                              const char *const *ids, size_t count, const struct sd_window *window)
{
    sd_append_text(sql, "SELECT start_ns AS Timestamp, length_ns AS Duration");
    append_columns(database, sql, true);
    sd_append_format(sql, " FROM (SELECT %s AS start_ns, toInt64(Duration) AS length_ns",
                     sd_sql_start(database));
    append_columns(database, sql, false);
    sd_append_format(sql, " FROM %s WHERE TraceId IN (", database->table);
    for (size_t i = 0; i < count; i++)
        sd_append_format(sql, "%s%s", i ? "," : "", sd_sql_text(ids[i]));
    sd_append_format(sql, ")%s%s)", window ? " AND " : "",
                     window ? sd_sql_around(database, *window) : "");
}

/* A span that runs past the margin may have children that were not fetched. */
static void mark_cut(struct sd_spans *spans, int64_t limit_ns)
{
    for (uint32_t row = 0; row < spans->count; row++)
        if (spans->duration_ns[row] > limit_ns - spans->start_ns[row])
            spans->flags[row] |= SD_SPAN_PARTIAL;
}

bool sd_clickhouse_spans(struct sd_clickhouse *database, const char *const *ids, size_t count,
                         const struct sd_window *window, struct sd_spans *spans,
                         struct sd_error *err)
{
    SD_SCOPED sd_buffer sql = {0}, reply = {0};
    append_span_query(database, &sql, ids, count, window);
    bool ok = sd_clickhouse_ask(database, sd_buffer_text(&sql), &reply, err) &&
              sd_reply_spans(database->server, &reply, spans, err);
    if (ok && window)
        mark_cut(spans, window->to_ns + database->margin_ns);
    return ok;
}

/* Fetches the traces of `ids`, and empties that. A batch that fails is counted as missing. */
static void fetch_spans(struct fetcher *fetcher, const struct sd_window *window)
{
    struct sd_clickhouse *database = fetcher->database;
    sd_progress_begin("Fetching from ClickHouse", fetcher->ids.count, "traces");
    for (size_t first = 0; first < fetcher->ids.count; first += IDS_PER_QUERY) {
        size_t count = SD_MIN(fetcher->ids.count - first, IDS_PER_QUERY);
        SD_SCOPED_BY(sd_spans_free) struct sd_spans spans = {0};
        if (sd_clickhouse_spans(database, fetcher->ids.at + first, count, window, &spans,
                                &fetcher->failure))
            sd_harvest_take(&fetcher->harvest, &spans, NULL);
        else
            fetcher->missing += count;
        sd_progress_add(count);
    }
    sd_progress_end();
    SD_FREE(fetcher->ids);
}

static void fetch_by_id(struct fetcher *fetcher)
{
    struct sd_trace_server *server = fetcher->database->server;
    SD_EACH (id, server->search.trace_ids)
        SD_PUSH(fetcher->ids, sd_lasting("%016" PRIx64 "%016" PRIx64, id->high, id->low));
    fetch_spans(fetcher, NULL);
    SD_EACH (id, server->search.trace_ids) {
        if (!fetcher->missing && !sd_harvest_find(&fetcher->harvest, *id, 0)->has_spans)
            sd_server_warn(server, "the table has no trace %s", sd_trace_id_text(*id).text);
    }
}

static bool explain_nothing(struct fetcher *fetcher, struct sd_error *err)
{
    struct sd_trace_server *server = fetcher->database->server;
    if (fetcher->missing)
        return sd_fail(err, "%s", fetcher->failure.cause);
    if (server->search.trace_ids.count)
        return sd_fail(err, "the table has no such trace");
    SD_SCOPED sd_texts services = {0};
    list_services(fetcher->database, &services, err);
    return sd_fail_empty_search(&server->search, &services, err);
}

static bool fetch_requests(struct sd_clickhouse *database, struct sd_error *err)
{
    struct sd_trace_server *server = database->server;
    const struct sd_trace_search *search = &server->search;
    struct fetcher fetcher = {.database = database};
    bool ok = true;
    if (search->trace_ids.count)
        fetch_by_id(&fetcher);
    for (size_t i = 0; ok && !search->trace_ids.count && i < search->window_count; i++) {
        ok = draw_ids(&fetcher, search->windows[i], err);
        fetch_spans(&fetcher, &search->windows[i]);
    }
    SD_EACH (find, fetcher.harvest.finds)
        find->chosen = true;
    size_t count = ok ? sd_harvest_deliver(&fetcher.harvest, server) : 0;
    ok = ok && (count || explain_nothing(&fetcher, err));
    if (ok && server->load->incident->is_sample)
        sd_server_warn(server,
                       "the call tree's counts, durations, self times and verdicts are of every "
                       "request; the rest (critical times, causes, --flat, lists of requests, "
                       "what counts as slow) is of %s example%s",
                       sd_count(count).text, sd_plural(count));
    if (ok && fetcher.missing)
        sd_server_warn(server, "%s trace%s could not be fetched: %s",
                       sd_count(fetcher.missing).text, sd_plural(fetcher.missing),
                       fetcher.failure.cause);
    sd_harvest_free(&fetcher.harvest);
    return ok;
}

bool sd_clickhouse_read(struct sd_trace_server *server, struct sd_error *err)
{
    struct sd_trace_search *search = &server->search;
    struct sd_clickhouse *database = sd_clickhouse_open(server, err);
    sd_incident_add_format(server->load->incident, "clickhouse");
    if (!database ||
        (!search->service && !search->trace_ids.count && !ask_for_service(database, err)))
        return false;
    if (sd_setting(&server->settings, "pushdown")) {
        if (!sd_setting(&server->settings, "sample"))
            search->sample = PUSHDOWN_EXAMPLES;
        if (!sd_pushdown_attach(database, err))
            return false;
    }
    return fetch_requests(database, err);
}
