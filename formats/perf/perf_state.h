/* What the files behind perf_file.h share. */
#pragma once
#include "formats/kernel/mapping.h"
#include "formats/perf/perf_file.h"

/* perf writes each CPU's buffer in turn, so the file is a series of runs, each in time order. */
struct sd_perf_run {
    size_t start, end; /* in `data` */
    int64_t first_ns, last_ns;
};

struct sd_perf_state {
    struct sd_mapping mapping;
    bool compressed;
    sd_buffer unpacked;
    struct sd_bytes_in data;         /* the records */
    struct sd_map attr_rows;         /* by sample id */
    SD_VEC(struct sd_perf_run) runs; /* by first time */
};

/* Record types that perf itself adds to the kernel's. */
enum {
    SD_PERF_RECORD_ATTR = 64,
    SD_PERF_RECORD_TRACING_DATA = 66,
    SD_PERF_RECORD_BUILD_ID = 67,
    SD_PERF_RECORD_AUXTRACE = 71,
    SD_PERF_RECORD_FEATURE = 80,
    SD_PERF_RECORD_COMPRESSED = 81,
    SD_PERF_RECORD_COMPRESSED2 = 83,
};

struct sd_perf_frame {
    uint32_t type;
    uint16_t misc;
    struct sd_bytes_in whole, body, attachment; /* the last follows it, outside its size */
};

/* False at the end, and at a record that is cut or too short, which sets `failed`. */
bool sd_perf_take_frame(struct sd_bytes_in *in, struct sd_perf_frame *frame);
/* Finds the runs and counts the samples. Sets file->damage at a bad record. */
void sd_perf_index(struct sd_perf_file *file);
/* Lets go of the memory behind a part of `data` that has been read. */
void sd_perf_release(const struct sd_perf_state *state, size_t start, size_t end);
