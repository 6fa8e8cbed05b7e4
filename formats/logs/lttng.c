/* LTTng's logging events: tracef, tracelog, and the agents for Java and Python. */
#include "formats/ctf/listener.h"
#include "formats/logs/levels.h"
#include "formats/logs/sink.h"
#include "formats/logs/trace_ids.h"

enum { TRACEF, TRACELOG, JUL, LOG4J, LOG4J2, PYTHON };
enum { MESSAGE, NUMERIC_LEVEL, LOGGER };

static const struct sd_ctf_subscription subscriptions[] = {
    [TRACEF] = {"lttng_ust_tracef:*", .fields = {"msg"}},
    [TRACELOG] = {"lttng_ust_tracelog:*", .fields = {"msg"}},
    [JUL] = {"lttng_jul:*", .fields = {"msg", "int_loglevel", "logger_name"}},
    [LOG4J] = {"lttng_log4j:*", .fields = {"msg", "int_loglevel"}},
    [LOG4J2] = {"lttng_log4j2:*", .fields = {"msg", "int_loglevel"}},
    [PYTHON] = {"lttng_python:*", .fields = {"msg", "int_loglevel"}},
    {0},
};

/* The least numbers that mean debug, info, warn, error and fatal. Log4j 2 counts downwards. */
static const int32_t thresholds[][5] = {
    [JUL] = {500, 700, 900, 1000, INT32_MAX},
    [LOG4J] = {10000, 20000, 30000, 40000, 50000},
    [LOG4J2] = {-500, -400, -300, -200, -100},
    [PYTHON] = {10, 20, 30, 40, 50},
};

struct state {
    struct sd_logs *logs; /* NULL until a record comes */
    uint64_t records;     /* they are numbered in place of lines */
};

static enum sd_level level_of(const struct sd_ctf_event *event)
{
    if (event->subscription == TRACEF)
        return SD_LEVEL_NONE;
    if (event->subscription == TRACELOG) {
        const char *name = sd_text(event->name); /* ends in _ERR, _DEBUG_LINE and so on */
        return strstr(name, "_DEBUG") ? SD_LEVEL_DEBUG
                                      : sd_level_of_word(sd_chars_of(strrchr(name, '_') + 1));
    }
    int64_t number = (int32_t)event->fields[NUMERIC_LEVEL].number;
    enum sd_level level = SD_LEVEL_TRACE;
    for (size_t i = 0; i < SD_LENGTH(*thresholds); i++)
        level += (event->subscription == LOG4J2 ? -number : number) >=
                 thresholds[event->subscription][i];
    return level;
}

static void receive(void *context, const struct sd_ctf_event *event)
{
    struct state *state = context;
    /* Jaeger's client writes its spans this way. */
    if (event->subscription == JUL &&
        SD_STARTS(sd_ctf_chars(event->fields[LOGGER]), "io.jaegertracing.internal"))
        return;
    if (!state->logs)
        state->logs = sd_log_sink(event->load, "lttng");
    struct sd_log_entry entry = sd_log_entry_at(++state->records);
    entry.message = sd_ctf_chars(event->fields[MESSAGE]);
    while (entry.message.length && entry.message.at[entry.message.length - 1] == '\n')
        entry.message.length--;
    entry.time_ns = SD_CLAMP(event->time_ns, 0, SD_MAX_TIME);
    entry.level = level_of(event);
    entry.service = sd_chars_of(sd_text(event->process));
    entry.host = sd_chars_of(sd_text(event->host));
    sd_find_trace_ids(entry.message, &entry);
    sd_logs_add(state->logs, &entry);
}

const struct sd_ctf_listener sd_ctf_logs_listener = {
    .yields = SD_LOGS,
    .subscriptions = subscriptions,
    .state_size = sizeof(struct state),
    .receive = receive,
};
