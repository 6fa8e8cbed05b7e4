/* The slow query log of MySQL, MariaDB and Percona Server. */
#include "core/base/statement.h"
#include "formats/requests/request_log.h"
#include <ctype.h>

enum { LONGEST_NAME = 4096 };

struct entry {
    uint64_t line;                                  /* of its Query_time, or 0 before that */
    int64_t duration_ns, lock_ns, start_ns, end_ns; /* each -1 if not given */
    bool failed, has_schema;
    sd_buffer statement;
};

struct reading {
    struct sd_request_log log;
    struct entry entry;
    sd_buffer database; /* "use" is written only when it changes */
};

static void begin_entry(struct entry *entry)
{
    *entry = (struct entry){0, -1, -1, -1, -1, .statement = entry->statement};
    entry->statement.count = 0;
}

static void end_entry(struct reading *reading)
{
    struct entry *entry = &reading->entry;
    struct sd_request_log *log = &reading->log;
    char name[LONGEST_NAME];
    if (!entry->line)
        return;
    size_t length =
        sd_normalize_statement(sd_chars_in(&entry->statement), SD_SQL_MYSQL, name, sizeof name);
    if (!length || entry->duration_ns < 0 || (entry->start_ns < 0 && entry->end_ns < 0)) {
        sd_request_log_leave_out(log, entry->line);
    } else {
        sd_request_log_attribute(log, "db.system.name", SD_CHARS("mysql"));
        if (!entry->has_schema)
            sd_request_log_attribute(log, "db.namespace", sd_chars_in(&reading->database));
        struct sd_logged_span root = sd_request_log_root(
            log, &(struct sd_span_record){.name = sd_intern(name, length),
                                          .start_ns = entry->end_ns < 0
                                                          ? entry->start_ns
                                                          : entry->end_ns - entry->duration_ns,
                                          .duration_ns = entry->duration_ns,
                                          .kind = SD_KIND_SERVER,
                                          .flags = entry->failed ? SD_SPAN_ERROR : 0});
        sd_request_log_part(log, &root, "lock wait", entry->lock_ns);
    }
    begin_entry(entry);
}

