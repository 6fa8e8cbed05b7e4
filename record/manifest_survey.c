/* Fills a manifest from /proc and /sys/fs/cgroup. */
#include "core/base/timestamp.h"
#include "formats/manifest/manifest.h"
#include <string.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
/* A flight recorder may run for months. */
#define SNAPSHOT_PERIOD (30 * SD_SECOND)
#define MAX_CLOCKS 256
#define MAX_THREADS 100000
#define MAX_CGROUPS 1024
#define MAX_CGROUP_PIDS 1024

static void note_clocks(struct sd_manifest *manifest)
{
    /* Of a few tries, the one that was least interrupted. */
    struct sd_clock_reference best = {0};
    int64_t shortest_ns = INT64_MAX;
    for (int i = 0; i < 3; i++) {
        int64_t before_ns = sd_monotonic_ns(), realtime_ns = sd_realtime_ns();
        int64_t taken_ns = sd_monotonic_ns() - before_ns;
        if (taken_ns < shortest_ns) {
            shortest_ns = taken_ns;
            best = (struct sd_clock_reference){before_ns + taken_ns / 2, realtime_ns};
        }
    }
    if (manifest->clocks.count == MAX_CLOCKS) {
        for (size_t i = 1; i < MAX_CLOCKS / 2; i++)
            manifest->clocks.at[i] = manifest->clocks.at[2 * i];
        manifest->clocks.count /= 2;
    }
    SD_PUSH(manifest->clocks, best);
}

static struct sd_cpu_ticks read_ticks(void)
{
    enum { STEAL_FIELD = 7 }; /* later fields repeat earlier ones */
    struct sd_cpu_ticks ticks = {.monotonic_ns = sd_monotonic_ns()};
    SD_SCOPED char *text = sd_read_small_file("/proc/stat");
    char *at = text && strncmp(text, "cpu ", 4) == 0 ? text + 4 : NULL;
    for (int field = 0; at && field <= STEAL_FIELD; field++) {
        ticks.stolen = strtoll(at, &at, 10);
        ticks.total += ticks.stolen;
    }
    return ticks;
}

static void note_thread(struct sd_manifest *manifest, pid_t pid, pid_t tid)
{
    struct sd_proc_thread task;
    if (sd_map_get(&manifest->thread_rows, (uint64_t)pid, (uint64_t)tid) != SD_NONE ||
        !sd_read_task(pid, tid, &task))
        return;
    *sd_map_slot(&manifest->thread_rows, (uint64_t)pid, (uint64_t)tid) =
        (uint32_t)manifest->threads.count;
    SD_PUSH(manifest->threads, (struct sd_noted_thread){task, sd_pid_namespace(pid)});
}

static void note_threads(struct sd_manifest *manifest, pid_t pid)
{
    SD_SCOPED sd_pids tids = {0};
    sd_list_threads(pid, &tids);
    SD_EACH (tid, tids)
        note_thread(manifest, pid, *tid);
}

static bool read_throttling(const char *path, struct sd_throttling *counts)
{
    SD_SCOPED char *text = sd_read_small_file("%s/cpu.stat", path);
    int64_t periods = sd_keyed_number(text, "nr_periods");
    int64_t microseconds = sd_keyed_number(text, "throttled_usec");
    if (periods >= 0)
        *counts = (struct sd_throttling){
            .periods = periods,
            .throttled_periods = sd_keyed_number(text, "nr_throttled"),
            .throttled_ns =
                microseconds >= 0 ? microseconds * SD_US : sd_keyed_number(text, "throttled_time"),
        };
    return periods >= 0;
}

/* How many CPUs' worth of time the cgroup may use, or 0 for no limit. */
static double read_quota(const char *path)
{
    SD_SCOPED char *limit = sd_read_small_file("%s/cpu.max", path);
    if (!limit) {
        SD_SCOPED char *quota = sd_read_small_file("%s/cpu.cfs_quota_us", path);
        SD_SCOPED char *period = quota ? sd_read_small_file("%s/cpu.cfs_period_us", path) : NULL;
        limit = sd_format("%s %s", quota ? quota : "", period ? period : "");
    }
    char *rest;
    double quota = strtod(limit, &rest), period = strtod(rest, NULL);
    return quota > 0 && period > 0 ? quota / period : 0;
}

