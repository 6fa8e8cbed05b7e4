/* The text of tracefs's trace and trace_pipe, of trace-cmd report and of Android's atrace:
 *   COMM-TID [(PID)] [CPU] [FLAGS] TIME: EVENT: FIELDS */
#include "formats/kernel/text_entries.h"
#include "formats/kernel/words.h"

enum { LONGEST_TASK = 256 };

/* Takes the digits from the end. */
static bool take_last_number(struct sd_chars *text, int64_t *number)
{
    size_t start = text->length;
    while (start && text->at[start - 1] >= '0' && text->at[start - 1] <= '9')
        start--;
    struct sd_chars digits = sd_chars_from(*text, start);
    text->length = start;
    return sd_scan_integer(&digits, number);
}

static bool parse_task(struct sd_chars task, struct sd_entry *entry)
{
    int64_t pid = 0, tid;
    const char *open = sd_last_of(task) == ')' ? memrchr(task.at, '(', task.length) : NULL;
    if (open) {
        task.length--;
        take_last_number(&task, &pid);
        task = sd_chars_trimmed((struct sd_chars){task.at, (size_t)(open - task.at)});
    }
    if (!take_last_number(&task, &tid) || !task.length || task.at[--task.length] != '-')
        return false;
    entry->tid = sd_as_id(tid);
    entry->pid = SD_MAX(sd_as_id(pid), 0);
    entry->comm = tid && *task.at == '<' ? SD_CHARS("") : task; /* "<...>" */
    return true;
}

/* The kernel prints sys_enter_read as "sys_read(fd: 3)", and sys_exit_read as "sys_read -> 0x1". */
static bool parse_named_call(struct sd_chars rest, struct sd_entry *entry)
{
    size_t length = strlen("sys_");
    while (length < rest.length && !strchr("( :", rest.at[length]))
        length++;
    struct sd_chars call = {rest.at + strlen("sys_"), length - strlen("sys_")};
    rest = sd_chars_from(rest, length);
    bool enters = sd_skip_char(&rest, '(');
    if (!enters && !(SD_STARTS(rest, " -> ") && sd_skip_past(&rest, "> ")))
        return false;
    rest.length -= enters && sd_last_of(rest) == ')';
    entry->name =
        sd_intern_text(sd_label_of("sys_%s_%.*s", enters ? "enter" : "exit", SD_SHOWN(call)).text);
    entry->text = rest;
    return true;
}

/* The context is the third flag, or the fourth on a real-time kernel. No other has its letters. */
static bool flags_an_interrupt(struct sd_chars flags)
{
    for (size_t i = 0; i < flags.length; i++)
        if (flags.at[i] && strchr("hHsZz", flags.at[i]))
            return true;
    return false;
}

/* What follows the CPU. */
static bool parse_event(struct sd_chars rest, struct sd_entry *entry)
{
    struct sd_chars word = sd_next_word(&rest);
    if (!sd_parse_stamp(word, &entry->time_ns)) {
        entry->in_interrupt = flags_an_interrupt(word);
        if (!sd_parse_stamp(sd_next_word(&rest), &entry->time_ns))
            return false;
    }
    rest = sd_after_blanks(rest);
    if (SD_STARTS(rest, "sys_") && parse_named_call(rest, entry))
        return true;
    word = sd_next_word(&rest);
    word.length -= sd_last_of(word) == ':';
    entry->name = sd_intern_chars(word);
    entry->text = sd_chars_trimmed(rest);
    return entry->name;
}

/* "CPU:1 [LOST 12 EVENTS]", "CPU:1 [12 EVENTS DROPPED]" or "##### CPU 1 buffer started ####". */
static bool parse_loss(struct sd_chars line, struct sd_entry *entry)
{
    int64_t cpu, lost = 0;
    if (!(SD_STARTS(line, "CPU:") && sd_chars_hold(line, "EVENTS")) &&
        !SD_STARTS(line, "##### CPU "))
        return false;
    sd_skip_past(&line, *line.at == '#' ? "CPU " : "CPU:");
    if (!sd_scan_integer(&line, &cpu))
        return false;
    if (sd_skip_past(&line, "[LOST ") || sd_skip_past(&line, "["))
        sd_scan_integer(&line, &lost);
    *entry = sd_entry_at(0, sd_as_id(cpu));
    entry->lost = (uint64_t)SD_MAX(lost, 0);
    return true;
}

static bool is_decoration(struct sd_chars line)
{
    return SD_STARTS(line, "=> ") || SD_STARTS(line, "cpus=") || SD_STARTS(line, "version = ") ||
           SD_STARTS(line, "TRACE:") || SD_STARTS(line, "capturing trace") ||
           (SD_STARTS(line, "CPU ") && sd_chars_hold(line, " is empty"));
}

static enum sd_line_kind parse_entry(struct sd_chars line, struct sd_entry *entry)
{
    line = sd_after_blanks(line);
    const char *end = line.at + SD_MIN(line.length, LONGEST_TASK);
    for (const char *open = line.at; (open = memchr(open, '[', (size_t)(end - open))); open++) {
        struct sd_chars task = {line.at, (size_t)(open - line.at)};
        struct sd_chars rest = sd_chars_from(line, task.length);
        if (sd_parse_cpu(sd_next_word(&rest), &entry->cpu) &&
            parse_task(sd_chars_trimmed(task), entry) && parse_event(rest, entry))
            return SD_LINE_ENTRY;
    }
    return parse_loss(line, entry) ? SD_LINE_ENTRY
           : is_decoration(line)   ? SD_LINE_OTHER
                                   : SD_LINE_UNREADABLE;
}

static void parse_header(struct sd_chars line, struct sd_entries *entries)
{
    int64_t kept, written;
    if (sd_skip_past(&line, "entries-written: ") && sd_scan_integer(&line, &kept) &&
        sd_skip_char(&line, '/') && sd_scan_integer(&line, &written) && kept >= 0 && written > kept)
        entries->overwritten = (uint64_t)(written - kept);
    if (SD_STARTS(line, "tracer: function_graph"))
        sd_note(&entries->warnings, "the output of the function_graph tracer is not read");
}

static int sniff(const struct sd_head *head)
{
    enum { LINES_TO_SEE = 50 };
    int entries = 0, others = 0;
    struct sd_chars rest = sd_chars_of(head->bytes), line;
    bool has_title = false;
    while (entries + others < LINES_TO_SEE && sd_take_line(&rest, &line)) {
        struct sd_entry entry = sd_entry_at(0, -1);
        has_title |= SD_STARTS(line, "# tracer: ");
        if (!line.length || *line.at == '#')
            continue;
        enum sd_line_kind kind = parse_entry(line, &entry);
        entries += kind == SD_LINE_ENTRY;
        others += kind == SD_LINE_UNREADABLE;
    }
    return has_title || entries > others ? SD_CERTAIN - 1 : SD_NO_FIT;
}

static bool read_ftrace(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    static const struct sd_text_form form = {parse_entry, parse_header};
    return sd_read_text_entries(load, source, &form, err);
}

const struct sd_reader sd_ftrace_reader = {
    .name = "ftrace",
    .summary = "the text of ftrace, trace-cmd report and atrace",
    .yields = SD_KERNEL | SD_EVENTS | SD_SPANS,
    .turn = 2,
    .options = sd_entries_options,
    .sniff = sniff,
    .read = read_ftrace,
};
