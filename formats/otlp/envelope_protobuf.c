#include "formats/otlp/framing.h"

#define MAX_MESSAGE_BYTES ((size_t)1 << 30)
#define CHUNK_BYTES ((size_t)256 << 10)

enum { BATCH_RESOURCE = 1, RESOURCE_ATTRIBUTES = 1, SCOPE_ITSELF = 1 };
enum { LOG_TIME = 1, SPAN_START = 7, SPAN_END = 8 };

struct walk {
    const struct sd_otlp_protobuf_reader *reader;
    void *context;
    struct sd_pb_fault fault;
    bool cut; /* the message at hand is known to be */
};

/* The Collector writes every signal to the same file, and nothing but their fields tells them
 * apart: the numbers of one's times have other types in the others. */
static bool is_other_signal(struct sd_pb record, enum sd_otlp_signal signal)
{
    struct sd_pb_fault fault = {0};
    record.fault = &fault;
    for (struct sd_pb_field field; sd_pb_next(&record, &field);)
        if (signal == SD_OTLP_LOGS ? field.number == LOG_TIME
                                   : field.number == SPAN_START || field.number == SPAN_END)
            return field.type != SD_PB_FIXED64;
    return signal == SD_OTLP_TRACES && !fault.cause;
}

/* Like sd_pb_next, but also gives the field that a cut went through, so that the whole records
 * within it are kept. */
static bool next_maybe_cut(struct walk *walk, struct sd_pb *message, struct sd_pb_field *field)
{
    if (walk->fault.cause)
        return false;
    if (sd_pb_next(message, field))
        return true;
    if (!walk->cut || !walk->fault.cut)
        return false;
    walk->fault = (struct sd_pb_fault){0};
    message->at = message->end;
    return true;
}

static void walk_scope(struct walk *walk, struct sd_pb scope)
{
    const struct sd_otlp_protobuf_reader *reader = walk->reader;
    for (struct sd_pb_field field; sd_pb_next(&scope, &field);) {
        struct sd_pb inner = sd_pb_inner(&scope, &field);
        if (field.number == SD_OTLP_RECORDS && !is_other_signal(inner, reader->signal))
            reader->record(walk->context, inner);
        else if (field.number == SCOPE_ITSELF && reader->scope)
            reader->scope(walk->context, inner);
    }
    if (reader->end.scope)
        reader->end.scope(walk->context);
}

static void walk_resource(struct walk *walk, struct sd_pb resource)
{
    for (struct sd_pb_field field; sd_pb_next(&resource, &field);)
        if (field.number == RESOURCE_ATTRIBUTES)
            walk->reader->resource_attribute(walk->context, sd_pb_inner(&resource, &field));
}

static void walk_batch(struct walk *walk, struct sd_pb batch)
{
    for (struct sd_pb_field field; next_maybe_cut(walk, &batch, &field);)
        if (field.number == BATCH_RESOURCE)
            walk_resource(walk, sd_pb_inner(&batch, &field));
        else if (field.number == SD_OTLP_SCOPES || field.number == SD_OTLP_OLD_SCOPES)
            walk_scope(walk, sd_pb_inner(&batch, &field));
    walk->reader->end.batch(walk->context);
}

static void walk_message(struct walk *walk, struct sd_chars bytes)
{
    struct sd_pb message = sd_pb_over(bytes.at, bytes.length, &walk->fault);
    for (struct sd_pb_field field; next_maybe_cut(walk, &message, &field);)
        if (field.number == SD_OTLP_BATCHES)
            walk_batch(walk, sd_pb_inner(&message, &field));
}

/* `bytes` lie at this offset of the input. */
static bool check(const struct walk *walk, const char *bytes, uint64_t offset, struct sd_error *err)
{
    return !walk->fault.cause || (walk->cut && walk->fault.cut) ||
           sd_fail_byte(err, offset + (uint64_t)(walk->fault.at - bytes), "bad OTLP protobuf: %s",
                        walk->fault.cause);
}

bool sd_otlp_read_message(const struct sd_otlp_protobuf_reader *reader, void *context,
                          struct sd_chars bytes, struct sd_error *err)
{
    struct walk walk = {.reader = reader, .context = context};
    walk_message(&walk, bytes);
    return check(&walk, bytes.at, 0, err);
}

bool sd_otlp_read_batch(const struct sd_otlp_protobuf_reader *reader, void *context,
                        struct sd_chars bytes, struct sd_error *err)
{
    struct walk walk = {.reader = reader, .context = context};
    walk_batch(&walk, sd_pb_over(bytes.at, bytes.length, &walk.fault));
    return check(&walk, bytes.at, 0, err);
}

static bool read_packed(const struct walk *walk, struct sd_chars bytes, struct sd_error *err)
{
    SD_SCOPED sd_buffer message = {0};
    SD_OWNED(sd_source) *source = sd_source_memory(bytes.at, bytes.length, "message", err);
    if (!source || !sd_source_read_all(source, MAX_MESSAGE_BYTES, &message, err))
        return false;
    struct sd_chars unpacked = sd_chars_in(&message);
    if (SD_STARTS(unpacked, "{") && walk->reader->json)
        return walk->reader->json(walk->context, unpacked, err);
    return sd_otlp_read_message(walk->reader, walk->context, unpacked, err);
}

static enum sd_framing framing_of(const struct sd_source *source, enum sd_otlp_signal signal)
{
    struct sd_chars head;
    head.at = sd_source_head(source, &head.length);
    enum sd_framing framing = sd_otlp_framing(head, signal);
    /* With --input-format, the first record may lie beyond the head. */
    return framing < SD_FRAMINGS ? framing
           : *head.at            ? SD_FRAMED_AS_FIELDS
                                 : SD_FRAMED_BY_COLLECTOR;
}

bool sd_otlp_read_file(const struct sd_otlp_protobuf_reader *reader, void *context,
                       struct sd_source *source, uint64_t *cut_at, struct sd_error *err)
{
    struct walk walk = {.reader = reader, .context = context};
    enum sd_framing framing = framing_of(source, reader->signal);
    SD_SCOPED sd_buffer window = {0};
    bool ended = false;
    *cut_at = 0;
    for (uint64_t offset = 0; !ended;) {
        /* At least as much again as is kept, so that a long message is measured only a few times.
         */
        size_t more = SD_CLAMP(window.count, CHUNK_BYTES, MAX_MESSAGE_BYTES / 8);
        if (!sd_source_fill(source, &window, window.count + more, &ended, err))
            return false;
        struct sd_chars rest = {window.at, window.count};
        for (struct sd_chars after = rest; rest.length; rest = after) {
            struct sd_frame frame = sd_take_frame(&after, framing);
            if (frame.stated_length > MAX_MESSAGE_BYTES)
                return sd_fail_byte(err, offset + window.count - rest.length,
                                    "a message is longer than the limit of 1 GiB");
            if (frame.cut && !ended)
                break;
            walk.cut = frame.cut;
            if (!frame.packed)
                walk_message(&walk, frame.message);
            else if (!frame.cut && !read_packed(&walk, frame.message, err))
                return false;
            if (!check(&walk, window.at, offset, err))
                return false;
            if (reader->after_frame)
                reader->after_frame(context);
            *cut_at = frame.cut ? offset + window.count : 0;
        }
        offset += window.count - rest.length;
        memmove(window.at, rest.at, rest.length);
        window.count = rest.length;
    }
    return true;
}

bool sd_otlp_is_protobuf(struct sd_chars head, enum sd_otlp_signal signal)
{
    return sd_otlp_framing(head, signal) < SD_FRAMINGS;
}
