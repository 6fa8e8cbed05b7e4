/* A trace's events for core/events, read again from the files on demand. */
#pragma once
#include "core/events/events.h"
#include "formats/ctf/trace.h"

/* Takes the trace, which is indexed. Without `with_paths`, the files that a state dump lists are
 * not named. */
struct sd_event_source *sd_ctf_event_source(struct sd_ctf_trace *trace, bool with_paths);
