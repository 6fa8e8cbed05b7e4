/* Logs made of lines: plain text, JSON lines and logfmt, in any mix, since a program's own records
 * and its runtime's stack traces often share a file. */
#include "core/base/letters.h"
#include "formats/logs/fields.h"
#include "formats/logs/header.h"
#include "formats/logs/sink.h"
#include "formats/logs/trace_ids.h"

#define SNIFFED_LINES 60
#define LATEST_CLOCK 80
#define LONGEST_TRACE ((size_t)1 << 20)

enum line_form { BARE, HEADED, JSON, LOGFMT, LINE_FORMS };

static const char *const group_names[] = {"message", "time",     "level",  "service",
                                          "host",    "trace_id", "span_id"};

struct parser {
    struct sd_times times;
    struct sd_log_fields fields;
    struct sd_pattern *pattern; /* --log-pattern */
    int groups[SD_LENGTH(group_names)];
    uint64_t broken_json, first_broken_line;
    uint64_t timed, untimed, first_untimed_line; /* the latter show a clock, yet got no time */
};

static bool read_by_pattern(struct parser *parser, struct sd_chars line)
{
    size_t start = 0, length = 0;
    if (!sd_pattern_find(parser->pattern, line.at, line.length))
        return false;
    for (size_t i = 0; i < SD_LENGTH(group_names); i++)
        if (sd_pattern_group(parser->pattern, parser->groups[i], &start, &length))
            sd_fields_set(&parser->fields, sd_chars_of(group_names[i]),
                          (struct sd_chars){line.at + start, length});
    /* Without a group for it, the message is what follows the match. */
    if (sd_pattern_group(parser->pattern, 0, &start, &length))
        sd_fields_set(&parser->fields, SD_CHARS("text"),
                      sd_chars_trimmed(sd_chars_from(line, start + length)));
    return true;
}

static enum line_form read_fields(struct parser *parser, struct sd_chars line)
{
    sd_fields_clear(&parser->fields);
    if (parser->pattern)
        return read_by_pattern(parser, line) ? HEADED : BARE;
    if (SD_STARTS(line, "{"))
        return sd_fields_read_json(&parser->fields, line) ? JSON : BARE;
    return sd_fields_read_logfmt(&parser->fields, line) ? LOGFMT : BARE;
}

/* A container runtime, syslog or `kubectl logs --timestamps` puts a header before the program's
 * own record. */
static void read_wrapped(struct parser *parser, struct sd_log_entry *entry)
{
    struct sd_chars message = entry->message;
    bool from_runtime = SD_STARTS(message, "stdout F ") || SD_STARTS(message, "stderr F ");
    if (from_runtime)
        message = entry->message = sd_chars_from(message, sizeof "stdout F");
    else if (!SD_STARTS(message, "{\"") && !SD_STARTS(message, "time=") &&
             !SD_STARTS(message, "ts=") && !SD_STARTS(message, "level="))
        return;
    if (read_fields(parser, message) == BARE) {
        sd_fields_clear(&parser->fields);
        sd_fields_set(&parser->fields, SD_CHARS("message"), message);
    }
    struct sd_log_entry outer = *entry;
    sd_fields_to_entry(&parser->fields, &parser->times, entry);
    entry->time_ns = outer.time_ns == SD_NO_TIME ? entry->time_ns : outer.time_ns;
    entry->level = entry->level ? entry->level : outer.level;
    entry->service = entry->service.length ? entry->service : outer.service;
    entry->host = entry->host.length ? entry->host : outer.host;
}

/* A log that was pasted from a page may be indented throughout. */
static struct sd_chars without_stray_indent(struct sd_chars line)
{
    if (!line.length || !sd_is_blank(*line.at))
        return line;
    struct sd_chars text = sd_after_blanks(line);
    int64_t ns;
    return sd_scan_stamp(&SD_SPARE_TIMES, sd_skip(text, "["), &ns) ? text : line;
}

static enum line_form read_line(struct parser *parser, struct sd_chars line,
                                struct sd_log_entry *entry)
{
    entry->raw = entry->message = line;
    if (!parser->pattern && sd_read_audit_header(&parser->times, line, entry))
        return HEADED;
    enum line_form form = read_fields(parser, line);
    if (form != BARE) {
        sd_fields_to_entry(&parser->fields, &parser->times, entry);
        return form;
    }
    if (SD_STARTS(line, "{\"") && parser->broken_json++ == 0)
        parser->first_broken_line = entry->line;
    if (!parser->pattern && sd_read_log_header(&parser->times, line, entry)) {
        form = HEADED;
        read_wrapped(parser, entry);
    }
    sd_find_trace_ids(line, entry);
    return form;
}

