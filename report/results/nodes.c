#include "report/results/nodes.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/compare/operation_text.h"
#include <math.h>

enum { DEEPEST_INDENT = 16 };

static void fill_or_dash(struct sd_field *field, double number, struct sd_label (*format)(double))
{
    if (isnan(number) && field->face & SD_FOR_PEOPLE)
        sd_field_string(field, "-");
    else
        sd_field_number(field, number, format);
}

/* ---- Groups ---- */

enum { DATED = 1 };

struct group_row {
    struct sd_label side; /* "A", "B" or "B2" */
    const char *label;
    struct sd_group_figures figures;
    const struct sd_group *group; /* for the dates */
};

static void fill_group(struct sd_field *field)
{
    const struct group_row *row = field->item;
    sd_field_text(field, "%s %s", row->side.text, row->label);
}

/* The column's argument says whether it is of the end. */
static void fill_date(struct sd_field *field)
{
    const struct sd_group *group = ((const struct group_row *)field->item)->group;
    const struct sd_spans *spans = &group->incident->spans;
    bool end = field->column->argument;
    if (!group->requests.count) {
        sd_field_string(field, "-");
        return;
    }
    uint32_t root = spans->requests.at[end ? SD_LAST(group->requests) : group->requests.at[0]].root;
    struct sd_label time = sd_rfc3339(end ? sd_span_end(spans, root) : spans->start_ns[root]);
    sd_field_text(field, "%.10s %.8s", time.text, time.text + 11);
}

static void fill_figure(struct sd_field *field)
{
    fill_or_dash(field, *(const double *)sd_field_member(field), field->column->format);
}

#define FIGURE(member, how) \
    .right = true, SD_FILL_FROM(struct group_row, figures.member, fill_figure), .format = (how)

static const struct sd_column group_columns[] = {
    {"Group", .fill = fill_group},
    {.key = "label", SD_MEMBER(struct group_row, label)},
    {"From (UTC)", .needs = DATED, .fill = fill_date},
    {"To", .needs = DATED, .fill = fill_date, .argument = true},
    {"Requests", .right = true, .key = "requests", SD_MEMBER(struct group_row, figures.requests)},
    {"a second", .needs = DATED, FIGURE(rate, sd_number)},
    {"Failed", .right = true, .key = "errors", SD_MEMBER(struct group_row, figures.errors)},
    {"Mean", .key = "mean_ns", FIGURE(mean_ns, sd_duration)},
    {"p50", .key = "p50_ns", FIGURE(p50_ns, sd_duration)},
    {"p95", .key = "p95_ns", FIGURE(p95_ns, sd_duration)},
    {"p99", .key = "p99_ns", FIGURE(p99_ns, sd_duration)},
    {.key = "rate", SD_MEMBER(struct group_row, figures.rate)},
    {0},
};

void sd_print_groups(FILE *out, enum sd_output_format format, const struct sd_comparison *c,
                     const struct sd_split_table *split, bool dated)
{
    SD_SCOPED SD_VEC(struct group_row) rows = {0};
    for (int side = 0; side < (split || c->diff.one_sided ? 1 : SD_SIDES); side++)
        SD_PUSH(rows, (struct group_row){sd_label_of("%c", 'A' + side), c->label[side],
                                         c->diff.group[side], &c->selection[side].group});
    for (size_t i = 0; split && i < split->columns.count; i++)
        SD_PUSH(rows, (struct group_row){sd_label_of("B%zu", i + 1), split->columns.at[i].label,
                                         split->columns.at[i].figures});
    sd_print_listing(
        out, (struct sd_listing){group_columns, .traits = dated ? DATED : 0, SD_ITEMS(rows)},
        format, SIZE_MAX);
}

json_t *sd_group_json(const struct sd_group_figures *figures, const char *label)
{
    return sd_item_json((struct sd_listing){.columns = group_columns},
                        &(struct group_row){.label = label, .figures = *figures});
}

/* ---- One side of a node ---- */

enum { WITH_KERNEL = 1, WITH_SELF_KERNEL = 2 };

struct side_row {
    struct sd_node_side own;
    double present_mean_ns;
    const struct sd_kernel_time *kernel[2]; /* of the whole span, and of its self time */
};

static json_t *times_json(const char *const *names, const int64_t *ns, int count, double requests)
{
    json_t *object = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(object, names[i], sd_json_number((double)ns[i] / requests));
    return object;
}

