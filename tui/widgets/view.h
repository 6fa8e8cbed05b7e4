/* What a screen provides, and what it may ask of the interface around it. A new screen is one file
 * with an sd_view, and a row in views.def; screens/table.c is a short example. */
#pragma once
#include "core/cause/why.h"
#include "report/options.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/keys.h"

/* What all screens share. */
struct sd_tui {
    struct sd_comparison *comparison; /* it may have no spans at all */
    const sd_settings *settings;      /* the flags as they were typed */
    const struct sd_options *options;
    struct sd_live *live; /* live.h; NULL unless data keeps coming */
    struct sd_why *why;   /* NULL while it is being worked out, and with --no-why */

    /* What the user is looking at: one screen sets these, and the next one opens there. */
    uint32_t node;     /* of the comparison's tree, or SD_NONE */
    enum sd_side side; /* whose incident `span` is a row of */
    uint32_t span;     /* or SD_NONE */
    int64_t moment_ns; /* a time for the next screen to open at, on `side`; or 0 */
    const struct sd_stack_group *stretches; /* A and B for the Profile screen to take, or NULL */

    struct sd_pattern *search; /* the last one, or NULL */
    uint64_t generation;       /* rises when the selection or the diff changes */
    struct sd_shell *shell;    /* private */
};

struct sd_term {
    const char *term, *meaning; /* a sentence; NULL ends a list */
};

/* Among the flags of `describe`: a word that goes before the inputs. */
#define SD_FIRST_OPERAND "operand"

struct sd_view {
    const char *name;       /* for --screen: "icicle" */
    const char *title;      /* one short word for its tab */
    const char *summary;    /* for the help: what it shows */
    int shortcut;           /* which key of the action "screens" leads here, from 1; or 0 */
    bool untabbed;          /* other screens lead to it, and it has a tab only while it is shown */
    bool compares_spans;    /* takes the keys for metric, request type, filter and swapping */
    bool follows_selection; /* without those keys; its command takes the choices too */
    const struct sd_key *keys;
    const struct sd_term *terms, *more_terms;
    const char *command; /* the one that prints the same, or NULL */
    bool one_side;       /* shows the side in view, as that command does unless given --side */

    /* Whether an input has anything for it: a screen without data has no tab. NULL for one about
     * tui->live, which works while there is no comparison. */
    bool (*reads)(const struct sd_incident *incident);
    size_t size, tui_offset, panes_offset; /* SD_STATE */
    /* Only draws: it must not ask, pick or wait. */
    void (*draw)(void *state, struct sd_area area);

    /* The rest may be NULL. */
    bool (*is_offered)(const struct sd_tui *tui); /* a further condition for its tab */
    /* Set up the state when the screen is first shown, and free what it holds. */
    void (*open)(void *state);
    void (*close)(void *state);
    /* Before drawing, when the screen was just entered or tui->generation rose. */
    void (*update)(void *state);
    /* After each other key or click on this screen: the place to follow a widget's cursor. */
    void (*moved)(void *state);
    /* Sees the mouse first. False passes it on to the widget then in focus. */
    bool (*mouse)(void *state, struct sd_mouse mouse);
    /* Adds the flags with which `command` prints what is on screen. */
    void (*describe)(void *state, sd_settings *flags);
    /* Appends the id or name under the cursor, for the clipboard; else the chosen span's trace. */
    void (*identify)(void *state, sd_buffer *out);
};

/* The type of the state that the other calls get. It starts as zeros, but for its member `tui`. Of
 * its member `panes`, the one in focus gets the keys that the screen leaves, and the mouse. */
#define SD_STATE(type) \
    .size = sizeof(type), .tui_offset = offsetof(type, tui), .panes_offset = offsetof(type, panes)

/* For rows of keys: Tab and Shift-Tab; going to the row's screen; and going to the other side, if
 * it is another input and has something for this screen. */
