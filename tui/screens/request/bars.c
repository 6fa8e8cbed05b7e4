#include "tui/screens/request/request.h"
#include "tui/widgets/names.h"

enum { MARK, NAME, LENGTH, BAR };
enum { TICK_GAP = 9, LEAST_NAME_WIDTH = 12, MOST_NAME_WIDTH = 64 };

static const struct sd_column columns[] = {
    [MARK] = {"", .width = 1},
    [NAME] = {"Span", .width = LEAST_NAME_WIDTH},
    [LENGTH] = {"Duration", 8, .right = true},
    [BAR] = {"", 4, .grows = true},
    {0},
};

static void put_cells(struct sd_request_bars *bars, const struct sd_bar_cell *cells, int width,
                      struct sd_pen *pen)
{
    pen->cursor = false;
    for (const struct sd_bar_cell *cell = cells; cell < cells + width; cell++) {
        if (!cell->filled) {
            sd_put_text(pen, SD_PLAIN, " ");
        } else if (cell->state != SD_STATES) {
            bars->states_drawn |= 1U << cell->state;
            sd_put_text(pen, sd_state_style(cell->state),
                        sd_state_glyph(cell->state, !cell->critical));
        } else if (cell->critical) {
            sd_put_text(pen, SD_INK_A + bars->side, sd_glyph("▇", "#"));
        } else {
            sd_put_text(pen, SD_DIM, sd_glyph("━", "-"));
        }
    }
}

static void put_bar(struct sd_request_bars *bars, const struct sd_table *of, uint32_t row,
                    struct sd_pen *pen)
{
    int width = sd_pen_room(pen);
    SD_SCOPED struct sd_bar_cell *cells = SD_NEW(struct sd_bar_cell, (size_t)width);
    if (of == &bars->spans)
        sd_waterfall_bar(&bars->waterfall, row, bars->window, width, cells);
    else
        sd_wake_path_bar(&bars->path, row, bars->window, width, cells);
    put_cells(bars, cells, width, pen);
}

static void span_cell(void *owner, uint32_t span, int column, struct sd_field *field)
{
    struct sd_request_bars *bars = owner;
    const struct sd_spans *spans = &bars->waterfall.incident->spans;
    const struct sd_fold_item *item = sd_tree_list_item(&bars->spans, span);
    uint16_t flags = spans->flags[span];
    if (column == MARK) {
        field->style = flags & SD_SPAN_ERROR ? SD_WARNING : SD_ACCENT;
        sd_field_text(field, flags & SD_SPAN_ERROR ? "!" : flags & SD_SPAN_CRITICAL ? "*" : "");
    } else if (column == NAME) {
        sd_tree_list_name(&bars->spans, span, bars->names.at[span - bars->waterfall.root], field);
        if (!field->pen && bars->names.at[span - bars->waterfall.root] != spans->name[span])
            sd_field_text(field, " %s", sd_text(spans->name[span])); /* a search finds either */
    } else if (item->run && field->pen) {
        field->style = SD_DIM;
        if (column == LENGTH)
            sd_field_number(field, item->run_time[SD_A], sd_duration);
    } else if (column == LENGTH) {
        sd_field_text(field, "%s", flags & SD_SPAN_UNFINISHED ? ">" : "");
        sd_field_number(field, (double)spans->duration_ns[span], sd_duration);
    } else if (field->pen) {
        put_bar(bars, &bars->spans, span, field->pen);
    }
}

static void name_thread(const struct sd_request_bars *bars, const struct sd_path_thread *on_path,
                        struct sd_field *field)
{
    const struct sd_incident *incident = bars->waterfall.incident;
    const struct sd_thread *thread = sd_kernel_thread(incident->kernel, on_path->thread);
    SD_SCOPED sd_buffer note = {0};
    sd_append_format(&note, " %d", thread->tid);
    if (on_path->span != SD_NONE)
        sd_append_format(&note, " in %s", sd_text(incident->spans.name[on_path->span]));
    if (field->pen) {
        sd_put_text(field->pen, SD_PLAIN, sd_text(thread->name));
        sd_put_text(field->pen, SD_DIM, sd_buffer_text(&note));
    } else {
        sd_field_text(field, "%s%s", sd_text(thread->name), sd_buffer_text(&note));
    }
}

