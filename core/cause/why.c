/* The steps of `why`, in order. */
#include "core/base/order.h"
#include "core/cause/analysis.h"
#include "core/counters/evidence.h"
#include "core/logs/join.h"
#include <math.h>
#include <string.h>

enum { LOG_CLUES = 2 };

const char *const sd_cause_kind_names[] = {
    "unknown", "compute",     "lock",    "cpu_wait", "disk",       "network",  "timer",
    "memory",  "interrupt",   "syscall", "new_call", "more_calls", "deadlock", "errors",
    "load",    "parallelism", "stall",   "mix",      NULL};

struct sd_cause sd_cause_at(const struct sd_analysis *a, uint32_t row, enum sd_cause_kind kind)
{
    uint32_t node = a->group[SD_B].node[row];
    return (struct sd_cause){sd_node_at(a, node)->service,
                             sd_node_at(a, node)->name,
                             node,
                             .places = 1,
                             .low_ns = NAN,
                             .high_ns = NAN,
                             .share = NAN,
                             .kind = kind,
                             .from_ns = sd_side_spans(a, SD_B)->start_ns[row],
                             .to_ns = sd_span_end(sd_side_spans(a, SD_B), row)};
}

const char *sd_cause_place(const struct sd_cause *cause)
{
    const char *place = sd_text(sd_place(cause->service, cause->name));
    return cause->places <= 1 ? place : sd_lasting("%s and %u more", place, cause->places - 1);
}

static bool is_quoted_by_a_cause(const struct sd_why *why, const char *text)
{
    SD_EACH (cause, why->causes)
        SD_EACH (clue, cause->clues)
            if ((clue->kind == SD_CLUE_EVENT || clue->kind == SD_CLUE_MESSAGE) &&
                !strcmp(sd_text(clue->subject), text))
                return true;
    return false;
}

static void cite_logs(struct sd_analysis *a)
{
    SD_SCOPED sd_log_clues clues = {0};
    sd_find_log_clues(a->comparison, &clues);
    for (size_t i = 0; i < SD_MIN(clues.count, LOG_CLUES); i++) {
        SD_SCOPED char *text = sd_log_clue_text(a->comparison, &clues.at[i]);
        if (!is_quoted_by_a_cause(a->why, clues.at[i].text))
            sd_note(&a->why->findings, "%s", text);
    }
}

/* Where the time moved most, when no operation is to blame. */
static void note_largest_rise(struct sd_analysis *a, const char *opening)
{
    const struct sd_operation *largest = NULL;
    double most = 0;
    SD_EACH (operation, a->operations.list) {
        double excess = 0;
        SD_EACH (visit, operation->visits[SD_B])
            excess += visit->excess;
        largest = excess > most ? operation : largest;
        most = fmax(most, excess);
    }
    if (largest)
        sd_note(&a->why->findings, "%s %s (%s)", opening,
                sd_text(sd_place(largest->service, largest->name)),
                sd_duration_delta(most / (double)a->group[SD_B].requests.count).text);
}

static void find_causes(struct sd_analysis *a)
{
    static void (*const steps[])(struct sd_analysis *) = {
        sd_list_suspects, sd_find_errors, sd_find_cut_sequences, sd_find_new_steps,
        sd_rank_causes,   sd_find_mix,    sd_find_backlog,       sd_note_telemetry};
    const struct sd_comparison *c = a->comparison;
    sd_gather_remarks(c, &a->remarks);
    for (size_t i = 0; i < SD_LENGTH(steps) && !c->cancel; i++)
        steps[i](a);
    if (a->subject->sign > 0 && !a->why->causes.count)
        note_largest_rise(a, "no one operation is beyond noise; the largest rise is in");
    if (c->cancel || !(a->why->changed || a->why->causes.count || a->behaves_otherwise))
        return;
    sd_find_attributes(a);
    cite_logs(a);
    sd_cite_counters(c, &a->why->findings);
}

static void free_cause(struct sd_cause *cause)
{
    sd_notes_free(&cause->evidence);
    SD_FREE(cause->details);
    SD_FREE(cause->clues);
    SD_FREE(cause->examples);
}

