#include "tui/screens/spans.h"
#include "core/base/timestamp.h"
#include "core/view/requests.h"
#include "tui/icicle.h"
#include <math.h>
#include <string.h>

bool sd_has_spans(const struct sd_tui *tui)
{
    const struct sd_comparison *comparison = tui->comparison;
    return comparison->incident[SD_A]->spans.count || comparison->incident[SD_B]->spans.count;
}

bool sd_has_kernel(const struct sd_tui *tui)
{
    return tui->comparison->incident[SD_A]->kernel || tui->comparison->incident[SD_B]->kernel;
}

uint32_t sd_current_row(const struct sd_tui *tui)
{
    const struct sd_diff *diff = &tui->comparison->diff;
    uint32_t row = tui->node == SD_NONE ? SD_NONE : sd_diff_find(diff, tui->node);
    if (row == SD_NONE)
        row = sd_diff_biggest_change(diff);
    return row == SD_NONE && diff->nodes.count ? 0 : row;
}

void sd_choose_node(struct sd_tui *tui, uint32_t node)
{
    if (node != tui->node)
        tui->span = SD_NONE;
    tui->node = node;
}

void sd_choose_span(struct sd_tui *tui, enum sd_side side, uint32_t span)
{
    tui->side = side;
    tui->span = span;
    tui->node = tui->comparison->selection[side].group.node[span];
}

bool sd_settle_span(struct sd_tui *tui)
{
    if (tui->span != SD_NONE)
        return true;
    uint32_t row = sd_current_row(tui);
    const uint32_t nodes[] = {
        row == SD_NONE ? SD_NONE : tui->comparison->diff.nodes.at[row].tree_node, SD_NONE};
    const enum sd_side sides[] = {tui->side, tui->side == SD_A ? SD_B : SD_A};
    for (size_t i = 0; i < SD_LENGTH(nodes) * SD_SIDES; i++) {
        enum sd_side side = sides[i % SD_SIDES];
        uint32_t span = sd_typical_call(tui->comparison, side, nodes[i / SD_SIDES]);
        if (span != SD_NONE) {
            sd_choose_span(tui, side, span);
            return true;
        }
    }
    return false;
}

static const char *const destinations[] = {"select", "icicle", "span", "request", "events"};

void sd_go_to(struct sd_press press)
{
    sd_tui_show(press.tui, destinations[press.argument]);
}

bool sd_can_go_to(struct sd_press press)
{
    return sd_tui_can_show(press.tui, destinations[press.argument]);
}

void sd_switch_side(struct sd_press press)
{
    struct sd_tui *tui = press.tui;
    tui->side = tui->side == SD_A ? SD_B : SD_A;
    tui->span = SD_NONE;
    tui->generation++;
}

void sd_draw_no_requests(const struct sd_tui *tui, struct sd_area area)
{
    char *text = sd_format("No request is selected. Change the filter (%s) or the type (%s), or "
                           "the ranges and ticks on the Select screen.",
                           sd_tui_key(tui, "filter").text, sd_tui_key(tui, "type").text);
    sd_draw_notice(area, text);
    free(text);
}

void sd_field_trace(struct sd_field *field, const struct sd_spans *spans, uint32_t row, int digits)
{
    struct sd_trace_id id = spans->trace_ids.at[spans->trace[row]];
    field->number = (double)(id.high ? id.high : id.low);
    if (field->sorting)
        return;
    /* Padded ids differ only at their end. A search sees the whole id. */
    struct sd_label text = sd_trace_id_text(id);
    size_t length = strlen(text.text), shown = field->pen ? SD_MIN((size_t)digits, length) : length;
    size_t zeros = strspn(text.text, "0");
    sd_field_text(field, "%.*s", (int)shown,
                  text.text + (zeros > 3 ? SD_MIN(zeros, length - shown) : 0));
}

void sd_field_clock(struct sd_field *field, int64_t time_ns, int64_t origin_ns, int digits)
{
    field->number = (double)(time_ns - origin_ns); /* a double cannot hold the time itself */
    if (!field->sorting)
        sd_field_text(field, "%s", sd_clock(time_ns, digits).text);
}

void sd_field_change(struct sd_field *field, const struct sd_diff_node *node)
{
    field->number = node->status == SD_ADDED  ? INFINITY
                    : node->status == SD_GONE ? -1
                    : node->status == SD_SAME ? 0
                                              : node->change;
    field->style = sd_status_style(node->status);
    if (!field->sorting)
        sd_field_text(field, "%s", sd_node_change_text(node).text);
}

void sd_field_name(struct sd_field *field, sd_str service, sd_str name, uint32_t depth)
{
    if (!field->pen) {
        sd_append_node_name(&field->text, service, name);
        return;
    }
    uint32_t deepest = (uint32_t)sd_pen_room(field->pen) / 3;
    sd_put_repeated(field->pen, SD_PLAIN, " ", (int)SD_MIN(depth, deepest));
    sd_put_node_name(field->pen, service, name);
}
