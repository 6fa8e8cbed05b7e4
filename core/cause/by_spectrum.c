/* Ekhlasi's critical-path method, as published. */
#include "core/base/order.h"
#include "core/cause/analysis.h"
#include "core/cause/spectrum.h"
#include <math.h>

enum { NORMAL, ABNORMAL, MOST_CAUSES = 5, EXAMPLES = 3 };

struct moments {
    double count, sum, squares;
};

struct verdict {
    struct sd_coverage coverage;
    struct sd_map known_calls;
    double *with; /* by operation: requests that have it */
};

struct method {
    struct sd_analysis *analysis;
    const struct sd_why_options *options;
    SD_VEC(struct moments) moments; /* of self time: by path and operation, and by operation */
    struct sd_map moment_rows;
    struct verdict verdicts[2];
    sd_rows *examples; /* by operation */
};

static uint32_t operation_at(const struct method *m, int side, uint32_t row)
{
    return sd_span_operation(&m->analysis->operations, side, row);
}

/* The type and the critical path's names, with consecutive repeats merged. Never 0. */
static uint64_t path_key(struct method *m, int side, uint32_t root)
{
    const struct sd_spans *spans = sd_side_spans(m->analysis, side);
    uint64_t key = m->analysis->group[side].node[root];
    uint32_t last = SD_NONE;
    for (uint32_t row = root; row < spans->subtree_end[root]; row++)
        if (spans->flags[row] & SD_SPAN_CRITICAL && operation_at(m, side, row) != last)
            key = sd_mix(key * 31 + (last = operation_at(m, side, row)) + 1);
    return key | 1;
}

static void learn(struct method *m, int side, uint32_t root)
{
    const struct sd_spans *spans = sd_side_spans(m->analysis, side);
    uint64_t keys[] = {path_key(m, side, root), 0};
    for (uint32_t row = root; row < spans->subtree_end[root]; row++)
        for (int k = 0; k < 2 && spans->flags[row] & SD_SPAN_CRITICAL; k++) {
            struct moments *of = SD_ITEM_OF(m->moments, &m->moment_rows, keys[k],
                                            operation_at(m, side, row), (struct moments){0});
            double self = (double)spans->self_ns[row];
            of->count++;
            of->sum += self;
            of->squares += self * self;
        }
}

static bool is_abnormal(struct method *m, int side, uint32_t root)
{
    const struct sd_spans *spans = sd_side_spans(m->analysis, side);
    uint64_t key = path_key(m, side, root);
    double limit = 0;
    for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
        uint32_t index = sd_map_get(&m->moment_rows, key, operation_at(m, side, row));
        if (index == SD_NONE) /* a path that the baseline never took */
            index = sd_map_get(&m->moment_rows, 0, operation_at(m, side, row));
        if (index == SD_NONE || !(spans->flags[row] & SD_SPAN_CRITICAL))
            continue;
        const struct moments *of = &m->moments.at[index];
        double mean = of->sum / of->count;
        limit +=
            mean + m->options->deviations * sqrt(fmax(of->squares / of->count - mean * mean, 0));
    }
    return (double)spans->duration_ns[root] > limit + 0.5;
}

static void classify(struct method *m, int side, uint32_t request)
{
    const struct sd_spans *spans = sd_side_spans(m->analysis, side);
    uint32_t root = spans->requests.at[request].root;
    bool abnormal = is_abnormal(m, side, root);
    struct verdict *v = &m->verdicts[abnormal];
    SD_SCOPED_BY(sd_map_free) struct sd_map used = {0};
    if (abnormal)
        SD_PUSH(m->analysis->why->abnormal, request);
    for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
        uint32_t operation = operation_at(m, side, row);
        if (!(spans->flags[row] & SD_SPAN_CRITICAL))
            continue;
        if (sd_map_is_new(&used, operation, 0)) {
            SD_PUSH(v->coverage.uses, (struct sd_spectrum_edge){v->coverage.requests, operation});
            v->with[operation]++;
            if (abnormal && m->examples[operation].count < EXAMPLES)
                SD_PUSH(m->examples[operation], row);
        }
        uint32_t caller = row == root ? SD_NONE : operation_at(m, side, spans->parent[row]);
        if (row != root && sd_map_is_new(&v->known_calls, caller, operation))
            SD_PUSH(v->coverage.calls, (struct sd_spectrum_edge){caller, operation});
    }
    v->coverage.requests++;
}

