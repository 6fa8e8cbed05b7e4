/* Times that differ. Pooling an operation over request types finds a thin, wide fault and hides one
 * in a single type, so each is tested both ways, as one family. */
#include "core/compare/judging.h"
#include <math.h>

struct outcome {
    struct sd_estimate shift;
    double p;
    int sign; /* 0 within noise */
    bool by_tail;
};

/* An operation's calls in one request type, or in all. */
struct strand {
    uint32_t type;
    struct sd_log_times times[SD_SIDES];
    struct sd_moments excess[SD_SIDES];
    double latency[SD_SIDES];           /* of the requests that make the call, summed */
    double calls, self, expected, time; /* B's; what they would take in A; and both sides' time */
    struct outcome outcome;
    bool changed;
};
typedef SD_VEC(struct strand) strand_list;

struct testing {
    struct sd_judging *j;
    uint32_t *first_site, *next_site; /* each operation's sites, as a list */
    uint32_t *strand_row;             /* by type */
    strand_list strands;
    double time;
};

/* Times are measured from what is usual in each of `types`, which hides some of their scatter. */
static struct outcome test(const struct sd_log_times times[SD_SIDES], size_t types, double growth,
                           double drift, double level)
{
    int sign = growth > 0 ? 1 : -1;
    struct outcome o = {sd_log_shift(&times[SD_A].series, &times[SD_B].series, drift)};
    double count = times[SD_A].series.count + times[SD_B].series.count;
    o.shift.error *= sqrt((count - 1) / fmax(count - (double)types, count / 2));
    o.p = sd_estimate_p(o.shift);
    if (isnan(o.p))
        return o;
    o.p = o.shift.value * sign > 0 ? o.p : 1;
    double tail_p = sd_far_tail_p(&times[sign < 0], &times[sign > 0], drift);
    /* When the mean grew by far more than the typical call, a few calls did it. */
    o.by_tail = tail_p < o.p && fabs(o.shift.value) < fabs(log1p(growth)) / 2;
    o.p = fmin(o.p, tail_p);
    o.sign = o.p <= level ? sign : 0;
    return o;
}

static struct strand *strand_of(struct testing *t, uint32_t node)
{
    uint32_t type = t->j->out->type_row[t->j->tree->nodes.at[node].root];
    if (t->strand_row[type] >= t->strands.count ||
        t->strands.at[t->strand_row[type]].type != type) {
        t->strand_row[type] = (uint32_t)t->strands.count;
        SD_PUSH(t->strands, (struct strand){.type = type});
    }
    return &t->strands.at[t->strand_row[type]];
}

static void add_visits(struct testing *t, const struct sd_operation *operation, struct strand *all)
{
    const struct sd_judging *j = t->j;
    for (int side = 0; side < SD_SIDES; side++) {
        const struct sd_spans *spans = &j->group[side]->incident->spans;
        SD_EACH (visit, operation->visits[side]) {
            if (visit->ratio <= 0)
                continue;
            struct sd_standing standing = j->out->operations.standing[side][visit->request];
            uint32_t root = spans->requests.at[visit->request].root;
            struct strand *both[] = {all, strand_of(t, j->group[side]->node[root])};
            float logarithm = logf(visit->ratio);
            for (int i = 0; i < 2; i++) {
                sd_log_times_add(&both[i]->times[side], standing, logarithm);
                sd_moments_add(&both[i]->excess[side], standing, visit->excess);
                both[i]->latency[side] += standing.weight * (double)spans->duration_ns[root];
            }
        }
    }
}

static double growth_of(const struct strand *s)
{
    return (s->self - s->expected) / fmax(s->expected, 1);
}

static double latency_of(const struct strand *s, int side)
{
    return s->latency[side] / s->times[side].series.weight;
}

/* The growth in each request that makes the call. */
static double delta_of(const struct strand *s)
{
    return (s->self - s->expected) / s->times[SD_B].series.weight;
}

/* To its type as a whole; or, if it has doubled or halved, to the requests that make the call,
 * and the sooner the more often it has doubled. */
