/* The tracepoints in perf.data. */
#include "core/base/text.h"
#include "formats/kernel/event_formats.h"
#include "formats/perf/perf_file.h"

struct tracepoints {
    struct sd_entries entries;
    struct sd_perf_file *file;
    struct sd_event_formats formats;
    struct sd_map names; /* by thread, while loading */
};

static struct sd_chars name_of(const struct tracepoints *self, int32_t tid)
{
    sd_str name = sd_map_get(&self->names, (uint64_t)tid, 0);
    return name == SD_NONE ? SD_CHARS("") : (struct sd_chars){sd_text(name), sd_text_length(name)};
}

static void note_name(struct tracepoints *self, const struct sd_perf_record *record)
{
    sd_str name = record->type == SD_PERF_COMM
                      ? sd_intern_text(record->comm.name)
                      : sd_map_get(&self->names, (uint64_t)record->fork.parent_tid, 0);
    *sd_map_slot(&self->names, (uint64_t)record->tid, 0) = name;
}

static bool make_entry(struct tracepoints *self, const struct sd_perf_record *record,
                       struct sd_entry *entry)
{
    if (!sd_entry_from_bytes(&self->formats, record->sample.raw, entry))
        return false;
    if (strchr(sd_text(self->file->attrs.at[record->attr].name), ':'))
        entry->name = self->file->attrs.at[record->attr].name;
    /* Within a container, perf's ids are the container's, and the tracepoints' the host's. */
    if (record->tid > 0 && record->tid != entry->tid)
        entry->vtid = record->tid;
    entry->pid = SD_MAX(record->pid, 0);
    if (self->entries.loading) {
        entry->comm = name_of(self, record->tid);
        entry->process = name_of(self, record->pid);
    }
    return true;
}

static void walk_records(struct sd_entries *entries, int64_t from_ns, sd_entry_visitor *visit,
                         void *context)
{
    struct tracepoints *self = (struct tracepoints *)entries;
    struct sd_perf_cursor *cursor = sd_perf_cursor_new(self->file, from_ns);
    uint64_t unreadable = 0;
    bool going = true;
    for (struct sd_perf_record record; going && sd_perf_next(cursor, &record);) {
        struct sd_entry entry = sd_entry_at(record.time_ns, record.cpu);
        if (record.type == SD_PERF_LOST) {
            entry.lost = record.lost;
            going = visit(context, &entry);
        } else if (record.type == SD_PERF_SAMPLE && self->file->attrs.at[record.attr].tracepoint) {
            if (make_entry(self, &record, &entry))
                going = visit(context, &entry);
            else
                unreadable++;
        } else if (entries->loading &&
                   (record.type == SD_PERF_COMM || record.type == SD_PERF_FORK)) {
            note_name(self, &record);
        }
    }
    if (entries->loading && unreadable)
        sd_note(&entries->warnings, "skipped %s event%s of no known format",
                sd_count(unreadable).text, sd_plural(unreadable));
    sd_perf_cursor_free(cursor);
}

static void release(struct sd_entries *entries)
{
    struct tracepoints *self = (struct tracepoints *)entries;
    sd_perf_close(self->file);
    sd_event_formats_free(&self->formats);
    sd_map_free(&self->names);
    free(self);
}

static bool read_formats(struct tracepoints *self, struct sd_error *err)
{
    struct sd_bytes_in in = self->file->tracing_data;
    const char *version;
    if (!in.left && self->file->damage)
        return sd_fail(err, "%s, and with its end the formats of its tracepoints are lost",
                       self->file->damage);
    if (!sd_event_formats_available(err) ||
        !sd_take_tracing_preamble(&in, &self->formats, &version, err))
        return false;
    sd_take_all_event_formats(&in, &self->formats);
    return true;
}

static bool read_perf(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct sd_perf_file *file = sd_perf_open(source, err);
    if (!file)
        return false;
    if (!SD_FIND(attr, file->attrs, attr->tracepoint)) { /* the start of a pipe's does not tell */
        load->incident->files_skipped++;
        sd_perf_close(file);
        return true;
    }
    struct tracepoints *self = SD_NEW(struct tracepoints, 1);
    self->file = file;
    self->entries = (struct sd_entries){.walk = walk_records,
                                        .release = release,
                                        .host = file->host,
                                        .kernel_release = file->release,
                                        .machine = file->arch,
                                        .has_clock = file->has_clock,
                                        .wall_offset_ns = file->wall_offset_ns};
    if (file->damage)
        sd_note(&self->entries.warnings, "%s", file->damage);
    if (read_formats(self, err))
        return sd_read_entries(load, source, &self->entries, err);
    sd_entries_free(&self->entries);
    return false;
}

static int sniff(const struct sd_head *head)
{
    return sd_perf_glance(head).tracepoints ? SD_CERTAIN : SD_NO_FIT;
}

const struct sd_reader sd_perf_events_reader = {
    .name = "perf-events",
    .summary = "tracepoints in perf.data",
    .yields = SD_KERNEL | SD_EVENTS,
    .turn = 1,
    .sniff = sniff,
    .read = read_perf,
};
