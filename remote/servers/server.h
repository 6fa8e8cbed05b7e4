/* One trace server being read, and what every kind of server needs. */
#pragma once
#include "formats/reader.h"
#include "io/http/http.h"
#include "remote/servers/address.h"
#include "remote/servers/search.h"
#include <jansson.h>

struct sd_trace_server {
    struct sd_load *load; /* valid only while loading */
    unsigned wanted;      /* of the spans: enum sd_content */
    char *name;           /* fit to show */
    struct sd_address address;
    sd_settings settings; /* the flags, and over them what the URL says */
    struct sd_trace_search search;
    struct sd_credentials credentials;
    struct sd_http *http;
    bool ignores_attributes; /* in a search, so that what it gives must be checked */
};

/* Sends nothing yet. It belongs to the incident, since an aggregator goes on asking. */
struct sd_trace_server *sd_server_new(struct sd_load *load, const char *url, struct sd_error *err);

SD_PRINTF(2, 3) void sd_server_warn(struct sd_trace_server *server, const char *format, ...);
/* For a cause that quotes the server. */
void sd_server_hide_secrets(const struct sd_trace_server *server, struct sd_error *err);
/* GETs a path under the server's base, as sd_http_send does. */
bool sd_server_get(struct sd_trace_server *server, const char *path, struct sd_http_reply *reply,
                   struct sd_error *err);
/* Appends the strings of the list that a path holds: under `key`, or for NULL as its whole reply.
 */
bool sd_server_names(struct sd_trace_server *server, const char *path, const char *key,
                     sd_texts *names, struct sd_error *err);

/* A top-level member of a reply of any size, parsed; NULL if there is none. */
json_t *sd_reply_member(const sd_buffer *reply, const char *key);
/* Adds a reply's spans, which may be none, to `spans`, through the readers of files. */
bool sd_reply_spans(struct sd_trace_server *server, const sd_buffer *reply, struct sd_spans *spans,
                    struct sd_error *err);
