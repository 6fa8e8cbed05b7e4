/* Folded stacks: "main;parse;read 12", or with two counts for before and after. */
#include "core/base/letters.h"
#include "formats/profile/common.h"
#include <ctype.h>
#include <math.h>

/* Counts that are all multiples of so large a number are sampling periods. */
#define SHORTEST_PERIOD 50000
#define LARGEST_EXACT 9e15

struct record {
    uint32_t stack;
    double weight[2];
};
typedef SD_VEC(struct record) records;

struct survey {
    size_t lines, counted, counted_twice, nested, spaced;
};

static bool is_blank_or_comment(struct sd_chars line)
{
    line = sd_chars_trimmed(line);
    return !line.length || SD_STARTS(line, "# ") || SD_IS(line, "#");
}

/* A log's line may end in a number and hold a ";" too. No function is named like 15:04:05. */
static bool holds_time_of_day(struct sd_chars line)
{
    static const char form[] = "00:00:00";
    size_t matched = 0;
    for (size_t i = 0; i < line.length && form[matched]; i++) {
        char c = isdigit((unsigned char)line.at[i]) ? '0' : line.at[i];
        matched = c == form[matched] ? matched + 1 : c == '0' ? 2 : 0;
    }
    return !form[matched];
}

static struct survey survey_head(const struct sd_head *head)
{
    struct survey survey = {0};
    for (struct sd_chars rest = {head->bytes, head->length}, line;
         sd_take_head_line(head, &rest, &line);) {
        double weight;
        if (is_blank_or_comment(line))
            continue;
        survey.lines++;
        if (!sd_parse_weight(sd_take_last_word(&line), &weight) || holds_time_of_day(line))
            continue;
        survey.counted++;
        survey.nested +=
            memchr(line.at, ';', line.length) && !memmem(line.at, line.length, "; ", 2);
        survey.spaced += !line.length || memchr(line.at, ' ', line.length);
        survey.counted_twice += sd_parse_weight(sd_take_last_word(&line), &weight) && line.length;
    }
    return survey;
}

static int sniff(const struct sd_head *head)
{
    if (head->binary)
        return SD_NO_FIT;
    struct survey survey = survey_head(head);
    if (!survey.lines) /* one very deep stack */
        return !head->whole && !strchr(head->bytes, ' ') && strchr(head->bytes, ';')
                   ? SD_FALLBACK + 1
                   : SD_NO_FIT;
    if (survey.counted * 2 < survey.lines)
        return SD_NO_FIT;
    bool all = survey.counted == survey.lines;
    if (survey.nested * 4 >= survey.counted)
        return all ? SD_LIKELY : SD_PLAUSIBLE - 1;
    return all && (survey.nested || !survey.spaced) ? SD_PLAUSIBLE - 1 : SD_NO_FIT;
}

static uint32_t add_stack(struct sd_profiles *profiles, struct sd_chars text)
{
    uint32_t stack = SD_NONE;
    while (text.length) {
        size_t length = sd_up_to(text, ';').length;
        if (length)
            stack = sd_profiles_frame(profiles, stack, sd_intern(text.at, length));
        text = sd_chars_from(text, SD_MIN(length + 1, text.length));
    }
    return stack == SD_NONE ? sd_profiles_stack(profiles, SD_NONE, NULL, 0) : stack;
}

/* What one sample weighs; 0 when the weights are no counts of samples. */
static double sample_weight(const records *all, int column)
{
    uint64_t divisor = 0;
    SD_EACH (record, *all) {
        double weight = record->weight[column];
        if (weight != floor(weight) || weight > LARGEST_EXACT)
            return 0;
        for (uint64_t other = (uint64_t)weight; other;) {
            uint64_t rest = divisor % other;
            divisor = other;
            other = rest;
        }
    }
    return divisor >= SHORTEST_PERIOD ? (double)divisor : 1;
}

static void add_column(struct sd_profiles *profiles, const char *event, const records *all,
                       int column)
{
    struct sd_profile *profile =
        sd_profiles_event(profiles, sd_intern_text(event), sd_intern_text("samples"));
    double one = sample_weight(all, column);
    SD_EACH (record, *all) {
        double weight = record->weight[column];
        sd_profile_add(profile, record->stack,
                       (struct sd_weight){weight, one > 0 ? weight / one : 0});
    }
}

static bool read_line(struct sd_profiles *profiles, struct sd_chars line, int columns, records *all)
{
    struct record record = {0};
    while (columns--)
        if (!sd_parse_weight(sd_take_last_word(&line), &record.weight[columns]))
            return false;
    record.stack = add_stack(profiles, line);
    SD_PUSH(*all, record);
    return true;
}

static bool read_folded(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct sd_head head = {0};
    head.bytes = sd_source_head(source, &head.length);
    head.whole = head.length < SD_HEAD_BYTES;
    struct survey survey = survey_head(&head);
    int columns = survey.lines > 1 && survey.counted_twice == survey.lines ? 2 : 1;

    struct sd_profiles *profiles = sd_load_profiles(load);
    SD_SCOPED_BY(sd_lines_free) struct sd_lines lines = {.source = source};
    SD_SCOPED records all = {0};
    bool ok = true;
    while (ok && sd_lines_next(&lines, err)) {
        struct sd_chars line = {lines.text, lines.length};
        if (is_blank_or_comment(line) || read_line(profiles, line, columns, &all))
            continue;
        if (lines.unterminated && all.count)
            sd_load_warn(load, source, "the last line is cut short, and was left out");
        else
            ok = sd_fail_line(err, lines.number,
                              "a folded stack must end with a space and a count, not '%.60s'",
                              sd_take_last_word(&line).at);
    }
    add_column(profiles, columns == 2 ? "before" : "samples", &all, 0);
    if (columns == 2) {
        add_column(profiles, "after", &all, 1);
        sd_load_warn(load, source, "each stack has two counts: choose with --event before|after");
    }
    return ok && !lines.failed;
}

const struct sd_reader sd_folded_reader = {
    .name = "folded",
    .summary = "folded stacks, as FlameGraph, py-spy and async-profiler write them",
    .yields = SD_PROFILES,
    .sniff = sniff,
    .read = read_folded,
};
