#include "report/layout/waterfall.h"
#include "core/base/order.h"
#include "core/waits/follow.h"
#include <math.h>

void sd_waterfall_set(struct sd_waterfall *waterfall, const struct sd_incident *incident,
                      uint32_t span)
{
    const struct sd_spans *spans = &incident->spans;
    uint32_t root = spans->requests.at[sd_span_request(spans, span)].root;
    struct sd_range extent = {spans->start_ns[root], spans->start_ns[root] + 1};
    waterfall->depth.count = 0;
    for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
        uint32_t depth = row == root ? 0 : waterfall->depth.at[spans->parent[row] - root] + 1;
        SD_PUSH(waterfall->depth, depth);
        extent.low = SD_MIN(extent.low, spans->start_ns[row]);
        extent.high = SD_MAX(extent.high, sd_span_end(spans, row));
    }
    waterfall->incident = incident;
    waterfall->root = root;
    waterfall->extent = extent;
    sd_critical_stretches(spans, root, &waterfall->critical);
}

void sd_waterfall_free(struct sd_waterfall *waterfall)
{
    SD_FREE(waterfall->critical);
    SD_FREE(waterfall->depth);
}

uint32_t sd_next_critical_span(const struct sd_waterfall *waterfall, uint32_t span, int direction)
{
    const struct sd_spans *spans = &waterfall->incident->spans;
    do
        span += (uint32_t)direction;
    while (span - waterfall->root < waterfall->depth.count &&
           !(spans->flags[span] & SD_SPAN_CRITICAL));
    return span - waterfall->root < waterfall->depth.count ? span : SD_NONE;
}

/* In columns from the left edge, kept within the window. */
static double place_of(struct sd_range window, int width, int64_t time_ns)
{
    time_ns = SD_CLAMP(time_ns, window.low, window.high);
    uint64_t length = (uint64_t)window.high - (uint64_t)window.low;
    return (double)((uint64_t)time_ns - (uint64_t)window.low) / fmax((double)length, 1) * width;
}

struct sd_range sd_window_zoom(struct sd_range window, struct sd_range extent, int64_t around_ns,
                               double factor)
{
    enum { SHORTEST_NS = 100 };
    double wanted = fmax(((double)window.high - (double)window.low) * factor, SHORTEST_NS);
    if (wanted >= (double)extent.high - (double)extent.low || wanted >= (double)SD_MAX_TIME)
        return extent;
    int64_t length = (int64_t)wanted;
    int64_t low = SD_CLAMP(around_ns - length / 2, extent.low, extent.high - length);
    return (struct sd_range){low, low + length};
}

/* How much of each column the things counted so far cover. */
struct coverage {
    double critical, state[SD_STATES];
};

static double overlap(int column, double from, double to)
{
    return fmin(to, column + 1) - fmax(from, column);
}

static void cover_interval(const struct sd_interval *interval, struct sd_range window, int width,
                           struct coverage *columns)
{
    double from = place_of(window, width, interval->start_ns);
    double to = place_of(window, width, interval->end_ns);
    for (int i = (int)from; i < width && i < to; i++)
        columns[i].state[interval->state] += overlap(i, from, to);
}

static void cover_states(const struct sd_incident *incident, uint32_t span, struct sd_range window,
                         int width, struct coverage *columns)
{
    const struct sd_spans *spans = &incident->spans;
    SD_SCOPED sd_intervals intervals = {0};
    sd_thread_intervals(incident->kernel, sd_span_thread(incident, span),
                        SD_MAX(spans->start_ns[span], window.low),
                        SD_MIN(sd_span_end(spans, span), window.high), &intervals);
    SD_EACH (interval, intervals)
        cover_interval(interval, window, width, columns);
}

static void cover_critical(const struct sd_waterfall *waterfall, uint32_t span,
                           struct sd_range window, int width, struct coverage *columns)
{
    const struct sd_spans *spans = &waterfall->incident->spans;
    for (size_t at = 0; spans->critical_ns[span] && at < waterfall->critical.count; at++) {
        const struct sd_stretch *stretch = &waterfall->critical.at[at];
        if (stretch->span != span)
            continue;
        double from = place_of(window, width, stretch->start_ns);
        double to = place_of(window, width, stretch->end_ns);
        for (int i = (int)from; i < width && i < to; i++)
            columns[i].critical += overlap(i, from, to);
    }
}

