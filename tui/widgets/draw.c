#include "tui/widgets/draw.h"
#include "core/base/text.h"
#include <math.h>
#include <string.h>

enum { EIGHTHS = 8, NOTICE_WIDTH = 72 };

struct sd_area sd_cut_top(struct sd_area *area, int height)
{
    struct sd_area part = *area;
    part.height = SD_CLAMP(height, 0, area->height);
    area->y += part.height;
    area->height -= part.height;
    return part;
}

struct sd_area sd_cut_bottom(struct sd_area *area, int height)
{
    struct sd_area rest = sd_cut_top(area, area->height - height), part = *area;
    *area = rest;
    return part;
}

struct sd_area sd_cut_left(struct sd_area *area, int width)
{
    struct sd_area part = *area;
    part.width = SD_CLAMP(width, 0, area->width);
    area->x += part.width;
    area->width -= part.width;
    return part;
}

struct sd_area sd_cut_right(struct sd_area *area, int width)
{
    struct sd_area rest = sd_cut_left(area, area->width - width), part = *area;
    *area = rest;
    return part;
}

bool sd_area_holds(struct sd_area area, int x, int y)
{
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

struct sd_pen sd_pen_at(struct sd_area area, int line)
{
    bool inside = line >= 0 && line < area.height;
    return (struct sd_pen){area.x + 1, area.y + line, inside ? area.x + area.width - 1 : 0, false};
}

struct sd_pen sd_next_line(struct sd_area *area)
{
    return sd_pen_at(sd_cut_top(area, 1), 0);
}

struct sd_pen sd_pen_take(struct sd_pen *pen, int width)
{
    struct sd_pen part = *pen;
    part.end = pen->x + SD_CLAMP(width, 0, sd_pen_room(pen));
    pen->x = part.end;
    return part;
}

void sd_put_text(struct sd_pen *pen, sd_style style, const char *text)
{
    if (!sd_pen_room(pen) || !*text)
        return;
    SD_SCOPED sd_buffer safe = {0};
    int used = sd_append_fitted(&safe, text, sd_pen_room(pen));
    if (pen->cursor)
        style = SD_REVERSE | (sd_look_of(style).bold ? SD_BOLD : 0);
    sd_terminal_write(pen->x, pen->y, style, sd_buffer_text(&safe), safe.count);
    pen->x += used;
}

void sd_put(struct sd_pen *pen, sd_style style, const char *format, ...)
{
    SD_SCOPED char *text = SD_FORMATTED(format);
    sd_put_text(pen, style, text);
}

void sd_put_right(struct sd_pen *pen, sd_style style, const char *format, ...)
{
    SD_SCOPED sd_buffer text = {0};
    SD_APPEND_FORMATTED(&text, format);
    struct sd_pen part = *pen;
    int width = sd_text_width(sd_buffer_text(&text));
    pen->end -= SD_MIN(width, sd_pen_room(pen));
    part.x = pen->end;
    sd_put_text(&part, style, text.at);
}

void sd_put_cell(struct sd_pen *pen, sd_style style, int width, const char *text)
{
    struct sd_pen cell = sd_pen_take(pen, abs(width));
    if (width > 0)
        sd_put_repeated(&cell, style, " ", sd_pen_room(&cell) - sd_text_width(text));
    sd_put_text(&cell, style, text);
    sd_pad(&cell, style);
}

void sd_put_repeated(struct sd_pen *pen, sd_style style, const char *glyph, int count)
{
    SD_SCOPED sd_buffer text = {0};
    for (int i = SD_MIN(count, sd_pen_room(pen)); i > 0; i--)
        sd_append_text(&text, glyph);
    sd_put_text(pen, style, sd_buffer_text(&text));
}

void sd_pad(struct sd_pen *pen, sd_style style)
{
    sd_put_repeated(pen, style, " ", sd_pen_room(pen));
}

/* How many of `steps` a share fills: at least one, unless it is nothing. */
static int steps_of(double share, int steps)
{
    return share > 0 && steps > 0 ? SD_MAX((int)lround(fmin(share, 1) * steps), 1) : 0;
}

static struct sd_pen take_for_picture(struct sd_pen *pen, int width)
{
    struct sd_pen part = sd_pen_take(pen, width);
    part.cursor = false;
    return part;
}

void sd_put_bar(struct sd_pen *pen, sd_style style, double share, int width)
{
    struct sd_pen bar = take_for_picture(pen, width);
    int halves = steps_of(share, sd_pen_room(&bar) * 2);
    /* Not the full block, so that the bars of adjacent lines stay apart. */
    sd_put_repeated(&bar, style, sd_glyph("▇", "#"), halves > 1 ? (halves + 1) / 2 : 0);
    if (halves == 1)
        sd_put_text(&bar, style, sd_glyph("▏", "|"));
    sd_pad(&bar, SD_PLAIN);
}

static const char *upright_glyph(int eighths)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const marks[] = {" ", "_", ".", ".", ":", ":", "|", "|", "#"};
    eighths = SD_CLAMP(eighths, 0, EIGHTHS);
    return sd_glyph(blocks[eighths], marks[eighths]);
}

