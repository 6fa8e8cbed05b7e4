#include "io/text/json_out.h"
#include "core/base/text.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

static void *allocate(size_t size)
{
    return sd_resize(NULL, size, 1);
}

void sd_json_init(void)
{
    json_set_alloc_funcs(allocate, free);
}

static json_t *string_of(const char *text, size_t length)
{
    json_t *string = json_stringn(text, length);
    if (string)
        return string;
    SD_SCOPED sd_buffer valid = {0};
    sd_append_valid_utf8(&valid, text, length);
    return json_stringn(valid.at, valid.count);
}

json_t *sd_json_text(const char *text)
{
    return text ? string_of(text, strlen(text)) : json_null();
}

json_t *sd_json_str(sd_str text)
{
    return text ? string_of(sd_text(text), sd_text_length(text)) : json_null();
}

json_t *sd_json_number(double value)
{
    if (!isfinite(value))
        return json_null();
    return value == floor(value) && fabs(value) < 9e18 ? json_integer((json_int_t)value)
                                                       : json_real(value);
}

json_t *sd_json_epoch(int64_t ns)
{
    return json_sprintf("%" PRId64, ns);
}

json_t *sd_json_notes(const sd_notes *notes)
{
    json_t *list = json_array();
    for (size_t i = 0; notes && i < notes->count; i++)
        json_array_append_new(list, sd_json_text(notes->at[i]));
    return list;
}

void sd_json_set(json_t *object, const char *key, json_t *value)
{
    json_auto_t *valid = sd_json_text(key);
    json_object_set_new(object, json_string_value(valid), value);
}

/* A list has an item a line, which suits both eyes and grep. */
static void print_value(FILE *out, json_t *value)
{
    if (!json_is_object(json_array_get(value, 0))) {
        json_dumpf(value, out, SD_JSON_DUMP_FLAGS);
        return;
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        fputs(i ? ",\n  " : "[\n  ", out);
        json_dumpf(json_array_get(value, i), out, SD_JSON_DUMP_FLAGS);
    }
    fputs("\n ]", out);
}

static void print_members(FILE *out, const sd_notes *warnings, json_t *body)
{
    json_t *report = json_pack("{s:o}", "warnings", sd_json_notes(warnings)), *value;
    if (body)
        json_object_update_new(report, body);
    fputs("{\n \"schema\": 1", out);
    const char *key;
    json_object_foreach (report, key, value) {
        fprintf(out, ",\n \"%s\": ", key);
        print_value(out, value);
    }
    json_decref(report);
}

void sd_json_report(FILE *out, const sd_notes *warnings, json_t *body)
{
    print_members(out, warnings, body);
    fputs("\n}\n", out);
}

struct sd_json_rows sd_json_rows_begin(FILE *out, const sd_notes *warnings, json_t *body,
                                       const char *key)
{
    print_members(out, warnings, body);
    fprintf(out, ",\n \"%s\": [", key);
    return (struct sd_json_rows){.out = out};
}

void sd_json_row(struct sd_json_rows *rows, json_t *row)
{
    fputs(rows->any ? ",\n  " : "\n  ", rows->out);
    rows->any = true;
    char line[4096]; /* one write is much quicker than jansson's one for each token */
    size_t length = json_dumpb(row, line, sizeof line, SD_JSON_DUMP_FLAGS);
    if (length <= sizeof line)
        fwrite(line, 1, length, rows->out);
    else
        json_dumpf(row, rows->out, SD_JSON_DUMP_FLAGS);
    json_decref(row);
}

void sd_json_rows_end(struct sd_json_rows *rows)
{
    fputs(rows->any ? "\n ]\n}\n" : "]\n}\n", rows->out);
}
