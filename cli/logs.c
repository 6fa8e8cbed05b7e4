#include "report/results/logs.h"
#include "cli/log_inputs.h"
#include "cli/options.h"
#include "cli/tree_output.h"
#include "core/base/timestamp.h"
#include "core/logs/aliases.h"
#include "core/logs/join.h"
#include "io/text/json_out.h"
#include <limits.h>
#include <unistd.h>

#define BRIEF_SEQUENCES 5U

static const struct sd_flag options[] = {
    {"lines", NULL, "list the records; in JSON, each one's template id, in file order", 0},
    {"digest", NULL, "draw the sequences as an icicle and list more of them; as CSV, only them", 0},
    {"window", "TIME", "how long a sequence may last (default: 2s)",
     SD_DURATION_IN(digest_window_ns, 0), .initial = "2s"},
    {"top", "N", "rows of a text table; 0 for all (default: 40)", SD_ROWS_IN(most_rows),
     .initial = "40"},
    {"anonymise", NULL, "write the log with aliases for private names, and without secrets", 0},
    {0},
};

struct job {
    const struct sd_arguments *arguments;
    struct sd_log_groups groups;
    struct sd_log_output output;
    struct sd_error *err;

    enum sd_side side; /* of the records being written */
    struct sd_aliases *aliases;
    struct sd_listing_writer table;
    struct sd_json_rows rows;
    sd_buffer text, hidden;
};

typedef void record_writer(struct job *job, struct sd_log_scan *scan);

static bool write_records(struct job *job, bool file_order, record_writer *write_one)
{
    for (job->side = SD_A; job->side < SD_SIDES; job->side++) {
        struct sd_log_scan scan;
        if (!sd_log_scan_begin(&scan, &job->groups, job->side, &job->arguments->options.log_filter,
                               job->err))
            return false;
        scan.cursor.file_order = file_order;
        while (!ferror(stdout) && sd_log_scan_next(&scan))
            write_one(job, &scan);
        sd_log_scan_end(&scan);
    }
    return true;
}

static void write_template_id(struct job *job, struct sd_log_scan *scan)
{
    sd_json_row(&job->rows, json_integer(scan->template_row + 1));
}

static void write_csv_record(struct job *job, struct sd_log_scan *scan)
{
    const struct sd_log_record *record = &scan->cursor.record;
    job->text.count = 0;
    sd_append_chars(&job->text, sd_log_message(&scan->cursor));
    sd_listing_add(
        &job->table,
        &(struct sd_record_row){
            .group = job->side == SD_A ? "A" : "B",
            .file = scan->cursor.logs->files.at[record->file].name,
            .line = record->line,
            .time = record->time_ns == SD_NO_TIME ? NULL : sd_rfc3339(record->time_ns).text,
            .level = record->level ? sd_level_names[record->level] : NULL,
            .service = record->service,
            .trace_id = sd_log_is_traced(record) ? sd_trace_id_text(record->trace).text : NULL,
            .template_id = scan->template_row + 1,
            .message = sd_buffer_text(&job->text),
        });
}

/* The lines of a stack trace stay lines; all else that could act on a terminal is escaped. */
static void print_escaped(sd_buffer *text, const char *indent)
{
    char *rest = sd_buffer_text(text);
    for (size_t i = 0; i < text->count; i++)
        if (!rest[i] || rest[i] == '\t')
            rest[i] = ' ';
    for (const char *line, *lead = ""; (line = strsep(&rest, "\n")); lead = indent)
        sd_print(stdout, "%s%s\n", lead, line);
}

static void write_text_record(struct job *job, struct sd_log_scan *scan)
{
    const struct sd_log_record *record = &scan->cursor.record;
    job->text.count = 0;
    if (job->groups.two_sided)
        sd_append_text(&job->text, job->side == SD_A ? "A " : "B ");
    sd_append_format(&job->text, "%s:%u %s ",
                     scan->cursor.logs->files.at[record->file].name + job->groups.folder_length,
                     record->line, sd_template_name(scan->template_row).text);
    sd_append_log_record(&job->text, &scan->cursor);
    print_escaped(&job->text, "    ");
}

static void write_aliased_record(struct job *job, struct sd_log_scan *scan)
{
    job->text.count = job->hidden.count = 0;
    if (scan->cursor.record.raw_length)
        sd_append_chars(&job->text, sd_log_raw(&scan->cursor));
    else
        sd_append_log_record(&job->text, &scan->cursor);
    sd_aliases_hide(job->aliases, sd_chars_in(&job->text), &job->hidden);
    if (job->output.columns < INT_MAX) {
        print_escaped(&job->hidden, "");
    } else {
        sd_append_text(&job->hidden, "\n");
        fwrite(job->hidden.at, 1, job->hidden.count, stdout);
    }
}

static bool anonymise(struct job *job)
{
    if (job->arguments->format != SD_TEXT)
        return sd_fail(job->err,
                       "--anonymise writes the log as it is laid out, and takes no --format");
    job->aliases = sd_aliases_new();
    if (!sd_aliases_configure(job->aliases, &job->arguments->options.aliases, job->err))
        return false;
    for (int side = SD_A; side < SD_SIDES; side++)
        sd_aliases_learn_logs(job->aliases, job->groups.logs[side]);
    const struct sd_logs *first = job->groups.logs[SD_A];
    return write_records(job, first && first->files.count == 1, write_aliased_record);
}

