/* The Breakdown screen: the calls of one node, by the values of an attribute. */
#include "report/results/breakdown.h"
#include "core/base/secrets.h"
#include "core/base/text.h"
#include "core/compare/filter.h"
#include "tui/screens/spans.h"
#include "tui/widgets/icicle.h"
#include <string.h>

enum { VALUES, ATTRIBUTES };
enum { KEY, COUNT, FIRST };
enum { RULE_AND_TITLES = 2, MOST_TEXT_LINES = 4 };

static const struct sd_column columns[] = {
    [KEY] = {"Attribute", 24, .grows = true},
    [COUNT] = {"Values", 6, .right = true},
    [FIRST] = {" The value that adds most", 26, .grows = true, .drop = 1},
    {0},
};

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_table values, attributes;
    struct sd_node_breakdown breakdown;
    sd_rows order; /* of the values in sight */
    uint32_t row;  /* of the diff */
    uint32_t node; /* that the breakdown is of */
    sd_str key;    /* whose values are in sight */
};

static void fill_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    const struct sd_node_breakdown *breakdown = owner;
    const struct sd_attribute_rows *attribute = &breakdown->attributes.at[row];
    if (column == KEY)
        sd_field_str(field, attribute->key);
    else if (column == COUNT)
        sd_field_count(field, attribute->count);
    else
        sd_field_text(field, " %s", sd_value_text(&breakdown->rows.at[attribute->first]));
}

static void open_screen(void *state)
{
    struct screen *screen = state;
    screen->node = SD_NONE;
    sd_table_init(&screen->attributes, columns, fill_cell, &screen->breakdown);
    screen->panes = (struct sd_panes){.table = {&screen->values, &screen->attributes}};
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_table_free(&screen->values);
    sd_table_free(&screen->attributes);
    sd_node_breakdown_free(&screen->breakdown);
    SD_FREE(screen->order);
}

static void list_values(struct screen *screen)
{
    uint32_t row = sd_table_row(&screen->attributes);
    struct sd_attribute_rows attribute =
        row == SD_NONE ? (struct sd_attribute_rows){0} : screen->breakdown.attributes.at[row];
    screen->key = attribute.key;
    screen->order.count = 0;
    for (uint32_t i = 0; i < attribute.count; i++)
        SD_PUSH(screen->order, attribute.first + i);
    sd_table_show(&screen->values, sd_breakdown_listing(&screen->breakdown, &screen->order));
    screen->values.cursor = 0;
}

static void moved(void *state)
{
    struct screen *screen = state;
    uint32_t row = sd_table_row(&screen->attributes);
    if (row != SD_NONE && screen->breakdown.attributes.at[row].key != screen->key)
        list_values(screen);
}

/* The attribute in which a cause at this node lies, or 0. */
static sd_str key_of_cause(const struct sd_tui *tui)
{
    if (tui->why)
        SD_EACH (cause, tui->why->causes)
            if (cause->tree_node == tui->node && cause->details.count)
                return cause->details.at->key;
    return 0;
}

static void work_out(void *state, const atomic_bool *cancel)
{
    struct screen *screen = state;
    (void)cancel;
    sd_break_node_down(screen->tui->comparison, screen->node, screen->tui->comparison->metric,
                       &screen->breakdown);
}

static void update(void *state)
{
    struct screen *screen = state;
    struct sd_tui *tui = screen->tui;
    screen->row = sd_settle_row(tui);
    sd_str wanted = screen->node == tui->node ? screen->key : key_of_cause(tui);
    screen->node = screen->row == SD_NONE ? SD_NONE : tui->node;
    sd_tui_wait(tui, "Counting values", work_out, screen);
    sd_table_set_rows(&screen->attributes, NULL, screen->breakdown.attributes.count);
    screen->attributes.cursor = 0;
    for (uint32_t row = 0; row < screen->breakdown.attributes.count; row++)
        if (screen->breakdown.attributes.at[row].key == wanted)
            sd_table_go_to(&screen->attributes, row);
    list_values(screen);
}

static const struct sd_value_row *value_in_view(const struct screen *screen)
{
    uint32_t row = sd_table_row(&screen->values);
    return row == SD_NONE ? NULL : &screen->breakdown.rows.at[row];
}

