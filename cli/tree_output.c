#include "cli/tree_output.h"
#include "cli/inputs.h"
#include "core/base/text.h"
#include "report/layout/icicle.h"
#include "report/layout/palette.h"
#include "report/page/html.h"
#include "report/write/folded.h"
#include "report/write/svg.h"

enum { DEEPEST_LEVEL = 24 };

static void append_box(sd_buffer *line, const struct sd_diff *diff, const struct sd_box *box)
{
    const struct sd_diff_node *node = &diff->nodes.at[box->node];
    struct sd_label note = sd_box_note(diff, box);
    sd_append_text(line, sd_unicode() ? "▏" : "|");
    int used =
        1 + (box->width > 1 ? sd_append_box_label(line, node, note.text, box->width - 1) : 0);
    sd_append_format(line, "%*s", SD_MAX(box->width - used, 0), "");
}

void sd_print_icicle(const struct sd_arguments *arguments, const struct sd_diff *diff)
{
    bool colour = sd_output_has_colour(arguments);
    SD_SCOPED sd_boxes boxes = {0};
    SD_SCOPED sd_buffer line = {0};
    sd_icicle_lay_out(diff, (struct sd_icicle_frame){sd_output_columns(), SD_NONE, SD_SHOW_BOTH},
                      &boxes);
    size_t next = 0;
    for (uint32_t level = 0; next < boxes.count && level < DEEPEST_LEVEL; level++) {
        line.count = 0;
        for (int x = 0; next < boxes.count && boxes.at[next].level == level; next++) {
            const struct sd_box *box = &boxes.at[next];
            const struct sd_diff_node *node = &diff->nodes.at[box->node];
            struct sd_swatch swatch =
                sd_change_swatch(node->status, node->change, arguments->options.theme);
            sd_append_format(&line, "%*s", SD_MAX(box->x - x, 0), "");
            if (colour)
                sd_append_format(&line, "\x1b[38;5;%d;48;5;%dm", swatch.ink, swatch.fill);
            append_box(&line, diff, box);
            sd_append_text(&line, colour ? "\x1b[m" : "");
            x = box->x + box->width;
        }
        while (line.count && SD_LAST(line) == ' ')
            line.count--;
        puts(sd_buffer_text(&line));
    }
    if (next < boxes.count)
        sd_print(stdout, "… and %s deeper levels\n",
                 sd_count(SD_LAST(boxes).level + 1 - DEEPEST_LEVEL).text);
}

void sd_print_tree(const struct sd_arguments *arguments, const struct sd_diff *diff,
                   const char *title)
{
    if (arguments->format == SD_FOLDED)
        sd_write_folded(stdout, diff);
    else if (arguments->format == SD_SVG)
        sd_write_svg(stdout, diff, title, arguments->options.theme);
    else if (arguments->format == SD_HTML)
        sd_write_html(stdout,
                      &(struct sd_html_page){title, diff, arguments->options.theme, NULL, NULL});
    else
        sd_print_icicle(arguments, diff);
}

bool sd_print_comparison_tree(const struct sd_arguments *arguments, const struct sd_comparison *c,
                              const struct sd_diff *diff, struct sd_error *err)
{
    SD_SCOPED char *title = sd_format("%s against %s", c->label[SD_B], c->label[SD_A]);
    SD_SCOPED_BY(sd_why_free) struct sd_why why = {0};
    bool explained = !sd_has_flag(arguments, "no-why"), ok = true;
    if (arguments->format != SD_HTML)
        sd_print_tree(arguments, diff, title);
    else if ((ok = !explained || sd_explain(c, &arguments->options.why, &why, err)))
        sd_write_html(stdout, &(struct sd_html_page){title, diff, arguments->options.theme, c,
                                                     explained ? &why : NULL});
    return ok;
}
