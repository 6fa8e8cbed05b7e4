/* Operations whose calls take longer in B. */
#include "core/base/stats.h"
#include "core/cause/analysis.h"
#include <math.h>

enum { EXAMPLES = 3 };
#define LEAST_LOG_VARIANCE 0.1
#define RATIO_SCALE 1e6 /* the test works on whole numbers */

static struct sd_test test_ratios(const struct sd_operation *operation)
{
    sd_numbers values[SD_SIDES] = {0};
    for (int side = 0; side < SD_SIDES; side++)
        SD_EACH (visit, operation->visits[side])
            SD_PUSH(values[side], visit->ratio * RATIO_SCALE);
    struct sd_test test =
        sd_test_values(values[SD_A].at, values[SD_A].count, values[SD_B].at, values[SD_B].count);
    SD_FREE(values[SD_A]);
    SD_FREE(values[SD_B]);
    return test;
}

/* Ranks cannot tell much from a handful of requests, however far apart. When all of B's are slower
 * than all of A's, this asks how far: Student's test on logarithms, with a cautious variance. */
static double separation_p(const struct sd_operation *operation)
{
    sd_numbers logs[SD_SIDES] = {0};
    double scatter = 0, count[SD_SIDES], mean[SD_SIDES];
    for (int side = 0; side < SD_SIDES; side++) {
        SD_EACH (visit, operation->visits[side])
            SD_PUSH(logs[side], log((double)visit->ratio));
        count[side] = (double)logs[side].count;
        mean[side] = sd_mean(logs[side].at, logs[side].count);
        scatter += sd_variance(logs[side].at, logs[side].count) * (count[side] - 1);
        SD_FREE(logs[side]);
    }
    double freedom = count[SD_A] + count[SD_B] - 2;
    double variance = fmax(scatter / freedom, LEAST_LOG_VARIANCE);
    return sd_student_p(
        (mean[SD_B] - mean[SD_A]) / sqrt(variance * (1 / count[SD_A] + 1 / count[SD_B])), freedom);
}

/* The mean excess over `requests`, of which those without a visit add nothing. */
static double mean_excess(const sd_visits *visits, double requests, double *variance)
{
    double sum = 0, squares = 0;
    SD_EACH (visit, *visits) {
        sum += visit->excess;
        squares += (double)visit->excess * visit->excess;
    }
    *variance = fmax(squares - sum * sum / requests, 0) / (requests - 1) / requests;
    return sum / requests;
}

static struct sd_shift measure(const struct sd_operation *operation,
                               const double requests[SD_SIDES])
{
    const struct sd_call_sums *a = &operation->side[SD_A], *b = &operation->side[SD_B];
    struct sd_shift shift = {.p = NAN, .p_faster = NAN, .p_apart = NAN, .error_ns = NAN};
    if (a->calls == 0 || b->calls == 0)
        return shift;
    struct sd_test test = test_ratios(operation);
    double variance[SD_SIDES];
    mean_excess(&operation->visits[SD_A], requests[SD_A], &variance[SD_A]);
    shift.delta_ns = mean_excess(&operation->visits[SD_B], requests[SD_B], &variance[SD_B]);
    if (test.shift == 0.5 && operation->visits[SD_A].count > 1 &&
        operation->visits[SD_B].count > 1) {
        double p = separation_p(operation);
        test.p_larger = fmin(test.p_larger, p);
        test.testable |= p <= SD_DISCOVERY_RATE;
    }
    if (test.testable) {
        double weight = (b->calls / requests[SD_B]) / (a->calls / requests[SD_A]);
        shift.error_ns = sqrt(variance[SD_B] + weight * weight * variance[SD_A]);
        shift.p = test.p_larger;
        shift.p_faster = test.p_smaller;
        shift.p_apart = sd_apart_p(&test, 1);
        shift.by_tail = test.tail;
    }
    return shift;
}

