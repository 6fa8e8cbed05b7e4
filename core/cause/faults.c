/* From suspects to causes: one fault is one cause, however many operations it slows. */
#include "core/cause/analysis.h"
#include <math.h>

enum { MOST_EXAMINED = 48, MOST_CAUSES = 8, MOST_OFF_PATH = 3, WIDESPREAD = 3 };
/* Beside the first cause, one counts if it has this part of its time... */
#define PART_THAT_COUNTS 0.1
/* ...or a far smaller one, if each of its calls grew by this much. */
#define GROWTH_THAT_COUNTS 1.0
#define SMALLEST_PART 0.002
/* Of a growth: waiting for a CPU explains it if CPU is short elsewhere too. As a second cause, a
 * wait for the CPU below this part of the first is a queue behind that one. */
#define STARVED_PART 0.25
/* With less of its growth on the critical path than this, an operation delays nobody. */
#define OFF_PATH 0.05

static int by_falling_delta(const void *left, const void *right, void *context)
{
    const struct sd_cause *a = left, *b = right; /* a suspect begins with its cause */
    (void)context;
    if (a->delta_ns != b->delta_ns)
        return SD_ORDER(b->delta_ns, a->delta_ns);
    return a->name != b->name ? sd_str_order(a->name, b->name)
                              : SD_ORDER(a->tree_node, b->tree_node);
}

static void absorb(struct sd_suspect *into, struct sd_suspect *other, bool same_place)
{
    struct sd_cause *sum = &into->cause, *part = &other->cause;
    /* One fault's parts rise and fall together, so their intervals add up. */
    sum->delta_ns += part->delta_ns;
    sum->low_ns += isnan(part->low_ns) ? part->delta_ns : part->low_ns;
    sum->high_ns += isnan(part->high_ns) ? part->delta_ns : part->high_ns;
    sum->places += same_place ? 0 : part->places;
    SD_EACH (operation, other->operations)
        SD_PUSH(into->operations, *operation);
    into->type = into->type == other->type ? into->type : SD_NONE;
    other->absorbed = true;
}

static bool is_about_calls(const struct sd_suspect *s)
{
    return s->cause.kind == SD_CAUSE_NEW_CALL || s->cause.kind == SD_CAUSE_MORE_CALLS;
}

static const struct sd_operation *operation_of(const struct sd_analysis *a,
                                               const struct sd_suspect *s)
{
    return &a->operations.list.at[s->operations.at[0]];
}

#define EACH_LIVE(s, a)        \
    SD_EACH (s, (a)->suspects) \
        if (!s->absorbed)

static void join_same_places(struct sd_analysis *a)
{
    EACH_LIVE(first, a)
    EACH_LIVE(s, a)
    if (s > first && s->cause.name == first->cause.name &&
        s->cause.service == first->cause.service && s->cause.kind == first->cause.kind &&
        (is_about_calls(s) || !operation_of(a, s)->callee == !operation_of(a, first)->callee))
        absorb(first, s, true);
}

/* Making a call costs its caller time too: sending, waiting for the wire, receiving. */
static void join_callers(struct sd_analysis *a)
{
    const struct sd_tree_node *nodes = a->comparison->tree.nodes.at;
    EACH_LIVE(calls, a)
    EACH_LIVE(s, a)
    {
        if (!is_about_calls(calls) || is_about_calls(s) || calls->growth < 0.5)
            continue;
        const struct sd_tree_node *caller = &nodes[nodes[calls->cause.tree_node].parent];
        if (s->cause.name != caller->name || s->cause.service != caller->service)
            continue;
        char *place = sd_operation_text(caller->service, caller->name);
        sd_note(&calls->cause.evidence, "that includes %s which %s spends between the calls",
                sd_duration(s->cause.delta_ns).text, place);
        free(place);
        absorb(calls, s, true);
    }
}

static bool shares_culprit(const struct sd_suspect *a, const struct sd_suspect *b)
{
    const struct sd_culprit *first = &a->cause.culprit, *second = &b->cause.culprit;
    if (a->cause.kind != b->cause.kind)
        return false;
    if (a->cause.kind == SD_CAUSE_CPU_WAIT || a->cause.kind == SD_CAUSE_INTERRUPT)
        return first->thread == second->thread || !first->thread || !second->thread;
    return a->cause.kind == SD_CAUSE_LOCK && first->thread && first->thread == second->thread &&
           first->process == second->process;
}

static void join_by_culprit(struct sd_analysis *a)
{
    EACH_LIVE(first, a)
    EACH_LIVE(s, a)
    if (s > first && shares_culprit(first, s))
        absorb(first, s, false);
    /* Where CPU is short all over, it is short for the kernel's own threads as well. */
    EACH_LIVE(hog, a)
    EACH_LIVE(s, a)
    if (s != hog && hog->cause.kind == SD_CAUSE_CPU_WAIT && hog->cause.places >= WIDESPREAD &&
        s->cpu_wait_share > STARVED_PART)
        absorb(hog, s, false);
}

