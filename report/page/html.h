/* One page that needs nothing else: causes, histograms, a zoomable icicle, and kernel states. */
#pragma once
#include "core/cause/why.h"
#include "report/layout/palette.h"
#include <stdio.h>

struct sd_html_page {
    const char *title;
    const struct sd_diff *diff;
    enum sd_palette palette;
    const struct sd_comparison *comparison; /* these two are NULL for a tree without requests */
    const struct sd_why *why;
};

void sd_write_html(FILE *out, const struct sd_html_page *page);
