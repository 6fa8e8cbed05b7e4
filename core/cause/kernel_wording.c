/* What kernel traces and stack samples show of a cause, in words. */
#include "core/cause/analysis.h"
#include "core/cause/culprits.h"

const char *const sd_activities[SD_WAIT_KINDS] = {
    [SD_CAUSE_UNKNOWN] = "blocked",
    [SD_CAUSE_COMPUTE] = "running in user space",
    [SD_CAUSE_LOCK] = "blocked on a lock",
    [SD_CAUSE_CPU_WAIT] = "waiting for a CPU",
    [SD_CAUSE_DISK] = "blocked on the disk",
    [SD_CAUSE_NETWORK] = "blocked on the network",
    [SD_CAUSE_TIMER] = "asleep",
    [SD_CAUSE_MEMORY] = "managing memory",
    [SD_CAUSE_INTERRUPT] = "interrupted",
    [SD_CAUSE_SYSCALL] = "running in the kernel",
};

const char *const sd_kind_phrases[SD_WAIT_KINDS] = {
    [SD_CAUSE_UNKNOWN] = "is blocked",
    [SD_CAUSE_COMPUTE] = "computes more",
    [SD_CAUSE_LOCK] = "waits for a lock",
    [SD_CAUSE_CPU_WAIT] = "waits for a CPU",
    [SD_CAUSE_DISK] = "waits for the disk",
    [SD_CAUSE_NETWORK] = "waits for the network",
    [SD_CAUSE_TIMER] = "sleeps",
    [SD_CAUSE_MEMORY] = "spends time on memory",
    [SD_CAUSE_INTERRUPT] = "is interrupted",
    [SD_CAUSE_SYSCALL] = "spends longer in the kernel",
};

const char *sd_kernel_sentence(const struct sd_clue *clue)
{
    const char *subject = sd_text(clue->subject), *object = sd_text(clue->object);
    const char *in = clue->object ? " in " : "", *times = sd_clue_times(clue);
    struct sd_label share = sd_percent(clue->b);
    switch (clue->kind) {
    case SD_CLUE_STATE:
        return sd_lasting("%s%s%s: %s", sd_activities[clue->activity], in, object, times);
    case SD_CLUE_SECOND_STATE:
        return sd_lasting("also %s: %s", sd_activities[clue->activity], times);
    case SD_CLUE_SYSCALL:
        return sd_lasting("in %s: %s", subject, times);
    case SD_CLUE_MORE_SYSCALLS:
        return sd_lasting("%s is called %s → %s times", subject, sd_number(clue->a).text,
                          sd_number(clue->b).text);
    case SD_CLUE_BETWEEN_SYSCALLS:
        return sd_lasting("between system calls, running or waiting for a CPU: %s", times);
    case SD_CLUE_PAGE_FAULTS:
        return sd_lasting("page faults: %s → %s a call", sd_number(clue->a).text,
                          sd_number(clue->b).text);
    case SD_CLUE_RECLAIM:
        return sd_lasting("reclaiming memory: %s", times);
    case SD_CLUE_SAMPLES:
        return sd_lasting("sampled in the function %s: %s → %s a call", subject,
                          sd_amount(clue->a, object).text, sd_amount(clue->b, object).text);
    case SD_CLUE_WAITS_IN:
        return sd_lasting("it waits in %s", subject);
    case SD_CLUE_ASLEEP:
        return sd_lasting("asleep for %s of its time", share.text);
    case SD_CLUE_WHOLE_PROCESS:
        return "these are its whole process's states: the span names no thread";
    case SD_CLUE_HOLDER:
        return sd_lasting("held for %s of the wait by %s, mostly %s", share.text, subject,
                          sd_activities[clue->activity]);
    case SD_CLUE_HOLDER_SPAN:
        return sd_lasting("the holder is in the span %s", subject);
    case SD_CLUE_RIVAL:
        return sd_lasting("%s had the CPU for %s of that", subject, share.text);
    case SD_CLUE_THROTTLED:
        return sd_lasting("its cgroup was throttled for %s of the recording%s", share.text,
                          clue->subject ? "" : ": a CPU limit, not a rival");
    case SD_CLUE_STOLEN:
        return sd_lasting("the hypervisor took %s of the CPUs' time", share.text);
    case SD_CLUE_WAKER:
        return sd_lasting("%s ends %s of that wait", subject, share.text);
    case SD_CLUE_PATH:
        return sd_lasting("the wait leads %s", subject);
    case SD_CLUE_RING_LINK:
        return sd_lasting("%s waits%s%s for %s%s%s", subject, in, object, sd_text(clue->earlier),
                          clue->further ? ", which waits for its call to " : "",
                          sd_text(clue->further));
    case SD_CLUE_RING_INFERRED:
        return "no trace shows who holds a lock that is never released: the ring is "
               "inferred from who waits where";
    default:
        return NULL;
    }
}
