/* The Watch screen: each operation against what is normal for it, and what has happened so far. */
#include "core/base/timestamp.h"
#include "core/watch/report.h"
#include "tui/widgets/live.h"
#include "tui/widgets/panes.h"

enum { CLOCK_WIDTH = 10 };

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_table table;
};

static void fill_name(struct sd_field *field)
{
    const struct sd_watch_row *row = field->item;
    sd_field_text(field, "%s%s%s", row->service, *row->service ? " " : "", row->name);
}

static void fill_health(struct sd_field *field)
{
    static const char *const healths[] = {"learning", "normal", "SUSPECT"};
    const struct sd_watch_row *row = field->item;
    field->style = row->health == SD_SUSPECT ? SD_WORSE | SD_BOLD : SD_DIM;
    sd_field_string(field, healths[row->health]);
}

static void fill_change(struct sd_field *field)
{
    const struct sd_watch_row *row = field->item;
    field->style = row->health == SD_SUSPECT ? SD_WORSE | SD_BOLD : SD_DIM;
    sd_field_text(field, "%s", row->tail ? "p95 " : "");
    sd_field_number(field, row->change, sd_change);
}

#define TIME(member) .right = true, SD_MEMBER(struct sd_watch_row, member), .format = sd_duration
static const struct sd_column columns[] = {
    {"Operation", 24, .grows = true, .fill = fill_name},
    {"State", 9, .fill = fill_health},
    {"Normal", 8, TIME(normal.p50_ns)},
    {"Now", 8, TIME(recent.p50_ns)},
    {"Change", 11, .right = true, .fill = fill_change},
    {"Normal p95", 11, .drop = 2, TIME(normal.p95_ns)},
    {"Now p95", 9, .drop = 2, TIME(recent.p95_ns)},
    {"Spans", 9, .right = true, .drop = 1, SD_MEMBER(struct sd_watch_row, spans)},
    {0},
};

static bool is_offered(const struct sd_tui *tui)
{
    return tui->live && tui->live->report;
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_table_free(&screen->table);
}

/* As many of the latest events as fit in two fifths of the area, cut off its bottom. */
static void draw_events(const struct sd_watch_report *report, struct sd_area *whole)
{
    int width = SD_MAX(whole->width - CLOCK_WIDTH - 2, 1), height = 0;
    size_t first = report->events.count;
    for (int more; first > 0; first--, height += more) {
        more = sd_paragraph_lines(report->events.at[first - 1].text, width);
        if (height && height + more > whole->height * 2 / 5)
            break;
    }
    struct sd_area area = sd_cut_bottom(whole, SD_MIN(height + 1, whole->height / 2));
    sd_draw_rule(&area, false, "So far");
    struct sd_area clocks = sd_cut_left(&area, CLOCK_WIDTH);
    for (size_t i = first; i < report->events.count && area.height > 0; i++) {
        const struct sd_watch_event *event = &report->events.at[i];
        struct sd_pen pen = sd_pen_at(clocks, area.y - clocks.y);
        sd_put_text(&pen, SD_DIM, sd_clock(event->time_ns, 0).text);
        sd_draw_paragraph(&area, event->warning ? SD_WARNING : SD_PLAIN, event->text);
    }
}

static void update(void *state)
{
    struct screen *screen = state;
    const struct sd_watch_summary *summary = &screen->tui->live->report->summary;
    screen->panes.table[0] = &screen->table;
    screen->table.empty = "No spans yet.";
    sd_table_show(&screen->table, (struct sd_listing){columns, .items = summary->rows,
                                                      .item_size = sizeof *summary->rows,
                                                      .item_count = summary->row_count});
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    update(screen); /* the data keeps coming */
    draw_events(screen->tui->live->report, &area);
    sd_table_draw(&screen->table, area);
}

static const struct sd_term terms[] = {
    {"Normal", "The median duration that has been learnt."},
    {"Now", "The median of the latest 32 spans."},
    {"SUSPECT", "Too many spans were slow, in three windows or more. Kernel events are then "
                "recorded, and the other screens compare the incident (B) with the baseline (A)."},
    {0},
};

const struct sd_view sd_watch_view = {
    .name = "watch",
    .title = "Watch",
    .summary = "Each operation against what is normal for it, suspects first.",
    .shortcut = 15,
    .terms = terms,
    SD_STATE(struct screen),
    .is_offered = is_offered,
    .close = close_screen,
    .draw = draw,
    .update = update,
};