static json_t *syscalls_json(const struct sd_kernel_time *time, double requests)
{
    json_t *object = json_object();
    SD_EACH (call, time->syscalls)
        sd_json_set(object, sd_text(call->name),
                    json_pack("{s:o,s:o,s:o,s:s}", "count",
                              sd_json_number((double)call->count / requests), "ns",
                              sd_json_number((double)call->ns / requests), "errors",
                              sd_json_number((double)call->errors / requests), "family",
                              sd_syscall_family(call->name)));
    return object;
}

enum { STATES, REASONS, SYSCALLS };

static void fill_kernel(struct sd_field *field)
{
    const struct sd_kernel_time *time =
        *(const struct sd_kernel_time *const *)sd_field_member(field);
    double requests = (double)((const struct side_row *)field->item)->own.requests;
    if (time && field->column->argument == STATES)
        field->json = times_json(sd_state_names, time->state_ns, SD_STATES, requests);
    else if (time && field->column->argument == REASONS)
        field->json = times_json(sd_reason_names, time->blocked_ns, SD_REASONS, requests);
    else if (time)
        field->json = syscalls_json(time, requests);
}

#define SIDE(member) SD_MEMBER(struct side_row, member)
#define KERNEL(self, part)                                                \
    .only = SD_IN_JSON, .needs = (self) ? WITH_SELF_KERNEL : WITH_KERNEL, \
    SD_FILL_FROM(struct side_row, kernel[self], fill_kernel), .argument = (part)

static const struct sd_column side_columns[] = {
    {.key = "calls", SIDE(own.calls)},
    {.key = "present", .only = SD_IN_JSON, SIDE(own.present)},
    {.key = "requests", .only = SD_IN_JSON, SIDE(own.requests)},
    {.key = "errors", .only = SD_IN_JSON, SIDE(own.errors)},
    {.key = "on_critical", .only = SD_IN_JSON, SIDE(own.on_critical)},
    {.key = "mean_ns", SIDE(own.mean[SD_DURATION])},
    {.key = "present_mean_ns", SIDE(present_mean_ns)},
    {.key = "self_ns", SIDE(own.mean[SD_SELF])},
    {.key = "critical_ns", SIDE(own.mean[SD_CRITICAL])},
    {.key = "stat_ns", .only = SD_IN_JSON, SIDE(own.stat)},
    {.key = "states_ns", KERNEL(0, STATES)},
    {.key = "blocked_ns", KERNEL(0, REASONS)},
    {.key = "syscalls", KERNEL(0, SYSCALLS)},
    {.key = "self_states_ns", KERNEL(1, STATES)},
    {.key = "self_blocked_ns", KERNEL(1, REASONS)},
    {.key = "self_syscalls", KERNEL(1, SYSCALLS)},
    {0},
};

static struct side_row side_row_of(const struct sd_node_side *side)
{
    return (struct side_row){*side, .present_mean_ns = side->mean[SD_DURATION] *
                                                       (double)side->requests /
                                                       (double)side->present};
}

static json_t *side_json(const struct sd_node_side *side)
{
    struct side_row row = side_row_of(side);
    return side->present ? sd_item_json((struct sd_listing){.columns = side_columns}, &row)
                         : json_null();
}

/* ---- Nodes ---- */

enum { TWO_SIDES = 1, SPLIT = 2 };

static const struct sd_node_listing *owner_of(const struct sd_field *field)
{
    return field->listing->owner;
}

/* The row's figures against one group of a split. */
static const struct sd_diff_node *figures_in(const struct sd_field *field, int group)
{
    const struct sd_split_table *split = owner_of(field)->split;
    const struct sd_diff_node *row = field->item;
    return split ? &split->columns.at[group].by_node[row->tree_node] : row;
}

static bool is_absent(const struct sd_diff_node *node)
{
    return !node->side[SD_A].present && !node->side[SD_B].present;
}

static void fill_own_name(struct sd_field *field)
{
    const struct sd_diff_node *row = field->item;
    sd_field_string(field, sd_text(row->own_name ? row->own_name : row->name));
}

