/* The output of strace -f -ttt -T: system calls, and nothing of the scheduler. */
#include "core/base/bisect.h"
#include "core/base/order.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "core/kernel/event.h"
#include "formats/kernel/listing.h"
#include "formats/kernel/mapping.h"
#include "formats/kernel/strace_line.h"
#include "formats/kernel/text_entries.h"
#include "formats/kernel/words.h"
#include <inttypes.h>

struct call {
    int64_t start_ns, end_ns; /* the end is -1 unless it returned */
    int64_t result;
    struct sd_chars text, resumed;
    sd_str name;
    int32_t tid;
};

struct strace {
    struct sd_entries entries;
    struct sd_mapping mapping;
    SD_VEC(struct call) calls; /* by start */
};

struct reading {
    struct strace *strace;
    SD_VEC(struct sd_kernel_event) events;
    struct sd_map unfinished; /* by thread: a row of calls */
    int32_t first_tid;        /* of lines that name none */
    bool broken;              /* a message of strace's own cut the last call's line */
    struct sd_strace_clock clock;
    uint64_t unreadable, first_unreadable, untimed;
};

/* ---- Lines into calls ---- */

static void finish_call(struct reading *reading, uint32_t row, struct sd_chars text, int64_t now_ns)
{
    struct call *call = &reading->strace->calls.at[row];
    struct sd_strace_result result;
    if (!sd_parse_strace_result(text, &result)) {
        *sd_map_slot(&reading->unfinished, (uint64_t)call->tid, 0) = row;
        reading->broken = sd_chars_hold(text, "strace: Process ");
        return;
    }
    sd_map_remove(&reading->unfinished, (uint64_t)call->tid, 0);
    call->result = result.value;
    reading->untimed += result.returned && result.duration_ns < 0;
    if (result.duration_ns >= 0)
        call->end_ns = SD_MIN(call->start_ns + result.duration_ns, SD_MAX_TIME);
    else if (result.returned)
        call->end_ns = now_ns;
    reading->clock.ended_ns = SD_MAX(reading->clock.ended_ns, call->end_ns);
}

static void resume_call(struct reading *reading, int32_t tid, struct sd_chars text)
{
    uint32_t row = sd_map_get(&reading->unfinished, (uint64_t)tid, 0);
    if (row == SD_NONE) /* it began before strace was attached */
        return;
    reading->strace->calls.at[row].resumed = text;
    finish_call(reading, row, text, reading->clock.latest_ns);
}

static bool take_line(struct reading *reading, struct sd_chars text)
{
    struct strace *strace = reading->strace;
    struct sd_strace_line line;
    bool continues = reading->broken;
    reading->broken = false;
    if (!sd_parse_strace_line(text, &line) || line.time_ns < 0) {
        if (continues)
            resume_call(reading, SD_LAST(strace->calls).tid, text);
        return continues || !text.length || SD_STARTS(text, "strace: ") || SD_STARTS(text, " > ") ||
               SD_STARTS(text, " | ");
    }
    sd_strace_time(&reading->clock, &line);
    int32_t tid = line.tid ? line.tid : reading->first_tid;
    if (line.kind == SD_STRACE_CALL) {
        SD_PUSH(strace->calls, (struct call){.start_ns = reading->clock.latest_ns,
                                             .end_ns = -1,
                                             .text = line.rest,
                                             .resumed = SD_CHARS(""),
                                             .name = sd_intern_chars(line.name),
                                             .tid = tid});
        finish_call(reading, (uint32_t)strace->calls.count - 1, line.rest,
                    reading->clock.latest_ns);
    } else if (line.kind == SD_STRACE_RESUMED) {
        resume_call(reading, tid, line.rest);
    } else if (line.kind == SD_STRACE_EXITED) {
        SD_PUSH(reading->events, (struct sd_kernel_event){.type = SD_EVENT_EXIT,
                                                          .time_ns = reading->clock.latest_ns,
                                                          .tid = tid});
    }
    return true;
}

/* On standard error, lines name their thread only while there are several: the first is the one
 * that was never announced. With -ff, the file's name ends in it. */
