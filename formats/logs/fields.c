#include "formats/logs/fields.h"
#include "core/base/letters.h"
#include "core/base/secrets.h"
#include "formats/logs/header.h"
#include "formats/logs/levels.h"
#include "formats/logs/trace_ids.h"
#include "formats/pod_name.h"

#define MAX_DEPTH 4
#define MAX_WRAPPINGS 2
#define MAX_CACHED_KEYS 10000
#define MAX_OTHER_BYTES 4096

/* Keys in lower case without "_", "-", "." or spaces, between bars, the best first. */
static const char *const keys[SD_FIELD_OTHER] = {
    [SD_FIELD_MESSAGE] = "|msg|message|@message|@m|renderedmessage|body|log|shortmessage|content|"
                         "textpayload|jsonpayloadmessage|fieldsmessage|recordmessage|logmessage|"
                         "@mt|messagetemplate|event|text|line|raw|",
    [SD_FIELD_TIME] = "|timeunixnano|realtimetimestamp|@timestamp|timestamp|time|ts|@t|t|asctime|"
                      "datetime|timemillis|instantepochsecond|t$date|eventtime|timegenerated|"
                      "created|timecreated|logtime|dateandtime|timelocal|timeiso8601|starttime|"
                      "timestampseconds|when|loggedat|createdat|receivedat|",
    [SD_FIELD_NANOS] = "|timestampnanos|instantnanoofsecond|",
    [SD_FIELD_DATE] = "|date|",
    [SD_FIELD_LEVEL] = "|level|loglevel|severity|severitytext|levelname|lvl|@l|@level|priority|"
                       "recordlevelname|leveldisplayname|s|",
    [SD_FIELD_SERVICE] = "|service|servicename|resourceservicename|resourceattributesservicename|"
                         "cloudrolename|approlename|app|application|syslogidentifier|",
    [SD_FIELD_POD] = "|podname|pod|kubernetespodname|k8spodname|resourcelabelspodname|",
    [SD_FIELD_PROGRAM] = "|kubernetescontainername|container|containername|comm|name|",
    [SD_FIELD_HOST] = "|hostname|host|node|nodename|kuberneteshost|",
    [SD_FIELD_TRACE] = "|traceid|oteltraceid|mdctraceid|contexttraceid|@tr|xb3traceid|trace|"
                       "logginggoogleapiscom/trace|",
    [SD_FIELD_SPAN] = "|spanid|otelspanid|mdcspanid|contextspanid|@sp|xb3spanid|"
                      "logginggoogleapiscom/spanid|",
    [SD_FIELD_ERROR] = "|error|err|errormessage|errmessage|exceptionmessage|",
    [SD_FIELD_STACK] = "|stacktrace|stack|errstack|errorstacktrace|errorstack|exception|excinfo|"
                       "exceptionstacktrace|@x|",
};

static struct sd_field_role look_up(struct sd_chars key)
{
    char plain[48] = "|";
    size_t length = 1;
    for (size_t i = 0; i < key.length && length < sizeof plain - 2; i++) {
        char c = key.at[i];
        if (i > 0 && key.at[i - 1] == ' ' && (c == '[' || c == '(')) /* "timestamp [UTC]" */
            break;
        if (c && !strchr("_-. |", c))
            plain[length++] = c >= 'A' && c <= 'Z' ? (char)(c | 0x20) : c;
    }
    if (length > strlen("|utc") && !memcmp(plain + length - 3, "utc", 3))
        length -= 3;
    memcpy(plain + length, "|", sizeof "|");
    for (int field = 0; field < SD_FIELD_OTHER; field++) {
        const char *found = strstr(keys[field], plain);
        struct sd_field_role role = {(enum sd_log_field)field, 0};
        for (const char *at = keys[field]; found && at <= found; at++)
            if (*at == '|')
                role.rank++;
        if (found)
            return role;
    }
    return (struct sd_field_role){SD_FIELD_OTHER, 1};
}

struct sd_field_role sd_role_of_key(struct sd_log_fields *fields, struct sd_chars key)
{
    if (fields->roles.count > MAX_CACHED_KEYS)
        sd_map_clear(&fields->roles);
    uint32_t *cached = sd_map_slot(&fields->roles, sd_hash(key.at, key.length), key.length);
    if (*cached == SD_NONE) {
        struct sd_field_role role = look_up(key);
        *cached = (uint32_t)role.field << 8 | role.rank;
    }
    return (struct sd_field_role){(enum sd_log_field)(*cached >> 8), (uint8_t)*cached};
}

