/* One CTF trace: its metadata, and where each stream's packets lie. The chunks of a rotated
 * session and the files of a rotated stream are joined here. No file stays open or mapped. */
#pragma once
#include "formats/ctf/plan.h"

struct sd_ctf_packet {
    uint64_t offset, content_bits;
    int64_t begin_ns, end_ns;
    uint64_t sequence, discarded; /* the tracer's running counts */
    uint32_t file, cpu;
    bool loss_before; /* events or whole packets are missing since the packet before */
    bool loss_after;  /* events are missing after its last one */
    bool cut;
};

/* The thread on a CPU. */
struct sd_ctf_running {
    int32_t tid; /* -1 if unknown */
    sd_str name;
};

/* A place between two events where decoding can start. */
struct sd_ctf_checkpoint {
    int64_t time_ns; /* of the event before */
    uint64_t bit, clock;
    size_t packet;
    struct sd_ctf_running running;
};

struct sd_ctf_stream {
    uint32_t class_row;
    SD_VEC(struct sd_ctf_packet) packets;
    SD_VEC(struct sd_ctf_checkpoint) checkpoints;
    bool overwritten; /* it had packets before its first one */
};

/* The plans of a stream class. */
struct sd_ctf_layout {
    struct sd_ctf_plan packet_context, event_header;
    uint32_t roles;          /* bit r: its packets have a field of that role */
    unsigned discarded_bits; /* the size of that counter */
    /* LTTng's usual event header, which is read without its plan: an id below `short_ids`, then
     * the clock's low bits. `short_ids` is 0 for any other header. */
    uint64_t short_ids;
    unsigned id_bits, clock_bits;
};

struct sd_ctf_file {
    const char *path, *name; /* pooled */
};

struct sd_ctf_trace {
    SD_VEC(struct sd_ctf_file) folders, files;
    struct sd_ctf_schema schema;
    struct sd_ctf_plan packet_header;
    struct sd_ctf_layout *layouts; /* one for each of the schema's streams */
    SD_VEC(struct sd_ctf_stream) streams;
    bool by_library; /* libbabeltrace2 reads it, as one stream with no packets */
    sd_str host;
    sd_str process; /* with buffers of one process only; else 0 */
    int32_t pid;    /* likewise */
    bool is_kernel;
    sd_str machine; /* as `uname -m` says, or 0 */
    /* Complete once every stream has been indexed by a cursor. */
    uint64_t event_count, lost_events;
    int64_t first_ns, last_ns;
    uint64_t steps_back; /* events stamped before the one they follow */
    int64_t longest_step_ns;
    struct sd_recording *recording; /* whose clock it has, or NULL */
    sd_notes problems;              /* what could not be read, with file and place */
};
typedef SD_VEC(struct sd_ctf_trace *) sd_ctf_traces;

enum sd_ctf_decoder { SD_CTF_EITHER, SD_CTF_OWN, SD_CTF_LIBRARY };

/* Whether a file in a trace's folder belongs to the trace. */
bool sd_ctf_is_part(const char *path);
/* Reads a folder's metadata, and adds the folder to its trace, which may be a new one. */
bool sd_ctf_traces_add(sd_ctf_traces *traces, const char *path, const char *name,
                       enum sd_ctf_decoder decoder, struct sd_error *err);
/* Finds the packets, once all folders are added. */
bool sd_ctf_trace_open(struct sd_ctf_trace *trace, struct sd_error *err);
void sd_ctf_trace_free(struct sd_ctf_trace *trace);
/* A variable of the trace's environment, or 0. */
sd_str sd_ctf_variable(const struct sd_ctf_trace *trace, const char *key);
/* The size of all packets' content. */
uint64_t sd_ctf_trace_bytes(const struct sd_ctf_trace *trace);

/* For trace.c and the cursor. */
void sd_ctf_layouts_compile(struct sd_ctf_trace *trace);
void sd_ctf_find_packets(struct sd_ctf_trace *trace);
/* Reads up to `size` bytes, fewer only at the end of the file. Returns -1 and sets errno. */
int64_t sd_ctf_read_at(int descriptor, char *bytes, size_t size, uint64_t offset);
/* Returns how many bytes it got, which is 0 on any failure. */
size_t sd_ctf_read_head(const char *path, char *head, size_t size);
/* Notes a problem, unless there are many already. */
SD_PRINTF(4, 5)
void sd_ctf_note_problem(sd_notes *problems, const char *file, uint64_t byte, const char *format,
                         ...);
