/* Reading requests from ClickHouse: first a random sample of trace ids, then all their spans. */
#pragma once
#include "remote/clickhouse/table.h"

/* Reads the server's search into the incident, which gets an aggregator under --pushdown. */
bool sd_clickhouse_read(struct sd_trace_server *server, struct sd_error *err);
/* Adds the spans of these traces, as the table spells their ids, that lie around `window`, which
 * may be NULL. It works after loading too. */
bool sd_clickhouse_spans(struct sd_clickhouse *database, const char *const *ids, size_t count,
                         const struct sd_window *window, struct sd_spans *spans,
                         struct sd_error *err);
