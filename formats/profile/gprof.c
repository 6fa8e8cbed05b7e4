/* gprof's report: self times from the flat profile, and call counts from the call graph. */
#include "core/profile/estimate.h"
#include "formats/profile/common.h"
#include "formats/symbols/names.h"
#include <ctype.h>

#define MOST_CALLS 1e18

enum section { PROSE, FLAT, GRAPH };

struct report {
    struct sd_call_counts counts;
    enum section section;
    bool has_flat, has_graph, in_cycles, in_thousands;
    uint32_t caller; /* the function whose entry of the graph is being read, or SD_NONE */
    double sample_weight;
};

static int sniff(const struct sd_head *head)
{
    const char *text = head->bytes;
    bool flat = strstr(text, "Flat profile:") && strstr(text, " cumulative ");
    bool graph = strstr(text, "Call graph") && strstr(text, "\nindex ") && strstr(text, " called ");
    return !head->binary && (flat || graph) ? SD_CERTAIN : SD_NO_FIT;
}

/* Takes the first word if it is a number. "5/37" and "5+69" give 5. */
static bool take_number(struct sd_chars *line, double *number)
{
    struct sd_chars rest = *line, word = sd_take_word(&rest);
    for (size_t i = 0; i < word.length; i++)
        if (word.at[i] == '/' || word.at[i] == '+')
            word.length = i;
    if (!sd_parse_weight(word, number))
        return false;
    *line = rest;
    return true;
}

/* Returns how many of at most `most` there were. */
static int take_numbers(struct sd_chars *line, double *numbers, int most)
{
    int count = 0;
    while (count < most && take_number(line, &numbers[count]))
        count++;
    return count;
}

/* From "eval <cycle 2> [4]". SD_NONE for a cycle as a whole. */
static uint32_t function_named(struct report *report, struct sd_chars name)
{
    struct sd_chars rest = name, index = sd_take_last_word(&rest);
    if (rest.length && index.length > 2 && strchr("[(", index.at[0]) &&
        isdigit((unsigned char)index.at[1]))
        name = rest;
    const char *cycle = memmem(name.at, name.length, "<cycle ", strlen("<cycle "));
    if (cycle)
        name.length = (size_t)(cycle - name.at);
    name = sd_chars_trimmed(name);
    return name.length
               ? sd_counted_function(&report->counts, sd_function_name(name.at, name.length))
               : SD_NONE;
}

static bool read_flat_line(struct report *report, struct sd_chars line)
{
    enum { PERCENT, CUMULATIVE, SELF, CALLS, COLUMNS = 6 };
    double numbers[COLUMNS] = {0};
    if (take_numbers(&line, numbers, COLUMNS) <= SELF)
        return false;
    uint32_t row = function_named(report, line);
    if (row != SD_NONE) {
        report->counts.functions.at[row].self += numbers[SELF];
        report->counts.functions.at[row].calls += (uint64_t)SD_MIN(numbers[CALLS], MOST_CALLS);
    }
    return row != SD_NONE;
}

/* An entry lists its callers, then itself after "[index]", then its callees. */
static bool read_graph_line(struct report *report, struct sd_chars line)
{
    enum { PERCENT, SELF, CHILDREN, COLUMNS = 4 };
    double numbers[COLUMNS];
    if (SD_STARTS(line, "---")) {
        report->caller = SD_NONE;
    } else if (SD_STARTS(line, "[")) {
        sd_take_word(&line);
        if (take_numbers(&line, numbers, COLUMNS) <= CHILDREN)
            return false;
        report->caller = function_named(report, line);
        if (report->caller != SD_NONE && !report->has_flat)
            report->counts.functions.at[report->caller].self += numbers[SELF];
    } else if (report->caller != SD_NONE) {
        int count = take_numbers(&line, numbers, COLUMNS - 1);
        uint32_t callee = count ? function_named(report, line) : SD_NONE;
        if (callee == SD_NONE)
            return false;
        sd_count_calls(&report->counts, report->caller, callee,
                       (uint64_t)SD_MIN(numbers[count - 1], MOST_CALLS));
    } else { /* a caller, whose own entry gives the same call */
        return SD_STARTS(line, "<spontaneous>") || take_numbers(&line, numbers, 1);
    }
    return true;
}

static void read_prose(struct report *report, const char *text, struct sd_chars line)
{
    if (SD_STARTS(line, "Each sample counts as ")) {
        line = sd_chars_from(line, strlen("Each sample counts as "));
        take_number(&line, &report->sample_weight);
    } else if (strstr(text, " calls ") &&
               sd_chars_equal(sd_take_last_word(&line), SD_CHARS("name"))) {
        report->section = FLAT;
        report->has_flat = true;
        report->in_cycles = strstr(text, "cycles");
    } else if (SD_STARTS(line, "index ") && strstr(text, " called ")) {
        report->section = GRAPH;
        report->has_graph = true;
    }
}

static bool read_line(struct report *report, const char *text, size_t length)
{
    struct sd_chars line = sd_chars_trimmed((struct sd_chars){text, length});
    if (!line.length || line.at[0] == '\f' || SD_STARTS(line, "Index by")) {
        if (report->counts.functions.count)
            report->section = PROSE;
    } else if (SD_STARTS(line, "(K)")) {
        report->in_thousands = true;
    } else if (report->section == PROSE || SD_STARTS(line, "%") || strstr(text, "Call graph")) {
        report->section = PROSE;
        read_prose(report, text, line);
    } else {
        return report->section == FLAT ? read_flat_line(report, line)
                                       : read_graph_line(report, line);
    }
    return true;
}

static bool read_gprof(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct report report = {.caller = SD_NONE};
    SD_SCOPED_BY(sd_lines_free) struct sd_lines lines = {.source = source};
    bool ok = true;
    while (ok && sd_lines_next(&lines, err)) {
        if (read_line(&report, lines.text, lines.length))
            continue;
        if (lines.unterminated)
            sd_load_warn(load, source, "the last line is cut short, and was left out");
        else
            ok = sd_fail_line(err, lines.number, "this is no row of gprof's %s",
                              report.section == FLAT ? "flat profile" : "call graph");
    }
    if (ok && !report.has_graph)
        sd_load_warn(load, source, "the report has no call graph, so totals are self times");
    const char *unit = !report.in_cycles     ? "seconds"
                       : report.in_thousands ? "kilocycles"
                                             : "cycles";
    struct sd_profiles *profiles = sd_load_profiles(load);
    struct sd_profile *profile = sd_profiles_event(
        profiles, sd_intern_text(report.in_cycles ? unit : "time"), sd_intern_text(unit));
    sd_profile_estimate(profiles, profile, &report.counts, report.sample_weight);
    sd_call_counts_free(&report.counts);
    return ok && !lines.failed;
}

const struct sd_reader sd_gprof_reader = {
    .name = "gprof",
    .summary = "gprof's report",
    .yields = SD_PROFILES,
    .sniff = sniff,
    .read = read_gprof,
};