/* What the lines after a record's first have been, which tells what else may follow. */
enum tail { NO_TAIL, INDENTED, ERROR_MESSAGE, TRACEBACK, GOROUTINES };

/* The record before the present line, which that line may continue. */
struct pending {
    struct sd_log_entry entry;
    sd_buffer raw, message, names;
    size_t message_start; /* within `raw`, or SIZE_MAX when it is in `message` */
    enum tail tail;
    bool open, headed;
};

static bool starts_trace(struct sd_chars line)
{
    if (*line.at == ' ' || *line.at == '\t' || SD_STARTS(line, "Caused by") ||
        SD_STARTS(line, "Traceback (") || SD_STARTS(line, "goroutine ") ||
        SD_STARTS(line, "stack backtrace") || SD_STARTS(line, "During handling of") ||
        SD_STARTS(line, "The above exception"))
        return true;
    struct sd_chars word = sd_up_to(sd_up_to(line, ' '), ':');
    size_t name = word.length;
    return (name == line.length || line.at[name] == ':') && name > 5 &&
           (sd_chars_hold(word, "Exception") || SD_IS(sd_chars_from(word, name - 5), "Error"));
}

/* Lines of a trace that have no indent, and no words of their own. */
static bool is_expected(enum tail tail, struct sd_chars line, bool file_has_headers)
{
    if (SD_STARTS(line, "panic: ") || SD_STARTS(line, "fatal error: "))
        return false;
    if (tail == GOROUTINES)
        return sd_last_of(line) == ')' || SD_STARTS(line, "created by ") || SD_STARTS(line, "...");
    return file_has_headers && (tail == ERROR_MESSAGE || tail == TRACEBACK);
}

static bool continues(const struct pending *pending, struct sd_chars line, bool file_has_headers)
{
    if (!pending->open || pending->raw.count > LONGEST_TRACE)
        return false;
    if (is_expected(pending->tail, line, file_has_headers))
        return true;
    return starts_trace(line) &&
           (pending->headed || pending->tail || *line.at <= ' ' || SD_STARTS(line, "goroutine "));
}

static enum tail tail_after(enum tail tail, struct sd_chars line)
{
    if (SD_STARTS(line, "Traceback ("))
        return TRACEBACK;
    if (SD_STARTS(line, "goroutine ") || tail == GOROUTINES)
        return GOROUTINES;
    if (!sd_is_blank(*line.at)) /* Python ends with the error, where Java begins with it */
        return tail == TRACEBACK ? INDENTED : ERROR_MESSAGE;
    bool is_frame = SD_STARTS(sd_after_blanks(line), "at ");
    return tail == NO_TAIL || is_frame ? INDENTED : tail;
}

static void extend(struct pending *pending, struct sd_chars line)
{
    pending->tail = tail_after(pending->tail, line);
    sd_append(&pending->raw, "\n", 1);
    sd_append(&pending->raw, line.at, line.length);
    if (pending->message_start == SIZE_MAX) {
        sd_append(&pending->message, "\n", 1);
        sd_append(&pending->message, line.at, line.length);
    }
}

static void hold(struct pending *pending, const struct sd_log_entry *entry, bool headed)
{
    bool is_tail = entry->message.at + entry->message.length == entry->raw.at + entry->raw.length;
    pending->entry = *entry;
    pending->open = true;
    pending->headed = headed;
    pending->tail = NO_TAIL;
    pending->raw.count = pending->message.count = pending->names.count = 0;
    pending->message_start = is_tail ? entry->raw.length - entry->message.length : SIZE_MAX;
    sd_append(&pending->raw, entry->raw.at, entry->raw.length);
    if (!is_tail)
        sd_append(&pending->message, entry->message.at, entry->message.length);
    sd_append(&pending->names, entry->service.at, entry->service.length);
    sd_append(&pending->names, entry->host.at, entry->host.length);
}