static enum sd_state main_state(const struct coverage *column)
{
    enum sd_state most = SD_UNKNOWN;
    for (enum sd_state state = 0; state < SD_STATES; state++)
        most = column->state[state] > column->state[most] ? state : most;
    return most;
}

void sd_waterfall_bar(const struct sd_waterfall *waterfall, uint32_t span, struct sd_range window,
                      int width, struct sd_bar_cell *cells)
{
    const struct sd_incident *incident = waterfall->incident;
    int64_t start = incident->spans.start_ns[span], end = sd_span_end(&incident->spans, span);
    for (int i = 0; i < width; i++)
        cells[i] = (struct sd_bar_cell){.state = SD_STATES};
    if (width < 1 || end < window.low || start > window.high)
        return;
    SD_SCOPED struct coverage *columns = SD_NEW(struct coverage, (size_t)width);
    bool has_thread = incident->kernel && sd_span_thread(incident, span) != SD_NONE;
    double from = place_of(window, width, start), to = place_of(window, width, end);
    int middle = SD_MIN((int)((from + to) / 2), width - 1);
    if (has_thread)
        cover_states(incident, span, window, width, columns);
    cover_critical(waterfall, span, window, width, columns);
    for (int i = 0; i < width; i++) {
        double covered = overlap(i, from, to);
        cells[i].filled = covered >= 0.5 || i == middle;
        cells[i].critical = columns[i].critical > 0 && columns[i].critical >= covered / 2;
        if (has_thread)
            cells[i].state = main_state(&columns[i]);
    }
}

static struct sd_path_thread *path_thread(sd_path_threads *threads, struct sd_map *places,
                                          uint32_t thread)
{
    return SD_ITEM_OF(*threads, places, thread, 0,
                      (struct sd_path_thread){.thread = thread, .span = SD_NONE});
}

void sd_wake_path_set(struct sd_wake_path *path, const struct sd_incident *incident, uint32_t span)
{
    uint32_t own = incident->kernel ? sd_span_thread(incident, span) : SD_NONE;
    SD_SCOPED_BY(sd_map_free) struct sd_map places = {0};
    path->intervals.count = path->threads.count = 0;
    if (own == SD_NONE)
        return;
    sd_span_wait_path(incident, span, &path->intervals);
    SD_EACH (interval, path->intervals) {
        struct sd_path_thread *thread = path_thread(&path->threads, &places, interval->thread);
        int64_t length = interval->end_ns - interval->start_ns;
        thread->ns += length;
        if (length > thread->longest_ns) {
            thread->longest_ns = length;
            thread->span =
                sd_thread_span_at(incident, interval->thread, interval->start_ns + length / 2);
        }
    }
    SD_SORT_BY(path->threads, SD_FALLING(ns), SD_RISING(thread));
}

void sd_span_rivals(const struct sd_incident *incident, uint32_t span, sd_path_threads *rivals)
{
    uint32_t own = sd_span_thread(incident, span);
    SD_SCOPED sd_intervals intervals = {0}, runs = {0};
    SD_SCOPED_BY(sd_map_free) struct sd_map places = {0};
    if (own == SD_NONE)
        return;
    sd_thread_intervals(incident->kernel, own, incident->spans.start_ns[span],
                        sd_span_end(&incident->spans, span), &intervals);
    SD_EACH (interval, intervals)
        if (interval->state == SD_WAIT_CPU)
            sd_kernel_rivals(incident->kernel, interval, &runs);
    SD_EACH (run, runs)
        path_thread(rivals, &places, run->thread)->ns += run->end_ns - run->start_ns;
    SD_SORT_BY(*rivals, SD_FALLING(ns), SD_RISING(thread));
}

void sd_wake_path_free(struct sd_wake_path *path)
{
    SD_FREE(path->intervals);
    SD_FREE(path->threads);
}

void sd_wake_path_bar(const struct sd_wake_path *path, uint32_t thread, struct sd_range window,
                      int width, struct sd_bar_cell *cells)
{
    SD_SCOPED struct coverage *columns = SD_NEW(struct coverage, (size_t)width);
    SD_EACH (interval, path->intervals)
        if (interval->thread == thread)
            cover_interval(interval, window, width, columns);
    for (int i = 0; i < width; i++) {
        double covered = 0;
        for (enum sd_state state = 0; state < SD_STATES; state++)
            covered += columns[i].state[state];
        cells[i] = (struct sd_bar_cell){covered > 0, covered >= 0.5, main_state(&columns[i])};
    }
}
