#include "report/write/svg.h"
#include "report/layout/icicle.h"
#include "report/write/markup.h"

enum { WIDTH = 1200, MARGIN = 10, TOP = 56, ROW = 20, DEEPEST_LEVEL = 500 };
#define CHARACTER_WIDTH 7.3 /* of 12-pixel monospace */

static void write_box(FILE *out, const struct sd_diff *diff, const struct sd_box *box,
                      enum sd_palette palette)
{
    const struct sd_diff_node *node = &diff->nodes.at[box->node];
    struct sd_swatch swatch = sd_change_swatch(node->status, node->change, palette);
    int x = MARGIN + box->x, y = TOP + ROW * (int)box->level;
    int columns = (int)((box->width - 6) / CHARACTER_WIDTH);
    fputs("<g><title>", out);
    sd_write_node_summary(out, diff, node);
    fprintf(out, "</title><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>", x,
            y, box->width - (box->width > 2), ROW - 1, sd_xterm_rgb(swatch.fill));
    if (columns > 1) {
        SD_SCOPED sd_buffer label = {0};
        sd_append_box_label(&label, node, sd_box_note(diff, box).text, columns);
        fprintf(out, "<text x=\"%d\" y=\"%d\" fill=\"#%06x\">", x + 3, y + 14,
                sd_xterm_rgb(swatch.ink));
        sd_write_element(out, "", sd_buffer_text(&label), "</text>");
    }
    fputs("</g>\n", out);
}

void sd_write_svg(FILE *out, const struct sd_diff *diff, const char *title, enum sd_palette palette)
{
    SD_SCOPED sd_boxes boxes = {0};
    sd_icicle_lay_out(diff, (struct sd_icicle_frame){WIDTH, SD_NONE, SD_SHOW_BOTH}, &boxes);
    uint32_t levels = boxes.count ? SD_LAST(boxes).level + 1 : 0;
    int width = WIDTH + 2 * MARGIN,
        height = TOP + ROW * (int)SD_MIN(levels, DEEPEST_LEVEL) + MARGIN;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"12\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text x=\"%d\" y=\"24\" font-size=\"16\">",
            width, height, width, height, MARGIN);
    sd_write_element(out, "", title, "</text>\n");
    fprintf(out, "<text x=\"%d\" y=\"44\" fill=\"#555\">%s", MARGIN, sd_icicle_key(diff, palette));
    if (levels > DEEPEST_LEVEL)
        fprintf(out, " The first %d of %u levels.", DEEPEST_LEVEL, levels);
    fputs("</text>\n", out);
    SD_EACH (box, boxes)
        if (box->level < DEEPEST_LEVEL)
            write_box(out, diff, box, palette);
    fputs("</svg>\n", out);
}
