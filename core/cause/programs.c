/* Programs that were running all along have no latency to compare. What they do in a second can be.
 */
#include "core/base/timestamp.h"
#include "core/cause/analysis.h"
#include "core/cause/culprits.h"
#include "core/compare/noise.h"
#include "core/waits/usage.h"
#include <math.h>

enum { MOST_FINDINGS = 3 };

/* Waits come first: a rival that computes more is their culprit. */
static const struct measure {
    enum sd_cause_kind kind;
    enum sd_state state;
    enum sd_reason reason;
    bool is_wait;
    const char *summary;
} measures[] = {
    {SD_CAUSE_CPU_WAIT, SD_WAIT_CPU, 0, true, "waits longer for a CPU"},
    {SD_CAUSE_DISK, SD_BLOCKED, SD_FOR_DISK, true, "waits longer for the disk"},
    {SD_CAUSE_LOCK, SD_BLOCKED, SD_FOR_LOCK, true, "waits longer for locks"},
    {SD_CAUSE_COMPUTE, SD_USER, 0, false, "computes more"},
    {SD_CAUSE_SYSCALL, SD_SYSCALL, 0, false, "spends longer in the kernel"},
};
static const struct measure *const computing = &measures[3];

/* One program on both sides. A may lack it. */
struct program {
    const struct sd_analysis *analysis;
    const struct sd_usage *usage[SD_SIDES];
};

struct change {
    struct program program;
    const struct measure *measure;
    double ns[SD_SIDES]; /* in a second */
    struct sd_estimate shift;
};
typedef SD_VEC(struct change) change_list;

static struct change measure_change(struct program program, const struct measure *measure)
{
    struct change change = {.program = program, .measure = measure};
    struct sd_moments series[SD_SIDES] = {0};
    for (int side = 0; side < SD_SIDES; side++) {
        const struct sd_usage *usage = program.usage[side];
        for (int slice = 0; slice < SD_USAGE_SLICES; slice++) {
            const struct sd_kernel_time *time =
                usage ? &usage->slices[slice] : &(struct sd_kernel_time){0};
            int64_t ns = measure->state == SD_BLOCKED ? time->blocked_ns[measure->reason]
                                                      : time->state_ns[measure->state];
            sd_moments_add(&series[side],
                           (struct sd_standing){1, (uint8_t)(slice * SD_SLICES / SD_USAGE_SLICES)},
                           usage ? (double)ns / usage->seconds : 0);
        }
        change.ns[side] = sd_moments_mean(&series[side]);
    }
    change.shift = sd_mean_shift(&series[SD_A], &series[SD_B], 0);
    return change;
}

static bool has_moved(const struct change *change, int sign)
{
    double least_ns = fmax(SD_BUSIER_NS, SD_FELT_CHANGE * fmin(change->ns[SD_A], change->ns[SD_B]));
    return sign * change->shift.value >= least_ns &&
           sd_estimate_p(change->shift) < SD_FALSE_ALARM_RATE / SD_WAIT_KINDS;
}

static void add_changes(struct program program, change_list *changes)
{
    struct change work = measure_change(program, computing);
    for (const struct measure *m = measures; m < measures + SD_LENGTH(measures); m++) {
        struct change change = measure_change(program, m);
        /* Idle workers wait in futex too, and a new program's waits were not shorter before. */
        if ((m->kind == SD_CAUSE_LOCK && !has_moved(&work, -1)) ||
            (m->is_wait && !program.usage[SD_A]))
            continue;
        if (has_moved(&change, 1))
            SD_PUSH(*changes, change);
    }
}

static int by_rank(const void *left, const void *right, void *context)
{
    const struct change *a = left, *b = right;
    (void)context;
    if (a->measure->is_wait != b->measure->is_wait)
        return SD_ORDER(b->measure->is_wait, a->measure->is_wait);
    return SD_ORDER(b->shift.value, a->shift.value);
}

/* ---- Causes ---- */

