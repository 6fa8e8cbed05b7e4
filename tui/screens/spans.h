/* What the screens about spans have in common. */
#pragma once
#include "core/compare/scale.h"
#include "core/kernel/kernel.h"
#include "tui/widgets/panes.h"

bool sd_holds_spans(const struct sd_incident *incident);
bool sd_has_kernel(const struct sd_tui *tui);
/* The diff's row for tui->node; failing that the first cause's, the biggest change, the first row,
 * or SD_NONE. With --no-why it gives no answer away. */
uint32_t sd_current_row(const struct sd_tui *tui);
/* The same, as tui->node and with some of its calls at hand. */
uint32_t sd_settle_row(struct sd_tui *tui);
/* Follows a cursor. The chosen span is forgotten if it is a call of another node. */
void sd_choose_node(struct sd_tui *tui, uint32_t node);
void sd_choose_span(struct sd_tui *tui, enum sd_side side, uint32_t span);
/* If tui->node is a cause and B is in view, a call that shows it; else SD_NONE. The middle call of
 * a fault that hits few requests would be a healthy one. */
uint32_t sd_example_of_node(const struct sd_tui *tui);
/* Makes tui->span a typical call of tui->node, unless one is chosen. False if there is none. */
bool sd_settle_span(struct sd_tui *tui);
/* For c and C: the significant change after `row` in press.argument's direction. With none, it says
 * so and returns SD_NONE. */
uint32_t sd_step_change(struct sd_press press, const struct sd_diff *diff, uint32_t row);
#define SD_CHANGE_KEYS(step)                                                                    \
    {"next-change", "c",          "change", "Go to the next significant change, largest first", \
     .run = step,   .argument = 1},                                                             \
    {                                                                                           \
        "previous-change", "C", NULL, "Go to the change before", .run = step, .argument = -1    \
    }
/* Chooses the same span in the next request, or the one before. With none, it says so. */
bool sd_step_request(struct sd_press press);
/* Appends the trace id of the chosen span, if there is one. */
void sd_identify_request(const struct sd_tui *tui, sd_buffer *out);
/* Durations along a line, at least `gap` columns apart. */
void sd_put_axis(struct sd_pen line, const struct sd_scale *scale, int gap);
/* Says that no request is selected, and what to do about it. */
void sd_draw_no_requests(const struct sd_tui *tui, struct sd_area area);

static inline const char *sd_side_letter(enum sd_side side)
{
    return side == SD_A ? "A" : "B";
}

/* Where a span ran: by the kernel's account if there is one, else by its own. 0 for unknown. */
struct sd_thread sd_thread_of_span(const struct sd_incident *incident, uint32_t span);

/* Cells that several tables have. */
void sd_field_trace(struct sd_field *field, const struct sd_spans *spans, uint32_t row, int digits);
void sd_field_clock(struct sd_field *field, int64_t time_ns, int64_t origin_ns, int digits);
void sd_field_change(struct sd_field *field, const struct sd_diff_node *node);
/* "error, unfinished": what is odd about a span or a request. */
void sd_append_flags(sd_buffer *out, uint16_t flags);
void sd_field_flags(struct sd_field *field, uint16_t flags);
void sd_field_name(struct sd_field *field, sd_str service, sd_str name);
