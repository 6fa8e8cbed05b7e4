#include "formats/load/mistakes.h"
#include "io/text/json.h"
#include <ctype.h>

/* An error answer is short, and unlike a log it tells no time. */
enum { LONGEST_ANSWER = 16 << 10, SHOWN_BYTES = 160 };

static bool starts(const char *text, const char *start)
{
    return !strncasecmp(text, start, strlen(start));
}

static struct sd_chars text_after(const char *text, const char *mark, const char *ends)
{
    const char *at = strcasestr(text, mark);
    at = at ? at + strlen(mark) : "";
    return (struct sd_chars){at, SD_MIN(strcspn(at, ends), (size_t)SHOWN_BYTES)};
}

static bool call_it(const char *what, struct sd_chars quote, const char *advice,
                    struct sd_error *err)
{
    sd_fail_line(err, 1, "this is %s%s%.*s%s, not a trace: %s", what, quote.length ? " (\"" : "",
                 (int)quote.length, quote.at, quote.length ? "\")" : "", advice);
    return true;
}

static bool call_it_an_error(struct sd_chars message, struct sd_error *err)
{
    return call_it("a server's error answer", message, "the request that saved it failed", err);
}

static bool is_web_page(const char *text)
{
    return *text == '<' && (strcasestr(text, "<html") || strcasestr(text, "<!doctype html") ||
                            strcasestr(text, "<body") || starts(text, "<a href"));
}

static bool is_failure_status(const char *at)
{
    return (*at == '4' || *at == '5') && isdigit((unsigned char)at[1]) &&
           isdigit((unsigned char)at[2]) && at[3] == ' ';
}

static bool is_plain_error(const char *text)
{
    static const char *const phrases[] = {
        "trace not found", "unauthorized",     "forbidden",
        "no org id",       "upstream connect", "no healthy upstream",
        "bad gateway",     "not found",        "internal server error"};
    const char *line_end = text + strcspn(text, "\r\n");
    bool one_line = !line_end[strspn(line_end, " \r\n")];
    for (size_t i = 0; i < SD_LENGTH(phrases); i++)
        if (one_line && starts(text, phrases[i]))
            return true;
    if (starts(text, "HTTP/") && strchr(text, ' '))
        return is_failure_status(strchr(text, ' ') + 1);
    return (one_line && is_failure_status(text) && isalpha((unsigned char)text[4]) &&
            !isdigit((unsigned char)line_end[-1])) ||
           (starts(text, "Code: ") && strstr(text, "DB::Exception"));
}

struct answer {
    sd_buffer message;
    bool fails, timed;
};

static void read_answer(struct sd_json_in *json, struct answer *answer, struct sd_chars name)
{
    enum sd_pull_type type = sd_pull_peek(json);
    bool is_error = SD_IS(name, "error") || SD_IS(name, "errors") || SD_IS(name, "exception");
    bool is_message = SD_IS(name, "message") || SD_IS(name, "msg") || SD_IS(name, "reason") ||
                      SD_IS(name, "detail");
    answer->fails |= json->depth == 1 && type != SD_PULL_NULL && (is_error || is_message);
    answer->timed |= json->depth == 1 && (SD_IS(name, "level") || SD_IS(name, "error_severity") ||
                                          SD_IS(name, "time") || SD_IS(name, "ts"));
    if (type == SD_PULL_STRING && (is_error || is_message) && !answer->message.count) {
        sd_append_chars(&answer->message, sd_pull_text(json));
    } else if (json->depth < 5 && type == SD_PULL_OBJECT) {
        SD_EACH_MEMBER (key, json)
            read_answer(json, answer, key);
    } else if (json->depth < 5 && type == SD_PULL_ARRAY) {
        SD_EACH_ELEMENT (json)
            read_answer(json, answer, SD_CHARS(""));
    } else {
        sd_pull_skip(json);
    }
}

static bool is_json_error(const struct sd_head *head, struct sd_error *err)
{
    struct sd_json_in json;
    struct answer answer = {0};
    sd_json_in_open_memory(&json, head->bytes, head->length);
    read_answer(&json, &answer, SD_CHARS(""));
    bool alone = !sd_pull_document(&json);
    bool is_error = sd_json_in_close(&json, SD_UNREPORTED) && alone && answer.fails &&
                    !answer.timed && answer.message.count;
    if (is_error)
        call_it_an_error(text_after(sd_buffer_text(&answer.message), "", "\n"), err);
    SD_FREE(answer.message);
    return is_error;
}

bool sd_is_mistake(const struct sd_head *head, struct sd_error *err)
{
    const char *text = sd_after_white(head->bytes);
    if (head->binary)
        return false;
    if (is_web_page(text))
        return call_it("an HTML page", text_after(text, "<title>", "<\n"),
                       "perhaps a login or error page was saved in its place", err);
    if (starts(text, "version https://git-lfs"))
        return call_it("a Git LFS pointer", SD_CHARS(""), "run 'git lfs pull'", err);
    if (starts(text, "{") && strstr(text, "\"traces\"") && strstr(text, "\"rootServiceName\""))
        return call_it("a list of Tempo's search results", SD_CHARS(""),
                       "give spandiff the server's URL, or save each of the traces", err);
    if (head->length > LONGEST_ANSWER)
        return false;
    if (*text == '<' && strstr(text, "<Error>"))
        return call_it_an_error(text_after(text, "<Code>", "<\n"), err);
    if (is_plain_error(text))
        return call_it_an_error(text_after(text, "", "\r\n"), err);
    return *text == '{' && is_json_error(head, err);
}
