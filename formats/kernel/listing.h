/* Lists the entries of a recording in the Events screen, straight from their file. */
#pragma once
#include "core/events/events.h"
#include "formats/kernel/entries.h"
#include "formats/kernel/syscall_names.h"

/* Counts an entry into an index that starts from all zeros. */
void sd_index_entry(struct sd_event_source *index, int64_t time_ns);
/* Takes both `entries` and the index's marks over: the incident lists them if that is wanted. */
void sd_list_entries(struct sd_load *load, struct sd_entries *entries,
                     struct sd_event_source *index, enum sd_architecture architecture);