/* Growth is taken path by path, so that another mix of paths is none. */
static void measure_growth(struct sd_analysis *a, double requests_b)
{
    double *expected = SD_NEW(double, a->operations.list.count);
    SD_EACH (site, a->operations.sites) {
        const struct sd_call_sums *before = &site->side[SD_A], *after = &site->side[SD_B];
        if (before->calls == 0)
            continue;
        double usual = after->calls * before->self / before->calls;
        expected[site->operation] += usual;
        a->shifts[site->operation].self_ns += (after->self - usual) / requests_b;
    }
    for (size_t i = 0; i < a->operations.list.count; i++)
        a->shifts[i].growth = a->shifts[i].self_ns * requests_b / fmax(expected[i], 1);
    free(expected);
}

bool sd_is_large_part(const struct sd_analysis *a, double delta_ns)
{
    return a->latency.significant && a->latency.delta_ns > 0 &&
           delta_ns >= (isnan(a->latency.p) ? 0.05 : 0.25) * a->latency.delta_ns;
}

static void judge(struct sd_analysis *a)
{
    sd_numbers tests = {0};
    for (size_t i = 0; i < a->operations.list.count; i++)
        if (!isnan(a->shifts[i].p))
            SD_PUSH(tests, fmin(a->shifts[i].p, a->shifts[i].p_faster));
    double limit = sd_discovery_limit(tests.at, tests.count, SD_DISCOVERY_RATE);
    tests.count = 0;
    for (size_t i = 0; i < a->operations.list.count; i++)
        SD_PUSH(tests, a->shifts[i].p_apart);
    double apart_limit = sd_discovery_limit(tests.at, tests.count, SD_DISCOVERY_RATE);
    SD_FREE(tests);
    for (struct sd_shift *shift = a->shifts; shift < a->shifts + a->operations.list.count;
         shift++) {
        bool passes = isnan(shift->p) ? sd_is_large_part(a, shift->delta_ns) : shift->p <= limit;
        if (!passes && shift->p_apart <= apart_limit) {
            shift->p = shift->p_apart;
            passes = shift->by_tail = true;
        }
        shift->significant = passes && shift->growth > SD_SMALLEST_CHANGE;
    }
}

static void measure_latency(struct sd_analysis *a)
{
    const struct sd_operation *latency = &a->operations.latency;
    double requests[] = {(double)latency->visits[SD_A].count, (double)latency->visits[SD_B].count};
    struct sd_shift *shift = &a->latency;
    *shift = measure(latency, requests);
    if (requests[SD_A] == 0 || requests[SD_B] == 0)
        return;
    shift->growth =
        shift->delta_ns / fmax(latency->side[SD_B].self / requests[SD_B] - shift->delta_ns, 1);
    double p = shift->delta_ns > 0 ? shift->p : shift->p_faster;
    shift->significant = fabs(shift->growth) > SD_SMALLEST_CHANGE && !(p > SD_DISCOVERY_RATE);
    a->why->delta_ns = shift->delta_ns;
}

bool sd_type_is_slower(const struct sd_analysis *a, uint32_t type)
{
    struct sd_operation of_type = {0};
    double mean[SD_SIDES] = {0};
    for (int side = 0; side < SD_SIDES; side++) {
        SD_EACH (visit, a->operations.latency.visits[side])
            if (a->group[side].node[visit->row] == type)
                SD_PUSH(of_type.visits[side], *visit);
        SD_EACH (visit, of_type.visits[side])
            mean[side] += visit->critical / (double)of_type.visits[side].count;
    }
    struct sd_test test = test_ratios(&of_type);
    SD_FREE(of_type.visits[SD_A]);
    SD_FREE(of_type.visits[SD_B]);
    return mean[SD_B] > (1 + SD_SMALLEST_CHANGE) * mean[SD_A] &&
           (!test.testable || fmin(test.p_larger, sd_apart_p(&test, 1)) <= SD_DISCOVERY_RATE);
}

static int by_falling_excess(const void *left, const void *right, void *context)
{
    const struct sd_visit *a = left, *b = right;
    (void)context;
    if (a->excess != b->excess)
        return SD_ORDER(b->excess, a->excess);
    return a->ratio != b->ratio ? SD_ORDER(b->ratio, a->ratio) : SD_ORDER(a->row, b->row);
}

