#include "core/logs/aliases.h"
#include "core/base/letters.h"
#include "core/base/order.h"
#include "core/logs/alias_rules.h"
#include <string.h>

#define MAX_LEARNT_NAMES 1000000
#define LONGEST_NAME 255

static const char *const prefixes[SD_PRIVATE_KINDS] = {
    [SD_PRIVATE_ADDRESS] = "Address",   [SD_PRIVATE_HOST] = "HostName",
    [SD_PRIVATE_USER] = "UserName",     [SD_PRIVATE_PATH] = "FilePath",
    [SD_PRIVATE_MODULE] = "ModuleName", [SD_PRIVATE_FUNCTION] = "FunctionName",
    [SD_PRIVATE_OTHER] = "PrivateName",
};

struct rule {
    struct sd_pattern *pattern;
    enum sd_private_kind kind;
    bool teaches;
};

struct alias {
    char *original, *name;
};

/* What to do with a stretch of the text at hand. */
struct finding {
    size_t start, length;
    enum sd_private_kind kind;
};

struct sd_aliases {
    SD_VEC(struct rule) rules;
    SD_VEC(struct sd_pattern *) kept;
    struct sd_pattern *everyday;
    struct sd_map learnt; /* a name's hash, whatever its case, to its kind */
    SD_VEC(struct alias) all;
    struct sd_map by_original, by_name;
    uint32_t issued[SD_PRIVATE_KINDS];
    SD_VEC(struct finding) findings;
    struct sd_map key_lines; /* the hashes of private keys' lines that are records of their own */
    sd_secrets secrets;
    sd_buffer taken; /* a flag for each byte of the text at hand */
};

struct sd_aliases *sd_aliases_new(void)
{
    struct sd_aliases *aliases = SD_NEW(struct sd_aliases, 1);
    for (const struct sd_alias_rule *rule = sd_alias_rules;
         rule < sd_alias_rules + sd_alias_rule_count; rule++)
        SD_PUSH(aliases->rules,
                (struct rule){sd_pattern_built_in(rule->pattern), rule->kind, rule->teaches});
    aliases->everyday = sd_pattern_built_in(sd_everyday_words);
    return aliases;
}

void sd_aliases_free(struct sd_aliases *aliases)
{
    if (!aliases)
        return;
    SD_EACH (rule, aliases->rules)
        sd_pattern_free(rule->pattern);
    SD_EACH (pattern, aliases->kept)
        sd_pattern_free(*pattern);
    SD_EACH (alias, aliases->all) {
        free(alias->original);
        free(alias->name);
    }
    sd_pattern_free(aliases->everyday);
    SD_FREE(aliases->rules);
    SD_FREE(aliases->kept);
    SD_FREE(aliases->all);
    SD_FREE(aliases->findings);
    SD_FREE(aliases->taken);
    SD_FREE(aliases->secrets);
    sd_map_free(&aliases->key_lines);
    sd_map_free(&aliases->learnt);
    sd_map_free(&aliases->by_original);
    sd_map_free(&aliases->by_name);
    free(aliases);
}

bool sd_aliases_configure(struct sd_aliases *aliases, const struct sd_alias_options *options,
                          struct sd_error *err)
{
    struct sd_pattern *pattern;
    SD_EACH (source, options->hide) {
        if (!(pattern = sd_pattern_new(*source, true, err)))
            return false;
        SD_PUSH(aliases->rules, (struct rule){pattern, SD_PRIVATE_OTHER, false});
    }
    SD_EACH (source, options->keep) {
        if (!(pattern = sd_pattern_new(*source, true, err)))
            return false;
        SD_PUSH(aliases->kept, pattern);
    }
    return true;
}

static uint64_t hash_name(const char *name, size_t length)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash + (uint8_t)(name[i] | 0x20)) * 0x100000001b3U;
    return hash;
}

static void learn_name(struct sd_aliases *aliases, const char *name, size_t length,
                       enum sd_private_kind kind)
{
    size_t digits = 0;
    while (digits < length && (sd_is_digit(name[digits]) || name[digits] == '.'))
        digits++;
    /* A short number is a user only where the text says so. */
    if ((digits == length && length < 6) || aliases->learnt.count >= MAX_LEARNT_NAMES)
        return;
    uint32_t *known = sd_map_slot(&aliases->learnt, hash_name(name, length), length);
    if (*known == SD_NONE)
        *known = kind;
}