/* The folder of the process's CPU cgroup, or NULL. Version 1 has the controller if it is listed. */
static char *cgroup_of(pid_t pid)
{
    char *text = sd_read_small_file("/proc/%d/cgroup", pid), *path = NULL;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        SD_SCOPED char *listed = sd_format(",%s,", controllers);
        if (strstr(listed, ",cpu,") || (!*controllers && !path)) {
            free(path);
            path = sd_format(CGROUP_ROOT "%s%s%s", *controllers ? "/" : "", controllers,
                             strcmp(line, "/") ? line : "");
        }
    }
    free(text);
    return path;
}

static struct sd_noted_cgroup *limited_cgroup(struct sd_manifest *manifest, const char *path)
{
    SD_EACH (known, manifest->cgroups)
        if (strcmp(known->path, path) == 0)
            return known;
    struct sd_noted_cgroup cgroup = {.cpus = read_quota(path)};
    if (cgroup.cpus == 0 || manifest->cgroups.count == MAX_CGROUPS ||
        !read_throttling(path, cgroup.readings))
        return NULL;
    cgroup.path = sd_strdup(path);
    cgroup.readings[SD_MIDDLE_READING] = cgroup.readings[SD_LAST_READING] =
        cgroup.readings[SD_FIRST_READING];
    SD_PUSH(manifest->cgroups, cgroup);
    return &SD_LAST(manifest->cgroups);
}

/* A quota anywhere above a process limits it. */
static void note_cgroups(struct sd_manifest *manifest, pid_t pid)
{
    SD_SCOPED char *path = cgroup_of(pid);
    for (; path && strlen(path) >= strlen(CGROUP_ROOT); *strrchr(path, '/') = '\0') {
        struct sd_noted_cgroup *cgroup = limited_cgroup(manifest, path);
        if (cgroup && cgroup->pids.count < MAX_CGROUP_PIDS && !sd_pids_hold(&cgroup->pids, pid))
            SD_PUSH(cgroup->pids, pid);
    }
}

static void read_counters(struct sd_manifest *manifest)
{
    struct sd_cpu_ticks *ticks = manifest->ticks, now = read_ticks();
    if (!manifest->clocks.count)
        ticks[SD_FIRST_READING] = ticks[SD_MIDDLE_READING] = now;
    bool shift = manifest->snapshot &&
                 now.monotonic_ns - ticks[SD_MIDDLE_READING].monotonic_ns > SNAPSHOT_PERIOD;
    for (size_t i = 0; shift && i < SD_LAST_READING; i++) {
        ticks[i] = ticks[i + 1];
        SD_EACH (cgroup, manifest->cgroups)
            cgroup->readings[i] = cgroup->readings[i + 1];
    }
    ticks[SD_LAST_READING] = now;
    SD_EACH (cgroup, manifest->cgroups)
        read_throttling(cgroup->path, &cgroup->readings[SD_LAST_READING]);
}

void sd_manifest_survey(struct sd_manifest *manifest, const sd_pids *pids)
{
    read_counters(manifest);
    note_clocks(manifest);
    if (manifest->threads.count >= MAX_THREADS) {
        manifest->threads.count = 0;
        sd_map_clear(&manifest->thread_rows);
    }

    SD_SCOPED sd_proc_threads all = {0};
    SD_SCOPED sd_pids targets = {0};
    SD_SCOPED_BY(sd_map_free) struct sd_map target_set = {0};
    sd_read_processes(&all);
    SD_PUSH_ALL(targets, *pids);
    sd_add_descendants_among(&all, &targets);
    SD_EACH (pid, targets)
        *sd_map_slot(&target_set, (uint64_t)*pid, 0) = 0;
    bool kernel_pids = sd_sees_kernel_pids();
    SD_EACH (task, all) {
        pid_t pid = task->tid;
        bool target = sd_map_get(&target_set, (uint64_t)pid, 0) != SD_NONE;
        if (kernel_pids && (target || task->nested))
            note_threads(manifest, pid);
        else if (kernel_pids && task->threads > 1) /* for its name, should it never run */
            note_thread(manifest, pid, pid);
        if (target || !targets.count)
            note_cgroups(manifest, pid);
    }
}

void sd_manifest_free(struct sd_manifest *manifest)
{
    SD_EACH (cgroup, manifest->cgroups) {
        free(cgroup->path);
        SD_FREE(cgroup->pids);
    }
    SD_FREE(manifest->cgroups);
    SD_FREE(manifest->clocks);
    SD_FREE(manifest->threads);
    sd_map_free(&manifest->thread_rows);
}
