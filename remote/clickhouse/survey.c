#include "remote/clickhouse/survey.h"
#include "core/base/text.h"
#include <inttypes.h>

#define MOST_CLASSES 4000 /* each takes 42 bytes of a query, which may be 256 KiB long */
#define MOST_TRACES_CHECKED 2000000

/* sd_fold_ids as replacements. RE2 cannot look around, so the first one brackets each word. */
#define WORD(pattern) "\\x01" pattern "\\x02"
#define HEX(count) WORD("[0-9a-fA-F]{" count "}")
static const struct {
    const char *pattern, *text;
} folds[] = {
    {"[^\\x00-/:-@\\[-`{-\\x7f]+", "\x01\\0\x02"},
    {HEX("8") "-" HEX("4") "-" HEX("4") "-" HEX("4") "-" HEX("12"), "{uuid}"},
    {WORD("(?:[0-9]{1,15}|[0-9]{17,23})"), "{n}"},
    {HEX("8,"), "{hex}"},
    {"([^+])" WORD("0x[0-9a-fA-F]+"), "\\1{hex}"},
};

char *sd_sql_on_shards(const struct sd_table_survey *survey, const char *columns, const char *sql)
{
    if (!survey->on_shards)
        return sd_strdup(sql);
    /* The right side of a join that is not GLOBAL runs whole on every shard. */
    return sd_format("SELECT %s FROM cluster(%s, system, one) AS shard ALL INNER JOIN "
                     "(SELECT toUInt8(0) AS dummy, %s FROM (%s)) AS part USING (dummy)",
                     columns, survey->database->cluster, columns, sql);
}

const char *sd_sql_from_traces(const struct sd_table_survey *survey, struct sd_window window,
                               unsigned pass, unsigned passes)
{
    const struct sd_clickhouse *database = survey->database;
    const char *table = survey->on_shards ? database->shard_table : database->table;
    struct sd_window searched = sd_search_extent(&database->server->search);
    struct sd_window fitting = {SD_MAX(searched.from_ns, window.from_ns),
                                SD_MIN(searched.to_ns, window.to_ns + database->margin_ns)};
    return sd_lasting(
        "FROM %s WHERE %s AND cityHash64(TraceId) %sIN "
        "(SELECT DISTINCT cityHash64(TraceId) FROM %s WHERE %s%s)",
        table, sd_sql_around(database, window),
        database->cluster && !survey->on_shards ? "GLOBAL " : "", table,
        sd_sql_fits(database, fitting),
        passes > 1 ? sd_lasting(" AND cityHash64(TraceId, 'pass') %% %u = %u", passes, pass) : "");
}

static const char *from_all_traces(const struct sd_table_survey *survey)
{
    return sd_sql_from_traces(survey, sd_search_extent(&survey->database->server->search), 0, 1);
}

static int64_t sum_of(const json_t *rows, const char *column)
{
    int64_t sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        sum += sd_row_integer(json_array_get(rows, i), column);
    return sum;
}

/* The declared sharding key proves nothing, since exporters may write to any shard's own table. So
 * the traces are counted, and their parts: one for each shard that they are on. */
static bool check_shards(struct sd_table_survey *survey, struct sd_error *err)
{
    struct sd_clickhouse *database = survey->database;
    const char *around = sd_sql_around(database, sd_search_extent(&database->server->search));
    json_auto_t *rough = sd_clickhouse_rows(
        database, err, "SELECT uniq(TraceId) AS n FROM %s WHERE %s", database->table, around);
    if (!rough)
        return false;

    struct sd_error obstacle = {0};
    int64_t estimate = sum_of(rough, "n"), one_in = estimate / MOST_TRACES_CHECKED + 1;
    const char *checked = sd_lasting(
        "SELECT DISTINCT cityHash64(TraceId) AS trace FROM %s WHERE %s%s", database->shard_table,
        around,
        one_in > 1 ? sd_lasting(" AND cityHash64(TraceId, 'check') %% %" PRId64 " = 0", one_in)
                   : "");
    survey->on_shards = true; /* on trial */
    SD_SCOPED char *parts = sd_sql_on_shards(survey, "trace", checked);
    json_auto_t *rows = sd_clickhouse_rows(
        database, &obstacle, "SELECT uniqExact(trace) AS n, count() AS parts FROM (%s)", parts);
    int64_t traces = sum_of(rows, "n");
    if (rows && sum_of(rows, "parts") != traces)
        sd_fail(&obstacle, "the table is not sharded by TraceId");
    else if (rows && traces * one_in < estimate - estimate / 10)
        sd_fail(&obstacle, "not every shard answers by itself");
    survey->on_shards = !*obstacle.cause;
    if (!survey->on_shards)
        sd_server_warn(database->server, "one server merges all spans, which is slower: %.200s",
                       obstacle.cause);
    return true;
}

