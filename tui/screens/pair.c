/* The Pair screen: one request beside the most similar one of the other side, call by call. */
#include "report/results/pair.h"
#include "core/compare/in_view.h"
#include "tui/screens/spans.h"
#include "tui/widgets/names.h"
#include "tui/widgets/tree.h"
#include <math.h>

enum { NAME, TIME_A, BAR_A, TIME_B, BAR_B, DELTA };

/* A call whose time differs by this much of the longer request stands out. */
static const double NOTABLE_SHARE = 0.05;

static const struct sd_column columns[] = {
    [NAME] = {"Call", 30, .grows = true},
    [TIME_A] = {"A", 9, .right = true},
    [BAR_A] = {"", 6, .grows = true, .drop = 2},
    [TIME_B] = {"B", 9, .right = true},
    [BAR_B] = {"", 6, .grows = true, .drop = 2},
    [DELTA] = {"B - A", 9, .right = true, .drop = 1},
    {0},
};

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_request_pair pair;
    struct sd_table table;
    enum sd_side side;  /* whose request was given */
    uint64_t selection; /* that the other was sought in */
};

static double longer_request(const struct sd_request_pair *pair)
{
    return fmax(fmax(sd_paired_ns(pair, pair->calls.at, SD_A), 1),
                sd_paired_ns(pair, pair->calls.at, SD_B));
}

static double delta_of(const struct sd_request_pair *pair, const struct sd_aligned_call *call)
{
    return sd_paired_ns(pair, call, SD_B) - sd_paired_ns(pair, call, SD_A);
}

static bool stands_out(const struct sd_request_pair *pair, const struct sd_aligned_call *call)
{
    return fabs(delta_of(pair, call)) >= NOTABLE_SHARE * longer_request(pair);
}

/* Both sides have one scale, and begin with their request. */
static void put_bar(const struct sd_request_pair *pair, const struct sd_aligned_call *call,
                    enum sd_side side, struct sd_pen *pen, int width)
{
    const int64_t *start_ns = pair->comparison->incident[side]->spans.start_ns;
    double scale = width / longer_request(pair);
    double from = ((double)start_ns[call->row[side]] - (double)start_ns[pair->calls.at->row[side]]);
    int first = (int)SD_CLAMP(from * scale, 0, width - 1);
    int end =
        (int)SD_CLAMP((from + sd_paired_ns(pair, call, side)) * scale + 0.5, first + 1, width);
    pen->cursor = false;
    sd_put_repeated(pen, SD_PLAIN, " ", first);
    sd_put_repeated(pen, SD_INK_A + side, sd_glyph("▇", "#"), end - first);
    sd_pad(pen, SD_PLAIN);
}

static void fill_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    const struct screen *screen = owner;
    const struct sd_request_pair *pair = &screen->pair;
    const struct sd_aligned_call *call = &pair->calls.at[row];
    const struct sd_fold_item *item = sd_tree_list_item(&screen->table, row);
    enum sd_side side = column < TIME_B ? SD_A : SD_B;
    bool is_time = column == TIME_A || column == TIME_B;
    if (column == NAME) {
        sd_tree_list_name(&screen->table, row, pair->comparison->tree.nodes.at[call->node].name,
                          field);
    } else if (item->run && field->pen) {
        field->style = SD_DIM;
        if (is_time && item->run_time[side] > 0)
            sd_field_number(field, item->run_time[side], sd_duration);
        else if (is_time)
            sd_field_text(field, "-");
    } else if (column == DELTA) {
        sd_field_number(field, delta_of(pair, call), sd_duration_delta);
        field->style = !stands_out(pair, call) ? SD_DIM : field->number > 0 ? SD_WORSE : SD_BETTER;
    } else if (is_time && call->row[side] == SD_NONE) {
        sd_field_text(field, "-");
    } else if (is_time) {
        bool failed = sd_paired_call_failed(pair, call, side);
        field->style = failed ? SD_WARNING : SD_PLAIN;
        sd_field_text(field, "%s", failed ? "!" : "");
        sd_field_number(field, sd_paired_ns(pair, call, side), sd_duration);
    } else if (field->pen && call->row[side] != SD_NONE) {
        const int *widths = screen->table.widths;
        put_bar(pair, call, side, field->pen,
                SD_MAX(SD_MIN(widths[BAR_A], widths[BAR_B] ? widths[BAR_B] : INT16_MAX) - 1, 1));
    }
}

