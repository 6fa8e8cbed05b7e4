/* Which part of the logs a question is about, as far as its words tell. */
#pragma once
#include "core/logs/scan.h"

#define SD_AROUND_NS INT64_C(30000000000)

enum sd_scope_kind {
    SD_SCOPE_TIME,     /* around a time in the question */
    SD_SCOPE_RANGE,    /* between two of them, a day, or --from and --to */
    SD_SCOPE_WHOLE,    /* "how many", "all", "summary" */
    SD_SCOPE_RELEVANT, /* the chunks most like the question */
};
extern const char *const sd_scope_names[]; /* "time", "range", "whole", "relevant" */

struct sd_scope {
    enum sd_scope_kind kind;
    struct sd_log_filter filter; /* the user's, narrowed to the question's times */
    char *subject;               /* the question without its times; free it */
};

void sd_scope_of_question(struct sd_scope *scope, const char *question,
                          const struct sd_log_groups *groups, const struct sd_log_filter *filter);
