#include "io/http/url.h"
#include "core/base/secrets.h"
#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

#define HIDDEN "hidden"

/* A value as long as this, of letters and digits together, may be a key whatever its name. */
enum { SHORTEST_UNNAMED_KEY = 20 };

/* Beside those that sd_is_secret_key knows. */
static const char *const secret_names[] = {"key",     "sig",    "signature", "code", "sid",
                                           "session", "ticket", "hmac",      "pw",   NULL};
/* Their values look like keys, and are none. */
static const char *const id_names[] = {
    "trace",     "traceID",  "id",       "commit", "sha",     "rev",
    "ref",       "build",    "version",  "run",    "service", "serviceName",
    "operation", "spanName", "database", "table",  NULL};

static size_t scheme_length(const char *text)
{
    size_t length = strspn(text, LETTERS DIGITS "+.-");
    return isalpha((unsigned char)*text) && strncmp(text + length, "://", 3) == 0 ? length : 0;
}

bool sd_is_url(const char *text)
{
    return scheme_length(text) > 0;
}

static char *lower_case(const char *text, size_t length)
{
    char *copy = sd_strndup(text, length);
    for (char *c = copy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

static char *decoded(const char *text, size_t length, bool plus_is_space)
{
    char *out = sd_alloc(length + 1, 1), *end = out;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '%' && i + 2 < length && isxdigit((unsigned char)text[i + 1]) &&
            isxdigit((unsigned char)text[i + 2])) {
            char digits[] = {text[i + 1], text[i + 2], '\0'};
            *end++ = (char)strtol(digits, NULL, 16);
            i += 2;
        } else {
            *end++ = plus_is_space && text[i] == '+' ? ' ' : text[i];
        }
    }
    return out;
}

/* Where the host begins. People paste passwords that hold "/" or "#" unescaped; such a one shows
 * as a port that is no number, and then runs to the next "@". */
static const char *skip_user(const char *authority)
{
    size_t length = strcspn(authority, "/?#");
    const char *at = memrchr(authority, '@', length);
    const char *colon = *authority == '[' ? NULL : memchr(authority, ':', length);
    if (!at && colon && colon + 1 + strspn(colon + 1, DIGITS) != authority + length)
        at = strchr(colon, '@');
    return at ? at + 1 : authority;
}

bool sd_url_split(const char *text, struct sd_url *url)
{
    size_t length = scheme_length(text);
    if (!length)
        return false;
    const char *user = text + length + strlen("://"), *host = skip_user(user);
    const char *user_end = host == user ? user : host - 1;
    const char *colon = memchr(user, ':', (size_t)(user_end - user));
    const char *password = colon ? colon + 1 : user_end;
    const char *path = host + strcspn(host, "/?#"), *path_end = path + strcspn(path, "?#");
    const char *query = *path_end == '?' ? path_end + 1 : path_end;
    *url = (struct sd_url){
        .scheme = lower_case(text, length),
        .user = decoded(user, (size_t)((colon ? colon : user_end) - user), false),
        .password = decoded(password, (size_t)(user_end - password), false),
        .host = lower_case(host, (size_t)(path - host)),
        .path = sd_strndup(path, (size_t)(path_end - path)),
        .query = sd_strndup(query, strcspn(query, "#")),
    };
    return true;
}

void sd_url_free(struct sd_url *url)
{
    free(url->scheme);
    free(url->user);
    free(url->password);
    free(url->host);
    free(url->path);
    free(url->query);
    *url = (struct sd_url){0};
}

void sd_url_parameters(const char *query, sd_settings *parameters)
{
    while (*(query += strspn(query, "&"))) {
        size_t length = strcspn(query, "&"), name_length = strcspn(query, "&=");
        size_t value_start = SD_MIN(name_length + 1, length);
        SD_SCOPED char *name = decoded(query, name_length, true);
        SD_SCOPED char *value = decoded(query + value_start, length - value_start, true);
        sd_settings_add(parameters, name, value);
        query += length;
    }
}

