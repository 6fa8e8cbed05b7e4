/* Which service is at fault. Shifts of log time are steadier than shifts of means, and a gap
 * between two services counts against the one that has it on most of its calls. */
#include "core/cause/analysis.h"
#include <math.h>

struct edge {
    sd_str caller, callee;
    struct sd_call_sums side[SD_SIDES];
};

struct evidence {
    double own;                   /* sum of squared shifts */
    double gaps[2], gap_count[2]; /* sums of shifts: of calls to it, and of its calls */
};

static uint32_t service_row(struct sd_analysis *a, sd_str service)
{
    return SD_ROW_OF(a->why->services, &a->service_rows, service, 0,
                     (struct sd_service_score){service, 0});
}

void sd_blame_service(struct sd_analysis *a, sd_str service, double evidence)
{
    uint32_t row = service_row(a, service);
    a->why->services.at[row].score = hypot(a->why->services.at[row].score, evidence);
}

double sd_service_score(const struct sd_analysis *a, sd_str service)
{
    uint32_t row = sd_map_get(&a->service_rows, service, 0);
    return row == SD_NONE ? 0 : a->why->services.at[row].score;
}

/* The rise in mean log time that remains after two standard errors; a trace of it below that, so
 * that services are ranked even when nothing is certain. */
static double sure_shift(const struct sd_call_sums side[SD_SIDES])
{
    const struct sd_call_sums *a = &side[SD_A], *b = &side[SD_B];
    double scatter = a->log_squares - a->log * a->log / a->calls + b->log_squares -
                     b->log * b->log / b->calls + SD_PRIOR_VARIANCE * SD_PRIOR_CALLS;
    double error = sqrt(fmax(scatter, 0) / (a->calls + b->calls) * (1 / a->calls + 1 / b->calls));
    double shift = b->log / b->calls - a->log / a->calls;
    return fmax(fmax(shift - 2 * error, shift / 100), 0);
}

static void add_to_edge(struct edge *edge, const struct sd_operation *operation)
{
    for (int side = 0; side < SD_SIDES; side++) {
        edge->side[side].calls += operation->side[side].calls;
        edge->side[side].log += operation->side[side].log;
        edge->side[side].log_squares += operation->side[side].log_squares;
    }
}

static void weigh_gaps(struct sd_analysis *a, struct evidence *evidence)
{
    SD_SCOPED SD_VEC(struct edge) edges = {0};
    SD_SCOPED_BY(sd_map_free) struct sd_map edge_rows = {0};
    SD_EACH (operation, a->operations.list)
        if (operation->callee)
            add_to_edge(SD_ITEM_OF(edges, &edge_rows, operation->service, operation->callee,
                                   (struct edge){.caller = operation->service,
                                                 .callee = operation->callee}),
                        operation);
    SD_EACH (edge, edges) {
        sd_str ends[] = {edge->callee, edge->caller};
        for (int end = 0; end < 2 && edge->side[SD_A].calls > 0 && edge->side[SD_B].calls > 0;
             end++) {
            evidence[service_row(a, ends[end])].gaps[end] += sure_shift(edge->side);
            evidence[service_row(a, ends[end])].gap_count[end]++;
        }
    }
}

void sd_score_services(struct sd_analysis *a)
{
    SD_EACH (operation, a->operations.list)
        service_row(a, operation->service);
    SD_SCOPED struct evidence *evidence = SD_NEW(struct evidence, a->why->services.count);
    SD_EACH (operation, a->operations.list)
        if (!operation->callee && operation->side[SD_A].calls > 0 &&
            operation->side[SD_B].calls > 0)
            evidence[service_row(a, operation->service)].own += pow(sure_shift(operation->side), 2);
    weigh_gaps(a, evidence);
    for (size_t row = 0; row < a->why->services.count; row++) {
        /* How much of the gaps' squared shifts one shift, common to them all, accounts for. */
        const struct evidence *e = &evidence[row];
        double inbound = pow(e->gaps[0], 2) / fmax(e->gap_count[0], 1);
        double outbound = pow(SD_CALLER_WEIGHT * e->gaps[1], 2) / fmax(e->gap_count[1], 1);
        sd_blame_service(a, a->why->services.at[row].service, sqrt(e->own + inbound + outbound));
    }
}
