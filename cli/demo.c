/* spandiff demo [NAME]: the terminal interface on recordings that come with the program. */
#include "cli/open.h"
#include "io/system/bundled.h"
#include <libgen.h>
#include <string.h>

#define SUFFIX ".tar.zst"

/* The summaries leave the place of each fault for examples/labs to ask about. */
static const struct demo {
    const char *name, *summary;
    const char *inputs[SD_SIDES]; /* NAME.tar.zst in the folder of recordings */
} demos[] = {
    {"lock", "Threads contend for a lock (the default)", {"tiny-base", "tiny-lock"}},
    {"patch", "A patch changes the calls a request makes", {"base", "n-plus-one"}},
    {"cpu", "Threads contend for the CPUs", {"base", "cpu-hog"}},
    {"disk", "Disk and network waits, on two machines", {"two-hosts", "two-hosts-disk"}},
    {"deadlock", "Two services wait for each other for ever", {"base", "deadlock"}},
    {"web", "Three real servers that have no spans", {"web-base", "web-rowlock"}},
};

static const struct sd_flag options[] = {
    {"list", NULL, "list the demos, and the recordings that each compares", 0},
    {"folder", NULL, "print the folder that holds recordings/, labs/ and programs/", 0},
    {0},
};

static void fill_input(struct sd_field *field)
{
    const char *const *input = sd_field_member(field);
    sd_field_text(field, "%s%s", *input, field->face == SD_IN_JSON ? SUFFIX : "");
}

static const struct sd_column columns[] = {
    {"name", .key = "name", SD_MEMBER(struct demo, name)},
    {"what it shows", .key = "summary", .csv_key = "what it shows",
     SD_MEMBER(struct demo, summary)},
    {"A", .key = "a", .csv_key = "A", SD_FILL_FROM(struct demo, inputs[SD_A], fill_input)},
    {"B", .key = "b", .csv_key = "B", SD_FILL_FROM(struct demo, inputs[SD_B], fill_input)},
    {0},
};

static bool list_demos(enum sd_output_format format, struct sd_error *err)
{
    if (format & SD_TREE_FORMATS)
        return sd_fail(err, "--list prints text, json, csv or markdown");
    struct sd_listing listing = {columns, .items = demos, sizeof *demos, SD_LENGTH(demos)};
    sd_report_listing(listing, format, NULL, NULL, "demos");
    return true;
}

static bool print_folder(struct sd_error *err)
{
    SD_SCOPED char *path = sd_bundled_path("recordings", err);
    if (!path)
        return false;
    puts(dirname(path));
    return true;
}

static enum sd_exit open_demo(const struct demo *demo, struct sd_arguments *arguments,
                              struct sd_error *err)
{
    arguments->operands.count = 0;
    for (enum sd_side side = 0; side < SD_SIDES; side++) {
        SD_SCOPED char *path =
            sd_bundled_path(sd_lasting("recordings/%s" SUFFIX, demo->inputs[side]), err);
        if (!path)
            return SD_EXIT_ERROR;
        SD_PUSH(arguments->operands, sd_lasting("%s", path));
    }
    return sd_open_command.run(arguments, err);
}

static enum sd_exit run_demo(struct sd_arguments *arguments, struct sd_error *err)
{
    const char *name = arguments->operands.count ? arguments->operands.at[0] : demos[0].name;
    if (sd_has_flag(arguments, "list"))
        return sd_exit_of(list_demos(arguments->format, err));
    if (sd_has_flag(arguments, "folder"))
        return sd_exit_of(print_folder(err));
    if (arguments->operands.count > 1)
        return sd_exit_of(sd_fail(err, "demo takes one name; see spandiff demo --list"));
    for (const struct demo *demo = demos; demo < demos + SD_LENGTH(demos); demo++)
        if (strcmp(demo->name, name) == 0)
            return open_demo(demo, arguments, err);
    return sd_exit_of(sd_fail(err, "no demo is called '%s'; see spandiff demo --list", name));
}

const struct sd_command sd_demo_command = {
    .name = "demo",
    .operands = "[NAME]",
    .summary = "Explore a slowdown that was recorded with its kernel trace",
    .examples = "spandiff demo\n"
                "spandiff demo --list\n"
                "spandiff demo deadlock --no-why\n"
                "cd \"$(spandiff demo --folder)/labs\"\n",
    .formats = SD_TABLE_FORMATS | SD_MARKDOWN | SD_TREE_FORMATS,
    .compares = true,
    .flags = {options, sd_diff_flags, sd_tui_options},
    .run = run_demo,
};
