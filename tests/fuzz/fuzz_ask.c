/* The first line is a question, and the rest a log. It is answered without a model, and then by
 * one that replies with the question. */
#include "core/ask/conversation.h"
#include "core/base/timestamp.h"

static const char *question;

static bool echo(struct sd_model *self, struct sd_chat *chat, struct sd_error *err)
{
    (void)self, (void)err;
    chat->receive(chat->context, question, strlen(question));
    return true;
}

static void ask_twice(const struct sd_ask_setup *setup)
{
    struct sd_conversation *conversation = sd_conversation_new(setup);
    for (int turn = 0; turn < 2; turn++) {
        struct sd_answer answer;
        struct sd_error err;
        sd_conversation_ask(conversation, question, &(struct sd_ask_listener){0}, &answer, &err);
        sd_answer_free(&answer);
    }
    sd_conversation_free(conversation);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char prompt[] = "{{log}}{{question}}{{answer}}";
    char *text = sd_strndup(size ? (const char *)data : "", size), *rest = text;
    struct sd_logs *logs = sd_logs_new(NULL);
    question = strsep(&rest, "\n");
    sd_logs_begin_file(logs, "a.log");
    for (const char *line; (line = strsep(&rest, "\n"));)
        sd_logs_add(logs, &(struct sd_log_entry){.raw = sd_chars_of(line),
                                                 .message = sd_chars_of(line),
                                                 .time_ns = (uint8_t)*line * SD_DAY / 100,
                                                 .line = logs->count + 1});
    sd_logs_finish(logs);

    struct sd_log_groups groups;
    struct sd_prompts prompts;
    struct sd_ask_setup setup = {
        .groups = &groups, .prompts = &prompts, .token_budget = SD_SMALLEST_TOKEN_BUDGET};
    for (int i = 0; i < SD_PROMPTS; i++)
        prompts.text[i] = prompt;
    sd_log_groups_init_one(&groups, logs);
    ask_twice(&setup);
    setup.model = &(struct sd_model){.chat = echo};
    setup.aliases = sd_aliases_new();
    ask_twice(&setup);

    sd_aliases_free(setup.aliases);
    sd_log_groups_free(&groups);
    sd_logs_free(logs);
    free(text);
    return 0;
}
