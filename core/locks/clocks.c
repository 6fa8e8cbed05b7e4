/* Which of two threads' accesses had to come first, by vector clocks. */
#include "core/locks/state.h"

struct clocks {
    sd_vector_clock ordered, handed;
};

/* A semaphore, a thread's start or end, or a barrier. */
struct sd_sync_channel {
    struct clocks sent;
    struct clocks released; /* of a barrier: what was sent in the round that is over */
    uint32_t round;
};

void sd_clock_merge(sd_vector_clock *into, const sd_vector_clock *from)
{
    while (into->count < from->count)
        SD_PUSH(*into, 0);
    for (size_t i = 0; i < from->count; i++)
        into->at[i] = SD_MAX(into->at[i], from->at[i]);
}

static void publish(sd_vector_clock *into, const sd_vector_clock *own, uint32_t thread,
                    uint32_t epoch)
{
    sd_clock_merge(into, own);
    while (into->count <= thread)
        SD_PUSH(*into, 0);
    into->at[thread] = epoch;
}

void sd_clock_hand_over(struct sd_lock_tracker *tracker, uint32_t row, uint32_t lock)
{
    struct sd_thread_state *thread = &tracker->threads.at[row];
    if (tracker->variables && sd_checks_races(tracker))
        publish(&tracker->locks.at[lock].handed, &thread->handed, row, thread->epoch++);
}

/* A quick thread may arrive again before a slow one has left, so the rounds are kept apart. */
static void end_round(struct sd_sync_channel *barrier)
{
    struct clocks spare = barrier->released;
    spare.ordered.count = spare.handed.count = 0;
    barrier->released = barrier->sent;
    barrier->sent = spare;
    barrier->round++;
}

void sd_synchronise(struct sd_lock_tracker *tracker, uint32_t row,
                    const struct sd_sync_event *event)
{
    if (!tracker->variables) /* nothing has been accessed, so there is nothing to order */
        return;
    struct sd_thread_state *thread = &tracker->threads.at[row];
    struct sd_sync_channel *channel = SD_ITEM_OF(tracker->channels, &tracker->channel_rows,
                                                 event->address, 0, (struct sd_sync_channel){0});
    if (event->kind == SD_SYNC_SEND || event->kind == SD_BARRIER_ARRIVE) {
        publish(&channel->sent.ordered, &thread->ordered, row, thread->epoch);
        publish(&channel->sent.handed, &thread->handed, row, thread->epoch++);
        if (event->kind == SD_BARRIER_ARRIVE)
            thread->barrier_round = channel->round;
        return;
    }
    if (event->kind == SD_BARRIER_LEAVE && thread->barrier_round == channel->round)
        end_round(channel);
    const struct clocks *got =
        event->kind == SD_BARRIER_LEAVE ? &channel->released : &channel->sent;
    sd_clock_merge(&thread->ordered, &got->ordered);
    sd_clock_merge(&thread->handed, &got->handed);
}

void sd_channels_free(struct sd_lock_tracker *tracker)
{
    SD_EACH (channel, tracker->channels) {
        SD_FREE(channel->sent.ordered);
        SD_FREE(channel->sent.handed);
        SD_FREE(channel->released.ordered);
        SD_FREE(channel->released.handed);
    }
    SD_FREE(tracker->channels);
    sd_map_free(&tracker->channel_rows);
}
