/* Each thread's spans in time order, to tell which one it was in at a time. */
#include "core/base/bisect.h"
#include "core/kernel/model.h"

static int outer_first(const void *a, const void *b, void *context)
{
    const struct sd_spans *spans = context;
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    if (spans->start_ns[x] != spans->start_ns[y])
        return SD_ORDER(spans->start_ns[x], spans->start_ns[y]);
    if (spans->duration_ns[x] != spans->duration_ns[y])
        return SD_ORDER(spans->duration_ns[y], spans->duration_ns[x]);
    return SD_ORDER(x, y);
}

/* From a place outwards: the first span that lasts beyond a time. */
static uint32_t still_open(const struct sd_incident *incident, uint32_t place, int64_t time_ns)
{
    const struct sd_kernel *kernel = incident->kernel;
    while (place != SD_NONE &&
           sd_span_end(&incident->spans, kernel->spans_by_thread[place]) <= time_ns)
        place = kernel->enclosing[place];
    return place;
}

static void order_spans(struct sd_incident *incident, uint32_t first, uint32_t end)
{
    struct sd_spans *spans = &incident->spans;
    uint32_t *rows = incident->kernel->spans_by_thread;
    sd_sort(rows + first, end - first, sizeof *rows, outer_first, spans);
    for (uint32_t place = first; place < end; place++)
        incident->kernel->enclosing[place] = still_open(
            incident, place == first ? SD_NONE : place - 1, spans->start_ns[rows[place]]);
}

void sd_index_thread_spans(struct sd_incident *incident)
{
    struct sd_kernel *kernel = incident->kernel;
    uint32_t count = incident->spans.count;
    /* Counted two places on, so that filling leaves each thread's start where it belongs. */
    uint32_t *first = kernel->first_span = SD_NEW(uint32_t, kernel->tasks.count + 2);
    kernel->spans_by_thread = SD_NEW(uint32_t, count);
    kernel->enclosing = SD_NEW(uint32_t, count);
    for (uint32_t row = 0; row < count; row++)
        if (kernel->span_thread[row] != SD_NONE)
            first[kernel->span_thread[row] + 2]++;
    for (size_t thread = 0; thread < kernel->tasks.count; thread++)
        first[thread + 2] += first[thread + 1];
    for (uint32_t row = 0; row < count; row++)
        if (kernel->span_thread[row] != SD_NONE)
            kernel->spans_by_thread[first[kernel->span_thread[row] + 1]++] = row;
    for (size_t thread = 0; thread < kernel->tasks.count; thread++)
        order_spans(incident, first[thread], first[thread + 1]);
}

bool sd_thread_has_spans(const struct sd_incident *incident, uint32_t thread)
{
    return incident->kernel->first_span[thread] != incident->kernel->first_span[thread + 1];
}

uint32_t sd_thread_span_at(const struct sd_incident *incident, uint32_t thread, int64_t time_ns)
{
    const struct sd_kernel *kernel = incident->kernel;
    if (!kernel || thread == SD_NONE)
        return SD_NONE;
    uint32_t first = kernel->first_span[thread];
    SD_BISECT(begun, kernel->first_span[thread + 1] - first,
              incident->spans.start_ns[kernel->spans_by_thread[first + begun]] <= time_ns);
    uint32_t place = begun ? still_open(incident, first + (uint32_t)begun - 1, time_ns) : SD_NONE;
    return place == SD_NONE ? SD_NONE : kernel->spans_by_thread[place];
}
