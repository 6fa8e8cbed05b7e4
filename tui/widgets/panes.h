/* The tables and the icicle of a screen, of which one has the keys. */
#pragma once
#include "tui/widgets/icicle.h"
#include "tui/widgets/table.h"

enum { SD_ICICLE_PANE = 5, SD_MOST_PANES };

struct sd_panes {
    struct sd_table *table[SD_MOST_PANES]; /* NULL for a pane that is absent, and for the last */
    struct sd_icicle *icicle;              /* the last, or NULL */
    int focus;
};

/* To the next pane that is present, or the one before for a negative `direction`. With 0, only if
 * the present one has gone. */
void sd_panes_step(struct sd_panes *panes, int direction);
/* Gives the focus to the pane under the pointer. It never takes the click for itself. */
void sd_panes_follow_mouse(struct sd_panes *panes, struct sd_mouse mouse);
/* Before each drawing: panes that are then not drawn take no clicks. */
void sd_panes_begin(struct sd_panes *panes);
/* Draws a pane under a rule with its title. Returns a pen for the rest of the rule. */
struct sd_pen sd_draw_pane(struct sd_panes *panes, int pane, struct sd_area area,
                           const char *title);
/* Shares `lines` among `count` panes, a line each in turn, until each has what it wants. */
void sd_share_lines(int lines, const int *wanted, int *given, int count);

/* The rows for Tab and Shift-Tab. `step` gets the direction as its argument. */
#define SD_PANE_KEYS(step)                                                                       \
    {"next-pane", "Tab", "pane", "Go to the next pane", .run = step, .argument = 1},             \
    {                                                                                            \
        "previous-pane", "Shift-Tab", NULL, "Go to the pane before", .run = step, .argument = -1 \
    }
