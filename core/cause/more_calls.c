/* Calls that are new in B, or made more often by the same caller. */
#include "core/base/stats.h"
#include "core/cause/analysis.h"
#include <math.h>

enum { EXAMPLES = 3 };

struct node_calls {
    double calls[SD_SIDES], present[SD_SIDES];
    double critical[SD_SIDES];                   /* with its descendants' */
    uint32_t last_request[SD_SIDES], in_request; /* the request plus one; calls in it */
    uint32_t example;
    sd_numbers rates[SD_SIDES]; /* calls for each of its parent's, in each request that has it */
    double p;
    bool candidate;
};

struct counting {
    struct sd_analysis *analysis;
    const struct sd_tree *tree;
    struct node_calls *nodes;
};

static void count_calls(struct counting *c, int side)
{
    const struct sd_group *group = &c->analysis->group[side];
    const struct sd_spans *spans = &group->incident->spans;
    SD_EACH (request, group->requests) {
        if (*group->cancel)
            break;
        uint32_t root = spans->requests.at[*request].root;
        for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
            struct node_calls *node = &c->nodes[group->node[row]];
            node->calls[side]++;
            node->critical[side] += (double)spans->critical_ns[row];
            node->present[side] += node->last_request[side] != *request + 1;
            node->last_request[side] = *request + 1;
        }
    }
    for (size_t node = c->tree->nodes.count; node-- > 0;)
        if (c->tree->nodes.at[node].parent != SD_NONE)
            c->nodes[c->tree->nodes.at[node].parent].critical[side] +=
                c->nodes[node].critical[side];
}

static const struct node_calls *parent_of(const struct counting *c, uint32_t node)
{
    uint32_t parent = c->tree->nodes.at[node].parent;
    return parent == SD_NONE ? NULL : &c->nodes[parent];
}

static double rate_of(const struct counting *c, uint32_t node, int side)
{
    return c->nodes[node].calls[side] / parent_of(c, node)->calls[side];
}

static void collect_rates(struct counting *c, int side)
{
    const struct sd_group *group = &c->analysis->group[side];
    const struct sd_spans *spans = &group->incident->spans;
    sd_rows touched = {0};
    SD_EACH (request, group->requests) {
        if (*group->cancel)
            break;
        uint32_t root = spans->requests.at[*request].root;
        touched.count = 0;
        for (uint32_t row = root; row < spans->subtree_end[root]; row++)
            if (!c->nodes[group->node[row]].in_request++)
                SD_PUSH(touched, row);
        SD_EACH (row, touched) {
            struct node_calls *node = &c->nodes[group->node[*row]];
            if (!node->candidate)
                continue;
            /* In thousandths, since the test works on whole numbers. */
            SD_PUSH(node->rates[side],
                    1000.0 * node->in_request / parent_of(c, group->node[*row])->in_request);
            node->example = side == SD_B && node->rates[side].count == 1 ? *row : node->example;
        }
        SD_EACH (row, touched)
            c->nodes[group->node[*row]].in_request = 0;
    }
    SD_FREE(touched);
}

static double test_rates(const struct counting *c, uint32_t index)
{
    struct node_calls *node = &c->nodes[index];
    for (int side = 0; side < SD_SIDES; side++)
        while ((double)node->rates[side].count < parent_of(c, index)->present[side])
            SD_PUSH(node->rates[side], 0);
    struct sd_test test = sd_test_values(node->rates[SD_A].at, node->rates[SD_A].count,
                                         node->rates[SD_B].at, node->rates[SD_B].count);
    return test.testable ? test.p_larger : NAN;
}

/* The time that the calls beyond A's rate take, for each request of B. */
static double extra_time(const struct counting *c, uint32_t index)
{
    const struct node_calls *node = &c->nodes[index];
    int priced_in = node->calls[SD_A] > 0 ? SD_A : SD_B;
    double extra = node->calls[SD_B] - rate_of(c, index, SD_A) * parent_of(c, index)->calls[SD_B];
    return extra != 0 ? extra * node->critical[priced_in] / node->calls[priced_in] /
                            (double)c->analysis->group[SD_B].requests.count
                      : 0;
}

/* What a new call saves, by replacing others of the same caller. */
static double saved_time(const struct counting *c, uint32_t index)
{
    double saved = 0;
    for (uint32_t node = 0; node < c->tree->nodes.count; node++)
        if (c->tree->nodes.at[node].parent == c->tree->nodes.at[index].parent &&
            c->nodes[node].calls[SD_A] > 0 && c->nodes[node].calls[SD_B] == 0)
            saved -= extra_time(c, node);
    return saved;
}

