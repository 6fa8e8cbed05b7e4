/* Tables of spans, a row for each: CSV and TSV, and JSON with an object for each row. */
#include "core/base/timestamp.h"
#include "formats/spans/json_file.h"
#include "formats/spans/table_rows.h"

#define MAX_TITLE_ROWS 30
#define SNIFFED_KEYS 400
#define MAX_JSON_COLUMNS 2000

static const struct sd_flag options[] = {
    {"columns", "ROLE=NAME,...", "which columns of a span table hold what: duration=took:ms", 0},
    {0},
};

/* ClickHouse writes no header unless it is asked to. Older tables lack the two Scope columns. */
static bool assume_clickhouse_header(const struct sd_csv_in *csv, struct sd_columns *columns)
{
    static const char *const names[] = {
        "Timestamp",          "TraceId",           "SpanId",        "ParentSpanId",
        "TraceState",         "SpanName",          "SpanKind",      "ServiceName",
        "ResourceAttributes", "ScopeName",         "ScopeVersion",  "SpanAttributes",
        "Duration",           "StatusCode",        "StatusMessage", "Events.Timestamp",
        "Events.Name",        "Events.Attributes", "Links.TraceId", "Links.SpanId",
        "Links.TraceState",   "Links.Attributes"};
    struct sd_chars time = sd_csv_in_field(csv, 0), resource = sd_csv_in_field(csv, 8);
    bool scoped = csv->fields.count == SD_LENGTH(names);
    int64_t ns;
    if ((!scoped && csv->fields.count != SD_LENGTH(names) - 2) || !SD_STARTS(resource, "{") ||
        sd_csv_in_field(csv, 2).length != 16 || !sd_parse_timestamp(time.at, time.length, &ns))
        return false;
    for (size_t i = 0; i < SD_LENGTH(names); i++)
        if (scoped || strncmp(names[i], "Scope", 5) != 0)
            sd_columns_add(columns, sd_chars_of(names[i]));
    return true;
}

/* Reads up to the header and returns its fit. *is_row says that the record at hand is data. */
static int find_header(struct sd_csv_in *csv, struct sd_columns *columns, bool *is_row,
                       struct sd_error *err)
{
    csv->title_rows = 0;
    for (int row = 0; row < MAX_TITLE_ROWS && sd_csv_in_next(csv, err); row++) {
        sd_columns_clear(columns);
        *is_row = assume_clickhouse_header(csv, columns);
        for (size_t i = 0; !*is_row && i < csv->fields.count; i++)
            sd_columns_add(columns, csv->fields.at[i]);
        int fit = sd_columns_fit(columns);
        if (fit)
            return fit;
    }
    return SD_NO_FIT;
}

/* Every header has one of these words, which spares other text a closer look. */
static bool may_be_table(const struct sd_head *head)
{
    static const char *const words[] = {"start", "begin", "time", "ts", "parent", "{'"};
    const char *first = sd_after_white(head->bytes);
    if (head->binary || *first == '{' || (*first == '[' && strchr("{[ \r\n", first[1])))
        return false;
    for (size_t i = 0; i < SD_LENGTH(words); i++)
        if (strcasestr(head->bytes, words[i]))
            return true;
    return sd_setting(head->settings, "columns");
}

static int sniff_csv(const struct sd_head *head)
{
    if (!may_be_table(head))
        return SD_NO_FIT;
    struct sd_csv_in csv;
    SD_SCOPED_BY(sd_columns_free) struct sd_columns columns = {0};
    bool is_row;
    sd_csv_in_open_memory(&csv, head->bytes, head->length);
    /* With --columns, any table is meant: reading it says what is wrong. */
    int least = sd_setting(head->settings, "columns") && csv.regular > 1 ? SD_PLAUSIBLE : SD_NO_FIT;
    int fit = sd_columns_ask(&columns, head->settings, SD_UNREPORTED)
                  ? find_header(&csv, &columns, &is_row, SD_UNREPORTED)
                  : SD_NO_FIT;
    /* A README beside the tables may quote their header. */
    if (fit && !head->named && sd_csv_in_next(&csv, SD_UNREPORTED) &&
        csv.fields.count * 2 <= columns.names.count)
        fit = SD_NO_FIT;
    sd_csv_in_close(&csv);
    return SD_MAX(fit, least);
}

