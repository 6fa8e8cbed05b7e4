/* The parts of a span that the JSON formats share, read from a tokenizer into a draft. Each
 * function consumes one value. */
#pragma once
#include "formats/spans/draft.h"
#include "formats/spans/json_memo.h"

/* Appends an OTLP AnyValue as people read it: 12, [a, b], {key=value}. Plain values, and the Go
 * SDK's {"Type", "Value"}, are read too. */
void sd_pull_any_value(struct sd_json_in *json, sd_buffer *out);
/* An epoch number times 10^scale ns, a date, protobuf.js's {"low", "high"}, or [seconds, ns].
 * False for null and ""; anything else is a fault. */
bool sd_pull_time(struct sd_json_in *json, int scale, int64_t *ns);
/* The same for a length: a number, or text such as "0.005s". */
bool sd_pull_length(struct sd_json_in *json, int scale, int64_t *ns);

/* A file of spans being read, or a part of one. */
struct sd_span_json {
    struct sd_json_in json;
    struct sd_draft draft;
    sd_buffer key, value;
    struct sd_json_in again;  /* reads a value a second time, once its original is taken */
    struct sd_map resources;  /* by a hash of their JSON */
    struct sd_json_memo memo; /* of spans' attributes and events */
    const struct sd_span_json_format *format;
    void *state; /* the format's */
    unsigned nesting;
    const char *foreign;    /* another format, whose records were passed over */
    bool partial;           /* a server said that its answer lacks something */
    uint32_t first_row;     /* of this file */
    struct sd_split *split; /* see json_split.h */
};

/* A list of key-value objects in any format's spelling, or a map, whose inner maps give dotted
 * keys. */
void sd_pull_attributes(struct sd_span_json *in, enum sd_attribute_owner owner);
void sd_pull_span_attributes(struct sd_span_json *in); /* for sd_pull_within */
/* Lists in the spelling of OTLP, Jaeger, Zipkin v2 or an SDK. Times are as for sd_pull_time. */
void sd_pull_events(struct sd_span_json *in, int scale);
void sd_pull_links(struct sd_span_json *in);
/* An object that holds a trace id and a span id. */
struct sd_span_context {
    struct sd_trace_id trace;
    uint64_t id;
    sd_str state;
    bool remote;
};
struct sd_span_context sd_pull_context(struct sd_span_json *in);
/* A code, or an object with a code and a message. */
void sd_pull_status(struct sd_span_json *in);
/* OTLP's resource, Jaeger's process or Zipkin's endpoint, into the draft's resource. */
void sd_pull_resource(struct sd_span_json *in);
/* The same, ended: returns its row. Files repeat a few resources, so each is parsed once. */
uint32_t sd_pull_shared_resource(struct sd_span_json *in);
/* Has `read` consume `text` in place of the input. False if that is bad JSON. */
bool sd_pull_within(struct sd_span_json *in, struct sd_chars text,
                    void (*read)(struct sd_span_json *));
/* Adds the draft, unless the input failed within it. */
void sd_span_json_add(struct sd_span_json *in);

/* Ids of the usual length need no search for their end. False for "" and null. */
SD_PULL_INLINE bool sd_pull_wide_id(struct sd_json_in *json, struct sd_trace_id *id)
{
    const char *at = sd_pull_string_ahead(json, 32);
    if (at && sd_parse_sixteen_digits(at, &id->high) &&
        sd_parse_sixteen_digits(at + 16, &id->low)) {
        json->at += 34;
        return true;
    }
    struct sd_chars text = sd_pull_text(json);
    *id = sd_parse_trace_id(text);
    return text.length;
}

SD_PULL_INLINE bool sd_pull_id(struct sd_json_in *json, uint64_t *id)
{
    const char *at = sd_pull_string_ahead(json, 16);
    if (at && sd_parse_sixteen_digits(at, id)) {
        json->at += 18;
        return true;
    }
    struct sd_chars text = sd_pull_text(json);
    *id = sd_parse_span_id(text);
    return text.length;
}

static inline void sd_pull_trace_id(struct sd_span_json *in)
{
    struct sd_trace_id trace;
    sd_pull_wide_id(&in->json, &trace);
    sd_draft_trace(&in->draft, trace);
}

static inline void sd_pull_span_id(struct sd_span_json *in)
{
    if (sd_pull_id(&in->json, &in->draft.span.id))
        in->draft.given |= SD_GIVEN_ID;
}

static inline void sd_pull_parent_id(struct sd_span_json *in)
{
    sd_pull_id(&in->json, &in->draft.span.parent_id);
}

static inline void sd_pull_name(struct sd_span_json *in)
{
    in->draft.span.name = sd_intern_chars(sd_pull_text(&in->json));
    in->draft.given |= SD_GIVEN_NAME;
}

static inline void sd_pull_start(struct sd_span_json *in, int scale)
{
    if (sd_pull_time(&in->json, scale, &in->draft.span.start_ns))
        in->draft.given |= SD_GIVEN_START;
}

static inline void sd_pull_end(struct sd_span_json *in, int scale)
{
    if (sd_pull_time(&in->json, scale, &in->draft.end_ns))
        in->draft.given |= SD_GIVEN_END;
}

static inline void sd_pull_duration(struct sd_span_json *in, int scale)
{
    if (sd_pull_length(&in->json, scale, &in->draft.span.duration_ns))
        in->draft.given |= SD_GIVEN_DURATION;
}
