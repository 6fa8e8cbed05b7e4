#include "core/ask/context.h"
#include "core/ask/embeddings.h"
#include "core/ask/findings.h"
#include "core/ask/terms.h"
#include <limits.h>

#define MAX_RETRIES 3
#define MAX_PARTS 8U
#define LOG_BYTES_A_BYTE_SENT 14 /* which leaves room for the prompts within a tenth */
#define SHORT_LOG_RECORDS 1000
#define SHORT_LOG_CONTEXT 6000U /* bytes: a fourteenth of a short log would say nothing */
#define SMALLEST_CONTEXT 1000U
#define BYTES_A_TOKEN 2 /* of a digest, at the least */
#define SMALLEST_ROOM 250

struct sd_conversation *sd_conversation_new(const struct sd_ask_setup *setup)
{
    struct sd_conversation *conversation = SD_NEW(struct sd_conversation, 1);
    conversation->setup = *setup;
    conversation->citations.groups = setup->groups;
    return conversation;
}

static void forget_turns(struct sd_conversation *conversation)
{
    SD_EACH (turn, conversation->turns)
        free(*turn);
    SD_FREE(conversation->turns);
    free(conversation->summary);
    conversation->summary = NULL;
}

void sd_conversation_forget_findings(struct sd_conversation *conversation)
{
    free(conversation->findings);
    conversation->findings = NULL;
}

void sd_conversation_free(struct sd_conversation *conversation)
{
    if (!conversation)
        return;
    forget_turns(conversation);
    sd_map_free(&conversation->citations.shown);
    free(conversation->findings);
    free(conversation);
}

void sd_answer_free(struct sd_answer *answer)
{
    SD_FREE(answer->text);
    sd_notes_free(&answer->doubts);
}

/* A side's logs, unless they are the other's too. */
static const struct sd_logs *own_logs(const struct sd_log_groups *groups, int side)
{
    return side == SD_B && groups->logs[SD_B] == groups->logs[SD_A] ? NULL : groups->logs[side];
}

uint64_t sd_log_tokens(const struct sd_log_groups *groups)
{
    uint64_t tokens = 0;
    for (int side = SD_A; side < SD_SIDES; side++) {
        SD_SCOPED_BY(sd_log_cursor_free)
        struct sd_log_cursor cursor = {.logs = own_logs(groups, side), .file_order = true};
        while (sd_log_next(&cursor))
            tokens += sd_estimate_tokens(sd_log_raw(&cursor)) + 1;
    }
    return tokens;
}

static bool has_logs(const struct sd_log_groups *groups)
{
    return groups->logs[SD_A] || groups->logs[SD_B];
}

/* One question being answered. */
struct inquiry {
    struct sd_model_exchange exchange;
    const struct sd_ask_setup *setup;
    struct sd_scope scope;
    struct sd_search search;
    struct sd_context_request request;
    struct sd_context context;
};

static bool answer_without_model(struct inquiry *inquiry)
{
    const struct sd_ask_listener *listener = inquiry->exchange.listener;
    sd_buffer *text = &inquiry->exchange.answer->text;
    if (inquiry->scope.kind == SD_SCOPE_RELEVANT && inquiry->search.matches.count == 0)
        inquiry->scope.kind = SD_SCOPE_WHOLE;
    inquiry->request.most_bytes = SIZE_MAX;
    if (!sd_context_build(&inquiry->context, &inquiry->request, inquiry->exchange.err))
        return false;
    const char *findings = inquiry->exchange.conversation->findings;
    if (findings)
        sd_append_format(text, "In the traces\n%s%s", findings,
                         has_logs(inquiry->setup->groups) ? "\n" : "");
    if (has_logs(inquiry->setup->groups))
        sd_append_format(text, "%s%s", sd_buffer_text(&inquiry->context.heading),
                         sd_buffer_text(&inquiry->context.body));
    if (listener->text)
        listener->text(listener->context, sd_buffer_text(text));
    return true;
}

