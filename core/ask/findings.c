#include "core/ask/findings.h"
#include "core/base/buffer.h"
#include "core/cause/lines.h"

static int indent_of(enum sd_why_role role)
{
    return role == SD_WHY_EVIDENCE || role == SD_WHY_EXAMPLES ? 5 : 2;
}

bool sd_trace_findings(const struct sd_comparison *comparison, char **text, struct sd_error *err)
{
    if (*text || !comparison || !comparison->incident[SD_A]->spans.count ||
        !comparison->incident[SD_B]->spans.count)
        return true;
    SD_SCOPED_BY(sd_why_free) struct sd_why why = {0};
    if (!sd_explain(comparison, &(struct sd_why_options){0}, &why, err))
        return false;
    SD_SCOPED sd_why_lines lines = {0};
    sd_buffer out = {0};
    sd_why_to_lines(&why, comparison, &lines);
    SD_EACH (line, lines)
        if (line->role != SD_WHY_ADVICE)
            sd_append_format(&out, "%*s%s\n", indent_of(line->role), "", line->text);
    *text = sd_buffer_text(&out);
    return true;
}
