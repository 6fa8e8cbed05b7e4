/* The outcome lens: where more calls begin to fail, and what that costs. Retries, backoff and the
 * wait for a timeout all count against the call that failed. */
#include "core/base/order.h"
#include "core/base/stats.h"
#include "core/cause/analysis.h"
#include "core/trace/conventions.h"
#include <math.h>

enum { MOST_ORIGINS = 4, EXAMPLES = 3 };

/* An operation on the call paths of one request type, whoever answers it. */
struct outcomes {
    uint32_t operation, type;
    double calls[SD_SIDES], weight[SD_SIDES], failed_weight[SD_SIDES];
    double p;
    bool risen;
};

/* An operation that fails more, and not because something that it calls does. */
struct origin {
    uint32_t operation;
    sd_rows rows;   /* in B */
    sd_rows others; /* operations that fail in the same way, whose rows it has too */
};

struct failures {
    struct sd_analysis *a;
    SD_VEC(struct outcomes) strands;
    uint32_t *strand_of_site;
    SD_VEC(struct origin) origins;
};

static struct outcomes *outcomes_at(const struct failures *f, int side, uint32_t row)
{
    return &f->strands.at[f->strand_of_site[f->a->operations.site[side][row]]];
}

static bool has_failed(const struct sd_analysis *a, int side, uint32_t row)
{
    return sd_counts_as_failed(a->judgement, &a->group[side], row);
}

static void list_strands(struct failures *f)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map rows = {0}, by_name = {0};
    SD_EACH (site, f->a->operations.sites) {
        uint32_t type = sd_node_at(f->a, site->node)->root;
        const struct sd_operation *named = &f->a->operations.list.at[site->operation];
        uint32_t *operation = sd_map_slot(&by_name, named->service, named->name);
        *operation = *operation == SD_NONE ? site->operation : *operation;
        f->strand_of_site[site - f->a->operations.sites.at] = SD_ROW_OF(
            f->strands, &rows, *operation, type, (struct outcomes){*operation, .type = type});
    }
}

static void count_side(struct failures *f, int side)
{
    const struct sd_spans *spans = sd_side_spans(f->a, side);
    SD_EACH (request, f->a->group[side].requests) {
        double weight = f->a->operations.standing[side][*request].weight;
        SD_EACH_SPAN (row, spans, *request) {
            struct outcomes *o = outcomes_at(f, side, row);
            o->calls[side]++;
            o->weight[side] += weight;
            o->failed_weight[side] += has_failed(f->a, side, row) ? weight : 0;
        }
    }
}

static double rate_of(const struct outcomes *o, int side)
{
    return o->weight[side] > 0 ? o->failed_weight[side] / o->weight[side] : 0;
}

/* A call that A never made is held against A's requests of its type, none of which had it fail. */
static double rise_p(const struct sd_analysis *a, const struct outcomes *o)
{
    const struct sd_type_verdict *type = sd_verdict_of_type(a->judgement, o->type);
    double calls[] = {o->calls[SD_A] > 0 ? o->calls[SD_A] : (double)type->requests[SD_A],
                      o->calls[SD_A] > 0 ? o->calls[SD_B]
                                         : fmax(o->calls[SD_B], (double)type->requests[SD_B])};
    if (rate_of(o, SD_B) <= (1 + SD_SAME_WITHIN) * rate_of(o, SD_A) || calls[SD_A] == 0)
        return 1;
    return sd_share_p((uint64_t)llround(rate_of(o, SD_A) * o->calls[SD_A]), (uint64_t)calls[SD_A],
                      (uint64_t)llround(rate_of(o, SD_B) * o->calls[SD_B]), (uint64_t)calls[SD_B]);
}

static bool is_failing(const struct sd_analysis *a, uint32_t type)
{
    return a->judgement->all.verdict == SD_IS_FAILING ||
           sd_verdict_of_type(a->judgement, type)->verdict == SD_IS_FAILING;
}

