/* The verdict in a sentence, and a second one on what else did or did not change. */
#include "core/base/stats.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/cause/analysis.h"
#include "core/compare/tenants.h"
#include <math.h>

/* What the headline is about. The means are plain ones, as `diff` shows them. */
struct subject {
    const struct sd_type_verdict *type;
    const char *name;
    bool plural;
    double mean_ns[SD_SIDES];
    uint64_t requests[SD_SIDES];
};

static struct subject subject_of(const struct sd_analysis *a)
{
    const struct sd_diff *diff = &a->comparison->diff;
    uint32_t row = sd_diff_find(diff, a->subject->node);
    struct subject s = {a->subject, row == SD_NONE ? "Requests" : sd_text(diff->nodes.at[row].name),
                        .plural = row == SD_NONE};
    for (int side = 0; side < SD_SIDES; side++) {
        const struct sd_node_side *own = row == SD_NONE ? NULL : &diff->nodes.at[row].side[side];
        s.mean_ns[side] = own ? own->mean[SD_DURATION] : diff->group[side].mean_ns;
        s.requests[side] = own ? own->present : diff->group[side].requests;
    }
    return s;
}

static double quantile_of(const struct sd_analysis *a, int side, double q)
{
    const struct sd_spans *spans = sd_side_spans(a, side);
    SD_SCOPED sd_numbers times = {0};
    SD_EACH (request, a->group[side].requests) {
        uint32_t root = spans->requests.at[*request].root;
        if (a->subject->node == SD_NONE || a->group[side].node[root] == a->subject->node)
            SD_PUSH(times, (double)spans->duration_ns[root]);
    }
    sd_sort_numbers(times.at, times.count);
    return sd_quantile(times.at, times.count, q);
}

/* "; p99 20 → 500 ms", if the tail grew far more than the mean. */
static const char *tail_of(const struct sd_analysis *a, const struct subject *s)
{
    uint64_t fewest = SD_MIN(s->requests[SD_A], s->requests[SD_B]);
    if (s->type->sign <= 0 || fewest < 40 || a->comparison->incident[SD_B]->is_sample)
        return "";
    double q = fewest >= 200 ? 0.99 : 0.95;
    double before = quantile_of(a, SD_A, q), after = quantile_of(a, SD_B, q);
    return after / before - 1 > 2 * (s->mean_ns[SD_B] / s->mean_ns[SD_A] - 1)
               ? sd_lasting("; p%.0f %s", 100 * q, sd_duration_pair(before, after).text)
               : "";
}

static const char *figures_of(const struct sd_analysis *a, const struct subject *s)
{
    return sd_lasting("%s, %s request%s against %s%s",
                      sd_duration_pair(s->mean_ns[SD_A], s->mean_ns[SD_B]).text,
                      sd_count(s->requests[SD_A]).text, sd_plural(s->requests[SD_A]),
                      sd_count(s->requests[SD_B]).text, tail_of(a, s));
}

static const char *one_group_headline(const struct sd_analysis *a, const struct subject *s)
{
    const struct sd_abnormal *abnormal = &a->comparison->abnormal;
    size_t slow = a->group[SD_B].requests.count, all = slow + a->group[SD_A].requests.count;
    const char *failed = !a->failed ? ""
                                    : sd_lasting(" %s of the %s failed.", sd_count(a->failed).text,
                                                 sd_count(all).text);
    if (!abnormal->found)
        return sd_lasting("None of the %s requests stands out%s.%s", sd_count(all).text,
                          a->failed ? " in time" : "", failed);
    struct sd_label when = {""};
    if (abnormal->by_change && abnormal->recovery_ns == INT64_MAX)
        when = sd_label_of(" from %s on", sd_clock(abnormal->change_ns, 0).text);
    else if (abnormal->by_change || abnormal->hiccup)
        when = sd_label_of(" from %s to %s", sd_clock(abnormal->change_ns, 0).text,
                           sd_clock(abnormal->recovery_ns, 0).text);
    return sd_lasting("%s of %s requests %s abnormal%s (%s%s%s).%s%s", sd_count(slow).text,
                      sd_count(all).text, slow == 1 ? "is" : "are", when.text,
                      s->plural ? "" : s->name, s->plural ? "" : " ",
                      sd_duration_pair(s->type->mean_ns[SD_A], s->type->mean_ns[SD_B]).text,
                      abnormal->by_change ? ""
                      : abnormal->hiccup  ? " That was one hiccup, and it passed."
                                          : " They did not begin at any one time.",
                      failed);
}

