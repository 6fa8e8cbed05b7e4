/* The Live screen: each operation that `watch` follows, and what it has done about them. */
#include "tui/page.h"
#include "tui/panes.h"
#include "tui/screens/spans.h"
#include "tui/tui.h"

enum { NAME, CALLS, USUAL, RECENT, CHANGE, HISTORY, STATE };
enum { OPERATIONS, JOURNAL };

static const struct sd_column columns[] = {
    [NAME] = {"Operation", 22, .grows = true},
    [CALLS] = {"Calls", 9, .right = true, .drop = 2},
    [USUAL] = {"Usual", 8, .right = true},
    [RECENT] = {"Now", 8, .right = true},
    [CHANGE] = {"Change", 7, .right = true, .drop = 3},
    [HISTORY] = {"Lately", 10, .grows = true, .drop = 1},
    [STATE] = {"State", 8},
    {0},
};

struct screen {
    struct sd_live *live;
    struct sd_table operations;
    struct sd_page journal;
    struct sd_panes panes;
};

static void fill_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    const struct sd_live_operation *operation = &((struct screen *)owner)->live->operations.at[row];
    sd_style alarm = operation->suspect ? SD_WORSE : SD_DIM;
    if (column == NAME) {
        sd_field_name(field, operation->service, operation->name, 0);
    } else if (column == CALLS) {
        sd_field_count(field, operation->calls);
    } else if (column == USUAL || column == RECENT) {
        sd_field_number(field, column == USUAL ? operation->usual_ns : operation->recent_ns,
                        sd_duration);
    } else if (column == CHANGE && operation->usual_ns > 0) {
        sd_field_number(field, operation->recent_ns / operation->usual_ns - 1, sd_change);
        field->style = alarm;
    } else if (column == HISTORY && field->pen) {
        sd_put_sparkline(field->pen, operation->suspect ? SD_WORSE : SD_INK_A,
                         operation->history_ns, SD_LIVE_HISTORY, sd_pen_room(field->pen));
    } else if (column == STATE) {
        field->number = operation->suspect ? 0 : 1;
        sd_field_text(field, operation->suspect    ? "suspect"
                             : operation->learning ? "learning"
                                                   : "normal");
        field->style = alarm;
    }
}

static bool is_live(const struct sd_tui *tui)
{
    return tui->live != NULL;
}

static void *open_screen(struct sd_tui *tui)
{
    struct screen *screen = SD_NEW(struct screen, 1);
    screen->live = tui->live;
    sd_table_init(&screen->operations, columns, fill_cell, screen);
    screen->operations.sort_column = STATE;
    screen->operations.empty = "Waiting for spans.";
    sd_page_init(&screen->journal);
    screen->journal.table.empty = "Nothing yet.";
    screen->panes = (struct sd_panes){.table = {&screen->operations, &screen->journal.table}};
    return screen;
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_table_free(&screen->operations);
    sd_page_free(&screen->journal);
    free(screen);
}

static void follow_source(struct screen *screen)
{
    const sd_notes *journal = &screen->live->journal;
    bool at_top = screen->operations.cursor == 0;
    sd_table_set_rows(&screen->operations, NULL, screen->live->operations.count);
    if (at_top) /* where suspects turn up */
        screen->operations.cursor = 0;
    sd_page_clear(&screen->journal);
    for (size_t i = journal->count; i-- > 0;)
        sd_page_add(&screen->journal, 0, "", SD_PLAIN, journal->at[i]);
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    follow_source(screen);
    sd_panes_begin(&screen->panes);
    struct sd_area below = sd_cut_bottom(&area, area.height / 3);
    sd_draw_pane(&screen->panes, OPERATIONS, area, "Operations");
    sd_page_wrap(&screen->journal, below.width);
    sd_draw_pane(&screen->panes, JOURNAL, below, "What happened, the latest first");
}

static struct sd_table *table_of(void *state)
{
    struct sd_panes *panes = &((struct screen *)state)->panes;
    return panes->table[panes->focus];
}

static bool use_mouse(void *state, struct sd_mouse mouse)
{
    sd_panes_follow_mouse(&((struct screen *)state)->panes, mouse);
    return false;
}

static void step_pane(struct sd_press press)
{
    sd_panes_step(&((struct screen *)press.state)->panes, press.argument);
}

static bool has_incident(struct sd_press press)
{
    return sd_tui_can_show(press.tui, "icicle");
}

static const struct sd_key keys[] = {
    {"open", "Enter", "incident", "Open the last incident", .run = sd_go_to,
     .argument = SD_TO_ICICLE, .when = has_incident},
    SD_PANE_KEYS(step_pane),
    {0},
};

static const struct sd_term terms[] = {
    {"Usual, Now", "An operation's time while all was well, and in its latest calls."},
    {"learning", "Too few calls have been seen to know what is usual."},
    {"suspect", "Slower than usual, beyond noise. This starts a kernel recording."},
    {0},
};

const struct sd_view sd_live_view = {
    .name = "live",
    .title = "Live",
    .summary = "The operations being watched. The other screens appear with the first incident.",
    .position = 1000,
    .live = true,
    .keys = keys,
    .terms = terms,
    .has_data = is_live,
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .table = table_of,
    .mouse = use_mouse,
};
