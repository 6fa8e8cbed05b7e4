/* The likely word behind a typing mistake. Start from {.typed = word}, and offer each candidate. */
#pragma once
#include "core/base/memory.h"

struct sd_nearest {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    size_t distance;
};

void sd_nearest_offer(struct sd_nearest *nearest, const char *candidate);
