/* Preloaded, it runs the program once for each allocation that the program makes, failing that one.
 * Run N writes to N.out and N.err in the working folder, and its wait status is printed. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN: the C library's own names */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
/* NOLINTEND */

static _Atomic long countdown;
static bool *has_failed; /* shared with the parent */

static bool fails(void)
{
    if (!has_failed || --countdown)
        return false;
    errno = ENOMEM;
    return *has_failed = true;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails() ? NULL : __libc_realloc(ptr, size);
}

static void redirect(int fd, long run, const char *suffix)
{
    char path[32];
    snprintf(path, sizeof path, "%ld.%s", run, suffix);
    dup2(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), fd);
}

/* Returns only in the children. The last of them runs without a failure. */
static void fork_each_run(void)
{
    bool *shared = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (long run = 1; run == 1 || *shared; run++) {
        int status;
        *shared = false;
        if (!fork()) {
            redirect(STDOUT_FILENO, run, "out");
            redirect(STDERR_FILENO, run, "err");
            countdown = run;
            has_failed = shared;
            return;
        }
        wait(&status);
        dprintf(STDOUT_FILENO, "%d\n", status);
    }
    _exit(0);
}

/* The first call in main: the libraries have started up by then. */
char *setlocale(int category, const char *locale)
{
    char *(*real)(int, const char *) = (char *(*)(int, const char *))dlsym(RTLD_NEXT, "setlocale");
    char *result = real(category, locale);
    if (!has_failed && category == LC_CTYPE && locale && !*locale)
        fork_each_run();
    return result;
}
