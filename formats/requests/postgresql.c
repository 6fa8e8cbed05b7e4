/* PostgreSQL's log, as stderr, csvlog or jsonlog writes it. */
#include "core/base/letters.h"
#include "core/base/pattern.h"
#include "core/base/statement.h"
#include "core/base/text.h"
#include "formats/requests/advice.h"
#include "formats/requests/request_log.h"
#include "io/text/csv.h"
#include "io/text/json.h"

enum field { TIME, USER, DATABASE, PID, MESSAGE, APPLICATION, CLIENT, FIELDS };
enum { LONGEST_NAME = 4096, LONGEST_PREFIX = 400 };

struct record {
    sd_buffer fields[FIELDS];
    uint64_t line;
};

struct statement {
    sd_str name; /* 0 for none */
    sd_str user, database, application, client;
    int64_t end_ns, duration_ns;
};

/* What a server process said that belongs to a duration which comes later. */
struct session {
    sd_str announced; /* by log_statement */
    struct statement explained;
    int64_t lock_ns, locked_at_ns;
    sd_str lock_mode;
};

struct reading {
    struct sd_request_log log;
    SD_VEC(struct session) sessions;
    struct sd_map session_of_pid;
    uint64_t timeouts;
};

static struct sd_chars field_of(struct record *record, enum field field)
{
    return sd_chars_in(&record->fields[field]);
}

static struct session *session_of(struct reading *reading, struct record *record)
{
    struct sd_chars pid = field_of(record, PID);
    return SD_ITEM_OF(reading->sessions, &reading->session_of_pid, sd_hash(pid.at, pid.length), 0,
                      (struct session){0});
}

/* Takes the text before `mark` and the mark itself. Without one, takes nothing and gives "". */
static struct sd_chars take_until(struct sd_chars *text, const char *mark)
{
    const char *found = memmem(text->at, text->length, mark, strlen(mark));
    if (!found)
        return SD_CHARS("");
    struct sd_chars before = {text->at, (size_t)(found - text->at)};
    *text = sd_chars_from(*text, before.length + strlen(mark));
    return before;
}

/* From "statement: SQL", "execute S_1: SQL", "bind S_1: SQL" and the like. */
static sd_str name_statement(struct sd_chars text)
{
    const char *step = SD_STARTS(text, "parse ")           ? "parse: "
                       : SD_STARTS(text, "bind ")          ? "bind: "
                       : SD_STARTS(text, "execute fetch ") ? "fetch: "
                                                           : "";
    char name[LONGEST_NAME];
    size_t length = (size_t)(stpcpy(name, step) - name);
    take_until(&text, ": ");
    length += sd_normalize_statement(text, SD_SQL_POSTGRESQL, name + length, sizeof name - length);
    return length ? sd_intern(name, length) : sd_intern_text("(empty statement)");
}

static sd_str name_quoted(struct sd_chars text)
{
    struct sd_json_in json;
    struct sd_error left_out;
    SD_SCOPED sd_buffer statement = {0};
    sd_json_in_open_memory(&json, text.at, text.length);
    sd_append_text(&statement, "statement: ");
    if (sd_pull_document(&json))
        sd_append_chars(&statement, sd_pull_text(&json));
    sd_str name = json.failed ? 0 : name_statement(sd_chars_in(&statement));
    sd_json_in_close(&json, &left_out);
    return name;
}

/* auto_explain's text: the query runs up to the first node of the plan, which states a cost. */
static sd_str name_explained(struct sd_chars plan)
{
    take_until(&plan, "Query Text");
    if (SD_STARTS(plan, "\": ")) /* its JSON */
        return name_quoted(sd_chars_from(plan, strlen("\": ")));
    struct sd_chars query = take_until(&plan, "  (cost=");
    const char *node = memrchr(query.at, '\n', query.length);
    return node ? name_statement((struct sd_chars){query.at, (size_t)(node - query.at)}) : 0;
}

static void add_attribute(struct sd_request_log *log, const char *key, sd_str value)
{
    sd_request_log_attribute(log, key, sd_chars_of(sd_text(value)));
}

static void add_statement(struct reading *reading, struct session *session,
                          const struct statement *statement)
{
    struct sd_request_log *log = &reading->log;
    int64_t start_ns = statement->end_ns - statement->duration_ns;
    sd_request_log_attribute(log, "db.system.name", SD_CHARS("postgresql"));
    add_attribute(log, "db.namespace", statement->database);
    add_attribute(log, "user.name", statement->user);
    add_attribute(log, "client.address", statement->client);
    add_attribute(log, "application_name", statement->application);
    struct sd_logged_span root =
        sd_request_log_root(log, &(struct sd_span_record){.name = statement->name,
                                                          .start_ns = start_ns,
                                                          .duration_ns = statement->duration_ns,
                                                          .kind = SD_KIND_SERVER});
    /* An earlier wait was of a statement that failed, or was too quick to be logged. */
    if (session->lock_ns && session->locked_at_ns >= start_ns - start_ns % SD_SECOND &&
        session->locked_at_ns <= statement->end_ns) {
        add_attribute(log, "lock.mode", session->lock_mode);
        sd_request_log_part(log, &root, "lock wait", session->lock_ns);
        session->lock_ns = 0;
    }
}

