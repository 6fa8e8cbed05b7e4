/* The Timeline screen: the time-sliced map, and the keys that move through it. */
#include "core/compare/in_view.h"
#include "tui/screens/profile/common.h"
#include "tui/screens/profile/map.h"

enum { LONG_STEP = 10 };

static void close_screen(void *state)
{
    struct sd_time_map *map = state;
    sd_table_free(&map->table);
    SD_FREE(map->requests);
    sd_sliced_map_free(&map->timeline);
}

static int64_t cursor_time(const struct sd_time_map *map)
{
    return map->ready ? sd_sliced_map_slice_range(&map->timeline, map->slice).low : 0;
}

/* Follows the choices, keeping the cursor on its row and putting it at a time. */
static void recompute(struct sd_time_map *map, int64_t time_ns)
{
    struct sd_sliced_map *timeline = &map->timeline;
    uint32_t index = map->ready ? sd_table_row(&map->table) : SD_NONE;
    struct sd_sliced_map_row was =
        index == SD_NONE ? (struct sd_sliced_map_row){0} : timeline->rows.at[index];
    timeline->most_slices = sd_time_map_room(sd_terminal_width());
    timeline->requests = &map->requests;
    timeline->sampled = sd_time_in_view(map->tui->comparison, map->tui->side);
    if (timeline->wanted_slice_ns)
        sd_sliced_map_fit(timeline, time_ns);
    map->ready = sd_sliced_map_update(timeline, &map->fault);
    map->panes.table[0] = map->ready ? &map->table : NULL;
    if (!map->ready)
        return;
    int64_t slice = (time_ns - timeline->start_ns) / timeline->slice_ns;
    map->slice = (uint32_t)SD_CLAMP(slice, 0, timeline->slices - 1);
    sd_table_set_rows(&map->table, NULL, timeline->rows.count);
    map->table.cursor = 0;
    for (uint32_t row = 0; row < timeline->rows.count; row++)
        if (timeline->rows.at[row].name == was.name &&
            timeline->rows.at[row].service == was.service)
            sd_table_go_to(&map->table, row);
}

static void update(void *state)
{
    struct sd_time_map *map = state;
    const struct sd_incident *incident = map->tui->comparison->incident[map->tui->side];
    uint64_t was = map->selection;
    map->selection = sd_selection_key(map->tui->comparison);
    map->narrowed = sd_requests_in_view(map->tui->comparison, map->tui->side, &map->requests);
    if (map->timeline.incident == incident) {
        if (map->ready && map->selection != was)
            recompute(map, cursor_time(map));
        return;
    }
    struct sd_sliced_map old = map->timeline;
    sd_sliced_map_free(&map->timeline);
    map->ready = false;
    map->panes.table[0] = NULL;
    map->marking = -1;
    if (!sd_sliced_map_open(&map->timeline, incident, &(struct sd_sliced_map_options){0},
                            &map->fault))
        return;
    const char *event = old.profile ? sd_text(old.profile->event) : map->tui->options->stacks.event;
    const struct sd_profile *profile = sd_profiles_find(incident->profiles, event);
    if (old.incident && !old.profile && incident->spans.count)
        map->timeline.profile = NULL;
    else if (profile && profile->samples.count)
        map->timeline.profile = profile;
    map->timeline.totals = old.totals;
    map->timeline.by_row = old.by_row;
    recompute(map, 0);
}

static void draw(void *state, struct sd_area area)
{
    struct sd_time_map *map = state;
    if (map->ready && map->timeline.most_slices != sd_time_map_room(sd_terminal_width()))
        recompute(map, cursor_time(map));
    if (map->ready)
        sd_time_map_draw(map, area);
    else
        sd_draw_notice(area, map->fault.cause);
}

static void moved(void *state)
{
    struct sd_time_map *map = state;
    if (!map->ready || map->marking < 0)
        return;
    struct sd_range here = sd_sliced_map_slice_range(&map->timeline, map->slice);
    map->marks[map->marking].time =
        (struct sd_range){SD_MIN(here.low, map->anchor.low), SD_MAX(here.high, map->anchor.high)};
}

