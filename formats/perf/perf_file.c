/* The header, attributes and feature sections of perf.data. */
#include "formats/perf/perf_state.h"
#include <linux/perf_event.h>

enum {
    MAGIC_BYTES = 8,
    PIPE_HEADER_BYTES = 16,
    SECTION_BYTES = 16,
    FEATURE_WORDS = 4,
    FREQUENCY_BIT = 10,
    SAMPLE_ID_ALL_BIT = 18,
};

enum feature {
    TRACING_DATA = 1,
    BUILD_ID,
    HOSTNAME,
    OS_RELEASE,
    ARCH = 6,
    EVENT_DESC = 12,
    DIR_FORMAT = 24,
    COMPRESSED = 27,
    CLOCK_DATA = 29,
};

#define MAX_IN_MEMORY ((size_t)SD_MIN((uint64_t)SIZE_MAX / 2, (uint64_t)8 << 30))

static bool has_magic(const void *bytes, size_t length, const char *magic)
{
    return length >= PIPE_HEADER_BYTES && !memcmp(bytes, magic, MAGIC_BYTES);
}

/* The part of the file that an offset and a size at `in` point to. */
static struct sd_bytes_in take_section(struct sd_bytes_in *in, struct sd_bytes_in whole)
{
    sd_take_bytes(&whole, sd_take_u64(in));
    return sd_take_part(&whole, sd_take_u64(in));
}

/* ---- Attributes ---- */

static sd_str default_name(const struct sd_perf_attr *attr)
{
    static const char *const hardware[] = {"cycles",       "instructions", "cache-references",
                                           "cache-misses", "branches",     "branch-misses"};
    static const char *const software[] = {"cpu-clock",        "task-clock",     "page-faults",
                                           "context-switches", "cpu-migrations", "minor-faults",
                                           "major-faults"};
    if (attr->type == PERF_TYPE_HARDWARE && attr->config < SD_LENGTH(hardware))
        return sd_intern_text(hardware[attr->config]);
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config < SD_LENGTH(software))
        return sd_intern_text(software[attr->config]);
    return sd_intern_text("unnamed");
}

static struct sd_perf_attr take_attr(struct sd_bytes_in *in)
{
    struct sd_perf_attr attr = {.type = sd_take_u32(in)};
    uint32_t size = sd_take_u32(in);
    struct sd_bytes_in rest = sd_take_part(in, SD_MAX(size, PERF_ATTR_SIZE_VER0) - 8);
    attr.config = sd_take_u64(&rest);
    attr.period = sd_take_u64(&rest);
    attr.sample_type = sd_take_u64(&rest);
    attr.read_format = sd_take_u64(&rest);
    uint64_t flags = sd_take_u64(&rest);
    if (flags >> FREQUENCY_BIT & 1)
        attr.period = 0;
    attr.sample_id_all = flags >> SAMPLE_ID_ALL_BIT & 1;
    attr.tracepoint = attr.type == PERF_TYPE_TRACEPOINT;
    return attr;
}

static void add_attr(struct sd_perf_file *file, struct sd_perf_attr attr, struct sd_bytes_in ids)
{
    while (ids.left >= sizeof(uint64_t))
        *sd_map_slot(&file->state->attr_rows, sd_take_u64(&ids), 0) = (uint32_t)file->attrs.count;
    attr.name = default_name(&attr);
    SD_PUSH(file->attrs, attr);
}

struct sd_perf_glance sd_perf_glance(const struct sd_head *head)
{
    bool is_perf = has_magic(head->bytes, head->length, "PERFILE2");
    struct sd_perf_glance glance = {is_perf || has_magic(head->bytes, head->length, "2ELIFREP"),
                                    false, false};
    struct sd_bytes_in whole = {(const uint8_t *)head->bytes, head->length, false}, in = whole;
    sd_take_bytes(&in, MAGIC_BYTES);
    bool piped = sd_take_u64(&in) == PIPE_HEADER_BYTES;
    uint64_t entry_bytes = sd_take_u64(&in);
    struct sd_bytes_in attrs = take_section(&in, whole);
    while (is_perf && !piped && entry_bytes && attrs.left) {
        struct sd_bytes_in entry = sd_take_part(&attrs, entry_bytes);
        struct sd_perf_attr attr = take_attr(&entry);
        glance.tracepoints |= attr.tracepoint;
        glance.other_samples |= !attr.tracepoint && !(attr.type == PERF_TYPE_SOFTWARE &&
                                                      attr.config == PERF_COUNT_SW_DUMMY);
    }
    if (glance.is_perf && !glance.tracepoints && !glance.other_samples)
        glance.tracepoints = glance.other_samples = true;
    return glance;
}

/* ---- Features ---- */

