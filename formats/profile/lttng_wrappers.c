/* The events of liblttng-ust-libc-wrapper and liblttng-ust-pthread-wrapper. */
#include "core/heap/heap.h"
#include "core/locks/tracker.h"
#include "formats/ctf/listener.h"
#include "formats/profile/common.h"
#include <errno.h>
#include <inttypes.h>

enum { MALLOC, CALLOC, MEMALIGN, POSIX_MEMALIGN, REALLOC, FREE, REQUEST, ACQUIRE, TRY, UNLOCK };
enum { ADDRESS, SIZE, STATUS = SIZE, OTHER };

static const struct sd_ctf_subscription subscriptions[] = {
    [MALLOC] = {"*ust_libc:malloc", .fields = {"ptr", "size"}},
    [CALLOC] = {"*ust_libc:calloc", .fields = {"ptr", "size", "nmemb"}},
    [MEMALIGN] = {"*ust_libc:memalign", .fields = {"ptr", "size"}},
    [POSIX_MEMALIGN] = {"*ust_libc:posix_memalign", .fields = {"out_ptr", "size", "result"}},
    [REALLOC] = {"*ust_libc:realloc", .fields = {"ptr", "size", "in_ptr"}},
    [FREE] = {"*ust_libc:free", .fields = {"ptr"}},
    [REQUEST] = {"*ust_pthread:pthread_mutex_lock_req", .fields = {"mutex"}},
    [ACQUIRE] = {"*ust_pthread:pthread_mutex_lock_acq", .fields = {"mutex", "status"}},
    [TRY] = {"*ust_pthread:pthread_mutex_trylock", .fields = {"mutex", "status"}},
    [UNLOCK] = {"*ust_pthread:pthread_mutex_unlock", .fields = {"mutex", "status"}},
    {.event = NULL},
};

struct process {
    struct sd_heap_tracker *heap;
    struct sd_lock_tracker *locks;
};

struct wrappers {
    struct sd_incident *incident;
    struct sd_profiles *profiles;
    SD_VEC(struct process) processes;
    struct sd_map rows;
    bool placeless, threadless;
};

static void begin(void *state, struct sd_load *load)
{
    struct wrappers *wrappers = state;
    wrappers->incident = load->incident;
    wrappers->profiles = sd_load_profiles(load);
}

static struct process *process_of(struct wrappers *wrappers, const struct sd_ctf_event *event)
{
    return SD_ITEM_OF(wrappers->processes, &wrappers->rows, event->host, (uint32_t)event->pid,
                      (struct process){0});
}

/* The events have no stack: it is the traced functions that the thread is in, and the caller. */
static struct sd_place place_of(struct wrappers *wrappers, const struct sd_ctf_event *event)
{
    const sd_str *names;
    size_t count = sd_ctf_call_stack(event, &names);
    sd_str caller = event->ip ? sd_ctf_function_name(event, event->ip - 1) : 0;
    uint32_t stack = sd_profiles_process(wrappers->profiles, event->process);
    for (size_t i = 0; i < count; i++)
        stack = sd_profiles_frame(wrappers->profiles, stack, names[i]);
    if (caller && (!count || caller != names[count - 1]))
        stack = sd_profiles_frame(wrappers->profiles, stack, caller);
    if (!caller && !count)
        stack = sd_profiles_stack(wrappers->profiles, stack, NULL, 0);
    return (struct sd_place){stack, 0};
}

static void receive_heap(struct wrappers *wrappers, const struct sd_ctf_event *event)
{
    struct process *process = process_of(wrappers, event);
    uint64_t size = event->fields[SIZE].number, other = event->fields[OTHER].number;
    struct sd_heap_call call = {event->time_ns, event->tid, place_of(wrappers, event),
                                event->fields[ADDRESS].number};
    if (!process->heap)
        process->heap = sd_heap_track(wrappers->incident, 1);
    if (event->subscription == REALLOC && (call.address || !size)) {
        struct sd_heap_call old = call;
        old.address = other;
        sd_heap_free_late(process->heap, &old);
    }
    if (event->subscription == FREE)
        sd_heap_free(process->heap, &call);
    else if (event->subscription != POSIX_MEMALIGN || !other)
        sd_heap_allocate(process->heap, &call, event->subscription == CALLOC ? size * other : size,
                         1);
}

static void receive_lock(struct wrappers *wrappers, const struct sd_ctf_event *event)
{
    struct process *process = process_of(wrappers, event);
    uint64_t status = event->fields[STATUS].number;
    struct sd_sync_event sync = {.kind = SD_LOCK_ACQUIRE,
                                 .tid = event->tid,
                                 .time_ns = event->time_ns,
                                 .address = event->fields[ADDRESS].number,
                                 .place = place_of(wrappers, event)};
    if (status && status != EOWNERDEAD)
        sync.kind = SD_LOCK_REFUSED;
    else if (event->subscription == REQUEST)
        sync.kind = SD_LOCK_REQUEST;
    else if (event->subscription == UNLOCK)
        sync.kind = SD_LOCK_RELEASE;
    if (!process->locks)
        process->locks = sd_locks_track(wrappers->incident, event->pid);
    sd_locks_add(process->locks, &sync);
}

static void receive(void *state, const struct sd_ctf_event *event)
{
    struct wrappers *wrappers = state;
    const sd_str *names;
    if (event->subscription >= REQUEST) {
        wrappers->threadless |= !event->tid;
        receive_lock(wrappers, event);
    } else {
        wrappers->placeless |= !event->ip && !sd_ctf_call_stack(event, &names);
        receive_heap(wrappers, event);
    }
}

static void end(void *state, struct sd_load *load, int64_t end_ns)
{
    struct wrappers *wrappers = state;
    sd_notes *warnings = &load->incident->warnings;
    SD_EACH (process, wrappers->processes) {
        if (process->heap)
            sd_heap_finish(process->heap, false);
        if (process->locks)
            sd_locks_finish(process->locks, end_ns);
    }
    if (wrappers->profiles->heap) {
        wrappers->profiles->heap->start_unseen = true;
        wrappers->profiles->heap->placeless |= wrappers->placeless;
    }
    if (wrappers->threadless)
        sd_note(warnings, "lock events do not say their thread, so waits and lock order are "
                          "wrong: record with 'lttng add-context -u -t vpid -t vtid'");
    SD_FREE(wrappers->processes);
    sd_map_free(&wrappers->rows);
}

const struct sd_ctf_listener sd_ctf_wrappers_listener = {
    .yields = SD_PROFILES,
    .subscriptions = subscriptions,
    .state_size = sizeof(struct wrappers),
    .begin = begin,
    .receive = receive,
    .end = end,
};
