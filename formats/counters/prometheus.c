/* The reply to a range query of Prometheus: a matrix of series, each with labels and samples. */
#include "formats/counters/builder.h"
#include <math.h>

struct point {
    uint32_t sample;
    double value;
};

struct reading {
    struct sd_counter_builder builder;
    struct sd_json_in json;
    sd_buffer metric, labels;
    SD_VEC(struct point) points;
    size_t rates;
};

static void read_labels(struct reading *r)
{
    SD_EACH_MEMBER (key, &r->json) {
        struct sd_chars value = sd_pull_text(&r->json);
        if (SD_IS(key, "__name__")) {
            sd_append_chars(&r->metric, value);
            continue;
        }
        sd_append_text(&r->labels, r->labels.count ? "," : "{");
        sd_append_format(&r->labels, "%.*s=\"%.*s\"", (int)key.length, key.at, (int)value.length,
                         value.at);
    }
    sd_append_text(&r->labels, r->labels.count ? "}" : "");
}

/* [1435781430.781, "1"] */
static void read_point(struct reading *r)
{
    static const struct sd_csv_in plain = {.separator = ','};
    struct sd_json_in *json = &r->json;
    struct sd_sample_time time;
    if (!sd_pull_array(json) || !sd_pull_element(json))
        return;
    if (!sd_parse_sample_time(&r->builder.times, &plain, sd_pull_text(json), &time) ||
        !sd_pull_element(json)) {
        sd_pull_fail(json, "a sample must be a time and a value");
        return;
    }
    double value = sd_counter_value(&plain, sd_pull_text(json));
    sd_pull_leave(json);
    if (!json->failed)
        SD_PUSH(r->points, (struct point){sd_builder_sample_at(&r->builder, time), value});
}

/* Gauges are called _count and _sum too. A running total falls only at the odd restart, and then
 * to near zero. A gauge may never fall either, but it rests between its steps. */
static bool is_running_total(struct reading *r)
{
    const char *suffix = strrchr(sd_buffer_text(&r->metric), '_');
    size_t rises = 0, falls = 0, dips = 0;
    for (size_t i = 1; i < r->points.count; i++) {
        double now = r->points.at[i].value, before = r->points.at[i - 1].value;
        rises += now > before;
        falls += now < before;
        dips += now < before && now > before / 2;
    }
    if (!suffix || falls * 10 > r->points.count)
        return false;
    if (sd_is_word_in(sd_chars_of(suffix), "_total _bucket"))
        return true;
    return sd_is_word_in(sd_chars_of(suffix), "_count _sum") && !dips && rises > falls &&
           rises * 10 >= r->points.count;
}

/* Totals all rise together, so only their rates say anything. */
static void turn_into_rates(struct reading *r)
{
    const struct sd_counter_sample *samples = r->builder.table.samples.at;
    for (size_t i = r->points.count; i-- > 1;) {
        struct point *now = &r->points.at[i], *before = now - 1;
        double seconds =
            (double)(samples[now->sample].time_ns - samples[before->sample].time_ns) / 1e9;
        double rise = now->value < before->value ? now->value : now->value - before->value;
        now->value = seconds > 0 ? rise / seconds : NAN;
    }
    r->points.at[0].value = NAN;
    r->rates++;
}

static void read_series(struct reading *r)
{
    struct sd_json_in *json = &r->json;
    struct sd_chars key;
    r->metric.count = r->labels.count = r->points.count = 0;
    while (sd_pull_member(json, &key))
        if (SD_IS(key, "metric"))
            read_labels(r);
        else if (SD_IS(key, "values"))
            SD_EACH_ELEMENT (json)
                read_point(r);
        else
            sd_pull_skip(json);
    if (!r->points.count)
        return;
    if (is_running_total(r))
        turn_into_rates(r);
    sd_append_chars(&r->metric, sd_chars_in(&r->labels));
    uint32_t series = sd_builder_series(
        &r->builder, 0, r->metric.count ? sd_chars_in(&r->metric) : SD_CHARS("{}"), SD_CHARS(""));
    SD_EACH (point, r->points)
        sd_builder_put(&r->builder, series, point->sample, point->value);
}

/* The reply, or its "data". */
static void read_reply(struct reading *r, bool outer)
{
    SD_EACH_MEMBER (key, &r->json)
        if (outer && SD_IS(key, "data"))
            read_reply(r, false);
        else if (SD_IS(key, "result"))
            SD_EACH_OBJECT (&r->json)
                read_series(r);
        else
            sd_pull_skip(&r->json);
}

static bool read_replies(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct reading r = {.builder = sd_builder_begin(load, source)};
    sd_json_in_open(&r.json, source);
    while (sd_pull_document(&r.json))
        read_reply(&r, true);
    if (r.rates)
        sd_load_warn(load, source, "running totals were turned into rates a second, in %s series",
                     sd_count(r.rates).text);
    SD_FREE(r.metric);
    SD_FREE(r.labels);
    SD_FREE(r.points);
    return sd_builder_end_json(&r.builder, &r.json, err);
}

static int sniff(const struct sd_head *head)
{
    const char *at = sd_after_white(head->bytes);
    if (*at != '{' || !strstr(at, "\"result\""))
        return SD_NO_FIT;
    bool declared = strstr(at, "\"resultType\"") && strstr(at, "\"matrix\"");
    return declared                                               ? SD_LIKELY + 10
           : strstr(at, "\"metric\"") && strstr(at, "\"values\"") ? SD_PLAUSIBLE
                                                                  : SD_NO_FIT;
}

const struct sd_reader sd_prometheus_reader = {
    .name = "prometheus",
    .summary = "replies to range queries of Prometheus",
    .yields = SD_COUNTERS,
    .sniff = sniff,
    .read = read_replies,
};
