#include "formats/hooks/line.h"
#include "core/locks/tracker.h"
#include "formats/profile/common.h"

#define EVENT(name)                                     \
    {                                                   \
        name, SD_EVENT_SIZE, SD_EVENT_WEIGHT + 1, false \
    }

static const struct form {
    const char *word;
    size_t fewest, most; /* numbers */
    bool has_text;
} forms[] = {
    [SD_HOOK_VERSION] = {SD_HOOKS_MAGIC, 1, 1, false},
    [SD_HOOK_PROCESS] = {"process", 4, 4, true},
    [SD_HOOK_MODULE] = {"module", 3, 3, true},
    [SD_HOOK_FUNCTION] = {"function", 1, 1, true},
    [SD_HOOK_LINE] = {"line", 1, 1, true},
    [SD_HOOK_VARIABLE] = {"variable", 1, 1, true},
    [SD_HOOK_STACK] = {"stack", 2, SD_HOOK_NUMBERS, false},
    [SD_HOOK_EXIT] = EVENT("exit"),
    [SD_HOOK_END] = EVENT("end"),
    [SD_HOOK_ALLOCATE] = EVENT("allocate"),
    [SD_HOOK_FREE] = EVENT("free"),
    [SD_HOOK_SYNC + SD_LOCK_REQUEST] = EVENT("request"),
    [SD_HOOK_SYNC + SD_LOCK_REFUSED] = EVENT("refused"),
    [SD_HOOK_SYNC + SD_LOCK_ACQUIRE] = EVENT("acquire"),
    [SD_HOOK_SYNC + SD_LOCK_ACQUIRE_SHARED] = EVENT("share"),
    [SD_HOOK_SYNC + SD_LOCK_RELEASE] = EVENT("release"),
    [SD_HOOK_SYNC + SD_LOCK_FORGET] = EVENT("forget"),
    [SD_HOOK_SYNC + SD_SYNC_SEND] = EVENT("send"),
    [SD_HOOK_SYNC + SD_SYNC_RECEIVE] = EVENT("receive"),
    [SD_HOOK_SYNC + SD_BARRIER_ARRIVE] = EVENT("arrive"),
    [SD_HOOK_SYNC + SD_BARRIER_LEAVE] = EVENT("leave"),
    [SD_HOOK_SYNC + SD_MEMORY_READ] = EVENT("read"),
    [SD_HOOK_SYNC + SD_MEMORY_WRITE] = EVENT("write"),
    [SD_HOOK_SYNC + SD_MEMORY_ATOMIC_READ] = EVENT("load"),
    [SD_HOOK_SYNC + SD_MEMORY_ATOMIC_WRITE] = EVENT("store"),
    [SD_HOOK_SYNC + SD_MEMORY_FRESH] = EVENT("fresh"),
};

static bool parse_number(struct sd_chars word, uint64_t *value)
{
    int base = SD_STARTS(word, "0x") ? 16 : 10;
    word = sd_chars_from(word, base == 16 ? 2 : 0);
    *value = 0;
    for (size_t i = 0; i < word.length; i++) {
        int digit = sd_hex_digit(word.at[i]);
        if (digit < 0 || digit >= base || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value))
            return false;
    }
    return word.length > 0;
}

static const struct form *form_of(struct sd_chars word)
{
    for (const struct form *form = forms; word.length && form < forms + SD_LENGTH(forms); form++)
        if (form->word[0] == word.at[0] && sd_chars_equal(word, sd_chars_of(form->word)))
            return form;
    return NULL;
}

const char *sd_parse_hook_line(struct sd_chars text, struct sd_hook_line *line)
{
    const struct form *form = form_of(sd_take_word(&text));
    if (!form)
        return "the line begins with an unknown word";
    line->word = (int)(form - forms);
    line->numbers[SD_EVENT_SIZE] = line->numbers[SD_EVENT_WEIGHT] = 0;
    for (line->count = 0; line->count < form->most && text.length; line->count++)
        if (!parse_number(sd_take_word(&text), &line->numbers[line->count]))
            return "a number is malformed or too large";
    line->text = text;
    if (line->count < form->fewest)
        return "the line has too few numbers";
    return text.length && !form->has_text ? "the line has too many numbers" : NULL;
}
