/* Long work on another thread. The interface never reads what a job may write: a job runs only
 * while the interface waits for input, and is over before that input is handled. */
#include "tui/shell.h"
#include <pthread.h>
#include <string.h>
#include <time.h>

/* Work that ends this soon is never mentioned, so that the screen does not flicker. */
enum { PATIENCE_MS = 25, SPIN_MS = 120, MOST_TYPED_AHEAD = 256 };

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

static bool wait_for(struct sd_tui *tui, const char *label, sd_work *work, void *context,
                     bool drawing)
{
    struct sd_shell *shell = tui->shell;
    atomic_bool own_flag, *cancel = tui->comparison ? &tui->comparison->cancel : &own_flag;
    struct job job = {.work = work, .context = context, .cancel = cancel};
    start_job(&job);
    for (unsigned turn = 0; !job.done && !*cancel; turn++) {
        if (drawing)
            sd_shell_draw(tui);
        show_spinner(label, turn);
        struct sd_input input = sd_terminal_read(SPIN_MS);
        shell->leaving |= input.kind == SD_INPUT_HANG_UP || is_key(input, "Q");
        if (shell->leaving || is_key(input, "Esc"))
            *cancel = true;
        else if (input.kind == SD_INPUT_KEY && shell->typed_ahead.count < MOST_TYPED_AHEAD)
            SD_PUSH(shell->typed_ahead, input);
    }
    bool cancelled = *cancel;
    finish_job(&job);
    if (cancelled)
        sd_tui_say(tui, "Stopped.");
    return !cancelled;
}

bool sd_tui_wait(struct sd_tui *tui, const char *label, sd_work *work, void *context)
{
    return wait_for(tui, label, work, context, false);
}

bool sd_tui_wait_drawing(struct sd_tui *tui, const char *label, sd_work *work, void *context)
{
    return wait_for(tui, label, work, context, true);
}

void sd_tui_later(struct sd_tui *tui, const char *label, sd_work *work, void *context)
{
    tui->shell->later = (struct sd_later){label, work, context};
    tui->shell->due[SD_CHORE_SCREEN] = true;
}

enum sd_chore sd_shell_next_chore(const struct sd_shell *shell)
{
    enum sd_chore chore = shell->stopped ? SD_CHORES : 0;
    while (chore < SD_CHORES && !shell->due[chore])
        chore++;
    return chore;
}

struct attempt {
    struct sd_tui *tui;
    enum sd_chore chore;
    bool finished, failed;
    struct sd_error err;
};

static void attempt_chore(void *context, const atomic_bool *cancel)
{
    struct attempt *attempt = context;
    struct sd_tui *tui = attempt->tui;
    if (attempt->chore == SD_CHORE_DIFF) {
        attempt->finished = sd_comparison_update(tui->comparison, &attempt->err);
        attempt->failed = !attempt->finished && !*cancel;
    } else if (attempt->chore == SD_CHORE_SCREEN) {
        tui->shell->later.work(tui->shell->later.context, cancel);
        attempt->finished = !*cancel;
    }
}

static void put_back(struct sd_shell *shell, struct sd_input input)
{
    SD_RESERVE(shell->typed_ahead, 1);
    memmove(shell->typed_ahead.at + 1, shell->typed_ahead.at,
            shell->typed_ahead.count++ * sizeof input);
    shell->typed_ahead.at[0] = input;
}

static struct sd_input run_until_input(struct attempt *attempt)
{
    struct sd_tui *tui = attempt->tui;
    const char *labels[] = {"Comparing", tui->shell->later.label, "Looking for causes"};
    struct job job = {
        .work = attempt_chore, .context = attempt, .cancel = &tui->comparison->cancel};
    struct sd_input input = {.kind = SD_INPUT_NONE};
    start_job(&job);
    for (unsigned turn = 0; !job.done && input.kind == SD_INPUT_NONE; turn++) {
        if (turn && !tui->shell->message)
            show_spinner(labels[attempt->chore], turn);
        sd_terminal_flush();
        input = sd_shell_read(tui, SPIN_MS);
    }
    *job.cancel = true;
    finish_job(&job);
    return input;
}

struct sd_input sd_shell_do_chore(struct sd_tui *tui, enum sd_chore chore)
{
    struct sd_shell *shell = tui->shell;
    struct attempt attempt = {.tui = tui, .chore = chore};
    struct sd_input input = run_until_input(&attempt);
    if (attempt.failed)
        sd_tui_complain(tui, &attempt.err);
    /* Esc has its usual meaning unless the figures on screen are waiting for this. */
    shell->stopped =
        attempt.failed || (!attempt.finished && chore == SD_CHORE_DIFF && is_key(input, "Esc"));
    if (shell->stopped)
        return (struct sd_input){.kind = SD_INPUT_NONE};
    if (!attempt.finished)
        return input;
    shell->due[chore] = false;
    tui->generation += chore == SD_CHORE_DIFF;
    if (input.kind != SD_INPUT_NONE)
        put_back(shell, input); /* the screen must see the result before it gets a key */
    return (struct sd_input){.kind = SD_INPUT_NONE};
}
