/* Six ways for two threads to share data. Which does the lockset check call a race, and is it one?
 *
 *   cc -g -fsanitize=thread -c races.c
 *   cc races.o "$(spandiff locks --library)" -pthread -o races
 *   spandiff record --locks -o races.tar.zst -- ./races unprotected
 *   spandiff locks races.tar.zst
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 2, ROUNDS = 1000 };

static long counter;
static atomic_long atomic_counter;
static pthread_mutex_t counter_lock = PTHREAD_MUTEX_INITIALIZER;

static void count_unprotected(int thread)
{
    (void)thread;
    for (int i = 0; i < ROUNDS; i++)
        counter++;
}

static void count_atomically(int thread)
{
    (void)thread;
    for (int i = 0; i < ROUNDS; i++)
        atomic_counter++;
}

static void count_locked(int thread)
{
    (void)thread;
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&counter_lock);
        counter++;
        pthread_mutex_unlock(&counter_lock);
    }
}

static long parts[THREADS], sums[THREADS];
static pthread_barrier_t barrier;

static void add_parts_after_barrier(int thread)
{
    for (int i = 0; i < ROUNDS; i++) {
        parts[thread] = i;
        pthread_barrier_wait(&barrier);
        sums[thread] += parts[0] + parts[1];
        pthread_barrier_wait(&barrier);
    }
}

static void add_parts_at_once(int thread)
{
    for (int i = 0; i < ROUNDS; i++) {
        parts[thread] = i;
        sums[thread] += parts[0] + parts[1];
    }
}

/* Read-copy-update: the writer fills a spare copy, publishes it, and reuses the old copy only once
 * the reader has moved on. The reader takes no lock, and yet never sees a copy change. */
static long prices[2];
static _Atomic(long *) current_price = prices;
static atomic_int readings;

static void read_copy_update(int thread)
{
    for (int i = 1; i <= ROUNDS / 100; i++) {
        if (thread == 0) {
            prices[i % 2] = i;
            current_price = &prices[i % 2];
            while (readings < i)
                sched_yield();
        } else {
            while (*current_price < i)
                sched_yield();
            readings = i;
        }
    }
}

static const struct way {
    const char *name;
    void (*run)(int thread);
} ways[] = {
    {"unprotected", count_unprotected}, {"atomic", count_atomically},
    {"locked", count_locked},           {"barrier", add_parts_after_barrier},
    {"no-barrier", add_parts_at_once},  {"rcu", read_copy_update},
};
static const struct way *chosen;

static void *run_thread(void *number)
{
    chosen->run(*(int *)number);
    return NULL;
}

int main(int count, char **arguments)
{
    for (size_t i = 0; count == 2 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(arguments[1], ways[i].name) == 0)
            chosen = &ways[i];
    if (!chosen) {
        fputs("usage: races unprotected|atomic|locked|barrier|no-barrier|rcu\n", stderr);
        return 2;
    }
    pthread_t threads[THREADS];
    int numbers[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, run_thread, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", counter + atomic_counter + sums[0] + *current_price);
    return 0;
}
