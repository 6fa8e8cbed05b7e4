#include "core/logs/templates.h"
#include "core/logs/shape_groups.h"

static void add_groups(sd_shape_groups *groups, const struct sd_logs *logs, enum sd_side side)
{
    for (size_t i = 0; logs && i < logs->shapes.all.count; i++) {
        uint64_t lines[SD_SIDES] = {0};
        lines[side] = logs->shapes.all.at[i].count;
        SD_PUSH(*groups, sd_group_of_shape(&logs->shapes.all.at[i], lines));
    }
}

static void mine(struct sd_templates *templates, sd_shape_groups *groups, bool two_sided)
{
    sd_merge_similar_groups(groups);
    sd_merge_rare_groups(groups);
    if (two_sided)
        sd_split_changed_outcomes(groups);
    uint32_t *rows = SD_NEW(uint32_t, groups->count + 1);
    *templates = (struct sd_templates){.of_shape = {rows, rows}};
    for (uint32_t i = 0; i < groups->count; i++)
        rows[i] = SD_NONE;
    for (uint32_t i = 0; i < groups->count; i++) {
        uint32_t final = sd_final_group(groups, i);
        if (rows[final] == SD_NONE) {
            rows[final] = (uint32_t)templates->texts.count;
            SD_PUSH(templates->texts, sd_group_text(&groups->at[final]));
        }
        rows[i] = rows[final];
    }
}

void sd_templates_mine(struct sd_templates *templates, const struct sd_logs *const logs[SD_SIDES])
{
    SD_SCOPED sd_shape_groups groups = {0};
    add_groups(&groups, logs[SD_A], SD_A);
    size_t first_of_b = groups.count;
    add_groups(&groups, logs[SD_B], SD_B);
    mine(templates, &groups, logs[SD_A] && logs[SD_B]);
    templates->of_shape[SD_B] += first_of_b;
}

void sd_templates_mine_split(struct sd_templates *templates, const struct sd_logs *logs,
                             int64_t split_ns)
{
    SD_SCOPED sd_shape_groups groups = {0};
    SD_SCOPED_BY(sd_log_cursor_free) struct sd_log_cursor cursor = {.logs = logs};
    add_groups(&groups, logs, SD_A);
    for (sd_log_seek(&cursor, split_ns); sd_log_next(&cursor);) {
        groups.at[cursor.record.shape].lines[SD_A]--;
        groups.at[cursor.record.shape].lines[SD_B]++;
    }
    mine(templates, &groups, true);
}

void sd_templates_free(struct sd_templates *templates)
{
    SD_EACH (text, templates->texts)
        free(*text);
    SD_FREE(templates->texts);
    free(templates->of_shape[SD_A]);
    *templates = (struct sd_templates){0};
}

struct sd_label sd_template_name(uint32_t row)
{
    return sd_label_of("T%u", row + 1);
}
