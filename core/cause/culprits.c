/* Who is behind the time that some calls gained, and through whom the wait for them led. */
#include "core/cause/culprits.h"
#include "core/cause/analysis.h"
#include <math.h>

static struct sd_culprit thread_as_culprit(const struct sd_kind_naming *n, uint32_t row)
{
    const struct sd_thread *thread = sd_kernel_thread(n->incident->kernel, row);
    return (struct sd_culprit){thread->process, thread->name, 0, thread->tid, NAN};
}

static struct sd_label label_of(const struct sd_kind_naming *n, uint32_t row)
{
    const struct sd_thread *thread = sd_kernel_thread(n->incident->kernel, row);
    if (thread->process && thread->process != thread->name)
        return sd_label_of("%s (tid %d of %s)", sd_text(thread->name), thread->tid,
                           sd_text(thread->process));
    return sd_label_of("%s (%s %d)", sd_text(thread->name),
                       thread->tid == thread->pid ? "pid" : "tid", thread->tid);
}

/* Makes a part's threads the culprit, if it is a fair share of `whole_ns`. Else the label is empty.
 */
static struct sd_label accuse(struct sd_kind_naming *n, const struct sd_part *part, double whole_ns)
{
    if (!part || part->ns < SD_PART_THAT_EXPLAINS * whole_ns)
        return (struct sd_label){""};
    struct sd_culprit *culprit = &n->cause->culprit;
    *culprit = thread_as_culprit(n, part->thread);
    culprit->share = fmin(part->ns / whole_ns, 1);
    if (part->thread_ns >= SD_MOST_OF_IT * part->ns)
        return label_of(n, part->thread);
    culprit->tid = 0;
    return sd_label_of("%s (%s threads)", sd_text(part->name),
                       sd_count((uint64_t)part->count).text);
}

static struct sd_label name_holder(struct sd_kind_naming *n)
{
    const struct sd_waits *waits = &n->waits[SD_B];
    double held = 0;
    SD_EACH (holder, waits->holders)
        held += holder->ns;
    struct sd_label who =
        accuse(n, sd_largest_part(&waits->holders), fmax(held, waits->ns[SD_CAUSE_LOCK]));
    const struct sd_part *span = sd_largest_part(&waits->holder_spans);
    if (*who.text)
        SD_ADD_CLUE(n, SD_CLUE_HOLDER, sd_intern_text(who.text), .b = n->cause->culprit.share,
                    .activity = (uint8_t)sd_holders_activity(waits));
    if (span && span->ns > held / 2 && !sd_kernel_infers_requests(n->incident)) {
        n->cause->culprit.span = span->name;
        SD_ADD_CLUE(n, SD_CLUE_HOLDER_SPAN, .subject = sd_place(span->process, span->name));
    }
    return who;
}

static struct sd_label name_rival(struct sd_kind_naming *n)
{
    const struct sd_waits *waits = &n->waits[SD_B];
    double throttled, stolen;
    struct sd_label who = accuse(n, sd_largest_part(&waits->rivals), waits->ns[SD_CAUSE_CPU_WAIT]);
    sd_kernel_cpu_limits(n->incident->kernel, &throttled, &stolen);
    if (*who.text)
        SD_ADD_CLUE(n, SD_CLUE_RIVAL, sd_intern_text(who.text), .b = n->cause->culprit.share);
    if (throttled >= 0.01)
        SD_ADD_CLUE(n, SD_CLUE_THROTTLED, sd_intern_text(who.text), .b = throttled);
    else if (stolen >= 0.01)
        SD_ADD_CLUE(n, SD_CLUE_STOLEN, .b = stolen);
    return who;
}

static struct sd_label name_waker(struct sd_kind_naming *n, enum sd_cause_kind kind)
{
    const struct sd_waits *waits = &n->waits[SD_B];
    struct sd_label who = accuse(n, sd_largest_part(&waits->wakers), waits->ns[kind]);
    n->cause->victim = waits->on_spans_ns > waits->ns[kind] / 2;
    if (*who.text && kind == SD_CAUSE_UNKNOWN)
        n->cause->summary = sd_lasting("waits for %s", who.text);
    if (*who.text)
        SD_ADD_CLUE(n, SD_CLUE_WAKER, sd_intern_text(who.text), .b = n->cause->culprit.share);
    return who;
}

