/* Works on one trace at a time, so that its tables stay small and in the cache. */
#include "core/trace/link.h"
#include "core/base/parallel.h"
#include "core/trace/layout.h"
#include "core/trace/pieces.h"
#include "core/trace/timing.h"
#include <string.h>

/* How many spans of one id are tried as a parent, so that reused ids cannot be quadratic. */
enum { MOST_NAMESAKES = 16, SHORT_TRACE = 96 };

struct member {
    int64_t start_ns;
    uint32_t row;
};

struct family {
    uint32_t parent, first_child, next_sibling, namesake, mark;
};

struct linker {
    struct sd_spans *spans;
    struct sd_repairs *repairs;
    SD_VEC(struct member) members; /* of the present trace, by start */
    SD_VEC(struct family) family;  /* by member */
    sd_rows slots;                 /* open addressing: id to member */
    struct sd_map copies;
    struct sd_layout layout;
};

static void repair_lengths(struct sd_spans *spans, struct sd_repairs *repairs)
{
    int64_t end = spans->recording_end_ns ? spans->recording_end_ns : -SD_MAX_TIME;
    for (uint32_t row = 0; row < spans->count; row++) {
        repairs->negative += spans->duration_ns[row] < 0;
        spans->start_ns[row] = SD_CLAMP(spans->start_ns[row], -SD_MAX_TIME, SD_MAX_TIME);
        int64_t longest = SD_MAX_TIME - SD_MAX(spans->start_ns[row], 0);
        spans->duration_ns[row] = SD_CLAMP(spans->duration_ns[row], 0, longest);
        end = SD_MAX(end, sd_span_end(spans, row));
    }
    end = SD_MIN(end, SD_MAX_TIME);
    spans->recording_end_ns = spans->count ? end : spans->recording_end_ns;
    /* A reader that knows where its own recording ends has set the length already. */
    for (uint32_t row = 0; row < spans->count; row++)
        if ((spans->flags[row] & SD_SPAN_UNFINISHED) && !spans->duration_ns[row])
            spans->duration_ns[row] = SD_MIN(end - spans->start_ns[row], SD_MAX_TIME);
}

static int by_start(const void *left, const void *right, void *context)
{
    const struct member *a = left, *b = right;
    const struct sd_spans *spans = context;
    if (a->start_ns != b->start_ns)
        return SD_ORDER(a->start_ns, b->start_ns);
    if (spans->duration_ns[a->row] != spans->duration_ns[b->row])
        return SD_ORDER(spans->duration_ns[b->row], spans->duration_ns[a->row]);
    return spans->id[a->row] != spans->id[b->row] ? SD_ORDER(spans->id[a->row], spans->id[b->row])
                                                  : SD_ORDER(a->row, b->row);
}

static void sort_members(struct linker *l)
{
    if (l->members.count > SHORT_TRACE) {
        SD_SORT(l->members, by_start, l->spans);
        return;
    }
    for (size_t i = 1; i < l->members.count; i++) {
        struct member moved = l->members.at[i], *place = &l->members.at[i];
        for (; place > l->members.at && by_start(place - 1, &moved, l->spans) > 0; place--)
            place[0] = place[-1];
        *place = moved;
    }
}

static uint32_t *slot_of(struct linker *l, uint64_t id)
{
    size_t mask = l->slots.count - 1, i = sd_mix(id) & mask;
    while (l->slots.at[i] != SD_NONE && l->spans->id[l->members.at[l->slots.at[i]].row] != id)
        i = (i + 1) & mask;
    return &l->slots.at[i];
}

static void clear_slots(struct linker *l)
{
    size_t size = 16;
    while (size < l->members.count * 2)
        size *= 2;
    l->slots.count = 0;
    SD_RESERVE(l->slots, size);
    l->slots.count = size;
    memset(l->slots.at, 0xff, size * sizeof *l->slots.at);
}

