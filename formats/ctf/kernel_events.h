/* Translates the kernel events of LTTng, old and new, and of perf's CTF into core/kernel/event.h.
 */
#pragma once
#include "core/kernel/event.h"
#include "formats/ctf/cursor.h"

/* What one cursor's translation remembers. All zeros is empty; free the map. */
struct sd_ctf_translator {
    struct sd_ctf_name_cache names;
    struct sd_map call_names; /* by number */
};

void sd_ctf_bind_kernel_event(void *context, struct sd_ctf_binding *binding);
/* Reads on until `room` events are translated, and keeps cursor->running. Returns how many there
 * are, which is less only at the stream's end. */
size_t sd_ctf_read_kernel_events(struct sd_ctf_cursor *cursor, struct sd_ctf_translator *translator,
                                 struct sd_kernel_event *events, size_t room);