static bool follow_mouse(void *state, struct sd_mouse mouse)
{
    struct sd_time_map *map = state;
    if (!map->ready || mouse.x < map->cells_x || !map->cell_width ||
        (mouse.action != SD_PRESS && mouse.action != SD_DRAG))
        return false;
    map->slice =
        SD_MIN((uint32_t)((mouse.x - map->cells_x) / map->cell_width), map->timeline.slices - 1);
    if (mouse.y > map->table.area.y)
        sd_table_mouse(&map->table, mouse);
    return true;
}

static void describe(void *state, sd_settings *flags)
{
    const struct sd_time_map *map = state;
    const struct sd_sliced_map *timeline = &map->timeline;
    if (!map->ready)
        return;
    if (map->narrowed)
        sd_settings_add(flags, "side",
                        map->tui->comparison->grouping != SD_TWO_INPUTS ? "both"
                        : map->tui->side == SD_A                        ? "a"
                                                                        : "b");
    if (timeline->profile && timeline->incident->profiles->events.count > 1)
        sd_settings_add(flags, "event", sd_text(timeline->profile->event));
    if (!timeline->profile && sd_has_stacks(timeline->incident))
        sd_settings_add(flags, "spans", "");
    if (timeline->start_ns > 0 || timeline->end_ns < timeline->length_ns)
        sd_settings_add(flags, "time", sd_stretch_text(timeline->window).text);
    sd_settings_add(flags, "slice", sd_exact_time_text(timeline->slice_ns).text);
    if (timeline->totals)
        sd_settings_add(flags, "total", "");
    if (timeline->by_row)
        sd_settings_add(flags, "scale", "row");
    if (map->table.sort_column == SD_MAP_SHAPE || map->table.sort_column == SD_MAP_NAME)
        sd_settings_add(flags, "sort", map->table.sort_column == SD_MAP_SHAPE ? "pattern" : "name");
}

static void identify(void *state, sd_buffer *out)
{
    const struct sd_time_map *map = state;
    uint32_t row = map->ready ? sd_table_row(&map->table) : SD_NONE;
    if (row != SD_NONE)
        sd_append_text(out, sd_text(map->timeline.rows.at[row].name));
}

static bool is_ready(struct sd_press press)
{
    return ((struct sd_time_map *)press.state)->ready;
}

static bool has_events(struct sd_press press)
{
    const struct sd_sliced_map *timeline = &((struct sd_time_map *)press.state)->timeline;
    return is_ready(press) && timeline->profile && timeline->incident->profiles->events.count > 1;
}

static bool has_both_kinds(struct sd_press press)
{
    const struct sd_incident *incident = ((struct sd_time_map *)press.state)->timeline.incident;
    return is_ready(press) && incident->spans.count && sd_timed_profile(incident);
}

static bool has_both_marks(struct sd_press press)
{
    const struct sd_stack_group *marks = ((struct sd_time_map *)press.state)->marks;
    return is_ready(press) && marks[SD_A].incident && marks[SD_B].incident;
}

static bool is_zoomed(struct sd_press press)
{
    const struct sd_sliced_map *timeline = &((struct sd_time_map *)press.state)->timeline;
    return is_ready(press) && (timeline->start_ns > 0 || timeline->end_ns < timeline->length_ns);
}

/* Past an edge of a zoomed map, it pans. */
static void move_sideways(struct sd_press press)
{
    struct sd_time_map *map = press.state;
    struct sd_sliced_map *timeline = &map->timeline;
    int64_t slice = (int64_t)map->slice + press.argument;
    bool more = slice < 0 ? timeline->start_ns > 0
                          : slice >= timeline->slices && timeline->end_ns < timeline->length_ns;
    if (more) {
        timeline->wanted_slice_ns = timeline->slice_ns;
        recompute(map, SD_CLAMP(timeline->start_ns + slice * timeline->slice_ns, 0,
                                timeline->length_ns - 1));
    } else {
        map->slice = (uint32_t)SD_CLAMP(slice, 0, timeline->slices - 1);
    }
}

