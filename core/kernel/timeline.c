#include "core/kernel/timeline.h"
#include "core/base/bisect.h"

enum {
    SLAB_BLOCKS = 1024,
    HAS_WAKER = 1 << 4,
    HAS_ADDRESS = 1 << 5,
};

static uint8_t *take_block(struct sd_block_pool *pool)
{
    if (!pool->left) {
        SD_PUSH(pool->slabs, sd_alloc(SLAB_BLOCKS, SD_BLOCK_BYTES));
        pool->left = SLAB_BLOCKS;
    }
    return SD_LAST(pool->slabs) + (SLAB_BLOCKS - pool->left--) * SD_BLOCK_BYTES;
}

void sd_block_pool_free(struct sd_block_pool *pool)
{
    SD_EACH (slab, pool->slabs)
        free(*slab);
    SD_FREE(pool->slabs);
}

void sd_timeline_seal(struct sd_timeline *timeline)
{
    if (timeline->blocks.count)
        SD_LAST(timeline->blocks).used =
            (uint16_t)(timeline->next - SD_LAST(timeline->blocks).bytes);
}

void sd_timeline_grow(struct sd_timeline *timeline, struct sd_block_pool *pool)
{
    sd_timeline_seal(timeline);
    timeline->next = take_block(pool);
    timeline->limit = timeline->next + SD_BLOCK_BYTES;
    SD_PUSH(timeline->blocks, (struct sd_block){.start_ns = timeline->end_ns,
                                                .bytes = timeline->next,
                                                .call = timeline->call,
                                                .cpu = timeline->cpu,
                                                .reclaiming = timeline->reclaiming});
}

void sd_timeline_mark(struct sd_timeline *timeline, struct sd_block_pool *pool, enum sd_mark mark,
                      uint16_t value)
{
    if (sd_timeline_room(timeline) < SD_LONGEST_PIECE)
        sd_timeline_grow(timeline, pool);
    *timeline->next = (uint8_t)(SD_TAG_MARK | mark << 3);
    timeline->next = sd_put_varint(timeline->next + 1, value);
    if (mark == SD_MARK_CPU)
        timeline->cpu = value;
    else if (mark == SD_MARK_RECLAIM)
        timeline->reclaiming = value;
}

void sd_timeline_add_wait(struct sd_timeline *timeline, const struct sd_wait *wait)
{
    uint8_t *at = timeline->next;
    *at++ = (uint8_t)(wait->reason | (wait->waker != SD_NONE ? HAS_WAKER : 0) |
                      (wait->address ? HAS_ADDRESS : 0));
    if (wait->waker != SD_NONE)
        at = sd_put_varint(sd_put_varint(at, wait->waker), (uint64_t)wait->lag_ns);
    if (wait->address)
        at = sd_put_varint(at, wait->address);
    timeline->next = at;
}

void sd_piece_read_wait(struct sd_piece *piece)
{
    const uint8_t *at = piece->next;
    unsigned head = *at++;
    uint64_t waker = SD_NONE, lag = 0, address = 0;
    if (head & HAS_WAKER)
        at = sd_get_varint(sd_get_varint(at, &waker), &lag);
    if (head & HAS_ADDRESS)
        at = sd_get_varint(at, &address);
    piece->wait = (struct sd_wait){.reason = (enum sd_reason)(head & (HAS_WAKER - 1)),
                                   .waker = (uint32_t)waker,
                                   .lag_ns = (int64_t)lag,
                                   .address = address};
    piece->next = at;
}

void sd_timeline_seek(const struct sd_timeline *timeline, int64_t time_ns, struct sd_piece *piece)
{
    *piece = (struct sd_piece){0};
    if (!timeline->blocks.count)
        return;
    SD_BISECT(later, timeline->blocks.count, timeline->blocks.at[later].start_ns < time_ns);
    const struct sd_block *block = &timeline->blocks.at[later ? later - 1 : 0];
    piece->next_block = block;
    piece->end_block = timeline->blocks.at + timeline->blocks.count;
    piece->end_ns = block->start_ns;
    piece->call = block->call;
    piece->cpu = block->cpu;
    piece->reclaiming = block->reclaiming;
}

static void read_mark(struct sd_piece *piece)
{
    enum sd_mark mark = (enum sd_mark)(*piece->next >> 3);
    uint64_t value;
    piece->next = sd_get_varint(piece->next + 1, &value);
    if (mark == SD_MARK_CPU)
        piece->cpu = (uint16_t)value;
    else if (mark == SD_MARK_RECLAIM)
        piece->reclaiming = value;
    else if (mark == SD_MARK_FAILED)
        piece->failed = true;
    else
        piece->faults++;
}

bool sd_piece_approach(struct sd_piece *piece)
{
    for (;;) {
        if (piece->next == piece->limit) {
            if (piece->next_block == piece->end_block)
                return false;
            piece->next = piece->next_block->bytes;
            piece->limit = piece->next + piece->next_block->used;
            piece->next_block++;
        } else if ((*piece->next & 7) == SD_TAG_MARK) {
            read_mark(piece);
        } else {
            return true;
        }
    }
}
