/* The icicle widget's cursor and keys. icicle_draw.c draws it. */
#include "tui/widgets/icicle.h"
#include "report/layout/figures.h"
#include "report/layout/outline.h"

static const struct sd_diff_node *node_at(const struct sd_icicle *icicle, uint32_t row)
{
    return &icicle->diff->nodes.at[row];
}

static bool is_shown(const struct sd_icicle *icicle, uint32_t row)
{
    return sd_row_is_shown(icicle->diff, row, icicle->showing);
}

static bool lies_within(const struct sd_icicle *icicle, uint32_t row, uint32_t top)
{
    return top == SD_NONE || (top <= row && row < node_at(icicle, top)->subtree_end);
}

void sd_icicle_set_diff(struct sd_icicle *icicle, const struct sd_tui *tui,
                        const struct sd_diff *diff)
{
    icicle->tui = tui;
    icicle->diff = diff;
    icicle->zoom = icicle->anchor = SD_NONE;
    icicle->boxes.count = 0;
    icicle->jumped = true;
    sd_rank_changes(diff, &icicle->changes);
    if (diff->one_sided || (icicle->showing == SD_SHOW_CHANGED && !icicle->changes.count))
        icicle->showing = SD_SHOW_BOTH;
    icicle->cursor = icicle->changes.count ? icicle->changes.at[0]
                     : diff->nodes.count   ? 0
                                           : SD_NONE;
}

void sd_icicle_free(struct sd_icicle *icicle)
{
    SD_FREE(icicle->changes);
    SD_FREE(icicle->boxes);
    SD_FREE(icicle->trail);
}

void sd_icicle_go_to(struct sd_icicle *icicle, uint32_t row)
{
    if (row >= icicle->diff->nodes.count)
        return;
    icicle->cursor = icicle->anchor = row;
    if (!is_shown(icicle, row))
        icicle->showing = SD_SHOW_BOTH;
    while (!lies_within(icicle, row, icicle->zoom)) {
        uint32_t parent = node_at(icicle, icicle->zoom)->parent;
        if (parent == SD_NONE) /* on to the other tree, still one at a time */
            for (parent = row; node_at(icicle, parent)->parent != SD_NONE;)
                parent = node_at(icicle, parent)->parent;
        icicle->zoom = parent;
    }
}

void sd_icicle_jump_to(struct sd_icicle *icicle, uint32_t row)
{
    sd_icicle_go_to(icicle, row);
    icicle->jumped = true;
}

static bool has_cursor(struct sd_press press)
{
    return ((struct sd_icicle *)press.state)->cursor != SD_NONE;
}

static bool compares(struct sd_press press)
{
    return has_cursor(press) && !((struct sd_icicle *)press.state)->diff->one_sided;
}

static bool is_zoomed(struct sd_press press)
{
    return ((struct sd_icicle *)press.state)->zoom != SD_NONE;
}

static bool can_zoom_in(struct sd_press press)
{
    const struct sd_icicle *icicle = press.state;
    return has_cursor(press) && icicle->zoom != icicle->cursor &&
           node_at(icicle, icicle->cursor)->subtree_end > icicle->cursor + 1;
}

/* Goes by the tree rather than by the boxes, so that nodes too narrow to draw are reached too. */
static void move_sideways(struct sd_press press)
{
    struct sd_icicle *icicle = press.state;
    uint32_t depth = node_at(icicle, icicle->cursor)->depth, step = (uint32_t)press.argument;
    uint32_t scope = icicle->cursor == icicle->zoom ? SD_NONE : icicle->zoom;
    for (uint32_t row = icicle->cursor + step;
         row < icicle->diff->nodes.count && lies_within(icicle, row, scope); row += step) {
        const struct sd_diff_node *node = node_at(icicle, row);
        if (node->depth == depth && is_shown(icicle, row)) {
            if (icicle->cursor == icicle->zoom)
                icicle->zoom = row;
            sd_icicle_go_to(icicle, row);
            return;
        }
    }
}

static void move_up(struct sd_press press)
{
    struct sd_icicle *icicle = press.state;
    uint32_t anchor = icicle->anchor == SD_NONE ? icicle->cursor : icicle->anchor;
    sd_icicle_go_to(icicle, node_at(icicle, icicle->cursor)->parent);
    icicle->anchor = anchor;
}

