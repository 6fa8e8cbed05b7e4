#include "core/base/parallel.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { MOST_JOBS = 64, MOST_JOBS_BY_DEFAULT = 8 }; /* the box has its own work to do */

static unsigned chosen_jobs;
static _Thread_local bool working;

struct batch {
    atomic_size_t next;
    size_t count;
    void (*work)(void *, size_t);
    void *context;
};

void sd_set_jobs(unsigned jobs)
{
    chosen_jobs = SD_MIN(jobs, MOST_JOBS);
}

unsigned sd_jobs(void)
{
    cpu_set_t usable;
    if (chosen_jobs)
        return chosen_jobs;
    if (sched_getaffinity(0, sizeof usable, &usable))
        return 1;
    int processors = CPU_COUNT(&usable);
    return (unsigned)SD_CLAMP(processors, 1, MOST_JOBS_BY_DEFAULT);
}

unsigned sd_free_jobs(void)
{
    return working ? 1 : sd_jobs();
}

static void *take_work(void *argument)
{
    struct batch *batch = argument;
    working = true;
    for (size_t index; (index = atomic_fetch_add(&batch->next, 1)) < batch->count;)
        batch->work(batch->context, index);
    working = false;
    return NULL;
}

void sd_parallel(size_t count, void (*work)(void *context, size_t index), void *context)
{
    if (working || count < 2) {
        for (size_t i = 0; i < count; i++)
            work(context, i);
        return;
    }
    struct batch batch = {.count = count, .work = work, .context = context};
    pthread_t threads[MOST_JOBS];
    size_t jobs = sd_jobs(), started = 0;
    while (started + 1 < SD_MIN(jobs, count) &&
           !pthread_create(&threads[started], NULL, take_work, &batch))
        started++;
    take_work(&batch);
    while (started)
        pthread_join(threads[--started], NULL);
}

struct ranges {
    size_t count, parts;
    void (*work)(void *, size_t, size_t);
    void *context;
};

static void take_range(void *context, size_t index)
{
    const struct ranges *r = context;
    r->work(r->context, r->count * index / r->parts, r->count * (index + 1) / r->parts);
}

void sd_parallel_ranges(size_t count, size_t least,
                        void (*work)(void *context, size_t first, size_t end), void *context)
{
    size_t jobs = count / 2 < least ? 1 : sd_free_jobs();
    struct ranges ranges = {count, SD_CLAMP(count / least, 1, jobs), work, context};
    sd_parallel(ranges.parts, take_range, &ranges);
}
