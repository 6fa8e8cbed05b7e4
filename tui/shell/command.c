/* The command line that prints what is on screen. It never holds credentials. */
#include "io/http/url.h"
#include "report/write/table.h"
#include "tui/shell/shell.h"
#include <string.h>

static void append_word(sd_buffer *out, const char *word)
{
    SD_SCOPED char *shown = sd_url_shown(word);
    sd_append_text(out, " ");
    sd_append_shell_word(out, shown);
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

struct call {
    const char *command;
    bool one_side;
    bool has_choices; /* `flags` holds the comparison's */
    sd_settings flags;
};

/* Whether a flag that the user gave still holds, and means something to the command. */
static bool carries_over(const struct sd_tui *tui, const struct call *call, const char *name)
{
    bool (*takes)(const char *, const char *) = tui->shell->setup->takes;
    if (sd_setting(&call->flags, name) ||
        ((call->has_choices || call->one_side) && tui->shell->setup->is_choice(name)) ||
        (call->one_side && names_input(name)) || strcmp(name, "cursor-span") == 0)
        return false;
    return !takes || takes(call->command, name);
}

/* Frees the call's flags. */
static char *spell_out(const struct sd_tui *tui, struct call *call)
{
    const struct sd_tui_setup *setup = tui->shell->setup;
    const sd_settings *given = tui->settings;
    sd_buffer out = {0};
    sd_append_format(&out, "spandiff %s", call->command);
    const char *operand = sd_setting(&call->flags, SD_FIRST_OPERAND);
    if (operand) /* a space keeps it from being taken for a flag */
        append_word(&out, *operand == '-' ? sd_lasting(" %s", operand) : operand);
    if (call->one_side)
        append_inputs_of_side(&out, tui);
    for (size_t i = 0; !call->one_side && i < setup->operand_count; i++)
        append_word(&out, setup->operands[i]);
    for (size_t i = 0; given && i < given->count; i++)
        if (carries_over(tui, call, given->at[i].name))
            append_flag(&out, &given->at[i]);
    SD_EACH (flag, call->flags)
        if (strcmp(flag->name, SD_FIRST_OPERAND) != 0)
            append_flag(&out, flag);
    sd_settings_free(&call->flags);
    return sd_buffer_text(&out);
}

char *sd_shell_command(const struct sd_tui *tui)
{
    const struct sd_screen *screen = tui->shell->current;
    const struct sd_view *view = screen->view;
    SD_SCOPED_BY(sd_settings_free) sd_settings own = {0};
    if (view->describe)
        view->describe(screen->state, &own);
    struct call call = {view->command, .one_side = view->one_side && !sd_setting(&own, "side")};
    call.has_choices = !call.one_side && (view->compares_spans || view->follows_selection);
    if (call.has_choices)
        tui->shell->setup->spell_choices(tui->comparison, &call.flags);
    SD_EACH (flag, own)
        sd_settings_add(&call.flags, flag->name, flag->value);
    return spell_out(tui, &call);
}

struct sd_label sd_shell_span_text(const struct sd_tui *tui, enum sd_side side, uint32_t span)
{
    const struct sd_spans *spans = &tui->comparison->incident[side]->spans;
    return sd_label_of("%c:%s:%s", 'a' + side, sd_span_trace_text(spans, span).text,
                       sd_span_id_text(spans->id[span]).text);
}

void sd_shell_describe(const struct sd_tui *tui, sd_settings *flags)
{
    const char *path = sd_comparison_path(tui->comparison, tui->node);
    tui->shell->setup->spell_choices(tui->comparison, flags);
    sd_settings_add(flags, "screen", tui->shell->current->view->name);
    if (tui->span != SD_NONE)
        sd_settings_add(flags, "cursor-span", sd_shell_span_text(tui, tui->side, tui->span).text);
    else if (path)
        sd_settings_add(flags, "cursor", path);
}

char *sd_shell_reopening_command(const struct sd_tui *tui)
{
    struct call call = {"open", .has_choices = true};
    sd_shell_describe(tui, &call.flags);
    return spell_out(tui, &call);
}

char *sd_shell_choices_text(const struct sd_tui *tui)
{
    SD_SCOPED_BY(sd_settings_free) sd_settings flags = {0};
    sd_buffer text = {0};
    tui->shell->setup->spell_choices(tui->comparison, &flags);
    SD_EACH (flag, flags)
        if (strcmp(flag->name, "metric") != 0 &&
            strcmp(flag->name, "stat") != 0) /* select nothing */
            append_flag(&text, flag);
    return sd_buffer_text(&text);
}
