#include "remote/clickhouse/table.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

#define USUAL_TABLE "otel_traces"
#define USUAL_MARGIN_NS (300 * SD_SECOND)

static const char *const needed_columns[] = {"Timestamp",   "Duration",     "TraceId",
                                             "SpanId",      "ParentSpanId", "SpanName",
                                             "ServiceName", "StatusCode"};

static const char *quoted(const char *text, char quote)
{
    SD_SCOPED sd_buffer escaped = {0};
    for (const char *c = text; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == quote || *c == '\\')
            sd_append_format(&escaped, "\\x%02x", (unsigned)*c);
        else
            SD_PUSH(escaped, *c);
    }
    return sd_lasting("%c%s%c", quote, sd_buffer_text(&escaped), quote);
}

const char *sd_sql_text(const char *text)
{
    return quoted(text, '\'');
}

static bool has_type(const struct sd_clickhouse *database, const char *column, const char *start)
{
    const char *type = sd_setting(&database->columns, column);
    return type && strncmp(type, start, strlen(start)) == 0;
}

const char *sd_sql_start(const struct sd_clickhouse *database)
{
    return has_type(database, "Timestamp", "DateTime64") ? "toUnixTimestamp64Nano(Timestamp)"
                                                         : "toInt64(Timestamp)";
}

/* The column stays bare, so that partitions and the primary key can narrow the scan. */
const char *sd_sql_within(const struct sd_clickhouse *database, struct sd_window window)
{
    const char *convert =
        has_type(database, "Timestamp", "DateTime64") ? "fromUnixTimestamp64Nano" : "";
    return sd_lasting("Timestamp >= %s(toInt64(%" PRId64 ")) AND Timestamp < %s(toInt64(%" PRId64
                      "))",
                      convert, window.from_ns, convert, window.to_ns);
}

const char *sd_sql_around(const struct sd_clickhouse *database, struct sd_window window)
{
    return sd_sql_within(database,
                         (struct sd_window){SD_MAX(0, window.from_ns - database->margin_ns),
                                            window.to_ns + database->margin_ns});
}

static const char *or_has_attribute(const struct sd_clickhouse *database, const char *column,
                                    struct sd_attribute attribute)
{
    const char *key = sd_text(attribute.key), *value = sd_sql_text(sd_text(attribute.value));
    if (has_type(database, column, "Map"))
        return sd_lasting(" OR %s[%s] = %s", column, sd_sql_text(key), value);
    if (has_type(database, column, "JSON"))
        return sd_lasting(" OR toString(%s.%s) = %s", column, quoted(key, '`'), value);
    return "";
}

const char *sd_sql_fits(const struct sd_clickhouse *database, struct sd_window window)
{
    const struct sd_trace_search *search = &database->server->search;
    SD_SCOPED sd_buffer sql = {0};
    sd_append_format(&sql, "ServiceName = %s", sd_sql_text(sd_text(search->service)));
    if (search->operation)
        sd_append_format(&sql, " AND SpanName = %s", sd_sql_text(sd_text(search->operation)));
    if (search->min_duration_ns)
        sd_append_format(&sql, " AND toInt64(Duration) >= %" PRId64, search->min_duration_ns);
    if (search->max_duration_ns)
        sd_append_format(&sql, " AND toInt64(Duration) <= %" PRId64, search->max_duration_ns);
    SD_EACH (attribute, search->attributes)
        sd_append_format(&sql, " AND (%s%s%s)",
                         sd_is_error_attribute(*attribute) ? SD_SQL_FAILED : "0",
                         or_has_attribute(database, "SpanAttributes", *attribute),
                         or_has_attribute(database, "ResourceAttributes", *attribute));
    return sd_lasting("%s AND %s", sd_sql_within(database, window), sd_buffer_text(&sql));
}

