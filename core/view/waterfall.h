/* One request across time: what each column of a span's bar shows. */
#pragma once
#include "core/kernel/kernel.h"
#include "core/trace/timing.h"
#include "core/view/scale.h"

struct sd_waterfall {
    const struct sd_incident *incident;
    uint32_t root;
    struct sd_range extent; /* of all its spans, some of which may outlast the root */
    sd_stretches critical;
};

struct sd_bar_cell {
    bool filled;
    bool critical;       /* the span's own time here is on the critical path */
    enum sd_state state; /* that took most of the column; SD_STATES with no kernel trace */
};

/* For the request that holds a span. Call at first on a zeroed one. */
void sd_waterfall_set(struct sd_waterfall *waterfall, const struct sd_incident *incident,
                      uint32_t span);
void sd_waterfall_free(struct sd_waterfall *waterfall);
/* Fills `width` cells that cover `window`. A span within it gets at least one. */
void sd_waterfall_bar(const struct sd_waterfall *waterfall, uint32_t span, struct sd_range window,
                      int width, struct sd_bar_cell *cells);
/* The column of a time, from 0 to width - 1. */
int sd_window_column(struct sd_range window, int width, int64_t time_ns);
/* `window` made `factor` times as long around a time, and kept within `extent`. */
struct sd_range sd_window_zoom(struct sd_range window, struct sd_range extent, int64_t around_ns,
                               double factor);
