/* spandiff timeline: the time-sliced flat map. */
#include "report/results/timeline.h"
#include "cli/focus.h"
#include "cli/inputs.h"
#include "core/base/text.h"
#include "core/compare/operation_text.h"

enum { TEXT_ROWS = 25, SHADES = 8, TICK_COLUMNS = 10 };
enum { LONGEST_NAME = 32, WEIGHT_COLUMNS = 9, SHAPE_COLUMNS = 18, FEWEST_SLICES = 10 };

static const char *const scales[] = {"all", "row", NULL};

static const struct sd_flag flags[] = {
    {"event", "NAME", "which of a profile's events to show (default: its first)",
     SD_TEXT_IN(sliced_map.event)},
    {"spans", NULL, "show the spans' operations, even if there are stack samples",
     SD_SWITCH_IN(sliced_map.spans)},
    {"slice", "TIME", "the length of a slice (default: a round one that fits)",
     SD_DURATION_IN(sliced_map.slice_ns, 1)},
    {"time", "FROM..TO", "only this range, from the recording's start on: 2s..5s",
     SD_RANGE_IN(sliced_map.window)},
    {"total", NULL, "count what a function calls, not only its self time",
     SD_SWITCH_IN(sliced_map.totals)},
    {"scale", "all|row", "one scale of shades for all rows (default), or one for each",
     SD_CHOICE_IN(sliced_map.scale, scales)},
    {"sort", "ORDER", "weight (default), pattern or name",
     SD_CHOICE_IN(sliced_map.order, sd_sliced_map_orders)},
    {"top", "N", "how many of the heaviest rows to show",
     SD_INTEGER_IN(sliced_map.most_rows, 1, 10 * SD_MOST_TIMELINE_ROWS)},
    {0},
};

static int name_columns(void)
{
    return SD_CLAMP(sd_output_columns() / 4, 8, LONGEST_NAME);
}

static void print_axis(const struct sd_sliced_map *timeline)
{
    SD_SCOPED sd_buffer line = {0};
    sd_append_format(&line, "%*s", name_columns() + WEIGHT_COLUMNS + 2, "");
    for (uint32_t slice = 0; slice < timeline->slices; slice += TICK_COLUMNS) {
        sd_append_text(&line, "|");
        int used =
            sd_append_fitted(&line, sd_sliced_map_tick(timeline, slice).text, TICK_COLUMNS - 1);
        if (slice + TICK_COLUMNS < timeline->slices)
            sd_append_format(&line, "%*s", TICK_COLUMNS - 1 - used, "");
    }
    puts(sd_buffer_text(&line));
}

static void print_row(const struct sd_sliced_map *timeline, const struct sd_sliced_map_row *row)
{
    static const char *const bars[SHADES + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char marks[SHADES + 2] = " .:-=+*#@";
    SD_SCOPED sd_buffer line = {0};
    SD_SCOPED char *name = sd_operation_text(row->service, row->name);
    struct sd_label weight = sd_amount(row->weight, sd_sliced_map_unit(timeline));
    int used = sd_append_fitted(&line, name, name_columns());
    sd_append_format(
        &line, "%*s",
        SD_MAX(name_columns() + WEIGHT_COLUMNS + 1 - used - sd_text_width(weight.text), 1), "");
    sd_append_fitted(&line, weight.text, (int)sizeof weight.text);
    sd_append_text(&line, " ");
    for (uint32_t slice = 0; slice < timeline->slices; slice++) {
        int shade = sd_sliced_map_shade(timeline, row, slice, SHADES);
        sd_append_text(&line, sd_unicode() ? bars[shade] : (char[]){marks[shade], '\0'});
    }
    sd_append_text(&line, " ");
    sd_append_fitted(&line, sd_sliced_map_shape_text(row).text, SHAPE_COLUMNS);
    puts(sd_buffer_text(&line));
}

static void print_text(const struct sd_sliced_map *timeline)
{
    sd_print(stdout, "%s: %s\n\n", timeline->incident->name, sd_sliced_map_heading(timeline).text);
    print_axis(timeline);
    SD_EACH (row, timeline->rows)
        print_row(timeline, row);
    if (timeline->rows_left_out)
        sd_print(stdout, "\n… and %s lighter row%s; --top N shows more.\n",
                 sd_count(timeline->rows_left_out).text, sd_plural(timeline->rows_left_out));
}

static enum sd_exit run_timeline(struct sd_arguments *arguments, struct sd_error *err)
{
    SD_SCOPED_BY(sd_close_side) struct sd_side_input input = {0};
    SD_SCOPED_BY(sd_sliced_map_free) struct sd_sliced_map timeline = {0};
    if (!sd_open_side(arguments, SD_PROFILES | SD_SPANS, &input, err) ||
        !sd_sliced_map_open(&timeline, input.incident, &arguments->options.sliced_map, err))
        return SD_EXIT_ERROR;
    timeline.requests = &input.requests;
    timeline.sampled = input.time;
    if (arguments->format == SD_TEXT) {
        int room = sd_output_columns() - name_columns() - WEIGHT_COLUMNS - SHAPE_COLUMNS - 3;
        timeline.most_slices = (uint32_t)SD_MAX(room, FEWEST_SLICES);
        if (!arguments->options.sliced_map.most_rows)
            timeline.most_rows = TEXT_ROWS;
    }
    if (!sd_sliced_map_update(&timeline, err))
        return SD_EXIT_ERROR;
    if (arguments->format == SD_TEXT)
        print_text(&timeline);
    else
        sd_print_timeline_data(&timeline, arguments->format);
    return SD_EXIT_DONE;
}

const struct sd_command sd_timeline_command = {
    .name = "timeline",
    .operands = "IN...",
    .summary = "Map functions or operations over time, and name bursts, rhythms and growth",
    .examples = "spandiff timeline perf.data --sort pattern\n"
                "spandiff timeline perf.data --time 15s..20s --slice 100ms --scale row\n"
                "spandiff timeline traces.json\n",
    .formats = SD_TABLE_FORMATS,
    .reads = true,
    .compares = true,
    .flags = {flags, sd_side_flags},
    .run = run_timeline,
};
