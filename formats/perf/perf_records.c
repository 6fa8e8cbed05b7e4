/* The records of perf.data, and their order in time. */
#include "core/base/merge_heap.h"
#include "core/base/order.h"
#include "formats/perf/perf_state.h"
#include <linux/perf_event.h>

enum {
    WORD = sizeof(uint64_t),
    HEADER_BYTES = 8,
    RUN_BYTES = 256 << 10, /* keeps seeking short, and little of the file in memory */
    /* Newer than some systems' <linux/perf_event.h>. */
    FORMAT_LOST = 1 << 4,
    MISC_MMAP_BUILD_ID = 1 << 14,
};

bool sd_perf_take_frame(struct sd_bytes_in *in, struct sd_perf_frame *frame)
{
    if (!in->left)
        return false;
    struct sd_bytes_in header = *in;
    frame->type = sd_take_u32(&header);
    frame->misc = (uint16_t)sd_take_integer(&header, sizeof(uint16_t));
    uint64_t size = sd_take_integer(&header, sizeof(uint16_t));
    frame->body = frame->whole = sd_take_part(in, size < HEADER_BYTES ? UINT64_MAX : size);
    sd_take_bytes(&frame->body, HEADER_BYTES);
    struct sd_bytes_in sizes = frame->body;
    uint64_t attached = frame->type == SD_PERF_RECORD_TRACING_DATA ? sd_take_u32(&sizes)
                        : frame->type == SD_PERF_RECORD_AUXTRACE   ? sd_take_u64(&sizes)
                                                                   : 0;
    frame->attachment = sd_take_part(in, attached);
    return !in->failed;
}

/* ---- One record ---- */

static size_t words_of(uint64_t sample_type, uint64_t fields)
{
    return (size_t)__builtin_popcountll(sample_type & fields);
}

static uint64_t take_if(struct sd_bytes_in *in, uint64_t sample_type, uint64_t field)
{
    return sample_type & field ? sd_take_u64(in) : 0;
}

