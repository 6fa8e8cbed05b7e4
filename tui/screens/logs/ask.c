/* The Ask screen: a conversation about the logs and traces. */
#include "remote/model/assistant.h"
#include "tui/screens/logs/screen.h"
#include "tui/widgets/page.h"
#include <pthread.h>

enum entry_kind { QUESTION, ANSWER, NOTICE, DOUBT };

struct entry {
    enum entry_kind kind;
    sd_buffer text;
};

struct screen {
    struct sd_tui *tui;
    struct sd_panes panes;
    struct sd_log_groups groups;
    struct sd_assistant assistant;
    bool ready;
    struct sd_error setup_error;
    struct sd_page page;

    pthread_mutex_t lock; /* over the rest, which grows while an answer comes */
    SD_VEC(struct entry) entries;
    bool page_is_stale;
};

static void add_text(struct screen *screen, enum entry_kind kind, const char *text)
{
    pthread_mutex_lock(&screen->lock);
    if (kind != ANSWER || SD_LAST(screen->entries).kind != ANSWER)
        SD_PUSH(screen->entries, (struct entry){.kind = kind});
    for (; *text; text++)
        SD_PUSH(SD_LAST(screen->entries).text, *text == '\t' ? ' ' : *text);
    screen->page_is_stale = true;
    pthread_mutex_unlock(&screen->lock);
}

static void hear_text(void *screen, const char *text)
{
    add_text(screen, ANSWER, text);
}

static void hear_notice(void *screen, const char *line)
{
    add_text(screen, NOTICE, line);
}

struct asking {
    struct screen *screen;
    const char *question;
};

static void answer_question(void *context, const atomic_bool *cancel)
{
    const struct asking *asking = context;
    struct screen *screen = asking->screen;
    struct sd_ask_listener listener = {hear_text, hear_notice, screen, cancel};
    struct sd_answer answer;
    struct sd_error err = {0};
    bool done = sd_conversation_ask(screen->assistant.conversation, asking->question, &listener,
                                    &answer, &err);
    SD_EACH (doubt, answer.doubts)
        add_text(screen, DOUBT, *doubt);
    if (*cancel) {
        add_text(screen, DOUBT, "stopped before the answer was whole");
    } else if (!done) {
        SD_SCOPED char *text = sd_error_text(&err);
        add_text(screen, DOUBT, text);
    }
    sd_answer_free(&answer);
}

static void add_entry(struct sd_page *page, struct entry *entry)
{
    static const struct {
        const char *lead;
        sd_style style;
    } looks[] = {[QUESTION] = {">", SD_BOLD}, [NOTICE] = {"", SD_DIM}, [DOUBT] = {"!", SD_WARNING}};
    if (entry->kind == QUESTION && page->paragraphs.count)
        sd_page_add(page, 0, "", SD_PLAIN, "");
    SD_SCOPED char *lines = sd_strdup(sd_buffer_text(&entry->text));
    char *rest = lines;
    for (const char *line; (line = strsep(&rest, "\n")) && (*line || rest);) {
        int indent = (int)SD_MIN(strspn(line, " "), 8U);
        sd_page_add(page, 2 + indent, entry->kind == ANSWER ? "" : looks[entry->kind].lead,
                    looks[entry->kind].style, line + indent);
    }
}

/* Scrolls so that the last question is at the top, or as near as its answer's length allows. */
static void refill_page(struct screen *screen, struct sd_area area)
{
    size_t earlier_lines = 0, last = screen->entries.count - 1;
    while (screen->entries.at[last].kind != QUESTION)
        last--;
    sd_page_clear(&screen->page);
    for (size_t i = 0; i < screen->entries.count; i++) {
        if (i == last && i > 0) {
            sd_page_draw(&screen->page, (struct sd_area){.width = area.width});
            earlier_lines = screen->page.lines.count + 1;
        }
        add_entry(&screen->page, &screen->entries.at[i]);
    }
    sd_page_draw(&screen->page, (struct sd_area){.width = area.width});
    screen->page.table.area = area;
    screen->page.table.top = screen->page.table.cursor = 0;
    sd_table_move(&screen->page.table, (int64_t)earlier_lines);
    screen->page_is_stale = false;
}

static void draw_welcome(const struct screen *screen, struct sd_area area)
{
    SD_SCOPED char *text = sd_format("Press %s and ask in plain words, such as:\n\n"
                                     "   what happened at 14:05?\n"
                                     "   how many connections were refused?\n"
                                     "   summarise the errors",
                                     sd_tui_key(screen->tui, "question").text);
    sd_next_line(&area);
    sd_draw_paragraph(&area, SD_PLAIN, text);
}

