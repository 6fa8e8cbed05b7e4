/* OpenTelemetry's LTTng exporter: each event holds one ResourceSpans in protobuf. It is written on
 * export, so the event's own time and thread say nothing of the spans. */
#include "core/base/text.h"
#include "formats/ctf/listener.h"
#include "formats/spans/otlp.h"

static const struct sd_ctf_subscription subscriptions[] = {
    {"opentelemetry:resource_spans", .fields = {"resource_spans"}},
    {.event = NULL},
};

struct exports {
    uint64_t broken, incomplete;
    struct sd_error first_fault;
};

static void receive(void *state, const struct sd_ctf_event *event)
{
    struct exports *exports = state;
    struct sd_ctf_value message = event->fields[0];
    struct sd_error err = {0};
    if (message.bytes &&
        !sd_otlp_add_resource_spans(&event->load->incident->spans, event->load->wanted,
                                    (struct sd_chars){message.bytes, (size_t)message.number},
                                    &exports->incomplete, &err) &&
        !exports->broken++)
        exports->first_fault = err;
}

static void end(void *state, struct sd_load *load, int64_t end_ns)
{
    struct exports *exports = state;
    sd_notes *warnings = &load->incident->warnings;
    (void)end_ns;
    if (exports->broken)
        sd_note(warnings, "%s opentelemetry:resource_spans event%s cannot be read whole: %s",
                sd_count(exports->broken).text, sd_plural(exports->broken),
                exports->first_fault.cause);
    if (exports->incomplete)
        sd_note(warnings, "%s span%s in opentelemetry:resource_spans events had no id or no start",
                sd_count(exports->incomplete).text, sd_plural(exports->incomplete));
}

const struct sd_ctf_listener sd_ctf_opentelemetry_listener = {
    .yields = SD_SPANS,
    .subscriptions = subscriptions,
    .state_size = sizeof(struct exports),
    .receive = receive,
    .end = end,
};
