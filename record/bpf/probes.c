#include "record/bpf/probes.h"

#ifdef HAVE_LIBBPF
#include "core/base/units.h"
#include "core/kernel/reasons.h"
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"
#define PID_COUNT ((size_t)SD_PID_PAGE * SD_PID_PAGES)
#define MOST_PEERS 4096

/* The build compiles record/bpf/kernel/probes.c into this. */
extern const unsigned char sd_probes_object[];
extern const size_t sd_probes_object_size;

struct sd_probes {
    struct bpf_object *object;
    struct sd_ring ring;
    size_t ring_size; /* as mapped */
    SD_VEC(struct bpf_link *) links;
    volatile struct sd_probe_controls *controls;
    uint8_t *reasons; /* by pid */
    sd_probe_visitor *visit;
    void *context;
    sd_pids peers;
};

/* ---- Loading ---- */

static int log_if_asked(enum libbpf_print_level level, const char *format, va_list values)
{
    return getenv("SPANDIFF_BPF_LOG") && level == LIBBPF_WARN ? vfprintf(stderr, format, values)
                                                              : 0;
}

static bool check_machine(struct sd_error *err)
{
    struct utsname system = {0};
    uname(&system);
    if (strcmp(system.machine, "x86_64") != 0 && strcmp(system.machine, "aarch64") != 0)
        return sd_fail(err, "it runs only on x86-64 and arm64");
    if (access(KERNEL_TYPES, F_OK) != 0)
        return sd_fail(err, "this kernel has no BTF");
    if (!sd_has_capability(SD_CAP_SYS_ADMIN) &&
        !(sd_has_capability(SD_CAP_BPF) && sd_has_capability(SD_CAP_PERFMON)))
        return sd_fail(err, "it needs root, or CAP_BPF and CAP_PERFMON");
    return sd_sees_kernel_pids() || sd_fail(err, "it cannot find processes from a pid namespace");
}

static bool is_in_scope(const char *program, enum sd_probe_scope scope)
{
    if (scope == SD_PROBE_REQUESTS)
        return sd_is_listed("on_enter on_exit on_segment on_fork", program);
    return scope == SD_PROBE_EVERYTHING ||
           !sd_is_listed("on_enter on_exit on_segment on_page_fault on_signal", program);
}

/* Some tracepoints depend on the architecture or on the kernel's configuration. */
static bool choose_programs(struct bpf_object *object, enum sd_probe_scope scope,
                            struct sd_error *err)
{
    struct btf *types = btf__load_vmlinux_btf();
    bool complete = types || sd_fail(err, "cannot read %s: %s", KERNEL_TYPES, strerror(errno));
    for (struct bpf_program *program = NULL;
         complete && (program = bpf_object__next_program(object, program));) {
        const char *slash = strchr(bpf_program__section_name(program), '/');
        bool wanted = is_in_scope(bpf_program__name(program), scope);
        if (wanted && slash &&
            btf__find_by_name_kind(types, sd_label_of("btf_trace_%s", slash + 1).text,
                                   BTF_KIND_TYPEDEF) < 0) {
            wanted = false;
            if (sd_is_listed("sched_switch sched_waking sys_enter sys_exit", slash + 1))
                complete = sd_fail(err, "this kernel lacks the tracepoint %s", slash + 1);
        }
        bpf_program__set_autoload(program, wanted);
    }
    btf__free(types);
    return complete;
}

