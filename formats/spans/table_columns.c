#include "formats/spans/table_columns.h"
#include "formats/reader.h"
#include <ctype.h>

#define MAX_NAME 64

/* Usual names, the likeliest first, in lower case and without punctuation or a unit. */
static const struct {
    const char *role, *names;
} usual[SD_COLUMN_ROLES] = {
    [SD_COLUMN_TRACE] = {"trace",
                         "traceid contexttraceid tracetraceid trace operationid requestid"},
    [SD_COLUMN_SPAN] = {"span", "spanid contextspanid tracespanid id span"},
    [SD_COLUMN_PARENT] =
        {"parent", "parentspanid parentid traceparentid operationparentid parentspan parent"},
    [SD_COLUMN_SERVICE] =
        {"service", "servicename service processservicename resourceservicename "
                    "localendpointservicename cloudrolename approlename application app cmdbid"},
    [SD_COLUMN_POD] = {"pod", "podname k8spodname pod"},
    [SD_COLUMN_NAME] = {"name", "operationname spanname operation name opname op methodname "
                                "resourcename function endpoint method"},
    [SD_COLUMN_START] = {"start",
                         "starttime starttimestamp start startedat started begintime begin "
                         "timestamp ts time datetime"},
    [SD_COLUMN_END] = {"end", "endtime endtimestamp end endedat finishtime finishedat finish stop"},
    [SD_COLUMN_DURATION] = {"duration", "duration spanduration dur elapsedtime elapsed latency"},
    [SD_COLUMN_KIND] = {"kind", "spankind kind"},
    [SD_COLUMN_STATUS] = {"status", "statuscode otelstatuscode status"},
    [SD_COLUMN_MESSAGE] = {"message", "statusmessage"},
    [SD_COLUMN_ERROR] = {"error", "error haserror iserror failed"},
    [SD_COLUMN_SUCCESS] = {"success", "success succeeded successful issuccess ok"},
    [SD_COLUMN_TRACE_STATE] = {"trace-state", "tracestate contexttracestate"},
    [SD_COLUMN_HOST] = {"host", "hostname host"},
    [SD_COLUMN_PID] = {"pid", "processpid pid"},
    [SD_COLUMN_TID] = {"tid", "tid threadid"},
    [SD_COLUMN_ATTRIBUTES] = {"attributes", "spanattributes attributes tags"},
    [SD_COLUMN_RESOURCE] = {"resource", "resourceattributes servicetags resource"},
    [SD_COLUMN_EVENT_TIMES] = {"event-times", "eventstimestamp"},
    [SD_COLUMN_EVENT_NAMES] = {"event-names", "eventsname"},
    [SD_COLUMN_EVENT_ATTRIBUTES] = {"event-attributes", "eventsattributes"},
    [SD_COLUMN_LINK_TRACES] = {"link-traces", "linkstraceid"},
    [SD_COLUMN_LINK_SPANS] = {"link-spans", "linksspanid"},
};

/* The word's place among those separated by spaces, from 1; or 0. */
static unsigned place_among(const char *words, struct sd_chars word)
{
    for (unsigned place = 1; *words; place++) {
        struct sd_chars each = {words, strcspn(words, " ")};
        if (sd_chars_equal(each, word))
            return place;
        words += each.length + (words[each.length] == ' ');
    }
    return 0;
}

static int scale_named(struct sd_chars unit)
{
    static const char *const units[] = {
        "ns nsec nano nanos nanosecond nanoseconds",
        "us usec micro micros microsecond microseconds",
        "ms msec milli millis millisecond milliseconds",
        "s sec secs second seconds",
    };
    for (size_t i = 0; i < SD_LENGTH(units); i++)
        if (place_among(units[i], unit))
            return (int)i * 3;
    return SD_UNKNOWN_SCALE;
}

static struct sd_chars simplify(struct sd_chars name, char simple[MAX_NAME])
{
    size_t length = 0;
    for (size_t i = 0; i < name.length && length < MAX_NAME; i++) {
        struct sd_chars rest = sd_chars_from(name, i);
        /* Micro in UTF-8 or Latin-1, or what is left of it in a code page that has none. */
        if (SD_STARTS(rest, "\xb5") || SD_STARTS(rest, "\u03bc") || SD_STARTS(rest, "?s") ||
            SD_STARTS(rest, "\ufffds"))
            simple[length++] = 'u';
        else if (!(name.at[i] & 0x80) && isalnum(name.at[i]))
            simple[length++] = (char)tolower(name.at[i]);
    }
    return (struct sd_chars){simple, length};
}

