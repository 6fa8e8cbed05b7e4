#include "core/trace/timing.h"
#include "core/base/parallel.h"
#include "core/base/timestamp.h"

enum { FEW_CHILDREN = 32, MOST_RUNNING = 256 };

static bool starts_before(const struct sd_stretch *a, const struct sd_stretch *b)
{
    return a->start_ns != b->start_ns ? a->start_ns < b->start_ns : a->span < b->span;
}

/* The path takes the last of these first: on a tie, the longer child. */
static bool ends_before(const struct sd_stretch *a, const struct sd_stretch *b)
{
    return a->end_ns != b->end_ns ? a->end_ns < b->end_ns : starts_before(b, a);
}

typedef bool precedes(const struct sd_stretch *, const struct sd_stretch *);

static int by_rule(const void *a, const void *b, void *context)
{
    precedes *before = *(precedes **)context;
    return before(b, a) - before(a, b);
}

/* Children are nearly in order already. */
static inline void sort_stretches(sd_stretches *stretches, precedes *before)
{
    for (size_t i = 1; i < stretches->count; i++) {
        struct sd_stretch moved = stretches->at[i], *place = &stretches->at[i];
        if (!before(&moved, place - 1))
            continue;
        if (stretches->count > FEW_CHILDREN) {
            precedes *rule = before;
            SD_SORT(*stretches, by_rule, &rule);
            return;
        }
        for (; place > stretches->at && before(&moved, place - 1); place--)
            place[0] = place[-1];
        *place = moved;
    }
}

/* A parent does not wait for what merely follows from it, nor for a consumer that outlives it. */
static bool is_waited_for(const struct sd_spans *spans, uint32_t child, uint32_t parent)
{
    return !(spans->flags[child] & (SD_SPAN_ORPHAN | SD_SPAN_FOLLOWS)) &&
           (spans->kind[child] != SD_KIND_CONSUMER ||
            sd_span_end(spans, child) <= sd_span_end(spans, parent));
}

static void list_children(const struct sd_spans *spans, uint32_t row, sd_stretches *children)
{
    children->count = 0;
    SD_EACH_CHILD (child, spans, row)
        if (is_waited_for(spans, child, row))
            SD_PUSH(*children,
                    (struct sd_stretch){spans->start_ns[child], sd_span_end(spans, child), child});
}

/* The gaps overwrite the children, which they never outrun. */
void sd_self_stretches(const struct sd_spans *spans, uint32_t row, sd_stretches *out)
{
    list_children(spans, row, out);
    sort_stretches(out, starts_before);
    int64_t covered = spans->start_ns[row], end = sd_span_end(spans, row);
    size_t gaps = 0;
    for (size_t i = 0; i < out->count && covered < end; i++) {
        struct sd_stretch child = out->at[i];
        if (child.start_ns > covered)
            out->at[gaps++] = (struct sd_stretch){covered, SD_MIN(child.start_ns, end), row};
        covered = SD_MAX(covered, child.end_ns);
    }
    out->count = gaps;
    if (covered < end)
        SD_PUSH(*out, (struct sd_stretch){covered, end, row});
}

struct walk {
    sd_stretches windows; /* spans yet to visit, each with its part of the path */
    sd_stretches children;
};

/* Shares a span's window among its children and itself; returns its own time. */
static int64_t walk_span(const struct sd_spans *spans, struct sd_stretch window, struct walk *walk,
                         sd_stretches *path)
{
    list_children(spans, window.span, &walk->children);
    sort_stretches(&walk->children, ends_before);
    int64_t cursor = window.end_ns, own = 0;
    for (size_t i = walk->children.count; i-- > 0;) {
        struct sd_stretch child = walk->children.at[i];
        child.start_ns = SD_MAX(child.start_ns, window.start_ns);
        child.end_ns = SD_MIN(child.end_ns, cursor);
        if (child.start_ns >= child.end_ns)
            continue;
        own += cursor - child.end_ns;
        if (path && child.end_ns < cursor)
            SD_PUSH(*path, (struct sd_stretch){child.end_ns, cursor, window.span});
        SD_PUSH(walk->windows, child);
        cursor = child.start_ns;
    }
    if (path && window.start_ns < cursor)
        SD_PUSH(*path, (struct sd_stretch){window.start_ns, cursor, window.span});
    return own + (cursor - window.start_ns);
}

static void begin_walk(const struct sd_spans *spans, uint32_t root, struct walk *walk)
{
    SD_PUSH(walk->windows,
            (struct sd_stretch){spans->start_ns[root], sd_span_end(spans, root), root});
}

