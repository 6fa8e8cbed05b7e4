/* What kind of time an operation gained. */
#include "core/cause/analysis.h"
#include "core/cause/culprits.h"
#include "core/kernel/reasons.h"
#include "core/kernel/transfers.h"
#include "core/profile/in_spans.h"
#include <math.h>
#include <string.h>

static double kind_time(const struct sd_kind_naming *n, int side, int kind)
{
    return sd_per_call(n, side, n->waits[side].ns[kind]);
}

const struct sd_part *sd_most_grown(const struct sd_kind_naming *n, const sd_parts *before,
                                    const sd_parts *after, double *growth_ns)
{
    const struct sd_part *most = NULL;
    *growth_ns = 0;
    SD_EACH (part, *after) {
        const struct sd_part *earlier = sd_find_part(before, part->name, part->process);
        double grown =
            sd_per_call(n, SD_B, part->ns) - sd_per_call(n, SD_A, earlier ? earlier->ns : 0);
        if (grown > *growth_ns) {
            *growth_ns = grown;
            most = part;
        }
    }
    return most;
}

static enum sd_cause_kind kind_of_syscall(sd_str name, bool states_known)
{
    enum sd_call_kind call = sd_call_kind_of(sd_text(name));
    if (!strcmp(sd_syscall_family(name), "memory"))
        return SD_CAUSE_MEMORY;
    if (call == SD_CALL_SYNC)
        return SD_CAUSE_DISK;
    if (states_known)
        return SD_CAUSE_SYSCALL;
    return call == SD_CALL_FUTEX || call == SD_CALL_LOCK ? SD_CAUSE_LOCK
           : call == SD_CALL_SLEEP                       ? SD_CAUSE_TIMER
           : call == SD_CALL_SOCKET                      ? SD_CAUSE_NETWORK
                                                         : SD_CAUSE_SYSCALL;
}

static void note_syscall(struct sd_kind_naming *n)
{
    double calls[SD_SIDES], ns[SD_SIDES];
    for (int side = 0; side < SD_SIDES; side++) {
        const struct sd_part *part = sd_find_part(&n->waits[side].syscalls, n->cause->syscall, 0);
        calls[side] = part ? sd_per_call(n, side, part->count) : 0;
        ns[side] = part ? sd_per_call(n, side, part->ns) : 0;
    }
    if (n->waits[SD_A].calls == 0)
        SD_ADD_CLUE(n, SD_CLUE_SYSCALL, n->cause->syscall, .a = NAN, .b = ns[SD_B]);
    else if (calls[SD_B] > 1.2 * calls[SD_A] && calls[SD_B] > 1.5)
        SD_ADD_CLUE(n, SD_CLUE_MORE_SYSCALLS, n->cause->syscall, .a = calls[SD_A],
                    .b = calls[SD_B]);
}

static void note_kind(struct sd_kind_naming *n, int kind, sd_str syscall, enum sd_clue_kind clue)
{
    SD_ADD_CLUE(n, clue, .object = syscall, .activity = (uint8_t)kind,
                .a = n->waits[SD_A].calls > 0 ? kind_time(n, SD_A, kind) : NAN,
                .b = kind_time(n, SD_B, kind));
}

static bool is_short_of_memory(struct sd_kind_naming *n)
{
    double reclaim[SD_SIDES], faults[SD_SIDES];
    for (int side = 0; side < SD_SIDES; side++) {
        reclaim[side] = sd_per_call(n, side, n->waits[side].reclaim_ns);
        faults[side] = sd_per_call(n, side, n->waits[side].page_faults);
    }
    /* The trace shows a page fault as user time. Each costs a microsecond or more. */
    bool faulting = (faults[SD_B] - faults[SD_A]) * 1000 >= SD_PART_WORTH_A_WORD * n->growth_ns;
    bool reclaiming = reclaim[SD_B] - reclaim[SD_A] >= SD_PART_THAT_EXPLAINS * n->growth_ns;
    if (faulting)
        SD_ADD_CLUE(n, SD_CLUE_PAGE_FAULTS, .a = faults[SD_A], .b = faults[SD_B]);
    if (reclaiming)
        SD_ADD_CLUE(n, SD_CLUE_RECLAIM, .a = reclaim[SD_A], .b = reclaim[SD_B]);
    return faulting || reclaiming;
}

/* Where some wait for the disk and the others for a lock that those hold, the disk is the fault. */
static bool is_lock_behind_disk(const struct sd_kind_naming *n)
{
    return sd_holders_activity(&n->waits[SD_B]) == SD_CAUSE_DISK &&
           sd_kind_growth(n, SD_CAUSE_DISK) >= SD_PART_WORTH_A_WORD / 2 * n->growth_ns;
}

