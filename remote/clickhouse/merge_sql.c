/* Each trace becomes one row of parallel arrays, an element for each span, and each step is a
 * SELECT around the one before. */
#include "remote/clickhouse/merge_sql.h"
#include <inttypes.h>

#define SPAN_COLUMNS "trace, starts, lengths, names, failed"

/* Puts a SELECT of these columns around the query. */
SD_PRINTF(2, 3) static void step(sd_buffer *sql, const char *format, ...)
{
    SD_SCOPED char *columns = SD_FORMATTED(format), *inner = sd_buffer_text(sql);
    *sql = (sd_buffer){0};
    sd_append_format(sql, "SELECT %s\nFROM (%s)", columns, inner);
}

/* ClickHouse 18 drops a subquery's column that only a lambda uses, unless a condition names it. */
#define KEEPING(column) " WHERE NOT ignore(" column ")"

/* What the column `paths` holds for a node of the tree. */
static uint64_t path_key(const struct sd_tree *tree, uint32_t node)
{
    uint64_t key = 0;
    for (uint64_t weight = 1; node != SD_NONE; weight *= SD_PATH_BASE) {
        key += weight * sd_step_key(tree->nodes.at[node].service, tree->nodes.at[node].name);
        node = tree->nodes.at[node].parent;
    }
    return key;
}

/* When the requests may begin. */
static struct sd_window window_of(const struct sd_merge *merge)
{
    struct sd_window searched = sd_search_extent(&merge->survey->database->server->search);
    struct sd_range time = merge->population->within.time;
    return (struct sd_window){SD_CLAMP(time.low, searched.from_ns, searched.to_ns),
                              SD_CLAMP(time.high, searched.from_ns - 1, searched.to_ns - 1) + 1};
}

/* `trace` is an expression that tells traces apart. */
static void gather_traces(const struct sd_merge *merge, const char *trace, sd_buffer *sql)
{
    sd_append_format(
        sql,
        "SELECT %s AS trace, groupArray(cityHash64(SpanId)) AS all_ids, "
        "groupArray(if(ParentSpanId IN ('', '0000000000000000'), toUInt64(0), "
        "cityHash64(ParentSpanId))) AS all_parents, "
        "groupArray(%s) AS all_starts, "
        "groupArray(greatest(toInt64(Duration), toInt64(0))) AS all_lengths, "
        "groupArray(" SD_SQL_FAILED ") AS all_failed, groupArray(%s) AS all_names\n"
        "%s GROUP BY trace HAVING count() <= %d",
        trace, sd_sql_start(merge->survey->database), merge->step,
        sd_sql_from_traces(merge->survey, window_of(merge), merge->pass, merge->passes),
        SD_LARGEST_TRACE);
}

static void drop_copies(sd_buffer *sql)
{
    step(sql, "*, arrayEnumerateUniq(arrayMap((i, p, s, l, n) -> cityHash64(i, p, s, l, n), "
              "all_ids, all_parents, all_starts, all_lengths, all_names)) AS copy");
    step(sql, "trace, arrayFilter((x, c) -> c = 1, all_ids, copy) AS ids, "
              "arrayFilter((x, c) -> c = 1, all_parents, copy) AS parents, "
              "arrayFilter((x, c) -> c = 1, all_starts, copy) AS starts, "
              "arrayFilter((x, c) -> c = 1, all_lengths, copy) AS lengths, "
              "arrayFilter((x, c) -> c = 1, all_names, copy) AS names, "
              "arrayFilter((x, c) -> c = 1, all_failed, copy) AS failed");
}

/* `callers` is each span's parent as an index, or 0. The root is the longest span without one,
 * those that name none first. `links` is the same with the other orphans under the root. */
static void find_root(const struct sd_merge *merge, sd_buffer *sql)
{
    step(sql,
         SPAN_COLUMNS ", parents, arrayMap((p, i) -> if(p = i, 0, indexOf(ids, p)), parents, ids) "
                      "AS callers");
    step(sql, SPAN_COLUMNS
         ", callers, arrayMap((c, p, l) -> if(c = 0, if(p = 0, 4611686018427387904, 0) "
         "+ l, -1), callers, parents, lengths) AS claims");
    step(sql, SPAN_COLUMNS ", callers, indexOf(claims, arrayReduce('max', claims)) AS root");
    step(sql,
         SPAN_COLUMNS ", callers, root, arrayMap((c, i) -> if(i = root, 0, if(c = 0, root, c)), "
                      "callers, arrayEnumerate(callers)) AS links");
    sd_append_format(sql, " WHERE starts[root] >= %" PRId64 " AND starts[root] < %" PRId64,
                     window_of(merge).from_ns, window_of(merge).to_ns);
}

/* Lays the spans end to end on one line, and each child within its parent's stretch. There, sorted
 * starts and sorted ends pair up into pieces of the union. An empty mark at the end of each
 * stretch, told by an odd end, reads off the sum of the pieces so far. */
