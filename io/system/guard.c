#include "io/system/guard.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Also the message to the guardian, which is a fork and so shares our functions' addresses. */
struct change {
    unsigned number;
    sd_undo *undo; /* NULL withdraws the change of that number */
    char what[PATH_MAX];
};

static SD_VEC(struct change) changes;
static unsigned last_number;
static pid_t guardian;
static int channel = -1;

static void apply(const struct change *change)
{
    if (change->undo)
        SD_PUSH(changes, *change);
    else
        SD_KEEP(made, changes, made->number != change->number);
}

/* An inherited descriptor would keep a port bound, a tracer busy or a caller's pipe open. */
static void close_all_but(int kept)
{
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = atoi(entry->d_name);
        if (fd > STDERR_FILENO && fd != kept && fd != dirfd(folder))
            close(fd);
    }
    if (folder)
        closedir(folder);
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
}

static _Noreturn void keep_guard(int from)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "tracing-guard");
    close_all_but(from);
    struct change change;
    while (recv(from, &change, sizeof change, 0) == (ssize_t)sizeof change)
        apply(&change);
    for (size_t i = changes.count; i-- > 0;)
        changes.at[i].undo(changes.at[i].what);
    _exit(0);
}

static bool start_guardian(struct sd_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return sd_fail(err, "cannot start the clean-up process: %s", strerror(errno));
    guardian = fork();
    if (guardian == 0) {
        close(ends[0]);
        keep_guard(ends[1]);
    }
    if (guardian < 0) {
        sd_fail(err, "cannot start the clean-up process: %s", strerror(errno));
        close(ends[0]);
    } else {
        channel = ends[0];
    }
    close(ends[1]);
    return guardian > 0;
}

static void announce(const struct change *change)
{
    apply(change);
    /* Should the guardian be gone, our own list still serves every orderly end. */
    (void)TEMP_FAILURE_RETRY(send(channel, change, sizeof *change, MSG_NOSIGNAL));
}

bool sd_guard(sd_undo *undo, const char *what, unsigned *guard, struct sd_error *err)
{
    struct change change = {.number = ++last_number, .undo = undo};
    if (snprintf(change.what, sizeof change.what, "%s", what) >= (int)sizeof change.what)
        return sd_fail(err, "the path is too long");
    if (channel < 0 && !start_guardian(err))
        return false;
    announce(&change);
    *guard = change.number;
    return true;
}

void sd_guard_drop(unsigned *guard)
{
    if (*guard)
        announce(&(struct change){.number = *guard});
    *guard = 0;
}

void sd_guard_undo(unsigned *guard)
{
    SD_EACH (change, changes)
        if (change->number == *guard)
            change->undo(change->what);
    sd_guard_drop(guard);
}

void sd_guard_finish(void)
{
    while (changes.count) {
        unsigned guard = SD_LAST(changes).number;
        sd_guard_undo(&guard);
    }
    SD_FREE(changes);
    if (channel < 0)
        return;
    close(channel);
    channel = -1;
    (void)TEMP_FAILURE_RETRY(waitpid(guardian, NULL, 0));
}
