#include "core/trace/pieces.h"
#include "core/base/bisect.h"
#include <string.h>

/* How many rows of one id are considered for a match, which keeps the pass linear. */
#define MAX_CANDIDATES 64
#define INCOMPLETE (SD_SPAN_UNTIMED | SD_SPAN_UNFINISHED)

struct piece {
    uint64_t id; /* as read */
    uint32_t row;
    bool is_server_half;
};

struct joiner {
    struct sd_spans *spans;
    struct sd_repairs *repairs;
    SD_VEC(struct piece) pieces; /* of one trace, by id */
    uint32_t *joined_to;         /* for each row, once any is joined: another row, or itself */
    SD_VEC(uint64_t) seen;
    int64_t earliest_ns; /* of all spans that have a time; 0 if none has */
};

/* Most traces have only whole spans with ids of their own. */
static bool needs_work(struct joiner *joiner, const uint32_t *rows, uint32_t count)
{
    const struct sd_spans *spans = joiner->spans;
    size_t size = 16;
    while (size < (size_t)count * 2)
        size *= 2;
    SD_RESERVE(joiner->seen, size);
    uint64_t *seen = memset(joiner->seen.at, 0, size * sizeof *seen);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t id = spans->id[rows[i]];
        size_t slot = sd_mix(id) & (size - 1);
        while (seen[slot] && seen[slot] != id)
            slot = (slot + 1) & (size - 1);
        if (seen[slot] == id || spans->flags[rows[i]] & SD_SPAN_UNTIMED)
            return true;
        seen[slot] = id;
    }
    return false;
}

/* Within an id, the most complete come first, since the others join them. */
static int by_id(const void *left, const void *right, void *context)
{
    const struct piece *a = left, *b = right;
    const struct sd_spans *spans = context;
    if (a->id != b->id)
        return SD_ORDER(a->id, b->id);
    int lacks = SD_ORDER(spans->flags[a->row] & INCOMPLETE, spans->flags[b->row] & INCOMPLETE);
    return lacks ? lacks : SD_ORDER(a->row, b->row);
}

static bool is_server(const struct sd_spans *spans, uint32_t row)
{
    return spans->flags[row] & SD_SPAN_SHARED || spans->kind[row] == SD_KIND_SERVER ||
           spans->kind[row] == SD_KIND_CONSUMER;
}

/* How well `part` fits as a part of `whole`; 0 if it cannot be one. */
static int fit_as_part(const struct sd_spans *spans, uint32_t part, uint32_t whole)
{
    bool same_start = spans->start_ns[part] == spans->start_ns[whole];
    bool nameless = !spans->name[part] || !spans->name[whole];
    bool adds_no_time =
        spans->flags[part] & SD_SPAN_UNTIMED ||
        (same_start && (spans->flags[part] & SD_SPAN_UNFINISHED ||
                        (nameless && spans->duration_ns[part] == spans->duration_ns[whole])));
    bool same_side = is_server(spans, part) == is_server(spans, whole);
    sd_str a = sd_span_service(spans, part), b = sd_span_service(spans, whole);
    bool takes_sides = spans->kind[part] || spans->flags[part] & SD_SPAN_SHARED;
    if (!adds_no_time || (a && b && a != b) || (takes_sides && spans->kind[whole] && !same_side))
        return 0;
    return 1 + same_side + 2 * (spans->resource[part] == spans->resource[whole]);
}

static void append_attributes(struct sd_spans *spans, uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++)
        sd_spans_add_attribute(spans, spans->attributes.at[i].key, spans->attributes.at[i].value);
    spans->taken_attributes = (uint32_t)spans->attributes.count;
}

static void join_attributes(struct sd_spans *spans, uint32_t part, uint32_t whole)
{
    uint32_t first = spans->first_attribute[whole], count = spans->attribute_count[whole];
    uint32_t added = SD_MIN(spans->attribute_count[part], UINT16_MAX - count);
    if (added && first + count != spans->attributes.count) {
        spans->first_attribute[whole] = (uint32_t)spans->attributes.count;
        append_attributes(spans, first, count);
    }
    append_attributes(spans, spans->first_attribute[part], added);
    spans->attribute_count[whole] = (uint16_t)(count + added);
}

