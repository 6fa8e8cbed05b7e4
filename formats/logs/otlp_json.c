/* OTLP logs as JSON, as the Collector's file exporter writes them, perhaps among spans. */
#include "formats/logs/levels.h"
#include "formats/logs/otlp_batch.h"
#include "formats/otlp/envelope.h"
#include "formats/spans/ids.h"
#include "formats/spans/json_file.h"

#define IS_EITHER(key, camel, snake) (SD_IS(key, camel) || SD_IS(key, snake))

struct parser {
    struct sd_json_in json;
    struct sd_otlp_batch batch;
    sd_buffer key, value;
};

static void read_attributes(struct parser *in, sd_otlp_attribute_taker *take)
{
    SD_EACH_OBJECT (&in->json) {
        in->key.count = in->value.count = 0;
        for (struct sd_chars key; sd_pull_member(&in->json, &key);)
            if (SD_IS(key, "key"))
                sd_append_chars(&in->key, sd_pull_text(&in->json));
            else if (SD_IS(key, "value"))
                sd_pull_any_value(&in->json, &in->value);
            else
                sd_pull_skip(&in->json);
        take(&in->batch, sd_chars_in(&in->key), sd_chars_in(&in->value));
    }
}

/* A number, a level's word, or the enumeration's name: SEVERITY_NUMBER_WARN2. */
static void read_severity(struct sd_otlp_record *record, struct sd_chars text, bool numbered)
{
    if (numbered && sd_parse_decimal(text.at, text.length, 0, &record->severity))
        return;
    if (SD_STARTS(text, "SEVERITY_NUMBER_"))
        text = sd_chars_from(text, strlen("SEVERITY_NUMBER_"));
    text.length -= text.length > 0 && text.at[text.length - 1] <= '4';
    if (!record->level)
        record->level = sd_level_of_word(text);
}

static void read_record(void *context)
{
    struct parser *in = context;
    struct sd_json_in *json = &in->json;
    struct sd_otlp_record *record = &in->batch.record;
    record->line = json->line;
    for (struct sd_chars key; sd_pull_member(json, &key);)
        if (IS_EITHER(key, "timeUnixNano", "time_unix_nano"))
            sd_pull_time(json, 0, &record->time_ns);
        else if (IS_EITHER(key, "observedTimeUnixNano", "observed_time_unix_nano"))
            sd_pull_time(json, 0, &record->observed_ns);
        else if (IS_EITHER(key, "severityNumber", "severity_number"))
            read_severity(record, sd_pull_text(json), true);
        else if (IS_EITHER(key, "severityText", "severity_text"))
            read_severity(record, sd_pull_text(json), false);
        else if (IS_EITHER(key, "traceId", "trace_id"))
            record->trace = sd_parse_trace_id(sd_pull_text(json));
        else if (IS_EITHER(key, "spanId", "span_id"))
            record->span_id = sd_parse_span_id(sd_pull_text(json));
        else if (IS_EITHER(key, "eventName", "event_name"))
            sd_append_chars(&record->event, sd_pull_text(json));
        else if (SD_IS(key, "body"))
            sd_pull_any_value(json, &record->body);
        else if (SD_IS(key, "attributes"))
            read_attributes(in, sd_otlp_record_attribute);
        else
            sd_pull_skip(json);
    if (!json->failed)
        sd_otlp_end_record(&in->batch);
}

static void read_resource(void *context)
{
    struct parser *in = context;
    SD_EACH_MEMBER (key, &in->json)
        if (SD_IS(key, "attributes"))
            read_attributes(in, sd_otlp_resource_attribute);
        else
            sd_pull_skip(&in->json);
}

static void read_export(struct parser *in);

static void read_batches(void *context)
{
    struct parser *in = context;
    SD_EACH_OBJECT (&in->json)
        read_export(in);
}

static void end_batch(void *context)
{
    struct parser *in = context;
    sd_otlp_end_resource(&in->batch);
}

static void read_export(struct parser *in)
{
    static const struct sd_otlp_json_reader reader = {
        .signal = SD_OTLP_LOGS,
        .batches = read_batches,
        .resource = read_resource,
        .record = read_record,
        .end.batch = end_batch,
    };
    sd_otlp_pull_members(&in->json, &reader, in);
}

static bool read_file(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct parser in = {.batch = {.load = load, .source = source}};
    struct sd_passed_text passed = {0};
    sd_json_in_open(&in.json, source);
    while (sd_pull_document(&in.json)) {
        if (!sd_pass_text(&in.json, &passed))
            continue;
        if (sd_pull_peek(&in.json) == SD_PULL_ARRAY)
            read_batches(&in);
        else if (sd_pull_object(&in.json))
            read_export(&in);
    }
    if (in.batch.kept)
        sd_warn_of_passed_text(load, source, passed);
    if (in.json.cut && (in.batch.kept || !load->named || (load->wanted & SD_SPANS))) {
        sd_warn_of_cut_log(load, source, in.batch.kept);
        in.json.failed = false;
    }
    sd_otlp_batch_free(&in.batch);
    SD_FREE(in.key);
    SD_FREE(in.value);
    return sd_json_in_close(&in.json, err);
}

static int sniff(const struct sd_head *head)
{
    if (!sd_json_after_preamble(head))
        return SD_NO_FIT;
    if (SD_HEAD_HAS_ANY(head, "\"resourceLogs\"", "\"resource_logs\""))
        return SD_CERTAIN;
    /* Logs may come much later, but to look for them would read every large trace twice. */
    bool of_collector = SD_HEAD_HAS_ANY(head, "\"resourceSpans\"", "\"resourceMetrics\"");
    return of_collector && !head->whole ? SD_PLAUSIBLE : SD_NO_FIT;
}

const struct sd_reader sd_otlp_logs_reader = {
    .name = "otlp-logs",
    .summary = "OTLP logs as JSON",
    .yields = SD_LOGS,
    .sniff = sniff,
    .read = read_file,
};
