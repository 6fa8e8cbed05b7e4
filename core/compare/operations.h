/* Each operation's self time in each request, pooled over call paths and request types. Pooling
 * lets a fault show that is too rare on any one path to be tested there. */
#pragma once
#include "core/compare/noise.h"
#include "core/compare/summary.h"

/* Weighted sums over calls. The logarithms are of the time plus sd_operations.floor_ns. */
struct sd_call_sums {
    double calls, self, critical, duration, log, log_squares;
    double running; /* siblings that were under way when each began */
};

/* An operation on one call path. */
struct sd_site {
    uint32_t node, operation;
    uint32_t node_in_a; /* another, if the calls have moved to a new caller */
    struct sd_call_sums side[SD_SIDES];
};

/* An operation in one request. */
struct sd_visit {
    uint32_t request, row; /* the row is of its longest call */
    float ratio;           /* its time against what is usual on those paths; 0 if none is shared */
    float critical;
    float excess; /* critical time beyond what as many calls took in A */
};
typedef SD_VEC(struct sd_visit) sd_visits;

struct sd_operation {
    sd_str service, name;
    sd_str callee; /* for a client span: the service that answers. Its time is then the gap */
    struct sd_call_sums side[SD_SIDES];
    sd_visits visits[SD_SIDES]; /* in the order of the requests */
};

struct sd_operations {
    SD_VEC(struct sd_operation) list;
    SD_VEC(struct sd_site) sites;
    struct sd_standing *standing[SD_SIDES]; /* by request; only for the groups' */
    uint32_t *site[SD_SIDES];               /* by span; only for the groups' requests */
    struct sd_operation latency;            /* whole requests, of the types that both sides have */
    bool types_shared;                      /* if none is, `latency` has all requests */
    double floor_ns;                        /* keeps times near zero from making large ratios */
};

/* group[SD_B] may be NULL. */
void sd_operations_gather(const struct sd_group *const group[SD_SIDES], const struct sd_tree *tree,
                          struct sd_operations *out);
void sd_operations_free(struct sd_operations *operations);

static inline uint32_t sd_span_operation(const struct sd_operations *operations, int side,
                                         uint32_t row)
{
    return operations->sites.at[operations->site[side][row]].operation;
}