static bool matters(const struct testing *t, const struct strand *s)
{
    const struct sd_type_verdict *type =
        s->type == SD_NONE ? &t->j->out->all : &t->j->out->types.at[s->type];
    double own = fmin(latency_of(s, SD_A), latency_of(s, SD_B));
    double whole = fmin(type->mean_ns[SD_A], type->mean_ns[SD_B]) * type->share[SD_B] *
                   (double)t->j->group[SD_B]->requests.count / s->times[SD_B].series.weight;
    double doublings = fabs(log2(1 + growth_of(s)));
    double part = s->outcome.by_tail || sd_type_has_few(type)
                      ? SD_NOTABLE_PART
                      : SD_SMALLEST_PART / fmax(doublings, 1);
    /* A few slow calls are the commonest accident, so they must show in their requests as well. */
    if (s->outcome.by_tail && (latency_of(s, SD_B) - latency_of(s, SD_A)) / delta_of(s) < 0.5)
        return false;
    return fabs(growth_of(s)) > SD_SMALLEST_CHANGE &&
           fabs(delta_of(s)) > part * (doublings > 1 ? fmin(own, whole) : whole);
}

/* Marks the strands that changed: by their own test, or by following a pooled change. */
static void test_strands(struct testing *t, struct strand *all, double drift, double level)
{
    bool several = t->strands.count > 1;
    all->outcome = test(all->times, SD_MAX(t->strands.count, 1), growth_of(all), drift,
                        several ? level / 2 : level);
    SD_EACH (s, t->strands) {
        const struct outcome *pooled = &all->outcome;
        double own_level = level / 2 * (s->time / all->time + 1 / (double)t->strands.count) / 2;
        s->outcome = several ? test(s->times, 1, growth_of(s), drift, own_level) : *pooled;
        bool follows = growth_of(s) * pooled->sign > SD_SMALLEST_CHANGE &&
                       (pooled->by_tail ? growth_of(s) / growth_of(all)
                                        : s->outcome.shift.value / pooled->shift.value) > 0.5;
        if (follows && !(s->outcome.p <= pooled->p))
            s->outcome =
                (struct outcome){s->outcome.shift, pooled->p, pooled->sign, pooled->by_tail};
        else if (follows)
            s->outcome.sign = pooled->sign;
        s->changed = s->outcome.sign && matters(t, s);
    }
}

static void take_outcome(struct sd_type_verdict *type, const struct strand *s)
{
    type->shift = s->outcome.shift;
    type->p = s->outcome.p;
    type->p_sign = s->outcome.sign;
    type->by_tail = s->outcome.by_tail;
}

static void add_times(struct strand *s, double calls, double self, double expected, double time)
{
    s->calls += calls;
    s->self += self;
    s->expected += expected;
    s->time += time;
}

static void test_latency(struct testing *t)
{
    struct sd_judgement *out = t->j->out;
    struct strand all = {.type = SD_NONE};
    t->strands.count = 0;
    add_visits(t, &out->operations.latency, &all);
    if (!out->operations.types_shared)
        t->strands.count = 0;
    SD_EACH (s, t->strands) {
        const struct sd_type_verdict *type = &out->types.at[s->type];
        add_times(s, 0, type->mean_ns[SD_B], type->mean_ns[SD_A],
                  s->latency[SD_A] + s->latency[SD_B]);
    }
    add_times(&all, 0, out->all.mean_ns[SD_B], out->all.mean_ns[SD_A],
              all.latency[SD_A] + all.latency[SD_B]);
    test_strands(t, &all, out->latency_drift, SD_FALSE_ALARM_RATE / 2);
    take_outcome(&out->all, &all);
    out->wander = hypot(sd_wander(&all.times[SD_A].series), sd_wander(&all.times[SD_B].series));
    SD_EACH (s, t->strands)
        take_outcome(&out->types.at[s->type], s);
}

#define EACH_SHARED_SITE(row, t, operation) \
    for (uint32_t row = (t)->first_site[operation]; (row) != SD_NONE; (row) = (t)->next_site[row])

static double site_growth(const struct sd_site *site)
{
    return site->side[SD_B].self -
           site->side[SD_B].calls * site->side[SD_A].self / site->side[SD_A].calls;
}

static double variance_of_sum(const struct strand *s, double drift)
{
    struct sd_estimate each = sd_mean_shift(&s->excess[SD_A], &s->excess[SD_B],
                                            drift * s->expected / s->excess[SD_B].weight);
    return pow(sd_estimate_reach(each) * s->excess[SD_B].weight, 2);
}

