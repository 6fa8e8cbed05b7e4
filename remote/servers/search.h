/* What to ask of a trace server: the same flags for all of them. A request is found when one of
 * its spans has the service, operation, attributes and duration, and it begins within a window. */
#pragma once
#include "core/trace/spans.h"
#include "io/text/settings.h"

#define SD_DEFAULT_SAMPLE 1000

extern const struct sd_flag sd_search_options[];

/* From `from_ns` up to, but not including, `to_ns`. */
struct sd_window {
    int64_t from_ns, to_ns;
};

static inline bool sd_window_holds(struct sd_window window, int64_t time_ns)
{
    return window.from_ns <= time_ns && time_ns < window.to_ns;
}

/* Local time: "2026-12-25 14:05:00 to 14:35:00". */
struct sd_label sd_window_text(struct sd_window window);

struct sd_trace_search {
    sd_str service, operation; /* 0 if not given */
    SD_VEC(struct sd_attribute) attributes;
    int64_t min_duration_ns, max_duration_ns; /* 0 if not given */
    struct sd_window windows[2];              /* two, which adjoin, under --split-at */
    size_t window_count;
    bool only_length; /* no time was given, so the window may be any recent one of its length */
    uint32_t sample;  /* requests for each window */
    SD_VEC(struct sd_trace_id) trace_ids; /* if any, just these are wanted, from any time */
};

/* Free the search after a failure too. Relative times count from the first call, so that both
 * sides of a comparison agree on them. */
bool sd_trace_search_read(struct sd_trace_search *search, const sd_settings *settings,
                          struct sd_error *err);
void sd_trace_search_free(struct sd_trace_search *search);
/* From the start of the first window to the end of the last. */
struct sd_window sd_search_extent(const struct sd_trace_search *search);

/* Hex of at most 32 digits; servers drop leading zeros. */
bool sd_parse_hex_trace_id(const char *text, size_t length, struct sd_trace_id *id);
/* "error=true", which stands for a failed span however the server marks one. */
bool sd_is_error_attribute(struct sd_attribute attribute);