static void *map_memory(const struct sd_probes *probes, const char *name, size_t size)
{
    int map = bpf_object__find_map_fd_by_name(probes->object, name);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void describe_calls(volatile struct sd_probe_controls *controls)
{
    static const struct {
        long number;
        uint8_t io;
    } calls[] = {
        {SYS_read, SD_PROBE_READS | SD_PROBE_BUFFER},
        {SYS_readv, SD_PROBE_READS | SD_PROBE_VECTOR},
        {SYS_recvfrom, SD_PROBE_READS | SD_PROBE_BUFFER | SD_PROBE_FLAGS_FOURTH},
        {SYS_recvmsg, SD_PROBE_READS | SD_PROBE_MESSAGE},
        {SYS_write, SD_PROBE_WRITES | SD_PROBE_BUFFER},
        {SYS_writev, SD_PROBE_WRITES | SD_PROBE_VECTOR},
        {SYS_sendto, SD_PROBE_WRITES | SD_PROBE_BUFFER},
        {SYS_sendmsg, SD_PROBE_WRITES | SD_PROBE_MESSAGE},
        {SYS_sendmmsg, SD_PROBE_WRITES},
        {SYS_sendfile, SD_PROBE_WRITES},
        {SYS_splice, SD_PROBE_SPLICES},
        {SYS_connect, SD_PROBE_CONNECTS},
    };
    for (size_t i = 0; i < SD_LENGTH(calls); i++)
        controls->io[calls[i].number % SD_PROBE_CALLS_KNOWN] = calls[i].io;
}

static bool load(struct sd_probes *probes, enum sd_probe_scope scope, uint64_t ring_bytes,
                 struct sd_error *err)
{
    libbpf_set_print(log_if_asked);
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "spandiff");
    probes->object = bpf_object__open_mem(sd_probes_object, sd_probes_object_size, &options);
    if (!probes->object)
        return sd_fail(err, "cannot open the probes: %s", strerror(errno));
    unsigned cpus = (unsigned)SD_MAX(libbpf_num_possible_cpus(), 1);
    uint32_t pages = sd_ring_pages(ring_bytes, cpus);
    bpf_map__set_max_entries(bpf_object__find_map_by_name(probes->object, "ring"), pages);
    if (!choose_programs(probes->object, scope, err))
        return false;
    if (bpf_object__load(probes->object) < 0)
        return sd_fail(err, "the kernel refused the probes, which need Linux 5.12: %s",
                       strerror(errno));
    probes->controls = map_memory(probes, ".bss", sizeof *probes->controls);
    probes->reasons = map_memory(probes, "followed", PID_COUNT);
    probes->ring_size = pages * sizeof *probes->ring.pages;
    probes->ring.pages = map_memory(probes, "ring", probes->ring_size);
    if (!probes->controls || !probes->reasons || !probes->ring.pages)
        return sd_fail(err, "cannot map the probes' memory: %s", strerror(errno));
    probes->ring.state = &probes->controls->ring;
    sd_ring_begin(&probes->ring, pages, cpus);
    probes->controls->requests_only = scope == SD_PROBE_REQUESTS;
    uint64_t salt = 0;
    if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) > 0)
        probes->controls->salt = salt;
    describe_calls(probes->controls);
    return true;
}

struct sd_probes *sd_probes_load(enum sd_probe_scope scope, uint64_t ring_bytes,
                                 sd_probe_visitor *visit, void *context, struct sd_error *err)
{
    struct sd_probes *probes = SD_NEW(struct sd_probes, 1);
    *probes = (struct sd_probes){.visit = visit, .context = context};
    if (check_machine(err) && load(probes, scope, ring_bytes, err))
        return probes;
    sd_probes_close(probes);
    return NULL;
}

/* ---- Whom they follow ---- */

static void follow(struct sd_probes *probes, sd_pids *pids, enum sd_following_reason reason)
{
    sd_add_descendants(pids);
    SD_EACH (pid, *pids) {
        uint8_t *place = &probes->reasons[(size_t)*pid % PID_COUNT];
        if (*place == SD_STRANGER)
            *place = (uint8_t)reason;
    }
}

/* A worker's siblings take the next call, or hold the lock that it waits for. Only the first of a
 * family that is called leads to a look at /proc: the others are followed by then. */
static void follow_families(struct sd_probes *probes)
{
    SD_SCOPED sd_pids families = {0};
    SD_EACH (pid, probes->ring.new_peers) {
        struct sd_proc_thread task;
        if (!sd_read_task(*pid, *pid, &task))
            continue;
        sd_climb_to_eldest(&task);
        if (!sd_pids_hold(&families, task.pid))
            SD_PUSH(families, task.pid);
        if (probes->peers.count < MOST_PEERS && !sd_pids_hold(&probes->peers, task.pid))
            SD_PUSH(probes->peers, task.pid);
    }
    probes->ring.new_peers.count = 0;
    if (families.count)
        follow(probes, &families, SD_PEER);
}

