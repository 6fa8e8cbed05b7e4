#include "core/cause/lines.h"
#include <math.h>

/* Two long trace ids fit a line, or three short ones. */
enum { MOST_EXAMPLE_BYTES = 48 };

static void add_line(sd_why_lines *lines, enum sd_why_role role, const char *text,
                     const struct sd_cause *cause)
{
    SD_PUSH(*lines, (struct sd_why_line){role, sd_text(sd_intern_text(text)), cause});
}

static struct sd_label size_of(const struct sd_cause *cause)
{
    struct sd_label delta = sd_duration_delta(cause->delta_ns);
    if (cause->low_ns <= 0) /* proven by the calls' ratios, while a few slow ones blur the sum */
        delta = sd_label_of("about %s", delta.text);
    else if (!isnan(cause->low_ns))
        delta = sd_label_of("%s ± %s", delta.text,
                            sd_duration((cause->high_ns - cause->low_ns) / 2).text);
    if (isnan(cause->share))
        return delta;
    return sd_label_of("%s, %s of the change", delta.text,
                       cause->share >= 0.995 ? "all" : sd_percent(cause->share).text);
}

static void add_cause(sd_why_lines *lines, const struct sd_cause *cause, const char *mark,
                      const struct sd_spans *spans)
{
    const char *place = sd_cause_place(cause);
    add_line(lines, SD_WHY_CAUSE,
             cause->kind == SD_CAUSE_DEADLOCK || isnan(cause->delta_ns) ||
                     (cause->kind == SD_CAUSE_ERRORS && isnan(cause->share))
                 ? sd_lasting("%s %s %s", mark, place, cause->summary)
                 : sd_lasting("%s %s   %s: %s", mark, place, size_of(cause).text, cause->summary),
             cause);
    SD_EACH (sentence, cause->evidence)
        add_line(lines, SD_WHY_EVIDENCE, *sentence, cause);
    SD_SCOPED sd_buffer see = {0};
    SD_EACH (row, cause->examples)
        if (see.count < MOST_EXAMPLE_BYTES)
            sd_append_format(&see, "%s%s",
                             see.count ? "  " : "see: ", sd_span_trace_text(spans, *row).text);
    if (see.count)
        add_line(lines, SD_WHY_EXAMPLES, sd_buffer_text(&see), cause);
}

void sd_why_to_lines(const struct sd_why *why, const struct sd_comparison *comparison,
                     sd_why_lines *lines)
{
    const struct sd_spans *spans = &comparison->incident[SD_B]->spans;
    add_line(lines, SD_WHY_HEADLINE, why->headline, NULL);
    if (why->context)
        add_line(lines, SD_WHY_CONTEXT, why->context, NULL);
    for (size_t i = 0; i < why->causes.count; i++)
        add_cause(lines, &why->causes.at[i], sd_label_of("%zu.", i + 1).text, spans);
    if (why->off_path.count)
        add_line(lines, SD_WHY_HEADING, "Slower, but off the critical path:", NULL);
    SD_EACH (cause, why->off_path)
        add_cause(lines, cause, "-", spans);
    if (why->findings.count)
        add_line(lines, SD_WHY_HEADING, why->causes.count ? "Also:" : "Seen:", NULL);
    SD_EACH (finding, why->findings)
        add_line(lines, SD_WHY_FINDING, *finding, NULL);
    SD_EACH (advice, why->advice)
        add_line(lines, SD_WHY_ADVICE, *advice, NULL);
}
