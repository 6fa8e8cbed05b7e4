#include "core/kernel/walk.h"

void sd_walk_begin(struct sd_walk *walk, const struct sd_task *task, int64_t time_ns)
{
    enum { ROUNDING_NS = 1000 }; /* the way back to the recording's clock is not exact */
    const struct sd_recording *recording = task->recording;
    sd_timeline_seek(
        &task->timeline,
        sd_saturating_subtract(sd_recording_from_spans(recording, time_ns), ROUNDING_NS),
        &walk->piece);
    walk->task = task;
    walk->shift_ns = sd_recording_to_spans(recording, 0);
    walk->plain = !recording || (recording->has_switches && !recording->gaps.count &&
                                 recording->skew.drift == 0 && walk->shift_ns <= SD_MAX_TIME);
    walk->start_ns = INT64_MIN;
    walk->end_ns = sd_recording_to_spans(recording, walk->piece.end_ns);
    walk->state = SD_UNKNOWN;
    walk->call = 0;
    walk->recorded = false;
}

void sd_walk_qualify(struct sd_walk *walk)
{
    const struct sd_recording *recording = walk->task->recording;
    const struct sd_piece *piece = &walk->piece;
    walk->end_ns = SD_MAX(walk->start_ns, sd_recording_to_spans(recording, piece->end_ns));
    /* A thread that seems to wait may have run on the CPU whose events are missing. */
    const sd_gaps *gaps = sd_state_is_running(piece->state) ? &recording->cpus.at[piece->cpu].doubts
                                                            : &recording->gaps;
    bool hidden = gaps->count && sd_has_gap(gaps, piece->start_ns, piece->end_ns);
    if (hidden || !recording->has_switches)
        walk->state = SD_UNKNOWN;
    if (hidden)
        walk->call = 0;
}

static void find_waker(const struct sd_walk *walk, struct sd_interval *interval)
{
    const struct sd_wait *wait = &walk->piece.wait;
    const struct sd_recording *recording = walk->task->recording;
    if (wait->waker == SD_NONE)
        return;
    int64_t woken_ns = sd_recording_to_spans(recording, walk->piece.end_ns - wait->lag_ns);
    interval->waker = wait->waker;
    if (wait->waker & SD_FROM_PACKET) {
        const struct sd_packet *packet = &recording->received.at[wait->waker & ~SD_FROM_PACKET];
        interval->waker = packet->sender;
        if (packet->sender == SD_NONE)
            return;
        woken_ns = sd_recording_to_spans(recording->kernel->tasks.at[packet->sender]->recording,
                                         packet->sent_ns);
    }
    interval->woken_ns = SD_MIN(woken_ns, walk->end_ns);
}

struct sd_interval sd_walk_interval(const struct sd_walk *walk, const struct sd_kernel *kernel)
{
    bool has_cpu = sd_state_is_running(walk->state) || walk->state == SD_WAIT_CPU;
    struct sd_interval interval = {
        .start_ns = walk->start_ns,
        .end_ns = walk->end_ns,
        .thread = walk->task->row,
        .state = walk->state,
        .reason = SD_FOR_OTHER,
        .syscall = kernel->calls.at[walk->call].name,
        .waker = SD_NONE,
        .cpu = has_cpu ? walk->piece.cpu : SD_NONE,
    };
    if (walk->state == SD_BLOCKED) {
        interval.reason = walk->piece.wait.reason;
        interval.address = walk->piece.wait.address;
        find_waker(walk, &interval);
    }
    return interval;
}
