#include "formats/stored/settings_file.h"
#include "core/base/letters.h"
#include "io/source/source.h"
#include <string.h>
#include <unistd.h>

/* Quotes keep spaces at the ends. */
static const char *trimmed(const char *at, size_t length)
{
    struct sd_chars text = sd_chars_trimmed((struct sd_chars){at, length});
    bool quoted = text.length > 1 && *text.at == '"' && sd_last_of(text) == '"';
    return sd_text(quoted ? sd_intern(text.at + 1, text.length - 2) : sd_intern_chars(text));
}

static bool read_line(const struct sd_lines *in, sd_settings_lines *lines, struct sd_error *err)
{
    const char *text = in->text + strspn(in->text, " \t");
    if (!*text || *text == '#')
        return true;
    size_t length = strcspn(text, "=");
    const char *value = text + length + (text[length] != 0);
    struct sd_settings_line line = {trimmed(text, length), trimmed(value, strlen(value)),
                                    in->number};
    if (strcmp(line.name, "version") != 0) {
        SD_PUSH(*lines, line);
        return true;
    }
    long version = strtol(line.value, NULL, 10);
    return (version >= 1 && version <= SD_SETTINGS_VERSION) ||
           sd_fail_line(err, in->number, "is of version %s, and this spandiff reads up to %d",
                        line.value, SD_SETTINGS_VERSION);
}

bool sd_read_settings_file(const char *path, sd_settings_lines *lines, struct sd_error *err)
{
    if (access(path, F_OK) != 0)
        return true;
    SD_OWNED(sd_source) *source = sd_source_open(path, path, err);
    SD_SCOPED_BY(sd_lines_free) struct sd_lines in = {.source = source};
    while (source && sd_lines_next(&in, err))
        if (!read_line(&in, lines, err))
            return sd_fail_in(err, path);
    return (source && !in.failed) || sd_fail_in(err, path);
}
