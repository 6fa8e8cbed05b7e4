/* The line with which `perf script` begins each sample:
 *   COMM [PID/]TID [[CPU]] [TIME:] [PERIOD] EVENT: REST
 * The command may hold spaces and digits, and -F leaves parts out. */
#pragma once
#include "core/base/chars.h"

struct sd_script_line {
    struct sd_chars comm;
    struct sd_chars event; /* "cycles:uppp", "sched:sched_switch"; empty if left out */
    struct sd_chars rest;  /* a tracepoint's fields, or the sampled frame */
    int32_t pid, tid, cpu; /* -1 if not given */
    int64_t time_ns;       /* -1 if not given */
    uint64_t period;       /* 0 if not given */
    bool tracepoint;       /* the event is SYSTEM:NAME, rather than NAME:MODIFIERS */
};

/* False for any other line, such as a comment or a frame of a stack. */
bool sd_parse_script_line(const char *text, size_t length, struct sd_script_line *line);
/* The header's line that ties the recording's clock to the wall's: add *offset_ns to a time. */
bool sd_parse_script_clock(struct sd_chars line, int64_t *offset_ns);