static void learn_names(struct sd_conversation *conversation)
{
    const struct sd_ask_setup *setup = &conversation->setup;
    for (int side = SD_A; !conversation->names_learnt && side < SD_SIDES; side++) {
        sd_aliases_learn_logs(setup->aliases, own_logs(setup->groups, side));
        if (setup->groups->comparison)
            SD_EACH (resource, setup->groups->comparison->incident[side]->spans.resources)
                sd_aliases_add_host(setup->aliases, sd_text(resource->host));
    }
    conversation->names_learnt = true;
}

/* Sends as much of the text as the budget allows. */
static bool send_fitted(struct sd_model_exchange *exchange, enum sd_prompt prompt, const char *log,
                        const char *answer)
{
    SD_SCOPED char *fitted =
        sd_strndup(log, sd_prefix_within(log, sd_exchange_room(exchange, prompt, answer)));
    return sd_exchange_send(exchange, prompt, fitted, answer);
}

/* Keeps the earlier turns within a quarter of the budget. */
static bool summarise_if_long(struct sd_model_exchange *exchange)
{
    struct sd_conversation *conversation = exchange->conversation;
    SD_SCOPED sd_buffer past = {0};
    if (conversation->summary)
        sd_append_format(&past, "%s\n", conversation->summary);
    for (size_t i = 0; i < conversation->turns.count; i++)
        sd_append_format(&past, "%s: %s\n", i % 2 ? "Answer" : "Question",
                         conversation->turns.at[i]);
    size_t limit = conversation->setup.token_budget / 4;
    if (sd_estimate_tokens(sd_chars_of(sd_buffer_text(&past))) <= limit)
        return true;
    sd_exchange_notify(exchange, "summarising the conversation so far");
    if (!send_fitted(exchange, SD_PROMPT_SUMMARY, past.at, ""))
        return false;
    const char *summary = sd_buffer_text(&exchange->reply);
    forget_turns(conversation);
    conversation->summary = sd_strndup(summary, sd_prefix_within(summary, limit / 2));
    return true;
}

/* Whether a one-word verdict is this word. A model that thinks aloud does so first. */
static bool reply_is(struct sd_model_exchange *exchange, const char *word)
{
    const char *reply = sd_buffer_text(&exchange->reply), *thought = strstr(reply, "</think>");
    struct sd_chars rest = sd_chars_of(thought ? thought + strlen("</think>") : reply);
    struct sd_search_term first;
    return sd_next_term(&rest, &first) && sd_chars_equal_any_case(first.word, word);
}

/* With no word of the question in the log, the words do not tell its scope. */
static bool settle_scope(struct inquiry *inquiry)
{
    if (inquiry->scope.kind != SD_SCOPE_RELEVANT || inquiry->search.matches.count > 0)
        return true;
    inquiry->scope.kind = SD_SCOPE_WHOLE;
    if (inquiry->search.chunks.count <= SD_CHUNKS_AT_A_TIME || !inquiry->setup->model->embed)
        return true;
    if (!sd_exchange_send(&inquiry->exchange, SD_PROMPT_SCOPE, "", ""))
        return false;
    if (reply_is(&inquiry->exchange, "part"))
        inquiry->scope.kind = SD_SCOPE_RELEVANT;
    return true;
}

static uint64_t bytes_allowed(const struct sd_log_groups *groups)
{
    uint64_t bytes = 0, records = 0;
    for (int side = SD_A; side < SD_SIDES; side++) {
        const struct sd_logs *logs = own_logs(groups, side);
        bytes += logs ? logs->bytes : 0;
        records += logs ? logs->count : 0;
    }
    return SD_MAX(bytes / LOG_BYTES_A_BYTE_SENT,
                  records < SHORT_LOG_RECORDS ? SHORT_LOG_CONTEXT : SMALLEST_CONTEXT);
}