static sd_str take_string(struct sd_bytes_in *in)
{
    struct sd_bytes_in padded = sd_take_part(in, sd_take_u32(in));
    return sd_intern_text(sd_take_text(&padded));
}

static void read_event_names(struct sd_perf_file *file, struct sd_bytes_in in)
{
    uint32_t count = sd_take_u32(&in), attr_bytes = sd_take_u32(&in);
    for (uint32_t row = 0; row < count && row < file->attrs.count; row++) {
        sd_take_bytes(&in, attr_bytes);
        uint32_t ids = sd_take_u32(&in);
        sd_str name = take_string(&in);
        sd_take_bytes(&in, (uint64_t)ids * sizeof(uint64_t));
        if (name)
            file->attrs.at[row].name = name;
    }
}

static void add_build_id(struct sd_perf_file *file, const struct sd_perf_frame *frame)
{
    enum { ID_ROOM = 24, SHA1_BYTES = 20, HAS_SIZE = 1 << 15 };
    struct sd_bytes_in in = frame->body;
    sd_take_u32(&in); /* the pid */
    const uint8_t *id = sd_take_bytes(&in, ID_ROOM);
    const char *path = sd_take_text(&in);
    if (id && *path)
        SD_PUSH(file->build_ids, (struct sd_perf_build_id){path, id,
                                                           frame->misc & HAS_SIZE
                                                               ? SD_MIN(id[SHA1_BYTES], SHA1_BYTES)
                                                               : SHA1_BYTES});
}

static void read_clock(struct sd_perf_file *file, struct sd_bytes_in in)
{
    sd_take_u64(&in); /* the version, and which clock it is */
    uint64_t wall_ns = sd_take_u64(&in), own_ns = sd_take_u64(&in);
    file->has_clock = !in.failed && wall_ns <= SD_MAX_TIME && own_ns <= SD_MAX_TIME;
    file->wall_offset_ns = file->has_clock ? (int64_t)wall_ns - (int64_t)own_ns : 0;
}

static void read_feature(struct sd_perf_file *file, uint64_t feature, struct sd_bytes_in in)
{
    if (feature == TRACING_DATA)
        file->tracing_data = in;
    else if (feature == HOSTNAME)
        file->host = take_string(&in);
    else if (feature == OS_RELEASE)
        file->release = take_string(&in);
    else if (feature == ARCH)
        file->arch = take_string(&in);
    else if (feature == EVENT_DESC)
        read_event_names(file, in);
    else if (feature == COMPRESSED)
        file->state->compressed = true;
    else if (feature == CLOCK_DATA)
        read_clock(file, in);
    else if (feature == BUILD_ID)
        for (struct sd_perf_frame frame; sd_perf_take_frame(&in, &frame);)
            add_build_id(file, &frame);
}

/* ---- The two layouts ---- */

static bool read_file_layout(struct sd_perf_file *file, struct sd_bytes_in in,
                             struct sd_bytes_in whole, struct sd_error *err)
{
    uint64_t entry_bytes = sd_take_u64(&in);
    struct sd_bytes_in attrs = take_section(&in, whole), table = whole;
    uint64_t data_offset = sd_take_u64(&in), data_bytes = sd_take_u64(&in);
    sd_take_bytes(&in, SECTION_BYTES);
    sd_take_bytes(&table, data_offset);
    if (in.failed || attrs.failed || table.failed ||
        entry_bytes < PERF_ATTR_SIZE_VER0 + SECTION_BYTES)
        return sd_fail_byte(err, PIPE_HEADER_BYTES, "the header of perf.data is cut or damaged");
    size_t id_bytes = 0;
    while (attrs.left >= entry_bytes) {
        struct sd_bytes_in entry = sd_take_part(&attrs, entry_bytes);
        struct sd_bytes_in attr = sd_take_part(&entry, entry_bytes - SECTION_BYTES);
        struct sd_bytes_in ids = take_section(&entry, whole);
        if ((id_bytes += ids.left) > whole.left)
            return sd_fail_byte(err, (uint64_t)(entry.at - whole.at), "events' ids overlap");
        add_attr(file, take_attr(&attr), ids);
    }
    if (!data_bytes || data_bytes > table.left) {
        file->damage =
            data_bytes ? "the file is cut short" : "perf did not finish writing the file";
        file->state->data = table;
        file->state->compressed = true; /* perhaps: the features, which would say, are missing */
        return true;
    }
    file->state->data = sd_take_part(&table, data_bytes);
    for (uint64_t word = 0; word < FEATURE_WORDS; word++)
        for (uint64_t bits = sd_take_u64(&in); bits; bits &= bits - 1) {
            uint64_t feature = word * 64 + (uint64_t)__builtin_ctzll(bits);
            struct sd_bytes_in section = take_section(&table, whole);
            if (feature == DIR_FORMAT)
                return sd_fail(err, "this is part of a recording made with perf record --threads; "
                                    "give the output of perf script instead");
            if ((section.failed || table.failed) && !file->damage)
                file->damage = "the file is cut short";
            read_feature(file, feature, section);
        }
    return true;
}