static bool list_records(struct job *job)
{
    if (job->arguments->format == SD_TEXT)
        return write_records(job, false, write_text_record);
    job->table =
        sd_listing_begin(stdout, (struct sd_listing){.columns = sd_record_columns}, SD_CSV);
    bool done = write_records(job, false, write_csv_record);
    sd_listing_end(&job->table);
    return done;
}

static bool print_json(struct job *job)
{
    const sd_notes *warnings = &job->groups.comparison->warnings;
    if (!sd_has_flag(job->arguments, "lines")) {
        sd_json_report(stdout, warnings, sd_log_report_json(&job->output));
        return true;
    }
    job->rows = sd_json_rows_begin(stdout, warnings, sd_log_report_json(&job->output), "lines");
    bool done = write_records(job, true, write_template_id);
    sd_json_rows_end(&job->rows);
    return done;
}

static void print_tree(struct job *job)
{
    struct sd_diff diff;
    sd_digest_diff(&job->output.report->digest, &job->groups.templates, job->groups.two_sided,
                   &diff);
    sd_print_tree(job->arguments, &diff, "Sequences of log templates");
    sd_diff_free(&diff);
}

static void print_clues(const struct sd_comparison *comparison)
{
    SD_SCOPED sd_log_clues clues = {0};
    sd_find_log_clues(comparison, &clues);
    SD_EACH (clue, clues) {
        SD_SCOPED char *text = sd_log_clue_text(comparison, clue);
        sd_print(stdout, clue == clues.at ? "\n%s\n" : "%s\n", text);
    }
}

static void print_text(struct job *job)
{
    bool digest = sd_has_flag(job->arguments, "digest");
    sd_print_log_totals(&job->output);
    if (job->output.report->templates.count == 0)
        return;
    putchar('\n');
    sd_print_templates(&job->output);
    putchar('\n');
    if (digest) {
        print_tree(job);
        putchar('\n');
    }
    sd_print_sequences(&job->output,
                       digest ? job->output.top : SD_MIN(job->output.top, BRIEF_SEQUENCES));
    print_clues(job->groups.comparison);
}

static bool print_report(struct job *job)
{
    enum sd_output_format format = job->arguments->format;
    struct sd_log_report report;
    bool done = true;
    if (!sd_log_report_build(&report, &job->groups, &job->arguments->options.log_filter,
                             job->output.window_ns, job->err))
        return false;
    job->output.report = &report;
    if (format == SD_CSV && sd_has_flag(job->arguments, "digest"))
        sd_print_sequences_csv(&job->output);
    else if (format == SD_CSV)
        sd_print_listing(stdout, sd_template_listing(&job->output), SD_CSV, SIZE_MAX);
    else if (format == SD_JSON)
        done = print_json(job);
    else if (format == SD_TEXT)
        print_text(job);
    else
        print_tree(job);
    job->output.report = NULL;
    sd_log_report_free(&report);
    return done;
}

static bool print_logs(struct job *job)
{
    if (!job->groups.logs[SD_A] && !job->groups.logs[SD_B])
        return sd_fail(job->err, "the input holds no log records");
    if (sd_has_flag(job->arguments, "anonymise"))
        return anonymise(job);
    if (sd_has_flag(job->arguments, "lines") && (job->arguments->format & (SD_TEXT | SD_CSV)))
        return list_records(job);
    return print_report(job);
}

static void warn_of_side_without_logs(const struct sd_log_groups *groups, struct sd_comparison *c)
{
    SD_SCOPED_BY(sd_notes_free) sd_notes warnings = {0};
    for (int side = 0; groups->two_sided && side < SD_SIDES; side++)
        if (!groups->logs[side] && groups->logs[!side])
            sd_note(&warnings, "%c (%s) holds no log records", 'A' + side, c->label[side]);
    sd_add_warnings(&c->warnings, &warnings);
}

static enum sd_exit run(struct sd_arguments *arguments, struct sd_error *err)
{
    struct job job = {.arguments = arguments, .err = err};
    job.output =
        (struct sd_log_output){.groups = &job.groups,
                               .window_ns = arguments->options.digest_window_ns,
                               .top = arguments->options.most_rows,
                               .columns = isatty(STDOUT_FILENO) ? sd_output_columns() : INT_MAX};
    /* Two groups' counts are set against their requests, if they have any. */
    bool has_choices = SD_FIND(flag, arguments->settings, sd_is_choice(flag->name));
    unsigned wanted = has_choices || sd_has_two_groups(arguments) ? SD_SPANS : 0;
    SD_OWNED(sd_comparison) *comparison = sd_open_logs(arguments, wanted, err);
    if (!comparison)
        return SD_EXIT_ERROR;
    sd_log_groups_init(&job.groups, comparison);
    warn_of_side_without_logs(&job.groups, comparison);
    bool done = print_logs(&job);
    sd_aliases_free(job.aliases);
    SD_FREE(job.text);
    SD_FREE(job.hidden);
    sd_log_groups_free(&job.groups);
    return sd_exit_of(done);
}

const struct sd_command sd_logs_command = {
    .name = "logs",
    .operands = "IN...",
    .summary = "Shrink logs to templates and a digest, or compare two groups of them",
    .examples =
        "spandiff logs /var/log/syslog app.log        # merged by time\n"
        "spandiff logs --compare before.log after.log # what is new, gone or more frequent\n"
        "spandiff logs app.log --level error --from 14:05 --lines\n"
        "spandiff logs app.log --anonymise > shareable.log\n",
    .formats = SD_TABLE_FORMATS | SD_TREE_FORMATS,
    .reads = true,
    .compares = true,
    .flags = {options, sd_log_input_options, sd_log_filter_flags, sd_alias_flags},
    .run = run,
};
