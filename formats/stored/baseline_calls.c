#include "formats/stored/baseline_calls.h"
#include "core/cause/remarks.h"
#include "core/compare/qualifiers.h"
#include "core/trace/conventions.h"
#include <string.h>

enum { MOST_EVENTS = 8 };

struct sorting {
    const struct sd_spans *spans;
    struct sd_map meanings, values, value_counts, rows;
    struct sd_kind_of_call call; /* the one at hand */
};

static enum sd_key_meaning meaning_of(struct sorting *s, sd_str key)
{
    uint32_t *meaning = sd_map_slot(&s->meanings, key, 0);
    *meaning = *meaning == SD_NONE ? sd_meaning_of_key(key) : *meaning;
    return *meaning;
}

static bool tells_who_or_where(struct sorting *s, sd_str key)
{
    enum sd_key_meaning meaning = meaning_of(s, key);
    return meaning == SD_KEY_VERSION || meaning == SD_KEY_INSTANCE || meaning == SD_KEY_TENANT ||
           !strcmp(sd_text(key), "service.namespace");
}

/* Counts the pair's value; false once its key has too many in spans of this name. */
static bool is_telling(struct sorting *s, struct sd_attribute pair)
{
    uint64_t place = sd_mix((uint64_t)s->call.service << 32 | s->call.name);
    uint32_t *count = sd_map_slot(&s->value_counts, place, pair.key);
    *count = *count == SD_NONE ? 0 : *count;
    if (*count <= SD_MOST_MEANINGS)
        *count += sd_map_is_new(&s->values, place, (uint64_t)pair.key << 32 | pair.value);
    return *count <= SD_MOST_MEANINGS;
}

static void describe(struct sorting *s, uint32_t row)
{
    const struct sd_spans *spans = s->spans;
    const struct sd_resource *resource = sd_span_resource(spans, row);
    struct sd_kind_of_call *call = &s->call;
    struct sd_attribute naming[SD_NAMING_ATTRIBUTES];
    const struct sd_span_event *events;
    size_t count = sd_naming_attributes(spans, row, naming);
    call->service = resource->service;
    call->name = spans->name[row];
    call->attributes.count = call->resource.count = call->events.count = 0;
    sd_str status_key = spans->parent[row] == SD_NONE ? sd_status_of_span(spans, row).key : 0;
    for (size_t i = 0; i < count + spans->attribute_count[row]; i++) {
        struct sd_attribute pair =
            i < count ? naming[i] : spans->attributes.at[spans->first_attribute[row] + i - count];
        if ((i < count || (status_key && pair.key == status_key) ||
             tells_who_or_where(s, pair.key)) &&
            is_telling(s, pair))
            SD_PUSH(call->attributes, pair);
    }
    for (uint32_t i = 0; i < resource->attribute_count; i++) {
        struct sd_attribute pair = spans->resource_attributes.at[resource->first_attribute + i];
        if (tells_who_or_where(s, pair.key) && is_telling(s, pair))
            SD_PUSH(call->resource, pair);
    }
    count = sd_span_events(spans, row, &events);
    for (size_t i = 0; i < SD_MIN(count, MOST_EVENTS); i++)
        if (is_telling(s, (struct sd_attribute){0, sd_event_template(events[i].text)}))
            SD_PUSH(call->events, sd_event_template(events[i].text));
}

static uint32_t row_of(struct sorting *s, struct sd_kinds_of_call *kinds)
{
    struct sd_kind_of_call *call = &s->call;
    uint64_t parts[] = {
        sd_hash(call->attributes.at, call->attributes.count * sizeof *call->attributes.at),
        sd_hash(call->resource.at, call->resource.count * sizeof *call->resource.at),
        sd_hash(call->events.at, call->events.count * sizeof *call->events.at)};
    uint32_t *row = sd_map_slot(&s->rows, (uint64_t)call->service << 32 | call->name,
                                sd_hash(parts, sizeof parts));
    if (*row == SD_NONE) {
        *row = (uint32_t)kinds->list.count;
        SD_PUSH(kinds->list, *call);
        *call = (struct sd_kind_of_call){0};
    }
    return *row;
}

static void free_call(struct sd_kind_of_call *call)
{
    SD_FREE(call->attributes);
    SD_FREE(call->resource);
    SD_FREE(call->events);
}

/* The first pass only counts values, so that the second keeps a key in all spans or in none. */
void sd_find_kinds_of_call(const struct sd_spans *spans, const sd_rows *roots,
                           struct sd_kinds_of_call *kinds)
{
    struct sorting s = {.spans = spans};
    *kinds = (struct sd_kinds_of_call){.of_span = SD_NEW(uint32_t, spans->count)};
    for (int pass = 0; pass < 2; pass++)
        SD_EACH (root, *roots)
            for (uint32_t row = *root; row < spans->subtree_end[*root]; row++) {
                describe(&s, row);
                kinds->of_span[row] = pass ? row_of(&s, kinds) : 0;
            }
    free_call(&s.call);
    sd_map_free(&s.meanings);
    sd_map_free(&s.values);
    sd_map_free(&s.value_counts);
    sd_map_free(&s.rows);
}

void sd_kinds_of_call_free(struct sd_kinds_of_call *kinds)
{
    SD_EACH (call, kinds->list)
        free_call(call);
    SD_FREE(kinds->list);
    free(kinds->of_span);
}