/* A plan stands for its statement, unless a duration that covers it follows. */
static void settle_explained(struct reading *reading, struct session *session, int64_t covered_ns)
{
    if (session->explained.name && session->explained.end_ns < covered_ns)
        add_statement(reading, session, &session->explained);
    session->explained.name = 0;
}

static bool read_duration(struct reading *reading, struct record *record, struct sd_chars text)
{
    struct session *session = session_of(reading, record);
    struct statement statement = {.user = sd_intern_chars(field_of(record, USER)),
                                  .database = sd_intern_chars(field_of(record, DATABASE)),
                                  .application = sd_intern_chars(field_of(record, APPLICATION)),
                                  .client =
                                      sd_intern_chars(sd_without_port(field_of(record, CLIENT)))};
    if (!sd_request_length(take_until(&text, " ms"), 6, &statement.duration_ns) ||
        !sd_request_time(&reading->log.clock, field_of(record, TIME), &statement.end_ns))
        return false;
    text = sd_chars_trimmed(text);
    if (SD_STARTS(text, "plan:")) {
        settle_explained(reading, session, INT64_MAX);
        statement.name = name_explained(text);
        session->explained = statement;
        return statement.name;
    }
    statement.name = text.length ? name_statement(text) : session->announced;
    session->announced = 0;
    if (!statement.name)
        return false;
    settle_explained(reading, session, statement.end_ns - statement.duration_ns - SD_MS);
    add_statement(reading, session, &statement);
    return true;
}

/* "process 7 acquired ShareLock on transaction 726 after 603.850 ms" */
static void read_lock_wait(struct reading *reading, struct record *record, struct sd_chars text)
{
    struct session *session = session_of(reading, record);
    int64_t wait_ns, time_ns;
    take_until(&text, " acquired ");
    struct sd_chars mode = take_until(&text, " on ");
    take_until(&text, " after ");
    if (!sd_request_length(take_until(&text, " ms"), 6, &wait_ns) ||
        !sd_request_time(&reading->log.clock, field_of(record, TIME), &time_ns))
        return;
    /* A wait for a row is often two: for the turn at the row, then for the transaction. */
    bool follows = time_ns - wait_ns < session->locked_at_ns + SD_SECOND;
    session->lock_ns = wait_ns + (follows ? SD_MIN(session->lock_ns, SD_DAY) : 0);
    session->locked_at_ns = time_ns;
    session->lock_mode = sd_intern_chars(mode);
}

/* Reads the record, and empties it. */
static void read_record(struct reading *reading, struct record *record)
{
    struct sd_chars text = field_of(record, MESSAGE);
    if (SD_STARTS(text, "duration: ")) {
        if (!read_duration(reading, record, sd_chars_from(text, strlen("duration: "))))
            sd_request_log_leave_out(&reading->log, record->line);
    } else if (SD_STARTS(text, "statement: ") || SD_STARTS(text, "execute ")) {
        session_of(reading, record)->announced = name_statement(text);
    } else if (SD_STARTS(text, "process ") && sd_chars_hold(text, " acquired ")) {
        read_lock_wait(reading, record, text);
    } else if (SD_STARTS(text, "canceling statement due to ") && sd_chars_hold(text, "timeout")) {
        reading->timeouts++;
    }
    for (int field = 0; field < FIELDS; field++)
        record->fields[field].count = 0;
}

static void keep_match(struct sd_pattern *pattern, struct sd_chars text, int group, sd_buffer *out)
{
    size_t start, length;
    if (sd_pattern_find(pattern, text.at, text.length) &&
        sd_pattern_group(pattern, group, &start, &length))
        sd_append(out, text.at + start, length);
}

static bool starts_alike(struct sd_chars text, struct sd_chars start)
{
    size_t at = 0;
    for (size_t i = 0; i < start.length; i++) {
        while (at < text.length && sd_is_digit(text.at[at]))
            at++;
        if (!sd_is_digit(start.at[i]) && (at == text.length || text.at[at++] != start.at[i]))
            return false;
    }
    return true;
}

/* A message goes on in lines that start with a tab. syslog and containers put their own words
 * before that, which but for their digits are those before its first line. */