/* Finds the rule's next match from *from on, other than an everyday word. */
static bool next_match(struct sd_aliases *aliases, const struct rule *rule, struct sd_chars text,
                       size_t *from, struct finding *found)
{
    while (*from < text.length &&
           sd_pattern_find_from(rule->pattern, text.at, text.length, *from)) {
        *found = (struct finding){.kind = rule->kind};
        sd_pattern_group(rule->pattern, 0, &found->start, &found->length);
        *from = SD_MAX(*from + 1, found->start + found->length);
        if (found->length > 0 &&
            !(rule->teaches &&
              sd_pattern_find(aliases->everyday, text.at + found->start, found->length)))
            return true;
    }
    return false;
}

void sd_aliases_learn(struct sd_aliases *aliases, struct sd_chars text)
{
    struct finding found;
    SD_EACH (rule, aliases->rules)
        for (size_t from = 0; rule->teaches && next_match(aliases, rule, text, &from, &found);)
            learn_name(aliases, text.at + found.start, found.length, found.kind);
}

void sd_aliases_add_host(struct sd_aliases *aliases, const char *host)
{
    size_t length = strlen(host), label = strcspn(host, ".");
    if (length > 1)
        learn_name(aliases, host, length, SD_PRIVATE_HOST);
    if (label > 3)
        learn_name(aliases, host, label, SD_PRIVATE_HOST);
}

void sd_aliases_learn_logs(struct sd_aliases *aliases, const struct sd_logs *logs)
{
    SD_SCOPED_BY(sd_log_cursor_free)
    struct sd_log_cursor cursor = {.logs = logs, .file_order = true};
    if (!logs)
        return;
    SD_EACH (host, logs->hosts)
        sd_aliases_add_host(aliases, sd_text(*host));
    struct sd_key_lines key = {0};
    while (sd_log_next(&cursor)) {
        struct sd_chars message = sd_log_message(&cursor);
        struct sd_secret line = sd_next_key_line(&key, message);
        size_t length = line.end - line.start;
        if (length)
            *sd_map_slot(&aliases->key_lines, sd_hash(message.at + line.start, length), length) = 0;
        sd_aliases_learn(aliases, sd_log_raw(&cursor));
    }
}

/* Claims the parts of a finding that no earlier one has. */
static void claim(struct sd_aliases *aliases, struct sd_chars text, struct finding found)
{
    char *taken = aliases->taken.at;
    if (found.kind != SD_PRIVATE_SECRET &&
        SD_FIND(kept, aliases->kept, sd_pattern_find(*kept, text.at + found.start, found.length)))
        return;
    for (size_t at = found.start, end = at + found.length; at < end; at++) {
        size_t start = at;
        bool readable = false;
        for (; at < end && !taken[at]; at++)
            readable |= sd_is_alphanumeric(text.at[at]);
        if (!readable && at - start < found.length)
            continue;
        memset(taken + start, 1, at - start);
        SD_PUSH(aliases->findings, (struct finding){start, at - start, found.kind});
    }
}

static void claim_secrets(struct sd_aliases *aliases, struct sd_chars text)
{
    sd_find_secrets(text, SD_POSSIBLE_SECRETS, &aliases->secrets);
    SD_EACH (secret, aliases->secrets)
        claim(aliases, text,
              (struct finding){secret->start, secret->end - secret->start, SD_PRIVATE_SECRET});
    for (size_t start = 0, end; aliases->key_lines.count && start < text.length; start = end + 1) {
        for (end = start; end < text.length && sd_is_base64(text.at[end]);)
            end++;
        size_t length = end - start;
        if (sd_map_get(&aliases->key_lines, sd_hash(text.at + start, length), length) != SD_NONE)
            claim(aliases, text, (struct finding){start, length, SD_PRIVATE_SECRET});
    }
}

/* The longest learnt name that starts here and ends with a word. */
static struct finding learnt_name_at(const struct sd_aliases *aliases, struct sd_chars text,
                                     size_t start)
{
    struct finding found = {.start = start};
    for (size_t end = start + 1; end <= text.length && end - start <= LONGEST_NAME; end++) {
        if (end < text.length && sd_is_alphanumeric(text.at[end]))
            continue;
        uint32_t kind =
            sd_map_get(&aliases->learnt, hash_name(text.at + start, end - start), end - start);
        if (kind != SD_NONE)
            found = (struct finding){start, end - start, (enum sd_private_kind)kind};
        if (end == text.length || !text.at[end] || !strchr("._-$:", text.at[end]))
            break;
    }
    return found;
}

