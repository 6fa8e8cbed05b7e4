/* The text that sar, mpstat, pidstat, iostat and vmstat print: headers and rows, in columns. */
#include "formats/counters/section.h"
#include <ctype.h>
#include <math.h>

enum layout { TIMED_ROWS, IOSTAT_CPU, IOSTAT_DEVICES, VMSTAT };

struct reading {
    struct sd_counter_builder builder;
    struct sd_section section;
    SD_VEC(struct sd_chars) words;
    uint64_t line;
    struct sd_date day; /* of the banner */

    /* Where lines start with a time. Each section may go through the same hours again. */
    struct sd_map section_rows;
    SD_VEC(struct sd_day_counter) days;
    uint32_t section_row;
    bool in_summary;

    /* Where they do not. */
    enum layout layout;
    uint32_t block;     /* iostat's sample, or SD_NONE */
    unsigned block_has; /* a bit for each layout */
    bool restarted;     /* the next such sample is a run's first */
};

static void split_words(struct reading *r, const char *text)
{
    r->words.count = 0;
    while (*(text += strspn(text, " \t"))) {
        SD_PUSH(r->words, (struct sd_chars){text, strcspn(text, " \t")});
        text += SD_LAST(r->words).length;
    }
}

/* "Linux 6.1.0 (host)  12/25/2026  _x86_64_  (2 CPU)" */
static bool is_banner(const char *line)
{
    size_t length = strcspn(line, "\n");
    const char *host = memchr(line, '(', length), *end = host ? strchr(host, ')') : NULL;
    struct sd_date date;
    if (strncmp(line, "Linux ", 6) != 0 || !end || end > line + length)
        return false;
    end += 1 + strspn(end + 1, " \t");
    return sd_chars_hold((struct sd_chars){line, length}, " CPU)") ||
           sd_scan_date(end, strcspn(end, " \t\r\n"), &date);
}

static void read_banner(struct reading *r, const char *line)
{
    const char *host = strchr(line, '(') + 1, *date = strchr(host, ')');
    r->builder.table.host = sd_intern(host, (size_t)(date - host));
    if (strstr(date, " CPU)") && strchr(date, '('))
        r->builder.table.cpus = (uint32_t)strtoul(strrchr(date, '(') + 1, NULL, 10);
    date += 1 + strspn(date + 1, " \t");
    if (!sd_scan_date(date, strcspn(date, " \t"), &r->day))
        r->day = SD_NO_DATE;
    SD_EACH (counter, r->days)
        *counter = (struct sd_day_counter){0};
    r->block = SD_NONE;
    r->restarted = true;
}

static size_t count_numbers(const struct reading *r)
{
    size_t count = 0;
    SD_EACH (word, r->words)
        if (!isnan(sd_counter_value(NULL, *word)))
            count++;
    return count;
}

static void begin_section(struct reading *r, size_t first_word, enum layout layout)
{
    sd_section_begin(&r->section, r->words.at + first_word, r->words.count - first_word);
    r->layout = layout;
    r->in_summary = false;
    const sd_str *headings = r->section.headings.at;
    size_t count = r->section.headings.count;
    r->section_row = SD_ROW_OF(r->days, &r->section_rows, count ? headings[0] : 0,
                               count > 1 ? headings[1] : 0, (struct sd_day_counter){0});
}

static bool time_today(struct reading *r, int64_t time_of_day_ns, struct sd_sample_time *time)
{
    struct sd_date date = r->day;
    int64_t ns = sd_count_days(&r->days.at[r->section_row], time_of_day_ns);
    date.time_ns = time_of_day_ns;
    if (!sd_sample_time_of(&r->builder.times, date, time))
        return false;
    time->ns += ns - time_of_day_ns;
    return true;
}

static void add_row(struct reading *r, uint32_t sample)
{
    sd_section_add(&r->section, &r->builder, sample, r->words.at, r->words.count);
}

