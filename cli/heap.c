/* spandiff heap: bytes by call path, leaks and bad frees. */
#include "report/results/heap.h"
#include "cli/inputs.h"
#include "cli/tree_output.h"
#include "core/profile/stacks.h"

static const struct sd_flag options[] = {
    {"by", "FIGURE",
     "sort, or weigh a tree, by allocated (default), allocations, peak, live or blocks", 0},
    {"top", "N", "at most this many rows of each kind as text (default 15; 0 for all)",
     SD_ROWS_IN(most_rows), .initial = "15"},
    {0},
};

static bool print_tree(const struct sd_arguments *arguments, const struct sd_incident *incident,
                       const struct sd_profile *event, struct sd_error *err)
{
    SD_SCOPED_BY(sd_stacks_free) struct sd_stacks stacks = {0};
    if (!sd_stacks_open(&stacks, incident, NULL, &(struct sd_stack_options){sd_text(event->event)},
                        err))
        return false;
    sd_stacks_update(&stacks);
    SD_SCOPED char *title = sd_stacks_heading(&stacks, SD_A);
    sd_print_tree(arguments, &stacks.top_down, title);
    return true;
}

static bool report(const struct sd_arguments *arguments, struct sd_incident *incident,
                   struct sd_heap_paths *heap, struct sd_error *err)
{
    int by = heap->events[SD_ALLOCATED] ? SD_ALLOCATED : SD_LIVE;
    if (!sd_setting_choice(&arguments->settings, "by", sd_heap_figure_names, &by, err))
        return false;
    if (!heap->events[by])
        return sd_fail(err, "--by %s: %s does not have that figure", sd_heap_figure_names[by],
                       incident->name);
    SD_SCOPED_BY(sd_notes_free) sd_notes caveats = {0};
    sd_heap_caveats(heap, &caveats);
    sd_add_warnings(&incident->warnings, &caveats);
    sd_heap_paths_sort(heap, (enum sd_heap_figure)by);
    if (arguments->format & SD_TREE_FORMATS)
        return print_tree(arguments, incident, heap->events[by], err);
    if (arguments->format == SD_JSON)
        sd_print_heap_json(heap, &incident->warnings);
    else if (arguments->format == SD_CSV)
        sd_print_listing(stdout, sd_heap_listing(heap), SD_CSV, SIZE_MAX);
    else
        sd_print_heap_text(heap, incident->name, arguments->options.most_rows);
    return true;
}

static enum sd_exit run_heap(struct sd_arguments *arguments, struct sd_error *err)
{
    SD_OWNED(sd_incident) *incident = sd_open_incident(arguments, SD_PROFILES, err);
    struct sd_heap_paths heap = {0};
    bool ok = incident && sd_heap_paths_of(incident, &heap, err) &&
              report(arguments, incident, &heap, err);
    SD_FREE(heap.paths);
    return sd_exit_of(ok);
}

const struct sd_command sd_heap_command = {
    .name = "heap",
    .operands = "IN...",
    .summary = "Print who allocates, what leaks and which frees are bad",
    .examples = "spandiff record --heap -o run.tar.zst -- ./program\n"
                "spandiff heap run.tar.zst --by peak\n"
                "spandiff heap heap.pb.gz --by live --format svg > live.svg\n",
    .formats = SD_TABLE_FORMATS | SD_TREE_FORMATS,
    .reads = true,
    .flags = {options},
    .run = run_heap,
};
