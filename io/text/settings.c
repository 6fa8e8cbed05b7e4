#include "io/text/settings.h"
#include "core/base/buffer.h"
#include "core/base/timestamp.h"
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

void sd_settings_add(sd_settings *settings, const char *name, const char *value)
{
    SD_PUSH(*settings, (struct sd_setting){sd_strdup(name), sd_strdup(value ? value : "")});
}

void sd_settings_free(sd_settings *settings)
{
    SD_EACH (setting, *settings) {
        free(setting->name);
        free(setting->value);
    }
    SD_FREE(*settings);
}

const char *sd_setting_next(const sd_settings *settings, const char *name, size_t *cursor)
{
    while (settings && *cursor < settings->count) {
        const struct sd_setting *setting = &settings->at[(*cursor)++];
        if (!strcmp(setting->name, name))
            return setting->value;
    }
    return NULL;
}

const char *sd_setting(const sd_settings *settings, const char *name)
{
    const char *last = NULL;
    size_t cursor = 0;
    for (const char *value; (value = sd_setting_next(settings, name, &cursor));)
        last = value;
    return last;
}

bool sd_setting_integer(const sd_settings *settings, const char *name, int64_t low, int64_t high,
                        int64_t *value, struct sd_error *err)
{
    const char *text = sd_setting(settings, name);
    if (!text)
        return true;
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (end == text || *end || errno || number < low || number > high)
        return high >= INT32_MAX
                   ? sd_fail(err, "--%s takes a whole number from %" PRId64 " up, not '%s'", name,
                             low, text)
                   : sd_fail(err,
                             "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                             name, low, high, text);
    *value = number;
    return true;
}

bool sd_setting_number(const sd_settings *settings, const char *name, double low, double high,
                       double *value, struct sd_error *err)
{
    const char *text = sd_setting(settings, name);
    if (!text)
        return true;
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= low && number <= high))
        return sd_fail(err, "--%s takes a number from %g to %g, not '%s'", name, low, high, text);
    *value = number;
    return true;
}

bool sd_setting_duration(const sd_settings *settings, const char *name, int64_t *value,
                         struct sd_error *err)
{
    const char *text = sd_setting(settings, name);
    return !text || sd_parse_duration(text, strlen(text), value) ||
           sd_fail(err, "--%s takes a duration with its unit, such as 250ms or 2h, not '%s'", name,
                   text);
}

bool sd_setting_size(const sd_settings *settings, const char *name, uint64_t *value,
                     struct sd_error *err)
{
    const char *text = sd_setting(settings, name);
    return !text || sd_parse_size(text, value) ||
           sd_fail(err, "--%s takes a size, such as 512M or 2G, not '%s'", name, text);
}

bool sd_setting_moment(const sd_settings *settings, const char *name, int64_t now_ns,
                       int64_t *value, struct sd_error *err)
{
    const char *text = sd_setting(settings, name);
    return !text || sd_parse_moment(text, now_ns, value) ||
           sd_fail(err, "--%s takes a time, such as 14:05, -2h or 2026-03-01T14:05:00Z, not '%s'",
                   name, text);
}

bool sd_setting_choice(const sd_settings *settings, const char *name, const char *const *choices,
                       int *value, struct sd_error *err)
{
    const char *text = sd_setting(settings, name);
    if (!text)
        return true;
    for (int i = 0; choices[i]; i++) {
        if (*text && !strcasecmp(choices[i], text)) {
            *value = i;
            return true;
        }
    }
    SD_SCOPED sd_buffer list = {0};
    for (int i = 0; choices[i]; i++)
        sd_append_format(&list, "%s%s",
                         !list.count      ? ""
                         : choices[i + 1] ? ", "
                                          : " or ",
                         choices[i]);
    return sd_fail(err, "--%s takes %s, not '%s'", name, sd_buffer_text(&list), text);
}