static void add_change(struct testing *t, uint32_t operation, int sign, bool proven)
{
    struct sd_judgement *out = t->j->out;
    struct sd_change change = {SD_OWN_TIME, operation,        .sign = sign,
                               .p = NAN,    .proven = proven, .matters = true};
    struct strand sum = {0};
    double variance = 0, largest = 0;
    size_t types = 0;
    SD_EACH (s, t->strands) {
        if (!s->changed || growth_of(s) * sign < 0)
            continue;
        add_times(&sum, s->calls, s->self, s->expected, 0);
        double own = variance_of_sum(s, out->drift);
        variance += isnan(own) && proven ? pow(s->self - s->expected, 2) : own;
        change.type = types++ ? SD_NONE : out->types.at[s->type].node;
        change.by_tail = s->outcome.p > change.p ? change.by_tail : s->outcome.by_tail;
        change.p = fmin(change.p, s->outcome.p);
    }
    if (!types)
        return;
    EACH_SHARED_SITE (row, t, operation) {
        const struct sd_site *site = &out->operations.sites.at[row];
        const struct strand *s = strand_of(t, site->node);
        if (!s->changed || growth_of(s) * sign < 0)
            continue;
        out->site_change[row] = (uint32_t)out->changes.count;
        change.node = site_growth(site) * sign > largest ? site->node : change.node;
        largest = fmax(largest, site_growth(site) * sign);
    }
    change.before = sum.expected / sum.calls;
    change.after = sum.self / sum.calls;
    change.reach_ns = proven ? sqrt(variance) / (double)t->j->group[SD_B]->requests.count : NAN;
    SD_PUSH(out->changes, change);
}

/* A strand that cannot prove a change alone may have its part in that of its family. */
static void follow_family(const struct testing *t, struct strand *s, struct sd_estimate family)
{
    int sign = family.value > 0 ? 1 : -1;
    if (family.value == 0 || s->outcome.sign || growth_of(s) * sign <= 0 ||
        s->outcome.shift.value / family.value <= 0.5)
        return;
    s->outcome = (struct outcome){s->outcome.shift, sd_estimate_p(family), sign, false};
    s->changed = matters(t, s);
}

static void test_operation(struct testing *t, uint32_t index, struct sd_estimate family)
{
    struct sd_judgement *out = t->j->out;
    struct strand all = {.type = SD_NONE};
    bool may_matter = false, proven = false;
    t->strands.count = 0;
    EACH_SHARED_SITE (row, t, index) {
        const struct sd_site *site = &out->operations.sites.at[row];
        const struct sd_call_sums *a = &site->side[SD_A], *b = &site->side[SD_B];
        double expected = b->self - site_growth(site);
        add_times(&all, b->calls, b->self, expected, a->self + b->self);
        add_times(strand_of(t, site->node), b->calls, b->self, expected, a->self + b->self);
    }
    SD_EACH (s, t->strands)
        may_matter |= fabs(growth_of(s)) > SD_SMALLEST_CHANGE;
    if (!may_matter)
        return;
    add_visits(t, &out->operations.list.at[index], &all);
    test_strands(t, &all, out->drift,
                 sd_test_level(all.time / t->time, out->operations.list.count));
    SD_EACH (s, t->strands) {
        follow_family(t, s, family);
        proven |= s->changed;
    }
    SD_EACH (s, t->strands)
        if (!proven)
            s->changed =
                matters(t, s) &&
                sd_is_likely_cause(&out->types.at[s->type],
                                   (s->self - s->expected) /
                                       t->j->nodes[out->types.at[s->type].node][SD_B].calls);
    add_change(t, index, 1, proven);
    add_change(t, index, -1, proven);
}

void sd_test_times(struct sd_judging *j)
{
    struct sd_judgement *out = j->out;
    const struct sd_operations *operations = &out->operations;
    struct testing t = {j, .first_site = SD_NEW(uint32_t, operations->list.count),
                        .next_site = SD_NEW(uint32_t, operations->sites.count),
                        .strand_row = SD_NEW(uint32_t, out->types.count), .time = 1};
    for (size_t i = 0; i < operations->list.count; i++)
        t.first_site[i] = SD_NONE;
    for (uint32_t row = 0; row < operations->sites.count; row++) {
        const struct sd_site *site = &operations->sites.at[row];
        if (site->side[SD_A].calls == 0 || site->side[SD_B].calls == 0)
            continue;
        t.time += site->side[SD_A].self + site->side[SD_B].self;
        t.next_site[row] = t.first_site[site->operation];
        t.first_site[site->operation] = row;
    }
    SD_SCOPED struct sd_estimate *of_family = sd_measure_drift(j);
    test_latency(&t);
    for (uint32_t i = 0; i < operations->list.count && !sd_group_is_cancelled(j->group[SD_A]); i++)
        test_operation(&t, i, of_family[i]);
    free(t.first_site);
    free(t.next_site);
    free(t.strand_row);
    SD_FREE(t.strands);
}
