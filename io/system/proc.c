#include "io/system/proc.h"
#include "core/base/buffer.h"
#include "core/base/map.h"
#include "core/base/timestamp.h"
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SMALL_FILE_BYTES ((size_t)1 << 20)
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU /* the kernel's PROC_PID_INIT_INO */

char *sd_read_small_file(const char *format, ...)
{
    sd_buffer text = {0};
    SD_APPEND_FORMATTED(&text, format);
    int fd = open(sd_buffer_text(&text), O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        SD_FREE(text);
        return NULL;
    }
    text.count = 0;
    char chunk[4096];
    for (ssize_t got; text.count < SMALL_FILE_BYTES && (got = read(fd, chunk, sizeof chunk)) > 0;)
        sd_append(&text, chunk, (size_t)got);
    close(fd);
    return sd_buffer_text(&text);
}

static const char *keyed_value(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, key, length) == 0 && (line[length] == ' ' || line[length] == '\t'))
            return line + length + 1;
    }
    return NULL;
}

int64_t sd_keyed_number(const char *text, const char *key)
{
    const char *value = keyed_value(text, key);
    return value ? strtoll(value, NULL, 10) : -1;
}

int64_t sd_own_cpu_ns(void)
{
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * SD_SECOND + used.tv_nsec;
}

bool sd_has_capability(enum sd_capability capability)
{
    SD_SCOPED char *status = sd_read_small_file("/proc/self/status");
    const char *held = keyed_value(status, "CapEff:");
    return held && strtoull(held, NULL, 16) >> capability & 1;
}

/* NSpid and NStgid list an id for each namespace, from ours inwards. 0 when there is only ours. */
static pid_t innermost(const char *status, const char *key)
{
    const char *value = keyed_value(status, key);
    const char *last = value ? memrchr(value, '\t', strcspn(value, "\n")) : NULL;
    return last ? atoi(last) : 0;
}

bool sd_read_task(pid_t pid, pid_t tid, struct sd_proc_thread *task)
{
    SD_SCOPED char *status = sd_read_small_file("/proc/%d/task/%d/status", pid, tid);
    const char *name = keyed_value(status, "Name:"), *state = keyed_value(status, "State:");
    if (!name || !state)
        return false;
    pid_t inner_tid = innermost(status, "NSpid:"), inner_pid = innermost(status, "NStgid:");
    *task = (struct sd_proc_thread){
        .tid = tid,
        .pid = (pid_t)sd_keyed_number(status, "Tgid:"),
        .parent = (pid_t)sd_keyed_number(status, "PPid:"),
        .inner_tid = inner_tid ? inner_tid : tid,
        .inner_pid = inner_pid ? inner_pid : pid,
        .tracer = (pid_t)sd_keyed_number(status, "TracerPid:"),
        .threads = (int)sd_keyed_number(status, "Threads:"),
        .nested = inner_tid != 0,
        .ended = *state == 'Z' && sd_keyed_number(status, "Threads:") <= 1,
    };
    snprintf(task->name, sizeof task->name, "%.*s", (int)strcspn(name, "\n"), name);
    return true;
}

void sd_climb_to_eldest(struct sd_proc_thread *process)
{
    struct sd_proc_thread parent;
    while (process->parent > 1 && sd_read_task(process->parent, process->parent, &parent) &&
           !strcmp(parent.name, process->name))
        *process = parent;
}

static void list_numbers(const char *path, sd_pids *numbers)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        pid_t number = atoi(entry->d_name);
        if (number > 0)
            SD_PUSH(*numbers, number);
    }
    closedir(folder);
}

void sd_list_processes(sd_pids *pids)
{
    list_numbers("/proc", pids);
}

void sd_list_threads(pid_t pid, sd_pids *tids)
{
    SD_SCOPED char *path = sd_format("/proc/%d/task", pid);
    list_numbers(path, tids);
}

bool sd_pids_hold(const sd_pids *pids, pid_t pid)
{
    return SD_FIND(held, *pids, *held == pid);
}

void sd_find_processes(const sd_pids *ids, sd_pids *pids)
{
    SD_SCOPED sd_proc_threads all = {0};
    sd_read_processes(&all);
    SD_EACH (task, all)
        if (!task->ended && sd_pids_hold(ids, task->inner_pid))
            SD_PUSH(*pids, task->tid);
}

void sd_read_processes(sd_proc_threads *processes)
{
    SD_SCOPED sd_pids all = {0};
    struct sd_proc_thread task;
    sd_list_processes(&all);
    SD_EACH (pid, all)
        if (sd_read_task(*pid, *pid, &task))
            SD_PUSH(*processes, task);
}

void sd_add_descendants_among(const sd_proc_threads *all, sd_pids *pids)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map given = {0};
    /* pid -> a row of `all`, chained through next_sibling */
    SD_SCOPED_BY(sd_map_free) struct sd_map first_child = {0};
    SD_SCOPED uint32_t *next_sibling = SD_NEW(uint32_t, all->count);
    SD_EACH (pid, *pids)
        *sd_map_slot(&given, (uint64_t)*pid, 0) = 0;
    for (uint32_t row = 0; row < all->count; row++) {
        if (sd_map_get(&given, (uint64_t)all->at[row].tid, 0) != SD_NONE)
            continue;
        uint32_t *first = sd_map_slot(&first_child, (uint64_t)all->at[row].parent, 0);
        next_sibling[row] = *first;
        *first = row;
    }
    for (size_t i = 0; i < pids->count; i++)
        for (uint32_t row = sd_map_get(&first_child, (uint64_t)pids->at[i], 0); row != SD_NONE;
             row = next_sibling[row])
            SD_PUSH(*pids, all->at[row].tid);
}

void sd_add_descendants(sd_pids *pids)
{
    SD_SCOPED sd_proc_threads all = {0};
    sd_read_processes(&all);
    sd_add_descendants_among(&all, pids);
}

pid_t sd_latest_pid(void)
{
    SD_SCOPED char *text = sd_read_small_file("/proc/loadavg");
    const char *last = text ? strrchr(text, ' ') : NULL;
    return last ? atoi(last) : -1;
}

uint64_t sd_pid_namespace(pid_t pid)
{
    SD_SCOPED char *path = sd_format("/proc/%d/ns/pid", pid);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_ino : 0;
}

bool sd_sees_kernel_pids(void)
{
    uint64_t ours = sd_pid_namespace(getpid());
    return ours == 0 || ours == INITIAL_PID_NAMESPACE;
}
