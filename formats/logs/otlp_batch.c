#include "formats/logs/otlp_batch.h"

/* Severities run from 1 to 24, four to a level. */
#define SEVERITIES_A_LEVEL 4

static void replace(sd_buffer *text, struct sd_chars value)
{
    text->count = 0;
    sd_append_chars(text, value);
}

void sd_otlp_resource_attribute(struct sd_otlp_batch *batch, struct sd_chars key,
                                struct sd_chars value)
{
    if (SD_IS(key, "service.name"))
        replace(&batch->service, value);
    else if (SD_IS(key, "host.name"))
        replace(&batch->host, value);
}

void sd_otlp_record_attribute(struct sd_otlp_batch *batch, struct sd_chars key,
                              struct sd_chars value)
{
    struct sd_otlp_record *record = &batch->record;
    if (SD_IS(key, "exception.message"))
        replace(&record->error, value);
    else if (SD_IS(key, "exception.stacktrace"))
        replace(&record->stack, value);
    else
        sd_append_format(&record->others, "%s%.*s=%.*s", record->others.count ? " " : "",
                         SD_SHOWN(key), (int)SD_MIN(value.length, 4096U), value.at);
}

static void append_part(sd_buffer *out, size_t start, const char *separator, sd_buffer *part)
{
    while (part->count && (uint8_t)SD_LAST(*part) <= ' ')
        part->count--;
    if (part->count && out->count > start)
        sd_append_text(out, separator);
    sd_append_chars(out, sd_chars_in(part));
}

static void clear_record(struct sd_otlp_record *record)
{
    SD_FREE(record->body);
    SD_FREE(record->event);
    SD_FREE(record->others);
    SD_FREE(record->error);
    SD_FREE(record->stack);
    *record = (struct sd_otlp_record){0};
}

void sd_otlp_end_record(struct sd_otlp_batch *batch)
{
    struct sd_otlp_record *record = &batch->record;
    struct sd_log_entry entry = sd_log_entry_at(record->line);
    int64_t time_ns = record->time_ns ? record->time_ns : record->observed_ns;
    size_t start = batch->messages.count;
    entry.time_ns = time_ns > 0 && time_ns <= SD_MAX_TIME ? time_ns : SD_NO_TIME;
    entry.trace = record->trace;
    entry.span_id = record->span_id;
    entry.level = record->level;
    if (record->severity > 0)
        entry.level =
            (enum sd_level)SD_MIN((record->severity - 1) / SEVERITIES_A_LEVEL + 1, SD_LEVEL_FATAL);
    append_part(&batch->messages, start, "", &record->event);
    append_part(&batch->messages, start, " ", record->body.count ? &record->body : &record->others);
    append_part(&batch->messages, start, ": ", &record->error);
    if (record->body.count)
        append_part(&batch->messages, start, "\n", &record->others);
    append_part(&batch->messages, start, "\n", &record->stack);
    entry.message.length = batch->messages.count - start;
    SD_PUSH(batch->held, entry);
    batch->kept++;
    clear_record(record);
}

void sd_otlp_end_resource(struct sd_otlp_batch *batch)
{
    const char *message = sd_buffer_text(&batch->messages);
    if (batch->held.count && !batch->logs)
        batch->logs = sd_log_sink(batch->load, sd_source_name(batch->source));
    SD_EACH (entry, batch->held) {
        entry->message.at = message;
        entry->service = sd_chars_in(&batch->service);
        entry->host = sd_chars_in(&batch->host);
        sd_logs_add(batch->logs, entry);
        message += entry->message.length;
    }
    batch->held.count = batch->messages.count = batch->service.count = batch->host.count = 0;
}

void sd_otlp_batch_free(struct sd_otlp_batch *batch)
{
    clear_record(&batch->record);
    SD_FREE(batch->service);
    SD_FREE(batch->host);
    SD_FREE(batch->messages);
    SD_FREE(batch->held);
}
