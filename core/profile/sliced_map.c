#include "core/profile/sliced_map.h"
#include "core/base/order.h"
#include "core/trace/timing.h"
#include <math.h>

const char *const sd_sliced_map_orders[] = {"weight", "pattern", "name", NULL};

/* Weight that is spread evenly over a stretch, counted from the window's start. */
struct piece {
    sd_str service, name;
    int64_t start_ns, end_ns;
    double weight;
    /* A span's stretches come and go together: chance moves them as one. */
    double whole_weight, whole_ns;
};

struct pass {
    struct sd_sliced_map *timeline;
    void (*visit)(struct pass *pass, const struct piece *piece);
    struct sd_map rows;
    struct sd_course *courses; /* by row */
};

static void visit_samples(struct pass *pass, bool totals)
{
    const struct sd_sliced_map *timeline = pass->timeline;
    const struct sd_profile *profile = timeline->profile;
    const struct sd_tree_node *nodes = timeline->incident->profiles->tree.nodes.at;
    int64_t start = timeline->origin_ns + timeline->start_ns;
    size_t end = sd_profile_sample_at(profile, timeline->origin_ns + timeline->end_ns);
    SD_SCOPED_BY(sd_map_free)
    struct sd_map last_counted = {0}; /* a recursive function counts once a sample */
    for (size_t i = sd_profile_sample_at(profile, start); i < end; i++) {
        const struct sd_sample *sample = &profile->samples.at[i];
        if (!sd_range_holds(timeline->sampled, sample->time_ns))
            continue;
        for (uint32_t node = sample->stack; node != SD_NONE && !nodes[node].service;
             node = totals ? nodes[node].parent : SD_NONE) {
            if (totals) {
                uint32_t *last = sd_map_slot(&last_counted, nodes[node].name, 0);
                if (*last == i)
                    continue;
                *last = (uint32_t)i;
            }
            int64_t time = sample->time_ns - start;
            pass->visit(pass, &(struct piece){0, nodes[node].name, time, time + 1, sample->weight,
                                              sample->weight, 1});
        }
    }
}

static void visit_request(struct pass *pass, uint32_t root, bool totals, sd_stretches *stretches)
{
    const struct sd_sliced_map *timeline = pass->timeline;
    const struct sd_spans *spans = &timeline->incident->spans;
    int64_t start = timeline->origin_ns + timeline->start_ns;
    int64_t end = timeline->origin_ns + timeline->end_ns;
    for (uint32_t row = root; row < spans->subtree_end[root]; row++) {
        if (spans->start_ns[row] >= end || sd_span_end(spans, row) <= start)
            continue;
        stretches->count = 0;
        if (totals)
            SD_PUSH(*stretches,
                    (struct sd_stretch){spans->start_ns[row], sd_span_end(spans, row), row});
        else
            sd_self_stretches(spans, row, stretches);
        double whole = 0, length = (double)(SD_MIN(sd_span_end(spans, row), end) -
                                            SD_MAX(spans->start_ns[row], start));
        SD_EACH (stretch, *stretches)
            whole +=
                (double)SD_MAX(SD_MIN(stretch->end_ns, end) - SD_MAX(stretch->start_ns, start), 0);
        SD_EACH (stretch, *stretches) {
            int64_t from = SD_MAX(stretch->start_ns, start), to = SD_MIN(stretch->end_ns, end);
            if (from < to)
                pass->visit(pass, &(struct piece){sd_span_service(spans, row), spans->name[row],
                                                  from - start, to - start, (double)(to - from),
                                                  whole, length});
        }
    }
}

static void visit_spans(struct pass *pass, bool totals)
{
    const struct sd_spans *spans = &pass->timeline->incident->spans;
    const sd_rows *chosen = pass->timeline->requests;
    SD_SCOPED sd_stretches stretches = {0};
    for (size_t i = 0; i < (chosen ? chosen->count : spans->requests.count); i++)
        visit_request(pass, spans->requests.at[chosen ? chosen->at[i] : i].root, totals,
                      &stretches);
}