static bool build_context(struct inquiry *inquiry)
{
    const struct sd_ask_setup *setup = inquiry->setup;
    struct sd_model_exchange *exchange = &inquiry->exchange;
    size_t room = SD_MIN(sd_exchange_room(exchange, SD_PROMPT_ANSWER, ""),
                         sd_exchange_room(exchange, SD_PROMPT_PART, ""));
    size_t parts = inquiry->scope.kind == SD_SCOPE_RELEVANT ? 1 : MAX_PARTS;
    if (room < SMALLEST_ROOM)
        return sd_fail(exchange->err,
                       "the question and the prompts leave no room for the log in "
                       "%zu tokens: raise --token-budget",
                       setup->token_budget);
    inquiry->request.most_bytes =
        (size_t)SD_MIN(bytes_allowed(setup->groups), parts * (room - room / 4) * BYTES_A_TOKEN);
    sd_context_free(&inquiry->context);
    if (!sd_context_build(&inquiry->context, &inquiry->request, exchange->err))
        return false;
    if (exchange->conversation->findings) {
        sd_buffer body = {0};
        sd_append_text(&body, "\nIn the traces\n");
        sd_append_private(&body, setup->aliases, sd_chars_of(exchange->conversation->findings),
                          INT_MAX);
        sd_append_text(&body, sd_buffer_text(&inquiry->context.body));
        SD_FREE(inquiry->context.body);
        inquiry->context.body = body;
    }
    sd_citations_note_shown(&exchange->conversation->citations,
                            sd_buffer_text(&inquiry->context.body));
    return true;
}

/* Has the model take notes on each part, and then answer from the notes. */
static bool ask_in_parts(struct inquiry *inquiry)
{
    struct sd_model_exchange *exchange = &inquiry->exchange;
    const char *heading = sd_buffer_text(&inquiry->context.heading);
    const char *body = sd_buffer_text(&inquiry->context.body);
    size_t overhead = sd_estimate_tokens(sd_chars_of(heading)), parts = 0;
    size_t room = sd_exchange_room(exchange, SD_PROMPT_PART, "") - overhead;
    for (const char *rest = body; *rest; rest += sd_prefix_within(rest, room))
        parts++;
    size_t note_room = (sd_exchange_room(exchange, SD_PROMPT_COMBINE, "") - overhead) / parts;
    SD_SCOPED sd_buffer notes = {0};
    sd_append_text(&notes, heading);
    for (size_t part = 1; part <= parts; part++) {
        size_t length = sd_prefix_within(body, room);
        SD_SCOPED char *text = sd_format("%s%.*s", heading, (int)length, body);
        body += length;
        sd_exchange_notify(exchange, "reading part %zu of %zu", part, parts);
        if (!sd_exchange_send(exchange, SD_PROMPT_PART, text, ""))
            return false;
        const char *note = sd_buffer_text(&exchange->reply);
        sd_append_format(&notes, "%.*s\n", (int)sd_prefix_within(note, note_room), note);
    }
    return inquiry->setup->model->silent ||
           send_fitted(exchange, SD_PROMPT_COMBINE, sd_buffer_text(&notes), "");
}

static bool attempt(struct inquiry *inquiry)
{
    if (!build_context(inquiry))
        return false;
    SD_SCOPED char *log = sd_format("%s%s", sd_buffer_text(&inquiry->context.heading),
                                    sd_buffer_text(&inquiry->context.body));
    bool fits =
        !log[sd_prefix_within(log, sd_exchange_room(&inquiry->exchange, SD_PROMPT_ANSWER, ""))];
    return fits ? sd_exchange_send(&inquiry->exchange, SD_PROMPT_ANSWER, log, "")
                : ask_in_parts(inquiry);
}

/* Shows the model its answer beside the lines that it cites, rather than the whole digest again. */
static bool check(struct inquiry *inquiry, const char *reply, bool *accepted)
{
    char *lines = sd_strdup(sd_buffer_text(&inquiry->context.body)), *rest = lines;
    SD_SCOPED sd_buffer cited = {0};
    sd_append_text(&cited, sd_buffer_text(&inquiry->context.heading));
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (sd_share_citation(line, reply))
            sd_append_format(&cited, "%s\n", line);
    bool done = send_fitted(&inquiry->exchange, SD_PROMPT_CHECK, sd_buffer_text(&cited), reply);
    *accepted = !reply_is(&inquiry->exchange, "no");
    if (done && *accepted && !reply_is(&inquiry->exchange, "yes"))
        sd_note(&inquiry->exchange.answer->doubts,
                "this answer is unchecked: the model's check of it said neither yes nor no");
    free(lines);
    return done;
}

