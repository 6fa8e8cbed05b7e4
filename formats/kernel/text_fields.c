#include "formats/kernel/text_fields.h"
#include "core/kernel/event.h"
#include "formats/kernel/words.h"

/* ---- field=value ---- */

/* What follows "name=" at the start of a word. */
static bool find_field(struct sd_chars text, const char *name, struct sd_chars *value)
{
    size_t length = strlen(name);
    const char *end = text.at + text.length;
    for (const char *at = text.at; (at = memchr(at, '=', (size_t)(end - at))); at++) {
        size_t before = (size_t)(at - text.at);
        if (before >= length && !memcmp(at - length, name, length) &&
            (before == length || sd_is_blank(text.at[before - length - 1]))) {
            *value = sd_chars_from(text, before + 1);
            return true;
        }
    }
    return false;
}

/* A text may hold spaces, so it runs to the next field's name. */
static struct sd_chars until_next_field(struct sd_chars value)
{
    size_t word = SIZE_MAX;
    for (size_t i = 0; i < value.length; i++) {
        char c = value.at[i];
        if (c == '=' && word < i)
            return (struct sd_chars){value.at, word - 1};
        if (c == ' ')
            word = i + 1;
        else if (c != '_' && (c < 'a' || c > 'z'))
            word = SIZE_MAX;
    }
    return value;
}

static bool parse_state(struct sd_chars text, int64_t *state)
{
    enum { DEAD_OR_PARKED = 64 };
    struct sd_chars word = sd_peek_word(text);
    if (!word.length || !(*word.at >= 'A' || *word.at == '?'))
        return sd_scan_integer(&text, state);
    bool idle = memchr(word.at, 'N', word.length);
    *state = *word.at == 'R'                      ? SD_PREV_RUNNABLE
             : *word.at == 'D' && !idle           ? SD_PREV_UNINTERRUPTIBLE
             : *word.at == 'X' || *word.at == 'Z' ? SD_PREV_DEAD
             : *word.at == 'x'                    ? DEAD_OR_PARKED
                                                  : SD_PREV_SLEEPING;
    return true;
}

bool sd_parse_named_fields(struct sd_chars text, const char *const fields[SD_OPERANDS],
                           struct sd_operands *operands)
{
    for (size_t i = 0; i < SD_OPERANDS; i++) {
        struct sd_chars value;
        if (!fields[i])
            continue;
        if (!find_field(text, fields[i], &value))
            return false;
        if (i >= SD_NAME)
            operands->text[i - SD_NAME] = until_next_field(value);
        else if (i == SD_VALUE ? !parse_state(value, &operands->number[i])
                               : !sd_scan_integer(&value, &operands->number[i]))
            return false;
    }
    return true;
}

/* ---- Other forms ---- */

/* "kworker/0:1:57 [120]": the name may hold colons and brackets. */
static bool scan_task(struct sd_chars *text, struct sd_chars *name, int64_t *tid)
{
    for (struct sd_chars rest = *text; sd_skip_past(&rest, ":");) {
        struct sd_chars after = rest;
        if (sd_scan_integer(&after, tid) && SD_STARTS(after, " [") && sd_skip_past(&after, "]")) {
            *name = (struct sd_chars){text->at, (size_t)(rest.at - text->at) - 1};
            *text = after;
            return true;
        }
    }
    return false;
}

bool sd_parse_switch(struct sd_chars text, struct sd_operands *operands)
{
    return !SD_STARTS(text, "prev_comm=") &&
           scan_task(&text, &operands->text[0], &operands->number[SD_TID]) &&
           parse_state(sd_next_word(&text), &operands->number[SD_VALUE]) &&
           sd_skip_past(&text, "==> ") &&
           scan_task(&text, &operands->text[1], &operands->number[SD_OTHER_TID]);
}

bool sd_parse_wake(struct sd_chars text, struct sd_operands *operands)
{
    return !SD_STARTS(text, "comm=") &&
           scan_task(&text, &operands->text[1], &operands->number[SD_OTHER_TID]);
}

bool sd_parse_numbered_call(struct sd_chars text, struct sd_operands *operands)
{
    if (!SD_STARTS(text, "NR "))
        return false;
    text = sd_chars_from(text, strlen("NR "));
    if (!sd_scan_integer(&text, &operands->number[SD_CALL_NUMBER]))
        return false;
    text = sd_after_blanks(text);
    if (!sd_skip_char(&text, '('))
        return sd_skip_past(&text, "= ") && sd_scan_integer(&text, &operands->number[SD_VALUE]);
    if (!sd_scan_hex(&text, &operands->number[SD_VALUE]))
        return false;
    sd_skip_past(&text, ", ");
    if (sd_skip_past(&text, ", "))
        sd_scan_hex(&text, &operands->number[SD_OTHER_TID]);
    return true;
}

bool sd_parse_first_argument(struct sd_chars text, struct sd_operands *operands)
{
    struct sd_chars rest = text;
    if (SD_STARTS(text, "fd_in: ") && sd_skip_past(&rest, "fd_out: "))
        sd_scan_hex(&rest, &operands->number[SD_OTHER_TID]);
    return sd_skip_past(&text, ": ") && sd_scan_hex(&text, &operands->number[SD_VALUE]);
}

bool sd_parse_result(struct sd_chars text, struct sd_operands *operands)
{
    return sd_scan_integer(&text, &operands->number[SD_VALUE]);
}

static bool find_port(struct sd_chars text, const char *field, int64_t *port)
{
    if (!find_field(text, field, &text))
        return false;
    struct sd_chars address = sd_peek_word(text);
    while (sd_skip_past(&address, ":"))
        continue;
    return sd_scan_integer(&address, port);
}

bool sd_parse_segment(struct sd_chars text, struct sd_operands *operands)
{
    struct sd_chars length;
    return find_port(text, "src", &operands->number[SD_OWN_PORT]) &&
           find_port(text, "dest", &operands->number[SD_OTHER_PORT]) &&
           find_field(text, "data_len", &length) &&
           sd_scan_integer(&length, &operands->number[SD_VALUE]);
}

bool sd_parse_marker(struct sd_chars text, struct sd_operands *operands)
{
    if (SD_STARTS(text, "tracing_mark_write: "))
        sd_skip_past(&text, ": ");
    operands->text[0] = text;
    return true;
}
