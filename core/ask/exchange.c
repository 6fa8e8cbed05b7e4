#include "core/ask/exchange.h"
#include "core/ask/terms.h"

#define TOKENS_A_MESSAGE 8 /* a chat template's own */
#define VERDICT_TOKENS 200

/* Owns the texts of the first and the last message. */
typedef SD_VEC(struct sd_chat_message) message_list;

static bool is_answer(enum sd_prompt prompt)
{
    return prompt == SD_PROMPT_ANSWER || prompt == SD_PROMPT_COMBINE;
}

static size_t reply_tokens(const struct sd_model_exchange *exchange, enum sd_prompt prompt)
{
    size_t share = exchange->conversation->setup.token_budget / 8;
    return prompt == SD_PROMPT_SCOPE || prompt == SD_PROMPT_CHECK ? SD_MIN(share, VERDICT_TOKENS)
                                                                  : share;
}

/* One pass, so that braces in the log are not filled in turn. */
static void fill(sd_buffer *out, const char *prompt, const char *question, const char *log,
                 const char *answer)
{
    const char *const names[] = {"{{question}}", "{{log}}", "{{answer}}"};
    const char *const values[] = {question, log, answer};
    while (*prompt) {
        size_t i = 0;
        while (i < SD_LENGTH(names) && strncmp(prompt, names[i], strlen(names[i])) != 0)
            i++;
        if (i < SD_LENGTH(names))
            sd_append_text(out, values[i]);
        else
            sd_append(out, prompt, 1);
        prompt += i < SD_LENGTH(names) ? strlen(names[i]) : 1;
    }
}

struct request {
    sd_buffer system, user;
    message_list messages;
};

static void compose(struct request *request, const struct sd_model_exchange *exchange,
                    enum sd_prompt prompt, const char *log, const char *answer)
{
    const struct sd_conversation *conversation = exchange->conversation;
    char *const *prompts = conversation->setup.prompts->text;
    if (is_answer(prompt) || prompt == SD_PROMPT_PART) {
        sd_append_text(&request->system, prompts[SD_PROMPT_SYSTEM]);
        if (prompts[SD_PROMPT_EXAMPLES])
            sd_append_format(&request->system, "\n%s", prompts[SD_PROMPT_EXAMPLES]);
        if (conversation->summary && is_answer(prompt))
            sd_append_format(&request->system, "\nThe conversation so far:\n%s\n",
                             conversation->summary);
        SD_PUSH(request->messages,
                (struct sd_chat_message){"system", sd_buffer_text(&request->system)});
    }
    for (size_t i = 0; is_answer(prompt) && i < conversation->turns.count; i++)
        SD_PUSH(request->messages,
                (struct sd_chat_message){i % 2 ? "assistant" : "user", conversation->turns.at[i]});
    fill(&request->user, prompts[prompt], exchange->question, log, answer);
    SD_PUSH(request->messages, (struct sd_chat_message){"user", sd_buffer_text(&request->user)});
}

static void free_request(struct request *request)
{
    SD_FREE(request->system);
    SD_FREE(request->user);
    SD_FREE(request->messages);
}

size_t sd_exchange_room(const struct sd_model_exchange *exchange, enum sd_prompt prompt,
                        const char *answer)
{
    SD_SCOPED_BY(free_request) struct request request = {0};
    size_t used = reply_tokens(exchange, prompt),
           budget = exchange->conversation->setup.token_budget;
    compose(&request, exchange, prompt, "", answer);
    SD_EACH (message, request.messages)
        used += sd_estimate_tokens(sd_chars_of(message->text)) + TOKENS_A_MESSAGE;
    return budget - SD_MIN(used, budget);
}

