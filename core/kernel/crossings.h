/* Matches the TCP segments that one recording sent with those that another received. */
#pragma once
#include "core/kernel/model.h"

/* A segment as one host sent it and another received it. */
struct sd_crossing {
    const struct sd_recording *source;
    struct sd_recording *destination;
    const struct sd_packet *sent;
    struct sd_packet *received;
    bool repeated; /* there is no telling which copy was which */
};
typedef SD_VEC(struct sd_crossing) sd_crossings;

/* Lists those that are certain, and makes each sender the waker of the thread that its segment
 * woke. */
void sd_match_packets(struct sd_kernel *kernel, sd_crossings *found);
