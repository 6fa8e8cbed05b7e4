#include "record/bpf/stacks.h"
#include "core/base/bisect.h"
#include "core/base/map.h"
#include "core/base/timestamp.h"
#include "core/base/units.h"
#include "formats/symbols/names.h"
#include "formats/symbols/symbols.h"
#include "io/system/proc.h"
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* Limits on memory and on open files. Beyond them, stacks are cut and functions have no names. */
enum { MOST_FRAMES = 1 << 20, MOST_OPEN_FILES = 256, MOST_REGIONS = 1 << 18 };
enum { KERNEL_FILE, NO_FILE };
#define REREAD_PERIOD (5 * SD_SECOND)

struct program_file {
    char *path;
    int descriptor; /* held open, since its process and its container may end first; or -1 */
    struct sd_symbols *symbols;
};

struct region {
    uint64_t start, end, offset;
    uint32_t file;
};

struct process {
    size_t first_region, regions;
    int64_t read_ns;
};

struct frame {
    uint32_t caller, file;
    uint64_t offset;
};

struct sd_stack_table {
    SD_VEC(struct program_file) files;
    SD_VEC(struct region) regions;
    SD_VEC(struct process) processes;
    SD_VEC(struct frame) frames;
    struct sd_map file_rows, process_rows, frame_numbers;
};

struct sd_stack_table *sd_stack_table_new(void)
{
    struct sd_stack_table *stacks = SD_NEW(struct sd_stack_table, 1);
    SD_PUSH(stacks->files, (struct program_file){sd_strdup("kernel"), -1});
    SD_PUSH(stacks->files, (struct program_file){sd_strdup(""), -1});
    return stacks;
}

/* map_files leads to the very file that is mapped, even one that an upgrade has replaced. O_PATH,
 * because opening a mapped device could have effects. */
