/* The logs that `record --heap` and `record --locks` save, one for each process. */
#include "core/heap/heap.h"
#include "core/locks/tracker.h"
#include "formats/hooks/line.h"
#include "formats/profile/common.h"
#include <inttypes.h>

#define LARGEST_WEIGHT UINT32_MAX

struct hook_log {
    struct sd_incident *incident;
    struct sd_profiles *profiles;
    struct sd_heap_tracker *heap;
    struct sd_lock_tracker *locks;
    struct sd_map names; /* (word, address) -> text */
    struct sd_map place_rows;
    SD_VEC(struct sd_place) places;
    uint32_t root;
    int64_t start_ns, last_ns;
    bool versioned, begun, exited;
};

static int sniff(const struct sd_head *head)
{
    struct sd_chars text = {head->bytes + strspn(head->bytes, " \r\n"), 0};
    text.length = strnlen(text.at, 64);
    return SD_STARTS(text, SD_HOOKS_MAGIC " ") ? SD_CERTAIN : SD_NO_FIT;
}

static sd_str name_of(const struct hook_log *log, enum sd_hook_word word, uint64_t address)
{
    uint32_t name = sd_map_get(&log->names, word, address);
    return name == SD_NONE ? 0 : name;
}

static const char *begin_process(struct hook_log *log, const struct sd_hook_line *line)
{
    const uint64_t *numbers = line->numbers;
    if (log->begun)
        return "a log holds one process";
    if (numbers[SD_PROCESS_START] > SD_MAX_TIME || numbers[SD_PROCESS_PID] > INT32_MAX)
        return "the start time or the pid is out of range";
    log->begun = true;
    log->last_ns = log->start_ns = (int64_t)numbers[SD_PROCESS_START];
    log->root = sd_profiles_process(log->profiles, sd_intern_chars(line->text));
    if (numbers[SD_PROCESS_HEAP])
        log->heap = sd_heap_track(log->incident, numbers[SD_PROCESS_HEAP]);
    if (numbers[SD_PROCESS_LOCKS])
        log->locks = sd_locks_track(log->incident, (int32_t)numbers[SD_PROCESS_PID]);
    return NULL;
}

/* What lies outside main is the same in every program. */
static void define_stack(struct hook_log *log, const struct sd_hook_line *line)
{
    sd_str names[SD_HOOK_NUMBERS], outermost = sd_intern_text("main");
    struct sd_place place = SD_NOWHERE;
    size_t count = 0;
    for (size_t i = 1; i < line->count && (!count || names[count - 1] != outermost); i++) {
        sd_str name = name_of(log, SD_HOOK_FUNCTION, line->numbers[i]);
        names[count++] =
            name ? name : sd_intern_text(sd_label_of("0x%" PRIx64, line->numbers[i]).text);
        if (!place.line)
            place.line = name_of(log, SD_HOOK_LINE, line->numbers[i]);
    }
    place.stack = sd_profiles_stack(log->profiles, log->root, names, count);
    uint32_t row = SD_ROW_OF(log->places, &log->place_rows, line->numbers[0], 0, place);
    log->places.at[row] = place;
}

static const char *add_heap_event(struct hook_log *log, const struct sd_hook_line *line,
                                  struct sd_heap_call call)
{
    uint64_t weight = SD_MAX(line->numbers[SD_EVENT_WEIGHT], 1);
    if (!log->heap)
        return "the process line says that the heap was not recorded";
    if (weight > LARGEST_WEIGHT)
        return "the weight is out of range";
    if (call.place.stack == SD_NONE)
        call.place.stack = sd_profiles_stack(log->profiles, log->root, NULL, 0);
    if (line->word == SD_HOOK_ALLOCATE)
        sd_heap_allocate(log->heap, &call, line->numbers[SD_EVENT_SIZE], weight);
    else
        sd_heap_free(log->heap, &call);
    return NULL;
}