void sd_fields_clear(struct sd_log_fields *fields)
{
    memset(fields->rank, 0, sizeof fields->rank);
    for (int field = 0; field < SD_LOG_FIELDS; field++)
        fields->value[field].count = 0;
}

static void add_other(sd_buffer *others, struct sd_chars key, struct sd_chars value)
{
    size_t quotes = memchr(value.at, ' ', value.length) != NULL;
    if (others->count > MAX_OTHER_BYTES)
        return;
    sd_append(others, " ", others->count > 0);
    sd_append(others, key.at, key.length);
    sd_append(others, "=\"", 1 + quotes);
    sd_append(others, value.at, value.length);
    sd_append(others, "\"", quotes);
}

/* In {"name": "DB_PASSWORD", "value": "x"} the name is no program's. It stays beside its value, so
 * that the value is known for a secret. */
static void keep_name_of_secret(struct sd_log_fields *fields)
{
    sd_buffer *name = &fields->value[SD_FIELD_PROGRAM];
    if (!name->count || !sd_is_secret_key(sd_buffer_text(name)))
        return;
    add_other(&fields->value[SD_FIELD_OTHER], SD_CHARS("name"), sd_chars_in(name));
    name->count = fields->rank[SD_FIELD_PROGRAM] = 0;
}

void sd_fields_set(struct sd_log_fields *fields, struct sd_chars key, struct sd_chars value)
{
    struct sd_field_role role = sd_role_of_key(fields, key);
    if (value.length == 0)
        return;
    if (SD_IS(key, "value") || SD_IS(key, "Value"))
        keep_name_of_secret(fields);
    if (role.field == SD_FIELD_POD) /* the service does not tell which replica it was */
        add_other(&fields->value[SD_FIELD_OTHER], key, value);
    if (role.field == SD_FIELD_OTHER) {
        if (!SD_STARTS(key, "_")) /* what journald and search engines add */
            add_other(&fields->value[SD_FIELD_OTHER], key, value);
    } else if (!fields->rank[role.field] || role.rank < fields->rank[role.field]) {
        fields->rank[role.field] = role.rank;
        fields->value[role.field].count = 0;
        sd_append(&fields->value[role.field], value.at, value.length);
    }
}

static struct sd_chars chars_in(const sd_buffer *buffer)
{
    return (struct sd_chars){buffer->count ? buffer->at : "", buffer->count};
}

/* journald writes a message with control bytes as a list of numbers. */
static void read_byte_list(struct sd_log_fields *fields, struct sd_json_in *json)
{
    SD_SCOPED sd_buffer bytes = {0};
    int64_t byte;
    SD_EACH_ELEMENT (json)
        if (sd_pull_integer(json, 0, &byte))
            SD_PUSH(bytes, (char)byte);
    sd_fields_set(fields, SD_CHARS("message"), chars_in(&bytes));
}

void sd_fields_pull(struct sd_log_fields *fields, struct sd_json_in *json)
{
    size_t prefix[MAX_DEPTH] = {0}; /* nested keys are joined by dots */
    struct sd_chars key;
    for (int depth = 1; depth > 0;) {
        if (!sd_pull_member(json, &key)) {
            depth--;
            continue;
        }
        fields->key.count = prefix[depth - 1];
        sd_append(&fields->key, key.at, key.length);
        enum sd_pull_type type = sd_pull_peek(json);
        if (type == SD_PULL_OBJECT && depth < MAX_DEPTH && sd_pull_object(json)) {
            sd_append(&fields->key, ".", 1);
            prefix[depth++] = fields->key.count;
        } else if (type == SD_PULL_ARRAY && SD_IS(chars_in(&fields->key), "MESSAGE")) {
            read_byte_list(fields, json);
        } else {
            bool nested = type == SD_PULL_ARRAY || type == SD_PULL_OBJECT;
            sd_fields_set(fields, chars_in(&fields->key),
                          nested ? sd_pull_raw(json) : sd_pull_text(json));
        }
    }
}

bool sd_fields_read_json(struct sd_log_fields *fields, struct sd_chars line)
{
    struct sd_json_in *json = &fields->json;
    if (!SD_STARTS(line, "{"))
        return false;
    sd_json_in_reopen_memory(json, line.at, line.length);
    if (sd_pull_document(json) && sd_pull_object(json))
        sd_fields_pull(fields, json);
    return !sd_pull_document(json) && !json->failed;
}