static bool warn_of_large_traces(struct sd_table_survey *survey, struct sd_error *err)
{
    SD_SCOPED char *sql = sd_sql_on_shards(
        survey, "n",
        sd_lasting("SELECT count() AS n FROM (SELECT cityHash64(TraceId) AS trace %s "
                   "GROUP BY trace HAVING count() > %d)",
                   from_all_traces(survey), SD_LARGEST_TRACE));
    json_auto_t *rows = sd_clickhouse_rows(survey->database, err, "%s", sql);
    uint64_t count = (uint64_t)sum_of(rows, "n");
    if (count)
        sd_server_warn(survey->database->server,
                       "--pushdown leaves out %s trace%s of over %s spans", sd_count(count).text,
                       sd_plural(count), sd_count(SD_LARGEST_TRACE).text);
    return rows;
}

static const char *key_expression(bool fold)
{
    const char *name = "toString(SpanName)";
    for (size_t i = 0; fold && i < SD_LENGTH(folds); i++)
        name = sd_lasting("replaceRegexpAll(%s, %s, %s)", name, sd_sql_text(folds[i].pattern),
                          sd_sql_text(folds[i].text));
    return sd_lasting("cityHash64(toString(ServiceName), %s)", name);
}

static void add_class(void *context, json_t *row)
{
    struct sd_table_survey *survey = context;
    SD_PUSH(survey->classes, (struct sd_name_class){(uint64_t)sd_row_integer(row, "class"),
                                                    sd_intern_text(sd_row_text(row, "service")),
                                                    sd_intern_text(sd_row_text(row, "low")),
                                                    sd_intern_text(sd_row_text(row, "high"))});
}

static bool list_classes(struct sd_table_survey *survey, bool fold, struct sd_error *err)
{
    const char *limit = sd_lasting(" LIMIT %d", MOST_CLASSES + 1);
    survey->key = key_expression(fold);
    survey->classes.count = 0;
    SD_SCOPED char *names =
        sd_sql_on_shards(survey, "ServiceName, SpanName",
                         sd_lasting("SELECT DISTINCT ServiceName, SpanName %s%s",
                                    from_all_traces(survey), fold ? "" : limit));
    SD_SCOPED char *sql =
        sd_format("SELECT toInt64(%s) AS class, any(ServiceName) AS service, "
                  "min(SpanName) AS low, max(SpanName) AS high FROM (%s) GROUP BY class%s",
                  survey->key, names, limit);
    return sd_clickhouse_each(survey->database, sql, add_class, survey, err);
}

bool sd_survey_take(struct sd_table_survey *survey, struct sd_clickhouse *database,
                    struct sd_error *err)
{
    *survey = (struct sd_table_survey){.database = database};
    bool may_fold = !sd_setting(&database->server->settings, "no-fold");
    if ((database->cluster && !check_shards(survey, err)) || !warn_of_large_traces(survey, err) ||
        !list_classes(survey, false, err))
        return false;
    if (survey->classes.count > MOST_CLASSES && may_fold && !list_classes(survey, true, err))
        return false;
    return survey->classes.count <= MOST_CLASSES ||
           sd_fail(err,
                   "--pushdown takes at most %s span names%s, and these requests have more; narrow "
                   "the search, or leave out %s",
                   sd_count(MOST_CLASSES).text, may_fold ? " once ids are folded" : "",
                   may_fold ? "--pushdown" : "--no-fold");
}

uint64_t sd_step_key(sd_str service, sd_str name)
{
    /* The top bit makes every such literal a UInt64. */
    return sd_mix((uint64_t)service << 32 | name) | UINT64_C(1) << 63;
}

bool sd_sql_step(const struct sd_table_survey *survey, struct sd_naming *naming, sd_buffer *sql,
                 struct sd_error *err)
{
    sd_append_format(sql, "transform(%s, [%" PRIu64, survey->key, UINT64_MAX);
    SD_EACH (class, survey->classes)
        sd_append_format(sql, ",%" PRIu64, class->key);
    sd_append_text(sql, "], [0");
    SD_EACH (class, survey->classes) {
        sd_str name = sd_naming_apply(naming, class->least);
        if (name != sd_naming_apply(naming, class->greatest))
            return sd_fail(err,
                           "--rename tells '%.80s' from '%.80s', but with so many names "
                           "--pushdown must fold their ids first",
                           sd_text(class->least), sd_text(class->greatest));
        sd_append_format(sql, ",%" PRIu64, sd_step_key(class->service, name));
    }
    sd_append_format(sql, "], toUInt64(%" PRIu64 "))", sd_step_key(0, 0));
    return true;
}