/* Workers that compute more also keep each other from the CPUs. */
static bool is_own_rival(const struct sd_kind_naming *n)
{
    const struct sd_waits *waits = &n->waits[SD_B];
    const struct sd_part *rival = sd_largest_part(&waits->rivals);
    double before = kind_time(n, SD_A, SD_CAUSE_COMPUTE),
           grown = sd_kind_growth(n, SD_CAUSE_COMPUTE);
    if (!rival || grown < fmax(before, SD_PART_WORTH_A_WORD / 2 * n->growth_ns))
        return false;
    SD_EACH (each, waits->trails)
        if (each->kind == SD_CAUSE_COMPUTE &&
            sd_kernel_thread(n->incident->kernel, each->trail.threads[each->trail.length - 1])
                    ->process == rival->process)
            return true;
    return false;
}

static void name_syscall(struct sd_kind_naming *n, int kind)
{
    double grown;
    const struct sd_part *call = sd_most_grown(n, &n->waits[SD_A].syscalls_of[kind],
                                               &n->waits[SD_B].syscalls_of[kind], &grown);
    if (!call || kind == SD_CAUSE_INTERRUPT ||
        grown < SD_PART_THAT_EXPLAINS * sd_kind_growth(n, kind))
        return;
    n->cause->syscall = call->name;
    /* To be blocked in a poll is to wait for someone else, and no work of the kernel's. */
    if (kind == SD_CAUSE_SYSCALL || (kind == SD_CAUSE_UNKNOWN && !sd_is_poll(call->name)))
        n->cause->kind = kind_of_syscall(call->name, true);
}

static bool name_from_states(struct sd_kind_naming *n)
{
    int kind = 0, second = SD_CAUSE_MEMORY; /* no state is of that kind, so it never grows */
    for (int k = 0; k < SD_WAIT_KINDS; k++)
        kind = sd_kind_growth(n, k) > sd_kind_growth(n, kind) ? k : kind;
    /* With no trace of A, all of B's time looks like growth: only a large one can be named. */
    if (sd_kind_growth(n, kind) < SD_PART_THAT_EXPLAINS * n->growth_ns ||
        (n->waits[SD_A].calls == 0 && !n->doubled))
        return false;
    if (kind == SD_CAUSE_LOCK && is_lock_behind_disk(n))
        kind = SD_CAUSE_DISK;
    if (kind == SD_CAUSE_CPU_WAIT && is_own_rival(n))
        kind = SD_CAUSE_COMPUTE;
    for (int k = 0; k < SD_WAIT_KINDS; k++)
        second = k != kind && sd_kind_growth(n, k) > sd_kind_growth(n, second) ? k : second;
    n->cause->kind = (enum sd_cause_kind)kind;
    name_syscall(n, kind);
    n->cpu_wait_share = sd_kind_growth(n, SD_CAUSE_CPU_WAIT) / n->growth_ns;
    note_kind(n, kind, n->cause->syscall, SD_CLUE_STATE);
    if (n->cause->syscall && kind != SD_CAUSE_LOCK)
        note_syscall(n);
    if (kind != SD_CAUSE_LOCK && kind != SD_CAUSE_CPU_WAIT && is_short_of_memory(n))
        n->cause->kind = SD_CAUSE_MEMORY;
    sd_name_culprit(n, (enum sd_cause_kind)kind);
    if (sd_kind_growth(n, second) >= SD_PART_WORTH_A_WORD * n->growth_ns)
        note_kind(n, second, 0, SD_CLUE_SECOND_STATE);
    struct sd_interval longest;
    if (sd_longest_wait(n->incident, n->cause->examples.at[0], (enum sd_cause_kind)kind,
                        &longest)) {
        n->cause->from_ns = longest.start_ns;
        n->cause->to_ns = longest.end_ns;
    }
    return true;
}

static bool name_from_gaps_between_syscalls(struct sd_kind_naming *n)
{
    double before = sd_per_call(n, SD_A, n->waits[SD_A].outside_calls_ns);
    double after = sd_per_call(n, SD_B, n->waits[SD_B].outside_calls_ns);
    if (!n->waits[SD_A].syscalls.count || after - before < n->growth_ns / 2)
        return false;
    n->cause->kind = SD_CAUSE_COMPUTE;
    SD_ADD_CLUE(n, SD_CLUE_BETWEEN_SYSCALLS, .a = before, .b = after);
    return true;
}

