/* Reads a kernel trace once: indexes it, and feeds its events to the state machine in time order.
 * Streams are decoded on other threads meanwhile, and the result does not depend on how many. */
#pragma once
#include "core/kernel/event.h"
#include "formats/ctf/trace.h"

/* Which thread ran on each CPU when, for user-space events that do not say. */
struct sd_ctf_switch {
    int64_t time_ns;
    int32_t tid; /* 0 for idle or unknown */
};
struct sd_ctf_schedule {
    sd_str host;
    SD_VEC(struct sd_ctf_cpu_switches { SD_VEC(struct sd_ctf_switch) switches; }) cpus;
};
int32_t sd_ctf_thread_at(const struct sd_ctf_schedule *schedule, uint32_t cpu, int64_t time_ns);
void sd_ctf_schedule_free(struct sd_ctf_schedule *schedule);

struct sd_ctf_user_pass;

/* The last two may be NULL, as may the trace's recording. `beside` is advanced meanwhile, a part at
 * a time: up to the time that the kernel trace has reached. */
void sd_ctf_kernel_pass(struct sd_ctf_trace *trace, struct sd_ctf_schedule *schedule,
                        struct sd_ctf_user_pass *beside);
