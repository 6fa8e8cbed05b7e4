#include "tui/screens/spans.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/view/requests.h"
#include <math.h>
#include <string.h>

bool sd_has_spans(const struct sd_tui *tui)
{
    const struct sd_comparison *comparison = tui->comparison;
    return comparison->incident[SD_A]->spans.count || comparison->incident[SD_B]->spans.count;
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

sd_style sd_state_style(enum sd_state state)
{
    _Static_assert(SD_INK_STATE + SD_STATES == SD_INK_HEAT, "the theme has an ink for each state");
    return SD_INK_STATE + state;
}

const char *sd_state_glyph(enum sd_state state, bool thin)
{
    static const char *const letters[][SD_STATES] = {{"U", "S", "I", "W", "B", "F", "?"},
                                                     {"u", "s", "i", "w", "b", "f", "."}};
    if (!sd_theme_has_colour() || !sd_unicode())
        return letters[thin][state];
    if (state <= SD_INTERRUPTED)
        return thin ? "━" : "█";
    return thin ? "─" : "▒";
}

void sd_put_states(struct sd_pen *pen, const double state_ns[SD_STATES], double full_ns, int width)
{
    struct sd_pen bar = sd_pen_take(pen, width);
    int start = bar.x, room = sd_pen_room(&bar);
    enum sd_state largest = SD_USER;
    double sum = 0;
    bar.cursor = false;
    for (enum sd_state state = 0; state < SD_STATES && full_ns > 0; state++) {
        sum += state_ns[state];
        largest = state_ns[state] > state_ns[largest] ? state : largest;
        int reached = start + (int)lround(fmin(sum / full_ns, 1) * room);
        sd_put_repeated(&bar, sd_state_style(state), sd_state_glyph(state, false), reached - bar.x);
    }
    if (bar.x == start && sum > 0)
        sd_put_text(&bar, sd_state_style(largest), sd_glyph("▏", "|"));
    sd_pad(&bar, SD_PLAIN);
}

void sd_put_state_legend(struct sd_pen *pen, unsigned states)
{
    for (enum sd_state state = 0; state < SD_STATES; state++) {
        if (!(states >> state & 1) || (int)strlen(sd_state_names[state]) + 2 > sd_pen_room(pen))
            continue;
        sd_put_text(pen, sd_state_style(state), sd_state_glyph(state, false));
        sd_put(pen, SD_DIM, " %s", sd_state_names[state]);
        sd_put_repeated(pen, SD_PLAIN, " ", 2);
    }
}

const struct sd_term sd_state_terms[] = {
    {"user", "Running the program's own code (U without colour)."},
    {"syscall", "Running in the kernel, inside a system call (S)."},
    {"interrupted", "On a CPU that was serving an interrupt instead (I)."},
    {"wait_cpu", "Ready to run, but waiting for a CPU that others had (W)."},
    {"blocked", "Asleep until woken (B). The reason is a lock, the disk, the network, a timer, a "
                "pipe or a child process."},
    {"wait_fork", "A new thread that has not been woken yet (F)."},
    {"unknown", "Before the thread's first event, or where events were lost (?)."},
    {0},
};
