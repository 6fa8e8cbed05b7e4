/* The Logs screen's state: logs.c changes it, and draw.c shows it. */
#pragma once
#include "core/logs/join.h"
#include "report/results/logs.h"
#include "tui/widgets/panes.h"

/* That are listed of one template. */
#define SD_MOST_LOG_LINES 2000U

enum { SD_UPPER_LOG_PANE, SD_LOWER_LOG_PANE };

struct sd_logs_screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_log_groups groups;
    struct sd_log_filter choices;
    struct sd_log_report report;
    struct sd_log_output output; /* leads to `groups` and `report` */
    struct sd_diff sequence_tree;
    char *clue; /* the strongest, or NULL */
    bool built;

    uint32_t listed_template; /* whose lines are below, or SD_NONE */
    sd_log_lines lines;       /* B's, then A's */
    size_t lines_of_b;

    struct sd_table templates, line_table, sequences;
    struct sd_icicle icicle;
    bool digest; /* the icicle over the sequences, in place of the templates over lines */
};

void sd_logs_screen_init_tables(struct sd_logs_screen *screen);
void sd_logs_screen_draw(void *state, struct sd_area area);
/* The template under the cursor of its table, or NULL. */
const struct sd_template_figures *sd_chosen_template(const struct sd_logs_screen *screen);

static inline enum sd_side sd_side_of_log_line(const struct sd_logs_screen *screen, uint32_t row)
{
    return row < screen->lines_of_b ? SD_B : SD_A;
}

/* Also the Ask screen's. */
bool sd_holds_logs(const struct sd_incident *incident);