/* The system call whose time or number in a second rose most, in words; empty if none rose much. */
static const char *syscall_change(struct program program)
{
    SD_SCOPED_BY(sd_parts_free)
    sd_parts before = sd_usage_syscalls(program.usage[SD_A]),
             after = sd_usage_syscalls(program.usage[SD_B]);
    const char *text = "";
    double most = SD_BUSIER_NS;
    SD_EACH (call, after) {
        const struct sd_part *earlier = sd_find_part(&before, call->name, 0);
        earlier = earlier ? earlier : &(struct sd_part){0};
        /* When a rare call began is chance, and its time is not known before that. */
        bool is_rare = call->count * program.usage[SD_B]->seconds < 1;
        if (is_rare || call->ns - earlier->ns < fmax(most, SD_FELT_CHANGE * earlier->ns))
            continue;
        most = call->ns - earlier->ns;
        text = sd_lasting("%s takes %s of each second, in %s → %s calls", sd_text(call->name),
                          sd_duration_pair(earlier->ns, call->ns).text,
                          sd_number(earlier->count).text, sd_number(call->count).text);
    }
    return text;
}

static const char *summary_of(const struct change *change)
{
    return change->program.usage[SD_A] ? change->measure->summary : "is new, and busy";
}

static uint32_t span_of(const struct sd_incident *incident, const struct sd_usage *usage)
{
    const struct sd_spans *spans = &incident->spans;
    SD_EACH (request, spans->requests) {
        uint32_t thread = sd_span_thread(incident, request->root);
        const struct sd_thread *about =
            thread == SD_NONE ? NULL : sd_kernel_thread(incident->kernel, thread);
        if (about && !about->in_command &&
            (about->process == usage->program || about->name == usage->program))
            return request->root;
    }
    return SD_NONE;
}

static void name_rival(const struct change *change, struct sd_cause *cause)
{
    struct sd_kind_naming n = {.incident = change->program.analysis->group[SD_B].incident,
                               .cause = cause};
    SD_EACH (thread, change->program.usage[SD_B]->threads)
        sd_waits_add_rivals(&n.waits[SD_B], n.incident->kernel, *thread);
    sd_name_culprit(&n, SD_CAUSE_CPU_WAIT);
    sd_waits_free(&n.waits[SD_B]);
}

static void add_cause(struct sd_analysis *a, const struct change *change)
{
    const struct sd_incident *incident = a->group[SD_B].incident;
    uint32_t row = span_of(incident, change->program.usage[SD_B]);
    if (row == SD_NONE)
        return;
    double reach_ns = sd_estimate_reach(change->shift);
    struct sd_cause cause = sd_cause_at(a, row, change->measure->kind);
    cause.service = sd_span_service(&incident->spans, row);
    cause.name = change->program.usage[SD_B]->program;
    cause.delta_ns = change->shift.value;
    cause.low_ns = cause.delta_ns - reach_ns;
    cause.high_ns = cause.delta_ns + reach_ns;
    SD_PUSH(cause.examples, row);
    sd_note(&cause.evidence, "%s: %s of each second (%s)", sd_activities[cause.kind],
            sd_duration_pair(change->ns[SD_A], change->ns[SD_B]).text,
            sd_p_value(sd_estimate_p(change->shift)).text);
    const char *call = syscall_change(change->program);
    if (cause.kind == SD_CAUSE_CPU_WAIT)
        name_rival(change, &cause);
    else if (*call && cause.kind != SD_CAUSE_COMPUTE)
        sd_note(&cause.evidence, "%s", call);
    cause.summary =
        sd_lasting("%s%s%s", summary_of(change), cause.culprit.thread ? ", taken by " : "",
                   sd_text(cause.culprit.thread));
    sd_word_cause(&cause);
    SD_PUSH(a->why->causes, cause);
}

/* ---- The answer ---- */

/* Else they only time the recording, as in `perf record -a sleep 10`. */
static bool commands_work(const sd_usages *usages)
{
    SD_EACH (usage, *usages) {
        const struct sd_kernel_time *time = &usage->whole;
        double whole_ns = usage->seconds * SD_USAGE_SLICES * SD_SECOND;
        if (usage->is_command)
            return (double)time->blocked_ns[SD_FOR_TIMER] < whole_ns / 2 ||
                   (double)(time->state_ns[SD_USER] + time->state_ns[SD_SYSCALL]) > whole_ns / 10;
    }
    return false;
}

/* Waits that grew while the program got no more done. */
static bool is_slowdown(const struct change *change)
{
    struct change work = measure_change(change->program, computing);
    return change->measure->is_wait && !has_moved(&work, 1);
}

static void note_throttling(struct sd_analysis *a)
{
    double throttled, stolen;
    sd_kernel_cpu_limits(a->group[SD_B].incident->kernel, &throttled, &stolen);
    if (throttled * SD_SECOND >= SD_BUSIER_NS)
        sd_note(&a->why->findings, "a CPU limit throttled a cgroup for %s of the recording",
                sd_percent(throttled).text);
}

