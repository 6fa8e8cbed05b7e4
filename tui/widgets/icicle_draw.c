#include "core/base/text.h"
#include "report/layout/figures.h"
#include "report/layout/names.h"
#include "report/layout/outline.h"
#include "tui/widgets/icicle.h"
#include <math.h>

enum { TALL_SCREEN = 24, SMALL_TREE = 32, WIDEST_NEEDED = 36, NARROWEST_NAMED = 8 };
/* The change whose shade stands for "slower" as such. */
static const double TYPICAL_GROWTH = 0.6;

static bool shows_one_side(const struct sd_icicle *icicle)
{
    return icicle->showing == SD_SHOW_A || icicle->showing == SD_SHOW_B;
}

static bool shows_change(const struct sd_icicle *icicle)
{
    return !shows_one_side(icicle) && !icicle->diff->one_sided;
}

static struct sd_label pair_of(const struct sd_diff *diff, const struct sd_diff_node *node)
{
    if (sd_node_is_rare(diff, node))
        return sd_rare_text(diff, node);
    return sd_figure_pair(diff, sd_node_figure(diff, node, SD_A), sd_node_figure(diff, node, SD_B));
}

static struct sd_label figures_of(const struct sd_icicle *icicle, const struct sd_diff_node *node)
{
    const struct sd_diff *diff = icicle->diff;
    if (!shows_one_side(icicle))
        return pair_of(diff, node);
    return sd_amount(sd_node_figure(diff, node, icicle->showing == SD_SHOW_A ? SD_A : SD_B),
                     diff->unit);
}

/* Of B, unless only A is in sight. */
static double error_rate_of(const struct sd_icicle *icicle, const struct sd_diff_node *node)
{
    bool of_a = icicle->showing == SD_SHOW_A || icicle->diff->one_sided;
    return sd_error_rate(&node->side[of_a ? SD_A : SD_B]);
}

struct sd_label sd_hidden_cause_text(const struct sd_tui *tui, const struct sd_diff *diff,
                                     const struct sd_diff_node *node)
{
    bool shows_growth = node->status == SD_SLOWER || node->status == SD_ADDED;
    if (!tui->why || diff != &tui->comparison->diff || diff->stat != SD_MEAN || shows_growth)
        return (struct sd_label){""};
    double own_ns = sd_node_figure(diff, node, SD_B) - sd_node_figure(diff, node, SD_A);
    SD_EACH (cause, tui->why->causes)
        if (cause->tree_node == node->tree_node && cause->delta_ns > 2 * fmax(own_ns, 0))
            return sd_label_of("causes %s", sd_duration_delta(cause->delta_ns).text);
    return (struct sd_label){""};
}

static bool is_hidden_cause(const struct sd_icicle *icicle, const struct sd_diff_node *node)
{
    return *sd_hidden_cause_text(icicle->tui, icicle->diff, node).text;
}

static struct sd_label change_of(const struct sd_icicle *icicle, const struct sd_diff_node *node)
{
    struct sd_label caused = sd_hidden_cause_text(icicle->tui, icicle->diff, node);
    return *caused.text ? caused : sd_node_change_text(node);
}

static sd_style fill_of(const struct sd_icicle *icicle, const struct sd_diff_node *node)
{
    if (!shows_change(icicle))
        return sd_name_style(node->service ? node->service : node->name);
    if (is_hidden_cause(icicle, node))
        return sd_box_style(SD_SLOWER, TYPICAL_GROWTH);
    return node->unproven ? sd_unproven_style() : sd_box_style(node->status, node->change);
}

static sd_style style_of(const struct sd_icicle *icicle, const struct sd_diff_node *node)
{
    if (!icicle->tui->search)
        return fill_of(icicle, node);
    SD_SCOPED sd_buffer name = {0};
    sd_append_node_name(&name, node->service, node->name);
    bool found = sd_pattern_matches(icicle->tui->search, sd_buffer_text(&name));
    return fill_of(icicle, node) | (found ? SD_UNDERLINE | SD_BOLD : 0);
}

static struct sd_pen pen_for(const struct sd_icicle *icicle, const struct sd_box *box, int line)
{
    struct sd_area area = icicle->area;
    int y = (int)(box->level - icicle->top_level) * icicle->box_height + line;
    int end = y < area.height ? area.x + box->x + box->width : 0;
    return (struct sd_pen){area.x + box->x, area.y + y, end, false};
}

