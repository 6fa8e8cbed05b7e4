/* Attribute values that set some requests apart from others of the same type. */
#include "core/base/letters.h"
#include "core/base/stats.h"
#include "core/cause/analysis.h"
#include "core/trace/conventions.h"
#include <math.h>
#include <string.h>

enum { MOST_REQUESTS = 2000, MOST_VALUES_OF_A_KEY = 1000, MOST_CLUES = 5, CLUES_IN_WORDS = 2 };

struct member {
    int side; /* whose spans it is in */
    uint32_t request, type;
    bool marked;
};

struct value {
    struct sd_attribute_clue clue;
    double expected, variance; /* of marked requests with it, were it spread evenly in each type */
    double difference;
    size_t last_member; /* plus one */
};

struct contrast {
    const struct sd_analysis *analysis;
    SD_VEC(struct member) members;
    SD_VEC(struct value) values;
    struct sd_map value_rows, values_of_key, known_keys; /* the last by key and side */
    sd_str host_key;
};

static void count_value(struct contrast *c, size_t member, double chance, struct sd_attribute pair)
{
    uint32_t row = sd_map_get(&c->value_rows, pair.key, pair.value);
    if (row == SD_NONE) {
        if (sd_map_count(&c->values_of_key, pair.key, 0) > MOST_VALUES_OF_A_KEY) /* an id */
            return;
        row = *sd_map_slot(&c->value_rows, pair.key, pair.value) = (uint32_t)c->values.count;
        SD_PUSH(c->values, (struct value){.clue = {.key = pair.key, .value = pair.value}});
    }
    struct value *value = &c->values.at[row];
    if (value->last_member == member + 1)
        return;
    value->last_member = member + 1;
    *sd_map_slot(&c->known_keys, pair.key, (uint64_t)c->members.at[member].side) = 1;
    value->clue.with[c->members.at[member].marked]++;
    value->expected += chance;
    value->variance += chance * (1 - chance);
}

static void count_member(struct contrast *c, size_t member, double chance)
{
    const struct sd_spans *spans = sd_side_spans(c->analysis, c->members.at[member].side);
    uint32_t root = spans->requests.at[c->members.at[member].request].root, resource = SD_NONE;
    for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
        for (uint32_t i = 0; i < spans->attribute_count[row]; i++)
            count_value(c, member, chance, spans->attributes.at[spans->first_attribute[row] + i]);
        if (spans->resource[row] == resource)
            continue;
        const struct sd_resource *from = &spans->resources.at[resource = spans->resource[row]];
        bool names_host = !from->host;
        for (uint32_t i = 0; i < from->attribute_count; i++) {
            struct sd_attribute pair = spans->resource_attributes.at[from->first_attribute + i];
            names_host |= pair.value == from->host;
            count_value(c, member, chance, pair);
        }
        if (!names_host)
            count_value(c, member, chance, (struct sd_attribute){c->host_key, from->host});
    }
}

/* Types with only marked requests, or none, say nothing. */
static void count_members(struct contrast *c, uint64_t requests[2])
{
    SD_SCOPED double(*of_type)[2] =
        sd_alloc(c->analysis->comparison->tree.nodes.count, sizeof *of_type);
    SD_EACH (member, c->members)
        of_type[member->type][member->marked]++;
    for (size_t i = 0; i < c->members.count && !c->analysis->comparison->cancel; i++) {
        const double *counts = of_type[c->members.at[i].type];
        if (counts[0] == 0 || counts[1] == 0)
            continue;
        requests[c->members.at[i].marked]++;
        count_member(c, i, counts[1] / (counts[0] + counts[1]));
    }
}

/* Numbers are mostly ids of processes and threads, which any restart changes. */
static bool is_number(sd_str text)
{
    char *end;
    strtol(sd_text(text), &end, 10);
    return !*end;
}

static int by_strength(const void *left, const void *right, void *context)
{
    const struct value *a = left, *b = right;
    (void)context;
    int order = SD_ORDER(is_number(a->clue.value), is_number(b->clue.value));
    order =
        order ? order : SD_ORDER(sd_meaning_of_key(a->clue.key), sd_meaning_of_key(b->clue.key));
    order = order ? order : SD_ORDER(b->difference, a->difference);
    order = order ? order : sd_str_order(a->clue.key, b->clue.key);
    return order ? order : sd_str_order(a->clue.value, b->clue.value);
}

static bool is_of_a_run(sd_str key)
{
    static const char *const keys[] = {
        "thread.id",   "thread.name",         "process.pid",  "process.parent_pid", "pid", "tid",
        "client-uuid", "service.instance.id", "container.id", "k8s.pod.uid",        NULL};
    return sd_is_one_of(sd_text(key), keys);
}

