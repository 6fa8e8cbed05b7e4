/* The Live screen: the requests that are being recorded, counting up. */
#include "tui/widgets/live.h"
#include "core/watch/tally.h"
#include "tui/widgets/panes.h"

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_table table;
};

static void fill_name(struct sd_field *field)
{
    sd_field_string(field, ((const struct sd_tally_row *)field->item)->name);
}

static void fill_rate(struct sd_field *field)
{
    const struct sd_tally_summary *tally = field->listing->owner;
    const struct sd_tally_row *row = field->item;
    sd_field_number(field, (double)row->count * 1e9 / (double)tally->elapsed_ns, sd_number);
}

static const struct sd_column columns[] = {
    {"Request", 24, .grows = true, .fill = fill_name},
    {"Count", 9, .right = true, SD_MEMBER(struct sd_tally_row, count)},
    {"A second", 9, .right = true, .drop = 1, .fill = fill_rate},
    {"Median", 9, .right = true, SD_MEMBER(struct sd_tally_row, p50_ns), .format = sd_duration},
    {"p99", 9, .right = true, SD_MEMBER(struct sd_tally_row, p99_ns), .format = sd_duration},
    {"Failed", 8, .right = true, .drop = 2, .style = SD_WORSE,
     SD_MEMBER(struct sd_tally_row, failed)},
    {0},
};

static bool is_offered(const struct sd_tui *tui)
{
    return tui->live && tui->live->tally;
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    sd_table_free(&screen->table);
}

static void update(void *state)
{
    struct screen *screen = state;
    const struct sd_tally_summary *tally = screen->tui->live->tally;
    screen->panes.table[0] = &screen->table;
    screen->table.empty = tally->counts || !tally->planned_ns
                              ? "No requests yet."
                              : "Without the BPF tracer, requests are counted only at the end.";
    sd_table_show(&screen->table, (struct sd_listing){columns, tally, .items = tally->rows,
                                                      .item_size = sizeof *tally->rows,
                                                      .item_count = tally->row_count});
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    update(screen); /* the data keeps coming */
    sd_table_draw(&screen->table, area);
}

static bool is_recording(struct sd_press press)
{
    return press.tui->live->recording;
}

static void end_recording(struct sd_press press)
{
    press.tui->live->end_recording(press.tui->live);
}

static const struct sd_key keys[] = {
    {"end-recording", "Enter", "end now", "End the recording now, and open it",
     .run = end_recording, .when = is_recording},
    {0},
};

static const struct sd_term terms[] = {
    {"Median", "From a request's arrival to the first byte of its answer."},
    {"Failed", "Answered with an HTTP status of 500 or more, or with a database's error."},
    {0},
};

const struct sd_view sd_live_view = {
    .name = "live",
    .title = "Live",
    .summary = "The requests that are being recorded, those that take the most time first.",
    .keys = keys,
    .terms = terms,
    SD_STATE(struct screen),
    .is_offered = is_offered,
    .close = close_screen,
    .draw = draw,
    .update = update,
};
