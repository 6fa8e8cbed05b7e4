#include "core/compare/merge.h"
#include "core/compare/structure.h"
#include <string.h>

struct typing {
    struct sd_naming *naming;
    sd_rules rules;
    struct sd_map rule_of_operation;
    sd_str attribute;
    struct sd_structures *structures;
};

static bool read_typing(struct typing *typing, const sd_settings *settings, struct sd_error *err)
{
    static const char by_attribute[] = "attribute:";
    const char *how = sd_setting(settings, "types");
    if (!how || !strcmp(how, "root"))
        typing->attribute = 0;
    else if (!strcmp(how, "structure"))
        typing->structures = sd_structures_new(typing->naming);
    else if (!strncmp(how, by_attribute, strlen(by_attribute)) && how[strlen(by_attribute)])
        typing->attribute = sd_intern_text(how + strlen(by_attribute));
    else
        return sd_fail(err, "--types takes root, structure or attribute:KEY, not '%s'", how);
    return sd_rules_read(settings, "type-rule", &typing->rules, err);
}

/* The first rule that finds its pattern in the span's "service name", or the number of rules. */
static uint32_t rule_for(struct typing *typing, sd_str service, sd_str name)
{
    uint32_t *rule = sd_map_slot(&typing->rule_of_operation, service, name);
    if (*rule == SD_NONE) {
        char *text = sd_format("%s %s", sd_text(service), sd_text(name));
        for (*rule = 0; *rule < typing->rules.count; ++*rule)
            if (sd_pattern_matches(typing->rules.at[*rule].pattern, sd_text(name)) ||
                sd_pattern_matches(typing->rules.at[*rule].pattern, text))
                break;
        free(text);
    }
    return *rule;
}

static sd_str type_name(struct typing *typing, const struct sd_spans *spans, uint32_t root)
{
    uint32_t rule = (uint32_t)typing->rules.count, end = spans->subtree_end[root];
    for (uint32_t row = root; rule && row < end; row++) {
        uint32_t own = rule_for(typing, sd_span_service(spans, row), spans->name[row]);
        rule = SD_MIN(rule, own);
    }
    if (rule < typing->rules.count)
        return sd_intern_text(typing->rules.at[rule].text);

    sd_str name = sd_naming_apply(typing->naming, spans->name[root]), detail = 0;
    if (typing->structures)
        detail = sd_structure_label(typing->structures, spans, root);
    for (uint32_t row = root; typing->attribute && !detail && row < end; row++)
        detail = sd_span_attribute(spans, row, typing->attribute);
    if (!detail)
        return name;
    char *text = sd_format("%s [%s]", sd_text(name), sd_text(detail));
    name = sd_intern_text(text);
    free(text);
    return name;
}

static void merge_table(struct sd_tree *tree, struct typing *typing, struct sd_merged *table)
{
    const struct sd_spans *spans = table->spans;
    table->node = sd_resize(NULL, spans->count, sizeof *table->node);
    for (uint32_t row = 0; row < spans->count; row++) {
        uint32_t parent = spans->parent[row];
        sd_str name = parent == SD_NONE ? type_name(typing, spans, row)
                                        : sd_naming_apply(typing->naming, spans->name[row]);
        table->node[row] = sd_tree_child(tree, parent == SD_NONE ? SD_NONE : table->node[parent],
                                         sd_span_service(spans, row), name);
    }
}

bool sd_merge(struct sd_tree *tree, struct sd_naming *naming, struct sd_merged *tables,
              size_t count, const sd_settings *settings, struct sd_error *err)
{
    struct typing typing = {.naming = naming};
    bool ok = read_typing(&typing, settings, err);
    for (size_t i = 0; ok && i < count; i++)
        for (uint32_t row = 0; row < tables[i].spans->count; row++)
            sd_naming_learn(naming, tables[i].spans->name[row]);
    for (size_t i = 0; ok && typing.structures && i < count; i++)
        sd_structures_learn(typing.structures, tables[i].spans);
    for (size_t i = 0; ok && i < count; i++)
        merge_table(tree, &typing, &tables[i]);
    sd_structures_free(typing.structures);
    sd_rules_free(&typing.rules);
    sd_map_free(&typing.rule_of_operation);
    return ok;
}
