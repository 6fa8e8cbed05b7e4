/* The table of sadf -d, and sar's binary files, which sadf turns into it. */
#include "formats/counters/section.h"
#include "io/system/proc.h"
#include "io/system/scratch.h"
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HOST, INTERVAL, TIME, LEADING };

/* The separator that the first header shows, or 0. Restarts and comments may come before it. */
static char separator_in(const char *head)
{
    const char *header = strstr(head, "# hostname");
    if (!header || (header > head && !strchr("\n\r\"", header[-1])))
        return 0;
    const char *after = header + strlen("# hostname");
    after += *after == '"';
    return *after && !strncmp(after + 1 + strspn(after + 1, "\" "), "interval", 8) ? *after : 0;
}

static void add_row(struct sd_counter_builder *builder, struct sd_section *section,
                    const struct sd_csv_in *csv, size_t count)
{
    struct sd_sample_time time;
    if (SD_IS(sd_csv_in_field(csv, INTERVAL), "-1")) /* a restart or a comment */
        return;
    if (count <= LEADING || !sd_section_fits(section, count - LEADING) ||
        !sd_parse_sample_time(&builder->times, csv, csv->fields.at[TIME], &time)) {
        sd_builder_skip(builder, csv->line);
        return;
    }
    builder->table.host = sd_intern_chars(csv->fields.at[HOST]);
    sd_section_add(section, builder, sd_builder_sample_at(builder, time), csv->fields.at + LEADING,
                   count - LEADING);
}

/* Reads the text of sadf -d from `text`; messages name `source`. */
static bool read_sections(struct sd_load *load, struct sd_source *source, struct sd_source *text,
                          struct sd_error *err)
{
    struct sd_counter_builder builder = sd_builder_begin(load, source);
    SD_SCOPED_BY(sd_section_free) struct sd_section section = {0};
    struct sd_csv_in csv;
    char separator = separator_in(sd_source_head(text, NULL));
    sd_csv_in_open(&csv, text);
    csv.separator = separator ? separator : ';';
    csv.title_rows = 0;
    while (sd_csv_in_next(&csv, err)) {
        size_t count = csv.fields.count;
        while (count > LEADING && !csv.fields.at[count - 1].length) /* a spreadsheet's padding */
            count--;
        if (SD_IS(csv.fields.at[HOST], "# hostname") && count > LEADING)
            sd_section_begin(&section, csv.fields.at + LEADING, count - LEADING);
        else if (!SD_STARTS(csv.fields.at[0], "sep="))
            add_row(&builder, &section, &csv, count);
        builder.cut = csv.unterminated;
    }
    sd_csv_in_close(&csv);
    return sd_builder_end(&builder, !csv.failed, err);
}

static int sniff_table(const struct sd_head *head)
{
    return !head->binary && separator_in(head->bytes) ? SD_CERTAIN : SD_NO_FIT;
}

static bool read_table(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    if (strstr(sd_source_head(source, NULL), "[...]"))
        return sd_fail_line(err, 1, "with -h, sadf leaves out headings; run it without");
    return read_sections(load, source, source, err);
}

const struct sd_reader sd_sadf_reader = {
    .name = "sadf",
    .summary = "sar's counters as sadf -d prints them",
    .yields = SD_COUNTERS,
    .sniff = sniff_table,
    .read = read_table,
};

static int sniff_binary(const struct sd_head *head)
{
    /* sysstat's magic number and the high byte of the format's, in either byte order. */
    const char *at = head->bytes;
    bool fits = head->binary && head->length > 8 &&
                ((!memcmp(at, "\x96\xd5", 2) && at[3] == 0x21) || !memcmp(at, "\xd5\x96\x21", 3));
    return fits ? SD_LIKELY - 1 : SD_NO_FIT; /* so that a folder is read even without sadf */
}

static bool fail_with_complaint(const char *log, struct sd_error *err)
{
    SD_SCOPED char *said = sd_read_small_file("%s", log);
    return sd_fail(err,
                   "sadf cannot read this file of sar's (%.*s); run 'sadf -d FILE -- -A' where it "
                   "was recorded",
                   said ? (int)SD_MIN(strcspn(said, "\n"), 200) : 0, said ? said : "");
}

static bool run_sadf(const char *input, const char *output, const char *log, struct sd_error *err)
{
    /* sadf takes a name that starts with a dash or is a number for something else. */
    SD_SCOPED char *path = sd_format("%s%s", *input == '/' ? "" : "./", input);
    char *words[] = {"sadf", "-d", path, "--", "-A", NULL}, *environment[] = {"LC_ALL=C", NULL};
    posix_spawn_file_actions_t files;
    pid_t pid;
    int status = 0;
    if (posix_spawn_file_actions_init(&files) ||
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output, O_WRONLY | O_CREAT, 0600) ||
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log, O_WRONLY | O_CREAT, 0600))
        sd_out_of_memory();
    int fault = posix_spawnp(&pid, words[0], &files, NULL, words, environment);
    posix_spawn_file_actions_destroy(&files);
    if (fault)
        return sd_fail(err, "sar's binary files are read through sadf, of the sysstat package: %s",
                       fault == ENOENT ? "it is not installed" : strerror(fault));
    (void)TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return !status || fail_with_complaint(log, err);
}

static bool read_binary(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    SD_SCOPED char *input = sd_source_file(source, err),
                   *output = input ? sd_scratch_path(err) : NULL;
    SD_SCOPED char *log = output ? sd_scratch_path(err) : NULL;
    SD_OWNED(sd_source) *text = log && run_sadf(input, output, log, err)
                                    ? sd_source_open(output, sd_source_name(source), err)
                                    : NULL;
    bool ok = text && read_sections(load, source, text, err);
    if (log) {
        unlink(output);
        unlink(log);
    }
    return ok;
}

const struct sd_reader sd_sar_binary_reader = {
    .name = "sar-binary",
    .summary = "sar's binary files, through sadf",
    .yields = SD_COUNTERS,
    .sniff = sniff_binary,
    .read = read_binary,
};
