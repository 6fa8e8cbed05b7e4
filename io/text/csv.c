#include "io/text/csv.h"
#include "core/base/units.h"
#include <ctype.h>
#include <math.h>

#define CHUNK_BYTES ((size_t)128 << 10)
#define SAMPLE_RECORDS 100

/* The quote that closes a field whose text starts at `at`, or `end`. */
static const char *closing_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) && at + 1 < end && at[1] == '"')
        at += 2;
    return at ? at : end;
}

static const char *after_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

static bool ends_field(const struct sd_csv_in *csv, const char *at, const char *end)
{
    return at == end || *at == csv->separator || *at == csv->line_end;
}

/* The separator or line end after the field at `at`, or `end`. A quote that does not enclose the
 * whole field is plain text. */
static const char *field_end(struct sd_csv_in *csv, const char *at, const char *end)
{
    at = after_spaces(at, end);
    if (at < end && *at == '"' && at != csv->stray_quote) {
        const char *closing = closing_quote(at + 1, end);
        csv->open_quote = closing == end;
        if (csv->open_quote)
            return end;
        const char *after = after_spaces(closing + 1, end);
        after += after < end && *after == '\r' && csv->line_end == '\n';
        if (ends_field(csv, after, end))
            return after;
    }
    while (!ends_field(csv, at, end))
        at++;
    return at;
}

/* Lists the fields of the record at `at` as written, and returns its line end, or `end`. */
static const char *split(struct sd_csv_in *csv, const char *at, const char *end)
{
    csv->fields.count = 0;
    csv->open_quote = false;
    for (;;) {
        const char *after = field_end(csv, at, end);
        struct sd_chars field = {at, (size_t)(after - at)};
        field.length -= field.length && after[-1] == '\r';
        if (csv->fields.count <= SD_CSV_MAX_COLUMNS)
            SD_PUSH(csv->fields, sd_chars_trimmed(field));
        if (after == end || *after == csv->line_end)
            return after;
        at = after + 1;
    }
}

/* The same where no more text is to come. A quote that is never closed is plain text if its row is
 * then as wide as the next. Otherwise the input was cut within it. */
static const char *split_last(struct sd_csv_in *csv, const char *at, const char *end)
{
    const char *after = split(csv, at, end), *quote = SD_LAST(csv->fields).at;
    const char *next = csv->open_quote ? memchr(quote, csv->line_end, (size_t)(end - quote)) : NULL;
    if (!next)
        return after;
    split(csv, next + 1, end);
    size_t width = csv->fields.count;
    csv->stray_quote = quote;
    after = split(csv, at, end);
    csv->stray_quote = NULL;
    return width > 1 && width == csv->fields.count && width >= csv->columns ? after
                                                                            : split(csv, at, end);
}

static size_t filled_fields(struct sd_csv_in *csv)
{
    size_t count = 0;
    if (csv->fields.count == 1 && SD_STARTS(csv->fields.at[0], "```")) /* copied from Markdown */
        return 0;
    SD_EACH (field, csv->fields)
        count += field->length && !SD_IS(*field, "\"\"");
    return count;
}

struct sample {
    size_t count, widths[SAMPLE_RECORDS], filled[SAMPLE_RECORDS];
    size_t columns, regular; /* the commonest width above one, and how many have it */
};

static void take_sample(struct sd_csv_in *csv, struct sd_chars head, struct sample *sample)
{
    *sample = (struct sample){.columns = 1};
    const char *end = head.at + head.length;
    for (const char *at = head.at; at < end && sample->count < SAMPLE_RECORDS; at++) {
        at = split_last(csv, at, end);
        if (at == end && sample->count && head.length >= SD_HEAD_BYTES / 2)
            break; /* probably cut by the end of the head */
        sample->widths[sample->count] = csv->fields.count;
        sample->filled[sample->count] = filled_fields(csv);
        sample->count += sample->filled[sample->count] > 0;
    }
    for (size_t i = 0; i < sample->count; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < sample->count; j++)
            alike += sample->widths[j] == sample->widths[i];
        if (sample->widths[i] > 1 && alike >= sample->regular) {
            sample->regular = alike;
            sample->columns = sample->widths[i];
        }
    }
}

/* Spreadsheets pad a title to the table's width, so a header must also be mostly filled. */
static size_t count_titles(const struct sample *sample)
{
    for (size_t i = 0; i < sample->count; i++)
        if (sample->widths[i] + 1 >= sample->columns && sample->filled[i] * 2 > sample->columns)
            return i;
    return 0;
}

