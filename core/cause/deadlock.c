/* A ring of spans that never ended, each waiting where the next one's request is held up. */
#include "core/base/stats.h"
#include "core/base/text.h"
#include "core/cause/analysis.h"
#include "core/kernel/kernel.h"
#include <math.h>

enum { MOST_WAITERS = 128, EXAMPLES = 3 };

/* The innermost span of a call that hangs. */
struct waiter {
    uint32_t row;
    bool on_lock; /* says the kernel */
    struct sd_interval wait;
};

struct search {
    struct sd_analysis *analysis;
    const struct sd_incident *incident;
    const struct sd_spans *spans;
    double hanging_ns;
    SD_VEC(struct waiter) waiters;
};

static double usual_duration(const struct sd_analysis *a)
{
    SD_SCOPED sd_numbers durations = {0};
    for (int side = 0; side < SD_SIDES; side++)
        SD_EACH (request, a->group[side].requests) {
            const struct sd_request *r = &sd_side_spans(a, side)->requests.at[*request];
            if (!(r->flags & SD_SPAN_UNFINISHED))
                SD_PUSH(durations, (double)sd_side_spans(a, side)->duration_ns[r->root]);
        }
    return sd_median(durations.at, durations.count);
}

static bool hangs(const struct search *s, uint32_t row)
{
    /* Once all threads hang there are no more events, though the tracer runs on. */
    double open_ns = (double)s->spans->duration_ns[row];
    if (!s->incident->kernel && s->spans->stopped_ns)
        open_ns = fmax(open_ns, (double)s->spans->stopped_ns - (double)s->spans->start_ns[row]);
    return s->spans->flags[row] & SD_SPAN_UNFINISHED && open_ns > s->hanging_ns;
}

/* False if the kernel shows that it is busy rather than waiting. */
static bool look_at_wait(const struct search *s, struct waiter *waiter)
{
    uint32_t thread = sd_span_thread(s->incident, waiter->row);
    SD_SCOPED sd_intervals intervals = {0};
    if (thread != SD_NONE)
        sd_thread_intervals(s->incident->kernel, thread, s->spans->start_ns[waiter->row],
                            sd_span_end(s->spans, waiter->row), &intervals);
    waiter->wait = (struct sd_interval){.state = SD_UNKNOWN};
    SD_EACH (interval, intervals)
        if (interval->end_ns - interval->start_ns > waiter->wait.end_ns - waiter->wait.start_ns)
            waiter->wait = *interval;
    waiter->on_lock = waiter->wait.state == SD_BLOCKED && waiter->wait.reason == SD_FOR_LOCK;
    return waiter->wait.state == SD_UNKNOWN ||
           (waiter->wait.state == SD_BLOCKED &&
            waiter->wait.end_ns - waiter->wait.start_ns > s->spans->duration_ns[waiter->row] / 2);
}

static bool add_waiters(struct search *s, uint32_t request)
{
    bool any = false;
    SD_EACH_SPAN (row, s->spans, request) {
        struct waiter waiter = {.row = row};
        bool innermost = hangs(s, row);
        any |= innermost;
        if (innermost)
            SD_EACH_CHILD (child, s->spans, row)
                innermost &= !hangs(s, child);
        if (innermost && s->waiters.count < MOST_WAITERS && look_at_wait(s, &waiter))
            SD_PUSH(s->waiters, waiter);
    }
    return any;
}

/* The span of `other`'s call that may hold what `waiter` needs, or SD_NONE: one in the waiter's
 * service that is stuck in a call to elsewhere, or on another lock. */
static uint32_t holder_for(const struct search *s, const struct waiter *waiter,
                           const struct waiter *other)
{
    sd_str service = sd_span_service(s->spans, waiter->row);
    if (waiter == other && !waiter->on_lock)
        return SD_NONE;
    if (waiter->on_lock && other->on_lock && waiter->wait.address != other->wait.address &&
        sd_span_service(s->spans, other->row) == service)
        return other->row;
    bool elsewhere = false;
    for (uint32_t row = other->row; row != SD_NONE; row = s->spans->parent[row]) {
        if (sd_span_service(s->spans, row) != service)
            elsewhere = true;
        else if (elsewhere && s->spans->start_ns[row] < s->spans->start_ns[waiter->row])
            return row;
    }
    return SD_NONE;
}

/* The shortest ring through `start`, breadth first. */
static sd_rows ring_through(const struct search *s, uint32_t start)
{
    uint32_t came_from[MOST_WAITERS], queue[MOST_WAITERS] = {start}, queued = 1;
    bool seen[MOST_WAITERS] = {0};
    sd_rows ring = {0};
    for (uint32_t next = 0; next < queued; next++) {
        uint32_t at = queue[next];
        for (uint32_t other = 0; other < s->waiters.count; other++) {
            if (seen[other] || holder_for(s, &s->waiters.at[at], &s->waiters.at[other]) == SD_NONE)
                continue;
            if (other == start) {
                for (; at != start; at = came_from[at])
                    SD_PUSH(ring, at);
                SD_PUSH(ring, start);
                return ring;
            }
            seen[other] = true;
            came_from[other] = at;
            queue[queued++] = other;
        }
    }
    return ring;
}

