/* Why B is slower than A: ranked causes with their evidence. docs/causes.md has the methods. */
#pragma once
#include "core/cause/clue.h"
#include "core/cause/spectrum.h"
#include "core/compare/comparison.h"

enum sd_cause_kind {
    SD_CAUSE_UNKNOWN,
    SD_CAUSE_COMPUTE,
    SD_CAUSE_LOCK,
    SD_CAUSE_CPU_WAIT,
    SD_CAUSE_DISK,
    SD_CAUSE_NETWORK,
    SD_CAUSE_TIMER,
    SD_CAUSE_MEMORY,
    SD_CAUSE_INTERRUPT,
    SD_CAUSE_SYSCALL,
    SD_CAUSE_NEW_CALL,
    SD_CAUSE_MORE_CALLS,
    SD_CAUSE_DEADLOCK,
    SD_CAUSE_ERRORS,
    SD_CAUSE_LOAD,
    SD_CAUSE_PARALLELISM,
    SD_CAUSE_STALL,
    SD_CAUSE_MIX,
};
extern const char *const sd_cause_kind_names[];

/* Who held the lock, or had the CPU. All zeros when nobody is known. */
struct sd_culprit {
    sd_str process, thread, span;
    int32_t tid;  /* 0 for a group of threads that share the name */
    double share; /* of the waiting that it accounts for */
};

enum { SD_LONGEST_PATH = 8 };

/* A statement, peer, instance or version in which the change lies, and what a call takes there. */
struct sd_detail {
    sd_str key, value;
    double ns[SD_SIDES]; /* NAN on a side that has no such call */
};

struct sd_cause {
    sd_str service, name;   /* where; of several places, the one that suffers most */
    uint32_t tree_node;     /* the call path on which it counts most */
    uint32_t places;        /* operations that this one fault slows */
    double delta_ns;        /* on the critical path, for each request that the headline is about */
    double low_ns, high_ns; /* its 95% confidence interval; NAN with too few requests */
    double share;           /* of the change in latency; NAN if that did not grow */
    enum sd_cause_kind kind;
    sd_str busy_with; /* the request that its thread ran meanwhile: it is a victim if that is a
                         cause */
    bool victim;      /* it waits for other spans, and so ranks below those that do not */
    sd_str at_fault;  /* of a gap between two services: the one it counts against; else 0 */
    double score;     /* of the spectrum method, which has no delta */
    sd_str syscall;
    sd_str function; /* sampled, behind a compute cause */
    struct sd_culprit culprit;
    struct sd_culprit path[SD_LONGEST_PATH]; /* whom a wait was followed through, to the culprit */
    uint32_t path_length;
    const char *summary; /* "waits for a lock"; in the pool, as the three texts of sd_why are */
    sd_notes evidence;   /* a sentence each */
    double overall_ns;   /* its part of the change in the mean of all requests */
    SD_VEC(struct sd_detail) details;
    sd_clues clues;
    sd_rows examples;       /* span rows in B: calls that show it, the most typical first */
    int64_t from_ns, to_ns; /* the stretch of the first example in which it shows best */
};
typedef SD_VEC(struct sd_cause) sd_causes;

struct sd_service_score {
    sd_str service;
    double score;
};

/* An attribute value that B's requests have more often than A's, or that its slow ones have. */
struct sd_attribute_clue {
    sd_str key, value;
    bool within_b; /* B's slow requests (as SD_B) against its others, not B against A */
    uint64_t with[SD_SIDES], requests[SD_SIDES];
    double p;
};

struct sd_why {
    enum sd_verdict verdict;
    bool changed; /* slower, faster or failing */
    const char
        *headline; /* "GET /pay is 4.3 ms slower (9.1 → 13.4 ms, 100 requests against 100)." */
    const char *context; /* the other types, the load and the errors; or NULL */
    const char *brief;   /* the first cause, or NULL: "auth session-lookup waits for a lock" */
    double delta_ns;     /* in the mean latency of the headline's type, or at B's mix of types */
    double mix_ns, unexplained_ns; /* with each overall_ns, the change in the plain mean */
    sd_causes causes;
    sd_causes off_path; /* grew, but delays nobody; delta_ns is of self time */
    SD_VEC(struct sd_service_score) services; /* all of them, the most suspect first */
    SD_VEC(struct sd_attribute_clue) attributes;
    sd_rows abnormal;  /* with one input: the requests found slow */
    sd_rows recovered; /* tree nodes whose calls now fail, though their requests do not */
    sd_notes findings; /* more errors, sequences cut short, attributes, logs, counters */
    sd_notes advice;   /* what is missing, and how to get it */
};

enum sd_why_method { SD_BY_SHIFT, SD_BY_SPECTRUM };

/* All zeros is the default. */
struct sd_why_options {
    enum sd_why_method method;
    /* Of the spectrum method. */
    enum sd_formula formula;
    double deviations; /* a request is abnormal beyond this many */
    double damping;    /* PageRank's chance of a fresh start */
    double omega;      /* the weight of calls between operations */
};

/* Only reads the comparison, which must be up to date; the metric does not matter. Fails
 * when comparison->cancel is set. Free the result either way. */
bool sd_explain(const struct sd_comparison *comparison, const struct sd_why_options *options,
                struct sd_why *why, struct sd_error *err);
void sd_why_free(struct sd_why *why);
/* How many of B's requests hang in a deadlock. */
size_t sd_deadlocked_requests(const struct sd_comparison *comparison);

/* "auth session-lookup", or "auth session-lookup and 8 more". */
const char *sd_cause_place(const struct sd_cause *cause);
