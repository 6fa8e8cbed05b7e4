/* trace-cmd's trace.dat, versions 6 and 7: a header, and the pages of each CPU's ring buffer. */
#pragma once
#include "formats/kernel/event_formats.h"
#include "formats/kernel/mapping.h"

enum sd_dat_compression { SD_DAT_PLAIN, SD_DAT_ZSTD, SD_DAT_ZLIB };

/* Some pages, which can be read without those before them. */
struct sd_dat_chunk {
    struct sd_bytes_in stored;
    uint32_t unpacked_size; /* 0 if it is not compressed */
    int64_t first_ns;       /* once it has been loaded */
};

struct sd_dat_buffer {
    int32_t cpu;
    uint32_t page_size;
    SD_VEC(struct sd_dat_chunk) chunks;
};

struct sd_trace_dat {
    struct sd_entries entries;
    struct sd_mapping mapping;
    struct sd_event_formats formats;
    enum sd_dat_compression compression;
    SD_VEC(struct sd_dat_buffer) buffers;
    struct sd_map names; /* by thread */
    size_t claimed;      /* bytes of the file that are in chunks */
};

/* Replaces what `out` holds. False if the bytes are damaged or do not make `size`. */
bool sd_dat_unpack(enum sd_dat_compression compression, struct sd_bytes_in packed, uint32_t size,
                   sd_buffer *out);
/* The walk of `entries`. */
void sd_dat_walk(struct sd_entries *entries, int64_t from_ns, sd_entry_visitor *visit,
                 void *context);
