/* Makes spans of events that begin and end them: by their ids where they have some, and else as
 * slices, which nest on their thread. Start from zeros. */
#pragma once
#include "formats/ctf/listener.h"
#include "formats/spans/slices.h"

struct sd_ctf_open_span {
    struct sd_span_record record; /* SD_SPAN_UNFINISHED while it is in use */
    SD_VEC(struct sd_span_event) notes;
};

struct sd_ctf_pairs {
    /* Spans join the incident's only when they end, since sampling moves its rows. */
    SD_VEC(struct sd_ctf_open_span) open;
    sd_rows unused;
    struct sd_slices slices;
    uint64_t stray_ends, refused;
    /* Resources that were asked for lately, by pid. */
    struct sd_ctf_resource {
        sd_str service, host;
        int32_t pid;
        uint32_t row;
    } resources[64];
};

/* Begins the span that has the record's ids, name and start; the rest comes from the event.
 * `service` is 0 for the process's name. Returns its row of `open`. */
uint32_t sd_ctf_begin_span(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event,
                           struct sd_span_record *record, sd_str service);
/* Ends it at the event's time, unless its record has a duration. `row` is SD_NONE for one that
 * never began. */
void sd_ctf_end_span(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event, uint32_t row);
/* A slice of the event's thread that starts with the event. */
struct sd_slice sd_ctf_slice_at(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event,
                                sd_str name, sd_str service);
/* Adds the slices and the open spans, warns of what did not pair up, and releases the rest. */
void sd_ctf_pairs_finish(void *state, struct sd_load *load, int64_t end_ns);