static double size_of(const struct sd_diff_node *node)
{
    return node->side[SD_A].mean[SD_DURATION] + node->side[SD_B].mean[SD_DURATION];
}

/* Back the way the cursor came up, or else into the largest child. */
static void move_down(struct sd_press press)
{
    struct sd_icicle *icicle = press.state;
    uint32_t end = node_at(icicle, icicle->cursor)->subtree_end, best = SD_NONE;
    for (uint32_t row = icicle->cursor + 1; row < end; row = node_at(icicle, row)->subtree_end) {
        if (!is_shown(icicle, row))
            continue;
        if (lies_within(icicle, icicle->anchor, row)) {
            icicle->cursor = row;
            return;
        }
        if (best == SD_NONE || size_of(node_at(icicle, row)) > size_of(node_at(icicle, best)))
            best = row;
    }
    sd_icicle_go_to(icicle, best);
}

static void move_to_top(struct sd_press press)
{
    struct sd_icicle *icicle = press.state;
    while (icicle->cursor != icicle->zoom && node_at(icicle, icicle->cursor)->parent != SD_NONE)
        move_up(press);
}

static void zoom_in(struct sd_press press)
{
    struct sd_icicle *icicle = press.state;
    icicle->zoom = icicle->cursor;
}

static void zoom_to(struct sd_icicle *icicle, uint32_t row)
{
    icicle->zoom = row;
    if (icicle->zoom == 0 && node_at(icicle, 0)->subtree_end == icicle->diff->nodes.count)
        icicle->zoom = SD_NONE; /* the only root: the picture would be the same */
}

static void zoom_out(struct sd_press press)
{
    struct sd_icicle *icicle = press.state;
    zoom_to(icicle, node_at(icicle, icicle->zoom)->parent);
}

static void reset(struct sd_press press)
{
    struct sd_icicle *icicle = press.state;
    icicle->zoom = SD_NONE;
    icicle->showing = SD_SHOW_BOTH;
}

static void step_change(struct sd_press press)
{
    struct sd_icicle *icicle = press.state;
    if (!icicle->changes.count)
        sd_tui_say(press.tui, "%s", sd_no_change_text(icicle->diff));
    sd_icicle_jump_to(icicle, sd_next_change(&icicle->changes, icicle->cursor, press.argument));
}

static void show_next_side(struct sd_press press)
{
    struct sd_icicle *icicle = press.state;
    icicle->showing = icicle->showing >= SD_SHOW_B ? SD_SHOW_BOTH : icicle->showing + 1;
    if (is_zoomed(press) && !is_shown(icicle, icicle->zoom))
        icicle->zoom = SD_NONE;
    while (!is_shown(icicle, icicle->cursor) && node_at(icicle, icicle->cursor)->parent != SD_NONE)
        icicle->cursor = node_at(icicle, icicle->cursor)->parent;
}

static void toggle_only_changed(struct sd_press press)
{
    struct sd_icicle *icicle = press.state;
    if (!icicle->changes.count) {
        sd_tui_say(press.tui, "%s", sd_no_change_text(icicle->diff));
        return;
    }
    icicle->showing = icicle->showing == SD_SHOW_CHANGED ? SD_SHOW_BOTH : SD_SHOW_CHANGED;
    uint32_t row = is_shown(icicle, icicle->cursor) ? icicle->cursor : icicle->changes.at[0];
    if (is_zoomed(press))
        zoom_to(icicle, sd_diff_root_of(icicle->diff, row));
    sd_icicle_jump_to(icicle, row);
}

static bool find_next(const struct sd_tui *tui, struct sd_icicle *icicle, int direction)
{
    size_t count = icicle->diff->nodes.count, row = icicle->cursor;
    SD_SCOPED sd_buffer name = {0};
    bool found = false;
    for (size_t tried = 0; tried < count && !found; tried++) {
        row = (row + (direction < 0 ? count - 1 : 1)) % count;
        name.count = 0;
        sd_append_node_name(&name, icicle->diff->nodes.at[row].service,
                            icicle->diff->nodes.at[row].name);
        found = sd_pattern_matches(tui->search, sd_buffer_text(&name));
    }
    if (found)
        sd_icicle_jump_to(icicle, (uint32_t)row);
    return found;
}

