#include "formats/otlp/envelope.h"

enum level { BATCHES, SCOPES, RECORDS };

/* As the specification, protobuf's own names and earlier versions spell them. */
static const char *const list_keys[][3][5] = {
    [SD_OTLP_TRACES] = {{"resourceSpans", "resource_spans", "batches"},
                        {"scopeSpans", "scope_spans", "instrumentationLibrarySpans",
                         "instrumentation_library_spans"},
                        {"spans"}},
    [SD_OTLP_LOGS] = {{"resourceLogs", "resource_logs"},
                      {"scopeLogs", "scope_logs", "instrumentationLibraryLogs",
                       "instrumentation_library_logs"},
                      {"logRecords", "log_records", "logs"}},
};

static bool is_list(struct sd_chars key, enum sd_otlp_signal signal, enum level level)
{
    const char *const *known = list_keys[signal][level];
    while (*known && !sd_chars_equal(key, sd_chars_of(*known)))
        known++;
    return *known;
}

static void pull_scope(struct sd_json_in *json, const struct sd_otlp_json_reader *reader,
                       void *context)
{
    for (struct sd_chars key; sd_pull_member(json, &key);)
        if (is_list(key, reader->signal, RECORDS))
            SD_EACH_OBJECT (json)
                reader->record(context);
        else if (reader->scope && (SD_IS(key, "scope") || SD_STARTS(key, "instrumentation")))
            reader->scope(context);
        else
            sd_pull_skip(json);
    if (reader->end.scope)
        reader->end.scope(context);
}

void sd_otlp_pull_members(struct sd_json_in *json, const struct sd_otlp_json_reader *reader,
                          void *context)
{
    for (struct sd_chars key; sd_pull_member(json, &key);)
        if (SD_IS(key, "resource"))
            reader->resource(context);
        else if (is_list(key, reader->signal, SCOPES))
            SD_EACH_OBJECT (json)
                pull_scope(json, reader, context);
        else if (is_list(key, reader->signal, BATCHES))
            reader->batches(context);
        else if (reader->other)
            reader->other(context, key);
        else
            sd_pull_skip(json);
    reader->end.batch(context);
}
