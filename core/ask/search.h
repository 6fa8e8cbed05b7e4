/* What in the logs resembles a question, found in one pass: the templates whose lines hold its
 * words, and the chunks of consecutive lines, ranked by the cosine of their lexical vectors. */
#pragma once
#include "core/logs/scan.h"

/* The lines of one template that hold the same words of the question. */
struct sd_match {
    uint64_t count[SD_SIDES];
    uint32_t template_row;
    uint32_t words;    /* a bit for each of the search's */
    enum sd_side side; /* with `rank`, where the first of them is */
    uint64_t rank;
    double score;
};

struct sd_chunk {
    enum sd_side side;
    uint64_t first, end; /* ranks in time order */
    double score;
};

struct sd_search {
    SD_VEC(char *) words;            /* of the question, less those that any question has */
    SD_VEC(struct sd_match) matches; /* the best first; weak ones are left out */
    SD_VEC(struct sd_chunk) chunks;  /* all of them, the best first */
};

bool sd_search_logs(struct sd_search *search, const struct sd_log_groups *groups,
                    const struct sd_log_filter *filter, const char *question, struct sd_error *err);
/* Sorts the first `count` chunks again, after their scores were changed. */
void sd_search_rank(struct sd_search *search, size_t count);
void sd_search_free(struct sd_search *search);