/* That requests fail more is proven already, so within them a rise needs less proof of its own. */
static void test_strands(struct failures *f)
{
    double tests = 0;
    SD_EACH (o, f->strands)
        tests += o->failed_weight[SD_A] + o->failed_weight[SD_B] > 0;
    SD_EACH (o, f->strands) {
        o->p = rise_p(f->a, o);
        o->risen = o->p <= SD_FALSE_ALARM_RATE / tests ||
                   (is_failing(f->a, o->type) &&
                    sd_type_is_shared(sd_verdict_of_type(f->a->judgement, o->type)) &&
                    rate_of(o, SD_B) > 2 * rate_of(o, SD_A)) ||
                   (o->p <= SD_FALSE_ALARM_RATE && is_failing(f->a, o->type));
    }
}

static void find_origins(struct failures *f)
{
    const struct sd_spans *spans = sd_side_spans(f->a, SD_B);
    SD_SCOPED_BY(sd_map_free) struct sd_map rows = {0};
    SD_EACH (request, f->a->group[SD_B].requests) {
        uint32_t root = spans->requests.at[*request].root, next_failure = SD_NONE;
        for (uint32_t row = spans->subtree_end[root]; row-- > root;) {
            if (!has_failed(f->a, SD_B, row) || !outcomes_at(f, SD_B, row)->risen)
                continue;
            bool passes_it_on = next_failure < spans->subtree_end[row];
            next_failure = row;
            if (passes_it_on)
                continue;
            uint32_t operation = outcomes_at(f, SD_B, row)->operation;
            struct origin *origin = SD_ITEM_OF(f->origins, &rows, operation, 0,
                                               (struct origin){.operation = operation});
            SD_PUSH(origin->rows, row);
        }
    }
}

static sd_str last_complaint(const struct sd_analysis *a, uint32_t row)
{
    const struct sd_remark *remarks;
    for (size_t i = sd_span_remarks(&a->remarks, SD_B, row, &remarks); i-- > 0;)
        if (remarks[i].complains)
            return remarks[i].text;
    return 0;
}

/* A span's log says more than its status code. The nearest caller speaks for a silent span. */
static sd_str message_of(const struct sd_analysis *a, uint32_t row)
{
    const struct sd_spans *spans = sd_side_spans(a, SD_B);
    sd_str text = 0;
    if (!(spans->flags[row] & SD_SPAN_ERROR)) {
        struct sd_span_status answer = sd_status_of_span(spans, row);
        return sd_intern_text(sd_label_of("%s %s", answer.protocol, sd_text(answer.status)).text);
    }
    for (; !text && row != SD_NONE && spans->flags[row] & SD_SPAN_ERROR; row = spans->parent[row]) {
        text = sd_span_error_text(spans, row);
        if ((!text || text == sd_span_failed_status(spans, row)) && last_complaint(a, row))
            text = last_complaint(a, row);
    }
    return text;
}

/* Adds the commonest message, and examples that have it. */
static void add_message(const struct sd_analysis *a, const struct origin *origin,
                        struct sd_cause *cause)
{
    enum { MOST_READ = 2000 };
    SD_SCOPED_BY(sd_map_free) struct sd_map counts = {0};
    sd_str commonest = 0;
    uint32_t most = 0;
    size_t read = SD_MIN(origin->rows.count, MOST_READ);
    for (size_t i = 0; i < read; i++) {
        sd_str form = sd_template_of(message_of(a, origin->rows.at[i]));
        uint32_t count = sd_map_count(&counts, form, 0);
        commonest = count > most ? form : commonest;
        most = SD_MAX(most, count);
    }
    for (size_t i = 0; i < read && cause->examples.count < EXAMPLES; i++)
        if (sd_template_of(message_of(a, origin->rows.at[i])) == commonest)
            SD_PUSH(cause->examples, origin->rows.at[i]);
    if (commonest)
        SD_PUSH(cause->clues,
                (struct sd_clue){SD_CLUE_MESSAGE, message_of(a, cause->examples.at[0]),
                                 .a = most / (double)read});
}

