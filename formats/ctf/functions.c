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

/* The fast kind of exit has no address. */
static void leave(sd_rows *stack, sd_str name)
{
    for (size_t left = 1; left <= SD_MIN(stack->count, MAX_UNWOUND); left++) {
        if (!name || stack->at[stack->count - left] == name) {
            stack->count -= left;
            return;
        }
    }
}

static void receive(void *state, const struct sd_ctf_event *event)
{
    struct sd_ctf_pairs *pairs = state;
    sd_str name = event->present ? sd_ctf_function_name(event, event->fields[0].number) : 0;
    uint32_t thread = sd_ctf_thread_row(event);
    sd_rows *stack = &event->programs->stacks.at[thread];
    if (event->subscription == ENTRY)
        SD_PUSH(*stack, name);
    else
        leave(stack, name);
    if (!(event->load->wanted & SD_SPANS))
        return;
    struct sd_slice slice = sd_ctf_slice_at(pairs, event, name, 0);
    sd_slices_add(&pairs->slices, event->subscription == ENTRY ? SD_SLICE_BEGIN : SD_SLICE_END,
                  &slice);
}

const struct sd_ctf_listener sd_ctf_functions_listener = {
    .yields = SD_SPANS | SD_PROFILES,
    .subscriptions = subscriptions,
    .state_size = sizeof(struct sd_ctf_pairs),
    .receive = receive,
    .end = sd_ctf_pairs_finish,
};
