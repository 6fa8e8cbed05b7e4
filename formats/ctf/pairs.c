#include "formats/ctf/pairs.h"
#include "core/base/text.h"
#include "formats/ctf/programs.h"

static uint32_t resource_of(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event,
                            sd_str service)
{
    struct sd_resource *last = &pairs->resource;
    service = service ? service : event->process;
    if (!pairs->resource_row || last->service != service || last->host != event->host ||
        last->pid != event->pid) {
        *last = (struct sd_resource){service, event->host, .pid = event->pid};
        pairs->resource_row = sd_spans_resource(&pairs->load->incident->spans, service, event->host,
                                                event->pid, NULL, 0);
    }
    return pairs->resource_row;
}

static uint64_t key_of(struct sd_trace_id trace)
{
    return sd_mix(trace.high) ^ trace.low;
}

void sd_ctf_begin_span(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event,
                       struct sd_span_record *record, sd_str service)
{
    record->resource = resource_of(pairs, event, service);
    record->tid = event->tid;
    record->flags |= SD_SPAN_TRACER | SD_SPAN_UNFINISHED;
    uint32_t row = sd_spans_add(&pairs->load->incident->spans, record);
    if (row == SD_NONE)
        pairs->refused++;
    else
        *sd_map_slot(&pairs->open, key_of(record->trace), record->id) = row;
}

uint32_t sd_ctf_open_span(const struct sd_ctf_pairs *pairs, struct sd_trace_id trace, uint64_t id)
{
    return sd_map_get(&pairs->open, key_of(trace), id);
}

uint32_t sd_ctf_end_span(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event,
                         struct sd_trace_id trace, uint64_t id)
{
    struct sd_spans *spans = &pairs->load->incident->spans;
    uint32_t row = sd_ctf_open_span(pairs, trace, id);
    if (row == SD_NONE) {
        pairs->stray_ends++;
        return SD_NONE;
    }
    sd_map_remove(&pairs->open, key_of(trace), id);
    spans->duration_ns[row] = SD_MIN(event->time_ns - spans->start_ns[row], SD_MAX_TIME);
    spans->flags[row] &= (uint16_t)~SD_SPAN_UNFINISHED;
    spans->end_tid[row] = event->tid == spans->tid[row] ? 0 : event->tid;
    return row;
}

void sd_ctf_begin_slice(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event, sd_str name,
                        sd_str service)
{
    struct sd_slice slice = {
        .track = sd_ctf_thread_row(event),
        .time_ns = event->time_ns,
        .name = name,
        .resource = resource_of(pairs, event, service),
        .tid = event->tid,
        .flags = SD_SPAN_TRACER,
    };
    sd_slices_begin(&pairs->slices, &slice);
}

void sd_ctf_end_slice(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event, sd_str name)
{
    struct sd_slice slice = {sd_ctf_thread_row(event), event->time_ns, .name = name};
    sd_slices_end(&pairs->slices, &slice);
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
    sd_map_free(&pairs->open);
}

void *sd_ctf_pairs_new(struct sd_load *load)
{
    struct sd_ctf_pairs *pairs = SD_NEW(struct sd_ctf_pairs, 1);
    pairs->load = load;
    return pairs;
}

void sd_ctf_pairs_end(void *pairs, int64_t end_ns)
{
    sd_ctf_pairs_finish(pairs, end_ns);
    free(pairs);
}
