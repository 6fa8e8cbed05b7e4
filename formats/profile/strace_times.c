/* The output of strace -T as a profile: each system call weighs its duration. */
#include "core/base/text.h"
#include "formats/kernel/strace_line.h"
#include "formats/profile/common.h"

enum { LINES_TO_SEE = 50 };

/* False for a line that ends no call, or gives no duration. */
static bool parse_call(struct sd_chars text, struct sd_strace_line *line, int64_t *duration_ns)
{
    struct sd_strace_result result;
    if (!sd_parse_strace_line(sd_chars_trimmed(text), line) ||
        (line->kind != SD_STRACE_CALL && line->kind != SD_STRACE_RESUMED) ||
        !sd_parse_strace_result(line->rest, &result))
        return false;
    *duration_ns = result.duration_ns;
    return result.duration_ns >= 0;
}

/* Where kernel events are wanted too, their reader fits better and takes the file. */
static int sniff(const struct sd_head *head)
{
    int lines = 0, calls = 0;
    for (struct sd_chars rest = {head->bytes, head->binary ? 0 : head->length}, text;
         lines < LINES_TO_SEE && sd_take_head_line(head, &rest, &text); lines++) {
        struct sd_strace_line line;
        int64_t duration_ns;
        calls += parse_call(text, &line, &duration_ns);
    }
    return calls * 4 > lines ? SD_LIKELY : SD_NO_FIT;
}

static bool read_times(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct sd_profiles *profiles = sd_load_profiles(load);
    struct sd_profile *profile =
        sd_profiles_event(profiles, sd_intern_text("syscalls"), sd_intern_text("nanoseconds"));
    struct sd_lines lines = {.source = source};
    uint64_t unreadable = 0;
    profile->is_tracepoint = true;
    while (sd_lines_next(&lines, err)) {
        struct sd_strace_line line;
        int64_t duration_ns;
        struct sd_chars text = sd_chars_trimmed((struct sd_chars){lines.text, lines.length});
        if (!parse_call(text, &line, &duration_ns)) {
            unreadable +=
                text.length && !sd_parse_strace_line(text, &line) && !SD_STARTS(text, "strace: ");
            continue;
        }
        bool timed = line.time_ns >= 0 && line.time_ns <= SD_MAX_TIME;
        int64_t ago_ns = line.kind == SD_STRACE_RESUMED ? SD_MIN(duration_ns, line.time_ns) : 0;
        sd_profile_add_sample(
            profile, (struct sd_sample){
                         .time_ns = timed ? line.time_ns - ago_ns : SD_NO_TIME,
                         .weight = (double)duration_ns,
                         .stack = sd_profiles_frame(profiles, SD_NONE, sd_intern_chars(line.name)),
                         .tid = line.tid,
                     });
    }
    if (unreadable)
        sd_load_warn(load, source, "left out %s line%s with no system call",
                     sd_count(unreadable).text, sd_plural(unreadable));
    SD_FREE(lines.buffer);
    return !lines.failed;
}

const struct sd_reader sd_strace_times_reader = {
    .name = "strace-times",
    .summary = "time by system call, from strace -T",
    .yields = SD_PROFILES,
    .turn = 2,
    .sniff = sniff,
    .read = read_times,
};
