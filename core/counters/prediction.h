/* How well representatives stand in for the counters left out. Groups, representatives and a line
 * for each member are worked out afresh from the earlier samples, and tested on the later ones. */
#pragma once
#include "core/counters/study.h"

#define SD_GOOD_R2 0.8

struct sd_prediction {
    bool sampled; /* only some groups were tested */
    size_t training_samples, test_samples;
    size_t tested;    /* counters left out */
    size_t good;      /* those with an R² of at least SD_GOOD_R2 */
    size_t unseen;    /* usable counters that vary only in the later samples, and so are missed */
    double median_r2; /* NAN if none was tested */
};

struct sd_prediction sd_test_prediction(const struct sd_counter_study *study);
/* A sentence, to be freed; NULL if nothing was tested. */
char *sd_prediction_text(const struct sd_prediction *prediction);
