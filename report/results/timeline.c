#include "report/results/timeline.h"

struct entry {
    struct sd_sliced_map_row row;
    int64_t offset_ns; /* these two are of one slice */
    double weight;
};

static json_t *numbers_json(const double *numbers, uint32_t count)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(list, sd_json_number(numbers[i]));
    return list;
}

static void fill_cells(struct sd_field *field)
{
    const struct sd_sliced_map *timeline = field->listing->owner;
    field->json = numbers_json(((const struct entry *)field->item)->row.cells, timeline->slices);
}

static void fill_period(struct sd_field *field)
{
    const struct entry *entry = field->item;
    if (entry->row.shape == SD_PERIODIC)
        sd_field_integer(field, entry->row.period_ns);
}

static void fill_slice_weight(struct sd_field *field)
{
    sd_field_text(field, "%.15g", ((const struct entry *)field->item)->weight);
}

static const struct sd_column columns[] = {
    {.csv_key = "service", SD_STR_IN(struct entry, row.service)},
    {.key = "name", SD_FILL_FROM(struct entry, row.name, sd_fill_name)},
    {.key = "service", .only = SD_IN_JSON, SD_STR_IN(struct entry, row.service)},
    {.key = "weight", .only = SD_IN_JSON, SD_MEMBER(struct entry, row.weight)},
    {.key = "cells", .only = SD_IN_JSON, .fill = fill_cells},
    {.key = "pattern", SD_NAMED_IN(struct entry, row.shape, sd_shape_names)},
    {.key = "period_ns", .fill = fill_period},
    {.csv_key = "offset_ns", SD_FILL_FROM(struct entry, offset_ns, sd_fill_moment)},
    {.csv_key = "weight", .fill = fill_slice_weight},
    {0},
};

static json_t *heading_json(const struct sd_sliced_map *timeline)
{
    return json_pack("{sIsosIsososI}", "slice_ns", (json_int_t)timeline->slice_ns, "start",
                     sd_json_epoch(timeline->origin_ns + timeline->start_ns), "duration_ns",
                     (json_int_t)(timeline->end_ns - timeline->start_ns), "unit",
                     sd_json_text(sd_sliced_map_unit(timeline)), "slices",
                     numbers_json(timeline->slice_weight, timeline->slices), "functions_left_out",
                     (json_int_t)timeline->rows_left_out);
}

void sd_print_timeline_data(const struct sd_sliced_map *timeline, enum sd_output_format format)
{
    struct sd_listing_writer writer =
        sd_report_begin((struct sd_listing){columns, timeline}, format,
                        &timeline->incident->warnings, heading_json(timeline), "functions");
    SD_EACH (row, timeline->rows)
        for (uint32_t slice = 0; slice < (format == SD_CSV ? timeline->slices : 1); slice++)
            sd_listing_add(&writer,
                           &(struct entry){*row, timeline->start_ns + slice * timeline->slice_ns,
                                           row->cells[slice]});
    sd_listing_end(&writer);
}