static size_t key_length(struct sd_chars text)
{
    size_t length = 0;
    while (length < text.length && (uint8_t)text.at[length] > ' ' && text.at[length] != '=' &&
           text.at[length] != '"')
        length++;
    return length;
}

/* Takes a bare or quoted value into fields->key. */
static void take_logfmt_value(struct sd_log_fields *fields, struct sd_chars *rest)
{
    bool quoted = SD_STARTS(*rest, "\"");
    size_t at = quoted;
    fields->key.count = 0;
    for (; at < rest->length && rest->at[at] != (quoted ? '"' : ' '); at++) {
        char c = rest->at[at];
        if (quoted && c == '\\' && at + 1 < rest->length) {
            c = rest->at[++at];
            c = c == 'n' ? '\n' : c == 't' ? '\t' : c;
        }
        SD_PUSH(fields->key, c);
    }
    *rest = sd_chars_from(*rest, SD_MIN(at + quoted, rest->length));
}

bool sd_fields_read_logfmt(struct sd_log_fields *fields, struct sd_chars line)
{
    size_t pairs = 0, words = 0;
    for (struct sd_chars rest = line; rest.length; rest = sd_chars_trimmed(rest)) {
        struct sd_chars key = {rest.at, key_length(rest)};
        rest = sd_chars_from(rest, key.length);
        if (key.length && SD_STARTS(rest, "=")) {
            rest = sd_chars_from(rest, 1);
            take_logfmt_value(fields, &rest);
            sd_fields_set(fields, key, chars_in(&fields->key));
            pairs++;
        } else if (!key.length || ++words > pairs / 3) {
            return false;
        }
    }
    const uint8_t *has = fields->rank;
    return pairs >= 2 && (has[SD_FIELD_MESSAGE] || has[SD_FIELD_TIME] || has[SD_FIELD_LEVEL]);
}

/* Numbers are syslog's up to 7, and from 10 on those of bunyan and pino. */
static enum sd_level level_of(struct sd_chars text)
{
    int64_t number;
    if (!sd_parse_decimal(text.at, text.length, 0, &number))
        return sd_level_of_word(text);
    return number < 10 ? sd_level_of_priority(number)
                       : (enum sd_level)SD_MIN(number / 10, SD_LEVEL_FATAL);
}

static void read_time(struct sd_log_fields *fields, struct sd_times *times, int64_t *ns)
{
    sd_buffer *date = &fields->value[SD_FIELD_DATE];
    struct sd_chars time = chars_in(&fields->value[SD_FIELD_TIME]);
    if (date->count) {
        sd_append(date, " ", time.length > 0);
        sd_append(date, time.at, time.length);
        if (sd_read_time(times, chars_in(date), ns))
            return;
    }
    times->unread += !sd_read_time(times, time, ns) && time.length > 0;
    struct sd_chars nanos = chars_in(&fields->value[SD_FIELD_NANOS]);
    int64_t part;
    if (nanos.length && *ns != SD_NO_TIME && *ns % SD_SECOND == 0 &&
        sd_parse_decimal(nanos.at, nanos.length, 0, &part) && part > 0 && part < SD_SECOND)
        *ns += part;
}

static void unwrap(struct sd_log_fields *fields)
{
    for (int i = 0; i < MAX_WRAPPINGS; i++) {
        struct sd_chars message = chars_in(&fields->value[SD_FIELD_MESSAGE]);
        if (!SD_STARTS(message, "{\""))
            return;
        fields->text.count = fields->value[SD_FIELD_MESSAGE].count = 0;
        sd_append(&fields->text, message.at, message.length);
        fields->rank[SD_FIELD_MESSAGE] = 0;
        if (!sd_fields_read_json(fields, chars_in(&fields->text)) ||
            !fields->rank[SD_FIELD_MESSAGE]) {
            sd_fields_set(fields, SD_CHARS("msg"), chars_in(&fields->text));
            return;
        }
    }
}

static void append_trimmed(sd_buffer *out, const char *separator, struct sd_chars text)
{
    while (text.length && (uint8_t)text.at[text.length - 1] <= ' ')
        text.length--;
    if (text.length && out->count)
        sd_append_text(out, separator);
    sd_append(out, text.at, text.length);
}

