#include "core/base/parallel.h"
#include "core/compare/comparison_cache.h"
#include "core/compare/diff_summaries.h"
#include "core/compare/merge.h"
#include "core/compare/qualifiers.h"
#include <math.h>
#include <string.h>

#define SWAP(a, b)                  \
    do {                            \
        __typeof__(a) swapped_ = a; \
        a = b;                      \
        b = swapped_;               \
    } while (0)

static void merge_incidents(struct sd_comparison *c, const struct sd_compare_options *options)
{
    size_t inputs = c->incident[SD_A] == c->incident[SD_B] ? 1 : 2;
    struct sd_merged tables[] = {{&c->incident[SD_A]->spans, NULL},
                                 {&c->incident[SD_B]->spans, NULL}};
    c->naming = sd_naming_new(&options->naming);
    for (size_t side = 0; side < inputs; side++)
        if (c->incident[side]->aggregator)
            SD_EACH (name, c->incident[side]->aggregator->names)
                sd_naming_learn(c->naming, *name);
    /* A server that counts for us knows spans by their own names. */
    struct sd_typing_options typing = options->typing;
    typing.plain_names = sd_comparison_asks_a_server(c);
    typing.paths[0] = options->choices.type;
    typing.paths[1] = options->choices.focus;
    if (!typing.plain_names)
        sd_set_namespaces_apart(
            (struct sd_spans *[]){&c->incident[SD_A]->spans, &c->incident[SD_B]->spans}, inputs);
    sd_merge(&c->tree, c->naming, tables, inputs, &typing);
    for (size_t side = 0; side < SD_SIDES; side++) {
        size_t requests = c->incident[side]->spans.requests.count;
        c->cache->node[side] = tables[side].node;
        c->selection[side] = (struct sd_selection){
            .time = SD_ANY_RANGE,
            .duration = SD_ANY_RANGE,
            .self = SD_ANY_RANGE,
            .excluded = SD_NEW(uint8_t, requests),
            .focus_duration_ns = SD_NEW(int64_t, requests),
            .focus_self_ns = SD_NEW(int64_t, requests),
            .group = {c->incident[side], .node = tables[side % inputs].node},
        };
    }
    for (size_t side = 0; side < inputs; side++)
        SD_EACH (warning, c->incident[side]->warnings)
            sd_note(&c->warnings, "%s", *warning);
    sd_naming_describe(c->naming, &c->warnings);
}

static void warn_of_empty_groups(struct sd_comparison *c)
{
    for (int side = 0; side < SD_SIDES; side++)
        if (!c->diff.group[side].requests && c->tree.nodes.count && !c->diff.one_sided)
            sd_note(&c->warnings, "%c (%s) has no requests%s", 'A' + side, c->label[side],
                    c->incident[side]->spans.count ? " that fit the choices" : "");
}

struct sd_comparison *sd_comparison_new(struct sd_incident *a, struct sd_incident *b,
                                        const struct sd_compare_options *options,
                                        struct sd_error *err)
{
    struct sd_comparison *c = SD_NEW(struct sd_comparison, 1);
    c->cache = SD_NEW(struct sd_comparison_cache, 1);
    c->incident[SD_A] = a;
    c->incident[SD_B] = b ? b : a;
    c->type = c->focus = SD_NONE;
    c->borrows = options->borrows;
    merge_incidents(c, options);
    bool ok = sd_group_requests(c, &options->choices, err);
    if (ok && options->choices.swap)
        sd_comparison_swap(c);
    if (!ok || !sd_read_choices(c, &options->choices, err) || !sd_comparison_update(c, err)) {
        sd_comparison_free(c);
        return NULL;
    }
    if (b)
        sd_check_sampling(c);
    warn_of_empty_groups(c);
    return c;
}

/* Never 0. An aggregator's answer depends on the choices, not on which examples they keep. */
static uint64_t summary_key(const struct sd_comparison *c, enum sd_side side)
{
    const struct sd_selection *s = &c->selection[side];
    const sd_rows *requests = &s->group.requests;
    const struct sd_selection *rival = c->cache->is_rest[side] ? &c->selection[!side] : s;
    struct sd_range ranges[] = {s->time,     s->duration,     s->self,
                                rival->time, rival->duration, rival->self};
    uint64_t parts[] = {sd_hash(requests->at, requests->count * sizeof *requests->at),
                        sd_hash(ranges, sizeof ranges),
                        s->filter ? sd_hash(s->filter, strlen(s->filter)) : 0,
                        c->metric,
                        c->type,
                        c->focus,
                        c->grouping,
                        c->split_choice};
    return sd_hash(parts, sizeof parts) | 1;
}

struct updating {
    struct sd_comparison *comparison;
    bool stale[SD_SIDES], done[SD_SIDES];
    struct sd_summary summary[SD_SIDES];
};