/* If its column may cut a value, the one under the cursor is given again, wrapped. */
static void draw_whole_value(const struct screen *screen, struct sd_area *area)
{
    int widest = 0;
    SD_EACH (row, screen->order)
        widest = SD_MAX(widest, sd_text_width(sd_value_text(&screen->breakdown.rows.at[*row])));
    if (widest <= area->width / 3 || area->height <= 3 * MOST_TEXT_LINES)
        return;
    int lines = SD_MIN(widest / (area->width * 3 / 4) + 1, MOST_TEXT_LINES);
    struct sd_area below = sd_cut_bottom(area, lines + 1);
    struct sd_pen rule = sd_draw_rule(&below, false, sd_text(screen->key));
    sd_tui_put_hint(screen->tui, &rule, "whole-value", "read it whole ");
    sd_draw_paragraph(&below, SD_PLAIN, sd_value_text(value_in_view(screen)));
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    const struct sd_comparison *comparison = screen->tui->comparison;
    if (screen->row == SD_NONE) {
        sd_draw_no_requests(screen->tui, area);
        return;
    }
    struct sd_area top = sd_cut_top(&area, area.height > 10 ? SD_ICICLE_DETAIL_LINES : 0);
    struct sd_pen rule = sd_draw_node_detail(screen->tui, &comparison->diff, screen->row, &top);
    if (sd_comparison_asks_a_server(comparison))
        sd_put_right(&rule, SD_WARNING, " figures below are of the sample ");
    if (!value_in_view(screen)) {
        sd_draw_notice(area, "These calls have no attribute whose values repeat.");
        return;
    }
    draw_whole_value(screen, &area);
    int given[2], wanted[] = {(int)screen->order.count + RULE_AND_TITLES,
                              (int)screen->attributes.rows.count + RULE_AND_TITLES};
    sd_share_lines(area.height, wanted, given, 2);
    struct sd_area upper = sd_cut_top(&area, given[VALUES]);
    SD_SCOPED char *title = sd_format("Its calls by %s", sd_text(screen->key));
    sd_draw_pane(&screen->panes, VALUES, upper, title);
    sd_draw_pane(&screen->panes, ATTRIBUTES, area, "");
}

static void describe(void *state, sd_settings *flags)
{
    const struct screen *screen = state;
    if (screen->node != SD_NONE)
        sd_settings_add(flags, "node", sd_comparison_path(screen->tui->comparison, screen->node));
    if (screen->key)
        sd_settings_add(flags, "by", sd_text(screen->key));
    sd_settings_add(flags, "top", "0");
}

static void identify(void *state, sd_buffer *out)
{
    if (value_in_view(state))
        sd_append_text(out, sd_text(value_in_view(state)->share.value));
}

static bool has_value(struct sd_press press)
{
    return value_in_view(press.state) != NULL;
}

static void step_attribute(struct sd_press press)
{
    sd_table_move(&((struct screen *)press.state)->attributes, press.argument);
}

static void show_value(struct sd_press press)
{
    const struct sd_value_row *row = value_in_view(press.state);
    sd_tui_page(press.tui, sd_text(row->key), sd_value_text(row));
}

static bool resource_has(const struct sd_spans *spans, uint32_t row, sd_str key)
{
    const struct sd_resource *resource = sd_span_resource(spans, row);
    for (uint32_t i = 0; i < resource->attribute_count; i++)
        if (spans->resource_attributes.at[resource->first_attribute + i].key == key)
            return true;
    return false;
}

/* The service that gives the node's calls this attribute: the one that answers them, or else their
 * own. 0 if only their callers have it. */
static sd_str service_with(const struct sd_tui *tui, sd_str key)
{
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        const struct sd_spans *spans = &tui->comparison->incident[side]->spans;
        SD_SCOPED sd_rows calls = {0};
        sd_comparison_instances(tui->comparison, side, tui->node, &calls);
        SD_EACH (row, calls) {
            uint32_t callee = sd_answering_span(spans, *row);
            if (callee != SD_NONE && resource_has(spans, callee, key))
                return sd_span_service(spans, callee);
            if (sd_span_attribute(spans, *row, key))
                return sd_span_service(spans, *row);
        }
    }
    return 0;
}

