/* OTLP logs as protobuf: one message, or the Collector's file of messages that follow their
 * lengths. Field numbers are those of opentelemetry-proto's logs.proto. */
#include "formats/logs/levels.h"
#include "formats/logs/otlp_batch.h"
#include "formats/spans/ids.h"
#include "formats/spans/otlp.h"

#define MAX_FILE_BYTES ((size_t)2 << 30)
#define PREFIX_BYTES 4

enum { DATA_RESOURCE_LOGS = 1, BATCH_RESOURCE = 1, BATCH_SCOPES = 2, SCOPE_RECORDS = 2 };
enum { RESOURCE_ATTRIBUTES = 1, PAIR_KEY = 1, PAIR_VALUE = 2 };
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

typedef void attribute_taker(struct sd_otlp_batch *, struct sd_chars key, struct sd_chars value);

static void read_pair(struct sd_otlp_batch *batch, struct sd_pb pair, attribute_taker *take)
{
    struct sd_chars key = SD_CHARS("");
    sd_buffer value = {0};
    for (struct sd_pb_field field; sd_pb_next(&pair, &field);)
        if (field.number == PAIR_KEY)
            key = field.bytes;
        else if (field.number == PAIR_VALUE)
            sd_otlp_append_value(sd_pb_inner(&pair, &field), &value);
    take(batch, key, sd_chars_in(&value));
    SD_FREE(value);
}

static void read_record(struct sd_otlp_batch *batch, struct sd_pb message)
{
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

/* Like sd_pb_next, but also yields a last field that is cut, for the whole records within it. */
static bool next_or_cut(struct sd_pb *message, struct sd_pb_field *field, bool *cut)
{
    *field = (struct sd_pb_field){.bytes = SD_CHARS("")};
    if (sd_pb_next(message, field))
        return true;
    if (!message->fault->cause || !message->fault->cut || message->at == message->end)
        return false;
    *cut = true;
    *message->fault = (struct sd_pb_fault){0};
    message->at = message->end;
    return true;
}

static void read_resource_logs(struct sd_otlp_batch *batch, struct sd_pb message, bool *cut)
{
    for (struct sd_pb_field field, item; next_or_cut(&message, &field, cut);)
        for (struct sd_pb inner = sd_pb_inner(&message, &field);
             field.number <= BATCH_SCOPES && sd_pb_next(&inner, &item);)
            if (field.number == BATCH_RESOURCE && item.number == RESOURCE_ATTRIBUTES)
                read_pair(batch, sd_pb_inner(&inner, &item), sd_otlp_resource_attribute);
            else if (field.number == BATCH_SCOPES && item.number == SCOPE_RECORDS)
                read_record(batch, sd_pb_inner(&inner, &item));
    sd_otlp_end_resource(batch);
}

/* Takes the next message from a file's bytes. */
static struct sd_chars take_message(struct sd_chars *rest, bool *cut)
{
    size_t skipped = 0, length = rest->length;
    if (*rest->at != (DATA_RESOURCE_LOGS << 3 | SD_PB_BYTES))
        for (length = 0; skipped < SD_MIN(rest->length, (size_t)PREFIX_BYTES); skipped++)
            length = length << 8 | (uint8_t)rest->at[skipped];
    *cut |= length > rest->length - skipped || (skipped && skipped < PREFIX_BYTES);
    struct sd_chars message = {rest->at + skipped, SD_MIN(length, rest->length - skipped)};
    *rest = sd_chars_from(*rest, skipped + message.length);
    return message;
}

static bool read_file(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct sd_otlp_batch batch = {.load = load, .source = source};
    struct sd_pb_fault fault = {0};
    sd_buffer bytes = {0};
    bool done = sd_source_read_all(source, MAX_FILE_BYTES, &bytes, err), cut = false;
    for (struct sd_chars rest = sd_chars_in(&bytes); done && rest.length && !fault.cause;) {
        struct sd_chars piece = take_message(&rest, &cut);
        struct sd_pb message = sd_pb_over(piece.at, piece.length, &fault);
        for (struct sd_pb_field field; next_or_cut(&message, &field, &cut);)
            if (field.number == DATA_RESOURCE_LOGS)
                read_resource_logs(&batch, sd_pb_inner(&message, &field), &cut);
    }
    if (fault.cause && !fault.cut)
        done = sd_fail_byte(err, (uint64_t)(fault.at - bytes.at), "bad protobuf: %s", fault.cause);
    else if (cut || fault.cut)
        sd_warn_of_cut_log(load, source, batch.kept);
    sd_otlp_batch_free(&batch);
    SD_FREE(bytes);
    return done;
}

/* Spans and metrics have the same shape down to the record, where only a log's has such a time. */
static int sniff(const struct sd_head *head)
{
    static const uint32_t path[] = {DATA_RESOURCE_LOGS, BATCH_SCOPES, SCOPE_RECORDS};
    struct sd_chars rest = {head->bytes, head->length}, bytes;
    struct sd_pb_fault fault = {0};
    struct sd_pb_field field;
    bool cut = false;
    bytes = take_message(&rest, &cut);
    struct sd_pb message = sd_pb_over(bytes.at, bytes.length, &fault);
    for (size_t depth = 0; depth < SD_LENGTH(path);) {
        if (!next_or_cut(&message, &field, &cut) || (cut && head->whole && !head->binary))
            return SD_NO_FIT;
        if (field.number == path[depth]) {
            message = sd_pb_inner(&message, &field);
            depth++;
        }
    }
    while (sd_pb_next(&message, &field))
        if (field.type == SD_PB_FIXED64 &&
            (field.number == RECORD_TIME || field.number == RECORD_OBSERVED))
            return SD_LIKELY;
    return SD_NO_FIT;
}

const struct sd_reader sd_otlp_logs_protobuf_reader = {
    .name = "otlp-logs-protobuf",
    .summary = "OTLP logs as protobuf",
    .yields = SD_LOGS,
    .sniff = sniff,
    .read = read_file,
};
