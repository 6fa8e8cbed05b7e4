/* Dividing one input into A and B. */
#include "core/base/secrets.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/compare/comparison_cache.h"
#include "core/compare/filter.h"
#include <string.h>

void sd_label_sides(struct sd_comparison *c, const char *a, const char *b)
{
    char *labels[] = {sd_strdup(c->swapped ? b : a), sd_strdup(c->swapped ? a : b)};
    for (int side = 0; side < SD_SIDES; side++) {
        free(c->label[side]);
        c->label[side] = labels[side];
    }
}

static void assign(struct sd_comparison *c, uint32_t request, bool in_a, bool in_b)
{
    for (int side = 0; side < SD_SIDES; side++) {
        uint8_t *excluded = &c->selection[side].excluded[request];
        *excluded &= (uint8_t)~SD_OUT_OF_GROUP;
        *excluded |= ((side == SD_B) != c->swapped ? in_b : in_a) ? 0 : SD_OUT_OF_GROUP;
    }
}

static bool split_by_time(struct sd_comparison *c, const char *text, struct sd_error *err)
{
    const struct sd_spans *spans = &c->incident[SD_A]->spans;
    bool by_logs = !spans->count && c->incident[SD_A]->logs;
    c->split_ns = c->incident[SD_A]->split_ns;
    if (!c->split_ns &&
        !(!by_logs ? sd_parse_span_moment(text, spans, &c->split_ns)
                   : sd_parse_logged_moment(text, c->incident[SD_A]->logged, &c->split_ns)))
        return sd_fail(err,
                       "--split-at takes a time, such as 14:05, -2h or 2026-03-01T14:05:00Z, "
                       "not '%s'",
                       text);
    uint32_t before = 0, count = (uint32_t)spans->requests.count;
    for (uint32_t request = 0; request < count; request++) {
        bool early = spans->start_ns[spans->requests.at[request].root] < c->split_ns;
        assign(c, request, early, !early);
        before += early;
    }
    if (count && (!before || before == count))
        sd_note(&c->warnings, "--split-at %s is outside the requests, which start from %s to %s",
                sd_rfc3339(c->split_ns).text, sd_rfc3339(spans->start_ns[0]).text,
                sd_rfc3339(spans->start_ns[SD_LAST(spans->requests).root]).text);
    c->grouping = SD_SPLIT_BY_TIME;
    sd_label_sides(c, sd_label_of("before %s", sd_clock(c->split_ns, 0).text).text,
                   sd_label_of("from %s", sd_clock(c->split_ns, 0).text).text);
    return true;
}

static void label_by_value(struct sd_comparison *c, size_t choice)
{
    SD_SCOPED char *label_a =
        sd_format("%s=%s", sd_text(c->split_key), sd_text(c->split_values.at[0]));
    SD_SCOPED char *label_b =
        sd_format("%s=%s", sd_text(c->split_key), sd_text(c->split_values.at[choice]));
    c->split_choice = choice;
    sd_label_sides(c, label_a, label_b);
}

void sd_comparison_choose_value(struct sd_comparison *c, size_t choice)
{
    if (c->grouping != SD_SPLIT_BY_VALUE || choice >= c->split_values.count)
        return;
    sd_str a = c->split_values.at[0], b = c->split_values.at[choice];
    for (uint32_t request = 0; request < c->incident[SD_A]->spans.requests.count; request++)
        assign(c, request, c->cache->value[request] == a, c->cache->value[request] == b);
    label_by_value(c, choice);
}

static int by_version(const void *a, const void *b, void *context)
{
    (void)context;
    return strverscmp(sd_text(sd_exact_value(*(const sd_str *)a)),
                      sd_text(sd_exact_value(*(const sd_str *)b)));
}

/* "a,b" keeps those values, in that order. */
static bool keep_values(struct sd_comparison *c, const char *list, const struct sd_map *seen,
                        struct sd_error *err)
{
    c->split_values.count = 0;
    do {
        size_t length = strcspn(list, ",");
        sd_str typed = sd_intern(list, length), value = sd_map_get(seen, typed, 0);
        if (value == SD_NONE)
            return sd_fail(err, "--split: no request has %s=%s", sd_text(c->split_key),
                           sd_text(typed));
        SD_PUSH(c->split_values, value);
        list += length;
    } while (*list++);
    return true;
}

