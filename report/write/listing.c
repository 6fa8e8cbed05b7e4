#include "report/write/listing.h"
#include "io/text/json_line.h"
#include <ctype.h>
#include <math.h>

static bool is_whole(double number)
{
    return number == floor(number) && fabs(number) < 9e18;
}

/* "At peak" is "at peak" in text, and the key "a.self" is "a_self" in CSV. */
static void add_heading(struct sd_table_writer *table, const struct sd_column *column,
                        enum sd_face face)
{
    const char *key = column->csv_key ? column->csv_key : column->key;
    SD_SCOPED char *name =
        sd_strdup(face == SD_IN_CSV ? key : column->title + strspn(column->title, " "));
    if (face == SD_IN_CSV && strchr(name, '.'))
        *strchr(name, '.') = '_';
    else if (*name && islower((unsigned char)name[1]))
        *name = (char)tolower((unsigned char)*name);
    sd_table_heading(table, name, column->right);
}

struct sd_listing_writer sd_listing_begin(FILE *out, struct sd_listing listing,
                                          enum sd_output_format format)
{
    if (format == SD_JSON)
        return (struct sd_listing_writer){listing, {.face = SD_IN_JSON}};
    enum sd_face face = format == SD_CSV ? SD_IN_CSV : SD_IN_TEXT;
    struct sd_table_writer *table = sd_table_begin(out, format);
    SD_EACH_COLUMN (column, listing.columns)
        if (sd_column_shows(column, listing.traits, face))
            add_heading(table, column, face);
    return (struct sd_listing_writer){listing, {.face = face}, table};
}

struct sd_listing_writer sd_report_begin(struct sd_listing listing, enum sd_output_format format,
                                         const sd_notes *warnings, json_t *body, const char *key)
{
    struct sd_listing_writer writer = sd_listing_begin(stdout, listing, format);
    if (format == SD_JSON)
        writer.rows = sd_json_rows_begin(stdout, warnings, body, key);
    else
        json_decref(body);
    return writer;
}

/* Returns false if the value is text, or there is none. */
static bool emit_literal(sd_buffer *line, struct sd_field *field)
{
    size_t before = line->count;
    if (field->json)
        sd_emit_json(line, field->json);
    else if (is_whole(field->number))
        sd_emit_integer(line, (int64_t)field->number);
    else if (isfinite(field->number) && field->face == SD_IN_CSV)
        sd_append_format(line, "%.15g", field->number);
    else if (isfinite(field->number))
        sd_emit_json(line, json_real(field->number));
    return line->count > before;
}

static void add_cells(struct sd_listing_writer *writer, const void *item)
{
    struct sd_field *field = &writer->field;
    SD_EACH_COLUMN (column, writer->listing.columns) {
        if (!sd_column_shows(column, writer->listing.traits, field->face))
            continue;
        sd_fill_field(field, &writer->listing, column, item);
        if (field->face == SD_IN_CSV)
            emit_literal(&field->text, field);
        sd_cell(writer->table, sd_buffer_text(&field->text));
    }
}

/* Adjacent keys with one prefix, such as "a.self" and "a.total", make an object within the row.
 * `last` is the key before, or NULL. */
static void emit_key(sd_buffer *line, const char *key, const char *last)
{
    const char *dot = strchr(key, '.');
    size_t prefix = dot ? (size_t)(dot - key) + 1 : 0;
    bool continues = last && dot && !strncmp(key, last, prefix);
    if (last && !continues && strchr(last, '.'))
        SD_EMIT(line, "}");
    if (last)
        SD_EMIT(line, ", ");
    if (dot && !continues)
        sd_append_format(line, "\"%.*s\": {", (int)prefix - 1, key);
    SD_EMIT(line, "\"");
    sd_emit_bytes(line, key + prefix, strlen(key + prefix));
    SD_EMIT(line, "\": ");
}

static void emit_object(struct sd_listing_writer *writer, const void *item)
{
    struct sd_field *field = &writer->field;
    sd_buffer *line = &writer->line;
    const char *last = NULL;
    SD_EMIT(line, "{");
    SD_EACH_COLUMN (column, writer->listing.columns) {
        if (!sd_column_shows(column, writer->listing.traits, SD_IN_JSON))
            continue;
        sd_fill_field(field, &writer->listing, column, item);
        emit_key(line, column->key, last);
        last = column->key;
        if (field->is_literal)
            sd_emit_bytes(line, field->text.at, field->text.count);
        else if (field->has_text)
            sd_emit_text(line, sd_buffer_text(&field->text));
        else if (!emit_literal(line, field))
            SD_EMIT(line, "null");
    }
    sd_append_text(line, last && strchr(last, '.') ? "}}" : "}");
}

void sd_listing_hold(struct sd_listing_writer *writer, const void *item)
{
    SD_EMIT_ROW(&writer->line);
    emit_object(writer, item);
}

void sd_listing_add(struct sd_listing_writer *writer, const void *item)
{
    if (writer->table) {
        add_cells(writer, item);
    } else {
        sd_listing_hold(writer, item);
        sd_json_rows_flush(&writer->rows, &writer->line);
    }
}

void sd_listing_end(struct sd_listing_writer *writer)
{
    if (writer->table)
        sd_table_end(writer->table);
    else if (writer->rows.out)
        sd_json_rows_end(&writer->rows);
    SD_FREE(writer->field.text);
    SD_FREE(writer->line);
}

static void write_rows(struct sd_listing_writer writer, size_t most)
{
    for (size_t place = 0; place < SD_MIN(sd_listing_count(&writer.listing), most); place++)
        sd_listing_add(&writer, sd_listing_item_at(&writer.listing, place));
    sd_listing_end(&writer);
}

void sd_print_listing(FILE *out, struct sd_listing listing, enum sd_output_format format,
                      size_t most)
{
    write_rows(sd_listing_begin(out, listing, format), most);
}

void sd_print_top_rows(FILE *out, struct sd_listing listing, size_t most)
{
    size_t count = sd_listing_count(&listing);
    sd_print_listing(out, listing, SD_TEXT, most);
    if (count > most)
        sd_print(out, "… and %s more; --top 0 lists all.\n", sd_count(count - most).text);
}

void sd_report_listing(struct sd_listing listing, enum sd_output_format format,
                       const sd_notes *warnings, json_t *body, const char *key)
{
    write_rows(sd_report_begin(listing, format, warnings, body, key), SIZE_MAX);
}

void sd_field_item(struct sd_field *field, struct sd_listing listing, const void *item)
{
    struct sd_listing_writer writer = sd_listing_begin(NULL, listing, SD_JSON);
    emit_object(&writer, item);
    sd_emit_bytes(&field->text, writer.line.at, writer.line.count);
    field->is_literal = true;
    sd_listing_end(&writer);
}

json_t *sd_item_json(struct sd_listing listing, const void *item)
{
    struct sd_listing_writer writer = sd_listing_begin(NULL, listing, SD_JSON);
    emit_object(&writer, item);
    json_t *object = json_loadb(writer.line.at, writer.line.count, JSON_ALLOW_NUL, NULL);
    sd_listing_end(&writer);
    return object;
}

json_t *sd_listing_json(struct sd_listing listing)
{
    json_t *list = json_array();
    for (size_t place = 0; place < sd_listing_count(&listing); place++)
        json_array_append_new(list, sd_item_json(listing, sd_listing_item_at(&listing, place)));
    return list;
}
