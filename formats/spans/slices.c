#include "formats/spans/slices.h"

/* How far down the open slices an end looks for its name, which keeps pairing linear. */
#define MAX_UNWIND 256

struct attribute_range {
    uint32_t first, count;
};

struct sd_slice_mark {
    struct sd_slice slice;
    struct attribute_range attributes, end_attributes;
    uint32_t order; /* in the input */
    enum sd_slice_part part;
};

void sd_slices_attribute(struct sd_slices *slices, sd_str key, sd_str value)
{
    if (slices->attributes.count == UINT32_MAX)
        sd_out_of_memory();
    SD_PUSH(slices->attributes, (struct sd_attribute){key, value});
}

void sd_slices_add(struct sd_slices *slices, enum sd_slice_part part, const struct sd_slice *slice)
{
    if (slices->marks.count == UINT32_MAX)
        sd_out_of_memory();
    struct sd_slice_mark mark = {
        .slice = *slice,
        .attributes = {(uint32_t)slices->taken_attributes,
                       (uint32_t)(slices->attributes.count - slices->taken_attributes)},
        .order = (uint32_t)slices->marks.count,
        .part = part,
    };
    if (part != SD_WHOLE_SLICE)
        mark.slice.duration_ns = 0;
    slices->end_ns = SD_MAX(slices->end_ns, slice->time_ns + SD_MAX(mark.slice.duration_ns, 0));
    slices->taken_attributes = slices->attributes.count;
    SD_PUSH(slices->marks, mark);
}

void sd_slices_take(struct sd_slices *slices, const struct sd_slices *from,
                    const uint32_t *resources)
{
    SD_EACH (mark, from->marks) {
        const struct sd_attribute *attributes = from->attributes.at;
        struct sd_slice slice = mark->slice;
        for (uint32_t i = mark->attributes.first, n = 0; n < mark->attributes.count; i++, n++)
            sd_slices_attribute(slices, attributes[i].key, attributes[i].value);
        slice.resource = resources[slice.resource];
        sd_slices_add(slices, mark->part, &slice);
    }
    slices->end_ns = SD_MAX(slices->end_ns, from->end_ns);
}

void sd_slices_free(struct sd_slices *slices)
{
    SD_FREE(slices->marks);
    SD_FREE(slices->attributes);
    slices->taken_attributes = 0;
}

/* With a context, the longer of two that start together comes first, as their parent. */
static int by_track_and_time(const void *left, const void *right, void *by_length)
{
    const struct sd_slice_mark *a = left, *b = right;
    if (a->slice.track != b->slice.track)
        return SD_ORDER(a->slice.track, b->slice.track);
    if (a->slice.time_ns != b->slice.time_ns)
        return SD_ORDER(a->slice.time_ns, b->slice.time_ns);
    if (by_length && a->slice.duration_ns != b->slice.duration_ns)
        return SD_ORDER(b->slice.duration_ns, a->slice.duration_ns);
    return SD_ORDER(a->order, b->order);
}

static void sort_marks(struct sd_slices *slices, bool by_length)
{
    void *context = by_length ? slices : NULL;
    for (size_t i = 1; i < slices->marks.count; i++) {
        if (by_track_and_time(&slices->marks.at[i - 1], &slices->marks.at[i], context) > 0) {
            SD_SORT(slices->marks, by_track_and_time, context);
            return;
        }
    }
}

static void close_at(struct sd_slice_mark *begin, int64_t end_ns)
{
    begin->slice.duration_ns = SD_MIN(end_ns - begin->slice.time_ns, SD_MAX_TIME);
    begin->part = SD_WHOLE_SLICE;
}

/* The place in `open` of the slice that this end belongs to. */
static size_t find_begin(const struct sd_slice_mark *marks, const sd_rows *open, sd_str name)
{
    for (size_t i = open->count; name && i > 0 && open->count - i < MAX_UNWIND; i--)
        if (marks[open->at[i - 1]].slice.name == name)
            return i - 1;
    return open->count - 1;
}

static void close_open(struct sd_slice_mark *marks, sd_rows *open, const struct sd_slice_mark *end)
{
    size_t found = find_begin(marks, open, end->slice.name), kept = found;
    struct sd_slice_mark *begin = &marks[open->at[found]];
    for (size_t i = found + 1; i < open->count; i++) {
        /* Events of one instant may be listed in the wrong order: those are not within it. */
        struct sd_slice_mark *inner = &marks[open->at[i]];
        bool within = inner->slice.time_ns != end->slice.time_ns &&
                      inner->slice.time_ns != begin->slice.time_ns;
        if (within && inner->part == SD_SLICE_BEGIN) {
            close_at(inner, end->slice.time_ns);
            inner->slice.flags |= end->slice.by_name ? SD_SPAN_UNFINISHED : 0;
        }
        if (!within || end->slice.by_name) /* its own end may yet come */
            open->at[kept++] = open->at[i];
    }
    open->count = kept;
    if (begin->part == SD_WHOLE_SLICE)
        begin->slice.flags &= (uint16_t)~SD_SPAN_UNFINISHED;
    close_at(begin, end->slice.time_ns);
    begin->slice.by_name = end->slice.by_name;
    begin->slice.flags |= end->slice.flags;
    begin->end_attributes = end->attributes;
}

