/* What is normal for one operation's duration, and whether it has left that. Fixed in size.
 * docs/recording.md gives the method. All zeros has learnt nothing. */
#pragma once
#include "core/compare/distribution.h"

enum sd_health { SD_LEARNING, SD_NORMAL, SD_SUSPECT };

struct sd_watch_rules {
    int64_t window_ns; /* evidence is weighed a window at a time, and must fill three */
    int64_t learn_ns;  /* how long an operation is only observed */
    double change;     /* 0.2: a span counts as slow from 20% over a normal quantile */
};

#define SD_NORMAL_BINS (SD_BIN_LIMIT / 16) /* eight to each doubling */
#define SD_NORMAL_LEVELS 3
#define SD_RECENT_SPANS 32

/* A cumulative test of how many spans are slower than one limit. */
struct sd_level_test {
    uint16_t limit_bin;
    double if_slow, if_not; /* what one span adds to the evidence */
    double gain, evidence;  /* of the open window; of those before */
};

struct sd_normal {
    enum sd_health health;
    uint64_t spans;
    int64_t onset_ns; /* when the present evidence began to gather */
    int64_t calm_ns;  /* when it last recovered, or 0 */
    int64_t first_ns, window_start_ns, alarm_ns;
    struct sd_level_test levels[SD_NORMAL_LEVELS];
    float reference[SD_NORMAL_BINS];
    float pending[SD_NORMAL_BINS]; /* joins the reference once it has proved harmless */
    double recent_ns[SD_RECENT_SPANS];
};

void sd_normal_add(struct sd_normal *normal, const struct sd_watch_rules *rules, int64_t end_ns,
                   int64_t duration_ns);
/* Of what was learnt, to within 6%. */
double sd_normal_quantile(const struct sd_normal *normal, double q);
/* Of the latest spans. */
double sd_recent_quantile(const struct sd_normal *normal, double q);
