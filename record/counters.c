/* Samples the machine's counters into the archive. */
#include "core/base/timestamp.h"
#include "formats/counters/lists.h"
#include "io/system/atomic_file.h"
#include "record/counter_sampler.h"
#include "record/session.h"
#include <errno.h>
#include <string.h>

#define SHORTEST_INTERVAL (100 * SD_MS) /* a collector's tick */

static const struct sd_flag options[] = {
    {"counters", "[=FILE]", "sample the system's counters from /proc: all, or those named in FILE",
     0},
    {"counter-interval", "TIME", "the time between those samples (default: 1s)", 0},
    {0},
};

struct state {
    FILE *out;
    struct sd_sampler *sampler;
    int64_t interval_ns, due_ns;
};

static bool fail_to_write(struct sd_error *err)
{
    return sd_fail(err, "cannot write the counters: %s", strerror(errno));
}

static bool open_file(const struct sd_capture *capture, struct state *state, struct sd_error *err)
{
    SD_SCOPED char *path = sd_format("%s/counters.csv", capture->folder);
    state->out = fopen(path, "wxe");
    return state->out || fail_to_write(err);
}

static bool prepare(struct sd_capture *capture, void *context, struct sd_error *err)
{
    struct state *state = context;
    const char *list = sd_setting(capture->settings, "counters");
    SD_SCOPED_BY(sd_notes_free) sd_notes selection = {0};
    state->interval_ns = SD_SECOND;
    if (!sd_setting_period(capture->settings, "counter-interval", &state->interval_ns, err))
        return false;
    if (state->interval_ns < SHORTEST_INTERVAL || state->interval_ns > SD_DAY)
        return sd_fail(err, "--counter-interval must be between 100ms and 1d");
    bool selects = list && *list;
    if (selects)
        sd_protect_input(list);
    if ((!selects || sd_read_selection(list, &selection, err)) && open_file(capture, state, err))
        state->sampler = sd_sampler_open("/proc", &selection, state->out, &capture->warnings, err);
    return state->sampler;
}

static bool tick(struct sd_capture *capture, void *context, struct sd_error *err)
{
    (void)capture;
    struct state *state = context;
    int64_t now_ns = sd_monotonic_ns();
    if (now_ns < state->due_ns)
        return true;
    /* After a stall, samples that were missed are not made up in a rush. */
    state->due_ns = SD_MAX(state->due_ns, now_ns - state->interval_ns / 4) + state->interval_ns;
    sd_sampler_write(state->sampler, sd_realtime_ns(), now_ns);
    return !fflush(state->out) || fail_to_write(err);
}

static void release(void *context)
{
    struct state *state = context;
    sd_sampler_free(state->sampler);
    if (state->out)
        fclose(state->out);
}

const struct sd_collector sd_counters_collector = {
    .name = "counters",
    .options = options,
    .state_size = sizeof(struct state),
    .prepare = prepare,
    .start = tick,
    .tick = tick,
    .release = release,
};
