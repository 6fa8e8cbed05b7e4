#include "tui/screens/states.h"
#include "core/base/text.h"
#include "tui/screens/spans.h"
#include <math.h>
#include <string.h>

sd_style sd_state_style(enum sd_state state)
{
    _Static_assert(SD_INK_STATE + SD_STATES == SD_INK_HEAT, "the theme has an ink for each state");
    return SD_INK_STATE + state;
}

const char *sd_state_glyph(enum sd_state state, bool thin)
{
    static const char *const letters[][SD_STATES] = {{"U", "S", "I", "W", "B", "F", "?"},
                                                     {"u", "s", "i", "w", "b", "f", "."}};
    /* Running is solid and waiting is shaded, and no two states differ by colour alone. */
    static const char *const shapes[][SD_STATES] = {{"▇", "▆", "▄", "▓", "▒", "░", "?"},
                                                    {"━", "═", "╍", "┄", "─", "╌", "·"}};
    return sd_theme_has_colour() && sd_unicode() ? shapes[thin][state] : letters[thin][state];
}

void sd_put_states(struct sd_pen *pen, const int64_t state_ns[SD_STATES], double full_ns, int width)
{
    struct sd_pen bar = sd_pen_take(pen, width);
    int start = bar.x, room = sd_pen_room(&bar);
    enum sd_state largest = SD_USER;
    double sum = 0;
    bar.cursor = false;
    for (enum sd_state state = 0; state < SD_STATES && full_ns > 0; state++) {
        sum += (double)state_ns[state];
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

/* "blocked: lock 4.02 ms  user 120 µs": the longest first, each divided by `divisor`. */
static void put_main_states(struct sd_pen *pen, const struct sd_kernel_time *time, double divisor)
{
    struct sd_state_part parts[SD_STATE_PARTS];
    size_t count = sd_main_states(time, parts);
    for (const struct sd_state_part *part = parts; part < parts + count; part++) {
        struct sd_label name = sd_state_part_name(*part);
        struct sd_label length = sd_duration((double)part->ns / divisor);
        if (sd_text_width(name.text) + sd_text_width(length.text) + 3 > sd_pen_room(pen))
            return;
        sd_put_text(pen, sd_state_style(part->state), sd_state_glyph(part->state, false));
        sd_put(pen, SD_PLAIN, " %s %s", name.text, length.text);
        sd_put_repeated(pen, SD_PLAIN, " ", 2);
    }
}

void sd_append_syscalls(sd_buffer *out, const struct sd_kernel_time *time)
{
    SD_EACH (call, time->syscalls) {
        sd_append_format(out, "%s%s", call == time->syscalls.at ? "" : ", ", sd_text(call->name));
        if (call->count > 1)
            sd_append_format(out, " ×%s", sd_count(call->count).text);
        sd_append_format(out, " %s", sd_duration((double)call->ns).text);
    }
}

void sd_draw_state_bars(const struct sd_node_states *states, const struct sd_diff *diff,
                        struct sd_area *area)
{
    double longest = fmax(sd_node_states_mean(states, SD_A), sd_node_states_mean(states, SD_B));
    for (enum sd_side side = 0; side < (diff->one_sided ? SD_B : SD_SIDES); side++) {
        const struct sd_kernel_time *sum = &states->side[side];
        struct sd_pen pen = sd_next_line(area);
        sd_put(&pen, (SD_INK_A + side) | SD_BOLD, "%c ", 'A' + side);
        if (!sum->matched) {
            sd_put_text(&pen, SD_DIM, sum->calls ? "no kernel events for its threads" : "no calls");
            continue;
        }
        sd_put_states(&pen, sum->state_ns, longest * states->requests[side],
                      sd_pen_room(&pen) * 2 / 5);
        sd_put_repeated(&pen, SD_PLAIN, " ", 2);
        put_main_states(&pen, sum, states->requests[side]);
    }
}

static void sum_panel(void *context, const atomic_bool *cancel)
{
    struct sd_state_panel *panel = context;
    panel->summed = sd_node_states_sum(&panel->states, panel->tui->comparison, panel->node,
                                       panel->self_only, cancel);
    sd_syscall_lines(&panel->states, &panel->syscalls);
}

void sd_state_panel_show(struct sd_state_panel *panel, struct sd_tui *tui, uint32_t node,
                         bool self_only)
{
    if (panel->summed && panel->node == node && panel->generation == tui->generation)
        return;
    panel->tui = tui;
    panel->node = node;
    panel->self_only = self_only;
    panel->generation = tui->generation;
    panel->summed = false;
    if (sd_has_kernel(tui))
        sd_tui_later(tui, "Adding up states", sum_panel, panel);
}

void sd_state_panel_draw(const struct sd_state_panel *panel, struct sd_area area)
{
    const struct sd_kernel_line *call = sd_most_changed_syscall(&panel->syscalls);
    if (!panel->summed)
        return;
    sd_draw_state_bars(&panel->states, &panel->tui->comparison->diff, &area);
    struct sd_pen pen = sd_next_line(&area);
    if (panel->self_only)
        sd_put_right(&pen, SD_DIM, call ? " in its self time" : "states in its self time");
    if (!call)
        return;
    sd_put_text(&pen, SD_DIM, "system call that moved most: ");
    sd_put(&pen, SD_PLAIN, "%s %s", call->name,
           sd_duration_pair(call->ns[SD_A], call->ns[SD_B]).text);
}

void sd_state_panel_free(struct sd_state_panel *panel)
{
    sd_node_states_free(&panel->states);
    SD_FREE(panel->syscalls);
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
