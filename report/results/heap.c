#include "report/results/heap.h"
#include "report/results/places.h"
#include <inttypes.h>
#include <string.h>

enum { FRAMES_SHOWN = 4 };
enum trait { LIVE_IS_LEAKED = 1, IS_SUM = 2 };

static void fill_figure(struct sd_field *field)
{
    const struct sd_heap_path *path = field->item;
    enum sd_heap_figure figure = (enum sd_heap_figure)field->column->argument;
    field->number = path->figure[figure];
    if (!field->sorting)
        sd_field_string(field, sd_heap_figure_text(field->number, figure).text);
    if (figure >= SD_LIVE && field->listing->traits & LIVE_IS_LEAKED)
        field->style = SD_WARNING;
}

static void fill_path_without_line(struct sd_field *field)
{
    const struct sd_heap_path *path = field->item;
    sd_field_str(field, sd_place_text(field->listing->owner, (struct sd_place){path->place.stack},
                                      SIZE_MAX));
}

#define FIGURE(figure) .right = true, .fill = fill_figure, .argument = (figure)
#define PLACE SD_PLACE_IN(struct sd_heap_path, FRAMES_SHOWN)

static const struct sd_column path_columns[] = {
    {.key = "path", .only = SD_IN_CSV, .fill = fill_path_without_line},
    {.key = "stack", .only = SD_IN_JSON, .unless = IS_SUM, PLACE},
    {.key = "line", .unless = IS_SUM, SD_STR_IN(struct sd_heap_path, place.line)},
    {"Allocated", 10, .key = "allocated_bytes", FIGURE(SD_ALLOCATED)},
    {"Calls", 9, .drop = 1, .key = "allocations", FIGURE(SD_ALLOCATIONS)},
    {"At peak", 9, .key = "peak_bytes", FIGURE(SD_AT_PEAK)},
    {"Live", 9, .key = "live_bytes", FIGURE(SD_LIVE)},
    {"Blocks", 7, .drop = 2, .key = "live_blocks", FIGURE(SD_LIVE_BLOCKS)},
    {" Call path", 36, .grows = true, PLACE},
    {0},
};

static const struct sd_column leak_columns[] = {
    {.key = "stack", PLACE},
    {.key = "line", SD_STR_IN(struct sd_heap_path, place.line)},
    {"Leaked", .key = "bytes", FIGURE(SD_LIVE)},
    {"Blocks", .key = "blocks", FIGURE(SD_LIVE_BLOCKS)},
    {"Call path", PLACE},
    {0},
};

struct sd_listing sd_heap_listing(const struct sd_heap_paths *heap)
{
    return (struct sd_listing){path_columns, heap->profiles,
                               heap->live_is_leaked ? LIVE_IS_LEAKED : 0, SD_ITEMS(heap->paths)};
}

static struct sd_listing list_leaks(const struct sd_heap_paths *heap, sd_rows *rows)
{
    for (uint32_t row = 0; row < heap->paths.count; row++)
        if (heap->paths.at[row].figure[SD_LIVE_BLOCKS] > 0)
            SD_PUSH(*rows, row);
    return (struct sd_listing){leak_columns, heap->profiles, SD_ITEMS(heap->paths), .order = rows};
}

void sd_print_heap_text(struct sd_heap_paths *heap, const char *name, size_t most_rows)
{
    SD_SCOPED char *summary = sd_heap_summary(heap);
    sd_print(stdout, "%s: %s\n\n", name, summary);
    sd_print_top_rows(stdout, sd_heap_listing(heap), most_rows);
    if (heap->live_is_leaked && heap->sum[SD_LIVE_BLOCKS] > 0) {
        SD_SCOPED sd_rows rows = {0};
        putchar('\n');
        sd_heap_paths_sort(heap, SD_LIVE);
        sd_print_top_rows(stdout, list_leaks(heap, &rows), most_rows);
    }
    sd_findings findings = {0};
    sd_bad_free_findings(heap, most_rows, &findings);
    sd_print_findings(&findings);
}

static json_t *bad_free_json(const struct sd_profiles *profiles, const struct sd_bad_free *bad)
{
    json_t *row =
        json_pack("{sssIss}", "kind", bad->twice ? "double_free" : "unknown_address", "count",
                  (json_int_t)bad->count, "address", sd_label_of("0x%" PRIx64, bad->address).text);
    json_object_update_new(row, sd_place_json(profiles, bad->place));
    json_object_set_new(row, "allocated",
                        bad->twice ? sd_place_json(profiles, bad->allocated) : json_null());
    json_object_set_new(row, "first_freed",
                        bad->twice ? sd_place_json(profiles, bad->freed) : json_null());
    return row;
}

void sd_print_heap_json(const struct sd_heap_paths *heap, const sd_notes *warnings)
{
    SD_SCOPED sd_rows rows = {0};
    struct sd_heap_path sum = {0};
    memcpy(sum.figure, heap->sum, sizeof sum.figure);
    json_t *body = sd_item_json((struct sd_listing){path_columns, .traits = IS_SUM}, &sum),
           *bad_frees = json_array();
    SD_EACH (bad, heap->heap->bad_frees)
        json_array_append_new(bad_frees, bad_free_json(heap->profiles, bad));
    uint64_t sample = heap->heap->sampled_from;
    sd_json_set(body, "sample", sample ? sd_json_number((double)sample) : json_null());
    sd_json_set(body, "leaks",
                heap->live_is_leaked ? sd_listing_json(list_leaks(heap, &rows)) : json_null());
    sd_json_set(body, "bad_frees", bad_frees);
    sd_report_listing(sd_heap_listing(heap), SD_JSON, warnings, body, "paths");
}