static bool post(struct sd_clickhouse *database, const char *sql, uint64_t id,
                 struct sd_http_reply *reply, struct sd_error *err)
{
    SD_SCOPED sd_buffer url = {0};
    sd_append_format(&url, "%s/", database->server->address.base);
    sd_url_add(&url, "query_id", "spandiff-%016" PRIx64, id);
    sd_url_add(&url, "wait_end_of_query", "1");
    if (database->may_set) {
        sd_url_add(&url, "enable_http_compression", "1");
        /* Grouped traces then come in 256 small blocks, and go to disk rather than fill memory. */
        sd_url_add(&url, "group_by_two_level_threshold", "5000");
        sd_url_add(&url, "max_bytes_before_external_group_by", "1000000000");
    }
    if (database->may_set && database->cancels_on_close)
        sd_url_add(&url, "cancel_http_readonly_queries_on_client_close", "1");
    if (database->may_set && database->read_only_unset)
        sd_url_add(&url, "readonly", "2");
    struct sd_http_request request = {.url = sd_buffer_text(&url),
                                      .body = sql,
                                      .content_type = "text/plain; charset=utf-8",
                                      .starts_work = database->columns.count,
                                      .cancel = database->cancel};
    return sd_http_send(database->server->http, &request, reply, err);
}

/* A query outlives its connection. */
static void kill_query(struct sd_clickhouse *database, uint64_t id)
{
    struct sd_clickhouse plain = {.server = database->server};
    struct sd_http_reply reply;
    SD_SCOPED char *sql =
        sd_format("KILL QUERY WHERE query_id = 'spandiff-%016" PRIx64 "' ASYNC", id);
    post(&plain, sql, id + 1, &reply, &(struct sd_error){0});
    SD_FREE(reply.body);
}

/* An error can follow rows, under status 200: as text, or as a row with only "exception". */
static const char *late_exception(const char *body)
{
    for (const char *line = body; *line; line += *line == '\n') {
        const char *end = strchrnul(line, '\n');
        bool is_row = *line == '{' && end[-1] == '}' && strncmp(line, "{\"exception\":", 13) != 0;
        if (end > line && !is_row)
            return strstr(line, "Code: ") ? strstr(line, "Code: ") : line;
        line = end;
    }
    return NULL;
}

/* Unless ClickHouse itself said why it ended the query. Its code 216 says that the id is in use. */
static bool may_still_run(const struct sd_http_reply *reply)
{
    return !reply->status || !strstr(reply->body.at, "Code: ") ||
           strstr(reply->body.at, "Code: 216");
}

static bool run_once(struct sd_clickhouse *database, const char *sql, struct sd_http_reply *reply,
                     struct sd_error *err)
{
    uint64_t id = 0;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        id = sd_mix((uint64_t)sd_realtime_ns());
    bool ok = post(database, sql, id, reply, err);
    if (!ok && database->columns.count && may_still_run(reply))
        kill_query(database, id);
    return ok;
}

/* A proxy that lost its connection (502) may do better next time. One that tired of waiting (504)
 * would tire again. */
static bool run(struct sd_clickhouse *database, const char *sql, struct sd_http_reply *reply,
                struct sd_error *err)
{
    bool ok = run_once(database, sql, reply, err);
    if (reply->status == 502 && database->columns.count) {
        SD_FREE(reply->body);
        *err = (struct sd_error){0};
        ok = run_once(database, sql, reply, err);
    }
    if (reply->status == 504 && database->columns.count)
        sd_fail(err, "HTTP 504: a proxy gave up waiting for the query; raise its time limit, or "
                     "search a shorter time");
    return ok;
}

bool sd_clickhouse_ask(struct sd_clickhouse *database, const char *sql, sd_buffer *reply,
                       struct sd_error *err)
{
    struct sd_http_reply answer;
    SD_SCOPED char *query = sd_format("%s FORMAT JSONEachRow", sql);
    bool ok = run(database, query, &answer, err);
    const char *exception = ok ? late_exception(answer.body.at) : NULL;
    if (exception && *exception == '<')
        ok = sd_fail(err, "the reply is a web page: is this ClickHouse's HTTP port?");
    else if (exception)
        ok = sd_fail(err, "the query failed partway: %.*s",
                     (int)SD_MIN(strcspn(exception, "\n"), 400), exception);
    if (!ok)
        SD_FREE(answer.body);
    *reply = answer.body;
    return ok;
}