/* The typical one is that in which the middle nanosecond of all the excess lies. */
void sd_pick_examples(const struct sd_analysis *a, uint32_t operation, sd_rows *examples)
{
    sd_visits sorted = {0};
    double total = 0, passed = 0;
    SD_EACH (visit, a->operations.list.at[operation].visits[SD_B]) {
        SD_PUSH(sorted, *visit);
        total += fmax(visit->excess, 0);
    }
    SD_SORT(sorted, by_falling_excess, NULL);
    size_t typical = 0;
    while (typical + 1 < sorted.count && (passed += sorted.at[typical].excess) < total / 2)
        typical++;
    for (size_t i = 0; i < SD_MIN(sorted.count, EXAMPLES); i++)
        SD_PUSH(*examples, sorted.at[i <= typical ? typical - i : i].row);
    SD_FREE(sorted);
}

static void describe_growth(const struct sd_analysis *a, uint32_t index, struct sd_cause *cause)
{
    const struct sd_operation *operation = &a->operations.list.at[index];
    const struct sd_shift *shift = &a->shifts[index];
    double after = operation->side[SD_B].self / operation->side[SD_B].calls;
    struct sd_label times = sd_duration_pair(after / (1 + shift->growth), after);
    char *what = operation->callee
                     ? sd_format("the gap between it and %s's span", sd_text(operation->callee))
                     : sd_strdup("its self time");
    sd_note(&cause->evidence, "%s is %s a call (%s%s)", what, times.text,
            isnan(shift->p) ? "too few requests to test" : sd_p_value(shift->p).text,
            shift->by_tail ? ", in its slowest calls only" : "");
    free(what);
}

static uint32_t only_type(const struct sd_analysis *a, const struct sd_operation *operation,
                          uint32_t node)
{
    uint32_t type = a->comparison->tree.nodes.at[node].root;
    double within = 0, all = 0;
    SD_EACH (visit, operation->visits[SD_B]) {
        all += visit->excess;
        if (a->comparison->tree.nodes.at[a->group[SD_B].node[visit->row]].root == type)
            within += visit->excess;
    }
    return fabs(all - within) <= 0.01 * all ? type : SD_NONE;
}

static void add_suspect(struct sd_analysis *a, uint32_t index)
{
    const struct sd_operation *operation = &a->operations.list.at[index];
    const struct sd_shift *shift = &a->shifts[index];
    double freedom = (double)SD_MIN(operation->visits[SD_A].count, operation->visits[SD_B].count);
    double reach = shift->error_ns * sd_student_limit(0.05, fmax(freedom - 1, 1));
    struct sd_suspect suspect = {
        .cause = {operation->service, operation->name, .places = 1, .delta_ns = shift->delta_ns,
                  .low_ns = shift->delta_ns - reach, .high_ns = shift->delta_ns + reach},
        .growth = shift->growth,
        .by_tail = shift->by_tail,
    };
    SD_PUSH(suspect.operations, index);
    sd_pick_examples(a, index, &suspect.cause.examples);
    suspect.cause.tree_node = a->group[SD_B].node[suspect.cause.examples.at[0]];
    suspect.type = only_type(a, operation, suspect.cause.tree_node);
    describe_growth(a, index, &suspect.cause);
    SD_PUSH(a->suspects, suspect);
}

void sd_find_slower_calls(struct sd_analysis *a)
{
    double requests[] = {(double)a->group[SD_A].requests.count,
                         (double)a->group[SD_B].requests.count};
    measure_latency(a);
    a->shifts = SD_NEW(struct sd_shift, a->operations.list.count);
    for (size_t i = 0; i < a->operations.list.count; i++)
        a->shifts[i] = measure(&a->operations.list.at[i], requests);
    measure_growth(a, requests[SD_B]);
    judge(a);
    for (uint32_t i = 0; i < a->operations.list.count; i++)
        if (a->shifts[i].significant)
            add_suspect(a, i);
}
