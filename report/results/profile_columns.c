#include "report/results/profile_columns.h"
#include "core/base/text.h"

enum { LONGEST_NAME = 100, DEEPEST_INDENT = 40 };

enum trait {
    CALLERS = SD_CALLERS,
    CALLEES = SD_CALLEES,
    CALLS = 1 << 2, /* what the items are */
    NODES = 1 << 3,
    FUNCTIONS = 1 << 4,
    TWO = 1 << 5,
    COUNTED = 1 << 6,   /* the profile counts calls */
    ESTIMATED = 1 << 7, /* and a function's total follows from those */
    BOTTOM_UP = 1 << 8,
};

static const struct sd_stacks *stacks_of(const struct sd_field *field)
{
    return field->listing->owner;
}

static enum sd_side side_of(const struct sd_field *field)
{
    return (enum sd_side)field->column->argument;
}

/* The item's figures on the column's side. */
static struct sd_function_side figures_of(const struct sd_field *field)
{
    enum sd_side side = side_of(field);
    if (field->listing->traits & CALLS) {
        const struct sd_call_arc *call = field->item;
        return (struct sd_function_side){0, call->weight[side], call->calls[side]};
    }
    if (field->listing->traits & NODES) {
        const double *mean = ((const struct sd_diff_node *)field->item)->side[side].mean;
        double scale = side == SD_B ? stacks_of(field)->scale : 1;
        return (struct sd_function_side){mean[SD_SELF] / scale, mean[SD_DURATION] / scale};
    }
    return ((const struct sd_function *)field->item)->side[side];
}

/* The item, or that end of a call. */
static const struct sd_function *function_of(const struct sd_field *field, unsigned end)
{
    if (!(field->listing->traits & CALLS))
        return field->item;
    const struct sd_call_arc *call = field->item;
    return &stacks_of(field)->functions.at[end & CALLERS ? call->caller : call->callee];
}

static void fill_name(struct sd_field *field)
{
    const struct sd_diff_node *node = field->listing->traits & NODES ? field->item : NULL;
    const char *name =
        sd_text(node ? node->name : function_of(field, (unsigned)field->column->argument)->name);
    if (field->face != SD_IN_TEXT) {
        sd_field_string(field, name);
        return;
    }
    sd_field_text(field, "%*s", node ? (int)SD_MIN(node->depth, DEEPEST_INDENT) : 0, "");
    sd_append_fitted(&field->text, name, LONGEST_NAME);
}

static void fill_module(struct sd_field *field)
{
    sd_field_str(field, function_of(field, field->listing->traits)->module);
}

/* The column's member of struct sd_function_side. */
static double weight_of(const struct sd_field *field)
{
    struct sd_function_side figures = figures_of(field);
    return field->column->offset == offsetof(struct sd_function_side, self) ? figures.self
                                                                            : figures.total;
}

static void fill_weight(struct sd_field *field)
{
    const struct sd_stacks *stacks = stacks_of(field);
    sd_field_amount(field, weight_of(field), sd_stacks_unit(stacks));
    if (!field->sorting && sd_stacks_compared(stacks)) {
        field->text.count = 0;
        sd_field_string(field, sd_stacks_text(stacks, side_of(field), field->number).text);
    }
}

static void fill_share(struct sd_field *field)
{
    sd_field_number(field, sd_stacks_share(stacks_of(field), SD_A, weight_of(field)),
                    sd_fine_percent);
}

static void fill_bar(struct sd_field *field)
{
    struct sd_function_side a = figures_of(field);
    field->number =
        sd_stacks_share(stacks_of(field), SD_A, field->listing->traits & CALLS ? a.total : a.self);
}

static void fill_calls(struct sd_field *field)
{
    uint64_t calls = figures_of(field).calls;
    bool counted = stacks_of(field)->group[side_of(field)].profile->functions.count;
    if (field->face & SD_FOR_PEOPLE ? calls : counted)
        sd_field_count(field, calls);
}

static struct sd_diff_node verdict_of(const struct sd_field *field)
{
    if (field->listing->traits & NODES)
        return *(const struct sd_diff_node *)field->item;
    const struct sd_function *function = field->item;
    return (struct sd_diff_node){.status = function->status, .change = function->change};
}

static void fill_change(struct sd_field *field)
{
    struct sd_diff_node verdict = verdict_of(field);
    field->number = verdict.change;
    field->style = sd_status_style(verdict.status);
    if (field->face == SD_ON_SCREEN) { /* it sorts by the amount */
        const struct sd_function_side *side = ((const struct sd_function *)field->item)->side;
        field->number = side[SD_B].self * stacks_of(field)->scale - side[SD_A].self;
    }
    if (field->face & SD_FOR_PEOPLE)
        sd_field_string(field, sd_node_change_text(&verdict).text);
}

static void fill_status(struct sd_field *field)
{
    sd_field_string(field, sd_status_names[verdict_of(field).status]);
}

#define NAME(end) .is_name = true, .fill = fill_name, .argument = (end)
#define WEIGHT(member, side)                                                        \
    .right = true, SD_MEMBER(struct sd_function_side, member), .fill = fill_weight, \
    .argument = (side)
#define SHARE(member) \
    .right = true, .style = SD_DIM, SD_MEMBER(struct sd_function_side, member), .fill = fill_share
#define COUNT(side) .right = true, .fill = fill_calls, .argument = (side)

