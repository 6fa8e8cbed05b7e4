#include "cli/log_inputs.h"
#include "core/base/text.h"
#include "io/text/json_out.h"
#include "remote/model/assistant.h"

static const struct sd_flag options[] = {
    {"show-prompt", NULL, "print exactly what a model would be sent, and send nothing", 0},
    {0},
};

/* The context is a flag that says whether the last line is still open. */
static void print_lines(void *context, const char *text)
{
    bool *mid_line = context;
    SD_SCOPED sd_buffer safe = {0};
    while (*text) {
        size_t length = strcspn(text, "\n\t");
        sd_append_safe(&safe, text, length);
        sd_append(&safe, text + length, text[length] != '\0');
        *mid_line = text[length] != '\n';
        text += length + (text[length] != '\0');
    }
    fputs(sd_buffer_text(&safe), stdout);
    fflush(stdout);
}

static void end_line(bool *mid_line)
{
    if (*mid_line)
        print_lines(mid_line, "\n");
}

static void print_notice(void *context, const char *line)
{
    end_line(context);
    sd_print(stderr, "spandiff: %s\n", line);
}

static void print_message(bool *mid_line, const char *role, const json_t *text)
{
    printf("[%s]\n", role);
    print_lines(mid_line, json_string_value(text));
    end_line(mid_line);
}

static void print_requests(bool *mid_line, const json_t *requests)
{
    size_t count = json_array_size(requests);
    for (size_t i = 0; i < count; i++) {
        const json_t *messages = json_object_get(json_array_get(requests, i), "messages");
        const json_t *inputs = json_object_get(json_array_get(requests, i), "input");
        if (count > 1)
            printf("%s[request %zu of %zu]\n", i ? "\n" : "", i + 1, count);
        for (size_t at = 0; at < json_array_size(messages); at++) {
            const json_t *message = json_array_get(messages, at);
            print_message(mid_line, json_string_value(json_object_get(message, "role")),
                          json_object_get(message, "content"));
        }
        for (size_t at = 0; at < json_array_size(inputs); at++)
            print_message(mid_line, "to embed", json_array_get(inputs, at));
    }
}

static void print_cost(const struct sd_answer *answer, uint64_t log_tokens, bool sent)
{
    sd_print(stderr, "spandiff: %s %s in %zu request%s: about %s tokens, for a log of %s\n",
             sent ? "sent" : "would send", sd_bytes((double)answer->sent_bytes).text,
             answer->requests, sd_plural(answer->requests), sd_count(answer->sent_tokens).text,
             sd_count(log_tokens).text);
}

static void print_json(const struct sd_log_groups *groups, struct sd_answer *answer,
                       json_t *preview, bool for_model)
{
    json_t *body = json_pack("{ss so so}", "scope", sd_scope_names[answer->scope], "answer",
                             sd_json_text(preview ? NULL : sd_buffer_text(&answer->text)), "doubts",
                             sd_json_notes(&answer->doubts));
    if (for_model)
        json_object_update_new(body,
                               json_pack("{sI sI sI}", "sent_bytes", (json_int_t)answer->sent_bytes,
                                         "sent_tokens", (json_int_t)answer->sent_tokens,
                                         "log_tokens", (json_int_t)sd_log_tokens(groups)));
    if (preview)
        json_object_set(body, "requests", preview);
    sd_json_report(stdout, &groups->comparison->warnings, body);
}

static bool ask(const struct sd_assistant *assistant, const struct sd_log_groups *groups,
                const char *question, bool as_json, json_t *preview, struct sd_error *err)
{
    bool mid_line = false;
    struct sd_ask_listener listener = {as_json ? NULL : print_lines, preview ? NULL : print_notice,
                                       &mid_line, NULL};
    struct sd_answer answer;
    bool done = sd_conversation_ask(assistant->conversation, question, &listener, &answer, err);
    end_line(&mid_line);
    sd_print_warnings(&answer.doubts);
    if (done && as_json) {
        print_json(groups, &answer, preview, assistant->model);
    } else if (done && assistant->model) {
        print_requests(&mid_line, preview);
        fflush(stdout);
        print_cost(&answer, sd_log_tokens(groups), !preview);
    }
    sd_answer_free(&answer);
    return done;
}

static enum sd_exit run(struct sd_arguments *arguments, struct sd_error *err)
{
    size_t count = arguments->operands.count;
    if (count == 0 || (count == 1 && !sd_has_flag(arguments, "a")) || !*arguments->operands.at[0])
        return sd_exit_of(sd_fail(err, "ask takes a question in quotes, then the logs or traces"));
    const char *question = arguments->operands.at[0];
    memmove(arguments->operands.at, arguments->operands.at + 1,
            --arguments->operands.count * sizeof question);
    SD_OWNED(sd_comparison) *comparison = sd_open_logs(arguments, SD_SPANS | SD_ATTRIBUTES, err);
    if (!comparison)
        return SD_EXIT_ERROR;
    json_auto_t *preview = sd_has_flag(arguments, "show-prompt") ? json_array() : NULL;
    SD_SCOPED_BY(sd_log_groups_free) struct sd_log_groups groups = {0};
    SD_SCOPED_BY(sd_assistant_close) struct sd_assistant assistant = {0};
    sd_log_groups_init(&groups, comparison);
    return sd_exit_of(
        sd_assistant_open(&assistant, &groups, &arguments->options.log_filter,
                          &arguments->options.aliases, &arguments->settings, preview, err) &&
        ask(&assistant, &groups, question, arguments->format == SD_JSON, preview, err));
}

const struct sd_command sd_ask_command = {
    .name = "ask",
    .operands = "QUESTION IN...",
    .summary = "Answer a question about logs and traces, with or without a model",
    .examples = "spandiff ask 'what happened at 14:05?' app.log\n"
                "spandiff ask 'why is it slower?' -a before/ -b after/\n"
                "spandiff ask 'summarise the errors' app.log --show-prompt\n"
                "spandiff ask 'why did logins fail?' auth.log --endpoint http://localhost:8080\n",
    .formats = SD_TEXT | SD_JSON,
    .reads = true,
    .compares = true,
    .flags = {options, sd_log_input_options, sd_model_options, sd_log_filter_flags, sd_alias_flags},
    .run = run,
};
