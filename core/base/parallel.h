/* Work shared among threads. Results must not depend on how many there are. */
#pragma once
#include "core/base/memory.h"

/* --jobs; 0, the default, is the number of usable processors. */
void sd_set_jobs(unsigned jobs);
unsigned sd_jobs(void);
/* How many threads a call of sd_parallel would have here. */
unsigned sd_free_jobs(void);
/* Calls work(context, i) for each i below `count`, taken in rising order, and waits for all.
 * Within such a call, or when no thread can start, it runs on the caller's thread. */
void sd_parallel(size_t count, void (*work)(void *context, size_t index), void *context);
/* Calls work(context, first, end) for adjacent ranges that cover [0, count): one for each thread,
 * but only as many as keeps them longer than `least`. */
void sd_parallel_ranges(size_t count, size_t least,
                        void (*work)(void *context, size_t first, size_t end), void *context);
