#include "tui/screens/profile/map.h"
#include "core/base/text.h"
#include "tui/screens/profile/common.h"
#include "tui/screens/spans.h"

enum { WEIGHT_WIDTH = 8, SHAPE_WIDTH = 8, WIDE_SHAPE_WIDTH = 17, WIDE_SCREEN = 120 };
enum { MARGINS = 2, GAPS = 3, TICK_WIDTH = 9, CHART_LINES = 4, FEWEST_LINES_FOR_CUTS = 14 };

static int name_width(int width)
{
    return SD_CLAMP(width / 4, 8, 40);
}

static int shape_width(int width)
{
    return width >= WIDE_SCREEN ? WIDE_SHAPE_WIDTH : SHAPE_WIDTH;
}

static int left_width(int width)
{
    return name_width(width) + WEIGHT_WIDTH + shape_width(width) + GAPS;
}

uint32_t sd_time_map_room(int width)
{
    return (uint32_t)SD_MAX(width - MARGINS - left_width(width), 2);
}

static struct sd_label amount_of(const struct sd_time_map *map, double weight)
{
    return sd_amount(weight, sd_sliced_map_unit(&map->timeline));
}

static void put_cells(const struct sd_time_map *map, const struct sd_sliced_map_row *row,
                      struct sd_pen *pen)
{
    bool is_cursor_row = pen->cursor;
    for (uint32_t slice = 0; slice < map->timeline.slices; slice++) {
        int shade = sd_sliced_map_shade(&map->timeline, row, slice, SD_HEAT_LEVELS);
        if (is_cursor_row && slice == map->slice) {
            pen->cursor = false;
            sd_put_repeated(pen, SD_ACCENT | SD_REVERSE, sd_glyph("◆", "X"), map->cell_width);
        } else {
            sd_put_heat(pen, shade ? (shade - 0.5) / SD_HEAT_LEVELS : 0, 0, map->cell_width);
        }
    }
}

static void fill_cell(void *owner, uint32_t index, int column, struct sd_field *field)
{
    const struct sd_time_map *map = owner;
    const struct sd_sliced_map_row *row = &map->timeline.rows.at[index];
    if (column == SD_MAP_NAME) {
        sd_field_name(field, row->service, row->name);
    } else if (column == SD_MAP_WEIGHT) {
        sd_field_amount(field, row->weight, sd_sliced_map_unit(&map->timeline));
    } else if (column == SD_MAP_SHAPE) {
        bool wide = map->table.columns[column].width == WIDE_SHAPE_WIDTH;
        sd_field_text(field, "%s",
                      wide ? sd_sliced_map_shape_text(row).text : sd_shape_names[row->shape]);
        field->number = row->shape;
        field->style = row->shape == SD_STEADY ? SD_DIM : SD_WARNING;
    } else if (field->pen) {
        put_cells(map, row, field->pen);
    } else {
        field->number = -row->cells[map->slice];
    }
}

void sd_time_map_open(void *state)
{
    struct sd_time_map *map = state;
    static const struct sd_column columns[] = {
        [SD_MAP_NAME] = {"Name", .width = 0},
        [SD_MAP_WEIGHT] = {"Weight", WEIGHT_WIDTH, .right = true},
        [SD_MAP_SHAPE] = {"Pattern", .width = 0},
        [SD_MAP_CELLS] = {"", .width = 0},
        {0},
    };
    map->marking = -1;
    sd_table_init(&map->table, columns, fill_cell, map);
    map->table.empty = "Nothing ran in this time.";
}

static struct sd_pen pen_over_slice(const struct sd_time_map *map, int y, uint32_t slice)
{
    int end = map->cells_x + (int)map->timeline.slices * map->cell_width;
    return (struct sd_pen){map->cells_x + (int)slice * map->cell_width, y, end, false};
}

static void draw_axis(const struct sd_time_map *map, int y)
{
    uint32_t step = (uint32_t)sd_round_length((TICK_WIDTH - 1) / map->cell_width + 1);
    for (uint32_t slice = 0; slice < map->timeline.slices; slice += step) {
        struct sd_pen pen = pen_over_slice(map, y, slice);
        struct sd_label tick = sd_sliced_map_tick(&map->timeline, slice);
        if (sd_text_width(tick.text) < sd_pen_room(&pen))
            sd_put(&pen, SD_DIM, "%s%s", sd_glyph("▏", "|"), tick.text);
    }
}

static void draw_marks(const struct sd_time_map *map, int y)
{
    for (uint32_t slice = 0; slice < map->timeline.slices; slice++) {
        struct sd_pen pen = pen_over_slice(map, y, slice);
        struct sd_range time = sd_sliced_map_slice_range(&map->timeline, slice);
        for (int side = 0; side < SD_SIDES; side++) {
            const struct sd_stack_group *mark = &map->marks[side];
            if (mark->incident == map->timeline.incident && mark->time.low < time.high &&
                time.low < mark->time.high)
                sd_put_repeated(&(struct sd_pen){pen.x, y, pen.end, false},
                                (sd_style)(SD_INK_A + side) | SD_REVERSE, side == SD_A ? "A" : "B",
                                map->cell_width);
        }
        if (slice == map->slice)
            sd_put_text(&pen, SD_ACCENT, sd_glyph("▲", "^"));
    }
}

