/* Shapes become one template when the log shows that the words in which they differ are values. */
#include "core/logs/shape_groups.h"

#define MAX_ROUNDS 8
/* How many different words in one place make it a value. */
#define ENOUGH_NAMES 3
#define ENOUGH_WORDS 4
#define ENOUGH_LIKELY_WORDS                                              \
    8 /* where they are likely to be words: first in line, or all common \
       */
#define RARE_LINES 2
#define FEWEST_FIXED_WORDS 2
/* A word is known as a value by the templates in which it is one, and those in which it is fixed.
 */
#define ENOUGH_USES_AS_VALUE 2
#define MOST_WORD_USES_PER_VALUE 4
#define RARE_ONES 4U /* beside neighbours_of, in a key */
#define HASH_BASE 0x9e3779b97f4a7c15U

/* A group's words and values, with neighbouring values as one, hashed so that the hash of the same
 * with any one word opened takes constant time. */
struct outline {
    uint32_t count, words;
    uint32_t word[SD_MAX_TOKENS], token[SD_MAX_TOKENS];
    uint64_t before[SD_MAX_TOKENS + 1], after[SD_MAX_TOKENS + 1], weight[SD_MAX_TOKENS + 1];
};

static void outline_of(const struct sd_shape_group *group, struct outline *out)
{
    out->count = out->words = 0;
    for (uint32_t i = 0; i < group->shape->token_count; i++) {
        uint32_t word = sd_group_word(group, i);
        if (word == SD_VALUE && out->count > 0 && out->word[out->count - 1] == SD_VALUE)
            continue;
        out->words += word != SD_VALUE;
        out->word[out->count] = word;
        out->token[out->count++] = i;
    }
    out->before[0] = 1U + group->shape->problem + 2U * group->shape->cut;
    for (uint32_t i = 0; i < out->count; i++)
        out->before[i + 1] = out->before[i] * HASH_BASE + sd_mix(out->word[i] + UINT64_C(1));
    out->after[out->count] = 0;
    out->weight[out->count] = 1;
    for (uint32_t i = out->count; i-- > 0;) {
        out->after[i] = out->after[i + 1] + sd_mix(out->word[i] + UINT64_C(1)) * out->weight[i + 1];
        out->weight[i] = out->weight[i + 1] * HASH_BASE;
    }
}

static bool is_value_at(const struct outline *outline, uint32_t place)
{
    return place < outline->count && outline->word[place] == SD_VALUE;
}

static uint64_t hash_with_opened(const struct outline *outline, uint32_t place)
{
    uint32_t from = place - is_value_at(outline, place - 1);
    uint32_t to = place + 1 + is_value_at(outline, place + 1);
    return (outline->before[from] * HASH_BASE + sd_mix(SD_VALUE + 1)) * outline->weight[to] +
           outline->after[to];
}

/* Merges groups with equal outlines into the first of them, and lists those that remain. */
static void merge_equal(sd_shape_groups *groups, struct sd_map *remaining)
{
    struct outline outline;
    sd_map_clear(remaining);
    SD_EACH (group, *groups) {
        if (group->merged_into != SD_NONE)
            continue;
        outline_of(group, &outline);
        uint32_t *first = sd_map_slot(remaining, outline.before[outline.count], 0);
        if (*first == SD_NONE)
            *first = (uint32_t)(group - groups->at);
        else
            sd_merge_group(groups, (uint32_t)(group - groups->at), *first);
    }
}

static uint32_t count_of(const struct sd_map *counts, uint64_t a, uint64_t b)
{
    uint32_t count = sd_map_get(counts, a, b);
    return count == SD_NONE ? 0 : count;
}

/* Opening a word beside a value makes the outline shorter. Such a word may be an optional field, so
 * it is no variant of the words that stand in the value's own place. */
static uint64_t neighbours_of(const struct outline *outline, uint32_t place)
{
    return is_value_at(outline, place - 1) + 2U * is_value_at(outline, place + 1);
}

static bool can_open(const struct sd_shape_group *group, struct outline *outline)
{
    if (group->merged_into != SD_NONE)
        return false;
    outline_of(group, outline);
    return outline->words > 1;
}

/* Counts, for each outline with one word opened, the groups that would fit it. */
static void count_variants(const sd_shape_groups *groups, struct sd_map *variants)
{
    struct outline outline;
    sd_map_clear(variants);
    SD_EACH (group, *groups) {
        if (!can_open(group, &outline))
            continue;
        for (uint32_t place = 0; place < outline.count; place++) {
            if (outline.word[place] == SD_VALUE)
                continue;
            uint64_t hash = hash_with_opened(&outline, place),
                     beside = neighbours_of(&outline, place);
            sd_map_count(variants, hash, beside);
            if (group->total <= RARE_LINES)
                sd_map_count(variants, hash, beside | RARE_ONES);
        }
    }
}

