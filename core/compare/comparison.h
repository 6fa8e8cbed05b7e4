/* Two groups under comparison: what was chosen, and the diff that follows. Commands and screens
 * change the choices, call sd_comparison_update, and draw. */
#pragma once
#include "core/base/buffer.h"
#include "core/compare/abnormal.h"
#include "core/compare/judgement.h"
#include "core/compare/options.h"
#include "core/compare/selection.h"

enum sd_grouping {
    SD_TWO_INPUTS,
    SD_SLOW_AND_REST, /* one input: B is its slow requests */
    SD_SPLIT_BY_TIME,
    SD_SPLIT_BY_VALUE,
    SD_BY_CHOICE, /* one input: each side may take any of its requests */
};

struct sd_comparison {
    /* Choices. */
    enum sd_metric metric;
    enum sd_stat stat;
    uint32_t type;  /* a root of the tree, or SD_NONE for all */
    uint32_t focus; /* the tree node that the ranges measure, or SD_NONE for each root */
    struct sd_selection selection[SD_SIDES];

    /* Results of sd_comparison_update. */
    struct sd_judgement judgement;
    struct sd_diff diff;
    struct sd_summary summary[SD_SIDES];

    /* Set up by sd_comparison_new. */
    struct sd_incident *incident[SD_SIDES]; /* owned; the same twice for one input */
    char *label[SD_SIDES];                  /* "before.json", "slow", "version=2" */
    enum sd_grouping grouping;
    int64_t split_ns;            /* SD_SPLIT_BY_TIME: A began before this, unless swapped */
    sd_str split_key;            /* SD_SPLIT_BY_VALUE */
    SD_VEC(sd_str) split_values; /* A is the first; B is one of the others */
    size_t split_choice;
    struct sd_abnormal abnormal; /* SD_SLOW_AND_REST: how B was picked */
    bool swapped, borrows;
    struct sd_tree tree;
    sd_notes warnings; /* the incidents' and its own */
    struct sd_naming *naming;
    struct sd_comparison_cache *cache; /* see comparison_cache.h */
    atomic_bool cancel;                /* set from another thread to abandon an update */
};

/* Takes the incidents, even on failure, unless it only borrows them. `b` is NULL for one input. The
 * result is up to date. */
struct sd_comparison *sd_comparison_new(struct sd_incident *a, struct sd_incident *b,
                                        const struct sd_compare_options *options,
                                        struct sd_error *err);
/* Brings exclusions and groups up to date, which is quick. Fails on a bad filter. */
bool sd_comparison_select(struct sd_comparison *comparison, struct sd_error *err);
/* That, and then the diff. On failure or cancellation the old diff stays. */
bool sd_comparison_update(struct sd_comparison *comparison, struct sd_error *err);
/* Whether the judgement is of the groups as they were last selected. If so, updating costs less. */
bool sd_comparison_is_judged(const struct sd_comparison *comparison);
/* The judgement's; but requests that were picked for being slow are a change only if they began at
 * some time. */
enum sd_verdict sd_comparison_verdict(const struct sd_comparison *comparison);
/* None of these updates. Ungrouping one input lets both sides choose among all its requests. */
void sd_comparison_ungroup(struct sd_comparison *comparison);
/* For one input that no flag splits, after a change of ranges: a side without any takes what the
 * other leaves, and with none at all B is the slow requests again. */
void sd_comparison_regroup(struct sd_comparison *comparison);
void sd_comparison_swap(struct sd_comparison *comparison);
void sd_comparison_choose_value(struct sd_comparison *comparison, size_t choice);
/* Makes B each later value of a split in turn, updates, and calls `visit`, until that fails; or
 * does so once if nothing splits by value. `visit` may change only the metric and the statistic.
 * Leaves B as it was, without updating. */
typedef bool sd_value_visitor(struct sd_comparison *comparison, void *context,
                              struct sd_error *err);
bool sd_comparison_each_value(struct sd_comparison *comparison, sd_value_visitor *visit,
                              void *context, struct sd_error *err);
/* The same groups with a node for each (service, name), over all request types. */
void sd_comparison_flat(const struct sd_comparison *comparison, struct sd_diff *flat);
/* Appends the calls of a tree node in a side's selected requests, as span rows. */
void sd_comparison_instances(const struct sd_comparison *comparison, enum sd_side side,
                             uint32_t tree_node, sd_rows *rows);
/* Whether a side is a sample, so that updating and the two calls below may wait for a server. */
bool sd_comparison_asks_a_server(const struct sd_comparison *comparison);
/* Fills the empty `bins` with the root's `metric` over a sampled side's whole population. They stay
 * empty for any other side, and under a focus. */
bool sd_comparison_fetch_distribution(struct sd_comparison *comparison, enum sd_side side,
                                      enum sd_metric metric, sd_bins *bins, struct sd_error *err);
/* Where an aggregator has calls of this node and the incident has hardly any, fetches a few more
 * requests and updates. That renumbers spans and requests. */
bool sd_comparison_fetch_examples(struct sd_comparison *comparison, uint32_t tree_node,
                                  struct sd_error *err);
/* The choices that reproduce the comparison as it is now, ticks included. */
struct sd_choices sd_comparison_choices(const struct sd_comparison *comparison);
/* A node's path, "service name;service name", or NULL for SD_NONE; and the first node of the chosen
 * type whose path ends so, or SD_NONE. */
const char *sd_comparison_path(const struct sd_comparison *comparison, uint32_t node);
uint32_t sd_comparison_find_path(const struct sd_comparison *comparison, const char *path);
void sd_comparison_free(struct sd_comparison *comparison);
SD_RELEASED_BY(sd_comparison, sd_comparison_free);
