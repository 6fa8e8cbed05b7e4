#include "core/compare/population.h"
#include "core/compare/comparison_cache.h"

static struct sd_range overlap(struct sd_range a, struct sd_range b)
{
    return (struct sd_range){SD_MAX(a.low, b.low), SD_MIN(a.high, b.high)};
}

static struct sd_ranges during(struct sd_range time)
{
    return (struct sd_ranges){time, SD_ANY_RANGE, SD_ANY_RANGE};
}

/* The shortest of each type's slow examples. */
static void find_limits(const struct sd_comparison *c, struct sd_population *population)
{
    const struct sd_group *group = &c->selection[SD_A].group;
    const struct sd_spans *spans = &group->incident->spans;
    struct sd_map rows = {0};
    for (size_t request = 0; request < spans->requests.count; request++) {
        uint32_t root = spans->requests.at[request].root;
        if (!c->abnormal.slow[request])
            continue;
        uint32_t *row = sd_map_slot(&rows, group->node[root], 0);
        if (*row == SD_NONE) {
            *row = (uint32_t)population->limits.count;
            SD_PUSH(population->limits, (struct sd_slow_limit){group->node[root], INT64_MAX});
        }
        int64_t *limit = &population->limits.at[*row].duration_ns;
        *limit = SD_MIN(*limit, spans->duration_ns[root]);
    }
    sd_map_free(&rows);
}

void sd_group_population(const struct sd_comparison *c, enum sd_side side,
                         struct sd_population *population)
{
    bool second = (side == SD_B) != c->swapped;
    *population =
        (struct sd_population){.type = c->type, .focus = c->focus, .within = during(SD_ANY_RANGE)};
    if (c->grouping == SD_SPLIT_BY_TIME) {
        population->within.time = second ? (struct sd_range){c->split_ns, INT64_MAX}
                                         : (struct sd_range){INT64_MIN, c->split_ns - 1};
    } else if (c->grouping == SD_SLOW_AND_REST && c->abnormal.by_change) {
        int64_t from = c->abnormal.change_ns, until = c->abnormal.recovery_ns;
        *(second ? &population->within : &population->exception) =
            during((struct sd_range){from, until > from ? until - 1 : INT64_MAX});
        population->has_exception = !second;
    } else if (c->grouping == SD_SLOW_AND_REST) {
        population->speed = second ? SD_ONLY_SLOW : SD_ONLY_NORMAL;
        find_limits(c, population);
    } else if (c->cache->is_rest[side]) {
        const struct sd_selection *other = &c->selection[!side];
        population->exception = (struct sd_ranges){other->time, other->duration, other->self};
        population->has_exception = true;
    }
}

static bool has_ticks(const struct sd_selection *selection)
{
    for (size_t request = 0; request < selection->group.incident->spans.requests.count; request++)
        if (selection->excluded[request] & SD_UNTICKED)
            return true;
    return false;
}

bool sd_selected_population(const struct sd_comparison *c, enum sd_side side,
                            struct sd_population *population, struct sd_error *err)
{
    const struct sd_selection *s = &c->selection[side];
    if (s->filter && *s->filter)
        return sd_fail(err, "a filter cannot be pushed down: narrow the search with --operation "
                            "or --attribute, or leave out --pushdown");
    if (has_ticks(s))
        return sd_fail(err, "single requests cannot be unticked under --pushdown: select a range");
    sd_group_population(c, side, population);
    population->within =
        (struct sd_ranges){overlap(population->within.time, s->time), s->duration, s->self};
    return true;
}