/* Gives the exporter's copy, whose names and times people know, the tracer's facts too. */
static void join_copies(struct sd_spans *spans, uint32_t kept, uint32_t traced)
{
    spans->tid[kept] = spans->tid[traced] ? spans->tid[traced] : spans->tid[kept];
    spans->end_tid[kept] = spans->end_tid[traced];
    spans->flags[kept] |= SD_SPAN_TRACER | (spans->flags[traced] & SD_SPAN_ERROR);
    if (!spans->attribute_count[kept]) {
        spans->first_attribute[kept] = spans->first_attribute[traced];
        spans->attribute_count[kept] = spans->attribute_count[traced];
    }
    struct sd_resource own = *sd_span_resource(spans, kept),
                       *other = &spans->resources.at[spans->resource[traced]];
    sd_str service = own.service ? own.service : other->service;
    sd_str host = other->host ? other->host : own.host;
    int32_t pid = other->pid ? other->pid : own.pid;
    if (service == own.service && host == own.host && pid == own.pid)
        return;
    SD_SCOPED struct sd_attribute *copy = SD_NEW(struct sd_attribute, own.attribute_count);
    for (uint32_t i = 0; i < own.attribute_count; i++)
        copy[i] = spans->resource_attributes.at[own.first_attribute + i];
    spans->resource[kept] = sd_spans_resource(spans, service, host, pid, copy, own.attribute_count);
}

/* Whether a span with this id and content came before. Remembers it. */
static bool seen_before(struct linker *l, uint32_t row)
{
    const struct sd_spans *s = l->spans;
    uint64_t content[] = {(uint64_t)s->start_ns[row], (uint64_t)s->duration_ns[row],
                          s->parent_id[row], (uint64_t)s->name[row] << 32 | sd_span_service(s, row),
                          s->flags[row] & SD_SPAN_TRACER};
    return !sd_map_is_new(&l->copies, s->id[row], sd_hash(content, sizeof content));
}

/* Tracers in Zipkin's manner give both halves of a call one id, whatever format they end up in. */
static bool nest_halves(struct sd_spans *spans, uint32_t a, uint32_t b)
{
    uint32_t server = spans->kind[a] == SD_KIND_SERVER ? a : b, client = server == a ? b : a;
    if (spans->kind[server] != SD_KIND_SERVER || spans->kind[client] != SD_KIND_CLIENT ||
        spans->parent_id[server] != spans->parent_id[client])
        return false;
    spans->parent_id[server] = spans->id[client];
    return true;
}

/* Settles a span whose id an earlier member has. True if nothing of it is left to keep. */
static bool absorb(struct linker *l, uint32_t earlier, uint32_t row)
{
    struct sd_spans *spans = l->spans;
    struct member *member = &l->members.at[earlier];
    bool traced = spans->flags[row] & SD_SPAN_TRACER, joined = l->family.at[earlier].mark;
    if (!joined)
        seen_before(l, member->row);
    if (seen_before(l, row)) {
        l->repairs->duplicates++;
        return true;
    }
    if (joined || !spans->id[row] || traced == !!(spans->flags[member->row] & SD_SPAN_TRACER)) {
        l->repairs->reused_ids += spans->id[row] && !nest_halves(spans, member->row, row);
        return false;
    }
    uint32_t kept = traced ? member->row : row;
    join_copies(spans, kept, traced ? row : member->row);
    *member = (struct member){spans->start_ns[kept], kept};
    l->family.at[earlier].mark = true;
    l->repairs->joined++;
    return true;
}

/* Indexes the members by id, dropping copies. True if none was dropped. */
static bool index_members(struct linker *l, bool drop_copies)
{
    uint32_t count = 0, before = (uint32_t)l->members.count;
    clear_slots(l);
    for (uint32_t i = 0; i < before; i++) {
        struct member member = l->members.at[i];
        uint32_t *slot = slot_of(l, l->spans->id[member.row]);
        if (drop_copies && *slot != SD_NONE && absorb(l, *slot, member.row))
            continue;
        l->members.at[count] = member;
        l->family.at[count] = (struct family){SD_NONE, SD_NONE, SD_NONE, *slot, 0};
        *slot = count++;
    }
    l->members.count = count;
    sd_map_clear(&l->copies);
    return count == before;
}

