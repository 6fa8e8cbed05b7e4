/* A log as counted sequences. A sequence holds the records within a window of its first, with
 * consecutive repeats of a template merged into one step. Sequences are the same when they have
 * the same templates in the same order, repeated at the same steps. */
#pragma once
#include "core/logs/templates.h"

#define SD_DIGEST_WINDOW_NS INT64_C(2000000000)
#define SD_MAX_STEPS 24 /* that are kept of a sequence; all of them tell it from others */
#define SD_MAX_SEQUENCES 20000

struct sd_step {
    uint32_t template_row;
    uint64_t repeats;
    int64_t first_ns, last_ns;
};

/* Steps, times and place are those of its first occurrence. */
struct sd_sequence {
    uint64_t count[SD_SIDES];
    uint64_t length; /* in steps */
    int64_t last_ns;
    uint32_t first_step, kept_steps;
    const char *file; /* borrowed from the logs */
    uint32_t line;
};

struct sd_digest {
    SD_VEC(struct sd_sequence) sequences; /* the most frequent first, then by first occurrence */
    SD_VEC(struct sd_step) steps;
    uint64_t total[SD_SIDES];
    uint64_t unlisted; /* occurrences of sequences past the cap */
};

/* Start from {.digest, .window_ns}. Feed each side's records by time, and break after each side. */
struct sd_digester {
    struct sd_digest *digest;
    int64_t window_ns;

    struct sd_map rows;
    struct sd_sequence open;
    struct sd_step steps[SD_MAX_STEPS], last;
    uint64_t hash;
    enum sd_side side;
};
void sd_digester_add(struct sd_digester *digester, enum sd_side side,
                     const struct sd_log_cursor *cursor, uint32_t template_row);
void sd_digester_break(struct sd_digester *digester);
/* Sorts the digest, and frees the rest. */
void sd_digester_end(struct sd_digester *digester);
void sd_digest_free(struct sd_digest *digest);

/* Appends "T2 → T1×3 → T5". */
void sd_append_sequence(sd_buffer *out, const struct sd_digest *digest,
                        const struct sd_sequence *sequence, uint32_t most_steps);
/* Appends its file and line, then a line for each step: time, id, repeats and template. */
void sd_append_steps(sd_buffer *out, const struct sd_digest *digest,
                     const struct sd_sequence *sequence, const struct sd_templates *templates);
/* When it first occurred: "14:05:00.123-14:05:01.456", or "line 12" without times. */
struct sd_label sd_sequence_times(const struct sd_digest *digest,
                                  const struct sd_sequence *sequence);
/* The sequences as a tree for the icicle: a node is a run of steps from a sequence's start, and
 * its size is how many sequences start that way. A node's service is its template's id. */
void sd_digest_diff(const struct sd_digest *digest, const struct sd_templates *templates,
                    bool two_sided, struct sd_diff *diff);
