#include "core/compare/structure.h"
#include "core/base/order.h"

/* The share of their operations that two shapes of one type have in common. */
#define LEAST_SIMILARITY 0.75
enum { MOST_TYPES_OF_A_ROOT = 64 };

struct operation {
    sd_str service, name;
    uint32_t seen_in, types;
};

struct shape {
    uint32_t root_operation, requests, type; /* a type is its first shape */
    size_t first, count;                     /* in `members`, in the order first called */
    sd_str label;
};

struct sd_structures {
    struct sd_naming *naming;
    SD_VEC(struct operation) operations;
    SD_VEC(struct shape) shapes;
    sd_rows members;
    struct sd_map operation_rows, shape_rows;
    uint32_t stamp;
    bool grouped;
};

struct sd_structures *sd_structures_new(struct sd_naming *naming)
{
    struct sd_structures *s = SD_NEW(struct sd_structures, 1);
    s->naming = naming;
    return s;
}

static uint32_t operation_of(struct sd_structures *s, const struct sd_spans *spans, uint32_t row)
{
    sd_str service = sd_span_service(spans, row),
           name = sd_naming_apply(s->naming, spans->name[row]);
    return SD_ROW_OF(s->operations, &s->operation_rows, service, name,
                     (struct operation){service, name, 0, 0});
}

static struct shape *shape_of(struct sd_structures *s, const struct sd_spans *spans, uint32_t root)
{
    size_t first = s->members.count;
    uint64_t set_hash = 0;
    s->stamp++;
    for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
        uint32_t operation = operation_of(s, spans, row);
        if (s->operations.at[operation].seen_in != s->stamp) {
            s->operations.at[operation].seen_in = s->stamp;
            set_hash += sd_mix(operation + 1);
            SD_PUSH(s->members, operation);
        }
    }
    uint32_t *shape = sd_map_slot(&s->shape_rows, s->members.at[first], set_hash);
    if (*shape == SD_NONE) {
        *shape = (uint32_t)s->shapes.count;
        SD_PUSH(s->shapes, (struct shape){s->members.at[first], 0, *shape, first,
                                          s->members.count - first, 0});
    } else {
        s->members.count = first;
    }
    return &s->shapes.at[*shape];
}

void sd_structures_learn(struct sd_structures *structures, const struct sd_spans *spans)
{
    SD_EACH (request, spans->requests)
        shape_of(structures, spans, request->root)->requests++;
}

static struct operation *member(const struct sd_structures *s, const struct shape *shape, size_t i)
{
    return &s->operations.at[s->members.at[shape->first + i]];
}

static void join_or_found(struct sd_structures *s, uint32_t index, sd_rows *types)
{
    struct shape *shape = &s->shapes.at[index];
    s->stamp++;
    for (size_t i = 0; i < shape->count; i++)
        member(s, shape, i)->seen_in = s->stamp;
    double best = -1;
    SD_EACH (type, *types) {
        const struct shape *other = &s->shapes.at[*type];
        size_t common = 0;
        for (size_t i = 0; i < other->count; i++)
            common += member(s, other, i)->seen_in == s->stamp;
        double similarity = (double)common / (double)(shape->count + other->count - common);
        shape->type = similarity > best ? *type : shape->type;
        best = SD_MAX(best, similarity);
    }
    if (best < LEAST_SIMILARITY && types->count < MOST_TYPES_OF_A_ROOT) {
        shape->type = index;
        SD_PUSH(*types, index);
    }
}

/* Names each type after the first of its operations that the fewest other types have. */
static void label_types(struct sd_structures *s, const sd_rows *types)
{
    SD_EACH (type, *types)
        for (size_t i = 0; i < s->shapes.at[*type].count; i++)
            member(s, &s->shapes.at[*type], i)->types++;
    for (size_t t = 0; types->count > 1 && t < types->count; t++) {
        struct shape *shape = &s->shapes.at[types->at[t]];
        const struct operation *rarest = member(s, shape, 0);
        for (size_t i = 1; i < shape->count; i++)
            rarest = member(s, shape, i)->types < rarest->types ? member(s, shape, i) : rarest;
        bool tells_apart = rarest->types == 1;
        for (size_t earlier = 0; earlier < t; earlier++) /* two services, one name */
            tells_apart &= s->shapes.at[types->at[earlier]].label != rarest->name;
        SD_SCOPED char *numbered = rarest->types == types->count
                                       ? sd_format("#%zu", t + 1)
                                       : sd_format("%s #%zu", sd_text(rarest->name), t + 1);
        shape->label = tells_apart ? rarest->name : sd_intern_text(numbered);
    }
    SD_EACH (type, *types)
        for (size_t i = 0; i < s->shapes.at[*type].count; i++)
            member(s, &s->shapes.at[*type], i)->types = 0;
}

static void group_shapes(struct sd_structures *s)
{
    SD_SCOPED sd_rows order = {0}, types = {0};
    for (uint32_t i = 0; i < s->shapes.count; i++)
        SD_PUSH(order, i);
    SD_SORT_ROWS_BY(order, s->shapes.at, SD_RISING(root_operation), SD_FALLING(requests));
    for (size_t i = 0; i < order.count; i++) {
        join_or_found(s, order.at[i], &types);
        if (i + 1 == order.count || s->shapes.at[order.at[i + 1]].root_operation !=
                                        s->shapes.at[order.at[i]].root_operation) {
            label_types(s, &types);
            types.count = 0;
        }
    }
    s->grouped = true;
}

sd_str sd_structure_label(struct sd_structures *structures, const struct sd_spans *spans,
                          uint32_t root)
{
    if (!structures->grouped)
        group_shapes(structures);
    uint32_t type = shape_of(structures, spans, root)->type;
    return structures->shapes.at[type].label;
}

void sd_structures_free(struct sd_structures *structures)
{
    if (!structures)
        return;
    SD_FREE(structures->operations);
    SD_FREE(structures->shapes);
    SD_FREE(structures->members);
    sd_map_free(&structures->operation_rows);
    sd_map_free(&structures->shape_rows);
    free(structures);
}