static struct sd_clue rate_clue(const struct failures *f, const struct origin *origin)
{
    struct outcomes sum = {.p = 1};
    SD_SCOPED bool *is_its = SD_NEW(bool, f->a->operations.list.count);
    is_its[origin->operation] = true;
    SD_EACH (other, origin->others)
        is_its[*other] = true;
    SD_EACH (o, f->strands) {
        if (!o->risen || !is_its[o->operation])
            continue;
        for (int side = 0; side < SD_SIDES; side++) {
            sum.calls[side] += o->calls[side];
            sum.weight[side] += o->weight[side];
            sum.failed_weight[side] += o->failed_weight[side];
        }
        sum.p = fmin(sum.p, o->p);
        sum.type = o->type;
    }
    return (struct sd_clue){SD_CLUE_FAILURES, .a = rate_of(&sum, SD_A), .b = rate_of(&sum, SD_B),
                            .p = fmin(sum.p, rise_p(f->a, &sum))};
}

/* The service that answered most such calls in A, or 0. */
static sd_str usual_callee(const struct sd_analysis *a, const struct sd_operation *call)
{
    const struct sd_operation *most = call;
    SD_EACH (operation, a->operations.list) {
        if (operation->service != call->service || operation->name != call->name)
            continue;
        /* If none is answered any more, A's calls have been moved to `call`. */
        if (operation->side[SD_A].calls + operation->side[SD_B].calls == 0)
            return operation->callee;
        most = operation->side[SD_A].calls > most->side[SD_A].calls ? operation : most;
    }
    return most->callee;
}

static bool lies_within(const struct sd_analysis *a, uint32_t node, uint32_t caller)
{
    while (node != SD_NONE && node != caller)
        node = sd_node_at(a, node)->parent;
    return node == caller;
}

/* Whether the growth of an operation lies in the requests that have the error, and only there. */
static bool grows_with_errors(const struct sd_operation *operation, const bool *has_error)
{
    double excess[2] = {0}, visits[2] = {0};
    SD_EACH (visit, operation->visits[SD_B]) {
        excess[has_error[visit->request]] += visit->excess;
        visits[has_error[visit->request]]++;
    }
    return visits[1] > 0 && excess[1] > SD_MOST_OF_IT * (excess[0] + excess[1]) &&
           (visits[0] == 0 || excess[0] / visits[0] < (1 - SD_MOST_OF_IT) * excess[1] / visits[1]);
}

static void absorb_consequences(struct sd_analysis *a, struct sd_suspect *errors,
                                const bool *has_error)
{
    uint32_t node = errors->cause.tree_node;
    SD_EACH_SUSPECT (s, a) {
        if (!s->change || s->change->kind == SD_CALL_OVERLAP)
            continue;
        bool holds_it = lies_within(a, node, s->change->node);
        if (s->change->kind == SD_OWN_TIME) {
            if (s->change->sign > 0 && grows_with_errors(sd_suspect_operation(a, s), has_error))
                sd_absorb(errors, s, true);
        } else if (s->change->sign > 0 && holds_it) {
            s->cause.clues.at->kind = s->change->before > 0 ? SD_CLUE_RETRIES : SD_CLUE_CALLS;
            sd_absorb(errors, s, true);
        } else if (s->change->sign < 0 && errors->fails_requests &&
                   s->type == sd_node_at(a, node)->root) {
            s->cause.clues.count = 0; /* what a request that fails no longer gets to */
            sd_absorb(errors, s, true);
        }
    }
}

