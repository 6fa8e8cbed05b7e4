#include "report/results/causes.h"
#include <math.h>

static const struct sd_cause *cause_of(const struct sd_field *field)
{
    return field->item;
}

static void fill_own_name(struct sd_field *field)
{
    const struct sd_comparison *c = field->listing->owner;
    const struct sd_cause *cause = field->item;
    const struct sd_tree_node *node = &c->tree.nodes.at[cause->tree_node];
    sd_field_string(field, sd_text(node->name == cause->name ? node->own_name : cause->name));
}

static json_t *culprit_json(const struct sd_culprit *culprit)
{
    if (!culprit->thread && !culprit->span)
        return json_null();
    return json_pack("{s:o,s:o,s:o,s:o,s:o}", "process", sd_json_str(culprit->process), "thread",
                     sd_json_str(culprit->thread), "tid",
                     culprit->tid ? json_integer(culprit->tid) : json_null(), "span",
                     sd_json_str(culprit->span), "share", sd_json_number(culprit->share));
}

static void fill_culprit(struct sd_field *field)
{
    if (field->face == SD_IN_JSON)
        field->json = culprit_json(&cause_of(field)->culprit);
    else
        sd_field_str(field, cause_of(field)->culprit.thread);
}

static void fill_path(struct sd_field *field)
{
    field->json = json_array();
    for (uint32_t i = 0; i < cause_of(field)->path_length; i++)
        json_array_append_new(field->json, culprit_json(&cause_of(field)->path[i]));
}

static void fill_examples(struct sd_field *field)
{
    const struct sd_comparison *c = field->listing->owner;
    const struct sd_spans *spans = &c->incident[SD_B]->spans;
    if (field->face == SD_IN_CSV) {
        sd_field_string(field, sd_span_trace_text(spans, cause_of(field)->examples.at[0]).text);
        return;
    }
    field->json = json_array();
    SD_EACH (row, cause_of(field)->examples)
        json_array_append_new(field->json, json_string(sd_span_trace_text(spans, *row).text));
}

static void fill_at_fault(struct sd_field *field)
{
    const struct sd_cause *cause = field->item;
    sd_field_str(field, cause->at_fault ? cause->at_fault : cause->service);
}

static void fill_score(struct sd_field *field)
{
    field->number = isnan(cause_of(field)->delta_ns) ? cause_of(field)->score : NAN;
}

static void fill_evidence(struct sd_field *field)
{
    field->json = sd_json_notes(&cause_of(field)->evidence);
}

static void fill_details(struct sd_field *field)
{
    static const struct sd_column columns[] = {
        {.key = "key", SD_STR_IN(struct sd_detail, key)},
        {.key = "value", SD_STR_IN(struct sd_detail, value)},
        {.key = "a_ns", SD_MEMBER(struct sd_detail, ns[SD_A])},
        {.key = "b_ns", SD_MEMBER(struct sd_detail, ns[SD_B])},
        {0},
    };
    field->json = sd_listing_json((struct sd_listing){columns, SD_ITEMS(cause_of(field)->details)});
}

#define CAUSE(member) .key = #member, SD_MEMBER(struct sd_cause, member)

struct sd_listing sd_list_causes(const sd_causes *causes, const struct sd_comparison *comparison)
{
    static const struct sd_column columns[] = {
        {.key = "service", SD_STR_IN(struct sd_cause, service)},
        {.key = "name", .fill = fill_own_name},
        {CAUSE(delta_ns)},
        {CAUSE(low_ns)},
        {CAUSE(high_ns)},
        {CAUSE(share)},
        {.key = "kind", SD_NAMED_IN(struct sd_cause, kind, sd_cause_kind_names)},
        {.key = "syscall", SD_STR_IN(struct sd_cause, syscall)},
        {.key = "function", .only = SD_IN_JSON, SD_STR_IN(struct sd_cause, function)},
        {.key = "culprit", .fill = fill_culprit},
        {CAUSE(summary)},
        {.key = "examples", .csv_key = "example", .fill = fill_examples},
        {.key = "label", SD_FILL_FROM(struct sd_cause, name, sd_fill_name)},
        {.only = SD_IN_JSON, CAUSE(places)},
        {.key = "service_at_fault", .only = SD_IN_JSON, .fill = fill_at_fault},
        {.key = "score", .only = SD_IN_JSON, .fill = fill_score},
        {.key = "evidence", .only = SD_IN_JSON, .fill = fill_evidence},
        {.only = SD_IN_JSON, CAUSE(overall_ns)},
        {.key = "detail", .only = SD_IN_JSON, .fill = fill_details},
        {.key = "path", .only = SD_IN_JSON, .fill = fill_path},
        {0},
    };
    return (struct sd_listing){columns, comparison, SD_ITEMS(*causes)};
}

struct sd_listing sd_list_service_scores(const struct sd_why *why)
{
    static const struct sd_column columns[] = {
        {.key = "service", SD_STR_IN(struct sd_service_score, service)},
        {.key = "score", SD_MEMBER(struct sd_service_score, score)},
        {0},
    };
    return (struct sd_listing){columns, SD_ITEMS(why->services)};
}

static void fill_share_of_side(struct sd_field *field)
{
    const struct sd_attribute_clue *clue = field->item;
    int side = field->column->argument;
    field->number = (double)clue->with[side] / (double)clue->requests[side];
}

static void fill_marked(struct sd_field *field)
{
    const struct sd_attribute_clue *clue = field->item;
    sd_field_string(field, clue->within_b ? "slow_in_b" : "b");
}

struct sd_listing sd_list_attribute_clues(const struct sd_why *why)
{
    static const struct sd_column columns[] = {
        {.key = "key", SD_STR_IN(struct sd_attribute_clue, key)},
        {.key = "value", SD_FILL_FROM(struct sd_attribute_clue, value, sd_fill_name)},
        {.key = "share", .fill = fill_share_of_side, .argument = SD_B},
        {.key = "other_share", .fill = fill_share_of_side, .argument = SD_A},
        {.key = "of", .fill = fill_marked},
        {.key = "p", SD_MEMBER(struct sd_attribute_clue, p)},
        {0},
    };
    return (struct sd_listing){columns, SD_ITEMS(why->attributes)};
}