static const char *failures_of(const struct sd_type_verdict *type, int side)
{
    return sd_lasting("%s of %s", sd_count(type->failed[side]).text,
                      sd_count(type->requests[side]).text);
}

static double added_failures(const struct sd_type_verdict *type)
{
    return (double)type->failed[SD_B] -
           (double)type->failed[SD_A] * (double)type->requests[SD_B] / (double)type->requests[SD_A];
}

/* The type with most added failures, of those that fail more; or all, if it has few of them. */
static const struct sd_type_verdict *worst_failing(const struct sd_judgement *judgement)
{
    const struct sd_type_verdict *worst = NULL;
    SD_EACH (type, judgement->types)
        if (type->verdict == SD_IS_FAILING &&
            (!worst || added_failures(type) > added_failures(worst)))
            worst = type;
    const struct sd_type_verdict *all = &judgement->all;
    if (!worst || all->verdict != SD_IS_FAILING)
        return worst ? worst : all;
    return added_failures(worst) < SD_PART_THAT_EXPLAINS * added_failures(all) ? all : worst;
}

static const char *failing_headline(const struct sd_analysis *a)
{
    const struct sd_type_verdict *type = worst_failing(a->judgement);
    bool all = type->node == SD_NONE;
    return sd_lasting(
        "%s fail%s in %s of cases (%s, against %s in A)%s.",
        all ? "Requests" : sd_text(sd_node_at(a, type->node)->name), all ? "" : "s",
        sd_percent((double)type->failed[SD_B] / (double)type->requests[SD_B]).text,
        failures_of(type, SD_B), failures_of(type, SD_A),
        type->sign > 0 ? sd_lasting(", and %s slower (%s)", all ? "are" : "is",
                                    sd_duration_pair(type->mean_ns[SD_A], type->mean_ns[SD_B]).text)
                       : "");
}

static const char *largest_gain(const struct sd_analysis *a)
{
    const struct sd_change *gain = NULL;
    SD_EACH (change, a->judgement->changes)
        if (change->proven && change->matters && change->overall_ns < (gain ? gain->overall_ns : 0))
            gain = change;
    if (!gain)
        return "";
    const struct sd_tree_node *node = sd_node_at(a, gain->node);
    return sd_lasting(" The largest gain is %s %s.",
                      gain->kind == SD_CALL_COUNT ? "from fewer calls to" : "in",
                      sd_text(sd_place(node->service, node->name)));
}

static const char *changed_headline(const struct sd_analysis *a, const struct subject *s)
{
    double plain = s->mean_ns[SD_B] - s->mean_ns[SD_A], alike = a->why->delta_ns;
    bool mix_matters = fabs(plain - alike) > SD_PART_OF_IT * fabs(alike);
    if (!s->type->sign)
        return sd_lasting("%s %s (%s), but a part grew.", s->name,
                          s->type->verdict == SD_IS_SAME
                              ? (s->plural ? "take about as long" : "takes about as long")
                          : s->plural ? "are not proven slower as a whole"
                                      : "is not proven slower as a whole",
                          figures_of(a, s));
    return sd_lasting("%s %s %s %s%s (%s%s)%s.%s", s->name, s->plural ? "are" : "is",
                      sd_duration(fabs(mix_matters ? alike : plain)).text,
                      s->type->sign > 0 ? "slower" : "faster",
                      mix_matters ? " for the same mix" : "", mix_matters ? "in all " : "",
                      figures_of(a, s),
                      s->type->sign < 0 && a->behaves_otherwise ? ", but calls go wrong" : "",
                      s->type->sign < 0 ? largest_gain(a) : "");
}