static void flush(struct pending *pending, struct sd_logs *logs)
{
    struct sd_log_entry *entry = &pending->entry;
    if (!pending->open)
        return;
    entry->raw = (struct sd_chars){pending->raw.at, pending->raw.count};
    entry->message = pending->message_start == SIZE_MAX
                         ? sd_chars_in(&pending->message)
                         : sd_chars_from(entry->raw, pending->message_start);
    entry->service.at = sd_buffer_text(&pending->names);
    entry->host.at = entry->service.at + entry->service.length;
    sd_logs_add(logs, entry);
}

static bool shows_clock(struct sd_chars line)
{
    for (size_t i = 1; i + 5 < SD_MIN(line.length, LATEST_CLOCK); i++)
        if (line.at[i] == ':' && line.at[i + 3] == ':' && sd_is_digit(line.at[i - 1]) &&
            sd_is_digit(line.at[i + 2]) && sd_is_digit(line.at[i + 5]))
            return true;
    return false;
}

static void count_time(struct parser *parser, const struct sd_log_entry *entry)
{
    if (entry->time_ns != SD_NO_TIME)
        parser->timed++;
    else if (shows_clock(entry->raw) && !parser->untimed++)
        parser->first_untimed_line = entry->line;
}

/* W3C logs and Caddy's console form name no zone, and are in UTC, as their requests are read. */
static bool is_in_utc(const char *head)
{
    return (*head == '#' && strstr(head, "#Fields:")) || strstr(head, "\thttp.log.access");
}

static bool open_parser(struct parser *parser, const struct sd_load *load,
                        const struct sd_source *source, struct sd_error *err)
{
    const char *pattern = sd_setting(load->settings, "log-pattern");
    parser->times = sd_log_times_of(load, source);
    parser->times.fixed_zone |= is_in_utc(sd_source_head(source, NULL));
    if (pattern && !(parser->pattern = sd_pattern_new(pattern, false, err)))
        return false;
    for (size_t i = 0; pattern && i < SD_LENGTH(group_names); i++)
        parser->groups[i] = sd_pattern_named(parser->pattern, group_names[i]);
    return true;
}

static void close_parser(struct parser *parser, struct sd_load *load,
                         const struct sd_source *source, bool any_header)
{
    if (parser->pattern && !any_header)
        sd_load_warn(load, source, "no line matches --log-pattern");
    if (parser->broken_json)
        sd_load_warn(load, source, "broken JSON was kept as text on %s line%s, from line %s on",
                     sd_count(parser->broken_json).text, parser->broken_json > 1 ? "s" : "",
                     sd_count(parser->first_broken_line).text);
    if (parser->untimed > parser->timed && !parser->times.unread && !parser->pattern)
        sd_load_warn(load, source,
                     "its times were not read, from line %s on; --log-pattern with a group named "
                     "time says where they are",
                     sd_count(parser->first_untimed_line).text);
    sd_times_report(&parser->times, load);
    sd_fields_free(&parser->fields);
    sd_pattern_free(parser->pattern);
}

static bool read_lines(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct parser parser = {0};
    struct pending pending = {0};
    SD_SCOPED_BY(sd_lines_free) struct sd_lines lines = {.source = source};
    bool any_header = false;
    if (!open_parser(&parser, load, source, err))
        return false;
    struct sd_logs *logs = sd_log_sink(load, sd_source_name(source));
    while (sd_lines_next(&lines, err)) {
        struct sd_chars line = without_stray_indent(sd_cleaned_line(lines.text, lines.length));
        struct sd_log_entry entry = sd_log_entry_at(lines.number);
        if (sd_chars_trimmed(line).length == 0)
            continue;
        bool headed = read_line(&parser, line, &entry) != BARE;
        any_header |= headed;
        if (!headed && continues(&pending, line, any_header)) {
            extend(&pending, line);
        } else {
            flush(&pending, logs);
            hold(&pending, &entry, headed);
            count_time(&parser, &entry);
        }
    }
    flush(&pending, logs);
    close_parser(&parser, load, source, any_header);
    SD_FREE(pending.raw);
    SD_FREE(pending.message);
    SD_FREE(pending.names);
    return !lines.failed;
}

/* What the first lines look like. Those of a stack trace count for nothing. */
struct census {
    size_t lines, records[LINE_FORMS];
    size_t wordy; /* lines whose message has two words or more */
};