/* The service that a suspect counts against: for a gap, the more suspect of its two ends. */
static sd_str service_at_fault(const struct sd_analysis *a, const struct sd_suspect *s)
{
    const struct sd_operation *operation = operation_of(a, s);
    return operation->callee &&
                   sd_service_score(a, operation->callee) > sd_service_score(a, operation->service)
               ? operation->callee
               : operation->service;
}

/* Gaps around one service are one fault. If they are on both its sides, so is its own growth. */
static void join_by_service(struct sd_analysis *a, struct sd_suspect *first)
{
    sd_str service = service_at_fault(a, first);
    unsigned inbound = 0, outbound = 0, own = 0;
    EACH_LIVE(s, a)
    if (!is_about_calls(s) && !s->has_kernel_evidence && service_at_fault(a, s) == service)
        ++*(!operation_of(a, s)->callee   ? &own
            : s->cause.service == service ? &outbound
                                          : &inbound);
    bool starved = (inbound && outbound) ||
                   (own && inbound + outbound + own >= WIDESPREAD && inbound + outbound);
    if (!starved && !operation_of(a, first)->callee)
        return;
    EACH_LIVE(s, a)
    if (s != first && !is_about_calls(s) && !s->has_kernel_evidence &&
        service_at_fault(a, s) == service && (starved || operation_of(a, s)->callee))
        absorb(first, s, false);
    first->cause.at_fault = service;
    if (starved || outbound > 1)
        first->cause.summary = sd_format("%s is short of CPU, or far away", sd_text(service));
    else
        first->cause.summary = sd_format("calls lose time on the way to %s and back",
                                         sd_text(operation_of(a, first)->callee));
    unsigned counts[] = {inbound, outbound, starved ? own : 0};
    const char *const parts[] = {"calls to it", "its calls to others", "its own work"};
    sd_buffer list = {0};
    for (size_t i = 0; i < SD_LENGTH(parts); i++)
        if (counts[i])
            sd_append_format(&list, "%s%s", list.count ? ", " : "", parts[i]);
    if (first->cause.places > 1)
        sd_note(&first->cause.evidence, "around %s these grew together: %s", sd_text(service),
                sd_buffer_text(&list));
    SD_FREE(list);
}

static char *summary_of(const struct sd_suspect *s)
{
    static const char *const phrases[] = {
        [SD_CAUSE_UNKNOWN] = "takes longer itself",
        [SD_CAUSE_COMPUTE] = "computes more",
        [SD_CAUSE_LOCK] = "waits for a lock",
        [SD_CAUSE_CPU_WAIT] = "waits for a CPU",
        [SD_CAUSE_DISK] = "waits for the disk",
        [SD_CAUSE_NETWORK] = "waits for the network",
        [SD_CAUSE_TIMER] = "sleeps",
        [SD_CAUSE_MEMORY] = "spends time on memory",
        [SD_CAUSE_INTERRUPT] = "is interrupted",
        [SD_CAUSE_SYSCALL] = "spends longer in the kernel",
        [SD_CAUSE_NEW_CALL] = "is a new call",
        [SD_CAUSE_MORE_CALLS] = "is called more often",
    };
    const struct sd_cause *cause = &s->cause;
    const char *phrase = phrases[cause->kind];
    if (cause->function)
        return sd_format("%s, in %s", phrase, sd_text(cause->function));
    if (cause->kind == SD_CAUSE_LOCK && cause->culprit.thread)
        return sd_format("%s held by %s", phrase, sd_text(cause->culprit.thread));
    if (cause->kind == SD_CAUSE_CPU_WAIT && cause->culprit.thread)
        return sd_format("%s taken by %s", phrase, sd_text(cause->culprit.thread));
    if (cause->syscall)
        return sd_format("%s, in %s", phrase, sd_text(cause->syscall));
    return sd_strdup(phrase);
}

static void publish(struct sd_analysis *a, struct sd_suspect *s, sd_causes *list)
{
    const struct sd_spans *spans = sd_side_spans(a, SD_B);
    struct sd_cause *cause = &s->cause;
    cause->summary = cause->summary ? cause->summary : summary_of(s);
    cause->share = NAN;
    if (cause->from_ns == cause->to_ns) {
        cause->from_ns = spans->start_ns[cause->examples.at[0]];
        cause->to_ns = sd_span_end(spans, cause->examples.at[0]);
    }
    SD_PUSH(*list, *cause);
    *cause = (struct sd_cause){0};
    s->absorbed = true;
}

