#include "io/system/process.h"
#include "io/system/proc.h"
#include "io/system/waiting.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define TOOL_PATIENCE (120 * SD_SECOND)
#define NOT_STARTED 127

void sd_add_word(sd_words *words, const char *format, ...)
{
    char *word = SD_FORMATTED(format);
    SD_RESERVE(*words, 2);
    words->at[words->count++] = word;
    words->at[words->count] = NULL;
}

void sd_add_words(sd_words *words, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, " ");
        sd_add_word(words, "%.*s", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

bool sd_is_installed(const char *program)
{
    const char *folders = getenv("PATH");
    bool found = false;
    for (const char *at = folders ? folders : "/bin:/usr/bin"; *at && !found;) {
        size_t length = strcspn(at, ":");
        SD_SCOPED char *path = sd_format("%.*s/%s", (int)length, at, program);
        found = access(path, X_OK) == 0;
        at += length + (at[length] == ':');
    }
    return found;
}

static bool spawn(struct sd_process *tool, const sd_words *words, int output, int shared,
                  struct sd_error *err)
{
    pid_t pid = fork();
    if (pid < 0)
        return sd_fail(err, "cannot run %s: %s", words->at[0], strerror(errno));
    if (pid > 0) {
        *tool = (struct sd_process){.pid = pid};
        return true;
    }
    setsid();
    sd_default_signals();
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (null >= 0)
        dup2(null, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (shared >= 0)
        fcntl(shared, F_SETFD, 0);
    execvp(words->at[0], words->at);
    dprintf(STDERR_FILENO, "Error: cannot run it: %s\n", strerror(errno));
    _exit(NOT_STARTED);
}

static void terminate(const char *pid)
{
    kill(atoi(pid), SIGTERM);
}

bool sd_start_tool(struct sd_process *tool, const sd_words *words, const char *log, int shared,
                   struct sd_error *err)
{
    int output = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (output < 0)
        return sd_fail(err, "cannot write %s: %s", log, strerror(errno));
    bool started = spawn(tool, words, output, shared, err);
    close(output);
    if (!started)
        return false;
    SD_SCOPED char *pid = sd_format("%d", tool->pid);
    return sd_guard(terminate, pid, &tool->guard, err);
}

/* Tools put the cause first and advice after it, so the opening lines are the ones to quote. */
static bool fail_with(const char *name, const char *output, struct sd_error *err)
{
    enum { QUOTED_LINES = 2, LINE_BYTES = 160 };
    const char *error = strstr(output, "Error:");
    const char *at = error ? error + strlen("Error:") : output;
    SD_SCOPED sd_buffer quote = {0};
    for (int line = 0; line < QUOTED_LINES && *(at += strspn(at, " \t\n")); line++) {
        size_t length = strcspn(at, "\n");
        sd_append_format(&quote, "%s%.*s", line ? " " : "", (int)SD_MIN(length, LINE_BYTES), at);
        at += length;
    }
    return quote.count ? sd_fail(err, "%s failed: %s", name, sd_buffer_text(&quote))
                       : sd_fail(err, "%s failed without a message", name);
}

bool sd_tool_failed(const char *name, const char *log, struct sd_error *err)
{
    SD_SCOPED char *output = sd_read_small_file("%s", log);
    return fail_with(name, output ? output : "", err);
}

static void await_end(struct sd_process *process, int64_t patience_ns)
{
    int64_t deadline = sd_monotonic_ns() + patience_ns;
    while (sd_process_runs(process)) {
        if (sd_monotonic_ns() > deadline)
            kill(process->pid, SIGKILL);
        sd_pause(-1, 2 * SD_MS);
    }
}

bool sd_run_tool(const sd_words *words, sd_buffer *output, struct sd_error *err)
{
    int memory = memfd_create("output", MFD_CLOEXEC);
    if (memory < 0)
        return sd_fail(err, "cannot run %s: %s", words->at[0], strerror(errno));
    struct sd_process tool = {0};
    bool done = spawn(&tool, words, memory, -1, err);
    if (done) {
        await_end(&tool, TOOL_PATIENCE);
        SD_SCOPED char *text = sd_read_small_file("/proc/self/fd/%d", memory);
        if (output && text)
            sd_append_text(output, text);
        done = tool.status == 0 || fail_with(words->at[0], text ? text : "", err);
    }
    close(memory);
    return done;
}

static _Noreturn void become_command(int gate, char **command, const sd_notes *environment,
                                     struct sd_user user)
{
    sd_default_signals();
    int cause = sd_become_user(user) ? 0 : errno;
    /* Lets strace, our sibling, attach where only ancestors may. */
    prctl(PR_SET_PTRACER, getppid());
    SD_EACH (assignment, *environment)
        putenv(*assignment);
    char go;
    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
        if (!cause && execvp(command[0], command) < 0)
            cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(NOT_STARTED);
}

bool sd_hold_command(struct sd_process *process, char **command, const sd_notes *environment,
                     struct sd_user user, struct sd_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return sd_fail(err, "cannot run %s: %s", command[0], strerror(errno));
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        become_command(ends[1], command, environment, user);
    }
    if (pid < 0) {
        sd_fail(err, "cannot run %s: %s", command[0], strerror(errno));
        close(ends[0]);
    } else {
        *process = (struct sd_process){.pid = pid, .gate = ends[0]};
    }
    close(ends[1]);
    return pid > 0;
}

bool sd_release_command(struct sd_process *process, const char *name, struct sd_error *err)
{
    int cause = 0;
    send(process->gate, "", 1, MSG_NOSIGNAL);
    /* A successful exec closes the other end, so that nothing is read. */
    bool failed = TEMP_FAILURE_RETRY(read(process->gate, &cause, sizeof cause)) > 0;
    close(process->gate);
    return !failed || sd_fail(err, "cannot run %s: %s", name, strerror(cause));
}

bool sd_process_runs(struct sd_process *process)
{
    if (process->pid && waitpid(process->pid, &process->status, WNOHANG) != 0) {
        process->pid = 0;
        sd_guard_drop(&process->guard);
    }
    return process->pid != 0;
}

void sd_process_end(struct sd_process *process, int signal, int64_t patience_ns)
{
    if (sd_process_runs(process))
        kill(process->pid, signal);
    await_end(process, patience_ns);
}