void sd_critical_stretches(const struct sd_spans *spans, uint32_t root, sd_stretches *out)
{
    struct walk walk = {0};
    out->count = 0;
    for (begin_walk(spans, root, &walk); walk.windows.count;)
        walk_span(spans, walk.windows.at[--walk.windows.count], &walk, out);
    sort_stretches(out, starts_before);
    SD_FREE(walk.windows);
    SD_FREE(walk.children);
}

static int64_t self_time(const struct sd_spans *spans, uint32_t row, sd_stretches *scratch)
{
    if (spans->subtree_end[row] == row + 1)
        return spans->duration_ns[row];
    int64_t self = 0;
    sd_self_stretches(spans, row, scratch);
    SD_EACH (gap, *scratch)
        self += gap->end_ns - gap->start_ns;
    return self;
}

static bool sticks_out(const struct sd_spans *spans, uint32_t row)
{
    uint32_t parent = spans->parent[row];
    if (parent == SD_NONE || (spans->flags[row] & SD_SPAN_ORPHAN))
        return false;
    return spans->start_ns[row] < spans->start_ns[parent] ||
           sd_span_end(spans, row) > sd_span_end(spans, parent);
}

static void count_running(struct sd_spans *spans, uint32_t row, sd_stretches *running)
{
    running->count = 0;
    SD_EACH_CHILD (child, spans, row) {
        /* Coarse clocks make successive calls overlap a little. */
        int64_t begun = spans->start_ns[child] + (spans->start_ns[child] % SD_MS ? 0 : SD_MS);
        uint16_t kept = 0;
        SD_EACH (other, *running)
            if (other->end_ns - begun >
                SD_MIN(spans->duration_ns[child], other->end_ns - other->start_ns) / 4)
                running->at[kept++] = *other;
        running->count = spans->running[child] = kept;
        if (kept < MOST_RUNNING && !(spans->flags[child] & (SD_SPAN_FOLLOWS | SD_SPAN_ORPHAN)))
            SD_PUSH(*running,
                    (struct sd_stretch){spans->start_ns[child], sd_span_end(spans, child), child});
    }
}

struct measuring {
    struct sd_spans *spans;
    _Atomic uint32_t outside;
};

static void measure_requests(void *context, size_t first, size_t end)
{
    struct measuring *all = context;
    struct sd_spans *spans = all->spans;
    struct walk walk = {0};
    uint32_t outside = 0;
    for (size_t i = first; i < end; i++) {
        struct sd_request *request = &spans->requests.at[i];
        request->flags = SD_SPAN_CRITICAL;
        spans->running[request->root] = 0;
        for (uint32_t row = request->root; row < spans->subtree_end[request->root]; row++) {
            bool out = sticks_out(spans, row);
            outside += out;
            spans->flags[row] &= (uint16_t) ~(SD_SPAN_OUTSIDE | SD_SPAN_CRITICAL);
            spans->flags[row] |= out ? SD_SPAN_OUTSIDE : 0;
            request->flags |= spans->flags[row];
            spans->self_ns[row] = self_time(spans, row, &walk.children);
            spans->critical_ns[row] = 0;
            if (spans->subtree_end[row] > row + 1)
                count_running(spans, row, &walk.children);
        }
        for (begin_walk(spans, request->root, &walk); walk.windows.count;) {
            struct sd_stretch window = walk.windows.at[--walk.windows.count];
            bool is_leaf = spans->subtree_end[window.span] == window.span + 1;
            spans->critical_ns[window.span] =
                is_leaf ? window.end_ns - window.start_ns : walk_span(spans, window, &walk, NULL);
            spans->flags[window.span] |= SD_SPAN_CRITICAL;
        }
    }
    SD_FREE(walk.windows);
    SD_FREE(walk.children);
    all->outside += outside;
}

uint32_t sd_spans_measure(struct sd_spans *spans)
{
    spans->self_ns = sd_resize(spans->self_ns, spans->count, sizeof *spans->self_ns);
    spans->critical_ns = sd_resize(spans->critical_ns, spans->count, sizeof *spans->critical_ns);
    spans->running = sd_resize(spans->running, spans->count, sizeof *spans->running);
    struct measuring all = {.spans = spans};
    size_t least = spans->requests.count * SD_ROWS_PER_THREAD / SD_MAX(spans->count, 1);
    sd_parallel_ranges(spans->requests.count, least + 1, measure_requests, &all);
    return all.outside;
}
