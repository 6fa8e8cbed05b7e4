/* Spells a value of any JSON format as OTLP's AnyValue, keeping its digits as they were written. */
#include "formats/spans/original.h"
#include <errno.h>

enum { MAX_DEPTH = 16 };
enum stated_type { UNSTATED, STRING, BOOLEAN, INTEGER, REAL, BYTES };

/* From a type's name or a key: "float64", "vInt64", "doubleValue", "BOOLSLICE". */
static enum stated_type type_in(struct sd_chars word, enum stated_type otherwise)
{
    static const struct {
        const char *part;
        enum stated_type type;
    } parts[] = {{"str", STRING},  {"bool", BOOLEAN}, {"int", INTEGER}, {"float", REAL},
                 {"double", REAL}, {"binary", BYTES}, {"bytes", BYTES}};
    struct sd_label text = sd_label_of("%.*s", SD_SHOWN(word));
    for (size_t i = 0; i < SD_LENGTH(parts); i++)
        if (strcasestr(text.text, parts[i].part))
            return parts[i].type;
    return otherwise;
}

static bool is_integer(struct sd_chars text)
{
    struct sd_label digits = sd_label_of("%.*s", SD_SHOWN(text));
    char *end;
    errno = 0;
    (void)strtoll(digits.text, &end, 10);
    return text.length && !errno && end == digits.text + text.length;
}

static void append_scalar(struct sd_json_in *json, enum stated_type stated, sd_buffer *out)
{
    enum sd_pull_type written = sd_pull_peek(json);
    struct sd_chars text = sd_pull_text(json);
    bool is_number = written == SD_PULL_NUMBER, bare = false;
    const char *key = stated == BYTES ? "bytesValue" : "stringValue";
    if (written == SD_PULL_BOOLEAN ||
        (stated == BOOLEAN && (SD_IS(text, "true") || SD_IS(text, "false")))) {
        key = "boolValue";
        bare = true;
    } else if (stated != REAL && (is_number || stated == INTEGER) && is_integer(text)) {
        key = "intValue";
    } else if (is_number || stated == REAL) {
        key = "doubleValue";
        bare = is_number && !sd_chars_hold(text, "N") && !sd_chars_hold(text, "I");
    }
    sd_append_format(out, "{\"%s\":", key);
    (bare ? sd_append_chars : sd_append_quoted)(out, text);
    sd_append_text(out, "}");
}

static bool append_value(struct sd_json_in *json, enum stated_type stated, sd_buffer *out,
                         int depth);

static bool append_pair(struct sd_json_in *json, sd_buffer *out, int depth)
{
    bool known = sd_pull_object(json), has_key = false, has_value = false;
    sd_append_text(out, "{");
    for (struct sd_chars key; known && sd_pull_member(json, &key);) {
        sd_append_text(out, has_key || has_value ? "," : "");
        if (SD_IS(key, "key") && !has_key) {
            sd_append_text(out, "\"key\":");
            sd_append_quoted(out, sd_pull_text(json));
            has_key = true;
        } else {
            sd_append_text(out, "\"value\":");
            known = SD_IS(key, "value") && !has_value && append_value(json, UNSTATED, out, depth);
            has_value = true;
        }
    }
    sd_append_text(out, "}");
    return known;
}

static bool append_items(struct sd_json_in *json, bool pairs, enum stated_type stated,
                         sd_buffer *out, int depth)
{
    bool known = true;
    if (sd_pull_array(json))
        for (const char *comma = ""; known && sd_pull_element(json); comma = ",") {
            sd_append_text(out, comma);
            known = pairs ? append_pair(json, out, depth + 1)
                          : append_value(json, stated, out, depth + 1);
        }
    return known;
}

/* A bare list, or the {"values": [...]} of an arrayValue or a kvlistValue. */
static bool append_list(struct sd_json_in *json, bool pairs, enum stated_type stated,
                        sd_buffer *out, int depth)
{
    bool known = true;
    struct sd_chars key;
    sd_append_format(out, "{\"%s\":{\"values\":[", pairs ? "kvlistValue" : "arrayValue");
    if (sd_pull_peek(json) == SD_PULL_ARRAY)
        known = append_items(json, pairs, stated, out, depth);
    else if (sd_pull_object(json) && sd_pull_member(json, &key))
        known = append_items(json, pairs, stated, out, depth) && !sd_pull_member(json, &key);
    sd_append_text(out, "]}}");
    return known;
}

/* An open object that holds a value, and perhaps its key and its type. */
static bool append_wrapped(struct sd_json_in *json, enum stated_type stated, sd_buffer *out,
                           int depth)
{
    size_t before = out->count;
    bool known = true, typed = false;
    for (struct sd_chars key; known && sd_pull_member(json, &key);) {
        if (sd_chars_equal_any_case(key, "key")) {
            sd_pull_skip(json);
        } else if (sd_chars_hold(key, "ype")) {
            stated = type_in(sd_pull_text(json), stated);
            typed = true;
        } else if (out->count > before) {
            known = false;
        } else if (SD_STARTS(key, "array") || SD_STARTS(key, "kvlist")) {
            known = append_list(json, *key.at == 'k', UNSTATED, out, depth);
        } else {
            known = append_value(json, type_in(key, stated), out, depth + 1);
        }
    }
    if (out->count > before)
        return known;
    /* Protobuf's JSON leaves out a value that is its type's default. */
    sd_append_text(out, typed && stated == BOOLEAN   ? "{\"boolValue\":false}"
                        : typed && stated == INTEGER ? "{\"intValue\":\"0\"}"
                                                     : "{}");
    return known;
}

/* False for a shape that OTLP does not have. */
static bool append_value(struct sd_json_in *json, enum stated_type stated, sd_buffer *out,
                         int depth)
{
    enum sd_pull_type written = sd_pull_peek(json);
    if (depth > MAX_DEPTH)
        return false;
    if (written == SD_PULL_ARRAY)
        return append_list(json, false, stated, out, depth);
    if (written == SD_PULL_OBJECT)
        return sd_pull_object(json) && append_wrapped(json, stated, out, depth);
    append_scalar(json, stated, out);
    return true;
}

void sd_original_from_json(struct sd_original *original, struct sd_chars raw)
{
    struct sd_json_in json;
    original->value.count = 0;
    sd_json_in_open_memory(&json, raw.at, raw.length);
    bool known = append_value(&json, UNSTATED, &original->value, 0);
    if (!sd_json_in_close(&json, SD_UNREPORTED) || !known)
        original->value.count = 0;
}