const sd_pids *sd_probes_peers(const struct sd_probes *probes)
{
    return &probes->peers;
}

/* ---- Running ---- */

static bool attach_sampler(struct sd_probes *probes, const struct bpf_program *program)
{
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof clock,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = SD_SAMPLE_PERIOD_NS,
                                    .exclude_idle = true};
    bool any = false;
    for (int cpu = 0, cpus = libbpf_num_possible_cpus(); cpu < cpus; cpu++) {
        int event = (int)syscall(SYS_perf_event_open, &clock, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        struct bpf_link *link = event < 0 ? NULL : bpf_program__attach_perf_event(program, event);
        if (link)
            SD_PUSH(probes->links, link);
        else if (event >= 0)
            close(event);
        any |= link != NULL; /* a CPU may be offline */
    }
    return any;
}

bool sd_probes_attach(struct sd_probes *probes, const sd_pids *pids, sd_notes *warnings,
                      struct sd_error *err)
{
    for (struct bpf_program *program = NULL;
         (program = bpf_object__next_program(probes->object, program));) {
        if (!bpf_program__autoload(program))
            continue;
        if (bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT) {
            if (!attach_sampler(probes, program))
                sd_note(warnings, "the CPUs could not be sampled: %s", strerror(errno));
            continue;
        }
        struct bpf_link *link = bpf_program__attach(program);
        if (!link)
            return sd_fail(err, "cannot attach to %s: %s", bpf_program__section_name(program),
                           strerror(errno));
        SD_PUSH(probes->links, link);
    }
    /* Only now, so that a child is either listed or seen to be forked. */
    SD_SCOPED sd_pids chosen = {0};
    SD_PUSH_ALL(chosen, *pids);
    probes->reasons[(size_t)getpid() % PID_COUNT] = SD_RECORDER;
    probes->controls->everyone = !pids->count;
    if (chosen.count)
        follow(probes, &chosen, SD_CHOSEN);
    return true;
}

void sd_probes_resume(struct sd_probes *probes)
{
    probes->controls->overflow_ns = 0;
    probes->controls->stretch++;
    probes->controls->recording = true;
}

void sd_probes_pause(struct sd_probes *probes)
{
    probes->controls->recording = false;
}

int64_t sd_probes_read(struct sd_probes *probes)
{
    /* Taken first: after an overflow, all that came before it is then read below. */
    int64_t overflow_ns = (int64_t)probes->controls->overflow_ns;
    sd_ring_read(&probes->ring, probes->visit, probes->context);
    follow_families(probes);
    return overflow_ns;
}

void sd_probes_detach(struct sd_probes *probes)
{
    SD_EACH (link, probes->links)
        bpf_link__destroy(*link);
    SD_FREE(probes->links);
}

void sd_probes_close(struct sd_probes *probes)
{
    if (!probes)
        return;
    sd_probes_detach(probes);
    if (probes->ring.pages)
        munmap(probes->ring.pages, probes->ring_size);
    if (probes->controls)
        munmap((void *)probes->controls, sizeof *probes->controls);
    if (probes->reasons)
        munmap(probes->reasons, PID_COUNT);
    bpf_object__close(probes->object);
    SD_FREE(probes->peers);
    SD_FREE(probes->ring.new_peers);
    free(probes);
}

#else
/* Nothing loads, so the rest is never called. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct sd_probes *sd_probes_load(enum sd_probe_scope scope, uint64_t ring_bytes,
                                 sd_probe_visitor *visit, void *context, struct sd_error *err)
{
    sd_fail(err, "this spandiff was built without libbpf");
    return NULL;
}

bool sd_probes_attach(struct sd_probes *probes, const sd_pids *pids, sd_notes *warnings,
                      struct sd_error *err)
{
    abort();
}

void sd_probes_resume(struct sd_probes *probes)
{
}

void sd_probes_pause(struct sd_probes *probes)
{
}

int64_t sd_probes_read(struct sd_probes *probes)
{
    abort();
}

const sd_pids *sd_probes_peers(const struct sd_probes *probes)
{
    abort();
}

void sd_probes_detach(struct sd_probes *probes)
{
}

void sd_probes_close(struct sd_probes *probes)
{
}
#endif
