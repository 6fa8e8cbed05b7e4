#include "core/compare/tenants.h"
#include "core/base/stats.h"
#include "core/compare/filter.h"
#include "core/trace/conventions.h"
#include <math.h>
#include <string.h>

enum { REQUESTS_SEARCHED = 64, MOST_KEYS = 4 };

sd_str sd_outcome_key(void)
{
    return sd_intern_text("outcome");
}

sd_str sd_stratum_value(const struct sd_spans *spans, uint32_t request, sd_str key)
{
    return key == sd_outcome_key()
               ? sd_intern_text(sd_request_failed(spans, request) ? "failure" : "success")
               : sd_request_attribute(spans, request, key);
}

/* GraphQL has one route for all that is asked. */
static bool tells_who_or_what(sd_str key)
{
    return sd_meaning_of_key(key) == SD_KEY_TENANT ||
           !strcmp(sd_text(key), "graphql.operation.name");
}

static void find_keys(const struct sd_group *group, sd_rows *keys)
{
    const struct sd_spans *spans = &group->incident->spans;
    SD_SCOPED_BY(sd_map_free) struct sd_map seen = {0};
    size_t step = group->requests.count / REQUESTS_SEARCHED + 1;
    for (size_t i = 0; i < group->requests.count; i += step)
        SD_EACH_SPAN (row, spans, group->requests.at[i])
            for (uint32_t k = 0; k < spans->attribute_count[row]; k++) {
                sd_str key = spans->attributes.at[spans->first_attribute[row] + k].key;
                if (sd_map_is_new(&seen, key, 0) && keys->count < MOST_KEYS &&
                    tells_who_or_what(key))
                    SD_PUSH(*keys, key);
            }
}

/* The requests of one type and tenant, or of a whole type. */
struct stratum {
    double weight[SD_SIDES];
    uint64_t requests[SD_SIDES];
    uint32_t type; /* the row of its whole type */
};

struct strata {
    SD_VEC(struct stratum) list;
    struct sd_map rows;
};

static uint32_t stratum_of(struct strata *s, uint32_t type, uint64_t value)
{
    return SD_ROW_OF(s->list, &s->rows, type, value, (struct stratum){.type = SD_NONE});
}

static void count_strata(const struct sd_group *const group[SD_SIDES], sd_str key, struct strata *s,
                         uint32_t *stratum_in_a)
{
    for (int side = 0; side < SD_SIDES; side++) {
        const struct sd_spans *spans = &group[side]->incident->spans;
        SD_EACH (request, group[side]->requests) {
            uint32_t type = group[side]->node[spans->requests.at[*request].root];
            uint32_t whole = stratum_of(s, type, UINT64_MAX);
            uint32_t rows[] = {whole, stratum_of(s, type, sd_stratum_value(spans, *request, key))};
            s->list.at[rows[1]].type = whole;
            for (int i = 0; i < 2; i++) {
                s->list.at[rows[i]].weight[side] += sd_request_weight(group[side], *request);
                s->list.at[rows[i]].requests[side]++;
            }
            if (side == SD_A)
                stratum_in_a[*request] = rows[1];
        }
    }
}

/* Whether some tenant's share surely moved, and A knows nearly all of those that ask in B. */
static bool mix_moved(const struct strata *s, size_t requests_in_b)
{
    double least_p = 1, known = 0;
    SD_EACH (part, s->list) {
        if (part->type == SD_NONE)
            continue;
        const uint64_t *of = s->list.at[part->type].requests;
        known += part->requests[SD_A] ? (double)part->requests[SD_B] : 0;
        least_p = fmin(least_p,
                       sd_share_p(part->requests[SD_A], of[SD_A], part->requests[SD_B], of[SD_B]));
    }
    return least_p * (double)s->list.count <= SD_FALSE_ALARM_RATE &&
           known >= SD_MOST_OF_IT * (double)requests_in_b;
}

float *sd_weigh_by(const struct sd_group *const group[SD_SIDES], sd_str key)
{
    size_t count = group[SD_A]->incident->spans.requests.count;
    SD_SCOPED uint32_t *stratum = sd_resize(NULL, count, sizeof *stratum);
    struct strata s = {0};
    float *factor = NULL;
    count_strata(group, key, &s, stratum);
    if (mix_moved(&s, group[SD_B]->requests.count)) {
        factor = sd_resize(NULL, count, sizeof *factor);
        SD_EACH (request, group[SD_A]->requests) {
            const struct stratum *own = &s.list.at[stratum[*request]],
                                 *type = &s.list.at[own->type];
            double share = type->weight[SD_B] > 0 ? own->weight[SD_B] / type->weight[SD_B] : 0;
            /* Never 0, so that every call path of A is still there. */
            factor[*request] = (float)fmax(share * type->weight[SD_A] / own->weight[SD_A], 1e-3);
        }
    }
    SD_FREE(s.list);
    sd_map_free(&s.rows);
    return factor;
}

float *sd_weigh_by_tenant(const struct sd_group *const group[SD_SIDES], sd_str *key)
{
    SD_SCOPED sd_rows keys = {0};
    float *factor = NULL;
    find_keys(group[SD_B], &keys);
    for (size_t i = 0; i < keys.count && !factor; i++)
        factor = sd_weigh_by(group, *key = keys.at[i]);
    return factor;
}
