/* The state of our own decoder, for the files that make up a cursor. */
#pragma once
#include "formats/ctf/cursor.h"

/* One kind of event, compiled. */
struct sd_ctf_event_kind {
    struct sd_ctf_plan plan;
    struct sd_ctf_step block; /* the whole plan, if `is_block` */
    bool is_block, can_skim;
    uint32_t first_slot;
    struct sd_ctf_binding binding;
};

struct sd_ctf_by_id {
    struct sd_ctf_event_kind *kind; /* NULL until it is met */
    size_t skim_bytes;              /* with its header; 0 if it cannot be skimmed */
};

enum sd_ctf_stage { SD_CTF_BEFORE_PACKET, SD_CTF_AFTER_HOLE, SD_CTF_IN_PACKET };

struct sd_ctf_decoding {
    struct sd_ctf_machine machine; /* its bits count from the window's start */
    const struct sd_ctf_layout *layout;
    const struct sd_ctf_stream_class *class;
    uint64_t plain_cycles; /* below this, a time is just cycles + zero_ns */
    int64_t zero_ns;
    SD_VEC(struct sd_ctf_by_id) by_id; /* for small ids */
    SD_VEC(struct sd_ctf_event_kind *) kinds;
    struct sd_map kind_rows;
    uint32_t slot_count;
    size_t packet;
    enum sd_ctf_stage stage;
    bool damaged;
    sd_buffer window;
    uint64_t window_start;    /* bytes from the packet's start */
    uint64_t next_checkpoint; /* a count of events */
};

/* Compiles it when it is first met. NULL for an id that the metadata lacks. */
struct sd_ctf_event_kind *sd_ctf_find_kind(struct sd_ctf_cursor *cursor, uint64_t id);
void sd_ctf_kinds_free(struct sd_ctf_decoding *decoding);