/* A parent of 0 means none, except where the root's own id is 0. */
static uint32_t root_numbered_zero(struct linker *l, uint32_t child)
{
    uint32_t zero = *slot_of(l, 0);
    return zero != SD_NONE && zero < child && l->spans->id[l->members.at[child].row] &&
                   !l->spans->parent_id[l->members.at[zero].row]
               ? zero
               : SD_NONE;
}

/* Among spans that share the parent's id, one that was running when the child began. */
static uint32_t find_parent(struct linker *l, uint32_t child)
{
    const struct member *members = l->members.at;
    uint64_t id = l->spans->parent_id[members[child].row];
    if (!id)
        return root_numbered_zero(l, child);
    uint32_t found = *slot_of(l, id), candidate = found;
    if (found == SD_NONE || l->family.at[found].namesake == SD_NONE)
        return found;
    for (int tries = 0; candidate != SD_NONE && tries < MOST_NAMESAKES; tries++) {
        if (candidate != child) {
            found = candidate;
            if (members[found].start_ns <= members[child].start_ns &&
                members[child].start_ns <= sd_span_end(l->spans, members[found].row))
                break;
        }
        candidate = l->family.at[candidate].namesake;
    }
    return found;
}

/* Cuts each ring of parents at its earliest member. */
static void break_cycles(struct linker *l)
{
    struct family *family = l->family.at;
    for (uint32_t start = 0; start < l->members.count; start++) {
        uint32_t at = start;
        for (; at != SD_NONE && !family[at].mark; at = family[at].parent)
            family[at].mark = start + 1;
        if (at == SD_NONE || family[at].mark != start + 1)
            continue;
        uint32_t earliest = at;
        for (uint32_t next = family[at].parent; next != at; next = family[next].parent)
            earliest = SD_MIN(earliest, next);
        family[earliest].parent = SD_NONE;
        l->repairs->cycles++;
    }
}

/* A span that names no parent if there is one, and the longest. */
static uint32_t choose_root(const struct linker *l)
{
    const struct sd_spans *spans = l->spans;
    uint32_t root = SD_NONE, best = 0;
    for (uint32_t i = 0; i < l->members.count; i++) {
        uint32_t row = l->members.at[i].row;
        if (l->family.at[i].parent != SD_NONE)
            continue;
        int truer = !spans->parent_id[row] - (root != SD_NONE && !spans->parent_id[best]);
        if (root == SD_NONE || truer > 0 ||
            (!truer && spans->duration_ns[row] > spans->duration_ns[best])) {
            root = i;
            best = row;
        }
    }
    return root;
}

/* Whether a request entered the traced system at its root, whose caller is then not missing. Most
 * formats cannot say so. There, it did if a server or a consumer is all that is at the top. */
static bool has_remote_parent(const struct linker *l, uint32_t root)
{
    const struct sd_spans *spans = l->spans;
    uint32_t row = l->members.at[root].row, tops = 0;
    if (!spans->parent_id[row] || spans->flags[row] & SD_SPAN_LOCAL_PARENT)
        return false;
    if (spans->flags[row] & SD_SPAN_REMOTE_PARENT)
        return true;
    for (uint32_t i = 0; i < l->members.count; i++)
        tops += l->family.at[i].parent == SD_NONE;
    return tops == 1 &&
           (spans->kind[row] == SD_KIND_SERVER || spans->kind[row] == SD_KIND_CONSUMER);
}

static bool is_orphan(struct linker *l, uint32_t top, uint32_t root)
{
    uint64_t wanted = l->spans->parent_id[l->members.at[top].row];
    return wanted ? *slot_of(l, wanted) == SD_NONE : top != root;
}

