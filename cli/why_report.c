#include "cli/why_report.h"
#include "cli/inputs.h"
#include "core/base/text.h"
#include "core/cause/lines.h"
#include "report/page/hand_off.h"
#include "report/results/causes.h"
#include "report/results/nodes.h"
#include <string.h>
#include <unistd.h>

static void print_json(const struct sd_why *why, const struct sd_comparison *c)
{
    const struct sd_spans *spans = &c->incident[SD_B]->spans;
    json_t *abnormal = json_array();
    SD_EACH (request, why->abnormal)
        json_array_append_new(
            abnormal,
            json_string(sd_span_trace_text(spans, spans->requests.at[*request].root).text));
    bool by_change = c->grouping == SD_SLOW_AND_REST && c->abnormal.by_change;
    sd_json_report(
        stdout, &c->warnings,
        json_pack("{s:b,s:s,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o}",
                  "changed", why->changed, "verdict", sd_verdict_names[why->verdict], "headline",
                  sd_json_text(why->headline), "context",
                  why->context ? sd_json_text(why->context) : json_null(), "delta_ns",
                  sd_json_number(why->delta_ns), "mix_ns", sd_json_number(why->mix_ns),
                  "unexplained_ns", sd_json_number(why->unexplained_ns), "a",
                  sd_group_json(&c->diff.group[SD_A], c->label[SD_A]), "b",
                  sd_group_json(&c->diff.group[SD_B], c->label[SD_B]), "causes",
                  sd_listing_json(sd_list_causes(&why->causes, c)), "off_path",
                  sd_listing_json(sd_list_causes(&why->off_path, c)), "services",
                  sd_listing_json(sd_list_service_scores(why)), "abnormal", abnormal, "change_time",
                  by_change ? sd_json_epoch(c->abnormal.change_ns) : json_null(), "attributes",
                  sd_listing_json(sd_list_attribute_clues(why)), "findings",
                  sd_json_notes(&why->findings), "advice", sd_json_notes(&why->advice)));
}

static void print_markdown_line(const struct sd_why_line *line, bool first_of_its_role)
{
    static const char *const openings[] = {
        [SD_WHY_HEADLINE] = "**",    [SD_WHY_CONTEXT] = "\n", [SD_WHY_CAUSE] = "",
        [SD_WHY_EVIDENCE] = "   - ", [SD_WHY_HEADING] = "\n", [SD_WHY_FINDING] = "- ",
        [SD_WHY_ADVICE] = "\n",
    };
    SD_SCOPED sd_buffer text = {0};
    sd_append_markdown(&text, line->text);
    bool opens_list =
        line->role == SD_WHY_CAUSE || (line->role == SD_WHY_FINDING && first_of_its_role);
    printf("%s%s%s%s\n", opens_list ? "\n" : "", openings[line->role], sd_buffer_text(&text),
           line->role == SD_WHY_HEADLINE ? "**" : "");
}

/* Lines are folded only for a terminal, so that grep sees each one whole. */
static void print_text_line(const struct sd_why_line *line)
{
    bool under_cause = line->role == SD_WHY_EVIDENCE || line->role == SD_WHY_EXAMPLES;
    const char *opening = under_cause ? "   " : line->role == SD_WHY_FINDING ? "- " : "";
    const char *indent = under_cause                  ? "     "
                         : line->role == SD_WHY_CAUSE ? "   "
                         : *opening                   ? "  "
                                                      : "";
    int room = isatty(STDOUT_FILENO) ? SD_MAX(sd_output_columns() - 6, 20) : 0;
    for (const char *text = line->text, *rest = ""; *text; opening = indent) {
        size_t length = room ? sd_wrap(text, room, &rest) : strlen(text);
        sd_print(stdout, "%s%.*s\n", opening, (int)length, text);
        text = rest + strspn(rest, " ");
    }
}

static void print_markdown(const struct sd_why *why, const struct sd_comparison *comparison,
                           const sd_why_lines *lines)
{
    struct sd_hand_off hand_off = {stdout, SD_MARKDOWN, comparison};
    SD_EACH (line, *lines) {
        if (line->role == SD_WHY_EXAMPLES) {
            fputs("   - ", stdout);
            sd_hand_off_examples(hand_off, line->cause);
            putchar('\n');
        } else {
            print_markdown_line(line, line == lines->at || line[-1].role != line->role);
        }
    }
    sd_hand_off_groups(hand_off);
    sd_hand_off_causes(hand_off, why);
}

bool sd_report_why(const struct sd_arguments *arguments, struct sd_comparison *comparison,
                   struct sd_error *err)
{
    SD_SCOPED_BY(sd_why_free) struct sd_why why = {0};
    SD_SCOPED sd_why_lines lines = {0};
    if (!sd_explain(comparison, &arguments->options.why, &why, err))
        return false;
    sd_why_to_lines(&why, comparison, &lines);
    if (arguments->format == SD_JSON)
        print_json(&why, comparison);
    else if (arguments->format == SD_CSV)
        sd_print_listing(stdout, sd_list_causes(&why.causes, comparison), SD_CSV, SIZE_MAX);
    else if (arguments->format == SD_MARKDOWN)
        print_markdown(&why, comparison, &lines);
    else
        SD_EACH (line, lines)
            print_text_line(line);
    return true;
}
