#include "core/compare/operations.h"
#include "core/base/parallel.h"
#include "core/compare/limits.h"
#include <math.h>

enum { FEWEST_CALLS_OF_A_SITE = 4 };
#define FLOOR_SHARE_OF_LATENCY 2e-5
#define LOWEST_FLOOR_NS 1000.0

/* What one call is measured against; 0 and NAN if unknown. */
struct yardstick {
    double usual, critical_a;
};

/* A site as one side finds it. Each side has a thread, so they number their sites apart. */
struct found_site {
    uint32_t node;
    sd_str callee;
    struct sd_call_sums sums;
    uint32_t spans;           /* its calls, unweighted */
    uint32_t site, operation; /* in the result */
    struct yardstick yardstick;
};
typedef SD_VEC(struct found_site) found_sites;

struct gathering {
    const struct sd_group *const *group;
    const struct sd_tree *tree;
    struct sd_operations *out;
    found_sites found[SD_SIDES];
    struct sd_call_sums *types[SD_SIDES]; /* of whole requests, by tree node */
    struct yardstick *of_type;            /* likewise */
};

/* Where the input names no kinds, an inner span with one child elsewhere is taken for a client. */
static sd_str callee_of(const struct sd_spans *spans, uint32_t row)
{
    uint32_t child = row + 1, parent = spans->parent[row];
    uint8_t kind = spans->kind[row];
    if ((kind != SD_KIND_CLIENT && kind != SD_KIND_UNKNOWN) || child == spans->subtree_end[row] ||
        spans->subtree_end[child] != spans->subtree_end[row])
        return 0;
    sd_str service = sd_span_service(spans, row), callee = sd_span_service(spans, child);
    if (kind == SD_KIND_UNKNOWN && (parent == SD_NONE || sd_span_service(spans, parent) != service))
        return 0;
    return callee != service && spans->kind[child] != SD_KIND_CLIENT ? callee : 0;
}

static inline void add_sums(struct sd_call_sums *sums, const struct sd_call_sums *more)
{
    sums->calls += more->calls;
    sums->self += more->self;
    sums->critical += more->critical;
    sums->duration += more->duration;
    sums->log += more->log;
    sums->log_squares += more->log_squares;
    sums->running += more->running;
}

static inline void add_call(struct sd_call_sums *sums, double weight, int64_t self,
                            int64_t critical, int64_t duration, double floor)
{
    double logarithm = logf((float)((double)self + floor));
    add_sums(sums, &(struct sd_call_sums){weight, weight * (double)self, weight * (double)critical,
                                          weight * (double)duration, weight * logarithm,
                                          weight * logarithm * logarithm});
}

static struct sd_standing *standings_of(const struct sd_group *group)
{
    struct sd_standing *standing =
        sd_resize(NULL, group->incident->spans.requests.count, sizeof *standing);
    size_t count = group->requests.count;
    double total = 0;
    SD_EACH (request, group->requests)
        total += sd_request_weight(group, *request);
    for (size_t i = 0; i < count; i++) {
        uint32_t request = group->requests.at[i];
        standing[request] =
            (struct sd_standing){(float)(sd_request_weight(group, request) * (double)count / total),
                                 (uint8_t)(i * SD_SLICES / count)};
    }
    return standing;
}

/* Leaves each span's row of `found` in out->site. */
static void sum_side(void *context, size_t side)
{
    struct gathering *g = context;
    const struct sd_group *group = g->group[side];
    const struct sd_spans *spans = &group->incident->spans;
    uint32_t *found_row = g->out->site[side] = sd_resize(NULL, spans->count, sizeof(uint32_t));
    const struct sd_standing *standing = g->out->standing[side] = standings_of(group);
    double floor = g->out->floor_ns;
    found_sites found = {0};
    SD_SCOPED_BY(sd_map_free) struct sd_map rows = {0};
    /* By node, plus one: spares most spans the map. */
    SD_SCOPED uint32_t *latest = SD_NEW(uint32_t, g->tree->nodes.count);
    SD_EACH (request, group->requests) {
        if (sd_group_is_cancelled(group))
            break;
        uint32_t root = spans->requests.at[*request].root;
        int64_t latency = spans->duration_ns[root];
        double weight = standing[*request].weight;
        add_call(&g->types[side][group->node[root]], weight, latency, latency, latency, floor);
        SD_EACH_SPAN (row, spans, *request) {
            uint32_t node = group->node[row];
            sd_str callee = callee_of(spans, row);
            if (!latest[node] || found.at[latest[node] - 1].callee != callee)
                latest[node] =
                    1 + SD_ROW_OF(found, &rows, node, callee, (struct found_site){node, callee});
            found_row[row] = latest[node] - 1;
            struct found_site *site = &found.at[found_row[row]];
            add_call(&site->sums, weight, spans->self_ns[row], spans->critical_ns[row],
                     spans->duration_ns[row], floor);
            site->sums.running += weight * spans->running[row];
            site->spans++;
        }
    }
    g->found[side] = found;
}

