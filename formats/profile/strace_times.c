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

struct reading {
    struct sd_profiles *profiles;
    struct sd_profile *profile;
    struct sd_strace_clock clock;
    struct sd_sample call; /* the latest */
    sd_str name;
    bool is_cut; /* a message of strace's own broke its line */
};

/* False for a line that is not strace's. */
static bool take_line(struct reading *reading, struct sd_chars text)
{
    struct sd_strace_line line = {0};
    struct sd_strace_result result;
    bool continues = reading->is_cut;
    reading->is_cut = false;
    if (sd_parse_strace_line(text, &line)) {
        int64_t time_ns = line.time_ns < 0 ? SD_NO_TIME : sd_strace_time(&reading->clock, &line);
        if (line.kind != SD_STRACE_CALL && line.kind != SD_STRACE_RESUMED)
            return true;
        reading->call = (struct sd_sample){.time_ns = time_ns, .tid = line.tid};
        reading->name = sd_intern_chars(line.name);
        text = line.rest;
    } else if (!continues) {
        return !sd_chars_trimmed(text).length || SD_STARTS(text, "strace: ");
    }
    if (!sd_parse_strace_result(sd_chars_trimmed(text), &result)) {
        reading->is_cut = sd_chars_hold(text, "strace: Process ");
    } else if (result.duration_ns >= 0) {
        struct sd_sample *call = &reading->call;
        if (line.kind == SD_STRACE_RESUMED && call->time_ns != SD_NO_TIME)
            call->time_ns -= SD_MIN(result.duration_ns, call->time_ns);
        call->weight = (double)result.duration_ns;
        call->stack = sd_profiles_frame(reading->profiles, SD_NONE, reading->name);
        sd_profile_add_sample(reading->profile, *call);
    }
    return true;
}

static bool read_times(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct reading reading = {.profiles = sd_load_profiles(load)};
    reading.profile = sd_profiles_event(reading.profiles, sd_intern_text("syscalls"),
                                        sd_intern_text("nanoseconds"));
    reading.profile->is_tracepoint = true;
    SD_SCOPED_BY(sd_lines_free) struct sd_lines lines = {.source = source};
    uint64_t unreadable = 0;
    while (sd_lines_next(&lines, err))
        unreadable += !take_line(&reading, (struct sd_chars){lines.text, lines.length});
    if (unreadable)
        sd_load_warn(load, source, "left out %s line%s with no system call",
                     sd_count(unreadable).text, sd_plural(unreadable));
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
