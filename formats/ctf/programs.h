/* The traced processes: which binary lay where, by the state dump, and what each thread is in. */
#pragma once
#include "formats/ctf/listener.h"
#include "formats/ctf/trace.h"

struct sd_ctf_stack {
    SD_VEC(sd_str) names;
};

/* Start from the first two members. */
struct sd_ctf_programs {
    struct sd_load *load;
    const sd_ctf_traces *traces;
    struct sd_ctf_mappings *mappings; /* read when the first name is asked for */
    SD_VEC(struct sd_ctf_stack) stacks;
    struct sd_map stack_rows;
};

/* A number for the event's thread, from 0 up, which is also its row of `stacks`. */
uint32_t sd_ctf_thread_row(const struct sd_ctf_event *event);
void sd_ctf_programs_free(struct sd_ctf_programs *programs);
