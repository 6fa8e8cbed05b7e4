/* What a linked span table holds, in a few counts. */
#pragma once
#include "core/trace/spans.h"

struct sd_census {
    SD_VEC(sd_str) services; /* by name; SD_FREE it */
    size_t service_count;    /* those, and each process that has only a pid */
    uint32_t unfinished, errors;
    int64_t start_ns, end_ns; /* both 0 without spans */
};

struct sd_census sd_take_census(const struct sd_spans *spans);
