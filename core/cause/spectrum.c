#include "core/cause/spectrum.h"
#include <math.h>

enum { MOST_ROUNDS = 500 };
#define SETTLED 1e-12
#define NEARLY_ZERO 1e-12 /* in place of a zero divisor */

const char *const sd_formula_names[] = {"tarantula", "ochiai", "overlap", "wong2", "goodman", NULL};

struct walk {
    const struct sd_coverage *coverage;
    double *callees, *uses; /* each node's number of edges; requests follow operations */
    double damping, omega;
};

/* One step of v = (1 - d) A v + d u. Returns how far it moved. */
static double step(const struct walk *w, double *rank, double *next)
{
    const struct sd_coverage *c = w->coverage;
    size_t nodes = (size_t)c->operations + c->requests;
    double total = 0, moved = 0;
    for (size_t i = 0; i < nodes; i++)
        next[i] = 0;
    SD_EACH (call, c->calls)
        next[call->to] += w->omega * rank[call->from] / w->callees[call->from];
    SD_EACH (use, c->uses) {
        size_t request = (size_t)c->operations + use->from;
        next[use->to] += rank[request] / w->uses[request];
        next[request] += rank[use->to] / w->uses[use->to];
    }
    for (size_t i = 0; i < nodes; i++)
        total += next[i] =
            (1 - w->damping) * next[i] + (i < c->operations ? 0 : w->damping / c->requests);
    /* An operation passes its rank on twice, to calls and to requests, so the sum would grow. */
    for (size_t i = 0; i < nodes; i++) {
        moved += fabs(next[i] / total - rank[i]);
        rank[i] = next[i] / total;
    }
    return moved;
}

double *sd_page_rank(const struct sd_coverage *c, double damping, double omega)
{
    size_t nodes = (size_t)c->operations + c->requests;
    SD_SCOPED double *callees = SD_NEW(double, nodes), *uses = SD_NEW(double, nodes),
                     *next = SD_NEW(double, nodes);
    struct walk walk = {c, callees, uses, damping, omega};
    double *rank = SD_NEW(double, nodes);
    SD_EACH (call, c->calls)
        walk.callees[call->from]++;
    SD_EACH (use, c->uses) {
        walk.uses[use->to]++;
        walk.uses[c->operations + use->from]++;
    }
    for (size_t i = c->operations; i < nodes; i++)
        rank[i] = 1.0 / c->requests;
    for (int round = 0; c->uses.count && round < MOST_ROUNDS; round++)
        if (step(&walk, rank, next) < SETTLED)
            break;
    return rank;
}

static double divided(double a, double b)
{
    return a / fmax(b, NEARLY_ZERO);
}

double sd_spectrum_score(enum sd_formula formula, struct sd_spectrum s)
{
    double failing = divided(s.ef, s.ef + s.nf), passing = divided(s.ep, s.ep + s.np);
    switch (formula) {
    case SD_OCHIAI:
        return divided(s.ef, sqrt((s.ef + s.nf) * (s.ef + s.ep)));
    case SD_OVERLAP:
        return divided(s.ef, fmin(s.ef, fmin(s.nf, s.ep)));
    case SD_WONG2:
        return s.ef - s.ep;
    case SD_GOODMAN:
        return s.ef > 0 ? (2 * s.ef - s.nf - s.ep) / (2 * s.ef + s.nf + s.ep) : -1;
    default:
        return divided(failing, failing + passing);
    }
}
