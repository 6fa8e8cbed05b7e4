/* The attribute lens: the statement, version, instance, peer or tenant in which a change lies. */
#include "core/base/stats.h"
#include "core/cause/analysis.h"
#include "core/compare/breakdown.h"
#include <math.h>
#include <string.h>

/* A value that holds the change, and how well it tells B's slow calls from its others. */
struct lead {
    const struct sd_dimension *dimension;
    const struct sd_share *share;
    struct sd_clue clue;
    double fit; /* the part of the variance of their log times that it accounts for */
};

static double part_of(const struct sd_breakdown *all, const struct sd_share *share, int side)
{
    return (double)share->calls[side] / (double)all->calls[side];
}

static double fit_of(const struct sd_breakdown *all, const struct sd_share *share, double *p)
{
    double count = (double)all->calls[SD_B], with = (double)share->calls[SD_B];
    double apart = share->log_sum / with - (all->log_sum - share->log_sum) / (count - with);
    double fit = apart * apart * with * (count - with) / count /
                 (all->log_squares - all->log_sum * all->log_sum / count);
    *p = apart > 0 && count > 2
             ? sd_student_p(sqrt((count - 2) * fit / fmax(1 - fit, 1e-9)), count - 2)
             : 1;
    return fit;
}

/* Either its calls are slower and the others are not, or they always were slow and are more. */
static bool holds_change(const struct sd_breakdown *all, struct lead *lead)
{
    const struct sd_share *share = lead->share;
    double change = all->mean_ns[SD_B] - all->mean_ns[SD_A], part = part_of(all, share, SD_B),
           mix = 0;
    if (share->calls[SD_B] < 2 || share->calls[SD_B] + 2 > all->calls[SD_B])
        return false;
    SD_EACH (other, lead->dimension->shares)
        mix += other->mix_ns;
    lead->clue =
        (struct sd_clue){SD_CLUE_SLOW_VALUE,
                         lead->dimension->key,
                         share->value,
                         share->mean_ns[SD_A],
                         share->mean_ns[SD_B],
                         .other = (all->mean_ns[SD_B] - part * share->mean_ns[SD_B]) / (1 - part)};
    lead->fit = fit_of(all, share, &lead->clue.p);
    if (lead->clue.p * (double)(all->dimensions.count * lead->dimension->shares.count) >
        SD_FALSE_ALARM_RATE)
        return false;
    if (mix > SD_MOST_OF_IT * change && part > part_of(all, share, SD_A)) {
        lead->clue.kind = SD_CLUE_MORE_OF;
        lead->clue.a = part_of(all, share, SD_A);
        lead->clue.b = part;
        lead->clue.other = share->mean_ns[SD_B];
        return true;
    }
    double others = (change - mix - share->rate_ns) / (1 - part);
    return share->rate_ns > SD_MOST_OF_IT * change &&
           others < (1 - SD_MOST_OF_IT) * share->rate_ns / part;
}

static const struct sd_share *commonest(const struct sd_dimension *dimension, int side)
{
    const struct sd_share *most = dimension->shares.at;
    SD_EACH (share, dimension->shares)
        most = share->calls[side] > most->calls[side] ? share : most;
    return most;
}

/* With one group, B is the slow calls, so a value tells them apart by being in B and not in A. */
static bool marks_slow_calls(const struct sd_breakdown *all, struct lead *lead)
{
    const struct sd_share *share = lead->share = commonest(lead->dimension, SD_B);
    lead->fit = part_of(all, share, SD_B) - part_of(all, share, SD_A);
    lead->clue = (struct sd_clue){SD_CLUE_SLOW_VALUE,
                                  lead->dimension->key,
                                  share->value,
                                  NAN,
                                  share->mean_ns[SD_B],
                                  all->mean_ns[SD_A],
                                  .p = sd_share_p(share->calls[SD_A], all->calls[SD_A],
                                                  share->calls[SD_B], all->calls[SD_B])};
    return share->value && lead->fit > 1 - SD_PART_OF_IT &&
           lead->clue.p * (double)(all->dimensions.count * lead->dimension->shares.count) <=
               SD_FALSE_ALARM_RATE;
}

enum question { WHICH_GREW, WHICH_FAIL, WHICH_ARE_SLOW };

/* Of keys that tell it about equally well, the one that a person would act on. */
static struct lead best_lead(const struct sd_breakdown *all, enum question question)
{
    struct lead best = {0};
    SD_EACH (dimension, all->dimensions) {
        struct lead lead = {dimension, .share = dimension->shares.at};
        bool follows = dimension->meaning == SD_KEY_OUTCOME ||
                       (question == WHICH_FAIL && (sd_is_size_key(dimension->key) ||
                                                   strstr(sd_text(dimension->key), "response")));
        if (!follows &&
            (question == WHICH_ARE_SLOW ? marks_slow_calls(all, &lead)
                                        : lead.share->value && holds_change(all, &lead)) &&
            SD_MOST_OF_IT * lead.fit > best.fit)
            best = lead;
    }
    return best;
}

/* A call that is new has none in A, so the version is that of its service's other spans. */
static sd_str earlier_version(const struct sd_analysis *a, sd_str service, sd_str key, sd_str later)
{
    const struct sd_spans *spans = sd_side_spans(a, SD_A);
    sd_str earlier = 0;
    SD_EACH (resource, spans->resources)
        for (uint32_t i = 0; resource->service == service && i < resource->attribute_count; i++) {
            struct sd_attribute pair = spans->resource_attributes.at[resource->first_attribute + i];
            if (pair.key == key && pair.value == later)
                return 0;
            earlier = pair.key == key ? pair.value : earlier;
        }
    return earlier;
}

