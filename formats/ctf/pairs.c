#include "formats/ctf/pairs.h"
#include "core/base/text.h"
#include "formats/ctf/programs.h"

static uint32_t resource_of(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event,
                            sd_str service)
{
    struct sd_ctf_resource *known =
        &pairs->resources[(uint32_t)event->pid % SD_LENGTH(pairs->resources)];
    service = service ? service : event->process;
    if (!known->row || known->service != service || known->host != event->host ||
        known->pid != event->pid)
        *known = (struct sd_ctf_resource){service, event->host, event->pid,
                                          sd_spans_resource(&pairs->load->incident->spans, service,
                                                            event->host, event->pid, NULL, 0)};
    return known->row;
}

uint32_t sd_ctf_begin_span(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event,
                           struct sd_span_record *record, sd_str service)
{
    record->resource = resource_of(pairs, event, service);
    record->tid = event->tid;
    record->flags |= SD_SPAN_TRACER | SD_SPAN_UNFINISHED;
    uint32_t row = sd_spans_add(&pairs->load->incident->spans, record);
    pairs->refused += row == SD_NONE;
    return row;
}

void sd_ctf_end_span(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event, uint32_t row)
{
    struct sd_spans *spans = &pairs->load->incident->spans;
    if (row == SD_NONE) {
        pairs->stray_ends++;
        return;
    }
    spans->duration_ns[row] = SD_MIN(event->time_ns - spans->start_ns[row], SD_MAX_TIME);
    spans->flags[row] &= (uint16_t)~SD_SPAN_UNFINISHED;
    spans->end_tid[row] = event->tid == spans->tid[row] ? 0 : event->tid;
}

struct sd_slice sd_ctf_slice_at(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event,
                                sd_str name, sd_str service)
{
    return (struct sd_slice){
        .track = sd_ctf_thread_row(event),
        .time_ns = event->time_ns,
        .name = name,
        .resource = resource_of(pairs, event, service),
        .tid = event->tid,
        .flags = SD_SPAN_TRACER,
    };
}

void sd_ctf_pairs_finish(struct sd_ctf_pairs *pairs, int64_t end_ns)
{
    struct sd_incident *incident = pairs->load->incident;
    pairs->slices.end_ns = end_ns;
    if (!sd_slices_finish(&pairs->slices, &incident->spans) || pairs->refused)
        sd_note(&incident->warnings, "spans past the limit of %s are left out",
                sd_count(SD_MAX_SPANS).text);
    uint64_t strays = pairs->stray_ends + pairs->slices.stray_ends;
    if (strays)
        sd_note(&incident->warnings, "the LTTng trace has the end of %s span%s but not the start",
                sd_count(strays).text, sd_plural(strays));
    incident->spans.recording_end_ns = SD_MAX(incident->spans.recording_end_ns, end_ns);
}