/* Whether what follows a time's name, such as "unixnano" or "ms", says no more than its unit. */
static bool read_unit(struct sd_chars rest, int *scale)
{
    static const char *const fillers[] = {"unix", "epoch", "utc", "in"};
    for (size_t i = 0; i < SD_LENGTH(fillers); i++)
        if (rest.length >= strlen(fillers[i]) && !memcmp(rest.at, fillers[i], strlen(fillers[i])))
            rest = sd_chars_from(rest, strlen(fillers[i]));
    *scale = scale_named(rest);
    return !rest.length || *scale != SD_UNKNOWN_SCALE;
}

static bool is_time(enum sd_column_role role)
{
    return role == SD_COLUMN_START || role == SD_COLUMN_END || role == SD_COLUMN_DURATION;
}

/* Of two columns for one time, such as startTime and startTimeMillis, the finer ranks first. */
static struct sd_column_choice match_usual(enum sd_column_role role, struct sd_chars name)
{
    for (size_t length = name.length; length > 0; length--) {
        unsigned place = place_among(usual[role].names, (struct sd_chars){name.at, length});
        int scale;
        if (place && read_unit(sd_chars_from(name, length), &scale))
            return (struct sd_column_choice){.found = true,
                                             .scale = scale,
                                             .rank =
                                                 place * 10 + (scale < 0 ? 4 : (unsigned)scale)};
        if (!is_time(role))
            break;
    }
    return (struct sd_column_choice){0};
}

/* The unit that ends any name, as in "took_ms" or "wall (s)". */
static int scale_at_end(struct sd_chars name)
{
    char simple[MAX_NAME];
    for (size_t start = 1; start < name.length; start++) {
        bool starts_word =
            !isalnum((unsigned char)name.at[start - 1]) || isupper((unsigned char)name.at[start]);
        int scale = scale_named(simplify(sd_chars_from(name, start), simple));
        if (starts_word && scale != SD_UNKNOWN_SCALE)
            return scale;
    }
    return SD_UNKNOWN_SCALE;
}

static bool is_asked(const struct sd_columns *columns, enum sd_column_role role,
                     struct sd_chars name)
{
    return columns->asked[role].name &&
           sd_chars_equal_any_case(name, sd_text(columns->asked[role].name));
}

void sd_columns_add(struct sd_columns *columns, struct sd_chars name)
{
    char buffer[MAX_NAME];
    struct sd_chars simple = simplify(name, buffer);
    bool asked = false;
    for (enum sd_column_role role = 0; role < SD_COLUMN_ROLES; role++)
        asked |= is_asked(columns, role, name);
    for (enum sd_column_role role = 0; role < SD_COLUMN_ROLES; role++) {
        struct sd_column_choice choice = {0}, *best = &columns->of[role];
        if (is_asked(columns, role, name)) {
            choice = (struct sd_column_choice){.found = true, .scale = columns->asked[role].scale};
            choice.scale = choice.scale < 0 ? scale_at_end(name) : choice.scale;
        } else if (!asked && !columns->asked[role].name) {
            choice = match_usual(role, simple);
        }
        if (!asked && SD_IS(name, "operation_Name")) /* Azure's, which names the whole trace */
            choice.rank = UINT8_MAX;
        choice.column = (uint32_t)columns->names.count;
        if (choice.found && (!best->found || choice.rank < best->rank))
            *best = choice;
    }
    SD_PUSH(columns->names, sd_intern_chars(name));
}

