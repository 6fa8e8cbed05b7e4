#include "report/columns.h"
#include "core/base/timestamp.h"
#include "io/text/json_line.h"
#include <math.h>

bool sd_column_shows(const struct sd_column *column, unsigned traits, enum sd_face face)
{
    bool named = face & SD_FOR_PEOPLE ? column->title != NULL
                                      : column->key || (face == SD_IN_CSV && column->csv_key);
    return named && (!column->only || column->only & face) &&
           (traits & column->needs) == column->needs && !(traits & column->unless);
}

static void fill_member(struct sd_field *field)
{
    const struct sd_column *column = field->column;
    const void *member = sd_field_member(field);
    switch (column->type) {
    case SD_DOUBLE_MEMBER:
        sd_field_number(field, *(const double *)member,
                        column->format ? column->format : sd_number);
        break;
    case SD_COUNT_MEMBER:
        sd_field_count(field, *(const uint64_t *)member);
        break;
    case SD_INT64_MEMBER:
        sd_field_number(field, (double)*(const int64_t *)member,
                        column->format ? column->format : sd_number);
        break;
    case SD_INT32_MEMBER:
        sd_field_integer(field, *(const int32_t *)member);
        break;
    case SD_UINT32_MEMBER:
        if (column->names)
            sd_field_string(field, column->names[*(const uint32_t *)member]);
        else if (*(const uint32_t *)member != SD_NONE)
            sd_field_integer(field, *(const uint32_t *)member);
        break;
    case SD_TEXT_MEMBER:
        sd_field_string(field, *(const char *const *)member);
        break;
    case SD_STR_MEMBER:
        sd_field_str(field, *(const sd_str *)member);
    }
}

void sd_fill_field(struct sd_field *field, const struct sd_listing *listing,
                   const struct sd_column *column, const void *item)
{
    bool sorting = field->sorting || !(field->face & SD_FOR_PEOPLE);
    *field = (struct sd_field){field->face, sorting,       field->pen, listing,    column,
                               item,        column->style, NAN,        field->text};
    field->text.count = 0;
    if (field->face == SD_ON_SCREEN && *column->title == ' ')
        sd_append_text(&field->text, " ");
    (column->fill ? column->fill : fill_member)(field);
    if (field->number == 0 && column->right)
        field->style = SD_DIM;
}

void sd_fill_row_number(struct sd_field *field)
{
    const struct sd_listing *listing = field->listing;
    sd_field_integer(field, ((const char *)field->item - (const char *)listing->items) /
                                (int64_t)listing->item_size);
}

void sd_fill_name(struct sd_field *field)
{
    sd_field_string(field, sd_text(*(const sd_str *)sd_field_member(field)));
}

void sd_fill_moment(struct sd_field *field)
{
    const int64_t *ns = sd_field_member(field);
    field->has_text = true;
    if (field->face & SD_FOR_PEOPLE)
        sd_append_text(&field->text, sd_clock(*ns, field->column->argument).text);
    else
        sd_emit_integer(&field->text, *ns);
}

void sd_field_number(struct sd_field *field, double number, struct sd_label (*format)(double))
{
    field->number = number;
    if (!field->sorting && !isnan(number))
        sd_append_text(&field->text, format(number).text);
}

void sd_field_count(struct sd_field *field, uint64_t count)
{
    field->number = (double)count;
    if (!field->sorting)
        sd_append_text(&field->text, sd_count(count).text);
}

void sd_field_amount(struct sd_field *field, double amount, const char *unit)
{
    field->number = amount;
    if (!field->sorting && !isnan(amount))
        sd_append_text(&field->text, sd_amount(amount, unit).text);
}

void sd_field_integer(struct sd_field *field, int64_t number)
{
    field->number = (double)number;
    if (!field->sorting)
        sd_emit_integer(&field->text, number);
}

void sd_field_boolean(struct sd_field *field, bool value)
{
    field->is_literal = true;
    sd_append_text(&field->text, value ? "true" : "false");
}

void sd_field_string(struct sd_field *field, const char *text)
{
    if (text && !(field->sorting && !isnan(field->number))) {
        field->has_text = true;
        sd_append_text(&field->text, text);
    }
}

void sd_field_str(struct sd_field *field, sd_str text)
{
    sd_field_string(field, text ? sd_text(text) : NULL);
}

void sd_field_text(struct sd_field *field, const char *format, ...)
{
    if (field->sorting && !isnan(field->number))
        return;
    field->has_text = true;
    SD_APPEND_FORMATTED(&field->text, format);
}
