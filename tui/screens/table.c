/* The Table screen: the diff's nodes as a tree, or flat by operation. */
#include "core/base/text.h"
#include "report/layout/figures.h"
#include "report/layout/outline.h"
#include "tui/screens/spans.h"
#include "tui/widgets/icicle.h"
#include "tui/widgets/tree.h"
#include <math.h>

enum { NAME, MEAN_A, MEAN_B, DELTA, CHANGE, SHARE, CALLS_A, CALLS_B, ERRORS, ON_PATH, VERDICT };

static const struct sd_column columns[] = {
    [NAME] = {"Operation", 34, .grows = true},
    [MEAN_A] = {"A", 8, .right = true},
    [MEAN_B] = {"B", 8, .right = true},
    [DELTA] = {"B - A", 9, .right = true, .drop = 1},
    [CHANGE] = {"Change", 7, .right = true},
    [SHARE] = {"Share", 6, .right = true, .drop = 2},
    [CALLS_A] = {"Calls A", 8, .right = true, .drop = 4},
    [CALLS_B] = {"Calls B", 8, .right = true, .drop = 3},
    [ERRORS] = {"Errors B", 9, .right = true, .drop = 5},
    [ON_PATH] = {"On path", 8, .right = true, .drop = 6},
    [VERDICT] = {" Verdict", 28, .grows = true, .drop = 7},
    {0},
};

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_table table;
    struct sd_diff flat_diff;
    bool flat;
};

static const struct sd_diff *diff_of(const struct screen *screen)
{
    return screen->flat ? &screen->flat_diff : &screen->tui->comparison->diff;
}

static struct sd_label share_text(double share)
{
    return sd_percent(fabs(share) < 0.005 ? 0 : share);
}

/* A run of small calls has only the sums of their means: quantiles do not add up. */
static void fill_run_cell(const struct sd_diff *diff, const struct sd_fold_item *run, int column,
                          struct sd_field *field)
{
    field->style = SD_DIM;
    if ((column == MEAN_A || column == MEAN_B) && diff->stat == SD_MEAN)
        sd_field_number(field, run->run_time[column == MEAN_B], sd_duration);
}

static void put_if_room(struct sd_pen *pen, struct sd_label note)
{
    if (sd_text_width(note.text) < sd_pen_room(pen))
        sd_put_right(pen, SD_DIM, "%s", note.text);
}

static void fill_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    const struct sd_table *tree = &((struct screen *)owner)->table;
    if (column != NAME && field->pen && sd_tree_list_item(tree, row)->run) {
        fill_run_cell(diff_of(owner), sd_tree_list_item(tree, row), column, field);
        return;
    }
    const struct sd_diff *diff = diff_of(owner);
    const struct sd_diff_node *node = &diff->nodes.at[row];
    const struct sd_node_side *a = &node->side[SD_A], *b = &node->side[SD_B];
    switch (column) {
    case NAME:
        sd_tree_list_name(tree, row, node->name, field);
        if (field->pen && sd_node_is_rare(diff, node))
            put_if_room(field->pen, sd_rare_text(diff, node));
        break;
    case MEAN_A:
    case MEAN_B:
        if (!node->side[column == MEAN_B].present)
            break;
        sd_field_text(field, "%s", sd_node_is_rare(diff, node) ? "*" : "");
        sd_field_number(field, sd_node_figure(diff, node, column == MEAN_B), sd_duration);
        break;
    case DELTA:
        sd_field_number(field, sd_node_figure(diff, node, SD_B) - sd_node_figure(diff, node, SD_A),
                        sd_duration_delta);
        field->style = sd_status_style(node->status);
        break;
    case CHANGE:
        sd_field_change(field, node);
        break;
    case SHARE:
        sd_field_number(field, node->share, share_text);
        field->style = node->status == SD_SAME ? SD_DIM : SD_PLAIN;
        break;
    case CALLS_A:
    case CALLS_B:
        sd_field_number(field, sd_calls_figure(diff, column == CALLS_A ? a : b), sd_number);
        break;
    case ERRORS:
        sd_field_number(field, sd_error_rate(b), sd_percent);
        field->style = b->errors ? SD_WARNING : SD_DIM;
        break;
    case ON_PATH:
        sd_field_number(field, b->present ? (double)b->on_critical / (double)b->present : NAN,
                        sd_percent);
        break;
    default:
        sd_field_text(field, " %s", sd_node_verdict(diff, node).text);
        field->style = sd_status_style(node->status);
    }
}

