/* The command line that prints what is on screen. It never holds credentials. */
#include "formats/http/url.h"
#include "formats/servers/chooser.h"
#include "formats/write/table.h"
#include "tui/shell.h"
#include <string.h>

static void append_word(sd_buffer *out, const char *word)
{
    char *shown = sd_url_shown(word);
    sd_append_text(out, " ");
    sd_append_shell_word(out, shown);
    free(shown);
}

static void append_flag(sd_buffer *out, const struct sd_setting *flag)
{
    sd_append_format(out, " %s%s", flag->name[1] ? "--" : "-", flag->name);
    if (*flag->value)
        append_word(out, flag->value);
}

static bool names_input(const char *flag)
{
    return strcmp(flag, "a") == 0 || strcmp(flag, "b") == 0;
}

static void append_inputs_of_side(sd_buffer *out, const struct sd_tui *tui)
{
    const struct sd_tui_setup *setup = tui->shell->setup;
    const struct sd_comparison *comparison = tui->comparison;
    bool second =
        comparison->grouping == SD_TWO_INPUTS && (tui->side == SD_B) != comparison->swapped;
    bool by_flag = sd_setting(tui->settings, second ? "b" : "a");
    const char *input;
    for (size_t at = 0; (input = sd_setting_next(tui->settings, second ? "b" : "a", &at));)
        append_word(out, input);
    if (!by_flag && setup->operand_count)
        append_word(out, setup->operands[second ? setup->operand_count - 1 : 0]);
}

/* Whether a flag that the user gave still holds, and means something to the screen's command. */
static bool carries_over(const struct sd_tui *tui, const sd_settings *now, const char *name)
{
    const struct sd_view *view = tui->shell->current->view;
    bool (*takes)(const char *, const char *) = tui->shell->setup->takes;
    if (sd_setting(now, name) || (view->compares_spans && sd_comparison_describes(name)) ||
        (view->one_side && names_input(name)))
        return false;
    return !takes || takes(view->command, name);
}

char *sd_shell_command(const struct sd_tui *tui)
{
    const struct sd_shell *shell = tui->shell;
    const struct sd_view *view = shell->current->view;
    const sd_settings *given = tui->settings;
    sd_settings flags = {0};
    sd_buffer out = {0};
    if (view->compares_spans && !view->one_side)
        sd_comparison_describe(tui->comparison, &flags);
    if (view->describe)
        view->describe(shell->current->state, &flags);
    if (sd_chosen_service())
        sd_settings_add(&flags, "service", sd_chosen_service());
    sd_append_format(&out, "spandiff %s", view->command);
    if (view->one_side)
        append_inputs_of_side(&out, tui);
    for (size_t i = 0; !view->one_side && i < shell->setup->operand_count; i++)
        append_word(&out, shell->setup->operands[i]);
    for (size_t i = 0; given && i < given->count; i++)
        if (carries_over(tui, &flags, given->at[i].name))
            append_flag(&out, &given->at[i]);
    SD_EACH (flag, flags)
        append_flag(&out, flag);
    sd_settings_free(&flags);
    return sd_buffer_text(&out);
}