/* Moves on to the best chunks that the model has not seen. */
static bool take_other_chunks(struct inquiry *inquiry)
{
    size_t first = inquiry->scope.kind == SD_SCOPE_RELEVANT
                       ? inquiry->request.first_chunk + SD_CHUNKS_AT_A_TIME
                       : 0;
    if (first >= inquiry->search.chunks.count)
        return false;
    inquiry->scope.kind = SD_SCOPE_RELEVANT;
    inquiry->request.first_chunk = first;
    return true;
}

static bool answer_with_model(struct inquiry *inquiry)
{
    struct sd_model_exchange *exchange = &inquiry->exchange;
    const struct sd_ask_setup *setup = inquiry->setup;
    char *reply = NULL;
    bool done = summarise_if_long(exchange) && settle_scope(inquiry), accepted = true;
    if (done && inquiry->scope.kind == SD_SCOPE_RELEVANT && setup->model->embed &&
        inquiry->search.chunks.count > SD_CHUNKS_AT_A_TIME)
        sd_rank_by_embeddings(exchange, &inquiry->request, &inquiry->search);
    for (int retries = 0; done && (done = attempt(inquiry)); retries++) {
        free(reply);
        reply = sd_strdup(sd_buffer_text(&exchange->reply));
        if (setup->unchecked || setup->model->silent)
            break;
        done = check(inquiry, reply, &accepted);
        if (!done || accepted || retries == MAX_RETRIES || !take_other_chunks(inquiry))
            break;
        sd_exchange_notify(exchange,
                           "the model rejects that answer; trying other chunks (%d of %d)",
                           retries + 1, MAX_RETRIES);
    }
    if (!accepted)
        sd_note(&exchange->answer->doubts, "the model itself judges this answer unsupported");
    if (done) {
        SD_PUSH(exchange->conversation->turns, sd_strdup(exchange->question));
        SD_PUSH(exchange->conversation->turns, sd_strdup(reply));
    }
    free(reply);
    return done;
}

bool sd_conversation_ask(struct sd_conversation *conversation, const char *question,
                         const struct sd_ask_listener *listener, struct sd_answer *answer,
                         struct sd_error *err)
{
    const struct sd_ask_setup *setup = &conversation->setup;
    struct inquiry inquiry = {.exchange = {conversation, listener, answer, .err = err},
                              .setup = setup};
    SD_SCOPED sd_buffer hidden = {0};
    *answer = (struct sd_answer){0};
    inquiry.request = (struct sd_context_request){.groups = setup->groups,
                                                  .scope = &inquiry.scope,
                                                  .search = &inquiry.search,
                                                  .aliases = setup->model ? setup->aliases : NULL};
    if (setup->model) {
        learn_names(conversation);
        sd_aliases_learn(setup->aliases, sd_chars_of(question));
        sd_aliases_hide(setup->aliases, sd_chars_of(question), &hidden);
        inquiry.exchange.question = sd_buffer_text(&hidden);
    }
    sd_scope_of_question(&inquiry.scope, question, setup->groups, &setup->filter);
    inquiry.scope.filter.cancel = listener->cancel;
    bool done = (setup->no_why ||
                 sd_trace_findings(setup->groups->comparison, &conversation->findings, err)) &&
                sd_search_logs(&inquiry.search, setup->groups, &inquiry.scope.filter,
                               inquiry.scope.subject, err) &&
                (setup->model ? answer_with_model(&inquiry) : answer_without_model(&inquiry));
    answer->scope = inquiry.scope.kind;
    sd_context_free(&inquiry.context);
    sd_search_free(&inquiry.search);
    free(inquiry.scope.subject);
    SD_FREE(inquiry.exchange.reply);
    return done;
}
