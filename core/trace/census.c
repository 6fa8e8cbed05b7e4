#include "core/trace/census.h"

static int by_text(const void *a, const void *b, void *context)
{
    (void)context;
    return sd_str_order(*(const sd_str *)a, *(const sd_str *)b);
}

struct sd_census sd_take_census(const struct sd_spans *spans)
{
    struct sd_census census = {0};
    struct sd_map seen = {0};
    for (uint32_t row = 0; row < spans->count; row++) {
        sd_str service = sd_span_service(spans, row);
        int32_t pid = service ? 0 : sd_span_resource(spans, row)->pid;
        uint32_t *slot = sd_map_slot(&seen, service, (uint32_t)pid);
        census.service_count += *slot == SD_NONE && (service || pid);
        if (*slot == SD_NONE && service)
            SD_PUSH(census.services, service);
        *slot = 0;
        census.unfinished += (spans->flags[row] & SD_SPAN_UNFINISHED) != 0;
        census.errors += (spans->flags[row] & SD_SPAN_ERROR) != 0;
        census.start_ns = row ? SD_MIN(census.start_ns, spans->start_ns[row]) : spans->start_ns[0];
        census.end_ns =
            row ? SD_MAX(census.end_ns, sd_span_end(spans, row)) : sd_span_end(spans, 0);
    }
    sd_map_free(&seen);
    SD_SORT(census.services, by_text, NULL);
    return census;
}
