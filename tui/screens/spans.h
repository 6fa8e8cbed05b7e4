/* What the screens about spans have in common. */
#pragma once
#include "core/kernel/kernel.h"
#include "tui/table.h"

bool sd_has_spans(const struct sd_tui *tui);
/* The diff's row for tui->node; failing that the biggest change, or the first row, or SD_NONE. */
uint32_t sd_current_row(const struct sd_tui *tui);
/* Follows a cursor. The chosen span is forgotten if it is a call of another node. */
void sd_choose_node(struct sd_tui *tui, uint32_t node);
void sd_choose_span(struct sd_tui *tui, enum sd_side side, uint32_t span);
/* Makes tui->span a typical call of tui->node, unless one is chosen. False if there is none. */
bool sd_settle_span(struct sd_tui *tui);
/* A key that goes to one of these screens: .run = sd_go_to, .argument = SD_TO_SPAN. */
enum sd_destination { SD_TO_SELECT, SD_TO_ICICLE, SD_TO_SPAN, SD_TO_REQUEST, SD_TO_EVENTS };
void sd_go_to(struct sd_press press);
bool sd_can_go_to(struct sd_press press);
/* Says that no request is selected, and what to do about it. */
void sd_draw_no_requests(const struct sd_tui *tui, struct sd_area area);

static inline const char *sd_side_letter(enum sd_side side)
{
    return side == SD_A ? "A" : "B";
}

/* Cells that several tables have. */
void sd_field_trace(struct sd_field *field, const struct sd_spans *spans, uint32_t row, int digits);
void sd_field_clock(struct sd_field *field, int64_t time_ns, int64_t origin_ns, int digits);
void sd_field_change(struct sd_field *field, const struct sd_diff_node *node);

/* Thread states: a colour each, solid when running and shaded when waiting; letters without
 * colour. Off the critical path they are thin, or in lower case. */
sd_style sd_state_style(enum sd_state state);
const char *sd_state_glyph(enum sd_state state, bool thin);
/* A stacked bar in exactly `width` columns, of which `full_ns` would fill all. */
void sd_put_states(struct sd_pen *pen, const double state_ns[SD_STATES], double full_ns, int width);
/* "█ user  ▒ blocked" for the states whose bit is set, as far as they fit. */
void sd_put_state_legend(struct sd_pen *pen, unsigned states);
extern const struct sd_term sd_state_terms[];