static void add_examples(const struct counting *c, uint32_t index, sd_rows *examples)
{
    const struct sd_group *group = &c->analysis->group[SD_B];
    const struct sd_spans *spans = &group->incident->spans;
    double usual = c->nodes[index].calls[SD_A] / parent_of(c, index)->present[SD_A];
    for (size_t i = 0; i < group->requests.count && examples->count < EXAMPLES; i++) {
        uint32_t root = spans->requests.at[group->requests.at[i]].root, calls = 0, first = 0;
        for (uint32_t row = root; row < spans->subtree_end[root]; row++)
            if (group->node[row] == index && !calls++)
                first = row;
        if (calls > usual)
            SD_PUSH(*examples, first);
    }
    if (!examples->count)
        SD_PUSH(*examples, c->nodes[index].example);
}

static void add_suspect(const struct counting *c, uint32_t index, double delta)
{
    const struct sd_tree_node *named = &c->tree->nodes.at[index];
    const struct sd_tree_node *caller = &c->tree->nodes.at[named->parent];
    const struct node_calls *node = &c->nodes[index];
    double variance = 0, gained = rate_of(c, index, SD_B) - rate_of(c, index, SD_A);
    for (int side = 0; side < SD_SIDES; side++)
        variance += sd_variance(node->rates[side].at, node->rates[side].count) /
                    (double)node->rates[side].count;
    double reach = isnan(node->p) ? NAN : 1.96 * fabs(delta) * sqrt(variance) / 1000 / gained;
    struct sd_suspect suspect = {
        .cause = {named->service, named->name, index, 1, delta, delta - reach, delta + reach,
                  .kind = node->calls[SD_A] > 0 ? SD_CAUSE_MORE_CALLS : SD_CAUSE_NEW_CALL},
        .type = named->root,
        .growth = node->calls[SD_A] > 0 ? gained / rate_of(c, index, SD_A) : INFINITY,
    };
    char *place = sd_operation_text(caller->service, caller->name);
    sd_note(&suspect.cause.evidence, "calls from each %s: %s → %s (%s)", place,
            sd_number(rate_of(c, index, SD_A)).text, sd_number(rate_of(c, index, SD_B)).text,
            isnan(node->p) ? "too few requests to test" : sd_p_value(node->p).text);
    free(place);
    add_examples(c, index, &suspect.cause.examples);
    SD_PUSH(c->analysis->suspects, suspect);
}

struct extra {
    uint32_t node;
    double delta;
};

static int by_falling_delta(const void *left, const void *right, void *context)
{
    const struct extra *a = left, *b = right;
    (void)context;
    return a->delta != b->delta ? SD_ORDER(b->delta, a->delta) : SD_ORDER(a->node, b->node);
}

static void add_suspects(const struct counting *c, double limit)
{
    enum { MOST = 32 }; /* each takes a pass over the tree and the spans */
    SD_VEC(struct extra) extras = {0};
    for (uint32_t index = 0; index < c->tree->nodes.count; index++) {
        const struct node_calls *node = &c->nodes[index];
        double delta = node->candidate ? extra_time(c, index) : 0;
        if (node->candidate &&
            (isnan(node->p) ? sd_is_large_part(c->analysis, delta) : node->p <= limit))
            SD_PUSH(extras, (struct extra){index, delta});
    }
    SD_SORT(extras, by_falling_delta, NULL);
    struct sd_map credited = {0}; /* callers whose saving is counted already */
    for (const struct extra *extra = extras.at;
         extra && extra < extras.at + SD_MIN(extras.count, MOST); extra++) {
        uint32_t *seen = sd_map_slot(&credited, c->tree->nodes.at[extra->node].parent, 0);
        add_suspect(c, extra->node, extra->delta - (*seen ? saved_time(c, extra->node) : 0));
        *seen = 0;
    }
    sd_map_free(&credited);
    SD_FREE(extras);
}

void sd_find_more_calls(struct sd_analysis *a)
{
    const struct sd_tree *tree = &a->comparison->tree;
    struct counting c = {a, tree, SD_NEW(struct node_calls, tree->nodes.count)};
    sd_numbers tests = {0};
    for (int side = 0; side < SD_SIDES; side++)
        count_calls(&c, side);
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        const struct node_calls *parent = parent_of(&c, node);
        c.nodes[node].candidate =
            parent && parent->calls[SD_A] > 0 && parent->calls[SD_B] > 0 &&
            rate_of(&c, node, SD_B) > (1 + SD_SMALLEST_CHANGE) * rate_of(&c, node, SD_A);
    }
    for (int side = 0; side < SD_SIDES; side++)
        collect_rates(&c, side);
    for (uint32_t node = 0; node < tree->nodes.count; node++)
        if (c.nodes[node].candidate && !isnan(c.nodes[node].p = test_rates(&c, node)))
            SD_PUSH(tests, c.nodes[node].p);
    add_suspects(&c, sd_discovery_limit(tests.at, tests.count, SD_DISCOVERY_RATE / 2));
    for (size_t node = 0; node < tree->nodes.count; node++) {
        SD_FREE(c.nodes[node].rates[SD_A]);
        SD_FREE(c.nodes[node].rates[SD_B]);
    }
    SD_FREE(tests);
    free(c.nodes);
}