static void join(struct joiner *joiner, uint32_t part, uint32_t whole)
{
    struct sd_spans *spans = joiner->spans;
    if (!joiner->joined_to) {
        joiner->joined_to = SD_NEW(uint32_t, spans->count);
        for (uint32_t row = 0; row < spans->count; row++)
            joiner->joined_to[row] = row;
    }
    joiner->joined_to[part] = whole;
    joiner->repairs->parts++;
    if (spans->flags[whole] & ~spans->flags[part] & SD_SPAN_UNFINISHED) {
        spans->duration_ns[whole] =
            SD_MIN(spans->duration_ns[part], SD_MAX_TIME - spans->start_ns[whole]);
        spans->flags[whole] &= (uint16_t)~SD_SPAN_UNFINISHED;
    }
    spans->flags[whole] |= spans->flags[part] & (SD_SPAN_ERROR | SD_SPAN_SHARED);
#define FILL(column) (spans->column[whole] = spans->column[spans->column[whole] ? whole : part])
    FILL(name);
    FILL(kind);
    FILL(resource);
    FILL(parent_id);
    FILL(tid);
#undef FILL
    join_attributes(spans, part, whole);
}

/* Leaves in `pieces` the rows that are spans. */
static void join_parts(struct joiner *joiner)
{
    struct piece *pieces = joiner->pieces.at;
    size_t kept = 0, first = 0;
    for (size_t i = 0; i < joiner->pieces.count; i++) {
        first = kept && pieces[first].id == pieces[i].id ? first : kept;
        uint32_t whole = SD_NONE;
        int best = 0;
        for (size_t k = first; k < SD_MIN(kept, first + MAX_CANDIDATES); k++) {
            int fit = fit_as_part(joiner->spans, pieces[i].row, pieces[k].row);
            whole = fit > best ? pieces[k].row : whole;
            best = SD_MAX(best, fit);
        }
        if (best)
            join(joiner, pieces[i].row, whole);
        else
            pieces[kept++] = pieces[i];
    }
    joiner->pieces.count = kept;
}

static void separate_halves(struct joiner *joiner)
{
    struct sd_spans *spans = joiner->spans;
    struct piece *pieces = joiner->pieces.at;
    for (size_t first = 0, end; first < joiner->pieces.count; first = end) {
        uint32_t client = SD_NONE;
        for (end = first; end < joiner->pieces.count && pieces[end].id == pieces[first].id; end++)
            if (!is_server(spans, pieces[end].row))
                client = SD_MIN(client, pieces[end].row);
        for (size_t i = first; client != SD_NONE && i < end; i++) {
            uint32_t row = pieces[i].row;
            pieces[i].is_server_half = is_server(spans, row);
            if (!pieces[i].is_server_half)
                continue;
            if (!spans->parent_id[client])
                spans->parent_id[client] = spans->parent_id[row];
            spans->parent_id[row] = pieces[i].id;
            /* Copies of one server get one id, and linking then drops all but one. */
            spans->id[row] = sd_mix(pieces[i].id + sd_mix((uint64_t)spans->start_ns[row] + 1));
        }
    }
}

/* Of the rows with its parent's id: one of its own service, a server, one open at the time. */
static uint32_t likeliest_parent(const struct joiner *joiner, uint32_t child)
{
    const struct sd_spans *spans = joiner->spans;
    SD_BISECT(first, joiner->pieces.count, joiner->pieces.at[first].id < spans->parent_id[child]);
    uint32_t parent = SD_NONE;
    int best = -1;
    for (size_t i = first; i < SD_MIN(joiner->pieces.count, first + MAX_CANDIDATES); i++) {
        const struct piece *piece = &joiner->pieces.at[i];
        if (piece->id != spans->parent_id[child])
            break;
        uint32_t row = piece->row;
        bool open = spans->start_ns[row] <= spans->start_ns[child] &&
                    spans->start_ns[child] <= sd_span_end(spans, row);
        int fit = 8 * (sd_span_service(spans, row) == sd_span_service(spans, child)) +
                  4 * piece->is_server_half + 2 * (spans->resource[row] == spans->resource[child]) +
                  open;
        parent = fit > best ? row : parent;
        best = SD_MAX(best, fit);
    }
    return parent;
}