/* Roughly how many requests a side would prove the shift that is seen, or rule out one that
 * matters; 0 if the two runs are too unlike for any number to. */
static double requests_needed(const struct sd_analysis *a, const struct subject *s)
{
    const double proof = 3.5, ruling_out = 2; /* standard errors */
    double fewest = (double)SD_MIN(s->requests[SD_A], s->requests[SD_B]);
    double shift = fabs(s->type->shift.value), drift = a->judgement->latency_drift;
    double error = fmax(shift / proof, (log1p(SD_SAME_WITHIN) - shift) / ruling_out);
    if (isnan(s->type->shift.error))
        return SD_FEW_REQUESTS;
    if (error <= drift)
        return 0;
    double factor =
        (pow(s->type->shift.error, 2) - drift * drift) / (error * error - drift * drift);
    double needed = fmax(fewest * fmax(factor, 2), SD_FEW_REQUESTS);
    double step = pow(10, floor(log10(needed)));
    return ceil(needed / step) * step;
}

static const char *doubt_of(const struct sd_analysis *a, const struct subject *s, bool moved)
{
    double needed = requests_needed(a, s), rise = log(s->mean_ns[SD_B] / s->mean_ns[SD_A]);
    return sd_lasting(
        "%s; %s",
        sd_type_has_few(s->type)      ? "Those are too few"
        : isnan(s->type->shift.error) ? "Too few of them were fetched"
        : moved && fabs(s->type->shift.value) < fabs(rise) / 2
            ? "It rests on a few slow requests"
            : sd_lasting("The noise could hide a change of %s",
                         sd_percent(expm1(sd_estimate_reach(s->type->shift))).text),
        needed > 0 ? sd_lasting("about %s requests a side would settle it",
                                sd_count((uint64_t)needed).text)
                   : "more requests would not help, since the runs differ a little in everything");
}

static const char *unproven_headline(const struct sd_analysis *a, const struct subject *s)
{
    double shared = sd_shared_traffic(a->judgement, SD_B);
    double rise = log(s->type->mean_ns[SD_B] / s->type->mean_ns[SD_A]);
    bool moved = fabs(rise) > log1p(a->why->causes.count ? SD_SAME_WITHIN : 1 - SD_MOST_OF_IT);
    if (shared < 0.5)
        return sd_lasting("Unproven: %s of B's requests are of types that A lacks (%s).",
                          sd_percent(1 - shared).text, figures_of(a, s));
    if (moved)
        return sd_lasting("%s may be %s, but that is unproven (%s). %s.", s->name,
                          rise > 0 ? "slower" : "faster", figures_of(a, s), doubt_of(a, s, moved));
    return sd_lasting("No change is proven (%s). %s.", figures_of(a, s), doubt_of(a, s, moved));
}

static const char *mix_headline(const struct sd_analysis *a, const struct sd_cause *mix)
{
    const struct sd_group_figures *group = a->comparison->diff.group;
    const struct sd_clue *clue = mix->clues.at;
    if (clue->object == sd_outcome_key())
        return sd_lasting("The mean rose (%s) because more requests succeed (%s → %s), and failing "
                          "was quicker. Nothing is proven slower.",
                          sd_duration_pair(group[SD_A].mean_ns, group[SD_B].mean_ns).text,
                          sd_percent(clue->a).text, sd_percent(clue->b).text);
    return sd_lasting("The mean %s (%s) because %s%s%s went from %s to %s of the traffic. Nothing "
                      "is proven slower.",
                      mix->delta_ns > 0 ? "rose" : "fell",
                      sd_duration_pair(group[SD_A].mean_ns, group[SD_B].mean_ns).text,
                      sd_text(clue->object), clue->object ? "=" : "", sd_text(clue->subject),
                      sd_percent(clue->a).text, sd_percent(clue->b).text);
}

