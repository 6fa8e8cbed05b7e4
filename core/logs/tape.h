/* Append-only bytes with random access, whose memory is bounded: past the first pages, full ones
 * go to a spill. All zeros is an empty tape that stays in memory. Reading is thread-safe. */
#pragma once
#include "core/base/buffer.h"

/* Room outside memory, such as a temporary file. */
struct sd_spill {
    /* False when there is no room: the page then stays in memory. */
    bool (*write)(struct sd_spill *self, const void *bytes, size_t length, uint64_t *place);
    void (*read)(struct sd_spill *self, uint64_t place, void *bytes, size_t length);
};

struct sd_tape_page {
    char *bytes; /* NULL once spilled */
    uint64_t place;
};

struct sd_tape {
    struct sd_spill *spill; /* borrowed; may be NULL */
    SD_VEC(struct sd_tape_page) pages;
    uint64_t length;
};

void sd_tape_append(struct sd_tape *tape, const void *bytes, size_t length);
/* Leaves it empty, with the same spill. */
void sd_tape_free(struct sd_tape *tape);

/* One reader's view of one tape. All zeros to start; SD_FREE the bytes. */
struct sd_tape_window {
    sd_buffer bytes;
    uint64_t start;
};
/* The bytes [offset, offset + length), which must exist, valid until the window's next use. */
const char *sd_tape_view(const struct sd_tape *tape, struct sd_tape_window *window, uint64_t offset,
                         size_t length);
