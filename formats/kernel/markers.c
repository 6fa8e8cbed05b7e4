#include "formats/kernel/markers.h"
#include "core/base/timestamp.h"
#include "formats/kernel/words.h"
#include "formats/spans/slices.h"

struct sd_slice_marker {
    int64_t time_ns;
    uint64_t track;
    sd_str name;
    int32_t tid, pid; /* no tid for an asynchronous one */
    bool begins;
};

static bool number_after(struct sd_chars text, const char *key, int64_t most, int64_t *value)
{
    return sd_skip_past(&text, key) && sd_scan_integer(&text, value) && *value >= 0 &&
           *value <= most;
}

/* A marker is stamped after its writer read the clock, so the greatest offset is the truest. */
static void offer_clock(struct sd_markers *markers, int rank, int64_t offset_ns)
{
    if (rank > markers->clock_rank ||
        (rank == markers->clock_rank && offset_ns > markers->wall_offset_ns)) {
        markers->clock_rank = rank;
        markers->wall_offset_ns = offset_ns;
    }
}

static void read_clock(struct sd_markers *markers, int64_t stamp_ns, struct sd_chars text)
{
    enum { MILLISECONDS = 1, STAMPED, PAIRED };
    int64_t wall, monotonic_ns;
    if (number_after(text, "realtime_ts=", SD_MAX_TIME / SD_MS, &wall))
        offer_clock(markers, MILLISECONDS, wall * SD_MS - stamp_ns);
    if (!number_after(text, "realtime_ns=", SD_MAX_TIME, &wall))
        return;
    /* The pair counts only if the trace is on that very clock, which the default is not. */
    if (number_after(text, "monotonic_ns=", SD_MAX_TIME, &monotonic_ns) &&
        stamp_ns - monotonic_ns >= -SD_US && stamp_ns - monotonic_ns <= 200 * SD_US)
        offer_clock(markers, PAIRED, wall - monotonic_ns);
    else
        offer_clock(markers, STAMPED, wall - stamp_ns);
}

/* "B|pid|name" and "E[|pid]" nest on a thread. "S|pid|name|cookie" pairs with the same after F. */
static void read_slice(struct sd_markers *markers, const struct sd_entry *entry,
                       struct sd_chars text)
{
    char kind = *text.at;
    int64_t pid = 0;
    text = sd_chars_from(text, 1);
    bool named =
        sd_skip_char(&text, '|') && sd_scan_integer(&text, &pid) && sd_skip_char(&text, '|');
    bool on_thread = kind == 'B' || kind == 'E';
    if (kind != 'E' && !named)
        return;
    SD_PUSH(markers->slices,
            (struct sd_slice_marker){
                .time_ns = entry->time_ns,
                .track = on_thread ? (uint64_t)entry->tid
                                   : sd_hash(text.at, text.length) + sd_mix((uint64_t)pid),
                .name = kind == 'E' ? 0 : sd_intern_chars(on_thread ? text : sd_up_to(text, '|')),
                .tid = on_thread ? SD_MAX(entry->tid, 0) : 0,
                .pid = entry->pid ? entry->pid : SD_MAX(sd_as_id(pid), 0),
                .begins = kind == 'B' || kind == 'S',
            });
}

void sd_markers_add(struct sd_markers *markers, const struct sd_entry *entry, struct sd_chars text)
{
    if (SD_STARTS(text, "B|") || SD_STARTS(text, "E|") || SD_IS(text, "E") ||
        SD_STARTS(text, "S|") || SD_STARTS(text, "F|"))
        read_slice(markers, entry, text);
    else if (sd_chars_hold(text, "clock_sync:"))
        read_clock(markers, entry->time_ns, text);
}

static int64_t span_time(const struct sd_recording *recording, int64_t own_ns)
{
    int64_t time_ns = sd_recording_to_spans(recording, own_ns);
    return SD_CLAMP(time_ns, 0, SD_MAX_TIME);
}

bool sd_markers_make_spans(const struct sd_markers *markers, const struct sd_recording *recording,
                           sd_str host, int64_t end_ns, struct sd_spans *spans,
                           uint64_t *stray_ends)
{
    struct sd_slices slices = {.end_ns = span_time(recording, end_ns)};
    SD_EACH (marker, markers->slices) {
        struct sd_slice slice = {.track = marker->track,
                                 .time_ns = span_time(recording, marker->time_ns),
                                 .name = marker->name,
                                 .tid = marker->tid,
                                 .flags = SD_SPAN_TRACER};
        if (!marker->begins) {
            sd_slices_add(&slices, SD_SLICE_END, &slice);
            continue;
        }
        sd_str service = sd_recording_thread_name(recording, marker->pid, marker->time_ns);
        if (!service)
            service = sd_recording_thread_name(recording, marker->tid, marker->time_ns);
        slice.resource = sd_spans_resource(spans, service, host, marker->pid, NULL, 0);
        sd_slices_add(&slices, SD_SLICE_BEGIN, &slice);
    }
    bool fitted = sd_slices_finish(&slices, spans);
    *stray_ends = slices.stray_ends;
    return fitted;
}
