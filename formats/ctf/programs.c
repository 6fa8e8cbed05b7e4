#include "formats/ctf/programs.h"
#include "formats/ctf/cursor.h"
#include "formats/symbols/locate.h"
#include <fnmatch.h>
#include <inttypes.h>

struct mapping {
    int64_t time_ns;
    uint64_t base, size;
    sd_str path;
    bool fixed; /* not position-independent */
    struct sd_build_id build_id;
};

struct address_space {
    SD_VEC(struct mapping) mappings; /* by time */
    size_t made;                     /* how many of them lie before the latest event */
};

struct sd_ctf_mappings {
    SD_VEC(struct address_space) spaces;
    SD_VEC(struct sd_symbols *) binaries; /* NULL for one that is not to be had */
    struct sd_map space_rows, binary_rows, names;
};

enum tag { OTHER, MAPPING, BUILD_ID };
enum { PID, BASE, SIZE, PATH, IS_PIC, ID, FIELDS };

static void bind(void *context, struct sd_ctf_binding *binding)
{
    static const char *const fields[FIELDS] = {
        "$vpid", "baddr", "memsz", "path|sopath", "is_pic", "build_id",
    };
    static const char *const mappings[] = {"*:bin_info", "*:soinfo", "*:dl*open", "*_lib:load"};
    (void)context;
    const char *name = sd_text(binding->name);
    for (size_t i = 0; i < SD_LENGTH(mappings); i++)
        if (!fnmatch(mappings[i], name, 0))
            binding->tag = MAPPING;
    if (!fnmatch("*:build_id", name, 0))
        binding->tag = BUILD_ID;
    if (binding->tag != OTHER) {
        memcpy(binding->fields, fields, sizeof fields);
        binding->field_count = FIELDS;
    }
}

static struct address_space *space_of(struct sd_ctf_mappings *all, sd_str host, int32_t pid)
{
    return SD_ITEM_OF(all->spaces, &all->space_rows, host, (uint32_t)pid,
                      (struct address_space){0});
}

static void note_event(struct sd_ctf_mappings *all, const struct sd_ctf_cursor *cursor)
{
    const struct sd_ctf_value *field = cursor->values;
    struct address_space *space =
        space_of(all, cursor->trace->host,
                 field[PID].number ? (int32_t)field[PID].number : cursor->trace->pid);
    if (cursor->binding->tag == MAPPING) {
        struct mapping mapping = {
            cursor->time_ns, field[BASE].number, field[SIZE].number, sd_ctf_intern(field[PATH]),
            .fixed = (cursor->binding->present >> IS_PIC & 1) && !field[IS_PIC].number};
        SD_PUSH(space->mappings, mapping);
    } else if (space->mappings.count && SD_LAST(space->mappings).base == field[BASE].number) {
        struct sd_build_id *id = &SD_LAST(space->mappings).build_id;
        if (field[ID].bytes && field[ID].number <= sizeof id->bytes) {
            id->length = (uint8_t)field[ID].number;
            memcpy(id->bytes, field[ID].bytes, id->length);
        }
    }
}

/* A pass of its own, since a running process is dumped only after its first events. */
static struct sd_ctf_mappings *read_mappings(const sd_ctf_traces *traces)
{
    struct sd_ctf_mappings *all = SD_NEW(struct sd_ctf_mappings, 1);
    SD_SCOPED_BY(sd_ctf_merge_close) struct sd_ctf_merge merge = {0};
    SD_EACH (trace, *traces)
        if (!(*trace)->is_kernel)
            sd_ctf_merge_add(&merge, *trace, bind, NULL);
    for (const struct sd_ctf_cursor *cursor; (cursor = sd_ctf_merge_next(&merge));)
        if (cursor->binding->tag != OTHER)
            note_event(all, cursor);
    return all;
}

/* The latest so far that holds the address, else the first to come. */
static const struct mapping *mapping_in(const struct address_space *space, uint64_t address)
{
    const struct mapping *found = NULL;
    for (size_t i = 0; i < space->mappings.count && (!found || i < space->made); i++)
        if (address - space->mappings.at[i].base < space->mappings.at[i].size)
            found = &space->mappings.at[i];
    return found;
}

