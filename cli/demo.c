/* spandiff demo [NAME]: the terminal interface on recordings that come with the program. */
#include "cli/open.h"
#include "formats/source/bundled.h"
#include "tui/tui.h"
#include <string.h>

static const struct demo {
    const char *name, *summary;
    const char *inputs[SD_SIDES]; /* B is NULL for one group */
} demos[] = {
    {"lock",
     "A small shop, before and after a thread began to hold a lock for too long",
     {"recordings/tiny-base.tar.zst", "recordings/tiny-lock.tar.zst"}},
};

static const struct sd_option options[] = {
    {"list", NULL, "list the demos", 0},
    {0},
};

static void list_demos(void)
{
    struct sd_table_writer *table = sd_table_begin(stdout, SD_TABLE_TEXT, "name,what it shows");
    for (const struct demo *demo = demos; demo < demos + SD_LENGTH(demos); demo++) {
        sd_cell(table, demo->name);
        sd_cell(table, demo->summary);
    }
    sd_table_end(table);
}

static enum sd_exit open_demo(const struct demo *demo, struct sd_arguments *arguments,
                              struct sd_error *err)
{
    char *paths[SD_SIDES] = {0};
    bool found = true;
    arguments->operands.count = 0;
    for (enum sd_side side = 0; found && side < SD_SIDES && demo->inputs[side]; side++) {
        paths[side] = sd_bundled_path(demo->inputs[side], err);
        found = paths[side] != NULL;
        SD_PUSH(arguments->operands, paths[side]);
    }
    enum sd_exit status = found ? sd_open_command.run(arguments, err) : SD_EXIT_ERROR;
    arguments->operands.count = 0;
    free(paths[SD_A]);
    free(paths[SD_B]);
    return status;
}

static enum sd_exit run_demo(struct sd_arguments *arguments, struct sd_error *err)
{
    const char *name = arguments->operands.count ? arguments->operands.at[0] : demos[0].name;
    if (sd_setting(&arguments->settings, "list")) {
        list_demos();
        return SD_EXIT_DONE;
    }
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
                "spandiff demo --list\n",
    .formats = SD_TABLE_FORMATS | SD_MARKDOWN | SD_TREE_FORMATS,
    .compares = true,
    .options = {options, sd_tui_options},
    .run = run_demo,
};
