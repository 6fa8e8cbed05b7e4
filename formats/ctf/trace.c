#include "formats/ctf/trace.h"
#include "formats/ctf/library.h"
#include "io/source/source.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_METADATA_BYTES ((size_t)256 << 20)

static bool read_schema(struct sd_ctf_schema *schema, const char *folder, const char *folder_name,
                        struct sd_error *err)
{
    SD_SCOPED char *path = sd_format("%s/metadata", folder),
                   *name = sd_format("%s/metadata", folder_name);
    SD_OWNED(sd_source) *source = sd_source_open(path, name, err);
    SD_SCOPED sd_buffer bytes = {0};
    return (source && sd_source_read_all(source, MAX_METADATA_BYTES, &bytes, err) &&
            sd_ctf_schema_read(schema, bytes.at, bytes.count, err)) ||
           sd_fail_in(err, name);
}

static bool same_clock(const struct sd_ctf_schema *a, const struct sd_ctf_schema *b)
{
    return a->streams.count && b->streams.count &&
           sd_ctf_clock_ns(&a->streams.at[0].clock, 0) ==
               sd_ctf_clock_ns(&b->streams.at[0].clock, 0);
}

/* Chunks of one session share a UUID, and a later chunk's metadata extends an earlier one's. */
static struct sd_ctf_trace *trace_for(sd_ctf_traces *traces, struct sd_ctf_schema *schema)
{
    SD_EACH (known, *traces) {
        struct sd_ctf_trace *trace = *known;
        if (!schema->uuid || trace->schema.uuid != schema->uuid ||
            !same_clock(&trace->schema, schema))
            continue;
        if (schema->fields.count > trace->schema.fields.count) {
            sd_ctf_schema_free(&trace->schema);
            trace->schema = *schema;
        } else {
            sd_ctf_schema_free(schema);
        }
        return trace;
    }
    struct sd_ctf_trace *trace = SD_NEW(struct sd_ctf_trace, 1);
    trace->schema = *schema;
    trace->first_ns = INT64_MAX;
    trace->last_ns = INT64_MIN;
    SD_PUSH(*traces, trace);
    return trace;
}

bool sd_ctf_traces_add(sd_ctf_traces *traces, const char *path, const char *name,
                       enum sd_ctf_decoder decoder, struct sd_error *err)
{
    struct sd_ctf_schema schema = {0};
    bool understood = read_schema(&schema, path, name, err);
    if (!understood) {
        sd_ctf_schema_free(&schema);
        /* When neither reads it, our own message is the one that has the place. */
        if (decoder == SD_CTF_OWN || !sd_ctf_library_describe(path, &schema.environment)) {
            sd_ctf_schema_free(&schema);
            return false;
        }
        *err = (struct sd_error){0};
    }
    struct sd_ctf_trace *trace = trace_for(traces, &schema);
    trace->by_library = !understood || decoder == SD_CTF_LIBRARY;
    SD_PUSH(trace->folders, (struct sd_ctf_file){sd_lasting("%s", path), sd_lasting("%s", name)});
    return true;
}

size_t sd_ctf_read_head(const char *path, char *head, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return 0;
    int64_t length = sd_ctf_read_at(descriptor, head, size, 0);
    close(descriptor);
    return length < 0 ? 0 : (size_t)length;
}

/* Streams need no magic number, and may be damaged: only what is plainly something else is not. */
bool sd_ctf_is_part(const char *path)
{
    static const char *const others[] = {"\177ELF", "\x1f\x8b\x08", "\x28\xb5\x2f\xfd", "PERFILE2"};
    char head[512];
    size_t length = sd_ctf_read_head(path, head, sizeof head), text = 0;
    if (!length || !strcmp(basename(path), "metadata"))
        return true;
    for (size_t i = 0; i < SD_LENGTH(others); i++)
        if (length >= strlen(others[i]) && !memcmp(head, others[i], strlen(others[i])))
            return false;
    while (text < length && (unsigned char)head[text] >= '\t' && head[text] != '\xc1')
        text++;
    return text < length;
}

static int by_path(const void *a, const void *b, void *context)
{
    (void)context;
    return strverscmp(((const struct sd_ctf_file *)a)->path, ((const struct sd_ctf_file *)b)->path);
}

static bool list_files(struct sd_ctf_trace *trace, const struct sd_ctf_file *folder,
                       struct sd_error *err)
{
    DIR *listing = opendir(folder->path);
    if (!listing) {
        sd_fail(err, "cannot list it: %s", strerror(errno));
        return sd_fail_in(err, folder->name);
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_name[0] == '.' || !strcmp(entry->d_name, "metadata"))
            continue;
        const char *path = sd_lasting("%s/%s", folder->path, entry->d_name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
            sd_ctf_is_part(path))
            SD_PUSH(trace->files,
                    (struct sd_ctf_file){path, sd_lasting("%s/%s", folder->name, entry->d_name)});
    }
    closedir(listing);
    return true;
}

sd_str sd_ctf_variable(const struct sd_ctf_trace *trace, const char *key)
{
    SD_EACH (variable, trace->schema.environment)
        if (!strcmp(sd_text(variable->key), key))
            return variable->value;
    return 0;
}

bool sd_ctf_trace_open(struct sd_ctf_trace *trace, struct sd_error *err)
{
    trace->host = sd_ctf_variable(trace, "hostname");
    if (!trace->host)
        trace->host = sd_ctf_variable(trace, "host");
    trace->machine = sd_ctf_variable(trace, "machine");
    trace->process = sd_ctf_variable(trace, "procname");
    trace->pid = (int32_t)strtol(sd_text(sd_ctf_variable(trace, "vpid")), NULL, 10);
    /* The first LTTng 2 kernel tracers have no "domain". */
    trace->is_kernel = !strcmp(sd_text(sd_ctf_variable(trace, "domain")), "kernel") ||
                       sd_ctf_variable(trace, "kernel_release");
    SD_EACH (event, trace->schema.events)
        trace->is_kernel |= !strcmp(sd_text(event->name), "sched_switch");
    if (trace->by_library) {
        SD_PUSH(trace->streams, (struct sd_ctf_stream){0});
        return true;
    }
    SD_EACH (folder, trace->folders)
        if (!list_files(trace, folder, err))
            return false;
    SD_SORT(trace->files, by_path, NULL);
    sd_ctf_layouts_compile(trace);
    sd_ctf_find_packets(trace);
    return true;
}

uint64_t sd_ctf_trace_bytes(const struct sd_ctf_trace *trace)
{
    uint64_t bytes = 0;
    SD_EACH (stream, trace->streams)
        SD_EACH (packet, stream->packets)
            bytes += packet->content_bits / 8;
    return bytes;
}

void sd_ctf_trace_free(struct sd_ctf_trace *trace)
{
    SD_EACH (stream, trace->streams) {
        SD_FREE(stream->packets);
        SD_FREE(stream->checkpoints);
    }
    for (size_t i = 0; trace->layouts && i < trace->schema.streams.count; i++) {
        sd_ctf_plan_free(&trace->layouts[i].packet_context);
        sd_ctf_plan_free(&trace->layouts[i].event_header);
    }
    free(trace->layouts);
    SD_FREE(trace->folders);
    SD_FREE(trace->files);
    SD_FREE(trace->streams);
    sd_ctf_plan_free(&trace->packet_header);
    sd_ctf_schema_free(&trace->schema);
    sd_notes_free(&trace->problems);
    free(trace);
}
