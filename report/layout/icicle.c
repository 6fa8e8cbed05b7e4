#include "report/layout/icicle.h"
#include "core/base/text.h"
#include "report/layout/names.h"
#include "report/layout/outline.h"
#include <math.h>

/* Means are rounded sums, so children may exceed their parent by a hair without overlapping. */
#define PARALLEL_MARGIN 1.001
#define SHORTEST_NAME 3
/* A callee with this share of its caller's time has nearly all of it. */
#define NEARLY_ALL 0.9
/* What is left of a shadow, which would take half the width for a box with nothing under it. */
#define SHADOW_SHARE 0.15
#define READABLE_COLUMNS 4

struct extent {
    double weight, children; /* its own, and its children's together */
    double left, width;
    uint32_t heaviest; /* child; 0 for none */
    bool has_shadow;
};

struct layout {
    const struct sd_diff *diff;
    struct sd_icicle_frame frame;
    uint32_t first, end; /* the rows laid out */
    uint32_t focus;      /* a row, or SD_NONE */
    bool folds_chains;
    struct extent *extents;
    sd_boxes *boxes;
};

bool sd_row_is_shown(const struct sd_diff *diff, uint32_t row, enum sd_showing showing)
{
    const struct sd_diff_node *node = &diff->nodes.at[row];
    if (showing == SD_SHOW_CHANGED)
        return sd_holds_change(diff, row);
    return showing == SD_SHOW_BOTH || node->side[showing == SD_SHOW_A ? SD_A : SD_B].present > 0;
}

static double own_weight(const struct layout *layout, const struct sd_diff_node *node)
{
    double a = node->side[SD_A].mean[layout->diff->metric];
    double b = node->side[SD_B].mean[layout->diff->metric];
    if (layout->frame.showing == SD_SHOW_CHANGED)
        return node->status != SD_SAME ? fabs(b - a) : 0;
    if (layout->frame.showing == SD_SHOW_BOTH)
        return fmax(a + b, 0);
    return fmax(layout->frame.showing == SD_SHOW_A ? a : b, 0);
}

static void weigh(struct layout *layout)
{
    for (uint32_t row = layout->end; row-- > layout->first;) {
        const struct sd_diff_node *node = &layout->diff->nodes.at[row];
        struct extent *extent = &layout->extents[row];
        extent->weight = own_weight(layout, node);
        if (layout->diff->metric != SD_DURATION)
            extent->weight += extent->children;
        if (layout->diff->metric != SD_CRITICAL && sd_is_shadow(layout->diff, row)) {
            extent->weight *= SHADOW_SHARE;
            layout->extents[node->parent].has_shadow = true;
        }
        if (layout->frame.showing == SD_SHOW_CHANGED)
            extent->weight = fmax(extent->weight, extent->children);
        if (node->parent == SD_NONE)
            continue;
        struct extent *above = &layout->extents[node->parent];
        above->children += extent->weight;
        if (!above->heaviest || extent->weight > layout->extents[above->heaviest].weight)
            above->heaviest = row;
    }
}

static bool holds_focus(const struct layout *layout, uint32_t row)
{
    return row <= layout->focus && layout->focus < layout->diff->nodes.at[row].subtree_end;
}

/* Whether a row says nothing that its heaviest callee does not, whose weight is near `whole`. */
static bool only_passes_on(const struct layout *layout, uint32_t row, double whole)
{
    const struct sd_diff *diff = layout->diff;
    const struct sd_diff_node *node = &diff->nodes.at[row];
    uint32_t callee = layout->extents[row].heaviest;
    if (!callee || layout->extents[callee].weight < NEARLY_ALL * whole ||
        layout->extents[row].children > layout->extents[callee].weight / NEARLY_ALL)
        return false;
    if (holds_focus(layout, row) && (callee == layout->focus || !holds_focus(layout, callee)))
        return false;
    bool enters_service = diff->of_spans && node->service != diff->nodes.at[node->parent].service;
    return !enters_service && !(node->status != SD_SAME && sd_change_is_own(diff, row));
}