static void keep_tree_shape(void *owner, sd_rows *rows)
{
    sd_order_as_tree(diff_of(owner), rows);
}

static void list_nodes(struct screen *screen, uint32_t row)
{
    const struct sd_diff *diff = diff_of(screen);
    struct sd_folding *folding = &screen->table.folding;
    folding->items.count = 0;
    SD_EACH (node, diff->nodes) {
        const struct sd_node_side *a = &node->side[SD_A], *b = &node->side[SD_B];
        bool changed = sd_change_matters(diff, (uint32_t)(node - diff->nodes.at));
        SD_PUSH(folding->items,
                (struct sd_fold_item){node->parent,
                                      node->subtree_end,
                                      node->service,
                                      {a->mean[SD_DURATION], b->mean[SD_DURATION]},
                                      {a->mean[diff->metric], b->mean[diff->metric]},
                                      .notable = changed || b->errors > a->errors});
    }
    sd_tree_list_fill(&screen->table, row);
}

static void open_screen(void *state)
{
    struct screen *screen = state;
    sd_table_init(&screen->table, columns, fill_cell, screen);
    screen->table.arrange = keep_tree_shape;
    screen->panes.table[0] = &screen->table;
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_table_free(&screen->table);
    sd_diff_free(&screen->flat_diff);
}

static void update(void *state)
{
    static const char *const titles[SD_STATS][SD_SIDES] = {
        {"A", "B"}, {"p50 A", "p50 B"}, {"p95 A", "p95 B"}, {"p99 A", "p99 B"}};
    struct screen *screen = state;
    const struct sd_comparison *comparison = screen->tui->comparison;
    uint32_t row = sd_current_row(screen->tui);
    if (screen->flat) {
        sd_comparison_flat(comparison, &screen->flat_diff);
        if (row != SD_NONE)
            row = sd_find_operation(&screen->flat_diff, &comparison->diff.nodes.at[row]);
    }
    for (int column = MEAN_B; column <= VERDICT; column++)
        screen->table.columns[column].hidden = comparison->diff.one_sided && column != CALLS_A;
    screen->table.columns[MEAN_A].title = titles[comparison->diff.stat][SD_A];
    screen->table.columns[MEAN_B].title = titles[comparison->diff.stat][SD_B];
    /* Failures matter more than the columns that a narrow terminal would keep instead. */
    bool fails = false;
    SD_EACH (node, comparison->diff.nodes)
        fails |= node->side[SD_B].errors > 0;
    screen->table.columns[ERRORS].drop = fails ? 1 : columns[ERRORS].drop;
    screen->table.columns[DELTA].drop = fails ? 2 : columns[DELTA].drop;
    list_nodes(screen, row);
}

static void moved(void *state)
{
    struct screen *screen = state;
    const struct sd_diff *diff = &screen->tui->comparison->diff;
    uint32_t row = sd_table_row(&screen->table);
    if (row != SD_NONE && screen->flat)
        row = sd_find_operation(diff, &screen->flat_diff.nodes.at[row]);
    if (row != SD_NONE)
        sd_choose_node(screen->tui, diff->nodes.at[row].tree_node);
}

/* Among `count` of the listed rows, from the place `first` on. */
static bool lists_rare_node(const struct screen *screen, size_t first, size_t count)
{
    const struct sd_diff *diff = diff_of(screen);
    const sd_rows *rows = &screen->table.rows;
    for (size_t place = first; place < SD_MIN(first + count, rows->count); place++)
        if (sd_node_is_rare(diff, &diff->nodes.at[rows->at[place]]) &&
            !sd_tree_list_item(&screen->table, rows->at[place])->run)
            return true;
    return false;
}

