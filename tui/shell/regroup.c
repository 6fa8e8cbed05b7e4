/* Making the groups anew without a restart: other inputs, a split, or other request types. */
#include "core/base/letters.h"
#include "tui/shell/shell.h"
#include <string.h>

bool sd_tui_can_regroup(const struct sd_tui *tui)
{
    return tui->shell->setup->regroup && !sd_comparison_asks_a_server(tui->comparison);
}

struct attempt {
    const struct sd_tui_setup *setup;
    const struct sd_regrouping *wish;
    struct sd_comparison *result;
    struct sd_error err;
};

static void try_regrouping(void *context, const atomic_bool *cancel)
{
    struct attempt *attempt = context;
    (void)cancel;
    attempt->result =
        attempt->setup->regroup(attempt->setup->regroup_context, attempt->wish, &attempt->err);
}

/* Frees the wish's flags. The screens change once the key that led here has been handled. */
static void regroup(struct sd_tui *tui, struct sd_regrouping *wish)
{
    struct attempt attempt = {tui->shell->setup, wish, .result = NULL};
    if (!sd_tui_wait(tui, "Making the groups", try_regrouping, &attempt))
        sd_tui_say(tui, "That could not be stopped; the groups are made.");
    sd_settings_free(&wish->flags);
    tui->shell->regrouped = attempt.result;
    if (!attempt.result)
        sd_tui_complain(tui, &attempt.err);
}

/* Of the present choices, either those that are named or all the others. */
static void keep_choices(const struct sd_tui *tui, bool named, const char *const *names,
                         sd_settings *flags)
{
    SD_SCOPED_BY(sd_settings_free) sd_settings all = {0};
    tui->shell->setup->spell_choices(tui->comparison, &all);
    SD_EACH (flag, all)
        if (sd_is_one_of(flag->name, names) == named)
            sd_settings_add(flags, flag->name, flag->value);
}

/* Ranges and ticks were set for the old groups, and mean nothing for new ones. */
static struct sd_regrouping wish_for(const struct sd_tui *tui, const struct sd_incident *a,
                                     const struct sd_incident *b)
{
    struct sd_regrouping wish = {.incident = {a, b}};
    keep_choices(tui, true, (const char *const[]){"metric", "stat", "filter", NULL}, &wish.flags);
    return wish;
}

static void open_input(struct sd_tui *tui, enum sd_side side, const char *path)
{
    struct sd_incident *const *incident = tui->comparison->incident;
    struct sd_regrouping wish = wish_for(tui, incident[SD_A], incident[SD_B]);
    wish.path[side] = path;
    regroup(tui, &wish);
}

static void split(struct sd_tui *tui, const char *flag, const char *value)
{
    struct sd_regrouping wish = wish_for(tui, tui->comparison->incident[SD_B], NULL);
    sd_settings_add(&wish.flags, flag, value);
    regroup(tui, &wish);
}

void sd_tui_split_off(struct sd_tui *tui, const char *term)
{
    split(tui, "b-filter", term);
}

static void choose_types(struct sd_tui *tui, const char *how)
{
    const struct sd_comparison *c = tui->comparison;
    struct sd_regrouping wish = {
        .incident = {c->incident[c->swapped],
                     c->grouping == SD_TWO_INPUTS ? c->incident[!c->swapped] : NULL}};
    keep_choices(tui, false, (const char *const[]){"type", "focus", NULL}, &wish.flags);
    sd_settings_add(&wish.flags, "types", how);
    regroup(tui, &wish);
}

enum { OPEN_A, OPEN_B, BY_VALUE, BY_TIME, BY_SPEED, BY_ROOT, BY_SHAPE, BY_ATTRIBUTE, AS_OPENED };

void sd_shell_ask_regrouping(struct sd_press press)
{
    static const char *const items[] = {
        [OPEN_A] = "Open another input as A",
        [OPEN_B] = "Open another input as B",
        [BY_VALUE] = "Split B's input by an attribute",
        [BY_TIME] = "Split B's input at a time",
        [BY_SPEED] = "Split B's input into its slow requests and the rest",
        [BY_ROOT] = "Tell request types apart by their root",
        [BY_SHAPE] = "Tell request types apart by the calls they make",
        [BY_ATTRIBUTE] = "Tell request types apart by an attribute",
        [AS_OPENED] = "Go back to the comparison that was first opened",
    };
    static const char *const questions[SD_LENGTH(items)] = {
        [OPEN_A] = "Open as A",
        [OPEN_B] = "Open as B",
        [BY_VALUE] = "Attribute (KEY, or KEY=A,B)",
        [BY_TIME] = "Time (14:05, or a date)",
        [BY_ATTRIBUTE] = "Attribute",
    };
    struct sd_tui *tui = press.tui;
    uint32_t choice = sd_tui_pick(tui, "Regroup", items, SD_LENGTH(items), 0);
    if (choice == SD_NONE)
        return;
    SD_SCOPED char *answer = choice <= OPEN_B    ? sd_tui_ask_path(tui, questions[choice], "")
                             : questions[choice] ? sd_tui_ask(tui, questions[choice], "")
                                                 : NULL;
    if (questions[choice] && !(answer && *answer))
        return;
    if (choice <= OPEN_B)
        open_input(tui, choice == OPEN_A ? SD_A : SD_B, answer);
    else if (choice <= BY_TIME)
        split(tui, choice == BY_VALUE ? "split" : "split-at", answer);
    else if (choice == BY_SPEED)
        split(tui, "groups", "slow");
    else if (choice <= BY_SHAPE)
        choose_types(tui, choice == BY_ROOT ? "root" : "structure");
    else if (choice == BY_ATTRIBUTE)
        choose_types(tui, sd_lasting("attribute:%s", answer));
    else
        regroup(tui, &(struct sd_regrouping){.as_opened = true});
}
