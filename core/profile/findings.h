/* What is wrong with a program, in the lines that commands and screens both show. */
#pragma once
#include "core/base/strings.h"

/* A heading such as "Race on counter", or the evidence under one. */
struct sd_finding {
    sd_str text;
    bool is_heading;
};
typedef SD_VEC(struct sd_finding) sd_findings;

/* Takes `text`. */
void sd_add_finding(sd_findings *findings, bool is_heading, char *text);
/* "… and 3 more races", if `count` is beyond the `most` that were added. */
void sd_add_findings_left_out(sd_findings *findings, size_t count, size_t most, const char *noun);
