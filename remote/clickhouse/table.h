/* The OpenTelemetry exporter's table in ClickHouse: finding it, asking it, and writing SQL for it.
 * The SQL suits ClickHouse 18 as well as the present one. That has no bound parameters, so all text
 * goes through sd_sql_text. */
#pragma once
#include "remote/servers/server.h"

struct sd_clickhouse {
    struct sd_trace_server *server;
    const char *table;                 /* quoted for SQL, with its database */
    const char *cluster, *shard_table; /* of a Distributed table, quoted likewise; else NULL */
    sd_settings columns;               /* each one's type, by name */
    int64_t margin_ns;                 /* how far outside a window its requests' spans may lie */
    bool may_set;                      /* the user may change settings */
    bool read_only_unset;              /* the user may write, so each query gives that right up */
    bool cancels_on_close;             /* the server can stop a query whose client has gone */
    const atomic_bool *cancel;         /* ends the present query, if not NULL */
};

/* It belongs to the incident being loaded. NULL on failure. */
struct sd_clickhouse *sd_clickhouse_open(struct sd_trace_server *server, struct sd_error *err);

/* Each runs a SELECT that lacks its FORMAT. They give the rows as JSON lines, as
 * objects one at a time, and as an array of objects or NULL. */
bool sd_clickhouse_ask(struct sd_clickhouse *database, const char *sql, sd_buffer *reply,
                       struct sd_error *err);
bool sd_clickhouse_each(struct sd_clickhouse *database, const char *sql,
                        void (*take)(void *context, json_t *row), void *context,
                        struct sd_error *err);
SD_PRINTF(3, 4)
json_t *sd_clickhouse_rows(struct sd_clickhouse *database, struct sd_error *err, const char *format,
                           ...);
/* Appends one column of the rows, which it takes. False if they are NULL. */
bool sd_take_column(json_t *rows, const char *column, sd_texts *texts);
/* A row's value; 64-bit integers come quoted or bare. What is missing is "" or 0. */
const char *sd_row_text(const json_t *row, const char *column);
int64_t sd_row_integer(const json_t *row, const char *column);

/* The pieces of SQL below are in the string pool. The first is a string literal. */
const char *sd_sql_text(const char *text);
/* An expression for a span's start in nanoseconds. */
const char *sd_sql_start(const struct sd_clickhouse *database);
/* Conditions: that a span starts in a window; or in that and its margins; or that it starts in the
 * window and fits the rest of the search. */
const char *sd_sql_within(const struct sd_clickhouse *database, struct sd_window window);
const char *sd_sql_around(const struct sd_clickhouse *database, struct sd_window window);
const char *sd_sql_fits(const struct sd_clickhouse *database, struct sd_window window);

#define SD_SQL_FAILED "toString(StatusCode) IN ('Error', 'STATUS_CODE_ERROR', '2')"