/* The header again, where files were joined; a rule; or the row of types that ClickHouse can add.
 */
static bool is_heading(const struct sd_csv_in *csv, const struct sd_columns *columns)
{
    struct sd_chars start = sd_csv_in_field(csv, columns->of[SD_COLUMN_START].column);
    struct sd_chars first = sd_csv_in_field(csv, !csv->fields.at[0].length);
    return (first.length > 2 && !first.at[strspn(first.at, "-+:")]) ||
           sd_chars_equal_any_case(start, sd_column_name(columns, SD_COLUMN_START)) ||
           SD_STARTS(start, "DateTime") || SD_STARTS(start, "UInt64") || SD_STARTS(start, "Int64");
}

static bool is_cut(const struct sd_csv_in *csv, const struct sd_columns *columns)
{
    return csv->open_quote || (csv->unterminated && (csv->fields.count < columns->names.count ||
                                                     sd_source_cut(csv->source)));
}

static void open_head(struct sd_csv_in *csv, const struct sd_source *source)
{
    size_t length;
    const char *head = sd_source_head(source, &length);
    sd_csv_in_open_memory(csv, head, length);
}

static bool read_header(struct sd_csv_in *csv, struct sd_load *load, struct sd_columns *columns,
                        bool *is_row, struct sd_error *err)
{
    if (!sd_columns_ask(columns, load->settings, err))
        return false;
    if (!find_header(csv, columns, is_row, err)) {
        if (csv->failed)
            return false;
        /* Name the columns of the likeliest header in the message. */
        struct sd_csv_in again;
        open_head(&again, csv->source);
        sd_columns_clear(columns);
        if (sd_csv_in_next(&again, err))
            SD_EACH (field, again.fields)
                sd_columns_add(columns, *field);
        sd_csv_in_close(&again);
    }
    return sd_columns_check(columns, err);
}

/* Tells "1.234" from the other times at the start of the table. */
static void find_decimal_mark(struct sd_csv_in *csv, struct sd_load *load,
                              const struct sd_columns *columns)
{
    struct sd_csv_in start;
    struct sd_csv_column_marks marks[SD_COLUMN_ROLES] = {0};
    char plain[SD_CSV_NUMBER_BYTES];
    open_head(&start, csv->source);
    while (!csv->decimal_mark && sd_csv_in_next(&start, SD_UNREPORTED)) {
        for (enum sd_column_role role = SD_COLUMN_START; role <= SD_COLUMN_DURATION; role++) {
            struct sd_chars cell = sd_csv_in_field(&start, columns->of[role].column);
            if (columns->of[role].found && sd_csv_plain_number(csv, cell, plain))
                sd_csv_note_number(csv, &marks[role], cell);
        }
    }
    sd_csv_in_close(&start);
    const char *doubtful = NULL;
    for (enum sd_column_role role = SD_COLUMN_START; role <= SD_COLUMN_DURATION; role++)
        if (!sd_csv_settle_marks(csv, &marks[role]))
            doubtful = marks[role].example;
    if (doubtful && !csv->decimal_mark)
        sd_load_warn(load, csv->source, SD_CSV_DOUBT, doubtful);
}

