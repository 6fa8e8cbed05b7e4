#include "formats/kernel/strace_line.h"
#include "core/base/date.h"
#include "core/base/timestamp.h"
#include "core/kernel/event.h"
#include "formats/kernel/words.h"

enum { HIGHEST_TID = 1 << 22, TID_COLUMNS = 6 };

/* Takes the blanks that belong to it as well. */
static void scan_tid(struct sd_chars *text, int32_t *tid)
{
    struct sd_chars rest = *text;
    int64_t number;
    rest = sd_after_blanks(rest);
    const char *start = rest.at;
    bool bracketed = SD_STARTS(rest, "[pid") && sd_skip_past(&rest, "[pid");
    rest = sd_after_blanks(rest);
    if (!sd_scan_integer(&rest, &number) || number <= 0 || number > HIGHEST_TID)
        return;
    if (SD_STARTS(rest, "<")) /* -Y adds the thread's name */
        sd_skip_past(&rest, ">");
    if ((bracketed && !sd_skip_char(&rest, ']')) || !rest.length || !sd_is_blank(*rest.at))
        return;
    do
        rest = sd_chars_from(rest, 1);
    while (rest.at - start < TID_COLUMNS && SD_STARTS(rest, " "));
    *tid = (int32_t)number;
    *text = rest;
}

static int64_t tick_of(struct sd_chars stamp)
{
    int64_t tick_ns = SD_SECOND;
    if (sd_skip_past(&stamp, "."))
        for (size_t digit = 0; digit < stamp.length && tick_ns > 1; digit++)
            tick_ns /= 10;
    return tick_ns;
}

/* "1709301662.068847", "1709301662", "14:01:02.068847", "14:01:02" or "     0.000120". */
static void scan_time(struct sd_chars *text, struct sd_strace_line *line)
{
    struct sd_chars rest = *text, word = sd_next_word(&rest), seconds = word, whole = word;
    struct sd_date date;
    int64_t time_ns, count;
    if (sd_scan_seconds(&seconds, &time_ns) && !seconds.length) {
        line->time_ns = time_ns;
    } else if (sd_scan_integer(&whole, &count) && !whole.length && count >= 0 &&
               count < SD_MAX_TIME / SD_SECOND) {
        line->time_ns = count * SD_SECOND;
    } else if (word.length > 2 && word.at[2] == ':' &&
               sd_scan_date(word.at, word.length, &date) == word.length && date.time_ns >= 0) {
        line->time_ns = date.time_ns;
        line->of_day = true;
    } else {
        return;
    }
    line->tick_ns = tick_of(word);
    line->is_padded = word.at != text->at;
    *text = rest;
}

int64_t sd_strace_time(struct sd_strace_clock *clock, const struct sd_strace_line *line)
{
    if (!clock->started) { /* -r starts at 0, and aligns its figures on the right */
        clock->started = true;
        clock->of_day = line->of_day;
        clock->relative =
            !line->of_day && line->time_ns < SD_DAY && (!line->time_ns || line->is_padded);
        clock->tick_ns = line->tick_ns;
    }
    if (line->of_day && line->time_ns + clock->days_ns < clock->latest_ns - SD_DAY / 2)
        clock->days_ns += SD_DAY;
    int64_t origin_ns = clock->relative ? clock->latest_ns : line->of_day ? clock->days_ns : 0;
    int64_t time_ns = SD_MIN(line->time_ns + origin_ns, SD_MAX_TIME);
    /* Within one tick of a coarse clock, calls follow each other. */
    if (line->tick_ns > SD_US)
        time_ns = SD_CLAMP(clock->ended_ns, time_ns, SD_MIN(time_ns + line->tick_ns, SD_MAX_TIME));
    return clock->latest_ns = SD_MAX(clock->latest_ns, time_ns);
}

/* The number at the end of "127.0.0.1:80", "[::1]:80" or "31337". */
static uint32_t end_of_socket(struct sd_chars text)
{
    int64_t number = 0;
    while (sd_skip_past(&text, ":"))
        continue;
    sd_scan_integer(&text, &number);
    return (uint32_t)number;
}

