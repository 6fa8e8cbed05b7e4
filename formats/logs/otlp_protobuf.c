/* OTLP logs as protobuf. Field numbers are those of opentelemetry-proto's logs.proto. */
#include "formats/logs/levels.h"
#include "formats/logs/otlp_batch.h"
#include "formats/otlp/envelope.h"
#include "formats/spans/ids.h"
#include "formats/spans/otlp.h"

enum { PAIR_KEY = 1, PAIR_VALUE = 2 };
enum {
    RECORD_TIME = 1,
    RECORD_SEVERITY = 2,
    RECORD_SEVERITY_TEXT = 3,
    RECORD_BODY = 5,
    RECORD_ATTRIBUTES = 6,
    RECORD_TRACE = 9,
    RECORD_SPAN = 10,
    RECORD_OBSERVED = 11,
    RECORD_EVENT = 12,
};

static void read_pair(struct sd_otlp_batch *batch, struct sd_pb pair, sd_otlp_attribute_taker *take)
{
    struct sd_chars key = SD_CHARS("");
    SD_SCOPED sd_buffer value = {0};
    for (struct sd_pb_field field; sd_pb_next(&pair, &field);)
        if (field.number == PAIR_KEY)
            key = field.bytes;
        else if (field.number == PAIR_VALUE)
            sd_otlp_append_value(sd_pb_inner(&pair, &field), &value);
    take(batch, key, sd_chars_in(&value));
}

static void read_record(void *context, struct sd_pb message)
{
    struct sd_otlp_batch *batch = context;
    struct sd_otlp_record *record = &batch->record;
    record->line = batch->kept + 1;
    for (struct sd_pb_field field; sd_pb_next(&message, &field);)
        if (field.number == RECORD_TIME)
            record->time_ns = (int64_t)field.value;
        else if (field.number == RECORD_OBSERVED)
            record->observed_ns = (int64_t)field.value;
        else if (field.number == RECORD_SEVERITY)
            record->severity = (int64_t)field.value;
        else if (field.number == RECORD_SEVERITY_TEXT)
            record->level = sd_level_of_word(field.bytes);
        else if (field.number == RECORD_TRACE)
            record->trace = sd_id_from_bytes(field.bytes);
        else if (field.number == RECORD_SPAN)
            record->span_id = sd_id_from_bytes(field.bytes).low;
        else if (field.number == RECORD_EVENT)
            sd_append_chars(&record->event, field.bytes);
        else if (field.number == RECORD_BODY)
            sd_otlp_append_value(sd_pb_inner(&message, &field), &record->body);
        else if (field.number == RECORD_ATTRIBUTES)
            read_pair(batch, sd_pb_inner(&message, &field), sd_otlp_record_attribute);
    if (!message.fault->cause)
        sd_otlp_end_record(batch);
}

static void read_resource_attribute(void *batch, struct sd_pb pair)
{
    read_pair(batch, pair, sd_otlp_resource_attribute);
}

static void end_batch(void *batch)
{
    sd_otlp_end_resource(batch);
}

static bool read_file(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    static const struct sd_otlp_protobuf_reader reader = {
        .signal = SD_OTLP_LOGS,
        .resource_attribute = read_resource_attribute,
        .record = read_record,
        .end.batch = end_batch,
    };
    SD_SCOPED_BY(sd_otlp_batch_free) struct sd_otlp_batch batch = {.load = load, .source = source};
    uint64_t cut_at;
    bool done = sd_otlp_read_file(&reader, &batch, source, &cut_at, err);
    if (done && cut_at)
        sd_warn_of_cut_log(load, source, batch.kept);
    return done;
}

static int sniff(const struct sd_head *head)
{
    struct sd_chars bytes = {head->bytes, head->length};
    return sd_otlp_is_protobuf(bytes, SD_OTLP_LOGS) ? SD_LIKELY : SD_NO_FIT;
}

const struct sd_reader sd_otlp_logs_protobuf_reader = {
    .name = "otlp-logs-protobuf",
    .summary = "OTLP logs as protobuf",
    .yields = SD_LOGS,
    .sniff = sniff,
    .read = read_file,
};