static void list_off_path(struct sd_analysis *a)
{
    EACH_LIVE(s, a)
    {
        const struct sd_shift *shift = s->operations.count ? &a->shifts[s->operations.at[0]] : NULL;
        if (shift && shift->delta_ns < OFF_PATH * shift->self_ns) {
            s->cause.delta_ns = shift->self_ns;
            s->cause.low_ns = s->cause.high_ns = NAN;
            sd_name_kind(a, s);
            if (s->growth > 0.1)
                publish(a, s, &a->why->off_path);
        }
        s->absorbed |=
            s->cause.delta_ns <= 0 || (shift && shift->delta_ns < OFF_PATH * shift->self_ns);
    }
    SD_SORT(a->why->off_path, by_falling_delta, NULL);
    while (a->why->off_path.count > MOST_OFF_PATH)
        sd_cause_free(&a->why->off_path.at[--a->why->off_path.count]);
}

/* An operation that waits for a lock which another cause holds is that one's victim. */
static void demote_victims(sd_causes *causes)
{
    sd_causes ranked = {0};
    SD_EACH (cause, *causes)
        SD_EACH (other, *causes)
            cause->victim |= cause->kind == SD_CAUSE_LOCK && other->kind != SD_CAUSE_LOCK &&
                             cause->culprit.span == other->name;
    for (int victims = 0; victims < 2; victims++)
        SD_EACH (cause, *causes) {
            if (cause->victim != victims)
                continue;
            if (victims && ranked.count && !ranked.at->victim)
                sd_note(&cause->evidence, "a victim: what it waits for is slow in its own right");
            SD_PUSH(ranked, *cause);
        }
    SD_FREE(*causes);
    *causes = ranked;
}

static bool counts_beside(const struct sd_suspect *s, double first_ns)
{
    double part = s->cause.delta_ns / first_ns;
    if (s->cause.kind == SD_CAUSE_CPU_WAIT)
        return part >= STARVED_PART;
    return part >= PART_THAT_COUNTS || (s->growth >= GROWTH_THAT_COUNTS && part >= SMALLEST_PART);
}

/* Under an aggregator the diff counts every request, but the causes were measured on these. */
static double requests_of_type(const struct sd_group *group, uint32_t type)
{
    size_t count = 0;
    SD_EACH (request, group->requests)
        count += group->node[group->incident->spans.requests.at[*request].root] == type;
    return (double)SD_MAX(count, 1);
}

/* When all causes slow one type, the figures are for each request of that type, as in the diff. */
static void share_out(struct sd_analysis *a, uint32_t type)
{
    const struct sd_diff *diff = &a->comparison->diff;
    uint32_t row = a->hung ? SD_NONE : sd_diff_find(diff, type);
    double scale = 1;
    if (row != SD_NONE && diff->nodes.at[row].side[SD_A].present) {
        const struct sd_node_side *side = (a->type = &diff->nodes.at[row])->side;
        scale = (double)a->group[SD_B].requests.count / requests_of_type(&a->group[SD_B], type);
        a->why->delta_ns = side[SD_B].mean[SD_DURATION] - side[SD_A].mean[SD_DURATION];
        a->latency.significant = sd_type_is_slower(a, type);
    }
    SD_EACH (cause, a->why->causes) {
        cause->delta_ns *= scale;
        cause->low_ns *= scale;
        cause->high_ns *= scale;
        if (a->latency.significant && a->why->delta_ns > 0 && cause->kind != SD_CAUSE_DEADLOCK)
            cause->share = cause->delta_ns / a->why->delta_ns;
    }
}

static void publish_causes(struct sd_analysis *a)
{
    double first_ns = 0;
    uint32_t type = SD_NONE;
    EACH_LIVE(s, a)
    {
        type = first_ns == 0 ? s->type : type;
        first_ns = fmax(first_ns, s->cause.delta_ns);
        if (counts_beside(s, first_ns) && a->why->causes.count < MOST_CAUSES) {
            type = type == s->type ? type : SD_NONE;
            publish(a, s, &a->why->causes);
        }
    }
    share_out(a, type);
}

void sd_rank_causes(struct sd_analysis *a)
{
    SD_SORT(a->suspects, by_falling_delta, NULL);
    list_off_path(a);
    size_t examined = 0;
    EACH_LIVE(s, a)
    {
        s->absorbed = examined++ >= MOST_EXAMINED || a->comparison->cancel;
        if (!s->absorbed)
            sd_name_kind(a, s);
    }
    join_same_places(a);
    join_callers(a);
    join_by_culprit(a);
    EACH_LIVE(s, a)
    if (!is_about_calls(s) && !s->has_kernel_evidence && !s->cause.summary)
        join_by_service(a, s);
    SD_SORT(a->suspects, by_falling_delta, NULL);
    publish_causes(a);
    demote_victims(&a->why->causes);
}
