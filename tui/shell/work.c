/* Long work on another thread. The interface never reads what a job may write: a job runs only
 * while the interface waits for input, and is over before that input is handled. */
#include "core/base/timestamp.h"
#include "tui/shell/shell.h"
#include <pthread.h>
#include <string.h>
#include <time.h>

/* Work that ends this soon is never mentioned, so that the screen does not flicker. */
enum { PATIENCE_MS = 25, SPIN_MS = 120, PAUSE_MS = 150, MOST_TYPED_AHEAD = 256 };
/* The causes hold up no key, but the first screen is better for having them. */
enum { WHY_PATIENCE_MS = 5, FIRST_WHY_PATIENCE_MS = 200 };
/* So many take longer than that to judge, and waiting would only hold up the next key. */
enum { MANY_SPANS = 1000000 };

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

/* Returns when the job has ended, or after that long. */
static void start_job(struct job *job, long patience_ms)
{
    *job->cancel = false;
    if (pthread_create(&job->thread, NULL, run_job, job) != 0) {
        run_job(job);
        job->joined = true;
        return;
    }
    int64_t limit_ns = sd_realtime_ns() + patience_ms * SD_MS;
    struct timespec limit = {limit_ns / SD_SECOND, limit_ns % SD_SECOND};
    job->joined = pthread_timedjoin_np(job->thread, NULL, &limit) == 0;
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

static bool is_quit(const struct sd_tui *tui, struct sd_input input)
{
    return input.kind == SD_INPUT_KEY && sd_keys_include(sd_shell_keys_of(tui, "quit"), input.key);
}

static bool wait_for(struct sd_tui *tui, const char *label, sd_work *work, void *context,
                     bool drawing)
{
    struct sd_shell *shell = tui->shell;
    atomic_bool own_flag, *cancel = tui->comparison ? &tui->comparison->cancel : &own_flag;
    struct job job = {.work = work, .context = context, .cancel = cancel};
    start_job(&job, PATIENCE_MS);
    for (unsigned turn = 0; !job.done && !*cancel; turn++) {
        if (drawing)
            sd_shell_draw(tui);
        show_spinner(label, turn);
        struct sd_input input = sd_terminal_read(SPIN_MS);
        shell->leaving |= input.kind == SD_INPUT_HANG_UP || is_quit(tui, input);
        if (shell->leaving || is_key(input, "Esc"))
            *cancel = true;
        else if ((input.kind == SD_INPUT_KEY || input.kind == SD_INPUT_MOUSE) &&
                 shell->typed_ahead.count < MOST_TYPED_AHEAD)
            SD_PUSH(shell->typed_ahead, input);
    }
    bool cancelled = *cancel;
    if (!job.done) { /* some work, such as reading a file, runs on to its end */
        struct sd_pen pen = sd_shell_bottom_line();
        sd_put_text(&pen, SD_ACCENT, "Stopping…");
        sd_terminal_flush();
    }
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

static void forget_why(struct sd_tui *tui)
{
    if (tui->why)
        sd_why_free(tui->why);
    free(tui->why);
    tui->why = NULL;
}

void sd_shell_renew_why(struct sd_tui *tui)
{
    forget_why(tui);
    tui->shell->due[SD_CHORE_WHY] = tui->comparison && sd_tui_can_show(tui, "why");
}

static bool explain(struct sd_tui *tui, struct sd_error *err)
{
    tui->why = SD_NEW(struct sd_why, 1);
    if (!sd_explain(tui->comparison, &(struct sd_why_options){0}, tui->why, err))
        forget_why(tui);
    return tui->why != NULL;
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
    } else if (attempt->chore == SD_CHORE_WHY) {
        attempt->finished = explain(tui, &attempt->err);
    } else {
        tui->shell->later.work(tui->shell->later.context, cancel);
        attempt->finished = !*cancel;
    }
    attempt->failed = !attempt->finished && !*cancel;
}

static void put_back(struct sd_shell *shell, struct sd_input input)
{
    SD_RESERVE(shell->typed_ahead, 1);
    memmove(shell->typed_ahead.at + 1, shell->typed_ahead.at,
            shell->typed_ahead.count++ * sizeof input);
    shell->typed_ahead.at[0] = input;
}

static uint64_t spans_at_hand(const struct sd_comparison *comparison)
{
    return (uint64_t)comparison->incident[SD_A]->spans.count +
           comparison->incident[SD_B]->spans.count;
}

static long patience_for(struct sd_tui *tui, enum sd_chore chore)
{
    struct sd_shell *shell = tui->shell;
    if (chore == SD_CHORE_DIFF && spans_at_hand(tui->comparison) > MANY_SPANS &&
        !sd_comparison_is_judged(tui->comparison))
        return 0;
    if (chore != SD_CHORE_WHY)
        return PATIENCE_MS;
    bool first = !shell->has_explained;
    shell->has_explained = true;
    return first ? FIRST_WHY_PATIENCE_MS : WHY_PATIENCE_MS;
}

static const char *label_of(const struct sd_shell *shell, enum sd_chore chore)
{
    return chore == SD_CHORE_DIFF  ? "Comparing"
           : chore == SD_CHORE_WHY ? "Looking for causes"
                                   : shell->later.label;
}

static void conclude(struct attempt *attempt)
{
    struct sd_tui *tui = attempt->tui;
    if (attempt->failed)
        sd_tui_complain(tui, &attempt->err);
    if (attempt->finished || (attempt->failed && attempt->chore == SD_CHORE_WHY))
        tui->shell->due[attempt->chore] = false;
    tui->generation += attempt->finished && attempt->chore == SD_CHORE_DIFF;
    if (attempt->finished && attempt->chore == SD_CHORE_WHY && !tui->shell->cursor_placed) {
        tui->node = tui->span = SD_NONE;
        tui->shell->cursor_placed = true;
        tui->generation++;
    }
}

static bool wait_for_chore(struct sd_tui *tui, enum sd_chore chore)
{
    struct attempt attempt = {.tui = tui, .chore = chore};
    if (!tui->shell->due[chore])
        return true;
    sd_tui_wait(tui, label_of(tui->shell, chore), attempt_chore, &attempt);
    conclude(&attempt);
    tui->shell->stopped = !attempt.finished && tui->shell->due[chore];
    return attempt.finished;
}

bool sd_tui_settle(struct sd_tui *tui, bool why)
{
    return wait_for_chore(tui, SD_CHORE_DIFF) && (!why || wait_for_chore(tui, SD_CHORE_WHY));
}

static void fetch_examples(void *context, const atomic_bool *cancel)
{
    struct attempt *attempt = context;
    struct sd_tui *tui = attempt->tui;
    attempt->failed =
        !sd_comparison_fetch_examples(tui->comparison, tui->node, &attempt->err) && !*cancel;
}

void sd_tui_fetch_examples(struct sd_tui *tui)
{
    struct attempt attempt = {.tui = tui};
    uint64_t before = spans_at_hand(tui->comparison);
    if (!sd_comparison_asks_a_server(tui->comparison) || tui->span != SD_NONE ||
        tui->node == tui->shell->fetched_node || !sd_tui_settle(tui, false))
        return;
    bool done = sd_tui_wait(tui, "Fetching examples", fetch_examples, &attempt);
    if (attempt.failed)
        sd_tui_complain(tui, &attempt.err);
    if (!done || attempt.failed || before != spans_at_hand(tui->comparison))
        sd_tui_reselect(tui);
    tui->shell->fetched_node = tui->node;
}

static struct sd_input run_until_input(struct attempt *attempt)
{
    struct sd_tui *tui = attempt->tui;
    struct job job = {
        .work = attempt_chore, .context = attempt, .cancel = &tui->comparison->cancel};
    struct sd_input input = {.kind = SD_INPUT_NONE};
    start_job(&job, patience_for(tui, attempt->chore));
    for (unsigned turn = 0; !job.done && input.kind == SD_INPUT_NONE; turn++) {
        if (turn && !tui->shell->message)
            show_spinner(label_of(tui->shell, attempt->chore), turn);
        sd_terminal_flush();
        input = sd_shell_read(tui, SPIN_MS);
    }
    *job.cancel = true;
    finish_job(&job);
    return input;
}

/* A server would begin an interrupted query again. So one starts only when the keys have paused,
 * and then later keys wait for it. */
static struct sd_input query_after_pause(struct sd_tui *tui)
{
    sd_terminal_flush();
    struct sd_input input = sd_shell_read(tui, PAUSE_MS);
    if (input.kind == SD_INPUT_NONE && !tui->shell->leaving)
        wait_for_chore(tui, SD_CHORE_DIFF);
    return input;
}

struct sd_input sd_shell_do_chore(struct sd_tui *tui, enum sd_chore chore)
{
    struct sd_shell *shell = tui->shell;
    if (chore == SD_CHORE_DIFF && sd_comparison_asks_a_server(tui->comparison))
        return query_after_pause(tui);
    struct attempt attempt = {.tui = tui, .chore = chore};
    struct sd_input input = run_until_input(&attempt);
    conclude(&attempt);
    /* Esc has its usual meaning unless the figures on screen are waiting for this. */
    shell->stopped =
        chore == SD_CHORE_DIFF && !attempt.finished && (attempt.failed || is_key(input, "Esc"));
    if (shell->stopped)
        return (struct sd_input){.kind = SD_INPUT_NONE};
    if (!attempt.finished)
        return input;
    if (input.kind != SD_INPUT_NONE)
        put_back(shell, input); /* the screen must see the result before it gets a key */
    return (struct sd_input){.kind = SD_INPUT_NONE};
}