static void add_suspect(struct failures *f, const struct origin *origin)
{
    struct sd_analysis *a = f->a;
    const struct sd_spans *spans = sd_side_spans(a, SD_B);
    struct sd_suspect s = {
        .cause = {.places = 1 + (uint32_t)origin->others.count, .kind = SD_CAUSE_ERRORS}};
    struct sd_clue rate = rate_clue(f, origin);
    SD_SCOPED bool *has_error = SD_NEW(bool, spans->requests.count);
    add_message(a, origin, &s.cause);
    uint32_t example = s.cause.examples.at[0];
    const struct sd_operation *operation =
        &a->operations.list.at[sd_span_operation(&a->operations, SD_B, example)];
    s.cause.service = operation->service;
    s.cause.name = operation->name;
    s.cause.at_fault = operation->callee;
    if (example + 1 == spans->subtree_end[example] &&
        (s.cause.at_fault = usual_callee(a, operation)))
        SD_PUSH(s.cause.clues, (struct sd_clue){SD_CLUE_UNANSWERED, .subject = s.cause.at_fault});
    s.cause.tree_node = a->group[SD_B].node[example];
    s.type = sd_node_at(a, s.cause.tree_node)->root;
    SD_EACH (row, origin->rows) {
        uint32_t request = sd_span_request(spans, *row);
        uint32_t type = sd_node_at(a, a->group[SD_B].node[*row])->root;
        /* For errors, the growth is the number of requests that they fail. */
        s.growth += !has_error[request] && has_failed(a, SD_B, spans->requests.at[request].root) &&
                    is_failing(a, type);
        has_error[request] = true;
        s.type = s.type == type ? type : SD_NONE;
    }
    s.fails_requests = s.growth > fmax(SD_PART_OF_IT * (double)a->judgement->all.failed[SD_B], 0.5);
    /* A caller gave up on a callee that did not fail, and was still at work or had just finished.
     */
    if (operation->callee && sd_span_end(spans, example + 1) >= sd_span_end(spans, example))
        rate.object = operation->callee;
    SD_PUSH(s.cause.clues, rate);
    absorb_consequences(a, &s, has_error);
    sd_blame_service(a, s.cause.at_fault ? s.cause.at_fault : operation->service,
                     SD_MISHAP_WEIGHT * sqrt(fmax(rate.b - rate.a, 0)));
    if (!s.fails_requests && s.cause.overall_ns <= 0 && rate.p <= SD_FALSE_ALARM_RATE) {
        sd_word_recovered_errors(&s.cause, spans, &a->why->findings);
        SD_PUSH(a->why->recovered, s.cause.tree_node);
        a->behaves_otherwise = true;
    }
    SD_PUSH(a->suspects, s);
}

/* Operations of one service that fail with one message, at one server, have one fault. */
static void join_origins(struct failures *f)
{
    const struct sd_spans *spans = sd_side_spans(f->a, SD_B);
    SD_SCOPED_BY(sd_map_free) struct sd_map rows = {0};
    size_t kept = 0;
    SD_EACH (origin, f->origins) {
        uint32_t row = origin->rows.at[0];
        sd_str message = sd_template_of(message_of(f->a, row));
        uint32_t *first = sd_map_slot(&rows, (uint64_t)sd_span_service(spans, row) << 32 | message,
                                      sd_span_peer(spans, row));
        if (*first == SD_NONE || !message) {
            *first = (uint32_t)kept;
            f->origins.at[kept++] = *origin;
            continue;
        }
        SD_PUSH(f->origins.at[*first].others, origin->operation);
        SD_PUSH_ALL(f->origins.at[*first].rows, origin->rows);
        SD_FREE(origin->rows);
    }
    f->origins.count = kept;
}

static bool has_errors(const struct sd_analysis *a)
{
    const struct sd_request *requests = sd_side_spans(a, SD_B)->requests.at;
    return a->judgement->all.failed[SD_B] ||
           SD_FIND(request, a->group[SD_B].requests, requests[*request].flags & SD_SPAN_ERROR);
}

void sd_find_errors(struct sd_analysis *a)
{
    if (!has_errors(a))
        return;
    struct failures f = {a, .strand_of_site = SD_NEW(uint32_t, a->operations.sites.count)};
    list_strands(&f);
    for (int side = 0; side < SD_SIDES; side++)
        count_side(&f, side);
    test_strands(&f);
    find_origins(&f);
    SD_SORT_BY(f.origins, SD_FALLING(rows.count), SD_RISING(operation));
    join_origins(&f);
    SD_SORT_BY(f.origins, SD_FALLING(rows.count), SD_RISING(operation));
    SD_EACH (origin, f.origins) {
        if (origin < f.origins.at + MOST_ORIGINS)
            add_suspect(&f, origin);
        SD_FREE(origin->rows);
        SD_FREE(origin->others);
    }
    SD_FREE(f.origins);
    SD_FREE(f.strands);
    free(f.strand_of_site);
}