static const char *add_event(struct hook_log *log, const struct sd_hook_line *line)
{
    const uint64_t *numbers = line->numbers;
    uint32_t row = sd_map_get(&log->place_rows, numbers[SD_EVENT_STACK], 0);
    if (numbers[SD_EVENT_STACK] && row == SD_NONE)
        return "no line before this one defines its stack";
    if (numbers[SD_EVENT_TIME] > (uint64_t)(SD_MAX_TIME - log->start_ns) ||
        numbers[SD_EVENT_TID] > INT32_MAX)
        return "the time or the thread is out of range";
    struct sd_sync_event event = {
        .tid = (int32_t)numbers[SD_EVENT_TID],
        .time_ns = log->start_ns + (int64_t)numbers[SD_EVENT_TIME],
        .address = numbers[SD_EVENT_ADDRESS],
        .size = numbers[SD_EVENT_SIZE],
        .place = row == SD_NONE ? SD_NOWHERE : log->places.at[row],
    };
    log->last_ns = SD_MAX(log->last_ns, event.time_ns);
    log->exited |= line->word == SD_HOOK_EXIT;
    if (line->word == SD_HOOK_ALLOCATE || line->word == SD_HOOK_FREE)
        return add_heap_event(
            log, line, (struct sd_heap_call){event.time_ns, event.tid, event.place, event.address});
    if (line->word < SD_HOOK_SYNC)
        return NULL;
    if (!log->locks)
        return "the process line says that locks were not recorded";
    event.kind = (enum sd_sync_kind)(line->word - SD_HOOK_SYNC);
    event.name = name_of(log, SD_HOOK_VARIABLE, event.address);
    sd_locks_add(log->locks, &event);
    return NULL;
}

static const char *add_line(struct hook_log *log, struct sd_chars text)
{
    struct sd_hook_line line;
    const char *fault = sd_parse_hook_line(text, &line);
    if (fault)
        return fault;
    if (line.word == SD_HOOK_VERSION) {
        log->versioned = line.numbers[0] == SD_HOOKS_VERSION;
        return log->versioned ? NULL : "the log is of a newer version than this spandiff reads";
    }
    if (!log->versioned || (!log->begun && line.word != SD_HOOK_PROCESS))
        return "a log begins with its version and its process";
    if (line.word == SD_HOOK_PROCESS)
        return begin_process(log, &line);
    if (line.word > SD_HOOK_STACK)
        return add_event(log, &line);
    if (line.word == SD_HOOK_STACK)
        define_stack(log, &line);
    else
        *sd_map_slot(&log->names, (uint64_t)line.word, line.numbers[0]) =
            sd_intern_chars(line.text);
    return NULL;
}

static bool read_log(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct hook_log log = {.incident = load->incident, .profiles = sd_load_profiles(load)};
    SD_SCOPED_BY(sd_lines_free) struct sd_lines lines = {.source = source};
    bool ok = true;
    while (ok && sd_lines_next(&lines, err)) {
        struct sd_chars text = sd_chars_trimmed((struct sd_chars){lines.text, lines.length});
        /* A number that is cut short would pass for another. */
        bool cut = lines.unterminated && !SD_STARTS(text, "exit ") && !SD_STARTS(text, "end ");
        const char *fault = text.length && !cut ? add_line(&log, text) : NULL;
        if (lines.unterminated && (cut || fault))
            sd_load_warn(load, source, "the last line is cut short, and was left out");
        else if (fault)
            ok = sd_fail_line(err, lines.number, "%s", fault);
    }
    if (ok && log.heap && !log.exited)
        sd_load_warn(load, source,
                     "the process did not reach exit(), so its live blocks need not be leaks");
    if (log.heap)
        sd_heap_finish(log.heap, log.exited);
    if (log.locks)
        sd_locks_finish(log.locks, log.last_ns);
    sd_map_free(&log.names);
    sd_map_free(&log.place_rows);
    SD_FREE(log.places);
    return ok && !lines.failed;
}

const struct sd_reader sd_hooks_reader = {
    .name = "hooks",
    .summary = "allocations and locks, from spandiff record --heap and --locks",
    .yields = SD_PROFILES,
    .sniff = sniff,
    .read = read_log,
};
