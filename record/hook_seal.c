#include "record/hook_seal.h"
#include "core/base/map.h"
#include "formats/hooks/line.h"
#include "formats/symbols/names.h"
#include "formats/symbols/symbols.h"
#include "io/source/source.h"
#include "io/system/atomic_file.h"
#include <inttypes.h>

struct module {
    uint64_t low, high, bias;
    sd_str path;
    struct sd_symbols *symbols;
    bool opened;
};

struct sealing {
    FILE *out;
    sd_notes *warnings;
    SD_VEC(struct module) modules;
    struct sd_map named; /* (word, address) */
    uint64_t start_ns;
    bool exited;
};

static struct module *module_at(const struct sealing *sealing, uint64_t address)
{
    struct module *module = NULL;
    SD_EACH (candidate, sealing->modules)
        if (address >= candidate->low && address < candidate->high)
            module = candidate;
    return module;
}

/* The module of an address that has not been named yet, or NULL. */
static struct module *module_to_name(struct sealing *sealing, enum sd_hook_word word,
                                     uint64_t address)
{
    struct module *module = module_at(sealing, address);
    if (!module || !sd_map_is_new(&sealing->named, word, address))
        return NULL;
    if (!module->opened) {
        struct sd_error why = {0};
        module->opened = true;
        module->symbols = sd_symbols_open(sd_text(module->path), &why);
        if (!module->symbols)
            sd_note(sealing->warnings, "some functions have no names: %s", why.cause);
    }
    return module;
}

static void write_name(FILE *out, const char *word, uint64_t address, const char *name)
{
    fprintf(out, "%s 0x%" PRIx64 " %.*s\n", word, address, (int)strcspn(name, "\r\n"), name);
}

static bool is_the_systems(const struct module *module)
{
    struct sd_chars path = sd_chars_of(module ? sd_text(module->path) : "");
    return SD_STARTS(path, "/lib") || SD_STARTS(path, "/usr/lib");
}

static void name_code(struct sealing *sealing, uint64_t return_address)
{
    struct module *module = module_to_name(sealing, SD_HOOK_FUNCTION, return_address);
    if (!module)
        return;
    uint64_t call = return_address - 1 - module->bias;
    struct sd_symbol symbol;
    if (!module->symbols || !sd_symbols_function(module->symbols, call, &symbol))
        symbol.name = sd_unnamed_function(sd_text(module->path), sd_text_length(module->path));
    write_name(sealing->out, "function", return_address, sd_text(symbol.name));
    sd_str line = 0;
    if (module->symbols && !is_the_systems(module))
        line = sd_symbols_line(module->symbols, call);
    if (line)
        write_name(sealing->out, "line", return_address, sd_text(line));
}

static void name_variable(struct sealing *sealing, uint64_t address)
{
    struct module *module = module_to_name(sealing, SD_HOOK_VARIABLE, address);
    struct sd_symbol symbol;
    if (!module || !module->symbols ||
        !sd_symbols_variable(module->symbols, address - module->bias, &symbol))
        return;
    uint64_t offset = address - module->bias - symbol.start;
    SD_SCOPED char *name = offset ? sd_format("%s+%" PRIu64, sd_text(symbol.name), offset)
                                  : sd_strdup(sd_text(symbol.name));
    write_name(sealing->out, "variable", address, name);
}

/* Where the program called the system's libraries, the call matters and not their insides. */
static void seal_stack(struct sealing *sealing, const struct sd_hook_line *line)
{
    size_t own = 1;
    while (own < line->count && is_the_systems(module_at(sealing, line->numbers[own])))
        own++;
    size_t first = own < line->count ? SD_MAX(own - 1, 1) : 1;
    for (size_t i = first; i < line->count; i++)
        name_code(sealing, line->numbers[i]);
    fprintf(sealing->out, "stack %" PRIu64, line->numbers[0]);
    for (size_t i = first; i < line->count; i++)
        fprintf(sealing->out, " 0x%" PRIx64, line->numbers[i]);
    fputc('\n', sealing->out);
}

static void seal_line(struct sealing *sealing, struct sd_chars text)
{
    struct sd_hook_line line;
    if (sd_parse_hook_line(text, &line))
        line.word = SD_HOOK_VERSION; /* copied as it is, for the reader to speak of */
    const uint64_t *numbers = line.numbers;
    if (line.word == SD_HOOK_MODULE) {
        SD_PUSH(sealing->modules,
                (struct module){numbers[SD_MODULE_LOW], numbers[SD_MODULE_HIGH],
                                numbers[SD_MODULE_BIAS], .path = sd_intern_chars(line.text)});
        return;
    }
    if (line.word == SD_HOOK_PROCESS)
        sealing->start_ns = numbers[SD_PROCESS_START];
    if (line.word == SD_HOOK_STACK) {
        seal_stack(sealing, &line);
        return;
    }
    if (line.word >= SD_HOOK_SYNC)
        name_variable(sealing, numbers[SD_EVENT_ADDRESS]);
    sealing->exited |= line.word == SD_HOOK_EXIT;
    fwrite(text.at, 1, text.length, sealing->out);
    fputc('\n', sealing->out);
}

static bool seal(struct sealing *sealing, struct sd_source *source, uint64_t end_ns,
                 struct sd_error *err)
{
    struct sd_lines lines = {.source = source};
    /* NULs follow the last line, or stand where a process that is still running has yet to write.
     */
    while (sd_lines_next(&lines, err) && !lines.unterminated && strlen(lines.text) == lines.length)
        seal_line(sealing, (struct sd_chars){lines.text, lines.length});
    if (!sealing->exited && sealing->start_ns && end_ns > sealing->start_ns)
        fprintf(sealing->out, "end 0 %" PRIu64 " 0 0x0\n", end_ns - sealing->start_ns);
    SD_FREE(lines.buffer);
    return !lines.failed;
}

/* A log is sealed in place, in the recording's own folder. */
static bool is_the_raw_log(const char *path)
{
    (void)path;
    return true;
}

bool sd_seal_hook_log(const char *from, const char *to, int64_t end_ns, sd_notes *warnings,
                      struct sd_error *err)
{
    static const struct sd_file_kind sealed_log = {.may_replace = is_the_raw_log,
                                                   .is_private = true};
    struct sd_atomic_file file;
    SD_OWNED(sd_source) *source = sd_source_open(from, sd_base_name(from), err);
    if (!source || !sd_atomic_open(&file, to, &sealed_log, err))
        return false;
    struct sealing sealing = {.out = file.out, .warnings = warnings};
    bool sealed = seal(&sealing, source, (uint64_t)end_ns, err);
    if (!sealed)
        sd_atomic_abandon(&file);
    SD_EACH (module, sealing.modules)
        sd_symbols_close(module->symbols);
    SD_FREE(sealing.modules);
    sd_map_free(&sealing.named);
    return sealed && sd_atomic_commit(&file, err);
}