static void summarise_side(void *context, size_t side)
{
    struct updating *u = context;
    struct sd_comparison *c = u->comparison;
    if (u->stale[side] && !c->incident[side]->aggregator)
        u->done[side] = sd_summarise(&c->selection[side].group, &c->tree, c->metric, &c->cancel,
                                     &u->summary[side]);
}

static bool refresh_summaries(struct sd_comparison *c, struct sd_error *err)
{
    struct updating u = {.comparison = c};
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        u.stale[side] = summary_key(c, side) != c->cache->side[side].summary_key;
    sd_parallel(SD_SIDES, summarise_side, &u);
    bool ok = true;
    for (enum sd_side side = 0; ok && side < SD_SIDES; side++) {
        struct sd_aggregator *store = c->incident[side]->aggregator;
        if (u.stale[side])
            ok = store ? store->summarise(store, c, side, &u.summary[side], err)
                       : u.done[side] || sd_fail(err, "cancelled");
    }
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        if (ok && u.stale[side]) {
            SWAP(c->summary[side], u.summary[side]);
            c->cache->side[side].summary_key = summary_key(c, side);
        }
        sd_summary_free(&u.summary[side]);
    }
    return ok;
}

static bool picked_by_duration(const struct sd_comparison *c)
{
    const struct sd_selection *a = &c->selection[SD_A], *b = &c->selection[SD_B];
    if (c->grouping == SD_SLOW_AND_REST)
        return !c->abnormal.by_change;
    return c->focus == SD_NONE && memcmp(&a->duration, &b->duration, sizeof a->duration) != 0;
}

static void qualify(const struct sd_comparison *c, struct sd_diff *diff)
{
    diff->picked_slow = picked_by_duration(c);
    diff->one_sided = c->grouping == SD_SLOW_AND_REST && !diff->group[SD_B].requests;
    /* One input's B lacks whatever its few requests happen not to call: nothing has gone. */
    SD_EACH (node, diff->nodes)
        if (c->grouping == SD_SLOW_AND_REST && !node->side[SD_B].requests) {
            node->status = SD_SAME;
            node->unproven = false;
        }
}

/* Never 0. The judgement depends on the requests alone, so another metric or statistic reuses it.
 */
static uint64_t judgement_key(const struct sd_comparison *c)
{
    uint64_t key = c->swapped;
    for (int side = 0; side < SD_SIDES; side++) {
        const struct sd_group *group = &c->selection[side].group;
        key = sd_mix(key + group->incident->spans.count) +
              sd_hash(group->requests.at, group->requests.count * sizeof(uint32_t));
    }
    return key | 1;
}

bool sd_comparison_is_judged(const struct sd_comparison *c)
{
    return c->cache->judged == judgement_key(c);
}

static bool refresh_judgement(struct sd_comparison *c, struct sd_error *err)
{
    if (sd_comparison_is_judged(c))
        return true;
    struct sd_group groups[] = {c->selection[SD_A].group, c->selection[SD_B].group};
    groups[SD_A].cancel = groups[SD_B].cancel = &c->cancel;
    struct sd_judgement judgement;
    sd_judge((const struct sd_group *[]){&groups[SD_A], &groups[SD_B]}, &c->tree, &judgement);
    bool done = !c->cancel;
    if (done) {
        SWAP(c->judgement, judgement);
        c->cache->judged = judgement_key(c);
    }
    sd_judgement_free(&judgement);
    return done || sd_fail(err, "cancelled");
}

static struct sd_diff_source source_of(const struct sd_comparison *c)
{
    return (struct sd_diff_source){&c->tree,
                                   c->summary,
                                   &c->judgement,
                                   c->judgement.proofs,
                                   c->judgement.node_count,
                                   c->metric,
                                   c->stat,
                                   .sampled = c->incident[SD_A]->aggregator ||
                                              c->incident[SD_B]->aggregator};
}

bool sd_comparison_update(struct sd_comparison *comparison, struct sd_error *err)
{
    if (!sd_comparison_select(comparison, err) || !refresh_summaries(comparison, err) ||
        !refresh_judgement(comparison, err))
        return false;
    struct sd_diff_source source = source_of(comparison);
    sd_diff_summaries(&comparison->diff, &source);
    if (source.sampled && comparison->metric == SD_DURATION && comparison->stat == SD_MEAN)
        sd_adopt_whole_counts(&comparison->judgement, &comparison->diff);
    qualify(comparison, &comparison->diff);
    return true;
}

enum sd_verdict sd_comparison_verdict(const struct sd_comparison *c)
{
    if (c->grouping != SD_SLOW_AND_REST ||
        (c->abnormal.by_change && c->judgement.verdict > SD_IS_UNPROVEN))
        return c->judgement.verdict;
    return c->diff.group[SD_B].requests ? SD_IS_SAME : SD_IS_UNPROVEN;
}

