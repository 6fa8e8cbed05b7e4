/* Log records as JSON that is not one to a line: a list, as cloud consoles export it, or indented
 * objects, as `journalctl -o json-pretty` prints them. */
#include "formats/logs/fields.h"
#include "formats/logs/sink.h"
#include "formats/spans/json_file.h"

struct records {
    struct sd_json_in json;
    struct sd_log_fields fields;
    uint64_t line; /* at which the record began */
    struct sd_passed_text passed;
    bool in_list;
};

static bool next_record(struct records *in)
{
    for (;;) {
        in->in_list = in->in_list && sd_pull_element(&in->json);
        if (!in->in_list && !sd_pull_document(&in->json))
            return false;
        if (!in->in_list && !sd_pass_text(&in->json, &in->passed))
            continue;
        if (!in->in_list && sd_pull_peek(&in->json) == SD_PULL_ARRAY) {
            in->in_list = sd_pull_array(&in->json);
        } else if (sd_pull_object(&in->json)) {
            in->line = in->json.line;
            sd_fields_clear(&in->fields);
            sd_fields_pull(&in->fields, &in->json);
            return !in->json.failed;
        }
    }
}

static int sniff(const struct sd_head *head)
{
    struct records in = {0};
    const char *start = sd_json_after_preamble(head);
    if (!start)
        return SD_NO_FIT;
    sd_json_in_open_memory(&in.json, start, head->length - (size_t)(start - head->bytes));
    const uint8_t *has = in.fields.rank;
    bool fits = next_record(&in) && (in.in_list || in.json.line > in.line) &&
                has[SD_FIELD_MESSAGE] && (has[SD_FIELD_TIME] || has[SD_FIELD_LEVEL]);
    sd_json_in_close(&in.json, SD_UNREPORTED);
    sd_fields_free(&in.fields);
    return fits ? SD_PLAUSIBLE - 5 : SD_NO_FIT;
}

static bool read_file(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct sd_times times = sd_log_times_of(load, source);
    struct records in = {0};
    struct sd_logs *logs = sd_log_sink(load, sd_source_name(source));
    sd_json_in_open(&in.json, source);
    while (next_record(&in)) {
        struct sd_log_entry entry = sd_log_entry_at(in.line);
        sd_fields_to_entry(&in.fields, &times, &entry);
        sd_logs_add(logs, &entry);
    }
    sd_warn_of_passed_text(load, source, in.passed);
    sd_times_report(&times, load);
    sd_fields_free(&in.fields);
    if (in.json.cut) {
        sd_warn_of_cut_log(load, source, SD_LAST(logs->files).records);
        in.json.failed = false;
    }
    return sd_json_in_close(&in.json, err);
}

const struct sd_reader sd_log_json_list_reader = {
    .name = "log-json-list",
    .summary = "logs as a JSON list, or as indented objects",
    .yields = SD_LOGS,
    .sniff = sniff,
    .read = read_file,
};