static void open_screen(void *state)
{
    struct screen *screen = state;
    sd_table_init(&screen->table, columns, fill_cell, screen);
    screen->table.fixed_order = true;
    screen->panes.table[0] = &screen->table;
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_table_free(&screen->table);
    SD_FREE(screen->pair.calls);
}

static void list_calls(struct screen *screen)
{
    const struct sd_request_pair *pair = &screen->pair;
    struct sd_folding *folding = &screen->table.folding;
    SD_SCOPED sd_rows callers = {0};
    uint32_t chosen = 0;
    folding->items.count = 0;
    SD_EACH (call, pair->calls) {
        uint32_t row = (uint32_t)folding->items.count;
        double a = sd_paired_ns(pair, call, SD_A), b = sd_paired_ns(pair, call, SD_B);
        callers.count = call->depth;
        SD_PUSH(folding->items,
                (struct sd_fold_item){call->depth ? SD_LAST(callers) : SD_NONE,
                                      row + 1,
                                      pair->comparison->tree.nodes.at[call->node].service,
                                      {a, b},
                                      {a, b},
                                      .notable = sd_paired_call_failed(pair, call, SD_A) ||
                                                 sd_paired_call_failed(pair, call, SD_B)});
        SD_PUSH(callers, row);
        chosen = call->row[screen->tui->side] == screen->tui->span ? row : chosen;
    }
    for (struct sd_fold_item *items = folding->items.at, *item = items + folding->items.count;
         item-- > items + 1;)
        items[item->parent].subtree_end =
            SD_MAX(items[item->parent].subtree_end, item->subtree_end);
    sd_tree_list_fill(&screen->table, chosen);
}

/* Coming back from one of the two requests must not change the other. */
static bool is_in_pair(const struct screen *screen)
{
    const struct sd_tui *tui = screen->tui;
    return screen->pair.calls.count && screen->selection == sd_selection_key(tui->comparison) &&
           screen->pair.request[tui->side] ==
               sd_span_request(&tui->comparison->incident[tui->side]->spans, tui->span);
}

static void update(void *state)
{
    struct screen *screen = state;
    struct sd_tui *tui = screen->tui;
    if (!sd_settle_span(tui)) {
        screen->pair.calls.count = 0;
    } else if (!is_in_pair(screen) || sd_comparison_asks_a_server(tui->comparison)) {
        screen->side = tui->side;
        screen->selection = sd_selection_key(tui->comparison);
        sd_pair_with_counterpart(&screen->pair, tui->comparison, tui->side, tui->span);
    }
    if (screen->pair.calls.count)
        list_calls(screen);
    else
        sd_table_set_rows(&screen->table, NULL, 0);
}

static const struct sd_aligned_call *call_in_view(const struct screen *screen)
{
    uint32_t row = sd_table_row(&screen->table);
    return row == SD_NONE ? NULL : &screen->pair.calls.at[row];
}

