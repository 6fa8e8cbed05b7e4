/* libbabeltrace2's messages of one trace, in time order. The library is not thread-safe: hold one
 * lock around these calls and all use of their messages. */
#pragma once
#include "formats/ctf/trace.h"
#include <babeltrace2/babeltrace.h>

struct sd_ctf_graph {
    bt_graph *graph;
    SD_VEC(const bt_message *) batch;
    size_t next;
    struct sd_error fault; /* why there are no more messages, unless the trace just ended */
};

/* The folders are the chunks of one trace. A failure shows at the first message. */
void sd_ctf_graph_open(struct sd_ctf_graph *graph, const struct sd_ctf_file *folders, size_t count);
/* Valid until the next call. NULL at the end. */
const bt_message *sd_ctf_graph_next(struct sd_ctf_graph *graph);
void sd_ctf_graph_close(struct sd_ctf_graph *graph);
