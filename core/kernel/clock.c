/* Ties each recording's clock to its host's wall clock, which spans use. */
#include "core/base/order.h"
#include "core/base/timestamp.h"
#include "core/kernel/model.h"
#include <inttypes.h>

void sd_recording_set_clock(struct sd_recording *recording, int64_t own_ns, int64_t wall_ns)
{
    recording->wall_offset_ns =
        SD_CLAMP(sd_saturating_subtract(wall_ns, own_ns), -SD_MAX_TIME, SD_MAX_TIME);
    recording->has_wall_clock = true;
}

int64_t sd_recording_to_spans(const struct sd_recording *recording, int64_t own_ns)
{
    if (!recording || own_ns == INT64_MIN || own_ns == INT64_MAX)
        return own_ns;
    int64_t wall_ns = sd_saturating_add(own_ns, recording->wall_offset_ns);
    return sd_saturating_subtract(wall_ns, sd_clock_lead(&recording->skew, wall_ns));
}

int64_t sd_recording_from_spans(const struct sd_recording *recording, int64_t spans_ns)
{
    if (!recording || spans_ns == INT64_MIN || spans_ns == INT64_MAX)
        return spans_ns;
    /* The lead is a function of the time sought, but so flat that a few rounds settle it. */
    int64_t wall_ns = spans_ns;
    for (int round = recording->skew.drift == 0 ? 1 : 5; round--;)
        wall_ns = sd_saturating_add(spans_ns, sd_clock_lead(&recording->skew, wall_ns));
    return sd_saturating_subtract(wall_ns, recording->wall_offset_ns);
}

/* ---- Estimating the offset ----
 * A thread runs when it reads the clock for a span's start or end. Each such moment therefore
 * allows only the offsets that put it within a turn of its thread on a CPU, and the true offset is
 * the one that most moments allow. */

enum { MOMENTS = 512, MIN_AGREEING = 8, MAX_BALLOTS = 2 << 20 };

typedef SD_VEC(int64_t) offsets;

struct poll {
    const struct sd_recording *recording;
    struct sd_map subjects;  /* (tid, 0) or (0, pid): a row of `turns` */
    SD_VEC(sd_gaps) turns;   /* when a thread, or any thread of a process, ran */
    offsets lowest, highest; /* of each range that a moment allows */
    size_t moments;
};

static void add_turn(struct poll *poll, int32_t tid, int32_t pid, struct sd_gap turn)
{
    uint32_t subject = sd_map_get(&poll->subjects, (uint64_t)tid, (uint64_t)pid);
    if (subject != SD_NONE)
        SD_PUSH(poll->turns.at[subject], turn);
}

static void gather_turns(struct poll *poll)
{
    SD_EACH (cpu, poll->recording->cpus)
        for (size_t i = 0; i + 1 < cpu->turn_ns.count; i++) {
            if (cpu->turn_thread.at[i] == SD_NONE)
                continue;
            const struct sd_thread *thread =
                sd_kernel_thread(poll->recording->kernel, cpu->turn_thread.at[i]);
            struct sd_gap turn = {cpu->turn_ns.at[i], cpu->turn_ns.at[i + 1]};
            add_turn(poll, thread->tid, 0, turn);
            add_turn(poll, 0, thread->pid, turn);
        }
    SD_EACH (turns, poll->turns)
        sd_unite_gaps(turns);
}

/* The span's thread if the recording has it, else its process; SD_NONE for neither. */
static uint32_t subject_of(struct poll *poll, const struct sd_spans *spans, uint32_t row)
{
    const struct sd_resource *resource = sd_span_resource(spans, row);
    const struct sd_task *task = sd_task_at(poll->recording, spans->tid[row], INT64_MAX);
    bool usable = task && !(task->thread.pid && resource->pid && task->thread.pid != resource->pid);
    if (!usable && resource->pid <= 0)
        return SD_NONE;
    int32_t tid = usable ? spans->tid[row] : 0, pid = usable ? 0 : resource->pid;
    return SD_ROW_OF(poll->turns, &poll->subjects, (uint64_t)tid, (uint64_t)pid, (sd_gaps){0});
}

static void cast_ballots(struct poll *poll, const sd_gaps *turns, int64_t moment_ns)
{
    if (!turns->count || poll->lowest.count + turns->count > MAX_BALLOTS)
        return;
    poll->moments++;
    SD_EACH (turn, *turns) {
        SD_PUSH(poll->lowest, sd_saturating_subtract(moment_ns, turn->to_ns));
        SD_PUSH(poll->highest, sd_saturating_subtract(moment_ns, turn->from_ns));
    }
}

