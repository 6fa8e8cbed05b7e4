#include "core/logs/shapes.h"
#include <string.h>

#define COARSE_TOKENS 3
#define MAX_COARSE_SHAPES 10000
#define MAX_RELATIVES 64
#define MAX_RELATIVES_IN_ALL 20000

static uint64_t hash_of(const struct sd_tokens *tokens)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < tokens->count; i++)
        hash = (hash + tokens->at[i].word + 1) * 0x9e3779b97f4a7c15U;
    return hash;
}

static uint64_t kind_of(const struct sd_tokens *tokens, bool problem, bool coarse)
{
    return (uint64_t)tokens->count << 2 | (uint64_t)coarse << 1 | problem;
}

/* With stars, which keep each token in its place. */
static void mask_example(char *example, size_t length, struct sd_chars message)
{
    SD_SCOPED sd_secrets secrets = {0};
    sd_find_secrets(message, SD_CLEAR_SECRETS, &secrets);
    SD_EACH (secret, secrets)
        for (size_t i = secret->start; i < SD_MIN(secret->end, length); i++)
            example[i] = '*';
}

static uint32_t add_shape(struct sd_shapes *shapes, struct sd_chars message,
                          const struct sd_tokens *tokens, bool problem, bool coarse)
{
    struct sd_line_shape shape = {
        .example = sd_alloc(tokens->end + 1U, 1),
        .tokens = SD_NEW(struct sd_token, tokens->count),
        .token_count = tokens->count,
        .problem = problem,
        .cut = coarse || (tokens->end < message.length && message.at[tokens->end] != '\n'),
    };
    for (uint32_t i = 0; i < tokens->end; i++)
        shape.example[i] = message.at[i] ? message.at[i] : ' ';
    mask_example(shape.example, tokens->end, message);
    memcpy(shape.tokens, tokens->at, tokens->count * sizeof *shape.tokens);
    SD_PUSH(shapes->all, shape);
    return (uint32_t)shapes->all.count - 1;
}

static uint32_t add_first_shape(struct sd_shapes *shapes, struct sd_chars message,
                                const struct sd_tokens *tokens, bool problem, bool coarse)
{
    uint32_t row = add_shape(shapes, message, tokens, problem, coarse);
    *sd_map_slot(&shapes->rows, hash_of(tokens), kind_of(tokens, problem, coarse)) = row;
    return row;
}

/* Of the labels that differ from the first shape's; 0 if none does. */
static uint64_t hash_of_labels(const struct sd_line_shape *first, const struct sd_tokens *tokens)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < tokens->count; i++)
        if (tokens->at[i].label != first->tokens[i].label && !(first->unlisted_labels >> i & 1))
            hash += sd_mix((uint64_t)(i + 1) << 32 | tokens->at[i].label);
    return hash;
}

/* Stops telling shapes apart by the places that have had too many labels. */
static void count_labels(struct sd_shapes *shapes, uint32_t row, const struct sd_tokens *tokens)
{
    struct sd_line_shape *first = &shapes->all.at[row];
    for (uint32_t i = 0; i < tokens->count; i++) {
        uint64_t place = (uint64_t)row * SD_MAX_TOKENS + i;
        if (tokens->at[i].label == first->tokens[i].label || first->unlisted_labels >> i & 1 ||
            !sd_map_is_new(&shapes->labels_seen, place, tokens->at[i].label))
            continue;
        uint32_t others = sd_map_count(&shapes->labels_seen, place, UINT64_MAX);
        first->unlisted_labels |= (uint64_t)(others >= SD_MAX_LABELS) << i;
    }
}

static uint32_t shape_of_labels(struct sd_shapes *shapes, uint32_t first_row,
                                struct sd_chars message, const struct sd_tokens *tokens)
{
    struct sd_line_shape *first = &shapes->all.at[first_row];
    uint64_t labels = hash_of_labels(first, tokens);
    uint32_t row = labels ? sd_map_get(&shapes->by_labels, labels, first_row) : first_row;
    if (row != SD_NONE)
        return row;
    if (first->relatives == MAX_RELATIVES || shapes->relatives == MAX_RELATIVES_IN_ALL)
        return first_row;
    count_labels(shapes, first_row, tokens);
    labels = hash_of_labels(first, tokens);
    uint32_t *known = labels ? sd_map_slot(&shapes->by_labels, labels, first_row) : &first_row;
    if (*known == SD_NONE) {
        first->relatives++;
        shapes->relatives++;
        *known = add_shape(shapes, message, tokens, first->problem, false);
    }
    return *known;
}

static uint32_t coarse_shape(struct sd_shapes *shapes, struct sd_chars message,
                             struct sd_tokens *tokens, bool problem)
{
    shapes->coarse++;
    for (uint32_t kept = COARSE_TOKENS;; kept = 0) {
        if (tokens->count > kept) {
            tokens->count = kept;
            tokens->end = kept ? tokens->at[kept].start : 0;
        }
        uint32_t row = sd_map_get(&shapes->rows, hash_of(tokens), kind_of(tokens, problem, true));
        if (row != SD_NONE)
            return row;
        if (kept == 0 || shapes->rows.count < SD_MAX_SHAPES + MAX_COARSE_SHAPES)
            return add_first_shape(shapes, message, tokens, problem, true);
    }
}

uint32_t sd_shapes_add(struct sd_shapes *shapes, struct sd_chars message, bool problem)
{
    struct sd_tokens tokens;
    if (message.length == 0)
        message.at = "";
    struct sd_secret key_line = sd_next_key_line(&shapes->key_lines, message);
    if (key_line.end > key_line.start)
        message = SD_CHARS(SD_SECRET_MARK);
    sd_tokenise(message, &tokens);
    uint32_t row = sd_map_get(&shapes->rows, hash_of(&tokens), kind_of(&tokens, problem, false));
    if (row != SD_NONE)
        row = shape_of_labels(shapes, row, message, &tokens);
    else if (shapes->rows.count < SD_MAX_SHAPES)
        row = add_first_shape(shapes, message, &tokens, problem, false);
    else
        row = coarse_shape(shapes, message, &tokens, problem);
    struct sd_line_shape *shape = &shapes->all.at[row];
    shape->count++;
    shape->lengths |= UINT64_C(1) << tokens.fields % 64;
    for (uint32_t i = 0; i < tokens.count; i++) {
        shape->varying_values |= (uint64_t)(tokens.at[i].value != shape->tokens[i].value) << i;
        shape->varying_units |= (uint64_t)(tokens.at[i].unit != shape->tokens[i].unit) << i;
        shape->varying_labels |= (uint64_t)(tokens.at[i].label != shape->tokens[i].label) << i;
    }
    return row;
}

void sd_shapes_free(struct sd_shapes *shapes)
{
    SD_EACH (shape, shapes->all) {
        free(shape->example);
        free(shape->tokens);
    }
    SD_FREE(shapes->all);
    sd_map_free(&shapes->rows);
    sd_map_free(&shapes->by_labels);
    sd_map_free(&shapes->labels_seen);
}
