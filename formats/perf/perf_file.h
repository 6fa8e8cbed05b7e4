/* perf.data, as `perf record` writes it to a file or a pipe, with or without -z.
 *
 *   struct sd_perf_file *file = sd_perf_open(source, err);
 *   struct sd_perf_cursor *cursor = sd_perf_cursor_new(file, INT64_MIN);
 *   for (struct sd_perf_record record; sd_perf_next(cursor, &record);)
 *       ...
 *
 * Opening checks every record, so reading cannot fail. Pointers last as long as the file. */
#pragma once
#include "core/base/strings.h"
#include "formats/kernel/bytes.h"
#include "formats/reader.h"

/* One event that was recorded. */
struct sd_perf_attr {
    sd_str name;     /* "cpu-clock", "cycles:u", "sched:sched_switch" */
    uint32_t type;   /* PERF_TYPE_* of <linux/perf_event.h> */
    uint64_t config; /* for a tracepoint, its id */
    uint64_t period; /* of samples that give none; 0 when sampling by frequency */
    uint64_t sample_type, read_format;
    bool tracepoint, sample_id_all;
    uint64_t samples;
};

struct sd_perf_build_id {
    const char *path;
    const uint8_t *id;
    size_t length;
};

struct sd_perf_file {
    SD_VEC(struct sd_perf_attr) attrs;
    SD_VEC(struct sd_perf_build_id) build_ids;
    sd_str host, release, arch; /* 0 if not given */
    bool has_clock;             /* add wall_offset_ns to a time to get the wall clock's */
    int64_t wall_offset_ns;
    struct sd_bytes_in tracing_data; /* the formats of tracepoints */
    const char *damage;              /* why reading stops early, to warn of; or NULL */
    struct sd_perf_state *state;
};

enum sd_perf_record_type {
    SD_PERF_SAMPLE,
    SD_PERF_MMAP, /* also MMAP2; pid is -1 for the kernel's */
    SD_PERF_COMM,
    SD_PERF_FORK,
    SD_PERF_EXIT,
    SD_PERF_LOST,
};

struct sd_perf_record {
    enum sd_perf_record_type type;
    uint32_t attr;   /* a row of attrs */
    int64_t time_ns; /* 0 if it has none */
    int32_t pid, tid;
    int32_t cpu; /* -1 if not recorded */
    bool in_kernel;
    union {
        struct {
            uint64_t ip, period;
            /* Addresses, leaf first, for sd_take_u64. Those from SD_PERF_CONTEXT up are none: they
             * say whose the next ones are (PERF_CONTEXT_KERNEL, PERF_CONTEXT_USER). */
            struct sd_bytes_in callchain;
            struct sd_bytes_in raw; /* a tracepoint's fields */
        } sample;
        struct {
            uint64_t start, length, file_offset;
            struct sd_perf_build_id file; /* its length is 0 without --buildid-mmap */
            bool executable;
        } mmap;
        struct {
            const char *name;
            bool by_exec;
        } comm;
        struct {
            int32_t parent_pid, parent_tid;
        } fork;
        uint64_t lost;
    };
};
#define SD_PERF_CONTEXT ((uint64_t)-4095)

/* What the start of an input shows. When it cannot tell, it claims both kinds of event. */
struct sd_perf_glance {
    bool is_perf, tracepoints, other_samples;
};
struct sd_perf_glance sd_perf_glance(const struct sd_head *head);

/* The file does not depend on the source afterwards. */
struct sd_perf_file *sd_perf_open(struct sd_source *source, struct sd_error *err);
void sd_perf_close(struct sd_perf_file *file);

/* Gives the records from a time on, in time order. */
struct sd_perf_cursor *sd_perf_cursor_new(const struct sd_perf_file *file, int64_t from_ns);
bool sd_perf_next(struct sd_perf_cursor *cursor, struct sd_perf_record *record);
void sd_perf_cursor_free(struct sd_perf_cursor *cursor);
