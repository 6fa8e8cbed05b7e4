#include "record/watch/feed.h"
#include "core/base/fold.h"
#include "io/system/waiting.h"
#include "record/session.h"
#include <string.h>
#include <sys/utsname.h>

#define RING_BYTES ((uint64_t)64 << 20)
#define HISTORY_BYTES ((uint64_t)32 << 20)

static bool may_be_local(const struct sd_resource *resource)
{
    struct utsname system;
    return !resource->host || uname(&system) < 0 ||
           strcmp(sd_text(resource->host), system.nodename) == 0;
}

static int by_end(const void *a, const void *b, void *spans)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    int order = SD_ORDER(sd_span_end(spans, left), sd_span_end(spans, right));
    return order ? order : SD_ORDER(left, right);
}

static void judge(struct sd_feed *feed, const struct sd_spans *spans, uint32_t row)
{
    const struct sd_resource *resource = sd_span_resource(spans, row);
    struct sd_trace_id trace = spans->trace_ids.at[spans->trace[row]];
    feed->lacks_pids = feed->lacks_pids || (resource->pid <= 0 && may_be_local(resource));
    feed->folded.count = 0;
    sd_fold_ids(&feed->folded, sd_text(spans->name[row]), sd_text_length(spans->name[row]));
    struct sd_watched_span span = {
        .service = sd_text(resource->service),
        .name = sd_buffer_text(&feed->folded),
        .trace = sd_mix(trace.high) ^ trace.low,
        .end_ns = sd_span_end(spans, row),
        .duration_ns = spans->duration_ns[row],
        .pid = resource->pid,
    };
    sd_watch_add(feed->watch, &span);
}

static void take_batch(void *context, const struct sd_batch *batch, const struct sd_spans *spans)
{
    struct sd_feed *feed = context;
    sd_hearing_close(feed->hearing);
    feed->hearing = NULL;
    feed->fed_ns = sd_monotonic_ns();
    struct sd_batch kept = *batch;
    SD_SCOPED sd_rows rows = {0};
    for (uint32_t row = 0; row < spans->count; row++) {
        int64_t end_ns = sd_span_end(spans, row);
        kept.latest_ns = SD_MAX(kept.latest_ns, end_ns);
        bool muted = end_ns > feed->muted_from_ns && spans->start_ns[row] < feed->muted_to_ns;
        if (!muted && !(spans->flags[row] & SD_SPAN_UNFINISHED))
            SD_PUSH(rows, row);
    }
    SD_SORT(rows, by_end, (void *)spans);
    SD_EACH (row, rows)
        judge(feed, spans, *row);
    feed->latest_ns = SD_MAX(feed->latest_ns, kept.latest_ns);
    sd_batches_add(&feed->ring, &kept, feed->ring_bytes);
}

static const char *name_of_process(struct sd_feed *feed, pid_t pid)
{
    enum { MOST_REMEMBERED = 4096 };
    if (feed->processes.count == MOST_REMEMBERED) {
        feed->processes.count = 0;
        sd_map_clear(&feed->process_rows);
    }
    uint32_t *row = sd_map_slot(&feed->process_rows, (uint64_t)pid, 0);
    if (*row == SD_NONE) {
        /* A worker that has ended already most likely had the name of the one before it. */
        struct sd_proc_thread process = {0};
        if (!sd_read_task(pid, pid, &process) && feed->processes.count)
            process = SD_LAST(feed->processes);
        *row = (uint32_t)feed->processes.count;
        SD_PUSH(feed->processes, process);
    }
    return feed->processes.at[*row].name;
}

