#include "core/compare/merge.h"
#include "core/compare/qualifiers.h"
#include "core/compare/structure.h"
#include <string.h>

/* Nearly every span repeats a recent one, and a small table answers sooner than the maps do. */
enum { RECENT_BITS = 11 };

struct step {
    uint32_t parent, node;
    sd_str service, name, qualified;
};

struct typing {
    struct sd_naming *naming;
    sd_rules rules;
    struct sd_map rule_of_operation;
    sd_str attribute;
    struct sd_structures *structures;
};

/* The first rule that finds its pattern in the span's "service name", or the number of rules. */
static uint32_t rule_for(struct typing *typing, sd_str service, sd_str name)
{
    uint32_t *rule = sd_map_slot(&typing->rule_of_operation, service, name);
    if (*rule == SD_NONE) {
        SD_SCOPED char *text = sd_format("%s %s", sd_text(service), sd_text(name));
        for (*rule = 0; *rule < typing->rules.count; ++*rule)
            if (sd_pattern_matches(typing->rules.at[*rule].pattern, sd_text(name)) ||
                sd_pattern_matches(typing->rules.at[*rule].pattern, text))
                break;
    }
    return *rule;
}

/* A rule for the span's own name goes first. */
static sd_str node_name(struct typing *typing, sd_str name, sd_str qualified)
{
    return qualified && !sd_naming_renames(typing->naming, name)
               ? sd_naming_rename(typing->naming, qualified)
               : sd_naming_apply(typing->naming, name);
}

static uint32_t node_for(struct sd_tree *tree, struct typing *typing, struct step step)
{
    uint32_t node = sd_tree_child(tree, step.parent, step.service,
                                  node_name(typing, step.name, step.qualified));
    if (step.qualified)
        tree->nodes.at[node].own_name = sd_naming_apply(typing->naming, step.name);
    return node;
}

static sd_str type_name(struct typing *typing, const struct sd_spans *spans, uint32_t root,
                        sd_str name)
{
    uint32_t rule = (uint32_t)typing->rules.count, end = spans->subtree_end[root];
    for (uint32_t row = root; rule && row < end; row++) {
        uint32_t own = rule_for(typing, sd_span_service(spans, row), spans->name[row]);
        rule = SD_MIN(rule, own);
    }
    if (rule < typing->rules.count)
        return sd_intern_text(typing->rules.at[rule].text);

    sd_str detail = 0;
    if (typing->structures)
        detail = sd_structure_label(typing->structures, spans, root);
    for (uint32_t row = root; typing->attribute && !detail && row < end; row++)
        detail = sd_span_attribute(spans, row, typing->attribute);
    if (!detail)
        return name;
    SD_SCOPED char *text = sd_format("%s [%s]", sd_text(name), sd_text(detail));
    return sd_intern_text(text);
}

static size_t recent_slot(uint64_t key)
{
    return (size_t)(key * 0x9e3779b97f4a7c15U >> (64 - RECENT_BITS));
}

static void learn_names(struct sd_naming *naming, const struct sd_spans *spans)
{
    sd_str recent[1 << RECENT_BITS];
    memset(recent, 0xff, sizeof recent);
    for (uint32_t row = 0; row < spans->count; row++) {
        sd_str *slot = &recent[recent_slot(spans->name[row])];
        if (*slot != spans->name[row])
            sd_naming_learn(naming, *slot = spans->name[row]);
    }
}

static void merge_table(struct sd_tree *tree, struct typing *typing, struct sd_merged *table)
{
    const struct sd_spans *spans = table->spans;
    struct step recent[1 << RECENT_BITS];
    memset(recent, 0xff, sizeof recent);
    for (uint32_t row = 0; row < spans->count; row++) {
        uint32_t parent = spans->parent[row] == SD_NONE ? SD_NONE : table->node[spans->parent[row]];
        struct step own = {parent, SD_NONE, sd_span_service(spans, row), spans->name[row],
                           table->node[row]};
        if (parent == SD_NONE && (typing->rules.count || typing->structures || typing->attribute)) {
            sd_str name = type_name(typing, spans, row, node_name(typing, own.name, own.qualified));
            table->node[row] = sd_tree_child(tree, SD_NONE, own.service, name);
            continue;
        }
        struct step *step = &recent[recent_slot(((uint64_t)parent << 32 | own.name) +
                                                ((uint64_t)(own.service ^ own.qualified) << 16))];
        if (step->parent != parent || step->name != own.name || step->service != own.service ||
            step->qualified != own.qualified) {
            own.node = node_for(tree, typing, own);
            *step = own;
        }
        table->node[row] = step->node;
    }
}

/* Until a span is merged, its place in `node` holds its qualified name. */
static void qualify(struct sd_merged *tables, size_t count, const struct sd_typing_options *options)
{
    for (size_t i = 0; i < count; i++)
        tables[i].node = SD_NEW(uint32_t, tables[i].spans->count);
    if (!options->plain_names)
        sd_qualify_names((const struct sd_spans *[]){tables[0].spans, tables[count - 1].spans},
                         count, options->paths,
                         (sd_str *[]){tables[0].node, tables[count - 1].node});
}

void sd_merge(struct sd_tree *tree, struct sd_naming *naming, struct sd_merged *tables,
              size_t count, const struct sd_typing_options *options)
{
    struct typing typing = {
        .naming = naming, .rules = options->rules, .attribute = options->by.attribute};
    if (options->by.structure)
        typing.structures = sd_structures_new(naming);
    for (size_t i = 0; i < count; i++)
        learn_names(naming, tables[i].spans);
    for (size_t i = 0; typing.structures && i < count; i++)
        sd_structures_learn(typing.structures, tables[i].spans);
    qualify(tables, count, options);
    for (size_t i = 0; i < count; i++)
        merge_table(tree, &typing, &tables[i]);
    sd_structures_free(typing.structures);
    sd_map_free(&typing.rule_of_operation);
}
