/* `watch` and `live` record in a process of their own, which the display talks to over a channel.
 */
#pragma once
#include "record/watch/channel.h"
#include <sys/types.h>

typedef void sd_recorder_work(const void *context, struct sd_channel *channel);

/* Opens `channel`, and returns the process's id or -1. From then on, Ctrl-C only asks for a stop,
 * and no load shows its progress. */
pid_t sd_start_recorder(sd_recorder_work *work, const void *context, struct sd_channel *channel,
                        struct sd_error *err);
/* Fails if it ended badly. */
bool sd_await_recorder(pid_t pid, struct sd_error *err);
