/* The tables that let a report stand alone in a ticket: when each side was recorded, where the
 * change goes, and a slow request beside a normal one. HTML and Markdown both show these. */
#pragma once
#include "core/cause/why.h"
#include "report/write/table.h"

struct sd_hand_off {
    FILE *out;
    enum sd_output_format format; /* SD_HTML or SD_MARKDOWN */
    const struct sd_comparison *comparison;
};

void sd_hand_off_groups(struct sd_hand_off to);
void sd_hand_off_causes(struct sd_hand_off to, const struct sd_why *why);
/* "see:" and the ids of the cause's examples, as links if their source is a server. */
void sd_hand_off_examples(struct sd_hand_off to, const struct sd_cause *cause);