/* Names may be any bytes, and jansson takes only UTF-8. */
static json_t *parse_row(const char *line, size_t length)
{
    SD_SCOPED sd_buffer valid = {0};
    sd_append_valid_utf8(&valid, line, length);
    return json_loads(sd_buffer_text(&valid), JSON_ALLOW_NUL, NULL);
}

bool sd_clickhouse_each(struct sd_clickhouse *database, const char *sql,
                        void (*take)(void *context, json_t *row), void *context,
                        struct sd_error *err)
{
    sd_buffer reply;
    bool ok = sd_clickhouse_ask(database, sql, &reply, err);
    for (const char *line = reply.at; ok && *(line += strspn(line, "\n"));) {
        size_t length = strcspn(line, "\n");
        json_auto_t *row = parse_row(line, length);
        if (row)
            take(context, row);
        else
            ok = sd_fail(err, "a row of the reply is not JSON");
        line += length;
    }
    SD_FREE(reply);
    return ok;
}

static void keep_row(void *rows, json_t *row)
{
    json_array_append(rows, row);
}

json_t *sd_clickhouse_rows(struct sd_clickhouse *database, struct sd_error *err, const char *format,
                           ...)
{
    SD_SCOPED char *sql = SD_FORMATTED(format);
    json_t *rows = json_array();
    if (sd_clickhouse_each(database, sql, keep_row, rows, err))
        return rows;
    json_decref(rows);
    return NULL;
}

bool sd_take_column(json_t *rows, const char *column, sd_texts *texts)
{
    json_auto_t *taken = rows;
    for (size_t i = 0; i < json_array_size(taken); i++)
        SD_PUSH(*texts, sd_lasting("%s", sd_row_text(json_array_get(taken, i), column)));
    return taken;
}

const char *sd_row_text(const json_t *row, const char *column)
{
    const char *text = json_string_value(json_object_get(row, column));
    return text ? text : "";
}

int64_t sd_row_integer(const json_t *row, const char *column)
{
    const char *text = sd_row_text(row, column);
    int64_t value = json_integer_value(json_object_get(row, column));
    return *text && !sd_parse_decimal(text, strlen(text), 0, &value) ? 0 : value;
}

static bool read_permissions(struct sd_clickhouse *database, struct sd_error *err)
{
    json_auto_t *rows =
        sd_clickhouse_rows(database, err,
                           "SELECT name, value FROM system.settings WHERE name IN "
                           "('readonly', 'cancel_http_readonly_queries_on_client_close')");
    json_t *row;
    size_t i;
    json_array_foreach (rows, i, row) {
        if (strcmp(sd_row_text(row, "name"), "readonly") == 0) {
            database->may_set = sd_row_integer(row, "value") != 1;
            database->read_only_unset = sd_row_integer(row, "value") == 0;
        } else {
            database->cancels_on_close = true;
        }
    }
    return rows != NULL;
}

static const char *qualified(const char *database, const char *table)
{
    return sd_lasting("%s.%s", quoted(database, '`'), quoted(table, '`'));
}

/* From "Distributed('cluster', 'database', 'table', key)", where old servers leave quotes out. */
static void read_shards(struct sd_clickhouse *database, const json_t *table)
{
    const char *at = sd_row_text(table, "engine_full");
    if (strncmp(at, "Distributed(", strlen("Distributed(")) != 0)
        return;
    const char *parts[3];
    at += strlen("Distributed(");
    for (size_t i = 0; i < SD_LENGTH(parts); i++) {
        at += strspn(at, " ,'`");
        parts[i] = sd_lasting("%.*s", (int)strcspn(at, ",)'`"), at);
        at += strcspn(at, ",)");
    }
    database->cluster = sd_sql_text(parts[0]);
    database->shard_table =
        qualified(*parts[1] ? parts[1] : sd_row_text(table, "database"), parts[2]);
}

