#include "remote/servers/search.h"
#include "core/base/letters.h"
#include "core/base/timestamp.h"
#include "formats/spans/ids.h"
#include <string.h>
#include <time.h>

#define DEFAULT_WINDOW_NS (3600 * SD_SECOND)
#define MAX_SAMPLE 10000000

const struct sd_flag sd_search_options[] = {
    {"service", "NAME", "fetch from a server the requests that pass through this service", 0},
    {"operation", "NAME", "fetch only requests with a span of this name", 0},
    {"attribute", "KEY=VALUE", "fetch only requests whose span has this attribute (repeats)", 0},
    {"min-duration", "TIME", "fetch only requests whose span lasts at least this long", 0},
    {"max-duration", "TIME", "fetch only requests whose span lasts at most this long", 0},
    {"since", "TIME", "search from this time: -2h, 14:05 or RFC 3339", 0},
    {"until", "TIME", "search up to this time (default: now)", 0},
    {"window", "TIME", "search this long, on each side of --split-at if given (default: 1h)", 0},
    {"sample", "N", "fetch at most this many requests a side (default: 1,000)", 0},
    {"trace", "ID", "fetch this trace instead of searching (repeats)", 0},
    {"pushdown", NULL, "have ClickHouse summarise every request; fetch only examples", 0},
    {"longest-request", "TIME",
     "how far outside the window ClickHouse looks for spans (default: 5m)", 0},
    {"connections", "N", "send a server this many requests at a time (default: 4)", 0},
    {"http-timeout", "TIME", "give up on a silent server (default: 30s; 30m for ClickHouse)", 0},
    {"credentials", "FILE",
     "read tokens and certificates by host from this file (default: "
     "~/.config/spandiff/credentials)",
     0},
    {0},
};

/* One "now" for both ends of a search, and for every server. */
static int64_t now_ns(void)
{
    static int64_t first;
    if (!first)
        first = sd_realtime_ns();
    return first;
}

static struct sd_label local_date(int64_t ns)
{
    struct sd_label label = {""};
    struct tm parts;
    time_t seconds = ns / SD_SECOND;
    if (localtime_r(&seconds, &parts))
        strftime(label.text, sizeof label.text, "%F ", &parts);
    return label;
}

struct sd_label sd_window_text(struct sd_window window)
{
    struct sd_label first = local_date(window.from_ns), last = local_date(window.to_ns);
    int digits = window.to_ns - window.from_ns < SD_SECOND ? 3 : 0;
    return sd_label_of("%s%s to %s%s", first.text, sd_clock(window.from_ns, digits).text,
                       strcmp(first.text, last.text) ? last.text : "",
                       sd_clock(window.to_ns, digits).text);
}

bool sd_parse_hex_trace_id(const char *text, size_t length, struct sd_trace_id *id)
{
    struct sd_chars digits = {text, length};
    *id = sd_parse_trace_id(digits);
    return length && length <= 32 && !sd_skip(digits, "0123456789abcdefABCDEF").length;
}

static bool read_length(const sd_settings *settings, const char *name, int64_t *value,
                        struct sd_error *err)
{
    if (!sd_setting_duration(settings, name, value, err))
        return false;
    return !sd_setting(settings, name) || (*value > 0 && *value < SD_MAX_TIME / 2) ||
           sd_fail(err, "--%s must be above 0, and less than a lifetime", name);
}

static bool read_time(const sd_settings *settings, const char *name, int64_t *value,
                      struct sd_error *err)
{
    if (!sd_setting_moment(settings, name, now_ns(), value, err))
        return false;
    return !sd_setting(settings, name) || (*value >= 0 && *value <= SD_MAX_TIME) ||
           sd_fail(err, "--%s must lie between 1970 and 2116", name);
}

