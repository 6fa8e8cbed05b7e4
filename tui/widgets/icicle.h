/* The icicle widget: draws any sd_diff, also a one-sided one, with moving, zooming, searching and
 * the mouse. */
#pragma once
#include "report/layout/icicle.h"
#include "tui/widgets/names.h"
#include "tui/widgets/view.h"

struct sd_trail_step {
    struct sd_area area;
    uint32_t row;
};

struct sd_icicle {
    const struct sd_tui *tui;   /* for the search and the causes */
    const struct sd_diff *diff; /* borrowed */
    uint32_t cursor;            /* a row of the diff; SD_NONE only when it is empty */
    uint32_t zoom;              /* the row that fills the width, or SD_NONE */
    enum sd_showing showing;
    bool jumped;     /* the next drawing zooms in as far as the cursor's name needs */
    sd_rows changes; /* by sd_rank_changes */

    struct sd_area area;
    sd_boxes boxes;
    uint32_t top_level, anchor;
    int box_height;
    SD_VEC(struct sd_trail_step) trail;
};

/* Call at first on a zeroed widget, and whenever the diff has changed. Zooms out, and puts the
 * cursor on the biggest change. */
void sd_icicle_set_diff(struct sd_icicle *icicle, const struct sd_tui *tui,
                        const struct sd_diff *diff);
void sd_icicle_free(struct sd_icicle *icicle);
/* Moves the cursor, and the zoom if that is needed to see it. */
void sd_icicle_go_to(struct sd_icicle *icicle, uint32_t row);
/* The same from afar: it zooms in too, until the row's name can be read. */
void sd_icicle_jump_to(struct sd_icicle *icicle, uint32_t row);
/* Does that zooming now, for a picture of this size, so that the trail can be drawn first. */
void sd_icicle_settle_zoom(struct sd_icicle *icicle, int width, int most_lines);
/* Draws at the top of `area`, and cuts off the lines it took: at most `most_lines`. */
void sd_icicle_draw(struct sd_icicle *icicle, struct sd_area *area, int most_lines);
/* Where the picture lies in the diff: the roots to step through, or the callers of the zoom.
 * A click on one zooms there. */
void sd_icicle_put_trail(struct sd_icicle *icicle, struct sd_pen pen);
/* What the colours in sight mean, at the right end. False if they do not fit. */
bool sd_icicle_put_legend(const struct sd_icicle *icicle, struct sd_pen *pen);
/* A rule and two lines on the cursor's node: its name, A, B, change, calls and verdict. False if
 * the rule had no room for the legend. */
#define SD_ICICLE_DETAIL_LINES 3
bool sd_icicle_draw_detail(const struct sd_icicle *icicle, struct sd_area *area);
/* The same for a row of any diff. Returns a pen for the rest of the rule. */
struct sd_pen sd_draw_node_detail(const struct sd_tui *tui, const struct sd_diff *diff,
                                  uint32_t row, struct sd_area *area);
/* "causes +265 ms" for a cause that the node's own figures do not show, such as calls that no
 * longer overlap, or that are retried after a pause. For any other node, "". */
struct sd_label sd_hidden_cause_text(const struct sd_tui *tui, const struct sd_diff *diff,
                                     const struct sd_diff_node *node);

/* For the interface. The mouse returns true for a click on the cursor, which counts as Enter. */
extern const struct sd_key sd_icicle_keys[];
bool sd_icicle_mouse(struct sd_icicle *icicle, struct sd_mouse mouse);