/* A term of a filter for the requests with this value. Other services may have the same version. */
static char *term_for(const struct sd_tui *tui, const struct sd_value_row *row, bool negated)
{
    sd_str service = service_with(tui, row->key);
    SD_SCOPED char *plain =
        sd_format("%s%s%s%s%s", sd_text(service), service ? ":" : "", sd_text(row->key),
                  row->share.value ? "=" : "~.", sd_text(row->share.value));
    const char *space = strrchr(plain, ' ');
    /* A closing quote after a backslash would be taken for part of the value. */
    const char *close = plain + strlen(plain) - 1;
    close = space && *close == '\\' ? space : close;
    sd_buffer term = {0};
    sd_append_format(&term, "%s%s", negated == (row->share.value != 0) ? "!" : "",
                     space ? "\"" : "");
    for (const char *at = plain; *at; at++)
        sd_append_format(&term, "%s%c%s", *at == '"' ? "\\" : "", *at,
                         space && at == close ? "\"" : "");
    return sd_buffer_text(&term);
}

static void use_value(struct sd_press press)
{
    enum { KEEP, LEAVE_OUT, SPLIT };
    static const char *const items[] = {
        [KEEP] = "Filter: keep only the requests with this value",
        [LEAVE_OUT] = "Filter: leave out the requests with this value",
        [SPLIT] = "Split B: compare its requests with this value against the rest"};
    struct screen *screen = press.state;
    const struct sd_value_row *row = value_in_view(screen);
    if (screen->panes.focus == ATTRIBUTES) {
        screen->panes.focus = VALUES;
        return;
    }
    if (sd_exact_value(row->share.value) != row->share.value) {
        sd_tui_say(press.tui, "This value holds a secret, and a filter would show it.");
        return;
    }
    if (!sd_filter_can_name(sd_text(row->key))) {
        sd_tui_say(press.tui, "A filter takes only keys of letters, digits and ._-/");
        return;
    }
    SD_SCOPED char *title = sd_format("%s is %s", sd_text(row->key), sd_value_text(row));
    uint32_t choice = sd_tui_pick(press.tui, title, items,
                                  sd_tui_can_regroup(press.tui) ? SPLIT + 1 : SPLIT, KEEP);
    if (choice == SD_NONE)
        return;
    SD_SCOPED char *term = term_for(press.tui, row, choice == LEAVE_OUT);
    /* A new version is held against all of the old side, and not against nothing. */
    const char *terms[] = {row->share.calls[SD_A] ? term : NULL,
                           row->share.calls[SD_B] ? term : NULL};
    if (choice == SPLIT)
        sd_tui_split_off(press.tui, term);
    else if (sd_tui_add_to_filter(press.tui, terms))
        sd_tui_show(press.tui, "icicle");
}

static const struct sd_key keys[] = {
    {"open", "Enter", "filter or split", "Make the value the filter, or the split",
     .run = use_value, .when = has_value},
    {"right", "Right l", "attribute", "Go to the next attribute", .run = step_attribute,
     .argument = 1},
    {"left", "Left h", NULL, "Go to the attribute before", .run = step_attribute, .argument = -1},
    SD_PANE_KEYS(sd_step_pane),
    {"whole-value", "Space", NULL, "Show the whole value", .run = show_value, .when = has_value},
    {0},
};

static const struct sd_term terms[] = {
    {"Attribute", "Of the span, its service, or one of its callers. One whose values hardly ever "
                  "repeat, such as an id, is left out."},
    {"Mean", "Of one call with this value."},
    {"Adds", "What this value adds to the mean of all the calls, by taking longer or by being "
             "more common. It is not tested for noise."},
    {0},
};

const struct sd_view sd_breakdown_view = {
    .name = "breakdown",
    .title = "Breakdown",
    .summary = "One node's calls by statement, instance, version or any other attribute.",
    .untabbed = true,
    .compares_spans = true,
    .keys = keys,
    .terms = terms,
    .command = "breakdown",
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