static bool continue_message(struct sd_pattern *continuation, struct sd_chars prefix,
                             struct sd_chars line, sd_buffer *message)
{
    size_t start = 0, tab = 1;
    if (!message->count)
        return false;
    if (*line.at != '\t' &&
        !(sd_pattern_find(continuation, line.at, SD_MIN(line.length, LONGEST_PREFIX)) &&
          sd_pattern_group(continuation, 1, &start, &tab) &&
          starts_alike(prefix, (struct sd_chars){line.at, start})))
        return false;
    sd_append_text(message, "\n\t");
    sd_append_chars(message, sd_chars_from(line, start + tab));
    return true;
}

/* log_line_prefix is free, so each field is known by its look. */
static bool read_text(struct reading *reading, struct record *record, struct sd_source *source,
                      struct sd_error *err)
{
    static const char *const looks[FIELDS] = {
        [TIME] = "(\\d{4}-\\d\\d-\\d\\d[ T]\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?"
                 "(?:Z|(?: [A-Z]{3,5}\\b(?!:  ))| ?[-+]\\d\\d(?::?\\d\\d)?)?|^\\d{10}\\.\\d{3})",
        [USER] = "(?|\\buser=([^, ]+)|([\\w.-]+)@[\\w.-]+)",
        [DATABASE] = "(?|\\bdb=([^, ]+)|\\w@([\\w.-]+))",
        [PID] = "^(?|.*?\\[(\\d+)[]-]|.*?\\b([0-9a-f]{8}\\.[0-9a-f]+)"
                "|.*?(?:pid=|[A-Z] )(\\d+)\\b(?![-:.]))",
        [MESSAGE] = "\\b(?:LOG|ERROR):  (?:[0-9A-Z]{5}: )?()",
        [APPLICATION] = "\\bapp=([^, ]+)",
        [CLIENT] = "(?|\\b(?:client|host)=([^, (]+)|\\b(\\d+(?:\\.\\d+){3})\\b)",
    };
    struct sd_pattern *patterns[FIELDS];
    for (int field = 0; field < FIELDS; field++)
        patterns[field] = sd_pattern_built_in(looks[field]);
    struct sd_pattern *continuation = sd_pattern_built_in(
        "^(?![^\\t]*[A-Z]:  )(?|[^\\t]*?\\[\\d+-\\d+\\] (#011|\\t|)|[^\\t]*?(\\t|(?<=\\]: ) {6}))");
    struct sd_lines lines = {.source = source};
    SD_SCOPED sd_buffer prefix = {0};
    while (sd_lines_next(&lines, err)) {
        size_t start, none;
        if (continue_message(continuation, sd_chars_in(&prefix),
                             (struct sd_chars){lines.text, lines.length},
                             &record->fields[MESSAGE]) ||
            *lines.text == '\t')
            continue;
        read_record(reading, record);
        if (!sd_pattern_find(patterns[MESSAGE], lines.text, SD_MIN(lines.length, LONGEST_PREFIX)) ||
            !sd_pattern_group(patterns[MESSAGE], 1, &start, &none))
            continue;
        record->line = lines.number;
        sd_append(&record->fields[MESSAGE], lines.text + start, lines.length - start);
        for (int field = 0; field < FIELDS; field++)
            if (field == TIME || field == PID || (field != MESSAGE && reading->log.details))
                keep_match(patterns[field], (struct sd_chars){lines.text, start}, 1,
                           &record->fields[field]);
        prefix.count = 0;
        sd_append(&prefix, lines.text, start);
        if (!record->fields[TIME].count) /* syslog's own may stand first */
            sd_append(&record->fields[TIME], lines.text, start);
    }
    read_record(reading, record);
    sd_pattern_free(continuation);
    for (int field = 0; field < FIELDS; field++)
        sd_pattern_free(patterns[field]);
    SD_FREE(lines.buffer);
    return !lines.failed;
}

static bool read_csv(struct reading *reading, struct record *record, struct sd_source *source,
                     struct sd_error *err)
{
    static const size_t columns[FIELDS] = {
        0, 1, 2, 3, [CLIENT] = 4, [MESSAGE] = 13, [APPLICATION] = 22};
    struct sd_csv_in csv;
    sd_csv_in_open(&csv, source);
    csv.title_rows = 0;
    while (sd_csv_in_next(&csv, err)) {
        record->line = csv.line;
        for (int field = 0; field < FIELDS; field++)
            sd_append_chars(&record->fields[field], sd_csv_in_field(&csv, columns[field]));
        if (csv.open_quote)
            sd_request_log_leave_out(&reading->log, csv.line);
        else
            read_record(reading, record);
    }
    sd_csv_in_close(&csv);
    return !csv.failed;
}