static struct sd_symbols *binary_of(const struct sd_ctf_event *event, const struct mapping *mapping)
{
    struct sd_ctf_mappings *all = event->programs->mappings;
    const struct sd_build_id *id = &mapping->build_id;
    uint32_t *row = sd_map_slot(&all->binary_rows, mapping->path, sd_hash(id->bytes, id->length));
    if (*row == SD_NONE) {
        struct sd_error err = {0};
        struct sd_symbols *symbols =
            sd_symbols_locate(event->load, NULL, sd_text(mapping->path), id, &err);
        if (!symbols)
            sd_note(&event->load->incident->warnings, "the functions of %s have no names: %s",
                    sd_text(mapping->path), err.cause);
        *row = (uint32_t)all->binaries.count;
        SD_PUSH(all->binaries, symbols);
    }
    return all->binaries.at[*row];
}

/* With no state dump, only a program at a fixed address can be named: by the process's name. */
static sd_str name_without_mapping(const struct sd_ctf_event *event, uint64_t address)
{
    struct sd_symbols *symbols =
        event->process ? binary_of(event, &(struct mapping){.path = event->process}) : NULL;
    struct sd_symbol symbol;
    if (symbols && !sd_symbols_relocatable(symbols) &&
        sd_symbols_function(symbols, address, &symbol))
        return symbol.name;
    if (symbols && sd_symbols_relocatable(symbols))
        sd_note(&event->load->incident->warnings,
                "the functions of %s have no names: record lttng_ust_statedump:* too",
                sd_text(event->process));
    return sd_intern_text(sd_lasting("0x%" PRIx64, address));
}

static sd_str find_name(const struct sd_ctf_event *event, const struct address_space *space,
                        uint64_t address)
{
    const struct sd_ctf_mappings *all = event->programs->mappings;
    const struct mapping *mapping = mapping_in(space, address);
    /* A forked child has no dump of its own, and its parent's addresses. */
    for (size_t i = 0; !mapping && !space->mappings.count && i < all->spaces.count; i++)
        mapping = mapping_in(&all->spaces.at[i], address);
    if (!mapping)
        return name_without_mapping(event, address);
    struct sd_symbols *symbols = binary_of(event, mapping);
    if (symbols ? sd_symbols_relocatable(symbols) : !mapping->fixed)
        address -= mapping->base;
    struct sd_symbol symbol;
    if (symbols && sd_symbols_function(symbols, address, &symbol))
        return symbol.name;
    return sd_intern_text(sd_lasting("%s+0x%" PRIx64, basename(sd_text(mapping->path)), address));
}

sd_str sd_ctf_function_name(const struct sd_ctf_event *event, uint64_t address)
{
    struct sd_ctf_programs *programs = event->programs;
    if (!programs->mappings)
        programs->mappings = read_mappings(programs->traces);
    struct sd_ctf_mappings *all = programs->mappings;
    struct address_space *space = space_of(all, event->host, event->pid);
    while (space->made < space->mappings.count &&
           space->mappings.at[space->made].time_ns <= event->time_ns)
        space->made++;
    uint64_t layout = (uint64_t)(space - all->spaces.at) << 32 | (uint32_t)space->made;
    uint32_t *name = sd_map_slot(&all->names, layout, address);
    if (*name == SD_NONE)
        *name = find_name(event, space, address);
    return *name;
}

uint32_t sd_ctf_thread_row(const struct sd_ctf_event *event)
{
    struct sd_ctf_programs *programs = event->programs;
    uint64_t thread = (uint64_t)(uint32_t)event->pid << 32 | (uint32_t)event->tid;
    return SD_ROW_OF(programs->stacks, &programs->stack_rows, event->host, thread, (sd_rows){0});
}

size_t sd_ctf_call_stack(const struct sd_ctf_event *event, const sd_str **names)
{
    uint32_t row = sd_ctf_thread_row(event);
    *names = event->programs->stacks.at[row].at;
    return event->programs->stacks.at[row].count;
}

void sd_ctf_programs_free(struct sd_ctf_programs *programs)
{
    SD_EACH (stack, programs->stacks)
        SD_FREE(*stack);
    SD_FREE(programs->stacks);
    sd_map_free(&programs->stack_rows);
    struct sd_ctf_mappings *all = programs->mappings;
    if (!all)
        return;
    SD_EACH (space, all->spaces)
        SD_FREE(space->mappings);
    SD_EACH (binary, all->binaries)
        sd_symbols_close(*binary);
    SD_FREE(all->spaces);
    SD_FREE(all->binaries);
    sd_map_free(&all->space_rows);
    sd_map_free(&all->binary_rows);
    sd_map_free(&all->names);
    free(all);
}
