#include "io/http/credentials.h"
#include "io/source/source.h"
#include "io/system/user.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* Shorter ones are words of any message, and hiding them would tell what they are. */
#define SHORTEST_SECRET 4

static const struct field {
    const char *key, *variable;
    size_t offset;
} fields[] = {
    {"token", "SPANDIFF_HTTP_TOKEN", offsetof(struct sd_credentials, token)},
    {"user", "SPANDIFF_HTTP_USER", offsetof(struct sd_credentials, user)},
    {"password", "SPANDIFF_HTTP_PASSWORD", offsetof(struct sd_credentials, password)},
    {"tenant", "SPANDIFF_HTTP_TENANT", offsetof(struct sd_credentials, tenant)},
    {"certificate", "SPANDIFF_HTTP_CERTIFICATE", offsetof(struct sd_credentials, certificate)},
    {"key", "SPANDIFF_HTTP_KEY", offsetof(struct sd_credentials, key)},
    {"ca-file", "SPANDIFF_HTTP_CA_FILE", offsetof(struct sd_credentials, ca_file)},
};

static char **place_of(struct sd_credentials *credentials, const struct field *field)
{
    return (char **)((char *)credentials + field->offset);
}

static void replace(char **place, const char *value)
{
    free(*place);
    *place = sd_strdup(value);
}

static char *trimmed(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

static bool set_by_key(struct sd_credentials *credentials, const char *key, const char *value)
{
    if (strcmp(key, "header") == 0) {
        SD_PUSH(credentials->headers, sd_strdup(value));
        return true;
    }
    for (const struct field *field = fields; field < fields + SD_LENGTH(fields); field++) {
        if (strcmp(key, field->key) == 0) {
            replace(place_of(credentials, field), value);
            return true;
        }
    }
    return false;
}

static void read_environment(struct sd_credentials *credentials)
{
    for (const struct field *field = fields; field < fields + SD_LENGTH(fields); field++) {
        const char *value = getenv(field->variable);
        if (value && *value)
            replace(place_of(credentials, field), value);
    }
    const char *headers = getenv("SPANDIFF_HTTP_HEADERS");
    while (headers && *(headers += strspn(headers, "\r\n"))) {
        size_t length = strcspn(headers, "\r\n");
        SD_PUSH(credentials->headers, sd_strndup(headers, length));
        headers += length;
    }
}

/* A section without a port stands for all of the host's. */
static bool section_fits(const char *section, const char *host)
{
    size_t length = strlen(section);
    return strncasecmp(section, host, length) == 0 && (!host[length] || host[length] == ':');
}

/* Messages quote nothing from the file: a mistyped line may be a secret. */
static bool read_sections(struct sd_source *source, const char *host,
                          struct sd_credentials *credentials, struct sd_error *err)
{
    SD_SCOPED_BY(sd_lines_free) struct sd_lines lines = {.source = source};
    SD_SCOPED_BY(sd_credentials_free) struct sd_credentials of_others = {0};
    struct sd_credentials *section = NULL;
    while (sd_lines_next(&lines, err)) {
        char *line = trimmed(lines.text), *equals = strchr(line, '=');
        size_t length = strlen(line);
        if (!length || *line == '#')
            continue;
        if (*line == '[' && line[length - 1] == ']') {
            line[length - 1] = '\0';
            section = section_fits(trimmed(line + 1), host) ? credentials : &of_others;
            continue;
        }
        if (!equals)
            return sd_fail_line(err, lines.number, "expected [HOST] or KEY = VALUE");
        *equals = '\0';
        const char *key = trimmed(line), *value = trimmed(equals + 1);
        if (!section && strcmp(key, "version") != 0)
            return sd_fail_line(err, lines.number, "a [HOST] line must come first");
        if (!section && strcmp(value, "1") != 0)
            return sd_fail_line(err, lines.number, "only version 1 of this file is known");
        if (section && !set_by_key(section, key, value))
            return sd_fail_line(
                err, lines.number,
                "the keys are token, user, password, tenant, header, certificate, key and ca-file");
    }
    return !lines.failed;
}

static bool read_file(const char *path, const char *host, struct sd_credentials *credentials,
                      struct sd_error *err)
{
    SD_OWNED(sd_source) *source = sd_source_open(path, path, err);
    return (source && read_sections(source, host, credentials, err)) || sd_fail_in(err, path);
}

static bool read_usual_file(const char *host, struct sd_credentials *credentials,
                            struct sd_error *err)
{
    SD_SCOPED char *path = sd_config_path("credentials");
    return access(path, F_OK) != 0 || read_file(path, host, credentials, err);
}

bool sd_credentials_find(const struct sd_url *url, const char *file,
                         struct sd_credentials *credentials, struct sd_error *err)
{
    read_environment(credentials);
    if (!(file ? read_file(file, url->host, credentials, err)
               : read_usual_file(url->host, credentials, err)))
        return false;
    if (*url->user) {
        replace(&credentials->user, url->user);
        free(credentials->token);
        credentials->token = NULL;
    }
    if (*url->password)
        replace(&credentials->password, url->password);
    return true;
}

static void hide(sd_buffer *text, const char *secret)
{
    if (!secret || strlen(secret) < SHORTEST_SECRET)
        return;
    sd_buffer out = {0};
    const char *rest = sd_buffer_text(text);
    for (const char *found; (found = strstr(rest, secret)); rest = found + strlen(secret)) {
        sd_append(&out, rest, (size_t)(found - rest));
        sd_append_text(&out, "hidden");
    }
    sd_append_text(&out, rest);
    SD_FREE(*text);
    *text = out;
}

/* Basic authentication, whose password may have come from .netrc, unseen by us. */
static void hide_basic(sd_buffer *text)
{
    const char *found = strstr(sd_buffer_text(text), "Basic ");
    if (!found)
        return;
    found += strlen("Basic ");
    size_t length = 0;
    while (isalnum((unsigned char)found[length]) || (found[length] && strchr("+/=", found[length])))
        length++;
    SD_SCOPED char *secret = sd_strndup(found, length);
    if (length % 4 == 0)
        hide(text, secret);
}

void sd_credentials_hide(const struct sd_credentials *credentials, sd_buffer *text)
{
    hide(text, credentials->token);
    hide(text, credentials->password);
    hide(text, credentials->tenant);
    for (size_t i = 0; i < credentials->headers.count; i++) {
        const char *value = strchrnul(credentials->headers.at[i], ':');
        hide(text, value + strspn(value, ": \t"));
        hide(text, strrchr(value, ' ') ? strrchr(value, ' ') + 1 : NULL);
    }
    hide_basic(text);
}

void sd_credentials_free(struct sd_credentials *credentials)
{
    for (const struct field *field = fields; field < fields + SD_LENGTH(fields); field++)
        free(*place_of(credentials, field));
    sd_notes_free(&credentials->headers);
    *credentials = (struct sd_credentials){0};
}
