/* libbabeltrace2 behind a cursor. It reads the traces whose metadata our own parser refuses, and
 * tests hold our decoder to it. It cannot seek, and is many times slower. */
#pragma once
#include "formats/ctf/cursor.h"

/* Whether it can read this folder. If so, adds the trace's environment. */
bool sd_ctf_library_describe(const char *folder, sd_ctf_environment *environment);
bool sd_ctf_library_next(struct sd_ctf_cursor *cursor);
void sd_ctf_library_close(struct sd_ctf_library *library);
