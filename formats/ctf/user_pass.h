/* Reads all of an incident's user-space traces once, as one: indexes them, and hands their events
 * to the listeners. */
#pragma once
#include "formats/ctf/kernel_pass.h"
#include "formats/reader.h"

typedef SD_VEC(struct sd_ctf_schedule) sd_ctf_schedules;

/* Whether some user-space events lack their thread, which only a schedule can then give. */
bool sd_ctf_needs_schedules(const sd_ctf_traces *traces);
/* The traces and the schedules must outlive it. */
struct sd_ctf_user_pass *sd_ctf_user_pass_begin(struct sd_load *load, const sd_ctf_traces *traces,
                                                const sd_ctf_schedules *schedules);
/* Reads up to that time. */
void sd_ctf_user_pass_advance(struct sd_ctf_user_pass *pass, int64_t until_ns);
/* Reads the rest, and releases it. */
void sd_ctf_user_pass_end(struct sd_ctf_user_pass *pass);