static bool ask_one(struct sd_columns *columns, struct sd_chars item, struct sd_error *err)
{
    const char *equals = memchr(item.at, '=', item.length);
    struct sd_chars word = {item.at, equals ? (size_t)(equals - item.at) : 0};
    char simple[MAX_NAME];
    for (enum sd_column_role role = 0; equals && role < SD_COLUMN_ROLES; role++) {
        if (!sd_chars_equal_any_case(sd_chars_trimmed(word), usual[role].role) &&
            !place_among(usual[role].names, simplify(word, simple)))
            continue;
        struct sd_chars name = sd_chars_trimmed(sd_chars_from(item, word.length + 1));
        const char *colon = memrchr(name.at, ':', name.length);
        size_t before = colon ? (size_t)(colon - name.at) : 0;
        int scale = colon ? scale_named(simplify(sd_chars_from(name, before + 1), simple))
                          : SD_UNKNOWN_SCALE;
        name.length = scale == SD_UNKNOWN_SCALE ? name.length : before;
        columns->asked[role].name = sd_intern_chars(name);
        columns->asked[role].scale = scale;
        if (name.length)
            return true;
    }
    return sd_fail(
        err,
        "--columns: '%.*s' is not ROLE=NAME or ROLE=NAME:UNIT; the roles are trace, span, "
        "parent, service, pod, name, start, end, duration, kind, status, error, success, host, "
        "pid, tid, attributes and resource, and the units ns, us, ms and s",
        SD_SHOWN(item));
}

bool sd_columns_ask(struct sd_columns *columns, const sd_settings *settings, struct sd_error *err)
{
    size_t cursor = 0;
    for (const char *list; (list = sd_setting_next(settings, "columns", &cursor));) {
        while (*list) {
            struct sd_chars item = {list, strcspn(list, ",")};
            if (!ask_one(columns, item, err))
                return false;
            list += item.length + (list[item.length] == ',');
        }
    }
    return true;
}

void sd_columns_clear(struct sd_columns *columns)
{
    columns->names.count = 0;
    memset(columns->of, 0, sizeof columns->of);
}

void sd_columns_free(struct sd_columns *columns)
{
    SD_FREE(columns->names);
}

int sd_columns_fit(const struct sd_columns *columns)
{
    const struct sd_column_choice *of = columns->of;
    bool timed =
        of[SD_COLUMN_START].found && (of[SD_COLUMN_END].found || of[SD_COLUMN_DURATION].found);
    int ids = of[SD_COLUMN_TRACE].found + of[SD_COLUMN_SPAN].found + of[SD_COLUMN_PARENT].found;
    bool asked = false;
    for (enum sd_column_role role = 0; role < SD_COLUMN_ROLES; role++)
        asked |= of[role].found && columns->asked[role].name;
    if (timed && (ids == 3 || asked))
        return SD_CERTAIN;
    if (ids == 3 || asked || (timed && ids == 2))
        return SD_LIKELY + 10;
    return timed && of[SD_COLUMN_NAME].found ? SD_PLAUSIBLE + 5 : SD_NO_FIT;
}

static bool fail_missing(const struct sd_columns *columns, enum sd_column_role role,
                         struct sd_error *err)
{
    SD_SCOPED sd_buffer names = {0};
    for (size_t i = 0; i < columns->names.count && names.count < 300; i++)
        sd_append_format(&names, "%s%.60s", i ? ", " : "", sd_text(columns->names.at[i]));
    if (columns->asked[role].name)
        return sd_fail(err, "--columns names '%.60s', but the columns are %s",
                       sd_text(columns->asked[role].name), sd_buffer_text(&names));
    return sd_fail(err, "no %s column among %s; name it with --columns %s=NAME", usual[role].role,
                   sd_buffer_text(&names), usual[role].role);
}

bool sd_columns_check(const struct sd_columns *columns, struct sd_error *err)
{
    const struct sd_column_choice *of = columns->of;
    for (enum sd_column_role role = 0; role < SD_COLUMN_ROLES; role++) {
        bool needed = columns->asked[role].name || role == SD_COLUMN_START ||
                      (role == SD_COLUMN_DURATION && !of[SD_COLUMN_END].found) ||
                      (role < SD_COLUMN_PARENT && of[SD_COLUMN_PARENT].found);
        if (needed && !of[role].found)
            return fail_missing(columns, role, err);
    }
    return true;
}

bool sd_columns_has_role(const struct sd_columns *columns, uint32_t column)
{
    for (enum sd_column_role role = 0; role < SD_COLUMN_ROLES; role++)
        if (columns->of[role].found && columns->of[role].column == column)
            return true;
    return false;
}

const char *sd_column_name(const struct sd_columns *columns, enum sd_column_role role)
{
    return columns->of[role].found ? sd_text(columns->names.at[columns->of[role].column]) : "";
}

const char *sd_column_role_name(enum sd_column_role role)
{
    return usual[role].role;
}
