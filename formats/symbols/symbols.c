#include "formats/symbols/symbols.h"
#include "formats/symbols/names.h"
#include "formats/symbols/table.h"
#include "io/source/source.h"
#include "io/system/mapped_file.h"
#include <string.h>

struct segment {
    uint64_t offset, size, address;
};

struct sd_symbols {
    struct Elf *elf, *debug; /* the tables point into these */
    struct Dwarf *dwarf;
    bool dwarf_tried, relocatable;
    struct sd_build_id build_id;
    sd_symbol_table functions, variables;
    SD_VEC(struct segment) segments;
};

bool sd_symbols_relocatable(const struct sd_symbols *symbols)
{
    return symbols->relocatable;
}

const struct sd_build_id *sd_symbols_build_id(const struct sd_symbols *symbols)
{
    return &symbols->build_id;
}

bool sd_symbols_address_of_offset(const struct sd_symbols *symbols, uint64_t offset,
                                  uint64_t *address)
{
    const struct segment *segment = SD_FIND(s, symbols->segments, offset - s->offset < s->size);
    if (segment)
        *address = offset - segment->offset + segment->address;
    return segment;
}

bool sd_symbols_function(struct sd_symbols *symbols, uint64_t address, struct sd_symbol *found)
{
    return sd_symbol_table_find(&symbols->functions, address, found);
}

bool sd_symbols_variable(struct sd_symbols *symbols, uint64_t address, struct sd_symbol *found)
{
    return sd_symbol_table_find(&symbols->variables, address, found);
}

#ifdef HAVE_LIBDW
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define STUB_BYTES 16

static Elf *open_elf(const char *path, struct sd_error *err)
{
    /* The path comes from a recording, and may name a device or a pipe by now. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        sd_fail(err, "%s is not a regular file", path);
        return NULL;
    }
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        sd_fail(err, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    if (!elf || elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        elf = NULL;
        sd_fail(err, "%s is not an ELF program or library", path);
    } else {
        size_t size;
        const char *bytes = elf_rawfile(elf, &size);
        sd_watch_mapping(bytes, size, path);
    }
    close(file);
    return elf;
}

static void close_elf(Elf *elf)
{
    sd_forget_mapping(elf_rawfile(elf, NULL));
    elf_end(elf);
}

static struct sd_build_id build_id_of(Elf *elf)
{
    struct sd_build_id id = {0};
    const void *bytes;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);
    if (length > 0) {
        id.length = (uint8_t)SD_MIN((size_t)length, sizeof id.bytes);
        memcpy(id.bytes, bytes, id.length);
    }
    return id;
}

/* Takes `path`. */
static void try_debug_file(struct sd_symbols *symbols, char *path)
{
    Elf *elf = symbols->debug ? NULL : open_elf(path, SD_UNREPORTED);
    free(path);
    if (!elf)
        return;
    struct sd_build_id id = build_id_of(elf);
    if (memcmp(&id, &symbols->build_id, sizeof id) == 0)
        symbols->debug = elf;
    else
        close_elf(elf);
}

static void find_debug_file(struct sd_symbols *symbols, const char *path)
{
    struct sd_build_id_text id = sd_build_id_text(&symbols->build_id);
    if (id.text[0])
        try_debug_file(symbols,
                       sd_format(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id.text, id.text + 2));
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(symbols->elf, &checksum);
    if (!link)
        return;
    int folder = (int)(sd_base_name(path) - path);
    try_debug_file(symbols, sd_format("%.*s.debug/%s", folder, path, link));
    try_debug_file(symbols, sd_format(DEBUG_FOLDER "/%.*s%s", folder, path, link));
    try_debug_file(symbols, sd_format("%.*s%s", folder, path, link));
}

/* Walks the defined symbols of both of a file's tables. Start from {.elf = elf}. */
struct walk {
    Elf *elf;
    Elf_Scn *section;
    Elf_Data *data;
    size_t strings;
    int next;
    GElf_Sym symbol;
    const char *name;
};

static bool next_symbol(struct walk *walk)
{
    for (;;) {
        while (walk->data && gelf_getsym(walk->data, walk->next++, &walk->symbol)) {
            walk->name = elf_strptr(walk->elf, walk->strings, walk->symbol.st_name);
            if (walk->name && walk->name[0] && walk->symbol.st_shndx != SHN_UNDEF)
                return true;
        }
        GElf_Shdr header;
        walk->section = elf_nextscn(walk->elf, walk->section);
        if (!walk->section || !gelf_getshdr(walk->section, &header))
            return false;
        bool is_table = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
        walk->data = is_table ? elf_getdata(walk->section, NULL) : NULL;
        walk->strings = header.sh_link;
        walk->next = 0;
    }
}

static void add_symbols(struct sd_symbols *symbols, Elf *elf, bool has_thumb_bit)
{
    for (struct walk walk = {.elf = elf}; next_symbol(&walk);) {
        GElf_Shdr section;
        if (!gelf_getshdr(elf_getscn(elf, walk.symbol.st_shndx), &section))
            continue;
        int type = GELF_ST_TYPE(walk.symbol.st_info), binding = GELF_ST_BIND(walk.symbol.st_info);
        struct sd_symbol_entry entry = {
            .start = walk.symbol.st_value,
            .size = walk.symbol.st_size,
            .limit = section.sh_addr + section.sh_size,
            .raw = walk.name,
            .rank = (uint8_t)((binding != STB_WEAK) + (binding == STB_GLOBAL)),
        };
        bool is_label = type == STT_NOTYPE && section.sh_flags & SHF_EXECINSTR &&
                        walk.name[0] != '$' && entry.start < entry.limit;
        if (type == STT_FUNC || type == STT_GNU_IFUNC || is_label) {
            entry.start &= ~(uint64_t)has_thumb_bit;
            SD_PUSH(symbols->functions, entry);
        } else if (type == STT_OBJECT && entry.size) {
            SD_PUSH(symbols->variables, entry);
        }
    }
}

static Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *own =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (own && strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

/* The stubs that call into libraries have no symbols, but lie in the order of their relocations. */
static void add_stubs(struct sd_symbols *symbols, uint64_t header_bytes)
{
    Elf *elf = symbols->elf;
    GElf_Shdr stubs, relocations, table;
    Elf_Data *data = elf_getdata(section_named(elf, ".rela.plt", &relocations), NULL);
    if (section_named(elf, ".plt.sec", &stubs))
        header_bytes = 0;
    else if (!section_named(elf, ".plt", &stubs))
        return;
    Elf_Scn *targets = data ? elf_getscn(elf, relocations.sh_link) : NULL;
    if (!gelf_getshdr(targets, &table))
        return;
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        GElf_Sym target;
        if (!gelf_getsym(elf_getdata(targets, NULL), (int)GELF_R_SYM(relocation.r_info), &target))
            continue;
        const char *raw = elf_strptr(elf, table.sh_link, target.st_name);
        if (!raw || !raw[0])
            continue;
        SD_SCOPED char *name = sd_format("%s@plt", sd_text(sd_function_name(raw, strlen(raw))));
        SD_PUSH(symbols->functions,
                (struct sd_symbol_entry){
                    .start = stubs.sh_addr + header_bytes + (uint64_t)i * STUB_BYTES,
                    .size = STUB_BYTES,
                    .raw = raw,
                    .name = sd_intern_text(name),
                });
    }
}

struct sd_symbols *sd_symbols_open(const char *path, struct sd_error *err)
{
    Elf *elf = open_elf(path, err);
    if (!elf)
        return NULL;
    struct sd_symbols *symbols = SD_NEW(struct sd_symbols, 1);
    GElf_Ehdr header = {0};
    gelf_getehdr(elf, &header);
    symbols->elf = elf;
    symbols->relocatable = header.e_type == ET_DYN;
    symbols->build_id = build_id_of(elf);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            SD_PUSH(symbols->segments,
                    (struct segment){segment.p_offset, segment.p_filesz, segment.p_vaddr});
    find_debug_file(symbols, path);
    add_symbols(symbols, elf, header.e_machine == EM_ARM);
    if (symbols->debug)
        add_symbols(symbols, symbols->debug, header.e_machine == EM_ARM);
    if (header.e_machine == EM_X86_64 || header.e_machine == EM_AARCH64)
        add_stubs(symbols, header.e_machine == EM_X86_64 ? STUB_BYTES : 2 * STUB_BYTES);
    sd_symbol_table_finish(&symbols->functions);
    sd_symbol_table_finish(&symbols->variables);
    return symbols;
}

void sd_symbols_close(struct sd_symbols *symbols)
{
    if (!symbols)
        return;
    dwarf_end(symbols->dwarf);
    close_elf(symbols->debug);
    close_elf(symbols->elf);
    SD_FREE(symbols->functions);
    SD_FREE(symbols->variables);
    SD_FREE(symbols->segments);
    free(symbols);
}

static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *die)
{
    if (dwarf_addrdie(dwarf, address, die))
        return true;
    /* clang writes no index of addresses. */
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, die, NULL) == 0;)
        if (dwarf_haspc(die, address) > 0)
            return true;
    return false;
}

