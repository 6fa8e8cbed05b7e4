/* Why gprof's totals are estimates.
 *
 * `parse` and `render` both call `checksum`: parse often and on little data, render seldom and on
 * much. gprof counts calls and does not see stacks, so it charges parse with most of the time.
 *
 *   cc -g -pg call_counts.c -o call_counts && ./call_counts
 *   spandiff profile gmon.out                 # the estimate
 *   cc -g -fno-omit-frame-pointer call_counts.c -o call_counts
 *   perf record -g ./call_counts
 *   spandiff profile perf.data                # the truth: render has 90% of checksum's time
 */
#include <stdio.h>

enum { ROUNDS = 10, PARSE_CALLS = 9, SMALL = 100000, LARGE = 81 * SMALL };

static unsigned checksum(unsigned seed, int steps)
{
    for (int i = 0; i < steps; i++)
        seed = seed * 1664525 + 1013904223;
    return seed;
}

static unsigned parse(unsigned seed)
{
    for (int i = 0; i < PARSE_CALLS; i++)
        seed = checksum(seed, SMALL);
    return seed;
}

static unsigned render(unsigned seed)
{
    return checksum(seed, LARGE);
}

int main(void)
{
    unsigned seed = 1;
    for (int i = 0; i < ROUNDS; i++)
        seed = render(parse(seed));
    printf("%u\n", seed);
    return 0;
}