static void thread_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    struct sd_request_bars *bars = owner;
    const struct sd_path_thread *on_path = &bars->path.threads.at[row];
    if (column == NAME)
        name_thread(bars, on_path, field);
    else if (column == LENGTH)
        sd_field_number(field, (double)on_path->ns, sd_duration);
    else if (column == BAR && field->pen)
        put_bar(bars, &bars->threads, on_path->thread, field->pen);
}

/* As on the other screens, where a statement or a peer tells calls of one name apart. */
static sd_str name_of(const struct sd_tui *tui, const struct sd_spans *spans, uint32_t row)
{
    const uint32_t *node = tui->comparison->selection[tui->side].group.node;
    bool has_own = node[row] != SD_NONE && spans->parent[row] != SD_NONE &&
                   node[row] != node[spans->parent[row]];
    return has_own ? tui->comparison->tree.nodes.at[node[row]].name : spans->name[row];
}

void sd_request_bars_list(struct sd_request_bars *bars, const struct sd_tui *tui)
{
    const struct sd_spans *spans = &bars->waterfall.incident->spans;
    uint32_t root = bars->spans.first_row = bars->waterfall.root;
    bars->spans.folding.items.count = bars->names.count = 0;
    bars->widest_name = 0;
    bars->side = tui->side;
    for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
        double ns = (double)spans->duration_ns[row];
        int depth = (int)SD_MIN(bars->waterfall.depth.at[row - root], MOST_NAME_WIDTH);
        SD_PUSH(bars->names, name_of(tui, spans, row));
        int width = sd_node_name_width(sd_span_service(spans, row), SD_LAST(bars->names));
        bars->widest_name = SD_MAX(bars->widest_name, depth + width);
        SD_PUSH(bars->spans.folding.items,
                (struct sd_fold_item){row == root ? SD_NONE : spans->parent[row] - root,
                                      spans->subtree_end[row] - root,
                                      sd_span_service(spans, row),
                                      {ns},
                                      {ns},
                                      .notable = spans->flags[row] & SD_SPAN_ERROR});
    }
    sd_tree_list_fill(&bars->spans, tui->span);
}

void sd_request_bars_init(struct sd_request_bars *bars)
{
    sd_table_init(&bars->spans, columns, span_cell, bars);
    sd_table_init(&bars->threads, columns, thread_cell, bars);
    bars->spans.fixed_order = bars->threads.fixed_order = bars->threads.headless = true;
}

void sd_request_bars_free(struct sd_request_bars *bars)
{
    sd_waterfall_free(&bars->waterfall);
    sd_wake_path_free(&bars->path);
    SD_FREE(bars->names);
    sd_table_free(&bars->spans);
    sd_table_free(&bars->threads);
}

void sd_request_bars_fit(struct sd_request_bars *bars, int width)
{
    int most = SD_CLAMP(width / 2, LEAST_NAME_WIDTH, MOST_NAME_WIDTH);
    int names = SD_CLAMP(bars->widest_name, SD_MIN(width / 3, 36), most);
    bars->spans.columns[NAME].width = bars->threads.columns[NAME].width = names;
    bars->states_drawn = 0;
}

void sd_request_bars_draw_axis(const struct sd_request_bars *bars)
{
    const struct sd_table *table = &bars->spans;
    struct sd_pen line = sd_pen_at(table->area, 0);
    sd_pen_take(&line, table->widths[MARK] + table->widths[NAME] + table->widths[LENGTH]);
    SD_SCOPED_BY(sd_scale_free) struct sd_scale scale = {0};
    int64_t origin = bars->waterfall.extent.low;
    sd_scale_fit(&scale, (struct sd_range){bars->window.low - origin, bars->window.high - origin},
                 1, sd_pen_room(&line), false);
    sd_put_axis(line, &scale, TICK_GAP);
}