/* An event loop, or the worker that a request queues for, runs for other requests too. */
static void note_other_requests(struct sd_kind_naming *n, enum sd_cause_kind kind)
{
    double grown;
    const struct sd_part *other =
        sd_most_grown(n, &n->waits[SD_A].busy_with, &n->waits[SD_B].busy_with, &grown);
    if (grown < sd_kind_growth(n, (int)kind) / 2)
        return;
    /* An inferred request does such work in its own span, so it is known which cause that would be.
     */
    n->cause->busy_with = sd_kernel_infers_requests(n->incident) ? other->name : 0;
    n->cause->victim = !n->cause->busy_with;
    n->cause->summary =
        !other->name
            ? "waits while its thread is busy with other work"
            : sd_lasting("waits while %s is busy with %s",
                         sd_kernel_infers_requests(n->incident) ? "its thread" : "the event loop",
                         sd_text(sd_place(other->process, other->name)));
}

/* ---- The path ---- */

/* The threads, other than the span's own, in which most of the growth lies; or NULL. */
static const struct sd_part *far_end(const struct sd_kind_naming *n, enum sd_cause_kind kind)
{
    double grown;
    const struct sd_part *part =
        sd_most_grown(n, &n->waits[SD_A].far_ends[kind], &n->waits[SD_B].far_ends[kind], &grown);
    return grown >= sd_kind_growth(n, (int)kind) / 2 ? part : NULL;
}

static const struct sd_trail *usual_trail(const struct sd_kind_naming *n, enum sd_cause_kind kind,
                                          const struct sd_part *end)
{
    const struct sd_trail_time *best = NULL;
    SD_EACH (each, n->waits[SD_B].trails) {
        const struct sd_trail *trail = &each->trail;
        bool fits = end ? trail->length > 1 && trail->threads[trail->length - 1] == end->thread
                        : trail->length == 1;
        if (fits && each->kind == kind && (!best || each->ns > best->ns))
            best = each;
    }
    return best ? &best->trail : NULL;
}

static void summarise_path(struct sd_kind_naming *n, const struct sd_part *end, const char *who)
{
    struct sd_cause *cause = n->cause;
    const char *joint = " behind ";
    if (cause->kind == SD_CAUSE_LOCK)
        joint = " held by ";
    else if (cause->kind == SD_CAUSE_CPU_WAIT)
        joint = " taken by ";
    cause->summary = sd_lasting("waits for %s, which %s%s%s", sd_text(end->name),
                                sd_kind_phrases[cause->kind], *who ? joint : "", who);
}

static void add_path(struct sd_kind_naming *n, const struct sd_trail *trail, bool ends_in_culprit,
                     const char *who)
{
    struct sd_cause *cause = n->cause;
    SD_SCOPED sd_buffer text = {0};
    for (uint32_t i = 0; i < trail->length - ends_in_culprit; i++) {
        cause->path[cause->path_length++] = thread_as_culprit(n, trail->threads[i]);
        sd_append_format(&text, "%s → ", label_of(n, trail->threads[i]).text);
    }
    cause->path[cause->path_length++] = cause->culprit;
    sd_append_text(&text, who);
    if (trail->length > 1)
        SD_ADD_CLUE(n, SD_CLUE_PATH, .subject = sd_intern(text.at, text.count));
}

void sd_name_culprit(struct sd_kind_naming *n, enum sd_cause_kind kind)
{
    const struct sd_part *end = far_end(n, kind);
    struct sd_label who = {""};
    if (kind == SD_CAUSE_LOCK)
        who = name_holder(n);
    else if (kind == SD_CAUSE_CPU_WAIT)
        who = name_rival(n);
    else if (kind == SD_CAUSE_NETWORK || kind == SD_CAUSE_UNKNOWN)
        who = name_waker(n, kind);
    else if (!end)
        note_other_requests(n, kind);
    if (end)
        summarise_path(n, end, who.text);
    bool ends_in_culprit = end && !*who.text;
    if (ends_in_culprit)
        who = accuse(n, end, n->waits[SD_B].ns[kind]);
    const struct sd_trail *trail = usual_trail(n, kind, end);
    if (trail && *who.text)
        add_path(n, trail, ends_in_culprit, who.text);
}