static double mean_of_slice(const double *values, size_t count, int slice, int slices)
{
    size_t first = count * (size_t)slice / (size_t)slices, known = 0;
    size_t end = SD_MAX(count * (size_t)(slice + 1) / (size_t)slices, first + 1);
    double sum = 0;
    for (size_t i = first; i < end; i++) {
        if (isfinite(values[i])) {
            sum += values[i];
            known++;
        }
    }
    return known ? sum / (double)known : NAN;
}

void sd_put_sparkline(struct sd_pen *pen, sd_style style, const double *values, size_t count,
                      int width)
{
    struct sd_pen line = take_for_picture(pen, width);
    int slices = count ? sd_pen_room(&line) : 0;
    double *means = SD_NEW(double, (size_t)slices), low = 0, high = 0;
    for (int i = 0; i < slices; i++) {
        means[i] = mean_of_slice(values, count, i, slices);
        low = fmin(low, means[i]);
        high = fmax(high, means[i]);
    }
    for (int i = 0; i < slices; i++) {
        int eighths = steps_of((means[i] - low) / (high - low), EIGHTHS);
        sd_put_text(&line, style, upright_glyph(isnan(means[i]) ? 0 : SD_MAX(eighths, 1)));
    }
    sd_pad(&line, SD_PLAIN);
    free(means);
}

/* Density carries the level, so that it reads on any background. Among 256 colours the lightest
 * shade is too weak for a hue, and is left to what is dimmed. */
static const char *heat_glyph(int level, bool dim)
{
    static const char *const plain[SD_HEAT_LEVELS] = {"░", "▒", "▒", "▓", "▓", "█"};
    static const char *const rich[][SD_HEAT_LEVELS] = {{"▒", "▒", "▓", "▓", "█", "█"},
                                                       {"░", "░", "░", "▒", "▒", "▒"}};
    static const char *const marks[SD_HEAT_LEVELS] = {".", ":", "+", "*", "#", "@"};
    return sd_glyph(sd_theme_has_greys() ? rich[dim][level] : plain[SD_MAX(level, (int)dim)],
                    marks[level]);
}

void sd_put_heat(struct sd_pen *pen, double share, sd_style modifiers, int width)
{
    struct sd_pen cell = take_for_picture(pen, width);
    int level = steps_of(share, SD_HEAT_LEVELS) - 1;
    bool dim = modifiers == SD_DIM;
    if (level < 0)
        sd_pad(&cell, modifiers);
    else
        sd_put_repeated(&cell, dim ? SD_DIM : (sd_style)(SD_INK_HEAT + level) | modifiers,
                        heat_glyph(level, dim), width);
}

void sd_put_heat_legend(struct sd_pen *pen, const char *least, const char *most)
{
    if (sd_text_width(least) + SD_HEAT_LEVELS + sd_text_width(most) + 4 > sd_pen_room(pen))
        return;
    sd_put_right(pen, SD_DIM, " %s ", most);
    for (int level = SD_HEAT_LEVELS; level > 0; level--) {
        struct sd_pen cell = *pen;
        cell.x = --pen->end;
        sd_put_heat(&cell, (double)level / SD_HEAT_LEVELS, 0, 1);
    }
    sd_put_right(pen, SD_DIM, " %s ", least);
}

void sd_draw_column(struct sd_area area, int x, sd_style style, double share, double behind)
{
    int front = steps_of(share, area.height * EIGHTHS);
    int back = steps_of(behind, area.height * EIGHTHS);
    for (int line = 0; line < area.height && x < area.width; line++) {
        struct sd_pen pen = {area.x + x, area.y + area.height - 1 - line, area.x + x + 1, false};
        int floor = line * EIGHTHS;
        if (front > floor)
            sd_put_text(&pen,
                        back >= floor + EIGHTHS && front < floor + EIGHTHS ? style | SD_ON_DIM
                                                                           : style,
                        upright_glyph(front - floor));
        else if (back > floor && sd_theme_has_greys() && sd_unicode())
            sd_put_text(&pen, SD_DIM, upright_glyph(back - floor));
        else if (back > floor)
            sd_put_text(&pen, SD_PLAIN, sd_glyph("░", "'"));
    }
}

struct sd_pen sd_draw_rule(struct sd_area *area, bool focused, const char *title)
{
    struct sd_pen pen = sd_next_line(area), rule = pen;
    if (sd_pen_room(&pen)) {
        rule.x--;
        rule.end++;
        sd_put_repeated(&rule, SD_DIM, sd_glyph("─", "-"), area->width);
    }
    if (*title)
        sd_put(&pen, focused ? SD_ACCENT | SD_REVERSE : SD_HEADING, " %s ", title);
    return pen;
}

void sd_draw_paragraph(struct sd_area *area, sd_style style, const char *text)
{
    while (*text && area->height > 0) {
        struct sd_pen pen = sd_next_line(area);
        const char *line = text;
        int length = (int)sd_wrap(line, sd_pen_room(&pen), &text);
        sd_put(&pen, style, "%.*s", length, line);
    }
}

int sd_paragraph_lines(const char *text, int room)
{
    int lines = 0;
    for (; *text; lines++)
        sd_wrap(text, room, &text);
    return lines;
}

void sd_draw_notice(struct sd_area area, const char *text)
{
    sd_cut_top(&area, area.height / 4);
    sd_cut_left(&area, (area.width - NOTICE_WIDTH) / 2);
    area.width = SD_MIN(area.width, NOTICE_WIDTH);
    sd_draw_paragraph(&area, SD_PLAIN, text);
}
