#include "core/logs/scan.h"
#include "core/base/timestamp.h"
#include "core/compare/in_view.h"
#include "core/logs/join.h"

static size_t common_folder_length(const struct sd_log_groups *groups)
{
    const char *first = NULL;
    size_t length = SIZE_MAX;
    for (int side = SD_A; side < SD_SIDES; side++)
        for (size_t i = 0; groups->logs[side] && i < groups->logs[side]->files.count; i++) {
            const char *name = groups->logs[side]->files.at[i].name;
            size_t shared = 0;
            first = first ? first : name;
            for (size_t at = 0; name[at] && name[at] == first[at]; at++)
                shared = name[at] == '/' ? at + 1 : shared;
            length = SD_MIN(length, shared);
        }
    return first ? length : 0;
}

static void mine(struct sd_log_groups *groups)
{
    groups->folder_length = common_folder_length(groups);
    const struct sd_comparison *comparison = groups->comparison;
    if (comparison && comparison->grouping == SD_SPLIT_BY_TIME && groups->logs[SD_A] &&
        !groups->logs[SD_B])
        sd_templates_mine_split(&groups->templates, groups->logs[SD_A], comparison->split_ns);
    else
        sd_templates_mine(&groups->templates, groups->logs);
    groups->time[SD_A] = groups->time[SD_B] = SD_ANY_RANGE;
}

void sd_log_groups_init_one(struct sd_log_groups *groups, const struct sd_logs *logs)
{
    *groups = (struct sd_log_groups){.logs = {logs, NULL}};
    mine(groups);
}

void sd_log_groups_init(struct sd_log_groups *groups, const struct sd_comparison *comparison)
{
    *groups =
        (struct sd_log_groups){.comparison = comparison, .selection = sd_selection_key(comparison)};
    sd_comparison_logs(comparison, groups->logs);
    mine(groups);
    groups->two_sided = sd_times_of_sides(comparison, groups->time);
    if (groups->two_sided && comparison->incident[SD_A] == comparison->incident[SD_B]) {
        groups->logs[SD_B] = groups->logs[SD_A];
        groups->templates.of_shape[SD_B] = groups->templates.of_shape[SD_A];
    }
    for (enum sd_side side = 0; side < SD_SIDES; side++)
        if (groups->logs[side])
            sd_find_unselected_lines(comparison, side, &groups->unselected[side]);
}

bool sd_log_groups_are_of(const struct sd_log_groups *groups,
                          const struct sd_comparison *comparison)
{
    return groups->comparison == comparison && groups->selection == sd_selection_key(comparison);
}

void sd_log_groups_free(struct sd_log_groups *groups)
{
    sd_templates_free(&groups->templates);
    sd_map_free(&groups->unselected[SD_A]);
    sd_map_free(&groups->unselected[SD_B]);
}

static bool read_bound(const struct sd_logs *logs, const char *text, int64_t *ns,
                       struct sd_error *err)
{
    struct sd_range logged = {logs ? logs->first_ns : SD_NO_TIME,
                              logs ? logs->last_ns : SD_NO_TIME};
    return !text || sd_parse_logged_moment(text, logged, ns) ||
           sd_fail(err, "\"%s\" is not a time such as 14:05, 2026-12-25T14:05:09 or -5m", text);
}

static struct sd_range overlap_of(struct sd_range a, struct sd_range b)
{
    return (struct sd_range){SD_MAX(a.low, b.low), SD_MIN(a.high, b.high)};
}

bool sd_log_scan_begin(struct sd_log_scan *scan, const struct sd_log_groups *groups,
                       enum sd_side side, const struct sd_log_filter *filter, struct sd_error *err)
{
    struct sd_range typed = SD_ANY_RANGE;
    *scan = (struct sd_log_scan){.cursor.logs = groups->logs[side],
                                 .filter = *filter,
                                 .template_of_shape = groups->templates.of_shape[side],
                                 .unselected = &groups->unselected[side]};
    if (!read_bound(groups->logs[side], filter->from, &typed.low, err) ||
        !read_bound(groups->logs[side], filter->to, &typed.high, err))
        return false;
    if (filter->template_id > groups->templates.texts.count)
        return sd_fail(err, "there is no template T%u", filter->template_id);
    scan->time = overlap_of(typed, groups->time[side]);
    if (filter->has_range)
        scan->time = overlap_of(scan->time, filter->range);
    if (filter->pattern && *filter->pattern)
        return (scan->pattern = sd_pattern_new(filter->pattern, true, err)) != NULL;
    return true;
}

static bool passes(struct sd_log_scan *scan)
{
    const struct sd_log_record *record = &scan->cursor.record;
    if (!sd_range_holds(scan->time, record->time_ns) || record->level < scan->filter.level)
        return false;
    if (scan->filter.template_id && scan->template_row + 1 != scan->filter.template_id)
        return false;
    if (scan->unselected->count &&
        sd_map_get(scan->unselected, record->text_offset, record->line) != SD_NONE)
        return false;
    if (!scan->pattern)
        return true;
    struct sd_chars text = sd_log_message(&scan->cursor);
    if (sd_pattern_find(scan->pattern, text.at, text.length))
        return true;
    text = sd_log_raw(&scan->cursor);
    return sd_pattern_find(scan->pattern, text.at, text.length);
}

bool sd_log_scan_next(struct sd_log_scan *scan)
{
    struct sd_log_cursor *cursor = &scan->cursor;
    if (cursor->next == 0 && !cursor->file_order && scan->time.low != INT64_MIN)
        sd_log_seek(cursor, scan->time.low);
    while (!(scan->filter.cancel && *scan->filter.cancel) && sd_log_next(cursor)) {
        if (!cursor->file_order && cursor->record.time_ns > scan->time.high)
            return false;
        scan->template_row = scan->template_of_shape[cursor->record.shape];
        if (passes(scan))
            return true;
    }
    return false;
}

void sd_log_scan_end(struct sd_log_scan *scan)
{
    sd_log_cursor_free(&scan->cursor);
    sd_pattern_free(scan->pattern);
    scan->pattern = NULL;
}

bool sd_log_scan_lines(const struct sd_log_groups *groups, enum sd_side side,
                       const struct sd_log_filter *filter, size_t limit, sd_log_lines *lines,
                       struct sd_error *err)
{
    struct sd_log_scan scan;
    if (!sd_log_scan_begin(&scan, groups, side, filter, err))
        return false;
    for (size_t added = 0; added < limit && sd_log_scan_next(&scan); added++)
        sd_log_lines_add(lines, &scan.cursor);
    sd_log_scan_end(&scan);
    return true;
}
