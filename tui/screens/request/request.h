/* The Request screen's parts: screen.c has its layout and keys, bars.c what is drawn against time,
 * and facts.c the words about a span. */
#pragma once
#include "core/logs/join.h"
#include "report/layout/waterfall.h"
#include "tui/screens/spans.h"
#include "tui/screens/states.h"
#include "tui/widgets/page.h"
#include "tui/widgets/tree.h"

struct sd_request_bars {
    struct sd_waterfall waterfall;
    struct sd_wake_path path; /* of the span under the cursor */
    struct sd_range window;   /* the time in sight */
    struct sd_table spans, threads;
    SD_VEC(sd_str) names; /* of each span, from the root's on */
    int widest_name;      /* with its service and its depth */
    enum sd_side side;
    unsigned states_drawn; /* a bit for each, for the legend */
};

void sd_request_bars_init(struct sd_request_bars *bars);
void sd_request_bars_free(struct sd_request_bars *bars);
/* Lists the waterfall's spans, with the cursor on the chosen one. */
void sd_request_bars_list(struct sd_request_bars *bars, const struct sd_tui *tui);
/* Before drawing, so that both tables have their bars in the same columns. */
void sd_request_bars_fit(struct sd_request_bars *bars, int width);
/* After drawing the spans: the time axis, on the line of their titles. */
void sd_request_bars_draw_axis(const struct sd_request_bars *bars);

/* Replaces the page's text with a span's times, thread, states, attributes and events. */
void sd_write_span_facts(struct sd_page *page, const struct sd_waterfall *waterfall, uint32_t span);
/* The same with a request's log lines; those that `span` wrote stand out. */
void sd_write_log_lines(struct sd_page *page, const struct sd_waterfall *waterfall,
                        const sd_log_lines *lines, uint32_t span);