static const struct sd_column columns[] = {
    {"Function", 24, .grows = true, .only = SD_ON_SCREEN, .unless = CALLS, NAME(0)},
    {"Caller", 24, .grows = true, .only = SD_ON_SCREEN, .needs = CALLERS, NAME(CALLERS)},
    {"Callee", 24, .grows = true, .only = SD_ON_SCREEN, .needs = CALLEES, NAME(CALLEES)},
    {"Self", 9, .needs = FUNCTIONS, .unless = TWO, WEIGHT(self, SD_A)},
    {"%", 6, .needs = FUNCTIONS, .unless = TWO, SHARE(self)},
    {"Self A", 9, .needs = FUNCTIONS | TWO, WEIGHT(self, SD_A)},
    {"Self B", 9, .needs = FUNCTIONS | TWO, WEIGHT(self, SD_B)},
    {"Change", 7, .right = true, .needs = FUNCTIONS | TWO, .fill = fill_change},
    {"Total", 9, .unless = TWO | ESTIMATED, WEIGHT(total, SD_A)},
    {"Est. total", 13, .needs = ESTIMATED, .unless = TWO, WEIGHT(total, SD_A)},
    {"%", 6, .unless = TWO, SHARE(total)},
    {"Total A", 9, .drop = 1, .needs = TWO, .unless = ESTIMATED, WEIGHT(total, SD_A)},
    {"Total B", 9, .needs = TWO, .unless = ESTIMATED, WEIGHT(total, SD_B)},
    {"Est. total A", 13, .drop = 1, .needs = TWO | ESTIMATED, WEIGHT(total, SD_A)},
    {"Est. total B", 13, .needs = TWO | ESTIMATED, WEIGHT(total, SD_B)},
    {"Self", .needs = NODES, .unless = TWO | BOTTOM_UP, WEIGHT(self, SD_A)},
    {"Change", .right = true, .needs = NODES | TWO, .fill = fill_change},
    {"Calls", 10, .needs = COUNTED, .unless = TWO, COUNT(SD_A)},
    {"Calls A", 10, .drop = 3, .needs = COUNTED | TWO | FUNCTIONS, COUNT(SD_A)},
    {"Calls B", 10, .drop = 2, .needs = COUNTED | TWO, COUNT(SD_B)},
    {"", 12, .drop = 4, .only = SD_ON_SCREEN, .unless = TWO, .style = SD_INK_A, .is_bar = true,
     .fill = fill_bar},
    {"In", 20, .drop = 5, .only = SD_ON_SCREEN, .unless = COUNTED, .style = SD_DIM,
     .fill = fill_module},

    {.key = "id", .needs = NODES, .fill = sd_fill_row_number},
    {.key = "parent", .needs = NODES, SD_MEMBER(struct sd_diff_node, parent)},
    {"function", .key = "name", .only = SD_IN_PRINT, .unless = CALLS, NAME(0)},
    {"caller", .key = "caller", .only = SD_IN_PRINT, .needs = CALLERS, NAME(CALLERS)},
    {"callee", .key = "callee", .only = SD_IN_PRINT, .needs = CALLEES, NAME(CALLEES)},
    {.key = "module", .needs = FUNCTIONS, .fill = fill_module},
    {.key = "self", .unless = CALLS | TWO, WEIGHT(self, SD_A)},
    {.key = "total", .unless = TWO, WEIGHT(total, SD_A)},
    {.key = "calls", .unless = NODES | TWO, COUNT(SD_A)},
    /* With two profiles, JSON has A's figures in the row itself as well as under "a". */
    {.key = "self", .only = SD_IN_JSON, .needs = TWO, .unless = CALLS, WEIGHT(self, SD_A)},
    {.key = "total", .only = SD_IN_JSON, .needs = TWO, WEIGHT(total, SD_A)},
    {.key = "calls", .only = SD_IN_JSON, .needs = TWO, .unless = NODES, COUNT(SD_A)},
    {.key = "a.self", .needs = TWO, .unless = CALLS, WEIGHT(self, SD_A)},
    {.key = "a.total", .needs = TWO, WEIGHT(total, SD_A)},
    {.key = "a.calls", .needs = TWO, .unless = NODES, COUNT(SD_A)},
    {.key = "b.self", .needs = TWO, .unless = CALLS, WEIGHT(self, SD_B)},
    {.key = "b.total", .needs = TWO, WEIGHT(total, SD_B)},
    {.key = "b.calls", .needs = TWO, .unless = NODES, COUNT(SD_B)},
    {.key = "change", .needs = TWO, .unless = CALLS, .fill = fill_change},
    {.key = "status", .needs = TWO, .unless = CALLS, .fill = fill_status},
    {0},
};

static unsigned traits_of(const struct sd_stacks *stacks, unsigned if_counted)
{
    return (sd_stacks_compared(stacks) ? TWO : 0) | (stacks->estimated ? if_counted : 0);
}

struct sd_listing sd_function_listing(const struct sd_stacks *stacks)
{
    return (struct sd_listing){columns, stacks, FUNCTIONS | traits_of(stacks, COUNTED | ESTIMATED),
                               SD_ITEMS(stacks->functions)};
}

struct sd_listing sd_stack_tree_listing(const struct sd_stacks *stacks, const struct sd_diff *tree,
                                        bool bottom_up)
{
    return (struct sd_listing){columns, stacks,
                               NODES | traits_of(stacks, 0) | (bottom_up ? BOTTOM_UP : 0),
                               SD_ITEMS(tree->nodes)};
}

struct sd_listing sd_call_listing(const struct sd_stacks *stacks, const sd_calls *calls,
                                  unsigned ends, uint32_t function, sd_rows *rows)
{
    rows->count = 0;
    for (uint32_t row = 0; row < calls->count; row++)
        if ((ends != CALLERS || calls->at[row].callee == function) &&
            (ends != CALLEES || calls->at[row].caller == function))
            SD_PUSH(*rows, row);
    return (struct sd_listing){columns, stacks, CALLS | ends | traits_of(stacks, COUNTED),
                               SD_ITEMS(*calls), .order = rows};
}