static sd_str span_text(const struct search *s, uint32_t row)
{
    uint32_t thread = sd_span_thread(s->incident, row);
    sd_str place = sd_place(sd_span_service(s->spans, row), s->spans->name[row]);
    return thread == SD_NONE
               ? place
               : sd_intern_text(sd_lasting("%s (tid %d)", sd_text(place),
                                           sd_kernel_thread(s->incident->kernel, thread)->tid));
}

static void describe_link(const struct search *s, const struct waiter *waiter,
                          const struct waiter *next, struct sd_cause *cause)
{
    uint32_t holder = holder_for(s, waiter, next);
    SD_PUSH(cause->clues,
            (struct sd_clue){SD_CLUE_RING_LINK, span_text(s, waiter->row), waiter->wait.syscall,
                             .earlier = span_text(s, holder),
                             .further = holder == next->row ? 0 : span_text(s, next->row)});
    if (cause->examples.count < EXAMPLES)
        SD_PUSH(cause->examples, waiter->row);
    sd_blame_service(s->analysis, sd_span_service(s->spans, waiter->row), 10);
    uint32_t thread = sd_span_thread(s->incident, holder);
    if (cause->culprit.span)
        return;
    cause->culprit = (struct sd_culprit){.span = s->spans->name[holder], .share = 1};
    if (thread != SD_NONE) {
        const struct sd_thread *t = sd_kernel_thread(s->incident->kernel, thread);
        cause->culprit =
            (struct sd_culprit){t->process, t->name, s->spans->name[holder], t->tid, 1};
    }
}

/* The ring is listed backwards: each waits for the one before it. */
static void add_cause(const struct search *s, const sd_rows *ring, const sd_rows *hung)
{
    struct sd_analysis *a = s->analysis;
    const struct waiter *first = &s->waiters.at[SD_LAST(*ring)];
    struct sd_cause cause = sd_cause_at(a, first->row, SD_CAUSE_DEADLOCK);
    cause.syscall = first->wait.syscall;
    cause.summary =
        sd_lasting("is in a deadlock; %s request%s never end%s", sd_count(hung->count).text,
                   sd_plural(hung->count), hung->count == 1 ? "s" : "");
    SD_EACH (request, *hung)
        cause.delta_ns += (double)s->spans->duration_ns[s->spans->requests.at[*request].root] /
                          (double)a->group[SD_B].requests.count;
    for (size_t i = ring->count; i-- > 0;)
        describe_link(s, &s->waiters.at[ring->at[i]],
                      &s->waiters.at[ring->at[(i + ring->count - 1) % ring->count]], &cause);
    SD_PUSH(cause.clues, (struct sd_clue){.kind = SD_CLUE_RING_INFERRED});
    SD_PUSH(a->why->causes, cause);
    a->hung = hung->count;
}

/* Where A has such requests too, they are how the system works. */
static void note_hanging(const struct search *s, size_t count)
{
    struct sd_analysis *a = s->analysis;
    SD_EACH (request, a->group[SD_A].requests)
        if (sd_side_spans(a, SD_A)->requests.at[*request].flags & SD_SPAN_UNFINISHED)
            return;
    const char *place = sd_text(span_text(s, s->waiters.at->row));
    sd_note(&a->why->findings, "%s request%s of B never end%s; %s stops in %s",
            sd_count(count).text, sd_plural(count), count == 1 ? "s" : "",
            sd_span_trace_text(s->spans, s->waiters.at->row).text, place);
}

void sd_find_deadlock(struct sd_analysis *a)
{
    struct search s = {a, a->group[SD_B].incident, sd_side_spans(a, SD_B), .hanging_ns = NAN};
    SD_SCOPED sd_rows hung = {0}, others = {0}, ring = {0};
    SD_EACH (request, a->group[SD_B].requests) {
        bool unfinished = s.spans->requests.at[*request].flags & SD_SPAN_UNFINISHED;
        if (unfinished && isnan(s.hanging_ns))
            s.hanging_ns = SD_HANGING_FACTOR * usual_duration(a);
        sd_rows *list = unfinished && add_waiters(&s, *request) ? &hung : &others;
        SD_PUSH(*list, *request);
    }
    for (uint32_t start = 0; !ring.count && start < s.waiters.count; start++)
        ring = ring_through(&s, start);
    if (ring.count) {
        add_cause(&s, &ring, &hung);
        a->group[SD_B].requests.count = 0;
        SD_PUSH_ALL(a->group[SD_B].requests, others);
    } else if (s.waiters.count && s.hanging_ns > 0) {
        note_hanging(&s, hung.count);
    }
    SD_FREE(s.waiters);
}