static void run(struct pass *pass, bool totals, void (*visit)(struct pass *, const struct piece *))
{
    pass->visit = visit;
    if (pass->timeline->profile)
        visit_samples(pass, totals);
    else
        visit_spans(pass, totals);
}

/* Adds a piece to cells of `width` nanoseconds. */
static void spread(const struct piece *piece, double width, double *cells, uint32_t count)
{
    double start = (double)piece->start_ns, length = (double)(piece->end_ns - piece->start_ns);
    double left = piece->weight;
    uint32_t last = (uint32_t)SD_MIN((double)(piece->end_ns - 1) / width, count - 1);
    for (uint32_t cell = (uint32_t)SD_MIN(start / width, last); cell < last; cell++) {
        double covered = (cell + 1) * width - SD_MAX(start, cell * width);
        double part = covered * (piece->weight / length);
        cells[cell] += part;
        left -= part;
    }
    cells[last] += left;
}

static void weigh_row(struct pass *pass, const struct piece *piece)
{
    struct sd_sliced_map *timeline = pass->timeline;
    uint32_t row =
        SD_ROW_OF(timeline->rows, &pass->rows, piece->service, piece->name,
                  (struct sd_sliced_map_row){.service = piece->service, .name = piece->name});
    timeline->rows.at[row].weight += piece->weight;
}

static void weigh_slice(struct pass *pass, const struct piece *piece)
{
    struct sd_sliced_map *timeline = pass->timeline;
    spread(piece, (double)timeline->slice_ns, timeline->slice_weight, timeline->slices);
    timeline->weight += piece->weight;
}

static void fill_cells(struct pass *pass, const struct piece *piece)
{
    struct sd_sliced_map *timeline = pass->timeline;
    uint32_t row = sd_map_get(&pass->rows, piece->service, piece->name);
    if (row == SD_NONE)
        return;
    spread(piece, (double)timeline->slice_ns, timeline->rows.at[row].cells, timeline->slices);
    double bin_ns = (double)(timeline->end_ns - timeline->start_ns) / SD_SHAPE_BINS;
    struct sd_course *course = &pass->courses[row];
    spread(piece, bin_ns, course->bins, SD_SHAPE_BINS);
    double bins = (double)(piece->end_ns - piece->start_ns) / bin_ns;
    double alone = piece->weight / SD_MAX(bins / SD_LONGEST_CHANCE, 1);
    bool together = piece->whole_ns / bin_ns <= SD_LONGEST_CLUMP;
    course->squares += piece->weight * (together ? piece->whole_weight : alone);
    course->is_exact = !timeline->profile;
}

static int by_order(const void *left, const void *right, void *context)
{
    const struct sd_sliced_map_row *a = left, *b = right;
    enum sd_sliced_map_order chosen = *(enum sd_sliced_map_order *)context;
    int order = chosen == SD_BY_SHAPE ? SD_ORDER(a->shape, b->shape) : 0;
    if (!order && chosen != SD_BY_NAME)
        order = SD_ORDER(b->weight, a->weight);
    if (!order)
        order = sd_str_order(a->service, b->service);
    return order ? order : sd_str_order(a->name, b->name);
}

static void choose_rows(struct pass *pass)
{
    struct sd_sliced_map *timeline = pass->timeline;
    run(pass, timeline->totals, weigh_row);
    SD_SORT(timeline->rows, by_order, &(enum sd_sliced_map_order){SD_BY_WEIGHT});
    size_t kept = SD_MIN(timeline->rows.count, timeline->most_rows);
    timeline->rows_left_out = timeline->rows.count - kept;
    timeline->rows.count = kept;
    sd_map_clear(&pass->rows);
    for (uint32_t i = 0; i < kept; i++) {
        struct sd_sliced_map_row *row = &timeline->rows.at[i];
        row->cells = SD_NEW(double, timeline->slices);
        *sd_map_slot(&pass->rows, row->service, row->name) = i;
    }
}