/* The most moments that any offset suits, and the extent of the offsets that suit so many. */
static size_t count_ballots(struct poll *poll, struct sd_gap *winners)
{
    SD_SORT_BY(poll->lowest, SD_BY_VALUE);
    SD_SORT_BY(poll->highest, SD_BY_VALUE);
    size_t most = 0;
    for (size_t opened = 0, closed = 0; opened < poll->lowest.count; opened++) {
        while (poll->highest.at[closed] < poll->lowest.at[opened])
            closed++;
        size_t agreeing = opened + 1 - closed;
        if (agreeing > most)
            winners->from_ns = poll->lowest.at[opened];
        if (agreeing >= most)
            winners->to_ns = poll->highest.at[closed];
        most = SD_MAX(most, agreeing);
    }
    return most;
}

static bool estimate_offset(const struct sd_spans *spans, struct sd_recording *recording)
{
    struct poll poll = {.recording = recording};
    uint32_t stride = spans->count / (MOMENTS / 2) + 1;
    for (uint32_t row = 0; row < spans->count; row += stride)
        subject_of(&poll, spans, row);
    gather_turns(&poll);
    for (uint32_t row = 0; row < spans->count; row += stride) {
        uint32_t subject = subject_of(&poll, spans, row);
        if (subject == SD_NONE)
            continue;
        cast_ballots(&poll, &poll.turns.at[subject], spans->start_ns[row]);
        if (!spans->end_tid[row] && !(spans->flags[row] & SD_SPAN_UNFINISHED))
            cast_ballots(&poll, &poll.turns.at[subject], sd_span_end(spans, row));
    }
    struct sd_gap winners = {0};
    size_t agreeing = count_ballots(&poll, &winners);
    bool found = agreeing >= MIN_AGREEING && agreeing * 3 >= poll.moments;
    if (found) {
        recording->doubt_ns = sd_saturating_subtract(winners.to_ns, winners.from_ns) / 2;
        sd_recording_set_clock(recording, 0, winners.from_ns + recording->doubt_ns);
    }
    SD_EACH (turns, poll.turns)
        SD_FREE(*turns);
    SD_FREE(poll.turns);
    SD_FREE(poll.lowest);
    SD_FREE(poll.highest);
    sd_map_free(&poll.subjects);
    return found;
}

static bool shares_clock(const struct sd_spans *spans, const struct sd_recording *recording)
{
    for (uint32_t row = 0; row < spans->count; row++)
        if (spans->start_ns[row] >= recording->first_ns &&
            spans->start_ns[row] <= recording->last_ns)
            return true;
    return false;
}

static void guess_clock(struct sd_incident *incident, struct sd_recording *recording)
{
    if (!incident->spans.count || !recording->started || shares_clock(&incident->spans, recording))
        return;
    if (!estimate_offset(&incident->spans, recording)) {
        sd_note(&incident->warnings,
                "%s has no clock reference, and its offset from the spans could not be estimated; "
                "give it with --clock-offset",
                sd_recording_label(recording).text);
        return;
    }
    int64_t size = llabs(recording->wall_offset_ns);
    sd_note(&incident->warnings,
            "%s has no clock reference; its offset was estimated from when the spans' threads ran, "
            "to within %s (--clock-offset %s%" PRId64 ".%09" PRId64 "s)",
            sd_recording_label(recording).text, sd_duration((double)recording->doubt_ns).text,
            recording->wall_offset_ns < 0 ? "-" : "", size / SD_SECOND, size % SD_SECOND);
}

/* ---- The user's word ---- */

static bool is_named(sd_str name, const struct sd_incident *incident,
                     const struct sd_recording *recording)
{
    size_t length = sd_text_length(name);
    return sd_same_host(name, recording->host) ||
           (incident->name && !strncmp(incident->name, sd_text(name), length) &&
            (!incident->name[length] || incident->name[length] == '.'));
}

void sd_set_wall_clocks(struct sd_incident *incident, const sd_clock_offsets *offsets)
{
    SD_EACH (offset, *offsets)
        SD_EACH (recording, incident->kernel->recordings)
            if (!offset->name || is_named(offset->name, incident, *recording))
                sd_recording_set_clock(*recording, 0, offset->ns);
    SD_EACH (recording, incident->kernel->recordings)
        if (!(*recording)->has_wall_clock)
            guess_clock(incident, *recording);
}
