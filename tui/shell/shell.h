/* The interface around the screens. Private to the files of tui/ itself. */
#pragma once
#include "tui/shell/tui.h"
#include "tui/widgets/panes.h"

struct sd_screen {
    const struct sd_view *view;
    void *state;            /* NULL until first shown */
    struct sd_panes *panes; /* within it */
    uint64_t seen;          /* the generation it was last updated for; 0 when just entered */
    bool available;
};

/* A part of the tab bar or the key bar that takes a click. */
struct sd_hot_spot {
    struct sd_area area;
    struct sd_screen *screen;
    struct sd_key_name key;
};

/* What is left to do behind the screen, in the order in which it is done. */
enum sd_chore { SD_CHORE_DIFF, SD_CHORE_SCREEN, SD_CHORE_WHY, SD_CHORES };

struct sd_later {
    const char *label;
    sd_work *work;
    void *context;
};

struct sd_shell {
    const struct sd_tui_setup *setup;
    SD_VEC(struct sd_screen) screens; /* as sd_views; fixed once made */
    struct sd_screen *current, *home;
    struct sd_screen *dialogue; /* shown over the current screen, or NULL */
    SD_VEC(struct sd_screen *) trail;
    SD_VEC(struct sd_hot_spot) hot_spots;
    SD_VEC(struct sd_input) typed_ahead;
    sd_notes history;    /* of the prompts: a label's first word, a space, and the answer */
    char *first_choices; /* as flags, to tell whether the user changed them */
    char *message, *last_command;
    bool message_is_error, leaving, dialogue_done;
    bool due[SD_CHORES];
    struct sd_comparison *regrouped; /* takes over once the present key is handled */
    bool was_regrouped;
    struct sd_later later; /* what SD_CHORE_SCREEN is */
    uint32_t fetched_node; /* whose examples were asked for, since the selection changed */
    bool has_explained;    /* the causes have been looked for, at least once */
    bool cursor_placed;    /* by a key or a flag; until then it goes to the first cause */
    bool stopped;          /* the user cancelled the chores */
};

/* shell.c */
void sd_shell_key_layers(const struct sd_tui *tui, struct sd_screen *screen,
                         struct sd_key_layers *layers);
void sd_shell_switch_to(struct sd_tui *tui, struct sd_screen *screen);
void sd_shell_renew_diff(struct sd_tui *tui);
struct sd_input sd_shell_read(struct sd_tui *tui, int milliseconds);
void sd_shell_handle(struct sd_tui *tui, struct sd_input input);

/* heading.c: the top line. */
void sd_shell_draw_heading(struct sd_tui *tui, struct sd_pen pen);
/* chrome.c: all that surrounds a screen, and the screen. */
void sd_shell_draw(struct sd_tui *tui);
/* Then no screen is drawn, and none gets input: keys may rely on what drawing has laid out. */
bool sd_shell_is_too_small(void);
/* Clears the bottom line, and returns a pen for it. */
struct sd_pen sd_shell_bottom_line(void);

/* work.c: the first chore that is due and not stopped, or SD_CHORES. */
enum sd_chore sd_shell_next_chore(const struct sd_shell *shell);
/* Does a chore while waiting for input, which it returns. */
struct sd_input sd_shell_do_chore(struct sd_tui *tui, enum sd_chore chore);

/* Forgets the causes, and has them worked out again if the Why screen is there. */
void sd_shell_renew_why(struct sd_tui *tui);

/* command.c: the command line that prints what is on screen. Free it. */
char *sd_shell_command(const struct sd_tui *tui);
/* The same for the line that opens the screens again as they are now. */
char *sd_shell_reopening_command(const struct sd_tui *tui);
/* Its flags: the comparison's choices, --screen, --cursor and --cursor-span. */
void sd_shell_describe(const struct sd_tui *tui, sd_settings *flags);
/* The flags for the comparison's choices, as one text to be freed. */
char *sd_shell_choices_text(const struct sd_tui *tui);
/* As --cursor-span takes it. */
struct sd_label sd_shell_span_text(const struct sd_tui *tui, enum sd_side side, uint32_t span);
/* actions.c: the keys of a general action, as the user has bound them. */
const char *sd_shell_keys_of(const struct sd_tui *tui, const char *action);
extern const struct sd_key sd_general_keys[], sd_comparison_keys[];
/* regroup.c */
void sd_shell_ask_regrouping(struct sd_press press);
/* dialogue.c */
extern const struct sd_key sd_dialogue_keys[], sd_picker_keys[], sd_page_keys[];
/* help.c */
void sd_shell_help(struct sd_tui *tui);
typedef SD_VEC(struct sd_key_layer) sd_key_lists;
/* Every list of keys there is, without state. */
void sd_all_key_lists(sd_key_lists *lists);

/* Every screen, and then NULL. */
extern const struct sd_view *const sd_views[];