void sd_url_add(sd_buffer *url, const char *name, const char *format, ...)
{
    SD_SCOPED char *value = SD_FORMATTED(format);

    sd_append_format(url, "%c%s=", strchr(sd_buffer_text(url), '?') ? '&' : '?', name);
    for (const char *c = value; *c; c++) {
        if (strchr(LETTERS DIGITS "-._~", *c))
            sd_append(url, c, 1);
        else
            sd_append_format(url, "%%%02X", (unsigned char)*c);
    }
}

static bool is_loopback_name(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_aton(host, &v4))
        return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET || v4.s_addr == INADDR_ANY;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6) || IN6_IS_ADDR_UNSPECIFIED(&v6) ||
               (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == IN_LOOPBACKNET);
    const char *dot = strrchr(host, '.');
    return !strcmp(dot ? dot + 1 : host, "localhost");
}

bool sd_url_is_loopback(const char *text)
{
    SD_SCOPED_BY(sd_url_free) struct sd_url url = {0};
    if (!sd_url_split(text, &url))
        return false;
    bool bracketed = *url.host == '[';
    char *host = url.host + bracketed;
    size_t length = strcspn(host, bracketed ? "]" : ":");
    host[length - (length && host[length - 1] == '.')] = '\0';
    return is_loopback_name(host);
}

/* Whether one of `names` is the name, or its last word, as "signature" is of X-Amz-Signature. */
static bool ends_in_one_of(const char *name, const char *const *names)
{
    const char *word = name + strlen(name);
    while (word > name && isalpha((unsigned char)word[-1]))
        word--;
    while (*names && strcasecmp(*names, word) != 0)
        names++;
    return *names;
}

static bool is_secret_name(const char *name)
{
    return sd_is_secret_key(name) || ends_in_one_of(name, secret_names);
}

static bool looks_like_key(const char *value)
{
    size_t length = strspn(value, LETTERS DIGITS "+/ _-");
    return length >= SHORTEST_UNNAMED_KEY && !value[length + strspn(value + length, "=")] &&
           strpbrk(value, LETTERS) && strpbrk(value, DIGITS);
}

static bool is_secret(const char *name, const char *value)
{
    SD_SCOPED sd_secrets secrets = {0};
    sd_find_secrets(sd_chars_of(value), SD_CLEAR_SECRETS, &secrets);
    return secrets.count || (*value && is_secret_name(name)) ||
           (looks_like_key(value) && !ends_in_one_of(name, id_names));
}

/* A pair without "=" is all value. */
static void append_shown_pair(sd_buffer *out, const char *pair, size_t length)
{
    const char *equals = memchr(pair, '=', length);
    size_t start = equals ? (size_t)(equals - pair) + 1 : 0;
    SD_SCOPED char *name = decoded(pair, start - (start > 0), true);
    SD_SCOPED char *value = decoded(pair + start, length - start, true);
    sd_append(out, pair, start);
    if (is_secret(name, value))
        sd_append_text(out, HIDDEN);
    else if (!strcmp(value, HIDDEN)) /* the same word, spelled so that it is not taken for ours */
        sd_append_text(out, "%68idden");
    else
        sd_append(out, pair + start, length - start);
}

char *sd_url_shown(const char *text)
{
    SD_SCOPED_BY(sd_url_free) struct sd_url url = {0};
    if (!sd_url_split(text, &url))
        return sd_strdup(text);
    sd_buffer out = {0};
    sd_append_format(&out, "%s://%s%s", url.scheme, url.host, url.path);
    const char *separator = "?";
    for (const char *pair = url.query; *(pair += strspn(pair, "&")); separator = "&") {
        size_t length = strcspn(pair, "&");
        sd_append_text(&out, separator);
        append_shown_pair(&out, pair, length);
        pair += length;
    }
    return sd_buffer_text(&out);
}

char *sd_url_hidden_parameter(const char *text, bool any)
{
    SD_SCOPED_BY(sd_url_free) struct sd_url url = {0};
    if (!sd_url_split(text, &url))
        return NULL;
    for (char *rest = url.query, *pair; (pair = strsep(&rest, "&"));) {
        char *equals = strchr(pair, '=');
        if (strcmp(equals ? equals + 1 : pair, HIDDEN) != 0)
            continue;
        pair[equals ? equals - pair : 0] = '\0';
        if (any || is_secret_name(pair))
            return sd_strdup(equals ? pair : "key");
    }
    return NULL;
}