static bool is_log_record(const struct parser *parser, enum line_form form,
                          const struct sd_log_entry *entry)
{
    const uint8_t *has = parser->fields.rank;
    if (form == HEADED)
        return entry->time_ns != SD_NO_TIME || entry->level;
    return (has[SD_FIELD_MESSAGE] && (entry->time_ns != SD_NO_TIME || entry->level)) ||
           (entry->time_ns != SD_NO_TIME && entry->level);
}

static size_t count_words(struct sd_chars message)
{
    struct sd_tokens tokens;
    size_t words = 0;
    sd_tokenise(message, &tokens);
    for (uint32_t i = 0; i < tokens.count; i++)
        words += tokens.at[i].word != SD_VALUE;
    return words;
}

static struct census take_census(const struct sd_head *head)
{
    struct census census = {0};
    struct parser parser = {.times = SD_SPARE_TIMES};
    char *text = memcpy(sd_alloc(head->length + 1, 1), head->bytes, head->length), *rest = text;
    text[sd_cleaned_line(text, head->length).length] = '\0';
    for (char *start; census.lines < SNIFFED_LINES && (start = strsep(&rest, "\r\n"));) {
        struct sd_chars line = without_stray_indent(sd_chars_of(start));
        struct sd_log_entry entry = sd_log_entry_at(0);
        if (line.length == 0 || starts_trace(line))
            continue;
        enum line_form form = read_line(&parser, line, &entry);
        census.lines++;
        census.records[form == BARE || is_log_record(&parser, form, &entry) ? form : BARE]++;
        census.wordy += entry.level || count_words(entry.message) >= 2;
    }
    sd_fields_free(&parser.fields);
    free(text);
    return census;
}

static int sniff_form(const struct sd_head *head, enum line_form form)
{
    struct census census = take_census(head);
    return census.records[form] * 2 > census.lines ? SD_PLAUSIBLE - 5 : SD_NO_FIT;
}

static int sniff_json(const struct sd_head *head)
{
    return strstr(head->bytes, "{") ? sniff_form(head, JSON) : SD_NO_FIT;
}

static int sniff_logfmt(const struct sd_head *head)
{
    return strstr(head->bytes, "=") ? sniff_form(head, LOGFMT) : SD_NO_FIT;
}

static bool is_named_as_log(const char *name)
{
    const char *suffix = strstr(sd_base_name(name), ".log");
    return suffix && (!suffix[4] || suffix[4] == '.' || suffix[4] == '-');
}

static int sniff_text(const struct sd_head *head)
{
    struct census census = take_census(head);
    size_t headed = census.lines - census.records[BARE];
    bool is_prose = census.wordy * 2 >= headed || is_named_as_log(head->name); /* and no table */
    if (headed * 2 >= census.lines && is_prose && headed > head->binary)
        return SD_FALLBACK + 5;
    /* A trace in JSON or XML that no reader took is better refused than read as a log. */
    const char *start = head->bytes + strspn(head->bytes, " \t\r\n[");
    bool document = (*start == '{' || *start == '<' || !*start) && !is_named_as_log(head->name);
    bool wanted = head->named || is_named_as_log(head->name);
    return wanted && !head->binary && !document ? SD_FALLBACK : SD_NO_FIT;
}

static const struct sd_flag options[] = {
    {"log-pattern", "PATTERN",
     "read log lines by PCRE2 groups named time, level, service, host, trace_id, span_id, message",
     0},
    {"log-zone", "ZONE", "the zone of log times that name none: UTC or +02:00 (default: local)", 0},
    {"log-dates", "ORDER", "as --date-order, for logs alone", 0},
    {0},
};

const struct sd_reader sd_log_text_reader = {
    .name = "log",
    .summary = "plain-text logs: syslog, Apache, Java, klog, Android and others",
    .yields = SD_LOGS,
    .options = options,
    .sniff = sniff_text,
    .read = read_lines,
};

const struct sd_reader sd_log_json_reader = {
    .name = "log-json",
    .summary = "logs as JSON lines, journald's and Docker's among them",
    .yields = SD_LOGS,
    .sniff = sniff_json,
    .read = read_lines,
};

const struct sd_reader sd_logfmt_reader = {
    .name = "logfmt",
    .summary = "logs as key=value lines",
    .yields = SD_LOGS,
    .sniff = sniff_logfmt,
    .read = read_lines,
};
