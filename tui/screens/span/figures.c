#include "tui/screens/span/span.h"
#include <math.h>

enum { NAME, IN_A, IN_B, DELTA, CALLS, ERRORS };

static const struct sd_column time_columns[] = {
    [NAME] = {"", 13, .grows = true},
    [IN_A] = {"A", 8, .right = true},
    [IN_B] = {"B", 8, .right = true},
    [DELTA] = {"B - A", 9, .right = true, .drop = 1},
    {0},
};

static const struct sd_column syscall_columns[] = {
    [NAME] = {"", 12, .grows = true},
    [IN_A] = {"A", 8, .right = true},
    [IN_B] = {"B", 8, .right = true},
    [DELTA] = {"B - A", 9, .right = true, .drop = 2},
    [CALLS] = {"Count", 12, .right = true, .drop = 1},
    [ERRORS] = {"Errors", 12, .right = true, .drop = 3},
    {0},
};

static void fill_amounts(const double amounts[SD_SIDES], const char *unit, int column,
                         struct sd_field *field)
{
    double delta = amounts[SD_B] - amounts[SD_A];
    if (column != DELTA) {
        sd_field_amount(field, amounts[column == IN_B], unit);
    } else if (!isnan(delta)) {
        field->number = delta;
        field->style = SD_DIM;
        sd_field_text(field, "%s%s", delta < 0 ? "-" : "+", sd_amount(fabs(delta), unit).text);
    }
}

static void fill_counts(const double counts[SD_SIDES], struct sd_field *field)
{
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        if (!isnan(counts[side]))
            sd_field_text(field, "%s%s", field->text.count ? " → " : "",
                          sd_number(counts[side]).text);
}

static void line_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    const struct sd_kernel_line *line = &((sd_kernel_lines *)owner)->at[row];
    bool is_state = line->state != SD_STATES;
    if (column == NAME) {
        if (field->pen && is_state)
            sd_put(field->pen, sd_state_style(line->state), "%s ",
                   line->nested ? " " : sd_state_glyph(line->state, false));
        sd_field_text(field, "%s%s", line->nested ? " " : "", line->name);
    } else if (column == CALLS) {
        fill_counts(line->calls, field);
    } else if (column == ERRORS && (line->errors[SD_A] > 0 || line->errors[SD_B] > 0)) {
        fill_counts(line->errors, field);
    } else if (column != ERRORS) {
        fill_amounts(line->ns, "ns", column, field);
    }
    if (line->stands_out)
        field->style = line->ns[SD_B] > line->ns[SD_A] ? SD_WORSE : SD_BETTER;
}

static void function_cell(void *owner, uint32_t row, int column, struct sd_field *field)
{
    const struct sd_span_samples *samples = owner;
    const struct sd_sampled_function *function = &samples->functions.at[row];
    if (column == NAME)
        sd_field_text(field, "%s", sd_text(function->name));
    else
        fill_amounts(function->mean, samples->unit, column, field);
    if (function->name == samples->grown)
        field->style = SD_WORSE;
}

static void init_table(struct sd_table *table, const struct sd_column *columns,
                       sd_kernel_lines *lines)
{
    sd_table_init(table, columns, line_cell, lines);
    table->fixed_order = true;
}

void sd_span_figures_init(struct sd_span_figures *figures)
{
    init_table(&figures->state_table, time_columns, &figures->state_lines);
    init_table(&figures->syscall_table, syscall_columns, &figures->syscall_lines);
    init_table(&figures->spread_table, time_columns, &figures->spread_lines);
    sd_table_init(&figures->function_table, time_columns, function_cell, &figures->samples);
    figures->function_table.columns[NAME].is_name = true;
}

void sd_span_figures_free(struct sd_span_figures *figures)
{
    sd_node_states_free(&figures->states);
    SD_FREE(figures->state_lines);
    SD_FREE(figures->syscall_lines);
    SD_FREE(figures->spread_lines);
    SD_FREE(figures->samples.functions);
    sd_table_free(&figures->state_table);
    sd_table_free(&figures->syscall_table);
    sd_table_free(&figures->spread_table);
    sd_table_free(&figures->function_table);
}

static void show_lines(struct sd_table *table, const sd_kernel_lines *lines)
{
    sd_table_set_rows(table, NULL, lines->count);
    table->cursor = 0;
    for (size_t i = lines->count; i-- > 0;)
        if (lines->at[i].stands_out)
            table->cursor = i;
}

bool sd_span_figures_work_out(struct sd_span_figures *figures,
                              const struct sd_comparison *comparison, uint32_t node, bool self_only,
                              const atomic_bool *cancel)
{
    sd_rows calls[SD_SIDES] = {0};
    struct sd_span_rows spans[SD_SIDES];
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        sd_comparison_instances(comparison, side, node, &calls[side]);
        spans[side] =
            (struct sd_span_rows){comparison->incident[side], calls[side].at, calls[side].count};
    }
    sd_node_states_sum(&figures->states, comparison, node, self_only, cancel);
    sd_state_lines(&figures->states, &figures->state_lines);
    sd_syscall_lines(&figures->states, &figures->syscall_lines);
    sd_spread_lines(comparison, calls, self_only, &figures->spread_lines);
    SD_FREE(figures->samples.functions);
    if (*cancel || !sd_samples_in_spans(spans, &figures->samples))
        figures->samples = (struct sd_span_samples){0};
    struct sd_table *tables[] = {&figures->state_table, &figures->syscall_table,
                                 &figures->spread_table, &figures->function_table};
    for (size_t i = 0; i < SD_LENGTH(tables); i++)
        tables[i]->columns[IN_B].hidden = tables[i]->columns[DELTA].hidden =
            comparison->diff.one_sided;
    show_lines(&figures->state_table, &figures->state_lines);
    show_lines(&figures->syscall_table, &figures->syscall_lines);
    show_lines(&figures->spread_table, &figures->spread_lines);
    sd_table_set_rows(&figures->function_table, NULL, figures->samples.functions.count);
    SD_FREE(calls[SD_A]);
    SD_FREE(calls[SD_B]);
    return !*cancel;
}