static const char *wanted_table(const sd_settings *settings)
{
    const char *either = sd_setting(settings, "database-or-table");
    const char *schema = either ? either : sd_setting(settings, "database");
    const char *table = sd_setting(settings, "table");
    return sd_lasting("name = %s%s%s", sd_sql_text(table ? table : USUAL_TABLE),
                      schema ? sd_lasting(" AND database = %s", sd_sql_text(schema)) : "",
                      either ? sd_lasting(" OR name = %s", sd_sql_text(either)) : "");
}

static bool find_table(struct sd_clickhouse *database, struct sd_error *err)
{
    json_auto_t *rows = sd_clickhouse_rows(
        database, err,
        "SELECT database, name, engine_full, database = currentDatabase() AS own "
        "FROM system.tables WHERE %s ORDER BY own DESC, database",
        wanted_table(&database->server->address.settings));
    const json_t *first = json_array_get(rows, 0), *second = json_array_get(rows, 1);
    if (rows && !first) {
        sd_fail(err, "no such table; end the URL with /DATABASE.TABLE (usually " USUAL_TABLE ")");
    } else if (second && !sd_row_integer(first, "own")) {
        sd_fail(err, "both %s and %s have such a table; end the URL with /DATABASE.TABLE",
                sd_row_text(first, "database"), sd_row_text(second, "database"));
    } else if (first) {
        database->table = qualified(sd_row_text(first, "database"), sd_row_text(first, "name"));
        read_shards(database, first);
    }
    return database->table;
}

static bool read_columns(struct sd_clickhouse *database, struct sd_error *err)
{
    json_auto_t *rows = sd_clickhouse_rows(database, err, "DESCRIBE TABLE %s", database->table);
    json_t *row;
    size_t i;
    if (!rows)
        return false;
    json_array_foreach (rows, i, row)
        sd_settings_add(&database->columns, sd_row_text(row, "name"), sd_row_text(row, "type"));

    for (i = 0; i < SD_LENGTH(needed_columns); i++)
        if (!sd_setting(&database->columns, needed_columns[i]))
            return sd_fail(err, "%s has no column %s: is it the OpenTelemetry exporter's table?",
                           database->table, needed_columns[i]);
    if (!has_type(database, "Timestamp", "DateTime64") &&
        !has_type(database, "Timestamp", "Int64") && !has_type(database, "Timestamp", "UInt64"))
        return sd_fail(err, "Timestamp must be DateTime64 or an integer of nanoseconds, not %s",
                       sd_setting(&database->columns, "Timestamp"));
    SD_EACH (attribute, database->server->search.attributes) {
        if (!sd_is_error_attribute(*attribute) && !has_type(database, "SpanAttributes", "Map") &&
            !has_type(database, "SpanAttributes", "JSON"))
            return sd_fail(err, "--attribute needs a column SpanAttributes of type Map or JSON");
    }
    return true;
}

static bool read_margin(struct sd_clickhouse *database, struct sd_error *err)
{
    if (!sd_setting_duration(&database->server->settings, "longest-request", &database->margin_ns,
                             err))
        return false;
    return (database->margin_ns >= 0 && database->margin_ns <= 365 * SD_DAY) ||
           sd_fail(err, "--longest-request must lie between 0 and a year");
}

static void release(void *database)
{
    sd_settings_free(&((struct sd_clickhouse *)database)->columns);
    free(database);
}

struct sd_clickhouse *sd_clickhouse_open(struct sd_trace_server *server, struct sd_error *err)
{
    struct sd_clickhouse *database = SD_NEW(struct sd_clickhouse, 1);
    *database = (struct sd_clickhouse){.server = server, .margin_ns = USUAL_MARGIN_NS};
    sd_incident_own(server->load->incident, database, release);
    bool opened = read_margin(database, err) && read_permissions(database, err) &&
                  find_table(database, err) && read_columns(database, err);
    return opened ? database : NULL;
}