static void label_row(struct sd_sliced_map *timeline, struct sd_sliced_map_row *row,
                      const struct sd_course *course)
{
    double period;
    row->shape = sd_shape_of(course, &period);
    row->period_ns =
        llround(period / SD_SHAPE_BINS * (double)(timeline->end_ns - timeline->start_ns));
    for (uint32_t slice = 0; slice < timeline->slices; slice++)
        row->highest = SD_MAX(row->highest, row->cells[slice]);
    timeline->highest = SD_MAX(timeline->highest, row->highest);
}

static void find_extent(const struct sd_sliced_map *timeline, int64_t *origin_ns,
                        int64_t *length_ns)
{
    const struct sd_spans *spans = &timeline->incident->spans;
    int64_t first = INT64_MAX, end = INT64_MIN;
    if (timeline->profile) {
        first = timeline->profile->samples.at[0].time_ns;
        end = SD_LAST(timeline->profile->samples).time_ns + 1;
    }
    for (uint32_t row = 0; !timeline->profile && row < spans->count; row++) {
        first = SD_MIN(first, spans->start_ns[row]);
        end = SD_MAX(end, sd_span_end(spans, row));
    }
    *origin_ns = first;
    *length_ns = (int64_t)SD_CLAMP((uint64_t)end - (uint64_t)first, 1, (uint64_t)SD_MAX_TIME);
}

int64_t sd_round_length(int64_t ns)
{
    static const int64_t steps[] = {1, 2, 5};
    for (int64_t power = 1;; power *= 10)
        for (size_t i = 0; i < SD_LENGTH(steps); i++)
            if (steps[i] * power >= SD_MIN(ns, SD_MAX_TIME))
                return steps[i] * power;
}

bool sd_sliced_map_update(struct sd_sliced_map *timeline, struct sd_error *err)
{
    int64_t origin, length;
    find_extent(timeline, &origin, &length);
    int64_t start = SD_MAX(timeline->window.low, 0), end = SD_MIN(timeline->window.high, length);
    if (start >= end)
        return sd_fail(err, "that range is empty: the recording lasts %s",
                       sd_duration((double)length).text);
    int64_t slice = timeline->wanted_slice_ns;
    if (!slice)
        slice = sd_round_length((end - start - 1) / timeline->most_slices + 1);
    int64_t slices = (end - start - 1) / slice + 1;
    if (slices > SD_MOST_SLICES)
        return sd_fail(err, "%s slices of %s are too many: use a longer --slice, or --time",
                       sd_count((uint64_t)slices).text, sd_duration((double)slice).text);

    sd_sliced_map_free(timeline);
    timeline->origin_ns = origin;
    timeline->length_ns = length;
    timeline->start_ns = start;
    timeline->end_ns = end;
    timeline->slice_ns = slice;
    timeline->slices = (uint32_t)slices;
    timeline->slice_weight = SD_NEW(double, timeline->slices);
    timeline->weight = timeline->highest = 0;

    struct pass pass = {.timeline = timeline};
    choose_rows(&pass);
    pass.courses = SD_NEW(struct sd_course, timeline->rows.count);
    run(&pass, timeline->totals, fill_cells);
    run(&pass, false, weigh_slice);
    for (size_t row = 0; row < timeline->rows.count; row++)
        label_row(timeline, &timeline->rows.at[row], &pass.courses[row]);
    SD_SORT(timeline->rows, by_order, &timeline->order);
    sd_map_free(&pass.rows);
    free(pass.courses);
    return true;
}

void sd_sliced_map_fit(struct sd_sliced_map *timeline, int64_t around_ns)
{
    int64_t origin, length, slice = timeline->wanted_slice_ns, room = timeline->most_slices;
    find_extent(timeline, &origin, &length);
    int64_t slices = (length - 1) / slice + 1;
    int64_t first = SD_CLAMP(around_ns / slice - room / 2, 0, slices - room);
    timeline->window =
        slices <= room ? SD_ANY_RANGE : (struct sd_range){first * slice, (first + room) * slice};
}