/* Shows the reply up to `end`, with its aliases and citations restored. */
static void show(struct sd_model_exchange *exchange, size_t end)
{
    const struct sd_conversation *conversation = exchange->conversation;
    struct sd_answer *answer = exchange->answer;
    SD_SCOPED sd_buffer cited = {0};
    size_t start = answer->text.count;
    SD_SCOPED char *fresh = sd_strndup(sd_buffer_text(&exchange->reply) + exchange->reply_shown,
                                       end - exchange->reply_shown);
    exchange->reply_shown = end;
    sd_citations_restore(&conversation->citations, fresh, &cited, &answer->doubts);
    sd_aliases_restore(conversation->setup.aliases, sd_chars_of(sd_buffer_text(&cited)),
                       &answer->text);
    if (exchange->listener->text && answer->text.count > start)
        exchange->listener->text(exchange->listener->context,
                                 sd_buffer_text(&answer->text) + start);
}

static void collect(void *context, const char *text, size_t length)
{
    struct sd_model_exchange *exchange = context;
    for (size_t i = 0; i < length; i++)
        SD_PUSH(exchange->reply, text[i] ? text[i] : ' ');
}

/* An alias, a citation or a character may come in pieces, so the last word is held back. */
static void collect_and_show(void *context, const char *text, size_t length)
{
    struct sd_model_exchange *exchange = context;
    collect(exchange, text, length);
    for (size_t end = exchange->reply.count; end > exchange->reply.count - length; end--)
        if (exchange->reply.at[end - 1] == ' ' || exchange->reply.at[end - 1] == '\n') {
            show(exchange, end);
            return;
        }
}

void sd_exchange_count(struct sd_model_exchange *exchange, const char *sent)
{
    exchange->answer->sent_bytes += strlen(sent);
    exchange->answer->sent_tokens += sd_estimate_tokens(sd_chars_of(sent));
}

bool sd_exchange_send(struct sd_model_exchange *exchange, enum sd_prompt prompt, const char *log,
                      const char *answer)
{
    struct sd_model *model = exchange->conversation->setup.model;
    SD_SCOPED_BY(free_request) struct request request = {0};
    compose(&request, exchange, prompt, log, answer);
    struct sd_chat chat = {.messages = request.messages.at,
                           .count = request.messages.count,
                           .reply_tokens = reply_tokens(exchange, prompt),
                           .receive = is_answer(prompt) ? collect_and_show : collect,
                           .context = exchange,
                           .cancel = exchange->listener->cancel};
    SD_EACH (message, request.messages)
        sd_exchange_count(exchange, message->text);
    exchange->answer->requests++;
    exchange->reply.count = exchange->reply_shown = 0;
    if (is_answer(prompt)) {
        exchange->answer->text.count = 0;
        sd_notes_free(&exchange->answer->doubts);
    }
    bool done = model->chat(model, &chat, exchange->err);
    exchange->parts_cut += prompt == SD_PROMPT_PART && (chat.truncated || chat.filtered);
    if (!is_answer(prompt))
        return done;
    sd_notes *doubts = &exchange->answer->doubts;
    show(exchange, exchange->reply.count);
    if (chat.truncated)
        sd_note(doubts, "the answer was cut at %zu tokens, an eighth of --token-budget",
                chat.reply_tokens);
    if (chat.filtered)
        sd_note(doubts, "the server's content filter cut the answer short");
    if (exchange->parts_cut)
        sd_note(doubts, "the notes on %zu of the log's parts were cut short", exchange->parts_cut);
    exchange->parts_cut = 0;
    return done;
}

void sd_exchange_notify(struct sd_model_exchange *exchange, const char *format, ...)
{
    SD_SCOPED char *line = SD_FORMATTED(format);
    if (exchange->listener->notice)
        exchange->listener->notice(exchange->listener->context, line);
}

size_t sd_prefix_within(const char *text, size_t tokens)
{
    size_t length = 0;
    while (text[length]) {
        size_t line = strcspn(text + length, "\n");
        line += text[length + line] == '\n';
        size_t needed = sd_estimate_tokens((struct sd_chars){text + length, line});
        if (needed > tokens)
            break;
        tokens -= needed;
        length += line;
    }
    if (length > 0 || !*text)
        return length;
    /* No token is shorter than a byte. */
    for (length = tokens; length > 0 && (text[length] & 0xc0) == 0x80;)
        length--;
    return length;
}