static void fill_place(struct sd_field *field)
{
    const struct sd_diff_node *row = field->item;
    int depth = (int)SD_MIN(row->depth, DEEPEST_INDENT), room = owner_of(field)->name_room - depth;
    SD_SCOPED char *name = sd_operation_text(row->service, row->name);
    for (int i = 0; i < depth; i++)
        sd_field_string(field, owner_of(field)->indent);
    if (sd_text_width(name) <= room)
        sd_field_string(field, name);
    else
        sd_append_fitted(&field->text, name, room);
}

static void fill_time_in_a(struct sd_field *field)
{
    const struct sd_node_side *side = &((const struct sd_diff_node *)field->item)->side[SD_A];
    fill_or_dash(field, side->present ? side->stat : NAN, sd_duration);
}

static void fill_time_in_b(struct sd_field *field)
{
    const struct sd_node_side *side = &figures_in(field, field->column->argument)->side[SD_B];
    double ns = field->face == SD_IN_CSV ? side->mean[owner_of(field)->diff->metric] : side->stat;
    fill_or_dash(field, side->present ? ns : NAN, sd_duration);
}

static void fill_change(struct sd_field *field)
{
    const struct sd_diff_node *node = figures_in(field, field->column->argument);
    if (!is_absent(node) && field->face & SD_FOR_PEOPLE)
        sd_field_string(field, sd_node_change_text(node).text);
    else if (!is_absent(node))
        field->number = node->change;
}

static void fill_status(struct sd_field *field)
{
    const struct sd_diff_node *node = figures_in(field, field->column->argument);
    if (!is_absent(node) || field->face == SD_IN_JSON)
        sd_field_string(field, sd_node_status_name(node));
}

static void fill_p(struct sd_field *field)
{
    field->number = is_absent(figures_in(field, 0)) ? NAN : figures_in(field, 0)->p;
}

static void fill_share(struct sd_field *field)
{
    const struct sd_diff_node *node = figures_in(field, 0);
    bool is_telling = node->status != SD_SAME && fabs(node->share) >= SD_SMALLEST_PART;
    if (!is_absent(node) && (is_telling || field->face == SD_IN_JSON))
        sd_field_number(field, node->share, sd_percent);
}

static void fill_by_calls(struct sd_field *field)
{
    const struct sd_diff_node *node = figures_in(field, 0);
    sd_field_boolean(field, node->by_calls && node->status != SD_SAME);
}

static const char *remark_on(const struct sd_diff_node *node)
{
    if (node->status != SD_SLOWER && node->status != SD_FASTER)
        return node->unproven && !(fabs(node->change) <= SD_SAME_WITHIN) ? "unproven" : "";
    if (node->by_calls)
        return node->status == SD_SLOWER ? "more calls" : "fewer calls";
    if (node->status == SD_FASTER)
        return "faster";
    return node->by_tail ? "slower tail" : "slower";
}

static void fill_remark(struct sd_field *field)
{
    sd_field_string(field, remark_on(field->item));
}

static void fill_side(struct sd_field *field)
{
    int side = field->column->argument;
    const struct sd_diff_node *node = figures_in(field, 0);
    const struct sd_nodes_kernel *sums = &owner_of(field)->kernel[side];
    if (!node->side[side].present)
        return;
    struct side_row row = side_row_of(&node->side[side]);
    if (sums->whole && node->tree_node != SD_NONE && sums->whole[node->tree_node].matched) {
        row.kernel[0] = &sums->whole[node->tree_node];
        row.kernel[1] = &sums->self[node->tree_node];
    }
    unsigned traits = WITH_KERNEL | (row.kernel[1] ? WITH_SELF_KERNEL : 0);
    sd_field_item(field, (struct sd_listing){side_columns, .traits = traits}, &row);
}

/* A side's columns stand beside the node's in CSV. The argument is twice the column, plus the side.
 */
static void fill_side_cell(struct sd_field *field)
{
    const struct sd_node_side *side = &figures_in(field, 0)->side[field->column->argument % 2];
    struct side_row row = side_row_of(side);
    struct sd_field inner = {.face = field->face};
    sd_fill_field(&inner, field->listing, &side_columns[field->column->argument / 2], &row);
    field->number = side->present ? inner.number : NAN;
}

static void fill_groups(struct sd_field *field)
{
    field->json = json_array();
    for (int group = 0; (size_t)group < owner_of(field)->split->columns.count; group++) {
        const struct sd_diff_node *node = figures_in(field, group);
        json_array_append_new(
            field->json,
            json_pack("{s:o,s:s,s:o}", "change", sd_json_number(node->name ? node->change : NAN),
                      "status", sd_node_status_name(node), "b", side_json(&node->side[SD_B])));
    }
}