/* Two groups learn from A and judge B. One group does both with all its requests. */
static void judge_requests(struct method *m)
{
    const struct sd_analysis *a = m->analysis;
    bool one_group = a->comparison->grouping == SD_SLOW_AND_REST;
    for (int judging = 0; judging < 2; judging++)
        for (int side = 0; side < SD_SIDES; side++)
            SD_EACH (request, a->group[side].requests) {
                const struct sd_request *r = &sd_side_spans(a, side)->requests.at[*request];
                if (r->flags & SD_SPAN_ERROR || (!one_group && side != judging))
                    continue;
                if (judging)
                    classify(m, side, *request);
                else
                    learn(m, side, r->root);
            }
}

static void add_cause(struct method *m, uint32_t index, double score)
{
    struct sd_analysis *a = m->analysis;
    const struct sd_operation *operation = &a->operations.list.at[index];
    struct sd_cause cause = sd_cause_at(a, m->examples[index].at[0], SD_CAUSE_UNKNOWN);
    cause.service = operation->service;
    cause.name = operation->name;
    cause.delta_ns = NAN;
    cause.summary = sd_lasting("scores %.4g by %s", score, sd_formula_names[m->options->formula]);
    cause.score = score;
    cause.examples = m->examples[index];
    m->examples[index] = (sd_rows){0};
    sd_note(&cause.evidence,
            "on the critical path of %.0f of %u abnormal and %.0f of %u normal requests",
            m->verdicts[ABNORMAL].with[index], m->verdicts[ABNORMAL].coverage.requests,
            m->verdicts[NORMAL].with[index], m->verdicts[NORMAL].coverage.requests);
    SD_PUSH(a->why->causes, cause);
}

static void rank_operations(struct method *m)
{
    struct sd_analysis *a = m->analysis;
    const struct verdict *normal = &m->verdicts[NORMAL], *abnormal = &m->verdicts[ABNORMAL];
    SD_SCOPED double *f = sd_page_rank(&abnormal->coverage, m->options->damping, m->options->omega);
    SD_SCOPED double *p = sd_page_rank(&normal->coverage, m->options->damping, m->options->omega);
    SD_SCOPED double *scores = SD_NEW(double, a->operations.list.count);
    SD_SCOPED sd_rows order = {0};
    for (uint32_t i = 0; i < a->operations.list.count; i++) {
        struct sd_spectrum spectrum = {
            f[i] * abnormal->with[i], f[i] * (abnormal->coverage.requests - abnormal->with[i]),
            p[i] * normal->with[i], p[i] * (normal->coverage.requests - normal->with[i])};
        scores[i] = sd_spectrum_score(m->options->formula, spectrum);
        SD_PUSH(order, i);
    }
    sd_order_by_number(order.at, scores, order.count, true);
    SD_EACH (index, order) {
        sd_str service = a->operations.list.at[*index].service;
        if (sd_map_is_new(&a->service_rows, service, 0))
            SD_PUSH(a->why->services, (struct sd_service_score){service, scores[*index]});
        if (m->examples[*index].count && a->why->causes.count < MOST_CAUSES)
            add_cause(m, *index, scores[*index]);
    }
}

void sd_explain_by_spectrum(struct sd_analysis *a, const struct sd_why_options *options)
{
    struct method m = {.analysis = a, .options = options};
    uint32_t count = (uint32_t)a->operations.list.count;
    m.examples = SD_NEW(sd_rows, count);
    for (int i = 0; i < 2; i++)
        m.verdicts[i] =
            (struct verdict){.coverage.operations = count, .with = SD_NEW(double, count)};
    judge_requests(&m);
    rank_operations(&m);
    size_t abnormal = a->why->abnormal.count;
    a->why->changed = abnormal;
    a->why->verdict = abnormal ? SD_IS_SLOWER : SD_IS_SAME;
    a->why->delta_ns = a->why->mix_ns = a->why->unexplained_ns = NAN;
    a->why->headline = sd_lasting(
        "%s of %s successful requests %s beyond the mean plus %g deviations.",
        sd_count(abnormal).text, sd_count(abnormal + m.verdicts[NORMAL].coverage.requests).text,
        abnormal == 1 ? "is" : "are", options->deviations);
    for (int i = 0; i < 2; i++) {
        SD_FREE(m.verdicts[i].coverage.calls);
        SD_FREE(m.verdicts[i].coverage.uses);
        sd_map_free(&m.verdicts[i].known_calls);
        free(m.verdicts[i].with);
    }
    for (uint32_t i = 0; i < count; i++)
        SD_FREE(m.examples[i]);
    free(m.examples);
    SD_FREE(m.moments);
    sd_map_free(&m.moment_rows);
}