/* The words follow a time of day. */
static void read_timed_line(struct reading *r, int64_t time_of_day_ns)
{
    struct sd_sample_time time;
    if (sd_is_word_in(r->words.at[0], "LINUX COM")) /* a restart or a comment */
        return;
    if (!count_numbers(r)) {
        begin_section(r, 0, TIMED_ROWS);
        sd_count_days(&r->days.at[r->section_row], time_of_day_ns);
    } else if (sd_section_fits(&r->section, r->words.count) &&
               time_today(r, time_of_day_ns, &time)) {
        add_row(r, sd_builder_sample_at(&r->builder, time));
    } else {
        sd_builder_skip(&r->builder, r->line);
    }
}

/* With -t, a row ends in a date and a time, and the header in the name of the zone. */
static void read_vmstat_row(struct reading *r, const struct sd_date *leading)
{
    size_t count = r->words.count;
    struct sd_date date = leading ? *leading : (struct sd_date){0};
    struct sd_sample_time time;
    bool stamped = count > 2 && memchr(SD_LAST(r->words).at, ':', SD_LAST(r->words).length);
    if (stamped) {
        const char *stamp = r->words.at[count - 2].at;
        stamped = sd_scan_date(stamp, strlen(stamp), &date);
        r->words.count -= 2;
        if (r->section.headings.count == count - 1)
            date.has_zone |=
                !strcmp(sd_text(r->section.headings.at[--r->section.headings.count]), "UTC");
    }
    if (!sd_section_fits(&r->section, r->words.count) || count_numbers(r) < r->words.count)
        sd_builder_skip(&r->builder, r->line);
    else if ((stamped || leading) && sd_sample_time_of(&r->builder.times, date, &time))
        add_row(r, sd_builder_new_sample(&r->builder, time));
    else
        add_row(r, sd_builder_untimed_sample(&r->builder));
}

static void begin_block(struct reading *r, uint32_t sample)
{
    r->block = sample;
    r->block_has = 0;
    r->builder.table.samples.at[sample].opening = r->restarted;
    r->restarted = false;
}

static void read_iostat_header(struct reading *r, enum layout layout)
{
    if (layout == IOSTAT_CPU)
        r->words.at[0] = SD_CHARS("CPU");
    begin_section(r, 0, layout);
    if (r->block == SD_NONE || r->block_has & 1U << layout)
        begin_block(r, sd_builder_untimed_sample(&r->builder));
    r->block_has |= 1U << layout;
}

static void read_iostat_row(struct reading *r)
{
    if (r->layout == IOSTAT_CPU) {
        SD_PUSH(r->words, SD_CHARS(""));
        memmove(r->words.at + 1, r->words.at, (r->words.count - 1) * sizeof *r->words.at);
        r->words.at[0] = SD_CHARS("all");
    }
    if (r->block != SD_NONE && sd_section_fits(&r->section, r->words.count))
        add_row(r, r->block);
    else
        sd_builder_skip(&r->builder, r->line);
}

/* pidstat -h and -H start a row with seconds since the epoch. */
static bool read_epoch_line(struct reading *r)
{
    static const struct sd_csv_in plain = {.separator = ' '};
    struct sd_sample_time time;
    if (!sd_parse_sample_time(&r->builder.times, &plain, r->words.at[0], &time) ||
        time.clock != SD_EPOCH_TIME)
        return false;
    memmove(r->words.at, r->words.at + 1, --r->words.count * sizeof *r->words.at);
    if (!count_numbers(r))
        begin_section(r, 0, TIMED_ROWS);
    else if (sd_section_fits(&r->section, r->words.count))
        add_row(r, sd_builder_sample_at(&r->builder, time));
    else
        return false;
    return true;
}

/* "Average:", in any language. */
static bool starts_summary(const struct reading *r)
{
    struct sd_chars first = r->words.at[0];
    return first.at[first.length - 1] == ':' || (r->words.count > 1 && SD_IS(r->words.at[1], ":"));
}

