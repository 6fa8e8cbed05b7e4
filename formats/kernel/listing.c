#include "formats/kernel/listing.h"
#include "formats/kernel/event_formats.h"
#include "formats/kernel/tracepoints.h"

enum { EVENTS_A_MARK = 2048 };

struct listing {
    struct sd_event_source source;
    struct sd_entries *entries;
    enum sd_architecture architecture;
};

struct scan {
    const struct listing *listing;
    struct sd_translator translator;
    sd_buffer fields;
    int64_t from_ns, latest_ns;
    sd_event_visitor *visit;
    void *context;
};

void sd_index_entry(struct sd_event_source *index, int64_t time_ns)
{
    index->end_ns = SD_MAX(index->end_ns, time_ns);
    if (index->count++ % EVENTS_A_MARK == 0 &&
        (!index->marks.count || index->end_ns > SD_LAST(index->marks)))
        SD_PUSH(index->marks, index->end_ns);
}

static bool show_entry(void *context, const struct sd_entry *entry)
{
    struct scan *scan = context;
    const struct sd_event_source *source = &scan->listing->source;
    if (!entry->name)
        return true;
    scan->latest_ns = SD_MAX(scan->latest_ns, entry->time_ns);
    if (scan->latest_ns < scan->from_ns)
        return true;
    struct sd_translation meant;
    enum sd_entry_role role = sd_translate(&scan->translator, entry, &meant);
    scan->fields.count = 0;
    if (role == SD_ROLE_NUMBERED_CALL && meant.event.name)
        sd_append_format(&scan->fields, entry->format ? "%s" : "%s ", sd_text(meant.event.name));
    if (entry->format)
        sd_append_fields(&scan->fields, entry->format, entry->raw);
    else
        sd_append_chars(&scan->fields, entry->text);
    sd_str thread_name =
        entry->tid ? sd_recording_thread_name(source->recording, entry->tid, entry->time_ns)
                   : sd_intern_text("<idle>");
    struct sd_event event = {
        .time_ns = scan->latest_ns,
        .name = entry->name,
        .host = source->host,
        .thread_name = entry->comm.length ? sd_intern_chars(entry->comm) : thread_name,
        .cpu = entry->cpu,
        .tid = entry->tid,
        .pid = entry->pid,
        .user_space = role == SD_ROLE_MARKER,
        .fields = sd_buffer_text(&scan->fields),
    };
    return scan->visit(scan->context, &event);
}

static bool scan_entries(struct sd_event_source *self, int64_t from_ns, sd_event_visitor *visit,
                         void *context, struct sd_error *err)
{
    (void)err;
    struct listing *listing = (struct listing *)self;
    struct scan scan = {.listing = listing,
                        .translator.architecture = listing->architecture,
                        .from_ns = from_ns,
                        .visit = visit,
                        .context = context};
    listing->entries->walk(listing->entries, from_ns, show_entry, &scan);
    sd_translator_free(&scan.translator);
    SD_FREE(scan.fields);
    return true;
}

static void release_listing(struct sd_event_source *self)
{
    sd_entries_free(((struct listing *)self)->entries);
    free(self);
}

void sd_list_entries(struct sd_load *load, struct sd_entries *entries,
                     struct sd_event_source *index, enum sd_architecture architecture)
{
    load->incident->event_count += index->count;
    if (!(load->wanted & SD_EVENTS) || !index->count) {
        SD_FREE(index->marks);
        sd_entries_free(entries);
        return;
    }
    struct listing *listing = SD_NEW(struct listing, 1);
    *listing = (struct listing){*index, entries, architecture};
    listing->source.scan = scan_entries;
    listing->source.release = release_listing;
    listing->source.host = entries->host;
    sd_events_add(load->incident, &listing->source);
}
