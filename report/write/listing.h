/* Writing a listing (report/columns.h) in any of the formats that hold a table. */
#pragma once
#include "io/text/json_out.h"
#include "report/columns.h"
#include "report/write/table.h"

/* The first `most` rows as text, Markdown, HTML or CSV. */
void sd_print_listing(FILE *out, struct sd_listing listing, enum sd_output_format format,
                      size_t most);
/* The same as text, and then a line that says how many rows it left out, if any. */
void sd_print_top_rows(FILE *out, struct sd_listing listing, size_t most);
/* A whole report on standard output. As JSON it has the warnings and the members of `body`, and
 * ends with the rows under `key`; other formats have only the rows. Takes `body`, which may be
 * NULL. */
void sd_report_listing(struct sd_listing listing, enum sd_output_format format,
                       const sd_notes *warnings, json_t *body, const char *key);
/* A list of objects, or one object, to go within a report. */
json_t *sd_listing_json(struct sd_listing listing);
json_t *sd_item_json(struct sd_listing listing, const void *item);
/* The same object as one cell of a JSON row. */
void sd_field_item(struct sd_field *field, struct sd_listing listing, const void *item);

/* For items that come one at a time, and are not kept. */
struct sd_listing_writer {
    struct sd_listing listing;
    struct sd_field field;
    struct sd_table_writer *table; /* or NULL, for JSON */
    struct sd_json_rows rows;
    sd_buffer line;
};
struct sd_listing_writer sd_listing_begin(FILE *out, struct sd_listing listing,
                                          enum sd_output_format format);
struct sd_listing_writer sd_report_begin(struct sd_listing listing, enum sd_output_format format,
                                         const sd_notes *warnings, json_t *body, const char *key);
void sd_listing_add(struct sd_listing_writer *writer, const void *item);
/* For a writer begun as SD_JSON: adds a row to writer->line, for the caller to print. */
void sd_listing_hold(struct sd_listing_writer *writer, const void *item);
void sd_listing_end(struct sd_listing_writer *writer);
