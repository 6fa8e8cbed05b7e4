#include "formats/perf/script_line.h"
#include "formats/kernel/words.h"

enum { LONGEST_COMM = 64 };

/* "1234", "1234/1235" or "-1". */
static bool parse_ids(struct sd_chars word, struct sd_script_line *line)
{
    int64_t first, second;
    if (!sd_scan_integer(&word, &first))
        return false;
    bool both = sd_skip_char(&word, '/');
    if (both && !sd_scan_integer(&word, &second))
        return false;
    line->pid = both ? sd_as_id(first) : -1;
    line->tid = sd_as_id(both ? second : first);
    return !word.length;
}

static bool parse_period(struct sd_chars word, uint64_t *period)
{
    int64_t value;
    if (!sd_scan_integer(&word, &value) || word.length || value < 0)
        return false;
    *period = (uint64_t)value;
    return true;
}

/* perf's modifiers are letters of a small set, and no system of tracepoints is spelled in them. */
static bool names_tracepoint(struct sd_chars event)
{
    const char *colon = memchr(event.at, ':', event.length);
    if (!colon || memchr(event.at, '/', event.length) || SD_STARTS(event, "mem:"))
        return false;
    for (const char *at = colon + 1; at < event.at + event.length; at++)
        if (!strchr("ukhIGHpPSDWeb", *at))
            return true;
    return false;
}

static bool is_event(struct sd_chars word)
{
    int64_t time_ns;
    return word.length > 1 && word.at[word.length - 1] == ':' && !sd_parse_stamp(word, &time_ns);
}

/* What follows the thread's id. */
static bool parse_tail(struct sd_chars rest, struct sd_script_line *line)
{
    line->cpu = -1;
    line->time_ns = -1;
    line->period = 0;
    line->event = SD_CHARS("");
    if (sd_parse_cpu(sd_peek_word(rest), &line->cpu))
        sd_next_word(&rest);
    if (sd_parse_stamp(sd_peek_word(rest), &line->time_ns))
        sd_next_word(&rest);
    if (parse_period(sd_peek_word(rest), &line->period))
        sd_next_word(&rest);
    if (is_event(sd_peek_word(rest))) {
        line->event = sd_next_word(&rest);
        line->event.length--;
    }
    line->rest = sd_chars_trimmed(rest);
    line->tracepoint = names_tracepoint(line->event);
    return line->event.length || line->time_ns >= 0;
}

bool sd_parse_script_line(const char *text, size_t length, struct sd_script_line *line)
{
    struct sd_chars whole = sd_chars_trimmed((struct sd_chars){text, length}), rest = whole;
    if (!whole.length || *text == '#' || *text == '\t')
        return false;
    sd_next_word(&rest);
    while (rest.length && rest.at - whole.at <= LONGEST_COMM) {
        line->comm = (struct sd_chars){whole.at, (size_t)(rest.at - whole.at)};
        if (parse_ids(sd_next_word(&rest), line) && parse_tail(rest, line))
            return true;
    }
    return false;
}

/* "reference time: 2026-12-25 06:09:01.39 = 1798178941.397258 (TOD) = 6.499267853 (monotonic)" */
bool sd_parse_script_clock(struct sd_chars line, int64_t *offset_ns)
{
    int64_t wall_ns, own_ns;
    if (!sd_skip_past(&line, "reference time:") || !sd_skip_past(&line, "= ") ||
        !sd_scan_seconds(&line, &wall_ns) || !sd_skip_past(&line, "= ") ||
        !sd_scan_seconds(&line, &own_ns))
        return false;
    *offset_ns = wall_ns - own_ns;
    return true;
}