static void put_label(struct sd_pen *pen, sd_style style, const struct sd_diff_node *node,
                      const char *note)
{
    enum { FEWEST_LETTERS = 3 };
    if (sd_pen_room(pen) < SD_MIN(FEWEST_LETTERS, sd_text_width(sd_text(node->name))))
        return;
    SD_SCOPED sd_buffer label = {0};
    struct sd_diff_node shown = *node;
    shown.service = sd_service_label(node->service);
    sd_append_box_label(&label, &shown, note, sd_pen_room(pen));
    sd_put_text(pen, style, sd_buffer_text(&label));
}

/* The lower lines of a tall box: the change, and the figures if they fit too. */
static void put_figures(const struct sd_icicle *icicle, struct sd_pen *pen, sd_style style,
                        const struct sd_diff_node *node, int line)
{
    struct sd_label figures = figures_of(icicle, node), change = change_of(icicle, node);
    if (line == 1 && shows_change(icicle) && sd_text_width(change.text) <= sd_pen_room(pen)) {
        sd_put_text(pen, node->status == SD_SAME ? style : style | SD_BOLD, change.text);
        sd_put_repeated(pen, style, " ", 1);
    }
    int home = shows_change(icicle) ? icicle->box_height - 1 : 1;
    struct sd_label failed =
        sd_label_of("(%s fail) ", sd_percent(error_rate_of(icicle, node)).text);
    if (line == 1 && error_rate_of(icicle, node) > 0 &&
        sd_text_width(failed.text) <= sd_pen_room(pen))
        sd_put_text(pen, style | SD_BOLD, failed.text);
    if (line == home && !(shows_change(icicle) && is_hidden_cause(icicle, node)) &&
        sd_text_width(figures.text) <= sd_pen_room(pen))
        sd_put_text(pen, style, figures.text);
}

/* Whether the next box's left edge closes this one. */
static bool has_neighbour(const struct sd_icicle *icicle, const struct sd_box *box)
{
    SD_EACH (other, icicle->boxes)
        if (other->level == box->level && other->x == box->x + box->width)
            return true;
    return false;
}

static void draw_box(const struct sd_icicle *icicle, const struct sd_box *box)
{
    const struct sd_diff_node *node = &icicle->diff->nodes.at[box->node];
    for (int line = 0; line < icicle->box_height; line++) {
        struct sd_pen pen = pen_for(icicle, box, line);
        bool last = line == icicle->box_height - 1;
        bool pointed = box->node == icicle->cursor && line == 0;
        sd_style style = pointed ? sd_cursor_style() : style_of(icicle, node);
        if (line == 2) /* parts it from a callee of the same colour */
            style |= SD_UNDERLINE;
        if (box->crowd > 1) {
            if (box->width > NARROWEST_NAMED && line == 0)
                sd_put(&pen, style, "%s%u calls", sd_glyph("┆", ":"), box->crowd);
            sd_put_repeated(&pen, style, sd_glyph("┆", ":"), box->width);
            continue;
        }
        sd_put_text(&pen, style, pointed ? sd_glyph("▶", "*") : sd_glyph("▏", "|"));
        if (line == 0 && box->callers_left_out && box->width > NARROWEST_NAMED)
            sd_put(&pen, style, "%s%u ", sd_glyph("⋮", ":"), box->callers_left_out);
        if (line == 0 && error_rate_of(icicle, node) > 0)
            sd_put_text(&pen, style | SD_BOLD, "!");
        if (box->squeezed && last && box->width > 8)
            sd_put_right(&pen, style, "%s", sd_glyph("║", "="));
        else if (!sd_theme_has_colour() && box->width > 1 && !has_neighbour(icicle, box))
            sd_put_right(&pen, style, "%s", sd_glyph("▕", "|"));
        if (line > 0)
            put_figures(icicle, &pen, style, node, line);
        else if (!last)
            put_label(&pen, style, node, "");
        else
            put_label(
                &pen, style, node,
                (shows_change(icicle) ? change_of(icicle, node) : figures_of(icicle, node)).text);
        if (pen.end == icicle->area.x + icicle->area.width && !(box->squeezed && last))
            sd_put_right(&pen, style, "%s", sd_glyph("▕", "|"));
        sd_pad(&pen, style);
    }
}