/* One cut of the map: the cursor's row over time. */
static void draw_row_cut(const struct sd_time_map *map, const struct sd_sliced_map_row *row,
                         struct sd_area area)
{
    SD_SCOPED sd_buffer name = {0};
    sd_append_node_name(&name, row->service, row->name);
    sd_draw_rule(&area, false, sd_buffer_text(&name));
    struct sd_area words = area;
    words.width = map->cells_x - area.x;
    struct sd_pen pen = sd_next_line(&words);
    sd_put_text(&pen, row->shape == SD_STEADY ? SD_PLAIN : SD_WARNING,
                sd_sliced_map_shape_text(row).text);
    pen = sd_next_line(&words);
    sd_put_text(&pen, SD_DIM, "this slice ");
    sd_put_text(&pen, SD_PLAIN, amount_of(map, row->cells[map->slice]).text);
    pen = sd_next_line(&words);
    sd_put_text(&pen, SD_DIM, "highest    ");
    sd_put_text(&pen, SD_PLAIN, amount_of(map, row->highest).text);
    for (uint32_t slice = 0; slice < map->timeline.slices && row->highest > 0; slice++)
        for (int x = 0; x < map->cell_width; x++)
            sd_draw_column(area, words.width + (int)slice * map->cell_width + x,
                           slice == map->slice ? SD_ACCENT : SD_DIM,
                           row->cells[slice] / row->highest, 0);
}

/* The other: the flat view of the cursor's slice. */
static void draw_slice_cut(const struct sd_time_map *map, struct sd_area area)
{
    const struct sd_sliced_map *timeline = &map->timeline;
    double whole = timeline->slice_weight[map->slice];
    struct sd_label title =
        sd_label_of("%s to %s: %s", sd_sliced_map_tick(timeline, map->slice).text,
                    sd_sliced_map_tick(timeline, map->slice + 1).text, amount_of(map, whole).text);
    sd_draw_rule(&area, false, title.text);
    SD_SCOPED sd_rows rows = {0};
    sd_sliced_map_slice(timeline, map->slice, &rows);
    for (size_t i = 0; i < rows.count && area.height > 0; i++) {
        const struct sd_sliced_map_row *row = &timeline->rows.at[rows.at[i]];
        double weight = row->cells[map->slice], share = whole > 0 ? weight / whole : 0;
        struct sd_pen pen = sd_next_line(&area);
        struct sd_pen name = sd_pen_take(&pen, map->table.columns[SD_MAP_NAME].width);
        sd_put_node_name(&name, row->service, row->name);
        sd_put_cell(&pen, SD_PLAIN, WEIGHT_WIDTH + 1, amount_of(map, weight).text);
        sd_put_cell(&pen, SD_DIM, SHAPE_WIDTH, sd_fine_percent(share).text);
        pen.x = map->cells_x;
        sd_put_bar(&pen, SD_INK_A, SD_MIN(share, 1), (int)timeline->slices * map->cell_width);
    }
}

static void draw_heading(const struct sd_time_map *map, struct sd_pen pen)
{
    sd_put_text(&pen, SD_PLAIN, sd_side_prefix(map->tui));
    sd_put_right(&pen, SD_DIM, map->timeline.by_row ? " scale by row" : " one scale");
    sd_put_text(&pen, SD_PLAIN, sd_sliced_map_heading(&map->timeline).text);
    if (map->narrowed && !map->timeline.profile)
        sd_put(&pen, SD_MARKED, ", %s of %s requests", sd_count(map->requests.count).text,
               sd_count(map->timeline.incident->spans.requests.count).text);
    if (map->timeline.rows_left_out)
        sd_put(&pen, SD_DIM, "; %s lighter rows left out",
               sd_count(map->timeline.rows_left_out).text);
    sd_put_heat_legend(&pen, "0",
                       map->timeline.by_row ? "most" : amount_of(map, map->timeline.highest).text);
}

void sd_time_map_draw(struct sd_time_map *map, struct sd_area area)
{
    int room = (int)sd_time_map_room(area.width);
    map->table.columns[SD_MAP_NAME].title = map->timeline.profile ? "Function" : "Operation";
    map->cell_width = SD_MAX(room / (int)map->timeline.slices, 1);
    /* Slices of a round length seldom fill the line, and a narrow screen's names need the rest. */
    int spare = area.width < WIDE_SCREEN
                    ? SD_MAX(room - (int)map->timeline.slices * map->cell_width, 0)
                    : 0;
    map->table.columns[SD_MAP_NAME].width = name_width(area.width) + spare;
    map->table.columns[SD_MAP_SHAPE].width = shape_width(area.width);
    map->table.columns[SD_MAP_CELLS].width = room - spare;
    map->cells_x = area.x + MARGINS / 2 + left_width(area.width) + spare;

    draw_heading(map, sd_next_line(&area));
    int most_lines = area.height < FEWEST_LINES_FOR_CUTS ? area.height - 1 : area.height / 2;
    struct sd_area list =
        sd_cut_top(&area, SD_CLAMP((int)map->table.rows.count + 1, 2, most_lines));
    sd_table_draw(&map->table, list);
    uint32_t row = sd_table_row(&map->table);
    if (area.height <= 0 || list.height <= 0)
        return;
    draw_axis(map, list.y);
    draw_marks(map, sd_cut_top(&area, 1).y);
    if (row != SD_NONE && area.height > CHART_LINES)
        draw_row_cut(map, &map->timeline.rows.at[row],
                     sd_cut_top(&area, SD_MAX(CHART_LINES, area.height / 3)));
    draw_slice_cut(map, area);
}
