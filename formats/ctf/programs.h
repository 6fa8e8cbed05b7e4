/* The traced processes: which binary lay where, by the state dump, and what each thread is in. */
#pragma once
#include "formats/ctf/listener.h"
#include "formats/ctf/trace.h"

/* Start from the traces. */
struct sd_ctf_programs {
    const sd_ctf_traces *traces;
    struct sd_ctf_mappings *mappings; /* read when the first name is asked for */
    SD_VEC(sd_rows) stacks;           /* of names */
    struct sd_map stack_rows;
};

/* A number for the event's thread, from 0 up, which is also its row of `stacks`. */
uint32_t sd_ctf_thread_row(const struct sd_ctf_event *event);
void sd_ctf_programs_free(struct sd_ctf_programs *programs);
