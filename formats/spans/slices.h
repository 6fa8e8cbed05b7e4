/* Turns slices that have no ids (function calls, Chrome's events, atrace's marks) into spans. On
 * each track they nest by their intervals, and each outermost one is a request. They may come in
 * any order. Ids are made from the content: the same on every run, and different between files.
 *
 * Start from all zeros, add slices, and call sd_slices_finish. */
#pragma once
#include "core/trace/spans.h"

struct sd_slice {
    uint64_t track;  /* any number that stands for the thread */
    int64_t time_ns; /* within SD_MAX_TIME of zero, as the end of a whole slice must be too */
    int64_t duration_ns;
    sd_str name;
    uint32_t resource; /* a row of the table that sd_slices_finish will get */
    int32_t tid;
    uint16_t flags; /* enum sd_span_flag */
    /* Of an end: it ends no slice of another name, so slices may overlap. One within it that gets
     * no end of its own stops there, unfinished. */
    bool by_name;
};

struct sd_slices {
    int64_t end_ns; /* where slices that never end are cut: raise it for times seen elsewhere */
    uint64_t stray_ends; /* counted by sd_slices_finish: ends whose beginning was not seen */
    SD_VEC(struct sd_slice_mark) marks;
    SD_VEC(struct sd_attribute) attributes;
    size_t taken_attributes;
};

enum sd_slice_part {
    SD_WHOLE_SLICE, /* if it is SD_SPAN_UNFINISHED and has no length, it runs to end_ns */
    SD_SLICE_BEGIN, /* ignores duration_ns */
    /* Ends the track's innermost open slice. With a name it ends the innermost one of that name, if
       there is one, and those within it, as a longjmp does. Uses only track, time_ns, name and
       flags. */
    SD_SLICE_END,
};

/* For the slice that is added next. */
void sd_slices_attribute(struct sd_slices *slices, sd_str key, sd_str value);
void sd_slices_add(struct sd_slices *slices, enum sd_slice_part part, const struct sd_slice *slice);

/* Adds the slices of `from`, as if they came next. resources[r] replaces their resource r. */
void sd_slices_take(struct sd_slices *slices, const struct sd_slices *from,
                    const uint32_t *resources);

/* Adds the spans and releases the slices. Those never ended are SD_SPAN_UNFINISHED. False past
 * SD_MAX_SPANS. */
bool sd_slices_finish(struct sd_slices *slices, struct sd_spans *spans);
/* Releases them without adding any. */
void sd_slices_free(struct sd_slices *slices);