void sd_step_pane(struct sd_press press);
void sd_go_to(struct sd_press press);
bool sd_can_go_to(struct sd_press press);
void sd_switch_side(struct sd_press press);
bool sd_has_other_side(struct sd_press press);

/* Goes to another screen, from which the back key returns. False if it has no data. */
bool sd_tui_show(struct sd_tui *tui, const char *name);
bool sd_tui_can_show(const struct sd_tui *tui, const char *name);
/* A line in place of the key bar, until the next key. */
SD_PRINTF(2, 3) void sd_tui_say(struct sd_tui *tui, const char *format, ...);
void sd_tui_complain(struct sd_tui *tui, const struct sd_error *err);
/* Call after changing the comparison's choices. The selection follows at once, and the diff behind
 * the screen. False, having complained, on a bad filter. */
bool sd_tui_reselect(struct sd_tui *tui);
/* Adds a term, unless NULL, to each side's filter. False, having complained, on a bad one. */
bool sd_tui_add_to_filter(struct sd_tui *tui, const char *const terms[SD_SIDES]);
/* Whether the groups can be made anew; and making B the requests of its input that fit a filter's
 * term, and A the rest. All screens then start afresh. */
bool sd_tui_can_regroup(const struct sd_tui *tui);
void sd_tui_split_off(struct sd_tui *tui, const char *term);
/* The key that runs an action on this screen, for hints in text. */
struct sd_key_name sd_tui_key(const struct sd_tui *tui, const char *action);
/* That key and a word, at the right end of a line. A click on them presses it. */
void sd_tui_put_hint(const struct sd_tui *tui, struct sd_pen *pen, const char *action,
                     const char *word);

/* Dialogues. Each returns when the user is done. */

/* A line of text, to be freed; NULL if cancelled. Up and Down recall the earlier answers to labels
 * with the same first word. */
char *sd_tui_ask(struct sd_tui *tui, const char *label, const char *initial);
/* The same for a file's name, in which "~/" is the home folder, as in a shell. */
char *sd_tui_ask_path(struct sd_tui *tui, const char *label, const char *initial);
/* Asks for a pattern, and shows its matches as it is typed.
 * `find` puts the cursor back where it was, and then on
 * the first match of tui->search, unless that is NULL. It returns whether there was one. */
typedef bool sd_finder(struct sd_tui *tui, void *context);
void sd_tui_search(struct sd_tui *tui, sd_finder *find, void *context);
/* Asks for a pattern and makes it tui->search. Text that is no pattern is taken literally. */
bool sd_tui_ask_search(struct sd_tui *tui);
/* The index of the item picked, or SD_NONE. */
uint32_t sd_tui_pick(struct sd_tui *tui, const char *title, const char *const *items, size_t count,
                     uint32_t initial);
/* Text to read, wrapped and scrolled. */
void sd_tui_page(struct sd_tui *tui, const char *title, const char *text);

/* Runs long work on another thread. If it lasts, the key bar shows `label` and Esc sets *cancel,
 * which the work should look at often; the result is then false. Other keys wait their turn. */
typedef void sd_work(void *context, const atomic_bool *cancel);
bool sd_tui_wait(struct sd_tui *tui, const char *label, sd_work *work, void *context);
/* The same, drawing the screen again and again meanwhile: guard what both touch with a lock. */
bool sd_tui_wait_drawing(struct sd_tui *tui, const char *label, sd_work *work, void *context);
/* Waits in the same way until the diff, and with `why` tui->why too, are up to date. */
bool sd_tui_settle(struct sd_tui *tui, bool why);
/* With --pushdown: waits for a few requests that call tui->node, unless some are at hand or a
 * span is chosen. That renumbers spans and the diff's rows. */
void sd_tui_fetch_examples(struct sd_tui *tui);
/* Runs work on another thread once no key is waiting, and then draws again. A key cancels it, and
 * it starts afresh; leaving the screen, or another call of this, drops it. */
void sd_tui_later(struct sd_tui *tui, const char *label, sd_work *work, void *context);
