/* References to log lines. A model knows a file as log1, log2 and so on, and cites log2:140; the
 * user sees the file's name. All zeros, with `groups` set, is ready; free `shown`. */
#pragma once
#include "core/logs/scan.h"

struct sd_citations {
    const struct sd_log_groups *groups;
    struct sd_map shown; /* the lines that the model was sent */
};

/* Appends the model's reference to a line. `file` is a name as the logs own it. */
void sd_append_citation(sd_buffer *out, const struct sd_log_groups *groups, const char *file,
                        uint32_t line);
void sd_citations_note_shown(struct sd_citations *citations, const char *text);
/* Appends `text` with files' names in its references. One to a line that does not exist, or that
 * the model never saw, is marked, and noted in `doubts`. */
void sd_citations_restore(const struct sd_citations *citations, const char *text, sd_buffer *out,
                          sd_notes *doubts);
/* Whether two texts cite a line in common. */
bool sd_share_citation(const char *a, const char *b);
