#include "core/kernel/reasons.h"
#include <string.h>

const char *const sd_state_names[] = {"user",    "syscall",   "interrupted", "wait_cpu",
                                      "blocked", "wait_fork", "unknown",     NULL};
const char *const sd_reason_names[] = {"lock", "disk",  "network", "timer",
                                       "pipe", "child", "other",   NULL};

/* The first row that has a name decides. */
static const struct call_group {
    const char *family;
    enum sd_call_kind kind;
    const char *names;
} call_groups[] = {
    {"process", SD_CALL_FUTEX, "futex*"},
    {"process", SD_CALL_LOCK, "semop semtimedop*"},
    {"process", SD_CALL_WAIT, "wait4 waitid waitpid"},
    {"process", SD_CALL_FORK, "fork vfork"},
    {"process", SD_CALL_CLONE, "clone"},
    {"process", SD_CALL_EXIT, "exit exit_group"},
    {"process", SD_CALL_FILE, "execve*"},
    {"process", SD_CALL_STREAM, "msgrcv msgsnd mq_timed*"},
    {"process", SD_CALL_OTHER,
     "clone3 sched_* getpid getppid gettid getpgid getpgrp getsid setsid setpgid getuid* geteuid* "
     "getgid* getegid* getres* getgroups* setuid* setgid* setre* setfs* setgroups* getpriority "
     "setpriority getrlimit setrlimit prlimit64 getrusage prctl arch_prctl ptrace unshare setns "
     "set_tid_address set_robust_list get_robust_list rseq capget capset pidfd_open getcpu"},
    {"file", SD_CALL_LOCK, "flock fcntl*"},
    {"file", SD_CALL_SYNC, "fsync fdatasync sync* io_getevents io_pgetevents io_submit readahead"},
    {"file", SD_CALL_STREAM,
     "read readv write writev splice vmsplice tee sendfile* poll ppoll* select pselect6* "
     "_newselect epoll_wait epoll_pwait* io_uring_enter"},
    {"file", SD_CALL_FILE,
     "pread* pwrite* open* creat close* stat* fstat* lstat* newstat newfstat* newlstat access "
     "faccessat* getdents* readlink* lseek llseek _llseek rename* unlink* link* symlink* mkdir* "
     "rmdir mknod* truncate* ftruncate* fallocate fadvise* chmod fchmod* chown* fchown* lchown* "
     "chdir fchdir getcwd utime* futimesat copy_file_range getxattr lgetxattr fgetxattr setxattr "
     "lsetxattr fsetxattr listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr "
     "mount umount*"},
    {"file", SD_CALL_OTHER, "ioctl dup* pipe* epoll_* eventfd* inotify_* fanotify_* io_* umask"},
    {"memory", SD_CALL_SYNC, "msync"},
    {"memory", SD_CALL_OTHER,
     "mmap* munmap mremap mprotect brk madvise mlock* munlock* mincore mbind membarrier memfd_* "
     "shm* set_mempolicy get_mempolicy migrate_pages move_pages pkey_* process_vm_* swap*"},
    {"network", SD_CALL_SOCKET,
     "recv* send* accept* connect socket* bind listen shutdown getsock* setsockopt getpeername"},
    {"signal", SD_CALL_OTHER, "rt_sig* rt_tgsig* sig* kill tkill tgkill pause pidfd_send_signal"},
    {"timer", SD_CALL_SLEEP, "nanosleep clock_nanosleep*"},
    {"timer", SD_CALL_OTHER,
     "clock_* time* gettimeofday settimeofday alarm getitimer setitimer adjtimex"},
};

bool sd_is_listed(const char *words, const char *name)
{
    while (*words) {
        size_t length = strcspn(words, " *");
        if (*words == *name && !strncmp(words, name, length) &&
            (words[length] == '*' || !name[length]))
            return true;
        words += length;
        words += strspn(words, " *");
    }
    return false;
}

static const struct call_group *group_of(const char *name)
{
    static const struct call_group other = {"other", SD_CALL_OTHER, ""};
    for (size_t i = 0; i < SD_LENGTH(call_groups); i++)
        if (sd_is_listed(call_groups[i].names, name))
            return &call_groups[i];
    return &other;
}

const char *sd_syscall_family(sd_str name)
{
    return group_of(sd_text(name))->family;
}

enum sd_call_kind sd_call_kind_of(const char *name)
{
    return group_of(name)->kind;
}

enum sd_wake_source sd_soft_irq_source(int64_t vector)
{
    enum { TIMER = 1, NET_TX, NET_RX, BLOCK, IRQ_POLL, HRTIMER = 8, VECTORS };
    static const enum sd_wake_source sources[VECTORS] = {
        [TIMER] = SD_BY_TIMER,    [HRTIMER] = SD_BY_TIMER, [NET_TX] = SD_BY_NETWORK,
        [NET_RX] = SD_BY_NETWORK, [BLOCK] = SD_BY_DISK,    [IRQ_POLL] = SD_BY_DISK,
    };
    return vector >= 0 && vector < VECTORS ? sources[vector] : SD_BY_UNKNOWN;
}

