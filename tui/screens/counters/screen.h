/* The Counters screen's state, which counters.c changes and draw.c shows. */
#pragma once
#include "core/counters/evidence.h"
#include "core/counters/prediction.h"
#include "tui/widgets/panes.h"

enum sd_counter_page {
    SD_PAGE_CLUES,
    SD_PAGE_GROUPS,
    SD_PAGE_DENDROGRAM,
    SD_PAGE_HEAT_MAP,
    SD_PAGE_DROPPED,
    SD_COUNTER_PAGES,
};

struct sd_counters_screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_counter_study study;
    struct sd_error problem; /* why there is no study, if it has a cause */
    bool built;
    uint64_t generation; /* the interface's, when it was built */
    struct sd_prediction prediction;
    sd_counter_clues differences, with_latency;
    sd_saturations saturations;

    enum sd_counter_page page;
    size_t workload;       /* the one whose samples and dendrogram are shown */
    struct sd_table table; /* its rows are counters */
    struct sd_pen axis;    /* where the dendrogram was drawn, for the mouse */
};

static inline const struct sd_workload *sd_shown_workload(const struct sd_counters_screen *screen)
{
    return &screen->study.workloads.at[screen->workload];
}

static inline bool sd_has_clues_page(const struct sd_counters_screen *screen)
{
    return screen->differences.count || screen->with_latency.count;
}

/* Sets up the table for the page. */
void sd_counters_init_table(struct sd_counters_screen *screen);
void sd_counters_draw(void *state, struct sd_area area);
/* The distance that a column of the dendrogram stands for. */
double sd_counters_height_at(const struct sd_pen *axis, int x);