static void fill_group_label(struct sd_field *field)
{
    sd_field_string(field, owner_of(field)->split->columns.at[field->column->argument].label);
}

#define OF_TWO .needs = TWO_SIDES, .unless = SPLIT

static const struct sd_column node_columns[] = {
    {.key = "id", .fill = sd_fill_row_number},
    {.key = "parent", SD_MEMBER(struct sd_diff_node, parent)},
    {.key = "service", SD_STR_IN(struct sd_diff_node, service)},
    {.key = "name", .fill = fill_own_name},
    {"A", .right = true, .fill = fill_time_in_a},
    {"B", .right = true, OF_TWO, .fill = fill_time_in_b},
    {"Change", .right = true, OF_TWO, .fill = fill_change},
    {"Share", .right = true, OF_TWO, .fill = fill_share},
    {"Verdict", OF_TWO, .fill = fill_remark},
    {.key = "change", .fill = fill_change},
    {.key = "status", .fill = fill_status},
    {.key = "p", .only = SD_IN_JSON, .fill = fill_p},
    {.key = "share", .only = SD_IN_JSON, .fill = fill_share},
    {.key = "by_calls", .only = SD_IN_JSON, .fill = fill_by_calls},
    {.key = "a", .only = SD_IN_JSON, .fill = fill_side, .argument = SD_A},
    {.key = "b", .only = SD_IN_JSON, .fill = fill_side, .argument = SD_B},
    {.key = "columns", .only = SD_IN_JSON, .needs = SPLIT, .fill = fill_groups},
    {0},
};

/* In CSV the first group has the plain columns. */
static void add_group_columns(struct sd_node_listing *nodes, int group)
{
    const struct sd_column each[] = {
        {sd_lasting("B%d", group + 1), .right = true, .fill = fill_time_in_b},
        {"Change", .right = true, .fill = fill_change},
        {.csv_key = "label", .fill = fill_group_label},
        {.csv_key = "change", .fill = fill_change},
        {.csv_key = "status", .fill = fill_status},
        {.csv_key = "ns", .fill = fill_time_in_b},
        {0},
    };
    SD_EACH_COLUMN (column, each) {
        if (!column->title && !group)
            continue;
        SD_PUSH(nodes->columns, *column);
        SD_LAST(nodes->columns).argument = group;
        if (column->csv_key)
            SD_LAST(nodes->columns).csv_key = sd_lasting("b%d_%s", group + 1, column->csv_key);
    }
}

struct sd_listing sd_list_nodes(struct sd_node_listing *nodes)
{
    static const char *const times[] = {"duration", "self time", "critical time"};
    const struct sd_diff *diff = nodes->diff;
    const char *title =
        sd_lasting("%s%s%s per request", diff->stat ? sd_stat_names[diff->stat] : "",
                   diff->stat ? " of " : "", times[diff->metric]);
    SD_PUSH(nodes->columns, (struct sd_column){title, .fill = fill_place});
    SD_EACH_COLUMN (column, node_columns)
        SD_PUSH(nodes->columns, *column);
    for (int side = 0; side < SD_SIDES; side++)
        SD_EACH_COLUMN (column, side_columns)
            if (sd_column_shows(column, 0, SD_IN_CSV))
                SD_PUSH(nodes->columns,
                        (struct sd_column){.csv_key = sd_lasting("%c_%s", 'a' + side, column->key),
                                           .fill = fill_side_cell,
                                           .argument = 2 * (int)(column - side_columns) + side});
    for (int group = 0; nodes->split && (size_t)group < nodes->split->columns.count; group++)
        add_group_columns(nodes, group);
    SD_PUSH(
        nodes->columns,
        (struct sd_column){.key = "label", SD_FILL_FROM(struct sd_diff_node, name, sd_fill_name)});
    SD_PUSH(nodes->columns, (struct sd_column){0});
    return (struct sd_listing){nodes->columns.at, nodes,
                               (diff->one_sided ? 0 : TWO_SIDES) | (nodes->split ? SPLIT : 0),
                               SD_ITEMS((nodes->split ? &nodes->split->rows : diff)->nodes)};
}