static void add_version(const struct sd_analysis *a, const struct sd_breakdown *all,
                        struct sd_cause *cause)
{
    SD_EACH (dimension, all->dimensions) {
        const struct sd_share *now = commonest(dimension, SD_B),
                              *before = commonest(dimension, SD_A);
        if (dimension->meaning != SD_KEY_VERSION || !now->value ||
            part_of(all, now, SD_B) < SD_MOST_OF_IT)
            continue;
        sd_str earlier = !all->calls[SD_A]
                             ? earlier_version(a, cause->service, dimension->key, now->value)
                         : part_of(all, now, SD_A) <= 1 - SD_MOST_OF_IT ? before->value
                                                                        : 0;
        if (!earlier)
            continue;
        SD_PUSH(cause->clues,
                (struct sd_clue){SD_CLUE_VERSION, dimension->key, now->value, .earlier = earlier});
        SD_PUSH(cause->details, (struct sd_detail){dimension->key,
                                                   now->value,
                                                   {all->mean_ns[SD_A], now->mean_ns[SD_B]}});
        return;
    }
}

/* What the calls are, where all are alike: their statement, or else their server. */
static void add_subject(const struct sd_analysis *a, const struct sd_breakdown *all,
                        struct sd_cause *cause)
{
    const struct sd_spans *spans = sd_side_spans(a, SD_B);
    uint32_t row = cause->examples.at[0];
    struct sd_attribute statement = sd_span_statement(spans, row);
    sd_str peer =
        row + 1 == spans->subtree_end[row] && !statement.key ? sd_span_peer(spans, row) : 0;
    SD_EACH (dimension, all->dimensions) {
        const struct sd_share *share = commonest(dimension, SD_B);
        bool is_it = statement.key ? dimension->key == statement.key
                                   : peer && dimension->meaning == SD_KEY_PEER;
        if (!is_it || !share->value || part_of(all, share, SD_B) < SD_MOST_OF_IT)
            continue;
        SD_PUSH(cause->details, (struct sd_detail){dimension->key,
                                                   share->value,
                                                   {share->mean_ns[SD_A], share->mean_ns[SD_B]}});
        SD_PUSH(cause->clues, (struct sd_clue){statement.key ? SD_CLUE_STATEMENT : SD_CLUE_PEER,
                                               .subject = statement.key ? share->value : peer});
        return;
    }
}

/* The instance, version, peer or tenant that has the failures; returns the meaning of its key. */
static enum sd_key_meaning add_failing_value(const struct sd_analysis *a,
                                             const sd_rows calls[SD_SIDES], struct sd_cause *cause)
{
    SD_SCOPED_BY(sd_breakdown_free) struct sd_breakdown all = {0};
    sd_break_failures_down((const struct sd_group *[]){&a->group[SD_A], &a->group[SD_B]}, calls,
                           &all);
    struct lead lead =
        all.mean_ns[SD_B] > all.mean_ns[SD_A] ? best_lead(&all, WHICH_FAIL) : (struct lead){0};
    if (!lead.share)
        return SD_KEY_OTHER;
    double with = lead.share->mean_ns[SD_B], part = part_of(&all, lead.share, SD_B);
    SD_PUSH(cause->clues, (struct sd_clue){SD_CLUE_FAILING_VALUE, lead.dimension->key,
                                           lead.share->value, .b = with / SD_FAILURE_NS,
                                           .other = fmax(all.mean_ns[SD_B] - part * with - 1, 0) /
                                                    (1 - part) / SD_FAILURE_NS,
                                           .p = lead.clue.p});
    SD_PUSH(cause->details, (struct sd_detail){lead.dimension->key, lead.share->value, {NAN, NAN}});
    return lead.dimension->meaning;
}

void sd_look_at_attributes(const struct sd_analysis *a, struct sd_suspect *s,
                           const sd_rows calls[SD_SIDES])
{
    SD_SCOPED_BY(sd_breakdown_free) struct sd_breakdown all = {0};
    bool of_own_time = sd_suspect_operation(a, s);
    sd_break_down((const struct sd_group *[]){&a->group[SD_A], &a->group[SD_B]}, calls,
                  of_own_time ? SD_SELF : SD_DURATION, &all);
    struct lead lead =
        of_own_time && all.mean_ns[SD_B] > all.mean_ns[SD_A]
            ? best_lead(&all, a->comparison->diff.picked_slow ? WHICH_ARE_SLOW : WHICH_GREW)
            : (struct lead){0};
    enum sd_key_meaning told = lead.share ? lead.dimension->meaning
                               : s->cause.kind == SD_CAUSE_ERRORS
                                   ? add_failing_value(a, calls, &s->cause)
                                   : SD_KEY_OTHER;
    if (lead.share) {
        SD_PUSH(s->cause.clues, lead.clue);
        SD_PUSH(s->cause.details,
                (struct sd_detail){lead.dimension->key,
                                   lead.share->value,
                                   {lead.share->mean_ns[SD_A], lead.share->mean_ns[SD_B]}});
    }
    if (told != SD_KEY_STATEMENT)
        add_subject(a, &all, &s->cause);
    if (told != SD_KEY_VERSION)
        add_version(a, &all, &s->cause);
}