static int32_t find_first_tid(struct sd_chars text, const char *file_name)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map announced = {0};
    int64_t tid = 0, first = 0;
    for (struct sd_chars line; !first && sd_take_line(&text, &line);) {
        struct sd_strace_line parsed;
        if (sd_parse_strace_line(line, &parsed) && parsed.tid &&
            sd_map_get(&announced, (uint64_t)parsed.tid, 0) == SD_NONE)
            first = parsed.tid;
        if (sd_skip_past(&line, "strace: Process ") && sd_scan_integer(&line, &tid))
            *sd_map_slot(&announced, (uint64_t)tid, 0) = 0;
    }
    const char *dot = strrchr(file_name, '.');
    struct sd_chars suffix = sd_chars_of(dot ? dot + 1 : "");
    if (!first && !sd_scan_integer(&suffix, &first))
        first = tid;
    return SD_MAX(sd_as_id(first), 1);
}

/* ---- Calls into events ---- */

/* The first string among the arguments. With -x, its bytes are in hexadecimal. */
static sd_str first_string(struct sd_chars text)
{
    SD_SCOPED sd_buffer plain = {0};
    sd_skip_past(&text, "\"");
    while (text.length && *text.at != '"') {
        bool escaped = SD_STARTS(text, "\\x") && text.length >= 4;
        SD_PUSH(plain, escaped ? (char)(sd_hex_digit(text.at[2]) * 16 + sd_hex_digit(text.at[3]))
                               : *text.at);
        text = sd_chars_from(text, escaped ? 4 : 1);
    }
    return sd_intern_text(sd_buffer_text(&plain));
}

static void add_events(struct reading *reading, const struct call *call)
{
    struct sd_chars name = sd_chars_of(sd_text(call->name)), arguments = call->text;
    struct sd_kernel_event base = {.time_ns = call->start_ns, .tid = call->tid}, event = base;
    if (SD_STARTS(name, "execve") && call->end_ns >= 0 && !call->result) {
        event.type = SD_EVENT_EXEC;
        event.name = first_string(call->text);
        SD_PUSH(reading->events, event);
    }
    event.type = SD_EVENT_SYSCALL_IN;
    event.name = call->name;
    sd_scan_integer(&arguments, &event.value);
    int64_t socket = sd_strace_socket(arguments), target;
    if (SD_IS(name, "splice") && sd_skip_past(&arguments, ", ") && sd_skip_past(&arguments, ", ") &&
        sd_scan_integer(&arguments, &target))
        event.other_tid = sd_as_id(target);
    SD_PUSH(reading->events, event);
    if (socket && !SD_STARTS(name, "accept") && !SD_IS(name, "connect"))
        SD_PUSH(reading->events, (struct sd_kernel_event){.type = SD_EVENT_SOCKET,
                                                          .time_ns = call->start_ns,
                                                          .tid = call->tid,
                                                          .value = socket});
    /* The child's first calls may be printed before this one returns. */
    if ((SD_STARTS(name, "clone") || SD_IS(name, "fork") || SD_IS(name, "vfork")) &&
        call->result > 0) {
        base.type = SD_EVENT_FORK;
        base.other_tid = sd_as_id(call->result);
        base.other_pid = sd_chars_hold(call->text, "CLONE_THREAD") ? 0 : base.other_tid;
        SD_PUSH(reading->events, base);
    }
    if (call->end_ns >= 0) {
        event.type = SD_EVENT_SYSCALL_OUT;
        event.time_ns = call->end_ns;
        event.value = call->result;
        SD_PUSH(reading->events, event);
    }
}

/* A call's start and its length are measured apart, so it may seem to outlast the next's start. */
static void trim_overlaps(struct strace *strace)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map latest = {0};
    for (uint32_t row = 0; row < strace->calls.count; row++) {
        uint32_t *earlier = sd_map_slot(&latest, (uint64_t)strace->calls.at[row].tid, 0);
        if (*earlier != SD_NONE)
            strace->calls.at[*earlier].end_ns =
                SD_MIN(strace->calls.at[*earlier].end_ns, strace->calls.at[row].start_ns);
        *earlier = row;
    }
}

static void feed_calls(struct reading *reading, struct sd_event_source *index)
{
    trim_overlaps(reading->strace);
    SD_EACH (call, reading->strace->calls) {
        add_events(reading, call);
        sd_index_entry(index, call->start_ns);
    }
    SD_SCOPED sd_rows order = {0};
    for (uint32_t row = 0; row < reading->events.count; row++)
        SD_PUSH(order, row);
    SD_SORT_ROWS_BY(order, reading->events.at, SD_RISING(time_ns));
    SD_EACH (row, order)
        sd_recording_feed(index->recording, &reading->events.at[*row], 1);
}

/* ---- Listing ---- */