static bool is_of_code(enum sd_private_kind kind)
{
    return kind == SD_PRIVATE_MODULE || kind == SD_PRIVATE_FUNCTION;
}

static bool is_within_dotted_name(struct sd_chars text, struct finding found)
{
    size_t end = found.start + found.length;
    return (found.start > 0 && text.at[found.start - 1] == '.') ||
           (end + 1 < text.length && text.at[end] == '.' && sd_is_alphanumeric(text.at[end + 1]));
}

static void claim_learnt_names(struct sd_aliases *aliases, struct sd_chars text, bool anywhere)
{
    for (size_t at = 0; aliases->learnt.count && at < text.length; at++) {
        bool escaped = at >= 2 && text.at[at - 2] == '\\';
        if (aliases->taken.at[at] || !sd_is_alphanumeric(text.at[at]) ||
            (at > 0 && sd_is_alphanumeric(text.at[at - 1]) && !escaped))
            continue;
        struct finding found = learnt_name_at(aliases, text, at);
        if (found.length > 0 && (anywhere || !is_within_dotted_name(text, found)))
            claim(aliases, text, found);
    }
}

static const char *alias_of(struct sd_aliases *aliases, const char *original, size_t length,
                            enum sd_private_kind kind)
{
    uint32_t *row = sd_map_slot(&aliases->by_original, sd_hash(original, length), length);
    if (*row == SD_NONE) {
        uint32_t serial = aliases->issued[kind]++;
        char *name = sd_format("%s%c%c%u", prefixes[kind], 'A' + serial / 26 % 26,
                               'a' + serial % 26, serial / (26 * 26) + 1);
        *row = (uint32_t)aliases->all.count;
        *sd_map_slot(&aliases->by_name, sd_hash(name, strlen(name)), strlen(name)) = *row;
        SD_PUSH(aliases->all, (struct alias){sd_strndup(original, length), name});
    }
    return aliases->all.at[*row].name;
}

void sd_aliases_hide(struct sd_aliases *aliases, struct sd_chars text, sd_buffer *out)
{
    struct finding found;
    size_t copied = 0;
    aliases->findings.count = 0;
    SD_RESERVE(aliases->taken, text.length + 1);
    memset(aliases->taken.at, 0, text.length);
    claim_secrets(aliases, text);
    /* A known user or host is that, though it may look like a name from the code. */
    for (int of_code = 0; of_code < 2; of_code++) {
        SD_EACH (rule, aliases->rules)
            for (size_t from = 0; is_of_code(rule->kind) == of_code &&
                                  next_match(aliases, rule, text, &from, &found);)
                claim(aliases, text, found);
        claim_learnt_names(aliases, text, of_code);
    }
    SD_SORT_BY(aliases->findings, SD_RISING(start));
    SD_EACH (finding, aliases->findings) {
        sd_append(out, text.at + copied, finding->start - copied);
        sd_append_text(
            out, finding->kind == SD_PRIVATE_SECRET
                     ? SD_SECRET_MARK
                     : alias_of(aliases, text.at + finding->start, finding->length, finding->kind));
        copied = finding->start + finding->length;
    }
    sd_append(out, text.at + copied, text.length - copied);
}

/* The alias that starts here, or NULL. Digits from the log may follow it, so the longest wins. */
static const struct alias *alias_at(const struct sd_aliases *aliases, const char *at, size_t room)
{
    const struct alias *found = NULL;
    for (int kind = SD_PRIVATE_ADDRESS; kind < SD_PRIVATE_KINDS; kind++) {
        size_t prefix = strlen(prefixes[kind]);
        if (room < prefix || memcmp(at, prefixes[kind], prefix) != 0)
            continue;
        for (size_t end = prefix + 2; end < room && end < prefix + 12 && sd_is_digit(at[end]);
             end++) {
            uint32_t row = sd_map_get(&aliases->by_name, sd_hash(at, end + 1), end + 1);
            if (row != SD_NONE)
                found = &aliases->all.at[row];
        }
    }
    return found;
}

void sd_aliases_restore(const struct sd_aliases *aliases, struct sd_chars text, sd_buffer *out)
{
    for (size_t at = 0; at < text.length;) {
        const struct alias *alias = alias_at(aliases, text.at + at, text.length - at);
        if (alias)
            sd_append_text(out, alias->original);
        else
            sd_append(out, text.at + at, 1);
        at += alias ? strlen(alias->name) : 1;
    }
}