static void adopt_children(struct linker *l, uint32_t root)
{
    struct family *family = l->family.at;
    l->repairs->orphans += is_orphan(l, root, root) && !has_remote_parent(l, root);
    for (uint32_t i = (uint32_t)l->members.count; i-- > 0;) {
        uint32_t row = l->members.at[i].row;
        l->repairs->unfinished += !!(l->spans->flags[row] & SD_SPAN_UNFINISHED);
        if (family[i].parent == SD_NONE) {
            if (i == root)
                continue;
            l->repairs->orphans += is_orphan(l, i, root);
            l->spans->flags[row] |= SD_SPAN_ORPHAN;
            family[i].parent = root;
        }
        family[i].next_sibling = family[family[i].parent].first_child;
        family[family[i].parent].first_child = i;
    }
}

static void lay_out(struct linker *l, uint32_t root)
{
    struct family *family = l->family.at;
    for (uint32_t at = root, position = 0; at != SD_NONE; position++) {
        family[at].mark = position;
        sd_layout_add(&l->layout, l->members.at[at].row,
                      at == root ? 0 : position - family[family[at].parent].mark);
        if (family[at].first_child != SD_NONE) {
            at = family[at].first_child;
            continue;
        }
        while (at != SD_NONE && family[at].next_sibling == SD_NONE)
            at = family[at].parent;
        at = at == SD_NONE ? SD_NONE : family[at].next_sibling;
    }
}

/* Readers that make up ids count them up and write each tree in order, which leaves nothing to
 * search or repair. False, with nothing laid out, for any other trace. */
static bool lay_out_as_written(struct linker *l)
{
    const struct sd_spans *spans = l->spans;
    size_t first = l->layout.rows.count;
    uint32_t *rows = l->layout.rows.at + first, *distance = l->layout.parent_distance.at + first;
    for (uint32_t i = 0; i < l->members.count; i++) {
        uint32_t row = rows[i] = l->members.at[i].row, parent = i ? i - 1 : 0;
        if (spans->id[row] <= (i ? spans->id[rows[parent]] : 0) ||
            spans->flags[row] & SD_SPAN_UNFINISHED)
            return false;
        while (parent && spans->id[rows[parent]] != spans->parent_id[row])
            parent -= distance[parent];
        if (spans->parent_id[row] != (i ? spans->id[rows[parent]] : 0))
            return false;
        distance[i] = i - parent;
    }
    l->layout.rows.count = l->layout.parent_distance.count = first + l->members.count;
    return true;
}

static void link_trace(struct linker *l, const uint32_t *rows, uint32_t count)
{
    l->members.count = 0;
    SD_RESERVE(l->members, count);
    SD_RESERVE(l->family, count);
    for (uint32_t i = 0; i < count; i++)
        l->members.at[l->members.count++] = (struct member){l->spans->start_ns[rows[i]], rows[i]};
    sort_members(l);
    if (lay_out_as_written(l))
        return;
    if (!index_members(l, true)) { /* joining may have changed a start */
        sort_members(l);
        index_members(l, false);
    }
    for (uint32_t i = 0; i < l->members.count; i++)
        l->family.at[i].parent = find_parent(l, i);
    break_cycles(l);
    uint32_t root = choose_root(l);
    adopt_children(l, root);
    lay_out(l, root);
}

/* A run of whole traces, which one thread links. */
struct share {
    struct linker linker;
    struct sd_repairs repairs;
    const uint32_t *rows;       /* by trace */
    const uint32_t *trace_ends; /* in `rows` */
    uint32_t first_trace, end_trace;
};