static void moved(void *state)
{
    struct screen *screen = state;
    const struct sd_aligned_call *call = call_in_view(screen);
    if (!call)
        return;
    enum sd_side side = call->row[screen->side] != SD_NONE ? screen->side : !screen->side;
    sd_choose_span(screen->tui, side, call->row[side]);
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    const struct sd_aligned_call *call = call_in_view(screen);
    if (!call) {
        sd_draw_notice(area, "A and B do not both have a selected request of this type.");
        return;
    }
    struct sd_pen rule = sd_draw_rule(&area, false, "");
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        sd_put(&rule, (SD_INK_A + side) | SD_BOLD, " %s ", sd_side_letter(side));
        sd_put(&rule, SD_PLAIN, "%.16s ", sd_paired_trace(&screen->pair, side).text);
        sd_put_text(&rule, SD_DIM, side == screen->side ? "" : "(the most similar) ");
    }
    struct sd_area below = sd_cut_bottom(&area, area.height > 10 ? 3 : 0);
    sd_table_draw(&screen->table, area);
    sd_table_put_place(&screen->table, &rule);
    const struct sd_tree_node *node = &screen->tui->comparison->tree.nodes.at[call->node];
    SD_SCOPED sd_buffer name = {0};
    sd_append_node_name(&name, node->service, node->name);
    sd_draw_rule(&below, false, "");
    sd_draw_paragraph(&below, SD_PLAIN, sd_buffer_text(&name));
}

static void describe(void *state, sd_settings *flags)
{
    const struct screen *screen = state;
    if (!call_in_view(screen))
        return;
    const struct sd_spans *spans = &screen->tui->comparison->incident[screen->side]->spans;
    uint32_t root = screen->pair.calls.at->row[screen->side];
    struct sd_label id = sd_span_trace_text(spans, root);
    if (spans->requests.count > spans->trace_ids.count) /* a trace makes several requests */
        id = sd_label_of("%s:%s", id.text, sd_span_id_text(spans->id[root]).text);
    sd_settings_add(flags, "request", id.text);
    if (screen->side == SD_A)
        sd_settings_add(flags, "side", "a");
}

static bool has_call(struct sd_press press)
{
    return call_in_view(press.state) != NULL;
}

static void step_request(struct sd_press press)
{
    const struct screen *screen = press.state;
    if (press.tui->side != screen->side)
        sd_choose_span(press.tui, screen->side, screen->pair.calls.at->row[screen->side]);
    if (sd_step_request(press))
        update(press.state);
}

static void step_difference(struct sd_press press)
{
    struct screen *screen = press.state;
    uint32_t count = (uint32_t)screen->pair.calls.count, row = sd_table_row(&screen->table);
    for (uint32_t tried = 0; tried < count; tried++) {
        row = (row + (press.argument > 0 ? 1 : count - 1)) % count;
        if (stands_out(&screen->pair, &screen->pair.calls.at[row])) {
            sd_tree_list_go_to(&screen->table, row);
            return;
        }
    }
    sd_tui_say(press.tui, "No call differs by 5%% of the request.");
}

static const struct sd_key keys[] = {
    {"open", "Enter", "request", "Open the call's request", .run = sd_go_to, .screen = "request",
     .when = has_call},
    {"next-request", ".", "next", "Go to this span in the next request", .run = step_request,
     .argument = 1, .when = has_call},
    {"previous-request", ",", NULL, "Go to it in the request before", .run = step_request,
     .argument = -1, .when = has_call},
    {"next-change", "c", "change", "Go to the next call whose times differ", .run = step_difference,
     .argument = 1, .when = has_call},
    {"previous-change", "C", NULL, "Go to the one before", .run = step_difference, .argument = -1,
     .when = has_call},
    {0},
};

static const struct sd_term terms[] = {
    {"most similar", "Of the other side's requests of this type: one that succeeds, whose calls "
                     "differ least from this one's, and whose length is the middle among those."},
    {"-, !", "A call that this request does not make, and one that failed."},
    {0},
};

const struct sd_view sd_pair_view = {
    .name = "pair",
    .title = "Pair",
    .summary = "A request beside the most similar one of the other side, aligned by call path.",
    .untabbed = true,
    .compares_spans = true,
    .keys = keys,
    .terms = terms,
    .more_terms = sd_tree_terms,
    .command = "pair",
    .reads = sd_holds_spans,
    SD_STATE(struct screen),
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .moved = moved,
    .describe = describe,
};