sd_str sd_symbols_line(struct sd_symbols *symbols, uint64_t address)
{
    if (!symbols->dwarf_tried) {
        Elf *elf = symbols->debug ? symbols->debug : symbols->elf;
        symbols->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
        symbols->dwarf_tried = true;
    }
    Dwarf_Die unit;
    if (!symbols->dwarf || !find_unit(symbols->dwarf, address, &unit))
        return 0;
    Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number;
    if (!file || dwarf_lineno(line, &number) != 0 || number == 0)
        return 0;
    SD_SCOPED char *text = sd_format("%s:%d", sd_base_name(file), number);
    return sd_intern_text(text);
}

bool sd_symbols_value(const struct sd_symbols *symbols, const char *name, uint64_t *value)
{
    for (struct walk walk = {.elf = symbols->debug ? symbols->debug : symbols->elf};
         next_symbol(&walk);)
        if (strcmp(walk.name, name) == 0) {
            *value = walk.symbol.st_value;
            return true;
        }
    return false;
}

#else

struct sd_symbols *sd_symbols_open(const char *path, struct sd_error *err)
{
    sd_fail(err, "reading the symbols of %s needs a build with elfutils (libdw)", path);
    return NULL;
}

void sd_symbols_close(struct sd_symbols *symbols)
{
    free(symbols);
}

sd_str sd_symbols_line(struct sd_symbols *symbols, uint64_t address)
{
    (void)symbols, (void)address;
    return 0;
}

bool sd_symbols_value(const struct sd_symbols *symbols, const char *name, uint64_t *value)
{
    (void)symbols, (void)name;
    *value = 0;
    return false;
}

#endif