static void push_box(struct layout *layout, struct sd_box box)
{
    const struct extent head = layout->extents[box.node];
    while (layout->folds_chains && box.level && head.width >= READABLE_COLUMNS &&
           only_passes_on(layout, box.node, head.weight)) {
        box.node = layout->extents[box.node].heaviest;
        box.callers_left_out++;
    }
    struct extent *extent = &layout->extents[box.node];
    extent->left = head.left;
    extent->width = head.width;
    box.squeezed = extent->has_shadow || extent->children > extent->weight * PARALLEL_MARGIN;
    SD_PUSH(*layout->boxes, box);
}

static double root_weight(const struct layout *layout, uint32_t row)
{
    const struct sd_node_side *side = layout->diff->nodes.at[row].side;
    double requests = (double)(side[SD_A].requests + side[SD_B].requests);
    return layout->extents[row].weight * (layout->diff->of_spans ? requests : 1);
}

/* Places the siblings in [first, end) from `left` on, and gives a box to those that cover a
 * column. The rest join the box before them, if that is narrow too. */
static void place_siblings(struct layout *layout, uint32_t first, uint32_t end, uint32_t level,
                           double left, double scale)
{
    const struct sd_diff_node *nodes = layout->diff->nodes.at;
    bool after_narrow = false;
    for (uint32_t row = first; row < end; row = nodes[row].subtree_end) {
        struct extent *extent = &layout->extents[row];
        extent->left = left;
        extent->width = scale * (level ? extent->weight : root_weight(layout, row));
        left += extent->width;
        int x = (int)lround(extent->left), width = (int)lround(left) - x;
        bool narrow = extent->width < (layout->focus == SD_NONE ? 1 : READABLE_COLUMNS);
        if (extent->width <= 0)
            continue;
        if (narrow && after_narrow) {
            struct sd_box *crowd = &SD_LAST(*layout->boxes);
            crowd->width += width;
            crowd->crowd++;
            if (sd_changed_more(layout->diff, row, crowd->node))
                crowd->node = row;
        } else if (width > 0) {
            push_box(layout, (struct sd_box){row, level, x, width, .crowd = 1});
            after_narrow = narrow;
        }
    }
}

static void place_roots(struct layout *layout)
{
    const struct sd_diff_node *nodes = layout->diff->nodes.at;
    double total = 0;
    for (uint32_t row = layout->first; row < layout->end; row = nodes[row].subtree_end)
        total += root_weight(layout, row);
    if (total > 0 && isfinite(total)) {
        place_siblings(layout, layout->first, layout->end, 0, 0, layout->frame.width / total);
        return;
    }
    /* A tree that took no time still has a name to show. */
    SD_PUSH(*layout->boxes, (struct sd_box){layout->first, 0, 0, layout->frame.width, .crowd = 1});
}

static void lay_out(const struct sd_diff *diff, struct sd_icicle_frame frame, uint32_t focus,
                    bool folds_chains, sd_boxes *boxes)
{
    boxes->count = 0;
    if (!diff->nodes.count || frame.width < 1)
        return;
    bool zoomed = frame.root != SD_NONE;
    struct layout layout = {
        .diff = diff,
        .frame = frame,
        .first = zoomed ? frame.root : 0,
        .end = zoomed ? diff->nodes.at[frame.root].subtree_end : (uint32_t)diff->nodes.count,
        .focus = focus,
        .folds_chains = folds_chains,
        .extents = SD_NEW(struct extent, diff->nodes.count),
        .boxes = boxes,
    };
    weigh(&layout);
    place_roots(&layout);
    for (size_t i = 0; i < boxes->count; i++) {
        struct sd_box box = boxes->at[i];
        const struct extent *extent = &layout.extents[box.node];
        double whole = SD_MAX(extent->weight, extent->children);
        if (box.crowd == 1 && whole > 0)
            place_siblings(&layout, box.node + 1, diff->nodes.at[box.node].subtree_end,
                           box.level + 1, extent->left, extent->width / whole);
    }
    free(layout.extents);
}

