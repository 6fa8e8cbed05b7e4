/* sadf -j, and the JSON of iostat and mpstat. Counters get the names that sar prints, so that a
 * recording in one form compares with one in another. */
#include "formats/counters/section.h"

#define NAMING \
    "cpu intr line disk-device disk_device iface number filesystem mountpoint fchost node"
#define OF_LEVELS \
    "kernel queue net-sock net-sock6 filesystems fan-speed temperature voltage-input battery"
#define DEEPEST 6

struct reading {
    struct sd_counter_builder builder;
    struct sd_json_in json;
    uint32_t sample;
    sd_buffer metric;
};

static const char *irregular_name(struct sd_chars key)
{
    static const char *const names[][2] = {
        {"inactive", "kbinact"}, {"frequency", "MHz"}, {"blg_len", "blg_len"}, {"util", "%util"},
        {"rrqm", "%rrqm"},       {"wrqm", "%wrqm"},    {"drqm", "%drqm"},      {"value", "intr/s"}};
    for (size_t i = 0; i < SD_LENGTH(names); i++)
        if (sd_chars_equal(key, sd_chars_of(names[i][0])))
            return names[i][1];
    return NULL;
}

/* "some_avg10" in "psi-cpu" is "%scpu-10". */
static void name_pressure(sd_buffer *out, const char *section, struct sd_chars key)
{
    size_t stem = strlen("some_avg");
    sd_append_format(out, "%%%c%s%s", *key.at, section + strlen("psi-"),
                     key.length > stem ? "-" : "");
    sd_append_chars(out, sd_chars_from(key, SD_MIN(stem, key.length)));
}

static void name_metric(sd_buffer *out, struct sd_chars section, struct sd_chars key)
{
    const char *percent = strstr(key.at, "-percent"), *irregular = irregular_name(key);
    out->count = 0;
    if (irregular)
        sd_append_text(out, irregular);
    else if (percent)
        sd_append_format(out, "%%%.*s", (int)(percent - key.at), key.at);
    else if (sd_is_word_in(section, "cpu-load cpu-load-all avg-cpu"))
        sd_append_format(out, "%%%s", key.at);
    else if (sd_is_word_in(section, "memory hugepages"))
        sd_append_format(out, "kb%s", key.at);
    else if (SD_STARTS(section, "psi-"))
        name_pressure(out, section.at, key);
    else if (sd_is_word_in(section, OF_LEVELS) || strstr(key.at, "tps") || strstr(key.at, "-sz") ||
             strstr(key.at, "await") || strstr(key.at, "/s") || SD_STARTS(key, "kB_"))
        sd_append_chars(out, key);
    else
        sd_append_format(out, "%s/s", key.at);
}

static void read_value(struct reading *r, struct sd_chars section, struct sd_chars key,
                       sd_buffer *instance)
{
    double value;
    size_t named = instance->count;
    /* Since version 12, the sector counts and their sizes only repeat other columns. */
    bool repeats =
        SD_IS(section, "disk") && sd_is_word_in(key, "rd_sec wr_sec dc_sec avgrq-sz avgqu-sz");
    if (!sd_pull_double(&r->json, &value) || repeats || SD_IS(section, "usb-devices"))
        return;
    name_metric(&r->metric, section, SD_IS(section, "interrupts") ? SD_CHARS("intr") : key);
    if (SD_IS(section, "interrupts") && SD_STARTS(key, "CPU"))
        sd_append_format(instance, " cpu%s", key.at + strlen("CPU"));
    if (SD_IS(section, "avg-cpu"))
        sd_append_text(instance, "all");
    if (r->sample == SD_NONE)
        r->sample = sd_builder_untimed_sample(&r->builder);
    uint32_t series = sd_builder_series(&r->builder, sd_intern_chars(section),
                                        sd_chars_in(&r->metric), sd_chars_in(instance));
    sd_builder_put(&r->builder, series, r->sample, value);
    instance->count = named;
}

