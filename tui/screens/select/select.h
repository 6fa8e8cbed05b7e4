/* The Select screen's parts: screen.c lays it out, keys.c takes keys and the mouse, plots.c draws
 * the pictures and checklist.c the list. */
#pragma once
#include "report/layout/histogram.h"
#include "tui/screens/spans.h"

enum sd_select_pane { SD_PANE_DURATION, SD_PANE_SELF, SD_PANE_LIST, SD_SELECT_PANES };
/* The first two panes are histograms, in the order of enum sd_metric. */
#define SD_HISTOGRAMS SD_PANE_LIST

struct sd_checklist {
    const struct sd_comparison *comparison;
    enum sd_side side;
    bool stale;
    struct sd_table table; /* its rows are requests */
};

/* A step of a histogram, or a cell of the map, counted from the lower left. */
struct sd_spot {
    int x, y;
};

struct sd_plots {
    const struct sd_tui *tui;
    bool linear, as_map;
    bool stale;                                  /* the counts, which drawing then renews */
    sd_bins population[SD_HISTOGRAMS][SD_SIDES]; /* from an aggregator; else empty */
    struct sd_histogram histogram[SD_HISTOGRAMS];
    struct sd_latency_map map;
    struct sd_area area[SD_HISTOGRAMS][SD_SIDES]; /* as last drawn; the map has the first */

    enum sd_select_pane pane; /* in focus, on the side in view */
    struct sd_spot cursor;
};

struct sd_select {
    struct sd_tui *tui;
    struct sd_panes panes; /* the checklist, while it has the focus */
    struct sd_plots plots;
    struct sd_checklist list[SD_SIDES];
    bool marking; /* the range runs from `anchor` to the cursor */
    bool dragging;
    struct sd_spot anchor;
    uint64_t population_key; /* of the choices that the aggregator was last asked about */
    struct sd_error err;
};

/* keys.c */
extern const struct sd_key sd_select_keys[];
bool sd_select_mouse(void *state, struct sd_mouse mouse);

/* checklist.c */
void sd_checklist_init(struct sd_checklist *list, const struct sd_comparison *comparison,
                       enum sd_side side);
/* Lists the requests again, if it is stale. */
void sd_checklist_refresh(struct sd_checklist *list);
/* The request under the cursor, or SD_NONE. */
uint32_t sd_checklist_request(struct sd_checklist *list);
void sd_checklist_draw(struct sd_checklist *list, struct sd_area area, bool focused);

/* plots.c */
void sd_plots_draw(struct sd_plots *plots, struct sd_area area);
void sd_plots_free(struct sd_plots *plots);
/* The spot kept within the picture in focus. */
struct sd_spot sd_plots_clamp(const struct sd_plots *plots, struct sd_spot spot);