void sd_icicle_lay_out(const struct sd_diff *diff, struct sd_icicle_frame frame, sd_boxes *boxes)
{
    lay_out(diff, frame, SD_NONE, false, boxes);
}

void sd_icicle_lay_out_around(const struct sd_diff *diff, struct sd_icicle_frame frame,
                              struct sd_icicle_focus focus, sd_boxes *boxes)
{
    lay_out(diff, frame, focus.row, false, boxes);
    if (boxes->count && SD_LAST(*boxes).level >= focus.levels)
        lay_out(diff, frame, focus.row, true, boxes);
}

static bool shows_well(const struct sd_diff *diff, struct sd_icicle_frame frame,
                       struct sd_icicle_focus focus, int columns)
{
    SD_SCOPED sd_boxes boxes = {0};
    sd_icicle_lay_out_around(diff, frame, focus, &boxes);
    const struct sd_box *box = sd_icicle_box_of(diff, &boxes, focus.row);
    return box && box->node == focus.row && box->crowd == 1 && box->width >= columns &&
           box->level < focus.levels;
}

uint32_t sd_icicle_root_for(const struct sd_diff *diff, struct sd_icicle_frame frame,
                            struct sd_icicle_focus focus, int columns)
{
    SD_SCOPED sd_rows roots = {0}; /* the nearest first */
    for (uint32_t row = focus.row; row != frame.root && row != SD_NONE;) {
        row = diff->nodes.at[row].parent;
        SD_PUSH(roots, row);
    }
    size_t good = 0, bad = roots.count;
    while (good + 1 < bad) {
        size_t middle = bad == roots.count ? bad - 1 : (good + bad) / 2;
        frame.root = roots.at[middle];
        *(shows_well(diff, frame, focus, columns) ? &good : &bad) = middle;
    }
    return roots.count ? roots.at[good] : frame.root;
}

const struct sd_box *sd_icicle_box_of(const struct sd_diff *diff, const sd_boxes *boxes,
                                      uint32_t row)
{
    const struct sd_box *nearest = NULL;
    for (size_t i = 0; i < boxes->count; i++)
        if (boxes->at[i].node <= row && row < diff->nodes.at[boxes->at[i].node].subtree_end)
            nearest = &boxes->at[i];
    return nearest;
}

int sd_append_box_label(sd_buffer *out, const struct sd_diff_node *node, const char *note,
                        int columns)
{
    const char *service = sd_text(node->service), *name = sd_text(node->name);
    int note_width = sd_text_width(note), used = 0;
    int room = columns - (note_width ? note_width + 1 : 0);
    if (room < SHORTEST_NAME) {
        bool note_alone = node->status != SD_SAME && note_width > 0 && note_width <= columns;
        return sd_append_short_name(out, note_alone ? note : name, columns);
    }
    int beside_service = room - sd_text_width(service) - 1;
    if (*service && sd_least_name_width(name) <= beside_service) {
        used = sd_append_fitted(out, service, room) + 1;
        sd_append_text(out, " ");
    }
    used += sd_append_short_name(out, name, room - used);
    if (note_width) {
        sd_append_text(out, " ");
        used += 1 + sd_append_fitted(out, note, note_width);
    }
    return used;
}

struct sd_label sd_box_note(const struct sd_diff *diff, const struct sd_box *box)
{
    const struct sd_diff_node *node = &diff->nodes.at[box->node];
    struct sd_label note = diff->one_sided
                               ? sd_amount(node->side[SD_A].mean[diff->metric], diff->unit)
                               : sd_node_change_text(node);
    return box->squeezed ? sd_label_of("%s ||", note.text) : note;
}