static bool read_rows(struct sd_span_json *in, struct sd_csv_in *csv, struct sd_load *load,
                      struct sd_error *err)
{
    struct sd_span_table *table = in->state;
    bool is_row = false;
    if (!read_header(csv, load, &table->columns, &is_row, err))
        return false;
    find_decimal_mark(csv, load, &table->columns);
    sd_times_note_heading(&table->times.dates,
                          sd_chars_of(sd_column_name(&table->columns, SD_COLUMN_START)));
    if (!table->columns.of[SD_COLUMN_NAME].found)
        sd_load_warn(load, csv->source, "no column names the spans; say --columns name=NAME");
    for (; is_row || sd_csv_in_next(csv, err); is_row = false) {
        struct sd_error fault;
        table->cells = csv->fields.at;
        table->cell_count = csv->fields.count;
        if (is_cut(csv, &table->columns))
            sd_load_warn(load, csv->source,
                         "line %s: the file is cut short%s; kept the rows before",
                         sd_count(csv->line).text, csv->open_quote ? " within a quote" : "");
        else if (!is_heading(csv, &table->columns) && !sd_span_table_add(in, csv->line, &fault))
            return sd_fail_line(err, csv->line, "%s", fault.cause);
        sd_span_json_trim(in);
    }
    return !csv->failed;
}

static void settle_lengths(struct sd_span_json *in)
{
    struct sd_span_table *table = in->state;
    sd_table_times_settle(&table->times, in->draft.spans);
}

static bool read_csv(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    static const struct sd_span_json_format format = {
        .state_size = sizeof(struct sd_span_table),
        .release = sd_span_table_free,
        .before_trim = settle_lengths,
    };
    struct sd_span_json in;
    struct sd_csv_in csv;
    sd_span_json_begin(&in, &format, &load->incident->spans, load->wanted);
    sd_csv_in_open(&csv, source);
    struct sd_span_table *table = in.state;
    table->times.dates = sd_times_of(load, source);
    table->times.dialect = &csv;
    bool ok = read_rows(&in, &csv, load, err) && sd_span_table_finish(table, load, source, err);
    sd_draft_report(&in.draft, load, source);
    if (ok && !in.draft.added && load->named)
        sd_load_warn(load, source, "holds no spans");
    sd_csv_in_close(&csv);
    sd_span_json_end(&in);
    return ok;
}

const struct sd_reader sd_table_reader = {
    .name = "table",
    .summary = "spans as CSV or TSV, such as an export of ClickHouse's otel_traces",
    .yields = SD_SPANS | SD_ATTRIBUTES,
    .standalone = true,
    .options = options,
    .sniff = sniff_csv,
    .read = read_csv,
};

/* In JSON each key is a column, from the first row that has it on. */
struct json_table {
    struct sd_span_table table;
    struct sd_map places; /* of the columns, by name */
    SD_VEC(sd_buffer) texts;
    SD_VEC(struct sd_chars) cells; /* which lie in those */
};

static void release_json_table(void *state)
{
    struct json_table *rows = state;
    sd_span_table_free(&rows->table);
    sd_map_free(&rows->places);
    SD_EACH (text, rows->texts)
        SD_FREE(*text);
    SD_FREE(rows->texts);
    SD_FREE(rows->cells);
}

static void read_cell(struct sd_span_json *in, struct sd_chars key)
{
    struct json_table *rows = in->state;
    uint32_t *place = sd_map_slot(&rows->places, sd_hash(key.at, key.length), key.length);
    if (*place == SD_NONE && rows->cells.count == MAX_JSON_COLUMNS) {
        sd_pull_fail(&in->json, "the rows have more than the limit of %d keys", MAX_JSON_COLUMNS);
        return;
    }
    if (*place == SD_NONE) {
        *place = (uint32_t)rows->cells.count;
        sd_columns_add(&rows->table.columns, key);
        SD_PUSH(rows->cells, SD_CHARS(""));
        SD_PUSH(rows->texts, (sd_buffer){0});
        rows->table.cells = rows->cells.at;
        rows->table.cell_count = rows->cells.count;
    }
    enum sd_pull_type type = sd_pull_peek(&in->json);
    bool nested = type == SD_PULL_OBJECT || type == SD_PULL_ARRAY;
    sd_buffer *text = &rows->texts.at[*place];
    text->count = 0;
    sd_append_chars(text, nested ? sd_pull_raw(&in->json) : sd_pull_text(&in->json));
    rows->cells.at[*place] = sd_chars_in(text);
}

