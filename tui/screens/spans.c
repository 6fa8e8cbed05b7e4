#include "tui/screens/spans.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "report/layout/figures.h"
#include "report/layout/outline.h"
#include "report/layout/requests.h"
#include "tui/widgets/icicle.h"
#include <math.h>
#include <string.h>

bool sd_holds_spans(const struct sd_incident *incident)
{
    return incident->spans.count;
}

bool sd_has_kernel(const struct sd_tui *tui)
{
    return tui->comparison->incident[SD_A]->kernel || tui->comparison->incident[SD_B]->kernel;
}

uint32_t sd_current_row(const struct sd_tui *tui)
{
    const struct sd_diff *diff = &tui->comparison->diff;
    uint32_t row = tui->node == SD_NONE ? SD_NONE : sd_diff_find(diff, tui->node);
    if (row == SD_NONE && tui->why && tui->why->causes.count)
        row = sd_diff_find(diff, tui->why->causes.at[0].tree_node);
    if (row == SD_NONE && tui->why && tui->why->recovered.count)
        row = sd_diff_find(diff, tui->why->recovered.at[0]);
    if (row == SD_NONE && !sd_setting(tui->settings, "no-why"))
        row = sd_diff_biggest_change(diff);
    return row == SD_NONE && diff->nodes.count ? 0 : row;
}

void sd_choose_node(struct sd_tui *tui, uint32_t node)
{
    if (node != tui->node)
        tui->span = SD_NONE;
    tui->node = node;
}

uint32_t sd_settle_row(struct sd_tui *tui)
{
    uint32_t row = sd_current_row(tui);
    if (row == SD_NONE)
        return SD_NONE;
    sd_choose_node(tui, tui->comparison->diff.nodes.at[row].tree_node);
    sd_tui_fetch_examples(tui);
    return sd_diff_find(&tui->comparison->diff, tui->node);
}

void sd_choose_span(struct sd_tui *tui, enum sd_side side, uint32_t span)
{
    tui->side = side;
    tui->span = span;
    tui->node = tui->comparison->selection[side].group.node[span];
}

uint32_t sd_example_of_node(const struct sd_tui *tui)
{
    if (!tui->why || tui->side != SD_B)
        return SD_NONE;
    SD_EACH (cause, tui->why->causes)
        SD_EACH (example, cause->examples)
            if (tui->comparison->selection[SD_B].group.node[*example] == tui->node)
                return *example;
    return SD_NONE;
}

bool sd_settle_span(struct sd_tui *tui)
{
    if (tui->span != SD_NONE)
        return true;
    uint32_t row = sd_settle_row(tui);
    const struct sd_diff *diff = &tui->comparison->diff;
    if (row != SD_NONE && (tui->span = sd_example_of_node(tui)) != SD_NONE)
        return true;
    if (row != SD_NONE && diff->group[tui->side].requests &&
        !diff->nodes.at[row].side[tui->side].requests)
        row = SD_NONE; /* this side's selection has no request of the node's type */
    const uint32_t nodes[] = {row == SD_NONE ? SD_NONE : tui->node, SD_NONE};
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

uint32_t sd_step_change(struct sd_press press, const struct sd_diff *diff, uint32_t row)
{
    SD_SCOPED sd_rows changes = {0};
    sd_rank_changes(diff, &changes);
    row = sd_next_change(&changes, row, press.argument);
    if (row == SD_NONE)
        sd_tui_say(press.tui, "%s", sd_no_change_text(diff));
    return row;
}

bool sd_step_request(struct sd_press press)
{
    struct sd_tui *tui = press.tui;
    uint32_t span = sd_neighbour_call(tui->comparison, tui->side, tui->span, press.argument);
    if (span == SD_NONE)
        sd_tui_say(tui, "This is the %s request with this span.",
                   press.argument > 0 ? "last" : "first");
    else
        tui->span = span;
    return span != SD_NONE;
}

void sd_identify_request(const struct sd_tui *tui, sd_buffer *out)
{
    const struct sd_spans *spans = &tui->comparison->incident[tui->side]->spans;
    if (tui->span != SD_NONE)
        sd_append_text(out, sd_span_trace_text(spans, tui->span).text);
}

void sd_put_axis(struct sd_pen line, const struct sd_scale *scale, int gap)
{
    SD_SCOPED sd_ticks ticks = {0};
    sd_scale_ticks(scale, gap, &ticks);
    SD_EACH (tick, ticks) {
        struct sd_pen pen = line;
        struct sd_label text = sd_tick_text(*tick);
        sd_pen_take(&pen, sd_scale_step(scale, *tick));
        if (sd_text_width(text.text) < sd_pen_room(&pen))
            sd_put(&pen, SD_DIM, "%s%s", sd_glyph("▏", "|"), text.text);
    }
}

void sd_draw_no_requests(const struct sd_tui *tui, struct sd_area area)
{
    SD_SCOPED char *text =
        sd_format("No request is selected. Change the filter (%s) or the type (%s), or "
                  "the ranges and ticks on the Select screen.",
                  sd_tui_key(tui, "filter").text, sd_tui_key(tui, "type").text);
    sd_draw_notice(area, text);
}

struct sd_thread sd_thread_of_span(const struct sd_incident *incident, uint32_t span)
{
    const struct sd_resource *resource = sd_span_resource(&incident->spans, span);
    uint32_t row = incident->kernel ? sd_span_thread(incident, span) : SD_NONE;
    if (row != SD_NONE)
        return *sd_kernel_thread(incident->kernel, row);
    return (struct sd_thread){incident->spans.tid[span], resource->pid, .host = resource->host};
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
    sd_field_text(field, "%.*s", (int)shown,
                  text.text + (strspn(text.text, "0") > 3 ? length - shown : 0));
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
    field->style = node->unproven ? SD_PLAIN : sd_status_style(node->status);
    if (!field->sorting)
        sd_field_text(field, "%s", sd_node_change_text(node).text);
}

void sd_append_flags(sd_buffer *out, uint16_t flags)
{
    static const struct {
        uint16_t flag;
        const char *words;
    } notes[] = {
        {SD_SPAN_ERROR, "error"},
        {SD_SPAN_UNFINISHED, "unfinished"},
        {SD_SPAN_PARTIAL, "partial"},
        {SD_SPAN_ORPHAN, "parent missing"},
        {SD_SPAN_SHIFTED, "skew corrected"},
        {SD_SPAN_FOLLOWS, "follows from"},
    };
    for (size_t i = 0; i < SD_LENGTH(notes); i++)
        if (flags & notes[i].flag)
            sd_append_format(out, "%s%s", out->count ? ", " : "", notes[i].words);
}

void sd_field_flags(struct sd_field *field, uint16_t flags)
{
    field->number =
        -(flags & (SD_SPAN_ERROR | SD_SPAN_UNFINISHED | SD_SPAN_PARTIAL | SD_SPAN_ORPHAN));
    field->style = flags & SD_SPAN_ERROR ? SD_WARNING : SD_DIM;
    if (!field->sorting)
        sd_append_flags(&field->text, flags);
}

void sd_field_name(struct sd_field *field, sd_str service, sd_str name)
{
    if (field->pen)
        sd_put_node_name(field->pen, service, name);
    else
        sd_append_node_name(&field->text, service, name);
}