static sd_str value_in_service(const struct sd_spans *spans, uint32_t request, sd_str service,
                               sd_str key)
{
    SD_EACH_SPAN (row, spans, request)
        if (sd_span_service(spans, row) == service && sd_span_attribute(spans, row, key))
            return sd_span_attribute(spans, row, key);
    return 0;
}

/* The service nearest to the root in which the key has several values, or SD_NONE. */
static sd_str service_that_varies(const struct sd_spans *spans, sd_str key)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map first = {0};
    sd_str found = SD_NONE;
    uint32_t least_depth = UINT32_MAX;
    SD_EACH (request, spans->requests)
        for (uint32_t row = request->root;
             row < spans->subtree_end[request->root] && row - request->root < least_depth; row++) {
            sd_str value = sd_span_attribute(spans, row, key);
            uint32_t *known = sd_map_slot(&first, sd_span_service(spans, row), 0);
            *known = *known == SD_NONE && value ? value : *known;
            if (value && *known != value) {
                found = sd_span_service(spans, row);
                least_depth = row - request->root;
            }
        }
    return found;
}

/* A request's value is that of its first span with the key. If that is the same in all requests, it
 * is that of a service in which it is not. "SERVICE:KEY" names the service. */
static void find_values(struct sd_comparison *c)
{
    const struct sd_spans *spans = &c->incident[SD_A]->spans;
    const char *text = sd_text(c->split_key), *colon = strrchr(text, ':');
    sd_str first = 0, key = c->split_key,
           *values = c->cache->value = SD_NEW(sd_str, spans->requests.count);
    bool varies = false;
    for (uint32_t request = 0; request < spans->requests.count; request++) {
        values[request] = sd_request_attribute(spans, request, key);
        first = first ? first : values[request];
        varies |= values[request] && values[request] != first;
    }
    sd_str service = varies ? SD_NONE : service_that_varies(spans, key);
    if (!first && colon) {
        service = sd_intern(text, (size_t)(colon - text));
        key = sd_intern_text(colon + 1);
    }
    for (uint32_t request = 0; service != SD_NONE && request < spans->requests.count; request++)
        values[request] = value_in_service(spans, request, service, key);
}

static bool split_by_value(struct sd_comparison *c, const char *text, struct sd_error *err)
{
    const struct sd_spans *spans = &c->incident[SD_A]->spans;
    const char *list = strchr(text, '=');
    c->split_key = sd_intern(text, strcspn(text, "="));
    find_values(c);
    SD_SCOPED_BY(sd_map_free) struct sd_map seen = {0};
    uint32_t lacking = 0;
    for (uint32_t request = 0; request < spans->requests.count; request++) {
        sd_str value = c->cache->value[request];
        lacking += !value;
        if (value && sd_map_get(&seen, sd_exact_value(value), 0) == SD_NONE) {
            *sd_map_slot(&seen, sd_exact_value(value), 0) = value;
            SD_PUSH(c->split_values, value);
        }
    }
    SD_SORT(c->split_values, by_version, NULL);
    if (list && !keep_values(c, list + 1, &seen, err))
        return false;
    if (!c->split_values.count)
        return sd_fail(err, "--split: no span has the attribute '%s'", sd_text(c->split_key));
    if (c->split_values.count == 1)
        return sd_fail(err, "--split needs two values, and %s is always '%s'",
                       sd_text(c->split_key), sd_text(c->split_values.at[0]));
    if (lacking)
        sd_note(&c->warnings, "%s request%s without %s left out", sd_count(lacking).text,
                sd_plural(lacking), sd_text(c->split_key));
    c->grouping = SD_SPLIT_BY_VALUE;
    sd_comparison_choose_value(c, 1);
    return true;
}

/* Each value's requests are listed once, so that many values cost no pass over all requests each.
 */
bool sd_comparison_each_value(struct sd_comparison *c, sd_value_visitor *visit, void *context,
                              struct sd_error *err)
{
    size_t first_choice = c->split_choice, count = c->split_values.count;
    if (count <= 2 || c->swapped)
        return sd_comparison_update(c, err) && visit(c, context, err);
    bool ok = sd_comparison_select(c, err);
    struct sd_selection *b = &c->selection[SD_B];
    sd_rows *requests = SD_NEW(sd_rows, count), own = b->group.requests;
    SD_SCOPED_BY(sd_map_free) struct sd_map choices = {0};
    for (uint32_t choice = 1; choice < count; choice++)
        *sd_map_slot(&choices, c->split_values.at[choice], 0) = choice;
    for (uint32_t request = 0; request < c->incident[SD_B]->spans.requests.count; request++) {
        uint32_t choice = sd_map_get(&choices, c->cache->value[request], 0);
        if (choice != SD_NONE && !(b->excluded[request] & ~SD_OUT_OF_GROUP))
            SD_PUSH(requests[choice], request);
    }
    c->cache->groups_given = true;
    for (size_t choice = 1; choice < count; choice++) {
        b->group.requests = requests[choice];
        label_by_value(c, choice);
        ok = ok && sd_comparison_update(c, err) && visit(c, context, err);
        SD_FREE(requests[choice]);
    }
    c->cache->groups_given = false;
    b->group.requests = own;
    label_by_value(c, first_choice);
    free(requests);
    return ok;
}

