/* A server whose search gives only the first so many traces of a time: Jaeger, Tempo and Zipkin.
 * Each supplies its URLs and reads its replies; sampler.c does the rest. */
#pragma once
#include "remote/servers/harvest.h"

struct sd_api {
    const char *name;
    int64_t resolution_ns; /* of the times in a search; slices are whole multiples of it */

    /* Checks that this server can serve the search, and fits a copy of the API to its version. */
    bool (*negotiate)(struct sd_trace_server *server, struct sd_api *api, struct sd_error *err);
    bool (*services)(struct sd_trace_server *server, sd_texts *names, struct sd_error *err);

    /* Each appends what follows the server's base in the URL. */
    void (*search_url)(const struct sd_trace_search *search, struct sd_window slice, size_t limit,
                       sd_buffer *url);
    void (*trace_url)(struct sd_trace_id id, sd_buffer *url);

    /* Each gets any reply, failed ones too, and adds what it holds to the harvest. *count becomes
     * the number of traces in it. */
    bool (*take_search)(struct sd_trace_server *server, struct sd_http_reply *reply,
                        struct sd_harvest *harvest, size_t *count, struct sd_error *err);
    bool (*take_trace)(struct sd_trace_server *server, struct sd_http_reply *reply,
                       struct sd_harvest *harvest, size_t *count, struct sd_error *err);
};

extern const struct sd_api sd_jaeger_api, sd_tempo_api, sd_zipkin_api;

/* Reads the server's search, or its traces by id, into the incident. */
bool sd_sample_server(struct sd_trace_server *server, const struct sd_api *api,
                      struct sd_error *err);

/* A take_search or take_trace for a reply that is simply spans. */
bool sd_take_spans(struct sd_trace_server *server, struct sd_http_reply *reply,
                   struct sd_harvest *harvest, size_t *count, struct sd_error *err);
