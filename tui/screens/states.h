/* Thread states and system calls, as bars and in words. */
#pragma once
#include "core/view/node_states.h"
#include "tui/view.h"

/* A colour each, solid when running and shaded when waiting; letters without
 * colour. Off the critical path they are thin, or in lower case. */
sd_style sd_state_style(enum sd_state state);
const char *sd_state_glyph(enum sd_state state, bool thin);
/* A stacked bar in exactly `width` columns, of which `full_ns` would fill all. */
void sd_put_states(struct sd_pen *pen, const int64_t state_ns[SD_STATES], double full_ns,
                   int width);
/* "█ user  ▒ blocked" for the states whose bit is set, as far as they fit. */
void sd_put_state_legend(struct sd_pen *pen, unsigned states);
/* "blocked: lock 4.02 ms  user 120 µs": the longest first, each divided by `divisor`. */
void sd_put_main_states(struct sd_pen *pen, const struct sd_kernel_time *time, double divisor);
/* "futex 4.02 ms, read ×3 20 µs", for system calls that are sorted. */
void sd_append_syscalls(sd_buffer *out, const struct sd_kernel_time *time);
/* Two lines: A's bar above B's, on one scale, each with its longest states in words. */
void sd_draw_state_bars(const struct sd_node_states *states, struct sd_area *area);
extern const struct sd_term sd_state_terms[];
