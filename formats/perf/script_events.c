/* The tracepoints in the text of perf script. */
#include "formats/kernel/text_entries.h"
#include "formats/kernel/words.h"
#include "formats/perf/script_line.h"

static enum sd_line_kind parse_entry(struct sd_chars text, struct sd_entry *entry)
{
    struct sd_script_line line;
    int64_t number = 0;
    if (!sd_parse_script_line(text.at, text.length, &line)) {
        struct sd_chars address = sd_peek_word(text);
        bool is_frame = sd_is_blank(*text.at) &&
                        (*text.at == '\t' || (sd_scan_hex(&address, &number) && !address.length));
        return is_frame ? SD_LINE_OTHER : SD_LINE_UNREADABLE;
    }
    entry->cpu = line.cpu;
    if (SD_STARTS(line.rest, "PERF_RECORD_LOST ") && sd_skip_past(&line.rest, "lost ")) {
        sd_scan_integer(&line.rest, &number);
        entry->lost = (uint64_t)number;
        return SD_LINE_ENTRY;
    }
    if (!line.tracepoint)
        return SD_LINE_OTHER;
    entry->time_ns = line.time_ns;
    entry->tid = line.tid;
    entry->pid = SD_MAX(line.pid, 0);
    entry->name = sd_intern_chars(line.event);
    if (*line.comm.at != ':') /* ":1234" stands for a name that perf does not know */
        entry->comm = line.comm;
    entry->text = line.rest;
    return line.time_ns < 0 ? SD_LINE_UNREADABLE : SD_LINE_ENTRY;
}

static void parse_header(struct sd_chars line, struct sd_entries *entries)
{
    sd_str *value = SD_STARTS(line, "hostname :")     ? &entries->host
                    : SD_STARTS(line, "os release :") ? &entries->kernel_release
                    : SD_STARTS(line, "arch :")       ? &entries->machine
                                                      : NULL;
    if (value && sd_skip_past(&line, ":"))
        *value = sd_intern_chars(sd_chars_trimmed(line));
    else
        entries->has_clock |= sd_parse_script_clock(line, &entries->wall_offset_ns);
}

static int sniff(const struct sd_head *head)
{
    int tracepoints = 0, unreadable = 0;
    for (struct sd_chars rest = sd_chars_of(head->bytes), line;
         sd_take_line(&rest, &line) && unreadable < tracepoints + 20;) {
        struct sd_entry entry = sd_entry_at(0, -1);
        /* A header that describes many events can be longer than the head. */
        if (SD_STARTS(line, "# event : name = ") && sd_chars_hold(line, "type = 2,"))
            return SD_CERTAIN;
        if (!line.length || *line.at == '#')
            continue;
        enum sd_line_kind kind = parse_entry(line, &entry);
        tracepoints += kind == SD_LINE_ENTRY;
        unreadable += kind == SD_LINE_UNREADABLE;
    }
    return tracepoints > unreadable ? SD_CERTAIN : SD_NO_FIT;
}

static bool read_script(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    static const struct sd_text_form form = {parse_entry, parse_header};
    return sd_read_text_entries(load, source, &form, err);
}

const struct sd_reader sd_perf_script_events_reader = {
    .name = "perf-script-events",
    .summary = "tracepoints in the text of perf script",
    .yields = SD_KERNEL | SD_EVENTS,
    .turn = 2,
    .sniff = sniff,
    .read = read_script,
};
