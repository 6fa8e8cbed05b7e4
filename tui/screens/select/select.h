/* The Select screen's parts: screen.c has its keys, plots.c its pictures, checklist.c its list. */
#pragma once
#include "core/view/histogram.h"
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

/* checklist.c */
void sd_checklist_init(struct sd_checklist *list, const struct sd_comparison *comparison,
                       enum sd_side side);
/* Lists the requests again, if it is stale. */
void sd_checklist_refresh(struct sd_checklist *list);
void sd_checklist_draw(struct sd_checklist *list, struct sd_area area, bool focused);

/* plots.c */
void sd_plots_draw(struct sd_plots *plots, struct sd_area area);
void sd_plots_free(struct sd_plots *plots);
/* The spot kept within the picture in focus. */
struct sd_spot sd_plots_clamp(const struct sd_plots *plots, struct sd_spot spot);
