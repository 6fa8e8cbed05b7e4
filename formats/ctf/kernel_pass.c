#include "formats/ctf/kernel_pass.h"
#include "core/base/bisect.h"
#include "core/base/parallel.h"
#include "formats/ctf/kernel_events.h"
#include "formats/ctf/user_pass.h"

/* Events in all rings together. One thread does best within the cache; several need rounds that
 * are long beside the cost of starting them. */
#define RING_EVENTS_ALONE 4096
#define RING_EVENTS_SHARED 131072
#define MIN_RING_EVENTS 256
#define BATCH_EVENTS 256

/* One stream's translated events. In a round, one task fills the ring from `filled` on while the
 * merge takes from [taken, ready). */
struct lane {
    struct sd_ctf_cursor *cursor;
    struct sd_kernel_event *ring;
    uint64_t taken, ready, fill_to;
    bool complete;                       /* nothing follows `ready` */
    struct sd_ctf_translator translator; /* also keeps the two tasks' fields in cache lines apart */
    uint64_t filled;
    bool ended;
};

struct pass {
    struct sd_recording *recording;
    struct sd_ctf_schedule *schedule;
    struct sd_ctf_user_pass *beside;
    struct lane *lanes;
    size_t lane_count, ring_size; /* a power of two */
    int64_t reached_ns;
    struct sd_merge_heap heap;
};

static struct sd_kernel_event *event_at(const struct pass *pass, const struct lane *lane,
                                        uint64_t number)
{
    return &lane->ring[number & (pass->ring_size - 1)];
}

static void fill(const struct pass *pass, struct lane *lane)
{
    while (!lane->ended && lane->filled < lane->fill_to) {
        struct sd_kernel_event *first = event_at(pass, lane, lane->filled);
        size_t room = (size_t)SD_MIN(lane->fill_to - lane->filled,
                                     (uint64_t)(lane->ring + pass->ring_size - first));
        size_t count = sd_ctf_read_kernel_events(lane->cursor, &lane->translator, first, room);
        lane->filled += count;
        lane->ended = count < room;
    }
}

static void note_switch(struct sd_ctf_schedule *schedule, const struct sd_kernel_event *event)
{
    if (event->cpu >= SD_MAX_CPUS ||
        (event->type != SD_EVENT_SWITCH && event->type != SD_EVENT_LOST))
        return;
    while (schedule->cpus.count <= event->cpu)
        SD_PUSH(schedule->cpus, (struct sd_ctf_cpu_switches){0});
    struct sd_ctf_cpu_switches *cpu = &schedule->cpus.at[event->cpu];
    if (!cpu->switches.count && event->type == SD_EVENT_SWITCH)
        SD_PUSH(cpu->switches, (struct sd_ctf_switch){INT64_MIN, event->tid});
    SD_PUSH(cpu->switches, (struct sd_ctf_switch){event->time_ns, event->other_tid});
}

static void deliver(const struct pass *pass, const struct sd_kernel_event *events, size_t count)
{
    if (pass->recording && count)
        sd_recording_feed(pass->recording, events, count);
    for (size_t i = 0; pass->schedule && i < count; i++)
        note_switch(pass->schedule, &events[i]);
}

/* The latest time up to which the first lane's events come before every other's. */
static int64_t end_of_turn(const struct sd_merge_heap *heap)
{
    const struct sd_merge_heap_entry *at = heap->entries.at;
    if (heap->entries.count == 1)
        return INT64_MAX;
    size_t next = heap->entries.count > 2 && sd_merge_heap_before(at[2], at[1]) ? 2 : 1;
    return at[next].time_ns - (at[next].source < at[0].source);
}

/* Goes on until a stream has to be waited for. That one stays first in the heap. */
static void merge(struct pass *pass)
{
    struct sd_kernel_event batch[BATCH_EVENTS];
    size_t count = 0;
    for (struct sd_merge_heap *heap = &pass->heap; heap->entries.count;) {
        struct lane *lane = &pass->lanes[heap->entries.at[0].source];
        const struct sd_kernel_event *ring = lane->ring;
        int64_t end_ns = end_of_turn(heap);
        uint64_t mask = pass->ring_size - 1, taken = lane->taken;
        uint64_t stop = SD_MIN(lane->ready, taken + BATCH_EVENTS - count);
        while (taken < stop && ring[taken & mask].time_ns <= end_ns)
            batch[count++] = ring[taken++ & mask];
        lane->taken = taken;
        if (count == BATCH_EVENTS) {
            deliver(pass, batch, count);
            count = 0;
        }
        if (taken < lane->ready)
            sd_merge_heap_advance(heap, ring[taken & mask].time_ns);
        else if (lane->complete)
            sd_merge_heap_pop(heap);
        else
            break;
    }
    deliver(pass, batch, count);
}