static void link_share(void *context, size_t index)
{
    struct share *share = (struct share *)context + index;
    struct linker l = share->linker; /* off the cache lines of the other shares */
    struct sd_repairs repairs = {0};
    l.repairs = &repairs;
    for (uint32_t trace = share->first_trace; trace < share->end_trace; trace++) {
        uint32_t first = trace ? share->trace_ends[trace - 1] : 0;
        if (share->trace_ends[trace] > first)
            link_trace(&l, share->rows + first, share->trace_ends[trace] - first);
    }
    SD_FREE(l.members);
    SD_FREE(l.family);
    SD_FREE(l.slots);
    sd_map_free(&l.copies);
    share->linker.layout = l.layout;
    share->repairs = repairs;
}

/* Joining a tracer's copies adds resources, which only one thread may do. */
static size_t count_shares(const struct sd_spans *spans)
{
    unsigned flags = 0;
    for (uint32_t row = 0; row < spans->count; row++)
        flags |= spans->flags[row];
    size_t jobs = flags & SD_SPAN_TRACER ? 1 : sd_free_jobs();
    return SD_CLAMP(spans->count / SD_ROWS_PER_THREAD, 1, jobs);
}

static void append_rows(sd_rows *all, const sd_rows *part)
{
    memmove(all->at + all->count, part->at, part->count * sizeof *part->at);
    all->count += part->count;
}

static void gather_share(const struct share *share, struct sd_layout *layout,
                         struct sd_repairs *repairs)
{
    append_rows(&layout->rows, &share->linker.layout.rows);
    append_rows(&layout->parent_distance, &share->linker.layout.parent_distance);
    repairs->duplicates += share->repairs.duplicates;
    repairs->joined += share->repairs.joined;
    repairs->reused_ids += share->repairs.reused_ids;
    repairs->orphans += share->repairs.orphans;
    repairs->cycles += share->repairs.cycles;
    repairs->unfinished += share->repairs.unfinished;
}

/* Each share lays out its traces in its own stretch of `layout`, which it cannot outgrow. */
static void link_traces(struct sd_spans *spans, const uint32_t *rows, const uint32_t *trace_ends,
                        struct sd_layout *layout, struct sd_repairs *repairs)
{
    size_t count = count_shares(spans);
    SD_SCOPED struct share *shares = SD_NEW(struct share, count);
    SD_RESERVE(layout->rows, spans->count);
    SD_RESERVE(layout->parent_distance, spans->count);
    for (uint32_t i = 0, trace = 0, first = 0; i < count; i++) {
        shares[i] = (struct share){
            {.spans = spans}, .rows = rows, .trace_ends = trace_ends, .first_trace = trace};
        shares[i].linker.layout =
            (struct sd_layout){{layout->rows.at + first, 0, spans->count - first},
                               {layout->parent_distance.at + first, 0, spans->count - first}};
        while (first < (uint64_t)spans->count * (i + 1) / count)
            first = trace_ends[trace++];
        shares[i].end_trace = trace;
    }
    sd_parallel(count, link_share, shares);
    for (size_t i = 0; i < count; i++)
        gather_share(&shares[i], layout, repairs);
}

void sd_link(struct sd_spans *spans, struct sd_repairs *repairs)
{
    sd_attribute_lists_free(&spans->lists);
    sd_join_pieces(spans, repairs);
    repair_lengths(spans, repairs);
    uint32_t *next = SD_NEW(uint32_t, spans->trace_ids.count + 1);
    uint32_t *rows = sd_resize(NULL, spans->count, sizeof *rows);
    for (uint32_t row = 0; row < spans->count; row++)
        next[spans->trace[row] + 1]++;
    for (size_t trace = 0; trace < spans->trace_ids.count; trace++)
        next[trace + 1] += next[trace];
    for (uint32_t row = 0; row < spans->count; row++)
        rows[next[spans->trace[row]]++] = row;

    struct sd_layout layout = {0};
    link_traces(spans, rows, next, &layout, repairs);
    free(rows);
    free(next);
    sd_layout_apply(&layout, spans);
    repairs->outside = sd_spans_measure(spans);
    SD_EACH (request, spans->requests)
        repairs->partial += !!(request->flags & SD_SPAN_PARTIAL);
}
