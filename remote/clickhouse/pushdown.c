#include "remote/clickhouse/pushdown.h"
#include "io/system/progress.h"
#include "remote/clickhouse/fetch.h"
#include "remote/clickhouse/summarise.h"
#include <string.h>

#define ANSWERS_KEPT 8

struct answer {
    uint64_t question; /* a hash of its query; 0 for none */
    struct sd_totals totals;
};

struct pushdown {
    struct sd_aggregator aggregator; /* first, so that each leads to the other */
    struct sd_table_survey survey;
    struct sd_merge merge; /* its depth and passes are those found to work */
    sd_buffer step;
    struct sd_population population;
    size_t random_examples; /* the incident's first traces; later ones were asked for */
    struct answer answers[ANSWERS_KEPT]; /* the last used first */
};

static unsigned depth_of(const struct sd_tree *tree)
{
    SD_SCOPED unsigned *depths = SD_NEW(unsigned, tree->nodes.count);
    unsigned deepest = 1;
    for (size_t node = 0; node < tree->nodes.count; node++) {
        uint32_t parent = tree->nodes.at[node].parent;
        depths[node] = parent == SD_NONE ? 1 : depths[parent] + 1;
        deepest = SD_MAX(deepest, depths[node]);
    }
    return SD_MIN(deepest, SD_DEEPEST_MERGE);
}

/* Each question lies between this and `finish`, whatever this returns. */
static bool begin(struct pushdown *p, struct sd_comparison *c, enum sd_side side,
                  struct sd_error *err)
{
    p->survey.database->cancel = &c->cancel;
    if (!p->random_examples)
        p->random_examples = c->incident[side]->spans.trace_ids.count;
    p->step.count = 0;
    bool ok = sd_sql_step(&p->survey, c->naming, &p->step, err);
    p->merge.step = sd_buffer_text(&p->step);
    p->merge.tree = &c->tree;
    p->merge.depth = SD_MAX(p->merge.depth, depth_of(&c->tree));
    return ok;
}

static bool finish(struct pushdown *p, bool ok, struct sd_error *err)
{
    const struct sd_trace_server *server = p->survey.database->server;
    SD_FREE(p->population.limits);
    p->survey.database->cancel = NULL;
    if (!ok)
        sd_server_hide_secrets(server, err);
    return ok || sd_fail_in(err, server->name);
}

static uint64_t question_of(struct sd_merge merge)
{
    merge.depth = merge.passes = 1;
    SD_SCOPED char *sql = sd_sql_merge(&merge);
    return sd_hash(sql, strlen(sql)) | 1;
}

/* The totals of p->population, valid until the next question. */
static const struct sd_totals *ask(struct pushdown *p, enum sd_metric metric, struct sd_error *err)
{
    p->merge.metric = metric;
    uint64_t question = question_of(p->merge);
    size_t place = 0;
    while (place < ANSWERS_KEPT - 1 && p->answers[place].question != question)
        place++;
    struct answer answer = p->answers[place];
    if (answer.question != question) {
        sd_totals_free(&answer.totals);
        answer.question = sd_totals_ask(&answer.totals, &p->merge, err) ? question : 0;
    }
    memmove(p->answers + 1, p->answers, place * sizeof answer);
    p->answers[0] = answer;
    return answer.question ? &p->answers[0].totals : NULL;
}

static bool summarise_examples(struct sd_comparison *c, enum sd_side side,
                               struct sd_summary *summary, struct sd_error *err)
{
    sd_note(&c->warnings, "critical time cannot be pushed down: by that metric, every figure is of "
                          "the examples alone");
    return sd_summarise(&c->selection[side].group, &c->tree, SD_CRITICAL, &c->cancel, summary) ||
           sd_fail(err, "cancelled");
}

static bool summarise(struct sd_aggregator *self, struct sd_comparison *c, enum sd_side side,
                      struct sd_summary *summary, struct sd_error *err)
{
    if (c->metric == SD_CRITICAL)
        return summarise_examples(c, side, summary, err);
    struct pushdown *p = (struct pushdown *)self;
    const struct sd_totals *totals =
        begin(p, c, side, err) && sd_selected_population(c, side, &p->population, err)
            ? ask(p, c->metric, err)
            : NULL;
    if (totals) {
        sd_summarise_totals(totals, &p->survey, c, summary);
        sd_estimate_critical(&c->selection[side].group, p->random_examples, &c->tree, summary);
    }
    return finish(p, totals, err);
}

