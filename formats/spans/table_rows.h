/* Turns the rows of a table into spans, whether they came from CSV or from JSON. */
#pragma once
#include "formats/spans/json_values.h"
#include "formats/spans/table_times.h"

/* Start from all zeros. */
struct sd_span_table {
    struct sd_columns columns;
    struct sd_table_times times;
    const struct sd_chars *cells; /* the row; each has a NUL after it */
    size_t cell_count;
    bool is_listed; /* the rows are a list of spans, which may have their trace beside it */

    uint64_t rows;
    uint64_t untimed_rows, first_untimed_line; /* left out, for a time that is missing or none */
    struct sd_error first_fault;
    sd_buffer json;
    SD_VEC(sd_str) items[2]; /* of two parallel arrays */
};

/* in->state starts with the table. The tokenizer is borrowed for cells that hold maps and lists. */
bool sd_span_table_add(struct sd_span_json *in, uint64_t line, struct sd_error *err);
/* The row's trace, or zeros. */
struct sd_trace_id sd_span_table_trace(const struct sd_span_table *table);
/* Settles the times, and warns of guesses and of rows left out. Fails if most were. */
bool sd_span_table_finish(struct sd_span_table *table, struct sd_load *load,
                          const struct sd_source *source, struct sd_error *err);
void sd_span_table_free(void *state);
