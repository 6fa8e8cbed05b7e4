/* What programs write to trace_marker: clock references, and Android's slices. All zeros is
 * empty. */
#pragma once
#include "core/kernel/event.h"
#include "formats/kernel/entries.h"

struct sd_markers {
    int clock_rank; /* 0 without a reference; higher for a more exact one */
    int64_t wall_offset_ns;
    SD_VEC(struct sd_slice_marker) slices;
};

void sd_markers_add(struct sd_markers *markers, const struct sd_entry *entry, struct sd_chars text);
/* Adds the slices as spans, once the recording has all its events and its clock. Those never ended
 * run until `end_ns`. False past SD_MAX_SPANS. */
bool sd_markers_make_spans(const struct sd_markers *markers, const struct sd_recording *recording,
                           sd_str host, int64_t end_ns, struct sd_spans *spans,
                           uint64_t *stray_ends);
