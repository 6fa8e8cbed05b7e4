/* Makes spans of events that begin and end them: by their ids where they have some, and else by
 * how they nest on their thread. Start from {.load = load}. */
#pragma once
#include "formats/ctf/listener.h"
#include "formats/spans/slices.h"

struct sd_ctf_pairs {
    struct sd_load *load;
    struct sd_map open; /* rows of the incident's spans, by id */
    struct sd_slices slices;
    uint64_t stray_ends, refused;
    /* The resource that was asked for last. */
    struct sd_resource resource;
    uint32_t resource_row;
};

/* Begins the span that has the record's ids, name and start; the rest comes from the event.
 * `service` is 0 for the process's name. */
void sd_ctf_begin_span(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event,
                       struct sd_span_record *record, sd_str service);
/* The row of the span that is open with these ids, or SD_NONE. */
uint32_t sd_ctf_open_span(const struct sd_ctf_pairs *pairs, struct sd_trace_id trace, uint64_t id);
/* Ends it at the event's time. Returns its row, or SD_NONE if it never began. */
uint32_t sd_ctf_end_span(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event,
                         struct sd_trace_id trace, uint64_t id);

void sd_ctf_begin_slice(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event, sd_str name,
                        sd_str service);
/* Ends the thread's innermost slice of this name, or with 0 of any. */
void sd_ctf_end_slice(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event, sd_str name);

/* Adds the slices, warns of what did not pair up, and releases the rest. */
void sd_ctf_pairs_finish(struct sd_ctf_pairs *pairs, int64_t end_ns);

/* The `begin` and `end` of a listener whose whole state is an sd_ctf_pairs. */
void *sd_ctf_pairs_new(struct sd_load *load);
void sd_ctf_pairs_end(void *pairs, int64_t end_ns);
