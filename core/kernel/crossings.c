#include "core/kernel/crossings.h"
#include "core/base/order.h"

static void find_crossings(const struct sd_kernel *kernel, sd_crossings *found)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map rows = {0};
    SD_EACH (recording, kernel->recordings)
        SD_EACH (packet, (*recording)->sent) {
            struct sd_crossing *first =
                SD_ITEM_OF(*found, &rows, (uint64_t)packet->key, 0,
                           (struct sd_crossing){.source = *recording, .sent = packet});
            first->repeated |= first->sent != packet;
        }
    SD_EACH (recording, kernel->recordings)
        SD_EACH (packet, (*recording)->received) {
            uint32_t row = sd_map_get(&rows, (uint64_t)packet->key, 0);
            if (row == SD_NONE || found->at[row].source == *recording)
                continue;
            found->at[row].repeated |= found->at[row].received != NULL;
            found->at[row].destination = *recording;
            found->at[row].received = packet;
        }
}

static void link_threads(struct sd_kernel *kernel, const struct sd_crossing *crossing)
{
    uint32_t sender = crossing->sent->thread;
    if (sender & SD_FROM_PACKET) /* nobody, or a router's forwarding */
        return;
    crossing->received->sender = sender;
    crossing->received->sent_ns = crossing->sent->time_ns;
    if (crossing->received->thread != SD_NONE)
        SD_PUSH(kernel->tasks.at[sender]->handoffs,
                (struct sd_handoff){crossing->sent->time_ns, crossing->received->thread,
                                    SD_HANDOFF_PACKET});
}

void sd_match_packets(struct sd_kernel *kernel, sd_crossings *found)
{
    find_crossings(kernel, found);
    SD_KEEP(crossing, *found, crossing->received && !crossing->repeated);
    SD_EACH (crossing, *found)
        link_threads(kernel, crossing);
    SD_EACH (task, kernel->tasks)
        SD_SORT_BY((*task)->handoffs, SD_RISING(time_ns), SD_RISING(thread));
}
