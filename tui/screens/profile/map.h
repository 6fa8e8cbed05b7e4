/* The Timeline screen's state, and its drawing. */
#pragma once
#include "core/profile/sliced_map.h"
#include "core/profile/stacks.h"
#include "tui/widgets/panes.h"

enum { SD_MAP_NAME, SD_MAP_WEIGHT, SD_MAP_SHAPE, SD_MAP_CELLS };

struct sd_time_map {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_sliced_map timeline;
    struct sd_error fault; /* why there is no timeline */
    sd_rows requests;      /* that are selected */
    bool narrowed;         /* they are not all */
    uint64_t selection;    /* the key of that selection */
    bool ready;
    struct sd_table table;
    uint32_t slice; /* the cursor's */

    struct sd_stack_group marks[SD_SIDES]; /* one that has no incident is not set */
    int64_t origin_ns[SD_SIDES];           /* what their times are counted from */
    int marking;                           /* the side whose range follows the cursor, or -1 */
    struct sd_range anchor;                /* the slice at which that range began */

    int cells_x, cell_width; /* as last drawn */
};

void sd_time_map_open(void *state);
/* How many slices fit on a screen of this width. */
uint32_t sd_time_map_room(int width);
void sd_time_map_draw(struct sd_time_map *map, struct sd_area area);