/* A Mac's spreadsheet may end rows with a return, and still part a cell's lines with a feed. */
static char line_end_of(struct sd_chars head)
{
    bool quoted = false, returns = false, has_feeds = memchr(head.at, '\n', head.length);
    for (size_t i = 0; i < head.length; i++) {
        quoted ^= has_feeds && head.at[i] == '"';
        if (!quoted && head.at[i] == '\n')
            return '\n';
        returns |= !quoted && head.at[i] == '\r';
    }
    return returns ? '\r' : '\n';
}

static void detect_layout(struct sd_csv_in *csv, struct sd_chars head)
{
    csv->line_end = line_end_of(head);
    csv->next_line = 1;
    char candidates[] = "\t;,|";
    struct sd_chars first = sd_chars_from(head, SD_STARTS(head, "\""));
    bool declared = first.length > 4 && !strncasecmp(first.at, "sep=", 4) && first.at[4];
    if (declared) {
        candidates[0] = first.at[4];
        candidates[1] = 0;
    }
    struct sample best = {0}, sample;
    char chosen = declared ? candidates[0] : ',';
    for (const char *candidate = candidates; *candidate; candidate++) {
        csv->separator = *candidate;
        take_sample(csv, head, &sample);
        if (sample.regular > best.regular)
            chosen = *candidate;
        if (sample.regular > best.regular || !best.count)
            best = sample;
    }
    best.filled[0] *= !declared;
    csv->separator = chosen;
    csv->title_rows = count_titles(&best);
    csv->columns = best.columns;
    csv->sampled = best.count;
    csv->regular = best.regular;
    csv->fields.count = 0;
    csv->open_quote = false;
}

void sd_csv_in_open(struct sd_csv_in *csv, struct sd_source *source)
{
    *csv = (struct sd_csv_in){.source = source};
    struct sd_chars head;
    head.at = sd_source_head(source, &head.length);
    SD_RESERVE(csv->buffer, 1);
    detect_layout(csv, head);
}

void sd_csv_in_open_memory(struct sd_csv_in *csv, const char *bytes, size_t length)
{
    *csv = (struct sd_csv_in){.ended = true};
    sd_append(&csv->buffer, bytes, length);
    detect_layout(csv, (struct sd_chars){sd_buffer_text(&csv->buffer), length});
}

void sd_csv_in_close(struct sd_csv_in *csv)
{
    SD_FREE(csv->fields);
    SD_FREE(csv->buffer);
}

/* Reads at least as much again as is kept, so that a long record is split only a few times. */
static bool refill(struct sd_csv_in *csv, struct sd_error *err)
{
    size_t kept = csv->buffer.count - csv->next, goal = kept + SD_MAX(kept, CHUNK_BYTES);
    if (kept >= SD_CSV_MAX_RECORD)
        return sd_fail_line(err, csv->next_line, "a row is longer than the limit of %zu MiB%s",
                            SD_CSV_MAX_RECORD >> 20,
                            csv->open_quote ? ": a quote is never closed" : "");
    memmove(csv->buffer.at, csv->buffer.at + csv->next, kept);
    csv->buffer.count = kept;
    csv->next = 0;
    return sd_source_fill(csv->source, &csv->buffer, goal, &csv->ended, err);
}

static void unquote(struct sd_csv_in *csv, struct sd_chars *field)
{
    char *text = csv->buffer.at + (field->at - csv->buffer.at);
    const char *end = field->at + field->length;
    if (field->length > 1 && *text == '"' && closing_quote(text + 1, end) == end - 1) {
        field->length = 0;
        for (const char *at = text + 1; at < end - 1; at += 1 + (*at == '"')) {
            csv->next_line += *at == csv->line_end;
            text[field->length++] = *at;
        }
    }
    text[field->length] = 0;
}

static bool next_record(struct sd_csv_in *csv, struct sd_error *err)
{
    const char *after, *end;
    for (;;) {
        end = csv->buffer.at + csv->buffer.count;
        after = (csv->ended ? split_last : split)(csv, csv->buffer.at + csv->next, end);
        if (after < end || csv->ended)
            break;
        csv->failed = !refill(csv, err);
        if (csv->failed)
            return false;
    }
    if (csv->next == csv->buffer.count)
        return false;
    csv->line = csv->next_line++;
    csv->unterminated = after == end;
    csv->next = (size_t)(after - csv->buffer.at) + !csv->unterminated;
    csv->failed = csv->fields.count > SD_CSV_MAX_COLUMNS;
    return !csv->failed || sd_fail_line(err, csv->line, "a row has more than %s columns",
                                        sd_count(SD_CSV_MAX_COLUMNS).text);
}