static void read_figure(struct reading *reading, struct sd_chars key, struct sd_chars value)
{
    struct entry *entry = &reading->entry;
    int64_t ns;
    if (SD_IS(key, "Query_time") || SD_IS(key, "Lock_time")) {
        *(*key.at == 'Q' ? &entry->duration_ns : &entry->lock_ns) =
            sd_request_length(value, 9, &ns) ? ns : -1;
    } else if (SD_IS(key, "Schema")) {
        entry->has_schema = true;
        sd_request_log_attribute(&reading->log, "db.namespace", value);
    } else if (SD_IS(key, "Rows_sent")) {
        sd_request_log_attribute(&reading->log, "db.response.returned_rows", value);
    } else if (SD_IS(key, "Errno") || SD_IS(key, "Last_errno")) {
        entry->failed = !SD_IS(value, "0");
        sd_request_log_attribute(&reading->log, "db.response.status_code", value);
    } else if (reading->log.details && !SD_IS(key, "Start") && !SD_IS(key, "End")) {
        struct sd_label name = sd_label_of("mysql.%.*s", SD_SHOWN(key));
        for (char *at = name.text; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        sd_request_log_attribute(&reading->log, name.text, value);
    }
}

/* "Thread_id: 4  Schema:   QC_hit: No" */
static void read_figures(struct reading *reading, const char *text)
{
    for (const char *colon; (colon = strstr(text += strspn(text, " "), ": "));) {
        struct sd_chars value = {colon + 2, strcspn(colon + 2, " ")};
        read_figure(reading, (struct sd_chars){text, (size_t)(colon - text)}, value);
        text = value.at + value.length;
    }
}

/* "app[app] @ web1 [10.0.0.7]  Id: 8" */
static void read_user(struct sd_request_log *log, const char *text)
{
    const char *user = strchr(text, '['), *host = strstr(text, "@ ");
    if (!user || !host)
        return;
    const char *address = strchr(host, '[');
    host = address && address[1] != ']' ? address + 1 : host + 2;
    sd_request_log_attribute(log, "user.name", (struct sd_chars){user + 1, strcspn(user + 1, "]")});
    sd_request_log_attribute(log, "client.address", (struct sd_chars){host, strcspn(host, " ]")});
}

/* What the server writes each time that it opens the file. */
static bool is_banner(struct sd_chars line)
{
    return (sd_chars_hold(line, ", Version: ") && sd_chars_hold(line, "started with:")) ||
           SD_STARTS(line, "Tcp port: ") || SD_STARTS(line, "TCP Port: ") ||
           (SD_STARTS(line, "Time") && sd_chars_hold(line, "Id Command"));
}

static void read_statement_line(struct reading *reading, struct sd_chars line)
{
    struct entry *entry = &reading->entry;
    const char *stamp = SD_STARTS(line, "SET ") ? strstr(line.at, "timestamp=") : NULL;
    bool is_preamble = !entry->statement.count && entry->start_ns < 0;
    int64_t ns;
    if (is_preamble && stamp) {
        stamp += strlen("timestamp=");
        if (sd_request_time(&reading->log.clock, (struct sd_chars){stamp, strcspn(stamp, ";")},
                            &ns))
            entry->start_ns = ns;
    } else if (is_preamble && SD_STARTS(line, "use ")) {
        const char *name = line.at + strlen("use ") + SD_STARTS(line, "use `");
        reading->database.count = 0;
        sd_append(&reading->database, name, strcspn(name, "`;"));
    } else if (line.length && entry->line) {
        sd_append_chars(&entry->statement, line);
        sd_append(&entry->statement, "\n", 1);
    }
}

static void read_line(struct reading *reading, struct sd_chars line, uint64_t number)
{
    struct entry *entry = &reading->entry;
    int64_t ns;
    if (SD_STARTS(line, "# Time: ")) {
        end_entry(reading);
        /* The older form has no zone, and is written only when the second changes. */
        struct sd_chars stamp = sd_chars_from(line, strlen("# Time: "));
        if (sd_chars_hold(stamp, "T") && sd_request_time(&reading->log.clock, stamp, &ns))
            entry->end_ns = ns;
    } else if (SD_STARTS(line, "# User@Host: ")) {
        end_entry(reading);
        read_user(&reading->log, line.at);
    } else if (SD_STARTS(line, "# Query_time: ")) {
        end_entry(reading);
        entry->line = number;
        read_figures(reading, line.at + 1);
    } else if (SD_STARTS(line, "# administrator command: ")) {
        read_statement_line(reading, sd_chars_from(line, 2));
    } else if (SD_STARTS(line, "#") && !entry->statement.count) {
        if (!SD_STARTS(line, "# explain: "))
            read_figures(reading, line.at + 1);
    } else if (!is_banner(line)) {
        read_statement_line(reading, line);
    }
}

static bool read_log(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct reading reading = {0};
    struct sd_lines lines = {.source = source};
    bool ok = sd_request_log_open(&reading.log, load, source, "mysql", err);
    begin_entry(&reading.entry);
    while (ok && sd_lines_next(&lines, err))
        read_line(&reading, (struct sd_chars){lines.text, lines.length}, lines.number);
    end_entry(&reading);
    SD_FREE(reading.entry.statement);
    SD_FREE(reading.database);
    SD_FREE(lines.buffer);
    return sd_request_log_close(&reading.log, ok && !lines.failed,
                                "a statement with its time and its Query_time", err);
}

static int sniff(const struct sd_head *head)
{
    const char *figures = strstr(head->bytes, "# Query_time: ");
    bool starts_line = figures && (figures == head->bytes || strchr("\r\n", figures[-1]));
    return starts_line && strstr(figures, " Lock_time: ") ? SD_LIKELY + 1 : SD_NO_FIT;
}

const struct sd_reader sd_mysql_reader = {
    .name = "mysql",
    .summary = "the slow query log of MySQL and MariaDB",
    .yields = SD_SPANS,
    .turn = 2,
    .is_request_log = true,
    .sniff = sniff,
    .read = read_log,
};
