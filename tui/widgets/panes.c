#include "tui/widgets/panes.h"

static bool is_present(const struct sd_panes *panes, int pane)
{
    return pane == SD_ICICLE_PANE ? panes->icicle != NULL : panes->table[pane] != NULL;
}

void sd_panes_step(struct sd_panes *panes, int direction)
{
    if (!direction && is_present(panes, panes->focus))
        return;
    int step = direction < 0 ? SD_MOST_PANES - 1 : 1, tried = 0;
    do
        panes->focus = (panes->focus + step) % SD_MOST_PANES;
    while (!is_present(panes, panes->focus) && ++tried < SD_MOST_PANES);
}

void sd_panes_follow_mouse(struct sd_panes *panes, struct sd_mouse mouse)
{
    for (int pane = 0; pane < SD_MOST_PANES; pane++) {
        if (!is_present(panes, pane) || mouse.action == SD_DRAG || mouse.action == SD_RELEASE)
            continue;
        struct sd_area with_rule =
            panes->table[pane] ? panes->table[pane]->area : panes->icicle->area;
        with_rule.y--;
        with_rule.height++;
        if (sd_area_holds(with_rule, mouse.x, mouse.y))
            panes->focus = pane;
    }
}

void sd_panes_begin(struct sd_panes *panes)
{
    sd_panes_step(panes, 0);
    for (int pane = 0; pane < SD_MOST_PANES; pane++) {
        if (panes->table[pane]) {
            panes->table[pane]->unfocused = pane != panes->focus;
            panes->table[pane]->area.width = 0;
        }
    }
}

struct sd_pen sd_draw_pane(struct sd_panes *panes, int pane, struct sd_area area, const char *title)
{
    struct sd_table *table = panes->table[pane];
    struct sd_pen rule = sd_draw_rule(&area, pane == panes->focus, title);
    sd_table_draw(table, area);
    sd_table_put_place(table, &rule);
    return rule;
}

void sd_share_lines(int lines, const int *wanted, int *given, int count)
{
    for (int pane = 0; pane < count; pane++)
        given[pane] = 0;
    for (int before = -1; lines > 0 && lines != before;) {
        before = lines;
        for (int pane = 0; pane < count && lines > 0; pane++) {
            if (given[pane] < wanted[pane]) {
                given[pane]++;
                lines--;
            }
        }
    }
}