static void measure_self_times(sd_buffer *sql)
{
#define KEPT SPAN_COLUMNS ", root, links"
    step(sql, KEPT ", callers, arrayCumSum(lengths) AS limits");
    step(sql, KEPT ", limits, arrayMap(c -> limits[c], callers) AS caller_limits, "
                   "arrayMap(c -> lengths[c], callers) AS caller_lengths, "
                   "arrayMap((c, s) -> s - starts[c], callers, starts) AS delays");
    sd_append_text(sql, KEEPING("limits"));
    step(sql,
         KEPT ", arraySort(arrayConcat(limits, arrayMap((t, w, d) -> t - w + "
              "least(greatest(d, 0), w), caller_limits, caller_lengths, delays))) AS opens, "
              "arraySort(arrayConcat(arrayMap(t -> 2 * t + 1, limits), arrayMap((t, w, d, l) -> "
              "2 * (t - w + least(greatest(d + l, 0), w)), caller_limits, caller_lengths, delays, "
              "lengths))) AS closes");
    step(sql, KEPT ", arrayFilter((x, c) -> bitAnd(c, 1) = 1, arrayCumSum(arrayMap((o, c, b) -> "
                   "bitShiftRight(c, 1) - greatest(o, bitShiftRight(b, 1)), opens, closes, "
                   "arrayPushFront(arrayPopBack(closes), 0))), closes) AS covered");
    step(sql, KEPT ", arrayMap((l, c, b) -> l - c + b, lengths, covered, "
                   "arrayPushFront(arrayPopBack(covered), 0)) AS selves");
#undef KEPT
}

/* SQL has no loop. Each step doubles the stretch of its path that a span's key covers, and the
 * reach of its link. A span whose link never passes the root is unplaced. */
static void resolve_paths(const struct sd_merge *merge, sd_buffer *sql)
{
#define KEPT SPAN_COLUMNS ", root, selves"
    struct sd_label keys = {"names"}, links = {"links"};
    uint64_t weight = SD_PATH_BASE;
    for (unsigned reach = 1; reach < merge->depth; reach *= 2, weight *= weight) {
        step(sql,
             KEPT ", arrayMap((l, k) -> %s[l] * %" PRIu64 " + k, %s, %s) AS "
                  "keys%u, arrayMap(l -> %s[l], %s) AS links%u",
             keys.text, weight, links.text, keys.text, reach, links.text, links.text, reach);
        keys = sd_label_of("keys%u", reach);
        links = sd_label_of("links%u", reach);
    }
    step(sql, KEPT ", arrayMap((l, k) -> if(l = 0, k, %d), %s, %s) AS paths", SD_UNPLACED,
         links.text, keys.text);
#undef KEPT
}

static void append_range(const struct sd_merge *merge, sd_buffer *sql, const char *column,
                         struct sd_range range)
{
    if (sd_range_is_any(range))
        return;
    SD_SCOPED sd_buffer value = {0};
    if (merge->population->focus == SD_NONE) {
        sd_append_format(&value, "%s[root]", column);
    } else {
        uint64_t path = path_key(merge->tree, merge->population->focus);
        sd_append_format(sql, " AND has(paths, toUInt64(%" PRIu64 "))", path);
        sd_append_format(&value, "arraySum(arrayFilter((x, p) -> p = %" PRIu64 ", %s, paths))",
                         path, column);
    }
    sd_append_format(sql, " AND %s BETWEEN %" PRId64 " AND %" PRId64, sd_buffer_text(&value),
                     SD_MAX(range.low, 0), range.high);
}

static void append_ranges(const struct sd_merge *merge, sd_buffer *sql, struct sd_ranges ranges)
{
    if (!sd_range_is_any(ranges.time))
        sd_append_format(sql, " AND starts[root] BETWEEN %" PRId64 " AND %" PRId64,
                         SD_MAX(ranges.time.low, 0), ranges.time.high);
    append_range(merge, sql, "lengths", ranges.duration);
    append_range(merge, sql, "selves", ranges.self);
}

static void select_requests(const struct sd_merge *merge, sd_buffer *sql)
{
    const struct sd_population *population = merge->population;
    step(sql, SPAN_COLUMNS ", root, selves, paths");
    sd_append_text(sql, KEEPING("root"));
    if (population->type != SD_NONE)
        sd_append_format(sql, " AND paths[root] = %" PRIu64,
                         path_key(merge->tree, population->type));
    append_ranges(merge, sql, population->within);
    if (population->has_exception) {
        sd_append_text(sql, " AND NOT (root > 0");
        append_ranges(merge, sql, population->exception);
        sd_append_text(sql, ")");
    }
    if (population->speed == SD_ANY_SPEED)
        return;
    sd_append_format(sql, " AND %s(root = 0", population->speed == SD_ONLY_SLOW ? "" : "NOT ");
    SD_EACH (limit, population->limits)
        sd_append_format(sql, " OR lengths[root] >= %" PRId64 " AND paths[root] = %" PRIu64,
                         limit->duration_ns, path_key(merge->tree, limit->type));
    sd_append_text(sql, ")");
}