static const char *headline_of(const struct sd_analysis *a)
{
    const struct sd_why *why = a->why;
    size_t in_a = a->group[SD_A].requests.count, in_b = a->group[SD_B].requests.count;
    if (a->hung)
        return sd_lasting(
            "%s of %s requests never end%s.", sd_count(a->hung).text,
            sd_count(a->hung + in_b + (a->comparison->diff.picked_slow ? in_a : 0)).text,
            a->hung == 1 ? "s" : "");
    if (!in_a || !in_b)
        return in_a + in_b == 0 ? "There are no requests."
               : a->comparison->diff.one_sided
                   ? "There are too few requests to set slow ones apart."
               : in_a ? "B has no requests."
                      : "A has no requests.";
    struct subject s = subject_of(a);
    if (a->comparison->grouping == SD_SLOW_AND_REST)
        return one_group_headline(a, &s);
    if (why->verdict == SD_IS_FAILING)
        return failing_headline(a);
    if (why->changed)
        return changed_headline(a, &s);
    if (why->causes.count && why->causes.at->kind == SD_CAUSE_MIX)
        return mix_headline(a, why->causes.at);
    if (a->backlog && !why->causes.count)
        return sd_lasting("%s %s not proven slower, but %s.", s.name, s.plural ? "are" : "is",
                          a->backlog);
    if (why->verdict == SD_IS_UNPROVEN && (!a->behaves_otherwise || why->causes.count))
        return unproven_headline(a, &s);
    if (a->behaves_otherwise)
        return sd_lasting("%s %s not proven slower (%s), but calls go wrong.", s.name,
                          s.plural ? "are" : "is", figures_of(a, &s));
    return sd_lasting("Nothing changed beyond noise (%s).", figures_of(a, &s));
}

static void describe_other_types(const struct sd_analysis *a, sd_buffer *text)
{
    const struct sd_type_verdict *worst = NULL, *own = a->why->verdict == SD_IS_FAILING
                                                           ? worst_failing(a->judgement)
                                                           : a->subject;
    size_t others = 0, slower = 0;
    SD_EACH (type, a->judgement->types) {
        if (type == own || !sd_type_is_shared(type))
            continue;
        others++;
        slower += type->sign > 0;
        if (type->sign > 0 &&
            (!worst || type->proven_ns * type->share[SD_B] > worst->proven_ns * worst->share[SD_B]))
            worst = type;
    }
    if (worst)
        sd_append_format(text, "%s %s (%s)%s. ", own->node == SD_NONE ? "Slower:" : "Slower too:",
                         sd_text(sd_node_at(a, worst->node)->name),
                         sd_duration_pair(worst->mean_ns[SD_A], worst->mean_ns[SD_B]).text,
                         slower > 1 ? sd_lasting(" and %zu more of %zu types", slower - 1, others)
                                    : "");
    else if (others && own->node != SD_NONE)
        sd_append_text(text, "No other request type is slower. ");
}

static const char *context_of(const struct sd_analysis *a)
{
    const struct sd_group_figures *group = a->comparison->diff.group;
    SD_SCOPED sd_buffer text = {0};
    if (!a->why->changed || a->hung || a->comparison->grouping == SD_SLOW_AND_REST)
        return NULL;
    describe_other_types(a, &text);
    if (!isnan(group[SD_A].rate + group[SD_B].rate) && !a->comparison->diff.picked_slow)
        sd_append_format(&text, "Load: %s → %s requests a second. ",
                         sd_number(group[SD_A].rate).text, sd_number(group[SD_B].rate).text);
    if (a->why->verdict != SD_IS_FAILING && group[SD_A].errors + group[SD_B].errors)
        sd_append_format(
            &text, "Failed: %s → %s. ",
            sd_percent((double)group[SD_A].errors / (double)group[SD_A].requests).text,
            sd_percent((double)group[SD_B].errors / (double)group[SD_B].requests).text);
    return text.count ? sd_text(sd_intern(text.at, text.count - 1)) : NULL;
}

void sd_write_headline(struct sd_analysis *a)
{
    struct sd_why *why = a->why;
    if (!why->headline) {
        why->headline = headline_of(a);
        why->context = context_of(a);
    }
    if (why->causes.count)
        why->brief = sd_lasting("%s: %s", sd_cause_place(why->causes.at), why->causes.at->summary);
}