/* The cursor's box. One too narrow to draw gets a column, at the place where it would lie. */
static struct sd_box cursor_box(struct sd_icicle *icicle)
{
    const struct sd_box *around = sd_icicle_box_of(icicle->diff, &icicle->boxes, icicle->cursor);
    if (around && around->node == icicle->cursor && around->crowd == 1)
        return *around;
    struct sd_box box = {icicle->cursor, 0, around ? around->x : 0, .width = 1, .crowd = 1};
    if (around)
        box.level = around->level + (around->node != icicle->cursor);
    uint32_t level = box.level;
    SD_EACH (other, icicle->boxes) {
        bool before = other->node < box.node && (!around || other->node > around->node);
        if (other->level == level && before)
            box.x = other->x + other->width - (other->crowd > 1);
    }
    box.x = SD_MIN(box.x, icicle->area.width - 1);
    return box;
}

static void scroll_to_level(struct sd_icicle *icicle, uint32_t level, uint32_t levels)
{
    uint32_t in_sight = (uint32_t)SD_MAX(icicle->area.height / icicle->box_height, 1);
    icicle->top_level = SD_MIN(icicle->top_level, level);
    if (level >= icicle->top_level + in_sight)
        icicle->top_level = level - in_sight + 1;
    icicle->top_level = SD_MIN(icicle->top_level, levels - SD_MIN(levels, in_sight));
}

/* Blanks the boxes that a label lies over, whole: what was left of them would read as its own. */
static void clear_under(const struct sd_icicle *icicle, const struct sd_box *label, uint32_t spared)
{
    SD_EACH (box, icicle->boxes) {
        if (box->level != label->level || (box->node == spared && box->crowd == 1) ||
            box->x >= label->x + label->width || box->x + box->width <= label->x)
            continue;
        for (int line = 0; line < icicle->box_height; line++) {
            struct sd_pen pen = pen_for(icicle, box, line);
            sd_put_repeated(&pen, fill_of(icicle, &icicle->diff->nodes.at[box->node]), " ",
                            box->width);
        }
    }
}

/* A box too narrow for its name has that and its figures at its side, over whatever lies there. */
static void draw_cursor(const struct sd_icicle *icicle, const struct sd_box *box)
{
    const struct sd_diff_node *node = &icicle->diff->nodes.at[box->node];
    int width = SD_MIN(sd_node_name_width(node->service, node->name), WIDEST_NEEDED);
    if (box->width <= SD_MIN(width, NARROWEST_NAMED)) {
        struct sd_box label = *box;
        label.width = SD_MIN(width + 1, icicle->area.width / 2 - 1);
        bool fits = box->x + box->width + label.width <= icicle->area.width;
        label.x = fits ? box->x + box->width : box->x - label.width;
        clear_under(icicle, &label, box->node);
        for (int line = 0; line < icicle->box_height; line++) {
            struct sd_pen pen = pen_for(icicle, &label, line);
            if (line)
                put_figures(icicle, &pen, SD_PLAIN, node, line);
            else
                put_label(&pen, SD_BOLD, node, "");
            sd_pad(&pen, SD_PLAIN);
        }
    }
    draw_box(icicle, box);
}

/* Few enough that each box can have a second line for its figures. */
static struct sd_icicle_focus focus_within(const struct sd_icicle *icicle, int lines)
{
    enum { FEWEST_LEVELS = 6 };
    return (struct sd_icicle_focus){icicle->cursor, (uint32_t)SD_MAX(lines / 2, FEWEST_LEVELS)};
}

void sd_icicle_settle_zoom(struct sd_icicle *icicle, int width, int most_lines)
{
    if (!icicle->jumped || icicle->cursor == SD_NONE)
        return;
    const struct sd_diff_node *node = &icicle->diff->nodes.at[icicle->cursor];
    int needed = sd_least_name_width(sd_text(node->name));
    if (icicle->diff->nodes.count >
        SMALL_TREE) /* whose names need their service to be told apart */
        needed += sd_node_name_width(node->service, 0);
    struct sd_icicle_frame frame = {width, icicle->zoom, icicle->showing};
    uint32_t root = sd_icicle_root_for(icicle->diff, frame, focus_within(icicle, most_lines),
                                       SD_MIN(needed + 1, WIDEST_NEEDED));
    if (root != 0 || sd_diff_has_several_roots(icicle->diff))
        icicle->zoom = root;
    icicle->jumped = false;
}