static bool is_wrapper(struct sd_json_in *json, struct sd_chars key)
{
    return (SD_IS(key, "data") || SD_IS(key, "rows") || SD_IS(key, "spans")) &&
           sd_pull_peek(json) == SD_PULL_ARRAY;
}

static bool is_trace_key(struct sd_chars key)
{
    return sd_chars_equal_any_case(key, "trace_id") || sd_chars_equal_any_case(key, "traceId");
}

/* A list of spans may have their trace's id beside it, before or after. */
static void read_wrapped(struct sd_span_json *in)
{
    struct json_table *rows = in->state;
    struct sd_trace_id trace = sd_span_table_trace(&rows->table);
    sd_pull_records(in);
    for (struct sd_chars key; sd_pull_member(&in->json, &key);)
        if (is_trace_key(key))
            trace = sd_parse_trace_id(sd_pull_text(&in->json));
        else
            sd_pull_skip(&in->json);
    sd_span_json_give_trace(in, trace);
}

static void read_json_row(struct sd_span_json *in)
{
    struct json_table *rows = in->state;
    struct sd_chars key;
    struct sd_error fault;
    bool empty = true;
    SD_EACH (cell, rows->cells)
        *cell = SD_CHARS("");
    for (; sd_pull_member(&in->json, &key); empty = false) {
        if (is_wrapper(&in->json, key)) {
            rows->table.is_listed |= SD_IS(key, "spans");
            read_wrapped(in);
            return;
        }
        read_cell(in, key);
    }
    if (!in->json.failed && !empty && !sd_span_table_add(in, in->json.line, &fault))
        sd_pull_fail(&in->json, "%s", fault.cause);
}

/* Takes every key in the head for a column's name. Logs have ids and times too, but no parents. */
static int sniff_json(const struct sd_head *head)
{
    const char *at = sd_after_white(head->bytes);
    bool asked = sd_setting(head->settings, "columns");
    at = *at == '{' || *at == '[' ? at : strstr(at, "\n{\"");
    if (!at || (!asked && !strstr(at, "arent")))
        return SD_NO_FIT;
    SD_SCOPED_BY(sd_columns_free) struct sd_columns columns = {0};
    sd_columns_ask(&columns, head->settings, SD_UNREPORTED);
    while (columns.names.count < SNIFFED_KEYS && (at = strstr(at, "\":"))) {
        const char *quote = memrchr(head->bytes, '"', (size_t)(at - head->bytes));
        if (quote && at[-1] != '\\') /* else it is JSON within a string */
            sd_columns_add(&columns, (struct sd_chars){quote + 1, (size_t)(at - quote - 1)});
        at += 2;
    }
    return sd_columns_fit(&columns) == SD_CERTAIN ? SD_LIKELY + 10 : SD_NO_FIT;
}

static bool read_json(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    static const struct sd_csv_in plain_numbers = {.separator = ','};
    static const struct sd_span_json_format format = {
        .read_object = read_json_row,
        .state_size = sizeof(struct json_table),
        .release = release_json_table,
        .in_sequence = true,
        .before_trim = settle_lengths,
    };
    struct sd_span_json in;
    sd_span_json_begin(&in, &format, &load->incident->spans, load->wanted);
    sd_json_in_open(&in.json, source);
    struct sd_span_table *table = in.state;
    table->times.dates = sd_times_of(load, source);
    table->times.dialect = &plain_numbers;
    bool ok = sd_columns_ask(&table->columns, load->settings, err);
    if (ok)
        sd_span_json_documents(&in, load);
    ok = sd_span_json_close(&in.json, load, in.draft.added, err) && ok &&
         sd_span_table_finish(table, load, source, err);
    sd_span_json_end(&in);
    return ok;
}

const struct sd_reader sd_json_table_reader = {
    .name = "json-table",
    .summary = "spans as flat JSON objects, such as ClickHouse's JSONEachRow",
    .yields = SD_SPANS | SD_ATTRIBUTES,
    .standalone = true,
    .sniff = sniff_json,
    .read = read_json,
};