static void split_off_slow(struct sd_comparison *c)
{
    if (!c->abnormal.slow)
        sd_find_abnormal(&c->selection[SD_A].group, &c->tree, &c->abnormal);
    for (uint32_t request = 0; request < c->incident[SD_A]->spans.requests.count; request++)
        assign(c, request, !c->abnormal.slow[request], c->abnormal.slow[request]);
    c->grouping = SD_SLOW_AND_REST;
    if (c->abnormal.by_change)
        sd_label_sides(c, "normal",
                       sd_label_of("slow from %s", sd_clock(c->abnormal.change_ns, 0).text).text);
    else
        sd_label_sides(c, "the rest", c->abnormal.found ? "slow" : "slowest tenth");
}

void sd_comparison_ungroup(struct sd_comparison *c)
{
    if (c->grouping == SD_TWO_INPUTS)
        return;
    for (uint32_t request = 0; request < c->incident[SD_A]->spans.requests.count; request++)
        assign(c, request, true, true);
    c->cache->is_rest[SD_A] = c->cache->is_rest[SD_B] = false;
    c->grouping = SD_BY_CHOICE;
    sd_label_sides(c, c->incident[SD_A]->name, c->incident[SD_A]->name);
}

static void let_rest_follow(struct sd_comparison *c, bool a_is_rest, bool b_is_rest)
{
    c->cache->is_rest[SD_A] = a_is_rest;
    c->cache->is_rest[SD_B] = b_is_rest;
    if (a_is_rest || b_is_rest)
        sd_label_sides(c, a_is_rest != c->swapped ? "the rest" : "chosen",
                       b_is_rest != c->swapped ? "the rest" : "chosen");
}

void sd_comparison_regroup(struct sd_comparison *c)
{
    bool open[SD_SIDES];
    if (c->grouping != SD_SLOW_AND_REST && c->grouping != SD_BY_CHOICE)
        return;
    for (int side = 0; side < SD_SIDES; side++) {
        const struct sd_selection *s = &c->selection[side];
        open[side] =
            sd_range_is_any(s->time) && sd_range_is_any(s->duration) && sd_range_is_any(s->self);
    }
    sd_comparison_ungroup(c);
    if (open[SD_A] && open[SD_B])
        split_off_slow(c);
    else
        let_rest_follow(c, open[SD_A], open[SD_B]);
}

bool sd_group_requests(struct sd_comparison *c, const struct sd_choices *choices,
                       struct sd_error *err)
{
    const char *time = choices->split_at, *key = choices->split;
    bool by_default = choices->groups == SD_GROUPS_BY_DEFAULT;
    if (c->incident[SD_A] != c->incident[SD_B]) {
        sd_label_sides(c, c->incident[SD_A]->name, c->incident[SD_B]->name);
        return !(time || key) || sd_fail(err,
                                         "--split%s divides one input, and there are two; "
                                         "repeat -a to join them",
                                         time ? "-at" : "");
    }
    if (time && key)
        return sd_fail(err, "give --split or --split-at, not both");
    if (time || key)
        return time ? split_by_time(c, time, err) : split_by_value(c, key, err);

    bool chosen[] = {sd_side_has_choices(&choices->side[SD_A]),
                     sd_side_has_choices(&choices->side[SD_B])};
    if (choices->groups == SD_GROUPS_SLOW || (by_default && !chosen[SD_A] && !chosen[SD_B])) {
        split_off_slow(c);
        return true;
    }
    c->grouping = SD_BY_CHOICE;
    sd_comparison_ungroup(c);
    if (by_default) /* the sides are swapped after this */
        let_rest_follow(c, !chosen[choices->swap], !chosen[!choices->swap]);
    return true;
}
