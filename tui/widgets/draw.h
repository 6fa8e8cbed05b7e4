/* Drawing. Everything is clipped to its area, and all text is escaped, so a screen may pass on
 * whatever an input holds and needs no care for small terminals. */
#pragma once
#include "core/base/buffer.h"
#include "tui/widgets/terminal.h"

struct sd_area {
    int x, y, width, height;
};

/* Each cuts a part off `area` and returns it: as much of it as there is. */
struct sd_area sd_cut_top(struct sd_area *area, int height);
struct sd_area sd_cut_bottom(struct sd_area *area, int height);
struct sd_area sd_cut_left(struct sd_area *area, int width);
struct sd_area sd_cut_right(struct sd_area *area, int width);
bool sd_area_holds(struct sd_area area, int x, int y);

/* Writes along one line, from x up to `end`. */
struct sd_pen {
    int x, y, end;
    bool cursor; /* text comes out in reverse video; bars keep their colours */
};

/* A pen for one line of an area, with a margin of one column. Outside it, the pen has no room. */
struct sd_pen sd_pen_at(struct sd_area area, int line);
/* Cuts the top line off `area`, and returns a pen for it. */
struct sd_pen sd_next_line(struct sd_area *area);
/* Returns a pen for the next `width` columns, and moves past them. */
struct sd_pen sd_pen_take(struct sd_pen *pen, int width);
static inline int sd_pen_room(const struct sd_pen *pen)
{
    return SD_MAX(pen->end - pen->x, 0);
}

/* Text that does not fit ends in an ellipsis. */
void sd_put_text(struct sd_pen *pen, sd_style style, const char *text);
SD_PRINTF(3, 4) void sd_put(struct sd_pen *pen, sd_style style, const char *format, ...);
/* At the right end, which then moves left. */
SD_PRINTF(3, 4) void sd_put_right(struct sd_pen *pen, sd_style style, const char *format, ...);
/* In exactly `width` columns: aligned right, or left if `width` is negative. */
void sd_put_cell(struct sd_pen *pen, sd_style style, int width, const char *text);
void sd_put_repeated(struct sd_pen *pen, sd_style style, const char *glyph, int count);
void sd_pad(struct sd_pen *pen, sd_style style);

/* Each of these takes exactly `width` columns. Shares run from 0 to 1. */
void sd_put_bar(struct sd_pen *pen, sd_style style, double share, int width);
/* Values are averaged or stretched to the width, and scaled from their least or 0 to the most. */
void sd_put_sparkline(struct sd_pen *pen, sd_style style, const double *values, size_t count,
                      int width);
/* Blank for 0. `modifiers` is 0, SD_DIM for grey, or SD_REVERSE and the like. */
void sd_put_heat(struct sd_pen *pen, double share, sd_style modifiers, int width);
/* "least ░▒▓█ most", at the right end, if there is room. */
void sd_put_heat_legend(struct sd_pen *pen, const char *least, const char *most);
/* One upright bar, in column `x` of the area, in front of a faint one as tall as `behind`. Any
 * share above 0 shows. */
void sd_draw_column(struct sd_area area, int x, sd_style style, double share, double behind);

/* Cuts the top line off `area` for a rule with a title, which may be empty. Returns a pen for the
 * rest of the rule. */
struct sd_pen sd_draw_rule(struct sd_area *area, bool focused, const char *title);
/* Draws wrapped text at the top of `area`, and cuts off the lines it took. */
void sd_draw_paragraph(struct sd_area *area, sd_style style, const char *text);
/* How many lines that takes, where `room` columns are left for the text. */
int sd_paragraph_lines(const char *text, int room);
/* A message in place of a screen's content. */
void sd_draw_notice(struct sd_area area, const char *text);
