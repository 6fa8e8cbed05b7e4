#include "remote/servers/chooser.h"
#include "core/base/buffer.h"
#include <string.h>

#define MAX_LIST_BYTES 450

static int by_text(const void *a, const void *b, void *context)
{
    (void)context;
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Fails with this cause, followed by as many of the services as fit. */
static bool fail_with_services(struct sd_error *err, const sd_texts *services, const char *cause)
{
    SD_SCOPED sd_buffer text = {0};
    sd_append_text(&text, cause);
    size_t listed = 0;
    for (; listed < services->count && text.count < MAX_LIST_BYTES; listed++)
        sd_append_format(&text, "%s %.80s", listed ? "," : ":", services->at[listed]);
    if (listed < services->count)
        sd_append_format(&text, " and %zu more", services->count - listed);
    return sd_fail(err, "%s", sd_buffer_text(&text));
}

bool sd_settle_service(struct sd_trace_search *search, sd_texts *services, struct sd_error *err)
{
    if (services->count == 1)
        return (search->service = sd_intern_text(services->at[0]));
    if (!services->count)
        return sd_fail(err, "the server knows no service");
    SD_SORT(*services, by_text, NULL);
    fail_with_services(err, services, "choose a service with --service");
    SD_SCOPED sd_buffer lines = {0};
    SD_EACH (service, *services)
        sd_append_format(&lines, "%s%s", lines.count ? "\n" : "", *service);
    err->services = sd_lasting("%s", sd_buffer_text(&lines));
    return false;
}

bool sd_fail_empty_search(const struct sd_trace_search *search, const sd_texts *services,
                          struct sd_error *err)
{
    const char *service = sd_text(search->service);
    if (services->count && !SD_FIND(known, *services, strcasecmp(*known, service) == 0))
        return fail_with_services(
            err, services, sd_lasting("there is no service '%.80s'; the server has", service));
    bool narrowed = search->operation || search->attributes.count || search->min_duration_ns ||
                    search->max_duration_ns;
    return sd_fail(err, "no request of %s%s began from %s; try --since, or a longer --window",
                   service, narrowed ? " that fits the search" : "",
                   sd_window_text(sd_search_extent(search)).text);
}