static void hear(void *context, const struct sd_heard_request *request)
{
    struct sd_feed *feed = context;
    int64_t end_ns = request->end_ns + feed->wall_offset_ns;
    feed->heard++;
    feed->fed_ns = request->end_ns;
    feed->latest_ns = SD_MAX(feed->latest_ns, end_ns);
    if (end_ns > feed->muted_from_ns && end_ns - request->duration_ns < feed->muted_to_ns)
        return;
    sd_watch_add(feed->watch, &(struct sd_watched_span){
                                  .service = name_of_process(feed, request->pid),
                                  .name = *request->name ? request->name : "request",
                                  .trace = sd_mix(feed->heard),
                                  .end_ns = end_ns,
                                  .duration_ns = request->duration_ns,
                                  .pid = request->pid,
                              });
}

bool sd_feed_open(struct sd_feed *feed, const char *path, const sd_settings *settings,
                  const sd_pids *servers, const struct sd_watch_rules *rules, struct sd_error *err)
{
    *feed = (struct sd_feed){.watch = sd_watch_new(rules)};
    uint64_t cap_bytes = SD_DEFAULT_MAX_SIZE;
    if (!sd_setting_size(settings, "max-size", &cap_bytes, err))
        return false;
    /* Saving a recording puts the ring on disk, and then its requests as JSON. */
    feed->ring_bytes = SD_MIN(RING_BYTES, cap_bytes / 8);
    if (path && !(feed->follower = sd_follower_open(path, HISTORY_BYTES, take_batch, feed, err)))
        return false;
    if (path && !sd_setting(settings, "otlp"))
        return !sd_setting(settings, "max-body") || sd_fail(err, "--max-body needs --otlp");
    if (servers->count && !sd_setting(settings, "otlp") &&
        !(feed->hearing = sd_hearing_open(servers, (struct sd_request_listener){hear, feed}, err)))
        return false;
    /* With those requests to follow, it does not matter if a collector has the port. */
    feed->receiver = sd_receiver_open(settings, take_batch, feed, err);
    return feed->receiver || feed->hearing;
}

bool sd_feed_run(struct sd_feed *feed, struct sd_error *err)
{
    enum sd_following state =
        feed->follower ? sd_follower_run(feed->follower, err) : SD_FOLLOW_IDLE;
    feed->catching_up = state == SD_FOLLOW_HISTORY;
    feed->ended = state == SD_FOLLOW_ENDED;
    feed->busy = feed->catching_up || state == SD_FOLLOW_MORE;
    if (feed->receiver && sd_receiver_run(feed->receiver))
        feed->busy = true;
    feed->wall_offset_ns = sd_realtime_ns() - sd_monotonic_ns();
    if (feed->hearing)
        sd_hearing_run(feed->hearing);
    sd_forget_names();
    return state != SD_FOLLOW_FAILED;
}

void sd_feed_pause(const struct sd_feed *feed, int64_t ns)
{
    int wake = feed->receiver   ? sd_receiver_descriptor(feed->receiver)
               : feed->follower ? sd_follower_descriptor(feed->follower)
                                : -1;
    if (!feed->busy)
        sd_pause(wake, ns);
}

void sd_feed_processes(const struct sd_feed *feed, const struct sd_watched_operation *operation,
                       sd_pids *pids)
{
    if (feed->lacks_pids)
        return;
    SD_SCOPED sd_process_ids named = {0};
    SD_SCOPED sd_pids ids = {0};
    sd_watch_processes(feed->watch, operation, &named);
    SD_PUSH_ALL(ids, named);
    sd_find_processes(&ids, pids);
}

void sd_feed_complaints(struct sd_feed *feed, sd_notes *notes)
{
    if (feed->follower)
        sd_follower_complaints(feed->follower, notes);
    if (feed->receiver)
        sd_receiver_complaints(feed->receiver, notes);
    if (feed->hearing)
        sd_hearing_complaints(feed->hearing, notes);
}

void sd_feed_close(struct sd_feed *feed)
{
    sd_hearing_close(feed->hearing);
    sd_map_free(&feed->process_rows);
    SD_FREE(feed->processes);
    sd_receiver_close(feed->receiver);
    sd_follower_close(feed->follower);
    sd_watch_free(feed->watch);
    sd_batches_free(&feed->ring);
    SD_FREE(feed->folded);
}
