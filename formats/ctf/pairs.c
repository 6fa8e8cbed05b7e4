#include "formats/ctf/pairs.h"
#include "core/base/text.h"
#include "core/trace/sample.h"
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
                                          sd_spans_resource(&event->load->incident->spans, service,
                                                            event->host, event->pid, NULL, 0)};
    return known->row;
}

uint32_t sd_ctf_begin_span(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event,
                           struct sd_span_record *record, sd_str service)
{
    record->resource = resource_of(pairs, event, service);
    record->tid = event->tid;
    record->flags |= SD_SPAN_TRACER | SD_SPAN_UNFINISHED;
    if (!pairs->unused.count) {
        SD_PUSH(pairs->unused, (uint32_t)pairs->open.count);
        SD_PUSH(pairs->open, (struct sd_ctf_open_span){0});
    }
    uint32_t row = pairs->unused.at[--pairs->unused.count];
    pairs->open.at[row].record = *record;
    return row;
}

static void add_span(struct sd_ctf_pairs *pairs, struct sd_ctf_open_span *span,
                     struct sd_spans *spans)
{
    if (!spans->sampling.halvings || sd_sample_keeps(spans, span->record.trace)) {
        SD_EACH (note, span->notes)
            sd_spans_add_event(spans, note->time_ns, note->text);
        pairs->refused += sd_spans_add(spans, &span->record) == SD_NONE;
    }
    span->notes.count = 0;
    if (sd_sample_is_due(spans))
        sd_sample_trim(spans, NULL);
}

void sd_ctf_end_span(struct sd_ctf_pairs *pairs, const struct sd_ctf_event *event, uint32_t row)
{
    if (row == SD_NONE) {
        pairs->stray_ends++;
        return;
    }
    struct sd_span_record *record = &pairs->open.at[row].record;
    if (!record->duration_ns)
        record->duration_ns = SD_MIN(event->time_ns - record->start_ns, SD_MAX_TIME);
    record->flags &= (uint16_t)~SD_SPAN_UNFINISHED;
    record->end_tid = event->tid == record->tid ? 0 : event->tid;
    add_span(pairs, &pairs->open.at[row], &event->load->incident->spans);
    SD_PUSH(pairs->unused, row);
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

void sd_ctf_pairs_finish(void *state, struct sd_load *load, int64_t end_ns)
{
    struct sd_ctf_pairs *pairs = state;
    struct sd_incident *incident = load->incident;
    SD_EACH (span, pairs->open) {
        if (span->record.flags & SD_SPAN_UNFINISHED)
            add_span(pairs, span, &incident->spans);
        SD_FREE(span->notes);
    }
    SD_FREE(pairs->open);
    SD_FREE(pairs->unused);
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