/* The message's own header adds what the fields lack. */
static struct sd_chars strip_header(struct sd_times *times, struct sd_chars message,
                                    struct sd_log_entry *entry)
{
    bool sentence = message.length > 1 && message.at[1] >= 'a' && sd_is_letter(*message.at);
    if (sentence && entry->level && entry->time_ns != SD_NO_TIME)
        return message;
    struct sd_log_entry inner = *entry;
    struct sd_times spare = SD_SPARE_TIMES;
    inner.level = SD_LEVEL_NONE;
    if (!sd_read_log_header(entry->time_ns == SD_NO_TIME ? times : &spare, message, &inner) ||
        !inner.level || !inner.message.length)
        return message;
    inner.time_ns = entry->time_ns == SD_NO_TIME ? inner.time_ns : entry->time_ns;
    inner.service = entry->service.length ? entry->service : inner.service;
    inner.level = SD_MAX(inner.level, entry->level);
    *entry = inner;
    return inner.message;
}

/* A pod's container is often just "server" or "app". */
static struct sd_chars service_of(struct sd_log_fields *fields)
{
    if (fields->rank[SD_FIELD_SERVICE])
        return chars_in(&fields->value[SD_FIELD_SERVICE]);
    if (fields->rank[SD_FIELD_POD])
        return sd_service_of_pod(sd_chars_in(&fields->value[SD_FIELD_POD]));
    return chars_in(&fields->value[SD_FIELD_PROGRAM]);
}

void sd_fields_to_entry(struct sd_log_fields *fields, struct sd_times *times,
                        struct sd_log_entry *entry)
{
    const sd_buffer *value = fields->value;
    unwrap(fields);
    sd_buffer *text = &fields->value[SD_FIELD_MESSAGE];
    text->count = sd_cleaned_line(sd_buffer_text(text), text->count).length;
    read_time(fields, times, &entry->time_ns);
    entry->level = level_of(chars_in(&value[SD_FIELD_LEVEL]));
    entry->service = service_of(fields);
    entry->host = chars_in(&value[SD_FIELD_HOST]);
    struct sd_chars trace = chars_in(&value[SD_FIELD_TRACE]);
    const char *slash = memrchr(trace.at, '/', trace.length); /* projects/P/traces/ID */
    sd_read_trace_id(sd_chars_from(trace, slash ? (size_t)(slash + 1 - trace.at) : 0),
                     &entry->trace);
    sd_read_span_id(chars_in(&value[SD_FIELD_SPAN]), &entry->span_id);

    struct sd_chars message =
        chars_in(&value[fields->rank[SD_FIELD_MESSAGE] ? SD_FIELD_MESSAGE : SD_FIELD_OTHER]);
    sd_find_trace_ids(message, entry);
    fields->text.count = 0;
    append_trimmed(&fields->text, "", strip_header(times, message, entry));
    append_trimmed(&fields->text, ": ", chars_in(&value[SD_FIELD_ERROR]));
    /* Only the first line makes the template. */
    if (fields->rank[SD_FIELD_MESSAGE] && fields->text.count)
        append_trimmed(&fields->text, "\n", chars_in(&value[SD_FIELD_OTHER]));
    append_trimmed(&fields->text, "\n", chars_in(&value[SD_FIELD_STACK]));
    entry->message = chars_in(&fields->text);
}

void sd_fields_free(struct sd_log_fields *fields)
{
    for (int field = 0; field < SD_LOG_FIELDS; field++)
        SD_FREE(fields->value[field]);
    SD_FREE(fields->key);
    SD_FREE(fields->text);
    sd_map_free(&fields->roles);
    sd_json_in_close(&fields->json, SD_UNREPORTED);
}

/* Web pages and chats put in no-break spaces, and Java a narrow one before AM and PM. */
static size_t hard_space_length(const char *at)
{
    return !strncmp(at, "\u00a0", 2) ? 2 : !strncmp(at, "\u202f", 3) ? 3 : 0;
}

struct sd_chars sd_cleaned_line(char *text, size_t length)
{
    char *end = text + length, *to = text + strcspn(text, "\033\xc2\xe2");
    for (char *from = to; from < end;) {
        size_t codes = *from == '\033' && from[1] == '[' ? strspn(from + 2, "0123456789;") + 2 : 0;
        size_t space = *from & 0x80 ? hard_space_length(from) : 0;
        if (codes && from[codes] == 'm') {
            from += codes + 1;
        } else if (space) {
            from += space;
            *to++ = ' ';
        } else if (!*from) {
            from++;
        } else {
            *to++ = *from++;
        }
    }
    return (struct sd_chars){text, (size_t)(to - text)};
}