/* The footnote keeps its line while no star is in sight, so that scrolling moves no row. */
static void draw_rows(struct screen *screen, struct sd_area area, bool with_footnote)
{
    struct sd_table *table = &screen->table;
    with_footnote = with_footnote && lists_rare_node(screen, 0, table->rows.count);
    struct sd_pen footnote = sd_pen_at(sd_cut_bottom(&area, with_footnote), 0);
    sd_table_draw(table, area);
    if (with_footnote && lists_rare_node(screen, table->top, (size_t)area.height - 1))
        sd_put_text(&footnote, SD_DIM,
                    "* A rare call: its time is spread over all requests, also those without it.");
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    if (!screen->table.rows.count) {
        sd_draw_no_requests(screen->tui, area);
        return;
    }
    struct sd_area below = sd_cut_bottom(&area, area.height > 10 ? SD_ICICLE_DETAIL_LINES : 0);
    draw_rows(screen, area, below.height);
    struct sd_pen rule =
        sd_draw_node_detail(screen->tui, diff_of(screen), sd_table_row(&screen->table), &below);
    sd_table_put_place(&screen->table, &rule);
    if (screen->table.folding.only_notable)
        sd_put_right(&rule, SD_ACCENT, " only changes ");
}

static void describe(void *state, sd_settings *flags)
{
    if (((struct screen *)state)->flat)
        sd_settings_add(flags, "flat", "");
}

static void identify(void *state, sd_buffer *out)
{
    struct screen *screen = state;
    uint32_t row = sd_table_row(&screen->table);
    if (row != SD_NONE)
        sd_append_text(out, sd_text(diff_of(screen)->nodes.at[row].name));
}

static void toggle_flat(struct sd_press press)
{
    struct screen *screen = press.state;
    screen->flat = !screen->flat;
    update(screen);
}

static bool is_flat(struct sd_press press)
{
    return ((struct screen *)press.state)->flat;
}

static void step_change(struct sd_press press)
{
    struct screen *screen = press.state;
    sd_tree_list_go_to(&screen->table,
                       sd_step_change(press, diff_of(screen), sd_table_row(&screen->table)));
}

static void toggle_only_changed(struct sd_press press)
{
    struct screen *screen = press.state;
    struct sd_folding *folding = &screen->table.folding;
    bool any = false;
    SD_EACH (item, folding->items)
        any |= item->notable;
    if (!any)
        sd_tui_say(press.tui, "%s", sd_no_change_text(diff_of(screen)));
    folding->only_notable = any && !folding->only_notable;
    sd_table_sort(&screen->table);
}

static const struct sd_key keys[] = {
    {"open", "Enter", "span", "Open the node on the Span screen", .run = sd_go_to,
     .screen = "span"},
    {"tree", "T", "tree", "Show the nodes as a tree again", .run = toggle_flat, .when = is_flat},
    {"flat", "T", "flat", "Show a row for each operation, wherever it is called",
     .run = toggle_flat},
    SD_CHANGE_KEYS(step_change),
    {"only-changed", "o", "changed", "Show only what changed, or everything again",
     .run = toggle_only_changed},
    {0},
};

static const struct sd_term terms[] = {
    {"*", "At most one request in five makes the call. Its time in those is beside its name, if "
          "there is room, and below the table."},
    {"Share", "The node's own part of the change in its request type's latency."},
    {"Calls", "For each request of the node's type."},
    {"Errors B", "The share of its calls in B that failed."},
    {"On path", "The share of B's requests with the node in which it is on the critical path."},
    {0},
};

const struct sd_view sd_table_view = {
    .name = "table",
    .title = "Table",
    .summary = "Every node with its figures. In a tree, sorting orders the calls of each caller.",
    .shortcut = 3,
    .compares_spans = true,
    .keys = keys,
    .terms = terms,
    .more_terms = sd_tree_terms,
    .command = "diff",
    .reads = sd_holds_spans,
    SD_STATE(struct screen),
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .moved = moved,
    .describe = describe,
    .identify = identify,
};
