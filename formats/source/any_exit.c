#include "formats/source/scratch.h"
#include <signal.h>
#include <stdatomic.h>

static void (*undoings[32])(void);
static atomic_int undoing_count;

void sd_undo_all(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before); /* a second Ctrl-C must not cut the tidying short */
    for (int i = atomic_exchange(&undoing_count, 0); i > 0; i--)
        undoings[i - 1]();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void die_tidily(int signal_number)
{
    sd_undo_all();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void catch_fatal_signals(void)
{
    static const int fatal[] = {SIGINT,  SIGTERM, SIGHUP, SIGPIPE, SIGQUIT, SIGXCPU,
                                SIGSEGV, SIGBUS,  SIGFPE, SIGILL,  SIGABRT};
    struct sigaction action = {.sa_handler = die_tidily}, before;
    sigfillset(&action.sa_mask);
    /* One that nohup ignores, or that a command or a sanitizer handles, stays so. */
    for (size_t i = 0; i < SD_LENGTH(fatal); i++)
        if (!sigaction(fatal[i], NULL, &before) && before.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
}

void sd_at_any_exit(void (*undo)(void))
{
    static bool registered;
    if (!registered)
        registered = !atexit(sd_undo_all);
    catch_fatal_signals();
    int count = undoing_count;
    for (int i = 0; i < count; i++)
        if (undoings[i] == undo)
            return;
    if (count == (int)SD_LENGTH(undoings))
        abort();
    undoings[count] = undo;
    undoing_count = count + 1;
}
