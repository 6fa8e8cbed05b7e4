#include "report/page/html.h"
#include "core/cause/lines.h"
#include "report/layout/histogram.h"
#include "report/layout/icicle.h"
#include "report/layout/node_states.h"
#include "report/page/hand_off.h"
#include "report/page/html_assets.h"
#include "report/write/markup.h"
#include <math.h>
#include <string.h>

/* The icicle is laid out this finely, so that zooming has something to show. */
enum { ICICLE_UNITS = 20000, ROW = 24, DEEPEST_LEVEL = 500 };
enum { BARS = 60, BAR_WIDTH = 9, BAR_HEIGHT = 56, LEFT = 18 };

static void write_causes(FILE *out, const struct sd_html_page *page)
{
    static const char *const classes[] = {
        [SD_WHY_HEADLINE] = "headline", [SD_WHY_CAUSE] = "cause",   [SD_WHY_EVIDENCE] = "evidence",
        [SD_WHY_EXAMPLES] = "evidence", [SD_WHY_HEADING] = "cause", [SD_WHY_FINDING] = "evidence",
        [SD_WHY_ADVICE] = "note",       [SD_WHY_CONTEXT] = "note",
    };
    SD_SCOPED sd_why_lines lines = {0};
    sd_why_to_lines(page->why, page->comparison, &lines);
    fputs("<section id=\"causes\">\n", out);
    SD_EACH (line, lines) {
        bool link = line->role == SD_WHY_CAUSE;
        fprintf(out, "<p class=\"%s\">", classes[line->role]);
        if (line->role == SD_WHY_EXAMPLES) {
            sd_hand_off_examples((struct sd_hand_off){out, SD_HTML, page->comparison}, line->cause);
            fputs("</p>\n", out);
            continue;
        }
        if (link)
            fprintf(out, "<a href=\"#icicle\" data-node=\"%u\">",
                    sd_diff_find(page->diff, line->cause->tree_node));
        sd_write_element(out, "", line->text, link ? "</a></p>\n" : "</p>\n");
    }
    fputs("</section>\n", out);
}

static void write_bars(FILE *out, const struct sd_histogram *histogram, int side)
{
    int base = (side + 1) * (BAR_HEIGHT + 6);
    double tallest = 1;
    SD_EACH (count, histogram->selected[side])
        tallest = fmax(tallest, *count);
    fprintf(out, "<text y=\"%d\">%c</text><path d=\"M%d %dh%d\" stroke=\"#888\"/>", base - 4,
            'A' + side, LEFT, base, BARS * BAR_WIDTH);
    for (int step = 0; step < (int)histogram->selected[side].count; step++) {
        double count = histogram->selected[side].at[step];
        double height = fmax(BAR_HEIGHT * count / tallest, 1.5);
        struct sd_range range = sd_scale_range(&histogram->scale, step, step);
        if (count > 0)
            fprintf(out,
                    "<rect class=\"%c\" x=\"%d\" y=\"%.1f\" width=\"%d\" height=\"%.1f\">"
                    "<title>%.0f near %s</title></rect>",
                    'a' + side, LEFT + step * BAR_WIDTH, base - height, BAR_WIDTH - 1, height,
                    count, sd_duration((double)range.low).text);
    }
}

static void write_histogram(FILE *out, const struct sd_comparison *c, enum sd_metric metric)
{
    SD_SCOPED_BY(sd_histogram_free) struct sd_histogram histogram = {0};
    SD_SCOPED sd_ticks ticks = {0};
    int axis = 2 * (BAR_HEIGHT + 6) + 14;
    sd_histogram_count(&histogram, c, metric, (sd_bins[SD_SIDES]){0}, BARS, true);
    fprintf(out, "<figure><figcaption>%s</figcaption><svg role=\"img\" viewBox=\"0 0 %d %d\">",
            metric == SD_DURATION ? "Duration" : "Self time", LEFT + BARS * BAR_WIDTH + 30,
            axis + 6);
    for (int side = 0; side < SD_SIDES; side++)
        write_bars(out, &histogram, side);
    sd_scale_ticks(&histogram.scale, 7, &ticks);
    SD_EACH (tick, ticks)
        fprintf(out, "<text x=\"%d\" y=\"%d\">%s</text>",
                LEFT + sd_scale_step(&histogram.scale, *tick) * BAR_WIDTH, axis,
                sd_tick_text(*tick).text);
    fputs("</svg></figure>\n", out);
}

static void write_kernel_lines(FILE *out, const char *heading, const sd_kernel_lines *lines)
{
    if (!lines->count)
        return;
    fprintf(out, "<table><tr><th>%s<th>A<th>B", heading);
    SD_EACH (line, *lines) {
        fprintf(out, "<tr class=\"%s %s\">", line->nested ? "nested" : "",
                line->stands_out ? "moved" : "");
        sd_write_element(out, "<td>", line->name, "");
        for (int side = 0; side < SD_SIDES; side++)
            sd_write_element(out, "<td>",
                             isnan(line->ns[side]) ? "-" : sd_duration(line->ns[side]).text, "");
    }
    fputs("</table>", out);
}

static void write_states(FILE *out, const struct sd_diff_node *node,
                         const struct sd_nodes_kernel kernel[SD_SIDES])
{
    struct sd_node_states states = {0};
    SD_SCOPED sd_kernel_lines lines = {0};
    for (int side = 0; side < SD_SIDES; side++) {
        states.side[side] =
            kernel[side].self ? kernel[side].self[node->tree_node] : states.side[side];
        states.requests[side] = (double)SD_MAX(node->side[side].requests, 1);
    }
    if (!states.side[SD_A].matched && !states.side[SD_B].matched)
        return;
    sd_state_lines(&states, &lines);
    write_kernel_lines(out, "states in self time", &lines);
    sd_syscall_lines(&states, &lines);
    write_kernel_lines(out, "system calls", &lines);
}

