#include "core/compare/filter.h"
#include "core/base/date.h"
#include "core/base/pattern.h"
#include "core/base/secrets.h"
#include "core/base/timestamp.h"
#include "core/trace/conventions.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

enum term_kind { BY_NAME, BY_SERVICE, BY_ERROR, BY_ATTRIBUTE, AFTER, BEFORE };

struct term {
    enum term_kind kind;
    bool negated, may_be_id, of_host, has_forms;
    sd_str key, value;
    sd_str service; /* whose spans must have the attribute, or 0 */
    int64_t time_ns;
    struct sd_pattern *pattern;
    struct sd_map verdicts; /* of the pattern, by the strings it was tried on */
};

struct sd_filter {
    const struct sd_spans *spans;
    SD_VEC(struct term) terms;
};

bool sd_parse_span_moment(const char *text, const struct sd_spans *spans, int64_t *ns)
{
    int64_t now = sd_realtime_ns();
    struct sd_date date;
    /* The time of day nearest to the recording, so that one just past its end still works. */
    if (spans->count && *text && sd_scan_date(text, strlen(text), &date) && date.day < 0) {
        int64_t start = spans->start_ns[0], end = spans->recording_end_ns;
        now = SD_MAX(start / 2 + end / 2 + SD_DAY / 2, end);
    }
    return sd_parse_moment(text, now, ns);
}

static bool names_host(sd_str key)
{
    return !strcmp(sd_text(key), "host") || !strcmp(sd_text(key), "host.name");
}

sd_str sd_request_attribute(const struct sd_spans *spans, uint32_t request, sd_str key)
{
    uint32_t root = spans->requests.at[request].root;
    sd_str value = 0;
    for (uint32_t row = root; !value && row < spans->subtree_end[root]; row++)
        value = sd_span_attribute(spans, row, key);
    bool host = !value && names_host(key);
    for (uint32_t row = root; host && !value && row < spans->subtree_end[root]; row++)
        value = sd_span_resource(spans, row)->host;
    if (!value && (!strcmp(sd_text(key), "service") || !strcmp(sd_text(key), "service.name")))
        value = sd_span_service(spans, root);
    return value;
}

/* Returns the rest of `text`, after the next term. */
static const char *next_term(const char *text, sd_buffer *term)
{
    bool quoted = false;
    for (term->count = 0; *text && (quoted || *text != ' '); text++) {
        if (*text == '\\' && text[1] == '"')
            sd_append(term, ++text, 1);
        else if (*text == '"')
            quoted = !quoted;
        else
            sd_append(term, text, 1);
    }
    return text + strspn(text, " ");
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static size_t key_letters(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("._-/", text[length])))
        length++;
    return length;
}

static size_t key_length(const char *text)
{
    size_t length = key_letters(text);
    return text[length] == '=' || text[length] == '~' ? length : 0;
}

bool sd_filter_can_name(const char *key)
{
    return *key && !key[key_letters(key)];
}

/* Takes "SERVICE:" off the front of "SERVICE:KEY=VALUE", if the spans have such a service. */
static sd_str take_service(const char **text, const struct sd_spans *spans)
{
    SD_EACH (resource, spans->resources) {
        const char *rest =
            resource->service ? after_prefix(*text, sd_text(resource->service)) : NULL;
        if (rest && *rest == ':' && key_length(rest + 1)) {
            *text = rest + 1;
            return resource->service;
        }
    }
    return 0;
}

static bool parse_term(const char *text, const struct sd_spans *spans, struct term *term,
                       struct sd_error *err)
{
    const char *rest;
    term->negated = *text == '!' && text[1];
    text += term->negated;
    sd_str service = take_service(&text, spans);
    size_t key = key_length(text);
    if (!strcmp(text, "error")) {
        term->kind = BY_ERROR;
    } else if ((rest = after_prefix(text, "service:")) || (rest = after_prefix(text, "service="))) {
        *term = (struct term){BY_SERVICE, term->negated, .value = sd_intern_text(rest)};
    } else if ((rest = after_prefix(text, "after:")) || (rest = after_prefix(text, "before:"))) {
        term->kind = *text == 'a' ? AFTER : BEFORE;
        return sd_parse_span_moment(rest, spans, &term->time_ns) ||
               sd_fail(err, "filter: '%s' is no time, such as 14:05:30 or -2h", rest);
    } else if (key) {
        *term = (struct term){BY_ATTRIBUTE, term->negated, .key = sd_intern(text, key),
                              .value = sd_intern_text(text + key + 1)};
        term->service = service;
        term->of_host = names_host(term->key);
        term->has_forms = sd_key_has_forms(term->key);
        return text[key] == '=' || (term->pattern = sd_pattern_new(text + key + 1, true, err));
    } else {
        term->may_be_id = strlen(text) >= 6 && strpbrk(text, "0123456789");
        return (term->pattern = sd_pattern_new(text, true, err));
    }
    return true;
}