static void run_task(void *context, size_t index)
{
    struct pass *pass = context;
    if (index == 0)
        merge(pass);
    else if (index <= pass->lane_count)
        fill(pass, &pass->lanes[index - 1]);
    else
        sd_ctf_user_pass_advance(pass->beside, pass->reached_ns);
}

static void run_round(struct pass *pass)
{
    for (struct lane *lane = pass->lanes; lane < pass->lanes + pass->lane_count; lane++) {
        lane->ready = lane->filled;
        lane->complete = lane->ended;
        lane->fill_to = SD_MIN(lane->taken + pass->ring_size, lane->filled + pass->ring_size / 2);
    }
    if (pass->heap.entries.count)
        pass->reached_ns = pass->heap.entries.at[0].time_ns;
    sd_parallel(1 + pass->lane_count + (pass->beside != NULL), run_task, pass);
}

/* A snapshot keeps less of a busy CPU than of an idle one. */
static void report_overwritten(const struct sd_ctf_trace *trace)
{
    SD_EACH (stream, trace->streams)
        if (stream->overwritten && stream->packets.at[0].begin_ns > trace->first_ns)
            sd_recording_add_gap(trace->recording, trace->first_ns, stream->packets.at[0].begin_ns);
}

void sd_ctf_kernel_pass(struct sd_ctf_trace *trace, struct sd_ctf_schedule *schedule,
                        struct sd_ctf_user_pass *beside)
{
    struct sd_ctf_merge streams = {0};
    sd_ctf_merge_add(&streams, trace, sd_ctf_bind_kernel_event, NULL);
    struct pass pass = {trace->recording,
                        schedule,
                        beside,
                        .lane_count = streams.cursors.count,
                        .ring_size = sd_jobs() > 1 ? RING_EVENTS_SHARED : RING_EVENTS_ALONE,
                        .reached_ns = INT64_MIN};
    for (size_t shares = 1; shares < pass.lane_count && pass.ring_size > MIN_RING_EVENTS;
         shares *= 2)
        pass.ring_size /= 2;
    pass.lanes = SD_NEW(struct lane, pass.lane_count);
    for (size_t i = 0; i < pass.lane_count; i++) {
        pass.lanes[i].cursor = &streams.cursors.at[i];
        pass.lanes[i].cursor->indexing = true;
        pass.lanes[i].ring = sd_resize(NULL, pass.ring_size, sizeof(struct sd_kernel_event));
    }
    run_round(&pass);
    for (uint32_t i = 0; i < pass.lane_count; i++)
        if (pass.lanes[i].filled)
            sd_merge_heap_push(&pass.heap, pass.lanes[i].ring[0].time_ns, i);
    while (pass.heap.entries.count)
        run_round(&pass);
    for (size_t i = 0; i < pass.lane_count; i++) {
        free(pass.lanes[i].ring);
        sd_map_free(&pass.lanes[i].translator.call_names);
    }
    free(pass.lanes);
    SD_FREE(pass.heap.entries);
    sd_ctf_merge_close(&streams);
    if (trace->recording)
        report_overwritten(trace);
}

int32_t sd_ctf_thread_at(const struct sd_ctf_schedule *schedule, uint32_t cpu, int64_t time_ns)
{
    if (cpu >= schedule->cpus.count)
        return 0;
    const struct sd_ctf_switch *switches = schedule->cpus.at[cpu].switches.at;
    SD_BISECT(place, schedule->cpus.at[cpu].switches.count, switches[place].time_ns <= time_ns);
    return place ? switches[place - 1].tid : 0;
}

void sd_ctf_schedule_free(struct sd_ctf_schedule *schedule)
{
    SD_EACH (cpu, schedule->cpus)
        SD_FREE(cpu->switches);
    SD_FREE(schedule->cpus);
}