static void note_other_signs(struct sd_analysis *a, const sd_usages usages[SD_SIDES])
{
    note_throttling(a);
    SD_EACH (usage, usages[SD_B]) {
        struct program program = {a, {sd_usage_of(&usages[SD_A], usage->program), usage}};
        if (usage->is_command || !program.usage[SD_A] || a->why->findings.count >= MOST_FINDINGS)
            continue;
        struct change work = measure_change(program, computing);
        const char *call = syscall_change(program);
        if (has_moved(&work, -1))
            sd_note(&a->why->findings, "%s computes less: %s of each second",
                    sd_text(usage->program), sd_duration_pair(work.ns[SD_A], work.ns[SD_B]).text);
        if (*call)
            sd_note(&a->why->findings, "in %s, %s", sd_text(usage->program), call);
    }
}

static void answer(struct sd_analysis *a, const sd_usages usages[SD_SIDES],
                   const change_list *changes)
{
    struct sd_why *why = a->why;
    bool slower = false;
    SD_EACH (change, *changes) {
        add_cause(a, change);
        slower |= is_slowdown(change);
    }
    why->verdict = slower ? SD_IS_SLOWER : SD_IS_UNPROVEN;
    why->changed = slower;
    if (why->causes.count) {
        why->headline = sd_lasting("There are no requests to compare, but in each second %s %s.",
                                   sd_text(why->causes.at->name), why->causes.at->summary);
        return;
    }
    why->headline =
        "There are no requests to compare, so this cannot tell whether anything is slower.";
    note_other_signs(a, usages);
    if (!why->findings.count)
        sd_note(&why->findings,
                "no program's states or system calls in a second changed beyond noise");
}

static void describe_alone(struct sd_analysis *a, const sd_usages *usages)
{
    const double least_ns = 5 * SD_BUSIER_NS;
    struct sd_why *why = a->why;
    why->verdict = SD_IS_UNPROVEN;
    why->changed = false;
    why->abnormal.count = 0;
    why->headline = "There are no requests, so none can be called slow.";
    note_throttling(a);
    SD_EACH (usage, *usages)
        for (const struct measure *m = measures; m < measures + SD_LENGTH(measures); m++) {
            struct change change = measure_change((struct program){a, {NULL, usage}}, m);
            if (!usage->is_command && m->kind != SD_CAUSE_LOCK && change.ns[SD_B] >= least_ns)
                sd_note(&why->findings, "%s is %s for %s of each second", sd_text(usage->program),
                        sd_activities[m->kind], sd_duration(change.ns[SD_B]).text);
        }
    sd_note(&why->advice, "Compare with a recording of a good time: 'spandiff why BEFORE AFTER'.");
}

static void compare(struct sd_analysis *a, const sd_usages *later, bool is_answer)
{
    sd_usages usages[SD_SIDES] = {sd_find_usages(a->group[SD_A].incident->kernel), *later};
    SD_SCOPED change_list changes = {0};
    SD_EACH (usage, usages[SD_B])
        if (!usage->is_command)
            add_changes((struct program){a, {sd_usage_of(&usages[SD_A], usage->program), usage}},
                        &changes);
    SD_SORT(changes, by_rank, NULL);
    if (is_answer)
        answer(a, usages, &changes);
    for (size_t i = 0; !is_answer && i < SD_MIN(changes.count, MOST_FINDINGS); i++)
        sd_note(&a->why->findings, "meanwhile %s %s: %s of each second",
                sd_text(changes.at[i].program.usage[SD_B]->program), summary_of(&changes.at[i]),
                sd_duration_pair(changes.at[i].ns[SD_A], changes.at[i].ns[SD_B]).text);
    sd_usages_free(&usages[SD_A]);
}

bool sd_compare_programs(struct sd_analysis *a)
{
    const struct sd_incident *before = a->group[SD_A].incident, *after = a->group[SD_B].incident;
    if (!sd_kernel_has_background_runs(after))
        return false;
    SD_SCOPED_BY(sd_usages_free) sd_usages usages = sd_find_usages(after->kernel);
    bool went_silent = sd_kernel_infers_requests(before);
    bool is_answer = went_silent || !sd_kernel_has_commands(after) || !commands_work(&usages);
    if (before != after && before->kernel)
        compare(a, &usages, is_answer);
    else if (is_answer)
        describe_alone(a, &usages);
    if (went_silent)
        sd_note(&a->why->findings, "A's servers answered requests, and B's answered hardly any");
    return is_answer;
}
