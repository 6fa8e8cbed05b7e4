#include "report/layout/requests.h"
#include "tui/screens/select/select.h"
#include <math.h>

enum { TICK, TRACE, START, DURATION, SELF, SPANS, TYPE, NOTES };
enum { TRACE_DIGITS = 8 };

static const struct sd_column columns[] = {
    [TICK] = {"Use", .width = 3},
    [TRACE] = {"Trace", .width = TRACE_DIGITS},
    [START] = {"Start", 12, .drop = 2},
    [DURATION] = {"Duration", 9, .right = true},
    [SELF] = {"Self", 8, .right = true, .drop = 1},
    [SPANS] = {"Spans", 6, .right = true, .drop = 3},
    [TYPE] = {"Type", 16, .grows = true, .drop = 1},
    [NOTES] = {"Notes", 8, .grows = true},
    {0},
};

static void fill_notes(const struct sd_checklist *list, uint32_t request, struct sd_field *field)
{
    const struct sd_abnormal *abnormal = &list->comparison->abnormal;
    const struct sd_spans *spans = &list->comparison->incident[list->side]->spans;
    bool slow = abnormal->found && abnormal->slow[request];
    if (slow)
        sd_field_text(field, "abnormal");
    sd_field_flags(field, spans->requests.at[request].flags);
    if (slow) {
        field->number -= UINT16_MAX;
        field->style = SD_WORSE;
    }
}

static void fill_cell(void *owner, uint32_t request, int column, struct sd_field *field)
{
    const struct sd_checklist *list = owner;
    const struct sd_selection *selection = &list->comparison->selection[list->side];
    const struct sd_spans *spans = &selection->group.incident->spans;
    uint32_t root = spans->requests.at[request].root;
    bool ticked = !(selection->excluded[request] & SD_UNTICKED);
    field->style = ticked ? SD_PLAIN : SD_DIM;
    if (column == TICK) {
        field->number = ticked;
        sd_field_text(field, ticked ? "[x]" : "[ ]");
    } else if (column == TRACE) {
        sd_field_trace(field, spans, root, TRACE_DIGITS);
    } else if (column == START) {
        sd_field_clock(field, spans->start_ns[root], spans->start_ns[0], 3);
    } else if (column == DURATION || column == SELF) {
        int64_t ns =
            (column == SELF ? selection->focus_self_ns : selection->focus_duration_ns)[request];
        sd_field_number(field, ns < 0 ? NAN : (double)ns, sd_duration);
    } else if (column == SPANS) {
        sd_field_count(field, spans->subtree_end[root] - root);
    } else if (column == TYPE) {
        const struct sd_tree_node *type =
            &list->comparison->tree.nodes.at[selection->group.node[root]];
        sd_append_text(&field->text, sd_text(type->name));
    } else {
        fill_notes(list, request, field);
    }
}

void sd_checklist_init(struct sd_checklist *list, const struct sd_comparison *comparison,
                       enum sd_side side)
{
    *list = (struct sd_checklist){.comparison = comparison, .side = side, .stale = true};
    sd_table_init(&list->table, columns, fill_cell, list);
    list->table.sort_column = DURATION;
    list->table.falling = true;
    list->table.empty = "No request fits the ranges and the filter.";
}

void sd_checklist_refresh(struct sd_checklist *list)
{
    SD_SCOPED sd_rows requests = {0};
    if (!list->stale)
        return;
    list->stale = false;
    bool at_top = list->table.cursor == 0;
    sd_tickable_requests(list->comparison, list->side, &requests);
    sd_table_set_rows(&list->table, requests.at, requests.count);
    if (at_top)
        list->table.cursor = 0;
}

uint32_t sd_checklist_request(struct sd_checklist *list)
{
    sd_checklist_refresh(list);
    return sd_table_row(&list->table);
}

void sd_checklist_draw(struct sd_checklist *list, struct sd_area area, bool focused)
{
    const struct sd_selection *selection = &list->comparison->selection[list->side];
    sd_checklist_refresh(list);
    struct sd_pen rule = sd_draw_rule(
        &area, focused,
        sd_label_of("%s of %s", selection->group.incident->is_sample ? "Sample" : "Requests",
                    sd_side_letter(list->side))
            .text);
    list->table.unfocused = !focused;
    sd_table_draw(&list->table, area);
    sd_put_right(&rule, SD_DIM, " %s of %s ticked ", sd_count(selection->group.requests.count).text,
                 sd_count(list->table.rows.count).text);
    if (selection->filter)
        sd_put(&rule, SD_MARKED, " filter: %s ", selection->filter);
}
