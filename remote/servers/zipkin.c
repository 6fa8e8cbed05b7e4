/* Zipkin's API v2. */
#include "core/base/timestamp.h"
#include "remote/servers/api.h"
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static bool services(struct sd_trace_server *server, sd_texts *names, struct sd_error *err)
{
    return sd_server_names(server, "/api/v2/services", NULL, names, err);
}

/* Zipkin keeps names in lower case. */
static void add_name(sd_buffer *url, const char *parameter, sd_str name)
{
    SD_SCOPED char *text = sd_strdup(sd_text(name));
    for (char *c = text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (*text)
        sd_url_add(url, parameter, "%s", text);
}

static void add_attributes(sd_buffer *url, const struct sd_trace_search *search)
{
    SD_SCOPED sd_buffer terms = {0};
    for (size_t i = 0; i < search->attributes.count; i++) {
        struct sd_attribute attribute = search->attributes.at[i];
        sd_append_format(&terms, "%s%s", i ? " and " : "", sd_text(attribute.key));
        if (!sd_is_error_attribute(attribute)) /* that tag holds the message */
            sd_append_format(&terms, "=%s", sd_text(attribute.value));
    }
    if (terms.count)
        sd_url_add(url, "annotationQuery", "%s", sd_buffer_text(&terms));
}

static void search_url(const struct sd_trace_search *search, struct sd_window slice, size_t limit,
                       sd_buffer *url)
{
    sd_append_text(url, "/api/v2/traces");
    add_name(url, "serviceName", search->service);
    add_name(url, "spanName", search->operation);
    add_attributes(url, search);
    if (search->min_duration_ns || search->max_duration_ns) /* a maximum needs a minimum */
        sd_url_add(url, "minDuration", "%" PRId64, SD_MAX(search->min_duration_ns / SD_US, 1));
    if (search->max_duration_ns)
        sd_url_add(url, "maxDuration", "%" PRId64, SD_MAX(search->max_duration_ns / SD_US, 1));
    sd_url_add(url, "endTs", "%" PRId64, slice.to_ns / SD_MS);
    sd_url_add(url, "lookback", "%" PRId64, (slice.to_ns - slice.from_ns) / SD_MS);
    sd_url_add(url, "limit", "%zu", limit);
}

static void trace_url(struct sd_trace_id id, sd_buffer *url)
{
    sd_append_format(url, "/api/v2/trace/%s", sd_trace_id_text(id).text);
}

/* Its query has no way to escape what separates terms. */
static bool check_search(struct sd_trace_server *server, struct sd_api *api, struct sd_error *err)
{
    (void)api;
    SD_EACH (attribute, server->search.attributes)
        if (strstr(sd_text(attribute->key), " and ") || strstr(sd_text(attribute->value), " and "))
            return sd_fail(err, "Zipkin cannot search for an attribute that holds \" and \"");
    return true;
}

const struct sd_api sd_zipkin_api = {
    .name = "zipkin",
    .resolution_ns = SD_MS,
    .negotiate = check_search,
    .services = services,
    .search_url = search_url,
    .trace_url = trace_url,
    .take_search = sd_take_spans,
    .take_trace = sd_take_spans,
};