static void draw(void *state, struct sd_area area)
{
    struct screen *screen = state;
    if (!screen->ready) {
        SD_SCOPED char *text = sd_error_text(&screen->setup_error);
        sd_draw_notice(area, text);
        return;
    }
    struct sd_pen pen = sd_next_line(&area);
    if (screen->assistant.endpoint)
        sd_put(&pen, SD_DIM, "The digest goes under aliases to %s", screen->assistant.endpoint);
    else
        sd_put_text(&pen, SD_DIM,
                    "No model: nothing leaves this machine. --endpoint URL names one.");
    pthread_mutex_lock(&screen->lock);
    if (screen->page_is_stale)
        refill_page(screen, area);
    if (screen->entries.count)
        sd_page_draw(&screen->page, area);
    else
        draw_welcome(screen, area);
    pthread_mutex_unlock(&screen->lock);
}

static void end_conversation(struct screen *screen)
{
    sd_assistant_close(&screen->assistant);
    sd_log_groups_free(&screen->groups);
    SD_EACH (entry, screen->entries)
        SD_FREE(entry->text);
    SD_FREE(screen->entries);
    sd_page_clear(&screen->page);
    screen->page_is_stale = false;
}

static void begin_conversation(struct screen *screen)
{
    sd_log_groups_init(&screen->groups, screen->tui->comparison);
    screen->ready = sd_assistant_open(
        &screen->assistant, &screen->groups, &screen->tui->options->log_filter,
        &screen->tui->options->aliases, screen->tui->settings, NULL, &screen->setup_error);
}

static void open_screen(void *state)
{
    struct screen *screen = state;
    screen->panes.table[0] = &screen->page.table;
    pthread_mutex_init(&screen->lock, NULL);
    begin_conversation(screen);
}

static void close_screen(void *state)
{
    struct screen *screen = state;
    end_conversation(screen);
    sd_page_free(&screen->page);
    pthread_mutex_destroy(&screen->lock);
}

/* What was said of A and B no longer holds once they are swapped. */
static void update(void *state)
{
    struct screen *screen = state;
    if (!sd_log_groups_are_of(&screen->groups, screen->tui->comparison)) {
        end_conversation(screen);
        begin_conversation(screen);
    } else if (screen->ready) {
        sd_conversation_forget_findings(screen->assistant.conversation);
    }
}

static void describe(void *state, sd_settings *flags)
{
    struct screen *screen = state;
    const char *question = "";
    SD_EACH (entry, screen->entries)
        if (entry->kind == QUESTION)
            question = sd_buffer_text(&entry->text);
    sd_settings_add(flags, SD_FIRST_OPERAND, question);
    if (screen->tui->comparison->grouping == SD_TWO_INPUTS)
        sd_settings_add(flags, "compare", "");
}

static void identify(void *state, sd_buffer *out)
{
    struct screen *screen = state;
    SD_EACH (entry, screen->entries)
        if (entry->kind == ANSWER) {
            out->count = 0;
            sd_append_chars(out, sd_chars_in(&entry->text));
        }
}

static void ask(struct sd_press press)
{
    struct screen *screen = press.state;
    SD_SCOPED char *question = sd_tui_ask(press.tui, "Ask", "");
    if (question && *question) {
        add_text(screen, QUESTION, question);
        sd_tui_wait_drawing(press.tui, "Answering", answer_question,
                            &(struct asking){screen, question});
    }
}

static void start_afresh(struct sd_press press)
{
    end_conversation(press.state);
    begin_conversation(press.state);
}

static bool is_ready(struct sd_press press)
{
    return ((struct screen *)press.state)->ready;
}

static bool is_unasked(struct sd_press press)
{
    return !((struct screen *)press.state)->entries.count;
}

static void want_question(struct sd_press press)
{
    sd_tui_say(press.tui, "Ask a question first; the command asks the last one again.");
}

static const struct sd_key keys[] = {
    {"question", "Enter a", "ask", "Ask a question", .run = ask, .when = is_ready},
    {"new-conversation", "X", "forget", "Forget the conversation", .run = start_afresh},
    {"command", "p", NULL, "Before any question: say that the command needs one",
     .run = want_question, .when = is_unasked},
    {0},
};

static const struct sd_term terms[] = {
    {"Scope", "The part of the logs that an answer is about: the minute around a time in the "
              "question, a range, the whole log, or the chunks most like the question."},
    {"Alias", "What a model is sent in place of an address, host, user, path, module or function."},
    {0},
};

const struct sd_view sd_ask_view = {
    .name = "ask",
    .title = "Ask",
    .summary = "Questions in plain words, answered from the digest, or by a model that you name.",
    .shortcut = 10,
    .keys = keys,
    .terms = terms,
    .follows_selection = true,
    .command = "ask",
    .reads = sd_holds_logs,
    SD_STATE(struct screen),
    .open = open_screen,
    .close = close_screen,
    .draw = draw,
    .update = update,
    .describe = describe,
    .identify = identify,
};
