#include "cli/recorder_process.h"
#include "io/system/progress.h"
#include "io/system/waiting.h"
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t sd_start_recorder(sd_recorder_work *work, const void *context, struct sd_channel *channel,
                        struct sd_error *err)
{
    struct sd_channel far_end;
    sd_progress_show_with(NULL);
    sd_catch_stop_signals();
    if (!sd_channel_pair(channel, &far_end, err))
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        sd_channel_close(channel);
        work(context, &far_end);
        sd_channel_close(&far_end);
        exit(EXIT_SUCCESS);
    }
    if (pid < 0) {
        sd_fail(err, "cannot start the recording process: %s", strerror(errno));
        sd_channel_close(channel);
    }
    sd_channel_close(&far_end);
    return pid;
}

bool sd_await_recorder(pid_t pid, struct sd_error *err)
{
    int status = 0;
    (void)TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    if (WIFSIGNALED(status))
        return sd_fail(err, "the recording process ended: %s", strsignal(WTERMSIG(status)));
    return !status ||
           sd_fail(err, "the recording process ended with status %d", WEXITSTATUS(status));
}