void sd_comparison_swap(struct sd_comparison *c)
{
    SWAP(c->selection[SD_A], c->selection[SD_B]);
    SWAP(c->summary[SD_A], c->summary[SD_B]);
    SWAP(c->incident[SD_A], c->incident[SD_B]);
    SWAP(c->label[SD_A], c->label[SD_B]);
    SWAP(c->cache->side[SD_A], c->cache->side[SD_B]);
    SWAP(c->cache->is_rest[SD_A], c->cache->is_rest[SD_B]);
    c->swapped = !c->swapped;
}

struct flattening {
    const struct sd_comparison *comparison;
    struct sd_tree operations;
    uint32_t *operation;
    struct sd_summary summary[SD_SIDES];
};

static void flatten_side(void *context, size_t side)
{
    struct flattening *f = context;
    sd_summarise_operations(&f->comparison->selection[side].group, f->operation,
                            f->operations.nodes.count, f->comparison->metric, &f->summary[side]);
}

/* What is proven of each operation, for each request of any type. */
static struct sd_node_proof *flatten_proofs(const struct flattening *f)
{
    const struct sd_judgement *judgement = &f->comparison->judgement;
    struct sd_node_proof *proofs = SD_NEW(struct sd_node_proof, f->operations.nodes.count);
    for (uint32_t node = 0; node < judgement->node_count; node++) {
        const struct sd_type_verdict *type =
            sd_verdict_of_type(judgement, f->comparison->tree.nodes.at[node].root);
        const struct sd_node_proof *part = &judgement->proofs[node];
        struct sd_node_proof *sum = &proofs[f->operation[node]];
        if (!type)
            continue;
        if (fabs(type->share[SD_B] * part->ns[SD_DURATION]) > fabs(sum->ns[SD_DURATION]))
            sum->change = part->change;
        for (int metric = 0; metric < SD_METRICS; metric++)
            sum->ns[metric] += type->share[SD_B] * part->ns[metric];
        sum->presence_proven |=
            sd_type_is_shared(type) ? part->presence_proven : type->presence_proven;
    }
    return proofs;
}

void sd_comparison_flat(const struct sd_comparison *comparison, struct sd_diff *flat)
{
    const struct sd_tree *tree = &comparison->tree;
    struct flattening f = {comparison, .operation = SD_NEW(uint32_t, tree->nodes.count)};
    for (size_t node = 0; node < tree->nodes.count; node++) {
        f.operation[node] = sd_tree_child(&f.operations, SD_NONE, tree->nodes.at[node].service,
                                          tree->nodes.at[node].name);
        f.operations.nodes.at[f.operation[node]].own_name = tree->nodes.at[node].own_name;
    }
    sd_parallel(SD_SIDES, flatten_side, &f);
    struct sd_node_proof *proofs = flatten_proofs(&f);
    struct sd_diff_source source = source_of(comparison);
    source.tree = &f.operations;
    source.summary = f.summary;
    source.proofs = proofs;
    source.proof_count = f.operations.nodes.count;
    source.flat = true;
    sd_diff_summaries(flat, &source);
    free(proofs);
    qualify(comparison, flat);
    SD_EACH (node, flat->nodes)
        node->tree_node = SD_NONE;
    for (int side = 0; side < SD_SIDES; side++)
        sd_summary_free(&f.summary[side]);
    sd_tree_free(&f.operations);
    free(f.operation);
}

void sd_comparison_instances(const struct sd_comparison *comparison, enum sd_side side,
                             uint32_t tree_node, sd_rows *rows)
{
    const struct sd_group *group = &comparison->selection[side].group;
    const struct sd_spans *spans = &group->incident->spans;
    if (tree_node >= comparison->tree.nodes.count)
        return;
    SD_EACH (request, group->requests)
        if (group->node[spans->requests.at[*request].root] ==
            comparison->tree.nodes.at[tree_node].root)
            SD_EACH_SPAN (row, spans, *request)
                if (group->node[row] == tree_node)
                    SD_PUSH(*rows, row);
}

void sd_comparison_free(struct sd_comparison *c)
{
    if (!c)
        return;
    for (int side = 0; side < SD_SIDES; side++) {
        struct sd_selection *selection = &c->selection[side];
        free(selection->filter);
        free(selection->excluded);
        free(selection->focus_duration_ns);
        free(selection->focus_self_ns);
        SD_FREE(selection->group.requests);
        sd_summary_free(&c->summary[side]);
        free(c->label[side]);
        free(c->cache->side[side].filter);
        free(c->cache->side[side].filtered);
        free(c->cache->node[side]);
    }
    if (!c->borrows && c->incident[SD_B] != c->incident[SD_A])
        sd_incident_free(c->incident[SD_B]);
    if (!c->borrows)
        sd_incident_free(c->incident[SD_A]);
    free(c->cache->value);
    free(c->cache);
    free(c->abnormal.slow);
    SD_FREE(c->split_values);
    sd_judgement_free(&c->judgement);
    sd_diff_free(&c->diff);
    sd_tree_free(&c->tree);
    sd_notes_free(&c->warnings);
    sd_naming_free(c->naming);
    free(c);
}