static void read_words(struct reading *r, const struct sd_date *date)
{
    struct sd_chars first = r->words.at[0];
    struct sd_chars second = r->words.count > 1 ? r->words.at[1] : SD_CHARS("");
    if (sd_is_word_in(first, "procs --procs-- -procs-"))
        return;
    if (SD_IS(first, "r") && SD_IS(second, "b"))
        begin_section(r, 0, VMSTAT);
    else if (r->layout == VMSTAT)
        read_vmstat_row(r, date);
    else if (date)
        read_timed_line(r, SD_MAX(date->time_ns, 0));
    else if (SD_IS(first, "avg-cpu:"))
        read_iostat_header(r, IOSTAT_CPU);
    else if (sd_is_word_in(first, "Device Device:") || SD_IS(SD_LAST(r->words), "Device"))
        read_iostat_header(r, IOSTAT_DEVICES);
    else if (r->layout != TIMED_ROWS)
        read_iostat_row(r);
    else if (SD_IS(first, "#") && SD_IS(second, "Time"))
        begin_section(r, 2, TIMED_ROWS);
    else if (!(r->in_summary |= starts_summary(r)) && !read_epoch_line(r))
        sd_builder_skip(&r->builder, r->line);
}

static void read_line(struct reading *r, const char *line)
{
    struct sd_date date;
    struct sd_sample_time time;
    line += strspn(line, " \t");
    if (is_banner(line)) {
        read_banner(r, line);
        return;
    }
    size_t used = isdigit((unsigned char)*line) ? sd_scan_date(line, strlen(line), &date) : 0;
    /* What looks like a zone after a time of day is a value: "12:00:01  -1234.50". */
    if (used && date.year < 0 && date.has_zone)
        used = sd_scan_date(line, strcspn(line, "-+"), &date);
    split_words(r, line + used);
    if (r->words.count)
        read_words(r, used ? &date : NULL);
    else if (used && date.year >= 0 && sd_sample_time_of(&r->builder.times, date, &time))
        begin_block(r, sd_builder_new_sample(&r->builder, time));
}

static bool read_text(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct reading r = {
        .builder = sd_builder_begin(load, source), .day = SD_NO_DATE, .block = SD_NONE};
    SD_SCOPED_BY(sd_lines_free) struct sd_lines lines = {.source = source};
    while (sd_lines_next(&lines, err)) {
        r.line = lines.number;
        r.builder.cut = lines.unterminated;
        read_line(&r, lines.text);
    }
    SD_FREE(r.words);
    SD_FREE(r.days);
    sd_map_free(&r.section_rows);
    sd_section_free(&r.section);
    return sd_builder_end(&r.builder, !lines.failed, err);
}

static bool is_vmstat_header(struct sd_chars line)
{
    return sd_chars_hold(line, " swpd ") && sd_chars_hold(line, " free ") &&
           sd_chars_hold(line, " b ");
}

/* The banner may have been cut off, so a header will do; a prompt or a title may come first. */
static int sniff(const struct sd_head *head)
{
    enum { LINES_SEARCHED = 5 };
    const char *at = head->bytes;
    for (int i = 0; i < LINES_SEARCHED && !head->binary && *(at += strspn(at, " \t\r\n")); i++) {
        struct sd_chars line = {at, strcspn(at, "\r\n")};
        bool has_cpu_header = sd_chars_hold(line, " %iowait ") && sd_chars_hold(line, " %idle");
        if (is_banner(at) || is_vmstat_header(line) || has_cpu_header)
            return i < 2 ? SD_LIKELY + 10 : SD_PLAUSIBLE;
        at += line.length;
    }
    return SD_NO_FIT;
}

const struct sd_reader sd_stat_text_reader = {
    .name = "sysstat",
    .summary = "the text of sar, mpstat, pidstat, iostat and vmstat",
    .yields = SD_COUNTERS,
    .sniff = sniff,
    .read = read_text,
};