bool sd_csv_in_next(struct sd_csv_in *csv, struct sd_error *err)
{
    while (!csv->failed && next_record(csv, err)) {
        if (!filled_fields(csv))
            continue;
        SD_EACH (field, csv->fields)
            unquote(csv, field);
        if (!csv->title_rows)
            return true;
        csv->title_rows--;
    }
    return false;
}

static size_t digits_at(struct sd_chars text, size_t start)
{
    size_t end = start;
    while (end < text.length && text.at[end] >= '0' && text.at[end] <= '9')
        end++;
    return end - start;
}

char sd_csv_mark_shown(struct sd_chars field)
{
    const char *point = memrchr(field.at, '.', field.length);
    const char *comma = memrchr(field.at, ',', field.length), *mark = point ? point : comma;
    if (!mark)
        return 0;
    if (point && comma)
        return point > comma ? '.' : ',';
    if (memchr(field.at, *mark, field.length) != mark)
        return point ? ',' : '.';
    size_t position = (size_t)(mark - field.at), sign = *field.at == '-';
    bool may_group = digits_at(field, position + 1) == 3 && position + 4 == field.length &&
                     position > sign && position <= sign + 3 && field.at[sign] != '0';
    return may_group ? '?' : *mark;
}

void sd_csv_note_number(struct sd_csv_in *csv, struct sd_csv_column_marks *column,
                        struct sd_chars field)
{
    char shown = sd_csv_mark_shown(field);
    if (shown == '?') {
        column->doubtful = field.at[field.length - 4];
        memcpy(column->example, field.at, field.length);
        column->example[field.length] = '\0';
    } else if (shown) {
        csv->decimal_mark = csv->decimal_mark ? csv->decimal_mark : shown;
    } else {
        /* Gauges of fractions rest at 0 and 100. */
        column->short_whole |= field.length <= 3 && !SD_IS(field, "0") && !SD_IS(field, "100");
        column->long_whole |= digits_at(field, 0) > 3;
    }
}

bool sd_csv_settle_marks(struct sd_csv_in *csv, const struct sd_csv_column_marks *column)
{
    if (csv->decimal_mark || !column->doubtful || csv->separator == ',')
        return true;
    if (column->long_whole)
        csv->decimal_mark = column->doubtful;
    else if (column->short_whole)
        csv->decimal_mark = column->doubtful == '.' ? ',' : '.';
    /* Those who part columns with semicolons write decimal commas, and others points. */
    return csv->decimal_mark || (column->doubtful == ',') == (csv->separator == ';');
}

static char decimal_mark(const struct sd_csv_in *csv, struct sd_chars field)
{
    char shown = sd_csv_mark_shown(field);
    if (shown != '?')
        return shown ? shown : '.';
    if (csv->decimal_mark)
        return csv->decimal_mark;
    return csv->separator != ',' && memchr(field.at, ',', field.length) ? ',' : '.';
}

/* The length of the thousands separator that `text` starts with, or 0. */
static size_t group_mark(struct sd_chars text)
{
    size_t length = SD_STARTS(text, "\u00a0")   ? 2
                    : SD_STARTS(text, "\u202f") ? 3
                                                : *text.at && strchr(".,' ", *text.at);
    return digits_at(text, length) == 3 ? length : 0;
}

bool sd_csv_plain_number(const struct sd_csv_in *csv, struct sd_chars field,
                         char plain[SD_CSV_NUMBER_BYTES])
{
    if (!field.length || field.length >= SD_CSV_NUMBER_BYTES)
        return false;
    if (digits_at(field, 0) == field.length) {
        memcpy(plain, field.at, field.length);
        plain[field.length] = 0;
        return true;
    }
    char mark = decimal_mark(csv, field);
    size_t length = 0;
    while (field.length) {
        char c = *field.at;
        size_t passed = length && c != mark ? group_mark(field) : 0;
        if (!passed && c != mark && !isdigit((unsigned char)c) && !(c && strchr("+-eE", c)))
            return false;
        if (!passed)
            plain[length++] = c == mark ? '.' : c;
        field = sd_chars_from(field, passed ? passed : 1);
    }
    plain[length] = 0;
    if (strspn(plain, "0123456789") == length)
        return true;
    char *end;
    return isfinite(strtod(plain, &end)) && !*end;
}

bool sd_csv_double(const struct sd_csv_in *csv, struct sd_chars field, double *value)
{
    char plain[SD_CSV_NUMBER_BYTES];
    if (!sd_csv_plain_number(csv, field, plain))
        return false;
    *value = strtod(plain, NULL);
    return true;
}
