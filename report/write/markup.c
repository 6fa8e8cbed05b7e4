#include "report/write/markup.h"
#include "core/base/text.h"
#include <string.h>

void sd_write_element(FILE *out, const char *opening, const char *text, const char *closing)
{
    SD_SCOPED sd_buffer safe = {0};
    sd_append_safe(&safe, text, strlen(text));
    fputs(opening, out);
    for (const char *c = sd_buffer_text(&safe); *c; c++) {
        bool not_a_character = !strncmp(c, "\xef\xbf\xbe", 3) || !strncmp(c, "\xef\xbf\xbf", 3);
        if (not_a_character) { /* XML forbids these two */
            fputs("\xef\xbf\xbd", out);
            c += 2;
        } else if (strchr("&<>\"'", *c)) {
            fprintf(out, "&#%d;", *c);
        } else {
            fputc(*c, out);
        }
    }
    fputs(closing, out);
}

static struct sd_label amount_of(const struct sd_diff *diff, const struct sd_node_side *side)
{
    return side->present ? sd_amount(side->mean[diff->metric], diff->unit) : sd_label_of("none");
}

void sd_write_node_summary(FILE *out, const struct sd_diff *diff, const struct sd_diff_node *node)
{
    SD_SCOPED sd_buffer text = {0};
    sd_append_format(&text, "%s%s%s: %s", sd_text(node->service), node->service ? " " : "",
                     sd_text(node->name), amount_of(diff, &node->side[SD_A]).text);
    if (!diff->one_sided)
        sd_append_format(&text, " → %s, %s", amount_of(diff, &node->side[SD_B]).text,
                         sd_node_verdict(diff, node).text);
    sd_write_element(out, "", sd_buffer_text(&text), "");
}