static int open_mapped(uint32_t pid, const struct region *region, const char *path)
{
    struct sd_label link =
        sd_label_of("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, region->start, region->end);
    int descriptor = open(link.text, O_PATH | O_CLOEXEC);
    SD_SCOPED char *rooted = sd_format("/proc/%u/root%s", pid, path);
    if (descriptor < 0)
        descriptor = open(rooted, O_PATH | O_CLOEXEC);
    return descriptor;
}

/* A line of /proc/PID/maps: "55d0-55f0 r-xp 0002a000 fe:01 1316 /usr/sbin/nginx" */
static void add_region(struct sd_stack_table *stacks, uint32_t pid, char *line)
{
    struct region region = {.start = strtoull(line, &line, 16), .file = NO_FILE};
    region.end = *line ? strtoull(line + 1, &line, 16) : 0;
    if (strnlen(line, 6) < 6 || line[3] != 'x')
        return;
    region.offset = strtoull(line + 5, &line, 16);
    uint64_t device = strtoull(line, &line, 16) << 32;
    device |= *line ? strtoull(line + 1, &line, 16) : 0;
    uint64_t inode = strtoull(line, &line, 10);
    const char *path = line + strspn(line, " ");
    if (inode) {
        bool may_open = stacks->files.count < MOST_OPEN_FILES;
        region.file =
            SD_ROW_OF(stacks->files, &stacks->file_rows, device, inode,
                      (struct program_file){sd_strdup(path),
                                            may_open ? open_mapped(pid, &region, path) : -1});
    }
    SD_PUSH(stacks->regions, region);
}

static const struct process *read_process(struct sd_stack_table *stacks, uint32_t pid,
                                          int64_t now_ns)
{
    if (stacks->regions.count + stacks->processes.count > MOST_REGIONS) {
        stacks->regions.count = stacks->processes.count = 0;
        sd_map_clear(&stacks->process_rows);
    }
    struct process process = {.first_region = stacks->regions.count, .read_ns = now_ns};
    SD_SCOPED char *text = sd_read_small_file("/proc/%u/maps", pid);
    for (char *rest = text; rest;)
        add_region(stacks, pid, strsep(&rest, "\n"));
    process.regions = stacks->regions.count - process.first_region;
    *sd_map_slot(&stacks->process_rows, pid, 0) = (uint32_t)stacks->processes.count;
    SD_PUSH(stacks->processes, process);
    return &SD_LAST(stacks->processes);
}

static const struct region *region_at(const struct sd_stack_table *stacks,
                                      const struct process *process, uint64_t address)
{
    if (!process->regions)
        return NULL;
    const struct region *regions = &stacks->regions.at[process->first_region];
    SD_BISECT(place, process->regions, regions[place].end <= address);
    return place < process->regions && regions[place].start <= address ? &regions[place] : NULL;
}

static uint32_t frame_number(struct sd_stack_table *stacks, struct frame frame)
{
    if (frame.file == NO_FILE)
        frame.offset = 0;
    uint64_t place = (uint64_t)frame.caller << 32 | frame.file;
    uint32_t number = sd_map_get(&stacks->frame_numbers, place, frame.offset);
    if (number != SD_NONE || stacks->frames.count == MOST_FRAMES)
        return number == SD_NONE ? frame.caller : number;
    SD_PUSH(stacks->frames, frame);
    return *sd_map_slot(&stacks->frame_numbers, place, frame.offset) =
               (uint32_t)stacks->frames.count;
}

uint32_t sd_stack_number(struct sd_stack_table *stacks, const struct sd_probe_stack *stack)
{
    uint32_t pid = stack->event.other, row = sd_map_get(&stacks->process_rows, pid, 0), number = 0;
    int64_t now_ns = (int64_t)stack->event.time_ns;
    const struct process *process = row == SD_NONE ? NULL : &stacks->processes.at[row];
    size_t depth = 0, most = SD_MIN(stack->event.more, SD_STACK_FRAMES);
    if (!process || (most && !region_at(stacks, process, stack->frames[0]) &&
                     now_ns - process->read_ns > REREAD_PERIOD))
        process = read_process(stacks, pid, now_ns);
    /* Without frame pointers the walk soon meets what is no address of code, and may be data. */
    while (depth < most && region_at(stacks, process, stack->frames[depth]))
        depth++;
    while (depth--) {
        const struct region *region = region_at(stacks, process, stack->frames[depth]);
        uint64_t offset = stack->frames[depth] - region->start + region->offset;
        number = frame_number(stacks, (struct frame){number, region->file, offset - (depth > 0)});
    }
    if (stack->event.type == SD_PROBE_SAMPLE && stack->event.value)
        number = frame_number(stacks, (struct frame){number, KERNEL_FILE});
    return number;
}

void sd_stack_table_forget_process(struct sd_stack_table *stacks, uint32_t pid)
{
    sd_map_remove(&stacks->process_rows, pid, 0);
}

static sd_str function_at(struct program_file *file, uint64_t offset)
{
    if (file->descriptor >= 0) {
        struct sd_error unnamed = {0};
        file->symbols =
            sd_symbols_open(sd_label_of("/proc/self/fd/%d", file->descriptor).text, &unnamed);
        close(file->descriptor);
        file->descriptor = -1;
    }
    uint64_t address;
    struct sd_symbol symbol;
    if (file->symbols && sd_symbols_address_of_offset(file->symbols, offset, &address) &&
        sd_symbols_function(file->symbols, address, &symbol))
        return symbol.name;
    return 0;
}

void sd_stack_table_write(struct sd_stack_table *stacks, struct sd_bpf_writer *writer)
{
    SD_EACH (frame, stacks->frames) {
        struct program_file *file = &stacks->files.at[frame->file];
        sd_str function = function_at(file, frame->offset);
        const char *module = function ? sd_base_name(file->path) : "";
        if (!function)
            function = sd_unnamed_function(file->path, strlen(file->path));
        sd_bpf_add_stack(writer, frame->caller, sd_text(function), module);
    }
}

void sd_stack_table_free(struct sd_stack_table *stacks)
{
    if (!stacks)
        return;
    SD_EACH (file, stacks->files) {
        if (file->descriptor >= 0)
            close(file->descriptor);
        sd_symbols_close(file->symbols);
        free(file->path);
    }
    SD_FREE(stacks->files);
    SD_FREE(stacks->regions);
    SD_FREE(stacks->processes);
    SD_FREE(stacks->frames);
    sd_map_free(&stacks->file_rows);
    sd_map_free(&stacks->process_rows);
    sd_map_free(&stacks->frame_numbers);
    free(stacks);
}