static bool distribution(struct sd_aggregator *self, struct sd_comparison *c, enum sd_side side,
                         enum sd_metric metric, sd_bins *bins, struct sd_error *err)
{
    struct pushdown *p = (struct pushdown *)self;
    bool ok = begin(p, c, side, err);
    sd_group_population(c, side, &p->population);
    /* Any answer has both histograms, so ask what the summary asks. */
    const struct sd_totals *totals =
        ok ? ask(p, c->metric == SD_SELF ? SD_SELF : SD_DURATION, err) : NULL;
    const struct sd_node_totals *roots =
        totals ? sd_totals_find(totals, metric == SD_SELF ? SD_ALL_ROOT_SELF : SD_ALL_ROOT_DURATION)
               : NULL;
    if (roots)
        SD_PUSH_ALL(*bins, roots->bins);
    return finish(p, totals, err);
}

/* Looks at no larger a share of the traces than should hold enough. */
static bool find_examples(struct sd_merge merge, uint32_t node, uint64_t present, size_t count,
                          sd_texts *ids, struct sd_error *err)
{
    merge.passes = (unsigned)SD_CLAMP(present / (2 * count), merge.passes, UINT16_MAX);
    bool ok = true;
    for (merge.pass = 0; ok && merge.pass < merge.passes && ids->count < SD_MIN(count, present);
         merge.pass++) {
        SD_SCOPED char *sql = sd_sql_examples(&merge, node, count - ids->count);
        ok = sd_take_column(sd_clickhouse_rows(merge.survey->database, err, "%s", sql), "trace",
                            ids);
    }
    return ok;
}

static bool examples(struct sd_aggregator *self, struct sd_comparison *c, enum sd_side side,
                     uint32_t node, size_t count, struct sd_spans *spans, struct sd_error *err)
{
    struct pushdown *p = (struct pushdown *)self;
    struct sd_clickhouse *database = p->survey.database;
    struct sd_window window = sd_search_extent(&database->server->search);
    SD_SCOPED sd_texts ids = {0};
    bool ok =
        begin(p, c, side, err) && sd_selected_population(c, side, &p->population, err) &&
        find_examples(p->merge, node, c->summary[side].nodes.at[node].present, count, &ids, err) &&
        (!ids.count || sd_clickhouse_spans(database, ids.at, ids.count, &window, spans, err));
    return finish(p, ok, err);
}

static void release(void *object)
{
    struct pushdown *p = object;
    for (size_t i = 0; i < ANSWERS_KEPT; i++)
        sd_totals_free(&p->answers[i].totals);
    SD_FREE(p->survey.classes);
    SD_FREE(p->step);
    SD_FREE(p->aggregator.names);
    free(p);
}

static bool check_flags(const struct sd_trace_server *server, struct sd_error *err)
{
    static const char *const local[] = {"root", "fix-skew", "type-rule", "trace"};
    const sd_settings *settings = &server->settings;
    const char *types = sd_setting(settings, "types");
    for (size_t i = 0; i < SD_LENGTH(local); i++)
        if (sd_setting(settings, local[i]))
            return sd_fail(err, "--%s cannot be pushed down: leave out one of the two", local[i]);
    if (types && strcmp(types, "root") != 0)
        return sd_fail(err, "--types %s cannot be pushed down: leave out one of the two", types);
    if (sd_setting(settings, "split"))
        return sd_fail(err, "--split cannot be pushed down: give the URL twice, each time with "
                            "its own ?attribute=KEY=VALUE");
    return true;
}

static bool check_alone(struct sd_load *load, struct sd_error *err)
{
    const struct sd_incident *incident = load->incident;
    return incident->files_read == 1 ||
           sd_fail(err, "--pushdown takes one table for a group, and no other input beside it");
}

bool sd_pushdown_attach(struct sd_clickhouse *database, struct sd_error *err)
{
    struct sd_trace_server *server = database->server;
    struct sd_incident *incident = server->load->incident;
    if (incident->aggregator)
        return sd_fail(err, "--pushdown takes one table for a group");
    if (!check_flags(server, err))
        return false;
    struct pushdown *p = SD_NEW(struct pushdown, 1);
    p->aggregator = (struct sd_aggregator){
        .summarise = summarise, .distribution = distribution, .examples = examples};
    p->merge = (struct sd_merge){.survey = &p->survey, .population = &p->population, .passes = 1};
    sd_incident_own(incident, p, release);
    sd_load_finally(server->load, check_alone);

    sd_progress_begin("Surveying ClickHouse", 0, "queries");
    if (!sd_survey_take(&p->survey, database, err))
        return false;
    SD_EACH (class, p->survey.classes) {
        SD_PUSH(p->aggregator.names, class->least);
        SD_PUSH(p->aggregator.names, class->greatest);
    }
    incident->aggregator = &p->aggregator;
    incident->is_sample = true;
    return true;
}
