#include "core/profile/findings.h"
#include "core/base/text.h"
#include "core/base/units.h"

void sd_add_finding(sd_findings *findings, bool is_heading, char *text)
{
    SD_PUSH(*findings, (struct sd_finding){sd_intern_text(text), is_heading});
    free(text);
}

void sd_add_findings_left_out(sd_findings *findings, size_t count, size_t most, const char *noun)
{
    if (count > most)
        sd_add_finding(findings, true,
                       sd_format("… and %s more %s%s", sd_count(count - most).text, noun,
                                 sd_plural(count - most)));
}
