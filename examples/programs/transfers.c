/* Two threads move money between two accounts in opposite directions, each locking the account it
 * takes from first. They take turns, so the run ends well; but the order of their locks shows that
 * it need not have. With the argument "together" they deadlock: end that run with Ctrl-C.
 *
 *   cc -g transfers.c -pthread -o transfers
 *   spandiff record --locks -o locks.tar.zst -- ./transfers
 *   spandiff locks locks.tar.zst
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

struct account {
    pthread_mutex_t lock;
    long balance;
};

static struct account savings = {PTHREAD_MUTEX_INITIALIZER, 100};
static struct account checking = {PTHREAD_MUTEX_INITIALIZER, 100};
static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;
static bool together;

static void transfer(struct account *from, struct account *to)
{
    pthread_mutex_lock(&from->lock);
    if (together)
        pthread_barrier_wait(&both);
    pthread_mutex_lock(&to->lock);
    from->balance -= 10;
    to->balance += 10;
    pthread_mutex_unlock(&to->lock);
    pthread_mutex_unlock(&from->lock);
}

/* Slow work under a lock, for which the other thread waits. */
static void flush_journal(void)
{
    pthread_mutex_lock(&journal_lock);
    pthread_barrier_wait(&both);
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    pthread_mutex_unlock(&journal_lock);
}

static void append_to_journal(void)
{
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&journal_lock);
    pthread_mutex_unlock(&journal_lock);
}

static void *withdraw(void *unused)
{
    transfer(&savings, &checking);
    flush_journal();
    return unused;
}

static void *deposit(void *unused)
{
    if (!together)
        append_to_journal();
    transfer(&checking, &savings);
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t first, second;
    together = count > 1 && strcmp(arguments[1], "together") == 0;
    pthread_barrier_init(&both, NULL, 2);
    pthread_create(&first, NULL, withdraw, NULL);
    pthread_create(&second, NULL, deposit, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    printf("%ld %ld\n", savings.balance, checking.balance);
    return 0;
}