struct sd_filter *sd_filter_new(const char *text, const struct sd_spans *spans,
                                struct sd_error *err)
{
    struct sd_filter *filter = SD_NEW(struct sd_filter, 1);
    filter->spans = spans;
    SD_SCOPED sd_buffer word = {0};
    bool ok = true;
    for (text += strspn(text, " "); ok && *text;) {
        text = next_term(text, &word);
        SD_PUSH(filter->terms, (struct term){0});
        ok = parse_term(sd_buffer_text(&word), spans, &SD_LAST(filter->terms), err);
    }
    if (ok)
        return filter;
    sd_filter_free(filter);
    return NULL;
}

static bool pattern_finds(struct term *term, sd_str service, sd_str text)
{
    uint32_t *verdict = sd_map_slot(&term->verdicts, service, text);
    if (*verdict == SD_NONE) {
        SD_SCOPED char *both = sd_format("%s %s", sd_text(service), sd_text(text));
        *verdict = sd_pattern_matches(term->pattern, sd_text(text)) ||
                   (service && sd_pattern_matches(term->pattern, both));
    }
    return *verdict;
}

static bool has_form(struct term *term, sd_str value)
{
    uint32_t *verdict = sd_map_slot(&term->verdicts, 0, value);
    if (*verdict == SD_NONE)
        *verdict = term->value && sd_value_form(term->key, value) == term->value;
    return *verdict;
}

static bool span_fits(struct term *term, const struct sd_spans *spans, uint32_t row)
{
    if (term->kind == BY_SERVICE)
        return sd_span_service(spans, row) == term->value;
    if (term->kind == BY_NAME)
        return pattern_finds(term, sd_span_service(spans, row), spans->name[row]);
    if (term->service && sd_span_service(spans, row) != term->service)
        return false;
    sd_str shown = sd_span_attribute(spans, row, term->key), value = sd_exact_value(shown);
    if (shown && term->has_forms && !term->pattern && has_form(term, shown))
        return true;
    value = !value && term->of_host ? sd_span_resource(spans, row)->host : value;
    return value && (term->pattern ? pattern_finds(term, 0, value) : value == term->value);
}

static bool request_fits(struct term *term, const struct sd_spans *spans, uint32_t request)
{
    uint32_t root = spans->requests.at[request].root;
    if (term->kind == BY_ERROR)
        return spans->requests.at[request].flags & SD_SPAN_ERROR;
    if (term->kind == AFTER || term->kind == BEFORE)
        return (spans->start_ns[root] >= term->time_ns) == (term->kind == AFTER);
    for (uint32_t row = root; row < spans->subtree_end[root]; row++)
        if (span_fits(term, spans, row))
            return true;
    return term->may_be_id &&
           sd_pattern_matches(term->pattern, sd_span_trace_text(spans, root).text);
}

bool sd_filter_keeps(struct sd_filter *filter, uint32_t request)
{
    return !SD_FIND(term, filter->terms,
                    request_fits(term, filter->spans, request) == term->negated);
}

void sd_filter_free(struct sd_filter *filter)
{
    if (!filter)
        return;
    SD_EACH (term, filter->terms) {
        sd_pattern_free(term->pattern);
        sd_map_free(&term->verdicts);
    }
    SD_FREE(filter->terms);
    free(filter);
}

bool sd_filter_roots(const char *text, const struct sd_spans *spans, sd_rows *roots,
                     struct sd_error *err)
{
    struct sd_filter *filter = text ? sd_filter_new(text, spans, err) : NULL;
    if (text && !filter)
        return false;
    for (uint32_t request = 0; request < spans->requests.count; request++)
        if (!filter || sd_filter_keeps(filter, request))
            SD_PUSH(*roots, spans->requests.at[request].root);
    sd_filter_free(filter);
    return true;
}
