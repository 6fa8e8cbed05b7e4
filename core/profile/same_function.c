#include "core/profile/same_function.h"
#include "core/base/secrets.h"

/* A search may take the square of a name's length, so longer ones stay as they are. */
#define LONGEST_NAME 2048

/* Each pattern matches what is to be taken out; \K keeps what stands before it. */
static const char *const accidents[] = {
    /* The JVM's generated classes: Cart$$Lambda$41/0x00007f11a000c400, $Proxy12, and so on. */
    "\\$\\$Lambda\\K(?:\\$\\d+)?(?:[./_+]0x[[:xdigit:]]+|[./]\\d+)*",
    "LambdaForm\\$[A-Z]+\\K[./_+](?:0x[[:xdigit:]]+|\\d+)",
    "(?:Generated\\w*?Accessor|[./]\\$Proxy|\\bjdk[./]proxy)\\K\\d+",
    "(?:CGLIB|ByGuice)\\$\\$\\K[[:xdigit:]]+\\b",
    "\\$(?:HibernateProxy|ByteBuddy|MockitoMock)\\K\\$\\w+",
    /* How a method ran: async-profiler's marks, and V8's tiers in perf's maps. */
    "_\\[[ij01]\\]$",
    "^(?:JS|LazyCompile|InterpretedFunction):\\K[*~^+]",
    "^(?:JS|LazyCompile|InterpretedFunction):(?=[^: ])",
    /* Lines: "f (a.py:12)", "f - a.rb:12", "f /a.js:12:3", "Cart.total:12". Only its line tells
     * one anonymous function from another, so that stays. */
    "^(?!\\(anonymous|\\w+: ).*\\.[a-z]{1,4}\\K(?::\\d+){1,2}(?=\\)?$)",
    "^(?:[\\w$]+[./])+[\\w$<>]+\\K:\\d+$",
    /* A compiler's copies and pieces of a function. */
    "(?:\\.(?:isra|constprop|part|lto_priv|llvm|__uniq|cold)\\.\\d+)+(?:\\.cold)?$",
    "^\\w+\\K\\.cold$",
    /* Frames that stand for a thread or a process, by its id. */
    "^[Tt]hread\\K \\((?:0x[[:xdigit:]]+|\\d+)\\)",
    "^process\\K \\d+(?=:)",
    "^Process\\d* .*?\\K(?: \\(\\d+\\))+(?: Args:.*)?$",
    "^\\[.*\\K tid=\\d+(?=\\]$)",
    /* dotnet-trace ends each stack with one of these, which would take all self time. */
    "^(?:CPU_TIME|UNMANAGED_CODE_TIME)$",
};

struct unifier {
    struct sd_profiles *profiles;
    struct sd_naming *rules;
    SD_VEC(struct sd_pattern *) accidents;
    struct sd_map unified; /* name -> name */
    sd_buffer text;
};

static sd_str without_accidents(struct unifier *unifier, sd_str name)
{
    if (sd_text_length(name) > LONGEST_NAME)
        return name;
    SD_EACH (pattern, unifier->accidents) {
        struct sd_error too_costly; /* such a name stays as it is */
        unifier->text.count = 0;
        if (sd_pattern_find(*pattern, sd_text(name), sd_text_length(name)) &&
            sd_pattern_replace(*pattern, sd_text(name), sd_text_length(name), "", &unifier->text,
                               &too_costly))
            name = sd_intern_chars(sd_chars_in(&unifier->text));
    }
    return name;
}

/* Only a URL or a command line can hold a secret. Ruby's "User#password= - a.rb" is a function. */
static sd_str without_secrets(sd_str name)
{
    bool may_hold = strstr(sd_text(name), "://") || strstr(sd_text(name), " --");
    return may_hold ? sd_masked_name(name) : name;
}

static sd_str unified(struct unifier *unifier, sd_str name)
{
    uint32_t *known = sd_map_slot(&unifier->unified, name, 0);
    if (*known == SD_NONE) {
        *known =
            without_accidents(unifier, sd_naming_rename(unifier->rules, without_secrets(name)));
        sd_str module = without_secrets(sd_profiles_module(unifier->profiles, name));
        if (module)
            sd_profiles_set_module(unifier->profiles, *known, module);
    }
    return *known;
}

/* The old nodes stay, without weight, because heaps and locks refer to them. */
static uint32_t *add_unified_nodes(struct unifier *unifier)
{
    struct sd_tree *tree = &unifier->profiles->tree;
    uint32_t count = (uint32_t)tree->nodes.count, *moved = SD_NEW(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        struct sd_tree_node node = tree->nodes.at[i];
        uint32_t parent = node.parent == SD_NONE ? SD_NONE : moved[node.parent];
        sd_str name = node.service ? node.name : unified(unifier, node.name);
        if (name == node.name && parent == node.parent)
            moved[i] = i;
        else
            moved[i] = name ? sd_tree_child(tree, parent, node.service, name) : parent;
    }
    /* A stack that has lost every frame keeps its own. */
    for (uint32_t i = 0; i < count; i++)
        if (moved[i] == SD_NONE)
            moved[i] = i;
    return moved;
}

static void move_weights(struct sd_profile *profile, const uint32_t *moved, size_t nodes)
{
    SD_SCOPED struct sd_weight *weights = SD_NEW(struct sd_weight, nodes);
    for (size_t i = 0; i < profile->stacks.count; i++) {
        weights[moved[i]].weight += profile->stacks.at[i].weight;
        weights[moved[i]].samples += profile->stacks.at[i].samples;
    }
    profile->stacks.count = 0;
    for (size_t i = 0; i < nodes; i++)
        SD_PUSH(profile->stacks, weights[i]);
    SD_EACH (sample, profile->samples)
        sample->stack = moved[sample->stack];
}

static void unify_counted(struct unifier *unifier, struct sd_profile *profile)
{
    SD_EACH (function, profile->functions) {
        sd_str name = unified(unifier, function->name);
        function->name = name ? name : function->name;
    }
    /* Rows of one name are added up, and a call between two of them is in both totals. */
    SD_EACH (call, profile->calls) {
        struct sd_counted_function *caller = &profile->functions.at[call->caller];
        if (caller->name == profile->functions.at[call->callee].name) {
            caller->total -= call->weight;
            call->weight = 0;
        }
    }
}

void sd_unify_functions(struct sd_profiles *profiles, const struct sd_naming_options *options)
{
    struct unifier unifier = {.profiles = profiles, .rules = sd_naming_new(options)};
    for (size_t i = 0; i < SD_LENGTH(accidents) && !options->no_fold; i++)
        SD_PUSH(unifier.accidents, sd_pattern_built_in(accidents[i]));
    SD_SCOPED uint32_t *moved = add_unified_nodes(&unifier);
    SD_EACH (event, profiles->events) {
        move_weights(*event, moved, profiles->tree.nodes.count);
        unify_counted(&unifier, *event);
    }
    SD_EACH (pattern, unifier.accidents)
        sd_pattern_free(*pattern);
    SD_FREE(unifier.accidents);
    SD_FREE(unifier.text);
    sd_map_free(&unifier.unified);
    sd_naming_free(unifier.rules);
}