static uint32_t variants_needed(const struct sd_shape_group *group, const struct outline *outline,
                                uint32_t place, const struct sd_shape_group *with_value,
                                bool any_rare)
{
    bool named = group->shape->tokens[outline->token[place]].named;
    bool beside_value = is_value_at(outline, place - 1) || is_value_at(outline, place + 1);
    /* A value was seen in this very place, rather than merely next to it. */
    bool value_seen =
        with_value && (!beside_value || (named && (with_value->lengths & group->lengths)));
    if (outline->words <= FEWEST_FIXED_WORDS)
        return named && value_seen ? 1 : 3 * ENOUGH_LIKELY_WORDS;
    if (value_seen)
        return 1;
    if (named)
        return ENOUGH_NAMES;
    /* Values keep coming up new, while a few words that all recur are a few statements. */
    return place == 0 || !any_rare ? ENOUGH_LIKELY_WORDS : ENOUGH_WORDS;
}

/* Opens the group's word with the most variants, if any has enough. */
static bool open_best(const sd_shape_groups *groups, struct sd_shape_group *group,
                      const struct sd_map *variants, const struct sd_map *remaining)
{
    struct outline outline;
    uint32_t best = SD_NONE, most = 0;
    if (!can_open(group, &outline))
        return false;
    for (uint32_t place = 0; place < outline.count; place++) {
        if (outline.word[place] == SD_VALUE)
            continue;
        uint64_t hash = hash_with_opened(&outline, place);
        uint64_t beside = neighbours_of(&outline, place);
        uint32_t count = count_of(variants, hash, beside), row = sd_map_get(remaining, hash, 0);
        if (count > most &&
            count >= variants_needed(group, &outline, place,
                                     row == SD_NONE ? NULL : &groups->at[row],
                                     count_of(variants, hash, beside | RARE_ONES))) {
            most = count;
            best = place;
        }
    }
    if (best != SD_NONE)
        group->opened |= UINT64_C(1) << outline.token[best];
    return best != SD_NONE;
}

enum use { AS_WORD, AS_VALUE };

/* The word that was filled in here, or 0. */
static uint32_t filled_word(const struct sd_shape_group *group, uint32_t token)
{
    const struct sd_token *at = &group->shape->tokens[token];
    return sd_has_token(group->opened, token) ? at->word : at->label;
}

static uint32_t key_before(const struct sd_shape_group *group, uint32_t token)
{
    return token ? sd_group_word(group, token - 1) : 0;
}

static void count_words_by_key(const sd_shape_groups *groups, struct sd_map *counts)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map seen = {0};
    SD_EACH (group, *groups) {
        for (uint32_t i = 0; i < group->shape->token_count; i++) {
            uint32_t key = key_before(group, i), word = filled_word(group, i);
            if (key && word && sd_map_is_new(&seen, key, word))
                sd_map_count(counts, key, 0);
        }
    }
}

/* Counts the templates in which each word is fixed, and those in which it is one of several names.
 * A key with only two words, such as true and false, holds no names. */
static void count_uses(const sd_shape_groups *groups, struct sd_map *uses)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map seen = {0}, words = {0};
    count_words_by_key(groups, &words);
    SD_EACH (group, *groups) {
        uint32_t final = sd_final_group(groups, (uint32_t)(group - groups->at));
        for (uint32_t i = 0; i < group->shape->token_count; i++) {
            uint64_t fixed = group->merged_into == SD_NONE ? sd_group_word(group, i) : 0;
            uint64_t filled = count_of(&words, key_before(group, i), 0) >= ENOUGH_NAMES
                                  ? filled_word(group, i)
                                  : 0;
            if (fixed && sd_map_is_new(&seen, fixed << 1 | AS_WORD, final))
                sd_map_count(uses, fixed, AS_WORD);
            if (filled && sd_map_is_new(&seen, filled << 1 | AS_VALUE, final))
                sd_map_count(uses, filled, AS_VALUE);
        }
    }
}

static struct sd_shape_group with_known_values_opened(struct sd_shape_group group,
                                                      const struct sd_map *uses)
{
    for (uint32_t i = 1; i < group.shape->token_count; i++) {
        uint32_t word = group.shape->tokens[i].word, as_value = count_of(uses, word, AS_VALUE);
        if (as_value >= ENOUGH_USES_AS_VALUE &&
            as_value * MOST_WORD_USES_PER_VALUE >= count_of(uses, word, AS_WORD))
            group.opened |= UINT64_C(1) << i;
    }
    return group;
}

/* Opens the words that are values elsewhere in the log, where that makes two groups alike. */
static void open_known_values(sd_shape_groups *groups)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map uses = {0}, alike = {0};
    struct outline outline;
    count_uses(groups, &uses);
    SD_EACH (group, *groups) {
        struct sd_shape_group trial = with_known_values_opened(*group, &uses);
        if (can_open(&trial, &outline))
            sd_map_count(&alike, outline.before[outline.count], 0);
    }
    SD_EACH (group, *groups) {
        struct sd_shape_group trial = with_known_values_opened(*group, &uses);
        if (can_open(&trial, &outline) && count_of(&alike, outline.before[outline.count], 0) > 1)
            *group = trial;
    }
}

void sd_merge_similar_groups(sd_shape_groups *groups)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map remaining = {0}, variants = {0};
    bool changed = true;
    merge_equal(groups, &remaining);
    for (int round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        count_variants(groups, &variants);
        SD_EACH (group, *groups)
            changed |= open_best(groups, group, &variants, &remaining);
        merge_equal(groups, &remaining);
    }
    open_known_values(groups);
    merge_equal(groups, &remaining);
}
