/* A line of strace's output:
 *   [TID | [pid TID]] TIME NAME(ARGUMENTS) = RESULT <DURATION>
 * A call that another thread's interrupts ends in "<unfinished ...>", and goes on in a line with
 * "<... NAME resumed>". */
#pragma once
#include "core/base/chars.h"

struct sd_strace_line {
    enum { SD_STRACE_CALL, SD_STRACE_RESUMED, SD_STRACE_EXITED, SD_STRACE_SIGNAL } kind;
    int32_t tid;     /* 0 if not given */
    int64_t time_ns; /* -1 if not given; since midnight if `of_day` */
    bool of_day;
    struct sd_chars name;
    struct sd_chars rest; /* what follows the name's parenthesis, or "resumed>" */
};

struct sd_strace_result {
    int64_t value;       /* -1 for an error */
    int64_t duration_ns; /* -1 if not given */
    bool returned;       /* else it is "?" */
};

bool sd_parse_strace_line(struct sd_chars text, struct sd_strace_line *line);
/* From the end of a call's text. False if the call is not finished there. */
bool sd_parse_strace_result(struct sd_chars text, struct sd_strace_result *result);
