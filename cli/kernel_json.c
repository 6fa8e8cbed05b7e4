#include "cli/kernel_json.h"

static json_t *times_json(const char *const *names, const int64_t *ns, int count, double requests)
{
    json_t *object = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(object, names[i], sd_json_number((double)ns[i] / requests));
    return object;
}

static json_t *syscalls_json(const struct sd_kernel_time *time, double requests)
{
    json_t *object = json_object();
    SD_EACH (call, time->syscalls)
        sd_json_set(object, sd_text(call->name),
                    json_pack("{s:o,s:o,s:o,s:s}", "count",
                              sd_json_number((double)call->count / requests), "ns",
                              sd_json_number((double)call->ns / requests), "errors",
                              sd_json_number((double)call->errors / requests), "family",
                              sd_syscall_family(call->name)));
    return object;
}

void sd_json_add_kernel_time(json_t *object, const char *prefix, const struct sd_kernel_time *time,
                             double requests)
{
    json_object_set_new(object, sd_label_of("%sstates_ns", prefix).text,
                        time ? times_json(sd_state_names, time->state_ns, SD_STATES, requests)
                             : json_null());
    json_object_set_new(object, sd_label_of("%sblocked_ns", prefix).text,
                        time ? times_json(sd_reason_names, time->blocked_ns, SD_REASONS, requests)
                             : json_null());
    json_object_set_new(object, sd_label_of("%ssyscalls", prefix).text,
                        time ? syscalls_json(time, requests) : json_null());
}
