/* Thread states and system calls, as bars and in words. */
#pragma once
#include "report/layout/node_states.h"
#include "tui/widgets/view.h"

/* A colour each, solid when running and shaded when waiting; letters without
 * colour. Off the critical path they are thin, or in lower case. */
sd_style sd_state_style(enum sd_state state);
const char *sd_state_glyph(enum sd_state state, bool thin);
/* A stacked bar in exactly `width` columns, of which `full_ns` would fill all. */
void sd_put_states(struct sd_pen *pen, const int64_t state_ns[SD_STATES], double full_ns,
                   int width);
/* "█ user  ▒ blocked" for the states whose bit is set, as far as they fit. */
void sd_put_state_legend(struct sd_pen *pen, unsigned states);
/* "futex 4.02 ms, read ×3 20 µs", for system calls that are sorted. */
void sd_append_syscalls(sd_buffer *out, const struct sd_kernel_time *time);

/* A node's states, which are added up behind the screen. All zeros is empty. */
struct sd_state_panel {
    struct sd_tui *tui;
    uint32_t node;
    bool self_only, summed;
    uint64_t generation;
    struct sd_node_states states;
    sd_kernel_lines syscalls;
};
#define SD_STATE_PANEL_LINES 3
void sd_state_panel_show(struct sd_state_panel *panel, struct sd_tui *tui, uint32_t node,
                         bool self_only);
/* The two bars, and the system call whose time moved most. */
void sd_state_panel_draw(const struct sd_state_panel *panel, struct sd_area area);
void sd_state_panel_free(struct sd_state_panel *panel);
/* Two lines: A's bar above B's, on one scale, each with its longest states in words. */
void sd_draw_state_bars(const struct sd_node_states *states, const struct sd_diff *diff,
                        struct sd_area *area);

extern const struct sd_term sd_state_terms[];