/* What a baseline does not hold is unknown, not absent. */
static bool is_known_to_a(const struct contrast *c, sd_str key)
{
    enum sd_key_meaning meaning = sd_meaning_of_key(key);
    bool is_kept_whole =
        meaning == SD_KEY_VERSION || meaning == SD_KEY_INSTANCE || meaning == SD_KEY_TENANT;
    return !c->analysis->group[SD_A].incident->baseline_starts.count ||
           (is_kept_whole && sd_map_get(&c->known_keys, key, SD_A) != SD_NONE);
}

/* In words, leaves out what a cause says already, and what only moves with something else. */
static bool is_news(const struct sd_why *why, const struct sd_attribute_clue *clue)
{
    SD_EACH (cause, why->causes)
        if (cause->details.count || cause->kind == SD_CAUSE_ERRORS || cause->kind == SD_CAUSE_MIX)
            return false;
    return sd_meaning_of_key(clue->key) != SD_KEY_INCIDENTAL &&
           strcmp(sd_text(clue->key), "otel.status_description") != 0;
}

static void add_clues(struct contrast *c, bool within_b)
{
    struct sd_why *why = c->analysis->why;
    uint64_t requests[2] = {0};
    SD_SCOPED sd_numbers tests = {0};
    count_members(c, requests);
    SD_EACH (value, c->values) {
        struct sd_attribute_clue *clue = &value->clue;
        double surplus = (double)clue->with[1] - value->expected;
        clue->within_b = within_b;
        memcpy(clue->requests, requests, sizeof requests);
        clue->p = 1;
        value->difference = (double)clue->with[1] / (double)requests[1] -
                            (double)clue->with[0] / (double)requests[0];
        if (value->difference >= SD_PART_THAT_EXPLAINS && surplus > 2 * sqrt(value->variance))
            clue->p = sd_share_p(clue->with[0], requests[0], clue->with[1], requests[1]);
        if (clue->with[0] + clue->with[1] >= 3)
            SD_PUSH(tests, clue->p);
    }
    double limit = sd_discovery_limit(tests.at, tests.count, SD_DISCOVERY_RATE);
    SD_KEEP(value, c->values,
            value->clue.p <= limit && !is_of_a_run(value->clue.key) &&
                (within_b || is_known_to_a(c, value->clue.key)));
    SD_SORT(c->values, by_strength, NULL);
    for (size_t i = 0; i < SD_MIN(c->values.count, MOST_CLUES); i++) {
        const struct sd_attribute_clue *clue = &c->values.at[i].clue;
        SD_PUSH(why->attributes, *clue);
        if (i < CLUES_IN_WORDS && is_news(why, clue))
            sd_note(&why->findings, "%s=%s in %s of %s, and %s of %s", sd_text(clue->key),
                    sd_text(clue->value),
                    sd_percent((double)clue->with[1] / (double)requests[1]).text,
                    within_b ? "B's slow requests" : "B's requests",
                    sd_percent((double)clue->with[0] / (double)requests[0]).text,
                    within_b ? "its others" : "A's");
    }
}

static void add_member(struct contrast *c, int side, uint32_t request, bool marked)
{
    const struct sd_group *group = &c->analysis->group[side];
    uint32_t root = group->incident->spans.requests.at[request].root;
    if (sd_mix(request) % (group->requests.count / MOST_REQUESTS + 1) == 0)
        SD_PUSH(c->members, (struct member){side, request, group->node[root], marked});
}

/* The requests of B in which an operation is slower than in nearly all of A. */
static void mark_slow_in_b(struct contrast *c, const struct sd_operation *operation)
{
    SD_SCOPED sd_numbers ratios = {0};
    SD_EACH (visit, operation->visits[SD_A])
        if (visit->ratio > 0)
            SD_PUSH(ratios, visit->ratio);
    sd_sort_numbers(ratios.at, ratios.count);
    double limit = sd_quantile(ratios.at, ratios.count, 0.98);
    SD_EACH (visit, operation->visits[SD_B])
        if (visit->ratio > 0)
            add_member(c, SD_B, visit->request, visit->ratio > limit);
}

static void finish(struct contrast *c, bool within_b)
{
    add_clues(c, within_b);
    c->members.count = c->values.count = 0;
    sd_map_free(&c->value_rows);
    sd_map_free(&c->values_of_key);
    sd_map_free(&c->known_keys);
}

void sd_find_attributes(struct sd_analysis *a)
{
    struct contrast c = {.analysis = a, .host_key = sd_intern_text("host")};
    const struct sd_cause *first = a->why->causes.count ? a->why->causes.at : NULL;
    if (first && first->kind < SD_CAUSE_NEW_CALL && !a->comparison->diff.picked_slow) {
        uint32_t operation = sd_span_operation(&a->operations, SD_B, first->examples.at[0]);
        mark_slow_in_b(&c, &a->operations.list.at[operation]);
        finish(&c, true);
    }
    for (int side = 0; side < SD_SIDES; side++)
        SD_EACH (request, a->group[side].requests)
            add_member(&c, side, *request, side == SD_B);
    finish(&c, false);
    SD_FREE(c.members);
    SD_FREE(c.values);
}