/* perf makes sure that the id has the same place in the records of all events. */
static uint32_t attr_of(const struct sd_perf_file *file, const struct sd_perf_frame *frame)
{
    uint64_t type = file->attrs.at[0].sample_type;
    struct sd_bytes_in in = frame->body;
    bool leading = type & PERF_SAMPLE_IDENTIFIER;
    if (file->attrs.count == 1 || !(leading || type & PERF_SAMPLE_ID))
        return 0;
    if (frame->type != PERF_RECORD_SAMPLE) {
        size_t after = leading ? 0 : words_of(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
        sd_take_bytes(&in, in.left - (after + 1) * WORD);
    } else if (!leading) {
        sd_take_bytes(&in, WORD * words_of(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                     PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
    }
    uint32_t row = sd_map_get(&file->state->attr_rows, sd_take_u64(&in), 0);
    return row == SD_NONE && frame->type != PERF_RECORD_SAMPLE ? 0 : row;
}

static void take_ids(struct sd_bytes_in *in, struct sd_perf_record *record)
{
    record->pid = (int32_t)sd_take_u32(in);
    record->tid = (int32_t)sd_take_u32(in);
}

/* What samples begin with, and other records end with. Only samples have an address. */
static void take_context(struct sd_bytes_in *in, uint64_t type, struct sd_perf_record *record)
{
    if (type & PERF_SAMPLE_TID)
        take_ids(in, record);
    uint64_t time_ns = take_if(in, type, PERF_SAMPLE_TIME);
    record->time_ns = time_ns <= SD_MAX_TIME ? (int64_t)time_ns : 0;
    sd_take_bytes(in,
                  WORD * words_of(type, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
    if (type & PERF_SAMPLE_CPU)
        record->cpu = (int32_t)(sd_take_u64(in) & INT32_MAX);
}

static void skip_counter_values(struct sd_bytes_in *in, uint64_t format)
{
    uint64_t members = format & PERF_FORMAT_GROUP ? sd_take_u64(in) : 1;
    size_t times =
        words_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    size_t each = 1 + words_of(format, PERF_FORMAT_ID | FORMAT_LOST);
    sd_take_bytes(in, WORD * (times + SD_MIN(members, UINT32_MAX) * each));
}

static void take_sample(struct sd_bytes_in *in, const struct sd_perf_attr *attr,
                        struct sd_perf_record *record)
{
    uint64_t type = attr->sample_type;
    take_if(in, type, PERF_SAMPLE_IDENTIFIER);
    record->sample.ip = take_if(in, type, PERF_SAMPLE_IP);
    take_context(in, type, record);
    record->sample.period = type & PERF_SAMPLE_PERIOD ? sd_take_u64(in) : SD_MAX(attr->period, 1);
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(in, attr->read_format);
    uint64_t depth = take_if(in, type, PERF_SAMPLE_CALLCHAIN);
    record->sample.callchain = sd_take_part(in, WORD * SD_MIN(depth, UINT32_MAX));
    record->sample.raw = sd_take_part(in, type & PERF_SAMPLE_RAW ? sd_take_u32(in) : 0);
}

static void take_trailer(struct sd_bytes_in in, const struct sd_perf_attr *attr,
                         struct sd_perf_record *record)
{
    uint64_t type =
        attr->sample_type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                             PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    size_t bytes = WORD * words_of(type, type);
    if (attr->sample_id_all && in.left >= bytes) {
        sd_take_bytes(&in, in.left - bytes);
        take_context(&in, type, record);
    }
}

static void take_mmap(struct sd_bytes_in *in, const struct sd_perf_frame *frame,
                      struct sd_perf_record *record)
{
    enum { IDENTITY_BYTES = 24, ID_OFFSET = 4 };
    take_ids(in, record);
    record->mmap.start = sd_take_u64(in);
    record->mmap.length = sd_take_u64(in);
    record->mmap.file_offset = sd_take_u64(in);
    record->mmap.executable = !(frame->misc & PERF_RECORD_MISC_MMAP_DATA);
    record->mmap.file = (struct sd_perf_build_id){0};
    if (frame->type == PERF_RECORD_MMAP2) {
        const uint8_t *identity = sd_take_bytes(in, IDENTITY_BYTES);
        if (identity && frame->misc & MISC_MMAP_BUILD_ID) {
            record->mmap.file.id = identity + ID_OFFSET;
            record->mmap.file.length = SD_MIN(identity[0], IDENTITY_BYTES - ID_OFFSET);
        }
        sd_take_u64(in); /* protection and flags */
    }
    record->mmap.file.path = sd_take_text(in);
}

static void take_family(struct sd_bytes_in *in, struct sd_perf_record *record)
{
    record->pid = (int32_t)sd_take_u32(in);
    record->fork.parent_pid = (int32_t)sd_take_u32(in);
    record->tid = (int32_t)sd_take_u32(in);
    record->fork.parent_tid = (int32_t)sd_take_u32(in);
}

/* False for a record that is of no use, and for one that is too short, which sets body.failed. */
static bool decode(const struct sd_perf_file *file, struct sd_perf_frame *frame,
                   struct sd_perf_record *record)
{
    struct sd_bytes_in *in = &frame->body;
    if (frame->type >= SD_PERF_RECORD_ATTR)
        return false;
    *record = (struct sd_perf_record){.attr = attr_of(file, frame),
                                      .pid = -1,
                                      .tid = -1,
                                      .cpu = -1,
                                      .in_kernel = (frame->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
                                                   PERF_RECORD_MISC_KERNEL};
    if (record->attr == SD_NONE) {
        in->failed = true;
        return false;
    }
    if (frame->type != PERF_RECORD_SAMPLE)
        take_trailer(*in, &file->attrs.at[record->attr], record);
    switch (frame->type) {
    case PERF_RECORD_SAMPLE:
        record->type = SD_PERF_SAMPLE;
        take_sample(in, &file->attrs.at[record->attr], record);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        record->type = SD_PERF_MMAP;
        take_mmap(in, frame, record);
        break;
    case PERF_RECORD_COMM:
        record->type = SD_PERF_COMM;
        take_ids(in, record);
        record->comm.name = sd_take_text(in);
        record->comm.by_exec = frame->misc & PERF_RECORD_MISC_COMM_EXEC;
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->type = frame->type == PERF_RECORD_FORK ? SD_PERF_FORK : SD_PERF_EXIT;
        take_family(in, record);
        break;
    case PERF_RECORD_LOST:
        record->type = SD_PERF_LOST;
        sd_take_u64(in); /* the event's id */
        record->lost = sd_take_u64(in);
        break;
    default:
        return false;
    }
    return !in->failed;
}

/* ---- Order ---- */

static void extend_runs(struct sd_perf_state *state, size_t start, size_t end, int64_t time_ns)
{
    struct sd_perf_run *run = state->runs.count ? &SD_LAST(state->runs) : NULL;
    if (run && time_ns >= run->last_ns && end - run->start <= RUN_BYTES) {
        run->end = end;
        run->last_ns = time_ns;
        return;
    }
    if (run)
        sd_perf_release(state, run->start, start);
    SD_PUSH(state->runs, (struct sd_perf_run){start, end, time_ns, time_ns});
}

void sd_perf_index(struct sd_perf_file *file)
{
    struct sd_perf_state *state = file->state;
    struct sd_bytes_in in = state->data;
    struct sd_perf_frame frame;
    struct sd_perf_record record;
    size_t start = 0;
    uint64_t unreadable = 0;
    for (; sd_perf_take_frame(&in, &frame); start = state->data.left - in.left) {
        if (decode(file, &frame, &record)) {
            extend_runs(state, start, state->data.left - in.left, record.time_ns);
            file->attrs.at[record.attr].samples += record.type == SD_PERF_SAMPLE;
        }
        unreadable += frame.body.failed;
    }
    if (!file->damage && in.failed)
        file->damage = sd_lasting("the records are cut or damaged after %zu bytes", start);
    if (!file->damage && unreadable)
        file->damage = sd_lasting("%s damaged records were skipped", sd_count(unreadable).text);
    SD_SORT_BY(state->runs, SD_RISING(first_ns), SD_RISING(start));
}

/* A run that is being read, and its next record. */
struct strand {
    const struct sd_perf_run *run;
    struct sd_bytes_in rest;
    struct sd_perf_record record;
};

struct sd_perf_cursor {
    const struct sd_perf_file *file;
    int64_t from_ns;
    SD_VEC(struct strand *) strands; /* of the runs opened so far; NULL once read */
    struct sd_merge_heap heap;
};

static bool advance(const struct sd_perf_cursor *cursor, struct strand *strand)
{
    for (struct sd_perf_frame frame; sd_perf_take_frame(&strand->rest, &frame);)
        if (decode(cursor->file, &frame, &strand->record) &&
            strand->record.time_ns >= cursor->from_ns)
            return true;
    sd_perf_release(cursor->file->state, strand->run->start, strand->run->end);
    return false;
}

static void open_run(struct sd_perf_cursor *cursor, const struct sd_perf_run *run)
{
    struct strand strand = {
        .run = run,
        .rest = {cursor->file->state->data.at + run->start, run->end - run->start, false}};
    SD_PUSH(cursor->strands, NULL);
    if (run->last_ns < cursor->from_ns || !advance(cursor, &strand))
        return;
    SD_LAST(cursor->strands) = SD_NEW(struct strand, 1);
    *SD_LAST(cursor->strands) = strand;
    sd_merge_heap_push(&cursor->heap, strand.record.time_ns, (uint32_t)cursor->strands.count - 1);
}

struct sd_perf_cursor *sd_perf_cursor_new(const struct sd_perf_file *file, int64_t from_ns)
{
    struct sd_perf_cursor *cursor = SD_NEW(struct sd_perf_cursor, 1);
    cursor->file = file;
    cursor->from_ns = from_ns;
    return cursor;
}

bool sd_perf_next(struct sd_perf_cursor *cursor, struct sd_perf_record *record)
{
    const struct sd_perf_state *state = cursor->file->state;
    struct sd_merge_heap *heap = &cursor->heap;
    while (cursor->strands.count < state->runs.count &&
           (!heap->entries.count ||
            state->runs.at[cursor->strands.count].first_ns <= heap->entries.at[0].time_ns))
        open_run(cursor, &state->runs.at[cursor->strands.count]);
    if (!heap->entries.count)
        return false;
    struct strand **first = &cursor->strands.at[heap->entries.at[0].source];
    *record = (*first)->record;
    if (advance(cursor, *first)) {
        sd_merge_heap_advance(heap, (*first)->record.time_ns);
    } else {
        free(*first);
        *first = NULL;
        sd_merge_heap_pop(heap);
    }
    return true;
}

void sd_perf_cursor_free(struct sd_perf_cursor *cursor)
{
    SD_EACH (strand, cursor->strands)
        free(*strand);
    SD_FREE(cursor->strands);
    SD_FREE(cursor->heap.entries);
    free(cursor);
}