enum sd_wake_source sd_hard_irq_source(const char *handler)
{
    if (sd_is_listed("nvme* ahci* ata_* megasas* mpt* mmc* ufshcd blkif", handler) ||
        (sd_is_listed("virtio*", handler) && strstr(handler, "-req")))
        return SD_BY_DISK;
    if (sd_is_listed("eth* enp* ens* eno* wlan* wlp* iwlwifi* mlx*", handler))
        return SD_BY_NETWORK;
    return SD_BY_UNKNOWN;
}

/* For a wait whose end tells nothing, or that never ended. */
static enum sd_reason reason_from_call(const struct sd_wake_facts *facts)
{
    switch (facts->call) {
    case SD_CALL_FUTEX:
    case SD_CALL_LOCK:
        return SD_FOR_LOCK;
    case SD_CALL_SYNC:
        return SD_FOR_DISK;
    case SD_CALL_SOCKET:
        return SD_FOR_NETWORK;
    case SD_CALL_SLEEP:
        return SD_FOR_TIMER;
    case SD_CALL_WAIT:
    case SD_CALL_FORK:
    case SD_CALL_CLONE:
        return SD_FOR_CHILD;
    case SD_CALL_FILE:
    case SD_CALL_STREAM:
        return facts->uninterruptible ? SD_FOR_DISK : SD_FOR_OTHER;
    default:
        return SD_FOR_OTHER;
    }
}

static enum sd_reason reason_from_thread(const struct sd_wake_facts *facts)
{
    enum sd_reason by_call = reason_from_call(facts);
    if (facts->call == SD_CALL_FUTEX && facts->waker_call == SD_CALL_EXIT)
        return SD_FOR_CHILD; /* joining a thread */
    if (facts->uninterruptible) {
        /* Kernel threads finish I/O. A thread in a system call hands over a kernel lock. */
        bool handed_over = facts->waker_call != SD_CALL_NONE && facts->call != SD_CALL_SYNC;
        return handed_over && by_call != SD_FOR_CHILD && facts->waker_call != SD_CALL_EXIT &&
                       facts->waker_call != SD_CALL_FILE
                   ? SD_FOR_LOCK
                   : by_call;
    }
    if (by_call != SD_FOR_OTHER)
        return by_call;
    switch (facts->waker_call) {
    case SD_CALL_FUTEX:
        return SD_FOR_LOCK;
    case SD_CALL_SOCKET:
        return SD_FOR_NETWORK;
    case SD_CALL_EXIT:
        return SD_FOR_CHILD;
    case SD_CALL_STREAM:
    case SD_CALL_FILE:
        return SD_FOR_PIPE;
    case SD_CALL_NONE: /* system calls were not traced, or the waker is a kernel thread */
        return facts->same_process && facts->call == SD_CALL_NONE ? SD_FOR_LOCK : SD_FOR_OTHER;
    default:
        return SD_FOR_OTHER;
    }
}

enum sd_reason sd_wait_reason(const struct sd_wake_facts *facts)
{
    switch (facts->source) {
    case SD_BY_THREAD:
        return reason_from_thread(facts);
    case SD_BY_TIMER: /* some drivers, and throttled disks, complete from a timer */
        return reason_from_call(facts) == SD_FOR_DISK ? SD_FOR_DISK : SD_FOR_TIMER;
    case SD_BY_DISK:
        return SD_FOR_DISK;
    case SD_BY_NETWORK:
        return SD_FOR_NETWORK;
    default:
        return reason_from_call(facts);
    }
}

/* The low bits have always meant the same. "Preempted" is one bit above all states, and has moved
 * as states were added: 512 until Linux 3.8, then 1024, 2048 and 4096, and 256 since 4.14, though
 * some tracers kept 4096. In between, 512 was a parked thread and 64 a dead one. */
enum sd_departure sd_departure_of(int64_t prev_state, int version, bool exiting)
{
    enum { SLEEPING = 1, UNINTERRUPTIBLE = 2, STOPPED = 4 | 8, ENDED = 16 | 32, NO_LOAD = 1024 };
    bool before_4_14 = version && version < 4014;
    if (prev_state & UNINTERRUPTIBLE)
        return prev_state & NO_LOAD ? SD_SLEEPS : SD_SLEEPS_DEEPLY;
    if (prev_state & (SLEEPING | STOPPED))
        return SD_SLEEPS;
    if (prev_state & ENDED)
        return SD_DIES;
    if (prev_state == 64 || prev_state == 128)
        return exiting || (prev_state == 64 && before_4_14) ? SD_DIES : SD_SLEEPS;
    return prev_state == 512 && before_4_14 && version >= 3009 ? SD_SLEEPS : SD_PREEMPTED;
}