static bool read_windows(struct sd_trace_search *search, const sd_settings *settings,
                         struct sd_error *err)
{
    int64_t since = -1, until = -1, split = -1, length = 0;
    if (!read_time(settings, "since", &since, err) || !read_time(settings, "until", &until, err) ||
        !read_time(settings, "split-at", &split, err) ||
        !read_length(settings, "window", &length, err))
        return false;
    if (split >= 0 && length)
        since = until = -1; /* a pasted link's range gives way */
    else if (since >= 0 && until >= 0 && length)
        return sd_fail(err, "give at most two of --since, --until and --window");

    search->only_length = since < 0 && until < 0 && split < 0;
    int64_t reach = length ? length : DEFAULT_WINDOW_NS;
    if (until < 0 && split >= 0)
        until = split < now_ns() ? SD_MIN(split + reach, now_ns()) : split + reach;
    else if (until < 0)
        until = since >= 0 && length ? since + length : now_ns();
    if (since < 0)
        since = SD_MAX(0, (split >= 0 ? split : until) - reach);

    if (since >= until)
        return sd_fail(err, "--since must come before --until: %s is empty",
                       sd_window_text((struct sd_window){since, until}).text);
    if (split >= 0 && (split <= since || split >= until))
        return sd_fail(err, "--split-at lies outside the time searched, %s",
                       sd_window_text((struct sd_window){since, until}).text);
    search->window_count = split >= 0 ? 2 : 1;
    search->windows[0] = (struct sd_window){since, split >= 0 ? split : until};
    search->windows[1] = (struct sd_window){split, until};
    return true;
}

static bool read_lists(struct sd_trace_search *search, const sd_settings *settings,
                       struct sd_error *err)
{
    size_t cursor = 0;
    for (const char *pair; (pair = sd_setting_next(settings, "attribute", &cursor));) {
        const char *equals = strchr(pair, '=');
        if (!equals || equals == pair)
            return sd_fail(err, "--attribute takes KEY=VALUE, not '%s'", pair);
        SD_PUSH(search->attributes, (struct sd_attribute){sd_intern(pair, (size_t)(equals - pair)),
                                                          sd_intern_text(equals + 1)});
    }
    cursor = 0;
    for (const char *text; (text = sd_setting_next(settings, "trace", &cursor));) {
        struct sd_trace_id id;
        if (!sd_parse_hex_trace_id(text, strlen(text), &id))
            return sd_fail(err, "--trace takes up to 32 hex digits, not '%s'", text);
        SD_PUSH(search->trace_ids, id);
    }
    return true;
}

static sd_str name_setting(const sd_settings *settings, const char *name)
{
    const char *value = sd_setting(settings, name);
    return value ? sd_intern_text(value) : 0;
}

bool sd_trace_search_read(struct sd_trace_search *search, const sd_settings *settings,
                          struct sd_error *err)
{
    int64_t sample = SD_DEFAULT_SAMPLE;
    *search = (struct sd_trace_search){.service = name_setting(settings, "service"),
                                       .operation = name_setting(settings, "operation")};
    if (!sd_setting_integer(settings, "sample", 1, MAX_SAMPLE, &sample, err) ||
        !read_length(settings, "min-duration", &search->min_duration_ns, err) ||
        !read_length(settings, "max-duration", &search->max_duration_ns, err))
        return false;
    search->sample = (uint32_t)sample;
    if (search->max_duration_ns && search->max_duration_ns < search->min_duration_ns)
        return sd_fail(err, "--max-duration is below --min-duration");
    return read_windows(search, settings, err) && read_lists(search, settings, err);
}

void sd_trace_search_free(struct sd_trace_search *search)
{
    SD_FREE(search->attributes);
    SD_FREE(search->trace_ids);
}

struct sd_window sd_search_extent(const struct sd_trace_search *search)
{
    return (struct sd_window){search->windows[0].from_ns,
                              search->windows[search->window_count - 1].to_ns};
}

bool sd_is_error_attribute(struct sd_attribute attribute)
{
    return !strcmp(sd_text(attribute.key), "error") && !strcmp(sd_text(attribute.value), "true");
}
