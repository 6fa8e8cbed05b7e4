/* Text as search terms: words in lower case, cut at changes of case and stripped of common
 * endings, so that "connections failing" meets "ConnectionFailed". Numbers keep their dots. */
#pragma once
#include "core/base/chars.h"

struct sd_search_term {
    char stem[32];
    uint64_t hash;
    struct sd_chars word; /* as written */
};

/* Takes the next term from `rest`; false at the end. */
bool sd_next_term(struct sd_chars *rest, struct sd_search_term *term);
/* Whether it is one of the words that questions are made of, whatever they ask about. */
bool sd_is_question_word(const struct sd_search_term *term);
/* About how many tokens a model's tokenizer makes of a text; errs on the high side. */
size_t sd_estimate_tokens(struct sd_chars text);
