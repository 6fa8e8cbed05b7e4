#include "core/base/order.h"
#include "core/kernel/transfers.h"
#include "core/waits/follow.h"

static bool is_event_loop(const struct sd_kernel *kernel, uint32_t thread, struct sd_stretch span)
{
    SD_SCOPED sd_intervals own = {0};
    sd_thread_intervals(kernel, thread, span.start_ns, span.end_ns, &own);
    return sd_kernel_thread(kernel, thread)->event_loop ||
           SD_FIND(each, own,
                   each->state == SD_BLOCKED && sd_io_of(sd_text(each->syscall)) == SD_IO_EPOLL);
}

/* Goes on where following stops: into a lock's holder, or a thread with spans of its own. */
static void add_leg(const struct sd_kernel *kernel, struct sd_interval leg, sd_intervals *path)
{
    if (leg.waker != SD_NONE && leg.woken_ns > leg.start_ns) {
        int64_t woken_ns = SD_MIN(leg.woken_ns, leg.end_ns);
        sd_kernel_wake_path(kernel, leg.waker, leg.start_ns, woken_ns, path);
        leg.start_ns = woken_ns;
    }
    if (leg.start_ns < leg.end_ns)
        SD_PUSH(*path, leg);
}

void sd_span_wait_path(const struct sd_incident *incident, uint32_t row, sd_intervals *path)
{
    uint32_t thread = sd_span_thread(incident, row);
    struct sd_stretch span = {incident->spans.start_ns[row], sd_span_end(&incident->spans, row),
                              row};
    if (!is_event_loop(incident->kernel, thread, span)) {
        sd_kernel_wake_path(incident->kernel, thread, span.start_ns, span.end_ns, path);
        return;
    }
    SD_SCOPED sd_legs legs = {0};
    sd_follow_stretches(incident, row, &(sd_stretches){&span, 1, 1}, &legs);
    SD_SORT_BY(legs, SD_RISING(interval.start_ns));
    SD_EACH (leg, legs)
        add_leg(incident->kernel, leg->interval, path);
}