/* Leaves only whole slices. */
static void pair(struct sd_slices *slices)
{
    struct sd_slice_mark *marks = slices->marks.at;
    SD_SCOPED sd_rows open = {0};
    uint32_t kept = 0;
    const struct sd_slice *unwound = NULL;
    for (size_t i = 0; i < slices->marks.count; i++) {
        struct sd_slice_mark mark = marks[i];
        if (open.count && marks[SD_LAST(open)].slice.track != mark.slice.track)
            open.count = 0;
        if (mark.part == SD_SLICE_BEGIN)
            SD_PUSH(open, kept);
        if (mark.part != SD_SLICE_END) {
            marks[kept++] = mark;
            unwound = NULL;
            continue;
        }
        /* The end of a slice that its parent's end, at the same instant, has just closed. */
        bool late = unwound && unwound->track == mark.slice.track &&
                    unwound->name == mark.slice.name &&
                    unwound->time_ns + unwound->duration_ns == mark.slice.time_ns;
        unwound = NULL;
        if (late)
            continue;
        if (!open.count || (mark.slice.by_name &&
                            marks[open.at[find_begin(marks, &open, mark.slice.name)]].slice.name !=
                                mark.slice.name)) {
            slices->stray_ends++;
            continue;
        }
        struct sd_slice_mark *innermost = &marks[SD_LAST(open)];
        bool unwinds = find_begin(marks, &open, mark.slice.name) + 1 < open.count;
        close_open(marks, &open, &mark);
        if (unwinds && innermost->part == SD_WHOLE_SLICE && !mark.slice.by_name)
            unwound = &innermost->slice;
    }
    slices->marks.count = kept;
    SD_EACH (mark, slices->marks) {
        if (mark->part == SD_SLICE_BEGIN ||
            (mark->slice.flags & SD_SPAN_UNFINISHED && !mark->slice.duration_ns)) {
            close_at(mark, slices->end_ns);
            mark->slice.flags |= SD_SPAN_UNFINISHED;
        }
    }
}

static int64_t end_of(const struct sd_slice *slice)
{
    return slice->time_ns + SD_MAX(slice->duration_ns, 0);
}

/* Rounding makes many a child end just after its parent, so the larger part of it decides. */
static bool lies_within(const struct sd_slice *inner, const struct sd_slice *outer)
{
    int64_t inside = end_of(outer) - inner->time_ns, beyond = end_of(inner) - end_of(outer);
    if (inner->by_name && beyond > 0) /* they overlap, side by side */
        return false;
    return inner->track == outer->track && (inside > 0 ? beyond <= inside : !inside && !beyond);
}

/* Names are hashed by their text, since their numbers vary from run to run. */
static uint64_t fingerprint(struct sd_slices *slices)
{
    uint64_t sum = 0;
    SD_EACH (mark, slices->marks)
        sum = sd_mix(sum + (uint64_t)mark->slice.time_ns) + (uint64_t)mark->slice.duration_ns +
              sd_mix((uint32_t)mark->slice.tid +
                     sd_hash(sd_text(mark->slice.name), sd_text_length(mark->slice.name)));
    return sum;
}

static void copy_attributes(const struct sd_slices *slices, struct attribute_range range,
                            struct sd_spans *spans)
{
    for (uint32_t i = range.first; i < range.first + range.count; i++)
        sd_spans_add_attribute(spans, slices->attributes.at[i].key, slices->attributes.at[i].value);
}

static bool nest(struct sd_slices *slices, struct sd_spans *spans)
{
    const struct sd_slice_mark *marks = slices->marks.at;
    uint64_t seed = fingerprint(slices);
    SD_SCOPED sd_rows open = {0};
    for (uint32_t i = 0; i < slices->marks.count; i++) {
        const struct sd_slice *slice = &marks[i].slice;
        while (open.count && !lies_within(slice, &marks[SD_LAST(open)].slice))
            open.count--;
        struct sd_span_record record = {
            .trace.low = sd_mix(seed + (open.count ? open.at[0] : i)),
            .id = sd_mix(seed + i),
            .parent_id = open.count ? sd_mix(seed + SD_LAST(open)) : 0,
            .start_ns = slice->time_ns,
            .duration_ns = slice->duration_ns,
            .name = slice->name,
            .resource = slice->resource,
            .tid = slice->tid,
            .flags = slice->flags,
        };
        copy_attributes(slices, marks[i].attributes, spans);
        copy_attributes(slices, marks[i].end_attributes, spans);
        if (sd_spans_add(spans, &record) == SD_NONE)
            return false;
        SD_PUSH(open, i);
    }
    return true;
}

bool sd_slices_finish(struct sd_slices *slices, struct sd_spans *spans)
{
    sort_marks(slices, false);
    pair(slices);
    sort_marks(slices, true);
    spans->recording_end_ns = SD_MAX(spans->recording_end_ns, slices->end_ns);
    bool fits = nest(slices, spans);
    sd_slices_free(slices);
    return fits;
}