/* In a pipe, what the header would hold comes as records. */
static void read_pipe_layout(struct sd_perf_file *file, struct sd_bytes_in in)
{
    file->state->data = in;
    for (struct sd_perf_frame frame; sd_perf_take_frame(&in, &frame);) {
        if (frame.type == SD_PERF_RECORD_ATTR) {
            struct sd_perf_attr attr = take_attr(&frame.body);
            add_attr(file, attr, frame.body);
        } else if (frame.type == SD_PERF_RECORD_FEATURE) {
            uint64_t feature = sd_take_u64(&frame.body);
            read_feature(file, feature, frame.body);
        } else if (frame.type == SD_PERF_RECORD_TRACING_DATA) {
            file->tracing_data = frame.attachment;
        } else if (frame.type == SD_PERF_RECORD_BUILD_ID) {
            add_build_id(file, &frame);
        }
    }
}

/* ---- Compression ---- */

static bool is_compressed(const struct sd_perf_frame *frame)
{
    return frame->type == SD_PERF_RECORD_COMPRESSED || frame->type == SD_PERF_RECORD_COMPRESSED2;
}

/* The compressed records are the pieces of one zstd frame, which perf never ends. */
static bool unpack(struct sd_perf_state *state, struct sd_error *err)
{
    static const char last_block[] = {1, 0, 0};
    struct sd_perf_frame frame;
    SD_SCOPED sd_buffer packed = {0};
    struct sd_bytes_in in = state->data;
    while (state->compressed && sd_perf_take_frame(&in, &frame)) {
        if (frame.type == SD_PERF_RECORD_COMPRESSED2)
            frame.body = sd_take_part(&frame.body, sd_take_u64(&frame.body));
        if (is_compressed(&frame) && frame.body.left)
            sd_append(&packed, frame.body.at, frame.body.left);
    }
    if (!packed.count)
        return true;
    for (in = state->data; sd_perf_take_frame(&in, &frame);)
        if (frame.type < SD_PERF_RECORD_ATTR)
            sd_append(&state->unpacked, frame.whole.at, frame.whole.left);
    sd_append(&packed, last_block, sizeof last_block);
    SD_OWNED(sd_source) *source =
        sd_source_memory(packed.at, packed.count, "compressed records", err);
    bool done = source && sd_source_read_all(source, MAX_IN_MEMORY, &state->unpacked, err);
    state->data =
        (struct sd_bytes_in){(const uint8_t *)state->unpacked.at, state->unpacked.count, false};
    return done;
}

/* ---- The file ---- */

void sd_perf_release(const struct sd_perf_state *state, size_t start, size_t end)
{
    if (state->unpacked.count)
        return;
    size_t data_offset = (size_t)(state->data.at - state->mapping.bytes);
    sd_mapping_release(&state->mapping, data_offset + start, data_offset + end);
}

static bool read_layout(struct sd_perf_file *file, struct sd_error *err)
{
    struct sd_bytes_in whole = {file->state->mapping.bytes, file->state->mapping.size, false};
    if (has_magic(whole.at, whole.left, "2ELIFREP"))
        return sd_fail(err, "this perf.data is from a big-endian machine; "
                            "give the output of perf script instead");
    if (!has_magic(whole.at, whole.left, "PERFILE2"))
        return sd_fail_byte(err, 0, "this is not a perf.data file");
    struct sd_bytes_in in = whole;
    sd_take_bytes(&in, MAGIC_BYTES);
    if (sd_take_u64(&in) == PIPE_HEADER_BYTES)
        read_pipe_layout(file, in);
    else if (!read_file_layout(file, in, whole, err))
        return false;
    return file->attrs.count || sd_fail(err, "this perf.data describes no events");
}

struct sd_perf_file *sd_perf_open(struct sd_source *source, struct sd_error *err)
{
    struct sd_perf_file *file = SD_NEW(struct sd_perf_file, 1);
    file->state = SD_NEW(struct sd_perf_state, 1);
    if (!sd_mapping_open(&file->state->mapping, source, err) || !read_layout(file, err) ||
        !unpack(file->state, err)) {
        sd_perf_close(file);
        return NULL;
    }
    sd_perf_index(file);
    return file;
}

void sd_perf_close(struct sd_perf_file *file)
{
    if (!file)
        return;
    sd_mapping_close(&file->state->mapping);
    SD_FREE(file->state->unpacked);
    SD_FREE(file->state->runs);
    sd_map_free(&file->state->attr_rows);
    free(file->state);
    SD_FREE(file->attrs);
    SD_FREE(file->build_ids);
    free(file);
}
