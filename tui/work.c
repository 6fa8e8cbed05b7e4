/* Long work on another thread. The interface never reads what a job may write: a job runs only
 * while the interface waits for input, and is over before that input is handled. */
#include "tui/shell.h"
#include <pthread.h>
#include <string.h>
#include <time.h>

/* Work that ends this soon is never mentioned, so that the screen does not flicker. */
enum { PATIENCE_MS = 30, SPIN_MS = 120, MOST_TYPED_AHEAD = 256 };

struct job {
    sd_work *work;
    void *context;
    atomic_bool *cancel;
    atomic_bool done;
    pthread_t thread;
    bool joined;
};

static void *run_job(void *argument)
{
    struct job *job = argument;
    job->work(job->context, job->cancel);
    job->done = true;
    sd_terminal_wake();
    return NULL;
}

/* True if the job ended within PATIENCE_MS. */
static bool start_job(struct job *job)
{
    struct timespec limit;
    *job->cancel = false;
    if (pthread_create(&job->thread, NULL, run_job, job) != 0) {
        run_job(job);
        return job->joined = true;
    }
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += PATIENCE_MS * 1000000L;
    limit.tv_sec += limit.tv_nsec / 1000000000;
    limit.tv_nsec %= 1000000000;
    return job->joined = pthread_timedjoin_np(job->thread, NULL, &limit) == 0;
}

static void finish_job(struct job *job)
{
    if (!job->joined)
        pthread_join(job->thread, NULL);
    *job->cancel = false;
}

static void show_spinner(const char *label, unsigned turn)
{
    static const char *const frames[] = {"|", "/", "-", "\\"};
    struct sd_pen pen = sd_shell_bottom_line();
    sd_put(&pen, SD_ACCENT, "%s %s…  ", frames[turn % SD_LENGTH(frames)], label);
    sd_put_text(&pen, SD_DIM, "Esc stops");
    sd_terminal_flush();
}

static bool is_key(struct sd_input input, const char *name)
{
    return input.kind == SD_INPUT_KEY && strcmp(input.key, name) == 0;
}

bool sd_tui_wait(struct sd_tui *tui, const char *label, sd_work *work, void *context)
{
    struct sd_shell *shell = tui->shell;
    atomic_bool cancel;
    struct job job = {.work = work, .context = context, .cancel = &cancel};
    start_job(&job);
    for (unsigned turn = 0; !job.done && !cancel; turn++) {
        show_spinner(label, turn);
        struct sd_input input = sd_terminal_read(SPIN_MS);
        shell->leaving |= input.kind == SD_INPUT_HANG_UP || is_key(input, "Q");
        if (shell->leaving || is_key(input, "Esc"))
            cancel = true;
        else if (input.kind == SD_INPUT_KEY && shell->typed_ahead.count < MOST_TYPED_AHEAD)
            SD_PUSH(shell->typed_ahead, input);
    }
    bool cancelled = cancel;
    finish_job(&job);
    if (cancelled)
        sd_tui_say(tui, "Stopped.");
    return !cancelled;
}

struct catching_up {
    struct sd_tui *tui;
    enum sd_freshness freshness;
    bool failed;
    struct sd_error err;
};

static void take_next_step(void *context, const atomic_bool *cancel)
{
    struct catching_up *step = context;
    if (step->freshness == SD_WHY_IS_STALE)
        step->freshness = SD_FRESH;
    else if (sd_comparison_update(step->tui->comparison, &step->err))
        step->freshness = SD_WHY_IS_STALE;
    else
        step->failed = !*cancel;
}

struct sd_input sd_shell_catch_up(struct sd_tui *tui)
{
    struct sd_shell *shell = tui->shell;
    struct catching_up step = {.tui = tui, .freshness = shell->freshness};
    struct job job = {.work = take_next_step, .context = &step, .cancel = &tui->comparison->cancel};
    struct sd_input input = {.kind = SD_INPUT_NONE};
    const char *label = shell->freshness == SD_DIFF_IS_STALE ? "Comparing" : "Looking for causes";
    if (shell->freshness == SD_WHY_IS_STALE)
        sd_terminal_flush(); /* what is drawn is right already */
    start_job(&job);
    for (unsigned turn = 0; !job.done && input.kind == SD_INPUT_NONE; turn++) {
        if (!shell->message)
            show_spinner(label, turn);
        sd_terminal_flush();
        input = sd_shell_read(tui, SPIN_MS);
    }
    *job.cancel = true;
    finish_job(&job);
    if (step.failed)
        sd_tui_complain(tui, &step.err);
    bool interrupted = step.freshness == shell->freshness;
    shell->stopped = step.failed || (interrupted && is_key(input, "Esc"));
    if (shell->stopped)
        input.kind = SD_INPUT_NONE;
    tui->generation += !interrupted;
    shell->freshness = step.freshness;
    if (input.kind == SD_INPUT_NONE || interrupted)
        return input;
    /* The screen must see the new diff before it gets a key. */
    SD_RESERVE(shell->typed_ahead, 1);
    memmove(shell->typed_ahead.at + 1, shell->typed_ahead.at,
            shell->typed_ahead.count++ * sizeof input);
    shell->typed_ahead.at[0] = input;
    return (struct sd_input){.kind = SD_INPUT_NONE};
}