static void join_sides(struct gathering *g)
{
    struct sd_operations *out = g->out;
    SD_SCOPED_BY(sd_map_free) struct sd_map site_rows = {0}, operation_rows = {0};
    for (int side = 0; side < SD_SIDES; side++)
        SD_EACH (found, g->found[side]) {
            const struct sd_tree_node *named = &g->tree->nodes.at[found->node];
            uint32_t operation = SD_ROW_OF(
                out->list, &operation_rows, (uint64_t)named->service << 32 | named->name,
                found->callee, (struct sd_operation){named->service, named->name, found->callee});
            found->site = SD_ROW_OF(out->sites, &site_rows, found->node, found->callee,
                                    (struct sd_site){found->node, operation, found->node});
            out->sites.at[found->site].side[side] = found->sums;
        }
}

static double calls_a_request(const struct gathering *g, const struct sd_site *site, int side)
{
    return site->side[side].calls / g->types[side][g->tree->nodes.at[site->node].root].calls;
}

static bool is_only_in(const struct sd_site *site, int side)
{
    return site->side[side].calls >= FEWEST_CALLS_OF_A_SITE && site->side[!side].calls == 0;
}

static uint32_t *slot_of_call(struct sd_map *map, const struct sd_tree_node *named)
{
    return sd_map_slot(map, (uint64_t)named->service << 32 | named->name, named->root);
}

/* A span that is added, dropped or renamed puts all the calls below it on new paths, and may leave
 * a client without its callee. They are the same calls if their request type makes about as many of
 * them as before. */
static void follow_moved_calls(struct gathering *g)
{
    const struct sd_tree *tree = g->tree;
    struct sd_operations *out = g->out;
    SD_SCOPED_BY(sd_map_free) struct sd_map first_gone = {0};
    SD_SCOPED uint32_t *next_gone = SD_NEW(uint32_t, out->sites.count);
    SD_SCOPED uint32_t *moved_to = SD_NEW(uint32_t, out->sites.count);
    for (uint32_t row = (uint32_t)out->sites.count; row-- > 0;) {
        const struct sd_site *site = &out->sites.at[row];
        moved_to[row] = row;
        if (!is_only_in(site, SD_A))
            continue;
        uint32_t *first = slot_of_call(&first_gone, &tree->nodes.at[site->node]);
        next_gone[row] = *first;
        *first = row;
    }
    SD_EACH (site, out->sites) {
        if (!is_only_in(site, SD_B))
            continue;
        uint32_t *first = slot_of_call(&first_gone, &tree->nodes.at[site->node]);
        struct sd_site *gone = *first == SD_NONE ? NULL : &out->sites.at[*first];
        if (!gone || fabs(log(calls_a_request(g, site, SD_B) / calls_a_request(g, gone, SD_A))) >
                         log1p(SD_FELT_CHANGE))
            continue;
        site->side[SD_A] = gone->side[SD_A];
        site->node_in_a = gone->node;
        gone->side[SD_A] = (struct sd_call_sums){0};
        moved_to[*first] = (uint32_t)(site - out->sites.at);
        *first = next_gone[*first];
    }
    SD_EACH (found, g->found[SD_A])
        found->site = moved_to[found->site];
}

/* The geometric mean of both sides together, so that neither is favoured if they are alike. */
static double usual_time(const struct sd_call_sums *a, const struct sd_call_sums *b)
{
    return exp((a->log + b->log) / (a->calls + b->calls));
}