struct search_start {
    struct sd_icicle *icicle;
    uint32_t cursor, zoom;
};

static bool find_first(struct sd_tui *tui, void *context)
{
    const struct search_start *start = context;
    start->icicle->zoom = start->zoom;
    sd_icicle_go_to(start->icicle, start->cursor);
    return tui->search && find_next(tui, start->icicle, 1);
}

static void search(struct sd_press press)
{
    struct sd_icicle *icicle = press.state;
    if (!press.argument || !press.tui->search)
        sd_tui_search(press.tui, find_first,
                      &(struct search_start){icicle, icicle->cursor, icicle->zoom});
    else if (!find_next(press.tui, icicle, press.argument))
        sd_tui_say(press.tui, "Nothing matches.");
}

static void click_trail(struct sd_icicle *icicle, struct sd_mouse mouse)
{
    SD_EACH (step, icicle->trail) {
        if (!sd_area_holds(step->area, mouse.x, mouse.y) || step->row >= icicle->diff->nodes.count)
            continue;
        zoom_to(icicle, step->row);
        if (!lies_within(icicle, icicle->cursor, step->row))
            sd_icicle_go_to(icicle, step->row);
    }
}

bool sd_icicle_mouse(struct sd_icicle *icicle, struct sd_mouse mouse)
{
    struct sd_press press = {.state = icicle};
    if (!has_cursor(press))
        return false;
    if (mouse.action == SD_WHEEL_UP)
        move_up(press);
    if (mouse.action == SD_WHEEL_DOWN)
        move_down(press);
    if (mouse.action != SD_PRESS)
        return false;
    if (!sd_area_holds(icicle->area, mouse.x, mouse.y)) {
        if (is_zoomed(press))
            click_trail(icicle, mouse);
        return false;
    }
    int x = mouse.x - icicle->area.x;
    uint32_t level =
        icicle->top_level + (uint32_t)((mouse.y - icicle->area.y) / icicle->box_height);
    SD_EACH (box, icicle->boxes) {
        if (box->level != level || x < box->x || x >= box->x + box->width)
            continue;
        bool again = box->node == icicle->cursor;
        if (again && box->node == icicle->zoom) {
            zoom_out(press);
            return false;
        }
        sd_icicle_go_to(icicle, box->node);
        return again;
    }
    return false;
}

const struct sd_key sd_icicle_keys[] = {
    {"left", "Left h", NULL, "Move to the box on the left", .run = move_sideways, .argument = -1,
     .when = has_cursor},
    {"right", "Right l", NULL, "Move to the box on the right", .run = move_sideways, .argument = 1,
     .when = has_cursor},
    {"up", "Up k", NULL, "Move to the caller", .run = move_up, .when = has_cursor},
    {"down", "Down j", NULL, "Move to a callee", .run = move_down, .when = has_cursor},
    {"first", "g Home", NULL, "Move to the top box", .run = move_to_top, .when = has_cursor},
    {"zoom-in", "Enter +", "zoom", "Give the cursor's box the whole width", .run = zoom_in,
     .when = can_zoom_in},
    {"zoom-out", "Esc - Backspace", "out", "Zoom out one level", .run = zoom_out,
     .when = is_zoomed},
    {"reset", "r", NULL, "Zoom all the way out, and show both sides", .run = reset},
    {"next-change", "c", "change", "Go to the next significant change, largest first",
     .run = step_change, .argument = 1, .when = compares},
    {"previous-change", "C", NULL, "Go to the change before", .run = step_change, .argument = -1,
     .when = compares},
    {"side", "s", "A/B", "Show A alone, B alone, or both", .run = show_next_side, .when = compares},
    {"only-changed", "o", "changed",
     "Show only what changed, as wide as its change; or everything again",
     .run = toggle_only_changed, .when = compares},
    {"search", "/", "search", "Search the names for a pattern", .run = search, .when = has_cursor},
    {"next-match", "n", NULL, "Go to the next match", .run = search, .argument = 1,
     .when = has_cursor},
    {"previous-match", "N", NULL, "Go to the match before", .run = search, .argument = -1,
     .when = has_cursor},
    {0},
};
