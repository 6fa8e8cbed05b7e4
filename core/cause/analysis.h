/* What the steps of sd_explain share. Each step is a file. */
#pragma once
#include "core/cause/remarks.h"
#include "core/cause/why.h"

/* A cause in the making. */
struct sd_suspect {
    struct sd_cause cause;
    const struct sd_change *change; /* that it began as; NULL for errors */
    uint32_t type;                  /* the one request type that it slows, or SD_NONE */
    sd_str peer;                    /* the untraced server that its calls go to, or 0 */
    double growth;                  /* of each call's time, or of their number: 0.5 is +50% */
    double reach_ns;                /* half the width of overall_ns's interval */
    double cpu_wait_share;          /* of its growth, by the kernel's evidence */
    bool has_kernel_evidence;
    bool fails_requests, absorbed;
};

struct sd_analysis {
    const struct sd_comparison *comparison;
    struct sd_why *why;
    struct sd_group group[SD_SIDES];      /* the comparison's, without deadlocked requests */
    size_t hung;                          /* how many those are */
    size_t failed;                        /* of one group's requests */
    const struct sd_judgement *judgement; /* of those groups */
    struct sd_operations operations;      /* borrowed from it */
    struct sd_remarks remarks;
    SD_VEC(struct sd_suspect) suspects;
    const struct sd_type_verdict *subject; /* what the headline is about: one type, or all */
    bool behaves_otherwise;                /* calls fail or stop short, whatever their time */
    const char *backlog;                   /* "messages wait longer for …", or NULL */
    struct sd_map service_rows;            /* in why->services */
};

#define SD_EACH_SUSPECT(s, a)  \
    SD_EACH (s, (a)->suspects) \
        if (!s->absorbed)

static inline const struct sd_spans *sd_side_spans(const struct sd_analysis *a, int side)
{
    return &a->group[side].incident->spans;
}

static inline const struct sd_tree_node *sd_node_at(const struct sd_analysis *a, uint32_t node)
{
    return &a->comparison->tree.nodes.at[node];
}

/* NULL for a suspect that is not about the self time of calls. */
static inline const struct sd_operation *sd_suspect_operation(const struct sd_analysis *a,
                                                              const struct sd_suspect *s)
{
    return s->change && s->change->kind == SD_OWN_TIME
               ? &a->operations.list.at[s->change->operation]
               : NULL;
}

/* A cause at the place of one of B's spans, with no figures yet. */
struct sd_cause sd_cause_at(const struct sd_analysis *a, uint32_t row, enum sd_cause_kind kind);
/* "service name", in the pool. */
sd_str sd_place(sd_str service, sd_str name);

/* deadlock.c: adds a cause for a ring of spans that never ended, and takes the requests that hang
 * out of the groups. */
void sd_find_deadlock(struct sd_analysis *a);

/* programs.c: compares the programs that ran all along, if the spans are only processes' runs. True
 * if that is the whole answer, because no command did any work. */
bool sd_compare_programs(struct sd_analysis *a);

/* suspects.c: adds a suspect for each change of the judgement that matters, gains too. */
void sd_list_suspects(struct sd_analysis *a);
/* The calls that a suspect is about, or an even sample of them; to be freed. */
sd_rows sd_suspect_calls(const struct sd_analysis *a, const struct sd_suspect *s, int side);
/* Gives `into` the time and the clues of `other`. */
void sd_absorb(struct sd_suspect *into, struct sd_suspect *other, bool same_place);

/* services.c: scores every service from the shifts. Other steps add to the scores. */
void sd_score_services(struct sd_analysis *a);
void sd_blame_service(struct sd_analysis *a, sd_str service, double evidence);
double sd_service_score(const struct sd_analysis *a, sd_str service);
/* errors.c: adds a suspect for each place where more calls begin to fail. */
void sd_find_errors(struct sd_analysis *a);
/* failed_requests.c: with one group, counts its failures and notes where most begin. */
void sd_note_failed_requests(struct sd_analysis *a);
/* sequences.c: calls that stop early. */
void sd_find_cut_sequences(struct sd_analysis *a);
/* Notes that an operation does `what` in more of its calls. The example is a row in B. */
void sd_note_mishap(struct sd_analysis *a, uint32_t operation, const char *what,
                    const uint64_t count[SD_SIDES], const uint64_t chances[SD_SIDES], double p,
                    uint32_t example);
/* steps.c: spans whose events and log lines take another course. */
void sd_find_new_steps(struct sd_analysis *a);
/* kinds.c: names a suspect's kind and culprit from kernel states and samples. */
void sd_name_kind(const struct sd_analysis *a, struct sd_suspect *suspect);
/* faults.c: joins the suspects that one fault explains. */
void sd_join_suspects(struct sd_analysis *a);
/* ranking.c: turns the suspects into why->causes. */
void sd_rank_causes(struct sd_analysis *a);
/* Scales the causes to the headline's subject, and finds what they leave unexplained. */
void sd_settle_accounts(struct sd_analysis *a);

/* A lens looks at a suspect's calls along one dimension, and adds what it sees to the cause. */
typedef void sd_lens(const struct sd_analysis *a, struct sd_suspect *s,
                     const sd_rows calls[SD_SIDES]);
sd_lens sd_look_at_attributes, sd_look_at_sizes, sd_look_at_events, sd_look_at_load,
    sd_look_for_convoys, sd_look_for_slow_few;
/* stalls.c: whether a suspect's time is lost while the whole of `service` stands still. */
bool sd_find_pauses(const struct sd_analysis *a, const struct sd_suspect *s, sd_str service,
                    struct sd_clue *clue);

/* mix.c: adds a cause if other requests, or other tenants, moved the mean. */
void sd_find_mix(struct sd_analysis *a);
/* queues.c: notes the consumer whose messages wait longer. */
void sd_find_backlog(struct sd_analysis *a);
/* telemetry.c: notes where the recording changed rather than the system. */
void sd_note_telemetry(struct sd_analysis *a);
/* attributes.c */
void sd_find_attributes(struct sd_analysis *a);
/* by_spectrum.c: the published method, in place of the steps above. */
void sd_explain_by_spectrum(struct sd_analysis *a, const struct sd_why_options *options);

/* wording.c, kernel_wording.c, headline.c and advice.c make the sentences, in the pool. */
const char *sd_kernel_sentence(const struct sd_clue *clue);
/* The first line of a message, in quotes. */
const char *sd_quoted(sd_str text);
/* "2 → 5 ms", or only B's if A's is NAN. */
const char *sd_clue_times(const struct sd_clue *clue);
void sd_word_cause(struct sd_cause *cause);
void sd_word_recovered_errors(const struct sd_cause *cause, const struct sd_spans *spans,
                              sd_notes *findings);
void sd_write_headline(struct sd_analysis *a);
void sd_write_advice(struct sd_analysis *a);