static void change_slice(struct sd_press press)
{
    struct sd_time_map *map = press.state;
    struct sd_sliced_map *timeline = &map->timeline;
    int64_t slice_ns = timeline->slice_ns;
    if (press.argument < 0 ? slice_ns == 1 : timeline->slices == 1)
        return;
    /* Round lengths are 2 or 2.5 times apart. */
    timeline->wanted_slice_ns =
        sd_round_length(press.argument < 0 ? slice_ns / 3 + 1 : slice_ns + 1);
    recompute(map, cursor_time(map));
}

static void forget_marks(struct sd_time_map *map)
{
    map->marks[SD_A] = map->marks[SD_B] = (struct sd_stack_group){0};
    map->marking = -1;
}

static void reset(struct sd_press press)
{
    struct sd_time_map *map = press.state;
    map->timeline.wanted_slice_ns = 0;
    map->timeline.window = SD_ANY_RANGE;
    forget_marks(map);
    recompute(map, cursor_time(map));
}

/* Ranges that were compared hide the rest of the time, in which the next ones may lie. */
static void drop_ranges(struct sd_press press)
{
    struct sd_comparison *comparison = press.tui->comparison;
    struct sd_selection *a = &comparison->selection[SD_A], *b = &comparison->selection[SD_B];
    if (!sd_range_is_any(a->time) || !sd_range_is_any(b->time)) {
        a->time = b->time = SD_ANY_RANGE;
        sd_comparison_regroup(comparison);
        sd_tui_reselect(press.tui);
    }
    reset(press);
}

static void toggle_scale(struct sd_press press)
{
    struct sd_time_map *map = press.state;
    map->timeline.by_row = !map->timeline.by_row;
}

static void toggle_totals(struct sd_press press)
{
    struct sd_time_map *map = press.state;
    map->timeline.totals = !map->timeline.totals;
    recompute(map, cursor_time(map));
}

static void toggle_order(struct sd_press press)
{
    struct sd_table *table = &((struct sd_time_map *)press.state)->table;
    table->sort_column = table->sort_column == SD_MAP_SHAPE ? SD_UNSORTED : SD_MAP_SHAPE;
    table->falling = false;
    sd_table_sort(table);
    table->cursor = 0;
}

static void choose_event(struct sd_press press)
{
    struct sd_time_map *map = press.state;
    const struct sd_profile *event =
        sd_pick_event(press.tui, map->timeline.incident->profiles, map->timeline.profile, true);
    if (event) {
        map->timeline.profile = event;
        reset(press);
    }
}

static void toggle_kind(struct sd_press press)
{
    struct sd_sliced_map *timeline = &((struct sd_time_map *)press.state)->timeline;
    timeline->profile = timeline->profile ? NULL : sd_timed_profile(timeline->incident);
    reset(press);
}

static void mark(struct sd_press press)
{
    struct sd_time_map *map = press.state;
    const char *letter = press.argument == SD_A ? "A" : "B";
    if (map->timeline.incident != press.tui->comparison->incident[press.argument]) {
        sd_tui_say(press.tui, "Mark %s on its own side: %s goes there.", letter,
                   sd_tui_key(press.tui, "side").text);
        return;
    }
    map->marking = map->marking == press.argument ? -1 : press.argument;
    if (map->marking < 0)
        return;
    map->anchor = sd_sliced_map_slice_range(&map->timeline, map->slice);
    map->marks[map->marking] =
        (struct sd_stack_group){map->timeline.incident, map->timeline.profile, .time = map->anchor};
    map->origin_ns[map->marking] = map->timeline.origin_ns;
    sd_tui_say(press.tui, "Move to the other end of %s, and press %s again.", letter,
               sd_tui_key(press.tui, press.argument == SD_A ? "mark-a" : "mark-b").text);
}