/* CloudNativePG wraps a "record" whose keys are csvlog's columns. */
static void read_members(struct sd_json_in *json, struct record *record)
{
    static const char *const keys[][FIELDS] = {
        {"timestamp", "user", "dbname", "pid", "message", "application_name", "remote_host"},
        {"log_time", "user_name", "database_name", "process_id", "message", "application_name",
         "connection_from"}};
    if (!sd_pull_object(json))
        return;
    bool wrapped = json->depth > 1;
    for (struct sd_chars key; sd_pull_member(json, &key);) {
        if (!wrapped && SD_IS(key, "record")) {
            read_members(json, record);
            continue;
        }
        struct sd_chars value = sd_pull_text(json);
        for (int field = 0; field < FIELDS; field++)
            if (sd_chars_equal(key, sd_chars_of(keys[wrapped][field])))
                sd_append_chars(&record->fields[field], value);
    }
}

static bool read_json(struct reading *reading, struct record *record, struct sd_source *source,
                      struct sd_error *err)
{
    struct sd_lines lines = {.source = source};
    struct sd_json_in json = {0};
    while (sd_lines_next(&lines, err)) {
        sd_json_in_reopen_memory(&json, lines.text, lines.length);
        if (sd_pull_document(&json))
            read_members(&json, record);
        record->line = lines.number;
        if (json.failed) {
            sd_request_log_leave_out(&reading->log, lines.number);
            record->fields[MESSAGE].count = 0;
        }
        read_record(reading, record);
    }
    struct sd_error counted_already;
    sd_json_in_close(&json, &counted_already);
    SD_FREE(lines.buffer);
    return !lines.failed;
}

static bool is_jsonlog(const char *head)
{
    return strstr(head, "\"error_severity\":\"LOG\"");
}

/* Whether a message that starts so follows a session's start, two transaction ids, the severity and
 * the state. A spreadsheet saves these with its own separator and quotes, and 00000 as 0. */
static bool has_csv_message(const char *head, const char *start)
{
    if (!strstr(head, "LOG"))
        return false;
    SD_SCOPED char *look =
        sd_format(":\\d\\d [-+\\w]+\"?([,;\\t|])[^,;\\t|]{0,40}\\1 *\"?[\\d.]+\"?"
                  "\\1 *\"?LOG\"?\\1 *\"?[0.]+\"?\\1 *\"?%s",
                  start);
    SD_OWNED(sd_pattern) *pattern = sd_pattern_built_in(look);
    return sd_pattern_matches(pattern, head);
}

static bool is_csvlog(const char *head)
{
    return has_csv_message(head, "");
}

static bool read_log(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct reading reading = {0};
    struct record record = {0};
    size_t length;
    const char *head = sd_source_head(source, &length);
    bool ok = sd_request_log_open(&reading.log, load, source, "postgresql", err) &&
              (is_jsonlog(head)  ? read_json
               : is_csvlog(head) ? read_csv
                                 : read_text)(&reading, &record, source, err);
    SD_EACH (session, reading.sessions)
        settle_explained(&reading, session, INT64_MAX);
    if (ok && !reading.log.requests && !reading.log.left_out)
        ok = sd_fail(err, "it has no duration where PostgreSQL's own logs have theirs");
    if (reading.timeouts)
        sd_load_warn(
            load, source,
            "left out %s statement%s that timed out, for which PostgreSQL logs no duration",
            sd_count(reading.timeouts).text, sd_plural(reading.timeouts));
    for (int field = 0; field < FIELDS; field++)
        SD_FREE(record.fields[field]);
    SD_FREE(reading.sessions);
    sd_map_free(&reading.session_of_pid);
    return sd_request_log_close(&reading.log, ok, "a duration with its time and its statement",
                                err);
}

static int sniff(const struct sd_head *head)
{
    const char *text = head->bytes;
    bool fits = is_jsonlog(text)  ? strstr(text, "\"message\":\"duration: ") != NULL
                : is_csvlog(text) ? has_csv_message(text, "duration: ")
                                  : *text != '{' && (strstr(text, "LOG:  duration: ") ||
                                                     strstr(text, "LOG:  00000: duration: "));
    return fits ? SD_LIKELY + 1 : SD_NO_FIT;
}

bool sd_is_untimed_postgresql_log(const struct sd_head *head)
{
    const char *text = head->bytes;
    bool is_postgresql =
        strstr(text, " LOG:  ") || strstr(text, ":LOG:  ") || is_jsonlog(text) || is_csvlog(text);
    return is_postgresql && !sniff(head);
}

const struct sd_reader sd_postgresql_reader = {
    .name = "postgresql",
    .summary = "PostgreSQL's log of statements with their durations and lock waits",
    .yields = SD_SPANS,
    .turn = 2,
    .is_request_log = true,
    .sniff = sniff,
    .read = read_log,
};