static bool is_shared_type(const struct gathering *g, size_t node)
{
    return g->types[SD_A][node].calls > 0 && (g->types[SD_B][node].calls > 0 || !g->group[SD_B]);
}

static void describe_site(const struct gathering *g, struct found_site *found)
{
    const struct sd_site *site = &g->out->sites.at[found->site];
    const struct sd_call_sums *own = site->side, *pooled = g->out->list.at[site->operation].side;
    bool enough = g->group[SD_B] ? own[SD_A].calls > 0 && own[SD_B].calls > 0
                                 : own[SD_A].calls >= FEWEST_CALLS_OF_A_SITE;
    const struct sd_call_sums *sums = enough ? own : pooled;
    found->operation = site->operation;
    found->yardstick.usual = enough || !g->group[SD_B] ? usual_time(&sums[SD_A], &sums[SD_B]) : 0;
    found->yardstick.critical_a = own[SD_A].calls > 0 ? own[SD_A].critical / own[SD_A].calls : NAN;
}

static void learn_what_is_usual(struct gathering *g)
{
    struct sd_operations *out = g->out;
    SD_EACH (site, out->sites)
        for (int side = 0; side < SD_SIDES; side++)
            add_sums(&out->list.at[site->operation].side[side], &site->side[side]);
    for (int side = 0; side < SD_SIDES; side++)
        SD_EACH (found, g->found[side])
            describe_site(g, found);
    for (size_t node = 0; node < g->tree->nodes.count; node++)
        out->types_shared |= is_shared_type(g, node);
    for (size_t node = 0; node < g->tree->nodes.count; node++)
        for (int side = 0; (is_shared_type(g, node) || !out->types_shared) && side < SD_SIDES;
             side++)
            add_sums(&out->latency.side[side], &g->types[side][node]);
}

/* What whole requests of a type are measured against. */
static struct yardstick yardstick_of(const struct gathering *g, size_t type)
{
    const struct sd_call_sums *all = g->out->latency.side;
    const struct sd_call_sums *a = g->out->types_shared ? &g->types[SD_A][type] : &all[SD_A];
    const struct sd_call_sums *b = g->out->types_shared ? &g->types[SD_B][type] : &all[SD_B];
    if (a->calls == 0 || (g->group[SD_B] && b->calls == 0))
        return (struct yardstick){0, NAN};
    return (struct yardstick){usual_time(a, b), a->self / a->calls};
}

static void visit_latency(const struct gathering *g, size_t side, uint32_t request,
                          sd_visits *visits)
{
    const struct sd_spans *spans = &g->group[side]->incident->spans;
    uint32_t root = spans->requests.at[request].root;
    struct yardstick type = g->of_type[g->group[side]->node[root]];
    double duration = (double)spans->duration_ns[root];
    if (!isnan(type.critical_a))
        SD_PUSH(*visits, (struct sd_visit){request, root,
                                           (float)((duration + g->out->floor_ns) / type.usual),
                                           (float)duration, (float)(duration - type.critical_a)});
}

/* An operation's running sums for the request at hand. */
struct tally {
    double time, usual, critical, excess;
    int64_t longest_ns;
    uint32_t calls, longest;
};

/* Also turns the request's rows of `found` into sites. */
static void tally_request(const struct gathering *g, size_t side, uint32_t request,
                          struct tally *tallies, sd_rows *touched)
{
    const struct sd_spans *spans = &g->group[side]->incident->spans;
    uint32_t *site_of = g->out->site[side];
    SD_EACH_SPAN (row, spans, request) {
        const struct found_site *found = &g->found[side].at[site_of[row]];
        struct tally *tally = &tallies[found->operation];
        int64_t self = spans->self_ns[row];
        double critical = (double)spans->critical_ns[row];
        site_of[row] = found->site;
        if (!tally->calls++) {
            SD_PUSH(*touched, found->operation);
            tally->longest = row;
        }
        tally->longest = self > tally->longest_ns ? row : tally->longest;
        tally->longest_ns = SD_MAX(self, tally->longest_ns);
        if (found->yardstick.usual > 0)
            tally->time += (double)self + g->out->floor_ns;
        tally->usual += found->yardstick.usual;
        tally->critical += critical;
        if (!isnan(found->yardstick.critical_a))
            tally->excess += critical - found->yardstick.critical_a;
    }
}

