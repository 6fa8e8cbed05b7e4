/* The result of `why` as lines, which the command, the screen and `ask` all show. */
#pragma once
#include "core/cause/why.h"

enum sd_why_role {
    SD_WHY_HEADLINE,
    SD_WHY_CONTEXT,
    SD_WHY_CAUSE,    /* "1. auth session-lookup   +4.0 ms, 93% of the change: waits for a lock" */
    SD_WHY_EVIDENCE, /* belongs under its cause */
    SD_WHY_EXAMPLES, /* likewise: "see: " and whole trace ids */
    SD_WHY_HEADING,
    SD_WHY_FINDING,
    SD_WHY_ADVICE,
};

struct sd_why_line {
    enum sd_why_role role;
    const char *text;             /* neither indented, wrapped nor escaped */
    const struct sd_cause *cause; /* that it is about, or NULL */
};
typedef SD_VEC(struct sd_why_line) sd_why_lines;

/* The texts are in the pool. SD_FREE the lines. */
void sd_why_to_lines(const struct sd_why *why, const struct sd_comparison *comparison,
                     sd_why_lines *lines);
