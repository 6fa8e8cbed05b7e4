/* One thread's life as a run of pieces, each in one state, packed into about four bytes a piece.
 * The bytes lie in small blocks that each say when they begin, so a reader can start anywhere.
 *
 * A piece is a tag, its length in as few bytes as hold it, and what its tag or state calls for.
 * What rarely changes (the CPU, a failed call) comes as a mark before the piece it applies to. */
#pragma once
#include "core/kernel/kernel.h"
#include <endian.h>
#include <string.h>

enum sd_piece_flag {
    SD_PIECE_ENTERS = 1 << 6, /* a system call begins with it */
    SD_PIECE_LEAVES = 1 << 7, /* the open one ends with it */
};

enum sd_mark {
    SD_MARK_CPU,     /* value: where the thread runs from now on */
    SD_MARK_RECLAIM, /* value: whether it is reclaiming memory from now on */
    SD_MARK_FAILED,  /* the open call returns an error */
    SD_MARK_FAULT,   /* a page fault */
};

/* In a waker: the rest is a row of the recording's received packets, not a thread. */
#define SD_FROM_PACKET (UINT32_C(1) << 31)

struct sd_wait {
    enum sd_reason reason;
    uint32_t waker;
    int64_t lag_ns; /* from the waker's act to the end of the wait */
    uint64_t address;
};

enum { SD_BLOCK_BYTES = 256, SD_LONGEST_PIECE = 12, SD_LONGEST_WAIT = 26, SD_TAG_MARK = 7 };

struct sd_block {
    int64_t start_ns;
    uint8_t *bytes;
    uint16_t used, call, cpu;
    bool reclaiming;
};

/* Where blocks come from. All zeros is empty. */
struct sd_block_pool {
    SD_VEC(uint8_t *) slabs;
    size_t left;
};

/* All zeros is empty. Set end_ns to its start before adding to it. */
struct sd_timeline {
    uint8_t *next, *limit;
    int64_t end_ns;
    uint16_t call, cpu; /* as of end_ns; call 0 is none */
    bool reclaiming;
    SD_VEC(struct sd_block) blocks;
};

void sd_timeline_grow(struct sd_timeline *timeline, struct sd_block_pool *pool);
void sd_timeline_mark(struct sd_timeline *timeline, struct sd_block_pool *pool, enum sd_mark mark,
                      uint16_t value);
/* Must follow each blocked piece. */
void sd_timeline_add_wait(struct sd_timeline *timeline, const struct sd_wait *wait);
/* Makes what was added readable. */
void sd_timeline_seal(struct sd_timeline *timeline);
void sd_block_pool_free(struct sd_block_pool *pool);

static inline uint8_t *sd_put_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline const uint8_t *sd_get_varint(const uint8_t *at, uint64_t *value)
{
    *value = *at & 0x7fU;
    for (unsigned shift = 7; *at++ & 0x80; shift += 7)
        *value |= (uint64_t)(*at & 0x7fU) << shift;
    return at;
}

static inline size_t sd_timeline_room(const struct sd_timeline *timeline)
{
    return (uintptr_t)timeline->limit - (uintptr_t)timeline->next;
}

/* Adds the piece that lasts until `end_ns`. `call` counts only with SD_PIECE_ENTERS. */
static inline void sd_timeline_add(struct sd_timeline *timeline, struct sd_block_pool *pool,
                                   int64_t end_ns, enum sd_state state, unsigned flags,
                                   uint16_t call)
{
    if (sd_timeline_room(timeline) < SD_LONGEST_PIECE + (state == SD_BLOCKED ? SD_LONGEST_WAIT : 0))
        sd_timeline_grow(timeline, pool);
    uint64_t length = (uint64_t)(end_ns - timeline->end_ns), stored = htole64(length);
    unsigned extra_bytes = (63U - (unsigned)__builtin_clzll(length | 1)) / 8;
    uint8_t *at = timeline->next;
    *at = (uint8_t)(state | extra_bytes << 3 | flags);
    memcpy(at + 1, &stored, sizeof stored);
    at += extra_bytes + 2;
    if (flags & SD_PIECE_ENTERS) {
        at = sd_put_varint(at, call);
        timeline->call = call;
    }
    if (flags & SD_PIECE_LEAVES)
        timeline->call = 0;
    timeline->next = at;
    timeline->end_ns = end_ns;
}

/* A reader's place, and the piece it has just read. */
struct sd_piece {
    int64_t start_ns, end_ns;
    enum sd_state state;
    unsigned flags;
    uint16_t call, cpu;
    bool reclaiming, failed;
    uint32_t faults;     /* at its start */
    struct sd_wait wait; /* if blocked */
    const uint8_t *next, *limit;
    const struct sd_block *next_block, *end_block;
};

/* Prepares to read from somewhat before `time_ns`. */
void sd_timeline_seek(const struct sd_timeline *timeline, int64_t time_ns, struct sd_piece *piece);
/* Moves past the ends of blocks and reads marks, up to a piece. False at the end. */
bool sd_piece_approach(struct sd_piece *piece);
void sd_piece_read_wait(struct sd_piece *piece);

/* Reads the piece at `at` into the last three. Returns where it ends, but for a wait's details. */
static inline const uint8_t *sd_piece_decode(const uint8_t *at, unsigned *tag, int64_t *length_ns,
                                             uint16_t *call)
{
    unsigned extra_bytes = (*tag = *at) >> 3 & 7;
    uint64_t stored;
    memcpy(&stored, at + 1, sizeof stored);
    *length_ns = (int64_t)(le64toh(stored) & UINT64_MAX >> (56 - 8 * extra_bytes));
    at += extra_bytes + 2;
    if (*tag & SD_PIECE_ENTERS) {
        at = sd_get_varint(at, &stored);
        *call = (uint16_t)stored;
    }
    return at;
}

/* Whether a piece follows that has no marks and is no wait. Most are so. */
static inline bool sd_piece_is_plain(const uint8_t *at, const uint8_t *limit)
{
    return at != limit && (*at & 7) < SD_BLOCKED;
}

static inline bool sd_piece_next(struct sd_piece *piece)
{
    if (piece->flags & SD_PIECE_LEAVES)
        piece->call = 0;
    piece->failed = false;
    piece->faults = 0;
    if ((piece->next == piece->limit || (*piece->next & 7) == SD_TAG_MARK) &&
        !sd_piece_approach(piece))
        return false;
    unsigned tag;
    int64_t length_ns;
    piece->next = sd_piece_decode(piece->next, &tag, &length_ns, &piece->call);
    piece->start_ns = piece->end_ns;
    piece->end_ns += length_ns;
    piece->state = (enum sd_state)(tag & 7);
    piece->flags = tag & (SD_PIECE_ENTERS | SD_PIECE_LEAVES);
    if (piece->state == SD_BLOCKED)
        sd_piece_read_wait(piece);
    return true;
}