static void free_analysis(struct sd_analysis *a)
{
    SD_EACH (suspect, a->suspects)
        free_cause(&suspect->cause);
    SD_FREE(a->suspects);
    sd_remarks_free(&a->remarks);
    sd_map_free(&a->service_rows);
    for (int side = 0; side < SD_SIDES; side++)
        SD_FREE(a->group[side].requests);
}

static void explain_by_shifts(struct sd_analysis *a)
{
    const struct sd_comparison *c = a->comparison;
    struct sd_why *why = a->why;
    bool one_group = c->grouping == SD_SLOW_AND_REST;
    if (one_group && c->abnormal.found)
        SD_PUSH_ALL(why->abnormal, c->selection[SD_B].group.requests);
    why->verdict = a->hung ? SD_IS_FAILING : sd_comparison_verdict(c);
    why->changed = why->verdict > SD_IS_UNPROVEN;
    sd_score_services(a);
    if (!a->hung && sd_compare_programs(a))
        return;
    if (one_group)
        sd_note_failed_requests(a);
    /* The slowest tenth are slower in something by their very choice. */
    if (one_group && !c->abnormal.found && !a->hung)
        note_largest_rise(a, "the slowest tenth differ most in");
    else if (a->group[SD_A].requests.count && a->group[SD_B].requests.count)
        find_causes(a);
    sd_settle_accounts(a);
    SD_EACH (cause, why->causes)
        sd_word_cause(cause);
    SD_EACH (cause, why->off_path)
        sd_word_cause(cause);
    sd_write_advice(a);
}

static struct sd_analysis begin_analysis(const struct sd_comparison *c, struct sd_why *why)
{
    struct sd_analysis a = {.comparison = c, .why = why, .judgement = &c->judgement};
    *why = (struct sd_why){0};
    for (int side = 0; side < SD_SIDES; side++) {
        const struct sd_group *group = &c->selection[side].group;
        a.group[side] = (struct sd_group){group->incident, group->node, .cancel = &c->cancel};
        SD_PUSH_ALL(a.group[side].requests, group->requests);
    }
    return a;
}

bool sd_explain(const struct sd_comparison *comparison, const struct sd_why_options *options,
                struct sd_why *why, struct sd_error *err)
{
    struct sd_analysis a = begin_analysis(comparison, why);
    SD_SCOPED_BY(sd_judgement_free) struct sd_judgement without_hung = {0};
    if (options->method == SD_BY_SHIFT)
        sd_find_deadlock(&a);
    if (a.hung) {
        sd_judge((const struct sd_group *[]){&a.group[SD_A], &a.group[SD_B]}, &comparison->tree,
                 &without_hung);
        a.judgement = &without_hung;
    }
    a.operations = a.judgement->operations;
    a.subject = &a.judgement->all;
    if (!comparison->cancel && options->method == SD_BY_SPECTRUM)
        sd_explain_by_spectrum(&a, options);
    else if (!comparison->cancel)
        explain_by_shifts(&a);
    bool ok = !comparison->cancel || sd_fail(err, "cancelled");
    if (ok)
        sd_write_headline(&a);
    SD_SORT_BY(why->services, SD_FALLING(score), SD_BY_TEXT(service));
    free_analysis(&a);
    return ok;
}

size_t sd_deadlocked_requests(const struct sd_comparison *comparison)
{
    struct sd_why why;
    struct sd_analysis a = begin_analysis(comparison, &why);
    sd_find_deadlock(&a);
    free_analysis(&a);
    sd_why_free(&why);
    return a.hung;
}

void sd_why_free(struct sd_why *why)
{
    SD_EACH (cause, why->causes)
        free_cause(cause);
    SD_EACH (cause, why->off_path)
        free_cause(cause);
    SD_FREE(why->causes);
    SD_FREE(why->off_path);
    SD_FREE(why->services);
    SD_FREE(why->attributes);
    SD_FREE(why->abnormal);
    SD_FREE(why->recovered);
    sd_notes_free(&why->findings);
    sd_notes_free(&why->advice);
    *why = (struct sd_why){0};
}
