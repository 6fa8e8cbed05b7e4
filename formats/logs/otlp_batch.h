/* The log records of one OTLP resource, for the readers of its JSON and its protobuf. They are held
 * until it ends, since its service may come last. Start from {.load, .source}. */
#pragma once
#include "formats/logs/sink.h"

/* All zeros is a record of which nothing is known yet. */
struct sd_otlp_record {
    int64_t time_ns, observed_ns, severity;
    struct sd_trace_id trace;
    uint64_t span_id, line;
    enum sd_level level; /* by its severity's text */
    sd_buffer body, event, others, error, stack;
};

struct sd_otlp_batch {
    struct sd_load *load;
    const struct sd_source *source;
    struct sd_otlp_record record; /* the one being read */
    uint64_t kept;

    struct sd_logs *logs; /* NULL until a record comes */
    sd_buffer service, host, messages;
    SD_VEC(struct sd_log_entry) held; /* their messages follow each other in `messages` */
};

typedef void sd_otlp_attribute_taker(struct sd_otlp_batch *batch, struct sd_chars key,
                                     struct sd_chars value);
sd_otlp_attribute_taker sd_otlp_resource_attribute, sd_otlp_record_attribute;
void sd_otlp_end_record(struct sd_otlp_batch *batch);
void sd_otlp_end_resource(struct sd_otlp_batch *batch);
void sd_otlp_batch_free(struct sd_otlp_batch *batch);
