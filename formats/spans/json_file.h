/* What the readers of spans in JSON share: documents back to back with other text between them,
 * lists and API wrappers around the records, and what to do when a file is cut. */
#pragma once
#include "formats/spans/json_values.h"

struct sd_span_json_format {
    /* Reads the members of an open object, which is a record or a wrapper. */
    void (*read_object)(struct sd_span_json *in);
    /* Of in->state, which starts as zeros; and what releases its content. Both are optional. */
    size_t state_size;
    void (*release)(void *state);
    /* A record depends on those before it, so the file cannot be read in parts. */
    bool in_sequence;
    /* Takes over the spans of a part, where that needs more than sd_spans_take. */
    void (*take)(struct sd_span_json *in, struct sd_span_json *part);
    /* Called before sampling moves the rows. */
    void (*before_trim)(struct sd_span_json *in);
};

/* Reads a whole file into the incident. */
bool sd_span_json_read(const struct sd_span_json_format *format, struct sd_load *load,
                       struct sd_source *source, struct sd_error *err);
/* Reads bytes that must be whole and nothing but JSON. */
bool sd_span_json_read_memory(const struct sd_span_json_format *format, struct sd_spans *spans,
                              unsigned wanted, struct sd_chars bytes, uint64_t *incomplete,
                              struct sd_error *err);

/* The steps of those, for a format that has more to do. in->json is opened by the caller. */
void sd_span_json_begin(struct sd_span_json *in, const struct sd_span_json_format *format,
                        struct sd_spans *spans, unsigned wanted);
void sd_span_json_documents(struct sd_span_json *in, struct sd_load *load);
void sd_span_json_end(struct sd_span_json *in);
/* A cut is a warning if spans were `kept`, or if the file is only one of a folder's. */
bool sd_span_json_close(struct sd_json_in *json, struct sd_load *load, uint64_t kept,
                        struct sd_error *err);

/* Between records: applies --max-memory. */
void sd_span_json_trim(struct sd_span_json *in);

/* For an id that follows its list: gives it to the last spans, as far as they have no trace. */
void sd_span_json_give_trace(struct sd_span_json *in, struct sd_trace_id trace);

/* Consumes an object, or lists of them, that need nothing from what is around them. */
void sd_pull_records(struct sd_span_json *in);
/* Consumes the value of a key that the format does not know, looking for records in it if APIs
 * wrap their results in that key. */
void sd_pull_other(struct sd_span_json *in, struct sd_chars key);

/* For sniffers: whether the head holds this key, given with its quotes. */
bool sd_head_has_key(const struct sd_head *head, const char *quoted);
bool sd_head_has_any_key(const struct sd_head *head, const char *const *keys); /* ends with NULL */
#define SD_HEAD_HAS_ANY(head, ...) \
    sd_head_has_any_key(head, (const char *const[]){__VA_ARGS__, NULL})
/* Whether it is no more than a wrapper that starts so, white space aside, around an empty list. */
bool sd_head_is_empty_list(const struct sd_head *head, const char *opening);
/* SD_CERTAIN if the head starts as JSON does, and SD_AMID_TEXT if other text comes first. */
int sd_json_fit(const struct sd_head *head);
/* Where JSON starts, after at most a few lines such as a code fence or a comment; else NULL. */
const char *sd_json_after_preamble(const struct sd_head *head);

struct sd_passed_text {
    uint64_t lines, first_line;
};
/* Moves on to a document in this line and returns true, or passes and counts the line. */
bool sd_pass_text(struct sd_json_in *json, struct sd_passed_text *passed);
void sd_warn_of_passed_text(struct sd_load *load, const struct sd_source *source,
                            struct sd_passed_text passed);
