#include "core/base/nearest.h"
#include <string.h>

enum { LONGEST = 40 };

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t length_a, const char *b, size_t length_b)
{
    size_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= length_a; i++) {
        for (size_t j = 0; j <= length_b; j++) {
            size_t least = i + j;
            if (i && j) {
                least = SD_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                least = SD_MIN(least, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = SD_MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    }
    return cost[length_a][length_b];
}

void sd_nearest_offer(struct sd_nearest *nearest, const char *candidate)
{
    size_t typed = strlen(nearest->typed), length = strlen(candidate);
    if (typed > LONGEST || length > LONGEST || length < 2)
        return;
    size_t distance = edit_distance(nearest->typed, typed, candidate, length);
    size_t allowed = typed < 3 ? 0 : typed < 6 ? 1 : 2;
    if (typed >= 3 && !strncmp(candidate, nearest->typed, typed))
        distance = SD_MIN(distance, allowed);
    if (distance <= allowed && (!nearest->best || distance < nearest->distance))
        *nearest = (struct sd_nearest){nearest->typed, candidate, distance};
}
