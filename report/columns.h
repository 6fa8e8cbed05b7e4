/* One table of columns serves text, Markdown, CSV, JSON and the screens. A column is one row:
 *
 *     {"Waited", 8, .right = true, .key = "wait_ns", SD_MEMBER(struct sd_lock, times.wait_ns),
 *      .format = sd_duration},
 *
 * People see the columns that have a title, and programs those that have a key. A value that is no
 * plain member comes from a `fill` function. report/write/listing.h writes a listing, and
 * sd_table_show puts it on a screen. */
#pragma once
#include "core/base/buffer.h"
#include "core/base/units.h"
#include "report/layout/palette.h"

enum sd_face {
    SD_ON_SCREEN = 1 << 0,
    SD_IN_TEXT = 1 << 1, /* and in Markdown and HTML */
    SD_IN_CSV = 1 << 2,
    SD_IN_JSON = 1 << 3,
    SD_FOR_PEOPLE = SD_ON_SCREEN | SD_IN_TEXT,
    SD_IN_PRINT = SD_IN_TEXT | SD_IN_CSV | SD_IN_JSON,
};

enum sd_member_type {
    SD_DOUBLE_MEMBER,
    SD_COUNT_MEMBER,
    SD_INT64_MEMBER,
    SD_INT32_MEMBER,
    SD_UINT32_MEMBER, /* SD_NONE is blank */
    SD_TEXT_MEMBER,
    SD_STR_MEMBER
};

struct sd_field;
struct sd_column {
    const char *title; /* as on a screen, where a leading space indents the column */
    int width;         /* on a screen; at least this, if it grows */
    bool right;        /* aligned right; such columns sort largest first */
    bool grows;        /* shares the width that is left over */
    int drop;          /* when columns do not fit, the highest goes first; 0 never does */
    bool hidden;

    const char *key;        /* "a.self" is within an object "a" in JSON, and "a_self" in CSV */
    const char *csv_key;    /* if CSV has another name for it, or only CSV has it */
    unsigned only;          /* of enum sd_face, if it is not for all that it has a name for */
    unsigned needs, unless; /* it shows if the listing has all of these traits, and none of those */
    sd_style style;
    bool is_bar;  /* a screen draws its number, a share, as a bar */
    bool is_name; /* of code: a screen that must cut it keeps its last parts */

    size_t offset; /* in an item */
    enum sd_member_type type;
    struct sd_label (*format)(double); /* a member for people, if the plain figure will not do */
    const char *const *names;          /* of an enum's values */
    void (*fill)(struct sd_field *field);
    int argument; /* for `fill`, such as a side */
};
/* A list of columns ends with {0}. */
#define SD_EACH_COLUMN(column, columns)              \
    for (const struct sd_column *column = (columns); \
         column->title || column->key || column->csv_key; column++)

// clang-format off
#define SD_MEMBER(item, member) .offset = offsetof(item, member), .type = _Generic( \
    ((item *)0)->member, double: SD_DOUBLE_MEMBER, uint64_t: SD_COUNT_MEMBER, \
    int64_t: SD_INT64_MEMBER, int32_t: SD_INT32_MEMBER, uint32_t: SD_UINT32_MEMBER, \
    const char *: SD_TEXT_MEMBER, char *: SD_TEXT_MEMBER)
// clang-format on
/* An sd_str, which C cannot tell from a number. */
#define SD_STR_IN(item, member) .offset = offsetof(item, member), .type = SD_STR_MEMBER
/* An enum, shown by name. */
#define SD_NAMED_IN(item, member, its_names) SD_MEMBER(item, member), .names = (its_names)
/* A member that `how` finds with sd_field_member. */
#define SD_FILL_FROM(item, member, how) .offset = offsetof(item, member), .fill = (how)

/* Columns over an array of items. It borrows everything. */
struct sd_listing {
    const struct sd_column *columns;
    const void *owner; /* for the fill functions */
    unsigned traits;   /* bits that the table itself defines, such as "has two sides" */
    const void *items;
    size_t item_size, item_count;
    const sd_rows *order; /* the items to list; NULL for all in turn */
};
#define SD_ITEMS(vec) .items = (vec).at, .item_size = sizeof *(vec).at, .item_count = (vec).count

static inline size_t sd_listing_count(const struct sd_listing *listing)
{
    return listing->order ? listing->order->count : listing->item_count;
}

static inline const void *sd_listing_item(const struct sd_listing *listing, size_t row)
{
    return (const char *)listing->items + row * listing->item_size;
}

static inline const void *sd_listing_item_at(const struct sd_listing *listing, size_t place)
{
    return sd_listing_item(listing, listing->order ? listing->order->at[place] : place);
}

bool sd_column_shows(const struct sd_column *column, unsigned traits, enum sd_face face);

/* One cell. Programs get its number if it has one, else its JSON or its text, else null. */
struct sd_field {
    enum sd_face face;
    bool sorting;       /* text need not be made if `number` is set; true for programs too */
    struct sd_pen *pen; /* NULL unless a screen is drawing: for bars and the like */
    const struct sd_listing *listing;
    const struct sd_column *column;
    const void *item;

    sd_style style;
    double number; /* sorts the column, if any row sets it; it starts as NAN */
    sd_buffer text;
    bool has_text;
    bool is_literal;     /* the text is JSON already, and takes no quotes */
    struct json_t *json; /* taken; for programs only */
};

/* Fills `field` afresh for its face, reusing its buffer. */
void sd_fill_field(struct sd_field *field, const struct sd_listing *listing,
                   const struct sd_column *column, const void *item);
/* The column's member of the item. */
static inline const void *sd_field_member(const struct sd_field *field)
{
    return (const char *)field->item + field->column->offset;
}

/* Common values of `fill`: the item's place among all items; an sd_str that is text even if empty;
 * and a moment, as the time of day with `argument` decimals. Programs get its nanoseconds, as text,
 * since a JSON number would lose digits. */
void sd_fill_row_number(struct sd_field *field);
void sd_fill_name(struct sd_field *field);
void sd_fill_moment(struct sd_field *field);

/* Shown as format(number), such as sd_duration; NAN is blank. */
void sd_field_number(struct sd_field *field, double number, struct sd_label (*format)(double));
void sd_field_count(struct sd_field *field, uint64_t count);
/* By sd_amount. */
void sd_field_amount(struct sd_field *field, double amount, const char *unit);
/* As digits alone: an id, say. */
void sd_field_integer(struct sd_field *field, int64_t number);
void sd_field_boolean(struct sd_field *field, bool value);
/* These append. NULL, and the empty sd_str, add nothing and are null in JSON. */
SD_PRINTF(2, 3) void sd_field_text(struct sd_field *field, const char *format, ...);
void sd_field_string(struct sd_field *field, const char *text);
void sd_field_str(struct sd_field *field, sd_str text);
