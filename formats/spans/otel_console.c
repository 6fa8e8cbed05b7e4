/* What the console exporters of OpenTelemetry's Go and Python SDKs print: an object for each span.
 * The program's own output, and the SDK's metrics and logs, may come between them. */
#include "formats/spans/json_file.h"

#define NANOSECONDS 0

static void read_object(struct sd_span_json *in)
{
    struct sd_json_in *json = &in->json;
    struct sd_draft *draft = &in->draft;
    struct sd_trace_id parent_trace;
    struct sd_chars key;
    while (sd_pull_member(json, &key)) {
        /* Other records have such keys too, with other content; both SDKs print the context early.
         */
        bool is_span = draft->given & SD_GIVEN_ID;
        if (SD_IS(key, "context") || SD_IS(key, "SpanContext")) {
            sd_pull_context(json, &draft->span.trace, &draft->span.id);
            draft->given |= draft->span.id ? SD_GIVEN_ID : 0;
        } else if (SD_IS(key, "name") || SD_IS(key, "Name")) {
            sd_pull_name(in);
        } else if (SD_IS(key, "parent_id")) {
            sd_pull_parent_id(in);
        } else if (SD_IS(key, "Parent")) {
            sd_pull_context(json, &parent_trace, &draft->span.parent_id);
        } else if (SD_IS(key, "kind") || SD_IS(key, "SpanKind")) {
            sd_draft_kind(draft, sd_pull_text(json));
        } else if ((is_span && SD_IS(key, "start_time")) || SD_IS(key, "StartTime")) {
            sd_pull_start(in, NANOSECONDS);
        } else if ((is_span && SD_IS(key, "end_time")) || SD_IS(key, "EndTime")) {
            sd_pull_end(in, NANOSECONDS);
        } else if (SD_IS(key, "attributes") || SD_IS(key, "Attributes")) {
            sd_pull_attributes(in, SD_OF_SPAN);
        } else if (SD_IS(key, "events") || SD_IS(key, "Events") || SD_IS(key, "MessageEvents")) {
            sd_pull_events(in, NANOSECONDS);
        } else if (SD_IS(key, "links") || SD_IS(key, "Links")) {
            sd_pull_links(in);
        } else if (SD_IS(key, "status") || SD_IS(key, "Status") || SD_IS(key, "StatusCode")) {
            sd_pull_status(in);
        } else if (SD_IS(key, "resource") || SD_IS(key, "Resource")) {
            draft->span.resource = sd_pull_shared_resource(in);
        } else {
            sd_pull_other(in, key);
        }
    }
    if (draft->given & SD_GIVEN_ID && draft->given & SD_GIVEN_NAME)
        sd_span_json_add(in);
    else
        sd_draft_discard(draft);
}

static int sniff(const struct sd_head *head)
{
    bool go = sd_head_has_key(head, "\"SpanContext\"") && sd_head_has_key(head, "\"StartTime\"");
    bool python = !go && sd_head_has_key(head, "\"context\"") &&
                  sd_head_has_key(head, "\"span_id\"") && sd_head_has_key(head, "\"start_time\"");
    return go || python ? SD_CERTAIN : SD_NO_FIT;
}

static bool read_file(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    static const struct sd_span_json_format format = {.read_object = read_object};
    return sd_span_json_read(&format, load, source, err);
}

const struct sd_reader sd_otel_console_reader = {
    .name = "otel-console",
    .summary = "the console exporters of OpenTelemetry's Go and Python SDKs",
    .yields = SD_SPANS | SD_ATTRIBUTES,
    .standalone = true,
    .sniff = sniff,
    .read = read_file,
};