static void compare_requests(const struct sd_time_map *map)
{
    struct sd_comparison *comparison = map->tui->comparison;
    if (comparison->incident[SD_A] == comparison->incident[SD_B])
        sd_comparison_ungroup(comparison);
    for (int side = 0; side < SD_SIDES; side++)
        comparison->selection[side].time =
            (struct sd_range){map->origin_ns[side] + map->marks[side].time.low,
                              map->origin_ns[side] + map->marks[side].time.high - 1};
    if (sd_tui_reselect(map->tui))
        sd_tui_show(map->tui, "icicle");
}

static void compare_marks(struct sd_press press)
{
    struct sd_time_map *map = press.state;
    map->marking = -1;
    if (map->marks[SD_A].profile && map->marks[SD_B].profile) {
        press.tui->stretches = map->marks;
        sd_tui_show(press.tui, "profile");
    } else {
        compare_requests(map);
    }
}

static const struct sd_key keys[] = {
    {"open", "Enter", "compare", "Compare the range B with the range A", .run = compare_marks,
     .when = has_both_marks},
    {"left", "Left h", NULL, "Move to the slice before", .run = move_sideways, .argument = -1,
     .when = is_ready},
    {"right", "Right l", NULL, "Move to the next slice", .run = move_sideways, .argument = 1,
     .when = is_ready},
    {"far-left", "Shift-Left H", NULL, "Move ten slices back", .run = move_sideways,
     .argument = -LONG_STEP, .when = is_ready},
    {"far-right", "Shift-Right L", NULL, "Move ten slices on", .run = move_sideways,
     .argument = LONG_STEP, .when = is_ready},
    {"zoom-in", "+", "zoom", "Shorten the slices, around the cursor", .run = change_slice,
     .argument = -1, .when = is_ready},
    {"zoom-out", "-", NULL, "Lengthen the slices", .run = change_slice, .argument = 1,
     .when = is_ready},
    {"zoom-back", "Esc", "out", "Lengthen the slices, until all of the time is in view",
     .run = change_slice, .argument = 1, .when = is_zoomed},
    {"mark-a", "A", "mark A", "Begin or end the range of time that is A", .run = mark,
     .argument = SD_A, .when = is_ready},
    {"mark-b", "B", "mark B", "Begin or end the range of time that is B", .run = mark,
     .argument = SD_B, .when = is_ready},
    {"by-pattern", "u", "patterns", "Put bursts, rhythms and growth first, or the heaviest",
     .run = toggle_order, .when = is_ready},
    {"scale", "a", "scale", "Give each row its own scale, or all the same", .run = toggle_scale,
     .when = is_ready},
    {"side", "s", "A/B", "Show the other side", .run = sd_switch_side, .when = sd_has_other_side},
    {"totals", "T", "total", "Count what a row calls, or its self weight alone",
     .run = toggle_totals, .when = is_ready},
    {"event", "e", "event", "Choose the event", .run = choose_event, .when = has_events},
    {"spans", "S", "spans", "Show the spans' operations, or the sampled functions",
     .run = toggle_kind, .when = has_both_kinds},
    {"reset", "r", NULL, "Show all of the time, and drop the ranges", .run = drop_ranges,
     .when = is_ready},
    {0},
};

static const struct sd_term terms[] = {
    {"burst",
     "A tenth or more of the row's weight stands in a stretch above twice its usual level."},
    {"periodic", "It rises and falls at least three times, at even intervals."},
    {"growing", "It rises through most of the time in view."},
    {"steady", "None of those, or too few samples to tell."},
    {"Shade", "Denser and warmer is heavier. On one scale it follows the square root of the "
              "weight, so that slight rows show."},
    {0},
};

const struct sd_view sd_timeline_view = {
    .name = "timeline",
    .title = "Timeline",
    .summary = "Time runs across, and functions or operations down. Below are the cursor's row "
               "over time, and the flat view of its slice.",
    .shortcut = 8,
    .keys = keys,
    .terms = terms,
    .command = "timeline",
    .follows_selection = true,
    .one_side = true,
    .reads = sd_has_timeline,
    SD_STATE(struct sd_time_map),
    .open = sd_time_map_open,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .moved = moved,
    .mouse = follow_mouse,
    .describe = describe,
    .identify = identify,
};