static void walk_calls(struct sd_entries *entries, int64_t from_ns, sd_entry_visitor *visit,
                       void *context)
{
    const struct strace *strace = (struct strace *)entries;
    SD_BISECT(row, strace->calls.count, strace->calls.at[row].start_ns < from_ns);
    SD_SCOPED sd_buffer text = {0};
    for (bool going = true; going && row < strace->calls.count; row++) {
        const struct call *call = &strace->calls.at[row];
        const char *break_at = memmem(call->text.at, call->text.length, " <unfinished ...>", 17);
        text.count = 0;
        sd_append_text(&text, "(");
        sd_append(&text, call->text.at,
                  break_at && call->resumed.length ? (size_t)(break_at - call->text.at)
                                                   : call->text.length);
        sd_append_chars(&text, call->resumed);
        struct sd_entry entry = sd_entry_at(call->start_ns, -1);
        entry.tid = call->tid;
        entry.name = call->name;
        entry.text = sd_chars_in(&text);
        going = visit(context, &entry);
    }
}

static void release(struct sd_entries *entries)
{
    struct strace *strace = (struct strace *)entries;
    sd_mapping_close(&strace->mapping);
    SD_FREE(strace->calls);
    free(strace);
}

/* ---- The reader ---- */

static void read_lines(struct reading *reading, const char *file_name)
{
    const struct sd_mapping *mapping = &reading->strace->mapping;
    struct sd_chars rest = {(const char *)mapping->bytes, mapping->size}, line;
    reading->first_tid = find_first_tid(rest, file_name);
    for (uint64_t number = 1; sd_take_line(&rest, &line); number++)
        if (!take_line(reading, line) && !reading->unreadable++)
            reading->first_unreadable = number;
}

static void report(struct sd_load *load, const struct sd_source *source,
                   const struct reading *reading)
{
    if (reading->unreadable)
        sd_load_warn(load, source, "line %" PRIu64 ": skipped %s line%s with no system call",
                     reading->first_unreadable, sd_count(reading->unreadable).text,
                     sd_plural(reading->unreadable));
    if (reading->clock.tick_ns == SD_SECOND)
        sd_load_warn(load, source,
                     "its times are whole seconds, so the time between calls is not known; record "
                     "with strace -ttt");
    else if (reading->clock.of_day)
        sd_load_warn(load, source,
                     "its times have no date, and count from midnight; strace -ttt gives one");
    if (reading->untimed)
        sd_load_warn(load, source, "no duration is given for %s call%s; record with strace -T",
                     sd_count(reading->untimed).text, sd_plural(reading->untimed));
}

static bool read_strace(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct strace *strace = SD_NEW(struct strace, 1);
    struct reading reading = {.strace = strace};
    strace->entries = (struct sd_entries){.walk = walk_calls, .release = release};
    bool ok = sd_mapping_open(&strace->mapping, source, err);
    if (ok)
        read_lines(&reading, sd_source_name(source));
    ok = ok && (strace->calls.count ||
                sd_fail_line(err, 1, "no system call has a time; record with strace -f -ttt -T"));
    if (ok) {
        strace->entries.has_clock = !reading.clock.of_day && !reading.clock.relative;
        struct sd_recording_info info = {.wall_clock = strace->entries.has_clock};
        struct sd_event_source index = {.recording = sd_recording_begin(load->incident, &info)};
        report(load, source, &reading);
        feed_calls(&reading, &index);
        sd_list_entries(load, &strace->entries, &index, SD_ARCH_OTHER);
    } else {
        sd_entries_free(&strace->entries);
    }
    SD_FREE(reading.events);
    sd_map_free(&reading.unfinished);
    return ok;
}

static int sniff(const struct sd_head *head)
{
    enum { LINES_TO_SEE = 50 };
    int lines = 0, calls = 0, results = 0, timed = 0;
    for (struct sd_chars rest = sd_chars_of(head->bytes), text;
         lines < LINES_TO_SEE && sd_take_line(&rest, &text); lines += text.length != 0) {
        struct sd_strace_line line;
        struct sd_strace_result result;
        if (!sd_parse_strace_line(text, &line))
            continue;
        calls++;
        timed += line.time_ns >= 0;
        results += sd_parse_strace_result(line.rest, &result) ||
                   sd_chars_hold(line.rest, "<unfinished ...>");
    }
    if (calls * 2 <= lines || results * 2 < calls)
        return SD_NO_FIT;
    return timed ? SD_CERTAIN - 1 : SD_PLAUSIBLE;
}

const struct sd_reader sd_strace_reader = {
    .name = "strace",
    .summary = "system calls from strace -f -ttt -T",
    .yields = SD_KERNEL | SD_EVENTS,
    .sniff = sniff,
    .read = read_strace,
};