struct sd_range sd_sliced_map_slice_range(const struct sd_sliced_map *timeline, uint32_t slice)
{
    int64_t start = timeline->start_ns + slice * timeline->slice_ns;
    return (struct sd_range){start, start + SD_MIN(timeline->slice_ns, timeline->end_ns - start)};
}

const struct sd_profile *sd_timed_profile(const struct sd_incident *incident)
{
    const struct sd_profile *profile = sd_profiles_find(incident->profiles, NULL);
    for (size_t i = 0; profile && !profile->samples.count; i++)
        profile = i < incident->profiles->events.count ? incident->profiles->events.at[i] : NULL;
    return profile;
}

bool sd_has_timeline(const struct sd_incident *incident)
{
    return incident->spans.count || sd_timed_profile(incident);
}

static bool choose_source(struct sd_sliced_map *timeline,
                          const struct sd_sliced_map_options *options, struct sd_error *err)
{
    const struct sd_incident *incident = timeline->incident;
    const char *event = options->event;
    const struct sd_profile *profile =
        event ? sd_profiles_find(incident->profiles, event) : sd_timed_profile(incident);
    if (event && !profile)
        return sd_fail(err, "%s has no event '%s'", incident->name, event);
    if (options->spans)
        return incident->spans.count || sd_fail(err, "%s holds no spans", incident->name);
    if (profile && profile->samples.count)
        timeline->profile = profile;
    if (timeline->profile || (incident->spans.count && !event))
        return true;
    return sd_fail(err,
                   "%s has no times: a timeline needs spans, or samples that say when they "
                   "were taken (perf, .cpuprofile, speedscope)",
                   incident->name);
}

bool sd_sliced_map_open(struct sd_sliced_map *timeline, const struct sd_incident *incident,
                        const struct sd_sliced_map_options *options, struct sd_error *err)
{
    *timeline = (struct sd_sliced_map){
        .incident = incident,
        .sampled = SD_ANY_RANGE,
        .window = sd_range_or_any(options->window),
        .wanted_slice_ns = options->slice_ns,
        .most_slices = 100,
        .most_rows = options->most_rows ? (uint32_t)options->most_rows : SD_MOST_TIMELINE_ROWS,
        .totals = options->totals,
        .by_row = options->scale == SD_SCALE_BY_ROW,
        .order = options->order};
    return choose_source(timeline, options, err);
}

void sd_sliced_map_free(struct sd_sliced_map *timeline)
{
    SD_EACH (row, timeline->rows)
        free(row->cells);
    SD_FREE(timeline->rows);
    free(timeline->slice_weight);
    timeline->slice_weight = NULL;
}

const char *sd_sliced_map_unit(const struct sd_sliced_map *timeline)
{
    return timeline->profile ? sd_text(timeline->profile->unit) : "nanoseconds";
}

int sd_sliced_map_shade(const struct sd_sliced_map *timeline, const struct sd_sliced_map_row *row,
                        uint32_t slice, int shades)
{
    double weight = row->cells[slice];
    if (weight <= 0)
        return 0;
    double level = timeline->by_row ? weight / row->highest : sqrt(weight / timeline->highest);
    return SD_CLAMP((int)ceil(level * shades), 1, shades);
}

void sd_sliced_map_slice(const struct sd_sliced_map *timeline, uint32_t slice, sd_rows *rows)
{
    SD_SCOPED sd_numbers weights = {0};
    rows->count = 0;
    for (uint32_t row = 0; row < timeline->rows.count; row++)
        if (timeline->rows.at[row].cells[slice] > 0) {
            SD_PUSH(*rows, row);
            SD_PUSH(weights, timeline->rows.at[row].cells[slice]);
        }
    sd_order_by_number(rows->at, weights.at, rows->count, true);
}