/* Same-named siblings add up within a request: sort by path, and read a running sum at the last
 * span of each path. The root's duration and self time join those sums, as two more nodes. */
static void sum_by_path(const struct sd_merge *merge, sd_buffer *sql)
{
#define KEPT SPAN_COLUMNS ", root, selves, paths"
    step(sql,
         KEPT ", arraySort(paths) AS sorted, "
              "arrayCumSum(arraySort((x, p) -> p, %s, paths)) AS running",
         merge->metric == SD_SELF ? "selves" : "lengths");
    step(sql, KEPT ", sorted, running, arrayMap((p, n) -> p != n, sorted, "
                   "arrayPushBack(arrayPopFront(sorted), 0)) AS lasts");
    step(sql, KEPT ", arrayFilter((x, l) -> l, sorted, lasts) AS nodes, "
                   "arrayFilter((x, l) -> l, running, lasts) AS ends");
    step(sql,
         KEPT ", starts[root] AS origin, arrayConcat([toUInt64(1), toUInt64(2)], nodes) AS binned, "
              "arrayConcat([lengths[root], selves[root]], arrayMap((e, b) -> e - b, ends, "
              "arrayPushFront(arrayPopBack(ends), 0))) AS sums");
#undef KEPT
}

/* A row for each span, to be totalled, and one for each sum, to be counted in its bin (sd_bin_of).
 * Adding a half keeps log2 of a power of two from rounding down. */
static void count_rows(sd_buffer *sql)
{
    step(sql, "arrayConcat(paths, binned) AS row_node, "
              "arrayConcat(arrayMap(p -> toInt64(-1), paths), arrayMap((v, e) -> "
              "e * 128 + bitShiftRight(v, e), sums, "
              "arrayMap(v -> greatest(toInt64(log2(v + 0.5)) - 7, 0), sums))) AS row_bin, "
              "arrayResize(arrayPushBack(failed, has(failed, 1)), length(row_node)) AS row_failed, "
              "arrayResize(names, length(row_node)) AS row_name, "
              "arrayResize(lengths, length(row_node)) AS row_duration, "
              "arrayResize(selves, length(row_node)) AS row_self, "
              "arrayResize(arrayMap(s -> s - origin, starts), length(row_node)) AS row_offset");
    sd_append_text(sql, KEEPING("origin"));
    step(sql, "row_node, row_bin, count() AS n, sum(row_failed) AS n_failed, "
              "any(row_name) AS any_name, "
              "sum(toFloat64(row_duration)) AS sum_duration, sum(toFloat64(row_self)) AS sum_self, "
              "sum(toFloat64(row_offset)) AS sum_offset");
    sd_append_text(sql, " ARRAY JOIN row_node, row_bin, row_failed, row_name, "
                        "row_duration, row_self, row_offset GROUP BY row_node, row_bin");
    step(sql,
         "toInt64(row_node) AS node, "
         "toInt64(max(any_name)) AS name, sumIf(n, row_bin < 0) AS calls, "
         "sum(n_failed) AS errors, toString(sum(sum_duration)) AS duration, "
         "toString(sum(sum_self)) AS self, "
         "toString(sum(sum_offset)) AS lag, groupArrayIf(toUInt16(row_bin), row_bin >= 0) AS bins, "
         "groupArrayIf(toFloat64(n), row_bin >= 0) AS counts");
    sd_append_text(sql, " GROUP BY row_node");
}

static void list_requests(const struct sd_merge *merge, const char *trace, sd_buffer *sql)
{
    gather_traces(merge, trace, sql);
    drop_copies(sql);
    find_root(merge, sql);
    measure_self_times(sql);
    resolve_paths(merge, sql);
    select_requests(merge, sql);
}

char *sd_sql_merge(const struct sd_merge *merge)
{
    SD_SCOPED sd_buffer sql = {0};
    list_requests(merge, "cityHash64(TraceId)", &sql);
    sum_by_path(merge, &sql);
    count_rows(&sql);
    return sd_sql_on_shards(merge->survey,
                            "node, name, calls, errors, duration, self, lag, bins, counts",
                            sd_buffer_text(&sql));
}

char *sd_sql_examples(const struct sd_merge *merge, uint32_t node, size_t count)
{
    SD_SCOPED sd_buffer sql = {0};
    list_requests(merge, "TraceId", &sql);
    step(&sql, "trace");
    sd_append_format(&sql,
                     " WHERE has(paths, toUInt64(%" PRIu64 ")) "
                     "ORDER BY cityHash64(trace, 'lot') LIMIT %zu",
                     path_key(merge->tree, node), count);
    return sd_sql_on_shards(merge->survey, "trace", sd_buffer_text(&sql));
}