void sd_icicle_draw(struct sd_icicle *icicle, struct sd_area *area, int most_lines)
{
    icicle->area = *area;
    icicle->box_height = 1;
    if (icicle->cursor == SD_NONE)
        return;
    sd_icicle_settle_zoom(icicle, area->width, most_lines);
    struct sd_icicle_frame frame = {area->width, icicle->zoom, icicle->showing};
    sd_icicle_lay_out_around(icicle->diff, frame, focus_within(icicle, most_lines), &icicle->boxes);
    struct sd_box cursor = cursor_box(icicle);
    uint32_t levels = cursor.level + 1;
    SD_EACH (box, icicle->boxes)
        levels = SD_MAX(levels, box->level + 1);
    most_lines = SD_CLAMP(most_lines, 1, area->height);
    icicle->box_height = (int)SD_CLAMP((uint32_t)most_lines / levels, 1, 2);
    if (most_lines >= TALL_SCREEN && (uint32_t)most_lines / levels >= 6)
        icicle->box_height = 3;
    icicle->area = sd_cut_top(area, (int)SD_MIN((int64_t)levels * icicle->box_height, most_lines));
    scroll_to_level(icicle, cursor.level, levels);
    SD_EACH (box, icicle->boxes)
        if (box->level >= icicle->top_level &&
            box->level - icicle->top_level < (uint32_t)icicle->area.height)
            draw_box(icicle, box);
    draw_cursor(icicle, &cursor);
}

/* What the picture leaves out: the callers above a zoom, other trees, and deeper levels. */
static void put_whereabouts(const struct sd_icicle *icicle, struct sd_pen *pen)
{
    const struct sd_diff_node *nodes = icicle->diff->nodes.at;
    uint32_t levels = icicle->boxes.count ? SD_LAST(icicle->boxes).level + 1 : 0;
    uint32_t shown = icicle->top_level + (uint32_t)(icicle->area.height / icicle->box_height);
    if (icicle->showing == SD_SHOW_CHANGED)
        sd_put_right(pen, SD_ACCENT, " only changes ");
    if (shows_one_side(icicle))
        sd_put_right(pen, SD_ACCENT, " %s alone ", icicle->showing == SD_SHOW_A ? "A" : "B");
    if (levels > shown || icicle->top_level)
        sd_put_right(pen, SD_DIM, " levels %u-%u of %u ", icicle->top_level + 1, shown,
                     SD_MAX(levels, shown));
    if (icicle->zoom != SD_NONE && nodes[icicle->zoom].parent != SD_NONE)
        sd_put_right(pen, SD_DIM, " zoomed ");
}

static void add_to_trail(struct sd_icicle *icicle, int from, const struct sd_pen *pen, uint32_t row)
{
    SD_PUSH(icicle->trail, (struct sd_trail_step){{from, pen->y, pen->x - from, 1}, row});
}

static void put_roots(struct sd_icicle *icicle, struct sd_pen pen)
{
    const struct sd_diff *diff = icicle->diff;
    uint32_t roots = 0, place = 0, first = 0;
    for (uint32_t row = 0; row < diff->nodes.count; row = diff->nodes.at[row].subtree_end) {
        roots++;
        place += row <= icicle->zoom;
        first = row < icicle->zoom ? row : first;
    }
    sd_put_right(&pen, SD_DIM, "  %s %u of %u", diff->of_spans ? "type" : "root", place, roots);
    if (2 * sd_text_width(sd_text(diff->nodes.at[first].name)) > sd_pen_room(&pen))
        first = icicle->zoom;
    for (uint32_t row = first; row < diff->nodes.count && sd_pen_room(&pen);
         row = diff->nodes.at[row].subtree_end) {
        const struct sd_diff_node *node = &diff->nodes.at[row];
        int from = pen.x;
        sd_put_text(&pen, row == icicle->zoom ? SD_BOLD | SD_UNDERLINE : SD_DIM,
                    sd_text(node->name));
        if (!diff->one_sided)
            sd_put(&pen, sd_status_style(node->status), " %s", sd_node_change_text(node).text);
        add_to_trail(icicle, from, &pen, row);
        sd_put_repeated(&pen, SD_PLAIN, " ", 3);
    }
}

/* Of spans, a step is the call that enters a service; of stacks, any caller. */
static void list_steps(const struct sd_icicle *icicle, sd_rows *steps)
{
    const struct sd_diff_node *nodes = icicle->diff->nodes.at;
    for (uint32_t row = nodes[icicle->zoom].parent; row != SD_NONE; row = nodes[row].parent) {
        uint32_t above = nodes[row].parent;
        if (!icicle->diff->of_spans || !steps->count || above == SD_NONE ||
            nodes[above].service != nodes[row].service)
            SD_PUSH(*steps, row);
    }
}