/* An object with date, time and utc; or, from iostat, a text. */
static void read_timestamp(struct reading *r)
{
    struct sd_label day = {{0}}, clock = {{0}};
    struct sd_chars text;
    bool utc = false;
    if (sd_pull_peek(&r->json) != SD_PULL_OBJECT) {
        text = sd_pull_text(&r->json);
        day = sd_label_of("%.*s", SD_SHOWN(text));
    } else {
        SD_EACH_MEMBER (key, &r->json) {
            text = sd_pull_text(&r->json);
            if (sd_is_word_in(key, "date time"))
                *(SD_IS(key, "date") ? &day : &clock) = sd_label_of("%.*s", SD_SHOWN(text));
            utc |=
                (SD_IS(key, "utc") && SD_IS(text, "1")) || (SD_IS(key, "tz") && SD_IS(text, "UTC"));
        }
    }
    struct sd_label whole = sd_label_of("%s %s", day.text, clock.text);
    struct sd_date date;
    struct sd_sample_time time;
    if (!sd_scan_date(whole.text, strlen(whole.text), &date))
        return;
    date.has_zone |= utc;
    if (sd_sample_time_of(&r->builder.times, date, &time))
        r->sample = sd_builder_sample_at(&r->builder, time);
}

/* Any object or list within a sample. `section` is the key that it stands under. */
static void read_part(struct reading *r, struct sd_chars section, sd_buffer *instance, int depth)
{
    struct sd_json_in *json = &r->json;
    struct sd_chars key;
    size_t named = instance->count;
    if (depth > DEEPEST) {
        sd_pull_skip(json);
    } else if (sd_pull_peek(json) == SD_PULL_ARRAY) {
        SD_EACH_ELEMENT (json)
            read_part(r, section, instance, depth + 1);
    } else if (sd_pull_object(json)) {
        for (bool first = true; sd_pull_member(json, &key); first = false) {
            key.at = sd_text(sd_intern_chars(key));
            bool names = (first && sd_is_word_in(key, NAMING)) || SD_IS(key, "name");
            if (names && instance->count)
                sd_append_text(instance, " ");
            if (!depth && SD_IS(key, "timestamp"))
                read_timestamp(r);
            else if (names && (SD_IS(key, "cpu") || SD_IS(section, "cpu-frequency")))
                sd_append_cpu_name(instance, sd_pull_text(json));
            else if (names)
                sd_append_chars(instance, sd_pull_text(json));
            else if (sd_pull_peek(json) == SD_PULL_NUMBER)
                read_value(r, section, key, instance);
            else
                read_part(r, key, instance, depth + 1);
        }
    }
    instance->count = named;
}

static void read_host(struct reading *r)
{
    struct sd_json_in *json = &r->json;
    struct sd_chars key;
    SD_SCOPED sd_buffer instance = {0};
    int64_t cpus;
    while (sd_pull_member(json, &key)) {
        if (SD_IS(key, "nodename")) {
            r->builder.table.host = sd_intern_chars(sd_pull_text(json));
        } else if (SD_IS(key, "number-of-cpus")) {
            r->builder.table.cpus = sd_pull_integer(json, 0, &cpus) ? (uint32_t)cpus : 0;
        } else if (!SD_IS(key, "statistics")) {
            sd_pull_skip(json);
        } else if (sd_pull_array(json)) {
            while (sd_pull_element(json)) {
                r->sample = SD_NONE;
                read_part(r, SD_CHARS(""), &instance, 0);
            }
        }
    }
}

/* Goes to the value of a member of the next object; false, having left the object, without one. */
static bool enter(struct sd_json_in *json, const char *name)
{
    struct sd_chars key;
    if (sd_pull_object(json))
        for (; sd_pull_member(json, &key); sd_pull_skip(json))
            if (sd_chars_equal(key, sd_chars_of(name)))
                return true;
    return false;
}

static bool read_json(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct reading r = {.builder = sd_builder_begin(load, source)};
    struct sd_json_in *json = &r.json;
    sd_json_in_open(json, source);
    while (sd_pull_document(json) && enter(json, "sysstat")) {
        if (enter(json, "hosts")) {
            SD_EACH_OBJECT (json)
                read_host(&r);
            sd_pull_leave(json);
        }
        sd_pull_leave(json);
    }
    SD_FREE(r.metric);
    return sd_builder_end_json(&r.builder, json, err);
}

static int sniff(const struct sd_head *head)
{
    const char *at = sd_after_white(head->bytes);
    bool fits = *at == '{' && !strncmp(sd_after_white(at + 1), "\"sysstat\"", 9);
    return fits ? SD_CERTAIN : SD_NO_FIT;
}

const struct sd_reader sd_sadf_json_reader = {
    .name = "sadf-json",
    .summary = "sar's counters as sadf -j prints them, and iostat -o JSON",
    .yields = SD_COUNTERS,
    .sniff = sniff,
    .read = read_json,
};