/* An operation has at most one visit for each of its spans, and for each request. */
static void reserve_visits(const struct gathering *g, size_t side, sd_visits *visits)
{
    SD_SCOPED uint32_t *spans = SD_NEW(uint32_t, g->out->list.count);
    SD_EACH (found, g->found[side])
        spans[found->operation] += found->spans;
    for (size_t i = 0; i < g->out->list.count; i++)
        if (spans[i])
            SD_RESERVE(visits[i], SD_MIN(spans[i], g->group[side]->requests.count));
}

/* The lists are handed over last, since the two threads would fight for their cache lines. */
static void visit_side(void *context, size_t side)
{
    const struct gathering *g = context;
    const struct sd_group *group = g->group[side];
    size_t count = g->out->list.count;
    SD_SCOPED struct tally *tallies = SD_NEW(struct tally, count);
    SD_SCOPED sd_visits *visits = SD_NEW(sd_visits, count);
    SD_SCOPED sd_rows touched = {0};
    sd_visits whole = {0};
    reserve_visits(g, side, visits);
    SD_EACH (request, group->requests) {
        if (sd_group_is_cancelled(group))
            break;
        touched.count = 0;
        visit_latency(g, side, *request, &whole);
        tally_request(g, side, *request, tallies, &touched);
        SD_EACH (operation, touched) {
            struct tally *tally = &tallies[*operation];
            SD_PUSH(visits[*operation],
                    (struct sd_visit){*request, tally->longest,
                                      tally->usual > 0 ? (float)(tally->time / tally->usual) : 0,
                                      (float)tally->critical, (float)tally->excess});
            *tally = (struct tally){0};
        }
    }
    g->out->latency.visits[side] = whole;
    for (size_t i = 0; i < count; i++)
        g->out->list.at[i].visits[side] = visits[i];
}

static double floor_for(const struct sd_group *group)
{
    const struct sd_spans *spans = &group->incident->spans;
    double logs = 0;
    SD_EACH (request, group->requests)
        logs += log((double)spans->duration_ns[spans->requests.at[*request].root] + 1);
    double typical = exp(logs / (double)SD_MAX(group->requests.count, 1));
    return fmax(FLOOR_SHARE_OF_LATENCY * typical, fmin(LOWEST_FLOOR_NS, typical / 100));
}

void sd_operations_gather(const struct sd_group *const group[SD_SIDES], const struct sd_tree *tree,
                          struct sd_operations *out)
{
    *out = (struct sd_operations){.floor_ns = floor_for(group[SD_A])};
    struct gathering g = {.group = group, .tree = tree, .out = out};
    size_t sides = group[SD_B] ? SD_SIDES : 1;
    for (int side = 0; side < SD_SIDES; side++)
        g.types[side] = SD_NEW(struct sd_call_sums, tree->nodes.count);
    sd_parallel(sides, sum_side, &g);
    join_sides(&g);
    if (group[SD_B])
        follow_moved_calls(&g);
    learn_what_is_usual(&g);
    SD_SCOPED struct yardstick *of_type = g.of_type = SD_NEW(struct yardstick, tree->nodes.count);
    for (size_t node = 0; node < tree->nodes.count; node++)
        if (tree->nodes.at[node].parent == SD_NONE)
            of_type[node] = yardstick_of(&g, node);
    sd_parallel(sides, visit_side, &g);
    for (int side = 0; side < SD_SIDES; side++) {
        SD_FREE(g.found[side]);
        free(g.types[side]);
    }
}

void sd_operations_free(struct sd_operations *operations)
{
    for (int side = 0; side < SD_SIDES; side++) {
        SD_EACH (operation, operations->list)
            SD_FREE(operation->visits[side]);
        SD_FREE(operations->latency.visits[side]);
        free(operations->site[side]);
        free(operations->standing[side]);
    }
    SD_FREE(operations->list);
    SD_FREE(operations->sites);
}