static int step_width(const struct sd_diff_node *node)
{
    int width = sd_node_name_width(node->service, 0) + sd_least_name_width(sd_text(node->name));
    return SD_MIN(width, WIDEST_NEEDED);
}

/* The root, and the nearest steps that fit. */
static void put_callers(struct sd_icicle *icicle, struct sd_pen pen)
{
    const struct sd_diff_node *nodes = icicle->diff->nodes.at;
    SD_SCOPED sd_rows steps = {0};
    list_steps(icicle, &steps);
    int gap = sd_text_width(" › "), room = sd_pen_room(&pen) - sd_text_width("… › ");
    size_t nearest = 0;
    room -= step_width(&nodes[SD_LAST(steps)]) + gap;
    while (nearest + 1 < steps.count && room >= step_width(&nodes[steps.at[nearest]]) + gap)
        room -= step_width(&nodes[steps.at[nearest++]]) + gap;
    for (size_t i = steps.count; i-- > 0;) {
        const struct sd_diff_node *node = &nodes[steps.at[i]];
        int from = pen.x;
        if (i >= nearest && i + 1 < steps.count) {
            sd_put_text(&pen, SD_DIM, i == nearest ? "… › " : "");
            continue;
        }
        struct sd_pen step = sd_pen_take(&pen, step_width(node));
        sd_put_node_name(&step, node->service, node->name);
        pen.x = step.x;
        sd_put_text(&pen, SD_DIM, " › ");
        add_to_trail(icicle, from, &pen, steps.at[i]);
    }
}

void sd_icicle_put_trail(struct sd_icicle *icicle, struct sd_pen pen)
{
    icicle->trail.count = 0;
    if (icicle->zoom == SD_NONE)
        return;
    if (icicle->diff->nodes.at[icicle->zoom].parent == SD_NONE)
        put_roots(icicle, pen);
    else
        put_callers(icicle, pen);
}

static void put_calls(const struct sd_diff *diff, const struct sd_diff_node *node,
                      struct sd_pen *pen)
{
    const struct sd_node_side *a = &node->side[SD_A], *b = &node->side[SD_B];
    if (!a->calls && !b->calls)
        return;
    sd_put_text(pen, SD_DIM, diff->of_spans ? "calls a request " : "calls ");
    sd_put_text(pen, SD_PLAIN, sd_number(sd_calls_figure(diff, a)).text);
    if (!diff->one_sided)
        sd_put(pen, SD_PLAIN, " → %s", sd_number(sd_calls_figure(diff, b)).text);
    if (a->errors || b->errors)
        sd_put(pen, SD_WARNING, "   errors %s", sd_percent(sd_error_rate(a)).text);
    if ((a->errors || b->errors) && !diff->one_sided)
        sd_put(pen, SD_WARNING, " → %s", sd_percent(sd_error_rate(b)).text);
    sd_put_repeated(pen, SD_PLAIN, " ", 3);
}

static void put_mean(const struct sd_diff *diff, const struct sd_diff_node *node,
                     enum sd_metric metric, const char *name, struct sd_pen *pen)
{
    struct sd_label figures =
        sd_figure_pair(diff, node->side[SD_A].mean[metric], node->side[SD_B].mean[metric]);
    if (sd_text_width(name) + 1 + sd_text_width(figures.text) > sd_pen_room(pen))
        return;
    sd_put(pen, SD_DIM, "%s ", name);
    sd_put_text(pen, SD_PLAIN, figures.text);
    sd_put_repeated(pen, SD_PLAIN, " ", 3);
}

/* Those that the line above does not give. */
static void put_other_means(const struct sd_diff *diff, const struct sd_diff_node *node,
                            struct sd_pen *pen)
{
    if (diff->stat != SD_MEAN || sd_node_is_rare(diff, node))
        put_mean(diff, node, diff->metric, diff->stat == SD_MEAN ? "mean of all" : "mean", pen);
    if (diff->stat != SD_MEAN)
        return;
    for (enum sd_metric metric = 0; metric < (diff->of_spans ? SD_METRICS : SD_CRITICAL); metric++)
        if (metric != diff->metric)
            put_mean(diff, node, metric,
                     metric || diff->of_spans ? sd_metric_names[metric] : "total", pen);
}

