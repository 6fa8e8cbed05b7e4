#include "tui/widgets/tree.h"
#include "core/base/text.h"
#include "tui/widgets/names.h"

void sd_tree_list_fill(struct sd_table *list, uint32_t row)
{
    SD_SCOPED sd_rows rows = {0};
    list->is_tree = true;
    sd_folding_reset(&list->folding);
    if (list->unfolded)
        sd_folding_unfold_all(&list->folding);
    for (uint32_t item = 0; item < list->folding.items.count; item++)
        SD_PUSH(rows, list->first_row + item);
    sd_table_set_rows(list, rows.at, rows.count);
    sd_tree_list_go_to(list, row);
}

void sd_tree_list_arrange(struct sd_table *list)
{
    SD_EACH (row, list->rows)
        *row -= list->first_row;
    sd_folding_apply(&list->folding, &list->rows);
    SD_EACH (row, list->rows)
        *row += list->first_row;
}

void sd_tree_list_go_to(struct sd_table *list, uint32_t row)
{
    if (row - list->first_row >= list->folding.items.count)
        return;
    if (!sd_tree_list_item(list, row)->run && sd_table_go_to(list, row))
        return;
    sd_folding_reveal(&list->folding, row - list->first_row);
    sd_table_sort(list);
    sd_table_go_to(list, row);
}

const struct sd_fold_item *sd_tree_list_item(const struct sd_table *list, uint32_t row)
{
    return &list->folding.items.at[row - list->first_row];
}

void sd_tree_list_name(const struct sd_table *list, uint32_t row, sd_str name,
                       struct sd_field *field)
{
    const struct sd_fold_item *item = sd_tree_list_item(list, row);
    struct sd_pen *pen = field->pen;
    if (!pen) {
        sd_append_node_name(&field->text, item->service, name);
        return;
    }
    sd_put_repeated(pen, SD_PLAIN, " ", (int)SD_MIN(item->indent, (uint32_t)sd_pen_room(pen) / 4));
    if (item->run) {
        sd_put(pen, SD_ACCENT, "%s", sd_glyph("▸", "+"));
        sd_put(pen, SD_DIM, "%u small calls: %s, …", item->run, sd_text(name));
        return;
    }
    if (item->callers_left_out)
        sd_put(pen, SD_ACCENT, "%s%u ", sd_glyph("⋮", ":"), item->callers_left_out);
    if (item->folded)
        sd_put_text(pen, SD_ACCENT, sd_glyph("▸", "+"));
    bool as_above = item->parent != SD_NONE && !item->callers_left_out &&
                    list->folding.items.at[item->parent].service == item->service;
    bool crowded = sd_node_name_width(item->service, name) > sd_pen_room(pen);
    sd_put_node_name(pen, as_above && crowded ? 0 : item->service, name);
}

static uint32_t item_in_view(const struct sd_table *list)
{
    uint32_t row = sd_table_row(list);
    return row == SD_NONE ? SD_NONE : row - list->first_row;
}

static bool can_unfold(struct sd_press press)
{
    const struct sd_table *list = press.state;
    return item_in_view(list) != SD_NONE && sd_folding_hides(&list->folding, item_in_view(list));
}

static void unfold(struct sd_press press)
{
    struct sd_table *list = press.state;
    sd_folding_unfold(&list->folding, item_in_view(list));
    sd_table_sort(list);
}

static bool has_rows(struct sd_press press)
{
    return item_in_view(press.state) != SD_NONE;
}

/* On a row without callees it folds the caller. */
static void fold(struct sd_press press)
{
    struct sd_table *list = press.state;
    struct sd_fold_item *items = list->folding.items.at;
    uint32_t at = item_in_view(list);
    if (items[at].subtree_end == at + 1)
        at = items[at].parent;
    if (at == SD_NONE)
        return;
    items[at].folded = true;
    sd_table_sort(list);
    sd_table_go_to(list, list->first_row + at);
}

static void toggle_all(struct sd_press press)
{
    struct sd_table *list = press.state;
    list->unfolded = !list->unfolded;
    sd_tree_list_fill(list, sd_table_row(list));
}

const struct sd_key sd_tree_keys[] = {
    {"unfold", "Space", "unfold", "Show the rows that this one stands for", .run = unfold,
     .when = can_unfold},
    {"fold", "Space", "fold", "Fold this row's callees away", .run = fold, .when = has_rows},
    {"unfold-all", "z", NULL, "Show every row, or leave out again those that say little",
     .run = toggle_all, .when = has_rows},
    {0},
};

const struct sd_term sd_tree_terms[] = {
    {"small calls",
     "Calls that each take under 2% of the request, and neither changed nor failed."},
    {"dots and a number",
     "Before a name: that many callers, which only pass the time on, are left out."},
    {0},
};
