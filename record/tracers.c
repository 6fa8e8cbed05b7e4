#include "record/tracers.h"
#include "core/base/buffer.h"
#include "core/base/order.h"
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

/* The kernel takes a filter of up to a page. */
#define FILTER_BYTES 3000

const struct sd_tracepoint sd_tracepoints[] = {
    {.system = "sched", .name = "sched_switch", .required = true},
    {.system = "sched", .name = "sched_wakeup", .required = true},
    {.system = "sched", .name = "sched_waking"},
    {.system = "sched", .name = "sched_wakeup_new"},
    {.system = "sched", .name = "sched_process_fork"},
    {.system = "sched", .name = "sched_process_exec"},
    {.system = "sched", .name = "sched_process_exit"},
    {.system = "irq", .name = "irq_handler_entry"},
    {.system = "irq", .name = "irq_handler_exit"},
    {.system = "irq", .name = "softirq_entry"},
    {.system = "irq", .name = "softirq_exit"},
    {.system = "timer", .name = "hrtimer_expire_entry"},
    {.system = "timer", .name = "hrtimer_expire_exit"},
    {.system = "irq_vectors", .name = "local_timer_entry"},
    {.system = "irq_vectors", .name = "local_timer_exit"},
    {.system = "irq_vectors", .name = "reschedule_entry"},
    {.system = "irq_vectors", .name = "reschedule_exit"},
    {.system = "irq_vectors", .name = "call_function_single_entry"},
    {.system = "irq_vectors", .name = "call_function_single_exit"},
    {.system = "block", .name = "block_rq_issue"},
    {.system = "block", .name = "block_rq_complete"},
    {.system = "vmscan", .name = "mm_vmscan_direct_reclaim_begin"},
    {.system = "vmscan", .name = "mm_vmscan_direct_reclaim_end"},
    {.system = "vmscan", .name = "mm_vmscan_memcg_reclaim_begin"},
    {.system = "vmscan", .name = "mm_vmscan_memcg_reclaim_end"},
    {.system = "compaction", .name = "mm_compaction_begin"},
    {.system = "compaction", .name = "mm_compaction_end"},
    {.system = "raw_syscalls",
     .name = "sys_enter",
     .required = true,
     .detail = true,
     .narrowed = true},
    {.system = "raw_syscalls",
     .name = "sys_exit",
     .required = true,
     .detail = true,
     .narrowed = true},
    {.system = "exceptions", .name = "page_fault_user", .detail = true, .narrowed = true},
    /* These two give a socket's ports, and when a request arrived in it. */
    {.system = "tcp", .name = "tcp_probe", .detail = true, .filter = "data_len > 0"},
    {.system = "tcp", .name = "tcp_rcv_space_adjust", .detail = true, .narrowed = true},
    {.system = "signal", .name = "signal_generate", .detail = true},
    {0},
};

const char *sd_find_tracefs(const struct sd_capture *capture, struct sd_error *err)
{
    const char *given = sd_setting(capture->settings, "tracefs");
    const char *places[] = {given ? given : "/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    const char *forbidden = NULL;
    for (size_t i = 0; i < (given ? 1 : SD_LENGTH(places)); i++) {
        SD_SCOPED char *events = sd_format("%s/events", places[i]);
        int cause = eaccess(events, X_OK) == 0 ? 0 : errno;
        if (!cause)
            return places[i];
        if (cause == EACCES && !forbidden)
            forbidden = places[i];
    }
    if (forbidden)
        sd_fail(err, "using %s needs root", forbidden);
    else
        sd_fail(err, "tracefs is not mounted at %s", places[0]);
    return NULL;
}

char *sd_tracing_name(void)
{
    return sd_format("spandiff-%" PRIu64 "-%d", sd_pid_namespace(getpid()), getpid());
}

/* Ids no more than `gap` apart make one range. */
static void append_ranges(sd_buffer *filter, const char *field, const sd_pids *tids, int64_t gap)
{
    for (size_t first = 0, last; first < tids->count; first = last + 1) {
        for (last = first; last + 1 < tids->count && tids->at[last + 1] - tids->at[last] <= gap;)
            last++;
        if (first == last)
            sd_append_format(filter, " || %s == %d", field, tids->at[first]);
        else
            sd_append_format(filter, " || (%s >= %d && %s <= %d)", field, tids->at[first], field,
                             tids->at[last]);
    }
}

sd_pids sd_chosen_threads(const struct sd_capture *capture)
{
    SD_SCOPED sd_pids pids = {0};
    sd_pids tids = {0};
    SD_PUSH_ALL(pids, capture->pids);
    sd_add_descendants(&pids);
    SD_EACH (pid, pids)
        sd_list_threads(*pid, &tids);
    SD_SORT_BY(tids, SD_BY_VALUE);
    return tids;
}

char *sd_syscall_filter(const struct sd_capture *capture, const char *field)
{
    /* Read first, so that a thread that starts during the listing falls under one or the other. */
    pid_t latest = sd_latest_pid();
    if (!capture->pids.count || latest < 0 || !sd_sees_kernel_pids())
        return NULL;
    SD_SCOPED sd_pids tids = sd_chosen_threads(capture);

    sd_buffer filter = {0};
    for (int64_t gap = 1; !filter.count || filter.count > FILTER_BYTES; gap *= 2) {
        filter.count = 0;
        sd_append_format(&filter, "%s > %d", field, latest);
        append_ranges(&filter, field, &tids, gap);
    }
    return sd_buffer_text(&filter);
}