struct sd_pen sd_draw_node_detail(const struct sd_tui *tui, const struct sd_diff *diff,
                                  uint32_t row, struct sd_area *area)
{
    const struct sd_diff_node *node = &diff->nodes.at[row];
    SD_SCOPED sd_buffer name = {0};
    sd_append_node_name(&name, node->service, node->name);
    struct sd_pen rule = sd_draw_rule(area, false, sd_buffer_text(&name));

    struct sd_pen pen = sd_next_line(area);
    if (diff->stat != SD_MEAN)
        sd_put(&pen, SD_ACCENT, "%s ", sd_stat_names[diff->stat]);
    struct sd_label caused = sd_hidden_cause_text(tui, diff, node);
    if (*caused.text) {
        sd_put_text(&pen, SD_WORSE, caused.text);
        sd_put_text(&pen, SD_PLAIN, ", though itself ");
    }
    sd_put_text(&pen, SD_BOLD, pair_of(diff, node).text);
    if (!diff->one_sided) {
        sd_style style = sd_status_style(node->status);
        if (isfinite(node->change) && node->status != SD_ADDED && node->status != SD_GONE &&
            !sd_node_is_rare(diff, node) && !*caused.text)
            sd_put(&pen, style, "   %s", sd_change(node->change).text);
        sd_put(&pen, style, "   %s", sd_node_verdict(diff, node).text);
    }
    if (node->estimated)
        sd_put_text(&pen, SD_WARNING, "   estimated");

    struct sd_pen below = sd_next_line(area);
    put_calls(diff, node, &below);
    if (node->status != SD_SAME && node->share >= 0.005 && !*caused.text) {
        /* The causes give shares of the whole change, and those must not seem to disagree. */
        bool of_type =
            diff->of_spans && node->tree_node != SD_NONE && sd_diff_has_several_roots(diff);
        struct sd_label share = sd_label_of("%s of the %schange", sd_percent(node->share).text,
                                            of_type ? "type's " : "");
        int width = sd_text_width(share.text);
        if (sd_pen_room(&pen) >= width + 3)
            sd_put(&pen, SD_PLAIN, "   %s%s", sd_pen_room(&pen) >= width + 10 ? "itself " : "",
                   share.text);
        else if (sd_pen_room(&below) >= width)
            sd_put(&below, SD_PLAIN, "%s   ", share.text);
    }
    put_other_means(diff, node, &below);
    return rule;
}

bool sd_icicle_put_legend(const struct sd_icicle *icicle, struct sd_pen *pen)
{
    enum { UNPROVEN = SD_GONE + 1, KINDS };
    static const char *const of_times[KINDS] = {" ~ same ", " slower ", " faster ",
                                                " new ",    " gone ",   " ? unproven "};
    static const char *const of_amounts[KINDS] = {" ~ same ", " more ", " less ",
                                                  " new ",    " gone ", " ? unproven "};
    const char *const *words = icicle->diff->of_spans ? of_times : of_amounts;
    bool in_sight[KINDS] = {0};
    int width = 0;
    if (!shows_change(icicle))
        return true;
    SD_EACH (box, icicle->boxes) {
        const struct sd_diff_node *node = &icicle->diff->nodes.at[box->node];
        if (is_hidden_cause(icicle, node))
            in_sight[SD_SLOWER] = true;
        else
            in_sight[node->unproven ? UNPROVEN : node->status] = true;
    }
    for (int kind = 0; kind < KINDS; kind++) {
        in_sight[kind] &= sd_theme_has_colour() || kind == SD_SAME || kind == UNPROVEN;
        width += in_sight[kind] ? sd_text_width(words[kind]) : 0;
    }
    /* The boxes of these say the word themselves. */
    static const int spare[] = {SD_ADDED, SD_GONE};
    for (size_t i = 0; i < SD_LENGTH(spare) && width >= sd_pen_room(pen); i++) {
        width -= in_sight[spare[i]] ? sd_text_width(words[spare[i]]) : 0;
        in_sight[spare[i]] = false;
    }
    if (width >= sd_pen_room(pen))
        return false;
    for (int kind = KINDS; kind-- > 0;)
        if (in_sight[kind])
            sd_put_right(pen,
                         kind == UNPROVEN ? sd_unproven_style()
                                          : sd_box_style((enum sd_status)kind,
                                                         kind == SD_FASTER ? -0.4 : TYPICAL_GROWTH),
                         "%s", words[kind]);
    return true;
}

bool sd_icicle_draw_detail(const struct sd_icicle *icicle, struct sd_area *area)
{
    if (icicle->cursor == SD_NONE)
        return true;
    struct sd_pen rule = sd_draw_node_detail(icicle->tui, icicle->diff, icicle->cursor, area);
    put_whereabouts(icicle, &rule);
    return sd_icicle_put_legend(icicle, &rule);
}
