/* What pushdown finds out before it merges: how traces lie on the shards, and the spans' names. */
#pragma once
#include "core/compare/naming.h"
#include "remote/clickhouse/table.h"

/* Merging a trace in SQL takes the square of its spans in time and memory. */
#define SD_LARGEST_TRACE 3000

/* Spans of one service whose names are equal or, when there are too many, equal but for ids. */
struct sd_name_class {
    uint64_t key; /* the server's hash of it */
    sd_str service, least, greatest;
};

struct sd_table_survey {
    struct sd_clickhouse *database;
    bool on_shards;  /* no trace is split, so each shard can merge its own */
    const char *key; /* an expression for the key of a span's class */
    SD_VEC(struct sd_name_class) classes;
};

/* Free its classes, after a failure too. */
bool sd_survey_take(struct sd_table_survey *survey, struct sd_clickhouse *database,
                    struct sd_error *err);

/* "FROM ... WHERE ...": all spans of the traces that fit the search and may begin in the
 * window, or of one of `passes` shares of those. Under on_shards it names a shard's own table. */
const char *sd_sql_from_traces(const struct sd_table_survey *survey, struct sd_window window,
                               unsigned pass, unsigned passes);
/* Under on_shards, makes a query of a shard's own table into one that every shard runs, joining
 * their rows. Else it is a copy. Free it. */
char *sd_sql_on_shards(const struct sd_table_survey *survey, const char *columns, const char *sql);

/* What stands for a step of the call tree in queries; never 0. */
uint64_t sd_step_key(sd_str service, sd_str name);
/* Appends an expression for a span's sd_step_key, that of (0, 0) for a name not surveyed. */
bool sd_sql_step(const struct sd_table_survey *survey, struct sd_naming *naming, sd_buffer *sql,
                 struct sd_error *err);