static bool name_from_syscalls(struct sd_kind_naming *n)
{
    double grown;
    const struct sd_part *call =
        sd_most_grown(n, &n->waits[SD_A].syscalls, &n->waits[SD_B].syscalls, &grown);
    if (!call || grown < n->growth_ns / 2 || (n->waits[SD_A].calls == 0 && !n->doubled))
        return false;
    const struct sd_part *before = sd_find_part(&n->waits[SD_A].syscalls, call->name, 0);
    n->cause->syscall = call->name;
    n->cause->kind = kind_of_syscall(call->name, false);
    SD_ADD_CLUE(n, SD_CLUE_SYSCALL, call->name, .a = before ? sd_per_call(n, SD_A, before->ns) : 0,
                .b = sd_per_call(n, SD_B, call->ns));
    return true;
}

static void name_function(struct sd_kind_naming *n, const struct sd_span_rows rows[SD_SIDES])
{
    struct sd_span_samples samples;
    if (!sd_samples_in_spans(rows, &samples))
        return;
    SD_EACH (function, samples.functions)
        if (samples.grown && function->name == samples.grown) {
            n->cause->function = function->name;
            n->cause->kind = SD_CAUSE_COMPUTE;
            SD_ADD_CLUE(n, SD_CLUE_SAMPLES, function->name, .a = function->mean[SD_A],
                        .b = function->mean[SD_B], .object = sd_intern_text(samples.unit));
        }
    SD_FREE(samples.functions);
}

static void name_waiting_function(struct sd_kind_naming *n,
                                  const struct sd_span_rows rows[SD_SIDES])
{
    struct sd_sampled_function function = sd_waiting_function(rows);
    if (function.name && function.mean[SD_B] - function.mean[SD_A] >= n->growth_ns / 2)
        SD_ADD_CLUE(n, SD_CLUE_WAITS_IN, .subject = function.name);
}

/* A new step of a command, if all it does is wait for a timer, is best called a sleep. */
static void name_new_step(const struct sd_analysis *a, struct sd_suspect *suspect)
{
    const struct sd_incident *incident = a->group[SD_B].incident;
    SD_SCOPED sd_rows calls = sd_suspect_calls(a, suspect, SD_B);
    struct sd_kernel_time time = {0};
    double whole_ns = 0;
    SD_EACH (row, calls) {
        sd_span_kernel_time(incident, *row, false, &time);
        whole_ns += (double)incident->spans.duration_ns[*row];
    }
    double asleep_ns = (double)time.blocked_ns[SD_FOR_TIMER];
    if (asleep_ns > whole_ns / 2) {
        suspect->cause.kind = SD_CAUSE_TIMER;
        suspect->cause.summary = "is a new step, which sleeps";
        SD_PUSH(suspect->cause.clues, (struct sd_clue){SD_CLUE_ASLEEP, .b = asleep_ns / whole_ns});
    }
    SD_FREE(time.syscalls);
}

static bool name_from_kernel(struct sd_kind_naming *n)
{
    const struct sd_waits *waits = &n->waits[SD_B];
    if (!n->incident->kernel || waits->calls == 0)
        return false;
    if (name_from_states(n))
        return true;
    return waits->task_runtime_calls == 0 &&
           (name_from_syscalls(n) || name_from_gaps_between_syscalls(n));
}

void sd_name_kind(const struct sd_analysis *a, struct sd_suspect *suspect)
{
    const struct sd_incident *incident = a->group[SD_B].incident;
    if (suspect->cause.kind == SD_CAUSE_NEW_CALL && sd_kernel_has_commands(incident))
        name_new_step(a, suspect);
    if (!sd_suspect_operation(a, suspect) || (!incident->kernel && !incident->profiles))
        return;
    struct sd_kind_naming n = {.incident = incident,
                               .cause = &suspect->cause,
                               .growth_ns = suspect->change->after - suspect->change->before,
                               .doubled = suspect->growth >= 1};
    sd_rows calls[SD_SIDES];
    struct sd_span_rows rows[SD_SIDES];
    for (int side = 0; side < SD_SIDES; side++) {
        calls[side] = sd_suspect_calls(a, suspect, side);
        rows[side] =
            (struct sd_span_rows){a->group[side].incident, calls[side].at, calls[side].count};
        sd_waits_add_all(&n.waits[side], a->group[side].incident, &calls[side]);
    }
    suspect->has_kernel_evidence = name_from_kernel(&n);
    suspect->cpu_wait_share = n.cpu_wait_share;
    if (suspect->has_kernel_evidence && !n.cause->path_length &&
        n.waits[SD_B].whole_process_calls > n.waits[SD_B].calls / 2)
        SD_ADD_CLUE(&n, SD_CLUE_WHOLE_PROCESS);
    if (incident->profiles && (n.cause->kind == SD_CAUSE_COMPUTE || !suspect->has_kernel_evidence))
        name_function(&n, rows);
    else if (incident->profiles)
        name_waiting_function(&n, rows);
    for (int side = 0; side < SD_SIDES; side++) {
        sd_waits_free(&n.waits[side]);
        SD_FREE(calls[side]);
    }
}