static void write_detail(FILE *out, const struct sd_diff *diff, uint32_t row,
                         const struct sd_nodes_kernel kernel[SD_SIDES])
{
    static const char *const names[][SD_METRICS] = {{"total", "self"},
                                                    {"duration", "self time", "critical time"}};
    const struct sd_diff_node *node = &diff->nodes.at[row];
    int sides = diff->one_sided ? 1 : SD_SIDES;
    fprintf(out, "<template id=\"detail-%u\"><p class=\"cause\">", row);
    sd_write_node_summary(out, diff, node);
    fprintf(out, "</p><div class=\"row\"><table><tr><th>%s<th>A%s",
            diff->of_spans ? "per request" : "", sides > 1 ? "<th>B" : "");
    for (int metric = 0; metric < SD_METRICS && names[diff->of_spans][metric]; metric++) {
        fprintf(out, "<tr><td>%s", names[diff->of_spans][metric]);
        for (int side = 0; side < sides; side++)
            sd_write_element(out, "<td>", sd_amount(node->side[side].mean[metric], diff->unit).text,
                             "");
    }
    fputs(diff->of_spans ? "<tr><td>calls" : "", out);
    for (const struct sd_node_side *side = node->side; diff->of_spans && side < node->side + sides;
         side++)
        fprintf(out, "<td>%s",
                sd_number((double)side->calls / (double)SD_MAX(side->requests, 1)).text);
    fputs("</table>", out);
    if (node->tree_node != SD_NONE)
        write_states(out, node, kernel);
    fputs("</div></template>\n", out);
}

static void write_box(FILE *out, const struct sd_html_page *page, const struct sd_box *box,
                      bool chosen)
{
    const struct sd_diff_node *node = &page->diff->nodes.at[box->node];
    struct sd_swatch swatch = sd_change_swatch(node->status, node->change, page->palette);
    fprintf(out,
            "<button%s data-node=\"%u\" data-x=\"%d\" data-width=\"%d\" style=\"top:%upx;left:%g%%;"
            "width:%g%%;background:#%06x;color:#%06x\" title=\"",
            chosen ? " class=\"chosen\"" : "", box->node, box->x, box->width, box->level * ROW,
            100.0 * box->x / ICICLE_UNITS, 100.0 * box->width / ICICLE_UNITS,
            sd_xterm_rgb(swatch.fill), sd_xterm_rgb(swatch.ink));
    sd_write_node_summary(out, page->diff, node);
    sd_write_element(out, "\">", sd_text(node->name), " ");
    sd_write_element(out, "<b>", sd_box_note(page->diff, box).text, "</b></button>\n");
}

static void write_icicle(FILE *out, const struct sd_html_page *page)
{
    const struct sd_comparison *c = page->comparison;
    SD_SCOPED sd_boxes boxes = {0};
    sd_icicle_lay_out(page->diff, (struct sd_icicle_frame){ICICLE_UNITS, SD_NONE, SD_SHOW_BOTH},
                      &boxes);
    uint32_t levels = boxes.count ? SD_LAST(boxes).level + 1 : 0,
             chosen = sd_diff_biggest_change(page->diff);
    while (boxes.count && SD_LAST(boxes).level >= DEEPEST_LEVEL)
        boxes.count--;
    fprintf(out, "<h2>Call tree</h2><p class=\"note\">%s Click a box to zoom and see its figures.",
            sd_icicle_key(page->diff, page->palette));
    if (levels > DEEPEST_LEVEL)
        fprintf(out, " These are the first %d of %u levels.", DEEPEST_LEVEL, levels);
    fprintf(out,
            " <button id=\"unzoom\">Show all</button></p>\n"
            "<div id=\"icicle\" data-width=\"%d\" style=\"height:%upx\">\n",
            ICICLE_UNITS, SD_MIN(levels, DEEPEST_LEVEL) * ROW);
    SD_EACH (box, boxes)
        write_box(out, page, box, box->node == chosen);
    fputs("</div>\n<div id=\"detail\" aria-live=\"polite\"></div>\n", out);
    struct sd_nodes_kernel kernel[SD_SIDES] = {0};
    for (enum sd_side side = 0; c && side < SD_SIDES; side++)
        kernel[side] = sd_all_nodes_kernel(c, side);
    SD_EACH (box, boxes)
        write_detail(out, page->diff, box->node, kernel);
    for (int side = 0; c && side < SD_SIDES; side++)
        sd_all_nodes_kernel_free(c, &kernel[side]);
}

void sd_write_html(FILE *out, const struct sd_html_page *page)
{
    const struct sd_comparison *c = page->comparison;
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
          out);
    sd_write_element(out, "<title>spandiff: ", page->title, "</title>\n");
    fprintf(out, "<style>\n%s</style>\n", sd_html_style);
    sd_write_element(out, "<h1>", page->title, "</h1>\n");
    if (page->why)
        write_causes(out, page);
    struct sd_hand_off hand_off = {out, SD_HTML, c};
    if (c) {
        sd_hand_off_groups(hand_off);
        fputs("<div class=\"row\">\n", out);
        write_histogram(out, c, SD_DURATION);
        write_histogram(out, c, SD_SELF);
        fputs("</div>\n", out);
    }
    write_icicle(out, page);
    if (page->why)
        sd_hand_off_causes(hand_off, page->why);
    for (size_t i = 0; c && i < c->warnings.count; i++)
        sd_write_element(out, "<p class=\"note\">Warning: ", c->warnings.at[i], "</p>\n");
    fprintf(out, "<script>\n%s</script>\n</html>\n", sd_html_script);
}