/* A span with no time of its own is placed at the start of its parent, its trace, or the input. */
static void adopt_and_place(struct joiner *joiner)
{
    struct sd_spans *spans = joiner->spans;
    int64_t earliest = INT64_MAX;
    SD_EACH (piece, joiner->pieces)
        if (!(spans->flags[piece->row] & SD_SPAN_UNTIMED))
            earliest = SD_MIN(earliest, spans->start_ns[piece->row]);
    SD_EACH (piece, joiner->pieces) {
        uint32_t row = piece->row, parent = likeliest_parent(joiner, row);
        if (parent != SD_NONE && !piece->is_server_half)
            spans->parent_id[row] = spans->id[parent];
        if (!(spans->flags[row] & SD_SPAN_UNTIMED))
            continue;
        bool timed_parent = parent != SD_NONE && !(spans->flags[parent] & SD_SPAN_UNTIMED);
        int64_t start = timed_parent            ? spans->start_ns[parent]
                        : earliest == INT64_MAX ? joiner->earliest_ns
                                                : earliest;
        spans->start_ns[row] = start;
        spans->duration_ns[row] = SD_MIN(spans->duration_ns[row], SD_MAX_TIME - start);
        spans->flags[row] &= (uint16_t)~SD_SPAN_UNFINISHED;
        joiner->repairs->untimed++;
    }
}

static void join_trace(struct joiner *joiner, const uint32_t *rows, uint32_t count)
{
    joiner->pieces.count = 0;
    for (uint32_t i = 0; i < count; i++)
        SD_PUSH(joiner->pieces, (struct piece){.id = joiner->spans->id[rows[i]], .row = rows[i]});
    SD_SORT(joiner->pieces, by_id, joiner->spans);
    join_parts(joiner);
    separate_halves(joiner);
    adopt_and_place(joiner);
}

static void drop_joined(struct sd_spans *spans, uint32_t *joined_to)
{
    SD_EACH (event, spans->events)
        event->span = event->span < spans->count ? joined_to[event->span] : event->span;
    uint32_t kept = 0;
    for (uint32_t row = 0; row < spans->count; row++)
        if (joined_to[row] == row)
            joined_to[kept++] = row;
    sd_spans_reorder(spans, joined_to, kept);
}

static int64_t earliest_start(const struct sd_spans *spans)
{
    int64_t earliest = INT64_MAX;
    for (uint32_t row = 0; row < spans->count; row++)
        if (!(spans->flags[row] & SD_SPAN_UNTIMED))
            earliest = SD_MIN(earliest, spans->start_ns[row]);
    return earliest == INT64_MAX ? 0 : earliest;
}

void sd_join_pieces(struct sd_spans *spans, struct sd_repairs *repairs)
{
    size_t traces = spans->trace_ids.count;
    uint32_t *ends = SD_NEW(uint32_t, traces + 1), total = 0;
    for (uint32_t row = 0; row < spans->count; row++)
        if (spans->flags[row] & SD_SPAN_PIECE)
            ends[spans->trace[row] + 1]++, total++;
    for (size_t trace = 0; total && trace < traces; trace++)
        ends[trace + 1] += ends[trace];
    SD_SCOPED uint32_t *rows = SD_NEW(uint32_t, total);
    for (uint32_t row = 0; total && row < spans->count; row++)
        if (spans->flags[row] & SD_SPAN_PIECE)
            rows[ends[spans->trace[row]]++] = row;

    struct joiner joiner = {.spans = spans, .repairs = repairs};
    joiner.earliest_ns = total ? earliest_start(spans) : 0;
    for (uint32_t trace = 0, first = 0; total && trace < traces; first = ends[trace++])
        if (needs_work(&joiner, rows + first, ends[trace] - first))
            join_trace(&joiner, rows + first, ends[trace] - first);
    free(ends);
    if (joiner.joined_to)
        drop_joined(spans, joiner.joined_to);
    free(joiner.joined_to);
    SD_FREE(joiner.pieces);
    SD_FREE(joiner.seen);
}
