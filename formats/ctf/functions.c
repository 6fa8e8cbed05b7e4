/* Function tracing (-finstrument-functions with liblttng-ust-cyg-profile): each call is a span. */
#include "formats/ctf/pairs.h"
#include "formats/ctf/programs.h"

enum { ENTRY, EXIT };
/* How far down the stack an exit looks for its entry, as after a longjmp. */
#define MAX_UNWOUND 1024

static const struct sd_ctf_subscription subscriptions[] = {
    [ENTRY] = {"lttng_ust_cyg_profile*:func_entry", .fields = {"addr"}},
    [EXIT] = {"lttng_ust_cyg_profile*:func_exit", .fields = {"addr"}},
    {.event = NULL},
};

static void *begin(struct sd_load *load)
{
    struct sd_ctf_pairs *pairs = SD_NEW(struct sd_ctf_pairs, 1);
    pairs->load = load;
    return pairs;
}

/* The fast kind of exit has no address. */
static void leave(struct sd_ctf_stack *stack, sd_str name)
{
    for (size_t left = 1; left <= SD_MIN(stack->names.count, MAX_UNWOUND); left++) {
        if (!name || stack->names.at[stack->names.count - left] == name) {
            stack->names.count -= left;
            return;
        }
    }
}

static void receive(void *state, const struct sd_ctf_event *event)
{
    struct sd_ctf_pairs *pairs = state;
    sd_str name = event->present ? sd_ctf_function_name(event, event->fields[0].number) : 0;
    uint32_t thread = sd_ctf_thread_row(event);
    struct sd_ctf_stack *stack = &event->programs->stacks.at[thread];
    if (event->subscription == ENTRY)
        SD_PUSH(stack->names, name);
    else
        leave(stack, name);
    if (!(pairs->load->wanted & SD_SPANS))
        return;
    struct sd_slice slice = sd_ctf_slice_at(pairs, event, name, 0);
    sd_slices_add(&pairs->slices, event->subscription == ENTRY ? SD_SLICE_BEGIN : SD_SLICE_END,
                  &slice);
}

static void end(void *pairs, int64_t end_ns)
{
    sd_ctf_pairs_finish(pairs, end_ns);
    free(pairs);
}

const struct sd_ctf_listener sd_ctf_functions_listener = {
    .yields = SD_SPANS | SD_PROFILES,
    .subscriptions = subscriptions,
    .begin = begin,
    .receive = receive,
    .end = end,
};