int64_t sd_strace_socket(struct sd_chars text)
{
    bool is_tcp = SD_STARTS(text, "<TCP");
    if (!is_tcp && !SD_STARTS(text, "<UNIX") && !SD_STARTS(text, "<socket:"))
        return 0;
    sd_skip_past(&text, ":[");
    struct sd_chars ends = {text.at, 0};
    while (ends.length < text.length && text.at[ends.length] != ',' &&
           !SD_STARTS(sd_chars_from(text, ends.length), "]>"))
        ends.length++;
    struct sd_chars other = ends;
    if (!sd_skip_past(&other, "->"))
        return sd_socket_id(end_of_socket(ends) | SD_UNIX_END, 0);
    ends.length -= other.length + strlen("->");
    uint32_t family = is_tcp ? 0 : SD_UNIX_END;
    return sd_socket_id(end_of_socket(ends) | family, end_of_socket(other) | family);
}

static struct sd_chars scan_name(struct sd_chars *text)
{
    struct sd_chars name = {text->at, 0};
    for (char c; name.length < text->length; name.length++)
        if (c = name.at[name.length], c != '_' && (c < 'a' || c > 'z') && (c < '0' || c > '9'))
            break;
    *text = sd_chars_from(*text, name.length);
    return name;
}

bool sd_parse_strace_line(struct sd_chars text, struct sd_strace_line *line)
{
    *line = (struct sd_strace_line){.time_ns = -1, .name = SD_CHARS("")};
    scan_tid(&text, &line->tid);
    scan_time(&text, line);
    text = sd_after_blanks(text);
    /* -r, -n and -i put figures in brackets before the call. */
    while ((SD_STARTS(text, "(+") && sd_skip_past(&text, ")")) ||
           (SD_STARTS(text, "[") && sd_skip_past(&text, "]")))
        text = sd_after_blanks(text);
    line->rest = text;
    if (SD_STARTS(text, "+++ ") || SD_STARTS(text, "--- ")) {
        line->kind = *text.at == '+' ? SD_STRACE_EXITED : SD_STRACE_SIGNAL;
        return true;
    }
    if (SD_STARTS(text, "<... ") && sd_skip_past(&text, " "))
        line->kind = SD_STRACE_RESUMED;
    line->name = scan_name(&text);
    bool opens = line->kind == SD_STRACE_CALL
                     ? sd_skip_char(&text, '(')
                     : SD_STARTS(text, " resumed>") && sd_skip_past(&text, ">");
    line->rest = text;
    return opens && line->name.length;
}

/* Descriptors' paths are in angle brackets too, so only the very last can be the duration. */
static int64_t take_duration(struct sd_chars *text)
{
    const char *open = memrchr(text->at, '<', text->length);
    int64_t duration_ns;
    if (!open)
        return -1;
    struct sd_chars inside = sd_chars_from(*text, (size_t)(open - text->at) + 1);
    if (!sd_scan_seconds(&inside, &duration_ns) || !SD_IS(inside, ">"))
        return -1;
    text->length = (size_t)(open - text->at);
    return duration_ns;
}

/* The last ") = ", padded or not, outside the strings among the arguments. */
static bool skip_to_result(struct sd_chars *text)
{
    bool quoted = false, closed = false;
    size_t result = 0;
    for (size_t i = 0; i + 1 < text->length; i++) {
        char c = text->at[i];
        i += quoted && c == '\\';
        quoted ^= c == '"';
        if (closed && c == '=' && text->at[i + 1] == ' ')
            result = i + 2;
        closed = !quoted && (c == ')' || (closed && sd_is_blank(c)));
    }
    *text = sd_chars_from(*text, result);
    return result;
}

bool sd_parse_strace_result(struct sd_chars text, struct sd_strace_result *result)
{
    *result = (struct sd_strace_result){.duration_ns = take_duration(&text)};
    if (!skip_to_result(&text))
        return false;
    result->returned = sd_scan_integer(&text, &result->value) || SD_STARTS(text, "? E");
    if (SD_STARTS(text, "? E")) /* interrupted, to be restarted */
        result->value = -1;
    return true;
}
